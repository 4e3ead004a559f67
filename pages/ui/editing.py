"""Renaming, merging, hiding and pinning topics, and following one's own."""

import streamlit as st

from pages.ui.state import say
from pages.ui.widgets import control
from themeatlas.figures import findings, phrases
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.edits import MAX_LABEL, Edit, Wording
from themeatlas.pipeline.results import Topic
from themeatlas.pipeline.resuming import RESTORED
from themeatlas.workspace.desk import Desk


def edit_menu(desk: Desk, atlas: Atlas, topic: Topic) -> None:
    def change(action: str, *others: Topic, label: str = "") -> None:
        desk.edit(Edit(action, [Wording.of(each) for each in (topic, *others)], label))

    # A menu of its own for each topic: one left open would let a second click hide the next.
    with st.popover("Edit", icon=":material/edit:", key=f"edit-{topic.id}", on_change="rerun"):
        control(
            st.text_input,
            "Name",
            topic.label,
            lambda name: change("rename", label=name.strip()),
            max_chars=MAX_LABEL,
            required=True,
        )
        others = {
            other.id: phrases.title(other)
            for other in atlas.notable
            if other.id != topic.id and other.group != "own"
        }
        control(
            st.selectbox,
            "Merge another topic into this one",
            None,
            lambda other: change("merge", atlas.topics[other]),
            options=others,
            format_func=others.get,
            disabled=topic.group == "own",
        )
        with st.container(horizontal=True):
            st.button(
                "Unpin" if topic.pinned else "Pin to the top",
                on_click=change,
                args=("unpin" if topic.pinned else "pin",),
            )
            st.button("Hide", on_click=change, args=("hide",))


def follow_menu(desk: Desk, atlas: Atlas) -> None:
    def follow() -> None:
        typed = st.session_state
        keywords = typed["follow-values"] if column else typed["follow-words"].split(",")
        if keywords := [keyword.strip() for keyword in keywords if keyword.strip()]:
            desk.edit(Edit("follow", (), typed["follow-name"].strip(), keywords, column or ""))

    with st.popover("Follow your own", icon=":material/add:"):
        column = st.selectbox(
            "Find its posts by",
            atlas.corpus.other_columns,
            None,
            format_func="The column {}".format,
            placeholder="Words in the text",
        )
        with st.form("follow", border=False, clear_on_submit=True):
            if column:
                st.multiselect(
                    "Values",
                    atlas.corpus.common_values(column),
                    key="follow-values",
                    select_all=False,
                )
            else:
                st.text_input(
                    "Keywords, between commas",
                    key="follow-words",
                    placeholder="insulin, oxygen, dialysis",
                    max_chars=500,
                )
            st.text_input("Name (optional)", key="follow-name", max_chars=MAX_LABEL)
            st.form_submit_button("Follow", on_click=follow, type="primary")


def history_menu(desk: Desk, atlas: Atlas) -> None:
    """Undo, everyone's edits, and the way back for hidden topics."""
    if not desk.edits:
        return
    st.button(
        "Undo",
        icon=":material/undo:",
        on_click=desk.edit,
        args=(None,),
        disabled=not desk.can_undo,
        help="Takes back your own last edit, and nobody else's.",
    )
    edits = desk.edits
    with st.popover(f"Edits ({len(edits)})", key="edits"):
        control(
            st.selectbox,
            "Take back an edit, whoever made it",
            None,
            lambda number: desk.take_back(edits[number]),
            options=range(len(edits))[::-1],
            format_func=lambda number: f"{number + 1}: {findings.edit(edits[number])}",
        )
    if hidden := {topic.id: phrases.title(topic) for topic in atlas.topics if topic.hidden}:
        with st.popover(f"Hidden ({len(hidden)})"):
            control(
                st.selectbox,
                "Show again",
                None,
                lambda topic: desk.edit(Edit("show", [Wording.of(atlas.topics[topic])])),
                options=hidden,
                format_func=hidden.get,
            )


def history(desk: Desk) -> None:
    if desk.atlas and RESTORED in desk.atlas.notes:
        with st.container(horizontal=True, vertical_alignment="center"):
            say("These topics are kept from another release of Theme Atlas.", "notice")
            st.button("Find topics afresh", on_click=desk.refind)
    if desk.unmatched:
        say(
            f"Nothing here matches: {phrases.listed(list(map(findings.edit, desk.unmatched)), 3)}.",
            "notice",
        )
    elif desk.edits:
        say(f"Last edit: {findings.edit(desk.edits[-1])}.", "quiet")
