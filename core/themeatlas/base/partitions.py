"""The partition store: posts in immutable Parquet files, numbered straight through."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import parallel_map
from themeatlas.base.spans import joined

NO_TIME = np.iinfo(np.int64).min
"""The `time` of an undated post. Others are seconds since 1970, UTC. An unlocated `lat` is NaN."""

PARSED = ("time", "lat", "lon")
"""The columns that every partition has."""

OWN = "file."
"""The prefix of the file's own columns, which are kept as text beside the parsed ones."""

_GROUP = 8192
"""Posts in a row group: few, so that fetching a screenful reads little."""


@dataclass(frozen=True)
class Partition:
    """A run of consecutive posts."""

    path: Path
    digest: str
    first: int
    """The id of its first post."""
    size: int

    @property
    def span(self) -> slice:
        """Of its posts, in an array with an entry for every post."""
        return slice(self.first, self.first + self.size)

    def read(self, *columns: str) -> pa.Table:
        with self.open() as file:
            return _filled(file.read(list(columns), use_threads=False), columns, self.size)

    def open(self) -> pq.ParquetFile:
        try:
            os.utime(self.path.parent)  # keeps it from eviction
            return pq.ParquetFile(self.path)
        except FileNotFoundError:
            raise AtlasError("These posts have left the cache. Open the file again.") from None


def write_partition(posts: pa.Table, path: Path) -> None:
    pq.write_table(
        posts.cast(pa.schema(field.with_nullable(False) for field in posts.schema)),
        path,
        row_group_size=_GROUP,
        compression="none",
        use_dictionary=False,
        write_statistics=False,
    )


def scan(
    partitions: Sequence[Partition], column: str, test: Callable[[pa.ChunkedArray], np.ndarray]
) -> np.ndarray:
    """`test` applied to a column, one partition at a time: a value for every post."""
    parts = parallel_map(lambda part: test(part.read(column)[0]), partitions)
    return joined(parts)


def fetch(partitions: Sequence[Partition], posts: np.ndarray, columns: list[str]) -> pa.Table:
    """A few posts by id, in the order asked for."""
    order = np.argsort(posts)
    wanted = posts[order]
    pieces = []
    for part in partitions:
        inside = wanted[(wanted >= part.first) & (wanted < part.first + part.size)] - part.first
        if len(inside):
            with part.open() as file:
                for group, rows in groupby(inside.tolist(), lambda row: row // _GROUP):
                    table = file.read_row_group(group, columns, use_threads=False)
                    taken = [row % _GROUP for row in rows]
                    pieces.append(_filled(table.take(taken), columns, len(taken)))
    if not pieces:
        with partitions[0].open() as file:
            return _filled(file.schema_arrow.empty_table(), columns, 0)
    return pa.concat_tables(pieces).take(np.argsort(order))


def _filled(table: pa.Table, columns: Sequence[str], rows: int) -> pa.Table:
    """A column that only other partitions have is blank here."""
    held = table.column_names
    return pa.table({n: table[n] if n in held else pa.repeat("", rows) for n in columns})
