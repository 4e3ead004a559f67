"""What did the model find?"""

import streamlit as st

from pages.ui import editing, judging, method, model, show, state, topic, widgets
from themeatlas.figures import findings, maps, phrases
from themeatlas.figures.clouds import GALLERY_SIZE
from themeatlas.pipeline.atlas import Atlas

VIEWS = {"all": "Word clouds", "one": "One topic", "quality": "Quality"}

desk, drawn = state.desk(), state.drawn()


def how_it_was_fitted(atlas: Atlas) -> None:
    if maps.has_map(atlas):
        show.draw(maps.cells_map(atlas, show.look(350, 250)), "cells")
    state.say(" ".join([phrases.method(atlas.settings) + ".", *atlas.notes]), "quiet")
    if atlas.reasons:
        with st.expander("Why these settings"):
            for reason in atlas.reasons:
                state.say(findings.reason(atlas, reason))


def gallery() -> None:
    clouds, settings = st.columns([5, 2], gap="medium")
    if desk.corpus:
        with settings:
            method.controls(desk, desk.corpus)
            if drawn:
                how_it_was_fitted(drawn)
            method.advanced(desk)
    with clouds:
        atlas = state.atlas()
        grid = st.grid(3, min_column_width=240)
        shown = atlas.notable[show.page_of(len(atlas.notable), GALLERY_SIZE, "topics")]
        with grid:
            for each in shown:
                show.card(atlas, each, in_grid=True)


with st.container(horizontal=True, vertical_alignment="center"):
    st.title("What are the topics?", width="content")
    view = widgets.switch("View", "topics_view", VIEWS | model.views(drawn))
    if drawn:
        if view == "one" and drawn.notable:
            chosen = widgets.pick_topic(drawn)
            editing.edit_menu(desk, drawn, chosen)
        elif view == "timeplace" and drawn.notable:
            chosen = widgets.pick_topic(drawn)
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
