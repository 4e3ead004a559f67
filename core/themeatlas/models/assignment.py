"""Which topic each post is about, if any.

A post is either everyday talk, with words at the corpus's own rates, or about one topic, which
then supplies a share of its words. How likely a topic is beforehand depends on the post's place
and period, as in Mei et al. (2006): "long line" is about fuel only while fuel is short.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from themeatlas.base.executor import distribute, float_kernel, over_spans
from themeatlas.base.spans import joined_columns, spans, taken
from themeatlas.models.topics import Topics
from themeatlas.text.matrix import PostWords

NO_TOPIC = -1
TOPICAL_SHARE = 0.3
"""The part of a post's words that its topic supplies."""

_CERTAINTY = 0.3
_TYPICAL_LENGTH = 8
_PASSES = 3
_SAMPLE = 250_000
_PSEUDO_POSTS = 30


@dataclass(frozen=True)
class Assignment:
    topic: np.ndarray
    """`NO_TOPIC` for everyday talk."""
    typicality: np.ndarray
    """How much likelier a post's words are under its topic than in everyday talk, as a log."""


@dataclass(frozen=True)
class Posts:
    """What assigning needs to know of each post."""

    text: PostWords
    place: np.ndarray
    period: np.ndarray
    automated: np.ndarray
    """Such a post can have only an automated topic, and any other post only another."""

    @property
    def sample(self) -> np.ndarray:
        return np.arange(0, len(self.text), len(self.text) // _SAMPLE + 1)

    def take(self, rows: np.ndarray) -> "Posts":
        others = (taken(each, rows) for each in (self.place, self.period, self.automated))
        return Posts(self.text.take(rows), *others)


@dataclass(frozen=True)
class _Odds:
    """All that it takes to assign a post."""

    model: tuple
    by_place: np.ndarray
    by_period: np.ndarray

    def classified(self, posts: Posts, span: slice = slice(0, None)) -> list[np.ndarray]:
        facts = posts.text.words, posts.text.starts, posts.place, posts.period, posts.automated
        rows = np.arange(*span.indices(len(posts.text)))
        parts = over_spans(
            lambda a, b: _classify(rows[a:b], facts, self.model, self.by_place, self.by_period),
            len(rows),
            1 << 15,
        )
        return [np.concatenate(each) for each in zip(*parts, strict=True)]

    def assigned(self, posts: Posts, span: slice) -> tuple[np.ndarray, np.ndarray]:
        topic, chance, score = self.classified(posts, span)
        return np.where(chance >= _CERTAINTY, topic, np.int16(NO_TOPIC)), score


def assign(posts: Posts, topics: Topics, wanted: np.ndarray | None = None) -> Assignment:
    """The topics of the `wanted` posts, or of all. The odds are learnt from a sample."""
    evidence, sample = _word_evidence(topics, posts.text.posts_with), posts.take(posts.sample)
    model = evidence.data, evidence.indices, evidence.indptr, topics.automated
    # The last row of each table serves the posts with no place or period, numbered -1.
    by_place = np.full((posts.place.max() + 2, len(topics)), 1 / max(len(topics), 10), np.float32)
    by_period = np.ones((posts.period.max() + 2, len(topics)), np.float32)
    for _ in range(_PASSES):
        topic, chance, _ = _Odds(model, by_place, by_period).classified(sample)
        overall = (np.bincount(topic, chance, len(topics)) + 1) / (len(topic) + 1)
        by_place = _shares(sample.place, len(by_place), topic, chance, overall)
        by_period = _shares(sample.period, len(by_period), topic, chance, overall)
        by_period /= overall.astype(np.float32)
    posts = posts if wanted is None else posts.take(wanted)
    work = partial(_Odds(model, by_place, by_period).assigned, posts)
    return Assignment(*joined_columns(distribute(work, spans(len(posts.text)))))


def _word_evidence(topics: Topics, posts_with: np.ndarray) -> sparse.csr_array:
    """Words x topics: the log of how much a word raises the odds of a topic."""
    evidence = topics.matrix(len(posts_with))
    lift = evidence.data / (posts_with[evidence.indices] / posts_with.sum())
    evidence.data = np.log1p(lift * TOPICAL_SHARE / (1 - TOPICAL_SHARE)).astype(np.float32)
    return evidence.T.tocsr()


def _shares(
    group: np.ndarray, groups: int, topic: np.ndarray, chance: np.ndarray, overall: np.ndarray
) -> np.ndarray:
    """Each topic's share of each group's posts, pulled towards `overall` where posts are few."""
    group = group % groups
    on_topic = np.bincount(group * len(overall) + topic, chance, groups * len(overall))
    posts = np.bincount(group, minlength=groups)[:, None]
    pulled = on_topic.reshape(groups, -1) + _PSEUDO_POSTS * overall
    return (pulled / (posts + _PSEUDO_POSTS)).astype(np.float32)


@float_kernel
def _classify(
    posts: np.ndarray, facts: tuple, model: tuple, by_place: np.ndarray, by_period: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each post: its likeliest topic, the chance that it is about any, and its score."""
    words, starts, place, period, automated = facts
    evidence, topics, evidence_starts, for_automated = model
    best = np.zeros(len(posts), np.int16)
    chance, score = np.zeros(len(posts), np.float32), np.zeros(len(posts), np.float32)
    total = np.zeros(by_place.shape[1], np.float32)
    touched = np.empty(len(total) + 1, np.int32)
    last_post = np.full(len(evidence_starts), -1, np.int32)
    for i, post in enumerate(posts):
        count = 0
        for word in words[starts[post] : starts[post + 1]]:
            if last_post[word] != post:  # saying a word again is no further evidence
                last_post[word] = post
                for entry in range(evidence_starts[word], evidence_starts[word + 1]):
                    touched[count] = topics[entry]
                    count += total[topics[entry]] == 0
                    total[topics[entry]] += evidence[entry]
        length = starts[post + 1] - starts[post]
        # A long report is not held to a share of all its words, or none would have a topic.
        against = np.float32(min(length, _TYPICAL_LENGTH) * np.log1p(-TOPICAL_SHARE))
        most = np.float32(0)
        for topic in touched[:count]:
            prior = min(by_place[place[post], topic] * by_period[period[post], topic], 1)
            odds = prior * np.exp(min(total[topic] + against, np.float32(80)))
            if odds > most and automated[post] == for_automated[topic]:
                most, best[i] = odds, topic
                score[i] = total[topic] + length * np.log1p(-TOPICAL_SHARE)
            total[topic] = 0
        chance[i] = most / (1 + most)
    return best, chance, score
