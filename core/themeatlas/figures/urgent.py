"""Urgent reports as the reader sees them."""

from collections.abc import Container
from html import escape

import pandas as pd

from themeatlas.figures import cards, phrases
from themeatlas.figures.decks import Deck, Look, deck, markers, tip, view_around
from themeatlas.figures.palette import GREY, colour, rgb
from themeatlas.figures.privacy import Privacy
from themeatlas.pipeline.atlas import Atlas

SIGN_NAMES = {
    "grave": "Enough alone",
    "danger": "Danger, with a second sign",
    "plea": "Second sign: a call for help",
    "scene": "Second sign: a hazard or an address",
    "people": "Second sign: people at risk",
    "doubt": "Counts against: jokes, drills, danger past",
}
CAVEAT = (
    "Found by their words, and not verified. Some will be false or figures of speech, and some "
    "real calls will be missed."
)
_DRAWN = 1_000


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
    rows = [
        {
            "at": [round(row.lon, 4), round(row.lat, 4)],
            "post": row.Index,
            "fill": [*rgb(GREY if row.key in handled else colour(0)), 190],
            "tip": tip(cards.shortened(row.text, 120)),
        }
        for row in located[::-1].itertuples()
    ]
    dots = markers("reports", rows, 6, "fill", pickable=True)
    points = located[["lat", "lon"]]
    bulk = points.clip(points.quantile(0.05), points.quantile(0.95), axis=1)
    return deck([], view_around(pd.concat([points.head(20), bulk]), look), look, above=[dots])


def download(
    reports: pd.DataFrame, handled: Container[str], atlas: Atlas, privacy: Privacy
) -> pd.DataFrame:
    table = privacy.posts(reports, atlas).assign(
        score=reports["score"].round(1),
        posts=reports["posts"].map(len),
        handled=[key in handled for key in reports["key"]],
    )
    return table.drop(columns=["key", "passes"])
