"""Stretches of text that are spelled like a place, and how much they read like one."""

import re
import unicodedata
from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate, compress, count
from typing import NamedTuple

from themeatlas.base.strings import is_unspaced
from themeatlas.geo.gazetteer import Gazetteer
from themeatlas.geo.spelling import WORD, fold, name_key, shortened
from themeatlas.text.breaks import word_edges

_NOT_PROSE = re.compile(r"https?://\S+|www\.\S+|[@&]\w+")
_HUMPED = re.compile(r"#(\w*[a-zA-Z][A-Z][a-z]\w*|\w*[a-z][A-Z0-9]\w*)")
_HUMP = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_GAP = re.compile(r"[][、。，,.!！?？/()（）]")
_LONGEST_TEXT = 20_000

_AGAINST = ["v", "vs", "versus", "beat", "beats", "defeat", "defeats"]
"""Beside these, a town's name is its team's."""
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
    **dict.fromkeys(["pro", "anti", *_AGAINST], -2.0),
}
_TRAILS = {
    **dict.fromkeys(["county", "city", "area", "province", "region", "district"], 1.2),
    **dict.fromkeys(["state", "police", "airport", "residents", "town", "village", "island"], 1.0),
    **dict.fromkeys(["street", "st", "road", "rd", "avenue", "ave", "blvd", "lane", "drive"], -2.0),
    **dict.fromkeys(["times", "post", "airlines", "airways", "united", "fc", "river"], -2.0),
    # Bodies and papers are named after a place, whatever place the post is about.
    **dict.fromkeys(["senate", "congress", "army", "navy", "embassy", "geological"], -2.0),
    **dict.fromkeys(["news", "journal", "tribune", "herald", "gazette", "daily"], -2.0),
    **dict.fromkeys(["university", "college", "says", "said"], -1.0),
    **dict.fromkeys(["fans", *_AGAINST], -2.0),
}
_IN_LONGER_NAME = -1.0
_JOINS = ("", " ", "-")
_edges = lru_cache(maxsize=1)(word_edges)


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
    rows, everyday = gazetteer.rows, gazetteer.everyday if prose else ()
    words, starts, ends = _words(text, rows)
    found, free, plain = [], 0, text.isascii()
    for first in compress(count(), map(rows.__contains__, words)):
        key, further, last = words[first], first, -1
        while first >= free and (known := rows.get(key)) is not None:
            if known >= 0 and (plain or _stands_alone(text, starts[first], ends[further])):
                row, last = known, further
            if (further := further + 1) == len(words):
                break
            key = f"{key} {words[further]}"
        if last > first or (last == first and text[starts[first] : ends[last]] not in everyday):
            cue, free = _cue(text, words, starts, ends, first, last), last + 1
            found.append(Span(starts[first], ends[last], row, free - first, cue))
    return found


def is_shouted(text: str) -> bool:
    """Whether capitals say nothing here, as all but the links and @names is in them."""
    return _NOT_PROSE.sub("", text).isupper()


def _words(text: str, known: dict[str, int]) -> tuple[list[str], list[int], list[int]]:
    """The words as keys spell them, and where each starts and ends."""
    pieces = WORD.split(fold(text))  # a gap, a word, a gap, and so on
    offsets = list(accumulate(map(len, pieces)))
    words, starts, ends = pieces[1::2], offsets[:-1:2], offsets[1::2]
    if not unicodedata.is_normalized("NFC", text):  # macOS writes an accent after its letter
        words = list(map(name_key, words))
    for tag in _HUMPED.finditer(text) if "#" in text else ():
        at = bisect_left(starts, tag.start(1))
        if ends[at] == tag.end(1) and known.get(words[at], -1) < 0:
            humps = list(_HUMP.finditer(text, *tag.span(1)))
            words[at : at + 1] = [hump[0].lower() for hump in humps]
            starts[at : at + 1] = [hump.start() for hump in humps]
            ends[at : at + 1] = [hump.end() for hump in humps]
    return shortened(words), starts, ends


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Without spaces, a name may be part of a word, as タイ (Thailand) is of タイヤ (tyre)."""
    name = text[start:end]
    return not is_unspaced(name) or (not _GAP.search(name) and {start, end} <= _edges(text))


def _cue(
    text: str, words: list[str], starts: list[int], ends: list[int], first: int, last: int
) -> float:
    cue, before, after = 0.0, first - 1, last + 1
    if first:
        touching = text[ends[before] : starts[first]] in _JOINS
        if words[before] in _LEADS:
            cue += _LEADS[words[before]]
        elif touching and text[starts[before] : ends[before]].istitle():
            cue += _IN_LONGER_NAME
    dotted = last > first and text[ends[last] - 2] == "."  # the stop after "U.S" ends no sentence
    if after < len(words) and text[ends[last] + dotted : starts[after]] in _JOINS:
        if words[after] in _TRAILS:
            cue += _TRAILS[words[after]]
        elif text[starts[after] : ends[after]].istitle():
            cue += _IN_LONGER_NAME / 2
    return cue
