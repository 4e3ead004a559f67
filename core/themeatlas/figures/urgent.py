"""Urgent reports as the reader sees them."""

from collections.abc import Collection, Container
from dataclasses import dataclass
from html import escape

import pandas as pd

from themeatlas.figures import cards, locating, phrases
from themeatlas.figures.decks import Deck, Look, deck, markers, tip, view_around
from themeatlas.figures.palette import GREY, colour, rgb
from themeatlas.figures.privacy import Privacy
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus

SIGN_NAMES = {
    "grave": "Enough alone",
    "danger": "Danger, with a second sign",
    "plea": "Second sign: a call for help",
    "scene": "Second sign: a hazard or an address",
    "people": "Second sign: people at risk",
    "doubt": "Counts against: jokes, drills, danger past",
    "negation": "Negations, which cancel the next sign",
}
CAVEAT = (
    "Found by their words, and not verified. Some will be false or figures of speech, and some "
    "real calls will be missed."
)
_DRAWN = 1_000


@dataclass(frozen=True, eq=False)
class Queue:
    """The reports that pass the filter, most urgent first."""

    passing: pd.DataFrame
    waiting: pd.DataFrame
    handled: pd.DataFrame
    hidden: int
    """How many the filter hides."""

    @classmethod
    def of(cls, reports: pd.DataFrame, handled: Collection[str]) -> "Queue":
        passing = reports[reports["passes"]]
        done = passing["key"].isin(handled)
        return cls(passing, passing[~done], passing[done], len(reports) - len(passing))

    @property
    def headline(self) -> str:
        if self.hidden and self.passing.empty:
            return "No urgent report passes the filter."
        return headline(len(self.waiting), len(self.handled))

    @property
    def map_caption(self) -> str:
        unlocated = int(self.passing["lat"].isna().sum())
        missing = f" Not on the map: {phrases.amount(unlocated, 'reports')}." * bool(unlocated)
        return f"Click a dot to read it. Grey is handled.{missing}"


def rows(reports: pd.DataFrame, corpus: Corpus) -> list[pd.Series]:
    """Each as `report` takes it, with the file's own words for its place."""
    return [row for _, row in locating.as_written(reports, corpus).iterrows()]


def headline(waiting: int, handled: int) -> str:
    if not waiting + handled:
        return "No post holds the urgent terms. That does not show that all is well."
    return f"{phrases.amount(waiting, 'urgent reports')}" + f", {handled:,} handled" * bool(handled)


def report(row: pd.Series, letters: int) -> str:
    """What was said, then when, where and by whom."""
    when = "" if pd.isna(row.get("time")) else phrases.moment(row["time"])
    point = "" if pd.isna(row["lat"]) else f"{row['lat']:.4f}, {row['lon']:.4f}"
    where = " ".join(filter(None, (row["place"], point and f"({point})"))) or "no location"
    where = row.get("approximate") or where  # its point would send help to the wrong door
    again = len(row["posts"]) - 1
    repeats = f"repeated {phrases.amount(again, 'times')}" * bool(again)
    facts = " · ".join(filter(None, (when, where, repeats, row.get("author"))))
    body = escape(cards.shortened(row["text"], letters))
    return f'<div class="report"><p dir="auto">{body}</p>{cards.text(facts, "quiet")}</div>'


def report_map(reports: pd.DataFrame, handled: Container[str], look: Look) -> Deck | None:
    located = reports.dropna(subset="lat").head(_DRAWN)
    if located.empty:
        return None
    points = [
        {
            "at": [round(row.lon, 4), round(row.lat, 4)],
            "post": row.Index,
            "fill": [*rgb(GREY if row.key in handled else colour(0)), 190],
            "tip": tip(cards.shortened(row.text, 120)),
        }
        for row in located[::-1].itertuples()
    ]
    dots = markers("reports", points, 6, "fill", pickable=True)
    where = located[["lat", "lon"]]
    bulk = where.clip(where.quantile(0.05), where.quantile(0.95), axis=1)
    return deck([], view_around(pd.concat([where.head(20), bulk]), look), look, above=[dots])


def download(
    reports: pd.DataFrame, handled: Container[str], atlas: Atlas, privacy: Privacy
) -> pd.DataFrame:
    table = privacy.posts(reports, atlas).assign(
        score=reports["score"].round(1),
        posts=reports["posts"].map(len),
        handled=[key in handled for key in reports["key"]],
    )
    return table.drop(columns=["key", "passes"])
