"""Work that a page needs, which starts by itself and never holds the page up."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.ui import state
from themeatlas.base.progress import Progress


def result(name: str, inputs: object, work: Callable[[Progress], Any], patience: float) -> Any:
    """What `work` gives for these `inputs`. If `patience` seconds run out, a bar and None."""
    desk = state.desk()

    def start() -> None:
        desk.study(name, work, inputs)

    if name not in desk.studies or desk.studies[name].inputs != inputs:
        start()
        desk.studies[name].wait(patience)
    job = desk.studies[name]
    if job.running:
        state.progress(job, job.cancel, f"cancel-{name}")
    elif job.result is None:
        state.say(job.trouble or "Cancelled.", "trouble" if job.trouble else "quiet")
        st.button("Try again", key=f"again-{name}", on_click=start)
    return job.result
