"""The dashboard's curves and clouds, drawn for paper."""

from collections.abc import Sequence
from html import unescape
from itertools import pairwise
from math import ceil

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from themeatlas.figures import charts, clouds, diversity, phrases
from themeatlas.figures.palette import colour
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic
from themeatlas.report.canvas import INK, WIDTH_INCHES, fitted
from themeatlas.report.situation import Claim, Situation

_MARKED_POINTS = 120


def life_cycles(figure: Figure, atlas: Atlas, topics: Sequence[Topic]) -> None:
    """The share of people on each topic. Hotspots are shaded and thin periods hollow."""
    for axes, topic in zip(
        _grid(figure, len(topics), 2, 1.25 + (len(topics) < 3)), topics, strict=True
    ):
        _redraw(axes, charts.curves(atlas, [charts.Spot(topic.id)], "share"), ticks=5)
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        axes.set_title(fitted(phrases.title(topic), 90 if len(topics) == 1 else 44))
    figure.supylabel(f"Share of {atlas.unit}", size="medium")


def diversities(
    figure: Figure, situation: Situation, claims: Sequence[Claim], titled: bool = True
) -> None:
    """Each claim's posts by stance, under its number of subtopics."""
    assert situation.found_claims
    marked = situation.records("moments")
    moments = {at: situation.privacy.text(name) for at, name in marked.items()}
    for axes, claim in zip(_grid(figure, len(claims), 1, 1.35 + 0.3 * titled), claims, strict=True):
        curve = situation.found_claims.close_up(claim.unmasked)
        chart = diversity.story_chart(claim.unmasked, curve, moments, 100)
        _redraw(axes, chart)
        axes.set(ylabel=chart.layout.yaxis.title.text, ylim=chart.layout.yaxis.range)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1, borderaxespad=0)
        axes.set_title(fitted(claim.story.name, 90) * titled)


def word_clouds(figure: Figure, topics: Sequence[Topic]) -> None:
    across = min(len(topics), 3)
    points = 0.86 * 72 * WIDTH_INCHES / across
    grid = _grid(figure, len(topics), across, 0.2 + 0.55 * WIDTH_INCHES / across)
    for axes, topic in zip(grid, topics, strict=True):
        weights = dict(zip(topic.words[::-1], topic.weights[::-1], strict=True))
        for rank, word in enumerate(clouds.placed(weights)):
            hue = colour(topic.id) if rank < clouds.STRONG else INK
            style: dict = {"size": word.size * points, "color": hue, "ha": "center", "va": "center"}
            axes.text(word.x, 1 - word.y, word.word, in_layout=False, **style)
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#D8DDE3")
        axes.set_title(fitted(phrases.title(topic), 90 // across))


def _grid(figure: Figure, panels: int, across: int, inches: float) -> list[Axes]:
    across = min(across, panels)
    down = ceil(panels / across)
    figure.set_figheight(0.2 + down * inches)
    return [figure.add_subplot(down, across, at + 1) for at in range(panels)]


def _redraw(axes: Axes, chart: go.Figure, ticks: int = 8) -> None:
    """A chart over time, so that paper shows just what the page does: lines, bars and marks."""
    stacked: np.ndarray | int = 0
    for trace in chart.data:
        x, y = _days(trace.x), np.asarray(trace.y, float)
        if trace.type == "bar":
            right, low, high = x + trace.width / 86_400_000, stacked + 0 * y, stacked + y
            boxes = np.array([[x, low], [right, low], [right, high], [x, high]]).transpose(2, 0, 1)
            style: dict = {"color": trace.marker.color, "linewidth": 0.2, "label": trace.name}
            axes.add_collection(PolyCollection(list(boxes[y > 0]), **style))
            stacked = high
        elif "lines" in trace.mode:
            axes.plot(x, y, color=trace.line.color, linewidth=1.1)
            # A point with no neighbour draws no line, and would be lost.
            beside = np.pad(np.isfinite(y), 1)
            shown = np.isfinite(y) & ((len(x) <= _MARKED_POINTS) | ~(beside[2:] | beside[:-2]))
            fills = [_colour(fill) for fill in np.asarray(trace.marker.color)[shown]]
            style = {"edgecolors": trace.line.color, "linewidths": 0.5, "zorder": 3}
            axes.scatter(x[shown], y[shown], 7, facecolors=fills, **style)
        else:
            axes.plot(x, y, "o", color=trace.marker.color, markersize=1.8, label=trace.name)
    for shape in chart.layout.shapes:
        if shape.type == "rect":
            axes.axvspan(*_days([shape.x0, shape.x1]), color=_colour(shape.fillcolor), linewidth=0)
        else:
            axes.axvline(*_days([shape.x0]), color=shape.line.color, linestyle=":", linewidth=1)
    for note in chart.layout.annotations:
        place = {"ha": note.xanchor, "va": "top", "transform": axes.get_xaxis_transform()}
        axes.text(_days([note.x])[0], 1, f" {unescape(note.text)} ", size="small", **place)
    axes.set_ylim(bottom=0)
    _label_times(axes, ticks)


def _label_times(axes: Axes, most: int) -> None:
    """The day, or else the year, stands under the first tick and wherever it changes."""
    axes.xaxis.set_major_locator(dates.AutoDateLocator(minticks=2, maxticks=most))
    first, last = axes.get_xlim()
    ticks = [tick for tick in axes.get_xticks() if first <= tick <= last]
    times = dates.num2date(ticks)
    hourly = any(time.hour or time.minute for time in times)
    upper = [f"{time:%H:%M}" if hourly else f"{time.day} {time:%b}" for time in times]
    lower = [phrases.days(time, time, year=True) if hourly else f"{time:%Y}" for time in times]
    changed = [now * (now != before) for before, now in pairwise(["", *lower])]
    axes.set_xticks(ticks, list(map("\n".join, zip(upper, changed, strict=True))))


def _days(moments: Sequence) -> np.ndarray:
    return dates.date2num(pd.DatetimeIndex(moments).to_numpy())


def _colour(css: str) -> str | tuple[float, ...]:
    if not css.startswith("rgba("):
        return css
    *channels, opacity = map(float, css[5:-1].split(","))
    return (*(channel / 255 for channel in channels), opacity)
