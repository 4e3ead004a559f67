"""What has just changed?"""

import streamlit as st

from pages.ui import alerts, live, state

desk = state.desk()
if desk.is_live:
    alerts.page(desk, state.drawn() or state.atlas())
else:
    st.title("What has just changed?")
    state.say(
        "Alerts are raised as posts arrive, and these came as a finished file. "
        "Replay them to see what would have been raised, or to run a drill.",
        "notice",
    )
    live.replay_form(desk)
    st.caption(
        "To follow a folder, a growing file or a feed, start Theme Atlas with "
        "`themeatlas --live SOURCE`."
    )
