"""The settings, digest and command that give a report again. No folder is ever named."""

import shlex
from collections.abc import Callable
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

from themeatlas.base.settings import HOTSPOT_TESTS, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.figures import findings, phrases, printouts
from themeatlas.report.situation import Situation
from themeatlas.workspace import projects, store
from themeatlas.workspace.copies import Files

_NOT_OPTIONS = ("path", "more", "find_boundaries", "scope")
_LISTED_EDITS = 10


def facts(situation: Situation) -> dict[str, str]:
    atlas, label = situation.atlas, situation.privacy.label
    settings, edits = atlas.settings, store.edits(situation.project) if situation.project else []
    topics = phrases.amount(sum(topic.group != "own" for topic in atlas.topics), "topics")
    test = f"hotspot test “{situation.test}”"
    found = {
        "Data": phrases.coverage(atlas),
        "Digest": f"{Files.of(atlas.corpus.source).identity} (XXH3-128)",
        "Remarks": " ".join(printouts.remarks(atlas)),
        "Method": f"{phrases.method(settings)}; {topics}; seed {settings.seed}; {test}",
        "Edits": phrases.listed([label(findings.edit(made)) for made in edits], _LISTED_EDITS),
        "Release": f"Theme Atlas {version('themeatlas')}",
    }
    return {name: fact for name, fact in found.items() if fact}


def command(situation: Situation) -> str:
    """Posts that arrived later exist only in their project, which then stands for the files."""
    atlas, privacy = situation.unmasked, situation.privacy
    source = atlas.corpus.source
    if situation.project and projects.batches(situation.project):
        words = ["--project", situation.project[: projects.SHORT_ID]]
    else:
        names = (path.name for path in (source.path, *source.more))
        words = [*(f"./{name}" if name[:1] == "-" else name for name in names), *_options(source)]
    words += _options(atlas.asked, privacy.label)
    words += _narrowing(privacy.filter(situation.wanted))
    words += ["--refit"] * bool(atlas.asked.scope and not atlas.filter)
    words += ["--hotspot-test", situation.test] * (situation.test != HOTSPOT_TESTS[0])
    words += ["--include", ",".join(sorted(situation.include))] * bool(situation.include)
    return shlex.join(["themeatlas", "report", *words, "-o", "report.html"])


def _options(given: Source | Settings, masked: Callable[[str], str] = str) -> list[str]:
    """Each field that is not at its default, as the option of the same name."""
    words: list[str] = []
    for part in fields(given):
        value = getattr(given, part.name)
        if part.name in _NOT_OPTIONS or value == part.default:
            continue
        option = "--story-column" if part.name == "story" else f"--{part.name.replace('_', '-')}"
        if value is True:
            words.append(option)
        elif isinstance(value, tuple):
            for terms in value if part.name == "seed_words" else [value]:
                words += [option, ",".join(map(masked, terms))]
        else:
            words += [option, value.name if isinstance(value, Path) else str(value)]
    return words


def _narrowing(wanted: Filter) -> list[str]:
    words = [word for keyword in wanted.keywords for word in ("--keyword", keyword)]
    for option, day in (("--first-day", wanted.first_day), ("--last-day", wanted.last_day)):
        words += [option, day.isoformat()] if day else []
    words += ["--last-hours", f"{wanted.last_hours:g}"] if wanted.last_hours else []
    if area := wanted.area:
        words += ["--near", *(f"{number:.7g}" for number in (area.lat, area.lon, area.km))]
    for column, values in wanted.columns:
        words += [word for value in values for word in ("--where", f"{column}={value}")]
    return words
