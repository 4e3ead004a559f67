"""What `auto` stands for. The data's extent gives candidates, and held-out evidence picks one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from themeatlas.base import cache
from themeatlas.base.settings import UNMAPPED, Settings, parse_period
from themeatlas.base.spans import by_spans, flagged, kept
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.locations import How
from themeatlas.pipeline.stages import Scope
from themeatlas.pooling.heldout import HeldOut, held_out
from themeatlas.pooling.periods import make_periods
from themeatlas.pooling.tilings import make_tiling
from themeatlas.text.matrix import PostWords

PERIODS = ("10m", "30m", "1h", "3h", "6h", "12h", "1d", "1w", "4w", "13w", "52w")
_PLACE_COUNTS = (4, 8, 16, 32, 64, 128, 256)
_POSTS_A_PLACE, _POSTS_A_PERIOD = 1_000, 20
_LISTED_PLACES = 100
_SAMPLE = 250_000
_NEARLY = 0.7
"""The finest candidate wins among those that predict this nearly as well as the best."""
_NOTHING = 10.0
_WORDS_A_TOPIC = 6


@dataclass(frozen=True)
class Reason:
    """Why a setting was chosen."""

    setting: str
    chosen: str
    gains: Mapping[str, float]
    """Each candidate's held-out gain; empty if the choice rests on the data's size alone."""
    confirmed: int = 0
    """How many words stood out in the same cell for both halves of the voices."""


@dataclass(frozen=True)
class Choice:
    settings: Settings
    """With no `auto` left in them."""
    map_places: str
    """Maps and timelines need places and periods, however the posts are pooled."""
    timeline_period: str
    reasons: tuple[Reason, ...]


def choose(asked: Settings, scope: Scope) -> Choice:
    trials = _Trials(scope, asked)
    reasons = {
        name: getattr(trials, name)
        for name in ("places", "period", "topics")
        if getattr(asked, name) == "auto"
    }
    weighting = "tfidf" if asked.places == "post" else "contrast"
    settings = replace(
        asked,
        weighting=weighting if asked.weighting == "auto" else asked.weighting,
        **{name: reason.chosen for name, reason in reasons.items()},
    )
    places = trials.places.chosen if asked.places in UNMAPPED else settings.places
    period = trials.period.chosen if asked.period == "all" else settings.period
    return Choice(settings, places, period, tuple(reasons.values()))


def pooling_methods(corpus: Corpus) -> dict[str, str]:
    """Each way of pooling that this corpus allows, with a size to start from."""
    methods = {"auto": "auto"}
    if corpus.extent:
        km = float(f"{np.clip(max(corpus.extent.size_km) / 30, 0.1, 1000):.1g}")
        # An H3 cell of resolution 0 is about 2,000 km across, and each step divides its area by 7.
        resolution = int(np.clip(np.log(2000 / km) / np.log(7**0.5), 0, 11))
        methods |= {
            "kmeans": "kmeans:50",
            "grid": "grid:8",
            "km": f"km:{km:g}",
            "h3": f"h3:{resolution}",
        }
    if corpus.boundaries:
        methods["boundaries"] = "boundaries"
    if corpus.other_columns:
        methods["column"] = f"column:{corpus.roles.get('place', corpus.other_columns[-1])}"
    return methods | {m: m for m in UNMAPPED if m != "author" or "author" in corpus.roles}


@dataclass(frozen=True)
class _Trials:
    scope: Scope
    asked: Settings

    @cached_property
    def places(self) -> Reason:
        """The user's areas, or coordinates if many posts have them, or a column of places."""
        corpus, posts = self.scope.corpus, self.scope.posts
        if corpus.boundaries and len(self.scope.places("boundaries", self.asked.seed)) > 1:
            return Reason("places", "boundaries", {})
        located = np.count_nonzero(self.scope.of_posts(corpus.marks.located))
        few = located < len(posts) / 10
        if "place" in corpus.roles and (few or (corpus.locations.how == How.PLACE).mean() > 0.5):
            column = corpus.roles["place"]
            # A short list of names is someone's division of the ground; a long one is free text.
            if 1 < len(corpus.categories(column)[0]) <= (5_000 if few else _LISTED_PLACES):
                return Reason("places", f"column:{column}", {})
        if not located:
            return Reason("places", "all", {})
        most = max(located / _POSTS_A_PLACE, np.clip(located / 100, 4, 16))
        counts = [k for k in _PLACE_COUNTS if k <= most]
        return self._best("places", [f"kmeans:{k}" for k in counts], self._post_places)

    @cached_property
    def period(self) -> Reason:
        marks, posts = self.scope.corpus.marks, self.scope.posts
        times = kept(marks.time, marks.dated & flagged(posts, len(marks.time)))
        if not len(times):
            return Reason("period", "all", {})
        span, fitting = np.ptp(times), list[str]()
        for period in PERIODS:
            length = parse_period(period).total_seconds()
            # Over many days, periods under a day mostly find the time of day.
            most = min(40 if length < 86_400 else 1_000, max(len(times) / _POSTS_A_PERIOD, 8))
            if span / length <= most and (span / length >= 5 or not fitting):
                fitting.insert(0, period)
        return self._best("period", fitting or [PERIODS[-1]], self._post_periods)

    @cached_property
    def topics(self) -> Reason:
        """A topic for every few confirmed words, and some for talk that stands out nowhere."""
        confirmed = self.places.confirmed + self.period.confirmed
        common = np.clip(np.sqrt(len(self.scope.posts)) / 3, 3, 24)
        count = min(
            common + confirmed / _WORDS_A_TOPIC, 70 if len(self.scope.posts) <= _SAMPLE else 100
        )
        return Reason("topics", str(int(count)), {}, confirmed)

    def _best(
        self, setting: str, candidates: list[str], cells: Callable[[str], np.ndarray]
    ) -> Reason:
        """`candidates` run from the coarsest to the finest."""

        def compute() -> Reason:
            tried: dict[str, HeldOut] = {
                each: held_out(*self._sampled, cells(each)) for each in candidates
            }
            gains = {each: round(found.gain, 1) for each, found in tried.items()}
            best = max(gains.values())
            good = [each for each in candidates if gains[each] >= _NEARLY * best]
            chosen = good[-1] if best > _NOTHING else candidates[len(candidates) // 2]
            confirmed = frozenset[int]().union(*(found.confirmed for found in tried.values()))
            return Reason(setting, chosen, gains if best > _NOTHING else {}, len(confirmed))

        key = cache.digest(self.scope.key, setting, self.asked.cleaning, self.asked.seed)
        return cache.cached("auto", key, Reason, compute)

    @cached_property
    def _sample(self) -> np.ndarray:
        """Rows of the fit: whole voices, odd and even alike."""
        step = len(self.scope.posts) // _SAMPLE + 1
        drawn = by_spans(lambda voice: voice // 2 % step == 0, self.scope.voice)
        return np.flatnonzero(drawn).astype(np.int32)

    @cached_property
    def _sampled(self) -> tuple[PostWords, np.ndarray, np.ndarray]:
        """The sample's words, its voices, and its rows among those."""
        text, rows = self.scope.words(self.asked.cleaning), self._sample
        return text.take(rows), self.scope.voice[rows], np.arange(len(rows), dtype=np.int32)

    def _post_places(self, places: str) -> np.ndarray:
        marks, posts = self.scope.corpus.marks, self.scope.posts[self._sample]
        located, place = marks.located[posts], np.full(len(posts), -1, np.int32)
        if located.any():
            points = marks.lat[posts[located]], marks.lon[posts[located]]
            k = int(places.removeprefix("kmeans:"))
            place[located] = make_tiling("kmeans", k, *points, self.asked.seed).keys(*points)
        return place

    def _post_periods(self, period: str) -> np.ndarray:
        corpus, posts = self.scope.corpus, self.scope.posts[self._sample]
        times = corpus.marks.time[posts], corpus.marks.dated[posts]
        return make_periods(*times, parse_period(period), corpus.zone).post_period
