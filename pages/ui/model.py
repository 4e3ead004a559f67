"""The views that only one model has."""

import streamlit as st

from pages.ui import show, state
from themeatlas.figures import model_views
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.chunking import telling_posts
from themeatlas.pipeline.fitting import model_details
from themeatlas.pipeline.results import Topic

_VIEWS = {"themes": {"convergence": "Convergence"}, "timeplace": {"timeplace": "Time and place"}}
_POSTS = 20


def views(atlas: Atlas | None) -> dict[str, str]:
    return _VIEWS.get(atlas.settings.model, {}) if atlas else {}


def convergence(atlas: Atlas) -> None:
    details = model_details(atlas)
    if not len(details.likelihood):
        state.say(" ".join(details.notes), "notice")
        return
    st.subheader("Has the fit settled?")
    state.say(model_views.convergence_verdict(details), "strong")
    show.chart(model_views.convergence(details))
    st.caption("Higher means that the themes explain the posts better. No step can lower it.")


def time_and_place(atlas: Atlas, topic: Topic) -> None:
    details = model_details(atlas)
    if not details.covers(topic.id):
        state.say("The model did not fit this topic: it is automated, or your own.", "notice")
        return
    when, where, posts = st.columns(3, gap="medium")
    with when:
        state.say(model_views.fitted_time(atlas, details, topic.id), "strong")
        if details.span:
            curve = model_views.time_curve(atlas, details, topic.id)
            show.chart(curve)
    with where:
        state.say(model_views.fitted_place(details, topic.id), "strong")
        if details.has_position(topic.id):
            show.draw(model_views.position_map(details, topic.id, show.look(410, 380)), "position")
            st.html(model_views.position_key(topic.id))
    with posts:
        state.say("Its posts, in chunks", "strong")
        with st.container(height=400, border=False):
            chosen = telling_posts(atlas, details, topic.id, _POSTS)
            st.html(model_views.chunked_posts(atlas, details, chosen))
    st.caption(
        "A chunk is a part of a post that speaks of one place and one date. Where it names none, "
        "it has the post's own. This view shows the fit as it was made, whatever the filter."
    )
