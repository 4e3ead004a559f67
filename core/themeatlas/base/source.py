"""Where posts come from, and how to read and locate them."""

import glob
import os
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePath
from typing import Any
from zoneinfo import available_timezones

from themeatlas.base.errors import AtlasError, choose

ROLES = ("text", "time", "lat", "lon", "place", "author")
ALL_ROLES = (*ROLES, "story", "title")
"""With the two that are never guessed."""
DATE_ORDERS = ("day-first", "month-first")
LOCATING = ("auto", "coordinates", "place", "text")
SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".parquet", ".gz", ".zip"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".json", ".jsonl", ".ndjson", ".geojson", ".xml", ".rss", ".atom"),
)


@dataclass(frozen=True)
class Source:
    """A file and how to read it. A column left as `None` is guessed; "" says there is none."""

    path: Path
    """A file, a folder, or a pattern such as `posts/*.csv`."""
    text: str | None = None
    time: str | None = None
    lat: str | None = None
    lon: str | None = None
    place: str | None = None
    author: str | None = None
    timezone: str | None = None
    """The zone to show times in."""
    file_timezone: str | None = None
    """The zone of times that name none, if it is not `timezone`."""
    date_order: str | None = None
    story: str | None = None
    """The column that names each post's story. With it, a row without text is a bare repost."""
    locate: str = "auto"
    """How far to go to locate a post that has no coordinates."""
    gazetteer: Path | None = None
    """The user's own place names."""
    boundaries: Path | None = None
    """GeoJSON areas to pool by and draw."""
    more: tuple[Path, ...] = ()
    """Further files, folders or patterns, to be read after `path`."""
    sheet: str | None = None
    """The sheet of a workbook. The likeliest one, if None."""
    title: str | None = None
    """A column to put in front of the text."""
    find_boundaries: bool = True
    """Whether GeoJSON areas that come with the posts serve as `boundaries`, if none are named."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", typed_path(self.path))
        object.__setattr__(self, "more", tuple(map(typed_path, self.more)))
        object.__setattr__(self, "timezone", _zone(self.timezone))
        object.__setattr__(self, "file_timezone", _zone(self.file_timezone))
        for name in ("gazetteer", "boundaries"):
            if given := getattr(self, name):
                object.__setattr__(self, name, typed_path(given))
        choose("way of locating", self.locate, LOCATING)
        if self.date_order is not None:
            choose("date order", self.date_order, DATE_ORDERS)

    @property
    def files(self) -> tuple[Path, ...]:
        """Each file once, in the order of reading."""
        found = (file for path in (self.path, *self.more) for file in _files_at(path))
        return tuple(dict.fromkeys(found))

    @property
    def name(self) -> str:
        return f"{self.path.name} and {len(self.more):,} more" if self.more else self.path.name

    @property
    def written_zone(self) -> str:
        """The zone of times that name none."""
        return self.file_timezone or self.timezone or "UTC"

    def with_sheet(self, sheet: str | None) -> "Source":
        """The same source on another sheet, whose columns are guessed afresh."""
        guessed: dict[str, Any] = dict.fromkeys(ALL_ROLES)
        return replace(self, sheet=sheet, **guessed)

    def with_column(self, role: str, name: str) -> "Source":
        """The same source with one role given to a column, and taken from any other role."""
        changes: dict[str, Any] = {r: None for r in ROLES if name and getattr(self, r) == name}
        changes[role] = name
        return replace(self, **changes)


def may_hold_posts(path: PurePath) -> bool:
    """Whether to read a file that a folder or an archive holds."""
    aside = re.match(r"(?i)[._]|~\$|(read_?me|licen[cs]e)\b", path.name)
    return path.suffix.lower() in SUFFIXES and not aside


def typed_path(path: Path | str, beside: Path | str = "") -> Path:
    """Absolute, with any "~" expanded. `Path.expanduser` would raise on "~posts.csv"."""
    return Path(beside, os.path.expanduser(path)).absolute()  # noqa: PTH111


def _files_at(path: Path) -> list[Path]:
    """A path that cannot be looked at is taken for a file, whose opening says what is wrong."""
    if os.path.isdir(path):  # noqa: PTH112
        found = list(filter(may_hold_posts, path.glob("*")))
    elif not os.path.exists(path) and glob.escape(str(path)) != str(path):  # noqa: PTH110
        found = list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    else:
        return [path]
    if files := sorted(filter(Path.is_file, found)):
        return files
    raise AtlasError(f"There is no file of posts at {path}.")


def _zone(name: str | None) -> str | None:
    if not name:
        return None
    if zone := _zones().get(name.casefold()):
        return zone
    raise AtlasError(f"'{name}' is not a time zone. Use a name such as America/New_York or UTC.")


@cache
def _zones() -> dict[str, str]:
    """Listing them opens every zone's file."""
    return {zone.casefold(): zone for zone in available_timezones()}
