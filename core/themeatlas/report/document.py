"""The situation report: one HTML file that runs no script and asks for nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from themeatlas.base.cache import file_digest
from themeatlas.figures import cards, claim_printouts, claims, findings, maps, phrases, urgent
from themeatlas.pipeline.results import Topic
from themeatlas.report import canvas, changes, paper_map, plots, reproducing
from themeatlas.report.situation import AlertRow, Claim, Situation
from themeatlas.workspace import launch, projects

_EVENTS, _URGENT, _CLAIMS, _CURVES, _OTHERS = 10, 12, 20, 5, 12
"""How many of each a report shows. It says how many more there are."""
_TEMPLATES = Environment(
    loader=PackageLoader("themeatlas.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def html(situation: Situation) -> bytes:
    """`Markup` is only for what `figures` and matplotlib have escaped themselves."""
    atlas, corpus = situation.atlas, situation.atlas.corpus
    project, shown = projects.get(situation.project), situation.leading[:_EVENTS]
    named = situation.leading[: _EVENTS + _OTHERS]
    summary = changes.summarize(situation)
    situation.progress("Drawing the report", 0.9)
    page = _TEMPLATES.get_template("report.html").render(
        name=project.name if project else corpus.source.name,
        invented=launch.is_sample(file_digest(corpus.source.files[0])),
        made=phrases.moment(situation.local_time),
        zone=corpus.zone,
        latest=phrases.moment(corpus.span[1]) if len(corpus.span) else "",
        coverage=phrases.coverage(atlas),
        conditions=situation.conditions,
        notice=situation.privacy.notice,
        notes=situation.notes.strip(),
        changes=changes.since_last(situation, summary),
        alerts=situation.alerts and [_alert(situation, row) for row in situation.alerts],
        urgent=_urgent(situation),
        quiet=_quiet(situation),
        map=maps.has_map(atlas)
        and _svg(partial(paper_map.draw, atlas=atlas, topics=named, keyed=False)),
        has_events=bool(situation.events),
        why_none=_why_no_events(situation),
        events=[_event(situation, topic) for topic in shown],
        others=_others(situation, shown),
        unit=atlas.unit,
        life_cycles=bool(shown)
        and len(atlas.periods) > 1
        and _svg(partial(plots.life_cycles, atlas=atlas, topics=shown)),
        claims=_claims(situation),
        facts=reproducing.facts(situation),
        command=reproducing.command(situation),
        in_project=bool(project),
    )
    return page.encode("utf-8", "replace")


def _svg(draw: Callable[[Figure], object]) -> Markup:
    drawn = canvas.render(draw, "svg").decode()
    return Markup(drawn[drawn.index("<svg") :])


def _alert(situation: Situation, row: AlertRow) -> AlertRow:
    """A bursting word may be a handle, and the place one of the fit's."""
    privacy, places = situation.privacy, (situation.unmasked.places, situation.atlas.places)
    where = dict(zip(*(each.names for each in places), strict=True)).get(row.where, row.where)
    note = row.note and privacy.text(row.note)
    return replace(row, what=privacy.label(row.what), where=privacy.text(where), note=note)


def _urgent(situation: Situation) -> dict:
    queue = situation.urgent
    waiting = queue.waiting
    shown = situation.privacy.posts(waiting.head(_URGENT), situation.unmasked)
    if "points" not in situation.include:  # printed as a point, it would be taken for a door
        rough = [
            ", ".join(filter(None, (place, f"within about 1 km of {lat:.2f}, {lon:.2f}")))
            for place, lat, lon in shown[["place", "lat", "lon"]].itertuples(index=False)
        ]
        rough = pd.Series(rough, shown.index, "str").where(shown["lat"].notna(), "")
        given = shown.get("approximate", rough)
        shown = shown.assign(approximate=given.where(given != "", rough))
    return {
        "headline": urgent.headline(len(waiting), len(queue.handled)),
        "shown": [Markup(urgent.report(row, 320)) for _, row in shown.iterrows()],
        "more": len(waiting) - len(shown),
        "hidden": queue.hidden,
        "caveat": urgent.CAVEAT,
    }


def _quiet(situation: Situation) -> Markup:
    atlas = situation.atlas
    if atlas.quiet_places:
        return Markup(cards.quiet_places(atlas, most=_OTHERS))
    if len(atlas.places) > 1 and len(atlas.periods) > 2:
        return Markup(cards.text("None was found. A place with few posts can fall silent unseen."))
    return Markup(cards.text("Cannot be told: it takes several places and several periods."))


def _why_no_events(situation: Situation) -> str:
    if not situation.atlas.notable:
        return cards.why_no_topics(situation.atlas)
    return "" if situation.events else cards.why_no_events(situation.atlas)


def _event(situation: Situation, topic: Topic) -> dict:
    atlas = situation.atlas
    return {
        "heading": Markup(cards.heading(topic)),
        "where": findings.where_and_when(atlas, topic) * cards.can_have_events(atlas),
        "strength": findings.strength(atlas, topic),
        "quotes": [
            cards.shortened(situation.privacy.text(post), 240)
            for post in atlas.posts(topic.id, limit=1)["text"]
        ],
    }


def _others(situation: Situation, shown: list[Topic]) -> dict[str, str]:
    """The names of the events that have no card, and of topics too small to show a hotspot."""
    rest = [topic for topic in situation.leading if topic not in shown]
    unsure = situation.atlas.sections()["unconfirmed"] if situation.events else []
    return {
        lead: phrases.listed([f"“{phrases.title(topic)}”" for topic in topics], _OTHERS)
        for lead, topics in (("Also", rest), (findings.SECTIONS["unconfirmed"], unsure))
        if topics
    }


def _claims(situation: Situation) -> dict:
    found, wanted = situation.sought_claims, situation.claims_to_check
    if isinstance(found, str):
        why = found
    elif not found.stories:
        why = claim_printouts.why_none(found)
    else:
        why = f"None of the {len(found.stories):,} repeated claims is pressing." * (not wanted)
    shown = [_claim(situation, claim, at < _CURVES) for at, claim in enumerate(wanted[:_CLAIMS])]
    more = len(wanted) - len(shown)
    return {"why_none": why, "shown": shown, "more": more, "caveat": claim_printouts.CAVEAT}


def _claim(situation: Situation, claim: Claim, charted: bool) -> dict:
    assert situation.found_claims
    chart = partial(plots.diversities, situation=situation, claims=[claim], titled=False)
    charted &= len(claim.story.windows) > 0 and claim.mark.verdict != "dismissed"
    return {
        "card": Markup(claims.card(claim.story, claim.mark, situation.atlas.unit, 240, most=6)),
        "correction": claims.correction(situation.found_claims, claim.story),
        "note": claim.mark.note,
        "chart": charted and _svg(chart),
    }
