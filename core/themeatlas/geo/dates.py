"""The dates that posts mention, in English: "last Sunday", "the next morning", "29 Oct"."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_YEARS = range(1900, 2100)
_SECONDS = range(*np.array(["1900-01-02", "2099-12-31"], "datetime64[s]").astype(int))
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_HOURS = {"morning": 9, "afternoon": 15, "evening": 19, "night": 22, "nite": 22}
_NEAR_DAYS = {"today": 0, "yesterday": -1, "tomorrow": 1, "tmrw": 1}
_UNIT_SECONDS = {"minute": 60, "min": 60, "hour": 3600, "hr": 3600}
_UNIT_MONTHS = {"month": 1, "year": 12}
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_COUNTS |= {"seven": 7, "eight": 8, "nine": 9, "ten": 10, "a couple of": 2, "a few": 3}
_BACK = ("last", "past", "previous", "before", "ago", "earlier")
_STILL = ("", "this", "that", "same")


def _not_after(words: str) -> str:
    return "".join(rf"(?<!\b{word}[\s\xa0-])" for word in words.split())


_PART = "|".join(_HOURS)
_THEN_PART = rf"(?: (?P<part>{_PART}))?"
_NEAR_DAY = f"(?P<day>{'|'.join(_NEAR_DAYS)})"
_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tues|weds|thurs?|fri)"
_SPAN = (
    _not_after("half twenty thirty forty fifty sixty seventy eighty ninety hundred")
    + rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) "
    + rf"(?P<unit>{'|'.join(_UNIT_SECONDS)}|day|night|week|month|year)s?"
)
_MONTH = (  # "may" and "march" are mostly verbs
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|(?-i:Mar|March|MARCH|May)|apr(?:il)?|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
    r"|(?:may|march)(?= \d\d?(?:st|nd|rd|th)))"
)
_DATE, _THEN_YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?:(?:,? |-)(?P<year>(?:19|20)\d\d))?"
_ITS_WEEKDAY = rf"(?:{_WEEKDAY}[.,]? (?:the )?)?"
_NOT_OWNED = _not_after("the my our your his her their its every each")
_NOT_OF = r"(?! (?:of|delivery|air|shipping|or)\b)"
_NOT_WHAT = r"(?! (?:the|an?|my|our|that|this|next|last|(?-i:[A-Z][a-z]+))\b)"
_PAST = re.compile(r"\b(?:was|were|had|did|went|got|since|\w{2,}[^\We]ed)\b", re.IGNORECASE)
_FUTURE = re.compile(r"\b(?:will|won['’]?t|gonna|going to|until|till?|expect\w*)\b|['’]ll\b", re.I)
_CLAUSE_END = re.compile(r"[.!?;\n]|\bbut\b")
_HINT = (
    rf"(?i)day|{_PART}|tomorrow|tmrw|week|month|year|\b(?:tues|weds|thurs?|fri)\b|\d[-/.]\d\d?[-/.]\d"
    rf"|\d/\d|\b(?:min|hour|hr)|\b(?:{'|'.join(_MONTHS)})[a-z]*\W+\d"
    rf"|\d(?:st|nd|rd|th)?\W+(?:of\W+)?(?:{'|'.join(_MONTHS)})"
)
"""Every mention holds one of these. Arrow finds them far faster than `re` would."""


@dataclass(frozen=True)
class DateMentions:
    """One entry for each mention, in order of post and then of position."""

    post: np.ndarray
    start: np.ndarray
    """In characters, as is `end`."""
    end: np.ndarray
    time: np.ndarray
    """Seconds since 1970. A whole day is its noon, except that the post's own day is its time."""

    def __len__(self) -> int:
        return len(self.post)


def find_dates(texts: pa.Array, times: np.ndarray, zone: str) -> DateMentions:
    """Relative dates count from the post's time on the clocks of `zone`.

    Those such as "the next day" count from the mention before, if there is one. In a post whose
    time is `NO_TIME`, only a date with its year can be placed, and whatever counts from that.
    """
    hinted = pc.match_substring_regex(texts, _HINT).fill_null(False)
    posts, clocks = np.flatnonzero(hinted.to_numpy(zero_copy_only=False)), ZoneInfo(zone)
    candidates = zip(posts, texts.filter(hinted).to_pylist(), times[posts].tolist(), strict=True)
    found = [
        (post, *mention)
        for post, text, time in candidates
        for mention in _mentions(text, time, clocks)
    ]
    return DateMentions(*np.array(found, np.int64).reshape(-1, 4).T.copy())


