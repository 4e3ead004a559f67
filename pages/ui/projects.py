"""Saved projects: the list on the Data page, and what the shell says of saving."""

from contextlib import suppress
from io import BytesIO

import streamlit as st

from pages.ui.state import say
from pages.ui.widgets import control
from themeatlas.base.errors import EXPECTED, explained
from themeatlas.figures import phrases
from themeatlas.live.watches import delete_project
from themeatlas.workspace import archives, launch, projects
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.projects import Project

WATCH_SECONDS = 3
MAX_DOWNLOAD_BYTES = 2**30
"""A download is held in memory."""


def title(desk: Desk) -> str:
    """What is being looked at. The project is named if its name says more than the file's."""
    source, project = desk.corpus.source if desk.corpus else desk.source, desk.project
    parts = [launch.SAMPLE_NAME] * (desk.source.path == launch.SAMPLE)
    if project and project.name not in (launch.SAMPLE_NAME, source.name, desk.source.name):
        parts.append(project.name)
    return " · ".join([*parts, phrases.coverage(desk.atlas) if desk.atlas else source.name])


def badge(desk: Desk) -> None:
    if desk.saved:
        st.badge(
            "Saved",
            icon=":material/check:",
            color="gray",
            help="The posts, settings, topics, edits and notes are saved on this machine as they "
            "change. The address of this page brings back this view.",
        )


def messages(desk: Desk) -> None:
    if desk.notice:
        with st.container(horizontal=True, vertical_alignment="center"):
            say(desk.notice, "trouble" if "not saved" in desk.notice else "notice")
            st.button("OK", key="noted", on_click=setattr, args=(desk, "notice", ""))
    if desk.keeper and desk.keeper.trouble:
        with st.container(horizontal=True, vertical_alignment="center"):
            say(f"Not saved. {desk.keeper.trouble}", "trouble")
            st.button("Try again", on_click=desk.start)


def saved_topics(desk: Desk) -> None:
    """Something to read while a project's results are being rebuilt."""
    if not desk.atlas and (project := desk.project) and project.topics:
        names = [f"“{name}”" for name in project.topics]
        say(f"Restoring the saved topics: {phrases.listed(names, 4)}.", "quiet")


@st.fragment(run_every=WATCH_SECONDS)
def watch(desk: Desk) -> None:
    """Redraw the page when someone else changes the project."""
    with suppress(*EXPECTED):  # the next click will say what is wrong
        if desk.news() != st.session_state["news"]:
            st.rerun()


def panel(desk: Desk) -> None:
    known, current = {project.id: project for project in projects.listed()}, desk.project
    if known:
        control(
            st.selectbox,
            "Or a saved project",
            current and current.id,
            lambda project: desk.open_project(project) if project else None,
            options=sorted(known, key=lambda project: (known[project].name.casefold(), project)),
            format_func=_titles(list(known.values())).get,
            placeholder="Choose a project",
            help="Each file that you open becomes a project, and is saved as you work.",
        )
    with st.container(horizontal=True, gap="xsmall"):
        if current:
            _rename(desk, current)
            _export(current)
        _import(desk)
        if current:
            _delete(desk, current)


def _titles(known: list[Project]) -> dict[str, str]:
    """The browser tells options apart by their wording alone."""
    names = [project.name for project in known]
    return {
        each.id: f"{each.name} · {phrases.amount(each.posts, 'posts')}"
        + f" · {each.id[: projects.SHORT_ID]}" * (names.count(each.name) > 1)
        for each in known
    }


def _rename(desk: Desk, project: Project) -> None:
    with st.popover("Rename", key=f"rename-{project.id}"):
        options = {"max_chars": projects.MAX_NAME, "required": True}
        control(st.text_input, "Project name", project.name, desk.rename, **options)


def _export(project: Project) -> None:
    def packed() -> BytesIO:
        archives.write(projects.find(project.id), file := BytesIO())
        return file

    with st.popover("Export", key=f"export-{project.id}"):
        say("One file with every post, and the settings, topics, edits and notes.")
        say("Nothing in it is masked: it holds account names and exact points.", "strong")
        if archives.data_bytes(project) > MAX_DOWNLOAD_BYTES:
            say("This project is too large for the browser. In a terminal, run:")
            st.code(f"themeatlas projects export {project.id[: projects.SHORT_ID]}", None)
        else:
            name = archives.file_name(project)
            st.download_button("Download", packed, name, "application/zip", on_click="ignore")


def _import(desk: Desk) -> None:
    def receive() -> None:
        if file := st.session_state[key]:
            st.session_state["imports"] = count + 1  # a new field, which lets go of the upload
            desk.receive_project(file)

    count = st.session_state.get("imports", 0)
    key = f"project-file-{count}"
    with st.popover("Import", key=f"import-{count}"):
        st.file_uploader("An exported project file", key=key, on_change=receive)


def _delete(desk: Desk, project: Project) -> None:
    def delete() -> None:
        st.session_state["deletions"] = count + 1  # a new menu, which is closed
        try:
            delete_project(project.id)
        except EXPECTED as error:
            desk.notice = f"The project could not be deleted. {explained(error)}"

    count = st.session_state.get("deletions", 0)
    with st.popover("Delete", key=f"delete-{project.id}-{count}"):
        say(f"Delete “{project.name}” for everyone?", "strong")
        say(
            "Every copy of its posts in Theme Atlas goes, with all topics, edits and notes. "
            "This cannot be undone. Your own file, and any export, stay where they are."
        )
        st.button("Delete for good", key=f"really-{project.id}", type="primary", on_click=delete)
