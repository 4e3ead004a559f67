"""Loaded posts played back as if they were arriving, into a project of their own."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from themeatlas.base.errors import AtlasError
from themeatlas.base.partitions import OWN, fetch
from themeatlas.base.source import Source
from themeatlas.ingest.arrivals import as_batch
from themeatlas.live.intake import start_project
from themeatlas.pipeline.corpus import Corpus
from themeatlas.workspace import projects

SPEEDS = (1, 10, 60, 600, 3_600, 21_600)
_FIRST_POSTS, _AT_ONCE = 100, 50_000


class Replay:
    """The project holds only the posts up to the clock, so nothing that reads it can peek ahead."""

    def __init__(
        self, corpus: Corpus, name: str, start: pd.Timestamp | None = None, origin: str = ""
    ) -> None:
        """The posts before `start`, or else the first hundred, are the past that it opens on."""
        marks = corpus.marks
        dated = np.flatnonzero(marks.dated)
        self.corpus, self._order = corpus, dated[np.argsort(marks.time[dated], kind="stable")]
        self._times = marks.time[self._order]
        if not len(dated) or self._times[0] == self._times[-1]:
            raise AtlasError("A replay needs posts with different times. Check the time column.")
        if start is None:
            self.clock = float(self._times[min(_FIRST_POSTS, len(dated) // 10)] - 1)
        else:
            start = start if start.tz else start.tz_localize(corpus.zone, True, "shift_forward")
            self.clock = start.timestamp()
        if self.clock >= self._times[-1]:
            raise AtlasError("No post comes after that start. Choose an earlier one.")
        self.clock = max(self.clock, float(self._times[0]))
        self._sent = int(self._times.searchsorted(self.clock, "right"))
        # A mark of its own, or a second drill on the same posts would resume the first.
        past = self._batch(0, self._sent).replace_schema_metadata({"drill": secrets.token_hex(8)})
        self.project = start_project(
            past, f"Drill: {name}", self._source, [("replay", "origin", origin)]
        )

    @property
    def left(self) -> int:
        """How many posts are still to come."""
        return len(self._order) - self._sent

    @property
    def fraction(self) -> float:
        return self._sent / len(self._order)

    def ids(self, posts: Sequence[int]) -> tuple[int, ...]:
        """What some of the project's posts are numbered in the corpus that is replayed."""
        return tuple(self._order[list(posts)].tolist())

    def advance(self, seconds: float) -> None:
        """Move the clock on, and add the posts that it passes."""
        self.clock = min(self.clock + seconds, float(self._times[-1]))
        due = int(self._times.searchsorted(self.clock, "right"))
        while (first := self._sent) < due:
            end = min(first + _AT_ONCE, due)
            projects.append(self.project, self._batch(first, end))
            self._sent = end

    def advance_by_posts(self, posts: int) -> None:
        self.advance(self._times[min(self._sent + posts, len(self._order)) - 1] - self.clock)

    @cached_property
    def _source(self) -> Source:
        return replace(self.corpus.source, timezone=self.corpus.zone)

    def _batch(self, first: int, end: int) -> pa.Table:
        """The posts as they were read, so that they are located again without the later ones."""
        imported = self.corpus.imported
        columns = ["time", "lat", "lon", *(OWN + name for name in imported.columns)]
        return as_batch(fetch(imported.partitions, self._order[first:end], columns), imported.roles)