def _mentions(text: str, posted: int, zone: tzinfo) -> Iterator[tuple[int, int, int]]:
    """Each mention's start, end and time."""
    before = now = datetime.fromtimestamp(posted, zone) if posted in _SECONDS else None
    for found in _compiled(_ANY).finditer(text):
        rule = _GRAMMAR[int(str(found.lastgroup)[1:])]
        match = _compiled(rule.pattern).match(text, found.start())
        base = before if rule.follows else now
        if match and (base or match.groupdict().get("year")):
            with suppress(ValueError):  # 31 February
                when = rule.resolve(match, base or datetime.fromtimestamp(0, zone))
                if when.year in _YEARS:
                    before = when
                    yield *found.span(), int(when.timestamp())


def _word(match: re.Match, group: str) -> str:
    return " ".join((match.groupdict().get(group) or "").lower().split())


def _direction(match: re.Match) -> int:
    way = _word(match, "way")
    return -1 if way in _BACK else int(way not in _STILL)


def _moved(base: datetime, count: int, unit: str = "day", part: str = "") -> datetime:
    """Hours and minutes elapse; longer units go by the calendar, and end at that part of a day."""
    if unit in _UNIT_SECONDS:
        return datetime.fromtimestamp(base.timestamp() + count * _UNIT_SECONDS[unit], base.tzinfo)
    if not count and not part:
        return base
    if unit in _UNIT_MONTHS:
        day = base.date() + pd.DateOffset(months=count * _UNIT_MONTHS[unit])
    else:
        day = base + timedelta(count * (7 if unit == "week" else 1))
    return datetime(day.year, day.month, day.day, _HOURS.get(part, 12), tzinfo=base.tzinfo)


def _near_day(match: re.Match, now: datetime) -> datetime:
    days = _NEAR_DAYS[_word(match, "day")] * (2 if match["twice"] else 1)
    return _moved(now, days, part=_word(match, "part"))


def _step(match: re.Match, base: datetime) -> datetime:
    """One day, week, month or year on or back."""
    unit = _word(match, "unit")
    return _moved(base, _direction(match), unit, part=unit if unit in _HOURS else "")


def _span(match: re.Match, base: datetime) -> datetime:
    count = _COUNTS.get(_word(match, "count")) or int(match["count"])
    base = _moved(base, _NEAR_DAYS.get(_word(match, "day"), 0))
    return _moved(base, _direction(match) * count, _word(match, "unit"))


def _weekday(match: re.Match, now: datetime) -> datetime:
    """Without "last" or "next", the tense of the clause decides, and failing that, nearness."""
    name, way = _word(match, "day")[:3], _direction(match)
    weekend = name == "wee"
    ahead = (_WEEKDAYS.index("sat" if weekend else name) - now.weekday()) % 7
    if weekend and ahead == 6:  # on a Sunday, this weekend is not over
        days = 7 * way - 1 if way else 0
    elif way:
        days = (ahead or 7) if way > 0 else ahead - 7
    else:
        coming = _is_coming(match, likely=bool(match["way"]) or ahead <= 3)
        days = ahead if coming or not ahead else ahead - 7
    return _moved(now, days, part=_word(match, "part"))


def _is_coming(match: re.Match, likely: bool) -> bool:
    text, (start, end) = match.string, match.span()
    before = _CLAUSE_END.split(text[max(start - 200, 0) : start])[-1]
    after = " ".join(_CLAUSE_END.split(text[end : end + 50])[0].split()[:2])
    for words in (before, after):
        if _FUTURE.search(words) or _PAST.search(words):
            return bool(_FUTURE.search(words))
    return likely


def _day_of_week(match: re.Match, now: datetime) -> datetime:
    """A day of last, this or next week. Weeks start on Monday."""
    days = _WEEKDAYS.index(_word(match, "day")[:3]) - now.weekday()
    return _moved(now, days + 7 * _direction(match))


