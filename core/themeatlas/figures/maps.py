"""Maps of places: the cells themselves, where a topic was, and where topics stand out."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pydeck
from pydeck.types import String

from themeatlas.figures import findings, phrases
from themeatlas.figures.basemap import TILE_PIXELS, mercator
from themeatlas.figures.decks import Deck, Look, deck, layer, markers, specks, tip, view_of
from themeatlas.figures.outlines import area_names, outlines
from themeatlas.figures.palette import GREY, INK, colour, rgb
from themeatlas.geo.boundaries import Boundaries
from themeatlas.geo.sphere import distance_km, to_degrees, to_vectors
from themeatlas.patterns import themes
from themeatlas.patterns.tally import Tally
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic

MAX_DRAWN = 4_000
"""Beyond this many places, a map leaves out those with the fewest posts."""
_OWN_POSTS, _OTHER_POSTS = 1_500, 3_000
_STEPS = 6
_MAX_PINS = 24
_MAX_RINGS = 8
_PIN_PIXELS = np.array([34, 23])


def has_map(atlas: Atlas) -> bool:
    return bool(np.isfinite(atlas.places.lat).any())


def cells_map(atlas: Atlas, look: Look) -> Deck:
    """The places that posts are pooled by: darker, or larger, where there are more."""
    counts = _busiest(atlas, atlas.tally)
    weight = np.sqrt(counts / counts.max())
    tips = [phrases.amount(posts, "posts") for posts in counts]
    shapes = _shapes(
        atlas,
        counts.index,
        colour(1),
        0.1 + 0.6 * weight,
        2 + weight * np.clip(60 / np.sqrt(len(counts) + 1), 3, 14),
        tips,
    )
    return _deck(atlas, [shapes], _view(atlas, look, 1.0), look)


class TopicMaps:
    """One topic's maps, on one scale for all periods, so that they can be compared.

    `measure` is "share", of the people in each place, or "strength", the snapshot of Mei et al.
    """

    def __init__(self, atlas: Atlas, topic: int, measure: str, by_period: bool = True) -> None:
        self.atlas, self.topic, self.measure = atlas, topic, measure
        self.cells = themes.snapshots(atlas.tally, topic, by_period)
        solid = self.cells[~self.cells["thin"] & (self.cells["people"] > 2)]
        scaled = solid if len(solid) and measure == "share" else self.cells
        self.top = float(np.max(scaled[measure].to_numpy(), initial=1e-9))

    def steps(self) -> list[int]:
        """The periods to show side by side."""
        return self.atlas.steps(self.topic, _STEPS)

    def telling_pair(self) -> tuple[int, int]:
        """A period before the peak and the peak; or, with none before, the peak and one after."""
        (first, *_, last), peak = self.steps(), self.atlas.peak(self.topic)
        return (first, peak) if first < peak else (peak, last)

    def places(self, period: int | None) -> pd.DataFrame:
        """The places with posts in a period, each with its `level` from 0 to 1 and its `note`."""
        cells = self.cells if period is None else themes.in_period(self.cells, period)
        cells = cells.nlargest(MAX_DRAWN, ["people", "all_people"])
        level = np.sqrt((cells[self.measure] / self.top).clip(0, 1))
        return cells.assign(level=level, note=phrases.rate_notes(cells, self.atlas.unit))

    def map(self, period: int | None, look: Look, chosen: int | None = None) -> Deck:
        """The `chosen` place gets a ring."""
        cells = _drawn(self.atlas, self.places(period), "level")
        level = cells["level"]
        if self.measure == "share":
            level = level.where(~cells["thin"], level.clip(upper=0.3))
        opacity = np.where(cells["thin"] & (self.measure == "share"), 0.12, 0.15 + 0.7 * level)
        radius = np.where(cells["people"], 4 + level * min(look.height, look.width) / 22, 4)
        opacity = np.where(cells["people"], opacity, 0)
        shapes = _shapes(
            self.atlas, cells.index, colour(self.topic), opacity, radius, cells["note"]
        )
        return _deck(
            self.atlas, [shapes, _ring(self.atlas, chosen, look)], _view(self.atlas, look), look
        )


def overview_map(atlas: Atlas, topics: Sequence[Topic], look: Look) -> Deck:
    """Each topic's first hotspot with its number, and the places gone quiet, over all places."""
    counts = _busiest(atlas, atlas.tally)
    radius = 2 + 8 * np.sqrt(counts / counts.max())
    tips = [phrases.amount(posts, "posts") for posts in counts]
    rows = _rows(atlas, counts.index, tips, radius=radius)
    dots = markers("places", rows, "radius", [*rgb(GREY), 90], pickable=True)
    rings = [ring for topic in topics for ring in _hotspot_rows(atlas, topic)[:1]][:_MAX_PINS]
    pins = [ring | {"fill": ring["line"]} for ring in rings]
    for found in atlas.quiet_places:
        places = [place for place in found.places if np.isfinite(atlas.places.lat[place])]
        for row in _rows(atlas, places, [""] * len(places))[:1]:
            pins.append(
                row
                | {"text": "quiet", "fill": [70, 78, 90], "tip": tip(findings.quiet(atlas, found))}
            )
    view = _view(atlas, look)
    # Wide rings of minor topics would bury the map, so those keep only their numbers.
    return _deck(
        atlas, [dots, _rings(rings[:_MAX_RINGS])], view, look, above=[_pins(pins, view.zoom)]
    )


