"""What every format is read into: tables whose columns are all text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa

from themeatlas.base.errors import AtlasError
from themeatlas.base.strings import numbered
from themeatlas.ingest.dialect import Dialect

MAX_ROW_BYTES = 2**20
LONG_ROW = (
    f"A row is longer than {MAX_ROW_BYTES // 2**20} MB. "
    "Shorten it, or look for a quote mark that is never closed."
)
_SMALL_PARTITIONS = 3
MAX_DEPTH = 64
TOO_DEEP = f"The file is nested more than {MAX_DEPTH} levels deep, which no file of posts is."


class Aside(NamedTuple):
    """A row that has no place in the table."""

    row: int
    kind: str
    written: str


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of a file."""

    table: pa.Table
    rows: np.ndarray
    """The number that a spreadsheet would show beside each row, or else its line or position."""
    aside: Sequence[Aside] = ()
    dialect: Dialect | None = None
    notes: tuple[str, ...] = ()
    fraction: float = 0
    """How much of the file has been read."""


def in_partitions(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, most: int
) -> Iterator[tuple[pa.Table, bool]]:
    """Tables of about `most` bytes, each with whether it is the last.

    After the first few, which get every thread started, they are twice as large: each partition
    lists its words anew, and those lists have to be merged.
    """
    held: list[pa.RecordBatch] = []
    size = made = 0
    for batch in batches:
        if size >= (most if made < _SMALL_PARTITIONS else 2 * most):
            yield pa.Table.from_batches(held), False
            held, size, made = [], 0, made + 1
        held.append(batch)
        size += batch.nbytes
    yield pa.Table.from_batches(held, schema), True


def bounded_lines(text: TextIO, most: int, refusal: str) -> Iterator[str]:
    """Lines, of which none is ever held beyond `most` characters."""
    for line in iter(partial(text.readline, most), ""):
        if len(line) == most:
            raise AtlasError(refusal)
        yield line


def distinct(header: Sequence[str]) -> list[str]:
    """Column names with blanks filled in and repeats numbered."""
    cells = (cell.strip().strip("\ufeff") for cell in header)
    return numbered(cell or f"column {position}" for position, cell in enumerate(cells, 1))


def with_columns(table: pa.Table, names: Iterable[str]) -> pa.Table:
    """These columns in this order, blank where the table lacks them."""
    held = dict(zip(table.column_names, table.columns, strict=True))
    blank = pa.repeat("", len(table))
    return pa.table({name: held.get(name, blank) for name in names})
