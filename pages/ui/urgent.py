"""Urgent reports: the first few on the Overview, and all of them on the Posts page."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.ui import background, reporting, show, state
from themeatlas.base.progress import Progress
from themeatlas.figures import locating, phrases, urgent
from themeatlas.pipeline.urgent import in_atlas, urgent_reports
from themeatlas.workspace.desk import Desk

_FIRST, _PAGE = 2, 20


def panel(desk: Desk) -> None:
    reports = _reports(desk, patience=0.15)
    if reports is None:
        return
    handled = desk.records("handled")
    shown = reports[reports["passes"]]
    waiting = shown[~shown["key"].isin(handled)]
    with st.container(key="urgent" if len(waiting) else "calm", gap=None):
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            headline = urgent.headline(len(waiting), len(shown) - len(waiting))
            state.say(headline, "strong" if len(waiting) else "quiet")
            if len(reports) and st.button("See all", type="tertiary", key="link-urgent"):
                state.choose(search_view="urgent")
                st.switch_page("posts.py")
            if st.button("Who is asking for help, and where?", type="tertiary", key="link-asking"):
                show.open_posts(purpose="asking")
        _outside(reports)
        for row in _rows(waiting.head(_FIRST)):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.html(urgent.report(row, 200))
                _mark(desk, row["key"], False)


def page(desk: Desk) -> None:
    reports = _reports(desk, patience=0.4)
    if reports is None:
        return
    handled = desk.records("handled")
    passing = reports[reports["passes"]]
    done = passing["key"].isin(handled)
    left, right = st.columns([6, 5], gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            lists = {"open": f"Open {(~done).sum():,}", "handled": f"Handled {done.sum():,}"}
            shown = passing[done == (state.switch("Reports", "urgent_list", lists) == "handled")]
            orders = {"score": "Most urgent"} | ({"time": "Latest"} if "time" in shown else {})
            order = state.switch("Order", "urgent_order", orders)
            shown = shown.sort_values(order, ascending=False, kind="stable")
            table = partial(urgent.download, passing, handled, st.session_state["drawn"])
            reporting.table_download("Download", "urgent", table)
        _outside(reports)
        if (clicked := desk.choices.get("report")) in passing.index:
            shown = passing.loc[[clicked]]
            st.button("Show all reports", on_click=state.choose, kwargs={"report": None})
        if passing.empty:
            state.say(urgent.headline(0, 0), "notice")
        _listing(desk, shown, handled)
    with right:
        if deck := urgent.report_map(passing, handled, show.look(560, 440)):
            show.draw(deck, "reports", lambda row: state.choose(report=row["post"]))
            unlocated = int(passing["lat"].isna().sum())
            missing = f" Not on the map: {phrases.amount(unlocated, 'reports')}." * bool(unlocated)
            st.caption(f"Click a dot to read it. Grey is handled.{missing}")
        st.caption(f"{urgent.CAVEAT} Change the words under Word lists.")


def _reports(desk: Desk, patience: float) -> pd.DataFrame | None:
    atlas, signs = st.session_state["drawn"], desk.records("urgent")

    def work(progress: Progress) -> pd.DataFrame:
        progress("Looking for urgent reports", 0.1)
        return in_atlas(urgent_reports(atlas.corpus, signs), atlas)

    return background.result("urgent", (atlas.filter, signs), work, patience, atlas.scope)


def _listing(desk: Desk, reports: pd.DataFrame, handled: dict) -> None:
    box = st.container(height=440, border=False, gap="xsmall", key="reports")
    for row in _rows(reports.iloc[show.page_of(len(reports), _PAGE, "reports")]):
        with box.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(urgent.report(row, 1_000))
            with st.container(width=100, gap=None):
                _mark(desk, row["key"], row["key"] in handled)
                if len(row["posts"]) > 1 and st.button(
                    "Repeats", key=f"link-{row['key']}", type="tertiary"
                ):
                    show.open_posts(posts=row["posts"], title="An urgent report and its repeats")


def _rows(reports: pd.DataFrame) -> list[pd.Series]:
    corpus = st.session_state["drawn"].corpus
    return [row for _, row in locating.as_written(reports, corpus).iterrows()]


def _mark(desk: Desk, key: str, handled: bool) -> None:
    st.button(
        "Reopen" if handled else "Mark handled",
        key=f"handled-{key}",
        on_click=desk.record,
        args=("handled", key, None if handled else True),
    )


def _outside(reports: pd.DataFrame) -> None:
    if hidden := (~reports["passes"]).sum():
        state.say(f"The filter hides {phrases.amount(hidden, 'urgent reports')}.", "quiet")
