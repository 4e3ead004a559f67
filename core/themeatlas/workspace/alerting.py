"""A project's alerts, what they look for, and who has seen to them."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import lru_cache

from themeatlas.base.plain import from_json, from_plain
from themeatlas.pipeline.alerts import Alert, Alerting, near
from themeatlas.pipeline.atlas import Atlas
from themeatlas.workspace import projects, store
from themeatlas.workspace.records import Acknowledgement

MAX_ALERTS = 2_000
"""How many of the latest are read."""
_OF_PROJECT = "FROM records WHERE project = ?1 AND kind = 'alerts'"
_FRESH_SECONDS = 3 * 3600
_PRECEDENCE = {"urgent": 0, "watch": 1, "quiet": 2, "claim": 3}
_NUMBER = "json_extract(value, '$.number')"


@dataclass(frozen=True)
class Listed:
    alert: Alert
    note: str | None
    """None until someone acknowledges it."""


def settings(project: str) -> Alerting:
    return from_plain(Alerting, store.records(project, "alerting"))


def alerts(project: str) -> list[Alert]:
    """The latest first."""
    return _alerts(project, f"ORDER BY {_NUMBER} DESC LIMIT ?", MAX_ALERTS)


def after(project: str, number: int) -> list[Alert]:
    return _alerts(project, f"AND {_NUMBER} > ? ORDER BY {_NUMBER}", number)


def count(project: str) -> int:
    return store.rows(f"SELECT count(*) {_OF_PROJECT}", project)[0][0]


def listed(project: str, atlas: Atlas) -> list[Listed]:
    """Those that pass an atlas's hours and area: the latest first, and of those the gravest.

    An alert with no position may well be in the area. Handling an urgent report closes its alert.
    """
    notes, handled = store.records(project, "acknowledged"), store.records(project, "handled")
    wanted, now = atlas.in_force, atlas.corpus.latest
    found = alerts(project)
    if wanted.last_hours:
        found = [alert for alert in found if now - alert.updated < 3600 * wanted.last_hours]
    if area := wanted.area:
        found = near(found, area.lat, area.lon, area.km)

    def note(alert: Alert) -> str | None:
        closed = alert.kind == "urgent" and alert.terms[0] in handled
        return notes[alert.id]["note"] if alert.id in notes else "" if closed else None

    def order(alert: Alert) -> tuple:
        age = max(now - alert.raised, 0) // _FRESH_SECONDS
        return age, _PRECEDENCE.get(alert.kind, len(_PRECEDENCE)), -alert.score

    return [Listed(alert, note(alert)) for alert in sorted(found, key=order)]


def waiting(project: str) -> int:
    """How many alerts nobody has seen to."""
    seen = "SELECT key FROM records WHERE project = ?1 AND kind IN ('acknowledged', 'handled')"
    unseen = f"key NOT IN ({seen}) AND json_extract(value, '$.terms[0]') NOT IN ({seen})"
    return store.rows(f"SELECT count(*) {_OF_PROJECT} AND {unseen}", project)[0][0]


def is_live(project: str) -> bool:
    query = "SELECT 1 FROM records WHERE project = ? AND kind IN ('feeds', 'lookout', 'replay')"
    return bool(store.rows(f"{query} LIMIT 1", project)) or projects.batch_count(project) > 0


def watch_for(project: str, terms: tuple[str, ...]) -> None:
    store.record(project, "alerting", "watch", Alerting(watch=terms).watch)


def acknowledge(project: str, alert: Alert, note: str | None) -> None:
    """None opens it again."""
    value = None if note is None else asdict(Acknowledgement(note, time.time()))
    records = [("acknowledged", alert.id, value)]
    if alert.kind == "urgent":
        records.append(("handled", alert.terms[0], value and True))  # type: ignore[arg-type]
    with store.changing(project) as opened:
        store.add_records(opened, project, records)


def as_records(changed: Iterable[Alert]) -> list[tuple[str, str, dict]]:
    return [("alerts", alert.id, asdict(alert)) for alert in changed]


def _alerts(project: str, clause: str, value: int) -> list[Alert]:
    found = store.rows(f"SELECT value {_OF_PROJECT} {clause}", project, value)
    return [_read(value) for (value,) in found]


@lru_cache(maxsize=2 * MAX_ALERTS)
def _read(value: str) -> Alert:
    return from_json(Alert, value)
