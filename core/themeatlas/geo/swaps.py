"""Latitude and longitude given the wrong way round, where both ways lie on the globe."""

import numpy as np

from themeatlas.geo.sphere import distance_km, nearest, to_vectors
from themeatlas.geo.towns import towns

SWAPPED = (
    "Latitude and longitude seem to be swapped: the posts lie far from any town, "
    "and would lie among towns the other way round."
)
_SAMPLE = 15
_REMOTE_KM, _SETTLED_KM = 150, 25


def seem_swapped(lat: np.ndarray, lon: np.ndarray) -> bool:
    """Points with no coordinates (NaN) are ignored."""
    step = len(lat) // 100_000 + 1
    located = step * np.flatnonzero(np.isfinite(lat[::step]))
    sample = located[:: len(located) // _SAMPLE + 1]
    if not len(sample):
        return False
    lat, lon = lat[sample], lon[sample]
    possible = np.abs(lon).max() <= 90
    return bool(
        possible and _from_town(lat, lon) > _REMOTE_KM and _from_town(lon, lat) < _SETTLED_KM
    )


def _from_town(lat: np.ndarray, lon: np.ndarray) -> float:
    """The median distance to the nearest town, in km."""
    known = towns()
    town = nearest(to_vectors(lat, lon), known.vectors)
    return float(np.median(distance_km(lat, lon, known.lat[town], known.lon[town])))
