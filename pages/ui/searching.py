"""The search: its words and facets, and its matches as posts or as authors."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.ui import background, reporting, show, state
from themeatlas.base.progress import Progress
from themeatlas.figures import cards, matches, phrases
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.query import Query
from themeatlas.pipeline.search import Index, Matches

_LABELS = {
    "topic": "Topic",
    "purpose": "Purpose",
    "profile": "Author profile",
    "place": "Place",
    "period": "Date",
    "mentioned_place": "Place mentioned",
    "mentioned_day": "Date mentioned",
}
_MENTIONED = {"place": "mentioned_place", "period": "mentioned_day"}
_ORDERS = {"latest": "Latest", "earliest": "Earliest", "repeated": "Most repeated"}
_PAGE, _LISTED, _AUTHORS = 30, 3_000, 200
_PROMPT_POSTS = 10_000_000
"""Among more posts than this, a search may take long enough to need a bar."""


def form(atlas: Atlas) -> Matches | None:
    """Ask what to look for, and find it."""
    query, seeds = _query(), state.desk().records("purposes")
    if given := matches.given(query):
        with st.container(horizontal=True, vertical_alignment="center", key="given"):
            state.say(given, "strong")
            wider = {"posts": None, "author": ""}
            st.button(
                "Search all posts", "link-wider", on_click=_change, kwargs=wider, type="tertiary"
            )
    with st.container(horizontal=True, vertical_alignment="center"):
        state.control(
            st.text_input,
            "Search words",
            query.words,
            lambda typed: _change(words=typed),
            placeholder='Search: flood basement, "no power" -joke',
            label_visibility="collapsed",
            icon=":material/search:",
            max_chars=500,
        )
        with st.popover("Options", key="search-options"):
            _switches(query)
        st.button("Clear", on_click=state.choose, kwargs={"query": Query()}, disabled=not query)
    names = ["topic", "purpose", "profile", _facet("place"), _facet("period")]
    index = background.result(
        "index",
        (atlas.tally, names, seeds),
        lambda progress: Index.of(atlas, names, seeds, progress),
        patience=0.4,
    )
    if index is None:
        return None
    state.choose(query=(query := index.fitting(query)))
    found = _answer(
        "search",
        atlas,
        (index, atlas, query.identity),
        partial(replace(index, atlas=atlas).search, query),
    )
    if found is None:
        return None
    with st.grid(len(names), min_column_width=150, gap="xsmall"):
        for name in names:
            _picker(found, name)
    if not len(found):
        state.say(matches.why_none(found), "notice")
        return None
    return found


def posts(found: Matches) -> None:
    left, right = st.columns([6, 5], gap="medium")
    with left:
        state.say(matches.headline(found, _facet("place")), "strong")
        with st.container(horizontal=True, vertical_alignment="center"):
            orders = _ORDERS if found.strength is None else {"best": "Best match"} | _ORDERS
            order = state.switch("Order", "search_order", orders, size="small")
            cut = f" the first {matches.MAX_DOWNLOAD:,}" * (len(found) > matches.MAX_DOWNLOAD)
            table = partial(matches.download, found, order)
            reporting.table_download(f"Download{cut}", "posts", table, type="tertiary")
        box = st.container(height=310, border=False)
        page = show.page_of(min(len(found), _LISTED), _PAGE, f"posts-{len(found)}-{order}")
        box.html(cards.posts(matches.about(found, found.first(page.stop, order)[page])))
    with right:
        _picture(found)
        _timeline(found)


def authors(found: Matches) -> None:
    if "author" not in found.atlas.corpus.roles:
        state.say("These posts have no authors. Name an author column on the Data page.", "notice")
        return
    asked = found.atlas, found.facets, found.query.identity
    table = _answer("authors", found.atlas, asked, lambda: matches.author_table(found, _AUTHORS))
    if table is None:
        return
    state.say(f"Leading voices of {phrases.amount(len(found), 'posts')}", "strong")
    picked = st.dataframe(
        table, height=380, hide_index=True, on_select="rerun", selection_mode="single-cell"
    )
    st.caption(
        "Click an author to read their posts. Breadth is how widely they range over topics: "
        "0 is one topic, and 1 is as widely as chance would give for so many posts."
    )
    for row, _ in picked["selection"]["cells"]:
        _change(author=table["Author"][row])
        state.choose(search_view="posts")
        st.rerun()


def _answer(name: str, atlas: Atlas, inputs: object, find: Callable[[], Any]) -> Any:
    """What `find` gives. In a very large corpus, a bar and None until it has."""
    if len(atlas.corpus) <= _PROMPT_POSTS:
        return find()

    def work(progress: Progress) -> Any:
        progress("Searching", 0.1)
        return find()

    return background.result(name, inputs, work, patience=0.3)


def _query() -> Query:
    return state.desk().choices.get("query", Query())


def _change(**parts: Any) -> None:
    state.choose(query=replace(_query(), **parts))


def _pick(name: str, values: list) -> None:
    _change(**{name: values})


def _facet(name: str) -> str:
    """The place or the date: as posted, or as mentioned."""
    mentioned = name in _by() or _MENTIONED[name] in _query().chosen
    return _MENTIONED[name] if mentioned else name


def _by() -> set[str]:
    return state.desk().choices.get("search_by", set())


def _switches(query: Query) -> None:
    for name, label in (("place", "Places mentioned"), ("period", "Dates mentioned")):

        def turn(on: bool, name: str = name) -> None:
            _pick(_facet(name), [])
            state.choose(search_by=_by() | {name} if on else _by() - {name})

        hint = "Go by what the text speaks of, and not by where and when it was posted."
        state.control(st.toggle, label, _facet(name) != name, turn, help=hint)
    state.control(
        st.toggle,
        "Reposts",
        query.copies,
        lambda on: _change(copies=on),
        help="List reposts and copies too. Otherwise each text is listed once.",
    )


def _picker(found: Matches, name: str) -> None:
    offered = matches.options(found, name)
    state.control(
        st.multiselect,
        _LABELS[name],
        list(getattr(found.query, name)),
        lambda values: _pick(name, values),
        key=f"facet-{name}",
        options=list(offered),
        format_func=offered.get,
        placeholder=_LABELS[name] + ": none" * (not offered),
        label_visibility="collapsed",
        disabled=not offered,
        select_all=False,
    )


def _picture(found: Matches) -> None:
    name, views = _facet("place"), {"tfidf": "Telling words (TF-IDF)", "tf": "Common words (TF)"}
    deck = matches.match_map(found, name, show.look(560, 280))
    views = {"map": "Map"} | views if deck else views
    view = state.switch("Picture", "search_picture", views, size="small")
    if deck and view == "map":
        show.draw(
            deck, "matches", lambda row: _pick(name, [found.facets[name].values[row["number"]]])
        )
    else:
        st.html(matches.word_cloud(found, view))


def _timeline(found: Matches) -> None:
    name = _facet("period")
    values, chosen = found.facets[name].values, getattr(found.query, name)
    if len(values) < 2:
        return
    key = f"timeline-{name}-{hash(chosen)}"  # a new chart lets go of the old selection

    def picked() -> None:
        points = st.session_state[key]["selection"]["points"]
        _pick(name, [values[point["customdata"][0]] for point in points])

    figure = matches.timeline(found, name, 120)
    st.plotly_chart(figure, key=key, on_select=picked, config={"displayModeBar": False})
