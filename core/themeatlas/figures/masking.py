"""Patterns for what identifies a person in a text. Each runs in time linear in the text."""

import re
from collections.abc import Callable

from themeatlas.base.strings import UNSPACED

ACCOUNT, PHONE, EMAIL, LINK, POINT = "[account]", "[phone]", "[e-mail]", "[link]", "[point]"

_LETTER = rf"[^\W{UNSPACED}]"
_HAN = "[\u3400-\u9fff]"
_HOST = r"[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){0,5}\.[a-z]{2,24}"
_LINK = re.compile(
    rf"(?:https?://|(?<![a-z0-9.@-])(?:www\.|{_HOST}/))[^\s<>\"{UNSPACED}]+", re.IGNORECASE
)
_EMAIL = re.compile(
    rf"(?<![@＠])(?<!{_LETTER})(?:{_LETTER}|[.+'%-]){{1,64}}"
    rf"(?:[@＠]|\s?[(\[]at[)\]]\s?)(?:{_LETTER}|-){{1,63}}(?:\.(?:{_LETTER}|-){{1,63}})+"
)
# Japanese goes on in kana straight after a name in Latin letters; a Chinese name may mix scripts.
_MENTION = re.compile(
    rf"[@＠](?:{_LETTER}(?:{_LETTER}|{_HAN}|[.@-](?={_LETTER}))*|\w(?:\w|-(?=\w))*)"
)
_POINT = re.compile(
    r"(?<![\d.])-?\d{1,3}\.\d{3,}°?(?: ?[NS])?[\s,;/]{1,3}(?i:lo?ng?\w{0,5}[:= ]{1,3})?"
    r"-?\d{1,3}\.\d{3,}(?:°? ?[EW]\b)?"
)
_DASHES = "‐‑‒–—−－ー-"
_DIGITS = re.compile(rf"[+＋]?[(（]?\d(?:[\s.()（）/{_DASHES}]{{0,3}}\d)*")
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_YEAR = r"(?:19|20)\d\d"
_NO_PHONE = re.compile(
    rf"(?<!\d)(?<!\d[./-])(?:{_YEAR}([./-]){_DAY}\1{_DAY}|{_DAY}([./-]){_DAY}\2{_YEAR}"
    rf"|(?<![\d)] )(?:{_DAY}/{_DAY}/\d\d|{_YEAR}[–/-]{_YEAR}))(?!\d|[./-]\d)"
    rf"|{_POINT.pattern}"
)
"""Dates, spans of years and coordinates."""
_PHONE_DIGITS = 7


def mask_links(text: str) -> str:
    """Any link may lead to a profile, or hold a number or a position."""
    return _LINK.sub(LINK, text)


def mask_emails(text: str) -> str:
    return _EMAIL.sub(EMAIL, text)


def mask_mentions(text: str) -> str:
    """An e-mail address is no mention, and stays."""
    return _outside(_EMAIL, _MENTION, ACCOUNT, text) if "@" in text or "＠" in text else text


def mask_points(text: str) -> str:
    return _POINT.sub(POINT, text)


def mask_phones(text: str) -> str:
    """Any run of seven digits or more, but for dates and coordinates.

    A table of each country's numbers would pass over those that are mistyped or lack their prefix.
    """
    return _outside(_NO_PHONE, _DIGITS, _phone, text)


def _phone(digits: re.Match) -> str:
    return PHONE if sum(map(str.isdigit, digits[0])) >= _PHONE_DIGITS else digits[0]


def _outside(kept: re.Pattern, masked: re.Pattern, mask: str | Callable, text: str) -> str:
    pieces, at = [], 0
    for found in kept.finditer(text):
        pieces += [masked.sub(mask, text[at : found.start()]), found[0]]
        at = found.end()
    return "".join([*pieces, masked.sub(mask, text[at:])])
