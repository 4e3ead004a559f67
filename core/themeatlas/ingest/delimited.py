"""CSV and its kin, read by Arrow."""

import csv
import io
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.csv

from themeatlas.base import cache
from themeatlas.ingest.chunks import (
    LONG_ROW,
    MAX_ROW_BYTES,
    Aside,
    Chunk,
    bounded_lines,
    distinct,
    in_partitions,
)
from themeatlas.ingest.dialect import Dialect

_DAMAGED = (
    "Some characters are damaged or in another encoding, and show as \ufffd. "
    "If there are many, save the file again as UTF-8."
)


def delimited_chunks(data: BinaryIO, encoding: str, dialect: Dialect, most: int) -> Iterator[Chunk]:
    """Chunks of about `most` bytes."""
    if not dialect.spaced and not dialect.escaped:
        yield from _chunks(data, encoding, dialect, most)
        return
    # Arrow sees a quote mark only straight after a delimiter, and would drop every backslash, so
    # such a file is written anew.
    with (
        tempfile.TemporaryFile("w+", encoding="utf8", newline="", dir=cache.home()) as plain,
        io.TextIOWrapper(data, encoding, newline="") as text,
    ):
        rows = dialect.rows(bounded_lines(text, MAX_ROW_BYTES, LONG_ROW))
        csv.writer(plain, delimiter=dialect.delimiter).writerows(rows)
        plain.seek(0)
        yield from _chunks(cast(BinaryIO, plain.buffer), "utf8", dialect, most)


def _chunks(data: BinaryIO, encoding: str, dialect: Dialect, most: int) -> Iterator[Chunk]:
    names = distinct(dialect.header)
    ragged: dict[int, str] = {}

    def set_aside(row: pa.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    reader = pa.csv.open_csv(
        data,
        pa.csv.ReadOptions(
            use_threads=False,
            block_size=min(MAX_ROW_BYTES, most),
            column_names=names,
            # Arrow reads UTF-8, with or without its mark, without a pass through Python.
            encoding="utf8" if encoding.lower().startswith("utf-8") else encoding,
        ),
        pa.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char='"' if dialect.quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    done = 0
    for table, last in in_partitions(reader, reader.schema, most):
        table, notes = _in_utf8(table)
        table, rows, overlong = _with_ragged_rows(table, ragged, done + 1, last, dialect)
        done = int(rows[-1]) if len(rows) else done
        above = [
            Aside(int(row), "above", overlong.get(at) or _written(table, at, dialect))
            for at, row in enumerate(rows[: np.searchsorted(rows, dialect.above, "right")])
        ]
        top = int(np.searchsorted(rows, dialect.above + dialect.headed, "right"))
        aside = [Aside(int(rows[at]), "overlong", row) for at, row in overlong.items() if at >= top]
        table, rows = table.slice(top), rows[top:]
        if aside:
            kept = ~np.isin(np.arange(top, top + len(rows)), list(overlong))
            table, rows = table.filter(kept), rows[kept]
        yield Chunk(table, rows, above + aside, dialect, notes)


def _in_utf8(table: pa.Table) -> tuple[pa.Table, tuple[str, ...]]:
    """A text that was cut inside a character costs only that character."""
    with suppress(pa.ArrowInvalid):
        table.validate(full=True)
        return table, ()
    columns = [
        [cell.decode(errors="replace") for cell in column.cast(pa.binary()).to_pylist()]
        for column in table.columns
    ]
    return pa.table(columns, schema=table.schema), (_DAMAGED,)


def _written(table: pa.Table, at: int, dialect: Dialect) -> str:
    mark = dialect.delimiter
    return mark.join(column[at].as_py() for column in table.columns).rstrip(mark)


def _with_ragged_rows(
    table: pa.Table, ragged: dict[int, str], first: int, last: bool, dialect: Dialect
) -> tuple[pa.Table, np.ndarray, dict[int, str]]:
    """Put back the rows of the wrong width that Arrow set aside, padding the short ones.

    Returns the table, its rows' numbers, and the overlong rows as written, by position.
    """
    aside: list[int] = []
    for number in list(ragged):
        if last or number < first + len(table) + len(aside):
            aside.append(number)
    numbers = np.arange(first, first + len(table) + len(aside))
    if not aside:
        return table, numbers, {}
    width = table.num_columns
    places, rows = zip(
        *((number, row) for number in aside for row in dialect.split(ragged.pop(number))),
        strict=True,
    )
    cells = zip(*((row + [""] * width)[:width] for row in rows), strict=True)
    table = pa.concat_tables([table, pa.table(list(map(list, cells)), schema=table.schema)])
    numbers = np.concatenate([np.delete(numbers, np.array(aside) - first), places])
    order = np.argsort(numbers, kind="stable")
    positions = np.argsort(order)[-len(rows) :].tolist()
    overlong = {
        at: dialect.delimiter.join(row)
        for at, row in zip(positions, rows, strict=True)
        if dialect.overflows(row)
    }
    return table.take(order), numbers[order], overlong
