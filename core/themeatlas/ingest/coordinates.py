"""Latitudes and longitudes, parsed a column at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NUMBER = r"(?:\d+[.,]?\d*|[.,]\d+)"
_DEGREES = (
    rf"(?i)^\pZ*(?P<lead>[nsew]?) *(?P<sign>[-−–]?)\+?(?P<degrees>{_NUMBER}(?:e[-+]?\d\d?)?) *"
    rf"(?:[°º] *(?:(?P<minutes>{_NUMBER}) *['′’] *"
    rf"(?:(?P<seconds>{_NUMBER}) *(?:[\x22″”]|'') *)?)?)?"
    r"(?P<side>[nsew]?)[\s\pZ]*$"
)
_WHOLE = r"[-+−]?\d+"
# A pair in square brackets is left alone: some programs put the latitude first, and some last.
_PAIRS = (
    r"(?i)^\s*(?:srid=\d+;)?point *z? *\( *(?P<lon>[-+\d.e]+) +(?P<lat>[-+\d.e]+)[-\d. ]*\)\s*$",
    rf"^\s*\(?(?P<lat>{_WHOLE}\.\d+)°? *[,; ] *(?P<lon>{_WHOLE}\.\d+)°?\)?\s*$",
    rf"^\s*\(?(?P<lat>{_WHOLE},\d+)(?: *;|,? ) *(?P<lon>{_WHOLE},\d+)\)?\s*$",
    r"(?i)^\s*\(?(?P<lat>\d[^a-z]*[ns])[,; ]*(?P<lon>\d[^a-z]*[ew])\)?\s*$",
    r"(?i)^\s*\(?(?P<lat>[ns][^a-z]*?)[,; ]+(?P<lon>[ew][^a-z)]*)\)?\s*$",
)


def parse_points(table: pa.Table, lat: str, lon: str) -> tuple[np.ndarray, np.ndarray]:
    """Latitudes and longitudes from two columns, or from one that holds both."""
    if lat == lon:
        return parse_pairs(table[lat])
    return parse_degrees(table[lat]), parse_degrees(table[lon])


def parse_pairs(values: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Points written as "lat, lon" or "POINT (lon lat)". NaN if unreadable."""
    found = [pc.extract_regex(values, spelling) for spelling in _PAIRS]
    lat, lon = (
        parse_degrees(pc.coalesce(*(pc.struct_field(parts, axis) for parts in found)))
        for axis in ("lat", "lon")
    )
    return lat, lon


def parse_degrees(values: pa.ChunkedArray) -> np.ndarray:
    """Degrees, decimal or with minutes, and a sign or N, S, E or W. NaN if unreadable."""
    try:
        return _or_null(values).cast(pa.float64()).to_numpy().copy()
    except pa.ArrowInvalid:
        parts = pc.extract_regex(values, _DEGREES)
    degrees, minutes, seconds = (
        _or_null(pc.replace_substring(pc.struct_field(parts, unit), ",", "."))
        .cast(pa.float64())
        .to_numpy()
        for unit in ("degrees", "minutes", "seconds")
    )
    size = degrees + np.nan_to_num(minutes) / 60 + np.nan_to_num(seconds) / 3600
    size[(minutes >= 60) | (seconds > 60)] = np.nan
    marks = (pc.struct_field(parts, mark) for mark in ("lead", "sign", "side"))
    negative = pc.match_substring_regex(pc.binary_join_element_wise(*marks, ""), "[^NEne]")
    return np.where(negative.fill_null(False).to_numpy(), -size, size)


def misplaced(lat: np.ndarray, lon: np.ndarray) -> dict[str, np.ndarray]:
    """The points that are off the globe for a reason that can be named."""
    north, east = np.abs(lat), np.abs(lon)
    swapped = (north > 90) & (north <= 180) & (east <= 90)
    slip = swapped.sum() == 1 and np.isfinite(lat).sum() > 1  # one such point proves nothing
    return {
        "swapped_point": swapped & (not slip),
        "projected_point": (north > 360) & (east > 360),
    }


def _or_null(values: pa.ChunkedArray) -> pa.ChunkedArray:
    blank = pc.equal(pc.binary_length(values), 0)
    return pc.if_else(blank, None, values) if pc.any(blank).as_py() else values
