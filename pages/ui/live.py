"""The bar that says whether posts are arriving, and the controls of a replay."""

from contextlib import suppress
from datetime import timedelta
from time import monotonic

import pandas as pd
import streamlit as st

from pages.ui import show, state, widgets
from themeatlas.base.errors import EXPECTED
from themeatlas.base.progress import Progress
from themeatlas.figures import alerts, phrases
from themeatlas.live import watches
from themeatlas.live.replay import SPEEDS, Replay
from themeatlas.live.status import Status
from themeatlas.live.watch import Watch
from themeatlas.workspace import alerting
from themeatlas.workspace.desk import Desk

_CALM_SECONDS = 3
"""A page that follows the posts is redrawn no more often than this."""
_HOURS = {0: "All", 24: "24 h", 6: "6 h", 1: "1 h"}


def await_first_posts() -> None:
    """A feed has no project until its first posts come. Till then, every page ends here."""
    if watch := watches.awaiting():
        st.title("Waiting for the first posts")
        _awaiting(watch)
        st.stop()


@st.fragment(run_every=1)
def _awaiting(watch: Watch) -> None:
    if not watches.awaiting():
        st.rerun()
    for line in watch.status.details:
        state.say(line)
    for trouble in watch.status.troubles:
        state.say(trouble, "trouble")


def bar(desk: Desk, following: bool) -> None:
    """A page that is not `following` holds still, so that nobody's reading is disturbed."""
    if not (desk.is_live and desk.keeper):
        return
    project, watch = desk.keeper.project, watches.on(desk.keeper.project)
    st.session_state["pulse"] = monotonic(), _signs(desk, following)
    with st.container(horizontal=True, vertical_alignment="center", key="live"):
        _pulse(desk, following, watch)
        widgets.control(
            st.segmented_control,
            "Latest hours",
            desk.filter.last_hours or 0,
            lambda hours: desk.narrow(last_hours=hours or None),
            options=list(dict.fromkeys([*_HOURS, desk.filter.last_hours or 0])),
            format_func=lambda hours: _HOURS.get(hours, f"{hours:g} h"),
            label_visibility="collapsed",
            required=True,
            size="small",
        )
        if desk.records("replay"):
            _drill(desk, watch)
        elif details := Status.of(project).details:
            with st.popover("Sources"):
                for line in details:
                    state.say(line)
    for trouble in Status.of(project).troubles:
        state.say(trouble, "trouble")


@st.fragment(run_every=1)
def _pulse(desk: Desk, following: bool, watch: Watch | None) -> None:
    with suppress(*EXPECTED):  # the next click will say what is wrong
        drawn_at, signs = st.session_state["pulse"]
        calm = monotonic() > drawn_at + _CALM_SECONDS
        if following and calm:
            desk.keep_up()
            desk.job.wait(0.3)
        if calm and _signs(desk, following) != signs:
            st.rerun()
        project, atlas = _project(desk), state.drawn()
        with st.container(horizontal=True, vertical_alignment="center"):
            state.say(_line(desk, watch), "strong")
            known = desk.project
            more = known.posts - len(atlas.corpus) if known and atlas and not following else 0
            if more > 0 and st.button(f"Show {phrases.amount(more, 'new posts')}", key="newer"):
                desk.start()
                st.rerun()
            if not (following and atlas) and (waiting := alerting.waiting(project)):
                st.page_link("alerts.py", label=alerts.headline(waiting), icon="🔔")


def _signs(desk: Desk, following: bool) -> tuple:
    """What the page shows of the live state."""
    project = _project(desk)
    troubles = len(Status.of(project).troubles)
    if not following:
        return (troubles,)
    return troubles, desk.atlas, alerting.count(project), [j.running for j in desk.studies.values()]


def _line(desk: Desk, watch: Watch | None) -> str:
    if watch and isinstance(replay := watch.posts, Replay):
        clock = alerts.when(int(replay.clock), replay.corpus.zone)
        if replay.left:
            return f"Drill · {clock}" + " · paused" * watch.paused
        # A fast drill outruns the lookout, and "No open alerts" must not pass for its verdict.
        examined, project = desk.records("lookout").get("examined", 0), desk.project
        behind = project and examined < project.posts
        return f"Drill · {clock} · {'still looking for alerts' if behind else 'ended'}"
    return "Drill · stopped" if desk.records("replay") else Status.of(_project(desk)).line


def _project(desk: Desk) -> str:
    return desk.keeper.project if desk.keeper else ""


def _drill(desk: Desk, watch: Watch | None) -> None:
    if watch and isinstance(watch.posts, Replay) and watch.posts.left:
        widgets.control(
            st.selectbox,
            "Speed",
            watch.speed,
            lambda speed: setattr(watch, "speed", speed),
            options=sorted({*SPEEDS, watch.speed}),
            format_func=phrases.pace,
            label_visibility="collapsed",
            width=180,
        )
        label = "Go on" if watch.paused else "Pause"
        st.button(label, on_click=setattr, args=(watch, "paused", not watch.paused), key="pause")
    with st.popover("End" if show.on_phone() else "End the drill"):
        state.say("Its copy of the posts goes, with its alerts and notes. Your own project stays.")
        st.button("End it for everyone", on_click=watches.end_drill, args=(desk,), type="primary")


def replay_form(desk: Desk) -> None:
    if not (corpus := desk.corpus) or not len(corpus.span):
        state.say("A replay needs posts with times.", "quiet")
        return
    first, last = corpus.span.tz_localize(None).to_pydatetime()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        limits = {"min_value": first - timedelta(1), "max_value": last + timedelta(1)}
        speed = st.selectbox("Speed", SPEEDS, SPEEDS.index(600), phrases.pace, width=200)
        start = st.datetime_input("From", first, **limits, step=900, width=230)

        def work(progress: Progress) -> None:
            progress("Preparing the replay", 0.3)
            later = pd.Timestamp(start) if start and start > first else None
            watches.start_drill(desk, corpus, later, speed)

        state.study("replay", "Replay as a drill", work)
