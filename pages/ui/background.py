"""Work that a page needs, which starts by itself and never holds the page up."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.ui import state
from themeatlas.base.progress import Progress


def result(
    name: str,
    inputs: object,
    work: Callable[[Progress], Any],
    patience: float,
    posts: object = None,
) -> Any:
    """What `work` gives for these `inputs`. If `patience` seconds run out, a bar and None.

    When only the `posts` have grown, the last result stays on show until the next is ready.
    """
    desk = state.desk()

    def start() -> None:
        desk.study(name, work, (inputs, posts, standing))

    job, standing = desk.studies.get(name), None
    if job and job.inputs[0] == inputs:
        standing = job.inputs[2] if job.result is None else job.result
    if not job or job.inputs[0] != inputs or (job.inputs[1] != posts and not job.running):
        start()
        (job := desk.studies[name]).wait(patience if standing is None else 0)
    if job.running and standing is not None:
        return standing
    if job.running:
        state.progress(job, job.cancel, f"cancel-{name}")
    elif job.result is None:
        state.say(job.trouble or "Cancelled.", "trouble" if job.trouble else "quiet")
        st.button("Try again", key=f"again-{name}", on_click=start)
    return job.result
