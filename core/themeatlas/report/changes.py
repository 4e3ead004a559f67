"""What has changed since the last report. A project keeps a small summary of each."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass

import pandas as pd
import xxhash

from themeatlas.base.plain import from_plain
from themeatlas.figures import cards, phrases
from themeatlas.models.matching import counterparts
from themeatlas.pipeline.edits import Wording
from themeatlas.pipeline.verdicts import VERDICTS, marks_for
from themeatlas.report.situation import Situation
from themeatlas.workspace import store
from themeatlas.workspace.records import Event, Summary

KEPT = 30
_KIND = "reports"
_NAMED, _WORDS = 3, 30


@dataclass(frozen=True)
class Changes:
    heading: str
    lines: list[str]


def summarize(situation: Situation) -> Summary:
    atlas = situation.unmasked
    events = [atlas.topics[topic.id] for topic in situation.events]
    last = len(atlas.periods) - 1
    quiet = (found for found in atlas.quiet_places if found.last_period == last)
    return Summary(
        situation.made.isoformat(),
        xxhash.xxh3_64_hexdigest(ascii(phrases.conditions(situation.wanted)).encode()),
        len(atlas.tally),
        [
            Event(Wording(e.label, e.words[:_WORDS], e.weights[:_WORDS]), int(e.posts))
            for e in events
        ],
        situation.urgent.waiting["key"].tolist(),
        {claim.mark.name: asdict(claim.mark) for claim in situation.claims_to_check},
        [atlas.places.names[place] for found in quiet for place in found.places],
    )


def remember(project: str, summary: Summary) -> None:
    """Make this the report that the next one is compared with."""
    oldest = sorted(store.records(project, _KIND))[: 1 - KEPT]
    with store.changing(project) as opened:
        records = [(_KIND, summary.made, asdict(summary)), *((_KIND, key, None) for key in oldest)]
        store.add_records(opened, project, records)


def since_last(situation: Situation, now: Summary) -> list[Changes]:
    """A report that is made twice must not lose the news, so after "nothing" comes the latest."""
    if not situation.project:
        return [Changes("These posts have no saved project, so no earlier report is known.", [])]
    kept = [from_plain(Summary, each) for each in situation.records(_KIND).values()]
    earlier = [each for each in reversed(kept) if each.filter == now.filter]
    if not earlier:
        return [Changes(f"This is the first report{' with this filter' * bool(kept)}.", [])]
    found: list[Changes] = []
    for then in earlier:
        when = phrases.moment(pd.Timestamp(then.made).tz_convert(situation.atlas.corpus.zone))
        if lines := _differences(situation, then, now):
            return [*found, Changes(f"Since the report of {when}:", lines)]
        found = found or [Changes(f"Nothing has changed since the report of {when}.", [])]
    return found


def _differences(situation: Situation, then: Summary, now: Summary) -> list[str]:
    more = now.posts - then.posts
    lines = [
        f"Posts: {abs(more):,} {'more' if more > 0 else 'fewer'}, now {now.posts:,}." * bool(more),
        _urgent(situation, then, now),
        *_events(situation, then, now),
        *_claims(situation, then),
        *_quiet(situation, then, now),
    ]
    return list(filter(None, lines))


def _urgent(situation: Situation, then: Summary, now: Summary) -> str:
    new = len(set(now.open_urgent) - set(then.open_urgent))
    handled = len(situation.records("handled").keys() & set(then.open_urgent))
    counts = f"{new:,} new, {handled:,} handled, {len(now.open_urgent):,} open"
    return f"Urgent reports: {counts}." * bool(new or handled)


def _events(situation: Situation, then: Summary, now: Summary) -> list[str]:
    before = counterparts(*([event.wording for event in each.events] for each in (now, then)))
    pairs = list(zip(situation.events, before, strict=True))
    growth = {topic: topic.posts - then.events[at].posts for topic, at in pairs if at is not None}
    grown = sorted((topic for topic in growth if growth[topic] > 0), key=lambda t: -growth[t])
    gone = [event.wording.label for at, event in enumerate(then.events) if at not in before]
    return [
        _line("New events", (_quoted(topic.label) for topic, at in pairs if at is None)),
        _line("Grown", (f"{_quoted(topic.label)} (+{growth[topic]:,})" for topic in grown)),
        _line("No longer among the events", map(_quoted, map(situation.privacy.label, gone))),
    ]


def _claims(situation: Situation, then: Summary) -> list[str]:
    claims = situation.claims_to_check
    pairs = list(zip(claims, marks_for([c.unmasked for c in claims], then.claims), strict=True))

    def names(test: Callable) -> list[str]:
        return [_quoted(claim.story.name) for claim, old in pairs if test(claim.mark, old)]

    lines = [_line("New claims", names(lambda _, old: old.name not in then.claims))]
    for verdict in (*VERDICTS, None):
        changed = names(lambda mark, old, verdict=verdict: mark.verdict == verdict != old.verdict)
        lines.append(_line(f"Marked {verdict}" if verdict else "Mark taken back", changed))
    return lines


def _quiet(situation: Situation, then: Summary, now: Summary) -> list[str]:
    """A place that this fit does not have is not known to have been heard from."""
    shown = dict(zip(situation.unmasked.places.names, situation.atlas.places.names, strict=True))
    heard = (name for name in then.quiet if name not in now.quiet and name in shown)
    return [
        _line("Gone quiet", (shown[name] for name in now.quiet if name not in then.quiet)),
        _line("No longer quiet", map(shown.__getitem__, heard)),
    ]


def _line(lead: str, names: Iterable[str]) -> str:
    listed = phrases.listed(list(names), _NAMED)
    return listed and f"{lead}: {listed}."


def _quoted(name: str) -> str:
    return f"“{cards.shortened(name, 70)}”"
