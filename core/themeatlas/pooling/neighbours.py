"""Which cells lie next to each other, in space or in time."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from themeatlas.geo.sphere import to_vectors

NEAREST_PLACES = 4


def blend(
    place: np.ndarray, period: np.ndarray, lat: np.ndarray, lon: np.ndarray, smoothing: float
) -> sparse.csr_array:
    """Cells x cells: each keeps 1 − `smoothing` of itself, and takes the rest from its neighbours.

    Those are its place in the periods before and after, and its period in the nearest places.
    `place` and `period` are by cell, with -1 for none; `lat` and `lon` are by place.
    """
    cells = pd.MultiIndex.from_arrays([place, period])
    beside = [(place, np.where(period + min(step, 0) < 0, -2, period + step)) for step in (-1, 1)]
    beside += [(others[place], period) for others in _nearest(lat, lon).T]
    found = np.array([cells.get_indexer(pd.MultiIndex.from_arrays(each)) for each in beside]).T
    cell, rank = np.nonzero(found >= 0)
    count = np.bincount(cell, minlength=len(cells))
    taken = sparse.csr_array((smoothing / count[cell], (cell, found[cell, rank])), [len(cells)] * 2)
    return (taken + sparse.diags_array(1.0 - smoothing * (count > 0))).astype(np.float32).tocsr()


def _nearest(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Each place's nearest places, or -2, which is no cell's place. The last row is for -1."""
    known = np.flatnonzero(np.isfinite(lat))
    nearest = np.full((len(lat) + 1, np.clip(len(known) - 1, 0, NEAREST_PLACES)), -2)
    if nearest.size:
        points = to_vectors(lat[known], lon[known]).T
        found = known[KDTree(points).query(points, nearest.shape[1] + 1)[1]]
        # A place need not come first in its own row: another may share its spot.
        itself_last = np.argsort(found == known[:, None], kind="stable")
        nearest[known] = np.take_along_axis(found, itself_last[:, :-1], axis=1)
    return nearest
