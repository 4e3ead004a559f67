"""CSV and its kin, read by Arrow."""

import codecs
import csv
import io
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO, cast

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
    # such a file is written anew. Damaged bytes pass through, to be mended as in any other file.
    how: dict[str, Any] = {"newline": "", "errors": "surrogateescape"}
    with (
        tempfile.TemporaryFile("w+", encoding="utf8", dir=cache.home(), **how) as plain,
        io.TextIOWrapper(data, encoding, **how) as text,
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

    # Arrow passes over the byte-order mark itself.
    in_utf8, mender = codecs.lookup(encoding).name.startswith("utf-8"), _Mender()
    reader = pa.csv.open_csv(
        pa.TransformInputStream(pa.PythonFile(data, "r"), mender) if in_utf8 else data,
        pa.csv.ReadOptions(
            use_threads=False,
            block_size=min(MAX_ROW_BYTES, most),
            column_names=names,
            encoding="utf8" if in_utf8 else encoding,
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
        yield Chunk(table, rows, above + aside, dialect, (_DAMAGED,) if mender.damaged else ())


class _Mender:
    """Makes blocks of UTF-8 valid, so that a text cut inside a character costs only that character.

    It comes before the parser, which fails on damage in a row of the wrong width. Sound blocks are
    only checked, which is far quicker than decoding them.
    """

    def __init__(self) -> None:
        self.damaged = False
        self._unfinished = b""

    def __call__(self, block: pa.Buffer) -> pa.Buffer | bytes:
        """An empty block ends the file."""
        data = pa.py_buffer(self._unfinished + block) if self._unfinished else block
        tail = data[-3:].to_pybytes()
        _, finished = codecs.utf_8_decode(tail, "ignore", not block.size)
        self._unfinished = tail[finished:]
        data = data[: data.size - len(self._unfinished)]
        try:
            bounds = pa.py_buffer(np.array([0, data.size], np.int32))
            pa.StringArray.from_buffers(1, bounds, data).validate(full=True)
        except pa.ArrowInvalid:
            self.damaged = True
            return data.to_pybytes().decode(errors="replace").encode()
        return data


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
