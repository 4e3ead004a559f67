"""Where posts come from, and how to read and locate them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from themeatlas.base.errors import AtlasError, choose

ROLES = ("text", "time", "lat", "lon", "place", "author")
DATE_ORDERS = ("day-first", "month-first")
LOCATING = ("auto", "coordinates", "place", "text")


@dataclass(frozen=True)
class Source:
    """A file and how to read it. A column left as `None` is guessed; "" says there is none."""

    path: Path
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

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path).expanduser().absolute())
        object.__setattr__(self, "timezone", _zone(self.timezone))
        object.__setattr__(self, "file_timezone", _zone(self.file_timezone))
        for name in ("gazetteer", "boundaries"):
            if given := getattr(self, name):
                object.__setattr__(self, name, Path(given).expanduser().absolute())
        choose("way of locating", self.locate, LOCATING)
        if self.date_order is not None:
            choose("date order", self.date_order, DATE_ORDERS)

    def with_column(self, role: str, name: str) -> "Source":
        """The same source with one role given to a column, and taken from any other role."""
        changes: dict[str, Any] = {r: None for r in ROLES if name and getattr(self, r) == name}
        changes[role] = name
        return replace(self, **changes)


def _zone(name: str | None) -> str | None:
    if not name:
        return None
    for zone in available_timezones():
        if zone.casefold() == name.casefold():
            return zone
    raise AtlasError(f"'{name}' is not a time zone. Use a name such as America/New_York or UTC.")
