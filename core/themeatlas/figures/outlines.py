"""A user's boundaries as the ground of a map."""

import numpy as np
import pydeck
from pydeck.types import String

from themeatlas.figures.basemap import TILE_PIXELS, mercator, uncrowded
from themeatlas.figures.decks import Look, label_style, land_colour, layer, tip
from themeatlas.figures.palette import GREY, rgb
from themeatlas.geo.boundaries import Boundaries

_NAMED = 300


def outlines(areas: Boundaries, look: Look) -> pydeck.Layer:
    """Filled as land, for the basemap may know nothing of them."""
    return layer(
        "PolygonLayer",
        "boundaries",
        [{"ring": piece} for pieces in areas.polygons.values() for piece in pieces],
        get_polygon="ring",
        filled=not look.streets,
        get_fill_color=land_colour(look),
        get_line_color=[*rgb(GREY), 200],
        line_width_units=String("pixels"),
    )


def area_names(areas: Boundaries, view: pydeck.ViewState, look: Look) -> pydeck.Layer:
    """The names that have room in the opening view, those of large areas first."""
    largest = np.argsort(-areas.km, kind="stable")[:_NAMED]
    lat, lon = (axis[largest] for axis in areas.middles)
    names = [areas.names[area] for area in largest]
    across, up = np.array([lon, mercator(lat)]) * TILE_PIXELS * 2**view.zoom / 360
    rows = [
        {"at": [round(lon[at], 4), round(lat[at], 4)], "name": tip(names[at])}
        for at in uncrowded(names, across, up, gap=2, height=14)
    ]
    style = {name.replace("text_", ""): value for name, value in label_style(look).items()}
    return layer("TextLayer", "area-names", rows, get_position="at", get_text="name", **style)
