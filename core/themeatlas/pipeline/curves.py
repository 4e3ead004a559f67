"""Volume and diversity over time, for any set of posts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from themeatlas.base.progress import Progress, silent
from themeatlas.base.windowing import Windowing
from themeatlas.pipeline.streams import Timeline
from themeatlas.pooling.periods import Periods
from themeatlas.rumors import diversity
from themeatlas.rumors.diversity import Growth, Windowed
from themeatlas.rumors.typical import most_typical


@dataclass(frozen=True, eq=False, repr=False)
class Curve:
    name: str
    timeline: Timeline
    rows: np.ndarray
    window: str
    periods: Periods
    found: Windowed
    """Its rows are positions in `rows`."""

    def __repr__(self) -> str:
        return f"<Curve of {self.name!r}: {len(self.windows):,} windows of {self.window}>"

    @cached_property
    def windows(self) -> pd.DataFrame:
        """The `start`, `posts` and `subtopics` of each window that has posts, by its number."""
        counts = np.bincount(self.periods.post_period), self.found.diversity
        table = pd.DataFrame(dict(zip(("posts", "subtopics"), counts, strict=True)))
        table = table[: len(self.periods)].loc[lambda rows: rows["posts"] > 0]
        table.insert(0, "start", self.periods.starts[table.index])
        return table

    @cached_property
    def growth(self) -> Growth | None:
        return diversity.growth(*self.windows[["posts", "subtopics"]].to_numpy().T)

    def comparable(self, other: "Curve") -> bool:
        """Whether both have slopes, and at volumes near enough for these to be compared."""
        if not (self.growth and other.growth):
            return False
        low, high = sorted(curve.windows["posts"].max() for curve in (self, other))
        return high < diversity.MAX_VOLUME_RATIO * low

    def ids(self, window: int) -> np.ndarray:
        return self.timeline.posts[self.rows[self.periods.post_period == window]]

    def subtopics(self, window: int, limit: int = 30) -> pd.DataFrame:
        """A typical post of each of a window's subtopics, largest first, with its `size`."""
        found = self.found
        inside = np.flatnonzero(found.window == window)
        sizes = found.starts[inside + 1] - found.starts[inside]
        largest = np.argsort(-sizes, kind="stable")[:limit]
        members = (
            self.rows[found.rows[found.starts[at] : found.starts[at + 1]]] for at in inside[largest]
        )
        typical = [rows[most_typical(self.timeline.words, rows)] for rows in members]
        return self.timeline.table(np.array(typical, int)).assign(size=sizes[largest])


def curve_of(
    name: str, timeline: Timeline, rows: np.ndarray, how: Windowing, progress: Progress = silent
) -> Curve:
    rows = rows[rows < timeline.dated]
    window = diversity.suited_window(timeline.time[rows]) if how.window == "auto" else how.window
    periods = timeline.windows(window, rows)
    found = diversity.subtopics_by_window(timeline.words[rows], periods.post_period, how, progress)
    return Curve(name, timeline, rows, window, periods, found)
