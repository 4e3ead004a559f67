"""Piles: points that a geocoder fell back on when it knew no more than the town or the country."""

import numpy as np
import pandas as pd

from themeatlas.geo.gazetteer import country_middles, town_km
from themeatlas.geo.sphere import distance_km, nearest, to_vectors
from themeatlas.geo.towns import towns

_POSTS, _SHARE, _MANY = 10, 0.0025, 200
_ADDRESSES = 5
_SAMPLE = 100_000
_LEAST_KM = 2.0
_TOWN = 5_000
"""People. A point in a town this large stands for the town, even in the middle of a country."""
_MIDDLE = 0.25
"""Geocoders put a country's centre within this part of its reach from where we do."""
_NEARBY_KM = 15


def crowded_points(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """The points, as complex numbers, that enough posts share for them to be piles."""
    step = len(lat) // _SAMPLE + 1
    counts = pd.Series(lat[::step] + 1j * lon[::step]).dropna().value_counts()
    least = max(_POSTS, min(_SHARE * counts.sum(), _MANY / step))
    return counts.index[counts >= least].to_numpy(np.complex64)


def pile_km(
    crowded: np.ndarray, lat: np.ndarray, lon: np.ndarray, address: np.ndarray | None
) -> np.ndarray:
    """How far off each post on a pile may be; zero for the others. No address is -1."""
    town = nearest(to_vectors(crowded.real, crowded.imag), towns().vectors)
    people = towns().population[town]
    away = distance_km(crowded.real, crowded.imag, towns().lat[town], towns().lon[town])
    km = np.zeros(len(crowded))
    for at in np.flatnonzero((people < _TOWN) | (away > town_km(people) + _LEAST_KM)):
        km[at] = _country_km(crowded[at], lat, lon)
    if address is None and not km.any():
        return np.zeros(len(lat), np.float32)
    pile = pd.Index(crowded).get_indexer(lat + 1j * lon)
    if address is not None:
        known = (pile >= 0) & (address >= 0)
        addresses = pd.Series(address[known]).groupby(pile[known]).nunique()
        differing = addresses.reindex(range(len(crowded)), fill_value=0).to_numpy() >= _ADDRESSES
        whole_town = town_km(people) * (away < town_km(people) / 3)
        km = np.maximum(km, whole_town.clip(_LEAST_KM) * differing)
    return np.append(km, 0).astype(np.float32)[pile]


def _country_km(point: complex, lat: np.ndarray, lon: np.ndarray) -> float:
    """The reach of the country whose centre this crowded point is; zero if it is a real spot.

    A real spot has other posts around it, or is what a local file is about.
    """
    north, east, reaches = country_middles()
    reaches = reaches[distance_km(north, east, point.real, point.imag) <= _MIDDLE * reaches]
    if not len(reaches):
        return 0
    km, step = float(reaches.min()), len(lat) // _SAMPLE + 1
    lat, lon = lat[::step], lon[::step]
    piled = lat + 1j * lon == point
    others = ~piled & np.isfinite(lat)
    away = distance_km(lat[others], lon[others], point.real, point.imag)
    alone = np.count_nonzero(away < _NEARBY_KM) < piled.sum() / 10
    return km * bool(alone and len(away) and np.median(away) > _MIDDLE * km)
