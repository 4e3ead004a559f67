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
        st.caption("The dashboard opens by itself when they arrive.")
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
    wide = not show.on_phone()
    with st.container(horizontal=wide, vertical_alignment="center", key="live"):
        _pulse(desk, following, watch)
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            _hours(desk)
            if desk.records("replay"):
                _drill(desk)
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
        with st.container(horizontal=True, vertical_alignment="center", wrap=not show.on_phone()):
            state.say(_line(desk, watch), "strong")
            _unseen(desk, following)


def _unseen(desk: Desk, following: bool) -> None:
    """The ways to the posts and alerts that this page does not show."""
    project, atlas, brief = desk.project, state.drawn(), show.on_phone()
    more = project.posts - len(atlas.corpus) if project and atlas and not following else 0
    label = f"{more:,} new" if brief else f"Show {phrases.amount(more, 'new posts')}"
    if more > 0 and st.button(label, key="newer"):
        desk.start()
        st.rerun()
    if not (following and atlas) and (waiting := alerting.waiting(_project(desk))):
        label = f"{waiting:,}" if brief else alerts.headline(waiting)
        st.page_link("alerts.py", label=label, icon="🔔")


def _signs(desk: Desk, following: bool) -> tuple:
    """What the page shows of the live state."""
    project = _project(desk)
    in_bar = len(Status.of(project).troubles), _playing(desk)
    if not following:
        return in_bar
    return in_bar, desk.atlas, alerting.count(project), [j.running for j in desk.studies.values()]


def _line(desk: Desk, watch: Watch | None) -> str:
    if watch and isinstance(replay := watch.posts, Replay):
        clock = alerts.when(int(replay.clock), replay.corpus.zone)
        if replay.left:
            return f"Drill · {clock}" + " · paused" * watch.paused
        # A fast drill outruns the lookout, and "No open alerts" must not pass for its verdict.
        stage = "ended" if watch.has_examined_all else "still looking for alerts"
        return f"Drill · {clock} · {stage}"
    return "Drill · stopped" if desk.records("replay") else Status.of(_project(desk)).line


def _project(desk: Desk) -> str:
    return desk.keeper.project if desk.keeper else ""


def _hours(desk: Desk) -> None:
    hours = desk.filter.last_hours or 0
    widgets.control(
        st.segmented_control,
        "Latest hours",
        hours,
        lambda new: desk.narrow(last_hours=new or None),
        options=list(dict.fromkeys([*_HOURS, hours])),
        format_func=lambda each: _HOURS.get(each, f"{each:g} h"),
        label_visibility="collapsed",
        required=True,
        size="small",
    )


def _playing(desk: Desk) -> Watch | None:
    """The watch on a drill that has posts left."""
    watch = watches.on(_project(desk))
    return watch if watch and isinstance(watch.posts, Replay) and watch.posts.left else None


def _drill(desk: Desk) -> None:
    """A phone has no room for the speed, so there it shares the menu."""
    playing = _playing(desk)
    folded = playing if show.on_phone() else None
    if playing:
        if not folded:
            _speed(playing)
        label = "Go on" if playing.paused else "Pause"
        st.button(label, "pause", on_click=setattr, args=(playing, "paused", not playing.paused))
    with st.popover("More" if folded else "End the drill"):
        if folded:
            _speed(folded)
        state.say(
            "When you end the drill, its copy of the posts goes, with its alerts and notes. "
            "Your own project stays."
        )
        st.button("End it for everyone", on_click=watches.end_drill, args=(desk,), type="primary")


def _speed(watch: Watch) -> None:
    widgets.control(
        st.selectbox,
        "Speed",
        watch.speed,
        lambda speed: setattr(watch, "speed", speed),
        options=sorted({*SPEEDS, watch.speed}),
        format_func=phrases.pace,
        label_visibility="collapsed",
        width=190,
    )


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
