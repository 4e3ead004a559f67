"""The claims to check, and everything that can be asked about them."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from themeatlas.base.errors import choose
from themeatlas.base.progress import Progress, silent
from themeatlas.base.spans import flagged
from themeatlas.base.windowing import Windowing
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.curves import Curve, curve_of
from themeatlas.pipeline.streams import Timeline
from themeatlas.rumors.diversity import Growth, growth
from themeatlas.rumors.stream import Stance

_PRESSING = 45


@dataclass(frozen=True, eq=False)
class Story:
    """A claim and the posts that repeat, question or deny it."""

    name: str
    """Its keyword, its value in the story column, or else its `wording`."""
    wording: str
    """The claim as its most typical post puts it."""
    words: tuple[str, ...]
    score: float
    """From 0 to 100: higher, check sooner. It does not say that the claim is false."""
    stage: str
    posts: int
    voices: int
    """Automated ones are counted neither here nor below."""
    claiming: int
    questioning: int
    denying: int
    doubting: int
    hearsay: float
    """The part of its copies that cite an unnamed source or ask to be passed on."""
    routine: float
    """The part of its posts that come from automated accounts, or copy these."""
    copying: float
    """How far its diversity lies below what its volume predicts, from 0 to 1."""
    burst: float
    """How many times faster its copies came than posts at large."""
    windows: pd.DataFrame = field(repr=False)
    rows: np.ndarray = field(repr=False)
    stance: np.ndarray = field(repr=False)

    @property
    def pressing(self) -> bool:
        """Whether it deserves a hurried reader's eye. Copying alone never takes it so far."""
        return self.score >= _PRESSING

    @property
    def growth(self) -> Growth | None:
        return growth(*self.windows[["posts", "subtopics"]].to_numpy().T)

    def taking(self, stance: Stance) -> np.ndarray:
        return self.rows[self.stance == stance]

    @property
    def after_denial(self) -> np.ndarray:
        """The copies that were posted after the first denial."""
        claims, denials = self.taking(Stance.CLAIM), self.taking(Stance.DENIAL)
        return claims[claims > denials[0]] if len(denials) else claims[:0]


@dataclass(frozen=True, eq=False, repr=False)
class Claims:
    timeline: Timeline
    asked: Windowing
    baseline: Curve
    """Of all the posts. The stories' `windows` are its windows."""
    stories: tuple[Story, ...]
    """Highest score first."""
    keywords: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Claims: {len(self.stories)} stories in {len(self.timeline.posts):,} posts>"

    @property
    def notes(self) -> list[str]:
        """What a reader of the stories alone would otherwise miss."""
        named = {story.name for story in self.stories}
        notes = [f"No post holds “{word}”." for word in self.keywords if word not in named]
        if undated := len(self.timeline.posts) - self.timeline.dated:
            notes.append(f"Posts with no time, counted in stories but in no window: {undated:,}.")
        if not self.baseline.found.settled:
            notes.append("Polishing did not settle in every window; its last pass is counted.")
        return notes

    def curve(self, story: Story) -> Curve:
        """In the baseline's windows."""
        return self._beside(story.name, story.rows, silent)

    @lru_cache(maxsize=8)  # noqa: B019
    def close_up(self, story: Story) -> Curve:
        """A story on its own, in windows that suit it unless a length was asked for."""
        return curve_of(story.name, self.timeline, story.rows, self.asked)

    def keyword_curve(self, keyword: str, progress: Progress = silent) -> Curve:
        """In the baseline's windows."""
        return self._beside(keyword, self.timeline.holding(keyword), progress)

    def topic_curve(self, atlas: Atlas, topic: int, progress: Progress = silent) -> Curve:
        """A topic's posts and their copies, in the baseline's windows."""
        about = flagged(atlas.members(topic), len(atlas.corpus))
        rows = np.flatnonzero(about[atlas.corpus.voices.original[self.timeline.posts]])
        return self._beside(atlas.topics[topic].label, rows, progress)

    def posts(self, story: Story, stance: str | None = None, limit: int = 50) -> pd.DataFrame:
        """A story's first posts: all, or its "claim", "question", "denial" or "other" ones."""
        rows = story.rows if stance is None else story.taking(_named(stance))
        return self.timeline.table(rows[:limit])

    def ids(self, rows: np.ndarray) -> np.ndarray:
        """The posts in some of a story's rows."""
        return self.timeline.posts[rows]

    def variants(self, story: Story, stance: str = "claim", limit: int = 20) -> pd.DataFrame:
        """The first post of each wording, most repeated first, with its number of posts."""
        rows = story.taking(_named(stance))
        original = self.timeline.corpus.voices.original[self.timeline.sources(rows)]
        _, first, size = np.unique(original, return_index=True, return_counts=True)
        order = np.lexsort((first, -size))[:limit]
        return self.timeline.table(rows[first[order]]).assign(size=size[order])

    def _beside(self, name: str, rows: np.ndarray, progress: Progress) -> Curve:
        how = replace(self.asked, window=self.baseline.window)
        return curve_of(name, self.timeline, rows, how, progress)


def _named(stance: str) -> Stance:
    choose("stance", stance.lower(), tuple(each.name.lower() for each in Stance))
    return Stance[stance.upper()]
