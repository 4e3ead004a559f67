"""Surprise: how far a count stands above what usual rates predict, in standard deviations."""

import numpy as np
from scipy import sparse

from themeatlas.base.executor import kernel, over_rows

MIN_VOICES = 3
NOISE = 2.5
"""The surprise that chance explains. Only the excess is kept."""


def surprise(counts: sparse.csr_array, group: np.ndarray | None = None) -> sparse.csr_array:
    """The excess of each count over the column rates of all rows, or of the rows in its group.

    `group` gives each row's, and a group's rows must stand together.
    """
    bounds = np.array([0, counts.shape[0]])
    if group is not None:
        bounds = np.flatnonzero(np.diff(group, prepend=-2, append=-2))
    values = np.zeros(counts.nnz, np.float32)

    def fill(first: int, last: int) -> None:
        groups = bounds[first : last + 1]
        _surprise(counts.data, counts.indices, counts.indptr, groups, counts.shape[1], values)

    over_rows(fill, counts.indptr[bounds], step=1 << 20)
    kept = np.flatnonzero(values)
    starts = np.searchsorted(kept, counts.indptr).astype(np.int32)
    return sparse.csr_array((values[kept], counts.indices[kept], starts), counts.shape)


def row_excess(voices: sparse.csr_array, rates: np.ndarray) -> np.ndarray:
    """For each stored count, its excess over its row's total at these `rates`.

    A lone voice has none. Voices of long posts count as fractions, so "lone" is up to 1.5.
    """
    row, word = voices.tocoo().coords
    return excess(voices.data, voices.sum(axis=1)[row] * rates[word]) * (voices.data > 1.5)


@kernel
def excess(observed: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """sqrt(2 (O ln(O/E) - (O - E))) less the `NOISE`; zero unless O is above E."""
    values = np.zeros(len(observed))
    for i in range(len(observed)):
        values[i] = _excess(observed[i], expected[i])
    return values


@kernel
def _excess(observed: float, expected: float) -> float:
    # The deviance is at most (O - E)²/E, which settles most counts without a logarithm.
    if observed - expected <= NOISE * np.sqrt(expected):
        return 0.0
    deviance = 2 * (observed * np.log(observed / expected) - (observed - expected))
    return max(np.sqrt(max(deviance, 0.0)) - NOISE, 0.0)


@kernel
def _surprise(
    counts: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    groups: np.ndarray,
    size: int,
    out: np.ndarray,
) -> None:
    usual = np.zeros(size)
    for group in range(len(groups) - 1):
        entries = range(starts[groups[group]], starts[groups[group + 1]])
        total = 0.0
        for entry in entries:
            usual[columns[entry]] += counts[entry]
            total += counts[entry]
        for row in range(groups[group], groups[group + 1]):
            share = 0.0
            for entry in range(starts[row], starts[row + 1]):
                share += counts[entry] / total
            for entry in range(starts[row], starts[row + 1]):
                if counts[entry] >= MIN_VOICES:
                    out[entry] = _excess(np.float64(counts[entry]), usual[columns[entry]] * share)
        for entry in entries:
            usual[columns[entry]] = 0
