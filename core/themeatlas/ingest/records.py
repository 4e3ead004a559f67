"""Records, as JSON and XML hold them, become chunks."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.chunks import MAX_DEPTH, TOO_DEEP, Aside, Chunk, distinct
from themeatlas.ingest.dialect import MAX_COLUMNS
from themeatlas.ingest.exports import ENVELOPES, NOTICES, RECORD_MAPS, TABLE_MAPS, FieldMap
from themeatlas.ingest.fields import export_row, fits, flattened, mapped
from themeatlas.ingest.roles import is_text_name, roles_named

_MAX_CELLS = 2**20
"""In a chunk. Each is a Python object until the chunk is made."""


class Record(NamedTuple):
    row: int
    fields: Any


def unwrapped(value: Any, whole_file: bool = False, depth: int = 0) -> Iterator[Any]:
    """The records in a JSON value: itself, or those that it lists."""
    if depth > MAX_DEPTH:
        raise AtlasError(TOO_DEEP)
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        for item in value:
            yield from unwrapped(item, depth=depth + 1)
    elif not isinstance(value, dict):
        yield value
    elif "data" in value and (isinstance(value.get("includes"), dict) or _is_tweet(value["data"])):
        yield from _with_includes(value["data"], value.get("includes"))
    elif (listed := _listed(value, whole_file)) is not None:
        yield from listed
    else:
        yield value


def record_chunks(records: Iterable[Record | Aside], most: int) -> Iterator[Chunk]:
    """Chunks of about `most` bytes."""
    names: dict[str, None] = {}
    rows: list[dict[str, str]] = []
    numbers: list[int] = []
    aside: list[Aside] = []
    size = 0
    for record in records:
        row = record if isinstance(record, Aside) else _row(record)
        if size >= most or len(rows) * len(names) >= _MAX_CELLS:
            yield Chunk(_table(rows, names), np.array(numbers, int), aside)
            rows, numbers, aside, size = [], [], [], 0
        if isinstance(row, Aside):
            aside.append(row)
            size += len(row.written) + 100
            continue
        if not row.keys() <= names.keys():
            names |= dict.fromkeys(row)
            if len(names) > MAX_COLUMNS:
                raise AtlasError(f"The records have over {MAX_COLUMNS:,} fields, the limit.")
        rows.append(row)
        numbers.append(record.row)
        size += sum(map(len, row.values()))
    yield Chunk(_table(rows, names), np.array(numbers, int), aside)


def with_mapped_columns(chunk: Chunk) -> Chunk:
    """A table that is a known export gains its map's columns, in front of its own."""
    header = dict.fromkeys(chunk.table.column_names, "")
    fields = next((fields for fields in TABLE_MAPS if fits(header, fields)), None)
    if not fields:
        return chunk
    paths = " ".join([*fields.columns.values(), fields.repost, fields.shape]).split()
    records = chunk.table.select([name for name in header if name in paths]).to_pylist()
    table = _table([mapped(record, fields) for record in records], mapped(header, fields))
    for name in header:
        if name not in table.column_names:
            table = table.append_column(name, chunk.table[name])
    return replace(chunk, table=table)


def _row(record: Record) -> dict[str, str] | Aside:
    value = record.fields
    maps = _possible_maps(tuple(value)) if isinstance(value, dict) else []
    fields = next((fields for fields in maps if fits(value, fields)), None)
    if fields and fields.columns:
        return export_row(value, fields)
    if (not fields or _has_text(value)) and (row := flattened(value)):
        return row
    return Aside(record.row, "not_a_post", json.dumps(value, default=str))


@lru_cache(maxsize=256)
def _possible_maps(keys: tuple[str, ...]) -> list[FieldMap]:
    """By the keys at the top alone, so that plain records pay nothing for the maps."""
    return [
        fields
        for fields in (*RECORD_MAPS, *NOTICES)
        if all(any(_top(sign) in keys for sign in signs.split()) for signs in fields.signs)
    ]


def _top(sign: str) -> str:
    return sign.partition("=")[0].partition(".")[0]


def _table(rows: list[dict[str, str]], names: Iterable[str]) -> pa.Table:
    columns = [_strings([row.get(name, "") for row in rows]) for name in names]
    return pa.table(columns, distinct(_strings(list(names)).to_pylist()))


def _strings(values: list[str]) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except UnicodeEncodeError:  # half an emoji, where a service has cut a text short
        return pa.array([value.encode(errors="ignore").decode() for value in values], pa.string())


def _has_text(record: dict) -> bool:
    return any(isinstance(value, str) and is_text_name(key) for key, value in record.items())


def _listed(value: dict, whole_file: bool) -> list | None:
    """The records that an object holds, or None if it is a record itself."""
    for key in ENVELOPES:
        if key in value and _are_records(value[key]) and (whole_file or not _has_text(value)):
            return value[key]
    if not whole_file or _has_text(value):
        return None
    parts = list(value.values())
    if isinstance(value.get("columns"), list) and _all(list, value.get("data")):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    if "text" in roles_named(list(value)) and (_all(dict, parts) or _all(list, parts)):
        # Column by column, as pandas writes by default.
        columns = [part if isinstance(part, dict) else dict(enumerate(part)) for part in parts]
        named = list(zip(value, columns, strict=True))
        return [{name: cells.get(row) for name, cells in named} for row in columns[0]]
    if len(parts) > 1 and _all(dict, parts) and all(map(_has_text, parts)):
        return [{"id": key} | record for key, record in value.items()]
    inner = (_listed(part, True) if isinstance(part, dict) else part for part in parts)
    return max((part for part in inner if part and _are_records(part)), key=len, default=None)


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and (not value or isinstance(value[0], dict))


def _all(kind: type, values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)


def _is_tweet(value: Any) -> bool:
    return isinstance(value, dict) and "id" in value and "text" in value


def _with_includes(data: Any, includes: Any) -> Iterator[Any]:
    """Twitter v2 lists authors, places and reposted tweets beside its tweets. Join them."""
    includes = includes if isinstance(includes, dict) else {}
    users, places, tweets = (
        {str(each.get("id")): each for each in _objects(includes.get(kind))}
        for kind in ("users", "places", "tweets")
    )
    for tweet in data if isinstance(data, list) else [data]:
        if isinstance(tweet, dict):
            author = users.get(str(tweet.get("author_id"))) or tweet.get("author")
            tweet = tweet | {"includes": {}, "author": author}
            if isinstance(geo := tweet.get("geo"), dict):
                tweet["geo"] = places.get(str(geo.get("place_id")), {}) | geo
            tweet["referenced_tweets"] = [
                tweets.get(str(cited.get("id")), {}) | cited
                for cited in _objects(tweet.get("referenced_tweets"))
            ]
        yield tweet


def _objects(values: Any) -> list[dict]:
    return values if _all(dict, values) else []
