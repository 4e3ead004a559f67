"""What is said of a topic."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from themeatlas.base.errors import AtlasError

_SHARP, _BRIEF = 5, 7
"""Common talk at this many times its usual rate, for at most this many periods, is an event."""


@dataclass(frozen=True)
class Hotspot:
    """Where, when or both a topic was unusually common."""

    place: str | None
    """The town at the middle of its posts; None if it was felt across the area."""
    lat: float | None
    lon: float | None
    radius_km: float | None
    """Four in five of its posts lie this near to that middle."""
    start: datetime | None
    end: datetime | None
    """The moment after its last period."""
    observed: int
    """Voices that used its most telling words here (posts, under the paper's test)."""
    expected: float
    ratio: float
    """Their rate inside over their rate outside."""
    posts: int
    other_posts: int
    p_value: float
    places: tuple[int, ...] = field(repr=False)
    """The scanned circle, as positions in `atlas.places`; empty for all."""
    periods: tuple[int, int] | None = field(repr=False)


@dataclass(frozen=True)
class Topic:
    id: int
    label: str
    group: str
    """One of "event", "routine", "local", "everyday" and "automated"; "own" for the user's own."""
    words: tuple[str, ...]
    """Strongest first."""
    weights: tuple[float, ...] = field(repr=False)
    posts: int = 0
    people: int = 0
    kind: str | None = None
    """One of "place", "time", "place-time" and "common"; None until it has been tested."""
    p_value: float | None = None
    deviation: float | None = None
    hotspots: tuple[Hotspot, ...] = field(default=(), repr=False)
    pinned: bool = field(default=False, repr=False)
    hidden: bool = field(default=False, repr=False)
    rank: int = field(default=0, repr=False)
    """Its place in the list, where that is not by id: ids stay as posts arrive."""
    new: bool = field(default=False, repr=False)
    """Whether it came with the latest posts."""

    def untested(self) -> "Topic":
        return replace(self, kind=None, p_value=None, deviation=None, hotspots=())

    def with_evidence(self, tested: "Topic") -> "Topic":
        found = {
            name: getattr(tested, name) for name in ("kind", "p_value", "deviation", "hotspots")
        }
        return replace(self, **found)

    @property
    def section(self) -> str:
        """Where it is listed: with its group, unless its evidence says otherwise."""
        if (self.group, self.kind) == ("event", "common"):
            return "unconfirmed"
        brief = (h for h in self.hotspots[:1] if h.periods and h.periods[1] - h.periods[0] < _BRIEF)
        flared = self.group == "everyday" and any(found.ratio >= _SHARP for found in brief)
        return "event" if flared else self.group


def check_words(words: Sequence[str], weights: Sequence[float]) -> None:
    """For topics that come from outside, as those in a project file do."""
    if len(words) != len(weights) or not all(0 <= weight < float("inf") for weight in weights):
        raise AtlasError("Each word of a topic needs one weight, of 0 or more.")
