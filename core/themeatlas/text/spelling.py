"""Which spellings are one word, and which words are left out."""

import re
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.text.tokens import words_of

MAX_WORD_LENGTH = 40
_RUN = re.compile(r"([^\W\d_])\1{2,}")
# Arrow's patterns cannot refer back, so runs of ASCII are spelled out and other words all pass.
_MAY_HAVE_RUN = "|".join(letter * 3 for letter in "abcdefghijklmnopqrstuvwxyz") + r"|[^\x00-\x7f]"


def stop_words(own: Iterable[str] = ()) -> set[str]:
    """The built-in stop words and the user's own."""
    listed = Path(__file__).with_name("stop_words.txt").read_text("utf-8")
    return set(re.sub(r"#.*", "", listed).split()) | set(words_of(" ".join(own)))


def is_content(words: pa.Array, own_stop_words: Iterable[str]) -> np.ndarray:
    """False for stop words, numbers, single letters, Japanese endings and endless strings."""
    length = pc.utf8_length(words).to_numpy()
    lettered = np.asarray(pc.match_substring_regex(words, r"\pL"))
    han = np.asarray(pc.match_substring_regex(words, r"^\p{Han}"))
    ending = np.asarray(pc.match_substring_regex(words, r"^[\p{Hiragana}ー]{1,3}$"))
    stopped = pc.is_in(words, pa.array(stop_words(own_stop_words))).to_numpy(zero_copy_only=False)
    return ((length > 1) | han) & (length <= MAX_WORD_LENGTH) & lettered & ~ending & ~stopped


def unstretch(words: pa.Array, counts: np.ndarray) -> pa.Array:
    """Fold "floooood" to whichever of "flod" and "flood" the posts use most."""
    chosen = pc.match_substring_regex(words, _MAY_HAVE_RUN)
    forms = {word: _foldings(word) for word in words.filter(chosen).to_pylist()}
    offered = pa.array({form for each in forms.values() for form in each}, pa.string())
    seen = pc.is_in(words, offered).to_numpy(zero_copy_only=False)
    uses = dict(zip(words.filter(seen).to_pylist(), counts[seen].tolist(), strict=True))
    folded = [max(each, key=lambda form: uses.get(form, 0)) for each in forms.values()]
    return pc.replace_with_mask(words, chosen, pa.array(folded, pa.string()))


def _foldings(word: str) -> list[str]:
    """Each run as one letter or two. The first is the best guess: two inside, one at the end."""
    pieces = _RUN.split(word)
    between, letters = pieces[::2], pieces[1::2]
    if not letters or len(word) == 3 or len(letters) > 4:
        return [word]
    choices = [(letter * 2, letter) for letter in letters]
    if not between[-1]:
        choices[-1] = choices[-1][::-1]
    return [
        "".join(text + run for text, run in zip(between, (*runs, ""), strict=True))
        for runs in product(*choices)
    ]
