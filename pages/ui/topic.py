"""One topic: its words, its evidence, its map and its posts."""

import streamlit as st

from pages.ui import show, state, widgets
from themeatlas.figures import cards, charts, findings, maps, tables
from themeatlas.figures.charts import Spot
from themeatlas.figures.clouds import cloud
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic


def page(atlas: Atlas, topic: Topic) -> None:
    words, where, posts = st.columns([3, 4, 4], gap="medium")
    with words:
        verdict = "".join(cards.text(line, "strong") for line in findings.verdict(atlas, topic))
        st.html(verdict + cloud(topic))
        if len(atlas.periods) > 1:
            show.plot(charts.curves(atlas, [Spot(topic.id)], "share", height=200), "curve")
        with st.expander("Statistics"):
            _statistics(atlas, topic)
    with where:
        _map(atlas, topic)
    with posts:
        show.posts(atlas, show.chosen_spot(topic.id), 410, by_state=True)


def _statistics(atlas: Atlas, topic: Topic) -> None:
    if topic.kind:
        st.text(f"Kind: {topic.kind}; p = {topic.p_value:.2g}; Δ = {topic.deviation:.1f}")
    if topic.hotspots:
        st.dataframe(tables.hotspots(atlas, topic))
    weight = st.column_config.ProgressColumn(format="percent", max_value=topic.weights[0])
    st.dataframe({"Word": topic.words, "Weight": topic.weights}, column_config={"Weight": weight})


def _map(atlas: Atlas, topic: Topic) -> None:
    if not len(atlas.places):
        state.say("These posts have no places, so there is no map.", "notice")
        return
    views = {"posts": "Posts and hotspots", "share": "Share by place"}
    if maps.has_map(atlas) and widgets.switch("Map", "topic_map_view", views) == "posts":
        show.draw(maps.hotspot_map(atlas, topic, show.look(450, 450)), "hotspots")
        st.html(cards.hotspot_key(topic))
    else:
        whole = maps.TopicMaps(atlas, topic.id, "share", by_period=False)
        show.topic_map(whole, None, "topic", 450, 450)
        st.html(cards.legend(whole))
