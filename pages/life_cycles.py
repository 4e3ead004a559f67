"""When did it rise, and where first?"""

import streamlit as st

from pages.ui import comparing, show, state, widgets
from themeatlas.figures import charts, phrases, tables
from themeatlas.figures.charts import Spot
from themeatlas.figures.palette import COLOURS

VIEWS = {
    "topics": "Compare topics",
    "places": "Compare places",
    "first": "Where first",
    "all": "All topics",
    "sets": "Two data sets",
}
HEATMAP_ROWS = 100

st.title("When did it rise, and where first?")
atlas = state.atlas()
if len(atlas.periods) < 2:
    state.say(
        "A curve needs two periods or more. Check the time column on the Data page, "
        "or choose a shorter period on the Topics page.",
        "notice",
    )
    st.stop()
bar = st.container(horizontal=True)
with bar:
    view = widgets.switch(
        "View",
        "cycles_view",
        VIEWS if len(atlas.places) > 1 else {key: VIEWS[key] for key in ("topics", "all", "sets")},
    )
if view == "sets":
    with bar:
        chosen = widgets.pick_topic(atlas)
    comparing.life_cycles(atlas, chosen)
    st.stop()
chart, beside = st.columns([2, 1], gap="medium")


def curves(spots: list[Spot], height: int = 410) -> None:
    with bar:
        measures = {"share": f"Share of {atlas.unit}", "strength": "Life cycle"}
        measure = widgets.switch("Measure", "cycles_measure", measures)
    figure = charts.curves(atlas, spots, measure, min(height, 320) if show.on_phone() else height)
    show.plot(figure, "curves")
    st.caption(
        "Hollow points rest on few people, and gaps on too few to tell. "
        "Click a point for its posts."
        + " Shading marks the topic's hotspots." * bool(figure.layout.shapes)
        + " A life cycle is the part of a topic's words that fell in each period."
        * (measure == "strength")
    )


def several(label: str, name: str, options: dict[int, str], default: list[int]) -> list[int]:
    more = {"max_selections": len(COLOURS), "placeholder": label, "wrap": show.on_phone()}
    return widgets.unlabelled(st.multiselect, label, name, options, default, **more)


def compare_topics() -> list[int]:
    titles = {topic.id: phrases.title(topic) for topic in atlas.notable}
    topics = several("Choose topics", "compared", titles, list(titles)[:3])
    place = None
    if len(atlas.places) > 1:
        names = {None: "All places"} | dict(enumerate(atlas.places.names))
        with bar:
            place = widgets.unlabelled(
                st.selectbox, "Place", "place", names, None, placeholder=names[None], width=220
            )
    curves([Spot(topic, place) for topic in topics])
    return topics


def compare_places() -> list[int]:
    with bar:
        topic = widgets.pick_topic(atlas).id
    places = several(
        "Choose places",
        f"places-{topic}",
        dict(enumerate(atlas.places.names)),
        atlas.leading_places(topic, 4),
    )
    curves([Spot(topic, place) for place in places])
    return [topic]


def where_first() -> list[int]:
    with bar:
        topic = widgets.pick_topic(atlas).id
    rises = atlas.first_rises(topic)
    state.say(phrases.first_rise(atlas, rises), "strong")
    if len(rises):
        curves([Spot(topic, atlas.place_number(name)) for name in rises.index[:4]], 270)
        st.dataframe(tables.rises(atlas, rises), hide_index=True)
    return [topic]


def all_topics() -> list[int]:
    topics = atlas.notable[:HEATMAP_ROWS]
    st.caption("Stronger colour is nearer to that topic's own peak. Click a square for its posts.")
    show.plot(charts.heatmap(atlas, topics, 20 if show.on_phone() else 45), "heatmap")
    return [topic.id for topic in topics]


with chart:
    shown = {
        "topics": compare_topics,
        "places": compare_places,
        "first": where_first,
        "all": all_topics,
    }[view]()
if shown:
    with beside, st.container(key="in-view"):
        show.posts(atlas, show.chosen_spot(*shown), 420)
