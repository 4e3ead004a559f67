"""The posts that a filter lets through."""

from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.partitions import OWN, scan
from themeatlas.base.settings import Filter
from themeatlas.base.strings import any_phrase
from themeatlas.geo.sphere import distance_km, nearest_to_points
from themeatlas.geo.towns import towns, towns_in
from themeatlas.ingest.roles import column_named
from themeatlas.ingest.times import from_wall_clock
from themeatlas.pipeline.corpus import Corpus


def select(corpus: Corpus, wanted: Filter) -> np.ndarray:
    """A flag for each post."""
    marks, partitions = corpus.marks, corpus.imported.partitions
    chosen = np.ones(len(corpus), bool)
    if wanted.first_day:
        chosen &= marks.dated & (marks.time >= _midnight(wanted.first_day, corpus.zone))
    if wanted.last_day == date.max:  # it has no next midnight
        chosen &= marks.dated
    elif wanted.last_day:
        chosen &= marks.dated & (
            marks.time < _midnight(wanted.last_day + timedelta(1), corpus.zone)
        )
    if wanted.last_hours:
        chosen &= marks.dated & (marks.time > corpus.latest - 3600 * wanted.last_hours)
    if area := wanted.area:
        if not (abs(area.lat) <= 90 and abs(area.lon) <= 360 and area.km >= 0):
            raise AtlasError(
                "An area needs a latitude from -90 to 90, then a longitude, then a radius in km."
            )
        chosen &= (
            distance_km(marks.lat, marks.lon, np.float32(area.lat), np.float32(area.lon)) <= area.km
        )
    if wanted.keywords:
        pattern = any_phrase(wanted.keywords)
        chosen &= scan(
            partitions,
            OWN + corpus.roles["text"],
            lambda text: pc.match_substring_regex(text, pattern).to_numpy(),
        )
    for column, values in wanted.columns:
        chosen &= _is_among(corpus, column, values)
    return chosen


def selection_key(corpus: Corpus, chosen: np.ndarray | None) -> str:
    """A key for the flagged posts, or for all. A filter is none: its last hours move on."""
    flags = None if chosen is None else xxhash.xxh3_64_intdigest(np.packbits(chosen).tobytes())
    return cache.digest(corpus.digest, corpus.zone, flags)


def why_none_pass(corpus: Corpus, wanted: Filter) -> str:
    """What to do about a filter that leaves nothing. Widening does not always help."""
    if wanted.area and not np.isfinite(corpus.marks.lat).any():
        return "No post has coordinates, so none lies in that area. Clear the area."
    if (wanted.first_day or wanted.last_day or wanted.last_hours) and not corpus.marks.dated.any():
        return "No post has a time, so none falls on those days. Clear the days."
    return "No posts pass the filter. Widen it or clear it."


@lru_cache(maxsize=8)
def areas(corpus: Corpus) -> dict[str, tuple[float, float]]:
    """The latitude and longitude of the towns that have posts nearby, those with most first."""
    if not corpus.extent or not len(around := towns_in(corpus.extent.padded(0.2), 20_000)):
        return {}
    marks, known = corpus.marks, towns()
    posts = np.flatnonzero(marks.located)
    posts = posts[:: len(posts) // 5_000 + 1]
    nearby = np.bincount(
        nearest_to_points(marks.lat[posts], marks.lon[posts], known.vectors[:, around]),
        minlength=len(around),
    )
    # Large towns are offered too, though their posts lie nearer to one of their districts.
    order = np.argsort(-nearby, kind="stable")
    chosen = around[order[(nearby[order] > 0) | (order < 100)]]
    found: dict[str, tuple[float, float]] = {}
    for town, name in zip(chosen, known.name.take(chosen).to_pylist(), strict=True):
        point = float(known.lat[town]), float(known.lon[town])
        found["{} ({:.1f}, {:.1f})".format(name, *point) if name in found else name] = point
    return found


def _is_among(corpus: Corpus, column: str, values: tuple[str, ...]) -> np.ndarray:
    def folded(strings: pa.Array) -> pa.Array:
        return pc.utf8_lower(pc.utf8_trim_whitespace(strings))

    allowed = folded(pa.array(values, pa.string()))
    name = OWN + column_named(column, corpus.imported.columns)
    return scan(
        corpus.imported.partitions, name, lambda cells: pc.is_in(folded(cells), allowed).to_numpy()
    )


def _midnight(day: date, zone: str) -> int:
    return from_wall_clock(np.array([day], "datetime64[s]"), zone)[0]
