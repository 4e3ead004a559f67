"""Piles: points that a geocoder fell back on for many different addresses."""

import numpy as np
import pandas as pd

from themeatlas.geo.gazetteer import town_km
from themeatlas.geo.sphere import distance_km, nearest, to_vectors
from themeatlas.geo.towns import towns

_POSTS, _SHARE, _ADDRESSES = 10, 0.0025, 5
_SAMPLE = 100_000
_LEAST_KM = 2.0


def crowded_points(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """The points, as complex numbers, that enough posts share for them to be piles."""
    step = len(lat) // _SAMPLE + 1
    counts = pd.Series(lat[::step] + 1j * lon[::step]).dropna().value_counts()
    return counts.index[counts >= max(_POSTS, _SHARE * counts.sum())].to_numpy(np.complex64)


def pile_km(
    crowded: np.ndarray, lat: np.ndarray, lon: np.ndarray, address: np.ndarray
) -> np.ndarray:
    """How far off each post on a pile may be; zero for the others. No address is -1.

    A pile at a town's centre stands for the whole town.
    """
    pile = pd.Index(crowded).get_indexer(lat + 1j * lon)
    known = (pile >= 0) & (address >= 0)
    addresses = pd.Series(address[known]).groupby(pile[known]).nunique()
    differing = addresses.reindex(range(len(crowded)), fill_value=0).to_numpy() >= _ADDRESSES
    town = nearest(to_vectors(crowded.real, crowded.imag), towns().vectors)
    reach = town_km(towns().population[town])
    central = (
        distance_km(crowded.real, crowded.imag, towns().lat[town], towns().lon[town]) < reach / 3
    )
    km = np.maximum(reach * central, _LEAST_KM) * differing
    return np.append(km, 0).astype(np.float32)[pile]
