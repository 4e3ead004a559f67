"""Where each post is pooled, and the matrix that comes of it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from themeatlas.base.groups import compact
from themeatlas.base.spans import by_spans


@dataclass(frozen=True)
class Cells:
    """The voice, pool and period of each post (-1 for none). A voice's posts stand together."""

    voice: np.ndarray
    pool: np.ndarray
    """A place, an author or a hashtag."""
    period: np.ndarray

    def numbered(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's pool, rising, and each post's cell."""
        periods = int(self.period.max()) + 2
        kind = np.int32 if (int(self.pool.max()) + 2) * periods < 2**31 else np.int64
        keys, cell = compact(
            by_spans(lambda a, b: (a + 1).astype(kind) * periods + b + 1, self.pool, self.period)
        )
        return keys // periods, cell


@dataclass(frozen=True)
class Pooled:
    """A sparse matrix of rows x words, in blocks of rows that are modelled apart."""

    values: np.ndarray
    words: np.ndarray
    starts: np.ndarray
    size: int
    """The number of words."""
    block_rows: tuple[int, ...]

    @classmethod
    def of(cls, *blocks: sparse.csr_array) -> "Pooled":
        matrix = sparse.vstack(blocks, format="csr") if len(blocks) > 1 else blocks[0]
        rows = tuple(int(block.shape[0]) for block in blocks)
        return cls(matrix.data, matrix.indices, matrix.indptr, matrix.shape[1], rows)

    @property
    def blocks(self) -> list[sparse.csr_array]:
        shape = len(self.starts) - 1, self.size
        matrix = sparse.csr_array((self.values, self.words, self.starts), shape)
        ends = np.cumsum(self.block_rows)
        return [matrix[end - rows : end] for rows, end in zip(self.block_rows, ends, strict=True)]
