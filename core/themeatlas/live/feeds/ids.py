"""Ids under which a post counts once, however often and from wherever it comes.

They follow `ingest.overlap`, but go by the names of columns alone. Roles are guessed from values,
and an id must not depend on which other posts came in its batch.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from themeatlas.ingest.batches import joined, labelled_cells, with_ids
from themeatlas.ingest.chunks import Chunk
from themeatlas.ingest.overlap import WORLDWIDE, are_sound
from themeatlas.ingest.roles import find_id, roles_named

OWN_ID = "own id"
"""Where a record's column `id` goes, to make room for ours."""
_UNIVERSAL = re.compile(r"(?i)(https?|at|tag|urn):\S{8,}|\d{17,}|[\da-f]{8}(-[\da-f]{4,12}){4}")
_SHARED = re.compile(r"(?i)incident|case")
"""Many posts may carry the id of one of these."""
_MOMENT = re.compile(r"\d[:h]\d\d|\d{9}")

Where = Callable[[int, str], str]
"""From a row's number and what it says, that which tells it from its twins."""


def identified(chunk: Chunk, where: Where, issuer: str = "") -> Chunk:
    """The chunk with `id` as its first column. An `issuer` never gives one id to two posts."""
    table = chunk.table
    if not len(table):
        return with_ids(chunk, pa.array([], pa.string()))
    roles = {name: roles_named([name]) for name in table.column_names}
    texts, times = ([name for name in roles if role in roles[name]] for role in ("text", "time"))
    owns = _own_ids(table)
    # A status or a count of likes changes from one export to the next, so it is left out. But
    # where there is no id, any cell may be all that tells two posts apart.
    said = pc.if_else(
        pc.or_(pc.equal(owns, ""), pc.equal(labelled_cells(table, texts), "")),
        labelled_cells(table, roles),
        labelled_cells(table, [name for name in roles if roles[name]]),
    )

    def lasting(row: int, own: str, when: str, says: str) -> str:
        if _UNIVERSAL.fullmatch(own):
            return own
        if own and issuer:
            return digest(issuer, own)
        if len(own) >= WORLDWIDE:
            return digest(own, when)
        if own or _MOMENT.search(when):
            return digest(own, says)
        return digest(says, where(row, says))

    whens = labelled_cells(table, times).to_pylist()
    ids = map(lasting, chunk.rows.tolist(), owns.to_pylist(), whens, said.to_pylist())
    if "id" in roles and OWN_ID not in roles:
        chunk = replace(chunk, table=table.append_column(OWN_ID, table["id"]))
    return with_ids(chunk, pa.array(ids, pa.string()))


def nothing() -> Chunk:
    return with_ids(joined([]), pa.array([], pa.string()))


def by_turn(document: str) -> Where:
    """For a document that is rewritten, in any order: twins are told apart by counting them."""
    seen: Counter[int] = Counter()

    def where(row: int, says: str) -> str:
        key = xxhash.xxh3_64_intdigest(says.encode())
        seen[key] += 1
        return f"{document} {seen[key]}"

    return where


def digest(*parts: str | bytes) -> str:
    encoded = (part.encode(errors="replace") if isinstance(part, str) else part for part in parts)
    return xxhash.xxh3_128_hexdigest(b"\x1f".join(encoded))


def _own_ids(table: pa.Table) -> pa.ChunkedArray:
    """Each row's best id that is filled and not rounded, or else a blank."""
    names = sorted(table.column_names, key=lambda name: (len(name), name))
    ids = pa.chunked_array([pa.repeat("", len(table))])
    while name := find_id(names):
        names.remove(name)
        if not _SHARED.search(name):
            ids = pc.if_else(pc.and_(pc.equal(ids, ""), are_sound(table[name])), table[name], ids)
    return pc.utf8_trim_whitespace(ids)
