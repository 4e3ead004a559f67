"""One topic in two data sets."""

from collections.abc import Sequence
from html import escape

import numpy as np
import plotly.graph_objects as go

from themeatlas.figures import charts, phrases
from themeatlas.figures.charts import Spot
from themeatlas.figures.palette import colour, faded
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.comparing import RELATED
from themeatlas.pipeline.results import Topic
from themeatlas.pooling.periods import in_zone

_DAY = 86_400


def data_set(atlas: Atlas) -> str:
    """ "storm.csv", or "storm.csv: “rita”"."""
    wanted = phrases.conditions(atlas.filter or atlas.settings.scope)
    return ": ".join(filter(None, (atlas.corpus.source.path.name, wanted)))


def verdict(topic: Topic, other: Topic, likeness: float) -> str:
    shared = [word for word in topic.words[:15] if word in other.words[:15]]
    if likeness >= RELATED and shared:
        return f"Both use the words {phrases.listed(shared, 6)}."
    return (
        "These two have few words in common, so they may not be the same topic. To look for it "
        "in both, choose the model Themes on the Topics page and give it seed words."
    )


def curves(sides: Sequence[tuple[Atlas, Topic]], measure: str, from_peak: bool) -> go.Figure:
    """Each side's curve, by the calendar in the first's zone or by the time from its own peak."""
    hourly = max(atlas.periods.seconds for atlas, _ in sides) < _DAY / 4
    traces = []
    for number, (atlas, topic) in enumerate(sides):
        own = charts.curves(atlas, [Spot(topic.id)], measure)
        trace, starts, hue = own.data[0].to_plotly_json(), atlas.periods.edges[:-1], colour(number)
        solid = np.array(trace["marker"]["color"]) == colour(topic.id)
        # A hollow point rests on few people, and is the peak only if all are hollow.
        peak = np.argmax(np.nan_to_num(own.data[0].y) + solid)
        since = (starts - starts[peak]) / (3600 if hourly else _DAY)
        trace["x"] = (
            since if from_peak else in_zone(starts, sides[0][0].periods.zone).tz_localize(None)
        )
        trace["name"] = escape(data_set(atlas), quote=False)
        trace["line"]["color"] = trace["marker"]["line"]["color"] = hue
        trace["marker"]["color"] = np.where(solid, hue, faded(hue, 0))
        traces.append(trace)
    across = f"{'Hours' if hourly else 'Days'} from each one's peak" * from_peak
    up = charts.measure_axis(measure, "those who posted")
    return charts.framed(traces, 340, xaxis={"title": {"text": across}}, yaxis=up)
