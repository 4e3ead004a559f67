"""What did the model find?"""

import streamlit as st

from pages.ui import editing, judging, method, model, show, state, topic
from themeatlas.figures import cards, findings, maps, phrases
from themeatlas.figures.clouds import GALLERY_SIZE

VIEWS = {"all": "Word clouds", "one": "One topic", "quality": "Quality"}

desk, drawn = state.desk(), st.session_state["drawn"]


def gallery() -> None:
    clouds, settings = st.columns([5, 2], gap="medium")
    if desk.corpus:
        with settings:
            method.controls(desk, desk.corpus)
            if desk.atlas and maps.has_map(desk.atlas):
                show.draw(maps.cells_map(desk.atlas, show.look(350, 250)), "cells")
            if desk.atlas:
                state.say(
                    " ".join([phrases.method(desk.atlas.settings) + ".", *desk.atlas.notes]),
                    "quiet",
                )
            if desk.atlas and desk.atlas.reasons:
                with st.expander("Why these settings"):
                    for reason in desk.atlas.reasons:
                        state.say(findings.reason(desk.atlas, reason))
            method.advanced(desk)
    with clouds:
        atlas = state.atlas()
        pages = [
            atlas.notable[at : at + GALLERY_SIZE]
            for at in range(0, len(atlas.notable), GALLERY_SIZE)
        ]
        grid = st.grid(3, min_column_width=240)
        page = st.pagination(len(pages), key=f"page-of-{len(pages)}") if len(pages) > 1 else 1
        with grid:
            for each in pages[page - 1]:
                show.card(cards.cloud_card(atlas, each), each, in_grid=True)


with st.container(horizontal=True, vertical_alignment="center"):
    st.title("What are the topics?", width="content")
    view = state.switch("View", "topics_view", VIEWS | model.views(drawn))
    if drawn:
        if view == "one" and drawn.notable:
            chosen = state.pick_topic(drawn)
            editing.edit_menu(desk, drawn, chosen)
        elif view == "timeplace" and drawn.notable:
            chosen = state.pick_topic(drawn)
        elif view == "all":
            editing.follow_menu(desk, drawn)
        editing.history_menu(desk, drawn)
editing.history(desk)
if view == "all":
    gallery()
elif view == "one":
    topic.page(state.atlas(), chosen)
elif view == "convergence":
    model.convergence(state.atlas())
elif view == "timeplace":
    model.time_and_place(state.atlas(), chosen)
else:
    judging.page(state.atlas())
