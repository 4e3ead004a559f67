"""What is happening?"""

import streamlit as st

from pages.ui import alerts, claims, show, state, urgent
from themeatlas.figures import cards, maps
from themeatlas.figures.overview import Fold, overview
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic


def pressing(atlas: Atlas) -> None:
    """These do not wait for there to be topics."""
    if state.desk().is_live:
        alerts.panel(state.desk(), atlas)
    urgent.panel(state.desk(), atlas)


st.title("What is happening?")
if (drawn := state.drawn()) and not drawn.notable:
    pressing(drawn)
    claims.panel(state.desk())
atlas = state.atlas()
if (clicked := state.desk().choices.pop("pin", None)) is not None:
    show.open_topic(clicked)
shown = overview(atlas)


def listing(topics: list[Topic]) -> None:
    for topic in topics:
        show.card(atlas, topic)


def folded(fold: Fold) -> None:
    label, key = f"{fold.title} ({len(fold.topics)})", f"fold-{fold.title}-{fold.is_open}"
    expander = st.expander(label, fold.is_open, key=key, on_change="rerun")
    if expander.open:
        with expander:
            listing(fold.topics)


def hotspots(height: int) -> None:
    deck = maps.overview_map(atlas, shown.mapped, show.look(620, height))
    show.draw(deck, "overview", lambda row: state.choose(pin=row.get("topic")))
    st.caption("Click a number to open a local hotspot. Grey dots are places with posts.")


left, *beside = st.columns(1 + (maps.has_map(atlas) and not show.on_phone()))
with left, st.container(height=570 if beside else "content", border=False, gap="xsmall"):
    pressing(atlas)
    if not beside:
        with st.container():
            claims.panel(state.desk())
    if atlas.quiet_places:
        st.html(cards.quiet_places(atlas, most=3))
    if maps.has_map(atlas) and not beside:
        hotspots(350)
    if shown.notice:
        state.say(shown.notice, "notice")
    listing(shown.first)
    for fold in shown.folds:
        folded(fold)
for column in beside:
    with column:
        with st.container():  # one slot, so that the map keeps its place
            height = 370 if claims.panel(state.desk()) else 530
        hotspots(height)
