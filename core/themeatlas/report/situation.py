"""All that a report or an export is made from, with what is personal already taken out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import pandas as pd

from themeatlas.base.errors import AtlasError
from themeatlas.base.progress import Progress, silent
from themeatlas.base.settings import HOTSPOT_TESTS, Filter
from themeatlas.base.windowing import Windowing
from themeatlas.figures import alerts as wording
from themeatlas.figures import cards, phrases
from themeatlas.figures.privacy import Privacy
from themeatlas.figures.urgent import Queue
from themeatlas.pipeline.alerts import SCANNED
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.claims import find_claims
from themeatlas.pipeline.results import Topic
from themeatlas.pipeline.stories import Claims, Story
from themeatlas.pipeline.urgent import in_atlas, urgent_reports
from themeatlas.pipeline.verdicts import Mark, marks_for
from themeatlas.workspace import alerting, store

HANDOVER = "handover", "notes"
"""The kind and key of the record that holds a project's handover notes."""
MAX_NOTES = 20_000
_ALERTS = 12


@dataclass(frozen=True)
class AlertRow:
    """An alert, already in the reader's words."""

    what: str
    where: str
    since: str
    unusual: str
    note: str | None = None
    """What it was acknowledged with, which may be ""; None until it is."""


@dataclass(frozen=True)
class Claim:
    """A story, and what staff made of it."""

    story: Story
    mark: Mark
    unmasked: Story


@dataclass(frozen=True, eq=False)
class Situation:
    unmasked: Atlas
    """For counting and comparing. What is shown comes from `atlas`."""
    project: str = ""
    """The id of the project whose marks, word lists and earlier reports are used."""
    include: frozenset[str] = frozenset()
    notes: str = ""
    test: str = HOTSPOT_TESTS[0]
    progress: Progress = silent
    made: datetime = field(default_factory=lambda: datetime.now(UTC))

    @cached_property
    def privacy(self) -> Privacy:
        return Privacy(self.unmasked.corpus, self.include)

    @cached_property
    def atlas(self) -> Atlas:
        return self.privacy.atlas(self.unmasked)

    @property
    def local_time(self) -> pd.Timestamp:
        """When it was made, in the display zone."""
        return pd.Timestamp(self.made).tz_convert(self.unmasked.corpus.zone)

    @property
    def wanted(self) -> Filter:
        return self.unmasked.in_force

    @property
    def conditions(self) -> str:
        return phrases.conditions(self.privacy.filter(self.wanted))

    @property
    def about(self) -> list[str]:
        """What goes with every export, so that it can be understood on its own."""
        only = [f"Only posts: {self.conditions}"] * bool(self.wanted)
        return [phrases.coverage(self.atlas), *only, self.privacy.notice]

    def records(self, kind: str) -> Mapping[str, Any]:
        return store.records(self.project, kind) if self.project else {}

    @cached_property
    def alerts(self) -> list[AlertRow] | None:
        """The first open ones, and all with a note. None where nothing is watching."""
        if not alerting.is_live(self.project):
            return None
        corpus, listed = self.unmasked.corpus, alerting.listed(self.project, self.unmasked)
        # The other kinds have sections of their own, unless someone has left a note.
        listed = [each for each in listed if each.alert.kind in SCANNED or each.note]
        waiting = [each for each in listed if each.note is None]
        return [
            AlertRow(
                wording.what(each.alert),
                wording.where(each.alert),
                wording.when(each.alert.since, corpus.zone),
                wording.unusual(each.alert, corpus.unit),
                each.note,
            )
            for each in waiting[:_ALERTS] + [each for each in listed if each.note]
        ]

    @cached_property
    def events(self) -> list[Topic]:
        return self.atlas.sections()["event"] if cards.can_have_events(self.atlas) else []

    @property
    def leading(self) -> list[Topic]:
        """The events or, if there are none, what the posts are about."""
        return self.events or self.atlas.notable

    @cached_property
    def urgent(self) -> Queue:
        """Unmasked."""
        self.progress("Looking for urgent reports", 0.1)
        found = urgent_reports(self.unmasked.corpus, self.records("urgent"))
        return Queue.of(in_atlas(found, self.unmasked), self.records("handled").keys())

    @cached_property
    def sought_claims(self) -> Claims | str:
        """Or why they could not be sought. The rest of a report must not fail for that."""
        how, cues = Windowing(**self.records("windowing")), self.records("cues")
        try:
            return find_claims(self.unmasked.corpus, how, (), self.wanted, cues, self.progress)
        except AtlasError as error:
            return str(error)

    @property
    def found_claims(self) -> Claims | None:
        return None if isinstance(self.sought_claims, str) else self.sought_claims

    @cached_property
    def claims(self) -> list[Claim]:
        """Highest score first."""
        stories = self.found_claims.stories if self.found_claims else ()
        return list(map(self._claim, stories, marks_for(stories, self.records("verdicts"))))

    @property
    def claims_to_check(self) -> list[Claim]:
        """Those that are pressing or that staff have marked; the undecided first."""
        chosen = (c for c in self.claims if c.story.pressing or c.mark.verdict or c.mark.note)
        return sorted(chosen, key=lambda c: (c.mark.verdict == "dismissed", bool(c.mark.verdict)))

    def _claim(self, story: Story, mark: Mark) -> Claim:
        wording = self.privacy.text(story.wording)
        name = wording if story.name == story.wording else self.privacy.label(story.name)
        mark = replace(mark, note=self.privacy.text(mark.note))
        return Claim(replace(story, name=name, wording=wording, words=()), mark, story)
