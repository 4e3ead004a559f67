"""Rows become posts: times and coordinates are parsed, and each flaw is recorded."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.partitions import NO_TIME, OWN, PARSED
from themeatlas.ingest.chunks import Chunk
from themeatlas.ingest.coordinates import misplaced
from themeatlas.ingest.layout import Layout
from themeatlas.ingest.rejects import rejects_of
from themeatlas.ingest.report import Problem, problem

KEPT_ROLES = ("text", "place", "author", "story", "title")
"""The roles whose columns are kept as text."""


@dataclass(frozen=True)
class Parsed:
    posts: pa.Table
    """`time`, `lat` and `lon`, then the file's own columns."""
    problems: list[Problem]
    zoned: int
    """How many times named their zone."""
    rejects: pa.Table | None
    kept: np.ndarray
    """Which of the chunk's rows are posts."""


def parse_posts(chunk: Chunk, layout: Layout, repeated: np.ndarray | None = None) -> Parsed:
    """`repeated` marks the rows that have been read before."""
    roles = layout.roles
    table = _with_title(chunk.table, roles)
    unusable = _unusable(chunk.table, table[roles["text"]], roles)
    kept = ~reduce(np.logical_or, unusable.values())
    if repeated is not None:
        unusable["repeated"], kept = repeated & kept, ~repeated & kept
    table = table if kept.all() else table.filter(kept)

    times, (lat, lon) = layout.times(table), layout.points(table)
    flaws = {}
    if "time" in roles:
        undated = times.seconds == NO_TIME
        flaws["no_time"] = _blank_among(table[roles["time"]], undated)
        flaws["bad_time"] = undated & ~flaws["no_time"]
    if "lat" in roles:
        point_flaws = _point_flaws(table, roles, lat, lon)
        flaws |= point_flaws
        unknown = reduce(np.logical_or, point_flaws.values())
        lon[lon > 180] -= 360
        lat[unknown] = lon[unknown] = np.nan

    parsed = {"time": times.seconds, "lat": lat.astype(np.float32), "lon": lon.astype(np.float32)}
    own = {OWN + name: table[name] for name in own_columns(table.column_names, roles)}
    problems = [*reading_problems(chunk), *_problems(unusable, chunk.rows)]
    problems += _problems(flaws, chunk.rows[kept])
    if chunk.dialect:  # also among the rows left out, each of which may hide many
        swallowed = chunk.dialect.holds_rows(chunk.table, roles["text"])
        problems += _problems({"swallowed": swallowed}, chunk.rows)
    return Parsed(pa.table(parsed | own), problems, times.zoned, rejects_of(chunk, unusable), kept)


def reading_problems(chunk: Chunk) -> list[Problem]:
    """Those that show before any column has a role."""
    rows: dict[str, list[int]] = {}
    for row, kind, _ in chunk.aside:
        rows.setdefault(kind, []).append(row)
    if (dialect := chunk.dialect) and not dialect.headed and dialect.above + 1 in chunk.rows[:1]:
        rows["no_header"] = [dialect.above + 1]
    return [problem(kind, numbers, len(numbers)) for kind, numbers in rows.items()]


def own_columns(columns: list[str], roles: dict[str, str]) -> tuple[str, ...]:
    """The columns that are kept as text: all but those that are only parsed."""
    parsed = {roles.get(role) for role in PARSED}
    parsed -= {roles.get(role) for role in KEPT_ROLES}
    return tuple(name for name in columns if name not in parsed)


def _with_title(table: pa.Table, roles: dict[str, str]) -> pa.Table:
    """Each title on a line above its text, unless one of them only repeats the other's start."""
    if roles.get("title", roles["text"]) == roles["text"]:
        return table
    titles, texts = (table[roles[role]].to_pylist() for role in ("title", "text"))
    joined = [
        text if text.startswith(title) else title if title.startswith(text) else f"{title}\n{text}"
        for title, text in zip(titles, texts, strict=True)
    ]
    at = table.column_names.index(roles["text"])
    return table.set_column(at, roles["text"], pa.array(joined, pa.string()))


def _unusable(
    table: pa.Table, texts: pa.ChunkedArray, roles: dict[str, str]
) -> dict[str, np.ndarray]:
    """For each reason to leave a row out, the rows that it is the first reason for."""
    no_text = _blank(texts)
    empty, header = no_text, pc.equal(table[roles["text"]], roles["text"]).to_numpy()
    if no_text.any() or header.any():
        for name in table.column_names:
            blank = _blank(table[name])
            empty = empty & blank
            header = header & (blank | pc.equal(table[name], name).to_numpy())
    if "story" in roles:  # a story without a text is a bare repost
        no_text = no_text & _blank(table[roles["story"]])
    return {"empty": empty, "header": header, "no_text": no_text & ~empty}


def _point_flaws(
    table: pa.Table, roles: dict[str, str], lat: np.ndarray, lon: np.ndarray
) -> dict[str, np.ndarray]:
    off_globe = ~((np.abs(lat) <= 90) & (lon >= -180) & (lon <= 360))
    flaws = misplaced(lat, lon)
    flaws["no_point"] = _blank_among(
        table[roles["lat"]], _blank_among(table[roles["lon"]], off_globe)
    )
    flaws["bad_point"] = off_globe & ~reduce(np.logical_or, flaws.values())
    return flaws | {"zero_point": (lat == 0) & (lon == 0)}


def _blank(values: pa.ChunkedArray) -> np.ndarray:
    return pc.or_(pc.equal(pc.binary_length(values), 0), pc.utf8_is_space(values)).to_numpy()


def _blank_among(values: pa.ChunkedArray, suspect: np.ndarray) -> np.ndarray:
    return suspect & _blank(values) if suspect.any() else suspect


def _problems(flaws: dict[str, np.ndarray], rows: np.ndarray) -> list[Problem]:
    return [
        problem(kind, rows[flawed], int(flawed.sum()))
        for kind, flawed in flaws.items()
        if flawed.any()
    ]
