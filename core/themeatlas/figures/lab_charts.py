"""The Grid lab's pictures, and the sentences that say what they show."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from PIL import Image

from themeatlas.figures import cards, phrases
from themeatlas.figures.charts import framed
from themeatlas.figures.palette import GREY, INK, colour, faded, rgb
from themeatlas.lab.experiments import GRIDS, Experiment, footprint, pooled, unpooled
from themeatlas.lab.scoring import BLURRED, Score
from themeatlas.lab.simulation import COMMON, LOCAL, TRUE_TOPICS, centres
from themeatlas.lab.sweep import FATES, Sweep, Track

_LOCAL_HUES = (colour(1), colour(0), colour(2), colour(3))
_HUES = (GREY, "#C3C9D0", *_LOCAL_HUES)
_FATE_HUES = dict(zip(FATES, (colour(1), colour(2), colour(0), GREY), strict=True))
_FATE_VERBS = dict(zip(FATES, ("persist", "appear", "vanish", "come and go"), strict=True))
_MAP_PIXELS, _DOT_PIXELS = 480, 3
_SOLID_DOTS = 3_000
"""More common posts than this would bury the circles and the grid, so they fade."""
_FEW_A_CELL = 15
_NAME_LETTERS, _TABLE_WORDS = 26, 10


def grid_name(grid: int | None) -> str:
    return f"{grid}×{grid}" if grid else "none"


def legend() -> str:
    names = [f"{name} (everywhere)" for name in COMMON] + [f"{name} (local)" for name in LOCAL]
    return cards.key(zip(_HUES, _HUES, names, strict=True))


def post_map(experiment: Experiment, height: int) -> go.Figure:
    """Every simulated post, with the circles and the grid."""
    side = experiment.grid or 1
    lines = "".join(f"M{at:.4f},0V1M0,{at:.4f}H1" for at in np.linspace(0, 1, side + 1))
    pen = {"color": GREY, "width": float(np.clip(16 / side, 0.25, 1.5))}
    shapes, names = [{"type": "path", "path": lines, "line": pen}], []
    circles = zip(LOCAL, _LOCAL_HUES, centres(experiment.radii), experiment.radii, strict=True)
    for name, hue, (x, y), r in circles:
        box = {"x0": x - r, "x1": x + r, "y0": y - r, "y1": y + r}
        shapes.append({"type": "circle", "line": {"color": hue, "width": 1.5}} | box)
        above = y + r < 0.9
        names.append(
            {"text": name, "x": x, "y": y + r if above else y - r, "showarrow": False}
            | {"yanchor": "bottom" if above else "top", "bgcolor": hue, "font": {"color": "#fff"}}
        )
    axis = {"visible": False, "range": [-0.005, 1.005], "constrain": "domain"}
    square = {"xref": "x", "yref": "y", "x": 0, "y": 1, "sizex": 1, "sizey": 1}
    return framed(
        [{"type": "scatter", "x": [], "y": []}],
        height,
        images=[square | {"source": _dots(experiment), "sizing": "stretch", "layer": "below"}],
        xaxis=axis,
        yaxis=axis | {"scaleanchor": "x"},
        shapes=shapes,
        annotations=names,
        showlegend=False,
    )


def bars(score: Score, height: int) -> go.Figure:
    """A bar for each found topic, divided by the true topics of its words."""
    numbers = np.arange(1, len(score.found_true) + 1)
    traces = [
        {
            "type": "bar",
            "x": numbers,
            "y": shares,
            "name": name,
            "marker": {"color": hue},
            "text": np.where(shares >= BLURRED, name, ""),
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": -90,
            "textfont": {"color": "#fff" if name in LOCAL else INK},
            "hovertemplate": f"Found topic %{{x}}: %{{y:.0%}} {name} words<extra></extra>",
        }
        for name, hue, shares in zip(TRUE_TOPICS, _HUES, score.found_true.T, strict=True)
    ]
    across = {"type": "category", "dtick": 1, "tickangle": 0}
    across["title"] = {"text": "Topics that the model found", "standoff": 4}
    up = {"tickformat": ".0%", "range": [0, 1], "dtick": 0.5}
    return framed(
        traces, height, barmode="stack", bargap=0.12, xaxis=across, yaxis=up, showlegend=False
    )


def recovery(scores: Mapping[int | None, Score], chosen: int | None, height: int) -> go.Figure:
    """Local topics by grids. A dot grows with recovery, and is filled where the topic is found.

    With no scores yet, this is the empty frame.
    """
    traces = []
    for local, (name, hue) in enumerate(zip(LOCAL, _LOCAL_HUES, strict=True)):
        shares = np.array([score.recovery[local] for score in scores.values()])
        fill = [hue if score.found[local] else faded(hue, 0) for score in scores.values()]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": [GRIDS.index(grid) for grid in scores],
                "y": [local] * len(scores),
                "marker": {"size": 5 + 10 * shares, "color": fill, "opacity": 1}
                | {"line": {"color": hue, "width": 1.5}},
                "hovertext": [
                    f"Grid {grid_name(grid)}: the best bar is {share:.0%} {name} words"
                    for grid, share in zip(scores, shares, strict=True)
                ],
                "hoverinfo": "text",
            }
        )
    at = GRIDS.index(chosen)
    band = {"type": "rect", "x0": at - 0.5, "x1": at + 0.5, "y0": 0, "y1": 1, "yref": "paper"}
    band |= {"fillcolor": faded(GREY, 0.25), "line": {"width": 0}, "layer": "below"}
    across = _steps([grid_name(grid) for grid in GRIDS]) | {"side": "top", "tickangle": None}
    return framed(traces, height, xaxis=across, yaxis=_rows(LOCAL), shapes=[band], showlegend=False)


def bars_title(score: Score, grid: int | None) -> str:
    how = f"Pooled {grid_name(grid)}" if grid else "Not pooled"
    return f"{how}: {score.count} of {len(LOCAL)} found"


def verdict(experiment: Experiment) -> str:
    """What the two bar charts show."""
    alone, together = unpooled(experiment).count, pooled(experiment).count
    start = f"From single posts, {experiment.model.upper()} finds {alone} of the 4 local topics."
    if not experiment.grid:
        return start
    count = "all 4" if together == len(LOCAL) else together
    return f"{start} From posts pooled on a {grid_name(experiment.grid)} grid, it finds {count}."


def reason(experiment: Experiment) -> str:
    """Why, from the limit that the fit met or from how a missed topic lies on the grid."""
    score, grid = pooled(experiment), experiment.grid
    if not grid:
        return "With no grid nothing is pooled, so both charts are the same. Try a 4×4 grid."
    if grid == 1:
        return "One cell holds every post, so there are no places to tell apart. Try a finer grid."
    if not score.found.all():
        return _why_missed(experiment, score)
    if unpooled(experiment).found.all():
        return "Here the model can afford every local topic without help, so pooling adds nothing."
    return (
        "Work and Food are much the same in every cell, so adding up each cell's posts evens "
        "them out, and what is said in only a few cells stands out."
    )


def _why_missed(experiment: Experiment, score: Score) -> str:
    assert experiment.grid
    if experiment.grid**2 <= len(LOCAL):
        return "Four cells are too few to set four local topics apart from the rest. Go finer."
    if experiment.topics <= len(LOCAL):
        return (
            f"{experiment.topics} topics are too few for four local ones and the talk that is "
            "everywhere. Ask for more topics."
        )
    missed = int(score.recovery.argmin())
    name, lie = LOCAL[missed], footprint(experiment, missed)
    if others := [LOCAL[other] for other in score.merged_with(missed)]:
        return (
            f"{name} shares a bar with {phrases.listed(others, 3)}: the model has spent one topic "
            "on them together. Try another grid, or more topics."
        )
    if score.recovery[missed] < BLURRED and lie.posts_a_cell < _FEW_A_CELL and lie.share > 0.1:
        return (
            f"{name} is lost: the grid cuts its circle into cells with only "
            f"{lie.posts_a_cell:.1f} of its posts each, too few to stand out. "
            "Smaller circles are denser, and last longer."
        )
    fate = "is mixed with other talk" if score.recovery[missed] >= BLURRED else "is lost"
    facts = f"{name} {fate}: it makes up {phrases.percent(lie.share)} of the posts in its cells"
    return f"{facts}, and the model does not part it from the rest. More local posts would help."


def tracks(sweep: Sweep, fate: str) -> go.Figure:
    """The topics of one fate by sizes, with a dot wherever a fit found them."""
    rows = sweep.with_fate(fate)
    found = [
        (row, step, topic)
        for row, track in enumerate(rows)
        for step, topic in enumerate(track.topics)
        if topic
    ]
    most = max(1, *(track.largest.posts for track in sweep.tracks))
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": [step for _, step, _ in found],
        "y": [row for row, _, _ in found],
        "marker": {
            "size": [6 + 11 * (topic.posts / most) ** 0.5 for _, _, topic in found],
            "color": _FATE_HUES[fate],
            "opacity": 1,
            "line": {"width": 0},
        },
        "hovertext": [
            f"{escape(topic.label, quote=False)}<br>{phrases.amount(topic.posts, 'posts')}"
            f"<br>{_size_name(sweep, step)}: {phrases.amount(sweep.places[step], 'places')}"
            for _, step, topic in found
        ],
        "hoverinfo": "text",
    }
    across = _steps([str(size) for size in sweep.sizes]) | {"side": "top"}
    unit = "Cells a side" if sweep.method == "grid" else "Places (k)"
    across["title"] = {"text": unit, "standoff": 4}
    names = _rows([_short(track) for track in rows]) | {"automargin": False}
    margin = {"l": 165, "r": 0, "t": 44, "b": 0}
    return framed([dots], 46 + 20 * len(rows), xaxis=across, yaxis=names, margin=margin)


def fate_title(sweep: Sweep, fate: str) -> str:
    count = len(sweep.with_fate(fate))
    return f"{phrases.amount(count, 'topics')} {fate if count == 1 else _FATE_VERBS[fate]}"


def sweep_summary(sweep: Sweep) -> str:
    fates = phrases.listed([fate_title(sweep, fate) for fate in FATES], len(FATES))
    return f"From {_size_name(sweep, 0)} to {_size_name(sweep, -1)}, {fates}."


def sweep_table(sweep: Sweep) -> pd.DataFrame:
    """Each topic's posts at each size, blank where it was not found."""
    rows = [track for fate in FATES for track in sweep.with_fate(fate)]
    table = pd.DataFrame(
        [[topic.posts if topic else None for topic in track.topics] for track in rows],
        columns=[_size_name(sweep, step) for step in range(len(sweep.sizes))],
        dtype="Int64",
    )
    table.insert(0, "Topic", [track.largest.label for track in rows])
    table.insert(1, "Fate", [track.fate for track in rows])
    return table.assign(Words=[", ".join(track.largest.words[:_TABLE_WORDS]) for track in rows])


