"""How much each topic stands out, and where and when it peaks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from themeatlas.base.executor import parallel_map
from themeatlas.base.groups import compact
from themeatlas.patterns.tally import Tally
from themeatlas.pooling.contrast import SLOWER
from themeatlas.pooling.surprise import surprise

CLEAR = 4.0
"""The squared surprise from which a topic stands out at all."""
_PROMINENT = 1 / 3
_RESOLUTIONS = ("period",), ("place",), ("place", "period")


@dataclass(frozen=True)
class Highlight:
    places: tuple[int, ...]
    """Where the topic is well above its usual share, strongest first."""
    periods: tuple[int, int] | None
    """The first and last period of its highest peak, if it has one."""


@dataclass(frozen=True, eq=False)
class Prominence:
    """Each array has a value for each topic."""

    surprises: list[pd.DataFrame]
    """The `surprise` of each `topic` by period, by place, and by cell within its place."""
    change: np.ndarray
    """The squared surprise of its periods, or of its cells within their places."""
    standing: np.ndarray
    """The squared surprise of its places."""
    weight: np.ndarray
    """Like `change`, but with a long event counting for more than one sharp peak."""
    widespread: np.ndarray
    """Whether whole periods show its change as well as cells do."""


def prominence(tally: Tally, topics: int) -> Prominence:
    counts = list(parallel_map(lambda by: tally.counts("topic", *by), _RESOLUTIONS))
    tables = [_surprises(*each, topics) for each in zip(counts, _RESOLUTIONS, strict=True)]
    timed, placed, local = (_strength(table, topics) for table in tables)
    slowly = _surprises(counts[0].assign(period=counts[0]["period"] // SLOWER), ("period",), topics)
    change = np.max([timed, local, _strength(slowly, topics)], axis=0)
    weight = np.maximum(_strength(tables[0], topics, 1.5), change**0.75)
    return Prominence(tables, change, placed, weight, timed >= local)


def highlights(tally: Tally, topics: int) -> list[Highlight]:
    found = prominence(tally, topics)
    by_period, by_place, by_cell = (dict(list(each.groupby("topic"))) for each in found.surprises)

    def highlight(topic: int) -> Highlight:
        change, standing = found.change[topic], found.standing[topic]
        places: tuple[int, ...] = ()
        if standing > max(change / 10, CLEAR):
            places = _prominent(by_place[topic].set_index("place")["surprise"])
        when = (by_period if found.widespread[topic] else by_cell).get(topic)
        if when is None or change <= max(standing / 10, CLEAR):
            return Highlight(places, None)
        return Highlight(places, _peak(when.groupby("period")["surprise"].max()))

    return list(map(highlight, range(topics)))


def _prominent(surprises: pd.Series) -> tuple[int, ...]:
    high = surprises[surprises >= _PROMINENT * surprises.max()]
    return tuple(high.sort_values(ascending=False, kind="stable").index)


def _peak(surprises: pd.Series) -> tuple[int, int]:
    high = _prominent(surprises)
    first = last = high[0]
    while first - 1 in high:
        first -= 1
    while last + 1 in high:
        last += 1
    return first, last


def _strength(surprises: pd.DataFrame, topics: int, power: float = 2) -> np.ndarray:
    return np.bincount(surprises["topic"], surprises["surprise"] ** power, topics)[:topics]


def _surprises(counts: pd.DataFrame, by: tuple[str, ...], topics: int) -> pd.DataFrame:
    """The surprising topics of each row. With two keys, rows are compared within the first."""
    counts = counts[(counts[list(by)] >= 0).all(axis=1)]
    if counts.empty:
        return counts.assign(surprise=0.0)
    sizes = counts[list(by)].max() + 1
    keys, row = compact(np.ravel_multi_index(counts[list(by)].to_numpy().T, sizes))
    # Posts with no topic fill the last column: they are part of each row's size.
    column = (counts["topic"].to_numpy() % (topics + 1)).astype(np.int32)
    people = sparse.csr_array((counts["people"].to_numpy(np.float32), (row, column)))
    where = np.unravel_index(keys, sizes)
    found = surprise(people, where[0] if len(by) > 1 else None).tocoo()
    table = {name: values[found.row] for name, values in zip(by, where, strict=True)}
    return pd.DataFrame(table | {"topic": found.col, "surprise": found.data})
