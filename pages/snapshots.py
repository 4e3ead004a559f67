"""Where is this topic now, and before?"""

import streamlit as st

from pages.ui import comparing, show, state, widgets
from themeatlas.figures import cards, charts, phrases
from themeatlas.figures.charts import Spot
from themeatlas.figures.maps import TopicMaps

VIEWS = {
    "one": "One time",
    "series": "Step by step",
    "topics": "Two topics",
    "times": "Two times",
    "sets": "Two data sets",
}
MEASURES = {"share": "Local share", "strength": "Snapshot"}
FRAME_SECONDS = 0.9

st.title("Where is it, and where was it before?")
atlas, choices = state.atlas(), state.desk().choices
if not len(atlas.places):
    state.say(
        "These posts have no places. Name the coordinate or place columns on the Data page.",
        "notice",
    )
    st.stop()
names = phrases.period_names(atlas.periods)
timed = len(names) > 1
with st.container(horizontal=True):
    topic = widgets.pick_topic(atlas)
    view = widgets.switch(
        "View",
        "snapshots_view",
        VIEWS if timed else {key: VIEWS[key] for key in ("one", "topics", "sets")},
    )
    measure = widgets.switch("Measure", "snapshots_measure", MEASURES)
    other = widgets.pick_topic(atlas, "Second topic", "other", 1) if view == "topics" else topic
if view == "sets":
    comparing.snapshots(atlas, topic, measure)
    st.stop()
maps = TopicMaps(atlas, topic.id, measure, timed)


def player() -> int | None:
    """The play button and the time slider. While playing, each run moves on by one period."""
    if not timed:
        return None
    name, playing = f"period-{topic.id}", st.session_state.get("playing", False)
    if playing and not st.session_state.get("play"):  # Pause stays on the period that it saw
        choices[name] = (choices.get(name, atlas.peak(topic.id)) + 1) % len(names)
    with st.container(
        horizontal=True, vertical_alignment="center", wrap=False, gap="medium", key="player"
    ):
        if st.button(
            "Pause" if playing else "Play",
            key="play",
            icon=":material/pause:" if playing else ":material/play_arrow:",
            width=95,
        ):
            st.session_state["playing"] = not playing
            st.rerun()
        return widgets.pick_period(atlas, "Time", name, atlas.peak(topic.id))


def details(spot: Spot, height: int) -> None:
    """A place's posts and curve. A click on the curve moves the time slider."""

    def move(to: Spot) -> None:
        state.choose(spot=to, **{f"period-{topic.id}": to.period})

    show.posts(atlas, spot, height, clearable=view == "one" and spot.place is not None)
    if timed:
        curve = charts.curves(atlas, [Spot(spot.topic, spot.place)], "share", height=170)
        show.plot(curve, "curve", move)


@st.dialog("What was posted here", width="medium")
def details_in_front() -> None:
    """Several maps fill the screen, and anything below them would go unseen."""
    st.session_state["seen"] = choices["spot"]
    details(choices["spot"], 260)


def one_map() -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        period = player()
        show.topic_map(maps, period, "one", 730, 410)
        st.html(cards.legend(maps))
    with right:
        clicked = show.chosen_spot(topic.id)
        details(Spot(topic.id, clicked.place, period), 220)


def two_topics() -> None:
    period = player()
    for side, (column, each) in enumerate(zip(st.columns(2), (topic, other), strict=True)):
        with column:
            its_maps = TopicMaps(atlas, each.id, measure, timed)
            st.html(cards.heading(each))
            show.topic_map(its_maps, period, f"side-{side}", 610, 370)
            st.html(cards.legend(its_maps))


def two_times() -> None:
    defaults = maps.telling_pair()
    for side, column in enumerate(st.columns(2, gap="medium")):
        with column:
            name = f"time-{side}-{topic.id}"
            period = widgets.pick_period(atlas, f"Time {side + 1}", name, defaults[side])
            show.topic_map(maps, period, f"side-{side}", 610, 410)
    st.html(cards.legend(maps))


def series() -> None:
    with st.grid(3, min_column_width=280):
        for step, period in enumerate(maps.steps()):
            with st.container(gap="xxsmall"):
                state.say(names[period], "strong")
                show.topic_map(maps, period, f"step-{step}", 400, 205)
    st.html(cards.legend(maps))


@st.fragment(
    run_every=FRAME_SECONDS
    if st.session_state.get("playing") and view in ("one", "topics")
    else None
)
def body() -> None:
    {"one": one_map, "series": series, "topics": two_topics, "times": two_times}[view]()
    if view != "one" and choices.get("spot") is not st.session_state["seen"]:
        details_in_front()


st.session_state["seen"] = choices.get("spot")
body()
st.caption(
    "Click a place for its posts and curve. "
    "**Local share:** of those who posted in a place, how many posted about this. "
    "**Snapshot:** the part of all topics' words at that time that came from this place and topic, "
    "which is larger where more people live."
)
