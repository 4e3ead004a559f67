"""Lists of terms that the user may rewrite."""

from collections.abc import Mapping

import streamlit as st

from pages.ui import state
from themeatlas.base.settings import typed_phrases
from themeatlas.text.terms import Terms


def editor(kind: str, lists: Terms, labels: Mapping[str, str]) -> None:
    """A field for each of the `lists` in use. `desk.records(kind)` has those that were changed."""
    desk = state.desk()
    for name, label in labels.items():
        state.control(
            st.text_area,
            label,
            "\n".join(lists[name]),
            lambda typed, name=name: desk.record(kind, name, typed_phrases(typed)),
            key=f"{kind}-{name}",
        )
        if name in desk.records(kind):
            st.button(
                "Back to the built-in list",
                key=f"reset-{kind}-{name}",
                on_click=desk.record,
                args=(kind, name, None),
                type="tertiary",
            )
