"""Each topic's hotspots and kind. Three scans propose cylinders, and `evidence` tests them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from math import exp

import numpy as np

from themeatlas.base.executor import together
from themeatlas.base.spans import by_spans, each_span
from themeatlas.patterns.evidence import (
    TESTED_WORDS,
    WORD_SETS,
    Excess,
    Holders,
    Voters,
    cylinder_cost,
    words_cost,
)
from themeatlas.patterns.scan import Cluster, significance
from themeatlas.patterns.tally import Tally
from themeatlas.patterns.zones import Scan, Zones
from themeatlas.pooling.surprise import MIN_VOICES
from themeatlas.text.matrix import PostWords

SIGNIFICANT = 0.05
_CLUSTERS = 4
_REPLICATES = {"voices": 32, "paper": 99}
_TIE = 0.9
"""A hotspot is given a place as well as a time if that keeps this much of its score."""
_MINOR = 0.1
"""Secondary hotspots with less than this part of the first one's score are left out."""


@dataclass(frozen=True)
class Cylinder:
    """A cluster that was tested."""

    scan: Scan
    cluster: Cluster
    score: float
    excess: Excess
    """Of the voices that used its most telling words, or of the posts that the test was given."""
    p_value: float


@dataclass(frozen=True)
class Finding:
    kind: str
    """One of "place", "time" and "place-time", or "common" unless `p_value` is at most 0.05."""
    p_value: float
    deviation: float
    cylinders: tuple[Cylinder, ...]
    positives: np.ndarray
    """The entries that were counted for the topic."""


