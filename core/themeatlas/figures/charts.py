"""Curves, bars and heatmaps. Each point carries the topic, place and period that it counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from textwrap import shorten
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from themeatlas.figures import phrases
from themeatlas.figures.maps import TopicMaps
from themeatlas.figures.palette import GREY, colour, faded
from themeatlas.patterns import themes
from themeatlas.patterns.tally import THIN, TOO_FEW
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic

_MAX_BARS = 20
_MAX_CLICKABLE = 5_000
UNDIMMED = {"marker": {"opacity": 1}}
"""plotly would fade all but the clicked point, and pale means uncertain."""


@dataclass(frozen=True)
class Spot:
    """The posts behind a point or a curve. `None` stands for all."""

    topic: int
    place: int | None = None
    period: int | None = None


def curves(atlas: Atlas, spots: Sequence[Spot], measure: str, height: int = 380) -> go.Figure:
    """A line for each spot: its "share" of people, or its life cycle's "strength".

    Thin periods are hollow, and lines break where nobody posted or there are too few to tell.
    """
    by_place = len({spot.place for spot in spots}) > 1
    names, starts = phrases.period_names(atlas.periods), _wall_clock(atlas)
    traces: list[dict] = []
    for number, spot in enumerate(spots):
        cycle = themes.life_cycle(
            atlas.tally, spot.topic, None if spot.place is None else [spot.place]
        )
        if measure == "share":
            cycle = cycle[cycle["all_people"] >= TOO_FEW]
        notes = [
            f"{names[p]}<br>{note}"
            for p, note in zip(cycle.index, phrases.shares(cycle, atlas.unit), strict=True)
        ]
        cycle = cycle.assign(note=notes).reindex(range(len(names)))
        hue = colour(number if by_place else spot.topic)
        name = (
            phrases.place_name(atlas, spot.place)
            if by_place
            else phrases.title(atlas.topics[spot.topic])
        )
        traces.append(
            {
                "type": "scatter",
                "x": starts,
                "y": cycle[measure].to_numpy(),
                "name": escape(name, quote=False),
                "mode": "lines+markers",
                "line": {"color": hue, "width": 2, "dash": _dash(spots, number, by_place)},
                "marker": {
                    "size": 7 if len(names) < 60 else 4,
                    "color": np.where(cycle["all_people"] < THIN, faded(hue, 0), hue),
                    "line": {"color": hue, "width": 1},
                },
                "selected": {"marker": {"size": 12}},
                "unselected": UNDIMMED,
                "text": cycle["note"].fillna("").tolist(),
                "customdata": [[spot.topic, spot.place, period] for period in cycle.index],
                "hovertemplate": "%{text}<extra>%{fullData.name}</extra>",
            }
        )
    axis = measure_axis(measure, atlas.unit)
    if not any((trace["y"] > 0).any() for trace in traces):
        axis["range"] = [0, 1]  # plotly's own choice runs to 400%
    shapes = (
        _hotspot_bands(atlas, spots[0].topic) if len({spot.topic for spot in spots}) == 1 else []
    )
    return framed(traces, height, yaxis=axis, showlegend=len(spots) > 1, shapes=shapes)


def measure_axis(measure: str, whom: str) -> dict:
    title = f"Share of {whom}" if measure == "share" else "Share of the topic's words"
    return {"title": {"text": title}, "tickformat": ".1~%", "rangemode": "tozero"}


def heatmap(atlas: Atlas, topics: Sequence[Topic], letters: int = 45) -> go.Figure:
    """Topics by periods, each against its own peak. Events come first, in the order they peak.

    Names are cut to this many `letters`, to leave the squares room.
    """
    shares = themes.topic_by_time(atlas.tally, [topic.id for topic in topics])
    shares = shares.reindex(columns=range(len(atlas.periods)))
    background = [
        atlas.section(topic) not in ("event", "own") and not topic.pinned for topic in topics
    ]
    shares = shares.iloc[np.lexsort([shares.fillna(0).to_numpy().argmax(axis=1), background])]
    titles = [phrases.title(atlas.topics[topic]) for topic in shares.index]
    rows = [escape(shorten(title, letters, placeholder="…"), quote=False) for title in titles]
    starts, levels = _wall_clock(atlas), shares.div(shares.max(axis=1), axis=0).to_numpy(np.float32)
    traces = [
        {
            "type": "heatmap",
            "x": starts,
            "y": rows,
            "z": levels,
            "text": shares.to_numpy(np.float32),
            "colorscale": [[0, faded(GREY, 0.1)], [0.5, faded(colour(4), 0.75)], [1, colour(0)]],
            "showscale": False,
            "ygap": 2,
            "hoverongaps": False,
            "hovertemplate": f"%{{y}}<br>%{{x}}<br>%{{text:.1%}} of {atlas.unit}<extra></extra>",
        }
    ]
    # plotly reports clicks on points, but not on a heatmap: the strongest squares get unseen ones.
    row, period = np.nonzero(levels > 0)
    strongest = np.argsort(-levels[row, period], kind="stable")[:_MAX_CLICKABLE]
    row, period = row[strongest], period[strongest]
    traces.append(
        {
            "type": "scatter",
            "mode": "markers",
            "x": starts[period],
            "y": np.array(rows)[row],
            "text": shares.to_numpy(np.float32)[row, period],
            "customdata": [
                [int(shares.index[r]), None, int(p)] for r, p in zip(row, period, strict=True)
            ],
            "opacity": 0,
            "hovertemplate": traces[0]["hovertemplate"],
        }
    )
    axis = {"type": "category", "range": [len(rows) - 0.5, -0.5], "dtick": 1, "showgrid": False}
    return framed(traces, 70 + 21 * len(rows), yaxis=axis, xaxis={"side": "top"}, showlegend=False)


def deviations(fits: dict[str, Atlas]) -> go.Figure:
    """Each fit's topics in falling order of Δ. A higher line has more, and sharper, hotspots."""
    traces = []
    for number, (name, atlas) in enumerate(fits.items()):
        topics = sorted(atlas.topics, key=lambda topic: -(topic.deviation or 0))
        traces.append(
            {
                "type": "scatter",
                "name": name,
                "x": list(range(1, len(topics) + 1)),
                "y": [topic.deviation for topic in topics],
                "text": [escape(topic.label, quote=False) for topic in topics],
                "line": {"color": colour(number)},
                "hovertemplate": "%{text}<br>Δ %{y:.0f}<extra>%{fullData.name}</extra>",
            }
        )
    return framed(
        traces,
        300,
        xaxis={"title": {"text": "Topics, by falling Δ"}},
        yaxis={"title": {"text": "Deviation Δ"}},
    )


