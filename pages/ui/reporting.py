"""The Report button, and the downloads on other pages. All leave out the same things."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from pages.ui import show, state, widgets
from themeatlas.base.errors import EXPECTED, explained
from themeatlas.figures import sheets
from themeatlas.figures.privacy import PERSONAL, Privacy, notice
from themeatlas.report import changes, exports
from themeatlas.report.situation import HANDOVER, MAX_NOTES, Situation
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.jobs import Job
from themeatlas.workspace.records import Summary

_KINDS = {
    ".html": "Situation report (HTML)",
    ".xlsx": "Tables (Excel)",
    ".csv": "A table (CSV)",
    ".geojson": "Shapes for QGIS (GeoJSON)",
    ".png": "A figure (PNG)",
    ".svg": "A figure (SVG)",
}
_CONTENTS = {
    "tables": "All but cells and posts",
    "urgent": "Urgent reports",
    "quiet": "Places gone quiet",
    "life-cycles": "Life cycles",
    "diversity": "Diversity of claims",
    "cloud": "Word clouds",
}


def menu(desk: Desk) -> None:
    if not (atlas := state.drawn()):
        return
    label = "Report" if show.on_phone() else "Report and figures"
    popover = st.popover(label, icon=":material/description:", key="report", on_change="rerun")
    if not popover.open:
        # Kept, an old file would later be offered as the news.
        _drop_job()
        return
    with popover, st.container(width=400, gap="xsmall"):
        suffix = st.selectbox("Make", list(_KINDS), format_func=_KINDS.__getitem__)
        what, notes = "report", ""
        if suffix == ".html":
            notes = _notes(desk)
        else:
            what = st.selectbox(
                "Of",
                exports.CONTENTS[suffix],
                format_func=lambda name: _CONTENTS.get(name, name.capitalize()),
            )
        project = desk.project.id if desk.project else ""
        situation = Situation(atlas, project, _included("report"), notes, desk.hotspot_test)
        _making(situation, suffix, what)


def table_download(
    label: str, name: str, table: Callable[[Privacy], pd.DataFrame], **look: Any
) -> None:
    """A button that gives a page's table as CSV or Excel."""
    corpus = state.desk().corpus
    assert corpus
    with (
        st.popover(label, icon=":material/download:", key=f"download-{name}", **look),
        st.container(width=400, gap="xsmall"),
    ):
        privacy = Privacy(corpus, _included(name))
        about = [f"Times are in {corpus.zone}.", privacy.notice]
        files = {
            "CSV": (".csv", lambda: sheets.csv_bytes(table(privacy), privacy.notice)),
            "Excel": (".xlsx", lambda: sheets.excel_bytes({name: table(privacy)}, about)),
        }
        with st.container(horizontal=True):
            for kind, (suffix, content) in files.items():
                key = f"download-{name}-{kind}"
                st.download_button(kind, content, name + suffix, key=key, on_click="ignore")


def _notes(desk: Desk) -> str:
    kind, key = HANDOVER
    return widgets.control(
        st.text_area,
        "Handover notes",
        desk.records(kind).get(key, ""),
        lambda notes: desk.record(kind, key, notes or None),
        placeholder="What the next shift must know. Printed as you type it, with nothing masked.",
        max_chars=MAX_NOTES,
        height=120,
    )


def _included(name: str) -> frozenset[str]:
    """Asked anew for each kind of file, and never saved or put in a link."""
    chosen = st.multiselect(
        "Personal details to include",
        list(PERSONAL),
        format_func=lambda key: PERSONAL[key][0].upper() + PERSONAL[key][1:],
        key=f"include-{name}",
        placeholder="None",
    )
    st.caption(notice(frozenset(chosen)))
    return frozenset(chosen)


def _making(situation: Situation, suffix: str, what: str) -> None:
    """The file is made first and then offered, so that a failure can be put into words."""
    inputs = suffix, what, situation.include, situation.notes, situation.wanted
    job = st.session_state.get("report-job")
    if job and job.inputs != inputs:
        _drop_job()
        job = None
    if job and job.running:
        state.progress(job, job.cancel, "cancel-report")
    elif job and (made := job.result):
        st.download_button(
            f"Download {made.name}",
            made.content,
            made.name,
            on_click=_remember,
            args=(situation.project, made.summary),
            type="primary",
            icon=":material/download:",
        )
    else:
        if job and job.trouble:
            state.say(job.trouble, "trouble")
        if st.button("Make the report" if suffix == ".html" else "Make the file", type="primary"):
            st.session_state["report-job"] = Job(
                lambda progress: exports.download(situation, suffix, what, progress), inputs
            )
            st.rerun()


def _drop_job() -> None:
    if job := st.session_state.pop("report-job", None):
        job.cancel()


def _remember(project: str, summary: Summary | None) -> None:
    """Only a report that someone has taken counts as the last one."""
    if project and summary:
        try:
            changes.remember(project, summary)
        except EXPECTED as error:
            state.desk().notice = f"The report's summary was not saved. {explained(error)}"
