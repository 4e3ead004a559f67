"""The search: its words and facets, and its matches as posts or as authors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from pages.ui import background, reporting, show, state, widgets
from themeatlas.base.progress import Progress
from themeatlas.figures import listings, matches
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.query import Query
from themeatlas.pipeline.search import Index, Matches

Shown = TypeVar("Shown")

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
_CLOUDS = {"tfidf": "Telling words (TF-IDF)", "tf": "Common words (TF)"}
_EXAMPLE = 'flood, "no power" -joke'
_PROMPT_POSTS = 10_000_000
"""Among more posts than this, a search may take long enough to need a bar."""


def form(atlas: Atlas) -> Index | None:
    """Ask what to look for. Gives the index to look in, once that is ready."""
    query, seeds = _query(), state.desk().records("purposes")
    if given := matches.given(query):
        with st.container(horizontal=True, vertical_alignment="center", key="given"):
            state.say(given, "strong")
            wider = {"posts": None, "author": ""}
            st.button(
                "Search all posts", "link-wider", on_click=_change, kwargs=wider, type="tertiary"
            )
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.control(
            st.text_input,
            "Search words",
            query.words,
            lambda typed: _change(words=typed),
            placeholder=_EXAMPLE if show.on_phone() else f"Search: {_EXAMPLE}",
            label_visibility="collapsed",
            icon=":material/search:",
            max_chars=500,
        )
        with st.popover("Options", key="search-options"):
            _switches(query)
        st.button("Clear", on_click=state.choose, kwargs={"query": Query()}, disabled=not query)
    names = _facets()
    index = background.result(
        "index",
        (atlas.tally, names, seeds),
        lambda progress: Index.of(atlas, names, seeds, progress),
        patience=0.4,
    )
    if index is None:
        return None
    state.choose(query=index.fitting(query))
    return replace(index, atlas=atlas)  # its topics may have been renamed


def posts(index: Index) -> None:
    choices = state.desk().choices
    order, picture = choices.get("search_order") or "best", choices.get("search_picture", "map")
    layout = listings.Layout(order, picture, _facet("place"), _facet("period"))
    if not (shown := _answer(index, layout, partial(listings.posts, layout=layout))):
        return
    left, right = st.columns([6, 5], gap="medium")
    with left:
        _list(shown)
    with right:
        _picture(shown, layout.place)
        if shown.timeline:
            _timeline(shown, layout.period)


def authors(index: Index) -> None:
    if "author" not in index.atlas.corpus.roles:
        state.say("These posts have no authors. Name an author column on the Data page.", "notice")
        return
    if not (shown := _answer(index, "authors", listings.authors)):
        return
    state.say(shown.headline, "strong")
    # By rows, because merely reaching the table with Tab selects its first cell.
    picked = st.dataframe(
        shown.table, height=380, hide_index=True, on_select="rerun", selection_mode="single-row"
    )
    st.caption(
        "Tick an author, or press Shift+Space in their row, to read their posts. "
        "Breadth is how widely they range over topics: "
        "0 is one topic, and 1 is as widely as chance would give for so many posts."
    )
    for row in picked["selection"]["rows"]:
        _change(author=shown.table["Author"][row])
        state.choose(search_view="posts")
        st.rerun()


@dataclass(frozen=True)
class _Answer:
    asked: tuple
    found: Matches
    shown: Any
    """None if nothing matches."""


def _answer(index: Index, view: object, prepare: Callable[[Matches], Shown]) -> Shown | None:
    """Search, and `prepare` the matches for a `view`, in one job. Then offer the facets."""
    query, last = _query(), background.last_result("search")
    # Facets are equal only to themselves, and `passing` follows from the atlas.
    asked = index.atlas, index.facets, query.identity
    known = last.found if last and last.asked == asked else None

    def work(progress: Progress) -> _Answer:
        progress("Searching", 0.1)
        found = index.search(query) if known is None else known
        progress("Sorting the matches", 0.5)
        return _Answer(asked, found, prepare(found) if len(found) else None)

    patience = None if len(index.atlas.corpus) <= _PROMPT_POSTS else 0.2
    if not (answer := background.result("search", (asked, view), work, patience)):
        return None
    with st.grid(len(_facets()), min_column_width=150, gap="xsmall"):
        for name in _facets():
            _picker(answer.found, name)
    if not answer.shown:
        state.say(matches.why_none(answer.found), "notice")
    return answer.shown


def _list(shown: listings.Posts) -> None:
    state.say(shown.headline, "strong")
    with st.container(horizontal=True, vertical_alignment="center"):
        orders = _ORDERS if shown.found.strength is None else {"best": "Best match"} | _ORDERS
        order = widgets.switch("Order", "search_order", orders, size="small")
        label = listings.download_label(shown.size)
        table = partial(matches.download, shown.found, order)
        reporting.table_download(label, "posts", table, type="tertiary")
    box = st.container(height=310, border=False)
    rows = show.page_of(len(shown.listed), listings.PAGE, f"posts-{shown.size}-{order}")
    box.html(shown.page(rows))


def _query() -> Query:
    return state.desk().choices.get("query", Query())


def _change(**parts: Any) -> None:
    state.choose(query=replace(_query(), **parts))


def _pick(name: str, values: list) -> None:
    _change(**{name: values})


def _facets() -> list[str]:
    return ["topic", "purpose", "profile", _facet("place"), _facet("period")]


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
        widgets.control(st.toggle, label, _facet(name) != name, turn, help=hint)
    widgets.control(
        st.toggle,
        "Reposts",
        query.copies,
        lambda on: _change(copies=on),
        help="List reposts and copies too. Otherwise each text is listed once.",
    )


def _picker(found: Matches, name: str) -> None:
    offered = matches.options(found, name)
    widgets.control(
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


def _picture(shown: listings.Posts, name: str) -> None:
    found = shown.found
    views = {"map": "Map"} | _CLOUDS if matches.has_map(found, name) else _CLOUDS
    widgets.switch("Picture", "search_picture", views, size="small")
    if shown.cloud:
        st.html(shown.cloud)
    else:
        deck = matches.match_map(found, name, shown.dots, show.look(560, 280))
        values = found.facets[name].values
        show.draw(deck, "matches", lambda row: _pick(name, [values[row["number"]]]))


def _timeline(shown: listings.Posts, name: str) -> None:
    values, chosen = shown.found.facets[name].values, getattr(shown.found.query, name)
    key = f"timeline-{name}-{hash(chosen)}"  # a new chart lets go of the old selection

    def picked() -> None:
        points = st.session_state[key]["selection"]["points"]
        _pick(name, [values[point["customdata"][0]] for point in points])

    show.chart(shown.timeline, key, on_select=picked)
