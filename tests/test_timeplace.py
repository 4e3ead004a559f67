"""Pölitz's model: the sampler against its twin, and on chunks drawn from the model itself."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import linear_sum_assignment

from themeatlas.base.progress import silent
from themeatlas.models import timeplace
from themeatlas.models.timeplace import ALPHA, BETA, Chunked, Shapes

SIZE = 60
TRUE = Shapes(
    np.array([[3.0, 12], [10, 10], [9, 2]]),
    np.array([[-40.0, 0, 0], [30, 30, 0], [10, -30, 0]]),
    64.0,
)
TOPIC_WORD = np.random.default_rng(0).dirichlet(np.full(SIZE, 0.1), 3)


def drawn(posts, length, pieces=2):
    """Posts of a few chunks. A chunk's time comes from the topic of one of its words."""
    rng, count = np.random.default_rng(1), posts * pieces
    mixes = rng.dirichlet(np.full(3, ALPHA), posts).repeat(pieces, axis=0)
    topic = (rng.random((count, length, 1)) > mixes.cumsum(axis=1)[:, None, :2]).sum(axis=2)
    words = (rng.random((topic.size, 1)) > TOPIC_WORD.cumsum(axis=1)[topic.ravel()]).sum(axis=1)
    time = rng.beta(*TRUE.beta[topic[:, 0]].T)
    place = TRUE.eta[topic].mean(axis=1) + rng.normal(0, 8, (count, 3)) * [1, 1, 0]
    time[3::20], place[5::20] = np.nan, np.nan
    starts = np.arange(count + 1) * length
    return Chunked(words.astype(np.uint16), starts, np.arange(posts + 1) * pieces, time, place)


def plain_conditional(chunks, topic, at):
    chunk_of = np.repeat(np.arange(len(chunks.time)), np.diff(chunks.starts))
    chunk, others, weights = chunk_of[at], np.arange(len(topic)) != at, []
    for z in range(3):
        on = others & (topic == z)
        weight = ((on & (chunks.words == chunks.words[at])).sum() + BETA) / (on.sum() + SIZE * BETA)
        weight *= (on & (chunk_of // 2 == chunk // 2)).sum() + ALPHA
        if np.isfinite(chunks.time[chunk]):
            weight *= stats.beta.pdf(chunks.time[chunk], *TRUE.beta[z])
        if np.isfinite(chunks.place[chunk, 0]):
            expected = TRUE.eta[np.where(others, topic, z)[chunk_of == chunk]].mean(axis=0)
            weight *= np.exp(-np.square(chunks.place[chunk] - expected).sum() / (2 * TRUE.rho))
        weights.append(weight)
    return np.array(weights) / sum(weights)


@pytest.mark.parametrize("posts", [2, 3, 4, 12])  # the last chunk lacks a time, a place or neither
def test_a_sweep_and_its_last_conditional_equal_their_plain_twins(posts):
    chunks, rng = drawn(posts, 5), np.random.default_rng(2)
    topic = rng.integers(0, 3, len(chunks.words)).astype(np.uint16)
    draws, plain = rng.random(len(topic), np.float32), topic.copy()
    for at, draw in enumerate(draws):
        chances = plain_conditional(chunks, plain, at)
        plain[at] = np.searchsorted(chances.cumsum(), draw)
    counts = timeplace.count_words(chunks, topic, SIZE, 3)
    last = timeplace.sweep(chunks, topic, counts, TRUE, draws)
    assert last == pytest.approx(chances, rel=1e-3, abs=1e-12)
    assert topic.tolist() == plain.tolist()
    assert (counts == timeplace.count_words(chunks, topic, SIZE, 3)).all()


@pytest.mark.parametrize(("length", "pieces", "slack"), [(1, 20, 1), (10, 2, 4)])
def test_planted_words_times_and_places_are_recovered_from_a_random_start(length, pieces, slack):
    """The model gives each word a time of its own. Words that share one are pulled to one topic."""
    fit = timeplace.fit_timeplace(drawn(1_500, length, pieces), np.ones((SIZE, 3)), 0, silent)
    found = fit.word_topic / fit.word_topic.sum(axis=0)
    apart = np.abs(TOPIC_WORD[:, None] - found.T).sum(axis=2) / 2
    true, own = linear_sum_assignment(apart)
    assert apart[true, own].max() < 0.03 * slack
    fitted, planted = stats.beta(*fit.shapes.beta[own].T), stats.beta(*TRUE.beta.T)
    assert fitted.mean() == pytest.approx(planted.mean(), abs=0.005 * slack)
    assert fitted.std() == pytest.approx(planted.std(), abs=0.005 * slack)
    assert np.linalg.norm(fit.shapes.eta[own] - TRUE.eta, axis=1).max() < 2 * slack
    assert fit.shapes.rho**0.5 == pytest.approx(8, abs=slack)


def test_the_seed_decides_the_result():
    chunks, even = drawn(30, 5), np.ones((SIZE, 3))
    one, same, other = (timeplace.fit_timeplace(chunks, even, s, silent, 8) for s in (1, 1, 2))
    assert (one.word_topic == same.word_topic).all()
    assert (one.word_topic != other.word_topic).any()
