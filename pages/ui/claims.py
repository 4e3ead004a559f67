"""Claims to check: the first few on the Overview, and each in full on the Rumors page."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import streamlit as st

from pages.ui import background, curves, show, state, widgets
from themeatlas.base.windowing import Windowing
from themeatlas.figures import claims as figures
from themeatlas.figures import diversity
from themeatlas.figures.claim_printouts import CAVEAT, why_none
from themeatlas.pipeline.claims import find_claims
from themeatlas.pipeline.stories import Claims, Story
from themeatlas.pipeline.verdicts import Mark, marks_for
from themeatlas.rumors.stream import Stance
from themeatlas.workspace.desk import Desk

_FIRST, _PAGE = 2, 20
_UNASKED_POSTS = 1_000_000
"""With more posts than this, claims are sought only once the Rumors page has been opened."""
_SIDES = {
    "firsts": "First posts",
    "claim": "Wordings",
    "question": "Questions",
    "denial": "Denials",
    "map": "Map",
}


def found(desk: Desk, patience: float) -> Claims | None:
    atlas, cues, wanted = state.drawn(), desk.records("cues"), desk.filter
    corpus = atlas.settled.corpus if atlas else desk.corpus
    if not corpus or (desk.job.trouble and not atlas):
        return None
    how = Windowing(**desk.records("windowing"))
    return background.result(
        "claims",
        (how, wanted, cues),
        lambda progress: find_claims(corpus, how, (), wanted, cues, progress),
        patience,
        corpus,
    )


def panel(desk: Desk) -> bool:
    """Whether it had claims to show."""
    if desk.corpus and len(desk.corpus) > _UNASKED_POSTS and "claims" not in desk.studies:
        st.page_link("rumors.py", label="Look for claims to check", icon=":material/search:")
        return False
    if not (claims := found(desk, patience=0.15)):
        return False
    waiting = [pair for pair in _marked(desk, claims) if pair[0].pressing and not pair[1].verdict]
    if waiting:
        with st.container(key="claims", gap=None):
            state.say("Claims to check", "strong")
            for number, (story, mark) in enumerate(waiting[:_FIRST]):
                if _card(claims, story, mark, number, letters=70):
                    state.choose(rumors_view="claims")
                    st.switch_page("rumors.py")
    return bool(waiting)


def page(desk: Desk, claims: Claims) -> None:
    if not claims.stories:
        state.say(why_none(claims), "notice")
        return
    marked = sorted(_marked(desk, claims), key=lambda pair: pair[1].verdict == "dismissed")
    chosen = next((pair for pair in marked if pair[0].name == desk.choices.get("story")), marked[0])
    left, right = st.columns([2, 3], gap="medium")
    with left:
        # On a phone the list would push the claim off the screen. A new key folds it again.
        label, key = f"All claims ({len(marked):,})", f"fold-claims-{chosen[0].rows[0]}"
        with st.expander(label, key=key) if show.on_phone() else st.container():
            _listing(claims, marked, chosen[0])
            st.caption(CAVEAT)
    with right, st.container(gap="xsmall"):
        _story(desk, claims, *chosen)


def _listing(claims: Claims, marked: list[tuple[Story, Mark]], chosen: Story) -> None:
    box = st.container(height=470, border=False, gap="xsmall")
    shown = show.page_of(len(marked), _PAGE, "claims")
    with box:
        for number, (story, mark) in enumerate(marked[shown], shown.start):
            _card(claims, story, mark, number, chosen=story is chosen)


def _marked(desk: Desk, claims: Claims) -> list[tuple[Story, Mark]]:
    marks = marks_for(claims.stories, desk.records("verdicts"))
    return list(zip(claims.stories, marks, strict=True))


def _card(
    claims: Claims, story: Story, mark: Mark, number: int, letters: int = 130, chosen: bool = False
) -> bool:
    key = f"{'chosen' if chosen else 'claim'}-{number}"
    with st.container(border=True, key=f"card-{key}"):
        st.html(figures.card(story, mark, claims.timeline.corpus.unit, letters))
        return st.button(
            f"Open claim {number + 1}",
            key=f"open-{key}",
            on_click=state.choose,
            kwargs={"story": story.name, "story_window": None},
        )


def _story(desk: Desk, claims: Claims, story: Story, mark: Mark) -> None:
    st.html(figures.card(story, mark, claims.timeline.corpus.unit, letters=240, most=6))
    _verdict(desk, mark)
    curve = claims.close_up(story)
    if len(curve.windows):
        chart = diversity.story_chart(story, curve, desk.records("moments"), 160)
        st.html(diversity.story_key(chart))
        show.plot(
            chart,
            f"story-{story.rows[0]}",
            lambda window: state.choose(story_window=window),
            diversity.Window,
        )
    window = desk.choices.get("story_window")
    if window and window.number in curve.windows.index:
        curves.subtopics(curve, window.number, "story_window")
        return
    if correction := figures.correction(claims, story):
        state.say(correction, "strong")
    with st.container(horizontal=True, vertical_alignment="center"):
        side = widgets.switch("Posts", "story_view", _SIDES, size="small")
        _link("All posts", claims, story, story.rows)
        _link("Repeats after the denial", claims, story, story.after_denial)
    if side == "firsts":
        st.html(figures.milestones(claims, story))
    elif side != "map":
        st.html(figures.sized(claims.variants(story, side)))
        _link("All of these", claims, story, story.taking(Stance[side.upper()]))
    elif deck := figures.spread_map(claims, story, show.look(720, 300)):
        show.draw(deck, "spread")
        st.html(figures.spread_key())
    else:
        state.say("None of these posts has a location.", "quiet")


def _link(label: str, claims: Claims, story: Story, rows: np.ndarray) -> None:
    if len(rows) and st.button(label, type="tertiary", key=f"link-{label}"):
        show.open_posts(posts=claims.ids(rows), title=figures.posts_title(label, story))


def _verdict(desk: Desk, mark: Mark) -> None:
    def change(**parts: Any) -> None:
        desk.record("verdicts", mark.name, asdict(replace(mark, **parts)))

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Mark as", width="content")
        widgets.control(
            st.segmented_control,
            "Mark as",
            mark.verdict,
            lambda verdict: change(verdict=verdict),
            key=f"verdict-{hash(mark.name)}",
            options=list(figures.VERDICT_NAMES),
            format_func=figures.VERDICT_NAMES.get,
            label_visibility="collapsed",
        )
        widgets.control(
            st.text_input,
            "Note",
            mark.note,
            lambda note: change(note=note),
            key=f"note-{hash(mark.name)}",
            placeholder="Note: who checked it, and how",
            label_visibility="collapsed",
            max_chars=1_000,
        )
