"""Maps, charts, cards and posts, as every page shows them."""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.ui import guards, state, widgets
from themeatlas.figures import cards, charts, locating, phrases
from themeatlas.figures.charts import Spot
from themeatlas.figures.decks import Deck, Look
from themeatlas.figures.maps import TopicMaps, has_map
from themeatlas.pipeline.atlas import LATEST_POSTS, Atlas
from themeatlas.pipeline.labels import categories
from themeatlas.pipeline.query import Query
from themeatlas.pipeline.results import Topic
from themeatlas.workspace import store

_PHONE_WIDTH = 350
_POSTS = 30
_FEW_POSTS = 500
"""A feed's very first posts do not show what ground it covers."""


def on_phone() -> bool:
    return bool(re.search("Mobi|Android", st.context.headers.get("User-Agent", "")))


def look(width: int, height: int) -> Look:
    """The server cannot measure the page, so `width` is what a laptop would give the map."""
    if on_phone():
        width, height = _PHONE_WIDTH, min(height, _PHONE_WIDTH)
    tiles = f"{guards.base()}/basemap"
    return Look(
        st.context.theme.type == "dark", store.preference("streets", False), tiles, width, height
    )


def draw(deck: Deck, key: str, on_click: Callable[[dict], object] | None = None) -> None:
    """`on_click` is given the row behind whatever was clicked."""

    def clicked() -> None:
        for rows in st.session_state[key]["selection"]["objects"].values():
            st.session_state["clicks"] = clicks + 1
            on_click(rows[0])  # type: ignore[misc]

    # Streamlit keeps a selection by row number: it dims the rest, moves to another place when the
    # rows change, and swallows a second click. It lets go only when the layer's id does.
    clicks = st.session_state.get("clicks", 0)
    for layer in deck.layers:
        if getattr(layer, "pickable", False):
            layer.id = f"{layer.id}-{clicks}"
    # A map keeps its viewport while its key stays the same, so new posts must not change that.
    if (desk := state.desk()).is_live and desk.keeper:
        held = st.session_state.setdefault("viewports", {})
        fitted = len(atlas.settled.corpus) if (atlas := state.drawn()) else 0
        asked = key, desk.keeper.project, desk.filter.area, fitted < _FEW_POSTS
        deck.initial_view_state = held.setdefault(asked, deck.initial_view_state)
    key = f"{key}-{deck.initial_view_state.zoom}-{deck.initial_view_state.latitude}"
    st.pydeck_chart(
        deck, height=deck.height, key=key, on_select=clicked if on_click else "ignore", alt="Map"
    )


def choose_spot(spot: Spot) -> None:
    state.choose(spot=spot)


def chart(figure: Any, key: str | None = None, **options: Any) -> None:
    st.plotly_chart(figure, key=key, config={"displayModeBar": False}, **options)


def plot(
    figure: Any, key: str, on_click: Callable[[Any], None] = choose_spot, kind: type = Spot
) -> None:
    """A chart whose points open onto their posts. Each carries the fields of a `kind`."""

    def clicked() -> None:
        for point in st.session_state[key]["selection"]["points"][:1]:
            on_click(kind(*point["customdata"]))

    key = f"chart-{key}-{st.session_state.get('cleared', 0)}"
    chart(figure, key, on_select=clicked, selection_mode="points")


def topic_map(maps: TopicMaps, period: int | None, key: str, width: int, height: int) -> None:
    """Where a topic was: on a map or, if places have no coordinates, as bars."""
    if has_map(maps.atlas):
        deck = maps.map(period, look(width, height), chosen_spot(maps.topic).place)
        draw(deck, key, lambda row: choose_spot(Spot(maps.topic, row["place"], period)))
    else:
        plot(charts.place_bars(maps, period, height), key)


def card(atlas: Atlas, topic: Topic, in_grid: bool = False) -> None:
    """A card that opens its topic: a word cloud in a grid, and otherwise a summary."""
    html = (cards.cloud_card if in_grid else cards.summary)(atlas, topic)
    with st.container(
        border=True, key=f"card-{topic.id}", height="stretch" if in_grid else "content"
    ):
        st.html(html + _category(atlas, topic))
        if st.button(f"Open topic {topic.id + 1}", key=f"open-{topic.id}"):
            open_topic(topic.id)


def open_topic(topic: int) -> None:
    state.choose(topic=topic, topics_view="one", spot=None)
    st.switch_page("topics.py")


def open_posts(words: str = "", *, view: str = "posts", **parts: Any) -> None:
    """Go to a new search, whose `parts` are those of a `Query`.

    `open_posts(posts=ids, title="...")` shows just those posts, reposts too, whatever the filter.
    The title may come from a file.
    """
    state.choose(query=Query(words, **parts), search_view=view, search_order=None, search_by=set())
    st.switch_page("posts.py")


def page_of(items: int, size: int, key: str) -> slice:
    """The items on the page that the user has turned to."""
    pages = -(-items // size)
    page = st.pagination(pages, key=f"page-{key}-{pages}") if pages > 1 else 1
    return slice((page - 1) * size, page * size)


def _category(atlas: Atlas, topic: Topic) -> str:
    found = categories(atlas, state.desk().records("categories"))
    return cards.category(found[topic.id])


def chosen_spot(*topics: int) -> Spot:
    """What was last clicked, if it belongs to one of these topics; else all of the first."""
    spot = state.desk().choices.get("spot")
    return spot if spot and spot.topic in topics else Spot(topics[0])


def _clear_spot(topic: int) -> None:
    choose_spot(Spot(topic))
    redraw_charts()


def redraw_charts() -> None:
    """Without this, a click on the point that was last chosen would only deselect it."""
    st.session_state["cleared"] = st.session_state.get("cleared", 0) + 1


def _links(atlas: Atlas, spot: Spot) -> None:
    place = None if spot.place is None else atlas.places.names[spot.place]
    views = {"posts": "Search these posts"}
    if "author" in atlas.corpus.roles:
        views["authors"] = "Leading voices"
    with st.container(horizontal=True, vertical_alignment="center"):
        for view, label in views.items():
            if st.button(label, type="tertiary", key=f"link-{view}"):
                open_posts(view=view, topic=spot.topic, place=place, period=spot.period)
        if category := _category(atlas, atlas.topics[spot.topic]):
            st.html(category, width="content")


def posts(
    atlas: Atlas, spot: Spot, height: int, by_state: bool = False, clearable: bool = True
) -> None:
    """The counts behind a spot, and its posts: the most typical, or the latest in each state."""
    at = spot.topic, spot.place, spot.period
    st.html(
        cards.heading(atlas.topics[spot.topic]) + cards.text(phrases.spot(atlas, *at), "strong")
    )
    if clearable and chosen_spot(spot.topic) != Spot(spot.topic):
        st.button(
            "Clear the selection",
            on_click=_clear_spot,
            args=(spot.topic,),
            type="tertiary",
            icon=":material/close:",
        )
    _links(atlas, spot)
    shown = "typical"
    if by_state:
        states = atlas.by_state(*at)
        names = {name: f"{name.capitalize()} {len(entries):,}" for name, entries in states.items()}
        shown = widgets.switch("Posts", "posts_view", {"typical": "Typical"} | names, size="small")
    with st.container(height=height, border=False):
        if shown == "typical":
            table = atlas.posts(*at, limit=_POSTS)
        else:
            st.caption(
                f"Latest first. Told apart by English cues, in the last {LATEST_POSTS:,} posts."
            )
            table = atlas.table(states[shown][:_POSTS])
        st.html(cards.posts(locating.as_written(table, atlas.corpus)))
