"""A pydeck map: some layers of data between the ground and the names of towns."""

import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pydeck
from pydeck.bindings.json_tools import default_serialize
from pydeck.types import String

from themeatlas.figures.basemap import MAX_ZOOM, TILE_PIXELS, latitude, mercator
from themeatlas.figures.palette import GREY, INK, rgb
from themeatlas.geo.extent import extent_of


@dataclass(frozen=True)
class Look:
    """How maps are drawn for one viewer."""

    dark: bool = False
    streets: bool = False
    """Whether to fetch street tiles from CARTO. Nothing else leaves the machine."""
    tiles: str = "/basemap"
    """Where the server offers the offline basemap."""
    width: int = 620
    height: int = 460


class Deck(pydeck.Deck):
    __slots__ = ("height",)  # for the page; a slot stays out of the JSON

    def __init__(self, height: int, **parts: Any) -> None:
        super().__init__(**parts)
        self.height = height

    def to_json(self) -> str:
        """Without pydeck's indentation, which is most of its size."""
        return json.dumps(self, default=default_serialize, separators=(",", ":"))


def layer(kind: str, name: str, rows: list[dict] | str, **props: Any) -> pydeck.Layer:
    return pydeck.Layer(kind, rows, id=name, **props)


def markers(name: str, rows: list[dict], radius: object, fill: object, **more: Any) -> pydeck.Layer:
    """A circle `at` each row's point. Its radius is in pixels."""
    style = {"get_radius": radius, "radius_units": String("pixels"), "get_fill_color": fill}
    return layer("ScatterplotLayer", name, rows, get_position="at", **style, **more)


def specks(name: str, points: np.ndarray, radius: float, fill: list[int]) -> pydeck.Layer:
    """Markers that are all alike, at each (lon, lat)."""
    return markers(name, [{"at": point} for point in points.tolist()], radius, fill)


def tip(*lines: str) -> str:
    """A tooltip. deck.gl would take text that begins with "@@" for an instruction."""
    return re.sub("@(?=@)", "@\u200b", "\n".join(filter(None, lines)))


def view_of(lat: np.ndarray, lon: np.ndarray, look: Look) -> pydeck.ViewState:
    """The closest view that shows all these points."""
    box = extent_of(lat, lon)
    south, north = mercator(box.south), mercator(box.north)
    # Degrees a pixel, with a margin that circles at the edge can use.
    scale = max((box.east - box.west) / (0.84 * look.width), (north - south) / (0.8 * look.height))
    zoom = np.log2(360 / TILE_PIXELS / max(scale, 2e-4))
    middle = (box.middle[1] + 180) % 360 - 180
    return pydeck.ViewState(middle, latitude((south + north) / 2), float(zoom), max_zoom=17)


def view_around(points: pd.DataFrame, look: Look) -> pydeck.ViewState:
    """Never so close that one point fills a blank map."""
    view = view_of(points["lat"].to_numpy(), points["lon"].to_numpy(), look)
    view.zoom = min(view.zoom, 10.0)
    return view


def deck(
    below: list[pydeck.Layer],
    view: pydeck.ViewState,
    look: Look,
    above: list[pydeck.Layer] | None = None,
) -> Deck:
    """The layers `below` are drawn under the names of towns, and those `above` over them."""
    layers = below if look.streets else [_ground(look), *below, _towns(look)]
    # With no provider the style must be left unset: for `None`, Streamlit fetches CARTO's.
    streets = {"map_provider": "carto", "map_style": "dark" if look.dark else "light"}
    return Deck(
        height=look.height,
        layers=[*layers, *(above or [])],
        views=[pydeck.View("MapView", controller=True, repeat=True)],
        initial_view_state=view,
        tooltip={"text": "{tip}", "style": {"color": "white", "backgroundColor": INK}},
        **(streets if look.streets else {"map_provider": None}),
    )


def _tiles(name: str, look: Look, **props: Any) -> pydeck.Layer:
    url = f"{look.tiles}/{name}/{{z}}/{{x}}/{{y}}.json"
    return layer(
        "TileLayer",
        f"{name}-{look.dark}",
        url,
        max_zoom=MAX_ZOOM,
        refinement_strategy=String("no-overlap"),
        **props,
    )


def _ground(look: Look) -> pydeck.Layer:
    return _tiles(
        "ground",
        look,
        stroked=False,
        get_fill_color=land_colour(look),
        get_line_color=[*rgb(GREY), 150],
        line_width_units=String("pixels"),
    )


def _towns(look: Look) -> pydeck.Layer:
    return _tiles(
        "towns",
        look,
        point_type=String("text"),
        get_text="properties.name",
        **label_style(look),
    )


def land_colour(look: Look) -> list[int]:
    return [40, 47, 57] if look.dark else [250, 249, 245]


def label_style(look: Look) -> dict[str, Any]:
    return {
        "get_text_size": 12,
        "get_text_color": [205, 212, 220] if look.dark else [62, 72, 84],
        "text_character_set": String("auto"),
        "text_font_family": String("system-ui, sans-serif"),
        "text_font_settings": {
            "sdf": True,
            "fontSize": 40,
            "radius": 10,
            "buffer": 6,
            "smoothing": 0.25,
        },
        "text_outline_width": 5,
        "text_outline_color": [*land_colour(look), 210],
    }
