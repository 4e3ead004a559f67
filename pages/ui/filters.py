"""The filter that applies to every page."""

from datetime import date

import streamlit as st

from pages.ui.widgets import control
from themeatlas.base.settings import Area
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.selection import areas
from themeatlas.workspace.desk import Desk


def filter_menu(desk: Desk, corpus: Corpus) -> None:
    kind = "primary" if desk.filter else "secondary"
    with st.popover("Filter", icon=":material/filter_alt:", type=kind, key="filter"):  # type: ignore[arg-type]
        control(
            st.text_input,
            "Words",
            ", ".join(desk.filter.keywords),
            lambda typed: desk.narrow(keywords=typed),
            placeholder="flood, no power",
            help="Posts with any of these, between commas. “Flood” also finds “flooding”.",
            max_chars=500,
        )
        if len(corpus.span):
            _days(desk, *corpus.span.date)
        if corpus.extent:
            _area(desk, corpus)
        _column(desk, corpus)
        control(
            st.toggle,
            "Find topics in these posts alone",
            desk.scoped,
            desk.scope,
            help="Off: the topics stay as they are, and are counted over the posts that pass.",
        )
        st.button("Clear the filter", on_click=desk.clear_filter, disabled=not desk.filter)


def _days(desk: Desk, first: date, last: date) -> None:
    limits = {"min_value": first, "max_value": last, "format": "YYYY-MM-DD"}
    with st.container(horizontal=True, wrap=False):
        control(
            st.date_input,
            "From",
            desk.filter.first_day or first,
            lambda day: desk.narrow(first_day=None if day == first else day),
            **limits,
        )
        control(
            st.date_input,
            "To",
            desk.filter.last_day or last,
            lambda day: desk.narrow(last_day=None if day == last else day),
            **limits,
        )


def _area(desk: Desk, corpus: Corpus) -> None:
    offered, area = areas(corpus), desk.filter.area
    km = area.km if area else 10.0

    def change(name: str | None, km: float) -> None:
        desk.narrow(area=Area(*offered[name], km, name) if name else None)

    with st.container(horizontal=True, wrap=False):
        name = control(
            st.selectbox,
            "Near",
            area and area.name,
            lambda name: change(name, km),
            options=offered,
            index=None,
            placeholder="Anywhere",
        )
        control(
            st.number_input,
            "Within km",
            km,
            lambda km: change(name, km),
            min_value=0.5,
            max_value=20_000.0,
            step=5.0,
            format="%g",
            disabled=not area,
            width=130,
        )


def _column(desk: Desk, corpus: Corpus) -> None:
    if not corpus.other_columns:
        return
    chosen = dict(desk.filter.columns)
    start = next((at for at, name in enumerate(corpus.other_columns) if name in chosen), None)
    column = st.selectbox(
        "Column", corpus.other_columns, start, placeholder="One of the file's own"
    )
    if column:
        kept = list(chosen.get(column, ()))
        control(
            st.multiselect,
            "Values",
            kept,
            lambda values: desk.narrow(
                columns=[(c, v) for c, v in (chosen | {column: values}).items() if v]
            ),
            options=list(dict.fromkeys([*corpus.common_values(column), *kept])),
            accept_new_options=True,
            select_all=False,
        )
