"""Latent Dirichlet allocation by batch variational Bayes (Blei, Ng and Jordan, 2003)."""

import numpy as np
from scipy import sparse
from scipy.special import digamma

from themeatlas.base.executor import float_kernel
from themeatlas.base.progress import Progress, part
from themeatlas.models.algebra import Factors, add_scaled, by_rows
from themeatlas.models.nmf import nmf

PRIOR = 0.01
"""Both Dirichlet priors, as in Maiti and Vucetic."""

_MAX_PASSES = 40
_TOLERANCE = 2e-3
"""Fitting stops when a pass moves less than this part of the counts between topics."""
_MOMENTUM = np.float32(0.9)


def lda(matrix: sparse.csr_array, topics: int, seed: int, progress: Progress) -> Factors:
    """The variational parameters γ and λ.

    Each row's γ carries over from pass to pass instead of being solved afresh, so a pass is two
    sweeps of the matrix. A rough NMF gives the start, and each step overshoots along the last,
    which together save most of the passes.
    """
    transposed = matrix.T.tocsr()
    rough = nmf(matrix, topics, seed, part(progress, 0, 0.3), tolerance=1e-2)
    rows, words = (_softened(side) for side in (rough.row_topic, rough.topic_word.T))
    total = matrix.data.sum(dtype=np.float64)
    gamma, lam = _expected_counts(matrix, rows, words), _expected_counts(transposed, words, rows)
    before = gamma, lam
    for done in range(_MAX_PASSES):
        progress("Finding topics", 0.3 + 0.7 * done / _MAX_PASSES)
        words = _geometric_mean(_ahead(lam, before[1]), axis=0)
        before = gamma, lam
        gamma = _expected_counts(matrix, rows, words)
        rows = _geometric_mean(_ahead(gamma, before[0]), axis=1)
        lam = _expected_counts(transposed, words, rows)
        if np.abs(lam - before[1]).sum() < _TOLERANCE * total:
            break
    return Factors(gamma, lam.T)


def _softened(factor: np.ndarray) -> np.ndarray:
    """Multiplicative updates never leave zero, so nothing starts there."""
    softened = factor + 0.5 * factor.mean(axis=1, keepdims=True) + 1e-9
    return np.ascontiguousarray(softened, np.float32)


def _ahead(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    return np.maximum(now + _MOMENTUM * (now - before), np.float32(PRIOR))


def _expected_counts(matrix: sparse.csr_array, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The prior plus each row's counts, shared among the topics."""
    weights = np.zeros_like(own)
    by_rows(_share_out, matrix, own, other, weights)
    return weights * own + np.float32(PRIOR)


def _geometric_mean(parameters: np.ndarray, axis: int) -> np.ndarray:
    """exp(E[log p]) under the Dirichlet distributions that lie along `axis`."""
    totals = parameters.sum(axis=axis, keepdims=True, dtype=np.float64)
    # Most parameters rest at the prior, and their means are far below the floor.
    means, live = np.zeros_like(parameters), parameters > 2 * PRIOR
    means[live] = np.exp(digamma(parameters[live]))
    # Floored, because the product of two smaller numbers would be denormal, and very slow.
    return np.maximum(means / np.exp(digamma(totals)).astype(np.float32), np.float32(1e-18))


@float_kernel
def _share_out(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    first: int,
    last: int,
    own: np.ndarray,
    other: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(first, last):
        total = out[row]
        for entry in range(starts[row], starts[row + 1]):
            column, chance = np.uint32(columns[entry]), np.float32(0)
            for topic in range(len(total)):
                chance += own[row, topic] * other[column, topic]
            add_scaled(total, values[entry] / chance, other, column)
