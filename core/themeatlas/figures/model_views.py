"""What only one model can show: how EM converged, and a topic's fitted time, place and chunks."""

from html import escape

import numpy as np
import plotly.graph_objects as go
from pydeck.types import String
from scipy.special import betainc, betaincinv

from themeatlas.base.partitions import NO_TIME
from themeatlas.figures import cards, charts, phrases
from themeatlas.figures.decks import Deck, Look, deck, layer, markers, specks, tip, view_of
from themeatlas.figures.palette import GREY, colour, faded, rgb
from themeatlas.geo.sphere import KM_PER_DEGREE
from themeatlas.geo.towns import name_places
from themeatlas.models.themes import MAX_STEPS
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.details import Details
from themeatlas.pooling.periods import in_zone
from themeatlas.text.tokens import unescape

MODEL_NAMES = {
    "nmf": "NMF (best for events)",
    "lda": "LDA",
    "lsa": "LSA",
    "gibbs": "LDA by Gibbs sampling",
    "themes": "Themes (takes seed words)",
    "timeplace": "Time and place LDA",
}
_BARS, _DOTS, _CHUNK_LETTERS = 40, 1_500, 400
_SHOWN = (0.002, 0.998)


def convergence(details: Details) -> go.Figure:
    line = {
        "type": "scatter",
        "y": details.likelihood,
        "line": {"color": colour(1)},
        "hovertemplate": "After %{x} steps: %{y:.4f}<extra></extra>",
    }
    return charts.framed(
        [line],
        380,
        xaxis={"title": {"text": "Steps of EM"}},
        yaxis={"title": {"text": "Log-likelihood of a word"}},
    )


def convergence_verdict(details: Details) -> str:
    steps = len(details.likelihood)
    if steps < MAX_STEPS:
        return f"Yes. The themes stopped improving after {steps} steps."
    return f"Not quite. The themes were still improving at the limit of {steps} steps."


def fitted_time(atlas: Atlas, details: Details, topic: int) -> str:
    if not details.span:
        return "There are no different times to fit a curve to."
    first, last = details.span
    quartiles = first + (last - first) * betaincinv(*details.beta[topic], [0.25, 0.75])
    start, end = in_zone(quartiles.astype(np.int64), atlas.corpus.zone)
    if (end - start).days < 2:
        return f"Half of it falls between {phrases.moment(start)} and {phrases.moment(end)}."
    return f"Half of it falls in {phrases.days(start, end, year=start.year != end.year)}."


def time_curve(atlas: Atlas, details: Details, topic: int) -> go.Figure:
    """The fitted Beta over the times of the topic's chunks, as far as either has much to show."""
    (first, last), shape = details.span, details.beta[topic]
    seconds = details.chunks.time[details.chunk_topic == topic].astype(float)
    times = (seconds - first) / (last - first)
    times = times[(times > 0) & (times < 1)]
    ends = np.append(betaincinv(*shape, _SHOWN), np.quantile(times, _SHOWN) if len(times) else [])
    shares = np.linspace(ends.min(), ends.max(), _BARS + 1)
    counts, fitted = np.histogram(times, shares)[0], np.diff(betainc(*shape, shares)) * len(times)
    edges = first + (last - first) * shares
    middles = in_zone((edges[:-1] + edges[1:]).astype(np.int64) // 2, atlas.corpus.zone)
    shared = {"x": middles.tz_localize(None), "hovertemplate": "%{y:.0f}"}
    bars = {"type": "bar", "name": "Its chunks", "y": counts, "marker": {"color": faded(GREY, 0.5)}}
    line = {
        "type": "scatter",
        "name": "Fitted curve",
        "y": fitted,
        "line": {"color": colour(topic)},
    }
    return charts.framed([bars | shared, line | shared], 380, yaxis={"title": {"text": "Chunks"}})


def fitted_place(details: Details, topic: int) -> str:
    if not details.has_position(topic):
        return "There are no coordinates or named towns to fit a position to."
    (lat, lon), reach = details.position[[topic]].T, details.reach_km(topic)
    (name,) = name_places(lat, lon, np.array([max(reach / 4, 0.5)]))
    return f"Centred on {name}, with half of it within {max(reach, 1):,.0f} km."


def position_map(details: Details, topic: int, look: Look) -> Deck:
    """The fitted position, in a ring that holds half of its chunks, over those chunks."""
    (lat, lon), hue = details.position[topic], rgb(colour(topic))
    own, reach = details.placed_chunks(topic), max(details.reach_km(topic), 1)
    own = own[:: len(own) // _DOTS + 1]
    points = np.column_stack([details.chunks.lon[own], details.chunks.lat[own]]).astype(float)
    centre = [{"at": [lon, lat], "tip": tip(fitted_place(details, topic))}]
    edge = {"stroked": True, "get_line_color": hue, "line_width_units": String("pixels")}
    disc = {"get_position": "at", "get_radius": 1000 * reach, "get_fill_color": [*hue, 22]}
    below = [
        specks("chunks", points.round(3), 3, [*rgb(GREY), 150]),
        layer("ScatterplotLayer", "reach", centre, **disc, **edge),
    ]
    pin = markers("centre", centre, 7, hue, pickable=True)
    around = np.clip(lat + np.array([-2, 2]) * reach / KM_PER_DEGREE, -80, 80)
    return deck(below, view_of(around, np.full(2, lon), look), look, above=[pin])


def position_key(topic: int) -> str:
    hue = colour(topic)
    return cards.key([(hue, hue, "fitted position"), (GREY, GREY, "its chunks")])


def chunked_posts(atlas: Atlas, details: Details, posts: dict[int, str]) -> str:
    """Each post, given by id with its text, as its chunks with their dates, places and topics."""
    chunks, items = details.chunks, []
    for post, text in posts.items():
        pieces = []
        for at in np.flatnonzero(chunks.post == post).tolist():
            topic = int(details.chunk_topic[at])
            words = unescape(text[chunks.start[at] : chunks.end[at]])
            facts = [_when(atlas, details, at), _where(details, at)]
            facts.append(f"topic {topic + 1}" * (topic >= 0))
            pieces.append(
                f'<div style="border-left:4px solid {colour(topic) if topic >= 0 else GREY};'
                'padding-left:.5rem;margin:.25rem 0">'
                f'<p dir="auto">{escape(cards.shortened(words, _CHUNK_LETTERS))}</p>'
                f"{cards.text(' · '.join(filter(None, facts)), 'quiet')}</div>"
            )
        items.append(f"<li>{''.join(pieces)}</li>")
    return f'<ul class="posts">{"".join(items)}</ul>' if items else cards.text("No posts.", "quiet")


def _when(atlas: Atlas, details: Details, chunk: int) -> str:
    time = details.chunks.time[[chunk]]
    if time[0] == NO_TIME:
        return ""
    moment = in_zone(time, atlas.corpus.zone)[0]
    verb = "about" if details.chunks.names_date[chunk] else "posted"
    return f"{verb} {moment:%a} {phrases.days(moment, moment, year=True)}"


def _where(details: Details, chunk: int) -> str:
    name = details.chunks.place_name[chunk].as_py()
    return (
        f"names {name}" if name else "where posted" * bool(np.isfinite(details.chunks.lat[chunk]))
    )
