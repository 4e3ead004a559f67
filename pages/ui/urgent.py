"""Urgent reports: the first few on the Overview, and all of them on the Posts page."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.ui import background, reporting, show, state, widgets
from themeatlas.base.progress import Progress
from themeatlas.figures import phrases, urgent
from themeatlas.figures.urgent import Queue
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.urgent import in_atlas, urgent_reports
from themeatlas.workspace.desk import Desk

_FIRST, _PAGE = 2, 20


def panel(desk: Desk, atlas: Atlas) -> None:
    if not (queue := _queue(desk, atlas, patience=0.15)):
        return
    calm = queue.waiting.empty
    with st.container(key="calm" if calm else "urgent", gap=None):
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            state.say(queue.headline, "quiet" if calm else "strong")
            any_found = queue.hidden or len(queue.passing)
            if any_found and st.button("See all", type="tertiary", key="link-urgent"):
                state.choose(search_view="urgent")
                st.switch_page("posts.py")
            if st.button("Who is asking for help, and where?", type="tertiary", key="link-asking"):
                show.open_posts(purpose="asking")
        _outside(queue)
        for row in urgent.rows(queue.waiting.head(_FIRST), atlas.corpus):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.html(urgent.report(row, 200))
                _mark(desk, row["key"], False)


def page(desk: Desk, atlas: Atlas) -> None:
    if not (queue := _queue(desk, atlas, patience=0.4)):
        return
    handled = desk.records("handled")
    left, right = st.columns([6, 5], gap="medium")
    with left:
        with st.container(horizontal=True, vertical_alignment="center"):
            shown = _chosen(queue)
            table = partial(urgent.download, queue.passing, handled, atlas)
            reporting.table_download("Download", "urgent", table)
        _outside(queue)
        if (clicked := desk.choices.get("report")) in queue.passing.index:
            shown = queue.passing.loc[[clicked]]
            st.button("Show all reports", on_click=state.choose, kwargs={"report": None})
        if queue.passing.empty:
            state.say(queue.headline, "notice")
        _listing(desk, atlas, shown, handled)
    with right:
        if deck := urgent.report_map(queue.passing, handled, show.look(560, 440)):
            show.draw(deck, "reports", lambda row: state.choose(report=row["post"]))
            st.caption(queue.map_caption)
        st.caption(f"{urgent.CAVEAT} Change the words under Word lists.")


def _queue(desk: Desk, atlas: Atlas, patience: float) -> Queue | None:
    signs = desk.records("urgent")

    def work(progress: Progress) -> pd.DataFrame:
        progress("Looking for urgent reports", 0.1)
        return in_atlas(urgent_reports(atlas.corpus, signs), atlas)

    reports = background.result("urgent", (atlas.filter, signs), work, patience, atlas.scope)
    return None if reports is None else Queue.of(reports, desk.records("handled"))


def _chosen(queue: Queue) -> pd.DataFrame:
    lists = {"open": f"Open {len(queue.waiting):,}", "handled": f"Handled {len(queue.handled):,}"}
    is_open = widgets.switch("Reports", "urgent_list", lists) == "open"
    shown = queue.waiting if is_open else queue.handled
    orders = {"score": "Most urgent"} | ({"time": "Latest"} if "time" in shown else {})
    order = widgets.switch("Order", "urgent_order", orders)
    return shown.sort_values(order, ascending=False, kind="stable")


def _listing(desk: Desk, atlas: Atlas, reports: pd.DataFrame, handled: dict) -> None:
    box = st.container(height=440, border=False, gap="xsmall", key="reports")
    shown = reports.iloc[show.page_of(len(reports), _PAGE, "reports")]
    for row in urgent.rows(shown, atlas.corpus):
        with box.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(urgent.report(row, 1_000))
            with st.container(width=100, gap=None):
                _mark(desk, row["key"], row["key"] in handled)
                if len(row["posts"]) > 1 and st.button(
                    "Repeats", key=f"link-{row['key']}", type="tertiary"
                ):
                    show.open_posts(posts=row["posts"], title="An urgent report and its repeats")


def _mark(desk: Desk, key: str, handled: bool) -> None:
    st.button(
        "Reopen" if handled else "Mark handled",
        key=f"handled-{key}",
        on_click=desk.record,
        args=("handled", key, None if handled else True),
    )


def _outside(queue: Queue) -> None:
    if queue.hidden:
        state.say(f"The filter hides {phrases.amount(queue.hidden, 'urgent reports')}.", "quiet")