def dot_map(atlas: Atlas, dots: pydeck.Layer, look: Look) -> Deck:
    """Some points, over the ground that the posts cover."""
    return _deck(atlas, [], _view(atlas, look), look, above=[dots])


def hotspot_map(atlas: Atlas, topic: Topic, look: Look) -> Deck:
    """A topic's posts among the other posts, and its hotspots."""
    others = specks("others", atlas.points(None, _OTHER_POSTS).round(3), 2, [*rgb(GREY), 70])
    hue = rgb(colour(topic.id))
    own = specks("own", atlas.points(topic.id, _OWN_POSTS).round(3), 3, [*hue, 150])
    return _deck(
        atlas, [others, own, _rings(_hotspot_rows(atlas, topic))], _view(atlas, look), look
    )


def _deck(
    atlas: Atlas,
    below: list[pydeck.Layer],
    view: pydeck.ViewState,
    look: Look,
    above: list[pydeck.Layer] | None = None,
) -> Deck:
    """On the user's boundaries, if there are any."""
    if not (areas := atlas.corpus.boundaries):
        return deck(below, view, look, above)
    return deck([outlines(areas, look), *below, area_names(areas, view, look)], view, look, above)


def _hotspot_rows(atlas: Atlas, topic: Topic) -> list[dict]:
    hue = rgb(colour(topic.id))
    return [
        {
            "at": [found.lon, found.lat],
            "metres": 1000 * found.radius_km,
            "topic": topic.id,
            "text": str(topic.id + 1),
            "line": hue,
            "wash": [*hue, 22],
            "tip": tip(
                topic.label, findings.hotspot(atlas, found), phrases.times_usual(found.ratio)
            ),
        }
        for found in topic.hotspots
        if found.radius_km
    ]


def _rings(rows: list[dict]) -> pydeck.Layer:
    return layer(
        "ScatterplotLayer",
        "hotspots",
        sorted(rows, key=lambda row: -row["metres"]),
        get_position="at",
        get_radius="metres",
        radius_min_pixels=14,
        get_fill_color="wash",
        stroked=True,
        get_line_color="line",
        line_width_min_pixels=1.5,
        line_width_max_pixels=1.5,
        pickable=True,
    )


def _ring(atlas: Atlas, place: int | None, look: Look) -> pydeck.Layer:
    places = [] if place is None or np.isnan(atlas.places.lat[place]) else [place]
    return layer(
        "ScatterplotLayer",
        "chosen",
        _rows(atlas, places, [""] * len(places)),
        get_position="at",
        radius_min_pixels=12,
        filled=False,
        stroked=True,
        get_line_color=[255, 255, 255] if look.dark else rgb(INK),
        line_width_min_pixels=2,
    )


def _drawn(atlas: Atlas, table: pd.DataFrame, by: str) -> pd.DataFrame:
    table = table[table.index >= 0]
    return table[np.isfinite(atlas.places.lat[table.index])].nlargest(MAX_DRAWN, by)


def _busiest(atlas: Atlas, tally: Tally) -> pd.Series:
    """The posts of each place that is drawn."""
    return _drawn(atlas, tally.counts("place").set_index("place"), "posts")["posts"]


