"""The area that points cover, whatever a few strays do."""

from dataclasses import dataclass

import numpy as np

from themeatlas.base.spans import by_spans, each_span, histogram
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
    middle = _middle_longitude(lon)
    ends = np.array(list(each_span(lambda part: _ends(unwrap(part, middle)), lon)))
    west, east = _ends(ends)
    turn = 360 * ((west + 180) // 360)
    return Extent(float(lat.min()), float(lat.max()), west - turn, east - turn)


def bulk_of(lat: np.ndarray, lon: np.ndarray) -> Extent:
    """A box around all but the outermost points, with a margin."""
    step = len(lat) // _SAMPLE + 1
    lat, lon = lat[::step], unwrap(lon[::step], _mean_longitude(lon[::step]))
    edges = np.quantile([lat, lon], [0.05, 0.95], axis=1).T.ravel()
    return Extent(*edges.tolist()).padded(0.5)


def is_stray(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Points that are both far from the bulk and nearly alone. A small, distant town is not."""
    stray = np.zeros(len(lat), bool)
    if len(lat) < 20:
        return stray
    step = len(lat) // _SAMPLE + 1
    middle = _mean_longitude(lon[::step])
    sample = [lat[::step], unwrap(lon[::step], middle)]
    (south, west), (north, east) = np.quantile(sample, [0.05, 0.95], axis=1)
    reach = max(north - south, east - west, 0.1)

    def outside(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        lon = unwrap(lon, middle)
        far = (lat < south - reach) | (lat > north + reach)
        return far | (lon < west - reach) | (lon > east + reach)

    far = np.flatnonzero(by_spans(outside, lat, lon))
    square = np.floor(lat[far] / reach) + 1j * np.floor(unwrap(lon[far], middle) / reach)
    _, which, company = np.unique(square, return_inverse=True, return_counts=True)
    stray[far] = company[which] < np.clip(len(lat) // 500, 5, 50)
    return stray


def _ends(values: np.ndarray) -> tuple[float, float]:
    return float(values.min()), float(values.max())


def _mean_longitude(lon: np.ndarray) -> float:
    return float(np.angle(np.exp(1j * np.radians(lon)).sum(), deg=True))


def _middle_longitude(lon: np.ndarray) -> float:
    """Opposite the widest gap between the points' longitudes."""
    west, east = _ends(lon)
    if east - west < 180:
        return (west + east) / 2
    degree = by_spans(lambda part: (part + 180).astype(np.int16) % 360, lon)
    used = np.flatnonzero(histogram(degree, 360)) - 179.5
    gaps = np.diff(used, append=used[0] + 360)
    return float(used[gaps.argmax()] + gaps.max() / 2 - 180)
