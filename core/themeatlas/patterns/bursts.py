"""A prospective scan for terms that are suddenly common somewhere.

Each use of a term is tested once, as it arrives, in cylinders that hold it and end with it. Only
earlier posts count, so the outcome does not depend on how the posts were batched.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from themeatlas.geo.sphere import EARTH_KM, to_vectors
from themeatlas.patterns.scan import likelihood
from themeatlas.pooling.surprise import MIN_VOICES

_HOUR, _DAY = 3600, 86_400
WINDOWS = (600, 2400, 3 * _HOUR, 12 * _HOUR, 2 * _DAY)
SIDES_KM = (5, 20, 80, 320)
_LEAST_PAST, _UNKNOWN_RATE = 200, 0.1
"""A shorter past is filled up with posts in which every term is this common."""
_LEAST_LOCAL = 50
"""A place's or an hour's own rate is counted with this many more posts at the overall rate."""
_DAYS_BACK = 7
_LEAST_RATIO = 2


@dataclass(frozen=True, eq=False)
class Recent:
    """Posts in order of time."""

    terms: sparse.csr_array
    """Posts x terms: whether the post holds the term."""
    time: np.ndarray
    voice: np.ndarray
    cells: Sequence[np.ndarray]
    """Each post's cell, or -1, in each of several tilings."""

    def __len__(self) -> int:
        return len(self.time)

    def rows_in(self, term: int, row: int, tiling: int, window: int) -> np.ndarray:
        """The posts with a term in one of the cylinders that end with `row`."""
        holders = self._by_term.indices[slice(*self._by_term.indptr[term : term + 2])]
        first = self.time.searchsorted(self.time[row] - window, "right")
        rows = holders[slice(*holders.searchsorted([first, row + 1]))]
        return rows if tiling < 0 else rows[self.cells[tiling][rows] == self.cells[tiling][row]]

    @cached_property
    def _by_term(self) -> sparse.csc_array:
        return sparse.csc_array(self.terms)


def cells_at(lat: np.ndarray, lon: np.ndarray, km: np.ndarray) -> list[np.ndarray]:
    """Cubes of each of `SIDES_KM`, which know no pole or date line. A vague post is in none.

    Each size starts elsewhere, so that what one tiling cuts in two the next holds whole.
    """
    points, found = np.nan_to_num(to_vectors(lat, lon)) * EARTH_KM, []
    for side in SIDES_KM:
        x, y, z = np.floor(points / side + 2**11 + 1 / 3).astype(np.int64)
        found.append(np.where(np.isfinite(lat) & (km <= side), x << 24 | y << 12 | z, -1))
    return found


def find_bursts(recent: Recent, bars: sparse.csr_array) -> pd.DataFrame:
    """The cylinders whose score passes the bar of their last use. Uses with no bar are not tested.

    `bars` is posts x terms. The columns are `row`, `term`, `tiling` (-1 for everywhere), `window`,
    `voices`, `posts`, `expected` and `score`, a log likelihood ratio against the posts before.
    """
    tested = np.unique(bars.indices)
    bars = bars[:, tested]
    everywhere = _Uses.of(recent, tested, bars)
    tilings = (_Uses.of(recent, tested, bars, cell) for cell in recent.cells)
    return pd.concat(
        table.assign(tiling=tiling, term=tested[table["term"]])
        for tiling, uses in enumerate([everywhere, *tilings], -1)
        for table in _passing(uses, everywhere)
    )


def contrast(hits: np.ndarray, posts: np.ndarray, rate: np.ndarray, past: np.ndarray) -> np.ndarray:
    """The Bernoulli score of Kulldorff (1997), for some posts against `past` ones at this rate."""
    before = rate * past
    score = likelihood(hits, posts) + likelihood(before, past)
    return (score - likelihood(hits + before, posts + past)) * (hits > _LEAST_RATIO * rate * posts)


