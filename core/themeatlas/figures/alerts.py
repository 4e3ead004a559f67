"""Alerts in the reader's words: what, where, since when and how unusual."""

from html import escape

import numpy as np

from themeatlas.figures import cards, phrases
from themeatlas.figures.decks import Deck, Look, markers, tip
from themeatlas.figures.maps import dot_map, has_map
from themeatlas.figures.palette import GREY, colour, rgb
from themeatlas.figures.privacy import Privacy
from themeatlas.pipeline.alerts import SCANNED, Alert
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pooling.periods import in_zone

KIND_NAMES = {
    "urgent": "Urgent report",
    "watch": "Watch list",
    "claim": "Claim to check",
    "quiet": "Gone quiet",
    "topic": "Topic rising",
    "words": "Sudden talk",
}
_NEAR_KM = 30
_NO_TAGS = str.maketrans("<>", "\u2039\u203a")


def headline(waiting: int, acknowledged: int = 0) -> str:
    lead = phrases.amount(waiting, "open alerts") if waiting else "No open alerts"
    return lead + f", {acknowledged:,} acknowledged" * bool(acknowledged)


def what(alert: Alert) -> str:
    more = [term for term in alert.terms if term not in alert.what and alert.kind in SCANNED]
    return ", ".join([alert.what, *more])


def where(alert: Alert) -> str:
    if not alert.place:
        placeless = "No single place" if alert.kind in SCANNED else "No location"
        return placeless if alert.lat is None else "Across the area"
    if alert.lat is None or alert.place[0].isdigit():
        return alert.place
    wide = alert.radius_km > _NEAR_KM
    return f"Within {alert.radius_km:.0f} km of {alert.place}" if wide else f"Near {alert.place}"


def when(seconds: int, zone: str) -> str:
    if not seconds:
        return "an unknown time"
    (time,) = in_zone(np.array([seconds]), zone)
    return f"{time:%a} {time.day} {time:%b, %H:%M}"


def unusual(alert: Alert, unit: str) -> str:
    voices = phrases.amount(alert.voices, unit)
    if alert.expected is None:
        return f"{voices} passed it on" if alert.kind == "claim" else "One report, not verified"
    if alert.expected < 0.5:
        return f"{voices}, where there would usually be none"
    return f"{voices}, where there would usually be {alert.expected:,.0f}"


def card(alert: Alert, corpus: Corpus, note: str | None = None) -> str:
    tag = f'<span class="tag alert-{alert.kind}">{KIND_NAMES[alert.kind]}</span>'
    seen = "" if note is None else cards.text(": ".join(filter(None, ("Acknowledged", note))))
    heading = f'<p>{tag} <b dir="auto">{escape(cards.shortened(what(alert), 160))}</b></p>'
    return f'<div class="alert">{heading}{cards.text(_facts(alert, corpus), "quiet")}{seen}</div>'


def line(alert: Alert, corpus: Corpus) -> str:
    heading = f"{KIND_NAMES[alert.kind]}: {' '.join(what(alert).split())}"
    raised = f"{when(alert.raised, corpus.zone)}  " if alert.raised else ""
    return f"{raised}{heading} · {_facts(alert, corpus)}"


def as_json(alert: Alert, corpus: Corpus) -> dict:
    names = "since", "raised", "updated"
    times = in_zone(np.array([getattr(alert, name) for name in names]), corpus.zone)
    worded = {"what": what(alert), "where": where(alert), "unusual": unusual(alert, corpus.unit)}
    written = {n: t.isoformat() if t.value else None for n, t in zip(names, times, strict=True)}
    return vars(alert) | worded | written


def message(alert: Alert, corpus: Corpus, privacy: Privacy) -> tuple[str, str]:
    """A title with no user's text in it, and a body."""
    point = "" if alert.lat is None else f" ({alert.lat:.2f}, {alert.lon:.2f})"
    lines = {
        "What": _inert(privacy.label(what(alert))),
        "Where": _inert(privacy.label(where(alert)) + point),
        "Since": f"{when(alert.since, corpus.zone)} ({corpus.zone})",
        "How unusual": unusual(alert, corpus.unit),
        "Alert id": alert.id,
    }
    body = "\n".join(f"{name}: {value}" for name, value in lines.items())
    return f"Theme Atlas: {KIND_NAMES[alert.kind]}", body


def alert_map(alerts: list[tuple[Alert, bool]], atlas: Atlas, look: Look) -> Deck | None:
    """Each alert comes with whether it is open."""
    if not has_map(atlas):
        return None
    rows = [
        {
            "at": [alert.lon, alert.lat],
            "alert": alert.id,
            "fill": [*rgb(colour(0) if is_open else GREY), 200],
            "tip": tip(KIND_NAMES[alert.kind], cards.shortened(what(alert), 120), where(alert)),
        }
        for alert, is_open in alerts[::-1]
        if alert.lat is not None and alert.place
    ]
    return dot_map(atlas, markers("alerts", rows, 7, "fill", pickable=True), look)


def _facts(alert: Alert, corpus: Corpus) -> str:
    since = f"since {when(alert.since, corpus.zone)}" if alert.since else "no time given"
    return " · ".join([where(alert), since, unusual(alert, corpus.unit)])


def _inert(text: str) -> str:
    """One line with no link, image or tag: chat services find markup even in plain text."""
    return " ".join(text.split()).replace("](", "] (").translate(_NO_TAGS)
