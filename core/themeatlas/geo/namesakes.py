"""Which of the places with one name is meant, and whether a place is meant at all.

Scores are powers of ten. A name is as common in print as its place is populous, so a word far
commoner than that ("Nice", "Reading") mostly means something else.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import log10
from typing import NamedTuple

import numpy as np

from themeatlas.geo.extent import Extent
from themeatlas.geo.gazetteer import Also, Form, Gazetteer
from themeatlas.geo.spotting import Span

SURE = 1.0
"""The score of a name that its state or country follows. Zero is enough to be believed."""

_FORM_COST = {Form.NAME: 0.0, Form.ALIAS: 1.3, Form.CODE: 0.0, Form.AIRPORT: 1.5}
_ALSO_COST = {Also.WORD: 0.8, Also.FIRST_NAME: 0.7, Also.SURNAME: 0.2}
_PRINT = 1.0
"""A place of 10^n people is believed while its name's Zipf frequency is under n less this."""
_RAREST = 3.0
"""Words rarer than this are no likelier to be places: most are surnames and slips."""
_LOWER_CASE_COST = 1.0


class Option(NamedTuple):
    weight: float
    place: int
    form: int


class Reading(NamedTuple):
    span: Span
    place: int
    score: float


@dataclass(frozen=True)
class Resolver:
    gazetteer: Gazetteer
    near: Extent | None = None
    shares: dict[int, float] = field(default_factory=dict)
    """For countries and regions, their part of the places that these texts surely name."""
    _known: dict[int, tuple[list[Option], float]] = field(default_factory=dict, init=False)

    def read(self, text: str, spans: list[Span], whole: bool = False) -> list[Reading]:
        """The likeliest place for each span. `whole` says that the text is meant as a place."""
        readings = [self._alone(text, span, whole) for span in spans]
        for at, (inner, outer) in enumerate(pairwise(spans)):
            if outer.start - inner.end <= 3 and (pair := self._nested(text, inner, outer, whole)):
                if readings[at].score < SURE or self._options(inner.row)[0][0].place == readings[at].place:
                    readings[at] = Reading(inner, pair[0], SURE + 1)
                readings[at + 1] = Reading(outer, pair[1], SURE + 1)
        return readings

    def taught(self, places: Iterable[int]) -> "Resolver":
        """One that leans to the countries and regions that these places lie in."""
        counts, areas = Counter(places), Counter[int]()
        for place, count in counts.items():
            areas.update(dict.fromkeys([place, *self.gazetteer.around(place)], count))
        total = counts.total() + 20  # a handful of names prove little
        return replace(self, shares={area: count / total for area, count in areas.items()})

    def _alone(self, text: str, span: Span, whole: bool) -> Reading:
        options, score = self._options(span.row)
        written, best = text[span.start : span.end], options[0]
        if best.form >= Form.CODE:
            if not (written.isupper() or whole):
                score -= 3
            elif not whole and text.isupper():
                score -= 2
        elif written.islower() and not whole and text[span.start - 1 : span.start] != "#":
            word = self.gazetteer.columns["also"][span.row] & Also.WORD.value
            score -= _LOWER_CASE_COST * (2 if word or span.words > 1 else 1)
        return Reading(span, best.place, score + span.cue)

    def _nested(self, text: str, inner: Span, outer: Span, whole: bool) -> tuple[int, int] | None:
        """The two places of "Paris, Texas", if the second name is of an area around the first."""
        gap, written = text[inner.end : outer.start], text[outer.start : outer.end]
        if gap.strip(" ,#") and not whole:
            return None
        areas = {option.place: option.form for option in self._options(outer.row)[0]}
        if not whole and text[inner.start].islower() and self._options(inner.row)[1] < -0.5:
            return None
        for option in self._options(inner.row)[0]:
            for area in self.gazetteer.around(option.place):
                if area in areas and (whole or option.form != Form.AIRPORT):
                    # "Portland OR" is a place, but neither "Portland or" nor "PORTLAND OR".
                    plain = written.isupper() and ("," in gap or not text.isupper())
                    if whole or plain or areas[area] != Form.CODE:
                        return option.place, area
        return None

    def _options(self, row: int) -> tuple[list[Option], float]:
        """The places with this spelling, the likeliest first, and the spelling's own score."""
        if row not in self._known:
            known, columns = self.gazetteer, self.gazetteer.columns
            rows = known.namesakes(row)
            pairs = zip(columns["place"][rows].tolist(), columns["form"][rows].tolist(), strict=True)
            options = [Option(self._weight(place, form), place, form) for place, form in pairs]
            options = _town_first(sorted(options, reverse=True), known)
            score = options[0].weight - _PRINT - max(float(columns["zipf"][row]), _RAREST)
            also = int(columns["also"][row])
            score -= sum(cost for flag, cost in _ALSO_COST.items() if also & flag.value)
            self._known[row] = options, score
        return self._known[row]

    def _weight(self, place: int, form: int) -> float:
        known = self.gazetteer
        weight = log10(known.population[place]) - _FORM_COST[Form(form)]
        if self.near and self.near.holds(known.lat[place], known.lon[place]):
            # The smaller the area that the posts are from, the more it says to lie in it.
            return weight + float(np.clip(log10(30_000 / max(*self.near.size_km, 1)), 0, 2.2))
        shares = [self.shares.get(area, 0) for area in known.around(place)[-2:]]
        return weight + sum(share**0.5 for share in shares) * 0.7


def _town_first(options: list[Option], known: Gazetteer) -> list[Option]:
    """ "São Paulo" is the city, not the state named after it."""
    area = options[0]
    for at, option in enumerate(options):
        if (
            option.form == area.form
            and option.weight > area.weight - 1
            and area.place in known.around(option.place)
        ):
            return [option._replace(weight=area.weight), *options[:at], *options[at + 1 :]]
    return options
