"""Is this claim spreading as copies, and who doubts it?"""

import streamlit as st

from pages.ui import claims, curves, state, widgets

VIEWS = {"claims": "Claims to check", "curves": "Diversity curves"}

desk = state.desk()
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Which claims are spreading?", width="content")
    view = widgets.switch("View", "rumors_view", VIEWS)
    with st.container(horizontal=True, width="content"):  # they wrap as one
        with st.popover("Time marks"):
            curves.moments(desk)
        with st.popover("Settings"):
            curves.settings(desk)
if found := claims.found(desk, patience=0.4):
    (claims.page if view == "claims" else curves.page)(desk, found)
    for note in found.notes:
        state.say(note, "quiet")
