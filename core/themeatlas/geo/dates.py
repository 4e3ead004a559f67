"""The dates that posts mention, in English: "last Sunday", "the next morning", "29 Oct"."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.partitions import NO_TIME
from themeatlas.ingest.times import from_wall_clock

_EPOCH, _SECOND, _DAY = datetime(1970, 1, 1), timedelta(seconds=1), timedelta(days=1)
_YEARS = range(1900, 2100)
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_HOURS = {"morning": 9, "afternoon": 15, "evening": 19, "night": 22, "nite": 22}
_NEAR_DAYS = {"today": 0, "yesterday": -1, "tomorrow": 1, "tmrw": 1}
_UNIT_DAYS = {"minute": 1 / 1440, "min": 1 / 1440, "hour": 1 / 24, "hr": 1 / 24, "day": 1}
_UNIT_DAYS |= {"night": 1, "week": 7, "month": 30, "year": 365}
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_COUNTS |= {"seven": 7, "eight": 8, "nine": 9, "ten": 10, "a couple of": 2, "a few": 3}

_PART = "|".join(_HOURS)
_THEN_PART = rf"(?: (?P<part>{_PART}))?"
_SPAN = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>{'|'.join(_UNIT_DAYS)})s?"
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|(?-i:Mar|March|MARCH|May)|apr(?:il)?|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DATE, _THEN_YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?:,? (?P<year>(?:19|20)\d\d))?"
_PAST = re.compile(r"\b(?:was|were|had|did|went|got|since|\w{2,}[^\We]ed)\b", re.IGNORECASE)
_FUTURE = re.compile(r"\b(?:will|won['’]?t|gonna|going to|until|till?|expect\w*)\b|['’]ll\b", re.I)
_HINT = (
    rf"(?i)day|{_PART}|tomorrow|tmrw|week|month|year| ago\b| later\b| earlier\b|\d[-/.]\d\d?[-/.]\d"
    rf"|\d/\d|from now|\b(?:{'|'.join(_MONTHS)})[a-z]*\.? \d"
    rf"|\d(?:st|nd|rd|th)? (?:of )?(?:{'|'.join(_MONTHS)})"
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
    posts = np.flatnonzero(hinted.to_numpy(zero_copy_only=False))
    moments = pd.DatetimeIndex(times[posts].astype("datetime64[s]"), tz="UTC")
    clocks = moments.tz_convert(zone).tz_localize(None).asi8.tolist()
    found = [
        (post, *mention)
        for post, text, clock in zip(posts, texts.filter(hinted).to_pylist(), clocks, strict=True)
        for mention in _mentions(text, None if clock == NO_TIME else _EPOCH + clock * _SECOND)
    ]
    post, start, end, clock = np.array(found, np.int64).reshape(-1, 4).T.copy()
    return DateMentions(post, start, end, from_wall_clock(clock, zone))


def _mentions(text: str, now: datetime | None) -> Iterator[tuple[int, int, int]]:
    """Each mention's start, end and seconds on the wall clock."""
    before = now
    for found in _ANY.finditer(text):
        pattern, resolve, follows = _RULES[int(str(found.lastgroup)[1:])]
        match, base = pattern.fullmatch(text, *found.span()), before if follows else now
        if not match or not (base or match.groupdict().get("year")):
            continue
        with suppress(ValueError, OverflowError):  # 31 February
            when = resolve(match, base or _EPOCH)
            if when.year in _YEARS:
                before = when
                yield *found.span(), (when - _EPOCH) // _SECOND


def _on(base: datetime, days: int, part: str | None = None) -> datetime:
    if not days and not part:
        return base
    return (base + days * _DAY).replace(
        hour=_HOURS.get((part or "").lower(), 12), minute=0, second=0
    )


def _direction(word: str | None) -> int:
    word = (word or "").lower()
    back = word in ("last", "past", "previous", "before", "ago", "earlier")
    return -1 if back else int(word not in ("", "this", "that", "same"))


def _near_day(match: re.Match, now: datetime) -> datetime:
    return _on(now, _NEAR_DAYS[match["day"].lower()] * (2 if match["twice"] else 1), match["part"])


def _step(match: re.Match, base: datetime) -> datetime:
    """One day, week, month or year on or back."""
    unit = match["unit"].lower()
    days = _direction(match.groupdict().get("way")) * int(_UNIT_DAYS.get(unit, 1))
    return _on(base, days, unit if unit in _HOURS else None)


def _span(match: re.Match, base: datetime) -> datetime:
    count = _COUNTS.get(match["count"].lower()) or int(match["count"])
    unit = _UNIT_DAYS[match["unit"].lower()]
    days = _direction(match["way"]) * count * unit
    return base + round(days * 86_400) * _SECOND if unit < 1 else _on(base, int(days))


