"""Volume and diversity, over time and against each other. Each point carries its window."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from themeatlas.base.progress import Progress
from themeatlas.figures import cards, phrases
from themeatlas.figures.charts import UNDIMMED, framed
from themeatlas.figures.claims import STANCES
from themeatlas.figures.palette import GREY, INK, colour, faded
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.curves import Curve
from themeatlas.pipeline.stories import Claims, Story
from themeatlas.rumors.diversity import MIN_RANGE, MIN_WINDOWS
from themeatlas.rumors.stream import Stance

Moments = Mapping[str, str]
"""The user's marks: a label for each time, which is in ISO 8601 with its offset."""

_MAX_POINTS, _OFFERED = 5_000, 300
_STEADY = {"unselected": UNDIMMED}


@dataclass(frozen=True)
class Window:
    """A window of one of the curves on show."""

    curve: int
    number: int


def on_offer(found: Claims, atlas: Atlas | None) -> dict[str, Callable[[Progress], Curve]]:
    """How to make each story's curve and each topic's, by the name that it is picked by."""

    def of_story(story: Story, progress: Progress) -> Curve:
        return found.curve(story)

    makers: dict[str, Callable[[Progress], Curve]] = {}
    for story in found.stories[:_OFFERED]:
        makers.setdefault(f"Claim: {cards.shortened(story.name, 60)}", partial(of_story, story))
    if atlas:
        for topic in atlas.notable:
            makers[f"Topic {phrases.title(topic)}"] = partial(found.topic_curve, atlas, topic.id)
    return makers


def story_chart(story: Story, curve: Curve, moments: Moments, height: int) -> go.Figure:
    """Posts by stance as stacked bars, under the number of subtopics."""
    windows, periods = _lively(curve.windows), curve.periods
    stance = story.stance[: len(curve.rows)]
    starts, common = _wall_clock(windows), _STEADY | {"customdata": _carrying(0, windows)}
    traces: list[dict] = []
    for kind, (name, hue) in STANCES.items():
        posts = np.bincount(periods.post_period[stance == kind], minlength=len(periods))
        bars = {"type": "bar", "x": starts, "y": posts[windows.index], "name": name, "offset": 0}
        look = {"width": 1000 * periods.seconds, "marker": {"color": hue, "line": {"width": 0}}}
        traces += [bars | look | common] * bool(posts.any())
    traces.append(
        common
        | {
            "type": "scatter",
            "mode": "markers",
            "name": "Subtopics",
            "x": starts + pd.Timedelta(seconds=periods.seconds / 2),
            "y": windows["subtopics"],
            "marker": {"color": INK, "size": 5, "line": {"color": "white", "width": 1}},
        }
    )
    marks = dict(moments)
    if len(denials := np.flatnonzero(stance == Stance.DENIAL)):
        first = pd.Timestamp(curve.timeline.time[curve.rows[denials[0]]], unit="s", tz="UTC")
        marks[first.isoformat()] = "first denial"
    return framed(
        traces,
        height,
        barmode="stack",
        yaxis={
            "title": {"text": f"Posts in {phrases.period_length(curve.window)}"},
            "range": [0, 1.22 * windows["posts"].max()],  # room for the marks' labels
        },
        showlegend=False,
        **_marked(marks, curve, starts),
    )


def story_key(chart: go.Figure) -> str:
    """Plotly's own legend would cover a low chart on a narrow screen."""
    bars = [
        (bar.marker.color, "transparent", bar.name) for bar in chart.select_traces({"type": "bar"})
    ]
    return cards.key([*bars, (INK, "white", "Subtopics: how many different things are said")])


def over_time(curves: Sequence[Curve], moments: Moments, height: int) -> go.Figure:
    """Volume above and diversity below. The first curve is the baseline."""
    traces = []
    for number, curve in enumerate(curves):
        windows = _lively(curve.windows)
        # A row after each stretch of windows breaks the line there.
        windows = windows.reindex(windows.index.union(windows.index + 1))
        for measure, axis in (("posts", "y2"), ("subtopics", "y")):
            traces.append(
                _STEADY
                | {
                    "type": "scatter",
                    "mode": "lines+markers",
                    "name": _name(curve),
                    "legendgroup": str(number),
                    "showlegend": axis == "y",
                    "x": _wall_clock(windows),
                    "y": windows[measure].to_numpy(),
                    "yaxis": axis,
                    "line": {"color": _hue(number), "width": 1.5},
                    "marker": {"size": 3},
                    "customdata": _carrying(number, windows),
                    "hovertemplate": f"%{{x|%a %e %b, %H:%M}}<br>%{{y:,}} {measure}<extra></extra>",
                }
            )
    scale = {"type": "log", "dtick": 1} if len(curves) > 1 else {"rangemode": "tozero"}
    return framed(
        traces,
        height,
        yaxis=scale | {"domain": [0, 0.47], "title": {"text": "Subtopics"}},
        yaxis2=scale | {"domain": [0.53, 1], "title": {"text": "Posts"}},
        **_marked(moments, curves[0], _wall_clock(curves[0].windows)),
    )


