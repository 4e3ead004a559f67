"""Posts, words and people, counted by topic, place and period. Every pattern reads these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from themeatlas.base.executor import kernel, side_by_side
from themeatlas.base.groups import compact, gather
from themeatlas.base.spans import counting, kept, taken, voice_spans

T = TypeVar("T")
_Counts = tuple[np.ndarray, np.ndarray]
"""Rising keys, and the posts, words and people of each."""
_COLUMNS = "row", "voice", "topic", "place", "period", "words", "typicality"

THIN = 20
"""A cell with fewer people than this is thin: its share is shown as a count, and wins nothing."""
TOO_FEW = 5
"""With fewer people than this, nothing is said at all."""


@dataclass(frozen=True, eq=False)
class Tally:
    """One entry for each counted post, with each voice's posts together. -1 stands for none."""

    row: np.ndarray
    """The post's position in the fit."""
    voice: np.ndarray
    topic: np.ndarray
    place: np.ndarray
    period: np.ndarray
    words: np.ndarray
    typicality: np.ndarray
    followed: Mapping[int, np.ndarray] = field(default_factory=dict)
    """A flag for each entry, for each of the user's own topics. These may overlap any other."""
    _derived: dict[object, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.row)

    def entries(self, topic: int) -> np.ndarray:
        """The positions of a topic's posts."""
        if topic in self.followed:
            return np.flatnonzero(self.followed[topic])
        starts, members = self._by_topic
        return members[slice(*starts[np.minimum([topic + 1, topic + 2], len(starts) - 1)])]

    def where(self, flags: np.ndarray) -> "Tally":
        """The entries that are flagged."""
        at = kept(counting(len(self)), flags)
        columns = {name: taken(getattr(self, name), at) for name in _COLUMNS}
        return Tally(**columns, followed={topic: own[at] for topic, own in self.followed.items()})

    def counts(self, *by: str) -> pd.DataFrame:
        """`posts`, `words` and `people` for each combination of `by` that occurs, in its order."""

        def count() -> pd.DataFrame:
            tables = [self._count(by)]
            for topic, flags in self.followed.items() if "topic" in by else ():
                own = self.where(flags)
                tables.append(replace(own, topic=np.full(len(own), topic, np.int16))._count(by))
            return pd.concat(tables, ignore_index=True)

        return self.derived(by, count)

    def derived(self, name: object, compute: Callable[[], T]) -> T:
        """Something that follows from this tally, computed once."""
        if name not in self._derived:
            self._derived[name] = compute()
        return self._derived[name]

    def rates(self, topic: int, *by: str) -> pd.DataFrame:
        """A topic's counts beside those of all posts, for each place, period or cell with posts.

        `share` is the part of the people there who posted about the topic, and `ratio` is that
        share over the usual one.
        """
        counts = self.counts("topic", *by)
        first, last = counts["topic"].searchsorted([topic, topic + 1])
        own = counts.iloc[first:last].drop(columns="topic").set_index(list(by))
        everything = self.counts(*by)
        everything = everything[(everything[list(by)] >= 0).all(axis=1)].set_index(list(by))
        rates = own.reindex(everything.index, fill_value=0).join(everything.add_prefix("all_"))
        rates["share"] = rates["people"] / rates["all_people"]
        rates["ratio"] = rates["share"] * rates["all_people"].sum() / max(rates["people"].sum(), 1)
        rates["thin"] = rates["all_people"] < THIN
        return rates

    @cached_property
    def _by_topic(self) -> tuple[np.ndarray, np.ndarray]:
        return gather(self.topic + 1, self.topic.max(initial=-1) + 2)

    def _count(self, by: tuple[str, ...]) -> pd.DataFrame:
        sizes = [int(getattr(self, name).max(initial=-1)) + 2 for name in by]
        count = partial(self._count_span, by, sizes)
        keys, totals = reduce(_added, side_by_side(count, voice_spans(self.voice)))
        coordinates = np.unravel_index(keys, sizes) if by else ()
        table = {name: values - 1 for name, values in zip(by, coordinates, strict=True)}
        return pd.DataFrame(table | dict(zip(("posts", "words", "people"), totals.T, strict=True)))

    def _count_span(self, by: tuple[str, ...], sizes: list[int], span: slice) -> _Counts:
        key = np.zeros(span.stop - span.start, np.int64)
        for name, size in zip(by, sizes, strict=True):
            _extend(key, size, getattr(self, name)[span])
        keys, groups = np.arange(0), int(np.prod(sizes))
        if groups > len(key):
            keys, key = compact(key)
            groups = len(keys)
        totals = _add_up(key, groups, self.voice[span], self.words[span])
        used = np.flatnonzero(totals[:, 0])
        return keys[used] if len(keys) else used, totals[used, :3]


def _added(one: _Counts, other: _Counts) -> _Counts:
    keys, at = compact(np.concatenate([one[0], other[0]]))
    totals = np.zeros((len(keys), 3), np.int64)
    totals[at[: len(one[0])]] = one[1]
    totals[at[len(one[0]) :]] += other[1]
    return keys, totals


@kernel
def _extend(key: np.ndarray, size: int, values: np.ndarray) -> None:
    for i in range(len(key)):
        key[i] = key[i] * size + values[i] + 1


@kernel
def _add_up(group: np.ndarray, groups: int, voice: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Posts, words, people and the last voice heard, for each group."""
    totals = np.zeros((groups, 4), np.int64)
    for i, g in enumerate(group):
        totals[g, 0] += 1
        totals[g, 1] += words[i]
        totals[g, 2] += totals[g, 3] != voice[i] + 1
        totals[g, 3] = voice[i] + 1
    return totals
