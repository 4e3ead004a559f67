"""Results as the command line prints them."""

from dataclasses import asdict
from math import isnan

from themeatlas.figures import findings, phrases
from themeatlas.ingest.report import ImportReport
from themeatlas.patterns.quiet import QuietPlace
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.labels import categories
from themeatlas.pipeline.results import Hotspot, Topic


def printable(text: str) -> str:
    """Text from a file, made unable to steer a terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def report_text(report: ImportReport) -> str:
    lines = [
        f"{name:<9}{getattr(report, name):,}" for name in ("rows", "posts", "located", "dated")
    ]
    if report.start:
        lines.append(f"{'times':<9}{report.start} to {report.end} ({report.timezone})")
    lines += ["", *(f"{role:<9}column '{name}'" for role, name in report.columns.items()), ""]
    return printable(
        "\n".join([*lines, *map(phrases.problem, report.problems), *report.notes]).rstrip()
    )


def topics_text(atlas: Atlas) -> str:
    lines = [phrases.coverage(atlas), phrases.method(atlas.settings)]
    lines += [f"Gone quiet: {findings.quiet(atlas, found)}" for found in atlas.quiet_places]
    for section, topics in atlas.sections().items():
        lines += ["", "Events" if section == "event" else findings.SECTIONS[section]] * bool(topics)
        for topic in topics:
            facts = findings.where_and_when(atlas, topic), findings.strength(atlas, topic)
            lines += [
                f"{topic.id + 1:>3}  {' '.join(topic.words[:10])}",
                f"     {' · '.join(filter(None, facts))}",
            ]
    return printable("\n".join(lines))


def topics_json(atlas: Atlas) -> dict:
    chosen = ("places", "period", "topics", "model", "weighting", "seed")
    return {
        "settings": {name: getattr(atlas.settings, name) for name in chosen},
        "reasons": [findings.reason(atlas, why) for why in atlas.reasons],
        "timezone": atlas.corpus.zone,
        "notes": remarks(atlas),
        "topics": [_topic(atlas, topic) for topic in atlas.topics],
        "quiet_places": [_quiet(atlas, found) for found in atlas.quiet_places],
    }


def _topic(atlas: Atlas, topic: Topic) -> dict:
    found = {
        name: getattr(topic, name) for name in ("id", "label", "group", "words", "posts", "people")
    }
    found["category"] = categories(atlas)[topic.id]
    found["weights"] = [round(weight, 5) for weight in topic.weights]
    if topic.kind:
        found |= {name: getattr(topic, name) for name in ("kind", "p_value", "deviation")}
        found["hotspots"] = [_hotspot(atlas, hotspot) for hotspot in topic.hotspots]
    return found


def _hotspot(atlas: Atlas, hotspot: Hotspot) -> dict:
    found: dict = asdict(hotspot) | {
        "places": [atlas.places.names[place] for place in hotspot.places]
    }
    del found["periods"]
    return found | {end: found[end] and found[end].isoformat() for end in ("start", "end")}


def _quiet(atlas: Atlas, quiet: QuietPlace) -> dict:
    places = atlas.places
    start, end = atlas.periods.bounds(quiet.first_period, quiet.last_period)
    middle = {axis: getattr(places, axis)[list(quiet.places)][0] for axis in ("lat", "lon")}
    return {
        "places": [places.names[place] for place in quiet.places],
        **{
            axis: None if isnan(value) else round(float(value), 4) for axis, value in middle.items()
        },
        "start": start.isoformat(),
        "end": end.isoformat(),
        "observed": round(quiet.observed, 1),
        "expected": round(quiet.expected, 1),
    }


def remarks(atlas: Atlas) -> list[str]:
    """What a reader of the topics alone would otherwise miss."""
    return [*problems(atlas.corpus), *atlas.notes]


def problems(corpus: Corpus) -> list[str]:
    harmless = ("empty", "no_point", "zero_point", "no_time")
    return [phrases.problem(p) for p in corpus.imported.problems if p.kind not in harmless]
