"""Where and when a share of posts is unusually high: the Bernoulli scan of Kulldorff (1997)."""

from dataclasses import dataclass, replace
from math import nan

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import parallel_map
from themeatlas.patterns.cylinders import choose_cylinders
from themeatlas.patterns.scan_draws import deal
from themeatlas.patterns.scan_input import (
    checked_counts,
    checked_points,
    checked_table,
    whole_number,
)
from themeatlas.patterns.scan_search import accumulate, candidates, highest_scores, set_apart

MAX_CYLINDERS = 200_000_000
DRAW_BYTES = 2**29  # for the null draws held at one time


@dataclass(frozen=True)
class Cluster:
    """A circle of cells over a window of periods, both counted from 0. The window is inclusive."""

    cells: tuple[int, ...]
    first_period: int
    last_period: int
    observed: int
    expected: float
    llr: float
    p_value: float
    deviation: float
    total: int
    centre: int


def space_time_scan(
    positives: ArrayLike,
    totals: ArrayLike,
    coordinates: ArrayLike | None,
    *,
    geographic: bool = False,
    prospective: bool = False,
    replicates: int = 999,
    seed: int = 0,
) -> list[Cluster]:
    """The clusters with a high rate of positives, strongest first, as SaTScan reports them.

    `positives` and `totals` count posts by cell and period. `coordinates` has a row for each cell:
    (x, y), or (lat, lon) if `geographic`. A `prospective` scan looks only for clusters that last
    to the final period. Secondary clusters that every replicate matches (p = 1) are left out.
    """
    plan = ScanPlan(totals, coordinates, geographic=geographic, prospective=prospective)
    counts = plan.checked(positives)
    clusters = plan.clusters(counts)
    maxima = plan.null_maxima(int(counts.sum()) if clusters else 0, replicates, seed)
    tested: list[Cluster] = []
    for cluster in clusters:
        p_value, deviation = significance(cluster.llr, maxima)
        if tested and p_value == 1:
            break
        tested.append(replace(cluster, p_value=p_value, deviation=deviation))
    return tested


def significance(llr: float, null_maxima: np.ndarray) -> tuple[float, float]:
    """A score's Monte Carlo p-value, and its deviation Δ from the null maxima.

    Both are NaN without maxima, and Δ is NaN when they do not vary.
    """
    if not len(null_maxima):
        return nan, nan
    p_value = (1 + int(np.count_nonzero(null_maxima >= llr))) / (1 + len(null_maxima))
    if not np.ptp(null_maxima):
        return p_value, nan
    return p_value, float((llr - null_maxima.mean()) / null_maxima.std(ddof=1))


def likelihood(positives: np.ndarray, posts: np.ndarray) -> np.ndarray:
    """The log likelihood of so many positives among so many posts, at their own rate."""
    others = posts - positives
    return xlogy(positives, positives) + xlogy(others, others) - xlogy(posts, posts)


class ScanPlan:
    """The cylinders over one table of totals, ready to scan for any number of sets of positives.

    Without coordinates each circle is a single cell. `cylinders` says how many are scanned, and
    `coarseness` is 0 unless they had to be thinned to fit `max_cylinders`.
    """

    def __init__(
        self,
        totals: ArrayLike,
        coordinates: ArrayLike | None,
        *,
        geographic: bool = False,
        prospective: bool = False,
        max_cylinders: int = MAX_CYLINDERS,
    ) -> None:
        points = None if coordinates is None else checked_points(coordinates, geographic)
        self.totals = checked_table(checked_counts(totals, "totals"), points)
        self.posts = int(self.totals.sum())
        self._running_totals = _running(self.totals)
        self._circles, self._windows, self.cylinders, self.coarseness = choose_cylinders(
            self.totals,
            points,
            geographic,
            prospective,
            whole_number(max_cylinders, "max_cylinders"),
        )

    def checked(self, positives: ArrayLike) -> np.ndarray:
        """The positives as a table of cells by periods, if they fit the totals."""
        counts, shape = checked_counts(positives, "positives"), self.totals.shape
        if counts.shape != shape and not (1 in shape and counts.shape == (self.totals.size,)):
            raise AtlasError(f"The positives have shape {counts.shape}, but the totals {shape}.")
        counts = counts.reshape(shape)
        if (counts > self.totals).any():
            cell, period = np.argwhere(counts > self.totals)[0]
            raise AtlasError(
                f"The positives exceed the totals in cell {cell}, period {period}. "
                "The totals must count all posts, positive or not."
            )
        return counts

    def clusters(self, positives: ArrayLike, most: int | None = None) -> list[Cluster]:
        """The strongest cluster and the secondary ones, untested: p and Δ are NaN."""
        counts = _running(self.checked(positives))
        most = (
            self.totals.size if most is None else min(whole_number(most, "most"), self.totals.size)
        )
        total_positives = int(counts[:, -1].sum())
        if total_positives in (0, self.posts):
            return []
        scores, rows = candidates(counts, self._running_totals, self._circles, self._windows)
        order = np.lexsort((rows[:, 2], rows[:, 1], -scores))
        kept = order[set_apart(rows[order], self._circles, self.totals.shape[1], most)]
        return [
            Cluster(
                cells=self._cells(centre, size),
                first_period=first,
                last_period=last,
                observed=observed,
                expected=total * total_positives / self.posts,
                llr=llr,
                p_value=nan,
                deviation=nan,
                total=total,
                centre=centre,
            )
            for llr, (centre, size, first, last, observed, total) in zip(
                scores[kept].tolist(), rows[kept].tolist(), strict=True
            )
        ]

    def null_maxima(self, total_positives: int, replicates: int, seed: int) -> np.ndarray:
        """The highest score in each of `replicates` random deals of that many positives."""
        positives = whole_number(total_positives, "total_positives")
        replicates, seed = whole_number(replicates, "replicates"), whole_number(seed, "seed")
        if positives > self.posts:
            raise AtlasError(f"There are {positives:,} positives but only {self.posts:,} posts.")
        if positives in (0, self.posts) or not replicates:
            return np.zeros(replicates)
        # An empty first period turns the draws into running sums where they lie.
        padded = np.pad(self.totals, ((0, 0), (1, 0)))
        # Draws are scanned side by side, in multiples of the 32 that one vector loop takes.
        # Wide blocks cost less for each draw; narrow ones save memory and share out a few draws.
        block = 32 * min(max(min(replicates // 96, 2**20 // padded.size), 1), 8)

        def maxima(start: int) -> np.ndarray:
            wanted = min(block, replicates - start)
            draws = deal(
                padded, positives, wanted + -wanted % 32, np.random.default_rng([seed, start])
            )
            accumulate(draws)
            return highest_scores(
                draws, wanted, self._running_totals, positives, self._circles, self._windows
            )

        starts = range(0, replicates, block)
        at_once = max(DRAW_BYTES // (4 * block * padded.size), 1)
        batches = (starts[i : i + at_once] for i in range(0, len(starts), at_once))
        return np.concatenate([found for batch in batches for found in parallel_map(maxima, batch)])

    def _cells(self, centre: int, size: int) -> tuple[int, ...]:
        start = self._circles.starts[centre]
        return tuple(sorted(self._circles.members[start : start + size].tolist()))


def _running(counts: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(counts), counts.shape[1] + 1), np.int32)
    sums[:, 1:] = counts
    accumulate(sums.reshape(*sums.shape, 1))
    return sums
