"""Spots: squares of about 100 m. Where authors are unknown, posts from one spot are one voice."""

import numpy as np
import pandas as pd

_SPOTS_A_DEGREE = 1000
_ENOUGH_SPOTS = 200
_PILE = 0.01
"""A spot with this part of all posts is a town's centre standing in for many addresses."""


def are_precise(lat: np.ndarray, lon: np.ndarray) -> bool:
    """Whether there are enough distinct spots for them to tell posters apart."""
    keys = spot_keys(lat, lon)
    return len(pd.unique(keys)) >= max(_ENOUGH_SPOTS, np.count_nonzero(keys) / 50)


def spot_keys(lat: np.ndarray, lon: np.ndarray, among: int = 0) -> np.ndarray:
    """Equal for posts from one spot; zero for those with no coordinates, or on a pile.

    `among` is the number of all posts, if these are only some.
    """
    return without_piles(spots_at(lat, lon), among or len(lat))


def spots_at(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    north, east = (np.round((side.astype(float) + 361) * _SPOTS_A_DEGREE) for side in (lat, lon))
    return np.nan_to_num(north * 1e6 + east).astype(np.uint64)


def without_piles(keys: np.ndarray, among: int) -> np.ndarray:
    codes, _ = pd.factorize(keys)
    return np.where(np.bincount(codes)[codes] > _PILE * among, np.uint64(0), keys)