@dataclass(frozen=True)
class Tester:
    """`test` is "voices", or "paper": any of ten words, with posts taken as independent."""

    tally: Tally
    text: PostWords
    zones: Zones
    eligible: np.ndarray
    """The entries that may serve as evidence."""
    words: Sequence[np.ndarray]
    """The first words of every topic to be tested."""
    test: str
    seed: int

    @cached_property
    def cells(self) -> np.ndarray:
        return by_spans(self.zones.cells, self.tally.place, self.tally.period)

    @cached_property
    def all_posts(self) -> np.ndarray:
        return reduce(np.add, each_span(self.zones.table, self.cells)).ravel()

    def prepare(self) -> None:
        """Do what all topics share, before they are tested side by side."""
        _ = self.cells
        together(lambda: (self._scans, self.all_posts), lambda: self._voters, lambda: self._holders)

    def finding(self, topic: int, words: np.ndarray) -> Finding:
        paper = self.test == "paper"
        positives = self._holders.of(words[:TESTED_WORDS]) if paper else self.tally.entries(topic)
        table = self._table(positives)
        proposed = [(scan, c) for scan in self._scans for c in scan.clusters(table, _CLUSTERS)]
        if not proposed:
            return Finding("common", 1.0, 0.0, (), positives)
        maxima = cache(lambda scan: self._maxima(scan, table))
        if paper:
            tested = _by_replicates(proposed, table, maxima)
        else:
            tested = self._by_voices(proposed, positives, words, topic in self.tally.followed)
        real = [each for each in tested if each.p_value <= SIGNIFICANT]
        best = max(real or tested, key=lambda each: self._standing(each, real, positives))
        kept = sorted(_with_its_like(best, real), key=lambda each: -each.score)
        p_value = min(each.p_value for each in kept or tested)
        deviation = float(np.nan_to_num(significance(best.cluster.llr, maxima(best.scan))[1]))
        return Finding(
            best.scan.kind if real else "common", p_value, deviation, tuple(kept), positives
        )

    def _by_voices(
        self,
        proposed: list[tuple[Scan, Cluster]],
        positives: np.ndarray,
        words: np.ndarray,
        given: bool,
    ) -> list[Cylinder]:
        """A found topic is tested by its words, as its posts were assigned knowing their cells.

        The posts of a topic that the user has `given` are tested as they are.
        """
        sets = [words[first:end] for first, end in WORD_SETS if first < len(words) and not given]
        votes = list(map(self._voters.votes, [positives, *map(self._holders.of, sets)]))
        size = len(self.text.vocabulary)
        costs = [0 if given else np.inf, *(words_cost(each, size) for each in sets)]
        tested = []
        for scan, cluster in proposed:
            found = self._voters.excesses(votes, scan.covered(cluster), scan.covered())
            surpluses = [each.score - cost for each, cost in zip(found, costs, strict=True)]
            surplus, telling = max(surpluses), found[int(np.argmax(surpluses))]
            # The words may stand out for another topic's sake, so its own posts must do so too.
            own = found[0].score * (found[0].observed >= MIN_VOICES)
            p_value = exp(-np.clip(min(surplus, own) - cylinder_cost(scan, cluster), 0, 690))
            tested.append(Cylinder(scan, cluster, found[0].score, telling, p_value))
        return tested

    def _standing(self, cylinder: Cylinder, real: list[Cylinder], positives: np.ndarray) -> float:
        """Its score, or that with its weaker likes elsewhere: an event may be in two towns."""
        scan, alone = cylinder.scan, cylinder.score
        alone /= _TIE if scan.kind == "place-time" else 1
        weaker = [c.cluster for c in _with_its_like(cylinder, real) if c.score < cylinder.score]
        weaker = [each for each in weaker if not {*each.cells} & {*cylinder.cluster.cells}]
        if not weaker or self.test == "paper":
            return alone
        inside = np.any([scan.covered(each) for each in (cylinder.cluster, *weaker)], axis=0)
        (joint,) = self._voters.excesses([self._voters.votes(positives)], inside, scan.covered())
        return max(alone, joint.score - sum(cylinder_cost(scan, each) for each in weaker))

    def _maxima(self, scan: Scan, table: np.ndarray) -> np.ndarray:
        return scan.plan.null_maxima(int(scan.seen(table).sum()), _REPLICATES[self.test], self.seed)

    def _table(self, entries: np.ndarray | slice) -> np.ndarray:
        """Posts in each cell for the paper's test, and voices for ours."""
        if self.test == "paper":
            return self.zones.table(self.cells[entries])
        tally = self.tally
        own = replace(  # with cells in the place of places
            tally,
            row=tally.row[entries],
            voice=tally.voice[entries],
            place=self.cells[entries],
            words=tally.words[entries],
            followed={},
        )
        counts = own.counts("place")
        cells, people = counts["place"].to_numpy(), counts["people"].to_numpy()
        return self.zones.table(cells, people).astype(np.int64)

    @cached_property
    def _scans(self) -> list[Scan]:
        return Scan.all_over(self.zones, self._table(slice(None)))

    @cached_property
    def _voters(self) -> Voters:
        return Voters(self.tally, self.cells, self.eligible, self.zones, self.seed)

    @cached_property
    def _holders(self) -> Holders:
        words = np.unique(np.concatenate([each[:TESTED_WORDS] for each in self.words]))
        return Holders(self.text, self.tally.row, words)


def _by_replicates(
    proposed: list[tuple[Scan, Cluster]], table: np.ndarray, maxima: Callable[[Scan], np.ndarray]
) -> list[Cylinder]:
    """The published test: the clusters of the scan that scores highest, against random deals."""
    scan = max(proposed, key=lambda pair: pair[1].llr)[0]
    total, tested = int(scan.seen(table).sum()), []
    for cluster in (cluster for its_scan, cluster in proposed if its_scan is scan):
        excess = Excess(cluster.observed, cluster.expected, total, cluster.llr)
        p_value, _ = significance(cluster.llr, maxima(scan))
        tested.append(Cylinder(scan, cluster, cluster.llr, excess, p_value))
    return tested


def _with_its_like(first: Cylinder, real: list[Cylinder]) -> list[Cylinder]:
    """The real cylinders of the same scan, but for minor ones."""
    return [each for each in real if each.scan is first.scan and each.score >= _MINOR * first.score]
