"""Grouping by whole numbers, more quickly than `np.unique` does."""

import numpy as np
import pandas as pd

from themeatlas.base.executor import kernel
from themeatlas.base.spans import taken


def compact(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique(keys, return_inverse=True)` for non-negative keys, without sorting them all."""
    if len(keys) and keys.max() < 8 * len(keys):
        used = np.zeros(keys.max() + 1, bool)
        used[keys] = True
        return np.flatnonzero(used), taken(np.cumsum(used, dtype=np.int32) - 1, keys)
    codes, values = pd.factorize(keys, sort=True)
    return values, codes.astype(np.int32)


def repeated(keys: np.ndarray) -> np.ndarray:
    """The positions of the keys that occur more than once."""
    ordered = np.sort(keys)  # far quicker than hashing, and most keys occur once
    return np.flatnonzero(pd.Index(keys).isin(ordered[1:][ordered[1:] == ordered[:-1]]))


@kernel
def gather(group: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort: group g is `members[starts[g] : starts[g + 1]]`."""
    starts = np.zeros(groups + 1, np.int64)
    for g in group:
        starts[g + 1] += 1
    starts = np.cumsum(starts)
    free = starts[:-1].copy()
    members = np.empty(len(group), np.int32)
    for position, g in enumerate(group):
        members[free[g]] = position
        free[g] += 1
    return starts, members
