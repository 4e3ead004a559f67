"""How to read the rows of one file or feed: its roles, its order of dates and its zone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from themeatlas.base.partitions import NO_TIME
from themeatlas.base.source import Source
from themeatlas.ingest.coordinates import parse_points
from themeatlas.ingest.roles import find_clock, find_id, find_roles
from themeatlas.ingest.times import Times, is_day_first, parse_times, with_clock


@dataclass(frozen=True)
class Layout:
    roles: dict[str, str]
    clock: str | None = None
    """The column with the time of day, where the time column has only the date."""
    day_first: bool = True
    zone: str = "UTC"
    id: str | None = None

    def times(self, table: pa.Table) -> Times:
        if "time" not in self.roles or not len(table):
            return Times(np.full(len(table), NO_TIME), 0)
        dates = table[self.roles["time"]]
        written = with_clock(dates, table[self.clock]) if self.clock else dates
        return parse_times(written, self.day_first, self.zone)

    def points(self, table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        if "lat" not in self.roles or not len(table):
            return np.full(len(table), np.nan), np.full(len(table), np.nan)
        return parse_points(table, self.roles["lat"], self.roles["lon"])


def find_layout(
    top: pa.Table,
    source: Source,
    further: Callable[[str], Iterable[pa.ChunkedArray]] = lambda name: (),
) -> Layout:
    """`further` gives more of a column, and is read only if `top` cannot tell the date order."""
    roles = find_roles(top, source)
    day_first = source.date_order != "month-first"
    if "time" in roles and not source.date_order:
        day_first = is_day_first(chain([top[roles["time"]]], further(roles["time"])))
    zone = source.written_zone
    return Layout(roles, find_clock(top, roles), day_first, zone, find_id(top.column_names))
