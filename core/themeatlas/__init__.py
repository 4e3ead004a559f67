"""Find what people are talking about, where and when, in geotagged posts and reports."""

from os import PathLike
from pathlib import Path
from typing import Any

from themeatlas.base.errors import AtlasError, Cancelled
from themeatlas.base.progress import Progress, silent
from themeatlas.base.settings import Area, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.patterns.scan import Cluster, space_time_scan
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus, open_corpus
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.results import Hotspot, Topic
from themeatlas.pipeline.testing import tested
from themeatlas.rumors.subtopics import subtopics

__all__ = [
    "Area",
    "Atlas",
    "AtlasError",
    "Cancelled",
    "Cluster",
    "Corpus",
    "Filter",
    "Hotspot",
    "Topic",
    "fit",
    "load",
    "space_time_scan",
    "subtopics",
]


def load(path: str | PathLike[str], *, progress: Progress = silent, **options: Any) -> Corpus:
    """Read a CSV or Parquet file of posts.

    The options are the columns `text`, `time`, `lat`, `lon`, `place` and `author`, which are
    guessed when left out, and `timezone`, `file_timezone` and `date_order`.
    """
    return open_corpus(Source(Path(path), **options), progress)


def fit(
    posts: Corpus | str | PathLike[str],
    *,
    hotspots: bool | str = True,
    progress: Progress = silent,
    **settings: Any,
) -> Atlas:
    """Find the topics in a corpus or a file, and test them for hotspots.

    The settings are `places`, `period`, `topics`, `model`, `weighting` and `seed`, spelled as on
    the command line; your own `stop_words`; and a `Filter` as the `scope` to fit on. `hotspots`
    may also be "paper", for the published test.
    """
    asked = Settings(**settings)
    corpus = posts if isinstance(posts, Corpus) else load(posts, progress=progress)
    atlas = fit_corpus(corpus, asked, progress)
    return (
        tested(atlas, hotspots if isinstance(hotspots, str) else "voices", progress)
        if hotspots
        else atlas
    )