def _weekday(match: re.Match, now: datetime) -> datetime:
    """Without "last" or "next", the tense of the sentence decides, and failing that, nearness."""
    name = match["day"][:3].lower()
    weekend, way = name == "wee", _direction(match["way"])
    ahead = (_WEEKDAYS.index("sat" if weekend else name) - now.weekday()) % 7
    if weekend and ahead == 6:  # on a Sunday, this weekend is not over
        days = 7 * way - bool(way)
    elif way:
        days = (ahead or 7) if way > 0 else ahead - 7
    else:
        sentence = re.split(r"[.!?\n]", match.string[max(match.start() - 200, 0) : match.start()])
        near = match["way"] or ahead <= 3
        coming = _FUTURE.search(sentence[-1]) or (near and not _PAST.search(sentence[-1]))
        days = ahead if coming or not ahead else ahead - 7
    return _on(now, days, match["part"])


def _calendar(match: re.Match, now: datetime) -> datetime:
    """Where the year or the order of day and month is open, the date nearest to the post's."""
    month, day, year = match["month"], int(match["day"]), match["year"]
    if month.isdecimal():
        orders = [(int(month), day), (day, int(month))][
            : 1 if match.start("year") == match.start() else 2
        ]
    else:
        orders = [(_MONTHS.index(month[:3].lower()) + 1, day)]
    years = [int(year) + 2000 * (len(year) == 2)] if year else range(now.year - 1, now.year + 2)
    dates = []
    for each in years:
        for order in orders:
            with suppress(ValueError):
                dates.append(datetime(each, *order, 12))
    nearest = min(dates, key=lambda date: abs(date - now))
    return now if nearest.date() == now.date() else nearest


_NOT_OF = r"(?! (?:of|delivery|air|shipping)\b)"
_GRAMMAR: list[tuple[str, Callable[[re.Match, datetime], datetime], bool]] = [
    # The pattern, how to resolve it, and whether it counts from the mention before.
    (
        rf"(?P<twice>(?:the )?day (?:before|after) )?(?P<day>{'|'.join(_NEAR_DAYS)}){_THEN_PART}",
        _near_day,
        False,
    ),
    (r"to(?P<unit>night|nite)", _step, False),
    (
        r"(?:(?P<way>last|past|next|coming|this) )?"
        r"(?P<day>(?:mon|tues|wednes|thurs|fri|satur|sun)day"
        rf"|(?:(?<=this )|(?<=[al]st )|(?<=next ))weekend){_THEN_PART}",
        _weekday,
        False,
    ),
    (rf"(?P<way>this|last(?= ni)) (?P<unit>{_PART})", _step, False),
    (rf"(?<!the )(?P<way>last|next) (?P<unit>week|month|year){_NOT_OF}", _step, False),
    (
        rf"(?:the )?(?P<way>next|following|previous|same(?<=the same)|that) "
        rf"(?P<unit>day|{_PART}){_NOT_OF}",
        _step,
        True,
    ),
    (r"the (?P<way>following|previous) (?P<unit>week|month|year)", _step, True),
    (rf"the (?P<unit>day|week|{_PART}) (?P<way>before|after)", _step, True),
    (rf"{_SPAN} (?P<way>ago|from now)", _span, False),
    (rf"{_SPAN} (?P<way>later|earlier)", _span, True),
    (rf"{_MONTH}\.? {_DATE}{_THEN_YEAR}", _calendar, False),
    (rf"{_DATE} (?:of )?{_MONTH}{_THEN_YEAR}", _calendar, False),
    (r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)", _calendar, False),
    (r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4}|(?<=/)\d\d)", _calendar, False),
    # Alone, "3/4" is a fraction or a score.
    (
        r"(?:(?<=\bon )|(?<=since )|(?<=until ))(?!24/7)(?P<month>\d\d?)/(?P<day>\d\d?)(?P<year>)",
        _calendar,
        False,
    ),
]
_FLAGS = re.IGNORECASE | re.ASCII
_RULES = [(re.compile(pattern, _FLAGS), how, follows) for pattern, how, follows in _GRAMMAR]
_ANY = re.compile(
    r"(?<![\w@#/:$])(?<!\d[.,])(?:"
    + "|".join(
        f"(?P<r{number}>{re.sub(r'[(][?]P<[a-z]+>', '(?:', pattern)})"
        for number, (pattern, _, _) in enumerate(_GRAMMAR)
    )
    + r")(?![\w%]|[:/.,]\d)",
    _FLAGS,
)
