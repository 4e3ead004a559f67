"""Work that a page needs, which starts by itself and never holds the page up."""

from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st

from pages.ui import state
from themeatlas.base.progress import Progress
from themeatlas.workspace.jobs import Job


class _Asked(NamedTuple):
    inputs: object
    posts: object
    standing: Any
    """The result for fewer posts, which is shown meanwhile."""


def result(
    name: str,
    inputs: object,
    work: Callable[[Progress], Any],
    patience: float | None,
    posts: object = None,
) -> Any:
    """What `work` gives for these `inputs`. If `patience` seconds run out, a bar and None.

    When only the `posts` have grown, the last result stays on show until the next is ready.
    """
    desk = state.desk()

    def start() -> Job:
        return desk.study(name, work, _Asked(inputs, posts, standing))

    job, standing = desk.studies.get(name), None
    if job and job.inputs.inputs != inputs:
        job = None
    if job:
        standing = job.inputs.standing if job.result is None else job.result
    if not job or (job.inputs.posts != posts and not job.running):
        (job := start()).wait(patience if standing is None else 0)
    if job.running and standing is not None:
        return standing
    if job.running:
        state.progress(job, job.cancel, f"cancel-{name}")
        return None
    if job.result is None:
        state.say(job.trouble or "Cancelled.", "trouble" if job.trouble else "quiet")
        if st.button("Try again", key=f"again-{name}"):
            start()
            st.rerun()
    return job.result


def last_result(name: str) -> Any:
    """Whatever its inputs were."""
    job = state.desk().studies.get(name)
    return job and job.result
