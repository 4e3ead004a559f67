"""The one result that every model gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from themeatlas.pooling.contrast import AUTOMATED, EVENTS

TOPIC_WORDS = 50
_NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Topics:
    """Row t is topic t's strongest words as vocabulary numbers, and their weights.

    A row of weights falls from left to right and sums to one. Zeros pad a topic with few words.
    """

    words: np.ndarray
    weights: np.ndarray
    block: np.ndarray
    """The block of the pooled matrix that each topic came from."""

    @property
    def automated(self) -> np.ndarray:
        return self.block == AUTOMATED

    def __getitem__(self, rows: np.ndarray) -> "Topics":
        return Topics(self.words[rows], self.weights[rows], self.block[rows])

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def blank(cls, topics: int) -> "Topics":
        shape = topics, TOPIC_WORDS
        return cls(
            np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.zeros(topics, np.int8)
        )

    @classmethod
    def strongest(
        cls, topic_word: np.ndarray, words: np.ndarray, block: np.ndarray | int = EVENTS
    ) -> "Topics":
        """From a matrix with a column for each of `words`. Empty topics are dropped."""
        filled = topic_word.max(axis=1) > 0
        topics = cls.blank(int(filled.sum()))
        topics.block[:] = np.broadcast_to(block, len(filled))[filled]
        for topic, row in enumerate(topic_word[filled]):
            real = np.flatnonzero(row > _NEGLIGIBLE * row.max())
            top = real[np.argsort(-row[real], kind="stable")[:TOPIC_WORDS]]
            topics.words[topic, : len(top)] = words[top]
            topics.weights[topic, : len(top)] = row[top] / row[top].sum()
        return topics

    @classmethod
    def joined(cls, parts: Sequence["Topics"]) -> "Topics":
        parts = [cls.blank(0), *parts]
        return cls(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))

    def spelled(
        self, topic: int, vocabulary: pa.Array
    ) -> tuple[tuple[str, ...], tuple[float, ...]]:
        """A topic's words and their weights."""
        real = self.weights[topic] > 0
        words = vocabulary.take(self.words[topic, real]).to_pylist()
        return tuple(words), tuple(self.weights[topic, real].tolist())

    def matrix(self, size: int) -> sparse.csr_array:
        """Topics x `size` words."""
        topic, rank = np.nonzero(self.weights)
        where = topic.astype(np.int32), self.words[topic, rank]
        return sparse.csr_array((self.weights[topic, rank], where), (len(self), size))
