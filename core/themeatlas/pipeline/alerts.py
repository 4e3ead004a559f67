"""Alerts, and how a fresh sighting updates one instead of repeating it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import xxhash

from themeatlas.base.errors import AtlasError
from themeatlas.geo.sphere import distance_km

KINDS = ("urgent", "watch", "claim", "quiet", "topic", "words")
SCANNED = ("watch", "topic", "words")
"""The kinds that the sensitivity governs."""
MAX_POSTS = 300
OPEN_SECONDS = 12 * 3600
"""An alert that has not been seen again for this long is over. A later sighting is news."""
_MAX_TERMS, _NEAR_KM, _SHARED = 30, 25, 0.5


@dataclass(frozen=True)
class Alerting:
    """What a project's alerts look for."""

    false_alerts: float = 1.0
    """How many a day chance alone may raise."""
    watch: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 0.001 <= self.false_alerts <= 100:
            raise AtlasError("False alerts a day must be a number from 0.001 to 100.")


@dataclass(frozen=True)
class Alert:
    """Times are those of posts, in seconds since 1970."""

    kind: str
    what: str
    terms: tuple[str, ...]
    """What it is recognised by when it is seen again."""
    since: int
    raised: int
    updated: int
    posts: tuple[int, ...]
    """The ids of its first and latest posts."""
    voices: int
    expected: float | None = None
    """How many voices would be usual, where the alert rests on a count."""
    score: float = 0.0
    lat: float | None = None
    lon: float | None = None
    radius_km: float = 0.0
    place: str = ""
    id: str = ""
    number: int = 0
    """Counts a project's alerts from one, in the order in which they were stored."""

    def is_near(self, other: "Alert") -> bool:
        if self.lat is None or self.lon is None or other.lat is None:
            return not (self.place and other.place) or self.place == other.place
        away = distance_km(np.array(self.lat), np.array(self.lon), other.lat, other.lon)
        return bool(away <= self.radius_km + other.radius_km + _NEAR_KM)


def merged(known: Iterable[Alert], sightings: Iterable[Alert]) -> list[Alert]:
    """The alerts that these sightings raise or change."""
    alerts, changed = {alert.id: alert for alert in known}, {}
    numbers = count(1 + max((alert.number for alert in alerts.values()), default=0))
    for seen in sorted(sightings, key=lambda seen: (seen.raised, -seen.score)):
        alike = [(_kinship(alert, seen), alert.score, id) for id, alert in alerts.items()]
        kinship, _, id = max(alike, default=(0, 0, ""))
        if kinship:
            alert = _updated(alerts[id], seen)
        else:
            id = xxhash.xxh3_64_hexdigest(repr((seen.kind, seen.terms, seen.posts[-1:])).encode())
            alert = replace(seen, id=id, number=next(numbers))
        if alert != alerts.get(id):
            alerts[id] = changed[id] = alert
    return list(changed.values())


def few(posts: Iterable[int]) -> tuple[int, ...]:
    ids = sorted(set(posts))
    return tuple(
        ids if len(ids) <= MAX_POSTS else ids[: MAX_POSTS // 3] + ids[-MAX_POSTS * 2 // 3 :]
    )


def _kinship(alert: Alert, seen: Alert) -> float:
    """Above zero if both are about one thing. Words that burst in the same posts are."""
    bursts = {alert.kind, seen.kind} <= {"topic", "words"}
    if alert.kind != seen.kind and not bursts:
        return 0
    if seen.kind in ("urgent", "quiet"):
        return alert.terms == seen.terms or (seen.kind == "quiet" and _same_silence(alert, seen))
    if seen.kind == "claim":
        return len({*alert.terms} & {*seen.terms}) >= _SHARED * len(seen.terms)
    if seen.raised - alert.updated > OPEN_SECONDS:
        return 0
    if seen.terms[0] in alert.terms and alert.is_near(seen):
        return 2
    shared = len({*seen.posts}.intersection(alert.posts)) / len(seen.posts) if bursts else 0
    return shared * (shared >= _SHARED)


def _same_silence(alert: Alert, seen: Alert) -> bool:
    return seen.since <= alert.updated + OPEN_SECONDS and (
        alert.place == seen.place or (alert.lat is not None and alert.is_near(seen))
    )


def _updated(alert: Alert, seen: Alert) -> Alert:
    """The strongest sighting says what, where and how unusual."""
    first: dict[str, Any] = {"id": alert.id, "number": alert.number, "raised": alert.raised}
    if seen.kind not in SCANNED:
        return replace(seen, **first, since=min(alert.since, seen.since))
    lead, other = (seen, alert) if seen.score > alert.score else (alert, seen)
    terms = tuple(dict.fromkeys(lead.terms + other.terms))[:_MAX_TERMS]
    return replace(
        lead,
        **first,
        terms=terms,
        since=alert.since,
        updated=max(alert.updated, seen.updated),
        posts=few(alert.posts + seen.posts),
    )
