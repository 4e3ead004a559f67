"""Anchors: the words that are surprising somewhere, and what is said with them there.

Cells alone cannot tell apart two things that happen in the same place on the same day. So the
cells pick out the words that are surprising in them, and each of those gets a row: the words that
are surprising in the posts that use it in those cells.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from themeatlas.base.executor import distribute, kernel
from themeatlas.base.groups import compact
from themeatlas.base.spans import joined_columns, spans, taken
from themeatlas.pooling.counts import count_voices
from themeatlas.pooling.surprise import row_excess
from themeatlas.text.matrix import PostWords

_FEW_VOICES = 8
"""An anchor with this many voices has half the weight."""
_STEM_LETTERS = 5
_KINSHIP = 0.4
"""Words with one stem are one anchor if the cosine of their surprises is above this."""


@dataclass(frozen=True)
class Resolution:
    """Posts grouped one way (-1 for none), and the words that are surprising in each group."""

    post_row: np.ndarray
    surprise: sparse.csr_array


def anchor_rows(
    text: PostWords, voice: np.ndarray, resolutions: list[Resolution], rates: np.ndarray, most: int
) -> sparse.csr_array:
    """Up to `most` anchors x words. `rates` are the words' shares of all that voices say."""
    strength = np.max([each.surprise.power(2).sum(axis=0) for each in resolutions], axis=0)
    words = strongest(strength, most)
    if not len(words):
        return sparse.csr_array((0, len(rates)), dtype=np.float32)
    anchor = _families(text.vocabulary.take(words).to_pylist(), resolutions[0].surprise[:, words])
    anchors = anchor.max() + 1
    posts, used = _surprising_uses(text, resolutions, words)
    counts = count_voices(text, voice, taken(anchor, used), anchors, posts)

    row, word = counts.tocoo().coords
    value = row_excess(counts, rates)
    anchor_of = np.full(len(rates), -1)
    anchor_of[words] = anchor
    own = anchor_of[word] == row
    # An anchor is in all its own posts. Left so, each would be a topic of one word.
    companion, itself = np.ones(anchors), np.full(anchors, 1e-9)
    np.maximum.at(companion, row, value * ~own)
    np.maximum.at(itself, row[own], value[own])
    value[own] *= (companion / itself)[row[own]]
    # A row grows slowly with its anchor's surprise, so one great event leaves room for more.
    length = np.bincount(anchor, strength[words]) ** 0.25
    speakers = np.bincount(row[own], counts.data[own], anchors)
    length *= speakers / (speakers + _FEW_VOICES)
    value *= (length / np.sqrt(np.bincount(row, value**2, anchors) + 1e-18))[row]
    counts.data = value.astype(np.float32)
    counts.eliminate_zeros()
    return counts[np.diff(counts.indptr) > 0]


def strongest(strength: np.ndarray, most: int) -> np.ndarray:
    """The positions of up to `most` that have any, in falling order."""
    return np.argsort(-strength, kind="stable")[: min(most, np.count_nonzero(strength))]


def _families(words: list[str], surprises: sparse.csr_array) -> np.ndarray:
    """One number for words such as "flood" and "flooded", which seldom share a post."""
    overlap = (surprises.T @ surprises).toarray()
    size = np.sqrt(np.diag(overlap))
    kin = overlap > _KINSHIP * np.outer(size, size)
    heads: dict[str, list[int]] = {}
    family = np.arange(len(words))
    for number, word in enumerate(words):
        same_stem = heads.setdefault(word[:_STEM_LETTERS], [])
        family[number] = next((head for head in same_stem if kin[number, head]), number)
        if family[number] == number:
            same_stem.append(number)
    return compact(family)[1]


def _surprising_uses(
    text: PostWords, resolutions: list[Resolution], words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each use of one of `words` where it is surprising: the post, and a position in `words`."""
    number = np.full(len(text.vocabulary), len(words), np.int16)
    number[words] = np.arange(len(words))
    found = sparse.vstack([each.surprise[:, words] for each in resolutions], format="coo")
    # The first row stays blank, for posts that are in none.
    bits = np.zeros((found.shape[0] + 1, len(words) // 8 + 1), np.uint8)
    np.bitwise_or.at(bits, (found.row + 1, found.col // 8), (1 << found.col % 8).astype(np.uint8))
    offsets = np.cumsum([1, *(each.surprise.shape[0] for each in resolutions[:-1])])
    find = partial(_uses_in, text, [each.post_row for each in resolutions], offsets, number, bits)
    position, used = joined_columns(distribute(find, spans(len(text))))
    return position, used


def _uses_in(
    text: PostWords,
    post_rows: list[np.ndarray],
    offsets: np.ndarray,
    number: np.ndarray,
    bits: np.ndarray,
    span: slice,
) -> tuple[np.ndarray, np.ndarray]:
    rows = np.stack([each[span] for each in post_rows], axis=1, dtype=np.int32)
    rows = np.where(rows < 0, 0, rows + offsets.astype(np.int32))
    position, used = _uses(text.words, text.starts[span.start : span.stop + 1], number, rows, bits)
    return position + span.start, used


@kernel
def _uses(
    words: np.ndarray, starts: np.ndarray, number: np.ndarray, rows: np.ndarray, bits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    room = starts[-1] - starts[0]
    position, used = np.empty(room, np.int32), np.empty(room, np.int16)
    count, active = 0, bits.sum(axis=1) > 0
    for post in range(len(rows)):
        live = False
        for resolution in range(rows.shape[1]):
            live |= active[rows[post, resolution]]
        if not live:
            continue
        for entry in range(np.uint64(starts[post]), np.uint64(starts[post + 1])):
            anchor, marks = np.uint16(number[words[entry]]), 0
            for resolution in range(rows.shape[1]):
                marks |= bits[np.uint32(rows[post, resolution]), anchor >> 3]
            if marks >> (anchor & 7) & 1:
                position[count], used[count] = post, anchor
                count += 1
    return position[:count].copy(), used[:count].copy()