def _dots(experiment: Experiment) -> Image.Image:
    """The posts as one picture, which a browser draws faster than thousands of markers."""
    corners = (experiment.points * (_MAP_PIXELS - _DOT_PIXELS)).astype(int)
    topic = experiment.talk.post_topic
    pixels = np.zeros((_MAP_PIXELS, _MAP_PIXELS), np.uint8)
    for right, up in np.ndindex(_DOT_PIXELS, _DOT_PIXELS):
        np.maximum.at(pixels, (corners[:, 1] + up, corners[:, 0] + right), topic + 1)
    common = min(1, (_SOLID_DOTS / experiment.common_posts / len(COMMON)) ** 0.6)
    opacities = [int(255 * common)] * len(COMMON) + [255] * len(LOCAL)
    inks = [[*rgb(hue), opacity] for hue, opacity in zip(_HUES, opacities, strict=True)]
    picture = Image.fromarray(pixels[::-1])
    picture.putpalette(bytes(4) + np.array(inks, np.uint8).tobytes(), "RGBA")
    return picture


def _size_name(sweep: Sweep, step: int) -> str:
    size = sweep.sizes[step]
    return grid_name(size) if sweep.method == "grid" else f"k = {size}"


def _short(track: Track) -> str:
    return escape(cards.shortened(track.largest.label, _NAME_LETTERS), quote=False)


def _steps(names: Sequence[str]) -> dict:
    """An axis with a name at each whole number. Unlike categories, the names may repeat."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(names), "tickangle": 0}
    return ticks | {"range": [-0.5, len(names) - 0.5], "zeroline": False, "showgrid": False}


def _rows(names: Sequence[str]) -> dict:
    return _steps(names) | {"range": [len(names) - 0.5, -0.5], "showgrid": True}
