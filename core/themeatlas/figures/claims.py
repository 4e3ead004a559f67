"""A claim to check: its card, its posts and its map."""

from html import escape

import numpy as np
import pandas as pd

from themeatlas.figures import cards, phrases
from themeatlas.figures.claim_printouts import reasons
from themeatlas.figures.decks import Deck, Look, deck, markers, tip, view_around
from themeatlas.figures.palette import GREY, colour, rgb
from themeatlas.pipeline.stories import Claims, Story
from themeatlas.pipeline.verdicts import Mark
from themeatlas.pooling.periods import in_zone
from themeatlas.rumors.stream import Stance

CUE_NAMES = {
    "question": "Questions",
    "asked": "Questions, with a question mark",
    "denial": "Denials",
    "not_denial": "Not denials after all",
    "negation": "Negations",
    "hearsay": "Hearsay",
}
STANCES = {
    Stance.CLAIM: ("Repeat it", colour(0)),
    Stance.QUESTION: ("Question it", colour(4)),
    Stance.DENIAL: ("Deny it", colour(1)),
    Stance.OTHER: ("Other talk", GREY),
}
VERDICT_NAMES = {"confirmed": "Confirmed", "false": "False", "dismissed": "Dismissed"}
_FIRSTS = {
    Stance.CLAIM: "First post",
    Stance.QUESTION: "First question",
    Stance.DENIAL: "First denial",
}
_DOTS = 2_000


def card(story: Story, mark: Mark, unit: str, letters: int = 130, most: int = 2) -> str:
    """The wording, the stage, what staff made of it, and its first reasons."""
    stage = f'<span class="tag stage-{story.stage.split()[-1]}">{story.stage.capitalize()}</span>'
    if mark.verdict:
        stage = f'<span class="tag verdict">Marked {mark.verdict}</span> {stage}'
    name = (
        "" if story.name == story.wording else f"<b>{escape(cards.shortened(story.name, 60))}</b> "
    )
    wording = escape(cards.shortened(story.wording, letters))
    facts = escape(" · ".join(reasons(story, unit)[:most]))
    return (
        f'<div class="claim"><p dir="auto">{name}<q>{wording}</q></p>'
        f'<p class="facts">{stage} <span>{facts}</span></p></div>'
    )


def correction(claims: Claims, story: Story) -> str:
    """Whether a correction is catching up."""
    denials = story.taking(Stance.DENIAL)
    if not len(denials) or denials[0] >= claims.timeline.dated:
        return ""
    first = in_zone(claims.timeline.time[denials[:1]], claims.timeline.corpus.zone)[0]
    copies = phrases.amount(len(story.after_denial), "repeats")
    since = f"{copies} and {phrases.amount(len(denials) - 1, 'denials')}"
    return f"First denied {phrases.moment(first)}. Since then: {since}."


def milestones(claims: Claims, story: Story) -> str:
    """The first post, the first question and the first denial."""
    firsts = {name: rows[0] for kind, name in _FIRSTS.items() if len(rows := story.taking(kind))}
    table = claims.timeline.table(np.array(list(firsts.values()), int))
    return cards.posts(table.assign(copies=0, about=list(firsts)))


def posts_title(which: str, story: Story) -> str:
    return f"“{cards.shortened(story.name, 60)}”: {which.lower()}"


def sized(table: pd.DataFrame) -> str:
    """Posts that each stand for `size` posts."""
    about = [phrases.amount(size, "posts") for size in table["size"]]
    return cards.posts(table.assign(copies=0, about=about))


def spread_map(claims: Claims, story: Story, look: Look) -> Deck | None:
    """Where it was repeated, questioned and denied. The earlier a post, the larger its dot."""
    corpus, ids = claims.timeline.corpus, claims.ids(story.rows)
    shown = np.flatnonzero(corpus.marks.located[ids] & (story.stance != Stance.OTHER))
    if not len(shown):
        return None
    shown = shown[:: len(shown) // _DOTS + 1]
    posts = pd.DataFrame(
        {
            "lat": corpus.marks.lat[ids[shown]].astype(float).round(4),
            "lon": corpus.marks.lon[ids[shown]].astype(float).round(4),
            "stance": story.stance[shown],
            "radius": np.linspace(3, 1.7, len(shown)) ** 2,
            "time": in_zone(claims.timeline.time[story.rows[shown]], corpus.zone),
        }
    )
    rows = [
        {
            "at": [post.lon, post.lat],
            "radius": round(post.radius, 1),
            "fill": [*rgb(STANCES[post.stance][1]), 150],
            "tip": tip("" if pd.isna(post.time) else phrases.moment(post.time)),
        }
        for post in posts.itertuples()
    ]
    dots = markers("spread", rows, "radius", "fill", pickable=True)
    return deck([dots], view_around(posts, look), look)


def spread_key() -> str:
    entries = [(hue, hue, name) for name, hue in list(STANCES.values())[:3]]
    return cards.key([*entries, ("none", "transparent", "larger: earlier")])
