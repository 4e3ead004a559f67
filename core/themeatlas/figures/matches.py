"""A search's matches: the names of its facets, its list, its map and its timeline."""

from datetime import date
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from themeatlas.figures import cards, clouds, locating, phrases
from themeatlas.figures.charts import framed
from themeatlas.figures.decks import Deck, Look, deck, markers, specks, tip, view_around
from themeatlas.figures.palette import GREY, colour, rgb
from themeatlas.figures.privacy import Privacy
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.query import Query
from themeatlas.pipeline.search import Matches

PURPOSE_NAMES = {
    "asking": "Asking for help",
    "offering": "Offering help or donations",
    "warning": "Warning and advice",
    "damage": "Damage and utilities",
    "affected": "People affected",
    "sympathy": "Sympathy",
    "other": "Other",
}
PROFILE_NAMES = {
    "specialist": "Specialist",
    "generalist": "Generalist",
    "automated": "Likely automated",
    "few": "Too few posts to say",
}
MAX_DOWNLOAD = 200_000
_OFFERED, _CIRCLES, _DOTS = 400, 500, 2_000
_TIMES = ("period", "mentioned_day")
_HUE = colour(1)


def value_name(atlas: Atlas, facet: str, value: Any) -> str:
    if facet == "topic":
        return phrases.title(atlas.topics[value])
    if facet == "period":
        return phrases.period_names(atlas.periods)[value]
    if facet == "mentioned_day":
        day = date.fromisoformat(value)
        return f"{day:%a} {phrases.days(day, day, year=True)}"
    return {"purpose": PURPOSE_NAMES, "profile": PROFILE_NAMES}.get(facet, {}).get(value, value)


def options(found: Matches, facet: str) -> dict[Any, str]:
    """The values that would give posts, and those chosen, each worded with its count."""
    counts = found.counts[facet]
    offered = counts[counts > 0].nlargest(_OFFERED)
    if facet in (*_TIMES, "purpose"):
        offered = counts[counts.index.isin(offered.index)]
    return {
        value: f"{value_name(found.atlas, facet, value)} ({counts[value]:,})"
        for value in [*offered.index.tolist(), *getattr(found.query, facet)]
    }


def given(query: Query) -> str:
    """The parts of a search that no control shows."""
    posts = "" if query.posts is None else query.title or "Chosen posts"
    return " · ".join(filter(None, (posts, query.author and f"By {query.author}")))


def headline(found: Matches, facet: str) -> str:
    """ "335 posts. Most in Hoboken (41) and Newark (12). With no location: 17." """
    counts = found.facets[facet].counts(found.flags)
    most = [f"{name} ({posts:,})" for name, posts in counts[counts > 0].nlargest(3).items()]
    repeats = f" and {phrases.amount(found.copies, 'repeats')}" * bool(found.copies)
    parts = [f"{phrases.amount(len(found), 'posts')}{repeats}."]
    if len(counts) > 1 and most:
        parts.append(
            f"Most {'in' if facet == 'place' else 'mentioned:'} {phrases.listed(most, 3)}."
        )
    if facet == "place" and len(counts):
        parts += _placeless(found)
    return " ".join(parts)


def _placeless(found: Matches) -> list[str]:
    """A post can have a location, as the Data page counts them, and still lie in no place."""
    nowhere = np.flatnonzero(found.flags & (found.facets["place"].code == 0))
    vague = np.isfinite(found.atlas.corpus.marks.lat[nowhere]).sum()
    counts = {"With no location": len(nowhere) - vague, "Too vague or remote for a place": vague}
    return [f"{why}: {count:,}." for why, count in counts.items() if count]


def why_none(found: Matches) -> str:
    if found.copies:
        return (
            f"Only reposts and copies match ({found.copies:,}). List them under Options › Reposts."
        )
    return "No post matches. Use fewer words or facets, or clear the search."


def about(found: Matches, posts: np.ndarray) -> pd.DataFrame:
    """These posts, and what each is `about`: its purpose, or else its topic."""
    table = locating.as_written(found.described(posts), found.atlas.corpus)
    table["place"] = table["place"].fillna("")
    table["about"] = [
        ("" if purpose == "other" else PURPOSE_NAMES[purpose])
        or ("" if pd.isna(topic) else value_name(found.atlas, "topic", topic))
        for purpose, topic in zip(table["purpose"], table["topic"], strict=True)
    ]
    return table