@dataclass(frozen=True, eq=False)
class _Uses:
    """The posts of one tiling by cell and time, and the uses by term and position in that order."""

    rows: np.ndarray
    clock: np.ndarray
    """Rises with time, and leaps from one cell to the next."""
    term: np.ndarray
    position: np.ndarray
    silence: np.ndarray
    """The seconds since the same voice last used the term."""
    bar: np.ndarray

    @classmethod
    def of(
        cls,
        recent: Recent,
        terms: np.ndarray,
        bars: sparse.csr_array,
        cell: np.ndarray | None = None,
    ) -> "_Uses":
        cell = np.zeros(len(recent), int) if cell is None else cell
        # Only cells with a post to test matter.
        rows = np.flatnonzero((cell >= 0) & np.isin(cell, cell[np.diff(bars.indptr) > 0]))
        number = pd.factorize(cell[rows])[0]
        order = np.argsort(number, kind="stable")
        rows, time = rows[order], recent.time[rows[order]]
        clock = number[order].astype(np.int64) << 40 | time - recent.time[0] + 2**39
        held = sparse.csc_array((recent.terms[:, terms].astype(np.float32) + bars)[rows])
        term, position = np.repeat(np.arange(len(terms)), np.diff(held.indptr)), held.indices
        speaker = term * (int(recent.voice.max()) + 1) + recent.voice[rows][position]
        last = pd.Series(clock[position]).groupby(speaker, sort=False).shift(fill_value=-(2**50))
        bar = np.where(held.data > 1, held.data - 1, np.inf)
        return cls(rows, clock, term, position, clock[position] - last.to_numpy(), bar)

    def counter(self, window: int) -> "_Counter":
        counted = self.silence >= window
        return _Counter(self.term * 2**32 + self.position, np.append(0, np.cumsum(counted)))


@dataclass(frozen=True, eq=False)
class _Counter:
    """Counts uses, but for those that only repeat what their voice has said within a window."""

    keys: np.ndarray
    running: np.ndarray

    def between(self, term: np.ndarray, first: np.ndarray | int, end: np.ndarray) -> np.ndarray:
        low, high = (self.keys.searchsorted(term * 2**32 + at) for at in (first, end))
        return self.running[high] - self.running[low]


def _passing(uses: _Uses, everywhere: _Uses) -> Iterator[pd.DataFrame]:
    for window in WINDOWS:
        here, overall = uses.counter(window), everywhere.counter(window)
        use = np.flatnonzero(np.isfinite(uses.bar) & (uses.silence >= window))
        term, at = uses.term[use], uses.position[use]
        first = uses.clock.searchsorted(uses.clock - window, "right")[at]
        voices = here.between(term, first, at + 1)
        use, term, at, first, voices = _where(voices >= MIN_VOICES, use, term, at, first, voices)

        now = everywhere.clock[uses.rows[at]]
        before = everywhere.clock.searchsorted(now - window, "right")
        past = np.maximum(before, _LEAST_PAST)
        rate = (overall.between(term, 0, before) + _UNKNOWN_RATE * (past - before)) / past
        # The use that called for the test is no evidence.
        likely = contrast(voices - 1, at - first, rate, past) >= uses.bar[use]
        use, term, at, first, voices, now, past, rate = _where(
            likely, use, term, at, first, voices, now, past, rate
        )

        # Nor is it news if it is usual in this place, or at this time of day.
        start = uses.clock.searchsorted(uses.clock[at] >> 40 << 40)
        usual = [(here.between(term, start, first), first - start)]
        if window < _DAY:
            then = now - _DAY * np.arange(1, _DAYS_BACK + 1)[:, None]
            early, late = everywhere.clock.searchsorted([then - window - _HOUR, then + _HOUR])
            usual.append(
                (overall.between(term, early, late).sum(axis=0), (late - early).sum(axis=0))
            )
        pulled = [(hits + _LEAST_LOCAL * rate) / (posts + _LEAST_LOCAL) for hits, posts in usual]
        rate = np.max([rate, *pulled], axis=0)
        score, posts = contrast(voices - 1, at - first, rate, past), at + 1 - first
        found = {"row": uses.rows[at], "term": term, "window": window, "voices": voices}
        found |= {"posts": posts, "expected": rate * posts, "score": score}
        yield pd.DataFrame(found)[score >= uses.bar[use]]


def _where(kept: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
    return [column[kept] for column in columns]
