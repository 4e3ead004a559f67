"""One topic in this data set and in a second."""

from pathlib import Path

import streamlit as st

from pages.ui import show, state, widgets
from themeatlas.base.errors import explained
from themeatlas.base.source import Source
from themeatlas.figures import cards, charts, comparison
from themeatlas.figures.maps import TopicMaps, has_map
from themeatlas.pipeline import comparing
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic
from themeatlas.workspace import launch
from themeatlas.workspace.uploads import keep_upload

_STUDY = "second"
_AXES = {"date": "By date", "peak": "Peaks lined up"}


def life_cycles(atlas: Atlas, topic: Topic) -> None:
    sides = _sides(atlas, topic)
    second = sides[1][0]
    if len(second.periods) < 2:
        state.say("The second data set has too few times for a curve.", "notice")
        return
    with st.container(horizontal=True):
        measures = {"share": "Share of posters", "strength": "Life cycle"}
        measure = widgets.switch("Measure", "cycles_measure", measures)
        axes = _AXES if comparing.overlap(atlas, second) else dict(reversed(_AXES.items()))
        axis = widgets.switch("Time", "axis", axes)
    show.chart(comparison.curves(sides, measure, axis == "peak"))
    for column, (each, its_topic) in zip(st.columns(2, gap="medium"), sides, strict=True):
        with column:
            state.say(comparison.data_set(each), "strong")
            with st.container(height=300, border=False):
                posts = each.posts(its_topic.id, limit=10)
                st.html(cards.heading(its_topic) + cards.posts(posts))


def snapshots(atlas: Atlas, topic: Topic, measure: str) -> None:
    sides = _sides(atlas, topic)
    for side, column in enumerate(st.columns(2, gap="medium")):
        with column:
            _snapshot(*sides[side], measure, f"set-{side}")


def _snapshot(atlas: Atlas, topic: Topic, measure: str, key: str) -> None:
    state.say(comparison.data_set(atlas), "strong")
    if not len(atlas.places):
        state.say("These posts have no places.", "notice")
        return
    period = None
    if len(atlas.periods) > 1:
        name = f"{key}-{atlas.scope.key}-{topic.id}"
        period = widgets.pick_period(atlas, "Time", name, atlas.peak(topic.id))
    maps = TopicMaps(atlas, topic.id, measure, period is not None)
    if has_map(atlas):
        show.draw(maps.map(period, show.look(610, 320)), key)
    else:
        show.chart(charts.place_bars(maps, period, 320), key)
    st.html(cards.legend(maps))


def _sides(atlas: Atlas, topic: Topic) -> list[tuple[Atlas, Topic]]:
    """Both data sets, each with its topic. Until there is a second, the page ends here."""
    desk = state.desk()
    job = desk.studies.get(_STUDY)
    if job and job.running:
        state.progress(job, job.cancel, "cancel-second")
        st.stop()
    second: Atlas | None = job.result if job else None
    if not second or not second.notable:
        if trouble := cards.why_no_topics(second) if second else job and job.trouble:
            state.say(trouble, "trouble")
        _ask(atlas)
        st.stop()
    alike = comparing.closest(topic, second)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        other = widgets.choice(
            st.selectbox,
            "Its closest match in the second data set",
            f"match-{second.scope.key}-{topic.id}",
            list(alike),
            next(iter(alike)),
            format_func=lambda each: f"{second.topics[each].label} ({alike[each]:.0%} alike)",
            width=400,
        )
        if st.button("Another data set"):
            del desk.studies[_STUDY]
            st.rerun()
        state.say(comparison.verdict(topic, second.topics[other], alike[other]), "quiet")
    return [(atlas, topic), (second, second.topics[other])]


def _ask(atlas: Atlas) -> None:
    own = atlas.corpus.source.path
    files = [*dict.fromkeys(p for p in (*launch.offered_files(), launch.SAMPLE) if p != own), own]
    with st.form("second", width=620):
        state.say("Compare this topic with the same one in another event.", "strong")
        path: Path = st.selectbox(
            "Second data set",
            files,
            format_func=lambda path: path.name + " (this file)" * (path == own),
        )
        upload = st.file_uploader("Or open a file")
        keywords = st.text_input(
            "Only its posts with any of these words", placeholder="All its posts"
        )
        if not st.form_submit_button("Compare", type="primary"):
            return
    try:
        source = Source(keep_upload(upload.name, upload.getbuffer()) if upload else path)
    except OSError as error:
        state.say(explained(error), "trouble")
        return
    state.desk().study(
        _STUDY, lambda progress: comparing.second_atlas(atlas, source, keywords, progress)
    )
    st.rerun()
