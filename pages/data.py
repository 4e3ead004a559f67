"""Did my file load right?"""

from dataclasses import replace
from typing import Any
from zoneinfo import available_timezones

import streamlit as st

from pages.ui import language, locating, projects, state
from themeatlas.base.source import DATE_ORDERS, Source
from themeatlas.figures import tables
from themeatlas.ingest.importer import preview
from themeatlas.workspace import launch

ROLE_LABELS = {
    "text": "Text",
    "time": "Time",
    "lat": "Latitude",
    "lon": "Longitude",
    "place": "Place name",
    "author": "Author",
}

desk = state.desk()
# A field for each file, so that the last upload's name never stands beside another file's report.
upload_key = f"upload-{hash(desk.source.path)}"


def upload() -> None:
    if file := st.session_state[upload_key]:
        desk.receive(file.name, file.getbuffer())


def reread(**changes: Any) -> None:
    desk.open(replace(desk.source, **changes))


st.title("Did my file load right?")
opening, outcome = st.columns([2, 3], gap="medium")
with opening:
    st.file_uploader(
        "Open a CSV (also gzipped) or Parquet file of posts",
        key=upload_key,
        on_change=upload,
        help="It needs a column of text. Time, coordinates and author are each optional.",
    )
    if offered := launch.offered_files():
        current = desk.source.path if desk.source.path in offered else None
        state.control(
            st.selectbox,
            "Or one from the data folder",
            current,
            lambda path: desk.open(Source(path)) if path else None,
            options=offered,
            format_func=lambda path: path.name,
            index=None,
        )
    if desk.source.path == launch.SAMPLE:
        state.say("The sample is an invented hurricane week. No post in it is real.", "notice")
    else:
        st.button("Back to the sample", on_click=desk.open, args=(Source(launch.SAMPLE),))

with opening:
    projects.panel(desk)

if corpus := desk.corpus:
    with outcome:
        report = corpus.report
        with st.grid(4, min_column_width=110):
            st.metric("Rows", f"{report.rows:,}")
            st.metric("Posts", f"{report.posts:,}")
            st.metric("With a time", f"{report.dated:,}")
            st.metric("With coordinates", f"{report.located:,}")
        for line in tables.report_lines(corpus, with_copies=bool(desk.atlas)):
            state.say(line)
        if desk.atlas:
            st.page_link(
                "overview.py", label="See what is happening", icon=":material/arrow_forward:"
            )

top = preview(desk.source.path) if corpus or not desk.job.running else None
if top is None:
    st.stop()
st.subheader("How it is read")
with st.grid(6, min_column_width=150):
    for role, label in ROLE_LABELS.items():
        name = corpus.roles.get(role, "") if corpus else getattr(desk.source, role) or ""
        state.control(
            st.selectbox,
            label,
            name if name in top.column_names else "",
            lambda new, role=role: desk.open(desk.source.with_column(role, new)),
            options=["", *top.column_names],
            format_func=lambda name: name or "None",
            key=f"role-{role}",
        )
    zones = {"options": sorted(available_timezones()), "index": None}
    state.control(
        st.selectbox,
        "Show times in",
        desk.source.timezone,
        lambda new: reread(timezone=new),
        placeholder=corpus.zone if corpus else "Automatic",
        **zones,
    )
    state.control(
        st.selectbox,
        "Times with no zone are in",
        desk.source.file_timezone,
        lambda new: reread(file_timezone=new),
        placeholder=desk.source.timezone or "UTC",
        **zones,
    )
    state.control(
        st.selectbox,
        "Date order",
        desk.source.date_order,
        lambda new: reread(date_order=new),
        options=DATE_ORDERS,
        index=None,
        placeholder="Automatic",
    )
language.panel(desk)
locating.panel(desk)
st.subheader("The top of the file")
st.dataframe(top, hide_index=True)
