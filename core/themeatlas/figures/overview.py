"""Which topics the Overview lists at once, and which it folds away."""

from dataclasses import dataclass

from themeatlas.figures import cards, findings
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic

_FIRST = 12


@dataclass(frozen=True)
class Fold:
    title: str
    topics: list[Topic]
    is_open: bool = False


@dataclass(frozen=True)
class Overview:
    notice: str
    """Why there are no events, if there are none."""
    first: list[Topic]
    folds: list[Fold]
    mapped: list[Topic]


def overview(atlas: Atlas) -> Overview:
    sections = atlas.sections()
    leading, more = sections.pop("event"), "More events"
    notice, mapped = "" if leading else cards.why_no_events(atlas), leading or atlas.notable
    if not cards.can_have_events(atlas):
        leading, more = leading + sections.pop("everyday"), "More topics"
    folds = [Fold(more, leading[_FIRST:])] if len(leading) > _FIRST else []
    for number, section in enumerate(name for name in sections if sections[name]):
        # In a small file real needs may lack the numbers for a hotspot, and must not be hidden.
        wanted = len(leading) < _FIRST if section == "unconfirmed" else not leading
        folds.append(Fold(findings.SECTIONS[section], sections[section], wanted and not number))
    return Overview(notice, leading[:_FIRST], folds, mapped)
