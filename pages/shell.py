"""What every page shares: navigation, the filter, progress and messages."""

from dataclasses import replace
from pathlib import Path

import streamlit as st

from pages.ui import guards, live, projects, reporting, state, widgets
from pages.ui.filters import filter_menu
from themeatlas.base.errors import EXPECTED, explained
from themeatlas.base.settings import Filter
from themeatlas.figures import phrases
from themeatlas.workspace import store

STATIC = Path(__file__).parent / "static"
PATIENCE_SECONDS = 0.35
"""Work that ends this soon is waited for, and never shows a progress bar."""

guards.stop_if_bypassed()
st.set_page_config("Theme Atlas", str(STATIC / "icon.svg"), layout="wide")
st.logo(str(STATIC / "icon.svg"))
st.html(
    f"<style>{''.join(sheet.read_text('utf-8') for sheet in sorted(STATIC.glob('*.css')))}</style>"
)
page = st.navigation(
    [
        st.Page("overview.py", title="Overview", default=True),
        st.Page("alerts.py", title="Alerts"),
        st.Page("data.py", title="Data"),
        st.Page("topics.py", title="Topics"),
        st.Page("snapshots.py", title="Snapshots"),
        st.Page("life_cycles.py", title="Life cycles"),
        st.Page("rumors.py", title="Rumors"),
        st.Page("posts.py", title="Posts"),
        st.Page("grid_lab.py", title="Grid lab"),
    ],
    position="top",
)
live.await_first_posts()
desk = state.attach()


def status() -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="status"):
        state.say(projects.title(desk), "quiet")
        projects.badge(desk)
        if desk.corpus:
            filter_menu(desk, desk.corpus)
        reporting.menu(desk)
        widgets.control(
            st.toggle,
            "Street map",
            store.preference("streets", False),
            lambda on: store.remember("streets", on),
            help="Fetches street tiles from CARTO, which then sees what area you look at. "
            "When it is off, nothing leaves this machine.",
        )
        guards.sign_out_button()
    with st.container():  # one slot, so that the page below keeps its place and its state
        live.bar(desk, following)
        projects.messages(desk)
        if running:
            state.progress(desk.job, desk.cancel)
            projects.saved_topics(desk)
        elif desk.job.trouble:
            state.say(
                desk.job.trouble + " The earlier results are still shown." * bool(desk.atlas),
                "trouble",
            )
        elif not desk.atlas:
            st.button("Cancelled. Start again", on_click=desk.start)
        elif desk.untested:
            with st.container(horizontal=True, vertical_alignment="center"):
                state.say("These topics have not been tested: any could be chance.", "notice")
                st.button("Test them now", on_click=desk.start)
        wanted = desk.atlas.in_force if desk.atlas else Filter()
        # The live bar shows the hours.
        if shown := phrases.conditions(
            replace(wanted, last_hours=None) if desk.is_live else wanted
        ):
            with st.container(horizontal=True, vertical_alignment="center"):
                state.say(f"Only posts: {shown}", "notice")
                st.button("Show all posts", on_click=desk.clear_filter)


try:
    st.session_state["news"] = desk.news()
    desk.catch_up()
    following = page.title in ("Overview", "Alerts")
    if following and st.session_state.get("page") != page.title:
        desk.keep_up()
    st.session_state["page"] = page.title
    if st.session_state.get("waited") is not desk.job:
        st.session_state["waited"] = desk.job
        desk.job.wait(PATIENCE_SECONDS)
    running, st.session_state["drawn"] = desk.job.running and not desk.updating, desk.atlas
    with st.container(key="unseen"):
        state.update_address()
        projects.watch(desk)
    status()
    page.run()
except EXPECTED as error:
    state.say(explained(error), "trouble")
