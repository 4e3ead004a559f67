"""Stretches of text that are spelled like a place, and how much they read like one."""

import re
from typing import NamedTuple

from themeatlas.geo.gazetteer import Gazetteer
from themeatlas.geo.spelling import WORD, fold, shortened

_NOT_PROSE = re.compile(r"https?://\S+|www\.\S+|[@&]\w+")
_HUMPED = re.compile(r"#(\w*[a-zA-Z][A-Z][a-z]\w*|\w*[a-z][A-Z0-9]\w*)")
_HUMP = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_TEXT = 20_000

_LEADS = {
    **dict.fromkeys(["in", "near", "outside", "across", "throughout", "downtown"], 1.2),
    **dict.fromkeys(["north", "south", "east", "west", "central", "greater"], 1.0),
    **dict.fromkeys(["northern", "southern", "eastern", "western"], 1.2),
    **dict.fromkeys(["at", "from", "to", "of", "into", "around", "hits", "hit", "off"], 0.5),
    **dict.fromkeys(["en", "em", "di", "à", "nan", "bei", "près", "cerca"], 0.7),
    **dict.fromkeys(["hurricane", "storm", "typhoon", "cyclone", "mr", "mrs", "dr", "by"], -1.5),
    **dict.fromkeys(["my", "your", "his", "her", "a", "an"], -0.6),
}
_TRAILS = {
    **dict.fromkeys(["county", "city", "area", "state", "province", "region", "district"], 1.2),
    **dict.fromkeys(["police", "airport", "residents", "town", "village", "island"], 1.0),
    **dict.fromkeys(["street", "st", "road", "rd", "avenue", "ave", "blvd", "lane", "drive"], -2.0),
    **dict.fromkeys(["times", "post", "says", "said"], -0.6),
}
_IN_LONGER_NAME = -1.0


class Span(NamedTuple):
    start: int
    end: int
    row: int
    """The first of the gazetteer's spellings with this key."""
    words: int
    cue: float
    """What the words on either side say for its being a place, or against."""


def spans(text: str, gazetteer: Gazetteer) -> list[Span]:
    """The longest names from left to right. Links and @names hold none; #CamelCase may."""
    text = _NOT_PROSE.sub(lambda match: " " * len(match[0]), text[:_LONGEST_TEXT])
    folded, rows = fold(text), gazetteer.rows
    bounds = [match.span() for match in WORD.finditer(folded)]
    if "#" in text:
        for tag in _HUMPED.finditer(text):
            if tag.span(1) in bounds and rows.get(folded[slice(*tag.span(1))], -1) < 0:
                at = bounds.index(tag.span(1))
                bounds[at : at + 1] = [hump.span() for hump in _HUMP.finditer(text, *tag.span(1))]
    words = shortened([folded[start:end] for start, end in bounds])
    found, free = [], 0
    for first, key in enumerate(words):
        if key not in rows or first < free:
            continue
        row, last = rows[key], first
        for further in range(first + 1, len(words)):
            if (key := f"{key} {words[further]}") not in rows:
                break
            if rows[key] >= 0:
                row, last = rows[key], further
        if row >= 0:
            cue, free = _cue(text, words, bounds, first, last), last + 1
            found.append(Span(bounds[first][0], bounds[last][1], row, free - first, cue))
    return found


def _cue(text: str, words: list[str], bounds: list[tuple[int, int]], first: int, last: int) -> float:
    start, end = bounds[first][0], bounds[last][1]
    cue = 0.0
    if first:
        before, gap = bounds[first - 1]
        if words[first - 1] in _LEADS:
            cue += _LEADS[words[first - 1]]
        elif text[gap:start] in ("", " ") and text[before:gap].istitle():
            cue += _IN_LONGER_NAME
    if last + 1 < len(words) and text[end : bounds[last + 1][0]] in ("", " "):
        if words[last + 1] in _TRAILS:
            cue += _TRAILS[words[last + 1]]
        elif text[slice(*bounds[last + 1])].istitle():
            cue += _IN_LONGER_NAME / 2
    return cue