def download(found: Matches, order: str, privacy: Privacy) -> pd.DataFrame:
    """The first `MAX_DOWNLOAD` matches."""
    atlas = found.atlas
    table = privacy.posts(found.table(MAX_DOWNLOAD, order, privacy.columns()), atlas)
    titles = {topic.id: phrases.title(topic) for topic in privacy.atlas(atlas).topics}
    return table.assign(
        topic=table["topic"].map(titles),
        purpose=table["purpose"].map(PURPOSE_NAMES),
        profile=table["profile"].map(PROFILE_NAMES),
    )


def author_table(found: Matches, limit: int) -> pd.DataFrame:
    leading = found.authors(limit)
    enough = leading["profile"] != "few"
    titles = {topic.id: phrases.title(topic) for topic in found.atlas.topics}
    return pd.DataFrame(
        {
            "Author": leading["author"],
            "Posts": leading["posts"],
            "Profile": leading["profile"].map(PROFILE_NAMES).astype(str),
            "Writes most about": leading["main_topic"].map(titles).fillna(""),
            "Entropy (bits)": leading["entropy"].where(enough).round(2),
            "Breadth": leading["breadth"].where(enough).round(2),
        }
    )


def timeline(found: Matches, facet: str, height: int) -> go.Figure:
    """Matches by period or by the day mentioned. Each bar carries its position in the facet."""
    counts, chosen = found.counts[facet], getattr(found.query, facet)
    shown = np.flatnonzero(counts)
    values = counts.index[shown].tolist()
    if facet == "period":
        periods = found.atlas.periods
        starts, seconds = periods.starts[shown].tz_localize(None), periods.seconds
    else:
        starts, seconds = pd.DatetimeIndex(values), 86_400
    bars = {
        "type": "bar",
        "x": starts,
        "y": counts.to_numpy()[shown],
        "offset": 0,
        "width": 900 * seconds,  # in milliseconds, less a gap
        "marker": {"color": [_HUE if not chosen or v in chosen else GREY for v in values]},
        "customdata": shown[:, None].tolist(),
        "hovertext": [escape(value_name(found.atlas, facet, value)) for value in values],
        "hovertemplate": "%{hovertext}<br>%{y:,} posts<extra></extra>",
    }
    span = found.atlas.corpus.span.tz_localize(None)
    margin = pd.Timedelta(seconds=seconds) * (1 if facet == "period" else 7)
    # One mention of 1938 would squeeze all the others into a line.
    across = {"range": [span[0] - margin, span[1] + margin]} if len(span) else {}
    return framed(
        [bars], height, xaxis=across, dragmode="select", selectdirection="h", hovermode="x"
    )


def has_map(found: Matches, facet: str) -> bool:
    return not _mapped_places(found, facet).empty


def dots(found: Matches) -> np.ndarray:
    """(lon, lat) of an even sample of the matches."""
    marks, sample = found.atlas.corpus.marks, found.sample(_DOTS)
    sample = sample[marks.located[sample]]
    return np.column_stack([marks.lon[sample], marks.lat[sample]]).astype(float).round(4)


def match_map(found: Matches, facet: str, sample: np.ndarray, look: Look) -> Deck:
    """A circle for each place with matches, over a `sample` from `dots`."""
    places = _mapped_places(found, facet)
    # The more circles there are, the smaller, or they would merge into one blot.
    chosen, widest = getattr(found.query, facet), np.clip(90 / len(places) ** 0.5, 8, 18)
    most = places["posts"].max()
    circles = [
        {
            "at": [round(lon, 4), round(lat, 4)],
            "number": found.facets[facet].codes[name] - 1,
            "radius": round(2 + widest * (posts / most) ** 0.5, 1),
            "fill": [*rgb(_HUE if not chosen or name in chosen else GREY), 110],
            "tip": tip(name, phrases.amount(posts, "posts")),
        }
        for name, posts, lat, lon in places.itertuples()
    ]
    busiest = places[places["posts"].cumsum().shift(fill_value=0) < 0.9 * places["posts"].sum()]
    layers = [
        specks("dots", sample, 1.5, [*rgb(_HUE), 170]),
        markers("matches", circles, "radius", "fill", pickable=True),
    ]
    return deck(layers, view_around(busiest, look), look)


def _mapped_places(found: Matches, facet: str) -> pd.DataFrame:
    """The `posts`, `lat` and `lon` of the places with most matches."""
    points = found.facets[facet].points
    lat, lon = (np.nan, np.nan) if points is None else points
    places = found.counts[facet].rename("posts").to_frame().assign(lat=lat, lon=lon)
    return places[places["posts"] > 0].dropna().nlargest(_CIRCLES, "posts")


def word_cloud(found: Matches, weighting: str) -> str:
    if not (words := found.words(weighting)):
        return cards.text("These posts hold only very common or very rare words.", "quiet")
    return f'<div class="match-cloud">{clouds.word_cloud(words, _HUE)}</div>'