def _view(atlas: Atlas, look: Look, share: float = 0.93) -> pydeck.ViewState:
    """The central places that hold this share of the posts. Travellers do not set the scale."""
    counts = _busiest(atlas, atlas.tally)
    if counts.empty:
        counts = _busiest(atlas, atlas.fitted)
    lat, lon = atlas.places.lat[counts.index], atlas.places.lon[counts.index]
    posts = counts.to_numpy()
    away = distance_km(lat, lon, *to_degrees(to_vectors(lat, lon) @ posts**2.0))
    near = away <= 1.5 * np.quantile(away, share, weights=posts, method="inverted_cdf")
    if areas := _areas(atlas):
        names = (atlas.places.names[place] for place in counts.index[near])
        return view_of(*areas.corners(names), look)
    return view_of(lat[near], lon[near], look)


def _rows(atlas: Atlas, places: Sequence[int], notes: Sequence[str], **columns: Any) -> list[dict]:
    known, places = atlas.places, list(places)
    table = pd.DataFrame({name: np.asarray(values) for name, values in columns.items()}, places)
    table["place"] = places
    table["at"] = np.column_stack([known.lon[places], known.lat[places]]).round(4).tolist()
    table["tip"] = [
        tip(known.names[place], note) for place, note in zip(places, notes, strict=True)
    ]
    return table.round(2).to_dict("records")


def _shapes(
    atlas: Atlas, places: pd.Index, hue: str, opacity: Any, radius: Any, notes: Sequence[str]
) -> pydeck.Layer:
    """Outlined cells where places have a shape, and circles where they have none.

    A place with an opacity of zero has posts, but none that count here: it is drawn in grey.
    """
    rows = _rows(atlas, places, notes, alpha=(255 * np.asarray(opacity)).astype(int), radius=radius)
    fill = "alpha ? [{}, {}, {}, alpha] : [{}, {}, {}, 45]".format(*rgb(hue), *rgb(GREY))
    line = "alpha ? [{}, {}, {}, 200] : [{}, {}, {}, 130]".format(*rgb(hue), *rgb(GREY))
    edges = {"stroked": True, "get_line_color": line, "line_width_units": String("pixels")}
    if areas := _areas(atlas):
        rows = [
            row | {"ring": piece}
            for row in rows
            for piece in areas.polygons[atlas.places.names[row["place"]]]
        ]
    elif len(atlas.places.outlines):
        rings = atlas.places.outlines.take(places.to_numpy()).to_pylist()
        for row, ring in zip(rows, rings, strict=True):
            row["ring"] = np.round(np.unwrap(ring, period=360, axis=0), 4).tolist()
    else:
        return markers("places", rows, "radius", fill, pickable=True, **edges)
    return layer(
        "PolygonLayer",
        "places",
        rows,
        get_polygon="ring",
        get_fill_color=fill,
        pickable=True,
        auto_highlight=True,
        **edges,
    )


def _areas(atlas: Atlas) -> Boundaries | None:
    """The user's boundaries, if the places are these."""
    areas = atlas.corpus.boundaries
    return areas if areas and areas.polygons.keys() >= set(atlas.places.names) else None


def _pins(rows: list[dict], zoom: float) -> pydeck.Layer:
    """Labels that step aside where they would cover one another at this zoom."""
    taken: list[np.ndarray] = []
    steps = sorted(product(range(-2, 3), repeat=2), key=lambda step: step[0] ** 2 + step[1] ** 2)
    for row in rows:
        at = np.array([row["at"][0], -mercator(row["at"][1])]) * TILE_PIXELS * 2**zoom / 360
        # The first choice is just above the spot, which leaves its town's name in view.
        shifts = np.array(steps) * _PIN_PIXELS - [0, 17]
        free = (
            s for s in shifts if all((abs(at + s - old) >= _PIN_PIXELS - 1).any() for old in taken)
        )
        row["shift"] = next(free, shifts[0]).tolist()
        taken.append(at + row["shift"])
    return layer(
        "TextLayer",
        "topics",
        rows[::-1],
        get_position="at",
        get_text="text",
        get_pixel_offset="shift",
        get_size=14,
        get_color=[255, 255, 255],
        font_weight=700,
        font_family=String("system-ui, sans-serif"),
        background=True,
        get_background_color="fill",
        background_padding=[7, 4],
        background_border_radius=11,
        pickable=True,
    )
