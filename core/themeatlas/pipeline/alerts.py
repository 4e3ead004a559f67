"""Alerts, and how a fresh sighting updates one instead of repeating it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count
from typing import Any

import numpy as np
import xxhash

from themeatlas.base.errors import AtlasError
from themeatlas.geo.sphere import distance_km
from themeatlas.patterns.lexicon import phrases_of

SCANNED = ("watch", "topic", "words")
"""The kinds that the sensitivity governs."""
KINDS = (*SCANNED, "urgent", "claim", "quiet")
OPEN_SECONDS = 24 * 3600
"""An alert that has not been seen again for this long is over. A later sighting is news."""
_FIRST_POSTS, _LATEST_POSTS = 100, 200
_MAX_TERMS = 6
"""All are shown, so that no event can hide in the alert of another."""
SHARP, STRONG = 20, 30
"""A burst's rate over the usual, and its score."""
_SAME_ONSET = 6 * 3600
_NEAR_KM, _TOLD = 25, 0.6


@dataclass(frozen=True)
class Alerting:
    """What a project's alerts look for."""

    false_alerts: float = 1.0
    """How many a day chance alone may raise."""
    watch: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 0.001 <= self.false_alerts <= 100:
            raise AtlasError("False alerts a day must be a number from 0.001 to 100.")
        phrases_of(self.watch)  # refuses too many


@dataclass(frozen=True)
class Alert:
    """Times are those of posts, in seconds since 1970. Zero is unknown."""

    kind: str
    """One of `KINDS`."""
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


@dataclass(frozen=True)
class Sighting:
    """What would be an alert, unless there is one for it."""

    alert: Alert
    company: Sequence[frozenset[str]] = ()
    """For a burst: the words that each of its latest posts stands for."""


def merged(known: Iterable[Alert], sightings: Iterable[Sighting]) -> list[Alert]:
    """The alerts that these sightings raise or change."""
    alerts, changed = {alert.id: alert for alert in known}, {}
    numbers = count(1 + max((alert.number for alert in alerts.values()), default=0))
    for sighting in sorted(sightings, key=lambda each: (each.alert.raised, -each.alert.score)):
        seen = sighting.alert
        if host := _host(list(alerts.values()), sighting):
            alert = _updated(host, seen)
        else:
            id = xxhash.xxh3_64_hexdigest(repr((seen.kind, seen.terms, seen.posts[-1:])).encode())
            alert = replace(seen, id=id, number=next(numbers))
        if alert != alerts.get(alert.id):
            alerts[alert.id] = changed[alert.id] = alert
    return list(changed.values())


def near(alerts: list[Alert], lat: float, lon: float | None, km: float) -> list[Alert]:
    """Those that come within `km` of a point, or have no position."""
    north, east, reach = (
        np.array([(a.lat, a.lon, a.radius_km) for a in alerts], float).reshape(-1, 3).T
    )
    return list(compress(alerts, ~(distance_km(north, east, lat, lon) > reach + km)))


def few(posts: Iterable[int]) -> tuple[int, ...]:
    ids = sorted(set(posts))
    return tuple(ids[:_FIRST_POSTS] + ids[_FIRST_POSTS:][-_LATEST_POSTS:])


def _host(alerts: list[Alert], sighting: Sighting) -> Alert | None:
    """The alert that a sighting is about."""
    seen, bursts = sighting.alert, ("topic", "words")
    kinds = bursts if seen.kind in bursts else (seen.kind,)
    alike = [alert for alert in alerts if alert.kind in kinds]
    if seen.kind in SCANNED:
        alike = [alert for alert in alike if seen.since - alert.updated <= OPEN_SECONDS]
        alike = _near(alike, seen)
    if same := [alert for alert in alike if _is_same(alert, seen)]:
        return max(same, key=lambda alert: alert.score)
    if seen.score >= STRONG:  # what begins long after an alert is a new turn: "power restored"
        alike = [alert for alert in alike if alert.raised >= seen.since - _SAME_ONSET]
    if seen.kind not in bursts or not alike:
        return None
    # One event sets off many words. They are no news if its alerts account for their posts.
    terms = [frozenset(alert.terms) - {*seen.terms} for alert in alike]
    told = np.array([[not each.isdisjoint(post) for post in sighting.company] for each in terms])
    return alike[told.sum(axis=1).argmax()] if told.any(axis=0).mean() >= _TOLD else None


def _is_same(alert: Alert, seen: Alert) -> bool:
    if seen.kind == "claim":
        return 2 * len({*alert.terms} & {*seen.terms}) >= len(seen.terms)
    if seen.kind == "quiet":
        return seen.since <= alert.updated + OPEN_SECONDS and bool(_near([alert], seen))
    return seen.terms[0] in alert.terms


def _near(alerts: list[Alert], seen: Alert) -> list[Alert]:
    """With no point to go by, only different names of places set two apart."""
    if seen.lat is not None:
        return near(alerts, seen.lat, seen.lon, seen.radius_km + _NEAR_KM)
    return [alert for alert in alerts if not seen.place or alert.place in (seen.place, "")]


def _updated(alert: Alert, seen: Alert) -> Alert:
    """An alert stays about its first terms. Their strongest sighting says where and how unusual."""
    first: dict[str, Any] = {"id": alert.id, "number": alert.number, "raised": alert.raised}
    if seen.kind not in SCANNED:
        return replace(seen, **first, since=min(alert.since, seen.since))
    alike = seen.kind in (alert.kind, "words")  # a topic's posts need not hold the alert's words
    leads = alike and seen.score > alert.score and seen.terms[0] in alert.terms
    lead = replace(seen, kind=alert.kind, what=alert.what) if leads else alert
    # A word that is common anyway would seem to account for whatever happened next.
    telling = seen.terms * (seen.voices >= SHARP * (seen.expected or 0))
    terms = tuple(dict.fromkeys(alert.terms + telling))[:_MAX_TERMS]
    return replace(
        lead,
        **first,
        terms=terms,
        since=alert.since,
        updated=max(alert.updated, seen.updated),
        posts=few(alert.posts + seen.posts * (alike and seen.terms[0] in terms)),
    )