def against_volume(curves: Sequence[Curve], number: int, height: int) -> go.Figure:
    """One curve's windows on log-log axes, coloured by time, with its quantile lines."""
    curve = curves[number]
    windows = curve.windows[:: len(curve.windows) // _MAX_POINTS + 1]
    starts, ends = windows["start"], np.array([windows["posts"].min(), windows["posts"].max()])
    bar = {
        "tickvals": windows.index[[0, -1]],
        "ticktext": [f"{start.day} {start:%b}<br>{start:%H:%M}" for start in starts.iloc[[0, -1]]],
        "thickness": 10,
    }
    traces = [
        _STEADY
        | {
            "type": "scatter",
            "mode": "markers",
            "x": windows["posts"],
            "y": windows["subtopics"],
            "marker": {"color": windows.index, "colorscale": "Viridis", "colorbar": bar},
            "text": [phrases.moment(start) for start in starts],
            "customdata": _carrying(number, windows),
            "hovertemplate": "%{text}<br>%{x:,} posts, %{y:,} subtopics<extra></extra>",
            "showlegend": False,
        }
    ]
    if growth := curve.growth:
        for name, line, dash in (("95%", growth.high, "solid"), ("5%", growth.low, "dash")):
            traces.append(
                {
                    "type": "scatter",
                    "mode": "lines",
                    "name": f"{name} line: slope {line.slope:.2f}",
                    "x": ends,
                    "y": np.exp(line.intercept) * ends**line.slope,
                    "line": {"color": faded(GREY, 0.9), "dash": dash},
                    "hoverinfo": "skip",
                }
            )
    axis = {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
    return framed(
        traces,
        height,
        xaxis=axis | {"title": {"text": "Posts"}},
        yaxis=axis | {"title": {"text": "Subtopics"}},
    )


def growth(curves: Sequence[Curve], number: int) -> str:
    """A curve's r and slopes, or why it has none, and whose slopes these may be set against."""
    curve = curves[number]
    if not curve.growth:
        return (
            f"Too thin for slopes, which need {MIN_WINDOWS} windows, the busiest with "
            f"{MIN_RANGE} times the posts of the quietest."
        )
    sentences = [f"Pearson's r is {curve.growth.r:.2f}."]
    for other in curves:
        if other is not curve and other.growth:
            name, low, high = cards.shortened(other.name, 30), other.growth.low, other.growth.high
            sentences.append(
                f"“{name}” has r {other.growth.r:.2f}, slopes {high.slope:.2f} and {low.slope:.2f}."
                if curve.comparable(other)
                else f"“{name}” is too different in volume to compare slopes."
            )
    return " ".join(sentences)


def window_heading(curve: Curve, number: int) -> str:
    posts, subtopics = curve.windows.loc[number, ["posts", "subtopics"]]
    return (
        f"{phrases.stretch(curve.periods, number, number)}: "
        f"{phrases.amount(posts, 'posts')} in {phrases.amount(subtopics, 'subtopics')}"
    )


def _lively(windows: pd.DataFrame) -> pd.DataFrame:
    return windows.nlargest(_MAX_POINTS, "posts").sort_index()


def _wall_clock(windows: pd.DataFrame) -> pd.Series:
    return windows["start"].dt.tz_localize(None)


def _carrying(curve: int, windows: pd.DataFrame) -> list[list[int]]:
    return [[curve, number] for number in windows.index.tolist()]


def _name(curve: Curve) -> str:
    return escape(cards.shortened(curve.name, 28), quote=False)


def _hue(number: int) -> str:
    return colour(number - 1) if number else GREY


def _marked(moments: Moments, curve: Curve, starts: pd.Series) -> dict:
    """A labelled line at each moment. Those far outside would only squeeze the curve."""
    shapes: list[dict] = []
    notes: list[dict] = []
    margin = (starts.max() - starts.min()) / 4 + pd.Timedelta(seconds=curve.periods.seconds)
    for time, label in sorted(moments.items()):
        at = pd.Timestamp(time).tz_convert(curve.periods.zone).tz_localize(None)
        if starts.min() - margin <= at <= starts.max() + margin:
            line = {"color": GREY, "width": 1.5, "dash": "dot"}
            ends = {"x0": at, "x1": at, "y0": 0, "y1": 1, "yref": "paper"}
            shapes.append({"type": "line", "line": line} | ends)
            place = {"x": at, "y": 1, "yref": "paper", "yanchor": "top"}
            place["xanchor"] = "left" if len(notes) % 2 or len(moments) == 1 else "right"
            notes.append(place | {"text": escape(label, quote=False), "showarrow": False})
    return {"shapes": shapes, "annotations": notes}
