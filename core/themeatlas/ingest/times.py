"""Times as people and programs write them, parsed a column at a time."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.errors import AtlasError
from themeatlas.base.partitions import NO_TIME

_CALENDARS = (
    "january february march april may june july august september october november december",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
)
_MONTHS = {
    name[:letters]: month
    for calendar in _CALENDARS
    for month, name in enumerate(calendar.split(), 1)
    for letters in range(3, len(name) + 1)
    if name[:letters] != "jui"  # June or July
} | {"mrz": 3, "mrt": 3}
# Hours east of UTC. These are RFC 822's names, and common ones that mean only one zone.
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "edt": -4, "est": -5, "cdt": -5, "cst": -6}
_ZONES |= {"mdt": -6, "mst": -7, "pdt": -7, "pst": -8, "akdt": -8, "akst": -9, "hst": -10}
_ZONES |= {"wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3}
_ZONES |= {"hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13}
_EARLIEST, _LATEST = np.array(["1700", "2201"], "datetime64[s]").astype(np.int64)
_SERIAL_1970 = 25_569
"""The number that spreadsheets give to 1 January 1970."""

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_MONTH = r"(?P<name>[a-zà-ü]{3,})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h時时](?P<minute>\d\d?)(?:[:.分](?P<second>\d\d?)(?:[.,]\d+)?)?[分秒]?)?"
    r"\pZ*(?:(?P<half>[ap])\.? ?m\.?|uhr|hrs)?"
)
_ZONE = (
    rf" *(?P<zone>{'|'.join(_ZONES)})?"
    r"(?:(?P<sign>[+-])(?P<east_hours>\d\d?):?(?P<east_minutes>[0-5]\d)?"
    r"(?: *\(.*\)|\[.*\]| [a-z]{3,4})?)?"
)
CLOCK_ALONE = r"(?i)^\s*\d\d?(?:[:.h]\d\d|\pZ*[ap]\.?m)"
_MIDNIGHT = r"(?i)[t ]+(?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? *am)\s*$"
_THEN_CLOCK = rf"(?:(?:[t日]|[日.]?,? +(?:at +|- +)?){_CLOCK}{_ZONE}|[日.])?"
_NUMERIC = rf"{_WEEKDAY}(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<middle>\d\d?)[-/.] ?{_YEAR}"
_SPELLINGS = [
    rf"(?P<year>\d{{4}})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?){_THEN_CLOCK}",
    rf"{_WEEKDAY}{_DAY}(?: de |[-/ ])?{_MONTH}(?: de |[-/, ]*){_YEAR}{_THEN_CLOCK}",  # RFC 822
    rf"{_WEEKDAY}{_MONTH} +{_DAY} {_CLOCK}{_ZONE} (?P<year>\d{{4}})",  # Twitter
    rf"{_WEEKDAY}{_MONTH}(?: +|-){_DAY}(?:,? |-){_YEAR}{_THEN_CLOCK}",
    rf"(?P<year>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}{_THEN_CLOCK}",
    # Apache and SAS. After a space these digits would be an hour: "4 Mar 21:15:00" has no year.
    rf"{_DAY}[-/]?{_MONTH}[-/]?{_YEAR}:{_CLOCK}{_ZONE}",
    _NUMERIC + _THEN_CLOCK,
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
    rf"(?:t?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?{_ZONE})?",
    rf"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d){_THEN_CLOCK}",
    # As seconds since 1970, these ten digits would be in 2033 or later.
    r"(?P<year>199\d|20\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)(?P<hour>[0-2]\d)" + _ZONE,
    r"(?P<epoch>\d{9,10})(?:\d{3}|\d{6}|\d{9})?(?:\.\d+)?",
    r"(?P<serial>[3-5]\d{4}(?:[.,]\d+)?)",  # a spreadsheet's days, from 1982 to 2064
]


@dataclass(frozen=True)
class Times:
    seconds: np.ndarray
    """Since 1970, UTC; `NO_TIME` where a value is blank or unreadable."""
    zoned: int
    """How many named their zone."""


def parse_times(values: pa.ChunkedArray, day_first: bool, zone: str) -> Times:
    """Read a column, in any mix of spellings. Times that name no zone are read in `zone`."""
    seconds, zoned = _iso(values) or _spelled(values, day_first)
    seconds[(seconds < _EARLIEST) | (seconds >= _LATEST)] = NO_TIME
    local = ~zoned & (seconds != NO_TIME)
    if zone != "UTC" and local.any():
        seconds[local] = from_wall_clock(seconds[local], zone)
    return Times(seconds, int(np.count_nonzero(zoned & (seconds != NO_TIME))))


def with_clock(dates: pa.ChunkedArray, clocks: pa.ChunkedArray | str) -> pa.ChunkedArray:
    """Dates and times of day from two columns, as if written in one."""
    # A database writes a bare date with the time 00:00.
    return pc.binary_join_element_wise(
        pc.replace_substring_regex(dates, _MIDNIGHT, ""), clocks, " "
    )


def from_wall_clock(seconds: np.ndarray, zone: str) -> np.ndarray:
    """The instants at which clocks in `zone` showed these times; the first, if there are two."""
    clock = pd.DatetimeIndex(seconds.astype("datetime64[s]"))
    summer = np.ones(len(clock), bool)
    return clock.tz_localize(zone, ambiguous=summer, nonexistent="shift_forward").asi8


def is_day_first(column: Iterable[pa.ChunkedArray]) -> bool:
    """Whether 03/04/2024 means 3 April in this column. Reads only as far as it takes to tell."""
    doubtful = None
    for values in column:
        if not doubtful and _iso(values):
            return True
        written = pc.any(pc.not_equal(values, "")).as_py()
        parts = pc.extract_regex(_tidy(values), f"^{_NUMERIC}").combine_chunks()
        values, parts = values.filter(parts.is_valid()), parts.drop_null()
        first, middle = _number(parts, "first"), _number(parts, "middle")
        if _may_start_with_year(parts):
            raise AtlasError(
                f"Dates such as '{values[0]}' seem to start with a year of two digits. Write the "
                "years in full or, if the year is last, set the date order (--date-order)."
            )
        days, months = (first > 12) & (middle <= 12), (middle > 12) & (first <= 12)
        if min(days.sum(), months.sum()) > 0.02 * max(days.sum(), months.sum()):
            raise AtlasError(
                f"The dates mix two orders: '{values[days.argmax()]}' has the day first and "
                f"'{values[months.argmax()]}' the month. Correct the file, or set the date order."
            )
        if days.any() or months.any():
            return bool(days.sum() > months.sum())
        # No country writes the month first with dots.
        unsure = (first != middle) & ~_is(parts, "mark", ".")
        if unsure.any():
            doubtful = doubtful or str(values[unsure.argmax()])
        if doubtful is None and written and not len(parts):
            return True
    if doubtful:
        raise AtlasError(
            f"Dates such as '{doubtful}' could have the day or the month first. "
            "Set the date order (--date-order) to day-first or month-first."
        )
    return True


def _may_start_with_year(parts: pa.StructArray) -> bool:
    """Whether dates such as 24-03-15 span weeks with the year first, and years with it last."""
    if not len(parts) or pc.max(pc.utf8_length(parts.field("year"))).as_py() > 2:
        return False
    first, middle, last = (_number(parts, name) for name in ("first", "middle", "year"))
    possible = middle.max() <= 12 and last.min() >= 1 and last.max() <= 31
    return bool(possible and np.ptp(first) <= 1 and np.ptp(last) > np.ptp(first) + 1)


def _iso(values: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray] | None:
    """The fast path: a column that is ISO 8601 throughout, and all with or all without a zone."""
    for zone in (None, "UTC"):
        try:
            values.slice(0, 8).cast(pa.timestamp("ns", zone))  # failing is slow, so fail early
            nanoseconds = values.cast(pa.timestamp("ns", zone)).cast(pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            continue
        return nanoseconds // 10**9, np.full(len(values), zone is not None)
    return None


def _spelled(values: pa.ChunkedArray, day_first: bool) -> tuple[np.ndarray, np.ndarray]:
    encoded = values.combine_chunks().dictionary_encode()
    left = _tidy(encoded.dictionary)
    seconds, zoned = np.full(len(left), NO_TIME), np.zeros(len(left), bool)
    positions = np.arange(len(left))
    for spelling in _SPELLINGS:
        parts = pc.extract_regex(left, f"^{spelling}$")
        matched = parts.is_valid().to_numpy(zero_copy_only=False)
        if matched.any():
            found = positions[matched]
            seconds[found], zoned[found] = _assemble(parts.drop_null(), day_first)
            left, positions = left.filter(~matched), positions[~matched]
    codes = encoded.indices.to_numpy()
    return seconds[codes], zoned[codes]


def _assemble(parts: pa.StructArray, day_first: bool) -> tuple[np.ndarray, np.ndarray]:
    """Seconds since 1970 from the named groups of one spelling, and whether a zone was given."""
    if "epoch" in parts.type.names:
        return _number(parts, "epoch"), np.ones(len(parts), bool)
    if "serial" in parts.type.names:
        serial = pc.replace_substring(parts.field("serial"), ",", ".").cast(pa.float64()).to_numpy()
        seconds = np.rint((serial - _SERIAL_1970) * 86_400).astype(np.int64)
        return seconds, np.zeros(len(parts), bool)
    year, month, day = (_number(parts, name) for name in ("year", "month", "day"))
    if "name" in parts.type.names:
        month, _ = _looked_up(parts.field("name"), _MONTHS)
    if "first" in parts.type.names:
        first, middle = _number(parts, "first"), _number(parts, "middle")
        day, month = (first, middle) if day_first else (middle, first)
    short = pc.utf8_length(parts.field("year")).to_numpy() == 2
    year = np.where(short, 1969 + (year - 69) % 100, year)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1)

    hour, minute, second = (_number(parts, name) for name in ("hour", "minute", "second"))
    morning, afternoon = _is(parts, "half", "a"), _is(parts, "half", "p")
    # An hour alone is a time only as "9 pm", or as in ISO 8601's "2024-03-04T21".
    digits = pc.utf8_length(parts.field("hour")).to_numpy()
    iso = (digits == 2) & ("month" in parts.type.names)
    clock = (digits == 0) | ~_is(parts, "minute", "") | morning | afternoon | iso
    clock &= (hour * 60 + minute <= 24 * 60) & (minute < 60) & (second <= 60)
    clock &= ~morning | (hour <= 12)
    hour = hour + 12 * (afternoon & (hour < 12)) - 12 * (morning & (hour == 12))
    hours_east, named = _looked_up(parts.field("zone"), _ZONES)
    offset = ~_is(parts, "sign", "")
    east = _number(parts, "east_hours") * 3600 + _number(parts, "east_minutes") * 60
    east = np.where(offset, np.where(_is(parts, "sign", "-"), -east, east), hours_east * 3600)

    real = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    real &= clock & (np.abs(east) <= 14 * 3600)
    seconds = days.astype(np.int64) * 86_400 + hour * 3600 + minute * 60 + second - east
    return np.where(real, seconds, NO_TIME), named | offset


def _looked_up(names: pa.Array, numbers: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each name's number, or zero, and whether it has one."""
    at = pc.index_in(names, pa.array(list(numbers))).fill_null(-1).to_numpy()
    return np.array([*numbers.values(), 0])[at], at >= 0


def _tidy(values: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim_whitespace(pc.replace_substring(values, "\xa0", " ")))


def _number(parts: pa.StructArray, name: str) -> np.ndarray:
    """A group of digits; zero where it is absent."""
    if name not in parts.type.names:
        return np.zeros(len(parts), np.int64)
    return pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.int64()).to_numpy()


def _is(parts: pa.StructArray, name: str, value: str) -> np.ndarray:
    if name not in parts.type.names:
        return np.zeros(len(parts), bool)
    return pc.equal(parts.field(name), value).to_numpy(zero_copy_only=False)
