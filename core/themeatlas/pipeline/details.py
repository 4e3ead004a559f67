"""What a model found besides its topics' words."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from themeatlas.geo.chunks import Chunks
from themeatlas.geo.sphere import distance_km


def _nothing() -> np.ndarray:
    return np.empty(0, int)


def _no_chunks() -> Chunks:
    return Chunks(*[_nothing()] * 7, place_name=pa.array([], pa.string()))  # type: ignore[misc]


@dataclass(frozen=True)
class Details:
    """Each part is empty unless the model has it."""

    notes: tuple[str, ...] = ()
    likelihood: np.ndarray = field(default_factory=_nothing)
    """Of `themes`: the log-likelihood of a word, before each step of EM."""
    span: tuple[int, ...] = ()
    """Of `timeplace`, as is the rest: the seconds since 1970 that Beta's 0 and 1 stand for."""
    beta: np.ndarray = field(default_factory=_nothing)
    """Each topic's a and b; NaN for a topic of automated posts, which the model does not see."""
    position: np.ndarray = field(default_factory=_nothing)
    """Each topic's latitude and longitude; NaN if none of its chunks has a place."""
    chunks: Chunks = field(default_factory=_no_chunks)
    """Their `post` is a post's id."""
    chunk_topic: np.ndarray = field(default_factory=_nothing)
    """The topic of most of each chunk's words; -1 for none."""

    def covers(self, topic: int) -> bool:
        """Whether `timeplace` fitted this topic."""
        return topic < len(self.beta) and bool(np.isfinite(self.beta[topic]).all())

    def placed_chunks(self, topic: int) -> np.ndarray:
        return np.flatnonzero((self.chunk_topic == topic) & np.isfinite(self.chunks.lat))

    def has_position(self, topic: int) -> bool:
        return bool(np.isfinite(self.position[topic]).all())

    def reach_km(self, topic: int) -> float:
        """Half of a topic's chunks lie within this distance of its position."""
        own = self.placed_chunks(topic)
        apart = distance_km(self.chunks.lat[own], self.chunks.lon[own], *self.position[topic])
        return float(np.median(apart))

    def reordered(self, order: np.ndarray, renumbered: np.ndarray) -> "Details":
        """For the topics in this `order`. `renumbered` is each one's new id, and then -1."""
        if not len(self.beta):
            return self
        unseen = np.full((len(renumbered), 2), np.nan)
        beta, position = (np.vstack([each, unseen])[order] for each in (self.beta, self.position))
        return replace(self, beta=beta, position=position, chunk_topic=renumbered[self.chunk_topic])
