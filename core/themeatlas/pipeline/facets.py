"""The facets that posts are searched by. Each gives every post none, one or several values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from themeatlas.base import cache
from themeatlas.base.executor import kernel
from themeatlas.base.partitions import OWN
from themeatlas.base.progress import Progress, silent
from themeatlas.base.spans import by_spans, flagged, taken
from themeatlas.geo.dates import find_dates
from themeatlas.geo.sphere import nearest_to_points, to_vectors
from themeatlas.patterns.profiles import PROFILES
from themeatlas.patterns.purposes import PURPOSES
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.authors import accounts, author_profiles
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.labels import post_purposes
from themeatlas.pipeline.locating import mentioned_places
from themeatlas.pooling.periods import in_zone
from themeatlas.text.terms import Terms


@dataclass(frozen=True, eq=False)
class Facet:
    values: Sequence
    code: np.ndarray
    """One more than a position in `values`; zero for none."""
    post: np.ndarray | None = None
    """Whose each code is, where a post can have several. Otherwise there is one for each post."""
    points: np.ndarray | None = None
    """For places: a row of latitudes, and one of longitudes."""
    strength: np.ndarray | None = None
    """For topics and purposes: how clearly each post has its own."""

    @cached_property
    def codes(self) -> dict:
        return {value: code for code, value in enumerate(self.values, 1)}

    def flags(self, chosen: Sequence, posts: int) -> np.ndarray:
        """Which posts have any of these values."""
        allowed = np.zeros(len(self.values) + 1, bool)
        allowed[[self.codes[value] for value in chosen]] = True
        only = self.code.dtype.type(allowed.argmax())
        held = self.code == only if len(chosen) == 1 else taken(allowed, self.code)
        return held if self.post is None else flagged(self.post[held], posts)

    def counts(self, among: np.ndarray) -> pd.Series:
        """How many of the flagged posts have each value."""
        among = among if self.post is None else among[self.post]
        counts = _count_among(self.code, among, len(self.values) + 1)
        return pd.Series(counts[1:], list(self.values))


@kernel
def _count_among(code: np.ndarray, among: np.ndarray, size: int) -> np.ndarray:
    """Four tallies take turns, or each post of a run with one value would wait for the last."""
    counts = np.zeros((4, size), np.int64)
    for post in range(len(code)):
        counts[post & 3, code[post]] += among[post]
    return counts.sum(axis=0)


def facet(
    atlas: Atlas, name: str, seeds: Terms | None = None, progress: Progress = silent
) -> Facet:
    """One of `FACETS`, made once for a fit. `seeds` are the user's own, for purposes."""
    corpus = atlas.corpus
    makers: dict[str, Callable[[], Facet]] = {
        "topic": lambda: _topics(atlas),
        "purpose": lambda: _purposes(corpus, seeds, progress),
        "profile": lambda: _profiles(atlas),
        "place": lambda: _places(atlas),
        "period": lambda: _periods(atlas),
        "mentioned_place": lambda: _mentioned_places(corpus, progress),
        "mentioned_day": lambda: _mentioned_days(corpus, progress),
    }
    own = repr(seeds or {}) if name == "purpose" else ""
    return atlas.fitted.derived(("facet", name, own), makers[name])


def _single(values: Sequence, position: np.ndarray, points: np.ndarray | None = None) -> Facet:
    return Facet(values, (position + 1).astype(np.min_scalar_type(len(values))), points=points)


def _several(
    values: Sequence, post: np.ndarray, position: np.ndarray, points: np.ndarray | None = None
) -> Facet:
    """A post that names a place twice counts once."""
    codes = len(values) + 1
    post, code = np.divmod(np.unique(post.astype(np.int64) * codes + position + 1), codes)
    return Facet(values, code.astype(np.int32), post.astype(np.int32), points)


