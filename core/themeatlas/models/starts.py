"""Between pooled topics and the word distributions of the models that work on posts."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from themeatlas.models.topics import Topics

_OPEN = 0.1
"""The part of a topic that starts out spread over all words, so that it can take up any."""
_SEEDS_WEIGHT = 0.5
_SAME_THEME = 0.1
"""Seed words take over a topic in which they have this much of the weight."""


def distributions(topics: Topics, word_background: np.ndarray) -> np.ndarray:
    """Words x topics: p(word | topic), with no word impossible."""
    own = topics.matrix(len(word_background)).T.toarray()
    return (1 - _OPEN) * own + _OPEN * word_background[:, None]


def with_seeds(topics: Topics, seeds: Sequence[np.ndarray], company: np.ndarray) -> Topics:
    """A topic for each set of seed words, and then those of `topics` that none took over.

    `company` is words x seeded topics: the weights of the words that go with each one's seeds.
    """
    size = len(company)
    weights, free = topics.matrix(size), np.ones(len(topics), bool)
    seeded = (company / np.maximum(company.sum(axis=0), 1e-9)).T
    for row, words in zip(seeded, seeds, strict=True):
        row[words] += _SEEDS_WEIGHT / len(words)
        held = weights[:, words].sum(axis=1) * free
        if held.max(initial=0) >= _SAME_THEME:
            row += weights[[held.argmax()]].toarray()[0]
            free[held.argmax()] = False
    return Topics.joined([Topics.strongest(seeded, np.arange(size)), topics[np.flatnonzero(free)]])


def seed_prior(seeds: Sequence[np.ndarray], uses: np.ndarray, topics: int) -> sparse.coo_array:
    """Words x topics: a seeded topic has each of its words beforehand, as often as the posts do."""
    words = np.concatenate([np.empty(0, int), *seeds])
    topic = np.repeat(np.arange(len(seeds)), np.array(list(map(len, seeds)), int))
    return sparse.coo_array((uses[words], (words, topic)), (len(uses), topics))


def telling(word_topic: np.ndarray, word_background: np.ndarray) -> np.ndarray:
    """Words x topics, weighed by p·ln(p / background). By p, the commonest would lead them all."""
    chance = word_topic / np.maximum(word_topic.sum(axis=0), 1e-9)
    return chance * np.log(np.maximum(chance / word_background[:, None], 1))


def telling_topics(word_topic: np.ndarray, word_background: np.ndarray, start: Topics) -> Topics:
    """One that differs in nothing from the background keeps the words of its `start`."""
    weight = telling(word_topic, word_background).T
    flat = np.flatnonzero(weight.max(axis=1) < 1e-6)
    weight[flat] = start[flat].matrix(len(word_background)).toarray()
    return Topics.strongest(weight, np.arange(weight.shape[1]), start.block)
