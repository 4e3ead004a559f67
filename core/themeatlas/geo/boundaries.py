"""A user's own areas, such as wards or districts, from GeoJSON."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from themeatlas.base.errors import AtlasError
from themeatlas.base.strings import numbered
from themeatlas.geo.gazetteer import Gazetteer, own_gazetteer
from themeatlas.geo.spelling import name_key
from themeatlas.geo.sphere import KM_PER_DEGREE

MAX_MB, MAX_AREAS = 50, 20_000
_SLACK = 1.25
"""A post may be this much vaguer than an area is wide, and still be put in it."""


@dataclass(frozen=True, eq=False)
class Boundaries:
    names: list[str]
    """All different."""
    aliases: list[list[str]]
    """Each area's other properties that tell it from the rest, such as a code."""
    shapes: np.ndarray

    @cached_property
    def km(self) -> np.ndarray:
        """The radius of a circle as large as each area."""
        squeeze = np.cos(np.radians(self.middles[0]))
        return KM_PER_DEGREE * np.sqrt(shapely.area(self.shapes) * squeeze / np.pi)

    @cached_property
    def middles(self) -> tuple[np.ndarray, np.ndarray]:
        """A latitude and a longitude that lie inside each area, as its centroid may not."""
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(self.shapes)).T
        return lat, lon

    def gazetteer(self, with_aliases: bool) -> Gazetteer:
        names = [
            [n, *more * with_aliases] for n, more in zip(self.names, self.aliases, strict=True)
        ]
        return own_gazetteer(names, *self.middles, self.km)

    def holding(self, lat: np.ndarray, lon: np.ndarray, km: np.ndarray) -> np.ndarray:
        """The smallest area around each point that is not finer than the point is; -1 if none."""
        found = np.full(len(lat), -1, np.int32)
        order = np.argsort(lon)  # posts with no point come last
        east = lon[order]
        shapely.prepare(self.shapes)
        for area in np.argsort(-self.km, kind="stable"):
            west_edge, south, east_edge, north = self.shapes[area].bounds
            edges = np.array([west_edge, east_edge], east.dtype)
            at = order[np.searchsorted(east, edges[0]) : np.searchsorted(east, edges[1], "right")]
            at = at[(south <= lat[at]) & (lat[at] <= north) & (km[at] <= _SLACK * self.km[area])]
            found[at[shapely.intersects_xy(self.shapes[area], lon[at], lat[at])]] = area
        return found

    def corners(self, names: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """The latitudes and longitudes of the corners of the boxes around these areas."""
        lon, lat = shapely.bounds(self.shapes[pd.Index(self.names).isin(names)]).reshape(-1, 2).T
        return lat, lon

    @cached_property
    def polygons(self) -> dict[str, list[list]]:
        """By name, each piece of an area as rings of [lon, lat], in the detail that maps need."""
        corners = max(100_000 // len(self.names), 12)
        plain = shapely.simplify(self.shapes, shapely.length(self.shapes) / min(corners * 4, 2000))
        return {
            name: [
                [
                    shapely.get_coordinates(ring).round(5).tolist()
                    for ring in shapely.get_rings(part)
                ]
                for part in shapely.get_parts(shape)
            ]
            for name, shape in zip(self.names, plain, strict=True)
        }


def read_boundaries(path: Path) -> Boundaries:
    """The polygons of a GeoJSON file. Its points and lines are no areas."""
    try:
        if path.stat().st_size > MAX_MB * 2**20:
            raise AtlasError(f"Boundaries may take up to {MAX_MB} MB. Simplify {path.name}.")
        document = json.loads(path.read_bytes())
        features = document.get("features", [document])
        features = [
            each for each in features if "Polygon" in (each.get("geometry") or {}).get("type", "")
        ]
        shapes = np.array([shapely.geometry.shape(each["geometry"]) for each in features], object)
        shapes = shapely.make_valid(
            shapely.force_2d(shapes), method="structure", keep_collapsed=False
        )
        properties = [dict(each.get("properties") or {}) for each in features]
    except OSError as error:
        raise AtlasError(
            f"The boundaries {path.name} cannot be opened: {error.strerror}."
        ) from None
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
        shapely.errors.ShapelyError,
    ):
        raise AtlasError(f"{path.name} is not GeoJSON. Export the boundaries as GeoJSON.") from None
    solid = np.flatnonzero(shapely.area(shapes) > 0)
    if not 0 < len(solid) <= MAX_AREAS:
        raise AtlasError(
            f"{path.name} has {len(solid):,} areas. Boundaries need 1 to {MAX_AREAS:,} polygons."
        )
    if (np.abs(shapely.total_bounds(shapes)) > [180.01, 90, 180.01, 90]).any():
        raise AtlasError(f"{path.name} is not in degrees. Export it as WGS 84 (EPSG:4326).")
    return Boundaries(*_named([properties[at] for at in solid]), shapes[solid])


def _named(properties: list[dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """Areas are named by the property that best tells them apart in words."""
    plain = [
        {k: str(v).strip() for k, v in own.items() if isinstance(v, str | int)}
        for own in properties
    ]
    table = pd.DataFrame(plain, range(len(plain)), dtype="str").fillna("")
    telling = [c for c in table if table[c][table[c] != ""].nunique() > len(table) / 2]

    def merit(column: str) -> float:
        wordy = table[column].str.fullmatch(r"[^0-9]{3,60}").mean()
        return wordy + ("name" in name_key(column)) + table[column].nunique() / len(table)

    best = table[max(telling, key=merit)].tolist() if telling else [""] * len(table)
    names = numbered(name or f"Area {number}" for number, name in enumerate(best, 1))
    codes = [column for column in telling if table[column].is_unique]
    return names, table[codes].to_numpy().tolist()