def _topics(atlas: Atlas) -> Facet:
    """A copy has the topic of its original."""
    tally, original = atlas.fitted, atlas.corpus.voices.original
    posts, ids = atlas.scope.posts[tally.row], range(len(atlas.topics))
    topic = np.full(len(original), -1, np.int16)
    topic[posts] = tally.topic
    typicality = np.zeros(len(original), np.float32)
    typicality[posts] = tally.typicality
    main = replace(_single(ids, topic[original]), strength=typicality)
    if not tally.followed:
        return main
    own = {
        number: np.flatnonzero(flagged(posts[flags], len(original))[original])
        for number, flags in tally.followed.items()
    }
    themed = np.flatnonzero(main.code)
    codes = [np.full(len(held), number + 1, main.code.dtype) for number, held in own.items()]
    post = np.concatenate([themed, *own.values()], dtype=np.int32)
    return replace(main, code=np.concatenate([main.code[themed], *codes]), post=post)


def _purposes(corpus: Corpus, seeds: Terms | None, progress: Progress) -> Facet:
    found = post_purposes(corpus, seeds, progress)
    return replace(_single(PURPOSES, found.purpose), strength=found.strength)


def _profiles(atlas: Atlas) -> Facet:
    if "author" not in atlas.corpus.roles:
        return _single((), np.full(len(atlas.corpus), -1))
    profile = np.append(author_profiles(atlas)["profile"].cat.codes, np.int8(-1))
    return _single(PROFILES, profile[accounts(atlas.corpus).post_author])


def _places(atlas: Atlas) -> Facet:
    """The fit places only originals. A copy goes by its own column, or to the nearest place."""
    places, corpus, marks = atlas.places, atlas.corpus, atlas.corpus.marks
    place = np.full(len(corpus), -1, np.int32)
    mapped = np.flatnonzero(np.isfinite(places.lat))
    copies = np.flatnonzero(marks.located & ~flagged(corpus.voices.posts, len(corpus)))
    if len(mapped) and len(copies):
        centres = to_vectors(places.lat[mapped], places.lon[mapped])
        place[copies] = mapped[nearest_to_points(marks.lat[copies], marks.lon[copies], centres)]
    elif "place" in corpus.roles:
        names, value = corpus.categories(corpus.roles["place"])
        place = np.append(pd.Index(places.names).get_indexer(names), -1)[value]
    place[atlas.scope.posts] = places.post_place
    return _single(places.names, place, np.array([places.lat, places.lon]))


def _periods(atlas: Atlas) -> Facet:
    periods, marks = atlas.periods, atlas.corpus.marks

    def period(time: np.ndarray) -> np.ndarray:
        found = periods.edges.searchsorted(time, "right") - 1
        return np.where(found < len(periods), found, -1).astype(np.int32)

    return _single(range(len(periods)), by_spans(period, marks.time))


def _mentioned_places(corpus: Corpus, progress: Progress) -> Facet:
    found = mentioned_places(corpus, progress)
    said = pd.DataFrame({"name": found.name.to_pandas(), "lat": found.lat, "lon": found.lon})
    groups = said.groupby(["name", "lat", "lon"])
    places = groups.size().index.to_frame(index=False)
    namesakes = places["name"].duplicated(keep=False)
    names = [
        "{} ({:.2f}, {:.2f})".format(*place) if shared else place[0]
        for place, shared in zip(places.itertuples(index=False), namesakes, strict=True)
    ]
    points = places[["lat", "lon"]].to_numpy(float).T
    return _several(names, found.post, groups.ngroup().to_numpy(), points)


@dataclass(frozen=True)
class _Dates:
    post: np.ndarray
    time: np.ndarray


def _mentioned_days(corpus: Corpus, progress: Progress) -> Facet:
    def find() -> _Dates:
        posts, times = [], []
        for part in corpus.imported.partitions:
            progress("Reading the dates in the posts", part.first / len(corpus))
            texts = part.read(OWN + corpus.roles["text"])[0].combine_chunks()
            posted = corpus.marks.time[part.span]
            found = find_dates(texts, posted, corpus.zone)
            posts.append(found.post + part.first)
            times.append(found.time)
        return _Dates(np.concatenate(posts), np.concatenate(times))

    found = cache.cached("dates", cache.digest(corpus.imported.digest, corpus.zone), _Dates, find)
    clock = in_zone(found.time, corpus.zone).tz_localize(None).to_numpy()
    days, day = np.unique(clock.astype("datetime64[D]"), return_inverse=True)
    return _several(days.astype(str).tolist(), found.post, day)
