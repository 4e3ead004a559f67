"""The offline basemap, cut into GeoJSON tiles as the browser asks for them."""

import json
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import shapely

from themeatlas.geo.extent import Extent
from themeatlas.geo.sphere import unwrap
from themeatlas.geo.towns import towns, towns_in

MAX_ZOOM = 15
TILE_PIXELS = 512
_LETTER_PIXELS, _LABEL_GAP, _LABEL_HEIGHT = 6.5, 46, 38


def mercator(lat: np.ndarray | float) -> np.ndarray:
    """How far north of the equator a latitude is drawn, in degrees of longitude."""
    return np.degrees(np.arcsinh(np.tan(np.radians(np.clip(lat, -85, 85)))))


def latitude(north: float) -> float:
    """The inverse of `mercator`."""
    return float(np.degrees(np.arctan(np.sinh(np.radians(north)))))


@lru_cache(maxsize=512)
def ground_tile(shapes: Path, zoom: int, x: int, y: int) -> str:
    """Land as polygons and borders as lines, with no more detail than the zoom can show."""
    box, tree = _tile(zoom, x, y), _shapes(shapes)
    corners = box.west, box.south, box.east, box.north
    pixel = (box.east - box.west) / TILE_PIXELS
    near = tree.geometries[tree.query(shapely.box(*corners))]
    near = near[shapely.length(near) > 3 * pixel]
    cut = shapely.simplify(shapely.clip_by_rect(near, *corners), pixel / 2, preserve_topology=False)
    cut = shapely.transform(cut[~shapely.is_empty(cut)], lambda points: points.round(4))
    features = (f'{{"type":"Feature","geometry":{shape}}}' for shape in shapely.to_geojson(cut))
    return f'{{"type":"FeatureCollection","features":[{",".join(features)}]}}'


@lru_cache(maxsize=512)
def towns_tile(zoom: int, x: int, y: int) -> str:
    """The largest towns whose names do not collide, here or with those of the next tiles."""
    box, known = _tile(zoom, x, y), towns()
    around = towns_in(_tile(zoom, x, y, margin=0.5), most=1200)
    names = known.name.take(around).to_pylist()
    lat, lon = (
        known.lat[around].astype(float),
        unwrap(known.lon[around].astype(float), box.middle[1]),
    )
    across, up = np.array([lon, mercator(lat)]) * TILE_PIXELS / (box.east - box.west)
    features = []
    for town in uncrowded(names, across, up, _LABEL_GAP, _LABEL_HEIGHT):
        if box.south <= lat[town] < box.north and box.west <= lon[town] < box.east:
            point = {"type": "Point", "coordinates": [round(lon[town], 3), round(lat[town], 3)]}
            name = {"name": names[town]}
            features.append({"type": "Feature", "geometry": point, "properties": name})
    return json.dumps({"type": "FeatureCollection", "features": features})


def uncrowded(
    names: list[str], across: np.ndarray, up: np.ndarray, gap: float, height: float
) -> list[int]:
    """The labels that no earlier one covers. All lengths are in pixels."""
    half = (np.array([len(name) for name in names]) * _LETTER_PIXELS + gap) / 2
    free, kept = np.ones(len(names), bool), []
    for at in range(len(names)):
        if free[at]:
            free &= (abs(across - across[at]) > half + half[at]) | (abs(up - up[at]) > height)
            kept.append(at)
    return kept


def _tile(zoom: int, x: int, y: int, margin: float = 0) -> Extent:
    size = 360 / 2**zoom
    west, east = (size * (x + edge) - 180 for edge in (-margin, 1 + margin))
    north, south = (latitude(180 - size * (y + edge)) for edge in (-margin, 1 + margin))
    return Extent(south, north, west, east)


@cache
def _shapes(path: Path) -> shapely.STRtree:
    with pq.ParquetFile(path) as file:
        shapes = shapely.get_parts(shapely.from_wkt(file.read()["shape"].to_numpy()))
    return shapely.STRtree(shapes)
