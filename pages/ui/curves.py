"""Diversity curves side by side, and the settings behind them."""

from datetime import datetime
from functools import partial

import pandas as pd
import streamlit as st

from pages.ui import background, show, state, widgets
from themeatlas.base.progress import Progress
from themeatlas.base.windowing import Windowing
from themeatlas.figures import cards, claims, diversity, phrases
from themeatlas.pipeline.curves import Curve
from themeatlas.pipeline.stories import Claims
from themeatlas.rumors.diversity import WINDOWS
from themeatlas.workspace.desk import Desk

_MOST = 6


def page(desk: Desk, found: Claims) -> None:
    if not len(found.baseline.windows):
        state.say("Curves need times. Check the time column on the Data page.", "notice")
        return
    if not (shown := _chosen(desk, found)):
        return
    window = desk.choices.get("window")
    if window and (
        window.curve >= len(shown) or window.number not in shown[window.curve].windows.index
    ):
        window = None
    focus = window.curve if window else len(shown) - 1
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _plot(diversity.over_time(shown, desk.records("moments"), 390), "over-time")
        st.caption(
            f"Windows of {phrases.period_length(found.baseline.window)}. A subtopic is a group of "
            "like posts: many posts in few subtopics show copying, not falsehood. "
            "Click a point to list its subtopics."
        )
    with right:
        if window:
            subtopics(shown[focus], window.number, "window", height=380)
        else:
            names = dict(enumerate(cards.shortened(curve.name, 50) for curve in shown))
            focus = widgets.unlabelled(st.selectbox, "Curve", f"focus-{len(shown)}", names, focus)
            _plot(diversity.against_volume(shown, focus, 300), "against-volume")
            state.say(diversity.growth(shown, focus), "quiet")


def subtopics(curve: Curve, number: int, choice: str, height: int | str = "content") -> None:
    """The subtopics of the window that is kept under `choice`."""
    with st.container(horizontal=True, vertical_alignment="center"):
        state.say(diversity.window_heading(curve, number), "strong")
        if st.button("Its posts", type="tertiary", key="link-window"):
            title = f"{curve.name} · {diversity.window_heading(curve, number)}"
            show.open_posts(posts=curve.ids(number), title=title)
        st.button(
            "Close", on_click=_close, args=(choice,), type="tertiary", icon=":material/close:"
        )
    with st.container(height=height, border=False):  # type: ignore[arg-type]
        st.html(claims.sized(curve.subtopics(number)))


def settings(desk: Desk) -> None:
    how = Windowing(**desk.records("windowing"))
    widgets.control(
        st.selectbox,
        "Window",
        how.window,
        lambda window: desk.record("windowing", "window", window),
        options=["auto", *WINDOWS],
        format_func=phrases.period_choice,
    )
    for name, label in (
        ("edge_threshold", "Join posts whose words overlap by more than"),
        ("polish_threshold", "Join posts whose neighbours overlap by more than"),
    ):
        widgets.control(
            st.slider,
            label,
            getattr(how, name),
            lambda value, name=name: desk.record("windowing", name, value),
            min_value=0.1,
            max_value=0.9,
            step=0.05,
        )
    if corpus := desk.corpus:
        widgets.control(
            st.selectbox,
            "Column that names each post's story",
            corpus.roles.get("story", ""),
            lambda name: desk.open(desk.source.with_column("story", name)),
            options=["", *corpus.other_columns],
            format_func=lambda name: name or "None: find the stories",
        )
    if st.button("Change the words for doubt and hearsay", type="tertiary", key="link-cues"):
        state.choose(search_view="lists", lists_view="cues")
        st.switch_page("posts.py")


def moments(desk: Desk) -> None:
    """The user's own marks in time, which every curve shows."""
    if not desk.corpus or not len(span := desk.corpus.span):
        state.say("These posts have no times.", "quiet")
        return
    for time, label in sorted(desk.records("moments").items()):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            state.say(f"{phrases.moment(pd.Timestamp(time).tz_convert(span.tz))}: {label}")
            st.button("Remove", key=time, on_click=desk.record, args=("moments", time, None))
    with st.form("moment", clear_on_submit=True, border=False):
        first, last = span.tz_localize(None).to_pydatetime()
        when = st.datetime_input("When", last, min_value=datetime(first.year - 1, 1, 1), step=300)
        label = st.text_input("What", placeholder="Correction issued", max_chars=40)
        if st.form_submit_button("Add the mark") and when:
            moment = pd.Timestamp(when).tz_localize(span.tz, True, "shift_forward")
            desk.record("moments", moment.isoformat(), label or "Correction issued")
            st.rerun()


def _chosen(desk: Desk, found: Claims) -> list[Curve] | None:
    """The baseline, and then the curves that the user picks or types."""
    atlas = state.drawn()
    offered = diversity.on_offer(found, atlas)
    picked = desk.choices.get("curves", list(offered)[:1])
    widgets.control(
        st.multiselect,
        "Curves",
        picked,
        lambda picked: state.choose(curves=picked, window=None),
        options=list(dict.fromkeys([*picked, *offered])),
        accept_new_options=True,
        max_selections=_MOST,
        wrap=True,
        placeholder="Type a keyword, or choose a claim or a topic",
        label_visibility="collapsed",
    )

    def work(progress: Progress) -> list[Curve]:
        return [offered.get(name, partial(found.keyword_curve, name))(progress) for name in picked]

    # A merge changes a topic's posts, and may leave its name.
    made = background.result("curves", (found, picked, atlas and atlas.fitted), work, 0.4)
    if made is None:
        return None
    for curve in made:
        if not len(curve.windows):
            state.say(f"No dated post holds “{curve.name}”.", "notice")
    return [found.baseline, *(curve for curve in made if len(curve.windows))]


def _plot(figure: object, key: str) -> None:
    show.plot(figure, key, lambda window: state.choose(window=window), diversity.Window)


def _close(choice: str) -> None:
    state.choose(**{choice: None})
    show.redraw_charts()
