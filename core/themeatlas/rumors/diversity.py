"""Topic diversity: the number of subtopics in each window, and how it grows with volume."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from themeatlas.base.executor import distribute, parallel_map, row_edges
from themeatlas.base.progress import Nearby, Progress, silent
from themeatlas.base.settings import parse_period
from themeatlas.base.windowing import Windowing
from themeatlas.rumors.subtopics import find_subtopics

WINDOWS = ("1m", "5m", "10m", "30m", "1h", "3h", "6h", "12h", "1d", "1w")
QUANTILES = (0.05, 0.95)
MIN_WINDOWS, MIN_RANGE = 20, 10
"""Slopes need this many windows, the largest of which holds this many times the smallest."""
MAX_VOLUME_RATIO = 10
"""Slopes are compared only where the busiest windows differ by less."""

_PAPER_WINDOW = WINDOWS.index("30m")
_FEW_WINDOWS, _MANY_WINDOWS = 12, 400
_FEW_POSTS, _ENOUGH_POSTS, _MANY_POSTS = 8, 3_000, 25_000
_BATCH, _TASK = 1024, 2**16
"""About how many posts are solved as one graph, and how many go to one worker."""
_FINDING = "Finding subtopics"


@dataclass(frozen=True)
class Windowed:
    """The subtopics of many windows: s is `rows[starts[s] : starts[s + 1]]`, in `window[s]`."""

    rows: np.ndarray
    starts: np.ndarray
    window: np.ndarray
    settled: bool
    """Whether polishing converged in every window."""

    @property
    def diversity(self) -> np.ndarray:
        return np.bincount(self.window)


@dataclass(frozen=True)
class Line:
    """log(subtopics) = intercept + slope * log(posts)."""

    intercept: float
    slope: float


@dataclass(frozen=True)
class Growth:
    """How diversity grows with volume, on log-log axes."""

    r: float
    low: Line
    high: Line


def subtopics_by_window(
    words: sparse.csr_array, window: np.ndarray, how: Windowing, progress: Progress = silent
) -> Windowed:
    """`window` is each row's, and never falls."""
    bounds = np.append(0, np.flatnonzero(np.diff(window, append=-1)) + 1)
    edges = bounds[row_edges(bounds, _BATCH)]
    tasks = [
        list(pairwise(edges[first : last + 1].tolist()))
        for first, last in pairwise(row_edges(edges, _TASK))
    ]
    solve, found = partial(_solved, words, window, how, Nearby(progress)), []
    for task, batches in zip(tasks, distribute(solve, tasks), strict=True):
        progress(_FINDING, task[-1][1] / max(len(window), 1))
        found += batches
    rows, sizes, where, settled = zip(*found, strict=True)
    starts = np.cumsum(np.concatenate([[0], *sizes]))
    return Windowed(np.concatenate(rows), starts, np.concatenate(where), all(settled))


def _solved(
    words: sparse.csr_array,
    window: np.ndarray,
    how: Windowing,
    progress: Progress,
    batches: list[tuple[int, int]],
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray, bool]]:
    def batch(rows: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
        # Small windows are solved as one graph. Given words of their own, they share no edge.
        first, end = rows
        progress(_FINDING, first / max(len(window), 1))
        own, starts = window[first:end].astype(np.int64), words.indptr[first : end + 1]
        apart = np.repeat(own * words.shape[1], np.diff(starts))
        found = find_subtopics(
            words.indices[starts[0] : starts[-1]] + apart,
            starts - starts[0],
            edge_threshold=how.edge_threshold,
            polish_threshold=how.polish_threshold,
            pooled=False,
        )
        posts = (found.posts + first).astype(np.int32)
        return posts, np.diff(found.starts), own[found.posts[found.starts[:-1]]], found.converged

    return list(parallel_map(batch, batches))


def suited_window(time: np.ndarray, group: np.ndarray | int = 0) -> str:
    """The paper's half hour, unless these times, or the typical group of them, call for another."""
    step = len(time) // 200_000 + 1
    posts = pd.DataFrame({"time": time, "group": group})[::step]

    @cache
    def shape(at: int) -> tuple[float, float]:
        """How many windows hold posts, and how many posts share the typical post's window."""
        window = posts["time"] // int(parse_period(WINDOWS[at]).total_seconds())
        sizes = posts.groupby(["group", window]).size()
        crowd = np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf")
        return sizes.groupby("group").size().median(), crowd * step

    def wish(at: int) -> int:
        windows, crowd = shape(at)
        if crowd > _MANY_POSTS or (windows < _FEW_WINDOWS and crowd > 4 * _FEW_POSTS):
            return -1
        thin = crowd < _FEW_POSTS and windows > _FEW_WINDOWS
        return int(thin or (windows > _MANY_WINDOWS and crowd < _ENOUGH_POSTS))

    at = _PAPER_WINDOW
    way = wish(at) if len(time) else 0
    while way and 0 <= at + way < len(WINDOWS) and wish(at) == way:
        if way < 0 and shape(at + way) == shape(at):  # the times are no finer than this
            break
        at += way
    return WINDOWS[at]


def growth(posts: np.ndarray, subtopics: np.ndarray) -> Growth | None:
    """Pearson's r and the 5% and 95% quantile lines. None where the windows cannot bear them."""
    if len(posts) < MIN_WINDOWS or posts.max() < MIN_RANGE * posts.min():
        return None
    x, y = np.log(posts), np.log(subtopics)
    r = float(np.corrcoef(x, y)[0, 1]) if np.ptp(y) else 0.0
    return Growth(r, *(quantile_line(x, y, quantile) for quantile in QUANTILES))


def quantile_line(x: np.ndarray, y: np.ndarray, quantile: float) -> Line:
    """For a given slope the best intercept is a quantile, which leaves a convex search in one."""
    from scipy.optimize import minimize_scalar

    def intercept(slope: float) -> float:
        return float(np.quantile(y - slope * x, quantile, method="inverted_cdf"))

    def loss(slope: float) -> float:
        above = y - slope * x - intercept(slope)
        return float(above @ (quantile - (above < 0)))

    slope = float(minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 1e-7}).x)
    return Line(intercept(slope), slope)


def usual_power(posts: np.ndarray, subtopics: np.ndarray) -> float:
    """The power of its volume that predicts a window's diversity. One post is one subtopic."""
    x, y = np.log(posts[posts > 0]), np.log(subtopics[posts > 0])
    return float(x @ y / (x @ x)) if x.any() else 1.0
