"""Records that arrive in memory, as from a live feed, read just as a file of them would be."""

import io
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.source import Source
from themeatlas.ingest.archives import File
from themeatlas.ingest.chunks import Chunk, with_columns
from themeatlas.ingest.layout import Layout, find_layout
from themeatlas.ingest.overlap import are_sound, row_hashes
from themeatlas.ingest.posts import parse_posts, reading_problems
from themeatlas.ingest.readers import PARTITION_BYTES, explained, file_chunks
from themeatlas.ingest.records import Record, record_chunks, unwrapped
from themeatlas.ingest.report import NoPosts, Problem
from themeatlas.ingest.roles import find_id


@dataclass(frozen=True)
class Batch:
    posts: pa.Table | None
    """Ready for `write_partition`, with each post's lasting id in `file.id`. None if no rows."""
    layout: Layout | None
    """To hand to the next batch, so that a feed is read alike throughout."""
    problems: list[Problem]
    zoned: int = 0
    """How many times named their zone."""


def batch_posts(
    batch: bytes | Iterable[Any], source: Source, layout: Layout | None = None
) -> Batch:
    """The posts in a batch. With no `layout`, one is found as `source` asks; its path is unused."""
    chunk = read_batch(batch)
    if not len(chunk.table):
        return Batch(None, layout, reading_problems(chunk))
    layout = layout or find_layout(chunk.table, source)
    needed = filter(None, [*layout.roles.values(), layout.clock])
    table = with_columns(chunk.table, [*chunk.table.column_names, *needed])
    parsed = parse_posts(replace(chunk, table=table), layout)
    return Batch(parsed.posts, layout, parsed.problems, parsed.zoned)


def read_batch(batch: bytes | Iterable[Any]) -> Chunk:
    """JSON values, or the bytes of any readable file (CSV lines with their header), as one chunk.

    Its first column, `id`, is the same whenever a record comes again: the record's own id or,
    if that is missing or rounded, a hash of its cells.
    """
    chunk = batch_cells(batch)
    return with_ids(chunk, _ids(chunk.table) if len(chunk.table) else pa.array([], pa.string()))


def batch_cells(batch: bytes | Iterable[Any]) -> Chunk:
    """As `read_batch`, with only the columns that the records have."""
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


def _ids(table: pa.Table) -> pa.ChunkedArray:
    hashes = pa.array(row_hashes([labelled_cells(table, table.column_names)])).cast(pa.string())
    own = find_id(table.column_names)
    return pc.if_else(are_sound(table[own]), table[own], hashes) if own else hashes
