"""Stretches of text that are spelled like a place, and how much they read like one."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from themeatlas.base.strings import is_unspaced
from themeatlas.geo.gazetteer import Gazetteer
from themeatlas.geo.spelling import WORD, fold, shortened
from themeatlas.text.breaks import word_edges

_NOT_PROSE = re.compile(r"https?://\S+|www\.\S+|[@&]\w+")
_HUMPED = re.compile(r"#(\w*[a-zA-Z][A-Z][a-z]\w*|\w*[a-z][A-Z0-9]\w*)")
_HUMP = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_GAP = re.compile(r"[][、。，,.!！?？/()（）]")
_LONGEST_TEXT = 20_000

_LEADS = {
    **dict.fromkeys(["in", "near", "outside", "across", "throughout", "downtown"], 1.2),
    **dict.fromkeys(["north", "south", "east", "west", "central", "greater"], 1.0),
    **dict.fromkeys(["northern", "southern", "eastern", "western"], 1.2),
    **dict.fromkeys(["at", "from", "to", "of", "into", "around", "hits", "hit", "off"], 0.5),
    **dict.fromkeys(
        ["for", "with", "and", "over", "on"], 0.0
    ),  # no part of a name, though in capitals
    **dict.fromkeys(["en", "em", "di", "à", "nan", "bei", "près", "cerca"], 0.7),
    **dict.fromkeys(["hurricane", "storm", "typhoon", "cyclone", "mr", "mrs", "dr", "by"], -1.5),
    **dict.fromkeys(["my", "your", "his", "her", "a", "an"], -0.6),
}
_TRAILS = {
    **dict.fromkeys(["county", "city", "area", "province", "region", "district"], 1.2),
    **dict.fromkeys(["state", "police", "airport", "residents", "town", "village", "island"], 1.0),
    **dict.fromkeys(["street", "st", "road", "rd", "avenue", "ave", "blvd", "lane", "drive"], -2.0),
    **dict.fromkeys(["times", "post", "airlines", "airways", "united", "fc", "river"], -2.0),
    **dict.fromkeys(["university", "college", "says", "said"], -1.0),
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


def spans(text: str, gazetteer: Gazetteer, prose: bool = True) -> list[Span]:
    """The longest names from left to right. Links and @names hold none; #CamelCase may.

    In `prose`, an everyday word in lower case is no name.
    """
    text = _NOT_PROSE.sub(lambda match: " " * len(match[0]), text[:_LONGEST_TEXT])
    folded, rows = fold(text), gazetteer.rows
    bounds = list(map(re.Match.span, WORD.finditer(folded)))
    if "#" in text:
        for tag in _HUMPED.finditer(text):
            if tag.span(1) in bounds and rows.get(folded[slice(*tag.span(1))], -1) < 0:
                at = bounds.index(tag.span(1))
                bounds[at : at + 1] = [hump.span() for hump in _HUMP.finditer(text, *tag.span(1))]
    words = shortened([folded[start:end] for start, end in bounds])
    found, free, everyday = [], 0, gazetteer.everyday if prose else ()
    edges = None if text.isascii() else cache(partial(word_edges, text))
    for first, key in enumerate(words):
        if key not in rows or first < free:
            continue
        row = -1
        for further in range(first, len(words)):
            if further > first and (key := f"{key} {words[further]}") not in rows:
                break
            if rows[key] >= 0 and (
                not edges or _stands_alone(text, bounds[first][0], bounds[further][1], edges)
            ):
                row, last = rows[key], further
        if row >= 0 and not (last == first and text[slice(*bounds[first])] in everyday):
            cue, free = _cue(text, words, bounds, first, last), last + 1
            found.append(Span(bounds[first][0], bounds[last][1], row, free - first, cue))
    return found


def _stands_alone(text: str, start: int, end: int, edges: Callable[[], set[int]]) -> bool:
    """Without spaces, a name may be part of a word, as タイ (Thailand) is of タイヤ (tyre)."""
    name = text[start:end]
    return not is_unspaced(name) or (not _GAP.search(name) and {start, end} <= edges())


def _cue(
    text: str, words: list[str], bounds: list[tuple[int, int]], first: int, last: int
) -> float:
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
