"""Alerts: the first few on the Overview, and all of them on their own page."""

import streamlit as st

from pages.ui import show, state, widgets
from themeatlas.base.settings import typed_phrases
from themeatlas.figures import alerts as figures
from themeatlas.figures import phrases
from themeatlas.pipeline.alerts import SCANNED, Alert
from themeatlas.pipeline.atlas import Atlas
from themeatlas.workspace import alerting
from themeatlas.workspace.alerting import Listed
from themeatlas.workspace.desk import Desk

_FIRST, _PAGE = 2, 10
_RATES = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)


def panel(desk: Desk, atlas: Atlas) -> None:
    """Urgent reports, claims and silences have panels of their own."""
    waiting = [it for it in _listed(desk, atlas) if it.note is None and it.alert.kind in SCANNED]
    with st.container(key="alerts" if waiting else "calm-alerts", gap=None):
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            state.say(figures.headline(len(waiting)), "strong" if waiting else "quiet")
            if st.button("See all", type="tertiary", key="link-alerts"):
                st.switch_page("alerts.py")
        for each in waiting[:_FIRST]:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.html(figures.card(each.alert, atlas.corpus))
                _posts(each.alert, atlas)


def page(desk: Desk, atlas: Atlas) -> None:
    listed = _listed(desk, atlas)
    waiting = [each for each in listed if each.note is None]
    done = [each for each in listed if each.note is not None]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("What has just changed?", width="content")
        lists = {"open": "Open", "seen": "Acknowledged"}
        seen = widgets.switch("Alerts", "alerts_view", lists) == "seen"
        kinds = {"": "All kinds"} | figures.KIND_NAMES
        kind = widgets.unlabelled(st.selectbox, "Kind", "kind_view", kinds, "", width=170)
        with st.popover("Sensitivity and watch list"):
            _settings(desk)
    shown = [each for each in (done if seen else waiting) if kind in ("", each.alert.kind)]
    left, right = st.columns([6, 5], gap="medium")
    with right:
        points = [(each.alert, each.note is None) for each in shown]
        if deck := figures.alert_map(points, atlas, show.look(560, 430)):
            show.draw(deck, "alerts", lambda row: state.choose(alert=row["alert"]))
            st.caption("Click a dot to read it. Alerts felt across the area have none.")
    with left:
        if clicked := [each for each in shown if each.alert.id == desk.choices.get("alert")]:
            st.button("Show all alerts", on_click=state.choose, kwargs={"alert": None})
        else:
            state.say(figures.headline(len(waiting), len(done)), "strong" if waiting else "quiet")
        if not shown and (seen or kind):
            state.say(
                f"None {'of this kind ' * bool(kind)}is {'acknowledged' if seen else 'open'}."
            )
        box = st.container(height="content" if show.on_phone() else 410, border=False, gap="xsmall")
        rows = clicked or shown[show.page_of(len(shown), _PAGE, "alerts")]
        for each in _held_still(rows, listed):
            with box.container(
                horizontal=True,
                vertical_alignment="center",
                wrap=show.on_phone(),
                key=f"row-{each.alert.id}",
            ):
                st.html(figures.card(each.alert, atlas.corpus, each.note))
                _posts(each.alert, atlas)
                _acknowledging(desk, each)


def _listed(desk: Desk, atlas: Atlas) -> list[Listed]:
    return alerting.listed(desk.keeper.project, atlas) if desk.keeper else []


def _held_still(rows: list[Listed], listed: list[Listed]) -> list[Listed]:
    """The rows stay as they were while a note is being written: one that moved would lose it."""
    known = {each.alert.id: each for each in listed}
    last = [known[id] for id in st.session_state.get("alert_rows", ()) if id in known]
    if any(it.note is None and st.session_state.get(f"acknowledge-{it.alert.id}") for it in last):
        return last
    st.session_state["alert_rows"] = [each.alert.id for each in rows]
    return rows


def _posts(alert: Alert, atlas: Atlas) -> None:
    if st.button("Posts", type="tertiary", key=f"link-{alert.id}"):
        arrived = [post for post in alert.posts if post < len(atlas.corpus)]
        show.open_posts(posts=arrived, title=f"Alert: {figures.what(alert)}")


def _acknowledging(desk: Desk, each: Listed) -> None:
    alert = each.alert
    if each.note is not None:
        st.button(
            "Reopen", key=f"handled-{alert.id}", on_click=desk.acknowledge, args=(alert, None)
        )
        return
    menu = st.popover("Acknowledge", key=f"acknowledge-{alert.id}", on_change="rerun")
    with menu, st.form(f"form-{alert.id}", border=False, width=320):
        key = f"note-{alert.id}"
        st.text_input("Note", key=key, placeholder="Who is on it, and how", max_chars=1_000)
        st.form_submit_button(
            "Done", on_click=lambda: desk.acknowledge(alert, st.session_state[key]), type="primary"
        )


def _settings(desk: Desk) -> None:
    now = alerting.settings(desk.keeper.project if desk.keeper else "")
    widgets.control(
        st.select_slider,
        "False alerts, at most",
        now.false_alerts,
        lambda rate: desk.record("alerting", "false_alerts", rate),
        options=sorted({*_RATES, now.false_alerts}),
        format_func=phrases.a_day,
        help="How often chance alone may raise one. Allow more, and real ones come sooner.",
    )
    widgets.control(
        st.text_area,
        "Watch list, one term a line",
        "\n".join(now.watch),
        lambda typed: desk.watch_for(typed_phrases(typed)),
        placeholder="gas leak\nflood*",
        help="These raise an alert sooner than other words do. `flood*` takes any ending.",
    )
    st.caption("Both apply to everyone, from the next post on.")
