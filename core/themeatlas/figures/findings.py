"""Evidence and choices in the reader's words."""

from themeatlas.figures import phrases
from themeatlas.patterns.quiet import QuietPlace
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.auto import Reason
from themeatlas.pipeline.edits import Edit
from themeatlas.pipeline.results import Hotspot, Topic

SECTIONS = {
    "event": "Event",
    "unconfirmed": "No clear hotspot",
    "routine": "Days and routines",
    "local": "Local talk and place names",
    "everyday": "Everyday talk",
    "automated": "Bots, adverts and copies",
    "own": "Your own",
}
_EACH = {"1 minute": "a minute", "1 hour": "an hour", "1 day": "a day", "1 week": "a week"}
_VERBS = {
    "rename": "renaming",
    "merge": "merging",
    "pin": "pinning",
    "unpin": "unpinning",
    "hide": "hiding",
    "show": "showing",
    "follow": "following",
}


def where_and_when(atlas: Atlas, topic: Topic) -> str:
    """From its first hotspot; before it is tested, or if it has none, from its highest peak."""
    if topic.hotspots:
        more = len(topic.hotspots) - 1
        return hotspot(atlas, topic.hotspots[0]) + f" · and {more} more" * bool(more)
    found, parts = atlas.highlights[topic.id], []
    if topic.kind and topic.section != "unconfirmed":
        return "No hotspot"
    if len(atlas.places) > 1:
        parts.append(
            phrases.listed([atlas.places.names[p] for p in found.places]) or "Across the area"
        )
    if len(atlas.periods) > 1:
        parts.append(
            phrases.stretch(atlas.periods, *found.periods) if found.periods else "throughout"
        )
    return " · ".join(parts)


def hotspot(atlas: Atlas, found: Hotspot) -> str:
    """ "Near Hoboken · 29–31 Oct"."""
    near = "Near " if found.lat is not None and found.place and not found.place[0].isdigit() else ""
    where = near + found.place if found.place else "Across the area" * (len(atlas.places) > 1)
    when = (
        phrases.stretch(atlas.periods, *found.periods)
        if found.periods
        else "throughout" * (len(atlas.periods) > 1)
    )
    return " · ".join(filter(None, (where, when)))


def strength(atlas: Atlas, topic: Topic) -> str:
    """ "3.4 times the usual rate · 715 posts from 286 people"."""
    raised = [phrases.times_usual(found.ratio) for found in topic.hotspots[:1]]
    return " · ".join([*raised, phrases.size(atlas, topic)])


def verdict(atlas: Atlas, topic: Topic) -> list[str]:
    """A sentence for each hotspot, or one that says why there is none."""
    if topic.kind is None:
        return ["Not yet tested for hotspots."]
    if not topic.hotspots:
        return ["No hotspot: chance could explain where and when it appears."]
    return [
        f"{hotspot(atlas, found)}: {phrases.times_usual(found.ratio)}." for found in topic.hotspots
    ]


def quiet(atlas: Atlas, found: QuietPlace) -> str:
    names = phrases.listed([atlas.places.names[place] for place in found.places], 3)
    when = phrases.stretch(atlas.periods, found.first_period, found.last_period)
    still = ", and still quiet" * (found.last_period == len(atlas.periods) - 1)
    length = phrases.duration(atlas.periods.seconds)
    each = _EACH.get(length, f"in {length}")
    heard = phrases.amount(round(found.observed), atlas.unit)
    return f"{names} · {when}{still}: {heard} {each}, not the usual {found.expected:,.0f}"


def reason(atlas: Atlas, why: Reason) -> str:
    """What `auto` chose, and on what evidence."""
    if why.setting == "topics":
        return (
            f"Up to {why.chosen} topics: {phrases.amount(why.confirmed, 'words')} stood out "
            f"in the same place or period for both halves of the {atlas.unit}."
        )
    name = phrases.period_choice if why.setting == "period" else phrases.places_choice
    if len(why.gains) < 2:
        return f"{why.setting.capitalize()}: {name(why.chosen)}, from the posts' number and extent."
    best = max(why.gains.values())
    tried = ", ".join(f"{name(each)} {max(gain, 0) / best:.0%}" for each, gain in why.gains.items())
    return (
        f"{why.setting.capitalize()}: {name(why.chosen)}, the finest at which half of the "
        f"{atlas.unit} still predict the others' words well (against the best: {tried})."
    )


def edit(made: Edit) -> str:
    names = [topic.label for topic in made.topics] or [made.label or ", ".join(made.keywords)]
    return f"{_VERBS[made.action]} {' and '.join(f'“{name}”' for name in names)}"
