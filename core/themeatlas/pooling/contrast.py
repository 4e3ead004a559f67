"""The contrast weighting: which words are surprising where, and what is said with them there.

Cells alone cannot tell apart two things that happen in the same place on the same day. So the
cells pick out *anchors*, the words that are surprising in them, and each anchor gets a row: the
words that are surprising in the posts that use it in those cells.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from themeatlas.base.executor import distribute, kernel, together
from themeatlas.base.groups import compact
from themeatlas.base.spans import by_spans, joined_columns, spans, taken
from themeatlas.pooling.cells import Cells
from themeatlas.pooling.counts import count_by_block, count_voices, stacked
from themeatlas.pooling.surprise import excess, surprise
from themeatlas.text.matrix import PostWords

EVENTS, STANDING, COMMON, AUTOMATED = range(4)
"""The blocks of rows, in order."""
EVENT_ANCHORS, STANDING_ANCHORS, COMMON_ANCHORS = 1000, 500, 300
_COMMON_SAMPLE = 20_000
SLOWER = 6
"""Periods are also taken this many at a time, for needs that build slowly."""
_FEW_VOICES = 8
"""An anchor with this many voices has half the weight."""
_WHOLE_PLACES = 1.5
_STEM_LETTERS = 5
_KINSHIP = 0.4
"""Words with one stem are one anchor if the cosine of their surprises is above this."""


@dataclass(frozen=True)
class _Resolution:
    """Posts grouped one way (-1 for none), and the words that are surprising in each group."""

    post_row: np.ndarray
    surprise: sparse.csr_array


def contrast(text: PostWords, cells: Cells, automated: np.ndarray) -> list[sparse.csr_array]:
    """Four blocks of rows: events, what places always talk about, what everyone does, and bots.

    A cell is compared with its own place, so that a town's name is not news there. Periods and
    places are each compared with the whole. `automated` posts count in the last block alone.
    """
    any_automated = automated.any()

    def of_people(post_row: np.ndarray) -> np.ndarray:
        if not any_automated:
            return post_row
        return by_spans(lambda row, apart: np.where(apart, -1, row), post_row, automated)

    def counted(post_row: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        rows = of_people(post_row)
        return rows, count_voices(text, cells.voice, rows, post_row.max() + 1)

    def compared(post_row: np.ndarray) -> _Resolution:
        rows, counts = counted(post_row)
        return _Resolution(rows, surprise(counts))

    def compared_in_pools(scale: Cells) -> _Resolution:
        """The counts of all cells would be many times the size of their surprises."""
        pool, cell = scale.numbered()
        blocks = count_by_block(text, cells.voice, cell := of_people(cell), pool)
        return _Resolution(cell, stacked(surprise(counts, pool[rows]) for rows, counts in blocks))

    def events() -> sparse.csr_array:
        resolutions = [_Resolution(period_row, surprise(by_period))]
        scales = [cells]
        if cells.period.max() >= 4 * SLOWER:
            scales.append(replace(cells, period=by_spans(lambda p: p // SLOWER, cells.period)))
            resolutions.append(compared(_from_one(scales[1].period)))
        if np.ptp(cells.pool) and np.ptp(cells.period):
            resolutions += map(compared_in_pools, scales)
        return _anchor_rows(text, cells, resolutions, rates, EVENT_ANCHORS)

    def standing() -> sparse.csr_array:
        places = compared(compact(_from_one(cells.pool))[1])
        anchors = _anchor_rows(text, cells, [places], rates, STANDING_ANCHORS)
        # A district's landmarks seldom share a post. The place's own row ties them together.
        length = np.sqrt(places.surprise.power(2).sum(axis=1))
        busiest = np.argsort(-length, kind="stable")[
            : min(np.count_nonzero(length), STANDING_ANCHORS)
        ]
        whole = sparse.diags_array(length[busiest] ** -0.5) @ places.surprise[busiest]
        return sparse.vstack([anchors, _WHOLE_PLACES * whole], format="csr", dtype=np.float32)

    def common() -> sparse.csr_array:
        few = np.full(len(text), -1, np.int8)
        few[:: len(text) // _COMMON_SAMPLE + 1] = 0
        frequent = _Resolution(of_people(few), sparse.csr_array(np.sqrt(voices)[None]))
        return _anchor_rows(text, cells, [frequent], rates, COMMON_ANCHORS)

    period_row, by_period = counted(_from_one(cells.period))
    voices = np.bincount(by_period.indices, by_period.data, len(text.vocabulary))
    rates = voices / max(voices.sum(), 1)
    # The two large blocks are made one after the other, which lowers the peak of memory.
    large, small = together(
        lambda: [events(), standing()],
        lambda: [common(), _template_rows(text, cells.voice, automated)],
    )
    return large + small


def _from_one(values: np.ndarray) -> np.ndarray:
    """Those that have none, numbered -1, are then a group like any other."""
    return by_spans(lambda part: part + 1, values)


def _template_rows(text: PostWords, voice: np.ndarray, automated: np.ndarray) -> sparse.csr_array:
    """A row for each automated voice: the words of its template."""
    posts = np.flatnonzero(automated).astype(np.int32)
    if not len(posts):
        return sparse.csr_array((0, len(text.vocabulary)), dtype=np.float32)
    voices, row = compact(voice[posts])
    counts = count_voices(text, None, row, len(voices), posts)
    sizes = np.repeat(np.bincount(row), np.diff(counts.indptr))
    counts.data = np.where(counts.data > sizes / 10, counts.data / sizes**0.75, 0).astype(
        np.float32
    )
    counts.eliminate_zeros()
    return counts


def _anchor_rows(
    text: PostWords, cells: Cells, resolutions: list[_Resolution], rates: np.ndarray, most: int
) -> sparse.csr_array:
    strength = np.max([each.surprise.power(2).sum(axis=0) for each in resolutions], axis=0)
    words = np.argsort(-strength, kind="stable")[: min(most, np.count_nonzero(strength))]
    if not len(words):
        return sparse.csr_array((0, len(rates)), dtype=np.float32)
    anchor = _families(text.vocabulary.take(words).to_pylist(), resolutions[0].surprise[:, words])
    anchors = anchor.max() + 1
    posts, used = _surprising_uses(text, resolutions, words)
    counts = count_voices(text, cells.voice, taken(anchor, used), anchors, posts)

    row, word = counts.tocoo().coords
    value = excess(counts.data, counts.sum(axis=1)[row] * rates[word]) * (counts.data > 1.5)
    anchor_of = np.full(len(rates), -1)
    anchor_of[words] = anchor
    own = anchor_of[word] == row
    # An anchor is in all its own posts. Left so, each would be a topic of one word.
    companion, itself = np.ones(anchors), np.full(anchors, 1e-9)
    np.maximum.at(companion, row[~own], value[~own])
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
    text: PostWords, resolutions: list[_Resolution], words: np.ndarray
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
