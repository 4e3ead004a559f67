"""Which of the places with one name is meant, and whether a place is meant at all.

Scores are powers of ten. A name is as common in print as its place is populous, so a word far
commoner than that ("Nice", "Reading") mostly means something else.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import log10
from typing import NamedTuple

import numpy as np

from themeatlas.geo.extent import Extent
from themeatlas.geo.gazetteer import Also, Form, Gazetteer
from themeatlas.geo.sphere import distance_km
from themeatlas.geo.spotting import Span, is_shouted

SURE = 1.0
"""The score of a name that its state or country follows. Zero is enough to be believed."""

_FORM_COST = {Form.NAME: 0.0, Form.ALIAS: 1.3, Form.CODE: 0.0, Form.AIRPORT: 1.5}
_OTHER_SCRIPT, _NATIVE_COST = re.compile("[^\x00-\u024f\u1e00-\u1eff]"), 0.6
"""GeoNames lists 仙台 as an alias of Sendai, but to those who write so it is the name."""
_ALSO_COST = {Also.WORD: 0.8, Also.FIRST_NAME: 0.7, Also.SURNAME: 0.2}
_PRINT = 1.4
"""A place of 10^n people is believed while its name's Zipf frequency is under n less this."""
_RAREST = 3.0
"""Words rarer than this are no likelier to be places: most are surnames and slips."""
_FAMOUS, _FAME = 500_000, 0.6
"""Large cities and countries are in print more than even their populations explain."""
_LOWER_CASE_COST = 1.0
_SLANG_LETTERS = 3
"""In lower case, a name this short is mostly something else: "imo", "soo"."""
_OFTEN, _FAMILIAR = 3, 1.0
_CODE_COST = 1.2
"""Of a state's or airport's code on its own, as most short words in capitals are neither."""
_TOSS_UP, _TOSS_UP_COST = 0.8, 1.5
"""A namesake that weighs this nearly as much makes a name in running text this much less sure."""
_DISTANT_KM = 100
_BEST_ALONE = 1.8
"""However famous the place, the next word can overrule it: "Oxford Street"."""


class Option(NamedTuple):
    weight: float
    place: int
    form: int


