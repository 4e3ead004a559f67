"""A p-value that holds however the words and the cylinder were chosen.

Each voice that used the words counts once, at one of those posts drawn at random. By chance, that
post would lie where and when the posts of equally busy voices lie, so a gap in collection or a
general surge changes nothing. Hoeffding's bound gives the chance of so many inside one cylinder.
It is then multiplied up for every word set and cylinder that could have been chosen instead, which
also covers the number of topics.
"""

from dataclasses import dataclass
from functools import reduce
from math import lgamma, log

import numpy as np
from scipy.special import rel_entr

from themeatlas.base.executor import kernel, side_by_side
from themeatlas.base.groups import gather
from themeatlas.base.spans import by_spans, joined, joined_columns, spans, voice_spans
from themeatlas.patterns.scan import Cluster
from themeatlas.patterns.tally import Tally
from themeatlas.patterns.zones import Scan, Zones
from themeatlas.text.matrix import PostWords

_STRATA = 40
"""A voice's stratum is the number of binary digits in its count of words."""
TESTED_WORDS = 10
WORD_SETS = ((0, 1), (1, 2), (2, 3), (0, 2), (0, 3), (0, 5), (0, TESTED_WORDS))
"""The slices of a topic's words that are tried."""


@dataclass(frozen=True)
class Excess:
    """Voices inside a cylinder against those expected, and minus the log of Hoeffding's bound."""

    observed: int
    expected: float
    votes: int
    """Inside and outside."""
    score: float

    @property
    def ratio(self) -> float:
        """The rate inside over the rate outside, which is taken to have at least one vote."""
        outside = max(self.votes - self.observed, 1) / max(self.votes - self.expected, 1)
        return self.observed / max(self.expected, 1e-9) / outside


@dataclass(frozen=True)
class Votes:
    """For each voice that votes: the cell of its one post, and how busy a voice it is."""

    cells: np.ndarray
    strata: np.ndarray


class Voters:
    """The posts that may serve as evidence, and where chance would put each voice's one."""

    def __init__(
        self, tally: Tally, cells: np.ndarray, eligible: np.ndarray, zones: Zones, seed: int
    ) -> None:
        self._cells, self._voice = cells, tally.voice
        self._eligible = by_spans(lambda words, can: (words > 0) & can, tally.words, eligible)
        rng = np.random.default_rng(seed)
        self._luck = joined(rng.random(at.stop - at.start, np.float32) for at in spans(len(tally)))
        self._stratum = np.zeros(tally.voice.max() + 1, np.int8)
        size = zones.shape[0] * zones.shape[1]

        def mass(span: slice) -> np.ndarray:
            voice, words = tally.voice[span], tally.words[span] * eligible[span]
            own = voice - voice.min()
            said = np.bincount(own, words).clip(1)
            self._stratum[voice] = stratum = np.log2(said).astype(np.int64)[own]
            flat = np.bincount(stratum * size + cells[span], words / said[own], _STRATA * size)
            return flat.reshape(_STRATA, size)

        masses = reduce(np.add, side_by_side(mass, voice_spans(tally.voice)))
        self._mass = masses[: self._stratum.max() + 1].copy()

    def votes(self, entries: np.ndarray) -> Votes:
        """One of these entries for each voice. A voice's entries must stand together."""
        entries = entries[self._eligible.take(entries)]
        voice, luck = self._voice.take(entries), self._luck.take(entries)
        starts = np.flatnonzero(np.diff(voice, prepend=-1))
        least = np.minimum.reduceat(luck, starts) if len(entries) else luck
        drawn = np.flatnonzero(luck == np.repeat(least, np.diff(starts, append=len(entries))))
        drawn = drawn[np.diff(voice[drawn], prepend=-1) != 0]
        return Votes(self._cells.take(entries[drawn]), self._stratum.take(voice[drawn]))

    def excesses(
        self, votes: list[Votes], inside: np.ndarray, possible: np.ndarray
    ) -> list[Excess]:
        """For each set of votes. Only those in the `possible` cells count."""
        mass = np.einsum("sc,kc->ks", self._mass, np.array([inside, possible], float))
        chance, found = mass[0] / mass[1].clip(1e-12), []
        for cast in votes:
            strata = np.bincount(cast.strata[possible.take(cast.cells)], minlength=len(chance))
            observed, total = int(np.count_nonzero(inside.take(cast.cells))), int(strata.sum())
            expected = float(strata @ chance)
            score = rel_entr(observed, expected) + rel_entr(total - observed, total - expected)
            raised = observed > expected + 1e-6
            found.append(Excess(observed, expected, total, float(score) if raised else 0.0))
        return found


def cylinder_cost(scan: Scan, cluster: Cluster) -> float:
    """Minus the log of this cylinder's share of the error rate. Small ones get larger shares."""
    zones, steps = (size - 1 for size in scan.shape)
    cost = log(3)  # for the three scans
    if scan.kind != "time":
        cost += log(zones) + _rank_cost(len(cluster.cells), zones)
    if scan.kind != "place":
        cost += log(steps) + _rank_cost(cluster.last_period - cluster.first_period + 1, steps)
    return cost


def words_cost(words: np.ndarray, vocabulary: int) -> float:
    """Minus the log of this word set's share of the error rate. Common words get larger shares."""
    in_order = sum(_rank_cost(word + 1, vocabulary) for word in words.tolist())
    in_any_order = in_order - lgamma(len(words) + 1)
    return _rank_cost(len(words), TESTED_WORDS) + in_any_order


class Holders:
    """For some words, the positions in `rows` of the posts that use them."""

    def __init__(self, text: PostWords, rows: np.ndarray, words: np.ndarray) -> None:
        self._number = np.full(len(text.vocabulary), len(words), np.int32)
        self._number[words] = np.arange(len(words))

        parts = spans(len(rows))

        def listed(span: slice) -> tuple[np.ndarray, np.ndarray]:
            at, counts = _holders(text.words, text.starts, rows[span], self._number, len(words))
            return at + span.start, counts

        self._entries, counts = joined_columns(side_by_side(listed, parts))
        ends = np.cumsum(counts)
        self._bounds = np.stack([ends - counts, ends], axis=1).reshape(len(parts), len(words), 2)

    def of(self, words: np.ndarray) -> np.ndarray:
        """Those that use any of these, each once and in order."""
        found = [np.empty(0, np.int32)]
        for bounds in self._bounds[:, self._number[words]].tolist() if len(words) else ():
            merged = np.concatenate([self._entries[first:end] for first, end in bounds])
            if len(words) > 1:
                merged.sort()
                merged = merged[np.diff(merged, prepend=np.int32(-1)) != 0]
            found.append(merged)
        return np.concatenate(found)


@kernel
def _holders(
    words: np.ndarray, starts: np.ndarray, rows: np.ndarray, number: np.ndarray, wanted: int
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each numbered word's posts, word after word, and how many each has."""
    room = (starts[rows + 1] - starts[rows]).sum() + 1
    position, used = np.empty(room, np.int32), np.empty(room, np.int32)
    last, count = np.full(wanted + 1, -1, np.int32), 0
    for at, row in enumerate(rows):
        last[wanted] = at  # stands for every other word
        for word in words[starts[row] : starts[row + 1]]:
            position[count], used[count] = at, number[word]
            count += last[number[word]] != at
            last[number[word]] = at
    bounds, members = gather(used[:count], wanted)
    return position[members], np.diff(bounds)


def _rank_cost(rank: int, ranks: int) -> float:
    """Shares in proportion to 1/rank. They add up to at most one."""
    return log(rank * (1 + log(ranks)))
