"""Neighbours that the posts keep together become one word: 液状 + 化, or "storm surge"."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.strings import UNSPACED, joined
from themeatlas.text.sample import Rows
from themeatlas.text.spelling import ENDING, MAX_WORD_LENGTH, is_content

_LEAST_USES = 3
_BOUND = 0.6
"""A piece is no word by itself when this part of its uses stand beside one other."""
_PREFIX = 0.2
"""A character before such a piece must give it this part of its own uses."""
_INFLECTED = 0.4
"""A character is a verb's stem when this part of its uses have an ending."""
_PARTICLE = (
    "^(?:[がをはものにでとやへかなだねよ]|[でにとへ][はものす].?|"
    "から|まで|より|など|だけ|しか|ほど|だっ.?|でし.?|[くぐ]らい|とか)$"
)
_PHRASE_USES, _PHRASE = 5, 0.5
"""The least uses of a phrase, and the least normalised mutual information of its two words."""


@dataclass(frozen=True)
class Pairs:
    """Pairs of spellings to join. Where two overlap in a post, the one listed first is joined."""

    first: pa.Array
    second: pa.Array

    def __len__(self) -> int:
        return len(self.first)

    def join(self, rows: Rows) -> Rows:
        if not len(self):
            return rows
        rows = rows.merged()
        size = len(rows.spellings)
        first, second = (
            pc.index_in(side, rows.spellings).fill_null(size).to_numpy()
            for side in (self.first, self.second)
        )
        at, keys = _neighbours(rows, *(np.isin(np.arange(size), side) for side in (first, second)))
        found = pc.index_in(keys, pa.array(_key(first, second))).fill_null(len(self))
        rank = np.full(len(rows.words) + 2, len(self), np.int32)
        rank[at + 1] = found.to_numpy()
        at = at[(rank[at + 1] < rank[at]) & (rank[at + 1] <= rank[at + 2])]
        words = rows.words.copy()
        words[at] = size + rank[at + 1]
        spelled = map(joined, zip(self.first.to_pylist(), self.second.to_pylist(), strict=True))
        return Rows(
            np.delete(words, at + 1),
            rows.starts - np.searchsorted(at, rows.starts),
            pa.concat_arrays([rows.spellings, pa.array(spelled, pa.string())]),
        )


def find_compounds(rows: Rows, own_stop_words: Iterable[str]) -> Pairs:
    """Words that ICU's dictionary lacks. It leaves those in pieces, one a single character."""
    piece = is_content(rows.spellings, own_stop_words) | rows.matching(r"^[\p{Katakana}ー]$")
    piece &= rows.matching(f"^[{UNSPACED}]+$")
    first, second, together = _counted(rows, piece, piece)
    uses, short = rows.uses(), rows.matching("^.$")
    leads, follows = together / uses[first], together / uses[second]
    # A suffix may serve many words, as 化 does. But 県 before a town belongs to the word before it.
    suffixed = short[second] & (leads >= _BOUND)
    prefixed = short[first] & (follows >= _BOUND) & (leads >= _PREFIX)
    chosen = (suffixed | prefixed) & (together >= _LEAST_USES)
    return _strongest_first(rows, first[chosen], second[chosen], (leads * follows)[chosen])


def find_verbs(rows: Rows, own_stop_words: Iterable[str]) -> Pairs:
    """Japanese verbs that ICU cuts after their first character, which alone would read as a noun.

    A noun is followed by a particle, and the stem of a verb mostly by other kana.
    """
    stem = rows.matching(r"^\p{Han}$") & is_content(rows.spellings, own_stop_words)
    ending = rows.matching(ENDING) & ~rows.matching(_PARTICLE)
    first, second, together = _counted(rows, stem, ending)
    verb = np.bincount(first, together, len(stem)) >= _INFLECTED * rows.uses()
    chosen = verb[first]
    return _strongest_first(rows, first[chosen], second[chosen], together[chosen])


def find_phrases(rows: Rows, own_stop_words: Iterable[str]) -> Pairs:
    """Words that stand side by side far more often than chance would have it (Bouma 2009)."""
    content = is_content(rows.spellings, own_stop_words)
    first, second, together = _counted(rows, content, content)
    uses, total = rows.uses().astype(float), len(rows.words)
    strength = np.log(together * total / (uses[first] * uses[second])) / np.log(total / together)
    length = pc.utf8_length(rows.spellings).to_numpy()
    chosen = (together >= _PHRASE_USES) & (strength >= _PHRASE)
    chosen &= length[first] + length[second] < MAX_WORD_LENGTH
    return _strongest_first(rows, first[chosen], second[chosen], strength[chosen])


def _counted(rows: Rows, leads: np.ndarray, follows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each pair of two different such words, and how often the second follows the first."""
    keys, together = np.unique(_neighbours(rows, leads, follows)[1], return_counts=True)
    first, second = np.divmod(keys, 2**32)
    differ = first != second
    return first[differ], second[differ], together[differ]


def _neighbours(rows: Rows, leads: np.ndarray, follows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Where a word that leads has one that follows after it in its post, and the key of the two."""
    second = np.append(follows[rows.words], False)
    second[rows.starts] = False
    at = np.flatnonzero(leads[rows.words] & second[1:])
    return at, _key(rows.words[at], rows.words[at + 1])


def _key(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.astype(np.int64) << 32 | second


def _strongest_first(
    rows: Rows, first: np.ndarray, second: np.ndarray, strength: np.ndarray
) -> Pairs:
    order = np.argsort(-strength, kind="stable")
    return Pairs(rows.spellings.take(first[order]), rows.spellings.take(second[order]))
