"""The sweep of the user's own posts."""

import streamlit as st

from pages.ui import lab_controls, show, state
from themeatlas.figures import cards, lab_charts
from themeatlas.lab.sweep import FATES, NO_COORDINATES, Sweep, sweep

_METHODS = {"grid": "Grid size", "kmeans": "k-means places"}
_MEANINGS = (
    "Found with large places and small ones alike.",
    "Found only once places are small enough. Often local.",
    "Found with large places, then lost, split or crowded out.",
    "Found at some sizes only. Read their posts before relying on them.",
)


def draw() -> None:
    state.say(
        "Find the topics of your posts again and again, from one large place to many small ones, "
        "and see which of them depend on how the map is cut."
    )
    if not state.desk().atlas:
        state.say("This needs your file's topics first. The simulation works meanwhile.", "notice")
    atlas = state.atlas()
    if not atlas.corpus.extent:
        state.say(NO_COORDINATES, "notice")
        st.page_link("data.py", label="Go to the Data page", icon=":material/table:")
        return
    method = lab_controls.switch("What to vary", "lab_method", _METHODS)
    result = state.study(
        f"sweep-{method}", "Try every size", lambda progress: sweep(atlas, method, progress)
    )
    if atlas.filter:
        state.say("The sweep uses all the posts of the fit, not only the filtered ones.", "quiet")
    if result:
        _results(result)


def _results(result: Sweep) -> None:
    state.say(lab_charts.sweep_summary(result), "strong")
    state.say("A dot marks each size that finds a topic. Larger dots hold more posts.", "quiet")
    left, right = st.columns(2)
    for column, fate, meaning in zip((left, right, right, right), FATES, _MEANINGS, strict=True):
        with column, st.container(border=True, gap="xsmall"):
            title = lab_charts.fate_title(result, fate)
            st.html(cards.text(title, "strong") + cards.text(meaning, "quiet"))
            if result.with_fate(fate):
                show.chart(lab_charts.tracks(result, fate), f"lab-{fate}")
    with st.expander("Posts and words, as a table"):
        st.dataframe(lab_charts.sweep_table(result), hide_index=True, placeholder="")
    st.page_link(
        "topics.py", label="Set a size under “Pool by” on the Topics page to read its posts"
    )
