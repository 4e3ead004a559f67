"""The area that points cover, whatever a few strays do."""

from dataclasses import dataclass

import numpy as np

from themeatlas.geo.sphere import KM_PER_DEGREE, unwrap

_SAMPLE = 100_000


@dataclass(frozen=True)
class Extent:
    """A box in degrees. Across the antimeridian, `east` is above 180."""

    south: float
    north: float
    west: float
    east: float

    @property
    def middle(self) -> tuple[float, float]:
        return (self.south + self.north) / 2, (self.west + self.east) / 2

    def padded(self, degrees: float) -> "Extent":
        return Extent(
            self.south - degrees, self.north + degrees, self.west - degrees, self.east + degrees
        )

    def holds(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        lon = unwrap(lon, self.middle[1])
        return (self.south <= lat) & (lat <= self.north) & (self.west <= lon) & (lon <= self.east)

    @property
    def size_km(self) -> tuple[float, float]:
        """Height and width, at the middle."""
        across = KM_PER_DEGREE * np.cos(np.radians(self.middle[0]))
        return (self.north - self.south) * KM_PER_DEGREE, float((self.east - self.west) * across)


def extent_of(lat: np.ndarray, lon: np.ndarray) -> Extent:
    """The smallest box around all the points."""
    lon = unwrap(lon, _middle_longitude(lon))
    west, east = float(lon.min()), float(lon.max())
    turn = 360 * ((west + 180) // 360)
    return Extent(float(lat.min()), float(lat.max()), west - turn, east - turn)


def is_stray(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Points that are both far from the bulk and nearly alone. A small, distant town is not."""
    stray = np.zeros(len(lat), bool)
    if len(lat) < 20:
        return stray
    step = len(lat) // _SAMPLE + 1
    lon = unwrap(lon, float(np.angle(np.exp(1j * np.radians(lon[::step])).sum(), deg=True)))
    (south, west), (north, east) = np.quantile([lat[::step], lon[::step]], [0.05, 0.95], axis=1)
    reach = max(north - south, east - west, 0.1)
    far = (lat < south - reach) | (lat > north + reach)
    far |= (lon < west - reach) | (lon > east + reach)
    square = np.floor(lat[far] / reach) + 1j * np.floor(lon[far] / reach)
    _, which, company = np.unique(square, return_inverse=True, return_counts=True)
    stray[far] = company[which] < np.clip(len(lat) // 500, 5, 50)
    return stray


def _middle_longitude(lon: np.ndarray) -> float:
    """Opposite the widest gap between the points' longitudes."""
    west, east = float(lon.min()), float(lon.max())
    if east - west < 180:
        return (west + east) / 2
    used = np.flatnonzero(np.bincount((lon + 180).astype(np.int16) % 360)) - 179.5
    gaps = np.diff(used, append=used[0] + 360)
    return float(used[gaps.argmax()] + gaps.max() / 2 - 180)
