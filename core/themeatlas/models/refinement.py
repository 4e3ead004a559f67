"""Topics are checked against their own posts: their words are corrected, and twins become one."""

import numpy as np
from scipy import sparse

from themeatlas.models.topics import Topics
from themeatlas.pooling.surprise import row_excess

_TWINS = 0.55
"""The cosine of their word weights above which two topics are the same."""
_FACETS = (3, 0.45, 0.75), (8, 0.22, 0.87)
"""A facet's limits: the other's first word's rank in it, its voices using that, their company."""
_TRUST, _FEW_VOICES = 0.5, 20
"""The most that its posts' words weigh in a topic, and the voices that earn half of that."""


def telling(topic_word: sparse.csr_array, posts_with: np.ndarray) -> sparse.csr_array:
    """From the voices that use each word in each topic's posts: how far beyond chance that is."""
    values = row_excess(topic_word, posts_with / posts_with.sum())
    return sparse.csr_array((values, topic_word.tocoo().coords), topic_word.shape)


def refined(
    topics: Topics,
    topic_word: sparse.csr_array,
    posts_with: np.ndarray,
    voices: np.ndarray,
    company: np.ndarray,
) -> Topics:
    """Blend in the words that each topic's posts use tellingly, then merge the twins.

    `topic_word` and `voices` count each topic's voices, by word and in all. `company` is topics x
    topics: how alike they are in where and when they occur.
    """
    found = telling(topic_word, posts_with).power(1.5)
    used = np.union1d(topics.words, found.indices[found.data > 0])
    trust = np.where(topics.automated, 0, _TRUST * voices / (voices + _FEW_VOICES))[:, None]
    weights = (1 - trust) * _unit(topics.matrix(len(posts_with))[:, used].toarray())
    weights = _unit(weights + trust * _unit(found[:, used].toarray()))
    using = topic_word[:, used[weights.argmax(axis=1)]].toarray() / voices[:, None].clip(3)
    twins = _twins(weights, using, company) & (topics.automated == topics.automated[:, None])
    merged, block = _merged(weights, topics.block, twins, voices)
    return Topics.strongest(merged, used, block)


def _twins(weights: np.ndarray, using: np.ndarray, company: np.ndarray) -> np.ndarray:
    """Topics x topics. `using` is the part of one's voices that use the other's first word.

    One topic is a facet of another that it keeps company with, if it is mostly about the other's
    first word: "holy, earthquake" and "slept, earthquake" beside "earthquake".
    """
    twins = weights @ weights.T > _TWINS
    of_first, falling = weights[:, weights.argmax(axis=1)], -np.sort(-weights)
    for rank, part, least in _FACETS:
        leading = of_first >= falling[:, min(rank, weights.shape[1]) - 1, None]
        twins |= leading & (using >= part) & (company > least)
    return twins | twins.T


def _merged(
    weights: np.ndarray, block: np.ndarray, twins: np.ndarray, voices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each joins the largest of its twins that stands alone, so that no chain runs together."""
    kept, block = np.zeros(len(block), bool), block.copy()
    merged = weights * np.sqrt(voices[:, None] + 1)
    by_size = np.argsort(-voices, kind="stable")
    for topic in by_size:
        hosts = by_size[(twins[topic] & kept)[by_size]]
        if len(hosts):
            merged[hosts[0]] += merged[topic]
            block[hosts[0]] = min(block[hosts[0]], block[topic])
        else:
            kept[topic] = True
    return merged[kept], block[kept]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
