"""The contrast weighting: rows of what is surprising in periods, places and cells."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from themeatlas.base.executor import together
from themeatlas.base.groups import compact
from themeatlas.base.spans import by_spans
from themeatlas.pooling.anchors import Resolution, anchor_rows, strongest
from themeatlas.pooling.cells import Cells
from themeatlas.pooling.counts import count_by_block, count_voices, stacked
from themeatlas.pooling.surprise import surprise
from themeatlas.text.matrix import PostWords

EVENTS, STANDING, COMMON, AUTOMATED = range(4)
"""The blocks of rows, in order."""
EVENT_ANCHORS, STANDING_ANCHORS, COMMON_ANCHORS = 1000, 500, 300
_COMMON_SAMPLE = 20_000
SLOWER = 6
"""Periods are also taken this many at a time, for needs that build slowly."""
_WHOLE_PLACES = 1.5
"""The weight of a place's own row beside those of anchors."""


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

    def compared(post_row: np.ndarray) -> Resolution:
        rows, counts = counted(post_row)
        return Resolution(rows, surprise(counts))

    def compared_in_pools(scale: Cells) -> Resolution:
        """The counts of all cells would be many times the size of their surprises."""
        pool, cell = scale.numbered()
        cell = of_people(cell)
        blocks = count_by_block(text, cells.voice, cell, pool)
        return Resolution(cell, stacked(surprise(counts, pool[rows]) for rows, counts in blocks))

    def events() -> sparse.csr_array:
        resolutions = [Resolution(period_row, surprise(by_period))]
        scales = [cells]
        if cells.period.max() >= 4 * SLOWER:
            scales.append(replace(cells, period=by_spans(lambda p: p // SLOWER, cells.period)))
            resolutions.append(compared(_from_one(scales[1].period)))
        if np.ptp(cells.pool) and np.ptp(cells.period):
            resolutions += map(compared_in_pools, scales)
        return anchor_rows(text, cells.voice, resolutions, rates, EVENT_ANCHORS)

    def standing() -> sparse.csr_array:
        places = compared(compact(_from_one(cells.pool))[1])
        anchors = anchor_rows(text, cells.voice, [places], rates, STANDING_ANCHORS)
        return sparse.vstack([anchors, _place_rows(places.surprise)], "csr", np.float32)

    def common() -> sparse.csr_array:
        few = np.full(len(text), -1, np.int8)
        few[:: len(text) // _COMMON_SAMPLE + 1] = 0
        frequent = Resolution(of_people(few), sparse.csr_array(np.sqrt(voices)[None]))
        return anchor_rows(text, cells.voice, [frequent], rates, COMMON_ANCHORS)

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


def _place_rows(surprises: sparse.csr_array) -> sparse.csr_array:
    """A district's landmarks seldom share a post. The place's own row ties them together."""
    length = np.sqrt(surprises.power(2).sum(axis=1))
    longest = strongest(length, STANDING_ANCHORS)
    return _WHOLE_PLACES * (sparse.diags_array(length[longest] ** -0.5) @ surprises[longest])


def _template_rows(text: PostWords, voice: np.ndarray, automated: np.ndarray) -> sparse.csr_array:
    """A row for each automated voice: the words of its template."""
    posts = np.flatnonzero(automated).astype(np.int32)
    if not len(posts):
        return sparse.csr_array((0, len(text.vocabulary)), dtype=np.float32)
    voices, row = compact(voice[posts])
    counts = count_voices(text, None, row, len(voices), posts)
    sizes = np.repeat(np.bincount(row), np.diff(counts.indptr))
    usual = counts.data > sizes / 10
    counts.data = (usual * counts.data / sizes**0.75).astype(np.float32)
    counts.eliminate_zeros()
    return counts
