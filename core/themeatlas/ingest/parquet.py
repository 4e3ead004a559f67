"""Parquet files, with typed columns turned into text."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from themeatlas.ingest.chunks import Chunk, distinct, in_partitions

_WKB_POINT = b"\x01\x01\x00\x00\x00"
"""How GeoParquet begins a point."""


def parquet_chunks(data: BinaryIO, most: int) -> Iterator[Chunk]:
    with pq.ParquetFile(data) as file:
        done = 0
        for table, _ in in_partitions(file.iter_batches(8192), file.schema_arrow, most):
            while any(map(pa.types.is_struct, table.schema.types)):
                table = table.flatten()
            text = pa.table(list(map(_as_text, table.columns)), distinct(table.column_names))
            rows = np.arange(done + 1, done + 1 + len(table))
            done += len(table)
            yield Chunk(text, rows, fraction=done / (file.metadata.num_rows or 1))


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type) and column.type.tz:
        # Printing a zoned time is slow, and UTC needs no look-up.
        clock = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        return pc.binary_join_element_wise(clock, "Z", "").fill_null("")
    if pa.types.is_floating(column.type):
        # Whole numbers with gaps are stored as floats, and would print as 1.7095437e+12.
        with suppress(pa.ArrowException):
            column = pc.if_else(pc.is_nan(column), None, column)
            column.slice(0, 8).cast(pa.int64())  # failing is slow, so fail early
            column = column.cast(pa.int64())
    if column.type not in (pa.binary(), pa.large_binary()):
        with suppress(pa.ArrowException):  # lists and records have no cast
            return column.cast(pa.string()).fill_null("")
    return pa.chunked_array([list(map(_spelled, column.to_pylist()))], pa.string())


def _spelled(value: object) -> str:
    if not isinstance(value, bytes):
        return "" if value is None else str(value)
    if len(value) == 21 and value.startswith(_WKB_POINT):
        return "POINT ({} {})".format(*struct.unpack_from("<dd", value, len(_WKB_POINT)))
    return value.decode(errors="replace")
