"""What counts as a word."""

import streamlit as st

from pages.ui import state
from themeatlas.workspace.desk import Desk


def panel(desk: Desk) -> None:
    state.control(
        st.text_input,
        "Your own stop words",
        ", ".join(desk.settings.stop_words),
        lambda typed: desk.refit(stop_words=typed),
        placeholder="Words to leave out of topics, between commas",
    )
