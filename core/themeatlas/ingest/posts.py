"""Rows become posts: times and coordinates are parsed, and each flaw is recorded."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.partitions import NO_TIME, OWN
from themeatlas.base.strings import matching
from themeatlas.ingest.coordinates import parse_points
from themeatlas.ingest.readers import Chunk
from themeatlas.ingest.report import Problem, problem
from themeatlas.ingest.times import parse_times, with_clock


@dataclass(frozen=True)
class Parsed:
    posts: pa.Table
    """`time`, `lat` and `lon`, then the file's own columns."""
    problems: list[Problem]
    zoned: int
    """How many times named their zone."""


def parse_posts(
    chunk: Chunk, roles: dict[str, str], clock: str | None, day_first: bool, zone: str
) -> Parsed:
    """`clock` is the column with the time of day, where the time column has only the date."""
    flaws = _unusable(chunk, roles["text"], roles.get("story"))
    problems = [*chunk.problems, *_problems(flaws, chunk.rows)]
    kept = ~reduce(np.logical_or, flaws.values())
    table = chunk.table if kept.all() else chunk.table.filter(kept)

    time, zoned = np.full(len(table), NO_TIME), 0
    lat, lon = np.full((2, len(table)), np.nan)
    flaws = {}
    if "time" in roles and len(table):
        written = with_clock(table[roles["time"]], table[clock]) if clock else table[roles["time"]]
        times = parse_times(written, day_first, zone)
        time, zoned = times.seconds, times.zoned
        flaws["no_time"] = _blank_among(table[roles["time"]], time == NO_TIME)
        flaws["bad_time"] = (time == NO_TIME) & ~flaws["no_time"]
    if "lat" in roles and len(table):
        lat, lon = parse_points(table, roles["lat"], roles["lon"])
        on_globe = (np.abs(lat) <= 90) & (lon >= -180) & (lon <= 360)
        flaws["no_point"] = _blank_among(
            table[roles["lat"]], _blank_among(table[roles["lon"]], ~on_globe)
        )
        flaws["bad_point"] = ~on_globe & ~flaws["no_point"]
        flaws["zero_point"] = (lat == 0) & (lon == 0)
        lon[lon > 180] -= 360
        unknown = ~on_globe | flaws["zero_point"]
        lat[unknown] = lon[unknown] = np.nan
    flaws["swallowed"] = _holds_rows(table, roles["text"], chunk.row_pattern)

    parsed = {"time": time, "lat": lat.astype(np.float32), "lon": lon.astype(np.float32)}
    own = {OWN + name: table[name] for name in own_columns(table.column_names, roles)}
    return Parsed(pa.table(parsed | own), problems + _problems(flaws, chunk.rows[kept]), zoned)


def own_columns(columns: list[str], roles: dict[str, str]) -> tuple[str, ...]:
    """The columns that are kept as text: all but those that are only parsed."""
    parsed = {roles.get(role) for role in ("time", "lat", "lon")}
    parsed -= {roles.get(role) for role in ("text", "place", "author", "story")}
    return tuple(name for name in columns if name not in parsed)


def _unusable(chunk: Chunk, text: str, story: str | None) -> dict[str, np.ndarray]:
    """For each reason to leave a row out, the rows that it is the first reason for."""
    table = chunk.table
    no_text = _blank(table[text]) & ~chunk.overlong
    empty, header = no_text, pc.equal(table[text], text).to_numpy() & ~chunk.overlong
    if no_text.any() or header.any():
        for name in table.column_names:
            blank = _blank(table[name])
            empty = empty & blank
            header = header & (blank | pc.equal(table[name], name).to_numpy())
    no_text = no_text & ~empty & (_blank(table[story]) if story else True)
    return {"empty": empty, "header": header, "overlong": chunk.overlong, "no_text": no_text}


def _holds_rows(table: pa.Table, text: str, row_pattern: str | None) -> np.ndarray:
    """Rows whose text holds further rows, and a last row that has run on to the end of the file."""
    if not row_pattern or not len(table):
        return np.zeros(len(table), bool)
    found = np.concatenate([matching(chunk, row_pattern) for chunk in table[text].chunks])
    found[-1] |= pc.match_substring_regex(table.columns[-1][-1], row_pattern).as_py()
    return found


def _blank(values: pa.ChunkedArray) -> np.ndarray:
    return pc.or_(pc.equal(pc.binary_length(values), 0), pc.utf8_is_space(values)).to_numpy()


def _blank_among(values: pa.ChunkedArray, suspect: np.ndarray) -> np.ndarray:
    return suspect & _blank(values) if suspect.any() else suspect


def _problems(flaws: dict[str, np.ndarray], rows: np.ndarray) -> list[Problem]:
    return [
        problem(kind, rows[flawed][:10].tolist(), int(flawed.sum()))
        for kind, flawed in flaws.items()
        if flawed.any()
    ]
