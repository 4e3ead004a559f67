"""What is happening?"""

import streamlit as st

from pages.ui import alerts, claims, show, state, urgent
from themeatlas.figures import cards, findings, maps
from themeatlas.pipeline.results import Topic

FIRST = 12


def pressing() -> None:
    """These do not wait for there to be topics."""
    if state.desk().is_live:
        alerts.panel(state.desk(), st.session_state["drawn"])
    urgent.panel(state.desk())


st.title("What is happening?")
if (drawn := st.session_state["drawn"]) and not drawn.notable:
    pressing()
atlas = state.atlas()
if (clicked := state.desk().choices.pop("pin", None)) is not None:
    show.open_topic(clicked)
sections = atlas.sections()
events = sections.pop("event")


def listing(topics: list[Topic]) -> None:
    for topic in topics:
        show.card(cards.summary(atlas, topic), topic)


def folded(title: str, topics: list[Topic], expanded: bool = False) -> None:
    if topics:
        fold = st.expander(
            f"{title} ({len(topics)})", expanded, key=f"fold-{title}-{expanded}", on_change="rerun"
        )
        if fold.open:
            with fold:
                listing(topics)


def hotspots(height: int) -> None:
    deck = maps.overview_map(atlas, events or atlas.notable, show.look(620, height))
    show.draw(deck, "overview", lambda row: state.choose(pin=row.get("topic")))
    st.caption("Click a number to open a local hotspot. Grey dots are places with posts.")


left, *beside = st.columns(1 + (maps.has_map(atlas) and not show.on_phone()))
with left, st.container(height=570 if beside else "content", border=False, gap="xsmall"):
    pressing()
    if not beside:
        with st.container():
            claims.panel(state.desk())
    if atlas.quiet_places:
        st.html(cards.quiet_places(atlas, most=3))
    if maps.has_map(atlas) and not beside:
        hotspots(350)
    if not events:
        state.say(cards.why_no_events(atlas), "notice")
    if not cards.can_have_events(atlas):
        events += sections.pop("everyday")
    listing(events[:FIRST])
    folded("More events" if cards.can_have_events(atlas) else "More topics", events[FIRST:])
    filled = [section for section, topics in sections.items() if topics]
    for section in filled:
        # In a small file real needs may lack the numbers for a hotspot, and must not be hidden.
        wanted = len(events) < FIRST if section == "unconfirmed" else not events
        folded(findings.SECTIONS[section], sections[section], wanted and section == filled[0])
for column in beside:
    with column:
        with st.container():  # one slot, so that the map keeps its place
            height = 370 if claims.panel(state.desk()) else 530
        hotspots(height)