def _calendar(match: re.Match, now: datetime) -> datetime:
    """Where the year or the order of day and month is open, the date nearest to the post's."""
    month, day, year = _word(match, "month"), int(match["day"]), match["year"]
    if not month.isdecimal():
        orders = [(_MONTHS.index(month[:3]) + 1, day)]
    elif match.start("year") == match.start():
        orders = [(int(month), day)]
    else:
        orders = [(int(month), day), (day, int(month))]
    years = [now.year - 1, now.year, now.year + 1]
    if year:
        years = [datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year]
    dates = []
    for each in years:
        for order in orders:
            with suppress(ValueError):
                dates.append(datetime(each, *order, 12, tzinfo=now.tzinfo))
    nearest = min(dates, key=lambda date: abs(date - now))
    return now if nearest.date() == now.date() else nearest


@dataclass(frozen=True)
class _Rule:
    pattern: str
    """A space stands for any white space."""
    resolve: Callable[[re.Match, datetime], datetime]
    follows: bool = False
    """Whether it counts from the mention before, and not from the post."""


_GRAMMAR = [
    # The first that matches wins.
    _Rule(rf"{_ITS_WEEKDAY}{_MONTH}\.? {_DATE}{_THEN_YEAR}", _calendar),
    _Rule(rf"{_ITS_WEEKDAY}{_DATE}(?: of | |-){_MONTH}{_THEN_YEAR}", _calendar),
    _Rule(r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:T[\d:.]*\dZ?)?", _calendar),
    _Rule(
        _ITS_WEEKDAY + r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4}|(?<=/)\d\d)",
        _calendar,
    ),
    _Rule(  # Alone, "3/4" is a fraction or a score.
        rf"(?:{_WEEKDAY},? |(?<=\bon\s)|(?<=since\s)|(?<=until\s))(?!24/7)"
        r"(?P<month>\d\d?)/(?P<day>\d\d?)(?P<year>)(?! (?:of|off|price|an?|tank|mile|hour)s?\b)",
        _calendar,
    ),
    _Rule(rf"(?P<twice>(?:the )?day (?:before|after) )?{_NEAR_DAY}{_THEN_PART}", _near_day),
    _Rule(r"to(?P<unit>night|nite)", _step),
    _Rule(rf"(?P<day>{_WEEKDAY}) (?:of )?(?P<way>last|this|next) week", _day_of_week),
    _Rule(rf"(?P<way>last|this|next) week,? on (?P<day>{_WEEKDAY})", _day_of_week),
    _Rule(
        rf"{_NOT_OWNED}(?P<way>last|past|next|coming|this) (?P<day>{_WEEKDAY}|weekend){_THEN_PART}",
        _weekday,
    ),
    _Rule(
        _not_after("every each other first last next")
        + rf"(?P<way>)(?P<day>{_WEEKDAY}){_THEN_PART}",
        _weekday,
    ),
    _Rule(rf"{_NOT_OWNED}(?P<way>this|last(?= ni)) (?P<unit>{_PART})", _step),
    _Rule(rf"{_NOT_OWNED}(?P<way>last|next) (?P<unit>week|month|year){_NOT_OF}", _step),
    _Rule(
        rf"(?:the |{_NOT_OWNED})(?P<way>next|following|previous|same(?<=the\ssame)|that) "
        rf"(?P<unit>day|{_PART}){_NOT_OF}",
        _step,
        follows=True,
    ),
    _Rule(r"the (?P<way>following|previous) (?P<unit>week|month|year)", _step, follows=True),
    _Rule(rf"the (?P<unit>day|week|{_PART}) (?P<way>before|after){_NOT_WHAT}", _step, follows=True),
    _Rule(rf"{_SPAN} (?P<way>ago|from) {_NEAR_DAY}", _span),
    _Rule(rf"{_SPAN} (?P<way>ago|from now)", _span),
    _Rule(rf"{_SPAN} (?P<way>later|earlier)", _span, follows=True),
]
_LETTER = r"\wÀ-ɏ"
_END = rf"(?![{_LETTER}%]|[:/.,]\d)"


@cache
def _compiled(pattern: str) -> re.Pattern:
    """Case is ASCII's, under which no other letter passes for one of ours."""
    return re.compile((pattern + _END).replace(" ", r"(?u:\s){1,3}"), re.IGNORECASE | re.ASCII)


_ANY = (
    rf"(?<![{_LETTER}@#/:$])(?=\w)(?<!\d[.,])(?:"
    + "|".join(
        f"(?P<r{number}>{re.sub(r'[(][?]P<[a-z]+>', '(?:', rule.pattern)})"
        for number, rule in enumerate(_GRAMMAR)
    )
    + ")"
)
"""Finds the next mention, and which rule it fits. Names of groups cannot recur, so they go."""
