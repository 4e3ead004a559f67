"""Names and time zones for points, from the GeoNames towns of 1,000 people or more."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from themeatlas.base.strings import numbered
from themeatlas.geo.extent import Extent
from themeatlas.geo.sphere import EARTH_KM, distance_km, nearest, to_vectors, unwrap

_NAMING_KM = 150
"""A point farther than this from any town is named by its coordinates."""
_PEOPLE_NAMING_A_KM = 80_000
_PEOPLE_PER_KM2 = 700
"""Turns a population into the rough reach of its town, suburbs included."""
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


@dataclass(frozen=True)
class Towns:
    """Largest first."""

    name: pa.ChunkedArray
    zone: pa.ChunkedArray
    lat: np.ndarray
    lon: np.ndarray
    population: np.ndarray
    vectors: np.ndarray


@cache
def towns() -> Towns:
    with pq.ParquetFile(Path(__file__).with_name("towns.parquet")) as file:
        table = file.read()
    lat, lon = (table[axis].to_numpy().astype(np.float32) / 1000 for axis in ("lat", "lon"))
    population = table["population"].to_numpy()
    return Towns(table["name"], table["zone"], lat, lon, population, to_vectors(lat, lon))


def usual_zone(lat: np.ndarray, lon: np.ndarray) -> str:
    """The time zone that most of the points lie in."""
    step = len(lat) // 200 + 1
    closest = nearest(to_vectors(lat[::step], lon[::step]), towns().vectors)
    return Counter(towns().zone.take(closest).to_pylist()).most_common(1)[0][0]


def towns_in(extent: Extent, most: int) -> np.ndarray:
    """The largest towns in an extent, as positions in `towns()`."""
    return np.flatnonzero(extent.holds(towns().lat, towns().lon))[:most]


def name_places(lat: np.ndarray, lon: np.ndarray, radius_km: np.ndarray) -> list[str]:
    """A distinct name for each place, after its best-known town. Earlier places choose first.

    A place with no town of its own is named from a neighbour: "4 km NE of Hoboken".
    """
    if not len(lat):
        return []
    centres = to_vectors(lat, lon)
    around = _towns_around(centres)
    known = towns()
    town = around[nearest(centres, known.vectors[:, around])]

    # Each town bids for the place that it lies in, by its size and how central it is.
    host = nearest(known.vectors[:, around], centres)
    away = distance_km(known.lat[around], known.lon[around], lat[host], lon[host])
    # To a small place a metropolis is no more than a town, so districts keep their own names.
    people = np.minimum(
        known.population[around], _PEOPLE_NAMING_A_KM * radius_km[host].clip(1) ** 1.5
    )
    reach = 1.5 * radius_km[host] + np.sqrt(people / _PEOPLE_PER_KM2 / np.pi)
    bid = people * np.exp(-3 * (away / reach) ** 2)
    bidders = np.flatnonzero(away <= reach)
    bidders = bidders[np.argsort(-bid[bidders], kind="stable")]
    hosts, best = np.unique(host[bidders], return_index=True)
    town[hosts] = around[bidders[best]]

    km = distance_km(lat, lon, known.lat[town], known.lon[town])
    own = (km < 1) & (host[np.searchsorted(around, town)] == np.arange(len(lat)))
    own[hosts] = True
    east = (unwrap(lon, known.lon[town]) - known.lon[town]) * np.cos(np.radians(lat))
    side = np.round(np.arctan2(east, lat - known.lat[town]) / (np.pi / 4)).astype(int) % 8
    names = []
    for i, name in enumerate(known.name.take(town).to_pylist()):
        if km[i] > max(_NAMING_KM, 1.5 * radius_km[i]):
            name = _coordinates(lat[i], lon[i])
        elif not own[i]:
            name = f"{km[i]:.{int(km[i] < 1)}f} km {_COMPASS[side[i]]} of {name}"
        names.append(name)
    return numbered(names)


def _towns_around(centres: np.ndarray) -> np.ndarray:
    """The towns in a box around the places, and always the largest of all, so never none."""
    margin = _NAMING_KM / EARTH_KM
    low, high = centres.min(axis=1) - margin, centres.max(axis=1) + margin
    inside = ((low[:, None] <= towns().vectors) & (towns().vectors <= high[:, None])).all(axis=0)
    inside[0] = True
    return np.flatnonzero(inside)


def _coordinates(lat: float, lon: float) -> str:
    return f"{abs(lat):.1f}°{'NS'[int(lat < 0)]} {abs(lon):.1f}°{'EW'[int(lon < 0)]}"
