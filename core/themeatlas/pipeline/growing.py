"""A fit takes in later posts without being fitted again. Its words, places and topics stay."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from themeatlas.base import cache
from themeatlas.base.partitions import OWN, fetch
from themeatlas.base.settings import parse_places
from themeatlas.base.spans import flagged
from themeatlas.geo.spots import spot_keys
from themeatlas.models.assignment import Posts, assign
from themeatlas.models.topics import Topics
from themeatlas.patterns.tally import Tally
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus, Voices
from themeatlas.pipeline.resuming import numbered
from themeatlas.pipeline.selection import select
from themeatlas.pipeline.stages import Scope
from themeatlas.pooling.periods import make_periods
from themeatlas.pooling.places import NOWHERE, nearest_places
from themeatlas.text.copies import find_originals
from themeatlas.text.later import in_vocabulary, with_rows
from themeatlas.text.reading import Reading, learn_reading
from themeatlas.text.sample import rows_of
from themeatlas.text.tokens import author_hashes


@dataclass(frozen=True, eq=False)
class Grower:
    """A fit, with what it needs to know of its own posts in order to take in more."""

    settled: Atlas

    def extended(self, corpus: Corpus) -> Atlas:
        """The fit on a corpus that starts with its own. Nothing is written to the cache."""
        fit = self.settled
        if len(corpus) == len(fit.corpus):
            return fit
        corpus, posts, voice = self._with_voices(corpus)
        if fit.asked.scope:
            passing = select(corpus, fit.asked.scope)[posts]
            posts, voice = posts[passing], voice[passing]
        at = fit.scope.voice.searchsorted(voice, "right")  # each voice's posts stay together

        def merged(old: np.ndarray, new: np.ndarray | int) -> np.ndarray:
            return np.insert(old, at, new)

        key = cache.digest(corpus.digest, fit.scope.key)
        scope = Scope(corpus, merged(fit.scope.posts, posts), merged(fit.scope.voice, voice), key)
        rows = self.reading.rows(rows_of(corpus.tokens(), posts))
        stems = self.reading.stems if fit.settings.stem else None
        text = with_rows(fit.text, at, *in_vocabulary(rows, fit.text.vocabulary, stems))
        post_place = merged(fit.places.post_place, self._places(corpus, posts))
        times = corpus.marks.time[scope.posts], corpus.marks.dated[scope.posts]
        periods = make_periods(*times, timedelta(seconds=fit.periods.seconds), corpus.zone)

        cells = post_place, periods.post_period
        automated = merged(self._automated, np.isin(voice, self.automated_voices))
        found = assign(Posts(text, *cells, automated), self._topics, at + np.arange(len(at)))
        tally = Tally(
            np.arange(len(text), dtype=np.int32),
            scope.voice,
            merged(fit.fitted.topic, found.topic),
            *cells,
            text.lengths,
            merged(fit.fitted.typicality, found.typicality),
        )
        # A hotspot names its periods by number, which a late post may have shifted.
        shifted = len(fit.periods) and fit.periods.edges[0] != periods.edges[0]
        topics = [topic.untested() if shifted else topic for topic in fit.topics]
        places = replace(fit.places, post_place=post_place)
        grown = replace(fit, scope=scope, text=text, places=places, periods=periods, grown_from=fit)
        return grown.with_topics(topics, tally)

    def prepare(self) -> None:
        """Do now whatever reads every post, so that no arrival has to wait for it."""
        _ = self.reading, self.automated_voices, self._speakers.index.is_unique

    def _with_voices(self, corpus: Corpus) -> tuple[Corpus, np.ndarray, np.ndarray]:
        """The corpus with its voices, and the later posts that count with theirs, by voice."""
        first, known = self.settled.corpus, self.settled.corpus.voices
        original = _with_later_originals(corpus, known.original)
        later = np.arange(len(first), len(corpus), dtype=np.int32)
        keys = self._speaker_keys(corpus, later)[counted := original[later] == later]
        posts = later[counted]
        voice = np.append(self._speakers, -1)[self._speakers.index.get_indexer(keys)]
        keys = np.where(keys == 0, posts.astype(np.uint64), keys)  # nameless posts speak alone
        voice[voice < 0] = known.voice[-1] + 1 + pd.factorize(keys[voice < 0])[0]
        order = np.argsort(voice, kind="stable")
        posts, voice = posts[order], voice[order].astype(np.int32)
        at = known.voice.searchsorted(voice, "right")
        voices = Voices(
            original, np.insert(known.posts, at, posts), np.insert(known.voice, at, voice)
        )
        # Its posts stand in another order than if it were read afresh, so it shares no results.
        digest = cache.digest(corpus.digest, first.digest)
        corpus = replace(
            corpus,
            source=replace(corpus.source, timezone=first.zone),
            imported=replace(corpus.imported, digest=digest),
            digest=digest,
            known_voices=voices,
        )
        return corpus, posts, voice

    def _speaker_keys(self, corpus: Corpus, posts: np.ndarray) -> np.ndarray:
        """Equal for the posts of one voice; zero where there is none."""
        if (unit := self.settled.unit) == "people":
            column = OWN + corpus.roles["author"]
            return author_hashes(fetch(corpus.imported.partitions, posts, [column])[0])
        exact = (corpus.locations.km[posts] == 0) & (unit == "sources")
        lat = np.where(exact, corpus.marks.lat[posts], np.nan)
        return spot_keys(lat, corpus.marks.lon[posts], among=len(corpus))

    def _places(self, corpus: Corpus, posts: np.ndarray) -> np.ndarray:
        """A post that is in none of the fit's places has to wait for the next fit."""
        places, (method, column) = self.settled.places, parse_places(self.settled.settings.places)
        lat, lon, km = corpus.marks.lat[posts], corpus.marks.lon[posts], corpus.locations.km[posts]
        if method == "column":
            names, codes = corpus.categories(column)
        elif method == "boundaries" and corpus.boundaries:
            names, codes = list(corpus.boundaries.names), corpus.boundaries.holding(lat, lon, km)
        else:
            return nearest_places(places, lat, lon, km)
        number = {name.lower(): place for place, name in enumerate(places.names)}
        found = np.array([*(number.get(name.lower(), NOWHERE) for name in names), NOWHERE])
        return found[codes[posts] if method == "column" else codes]

    @cached_property
    def _speakers(self) -> pd.Series:
        """Each voice's number, by its key."""
        corpus = self.settled.corpus
        heads = np.flatnonzero(np.diff(corpus.voices.voice, prepend=-1))
        keys = self._speaker_keys(corpus, corpus.voices.posts[heads])
        named = (keys != 0) & ~pd.Index(keys).duplicated(keep=False)
        return pd.Series(corpus.voices.voice[heads[named]], keys[named])

    @cached_property
    def reading(self) -> Reading:
        corpus = self.settled.corpus
        counted = flagged(self.settled.scope.posts, len(corpus))
        masks = np.split(counted, [part.first for part in corpus.imported.partitions[1:]])
        return learn_reading(corpus.token_sources, masks, self.settled.settings.cleaning)

    @cached_property
    def _automated(self) -> np.ndarray:
        return self.settled.scope.automated(self.settled.settings, self.settled.text)

    @cached_property
    def automated_voices(self) -> np.ndarray:
        return np.unique(self.settled.scope.voice[self._automated])

    @cached_property
    def _topics(self) -> Topics:
        return numbered(self.settled.topics, self.settled.text)


def _with_later_originals(corpus: Corpus, known: np.ndarray) -> np.ndarray:
    """Every post's original. Of two copies the one that came first counts, so `known` stands."""
    fingerprint, opening, repost = (
        np.concatenate([getattr(each, name) for each in corpus.tokens()])
        for name in ("fingerprint", "opening", "repost")
    )
    later = np.s_[len(known) :]
    related = pd.Index(fingerprint).isin(fingerprint[later])
    if len(cut := opening[later][repost[later] & (opening[later] != 0)]):
        related |= pd.Index(opening).isin(cut)
    posts = np.flatnonzero(related)
    length = corpus.lengths()[posts]
    found = find_originals(fingerprint[posts], opening[posts], repost[posts], length, posts)
    original = np.append(known, posts[found[posts >= len(known)]].astype(np.int32))
    original[later] = original[original[later]]
    return original
