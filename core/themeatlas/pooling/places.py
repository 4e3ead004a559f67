"""The places that posts are grouped into, with their names and positions."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import distribute
from themeatlas.base.groups import compact
from themeatlas.base.spans import by_spans, histogram, joined, kept, spans, spread, taken
from themeatlas.geo.sphere import (
    distance_km,
    nearest_to_points,
    to_degrees,
    to_vectors,
    vector_sums,
)
from themeatlas.geo.towns import name_places
from themeatlas.pooling.tilings import Tiling, make_tiling

MAX_PLACES = 50_000
_SAMPLE = 50_000
_WIDE, _REACH_KM = 4, 50
_RINGS = pa.list_(pa.list_(pa.float64()))
NOWHERE = -1
"""The place, period or pool of a post that has none."""


@dataclass(frozen=True)
class Places:
    """Places that hold at least one post, the busiest first."""

    names: tuple[str, ...]
    lat: np.ndarray
    """The middle of a place's posts; NaN if none has coordinates."""
    lon: np.ndarray
    radius_km: np.ndarray
    """How far its posts typically lie from that middle."""
    outlines: pa.Array
    """Each place's ring of [lon, lat] corners; empty where places have no set shape."""
    post_place: np.ndarray

    def __len__(self) -> int:
        return len(self.names)


def tiled_places(
    method: str,
    size: float,
    lat: np.ndarray,
    lon: np.ndarray,
    located: np.ndarray,
    seed: int,
    km: np.ndarray | None = None,
) -> Places:
    """Places from a grid, hexagons or k-means over the `located` posts.

    A post that may be more `km` off than its tile is wide gets no place. Otherwise all who gave
    only a city's name would crowd the tile at its centre, and make a hotspot of it.
    """
    if not located.any():
        return no_places(len(lat))
    points = kept(lat, located), kept(lon, located)
    tiling = make_tiling(method, size, *points, seed)
    tiles = joined(distribute(partial(_tiles, tiling, *points), spans(len(points[0]))))
    if km is not None:
        fitting = by_spans(lambda a, b: a <= tiling.widths_km(b), kept(km, located), tiles)
        located = spread(fitting, located, False)
        tiles, points = kept(tiles, fitting), (kept(lat, located), kept(lon, located))
        if not located.any():
            return no_places(len(lat))
    keys, post_place = _busiest_first(tiles, located)
    centres = _centres(*points, kept(post_place, located), len(keys))
    outlines = pa.array([ring.tolist() for ring in tiling.outlines(keys)], _RINGS)
    return Places(tuple(name_places(*centres)), *centres, outlines, post_place)


def named_places(
    names: list[str], codes: np.ndarray, lat: np.ndarray, lon: np.ndarray, located: np.ndarray
) -> Places:
    """Places from a column: `codes` gives each post's position in `names`, or `NOWHERE`."""
    named = codes != NOWHERE
    keys, post_place = _busiest_first(kept(codes, named), named)
    located = located & named
    lat, lon, place = (kept(each, located) for each in (lat, lon, post_place))
    centres = _centres(lat, lon, place, len(keys))
    return Places(tuple(names[key] for key in keys), *centres, pa.array([], _RINGS), post_place)


def nearest_places(places: Places, lat: np.ndarray, lon: np.ndarray, km: np.ndarray) -> np.ndarray:
    """The tile or cluster of each later post, or `NOWHERE` if it is far from all, or too vague."""
    found, known = np.full(len(lat), NOWHERE, np.int32), np.flatnonzero(np.isfinite(lat))
    if not len(places) or not len(known):
        return found
    north, east, reach, width = _ground(places)
    place = nearest_to_points(lat[known], lon[known], to_vectors(north, east))
    away = distance_km(lat[known], lon[known], north[place], east[place])
    found[known] = np.where((away <= reach[place]) & (km[known] <= width[place]), place, NOWHERE)
    return found


def _ground(places: Places) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each place's middle, how many km it reaches from there, and how wide it is."""
    if not len(places.outlines):
        width = _WIDE * places.radius_km
        return places.lat, places.lon, width.clip(_REACH_KM), width
    lon, lat = places.outlines.flatten().flatten().to_numpy().reshape(-1, 2).T
    tile = places.outlines.value_parent_indices().to_numpy()
    north, east = to_degrees(vector_sums(to_vectors(lat, lon), tile, len(places)))
    reach = pd.Series(distance_km(lat, lon, north[tile], east[tile])).groupby(tile).max().to_numpy()
    return north, east, reach, 1.5 * reach


def enclosing(codes: np.ndarray, lat: np.ndarray, lon: np.ndarray, km: np.ndarray) -> np.ndarray:
    """The posts of places that hold many of the others, as "Haiti" does among Haiti's towns."""
    places, first = np.unique(codes, return_index=True)
    first = first[places != NOWHERE]
    lat, lon, km = lat[first], lon[first], km[first]

    def holds_many(at: int) -> bool:
        within = distance_km(lat, lon, lat[at], lon[at]) < 1.5 * km[at]
        return (within & (_WIDE * km < km[at])).mean() >= 0.25

    wide = np.flatnonzero(km > _WIDE * km.min(initial=np.inf)).tolist()
    return np.isin(codes, [codes[first[at]] for at in wide if holds_many(at)])


def no_places(posts: int) -> Places:
    nothing, nowhere = np.empty(0), np.full(posts, NOWHERE, np.int32)
    return Places((), nothing, nothing, nothing, pa.array([], _RINGS), nowhere)


def _tiles(tiling: Tiling, lat: np.ndarray, lon: np.ndarray, span: slice) -> np.ndarray:
    return tiling.keys(lat[span], lon[span])


def _busiest_first(keys: np.ndarray, placed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys in order of their posts, and every post's position among them."""
    distinct, codes = compact(keys)
    if len(distinct) > MAX_PLACES:
        raise AtlasError(
            f"That makes {len(distinct):,} places; the limit is {MAX_PLACES:,}. Use larger ones."
        )
    order = np.argsort(-histogram(codes, len(distinct))[:-1], kind="stable")
    post_place = taken(np.argsort(order).astype(np.int32), codes)
    return distinct[order], spread(post_place, placed, NOWHERE)


def _centres(
    lat: np.ndarray, lon: np.ndarray, place: np.ndarray, places: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each place's median point, and its posts' median distance from that, from a sample."""
    any_post = np.full(places, -1)
    for span in spans(len(place)):
        any_post[place[span]] = np.arange(span.start, span.stop)
    few = np.union1d(np.arange(0, len(place), len(place) // _SAMPLE + 1), any_post[any_post >= 0])
    lat, lon, place = lat[few], lon[few], place[few]
    middle = pd.DataFrame(to_vectors(lat, lon).T).groupby(place).median().reindex(range(places))
    north, east = to_degrees(middle.to_numpy(float).T)
    away = pd.Series(distance_km(lat, lon, north[place], east[place])).groupby(place).median()
    return north, east, away.reindex(range(places), fill_value=0).to_numpy().clip(0.5)
