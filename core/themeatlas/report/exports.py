"""Every file that a situation can become. The suffix says what kind, and `what` which one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from themeatlas.base.errors import AtlasError
from themeatlas.base.progress import Progress
from themeatlas.figures import cards, maps, matches, sheets
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic
from themeatlas.pipeline.testing import tested
from themeatlas.report import changes, shapes
from themeatlas.report.situation import MAX_NOTES, Situation
from themeatlas.report.tables import TABLES
from themeatlas.workspace.records import Summary

_FIGURES = "map", "life-cycles", "diversity", "cloud"
CONTENTS: Mapping[str, tuple[str, ...]] = {
    ".html": ("report",),
    ".xlsx": ("tables", *TABLES),
    ".csv": tuple(TABLES),
    ".geojson": ("hotspots", "cells"),
    ".png": _FIGURES,
    ".svg": _FIGURES,
}
"""What each kind of file can hold. The first is the default."""
MAX_PANELS = 24
_PANELS = {"map": MAX_PANELS, "life-cycles": 8, "diversity": 4, "cloud": 12}
_ON_REQUEST = "cells", "posts"
"""The long tables, which a workbook of all the others does without."""


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes
    summary: Summary | None
    """Of a report: to be remembered once someone has taken it."""


def content_of(suffix: str, what: str | None) -> str:
    """Refuses a file that cannot be made, before any work is done."""
    if suffix not in CONTENTS:
        raise AtlasError(f"The name of the file to write must end in one of: {', '.join(CONTENTS)}")
    if what and what not in CONTENTS[suffix]:
        offered = ", ".join(CONTENTS[suffix])
        raise AtlasError(f"A {suffix} file cannot hold '{what}'. Use one of: {offered}.")
    return what or CONTENTS[suffix][0]


def export(
    situation: Situation, suffix: str, what: str | None = None, numbers: Sequence[int] = ()
) -> bytes:
    """`numbers` choose a figure's topics or claims, counted from one."""
    what = content_of(suffix, what)
    if numbers and CONTENTS[suffix] is not _FIGURES:
        raise AtlasError("Only a figure can be limited to some topics or claims.")
    if len(situation.notes) > MAX_NOTES:
        raise AtlasError(f"Handover notes can have at most {MAX_NOTES:,} characters.")
    if suffix == ".html":
        from themeatlas.report import document  # matplotlib takes a while to load

        return document.html(situation)
    if what in ("tables", "claims", "diversity") and len(situation.unmasked.tally):
        _need_claims(situation)
    if suffix == ".geojson":
        _need_map(situation.atlas)
        return shapes.cells(situation) if what == "cells" else shapes.hotspots(situation)
    if suffix in (".png", ".svg"):
        return _figure(situation, suffix[1:], what, numbers)
    names = [name for name in TABLES if name not in _ON_REQUEST] if what == "tables" else [what]
    found = {name: TABLES[name](situation) for name in names}
    about = [*situation.about, *remarks(situation, what)]
    if suffix == ".csv":
        return sheets.csv_bytes(found[what], " · ".join(about))
    return sheets.excel_bytes(found, about)


def download(situation: Situation, suffix: str, what: str, progress: Progress) -> Download:
    """For a page, whose topics may not have been tested yet."""
    atlas = tested(situation.unmasked, situation.test, progress)
    situation = replace(situation, unmasked=atlas, progress=progress)
    made = situation.local_time
    content = export(situation, suffix, what)
    summary = changes.summarize(situation) if suffix == ".html" else None
    return Download(f"{what}-{made:%Y-%m-%d-%H%M}{suffix}", content, summary)


def remarks(situation: Situation, what: str | None) -> list[str]:
    cut = what == "posts" and len(situation.atlas.tally) > matches.MAX_DOWNLOAD
    return [f"Only the latest {matches.MAX_DOWNLOAD:,} posts are listed."] * cut


def check_target(path: Path, what: str | None, inputs: Sequence[Path] = ()) -> None:
    content_of(path.suffix.lower(), what)
    if not path.parent.is_dir():
        raise AtlasError(f"There is no folder {path.parent} to write {path.name} in.")
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise AtlasError(f"{path.name} is one of the files being read. Choose another name.")


def write(
    situation: Situation, path: Path, what: str | None = None, numbers: Sequence[int] = ()
) -> None:
    """A report that has been written is the one that the next is compared with."""
    suffix = path.suffix.lower()
    content = export(situation, suffix, what, numbers)
    try:
        path.write_bytes(content)
    except OSError as error:
        raise AtlasError(f"Cannot write {path}: {error.strerror}.") from None
    if suffix == ".html" and situation.project:
        changes.remember(situation.project, changes.summarize(situation))


def _need_claims(situation: Situation) -> None:
    """An empty table would say that there are none."""
    if isinstance(situation.sought_claims, str):
        raise AtlasError(situation.sought_claims)


def _need_map(atlas: Atlas) -> None:
    if not maps.has_map(atlas):
        raise AtlasError("No place has coordinates, so there is nothing to map. Export a table.")


def _figure(situation: Situation, kind: str, what: str, numbers: Sequence[int]) -> bytes:
    from themeatlas.report import canvas, paper_map, plots

    atlas = situation.atlas
    if len(numbers) > MAX_PANELS:
        raise AtlasError(f"A figure can show at most {MAX_PANELS} topics or claims.")
    if what in ("life-cycles", "diversity") and not len(atlas.corpus.span):
        raise AtlasError("No post has a time, so there is no curve to draw.")
    if what == "diversity":
        leading = (situation.claims_to_check or situation.claims)[: _PANELS[what]]
        claims = _picked(situation.claims, numbers, "claim") or leading
        if not (claims := [claim for claim in claims if len(claim.story.windows)]):
            raise AtlasError("There is no claim with dated posts to draw.")
        draw = partial(plots.diversities, situation=situation, claims=claims)
    elif what == "map":
        _need_map(atlas)
        draw = partial(paper_map.draw, atlas=atlas, topics=_topics(situation, what, numbers))
    elif not (topics := _topics(situation, what, numbers)):
        raise AtlasError(cards.why_no_topics(atlas))
    elif what == "cloud":
        draw = partial(plots.word_clouds, topics=topics)
    else:
        draw = partial(plots.life_cycles, atlas=atlas, topics=topics)
    return canvas.render(draw, kind, " · ".join(situation.about))


def _topics(situation: Situation, what: str, numbers: Sequence[int]) -> list[Topic]:
    return _picked(situation.atlas.topics, numbers, "topic") or situation.leading[: _PANELS[what]]


def _picked(items: Sequence, numbers: Sequence[int], name: str) -> list:
    for number in numbers:
        if not 1 <= number <= len(items):
            raise AtlasError(f"There is no {name} {number}. There are {len(items):,}.")
    return [items[number - 1] for number in dict.fromkeys(numbers)]
