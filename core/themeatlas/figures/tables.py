"""Tables and lists for pages and downloads."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from themeatlas.figures import findings, phrases
from themeatlas.figures.privacy import Privacy
from themeatlas.geo.swaps import SWAPPED
from themeatlas.ingest.rejects import rejected_rows
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.results import Topic


def report_lines(corpus: Corpus, with_copies: bool, feeds: Sequence[str] = ()) -> list[str]:
    """What became of the file's rows, in sentences. Live `feeds` speak for their own."""
    report = corpus.report
    lines = [*map(phrases.problem, report.problems), *feeds, *report.notes]
    if report.rows == report.posts and not feeds:
        lines.insert(0, "Every row became a post.")
    if with_copies and (copies := len(corpus) - len(corpus.voices.posts)):
        lines.append(f"Reposts and copies, counted once with their originals: {copies:,}.")
    return lines


def left_out(corpus: Corpus) -> int:
    return corpus.report.rows - corpus.report.posts


def left_out_rows(privacy: Privacy) -> pd.DataFrame:
    """The rows that did not become posts, each with its file, number and reason.

    Their cells may lie under the wrong headings, so they come only when everything is asked for.
    """
    rows = rejected_rows(privacy.corpus.imported.partitions)
    return rows if privacy.shows_all else rows.filter(["File", "Row", "Reason"])


def looks_swapped(corpus: Corpus) -> bool:
    """Whether to offer to exchange the columns of latitude and longitude."""
    named = any(flaw.kind == "swapped_point" for flaw in corpus.report.problems)
    apart = corpus.roles.get("lat") != corpus.roles.get("lon")
    return apart and (named or SWAPPED in corpus.report.notes)


def asks_date_order(trouble: str) -> bool:
    return "the date order" in trouble


def first_posts(corpus: Corpus, count: int = 5) -> pd.DataFrame:
    """What was made of the first rows, to hold against the file."""
    posts = np.arange(min(count, len(corpus)))
    table = corpus.table(posts)
    if "time" in table:
        table["time"] = table["time"].dt.strftime("%d %b %Y, %H:%M %Z").fillna("")
    for name, degrees in (("latitude", corpus.marks.lat), ("longitude", corpus.marks.lon)):
        table[name] = ["" if np.isnan(value) else f"{value:.4f}" for value in degrees[posts]]
    shown = [name for name in ("time", "latitude", "longitude", "author", "text") if name in table]
    return table[shown].rename(columns=str.capitalize)


def files_read(files: Sequence[str]) -> str:
    names = ", ".join(files[:8]) + ", …" * (len(files) > 8)
    return f"{len(files):,} files are read as one: {names}"


def rises(atlas: Atlas, found: pd.DataFrame) -> pd.DataFrame:
    names = phrases.period_names(atlas.periods)
    when = [names[period] for period in found["period"]]
    return pd.DataFrame(
        {"Place": found.index, "Rose": when, "Then": phrases.shares(found, atlas.unit)}
    )


def hotspots(atlas: Atlas, topic: Topic) -> pd.DataFrame:
    """A column for each hotspot."""
    table = {
        f"{number}. {findings.hotspot(atlas, found)}": {
            "Observed": f"{found.observed:,}",
            "Expected": f"{found.expected:,.1f}",
            "Its posts": f"{found.posts:,}",
            "Other posts": f"{found.other_posts:,}",
            "p": f"{found.p_value:.2g}",
        }
        for number, found in enumerate(topic.hotspots, 1)
    }
    return pd.DataFrame(table)


def by_topic(atlas: Atlas, table: pd.DataFrame) -> pd.DataFrame:
    """A table that is indexed by topic id, with each topic's name in front."""
    titles = [phrases.title(atlas.topics[topic]) for topic in table.index]
    return table.rename(columns=lambda name: name[0].upper() + name[1:]).set_axis(
        pd.Index(titles, name="Topic")
    )
