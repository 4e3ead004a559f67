"""The stages from a corpus to assigned topics. Each is cached under its own inputs alone."""

from dataclasses import dataclass, replace

import numpy as np

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.settings import Cleaning, Filter, Settings, parse_period, parse_places
from themeatlas.base.spans import kept, taken
from themeatlas.geo.fields import is_no_place
from themeatlas.ingest.roles import column_named
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.locations import How
from themeatlas.pipeline.selection import select, selection_key, why_none_pass
from themeatlas.pooling.cells import Cells, Pooled
from themeatlas.pooling.periods import Periods, make_periods
from themeatlas.pooling.places import (
    NOWHERE,
    Places,
    enclosing,
    named_places,
    no_places,
    tiled_places,
)
from themeatlas.pooling.weighting import pool
from themeatlas.text.hashtags import rarest_hashtags
from themeatlas.text.matrix import PostWords, write_post_words
from themeatlas.text.repetition import automated


@dataclass(frozen=True)
class _Flags:
    flags: np.ndarray


@dataclass(frozen=True, eq=False)
class Scope:
    """The posts that a fit is about, and the stages that depend on which those are."""

    corpus: Corpus
    posts: np.ndarray
    """The originals that pass the filter, each voice's together. Every stage keeps this order."""
    voice: np.ndarray
    key: str

    @classmethod
    def of(cls, corpus: Corpus, wanted: Filter) -> "Scope":
        posts, voice = corpus.voices.posts, corpus.voices.voice
        chosen = select(corpus, wanted) if wanted else None
        if chosen is not None:
            passing = taken(chosen, posts)
            posts, voice = kept(posts, passing), kept(voice, passing)
        if not len(posts):
            raise AtlasError(why_none_pass(corpus, wanted))
        return cls(corpus, posts, voice, selection_key(corpus, chosen))

    def of_posts(self, values: np.ndarray) -> np.ndarray:
        """From a value for each post of the corpus, one for each of these."""
        if values.dtype == bool and values.all():
            return values[: len(self.posts)]
        return taken(values, self.posts)

    def words(self, cleaning: Cleaning) -> PostWords:
        folder = cache.entry(
            "words",
            cache.digest(self.key, cleaning),
            lambda folder: write_post_words(
                self.corpus.token_sources, self.posts, cleaning, folder
            ),
        )
        return cache.load(PostWords, folder)

    def places(self, places: str, seed: int) -> Places:
        def compute() -> Places:
            method, argument = parse_places(places)
            if method == "all":
                return no_places(len(self.posts))
            marks, found = self.corpus.marks, self.corpus.locations
            lat, lon, located = map(self.of_posts, (marks.lat, marks.lon, marks.located))
            km = self.of_posts(found.km) if found.approximate else None
            if method == "boundaries":
                return self._areas(lat, lon)
            if method == "column":
                return self._column_places(argument, lat, lon, located)
            return tiled_places(method, float(argument), lat, lon, located, seed, km)

        return cache.cached("places", cache.digest(self.key, places, seed), Places, compute)

    def periods(self, period: str) -> Periods:
        def compute() -> Periods:
            marks, length = self.corpus.marks, parse_period("1d" if period == "all" else period)
            times = self.of_posts(marks.time), self.of_posts(marks.dated)
            return make_periods(*times, length, self.corpus.zone)

        return cache.cached("periods", cache.digest(self.key, period), Periods, compute)

    def pooled(
        self, settings: Settings, text: PostWords, places: Places, periods: Periods
    ) -> Pooled:
        def compute() -> Pooled:
            period = periods.post_period
            if settings.period == "all" or settings.places == "post":
                period = np.zeros(len(period), np.int32)
            # Within one author's cell there is one voice, so there each post speaks for itself.
            voice = self.posts if settings.places == "author" else self.voice
            cells = Cells(voice, self._pools(settings.places, places), period)
            return pool(text, cells, settings.weighting, self.automated(settings, text))

        inputs = replace(settings, topics="auto", model="nmf")  # neither changes the pooling
        return cache.cached("pooled", cache.digest(self.key, inputs), Pooled, compute)

    def automated(self, settings: Settings, text: PostWords) -> np.ndarray:
        """The posts that are set apart as written to a template. Only contrast sets any apart."""
        if settings.weighting != "contrast" or self.corpus.unit == "posts":
            return np.zeros(len(text), bool)
        key = cache.digest(self.key, settings.cleaning)
        return cache.cached(
            "automated", key, _Flags, lambda: _Flags(automated(text, self.voice))
        ).flags

    def _areas(self, lat: np.ndarray, lon: np.ndarray) -> Places:
        if not (areas := self.corpus.boundaries):
            raise AtlasError("Pooling by boundaries needs a GeoJSON file of them (--boundaries).")
        codes = areas.holding(lat, lon, self.corpus.locations.km[self.posts])
        return named_places(areas.names, codes, lat, lon, codes != NOWHERE)

    def _column_places(
        self, column: str, lat: np.ndarray, lon: np.ndarray, located: np.ndarray
    ) -> Places:
        """A column of states is mapped by state, though no post of it has a point of its own."""
        corpus, found = self.corpus, self.corpus.locations
        names, codes = corpus.categories(column)
        codes = codes[self.posts]
        if column_named(column, corpus.imported.columns) == corpus.roles.get("place"):
            blank = np.array([*map(is_no_place, names), True])
            codes[blank[codes]] = NOWHERE
            named = found.how[self.posts] == How.PLACE
            located = located | named
            wide = enclosing(np.where(named, codes, NOWHERE), lat, lon, found.km[self.posts])
            codes[wide] = NOWHERE
        return named_places(names, codes, lat, lon, located)

    def _pools(self, method: str, places: Places) -> np.ndarray:
        if method == "author":
            if "author" not in self.corpus.roles:
                raise AtlasError("Pooling by author needs an author column. Name one (--author).")
            return self.voice
        if method == "hashtag":
            return rarest_hashtags(self.corpus.tokens(), self.posts)
        if method == "post":
            return self.posts
        return np.zeros(len(self.posts), np.int32) if method == "all" else places.post_place
