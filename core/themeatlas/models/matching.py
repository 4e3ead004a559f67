"""Which topics of two fits are the same topic."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy import sparse

SAME = 0.5
"""The cosine of their word weights from which two topics count as the same."""


class Worded(Protocol):
    @property
    def words(self) -> Sequence[str]: ...
    @property
    def weights(self) -> Sequence[float]: ...


def likeness(these: Sequence[Worded], those: Sequence[Worded]) -> np.ndarray:
    """These x those: the cosine of their word weights."""
    topics, numbers = [*these, *those], dict[str, int]()
    columns = [numbers.setdefault(word, len(numbers)) for topic in topics for word in topic.words]
    values = [w / np.linalg.norm(topic.weights) for topic in topics for w in topic.weights]
    starts = np.cumsum([0, *(len(topic.words) for topic in topics)])
    unit = sparse.csr_array((values, columns, starts), (len(topics), len(numbers)), dtype=float)
    return (unit[: len(these)] @ unit[len(these) :].T).toarray()


def counterparts(these: Sequence[Worded], those: Sequence[Worded]) -> list[int | None]:
    """For each of these, its position among those, one to one; None if it has no match."""
    return best_pairs(likeness(these, those), SAME)


def best_pairs(cosines: np.ndarray, least: float) -> list[int | None]:
    """Each row's column, the most alike first and none twice."""
    cosines, found = cosines.copy(), list[int | None]([None] * len(cosines))
    while cosines.size and cosines.max() >= least:
        this, that = divmod(int(cosines.argmax()), cosines.shape[1])
        found[this] = that
        cosines[this] = cosines[:, that] = 0
    return found
