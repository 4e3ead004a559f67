"""Reposts and copies, traced to the post that said it first."""

import numpy as np
import pandas as pd

from themeatlas.base.groups import repeated
from themeatlas.base.partitions import NO_TIME

COPY_WORDS = 5
"""Shorter texts coincide by chance ("no power here"), so only a marked repost of one is a copy."""


def find_originals(
    fingerprint: np.ndarray,
    opening: np.ndarray,
    repost: np.ndarray,
    length: np.ndarray,
    time: np.ndarray,
) -> np.ndarray:
    """For each post, the id of its original: its own, unless it is a repost or a copy.

    The original is the earliest post of those words that is not marked as a repost. Where the
    file lacks it, the earliest repost stands in.
    """
    posts = np.arange(len(time), dtype=np.int32)
    original = _earliest(fingerprint, length > 0, repost, time)
    original = np.where(repost | (length >= COPY_WORDS), original, posts)
    orphans = repost[original] & (opening != 0)
    if orphans.any():
        sharing = pd.Index(opening).isin(opening[orphans])
        original[orphans] = original[_earliest(opening, sharing, repost, time)[orphans]]
    return original


def _earliest(
    key: np.ndarray, eligible: np.ndarray, repost: np.ndarray, time: np.ndarray
) -> np.ndarray:
    """For each eligible post, the first with its key. Only repeated keys are ever ordered."""
    first = np.arange(len(key), dtype=np.int32)
    posts = np.flatnonzero(eligible)[repeated(key[eligible])]
    posts = posts[np.lexsort((time[posts], time[posts] == NO_TIME, repost[posts], key[posts]))]
    _, heads, group = np.unique(key[posts], return_index=True, return_inverse=True)
    first[posts] = posts[heads[group]]
    return first
