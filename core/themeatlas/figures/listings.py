"""What the Posts page shows of a search. All that reads every match is done here, in a job."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from themeatlas.figures import cards, matches, phrases
from themeatlas.pipeline.search import Matches

PAGE = 30
_LISTED, _AUTHORS, _TIMELINE_HEIGHT = 3_000, 200, 120


@dataclass(frozen=True)
class Layout:
    """How the reader wants the matches shown."""

    order: str
    picture: str
    """Either "map", or the weighting of a word cloud."""
    place: str
    period: str
    """The facets to go by: as posted, or as mentioned."""


@dataclass(frozen=True, eq=False)
class Posts:
    found: Matches
    size: int
    headline: str
    listed: np.ndarray
    """The ids of the first matches, in order."""
    first_page: str
    dots: np.ndarray
    cloud: str
    """Empty where the picture is a map."""
    timeline: go.Figure | None

    def page(self, rows: slice) -> str:
        return _page(self.found, self.listed[rows]) if rows.start else self.first_page


@dataclass(frozen=True, eq=False)
class Authors:
    headline: str
    table: pd.DataFrame


def posts(found: Matches, layout: Layout) -> Posts:
    listed = found.first(_LISTED, layout.order)
    mapped = layout.picture == "map" and matches.has_map(found, layout.place)
    weighting = "tfidf" if layout.picture == "map" else layout.picture
    timed = len(found.facets[layout.period].values) > 1
    return Posts(
        found,
        size=len(found),
        headline=matches.headline(found, layout.place),
        listed=listed,
        first_page=_page(found, listed[:PAGE]),
        dots=matches.dots(found) if mapped and layout.place == "place" else np.empty((0, 2)),
        cloud="" if mapped else matches.word_cloud(found, weighting),
        timeline=matches.timeline(found, layout.period, _TIMELINE_HEIGHT) if timed else None,
    )


def authors(found: Matches) -> Authors:
    headline = f"Leading voices of {phrases.amount(len(found), 'posts')}"
    return Authors(headline, matches.author_table(found, _AUTHORS))


def download_label(size: int) -> str:
    return "Download" + f" the first {matches.MAX_DOWNLOAD:,}" * (size > matches.MAX_DOWNLOAD)


def _page(found: Matches, ids: np.ndarray) -> str:
    return cards.posts(matches.about(found, ids))
