"""The desk behind this tab, its results, and the progress of its work."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from themeatlas.base.progress import Progress, outlook
from themeatlas.figures import cards
from themeatlas.pipeline.atlas import Atlas
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.desks import desk_for
from themeatlas.workspace.jobs import Job

PERSON = "themeatlas_person"
"""The cookie that tells one browser from another. It is no login, and guards nothing."""
_LAB = {"experiment": "experiment_lab", "lab_switches": "switches_lab"}
"""What the Grid lab keeps in the session, and the choices that carry it into links."""


def attach() -> Desk:
    """This tab's desk: the one that it had, or else the one that its address asks for."""
    session, address = st.session_state, st.query_params
    person, had = st.context.cookies.to_dict().get(PERSON, ""), session.get("attached")
    if had:
        found = desk_for(had.id, person, had.link)
    else:
        found = desk_for(address.get("desk", ""), person, address.get("view", ""))
    for key, name in _LAB.items():
        if key in session:
            found.choices[name] = session[key]
        elif name in found.choices:
            session[key] = found.choices[name]
    session["attached"] = found
    return found


def update_address() -> None:
    """Hidden fields keep the desk and its link in the address, across pages and refreshes."""
    wanted = {"view": desk().update_link(), "desk": desk().id}
    if "addressed" not in st.session_state:  # a field writes the address only from its second run
        st.session_state["addressed"] = True
        st.query_params.update(wanted)
    for key, value in wanted.items():
        st.session_state[key] = value
        st.text_input(key, key=key, bind="query-params")


def desk() -> Desk:
    return st.session_state["attached"]


def drawn() -> Atlas | None:
    """The results of this run. A job may change the desk's own while the page is drawn."""
    return st.session_state["drawn"]


def atlas() -> Atlas:
    """The results for a page that cannot do without them. Otherwise the page ends here."""
    found = drawn()
    if not found or not found.notable:
        if found:
            say(cards.why_no_topics(found), "notice")
        elif not desk().job.running:
            st.page_link(
                "data.py", label="Check the file on the Data page", icon=":material/table:"
            )
        st.stop()
    return found


def say(words: str, kind: str = "") -> None:
    """Show text that may have come from a file. Markdown would fetch any image that it names."""
    st.html(cards.text(words, kind))


@st.fragment(run_every=0.3)
def progress(job: Job, cancel: Callable[[], None], key: str = "cancel") -> None:
    """A bar that follows a job, and redraws the page when the job ends or has results to show."""
    if not job.running or desk().atlas is not drawn():
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        st.progress(job.fraction, f"{job.doing}… {outlook(job.countdown)}".rstrip())
        st.button("Cancel", key=key, on_click=cancel)


def study(name: str, label: str, work: Callable[[Progress], Any]) -> Any:
    """The result of long work that a button starts; None until there is one."""
    job = desk().studies.get(name)
    if job and job.running:
        progress(job, job.cancel, f"cancel-{name}")
    elif not job or job.result is None:
        if job and job.trouble:
            say(job.trouble, "trouble")
        if st.button(label, type="primary"):
            desk().study(name, work)
            st.rerun()
    return job.result if job else None


def choose(**choices: Any) -> None:
    desk().choices.update(choices)
