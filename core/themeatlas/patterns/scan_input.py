"""What the scan is given, checked, with a message that names what is wrong."""

import numpy as np
from numpy.typing import ArrayLike

from themeatlas.base.errors import AtlasError

MAX_CELLS = 10_000  # with coordinates, as their neighbour lists grow with the square
MAX_CELL_PERIODS = 5_000_000
MAX_POSTS = 2**31 - 1


def whole_number(value: int, name: str) -> int:
    if not isinstance(value, int | np.integer) or value < 0:
        raise AtlasError(f"`{name}` must be a whole number, 0 or more, not {value!r}.")
    return int(value)


def checked_counts(values: ArrayLike, name: str) -> np.ndarray:
    array = _numbers(values, name)
    if array.ndim not in (1, 2):
        raise AtlasError(f"The {name} must be cells x periods, not of shape {array.shape}.")
    if array.min() < 0:
        raise AtlasError(f"The {name} hold negative counts.")
    if array.dtype.kind == "f" and (array % 1).any():
        raise AtlasError(f"The {name} hold fractions. Give whole counts of posts, not rates.")
    if float(array.max()) > MAX_POSTS or array.sum(dtype=np.int64) > MAX_POSTS:
        raise AtlasError(f"The {name} add up to more than the limit of {MAX_POSTS:,} posts.")
    return array.astype(np.int64, order="C")


def checked_points(coordinates: ArrayLike, geographic: bool) -> np.ndarray:
    points = np.atleast_2d(_numbers(coordinates, "coordinates")).astype(float)
    if points.shape[1:] != (2,):
        raise AtlasError(f"The coordinates must be cells x 2, not of shape {points.shape}.")
    if len(points) > MAX_CELLS:
        raise AtlasError(f"{len(points):,} cells are over the limit of {MAX_CELLS:,}. Merge some.")
    if geographic and np.abs(points[:, 0]).max() > 90:
        raise AtlasError("A latitude is outside -90 to 90. Give coordinates as (lat, lon).")
    if geographic and np.abs(points[:, 1]).max() > 360:
        raise AtlasError("A longitude is outside -360 to 360. Give coordinates in degrees.")
    return points


def checked_table(totals: np.ndarray, points: np.ndarray | None) -> np.ndarray:
    """Totals as cells x periods. The coordinates tell which of the two a flat list runs over."""
    if totals.ndim == 1:
        if points is None:
            raise AtlasError("Without coordinates, the totals must have the shape cells x periods.")
        totals = totals[None] if len(points) == 1 else totals[:, None]
    if points is not None and len(points) != len(totals):
        raise AtlasError(
            f"The totals have {len(totals):,} cells (rows) but the coordinates {len(points):,}."
        )
    if totals.size > MAX_CELL_PERIODS:
        raise AtlasError(
            f"{len(totals):,} cells x {totals.shape[1]:,} periods are over the limit of "
            f"{MAX_CELL_PERIODS:,}. Use fewer cells or longer periods."
        )
    return totals


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise AtlasError(f"The {name} must be numbers, in rows of equal length.") from None
    if array.dtype.kind not in "biuf":
        raise AtlasError(f"The {name} must be real numbers, not {array.dtype.name}.")
    if not array.size:
        raise AtlasError(f"The {name} are empty.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise AtlasError(f"The {name} hold missing (NaN) or infinite values.")
    return array