def place_bars(maps: TopicMaps, period: int | None, height: int) -> go.Figure:
    """What stands in for a map where places have no coordinates. Thin places come last."""
    cells = maps.places(period).sort_values(["thin", "level"], ascending=[True, False])
    cells = cells[cells["all_people"] >= TOO_FEW].head(_MAX_BARS)[::-1]
    hue = colour(maps.topic)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": cells[maps.measure].to_numpy(),
        "y": [escape(maps.atlas.places.names[place], quote=False) for place in cells.index],
        "marker": {
            "color": [faded(hue, 0.12 if thin else 0.85) for thin in cells["thin"]],
            "line": {"color": hue, "width": 1},
        },
        "unselected": UNDIMMED,
        "hovertext": cells["note"].tolist(),
        "hoverinfo": "y+text",
        "customdata": [[maps.topic, place, period] for place in cells.index],
    }
    across = {"tickformat": ".1~%", "range": [0, maps.top]}
    return framed([bars], height, xaxis=across, yaxis={"type": "category", "dtick": 1})


def _hotspot_bands(atlas: Atlas, topic: int) -> list[dict]:
    """Points stand at the start of their periods, so a band is moved back by half of one."""
    half = pd.Timedelta(seconds=atlas.periods.seconds / 2)
    band = {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "layer": "below",
        "line": {"width": 0},
    }
    return [
        band
        | {
            "x0": found.start.replace(tzinfo=None) - half,
            "x1": found.end.replace(tzinfo=None) - half,
            "fillcolor": faded(colour(topic), 0.14),
        }
        for found in atlas.topics[topic].hotspots
        if found.start and found.end
    ]


def _wall_clock(atlas: Atlas) -> pd.DatetimeIndex:
    """plotly knows no zones, so it is given what the clock on the wall showed."""
    return atlas.periods.starts.tz_localize(None)


def _dash(spots: Sequence[Spot], number: int, by_place: bool) -> str:
    """Topics that share a colour differ in their dashes."""
    own = colour(spots[number].topic)
    earlier = 0 if by_place else sum(colour(spot.topic) == own for spot in spots[:number])
    return ("solid", "dot", "dash")[earlier % 3]


def framed(traces: list[dict], height: int, **layout: Any) -> go.Figure:
    frame = {
        "height": height,
        "margin": {"l": 0, "r": 8, "t": 8, "b": 0},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.01, "x": 0},
        "dragmode": False,
        "hovermode": "closest",
    }
    return go.Figure(traces, frame | layout)
