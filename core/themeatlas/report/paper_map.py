"""The Overview's map, drawn for paper from the same layers and the same offline basemap."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, floor
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path

from themeatlas.figures import basemap, maps, phrases
from themeatlas.figures.decks import Look
from themeatlas.figures.palette import GREY, colour
from themeatlas.geo.sphere import KM_PER_DEGREE, unwrap
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic
from themeatlas.report.canvas import INK, WIDTH_INCHES, fitted
from themeatlas.workspace.launch import DASHBOARD

_SHAPES = DASHBOARD / "pages" / "static" / "basemap.parquet"
_LOOK = Look(width=760, height=480)
_POINTS = 72 * WIDTH_INCHES / _LOOK.width
"""The size of one of the map's pixels in print."""
_SEA, _LAND = "#E1ECF4", "#FAFAF7"
_CREDIT = "Natural Earth · US Census Bureau · GeoNames"


@dataclass(frozen=True)
class _View:
    """Web Mercator, in pixels from the middle of the map."""

    lat: float
    lon: float
    zoom: float

    @property
    def scale(self) -> float:
        """Pixels to a degree of longitude."""
        return basemap.TILE_PIXELS * 2**self.zoom / 360

    def pixels(self, points: Any, turn: float | None = None) -> np.ndarray:
        """Of (lon, lat), moved by a `turn` or else to the nearest copy of the world."""
        lon, lat = np.reshape(points, (-1, 2)).T
        east = (unwrap(lon, self.lon) if turn is None else lon + turn) - self.lon
        return self.scale * np.column_stack(
            [east, basemap.mercator(lat) - basemap.mercator(self.lat)]
        )

    def per_km(self, lat: float) -> float:
        return self.scale / KM_PER_DEGREE / np.cos(np.radians(lat))

    def holds(self, at: np.ndarray, margin: np.ndarray | float = 0) -> bool:
        return bool((2 * (np.abs(at) + margin) <= (_LOOK.width, _LOOK.height)).all())

    def tiles(self, zoom: int) -> list[tuple[tuple[int, int, int], float]]:
        """Each tile in view, with the whole turns by which it lies east."""
        zoom = int(np.clip(zoom, 0, basemap.MAX_ZOOM))
        count, half = 2**zoom, np.array([_LOOK.width, _LOOK.height]) / 2 / self.scale
        middle = np.array([self.lon + 180, 180 - basemap.mercator(self.lat)])
        (west, north), (east, south) = (
            np.floor(edge * count / 360).astype(int).tolist()
            for edge in (middle - half, middle + half)
        )
        grid = product(range(west, east + 1), range(max(north, 0), min(south + 1, count)))
        return [((zoom, x % count, y), 360 * (x // count)) for x, y in grid]


def draw(figure: Figure, atlas: Atlas, topics: Sequence[Topic], keyed: bool = True) -> None:
    """`keyed` lists the numbered topics under the map."""
    deck = maps.overview_map(atlas, topics, _LOOK)
    layers, opening = {layer.id: layer.data for layer in deck.layers}, deck.initial_view_state
    view = _View(opening.latitude, opening.longitude, opening.zoom)
    if view.zoom > 12:  # closer in there is only blank land, and no town to go by
        view = _View(view.lat, view.lon, 12)
    pins = [pin for pin in layers["topics"] if view.holds(view.pixels(pin["at"])[0])]
    listed = [t for t in topics if keyed and any(pin.get("topic") == t.id for pin in pins)]
    below, tall = 0.17 * ceil(len(listed) / 2) + 0.1 * bool(listed), _LOOK.height * _POINTS / 72
    figure.set(figheight=tall + below, layout_engine="none")
    axes = figure.add_axes((0, below / (tall + below), 1, tall / (tall + below)), facecolor=_SEA)
    axes.set(xlim=np.array([-0.5, 0.5]) * _LOOK.width, ylim=np.array([-0.5, 0.5]) * _LOOK.height)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=GREY)

    _ground(axes, view)
    own = [shapely.Polygon(row["ring"][0], row["ring"][1:]) for row in layers.get("boundaries", ())]
    _fill(axes, [shapely.transform(area, view.pixels) for area in own], edgecolor=GREY)
    _places(axes, view, layers["places"])
    for ring in layers["hotspots"]:
        radius = max(ring["metres"] / 1000 * view.per_km(ring["at"][1]), 14)
        style: dict = {"facecolor": _rgba(ring["wash"]), "edgecolor": _rgba(ring["line"])}
        axes.add_patch(Circle(view.pixels(ring["at"])[0], radius, linewidth=0.9, **style))
    _names(axes, view, layers.get("area-names", ()))
    for pin in pins:
        at = view.pixels(pin["at"])[0] + np.multiply(pin["shift"], (1, -1))
        box = {"boxstyle": "round,pad=0.3,rounding_size=0.7", "color": _rgba(pin["fill"])}
        style = {"color": "white", "weight": "bold", "ha": "center", "va": "center"}
        x, y = np.clip(at, *_inside(14))
        axes.text(x, y, pin["text"], bbox=box, **style)
    _margins(axes, view, unseen=len(layers["topics"]) - len(pins))
    if listed:
        dots = [Line2D([], [], color=colour(topic.id), marker="o", ls="") for topic in listed]
        names = [fitted(phrases.title(topic), 46) for topic in listed]
        figure.legend(dots, names, loc="lower left", ncols=2, mode="expand", borderaxespad=0.2)


def _ground(axes: Axes, view: _View) -> None:
    parts = []
    for tile, turn in view.tiles(ceil(view.zoom)):
        shapes = shapely.from_geojson(basemap.ground_tile(_SHAPES, *tile), on_invalid="fix")
        moved = shapely.transform(shapes, lambda points, turn=turn: view.pixels(points, turn))
        parts += list(shapely.get_parts(shapely.get_parts(moved)))
    _fill(axes, [part for part in parts if part.geom_type == "Polygon"], edgecolor="none")
    borders = [shapely.get_coordinates(part) for part in parts if part.geom_type == "LineString"]
    axes.add_collection(LineCollection(borders, colors=GREY, linewidths=0.35, alpha=0.7), False)


def _fill(axes: Axes, polygons: list, edgecolor: str) -> None:
    """As one path, or hairlines would show between tiles."""
    if polygons:
        rings = shapely.get_rings(shapely.orient_polygons(polygons))
        paths = (Path(shapely.get_coordinates(ring), closed=True) for ring in rings)
        style = {"facecolor": _LAND, "edgecolor": edgecolor, "linewidth": 0.5}
        axes.add_artist(PathPatch(Path.make_compound_path(*paths), **style))


def _places(axes: Axes, view: _View, rows: list[dict]) -> None:
    sizes = [(2 * _POINTS * row["radius"]) ** 2 for row in rows]
    x, y = view.pixels([row["at"] for row in rows]).T
    axes.scatter(x, y, s=sizes, c=GREY, alpha=0.35, linewidths=0)


def _names(axes: Axes, view: _View, areas: Sequence[dict]) -> None:
    named = [(row["name"], view.pixels(row["at"])[0]) for row in areas] + [
        (town["properties"]["name"], view.pixels(town["geometry"]["coordinates"], turn)[0])
        for tile, turn in view.tiles(floor(view.zoom))
        for town in json.loads(basemap.towns_tile(*tile))["features"]
    ]
    for name, at in named:
        if view.holds(at, np.array([3.2 * len(name), 24])):
            axes.annotate(name, tuple(at), size=7, color="#4A5462", ha="center", va="center")


def _margins(axes: Axes, view: _View, unseen: int) -> None:
    """A scale bar, the basemap's credit, and how much lies beyond the edge."""
    (left, bottom), (right, top) = _inside(8)
    most = _LOOK.width / 6 / view.per_km(view.lat)
    km = max(step for step in np.array([1, 2, 5]) * 10.0 ** floor(np.log10(most)) if step <= most)
    end = left + km * view.per_km(view.lat)
    axes.plot([left, end], [bottom + 3] * 2, color=INK, linewidth=1.5, solid_capstyle="butt")
    axes.text(end + 5, bottom, f"{km:,g} km", size=7)
    axes.text(right, bottom, _CREDIT, size=5.5, color="#4A5462", ha="right")
    if unseen:
        axes.text(right, top, f"Beyond this map: {unseen} more", size=7, ha="right", va="top")


def _inside(margin: float) -> tuple[np.ndarray, np.ndarray]:
    half = np.array([_LOOK.width, _LOOK.height]) / 2 - margin
    return -half, half


def _rgba(channels: Sequence[int]) -> tuple[float, ...]:
    return tuple(channel / 255 for channel in channels)
