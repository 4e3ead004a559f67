"""Posts as the rumor methods see them: all of them, copies too, in order of time."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import sparse


class Stance(IntEnum):
    """What a post does with a story's claim."""

    CLAIM = 0
    QUESTION = 1
    DENIAL = 2
    OTHER = 3
    """Speaks of the story without repeating, questioning or denying it."""


@dataclass(frozen=True, eq=False)
class Stream:
    """Each array has a row for each post. Undated posts come last."""

    words: sparse.csr_array
    """Posts x words: whether the post holds the word."""
    time: np.ndarray
    window: np.ndarray
    """Undated posts share one more window, after the last."""
    voice: np.ndarray
    original: np.ndarray
    """Equal for a post and its copies."""
    automated: np.ndarray
    """Whether its voice writes to a template."""
    routine: np.ndarray
    """Whether it is automated, or a copy of a post that is."""
    stance: np.ndarray
    """By its cues alone: a post with none is a `CLAIM`."""
    hearsay: np.ndarray
    """Whether it cites an unnamed source, or asks to be passed on."""

    def __len__(self) -> int:
        return len(self.time)


def membership(group: np.ndarray, row: np.ndarray, groups: int, rows: int) -> sparse.csr_array:
    """Groups x rows, with a one for each pair."""
    pairs = group.astype(np.int32), row.astype(np.int32)
    matrix = sparse.csr_array((np.ones(len(row), np.float32), pairs), (groups, rows))
    matrix.data[:] = 1
    return matrix


def owners(matrix: sparse.csr_array) -> np.ndarray:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
