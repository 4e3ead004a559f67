"""Where posts were made, when their coordinates are missing or say too little."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from themeatlas.base import cache
from themeatlas.base.partitions import OWN, Partition, fetch, scan
from themeatlas.base.progress import Progress, part, silent
from themeatlas.base.source import Source
from themeatlas.geo.extent import Extent, bulk_of
from themeatlas.geo.fields import are_real, resolve_fields
from themeatlas.geo.gazetteer import Gazetteer, world
from themeatlas.geo.mentions import Mentions, find_places
from themeatlas.geo.piles import crowded_points, pile_km
from themeatlas.ingest.importer import Imported
from themeatlas.pipeline.columns import categories
from themeatlas.pipeline.locations import COARSE_KM, How, Locations
from themeatlas.pipeline.own_places import content_of, kilometres, own_gazetteers

if TYPE_CHECKING:
    from themeatlas.pipeline.corpus import Corpus

_PRECISION = "precision_km"
_PROFILE = re.compile("user|profile|author|account", re.IGNORECASE)
_GEOTAGGED = 0.5
"""With coordinates on this part of the posts, `auto` does not blur the map with guesses."""
_TEXT_POSTS, _TEXT_TRIAL, _TEXT_SHARE = range(200, 100_001), 1_000, 0.2
"""`auto` reads the texts of so many posts, if this part of a trial names a town."""


def locating_key(imported: Imported, source: Source) -> str:
    own = content_of(source.gazetteer), content_of(source.boundaries)
    return cache.digest(imported.digest, source.locate, *own)


def locate(
    imported: Imported, source: Source, lat: np.ndarray, lon: np.ndarray, progress: Progress
) -> Locations:
    """Coordinates come first, then the place column, then the text."""
    given = Locations.given(lat, lon)

    def compute() -> Locations:
        found = _Locator(imported, source, given, progress).locations()
        if found.approximate:
            return found
        # Millions of exact points need not be stored twice.
        return replace(Locations.given(lat[:0], lon[:0]), real=found.real)

    found = cache.cached("locations", locating_key(imported, source), Locations, compute)
    return found if found.approximate else replace(given, real=found.real)


def mentioned_places(corpus: "Corpus", progress: Progress = silent) -> Mentions:
    """Every place that the posts name. Offsets count in the text as the file has it."""

    def find() -> Mentions:
        known = own_gazetteers(corpus.source, with_codes=False)
        near = _bulk(corpus.locations)
        known += [world()] * corpus.locations.real
        return _mentions(corpus.imported, known, near, np.ones(len(corpus), bool), progress)

    return cache.cached("mentions", corpus.digest, Mentions, find)


@dataclass(frozen=True)
class _Locator:
    imported: Imported
    source: Source
    given: Locations
    progress: Progress

    def locations(self) -> Locations:
        own_gazetteers(self.source, with_codes=False)  # a bad file is refused even if unneeded
        found = self.given
        for step in self._boxes, self._piles, self._by_place, self._by_text:
            found = step(found)
        return found

    @cached_property
    def _column(self) -> tuple[list[str], np.ndarray]:
        return categories(self.imported, self.imported.roles["place"])

    @cached_property
    def _geotagged(self) -> bool:
        return bool(np.isfinite(self.given.lat).mean() >= _GEOTAGGED)

    def _boxes(self, found: Locations) -> Locations:
        if _PRECISION not in self.imported.columns:
            return found
        km = scan(self.imported.partitions, OWN + _PRECISION, lambda c: kilometres(c.to_pandas()))
        return self._blurred(found, km * np.isfinite(found.lat), How.BOX)

    def _piles(self, found: Locations) -> Locations:
        if not len(crowded := crowded_points(found.lat, found.lon)):
            return found
        column = self.imported.roles.get("place")
        # A stadium's visitors come from many places too, so profiles prove no pile.
        address = self._column[1] if column and not _PROFILE.search(column) else None
        km = pile_km(crowded, found.lat, found.lon, address)
        return self._blurred(found, km * (found.km == 0), How.PILE)

    def _blurred(self, found: Locations, km: np.ndarray, how: How) -> Locations:
        posts = np.flatnonzero(km)
        names = pa.repeat("", len(posts))
        if "place" in self.imported.roles and len(posts):
            values, codes = self._column
            names = pa.array([*values, ""]).take(codes[posts] % (len(values) + 1))
        return _with(found, posts, how, names, found.lat[posts], found.lon[posts], km[posts])

    def _by_place(self, found: Locations) -> Locations:
        wanted = self.source.locate
        if (
            "place" not in self.imported.roles
            or wanted == "coordinates"
            or not np.isnan(found.lat).any()
        ):
            return found
        known = own_gazetteers(self.source, with_codes=True)
        if wanted == "auto" and self._geotagged and not known:
            return found
        self.progress("Looking up the place names", 0)
        (values, codes), near = self._column, _bulk(found)
        for gazetteer in known:
            found = _named(found, resolve_fields(values, near, gazetteer), values, codes)
        left = np.unique(codes[np.isnan(found.lat) & (codes >= 0)])
        if not len(left) or (wanted == "auto" and self._geotagged):
            return found
        # Asking for the text as well is no reason to put invented names on real towns.
        if wanted != "place" and not are_real([values[at] for at in left], near):
            return found if self._geotagged else replace(found, real=False)
        return _named(found, resolve_fields(values, near), values, codes)

    def _by_text(self, found: Locations) -> Locations:
        if self.source.locate not in ("auto", "text"):
            return found
        lacking = np.isnan(found.lat)
        if self.source.locate == "auto" and not self._text_is_worth_reading(lacking):
            return found
        known = own_gazetteers(self.source, with_codes=False) + [world()] * found.real
        best = _mentions(self.imported, known, _bulk(found), lacking, self.progress).finest()
        return _with(found, best.post, How.TEXT, best.name, best.lat, best.lon, best.km)

    def _text_is_worth_reading(self, lacking: np.ndarray) -> bool:
        if not lacking.all():
            return False
        if self.source.gazetteer or self.source.boundaries:
            return True
        if "place" in self.imported.roles or len(lacking) not in _TEXT_POSTS:
            return False
        trial = np.arange(0, len(lacking), len(lacking) // _TEXT_TRIAL + 1)
        texts = fetch(self.imported.partitions, trial, [OWN + self.imported.roles["text"]])[0]
        return bool((find_places(texts).finest().km <= COARSE_KM).sum() >= _TEXT_SHARE * len(trial))


def _mentions(
    imported: Imported,
    known: list[Gazetteer],
    near: Extent | None,
    wanted: np.ndarray,
    progress: Progress,
) -> Mentions:
    """In the `wanted` posts. Where gazetteers know the same words, the earlier is right."""

    def within(partition: Partition, gazetteer: Gazetteer) -> Mentions:
        first, end = partition.first, partition.span.stop
        rows = np.flatnonzero(wanted[partition.span]).astype(np.int32)
        texts = partition.read(OWN + imported.roles["text"])[0].take(rows)
        found = find_places(
            texts, near, gazetteer, part(progress, first / len(wanted), end / len(wanted))
        )
        return replace(found, post=first + rows[found.post])

    return Mentions.joined(
        [within(each, gazetteer) for gazetteer in known for each in imported.partitions]
    )


def _named(found: Locations, places: Mentions, values: list[str], codes: np.ndarray) -> Locations:
    """Posts with no point yet get that of their value in the place column."""
    at = np.full(len(values) + 1, -1)
    at[places.post] = np.arange(len(places))
    posts = np.flatnonzero(np.isnan(found.lat) & (at[codes] >= 0))
    own, names = at[codes[posts]], pa.array(values, pa.string()).take(codes[posts])
    return _with(found, posts, How.PLACE, names, places.lat[own], places.lon[own], places.km[own])


def _with(
    found: Locations,
    posts: np.ndarray,
    how: How,
    names: pa.Array,
    lat: np.ndarray,
    lon: np.ndarray,
    km: np.ndarray,
) -> Locations:
    if not len(posts):
        return found
    changes = {"lat": lat, "lon": lon, "km": km, "how": how}
    columns = {name: getattr(found, name).copy() for name in changes}
    for name, values in changes.items():
        columns[name][posts] = values
    before = found.name if found.approximate else pa.repeat("", len(found.lat))
    order = np.arange(len(before))
    order[posts] = len(before) + np.arange(len(posts))
    return replace(found, name=pa.concat_arrays([before, names]).take(order), **columns)


def _bulk(found: Locations) -> Extent | None:
    """The area that the posts are known to be from, but for what their texts say."""
    sure = np.isfinite(found.lat) & (found.km <= COARSE_KM) & (found.how != How.TEXT)
    return bulk_of(found.lat[sure], found.lon[sure]) if sure.sum() >= 20 else None
