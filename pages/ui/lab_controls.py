"""The Grid lab's controls. They outlive the desk's choices, which each refit clears."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.widgets import control
from themeatlas.base.settings import MODELS
from themeatlas.figures.lab_charts import grid_name
from themeatlas.lab import experiments
from themeatlas.lab.experiments import PRESETS, Experiment
from themeatlas.lab.simulation import LOCAL

_NO_GRID = 0
"""A slider cannot hold `None`."""


def experiment() -> Experiment:
    return st.session_state.get("experiment", Experiment())


def switch(label: str, name: str, options: dict[str, str]) -> str:
    """One of a few views, the first by default."""
    kept = st.session_state.setdefault("lab_switches", {})
    return control(
        st.segmented_control,
        label,
        kept.get(name, next(iter(options))),
        partial(kept.__setitem__, name),
        key=name,
        options=list(options),
        format_func=options.get,
        required=True,
        label_visibility="collapsed",
    )


def presets() -> None:
    """A preset stays lit for as long as the sliders agree with it."""
    now = experiment()
    control(
        st.pills,
        "The four experiments of Maiti and Vucetic (2019)",
        next((name for name, each in PRESETS.items() if replace(each, seed=now.seed) == now), None),
        lambda name: _keep(replace(PRESETS.get(name, now), seed=now.seed)),
        key="lab_preset",
        options=list(PRESETS),
        wrap=True,
    )


def grid() -> None:
    control(
        st.select_slider,
        "Grid",
        experiment().grid or _NO_GRID,
        lambda new: _change("grid", new or None),
        key="lab_grid",
        options=[each or _NO_GRID for each in experiments.GRIDS],
        format_func=grid_name,
    )


def settings() -> None:
    _slider("Posts for each topic that is everywhere", "common_posts", experiments.COMMON_POSTS)
    _slider("Posts for each local topic", "local_posts", experiments.LOCAL_POSTS)
    _slider("Topics to find", "topics", experiments.TOPIC_COUNTS)
    with st.grid(2, min_column_width=100):
        for local, name in enumerate(LOCAL):
            control(
                st.select_slider,
                f"{name} radius",
                experiment().radii[local],
                partial(_resize, local),
                key=f"lab_radius_{local}",
                options=experiments.RADII,
                format_func="{:.2f}".format,
            )
    _field(st.segmented_control, "Model", "model", MODELS, str.upper, required=True)
    st.button(
        "Draw new posts",
        on_click=lambda: _change("seed", experiment().seed + 1),
        key="lab_redraw",
        icon=":material/casino:",
        help="The same settings with other random posts, to see how much is chance.",
    )


def _slider(label: str, field: str, options: Sequence[int]) -> None:
    _field(st.select_slider, label, field, options, "{:,}".format)


def _field(
    widget: Callable, label: str, field: str, options: Any, name: Callable, **more: Any
) -> None:
    more |= {"key": f"lab_{field}", "options": list(options), "format_func": name}
    control(widget, label, getattr(experiment(), field), partial(_change, field), **more)


def _change(field: str, value: Any) -> None:
    _keep(replace(experiment(), **{field: value}))


def _resize(local: int, radius: float) -> None:
    _keep(experiment().with_radius(local, radius))


def _keep(new: Experiment) -> None:
    st.session_state["experiment"] = new
