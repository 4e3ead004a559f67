"""The controls of pooling and of the model. Each change starts a refit."""

import streamlit as st

from pages.ui.widgets import control
from themeatlas.base.settings import (
    ADVANCED_MODELS,
    MAX_SEEDED,
    MAX_TOPICS,
    MODELS,
    PLACE_SIZES,
    POST_MODELS,
    SHARE_LIMITS,
    WEIGHTINGS,
    parse_places,
)
from themeatlas.figures import phrases
from themeatlas.figures.model_views import MODEL_NAMES
from themeatlas.pipeline import auto
from themeatlas.pipeline.corpus import Corpus
from themeatlas.workspace.desk import Desk

_SIZE_LABELS = {"kmeans": "k", "grid": "Cells a side", "km": "Side in km", "h3": "Resolution"}
_TESTS = {"voices": "Each voice once", "paper": "Any of ten words, as published"}
_TOPIC_COUNTS = ("auto", 5, 10, 15, 20, 30, 40, 60, 100, 150, 200, 300, MAX_TOPICS)
_SHARES = {
    "background": ("Background words (λB)", "Higher leaves themes only their most telling words."),
    "locality": (
        "Weight of place and time (λTL)",
        "Higher makes a post's themes follow its place and period more, and its own words less.",
    ),
    "smoothing": (
        "Smoothing",
        "How much each place and period borrows from its neighbours. It helps where posts are few.",
    ),
}


def controls(desk: Desk, corpus: Corpus) -> None:
    asked = desk.settings
    with st.container(horizontal=True, wrap=False):
        _places(desk, corpus)
    with st.container(horizontal=True, wrap=False):
        control(
            st.selectbox,
            "Period",
            asked.period,
            lambda new: desk.refit(period=new),
            options=("auto", "all", *auto.PERIODS),
            format_func=phrases.period_choice,
            disabled=not len(corpus.span),
        )
        control(
            st.selectbox,
            "Topics",
            asked.topics,
            lambda new: desk.refit(topics=new),
            options=_TOPIC_COUNTS,
            format_func=lambda n: "Automatic" if n == "auto" else str(n),
        )
    control(
        st.selectbox,
        "Model",
        asked.model,
        lambda new: desk.refit(model=new),
        options=MODELS + ADVANCED_MODELS,
        format_func=MODEL_NAMES.get,
    )
    if asked.model in POST_MODELS:
        with st.expander("This model's settings", expanded=True):
            _post_model(desk)


def advanced(desk: Desk) -> None:
    asked, names = desk.settings, {"auto": "Automatic"} | phrases.WEIGHTING_NAMES
    with st.expander("Advanced"):
        control(
            st.selectbox,
            "Hotspot test",
            desk.hotspot_test,
            desk.retest,
            options=_TESTS,
            format_func=_TESTS.get,
            help="The published test takes posts as independent and ignores that "
            "topics were chosen on the same posts, so its p-values are too small.",
        )
        control(
            st.selectbox,
            "Weighting",
            asked.weighting,
            lambda new: desk.refit(weighting=new),
            options=("auto", *WEIGHTINGS),
            format_func=names.get,
            help="Contrast models what is surprising in each cell. TF-IDF is the published recipe.",
        )
        control(
            st.number_input,
            "Seed",
            asked.seed,
            lambda new: desk.refit(seed=new),
            min_value=0,
            max_value=2**32 - 1,
            required=True,
        )


def _post_model(desk: Desk) -> None:
    asked = desk.settings
    if asked.model == "themes":
        control(
            st.text_area,
            "Themes to look for",
            "\n".join(map(", ".join, asked.seed_words)),
            lambda new: desk.refit(seed_words=new.strip().splitlines()[:MAX_SEEDED]),
            placeholder="shelter, cots\ngas, fuel, station",
            help=f"Seed words: a line for each theme, up to {MAX_SEEDED}.",
            height=68,
        )
        for name, (label, meaning) in _SHARES.items():
            control(
                st.slider,
                label,
                getattr(asked, name),
                lambda new, name=name: desk.refit(**{name: new}),
                min_value=0.0,
                max_value=SHARE_LIMITS[name],
                step=0.01,
                help=meaning,
            )
    control(
        st.toggle,
        "Model everyday talk too",
        asked.every_post,
        lambda new: desk.refit(every_post=new),
        help="As published. It suits a file on one subject; in all kinds of talk it blurs events.",
    )


def _places(desk: Desk, corpus: Corpus) -> None:
    method, argument = parse_places(desk.settings.places)
    offered = auto.pooling_methods(corpus)
    control(
        st.selectbox,
        "Pool by",
        method,
        lambda new: desk.refit(places=offered[new]),
        options=offered,
        format_func=phrases.POOLING_NAMES.get,
    )
    if method == "column":
        control(
            st.selectbox,
            "Column",
            argument,
            lambda new: desk.refit(places=f"column:{new}"),
            options=corpus.other_columns,
            key="pooled-column",
        )
    elif method in PLACE_SIZES:
        number = float if method == "km" else int
        low, high = map(number, PLACE_SIZES[method])
        control(
            st.number_input,
            _SIZE_LABELS[method],
            number(argument),
            lambda new: desk.refit(places=f"{method}:{new:g}"),
            min_value=low,
            max_value=high,
            step=number(1),
            required=True,
            width=125,
        )
