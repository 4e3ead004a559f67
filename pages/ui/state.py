"""The desk behind this tab, and widgets that show and change what is on it."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from themeatlas.base.progress import Progress
from themeatlas.figures import cards, phrases
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic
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


def atlas() -> Atlas:
    """The results for a page that cannot do without them. Otherwise the page ends here."""
    found = st.session_state["drawn"]  # a job may change the desk's while the page is drawn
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
    if not job.running or desk().atlas is not st.session_state["drawn"]:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        st.progress(job.fraction, f"{job.doing}… {job.countdown}".rstrip())
        st.button("Cancel", key=key, on_click=cancel)


def study(name: str, label: str, work: Callable[[Progress], Any]) -> Any:
    """The result of long work that a button starts; None until there is one."""
    job = desk().studies.get(name)
    if job and job.running:
        progress(job, job.cancel, f"cancel-{name}")
    elif not job or job.result is None:
        if job and job.trouble:
            say(job.trouble, "trouble")
        st.button(label, on_click=desk().study, args=(name, work), type="primary")
    return job.result if job else None


def control(widget: Callable, label: str, value: Any, change: Callable, **options: Any) -> Any:
    """A widget that always shows `value`, and hands what the user sets to `change`.

    When the value changes for another reason, a new widget takes over. If the old one were told,
    the browser could still answer with its old value, which would be taken for the user's wish.
    So too when the value is worded anew, as the browser knows an option only by its wording.
    """
    name = options.pop("key", label)
    known = st.session_state.setdefault("controls", {})

    def worded(value: Any) -> tuple:
        wording, offered = options.get("format_func", str), options.get("options", ())
        picked = value if isinstance(value, list) else [value]
        return value, [wording(each) for each in picked if each in offered]

    version, shown = known.get(name, (0, worded(value)))
    version += shown != worded(value)
    known[name] = version, worded(value)
    key = f"{name}-{version}"

    def changed() -> None:
        # A widget that has left the page may repeat its last value, which is no new wish.
        if known[name][0] == version and known[name][1] != worded(st.session_state[key]):
            known[name] = version, worded(st.session_state[key])
            change(st.session_state[key])

    if widget.__name__ == "selectbox":
        offered = list(options["options"])
        if "index" not in options:
            options["index"] = offered.index(value) if value in offered else None
        elif key not in st.session_state and value in offered:
            st.session_state[key] = value  # only a box with no default can be emptied again
    else:
        options[
            "default"
            if widget.__name__ in ("multiselect", "pills", "segmented_control")
            else "value"
        ] = value
    return widget(label, key=key, on_change=changed, **options)


def choose(**choices: Any) -> None:
    desk().choices.update(choices)


def choice(
    widget: Callable, label: str, name: str, options: Sequence, default: Any, **more: Any
) -> Any:
    """Pick among `options`. The pick is kept under `name` for every page, while it is on offer."""
    value = desk().choices.get(name, default)
    picked = value if isinstance(default, list) else [value]
    value = value if all(each in options for each in picked) else default
    return control(
        widget, label, value, lambda new: choose(**{name: new}), key=name, options=options, **more
    )


def switch(label: str, name: str, options: dict[str, str], **more: Any) -> str:
    """One of a few views or measures, the first by default."""
    more = {"format_func": options.get, "required": True, "label_visibility": "collapsed"} | more
    more["wrap"] = True  # or a phone would hide the last views
    return choice(st.segmented_control, label, name, list(options), next(iter(options)), **more)


def pick_topic(shown: Atlas, label: str = "Topic", name: str = "topic", rank: int = 0) -> Topic:
    ids = [topic.id for topic in shown.notable]
    titles = {topic.id: phrases.title(topic) for topic in shown.notable}
    default = ids[min(rank, len(ids) - 1)]
    options = {"format_func": titles.get, "label_visibility": "collapsed", "width": 300}
    return shown.topics[choice(st.selectbox, label, name, ids, default, **options)]
