"""One record becomes one row of text, through its field map if it has one."""

import html
import math
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.chunks import MAX_DEPTH, TOO_DEEP
from themeatlas.ingest.exports import FieldMap

_ABSENT: Any = object()
_ALWAYS = ("text", "lat", "lon")
"""Roles are guessed from the first records, and a point may be rare."""
_KM_PER_DEGREE = 111.195
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_BREAK = re.compile(r"(?i)</?(?:br|p|div|li|tr|td|dd|dt|h\d|blockquote)\b[^<>]*>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def fits(record: dict, fields: FieldMap) -> bool:
    return all(any(_shows(record, sign) for sign in signs.split()) for signs in fields.signs)


def export_row(record: dict, fields: FieldMap) -> dict[str, str]:
    """The map's columns and then the record's own. A field that no record fills makes no column."""
    row = {name: cell for name, cell in mapped(record, fields).items() if cell or name in _ALWAYS}
    return row | {key: cell for key, cell in _unmapped(record, fields).items() if not row.get(key)}


def mapped(record: dict, fields: FieldMap) -> dict[str, str]:
    """The map's own columns."""
    row = {name: _first(record, paths) for name, paths in fields.columns.items()}
    for name, markup in fields.markup.items():
        row[name] = _without_tags(row[name]) if markup == "html" else row[name].replace("\\n", "\n")
    if _filled(record, fields.repost) and not row["text"].startswith("RT "):
        row["text"] = f"RT {row['text']}"
    if fields.shape:
        row = {"lat": "", "lon": ""} | row | {"precision_km": ""}
        row |= _centre(_filled(record, fields.shape), fields.lat_first)
    return row


def _unmapped(record: dict, fields: FieldMap) -> dict[str, str]:
    """The plain values that a map has no use for, such as a count or an analyst's label."""
    if fields.rest:
        return flattened(record[fields.rest] or {})
    used = _used(*fields.columns.values(), fields.shape)
    return {
        key: _as_text(value)
        for key, value in record.items()
        if key not in used and value is not None and not isinstance(value, dict | list)
    }


def flattened(record: Any, prefix: str = "", depth: int = 0) -> dict[str, str]:
    """Every value, under its path."""
    if not isinstance(record, dict):
        return {}
    row = {}
    for key, value in record.items():
        if type(value) is str:
            row[prefix + key] = value
        elif not isinstance(value, dict) or depth > MAX_DEPTH:
            row[prefix + key] = _as_text(value, depth)
        elif value.get("type") == "Point" and isinstance(value.get("coordinates"), list):
            row[prefix + key] = f"POINT ({' '.join(map(_as_text, value['coordinates']))})"
        else:
            row |= flattened(value, f"{prefix}{key}.", depth + 1)
    return row


def _as_text(value: Any, depth: int = 0) -> str:
    if depth > MAX_DEPTH:
        raise AtlasError(TOO_DEEP)
    if isinstance(value, dict):
        pairs = (f"{key}: {_as_text(item, depth + 1)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(_as_text(item, depth + 1) for item in value)}]" if value else ""
    return "" if value is None else str(value)


def _at(record: Any, path: str) -> Any:
    if path in record:  # a table has whole paths as its columns' names
        return record[path]
    for key in _keys(path):
        if isinstance(record, dict):
            record = record.get(key, _ABSENT)
        elif isinstance(record, list):
            typed = (item for item in record if isinstance(item, dict) and item.get("type") == key)
            record = next(iter(record) if key == "0" else typed, _ABSENT)
        else:
            return _ABSENT
    return record


def _shows(record: dict, sign: str) -> bool:
    path, _, wanted = sign.partition("=")
    value = _at(record, path)
    return value == wanted if wanted else value is not _ABSENT


def _filled(record: dict, paths: str) -> Any:
    values = (_at(record, path) for path in paths.split())
    return next((value for value in values if value and value is not _ABSENT), None)


def _first(record: dict, paths: str) -> str:
    for joined in _choices(paths):
        values = [_at(record, path) for path in joined]
        if all(isinstance(value, str | int | float) and value != "" for value in values):
            return " ".join(map(str, values))
    return ""


@cache
def _keys(path: str) -> list[str]:
    return path.split(".")


@cache
def _choices(paths: str) -> list[list[str]]:
    return [joined.split("+") for joined in paths.split()]


@cache
def _used(*paths: str) -> frozenset[str]:
    return frozenset(re.split("[ +]", " ".join(paths)))


def _without_tags(text: str) -> str:
    lines = html.unescape(_TAG.sub("", _BREAK.sub("\n", text))).splitlines()
    return "\n".join(filter(None, map(str.strip, lines)))


def _centre(shape: Any, lat_first: bool) -> dict[str, str]:
    """A point as it is. Of anything larger, the middle of its box and the distance to a corner."""
    corners = list(_corners(shape))
    if not corners:
        return {}
    xs, ys = zip(*(corner[::-1] if lat_first else corner for corner in corners), strict=True)
    west, east, south, north = min(xs), max(xs), min(ys), max(ys)
    if len(xs) == 2 and xs[0] - xs[1] > 180 and east <= 180:  # a box across the date line
        west, east = xs[0], xs[1] + 360
    lat, lon = (south + north) / 2, (west + east) / 2
    across = (east - west) * math.cos(math.radians(lat))
    km = math.hypot(north - south, across) / 2 * _KM_PER_DEGREE
    return {"lat": str(lat), "lon": str(lon), "precision_km": f"{km:.3f}" if km else ""}


def _corners(shape: Any) -> Iterator[tuple[float, float]]:
    """The pairs of numbers in nested lists, or in a text. A third number is a height."""
    if isinstance(shape, list) and shape and isinstance(shape[0], list):
        for part in shape:
            yield from _corners(part)
        return
    numbers = list(map(float, _NUMBER.findall(_as_text(shape))))
    if all(abs(number) < 1e12 for number in numbers):
        yield from zip(numbers[::2], numbers[1::2], strict=False)
