"""What counts as a word."""

import streamlit as st

from pages.ui import state, widgets
from themeatlas.figures.words import commonest_words, languages_found
from themeatlas.workspace.desk import Desk


def panel(desk: Desk) -> None:
    st.subheader("Words")
    if desk.atlas:
        state.say(languages_found(desk.atlas.text))
        state.say(commonest_words(desk.atlas.text))
    widgets.control(
        st.text_input,
        "Your own stop words",
        ", ".join(desk.settings.stop_words),
        lambda typed: desk.refit(stop_words=typed),
        placeholder="Words to leave out of topics, between commas",
    )
    forms, pairs = st.columns(2)
    widgets.control(
        forms.toggle,
        "Count forms of a word as one (flood, floods, flooding)",
        desk.settings.stem,
        lambda on: desk.refit(stem=on),
    )
    widgets.control(
        pairs.toggle,
        "Keep phrases together (storm surge)",
        desk.settings.phrases,
        lambda on: desk.refit(phrases=on),
    )