class Spelling(NamedTuple):
    options: list[Option]
    """The places that are spelled so, the likeliest first."""
    score: float
    toss_up: bool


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
    familiar: set[int] = field(default_factory=set)
    """Places that they surely name again and again."""
    _known: dict[int, Spelling] = field(default_factory=dict, init=False)

    def read(self, text: str, spans: list[Span], whole: bool = False) -> list[Reading]:
        """The likeliest place for each span. `whole` says that the text is meant as a place."""
        readings = [self._alone(text, span, whole) for span in spans]
        for at, (inner, outer) in enumerate(pairwise(spans)):
            if outer.start - inner.end <= 3 and (pair := self._nested(text, inner, outer, whole)):
                if (
                    readings[at].score < SURE
                    or self._spelling(inner.row).options[0].place == readings[at].place
                ):
                    readings[at] = Reading(inner, pair[0], SURE + 1)
                readings[at + 1] = Reading(outer, pair[1], SURE + 1)
        return readings

    def taught(self, places: Iterable[int]) -> "Resolver":
        """One that leans to the countries and regions that these places lie in."""
        counts, areas = Counter(places), Counter[int]()
        for place, count in counts.items():
            areas.update(dict.fromkeys([place, *self.gazetteer.around(place)], count))
        total = counts.total() + 20  # a handful of names prove little
        shares = {area: count / total for area, count in areas.items()}
        return replace(self, shares=shares, familiar={p for p, n in counts.items() if n >= _OFTEN})

    def _alone(self, text: str, span: Span, whole: bool) -> Reading:
        options, score, toss_up = self._spelling(span.row)
        written, best = text[span.start : span.end], options[0]
        if toss_up and not whole:
            score -= _TOSS_UP_COST
        if best.form == Form.ALIAS and _OTHER_SCRIPT.match(written):
            score += _FORM_COST[Form.ALIAS] - _NATIVE_COST
        if best.form >= Form.CODE:
            score = min(score, _BEST_ALONE)
            if not (written.isupper() or whole):
                score -= 3
            elif not whole and is_shouted(text):
                score -= 2
            elif not whole and self.gazetteer.within[best.place] >= 0:
                score = min(score, 0.3) - _CODE_COST
        elif written.islower() and not whole and text[span.start - 1 : span.start] != "#":
            word = self.gazetteer.columns["also"][span.row] & Also.WORD.value
            doubted = word or span.words > 1 or len(written) <= _SLANG_LETTERS
            score -= _LOWER_CASE_COST * (2 if doubted else 1)
        return Reading(span, best.place, min(score, _BEST_ALONE) + span.cue)

    def _nested(self, text: str, inner: Span, outer: Span, whole: bool) -> tuple[int, int] | None:
        """The two places of "Paris, Texas", if the second name is of an area around the first."""
        gap, written = text[inner.end : outer.start], text[outer.start : outer.end]
        if gap.strip(" ,#") and not whole:
            return None
        if not whole and text[inner.start].islower() and self._spelling(inner.row).score < -0.5:
            return None
        areas = {option.place: option.form for option in self._spelling(outer.row).options}
        for option in self._spelling(inner.row).options:
            for area in self.gazetteer.around(option.place):
                if area in areas and (whole or option.form < Form.CODE):
                    # "Portland OR" is a place, but neither "Portland or" nor "PORTLAND OR".
                    plain = written.isupper() and ("," in gap or not is_shouted(text))
                    if whole or plain or areas[area] != Form.CODE:
                        return option.place, area
        return None

    def _spelling(self, row: int) -> Spelling:
        if row not in self._known:
            known, columns = self.gazetteer, self.gazetteer.columns
            rows = known.namesakes(row)
            pairs = zip(
                columns["place"][rows].tolist(), columns["form"][rows].tolist(), strict=True
            )
            options = [Option(self._weight(place, form), place, form) for place, form in pairs]
            options = _town_first(sorted(options, reverse=True), known)
            score = options[0].weight - _PRINT - max(float(columns["zipf"][row]), _RAREST)
            score += _FAMILIAR * (options[0].place in self.familiar)
            also = int(columns["also"][row])
            if known.population[options[0].place] >= _FAMOUS and not also & Also.WORD:
                score += _FAME
            score -= sum(cost for flag, cost in _ALSO_COST.items() if also & flag.value)
            self._known[row] = Spelling(options, score, self._is_toss_up(options))
        return self._known[row]

    def _is_toss_up(self, options: list[Option]) -> bool:
        """Whether a distant namesake is about as likely, as with any "Boone County"."""
        known, (weight, best, _) = self.gazetteer, options[0]
        rivals = [each.place for each in options[1:] if each.weight > weight - _TOSS_UP]
        if not rivals:
            return False
        away = distance_km(known.lat[rivals], known.lon[rivals], known.lat[best], known.lon[best])
        return bool((away > known.km[rivals] + known.km[best] + _DISTANT_KM).any())

    def _weight(self, place: int, form: int) -> float:
        known = self.gazetteer
        weight = log10(known.population[place]) - _FORM_COST[Form(form)]
        if self.near and self.near.holds(known.lat[place], known.lon[place]):
            # The smaller the area that the posts are from, the more it says to lie in it.
            return weight + float(np.clip(log10(30_000 / max(*self.near.size_km, 1)), 0, 2.2))
        shares = [self.shares.get(area, 0) for area in known.around(place)[-2:]]
        return weight + sum(share**0.5 for share in shares) * 0.7


def _town_first(options: list[Option], known: Gazetteer) -> list[Option]:
    """ "São Paulo" is the city, not the state named after it. A country keeps its name."""
    area = options[0]
    for at, option in enumerate(options):
        if (
            option.form == area.form
            and option.weight > area.weight - 1
            and area.place in known.around(option.place)[:-1]
        ):
            return [option._replace(weight=area.weight), *options[:at], *options[at + 1 :]]
    return options
