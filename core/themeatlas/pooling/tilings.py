"""Ways to divide the ground. Each gives a point a key, and a key an outline."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from themeatlas.geo.extent import Extent, extent_of
from themeatlas.geo.sphere import EARTH_KM, KM_PER_DEGREE, nearest_to_points, to_vectors, unwrap
from themeatlas.pooling.kmeans import kmeans

_KMEANS_SAMPLE = 20_000


class Tiling(Protocol):
    def keys(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """A non-negative whole number for each point, the same within a tile."""

    def outlines(self, keys: np.ndarray) -> list[np.ndarray]:
        """A ring of (lon, lat) corners for each key, or none if tiles have no set shape."""

    def widths_km(self, keys: np.ndarray) -> np.ndarray | float:
        """About how far each tile's middle is from the next."""


def make_tiling(method: str, size: float, lat: np.ndarray, lon: np.ndarray, seed: int) -> Tiling:
    """The tiling that "grid", "km", "h3" or "kmeans" means for these points."""
    if method == "h3":
        return Hexagons(int(size))
    if method == "kmeans":
        rng = np.random.default_rng(seed)
        sample = rng.choice(len(lat), min(len(lat), _KMEANS_SAMPLE), replace=False)
        return Clusters(kmeans(to_vectors(lat[sample], lon[sample]), int(size), rng))
    extent = extent_of(lat, lon)
    if method == "km":
        return Grid(extent, size / KM_PER_DEGREE, size / _km_across(extent))
    # A hair wider than the extent, so that its northern and eastern edges fall inside.
    height, width = extent.north - extent.south + 1e-4, extent.east - extent.west + 1e-4
    return Grid(extent, height / size, width / size)


@dataclass(frozen=True)
class Grid:
    """Rectangles of equal size in degrees, from the extent's south-western corner."""

    extent: Extent
    height: float
    width: float

    @property
    def _columns(self) -> int:
        return int((self.extent.east - self.extent.west) / self.width) + 1

    def keys(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        east = unwrap(lon.astype(float), self.extent.middle[1]) - self.extent.west
        column = np.minimum((east / self.width).astype(np.int64), self._columns - 1)
        row = ((lat.astype(float) - self.extent.south) / self.height).astype(np.int64)
        return row * self._columns + column

    def outlines(self, keys: np.ndarray) -> list[np.ndarray]:
        corner = np.stack(np.divmod(keys, self._columns)[::-1], axis=1)
        ring = corner[:, None] + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        return list(ring * (self.width, self.height) + (self.extent.west, self.extent.south))

    def widths_km(self, keys: np.ndarray) -> float:
        return max(self.height * KM_PER_DEGREE, self.width * _km_across(self.extent))


@dataclass(frozen=True)
class Hexagons:
    """H3 cells."""

    resolution: int

    def keys(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        from h3.api.basic_int import latlng_to_cell

        # h3 takes one point at a time, so it sees each distinct point once.
        codes, points = pd.factorize(lat.astype(float) + 1j * lon)
        cells = (latlng_to_cell(p.real, p.imag, self.resolution) for p in points.tolist())
        return np.fromiter(cells, np.int64, len(points))[codes]

    def outlines(self, keys: np.ndarray) -> list[np.ndarray]:
        from h3.api.basic_int import cell_to_boundary

        return [np.array(cell_to_boundary(key))[:, ::-1] for key in keys.tolist()]

    def widths_km(self, keys: np.ndarray) -> float:
        from h3 import average_hexagon_edge_length

        return 3**0.5 * average_hexagon_edge_length(self.resolution)


@dataclass(frozen=True)
class Clusters:
    """The ground closest to each of some centres."""

    centres: np.ndarray

    def keys(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        return nearest_to_points(lat, lon, self.centres)

    def outlines(self, keys: np.ndarray) -> list[np.ndarray]:
        return []

    def widths_km(self, keys: np.ndarray) -> np.ndarray:
        from scipy.spatial import KDTree

        return EARTH_KM * KDTree(self.centres.T).query(self.centres.T, [2])[0][keys, 0]


def _km_across(extent: Extent) -> float:
    """The length of a degree of longitude at the middle of the extent."""
    return KM_PER_DEGREE * max(np.cos(np.radians(extent.middle[0])), 0.01)
