"""Claims to check, in the reader's words."""

from html import escape

import numpy as np
import pandas as pd

from themeatlas.figures import cards, phrases
from themeatlas.figures.decks import Deck, Look, deck, tip
from themeatlas.figures.matches import markers, view_around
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
CAVEAT = "A high rank means “check this soon”, not “false”. Nor does a lack of doubt show truth."
_DOTS = 2_000


def reasons(story: Story, unit: str) -> list[str]:
    """Why a story ranks where it does, weightiest first."""
    doubt = [f"{story.denying:,} deny"] * bool(story.denying)
    doubt += [f"{story.questioning:,} question"] * bool(story.questioning)
    found = [
        (True, f"{phrases.amount(story.claiming, unit)} passed it on"),
        (True, f"{' and '.join(doubt)} it" if doubt else "no doubt seen"),
        (story.hearsay >= 0.2, f"hearsay in {phrases.percent(story.hearsay)} of copies"),
        (story.burst >= 3, f"came {phrases.times(story.burst)} as fast as other posts"),
        (story.copying >= 0.3, "much copied"),
        (story.routine >= 0.2, f"{phrases.percent(story.routine)} automated"),
    ]
    return [reason for holds, reason in found if holds]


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
    names = {Stance.CLAIM: "First post", Stance.QUESTION: "First question"}
    names[Stance.DENIAL] = "First denial"
    firsts = {name: rows[0] for stance, name in names.items() if len(rows := story.taking(stance))}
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


def claims_text(claims: Claims, most: int = 20) -> str:
    """As the command line prints them."""
    unit, lines = claims.timeline.corpus.unit, []
    for rank, story in enumerate(claims.stories[:most], 1):
        name = f"{story.name}: " * (story.name != story.wording)
        lines += [
            f"{rank:>3}  {name}{cards.shortened(story.wording, 160)}",
            f"     score {story.score:.0f} · {story.stage} · {' · '.join(reasons(story, unit))}",
        ]
    if len(claims.stories) > most:
        lines.append(f"And {len(claims.stories) - most:,} more; --json lists them all.")
    return "\n".join([*lines, CAVEAT] if lines else [why_none(claims)])


def why_none(claims: Claims) -> str:
    if claims.keywords:
        return "No post holds these keywords."
    return "No wording is repeated by three voices or more. That does not show that all is well."


def claims_json(claims: Claims) -> dict:
    return {
        "window": claims.baseline.window,
        "timezone": claims.timeline.corpus.zone,
        "notes": claims.notes,
        "stories": [_story(claims, story) for story in claims.stories],
        "baseline": _windows(claims.baseline.windows),
    }


def _story(claims: Claims, story: Story) -> dict:
    facts = {k: v for k, v in vars(story).items() if k not in ("windows", "rows", "stance")}
    rounded = {k: round(v, 4) for k, v in facts.items() if isinstance(v, float)}
    firsts = {}
    for name, stance in (("first_post", Stance.CLAIM), ("first_denial", Stance.DENIAL)):
        rows = story.taking(stance)[:1]
        times = in_zone(claims.timeline.time[rows], claims.timeline.corpus.zone).dropna()
        firsts[name] = times[0].isoformat() if len(times) else None
    growth = story.growth
    return (
        facts
        | rounded
        | firsts
        | {
            "reasons": reasons(story, claims.timeline.corpus.unit),
            "copies_after_denial": len(story.after_denial),
            "growth": growth
            and {"r": growth.r, "slope_5": growth.low.slope, "slope_95": growth.high.slope},
            "windows": _windows(story.windows),
        }
    )


def _windows(windows: pd.DataFrame) -> list[dict]:
    columns = (windows[name].tolist() for name in ("start", "posts", "subtopics"))
    return [
        {"start": start.isoformat(), "posts": posts, "subtopics": subtopics}
        for start, posts, subtopics in zip(*columns, strict=True)
    ]
