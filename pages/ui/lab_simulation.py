"""The simulation: its map, what is found with and without pooling, and every grid at a glance."""

from dataclasses import replace

import streamlit as st

from pages.ui import lab_controls, show, state
from themeatlas.figures import cards, lab_charts
from themeatlas.lab.experiments import Experiment, by_grid, pooled, unpooled
from themeatlas.workspace.jobs import Job

_HEIGHT = 235
_PATIENCE_SECONDS = 0.02
"""Long enough for grids that are all in the cache."""


def draw() -> None:
    experiment = lab_controls.experiment()
    _drop_stale_job(experiment)
    pictures, settings = st.columns([7, 2], gap="medium")
    with settings:
        lab_controls.settings()
    with pictures, st.container(gap="xsmall"):
        presets, grid = st.columns(2)
        with presets:
            lab_controls.presets()
        with grid:
            lab_controls.grid()
        st.html(
            cards.text(lab_charts.verdict(experiment), "strong")
            + cards.text(lab_charts.reason(experiment))
        )
        _panels(experiment)
        st.html(lab_charts.legend())
        _recovery(experiment)
    st.caption(
        "These posts are invented, so their true topics are known. **Pooling** adds up the words "
        "of all the posts in a cell, and the model reads cells instead of posts. Each **bar** is "
        "a topic that the model found, coloured by where its 100 strongest words truly belong. "
        "A local topic is **found** when it fills two thirds of a bar."
    )


def _panels(experiment: Experiment) -> None:
    where, alone, together = st.columns(3)
    with where:
        state.say("Invented posts, with 4 local topics", "strong")
        show.chart(lab_charts.post_map(experiment, _HEIGHT), "lab-map")
    for key, column, score, grid in (
        ("lab-unpooled", alone, unpooled(experiment), None),
        ("lab-pooled", together, pooled(experiment), experiment.grid),
    ):
        with column:
            state.say(lab_charts.bars_title(score, grid), "strong")
            show.chart(lab_charts.bars(score, _HEIGHT), key)


def _recovery(experiment: Experiment) -> None:
    """Fitting every grid takes longer than a slider may, so this fills in afterwards."""
    if "lab_job" not in st.session_state:
        started = Job(lambda progress: by_grid(experiment, progress))
        st.session_state["lab_job"] = replace(experiment, grid=None), started
        started.wait(_PATIENCE_SECONDS)
    job = st.session_state["lab_job"][1]
    running = job.running
    note = "Trying every grid…" if running else job.trouble or "A filled dot means found."
    state.say(f"Which grids find each local topic? {note}", "strong")
    show.chart(lab_charts.recovery(job.result or {}, experiment.grid, 125), "lab-recovery")
    if running:
        _await(job)


def _drop_stale_job(experiment: Experiment) -> None:
    """Stop work on earlier settings before it can slow the answer to these."""
    asked, job = st.session_state.get("lab_job", (None, None))
    if job and asked != replace(experiment, grid=None):
        job.cancel()
        del st.session_state["lab_job"]


@st.fragment(run_every=0.3)
def _await(job: Job) -> None:
    if not job.running:
        st.rerun()
