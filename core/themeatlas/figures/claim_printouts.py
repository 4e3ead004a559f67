"""Claims in plain words, and as the command line prints them."""

import pandas as pd

from themeatlas.figures import phrases
from themeatlas.figures.printouts import printable
from themeatlas.pipeline.stories import Claims, Story
from themeatlas.pooling.periods import in_zone
from themeatlas.rumors.stream import Stance

CAVEAT = "A high rank means “check this soon”, not “false”. Nor does a lack of doubt show truth."


def reasons(story: Story, unit: str) -> list[str]:
    """Why a story ranks where it does, weightiest first."""
    doubt = []
    if story.denying:
        doubt.append(f"{story.denying:,} {'denies' if story.denying == 1 else 'deny'}")
    if story.questioning:
        doubt.append(f"{story.questioning:,} question{'s' * (story.questioning == 1)}")
    found = [
        (True, f"{phrases.amount(story.claiming, unit)} passed it on"),
        (True, f"{' and '.join(doubt)} it" if doubt else "no doubt seen"),
        (story.hearsay >= 0.2, f"hearsay in {phrases.percent(story.hearsay)} of copies"),
        (story.burst >= 3, f"came {phrases.times(story.burst)} as fast as other posts"),
        (story.copying >= 0.3, "much copied"),
        (story.routine >= 0.2, f"{phrases.percent(story.routine)} automated"),
    ]
    return [reason for holds, reason in found if holds]


def as_text(claims: Claims, most: int = 20) -> str:
    unit, lines = claims.timeline.corpus.unit, []
    for rank, story in enumerate(claims.stories[:most], 1):
        name = f"{story.name}: " * (story.name != story.wording)
        lines += [
            f"{rank:>3}  {name}{story.wording}",
            f"     score {story.score:.0f} · {story.stage} · {' · '.join(reasons(story, unit))}",
        ]
    if len(claims.stories) > most:
        lines.append(f"And {len(claims.stories) - most:,} more; --json lists them all.")
    return printable("\n".join([*lines, CAVEAT] if lines else [why_none(claims)]))


def why_none(claims: Claims) -> str:
    if claims.keywords:
        return "No post holds these keywords."
    return "No wording is repeated by three voices or more. That does not show that all is well."


def as_json(claims: Claims) -> dict:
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
            and {
                "r": round(growth.r, 4),
                "slope_5": round(growth.low.slope, 4),
                "slope_95": round(growth.high.slope, 4),
            },
            "windows": _windows(story.windows),
        }
    )


def _windows(windows: pd.DataFrame) -> list[dict]:
    columns = (windows[name].tolist() for name in ("start", "posts", "subtopics"))
    return [
        {"start": start.isoformat(), "posts": posts, "subtopics": subtopics}
        for start, posts, subtopics in zip(*columns, strict=True)
    ]
