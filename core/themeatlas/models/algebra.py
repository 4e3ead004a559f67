"""Sparse products and the truncated SVD, in single precision, on the thread pool."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from themeatlas.base.executor import float_kernel, inline_kernel, over_rows


@dataclass(frozen=True)
class Factors:
    """What every model returns: the matrix is about `row_topic @ topic_word`."""

    row_topic: np.ndarray
    topic_word: np.ndarray

    @property
    def used_topic_word(self) -> np.ndarray:
        """Without the topics that no row has."""
        return self.topic_word[self.row_topic.any(axis=0)]


def by_rows(work: Callable[..., object], matrix: sparse.csr_array, *arguments: object) -> list:
    """Run `work(values, columns, starts, first, last, *arguments)` over all the rows."""
    parts = matrix.data, matrix.indices, matrix.indptr
    # A row costs about as much as a few dozen of its entries.
    effort = matrix.indptr + 32 * np.arange(len(matrix.indptr))
    step = max(1 << 16, int(effort[-1]) // 16 + 1)
    return over_rows(lambda first, last: work(*parts, first, last, *arguments), effort, step)


def multiply(matrix: sparse.csr_array, dense: np.ndarray) -> np.ndarray:
    """`matrix @ dense`."""
    product = np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
    by_rows(_multiply, matrix, np.ascontiguousarray(dense, np.float32), product)
    return product


def serial_blas() -> AbstractContextManager:
    """BLAS gets only small matrices from here. Its threads would spin against the pool's."""
    return _libraries().limit(limits=1, user_api="blas")


_libraries = cache(ThreadpoolController)


def truncated_svd(
    matrix: sparse.csr_array, transposed: sparse.csr_array, rank: int, seed: int, passes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, S and V of up to `rank` columns, by subspace iteration (Halko, Martinsson and Tropp)."""
    width = min(rank + 12, *matrix.shape)
    right = np.random.default_rng(seed).standard_normal((matrix.shape[1], width), np.float32)
    with serial_blas():
        for _ in range(passes):
            left = _decompose(multiply(matrix, right))[0]
            right, sizes, turn = _decompose(multiply(transposed, left))
        return (left @ turn)[:, :rank], sizes[:rank], right[:, :rank]


def _decompose(tall: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The SVD of a tall matrix from its Gram matrix, less directions that are only rounding."""
    exact = tall.astype(np.float64)
    squares, turn = np.linalg.eigh(exact.T @ exact)
    real = np.flatnonzero(squares > squares[-1] * 1e-11)[::-1]
    sizes, turn = np.sqrt(squares[real]), turn[:, real]
    return (exact @ (turn / sizes)).astype(np.float32), sizes, turn.astype(np.float32)


@inline_kernel
def add_scaled(total: np.ndarray, scale: float, rows: np.ndarray, row: int) -> None:
    for column in range(len(total)):
        total[column] += scale * rows[row, column]


@float_kernel
def _multiply(
    values: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    first: int,
    last: int,
    dense: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(first, last):
        total = out[row]
        entry, end = starts[row], starts[row + 1]
        # Four rows at a time, so that the total is read and written a quarter as often.
        while entry + 4 <= end:
            a, b, c, d = values[entry], values[entry + 1], values[entry + 2], values[entry + 3]
            i, j = np.uint32(columns[entry]), np.uint32(columns[entry + 1])
            k, m = np.uint32(columns[entry + 2]), np.uint32(columns[entry + 3])
            for n in range(len(total)):
                total[n] += a * dense[i, n] + b * dense[j, n] + c * dense[k, n] + d * dense[m, n]
            entry += 4
        for rest in range(entry, end):
            add_scaled(total, values[rest], dense, columns[rest])
