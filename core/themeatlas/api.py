"""The package's own functions: each takes what a user would type, and runs the pipeline."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from themeatlas.base.errors import choose
from themeatlas.base.executor import using
from themeatlas.base.progress import Progress, silent
from themeatlas.base.settings import HOTSPOT_TESTS, Filter, Settings, typed_phrases
from themeatlas.base.source import Source
from themeatlas.base.windowing import Windowing
from themeatlas.pipeline.alerts import Alert
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.claims import find_claims
from themeatlas.pipeline.corpus import Corpus, open_corpus
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.stories import Claims
from themeatlas.pipeline.testing import tested
from themeatlas.text.terms import Terms


def load(
    path: str | PathLike[str],
    *more: str | PathLike[str],
    progress: Progress = silent,
    scheduler: str | None = None,
    **options: Any,
) -> Corpus:
    """Read the posts in some files, folders or patterns.

    The options are those of the command line: the columns `text`, `time`, `lat`, `lon`, `place`
    and `author`, which are guessed when left out; `title`, `story` and `sheet`; `timezone`,
    `file_timezone` and `date_order`; and `locate`, `gazetteer` and `boundaries`. `scheduler`, here
    and in `fit` and `claims`, is the address of a Dask cluster to share the work with.
    """
    with using(scheduler):
        return open_corpus(Source(Path(path), more=tuple(map(Path, more)), **options), progress)


def fit(
    posts: Corpus | str | PathLike[str],
    *,
    hotspots: bool | str = True,
    progress: Progress = silent,
    scheduler: str | None = None,
    **settings: Any,
) -> Atlas:
    """Find the topics in a corpus or a file, and test them for hotspots.

    The settings are `places`, `period`, `topics`, `model`, `weighting` and `seed`, spelled as on
    the command line; your own `stop_words`; and a `Filter` as the `scope` to fit on. `hotspots`
    may also be "paper", for the published test.
    """
    asked = Settings(**settings)
    test = hotspots if hotspots and isinstance(hotspots, str) else HOTSPOT_TESTS[0]
    choose("hotspot test", test, HOTSPOT_TESTS)
    with using(scheduler):
        corpus = posts if isinstance(posts, Corpus) else load(posts, progress=progress)
        atlas = fit_corpus(corpus, asked, progress)
    return tested(atlas, test, progress) if hotspots else atlas


def claims(
    posts: Corpus | str | PathLike[str],
    keywords: str | Sequence[str] = (),
    *,
    scope: Filter | None = None,
    cues: Terms | None = None,
    progress: Progress = silent,
    scheduler: str | None = None,
    **windowing: Any,
) -> Claims:
    """Rank the claims to check: one story a keyword, or those of a story column, or those found.

    `windowing` is `window`, `edge_threshold` and `polish_threshold`. `cues` replace the built-in
    lists of the same name.
    """
    how = Windowing(**windowing)
    with using(scheduler):
        corpus = posts if isinstance(posts, Corpus) else load(posts, progress=progress)
        return find_claims(corpus, how, keywords, scope, cues, progress)


def write_report(
    posts: Atlas | str | PathLike[str],
    path: str | PathLike[str],
    *,
    what: str | None = None,
    numbers: Sequence[int] = (),
    notes: str | None = None,
    include: str | Sequence[str] = (),
    progress: Progress = silent,
) -> None:
    """Write a situation report or an export, as the suffix of `path` says.

    An atlas is reported as it stands; a file, with its project if it has one. `what` chooses the
    table, shapes or figure, and `numbers` a figure's topics or claims, counted from one. Personal
    details are left out unless you `include` "accounts", "points", "contacts" or "columns".
    """
    from themeatlas.report import opening
    from themeatlas.workspace.setups import Setup

    given = posts if isinstance(posts, Atlas) else Setup(Source(Path(posts)))
    opening.write_from(given, None, Path(path), what, numbers, notes, include, progress)


def replay(
    posts: Corpus | str | PathLike[str],
    *,
    start: str = "",
    watch: str | Sequence[str] = (),
    false_alerts: float = 1.0,
    steps: int = 60,
    progress: Progress = silent,
) -> list[Alert]:
    """The alerts that these posts would have raised as they arrived, as each last stood.

    The posts before `start` are the past. The rest come in so many `steps`, between which topics,
    claims and silences are sought.
    """
    from themeatlas.live.plans import Plan
    from themeatlas.live.unattended import replayed

    source = posts.source if isinstance(posts, Corpus) else Source(Path(posts))
    plan = Plan(source, start=start, watch=typed_phrases(watch), false_alerts=false_alerts)
    return replayed(plan.checked(), progress, steps)[0]
