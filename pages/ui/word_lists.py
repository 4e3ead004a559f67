"""The terms behind urgent reports, purposes, categories and doubt, for the user to rewrite."""

from collections.abc import Iterable

import streamlit as st

from pages.ui import state, widgets
from themeatlas.base.settings import typed_phrases
from themeatlas.figures.claims import CUE_NAMES
from themeatlas.figures.matches import PURPOSE_NAMES
from themeatlas.figures.urgent import SIGN_NAMES
from themeatlas.patterns.categories import TAXONOMY
from themeatlas.patterns.purposes import SEEDS
from themeatlas.patterns.urgency import SIGNS
from themeatlas.rumors.cues import CUES
from themeatlas.text.terms import term_lists
from themeatlas.workspace.desk import Desk

_KINDS = {
    "urgent": "Urgent reports",
    "purposes": "Purposes",
    "categories": "Topic categories",
    "cues": "Doubt and hearsay",
}
_FILES = {"urgent": SIGNS, "purposes": SEEDS, "categories": TAXONOMY, "cues": CUES}


def page(desk: Desk) -> None:
    kind = widgets.switch("Lists", "lists_view", _KINDS)
    st.caption(
        "One term a line. `flood*` takes any ending, `roof/attic` is either word, and "
        "`trapped ... rubble` lets up to three words come between. Changes are kept for this file."
    )
    lists = term_lists(_FILES[kind], desk.records(kind))
    names = SIGN_NAMES | PURPOSE_NAMES | CUE_NAMES if kind != "categories" else {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = widgets.choice(
            st.selectbox,
            "List",
            f"list-{kind}",
            list(lists),
            next(iter(lists)),
            format_func=lambda name: names.get(name, name),
        )
        if kind == "categories":
            widgets.control(st.text_input, "New category", "", _add_category, max_chars=30)
    with st.container(key="word-list"):
        _editor(desk, kind, name, lists[name])


def _editor(desk: Desk, kind: str, name: str, terms: Iterable[str]) -> None:
    widgets.control(
        st.text_area,
        "Terms",
        "\n".join(terms),
        lambda typed: desk.record(kind, name, typed_phrases(typed)),
        key=f"{kind}-{name}",
    )
    if name in desk.records(kind):
        st.button(
            "Back to the built-in list",
            on_click=desk.record,
            args=(kind, name, None),
            type="tertiary",
        )


def _add_category(name: str) -> None:
    desk, name = state.desk(), name.strip().lower()
    if name and name not in term_lists(TAXONOMY, desk.records("categories")):
        desk.record("categories", name, [name])
    state.choose(**{"list-categories": name})
