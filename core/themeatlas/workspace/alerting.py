"""A project's alerts, what they look for, and who has seen to them."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import lru_cache

from themeatlas.base.plain import from_json, from_plain
from themeatlas.pipeline.alerts import KINDS, Alert, Alerting
from themeatlas.workspace import store

MAX_ALERTS = 2_000
"""How many of the latest are read."""
_OF_PROJECT = "FROM records WHERE project = ? AND kind = 'alerts'"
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


def listed(project: str) -> list[Listed]:
    """The open alerts first, and of those the latest. Handling an urgent report closes its alert."""
    notes, handled = store.records(project, "acknowledged"), store.records(project, "handled")

    def note(alert: Alert) -> str | None:
        closed = alert.kind == "urgent" and alert.terms[0] in handled
        return notes[alert.id]["note"] if alert.id in notes else "" if closed else None

    found = [Listed(alert, note(alert)) for alert in alerts(project)]
    return sorted(
        found, key=lambda it: (it.note is not None, -it.alert.raised, KINDS.index(it.alert.kind))
    )


def acknowledge(project: str, alert: Alert, note: str | None) -> None:
    """None opens it again."""
    value = None if note is None else {"note": note, "time": time.time()}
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
