"""Cells and hotspots as GeoJSON, after RFC 7946."""

import json

import numpy as np
import pandas as pd
import shapely
from shapely import Geometry
from shapely.affinity import translate
from shapely.geometry import mapping

from themeatlas.geo.sphere import EARTH_KM
from themeatlas.report import tables
from themeatlas.report.situation import Situation

_WORLD = shapely.box(-180, -90, 180, 90)
_PRECISION, _CORNERS = 1e-6, 72


def hotspots(situation: Situation) -> bytes:
    """A circle for each. One that was felt across the area has no geometry."""
    table = tables.hotspots(situation)
    circles = [
        area(circle(lat, lon, km)) if pd.notna(km) else None
        for lat, lon, km in table[["lat", "lon", "radius_km"]].itertuples(index=False)
    ]
    return _collection("hotspots", table, circles, situation)


def cells(situation: Situation) -> bytes:
    """Each place's outline or, where places have none, its middle."""
    atlas, table = situation.atlas, tables.places(situation)
    areas = atlas.corpus.boundaries
    own = dict(zip(areas.names, areas.shapes, strict=True)) if areas else {}
    if own.keys() >= set(table["place"]):
        shapes = [_tidied(own[name]) for name in table["place"]]
    elif len(atlas.places.outlines):
        rings = atlas.places.outlines.take(table.index.to_numpy()).to_pylist()
        shapes = [area(np.array(ring)) for ring in rings]
    else:
        points = table[["lon", "lat"]].itertuples(index=False)
        shapes = [shapely.Point(*point) if pd.notna(point.lat) else None for point in points]
    return _collection("cells", table, shapes, situation)


def circle(lat: float, lon: float, km: float) -> np.ndarray:
    """The (lon, lat) of points that lie this far away on the globe."""
    north, reach = np.radians(lat), min(km / EARTH_KM, np.pi / 2 - 1e-3)  # holds one pole at most
    bearing = np.linspace(0, 2 * np.pi, _CORNERS, endpoint=False)
    sine = np.sin(north) * np.cos(reach) + np.cos(north) * np.sin(reach) * np.cos(bearing)
    east = np.arctan2(
        np.sin(bearing) * np.sin(reach) * np.cos(north), np.cos(reach) - np.sin(north) * sine
    )
    return np.column_stack([lon + np.degrees(east), np.degrees(np.arcsin(sine))])


def area(ring: np.ndarray) -> Geometry:
    """What a ring of (lon, lat) encloses, even if it crosses the antimeridian or rounds a pole."""
    lon, lat = np.vstack([ring, ring[:1]]).T
    if len(ring) > 4:  # a grid's squares never jump, and may be over half a turn wide
        lon = np.unwrap(lon, period=360)
    if abs(lon[-1] - lon[0]) > 180:
        pole = np.copysign(90, lat.mean())
        lon, lat = np.append(lon, lon[[-1, 0]]), np.append(lat, [pole, pole])
    return _tidied(shapely.Polygon(np.column_stack([lon, lat])))


def _tidied(shape: Geometry) -> Geometry:
    """Valid, cut at the antimeridian and anticlockwise. One kind of shape makes one QGIS layer."""
    shape = shapely.make_valid(shape, method="structure", keep_collapsed=False)
    if not _WORLD.contains(shape):
        turns = [translate(shape, turn) for turn in (-360, 0, 360)]
        shape = shapely.union_all(shapely.intersection(turns, _WORLD), grid_size=_PRECISION)
    parts = shapely.get_parts(shapely.set_precision(shape, _PRECISION))
    return shapely.orient_polygons(shapely.MultiPolygon(list(parts[shapely.area(parts) > 0])))


def _collection(name: str, table: pd.DataFrame, shapes: list, situation: Situation) -> bytes:
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    features = [
        {"type": "Feature", "properties": row, "geometry": mapping(shape) if shape else None}
        for row, shape in zip(rows, shapes, strict=True)
    ]
    whole = {"type": "FeatureCollection", "name": name, "description": " ".join(situation.about)}
    text = json.dumps(
        whole | {"features": features},
        default=pd.Timestamp.isoformat,
        ensure_ascii=False,
        allow_nan=False,
    )
    return text.encode("utf-8", "replace")
