"""Did my file load right?"""

from dataclasses import replace
from typing import Any
from zoneinfo import available_timezones

import streamlit as st

from pages.ui import language, locating, projects, reporting, state, widgets
from themeatlas.base.source import DATE_ORDERS, Source
from themeatlas.figures import tables
from themeatlas.ingest.preview import preview
from themeatlas.ingest.rejects import MAX_REJECTS
from themeatlas.live.status import Status
from themeatlas.workspace import launch
from themeatlas.workspace.uploads import open_uploads

ROLE_LABELS = {
    "text": "Text",
    "title": "Title, joined to the text",
    "time": "Time",
    "lat": "Latitude",
    "lon": "Longitude",
    "place": "Place name",
    "author": "Author",
}

desk = state.desk()
# A field for each file, so that the last upload's name never stands beside another file's report.
upload_key = f"upload-{hash((desk.source.path, desk.source.more))}"


def upload() -> None:
    open_uploads(desk, ((file.name, file.getbuffer()) for file in st.session_state[upload_key]))


def reread(**changes: Any) -> None:
    desk.open(replace(desk.source, **changes))


st.title("Did my file load right?")
opening, outcome = st.columns([2, 3], gap="medium")
with opening:
    st.file_uploader(
        "Open one or more files of posts: CSV, Excel, JSON, XML, Parquet or zip",
        accept_multiple_files=True,
        key=upload_key,
        on_change=upload,
        help="It needs a column of text. Time, coordinates and author are each optional. "
        "Pick several files at once to read them as one. Exports of Twitter, Bluesky, Mastodon, "
        "GeoRSS and Open311 are recognised.",
    )
    if offered := launch.offered_files():
        current = desk.source.path if desk.source.path in offered else None
        widgets.control(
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
        with st.grid(4, min_column_width=130):
            st.metric("Rows", f"{report.rows:,}")
            st.metric("Posts", f"{report.posts:,}")
            st.metric("With a time", f"{report.dated:,}")
            st.metric("With a location", f"{report.located:,}")
        feeds = Status.of(desk.keeper.project).details if desk.keeper else []
        for line in tables.report_lines(corpus, bool(desk.atlas), feeds):
            state.say(line)
        with st.container(horizontal=True, vertical_alignment="center"):
            if tables.looks_swapped(corpus):
                swapped = {"lat": corpus.roles["lon"], "lon": corpus.roles["lat"]}
                st.button(
                    "Swap latitude and longitude", on_click=reread, kwargs=swapped, type="primary"
                )
            if tables.left_out(corpus):
                reporting.table_download(
                    "Download the rows left out",
                    "rows-left-out",
                    tables.left_out_rows,
                    help=f"Each with its row number and the reason. At most {MAX_REJECTS:,}. "
                    "Include every detail to get their cells too.",
                )
            if desk.atlas:
                st.page_link(
                    "overview.py", label="See what is happening", icon=":material/arrow_forward:"
                )

elif tables.asks_date_order(desk.job.trouble):
    with outcome:
        state.say("What does 03/04 mean in this file?", "strong")
        with st.container(horizontal=True):
            for order, meaning in zip(DATE_ORDERS, ("3 April", "March 4"), strict=True):
                label = f"{meaning} ({order.replace('-', ' ')})"
                st.button(label, on_click=reread, kwargs={"date_order": order}, type="primary")

if not corpus and desk.job.running:
    st.stop()
top = preview(desk.source)
if top.table is None and not top.sheets:
    st.stop()
st.subheader("How it is read")
if len(top.files) > 1:
    state.say(tables.files_read(top.files), "quiet")
if len(top.sheets) > 1:
    widgets.control(
        st.selectbox,
        "Sheet",
        top.sheet,
        lambda new: desk.open(desk.source.with_sheet(new)),
        options=top.sheets,
        width=300,
    )
if top.table is None:
    st.stop()
roles = corpus.roles if corpus else top.roles(desk.source)
columns = dict.fromkeys(["", *top.table.column_names, *(roles.values() if corpus else ())])
with st.grid(5, min_column_width=150):
    for role, label in ROLE_LABELS.items():
        widgets.control(
            st.selectbox,
            label,
            roles[role] if roles.get(role) in columns else "",
            lambda new, role=role: desk.open(desk.source.with_column(role, new)),
            options=list(columns),
            format_func=lambda name: name or "None",
            key=f"role-{role}",
        )
    zones = {"options": sorted(available_timezones()), "index": None}
    widgets.control(
        st.selectbox,
        "Show times in",
        desk.source.timezone,
        lambda new: reread(timezone=new),
        placeholder=corpus.zone if corpus else "Automatic",
        **zones,
    )
    widgets.control(
        st.selectbox,
        "Times with no zone are in",
        desk.source.file_timezone,
        lambda new: reread(file_timezone=new),
        placeholder=desk.source.timezone or "UTC",
        **zones,
    )
    widgets.control(
        st.selectbox,
        "Date order",
        desk.source.date_order,
        lambda new: reread(date_order=new),
        options=DATE_ORDERS,
        index=None,
        placeholder="Automatic",
        help="For dates such as 03/04/2024. The first posts, below, show how they were read.",
    )
views = ["The first posts, as read"] * bool(corpus)
views.append("The top of the first file" if len(top.files) > 1 else "The top of the file")
*as_read, as_written = st.tabs(views)
if corpus:
    as_read[0].dataframe(tables.first_posts(corpus), hide_index=True)
as_written.dataframe(top.table, hide_index=True, height=213)
locating.panel(desk)
language.panel(desk)
