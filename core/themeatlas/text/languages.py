"""Which languages the posts are in, so that each post loses only its own function words."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.text.sample import Rows
from themeatlas.text.spelling import ENDING, stop_words
from themeatlas.text.tokens import fold

ENGLISH = "en"
_CLEAR = 3
"""This many function words show a post's language."""
_LEAST_SHARE, _LEAST_VARIETY = 0.002, 8
"""A language is clear in this part of the posts, through this many different function words."""
_MOSTLY = 0.7
"""A word that is a function word in this part of its uses is taken for one in all."""


@dataclass(frozen=True)
class Languages:
    """The languages of a file. The first is assumed for a post that gives no sign."""

    codes: tuple[str, ...]
    everywhere: tuple[str, ...] = ()
    """Function words that go even from posts too short to show their language."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(language_names()[code] for code in self.codes)

    def blanked(self, rows: Rows) -> Rows:
        """The posts with a blank for each function word, so that its neighbours stay apart."""
        if self.codes == (ENGLISH,):  # those go with the choice of vocabulary, at no cost
            return rows
        # An ending may yet join its verb. If not, it goes with the English stop words.
        blank = self.stopped(rows) & ~rows.matching(ENDING)[rows.words]
        words = np.where(blank, np.int32(len(rows.spellings)), rows.words)
        return Rows(words, rows.starts, pa.concat_arrays([rows.spellings, pa.array([""])]))

    def of_posts(self, rows: Rows) -> np.ndarray:
        """The position in `codes` of each post's chief language."""
        return (rows.post_word() @ _signs(rows.spellings, self.codes)).argmax(axis=1)

    def stopped(self, rows: Rows) -> np.ndarray:
        """Which uses are of a function word. A post and its translation may share one text."""
        signs = rows.post_word() @ _signs(rows.spellings, self.codes)
        leading = signs == signs.max(axis=1, keepdims=True)
        spoken = (signs >= _CLEAR) | (leading & (signs > 1))
        spoken[:, 0] |= leading[:, 0]
        listed = _listed(rows.spellings, self.codes)
        stopped = _among(rows.spellings, self.everywhere)[rows.words]
        doubtful = np.flatnonzero(np.take(listed.any(axis=1), rows.words))
        post = np.searchsorted(rows.starts, doubtful, "right") - 1
        stopped[doubtful] |= (listed[rows.words[doubtful]] & spoken[post]).any(axis=1)
        return stopped


def language_names() -> dict[str, str]:
    """The languages that have a list of stop words, by their ISO 639-1 codes."""
    return _facts()["names"]


def find_languages(rows: Rows) -> Languages:
    """The languages of a sample, the commonest first. English is always among them."""
    languages = Languages(_codes(rows))
    if languages.codes == (ENGLISH,):
        return languages
    stopped = np.bincount(rows.words, languages.stopped(rows), len(rows.spellings))
    mostly = (stopped > _MOSTLY * rows.uses()) & ~_among(rows.spellings, _facts()["lookalikes"])
    return Languages(languages.codes, tuple(rows.spellings.filter(mostly).to_pylist()))


def _codes(rows: Rows) -> tuple[str, ...]:
    """Take the language that is clear in most posts, set its words aside, and repeat.

    Setting them aside keeps Spanish posts from passing for Galician and Catalan as well.
    """
    codes = list(_function_words())
    telling = np.flatnonzero(_among(rows.spellings, pa.concat_arrays(_function_words().values())))
    signs = _signs(rows.spellings.take(telling), tuple(codes))
    held = rows.post_word()[:, telling]
    held.sum_duplicates()
    held.data[:] = 1
    english = held @ signs[:, 0]
    posts = {ENGLISH: np.count_nonzero(english >= _CLEAR)}
    signs[:, 0] = 0
    # Chance alone puts a few of a long list's words in a long English post.
    needed = np.maximum(_CLEAR, english / 2)
    possible = held @ signs.max(axis=1) >= needed
    held, needed = held[possible], needed[possible, None]
    while (clear := (found := held @ signs) >= needed).any():
        best = (found * clear).sum(axis=0).argmax()
        used = (clear[:, best] @ held > 0) & (signs[:, best] > 0)
        if clear[:, best].sum() >= _LEAST_SHARE * len(rows) and used.sum() >= _LEAST_VARIETY:
            posts[codes[best]] = clear[:, best].sum()
            signs[signs[:, best] > 0] = 0
            # Its posts count for another language only where that one is the clearer.
            needed = np.maximum(needed, found[:, [best]] + 1)
        elif clear.sum(axis=0).max() < _LEAST_SHARE * len(rows):
            break
        signs[:, best] = 0
    return tuple(sorted(posts, key=lambda code: -posts[code]))


def _signs(spellings: pa.Array, codes: tuple[str, ...]) -> np.ndarray:
    """Words by languages: one where the word is a sign of the language."""
    signs = _listed(spellings, codes)
    english = _among(spellings, _function_words()[ENGLISH])
    signs[english | _among(spellings, _facts()["lookalikes"])] = False
    signs[:, codes.index(ENGLISH)] = english
    return signs.astype(np.float32)


def _listed(spellings: pa.Array, codes: tuple[str, ...]) -> np.ndarray:
    """Words by languages: whether the word is on the list of a language other than English."""
    listed = np.zeros((len(spellings), len(codes)), bool)
    for column, code in enumerate(codes):
        if code != ENGLISH:
            listed[:, column] = _among(spellings, _function_words()[code])
    return listed


def _among(spellings: pa.Array, words: pa.Array | tuple[str, ...]) -> np.ndarray:
    return np.array(pc.is_in(spellings, pa.array(words, pa.string())))


@cache
def _function_words() -> dict[str, pa.Array]:
    """Each language's list, English first: Stopwords ISO's, with our corrections."""
    import stopwordsiso

    facts = _facts()
    lists = {ENGLISH: [word for word in stop_words() if word.isascii()]}
    for code in sorted(language_names().keys() - {ENGLISH}):
        listed = [*stopwordsiso.stopwords(code), *facts["added"].get(code, "").split()]
        spelled = {word if word.isascii() else fold(word) for word in listed}
        spelled -= set(facts["kept"].get(code, "").split())
        # A lone Latin letter or a number is a sign of nothing.
        lists[code] = [w for w in spelled if (len(w) > 1 or w > "ɏ") and not w.isdigit()]
    return {code: pa.array(words, pa.string()) for code, words in lists.items()}


@cache
def _facts() -> dict:
    facts = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return facts | {"lookalikes": tuple(facts["lookalikes"].split())}
