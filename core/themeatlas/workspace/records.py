"""The shape of each kind of record. Readers trust the store, so an import is checked first."""

import json
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from themeatlas.base.plain import from_plain, to_json
from themeatlas.base.windowing import Windowing
from themeatlas.ingest.report import LEFT_OUT
from themeatlas.pipeline.alerts import KINDS, Alert, Alerting
from themeatlas.pipeline.edits import Wording
from themeatlas.pipeline.verdicts import VERDICTS, Mark


@dataclass(frozen=True)
class FeedStatus:
    """Times are those of the clock on the wall."""

    name: str
    due: float
    arrived: float | None = None
    down: str = ""
    """Why the last poll failed."""
    since: float | None = None
    """When it went down."""
    skipped: str = ""
    left_out: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Event:
    wording: Wording
    posts: int


@dataclass(frozen=True)
class Summary:
    """Of a report. It is unmasked, so that reports of any privacy can be compared."""

    made: str
    filter: str
    """A hash. Reports on different posts say nothing of each other."""
    posts: int
    events: list[Event]
    open_urgent: list[str]
    claims: dict[str, dict]
    """The mark of each claim to check, by name."""
    quiet: list[str]


@dataclass(frozen=True)
class Acknowledgement:
    note: str
    time: float


_SETTINGS: dict[str, type] = {"windowing": Windowing, "alerting": Alerting}
"""Each record of these kinds is one field."""
_SHAPES: dict[str, type] = {
    **dict.fromkeys(["urgent", "purposes", "categories", "cues"], list[str]),
    **dict.fromkeys(["moments", "handover", "faults", "replay"], str),
    **dict.fromkeys(["lookout", "delivered"], int),
    "verdicts": Mark,
    "alerts": Alert,
    "acknowledged": Acknowledgement,
    "feeds": FeedStatus,
    "reports": Summary,
}


def checked(kind: str, key: str, value: Any) -> Any:
    """The value as its readers expect it. Raises `ValueError` or `LookupError` if it cannot be."""
    if kind in _SETTINGS:
        return asdict(from_plain(_SETTINGS[kind], {key: value}))[key]
    if kind not in _SHAPES:
        return value
    record: object = from_plain(_SHAPES[kind], value)
    if not _is_sound(record) or (kind == "moments" and not _is_moment(key)):
        raise ValueError(f"{kind}: {key}")
    return json.loads(to_json(record))


def _is_sound(record: object) -> bool:
    """What types alone do not say."""
    match record:
        case Mark():
            return record.verdict in (None, *VERDICTS)
        case Alert():
            return record.kind in KINDS and bool(record.terms or record.kind != "urgent")
        case FeedStatus():
            return record.left_out.keys() <= LEFT_OUT.keys()
        case Summary():
            marks = record.claims.items()
            return _is_moment(record.made) and all(checked("verdicts", *m) == m[1] for m in marks)
    return True


def _is_moment(time: str) -> bool:
    return datetime.fromisoformat(time).tzinfo is not None
