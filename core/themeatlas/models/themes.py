"""The spatiotemporal theme mixture of Mei, Liu, Su and Zhai (2006), fitted by EM.

A word is background talk with chance λB. Otherwise its theme is drawn from its cell's themes with
chance λTL, or else from its post's own.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from themeatlas.base.executor import float_kernel, inline_kernel, over_rows
from themeatlas.base.machine import prefetch
from themeatlas.base.progress import Progress
from themeatlas.models.lanes import load, store, total, width_of

MAX_STEPS = 200
TOLERANCE = 1e-4
"""Fitting stops when a step gains less than this in log-likelihood for each word."""

_FLOOR = np.float32(1e-12)
"""No chance falls lower, because products of smaller ones would be denormal, and very slow."""
_SPANS, _LEAST_SPAN = 2, 1 << 17
"""Each span of posts needs its own table of words by themes, so there are few."""


@dataclass(frozen=True)
class Problem:
    """Post p has the words `words[starts[p] : starts[p + 1]]`, and lies in `cell[p]`."""

    words: np.ndarray
    starts: np.ndarray
    cell: np.ndarray
    word_background: np.ndarray
    """p(word | background)."""
    background: float
    """λB."""
    locality: float
    """λTL."""
    blend: sparse.csr_array
    """Cells x cells, each row summing to one: how much a cell draws on each cell's themes.

    As smoothing is part of the model and not a step after it, the likelihood still never falls.
    """
    prior: sparse.coo_array
    """Words x themes: counts that a theme has beforehand, which hold it to its seed words."""


@dataclass(frozen=True)
class Mixture:
    word_theme: np.ndarray
    """p(word | theme): each column sums to one."""
    post_theme: np.ndarray
    """p(theme | post)."""
    cell_theme: np.ndarray
    """`blend @ cell_theme` is p(theme | period, place)."""


def fit_themes(
    problem: Problem, word_theme: np.ndarray, progress: Progress, tolerance: float = TOLERANCE
) -> tuple[Mixture, np.ndarray]:
    """The mixture that EM reaches from these themes, and the log-likelihood before each step."""
    mixture, trace = even_start(problem, word_theme), list[float]()
    while len(trace) < MAX_STEPS and not (len(trace) > 2 and trace[-1] - trace[-2] < tolerance):
        progress("Fitting themes to the posts", np.sqrt(len(trace) / MAX_STEPS))
        trace.append(em_step(problem, mixture))
    return mixture, np.array(trace)


def even_start(problem: Problem, word_theme: np.ndarray) -> Mixture:
    """These themes, with no post or cell leaning to any."""
    themes = word_theme.shape[1]
    rows = len(problem.cell), problem.blend.shape[0]
    return Mixture(
        np.maximum(word_theme / word_theme.sum(axis=0), _FLOOR).astype(np.float32, order="C"),
        *(np.full((size, themes), 1 / themes, np.float32) for size in rows),
    )


def em_step(problem: Problem, mixture: Mixture) -> float:
    """Improve the mixture in place. Returns what its log-likelihood was, for each word.

    With seed words, that includes the log of their prior.
    """
    word_theme, cell_theme, prior = mixture.word_theme, mixture.cell_theme, problem.prior
    blended = np.ascontiguousarray(problem.blend @ cell_theme, np.float32)
    posts = problem.words, problem.starts, problem.cell
    noise = (problem.background * problem.word_background).astype(np.float32)
    weights = (1 - problem.background) * np.array([1 - problem.locality, problem.locality])
    model = noise, word_theme, mixture.post_theme, blended, *weights.astype(np.float32)

    spans = over_rows(
        lambda first, last: _expect(first, last, posts, model, width_of(word_theme.shape[1])),
        problem.starts,
        max(len(problem.words) // _SPANS + 1, _LEAST_SPAN),
    )
    likelihood, by_word, by_cell = spans[0]
    for more in spans[1:]:
        likelihood += more[0]
        by_word += more[1]
        by_cell += more[2]

    seeded = word_theme[prior.coords]
    likelihood += prior.data @ np.log(seeded, dtype=float)
    by_word[prior.coords] += prior.data / seeded
    _rescale_columns(word_theme, by_word)
    cell_theme *= problem.blend.T @ by_cell
    cell_theme += _FLOOR
    cell_theme /= cell_theme.sum(axis=1, keepdims=True)
    return float(likelihood) / len(problem.words)


@float_kernel
def _expect(first: int, last: int, posts: tuple, model: tuple, width: tuple) -> tuple:
    """The log-likelihood of these posts, and its slopes in p(word | theme) and p(theme | cell).

    A parameter times its slope is its expected count, so no word's chances by theme are stored.
    A post's own themes depend on no other post, and are updated on the spot.
    """
    words, starts, cell = posts
    noise, word_theme, post_theme, cell_theme, own_weight, cell_weight = model
    by_word, by_cell = np.zeros_like(word_theme), np.zeros_like(cell_theme)
    likelihood, product = 0.0, 1.0
    for post in range(first, last):
        _fetch_rows(cell_theme, by_cell, cell[min(post + 4, last - 1)], width)
        own, at = load(post_theme, post, width), cell[post]
        mix = own * own_weight + load(cell_theme, at, width) * cell_weight
        slope = mix * 0
        for position in range(starts[post], starts[post + 1]):
            _fetch_rows(word_theme, by_word, words[min(position + 16, len(words) - 1)], width)
            word = words[position]
            chances = load(word_theme, word, width)
            chance = noise[word] + total(chances * mix)
            inverse = np.float32(1) / chance
            slope = slope + chances * inverse
            store(by_word, word, load(by_word, word, width) + mix * inverse)
            product *= chance
            if product < 1e-250:  # one logarithm serves many words
                likelihood, product = likelihood + np.log(product), 1.0
        store(by_cell, at, load(by_cell, at, width) + slope)
        own = own * slope
        store(post_theme, post, own * (np.float32(1) / (total(own) + np.float32(1e-30))) + _FLOOR)
    return likelihood + np.log(product), by_word, by_cell


@inline_kernel
def _fetch_rows(chances: np.ndarray, slopes: np.ndarray, row: int, width: tuple) -> None:
    """Start loading a row that is soon to come. Sixteen numbers fill a line of the cache."""
    for column in range(0, len(width) + 8, 16):
        prefetch(chances, np.intp(row) * len(width) + column)
        prefetch(slopes, np.intp(row) * len(width) + column)


@float_kernel
def _rescale_columns(chances: np.ndarray, slopes: np.ndarray) -> None:
    totals = np.full(chances.shape[1], 1e-30)
    for row in range(len(chances)):
        for k in range(len(totals)):
            totals[k] += chances[row, k] * slopes[row, k]
    inverse = (1 / totals).astype(np.float32)
    for row in range(len(chances)):
        for k in range(len(totals)):
            chances[row, k] = chances[row, k] * slopes[row, k] * inverse[k] + _FLOOR
