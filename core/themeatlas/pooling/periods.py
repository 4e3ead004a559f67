"""Periods: equal stretches of the clock on the wall in the display zone."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from themeatlas.base.errors import AtlasError
from themeatlas.base.spans import by_spans, kept, spread
from themeatlas.ingest.times import from_wall_clock
from themeatlas.pooling.places import NOWHERE

MAX_PERIODS = 20_000
_DAY = 86_400
_MONDAY = 4 * _DAY  # 5 January 1970


@dataclass(frozen=True, eq=False)
class Periods:
    """Every period from the first post to the last, empty ones included."""

    edges: np.ndarray
    """Period p runs from `edges[p]` up to `edges[p + 1]`, in seconds since 1970."""
    seconds: int
    """The usual length. A period that holds a clock change is shorter or longer."""
    zone: str
    post_period: np.ndarray

    def __len__(self) -> int:
        return max(len(self.edges) - 1, 0)

    @property
    def starts(self) -> pd.DatetimeIndex:
        return in_zone(self.edges[:-1], self.zone)

    @property
    def cycles(self) -> list[int]:
        """The number of periods in a day and in a week, where the posts span three or more."""
        whole = (divmod(length, self.seconds) for length in (_DAY, 7 * _DAY))
        return [count for count, rest in whole if not rest and 1 < count <= len(self) / 3]

    def bounds(self, first: int, last: int) -> pd.DatetimeIndex:
        """The start of one period and the end of another."""
        return in_zone(self.edges[[first, last + 1]], self.zone)

    def number(self, when: int | str | pd.Timestamp) -> int:
        """The period that holds a moment, which is read in the display zone if it names none."""
        if isinstance(when, int | np.integer):
            return int(when)
        moment = pd.Timestamp(when)
        if not moment.tz:
            moment = moment.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        return int(np.searchsorted(self.edges, moment.timestamp(), "right")) - 1


def in_zone(seconds: np.ndarray, zone: str) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(seconds.astype("datetime64[s]"), tz="UTC").tz_convert(zone)


def make_periods(
    time: np.ndarray, dated: np.ndarray, length: timedelta, zone: str, most: int = MAX_PERIODS
) -> Periods:
    """Periods that start at local midnight, and for whole weeks on a Monday."""
    step = int(length.total_seconds())
    if not dated.any():
        return Periods(np.empty(0, np.int64), step, zone, np.full(len(time), NOWHERE, np.int32))
    times = kept(time, dated)
    span = np.array([times.min(), times.max()])
    first, last = in_zone(span, zone).tz_localize(None).asi8
    if (last - first) // step >= most:
        raise AtlasError(
            f"That makes {(last - first) // step + 1:,} periods; the limit is {most:,}. "
            "Use a longer period, or fit on fewer days."
        )
    origin = first - (first - _MONDAY) % (7 * _DAY if step % (7 * _DAY) == 0 else _DAY)
    edges = np.unique(from_wall_clock(np.arange(origin, last + step + _DAY, step), zone))
    start, stop = np.searchsorted(edges, span, side="right")
    edges = edges[start - 1 : stop + 1]
    found = by_spans(lambda part: np.digitize(part, edges[1:]).astype(np.int32), times)
    return Periods(edges, step, zone, spread(found, dated, NOWHERE))


def is_stray_time(time: np.ndarray) -> np.ndarray:
    """The few times that lie years from all the rest, such as 1 January 1970."""
    if len(time) < 20:
        return np.zeros(len(time), bool)
    sample = np.sort(time[:: len(time) // 100_000 + 1])
    few = max(1, len(sample) // 100)
    early, late = sample[few], sample[-few - 1]
    reach = max(5 * (late - early), 365 * _DAY)
    return by_spans(lambda part: (part < early - reach) | (part > late + reach), time)
