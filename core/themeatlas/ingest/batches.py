"""Records that arrive in memory, as from a live feed, read just as a file of them would be."""

import io
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.ingest.archives import File
from themeatlas.ingest.chunks import Chunk, with_columns
from themeatlas.ingest.readers import PARTITION_BYTES, explained, file_chunks
from themeatlas.ingest.records import Record, record_chunks, unwrapped
from themeatlas.ingest.report import NoPosts


def batch_cells(batch: bytes | Iterable[Any]) -> Chunk:
    """JSON values, or the bytes of any readable file, as one chunk."""
    chunks: list[Chunk] = []
    with explained(), suppress(NoPosts):
        if isinstance(batch, bytes):
            chunks += file_chunks(File("", len(batch), len(batch), lambda: io.BytesIO(batch)))
        else:
            found = (
                Record(n, each) for n, value in enumerate(batch, 1) for each in unwrapped(value)
            )
            chunks += record_chunks(found, PARTITION_BYTES)
    return joined(chunks)


def joined(chunks: list[Chunk]) -> Chunk:
    """Consecutive chunks of one file as one, which has no columns if it has no rows."""
    aside = [row for chunk in chunks for row in chunk.aside]
    dialect = chunks[0].dialect if chunks else None
    if not any(len(chunk.table) for chunk in chunks):
        return Chunk(pa.table({}), np.empty(0, int), aside, dialect)
    names = chunks[-1].table.column_names
    table = pa.concat_tables(with_columns(chunk.table, names) for chunk in chunks)
    return Chunk(table, np.concatenate([chunk.rows for chunk in chunks]), aside, dialect)


def with_ids(chunk: Chunk, ids: pa.Array | pa.ChunkedArray) -> Chunk:
    others = {name: chunk.table[name] for name in chunk.table.column_names if name != "id"}
    return replace(chunk, table=pa.table({"id": ids} | others))


def labelled_cells(table: pa.Table, names: Iterable[str]) -> pa.ChunkedArray:
    """Each row's cells in these columns as one text, whatever other records its batch holds."""
    cells = [
        pc.if_else(
            pc.equal(table[name], ""),
            "",
            pc.binary_join_element_wise(name, table[name], "", "\x1f"),
        )
        for name in sorted(names)
    ]
    return pc.binary_join_element_wise(pa.chunked_array([pa.repeat("", len(table))]), *cells, "")
