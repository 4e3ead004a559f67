"""Pooled counts, TF-IDF and surprise, each against a slow twin."""

import numpy as np
import pytest
from builders import post_words, random_rows
from scipy import sparse
from scipy.special import xlogy
from sklearn.feature_extraction.text import TfidfVectorizer

from themeatlas.pooling.cells import Cells, Pooled
from themeatlas.pooling.counts import FULL_WORDS, count_voices, sum_weights
from themeatlas.pooling.surprise import MIN_VOICES, NOISE, excess, surprise

POSTS, WORDS, CELLS = 400, 60, 9
ROWS = random_rows(POSTS, WORDS)
TEXT = post_words(ROWS, WORDS)
CELL = np.random.default_rng(1).choice([0, 1, 2, 4, 5, 6, 7], POSTS).astype(np.int32)
VOICE = np.sort(np.random.default_rng(2).integers(0, 40, POSTS)).astype(np.int32)
CELL_POST = np.eye(CELLS)[CELL].T


def slow_voices(posts):
    counts = np.zeros((CELLS, WORDS))
    for cell, word, _ in {(CELL[p], word, VOICE[p]) for p in posts for word in ROWS[p]}:
        counts[cell, word] += 1
    return counts


def test_a_voice_counts_once_for_a_word_in_a_cell():
    counts = count_voices(TEXT, VOICE, CELL, CELLS)
    np.testing.assert_array_equal(counts.toarray(), slow_voices(range(POSTS)))


def test_voices_can_be_counted_for_some_of_the_posts():
    posts = np.arange(0, POSTS, 3)
    counts = count_voices(TEXT, VOICE, CELL[posts], CELLS, posts)
    np.testing.assert_array_equal(counts.toarray(), slow_voices(posts))


def test_a_word_counts_for_less_in_a_long_post():
    text = post_words([range(FULL_WORDS), range(4 * FULL_WORDS)], 4 * FULL_WORDS)
    counts = count_voices(text, None, np.arange(2), 2)
    assert counts.toarray()[:, 0].tolist() == [1, 0.5]


def test_each_use_adds_its_weight_and_weightless_words_take_no_room():
    weights = np.arange(WORDS) % 3
    expected = CELL_POST @ [np.bincount(row, minlength=WORDS) for row in ROWS] * weights
    pooled = sum_weights(TEXT, CELL, CELLS, weights, unit=False)
    np.testing.assert_array_equal(pooled.toarray(), expected)
    assert pooled.nnz == np.count_nonzero(expected)


def test_pooled_tfidf_is_the_sum_of_the_rows_of_scikit_learn():
    vectorizer = TfidfVectorizer(analyzer=list, lowercase=False, vocabulary=range(WORDS))
    expected = CELL_POST @ vectorizer.fit_transform(ROWS)
    pooled = sum_weights(TEXT, CELL, CELLS, vectorizer.idf_, unit=True)
    np.testing.assert_allclose(pooled.toarray(), expected, rtol=1e-5)


def test_counts_are_right_when_the_work_is_split_into_spans():
    word, cell = np.random.default_rng(0).integers(0, 50, (2, 300_000), np.int32)
    pooled = sum_weights(post_words(word[:, None].tolist(), 50), cell, 50, np.ones(50), unit=False)
    np.testing.assert_array_equal(pooled.toarray().ravel(), np.bincount(cell * 50 + word))


def test_a_cell_is_a_pool_in_a_period_and_unknown_is_one_more_of_each():
    cells = Cells(np.arange(5), np.array([1, 0, 1, -1, 1]), np.array([2, 0, 2, 0, -1]))
    assert cells.numbered()[1].tolist() == [3, 1, 3, 0, 2]


def test_blocks_come_back_as_they_went_in():
    blocks = [np.eye(2, 3), np.ones((1, 3))]
    pooled = Pooled.of(*map(sparse.csr_array, blocks))
    np.testing.assert_equal([block.toarray() for block in pooled.blocks], blocks)


def slow_excess(observed, expected):
    deviance = 2 * (xlogy(observed, observed / expected) - (observed - expected))
    return np.where(observed > expected, np.sqrt(deviance.clip(0)) - NOISE, 0).clip(0)


def slow_surprise(counts):
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return slow_excess(counts, expected.clip(1e-12)) * (counts >= MIN_VOICES)


def test_the_excess_matches_its_formula():
    observed, expected = np.meshgrid(np.arange(60.0), np.geomspace(0.01, 50, 40))
    pair = observed.ravel(), expected.ravel()
    np.testing.assert_allclose(excess(*pair), slow_excess(*pair), atol=1e-9)


@pytest.mark.parametrize("sizes", [None, [12, 1, 17]])
def test_surprise_matches_its_slow_twin_overall_and_within_groups(sizes):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(0.3, 6, (30, 25))).astype(np.float32)
    counts[4] = 0
    group = np.repeat([-1, 0, 3], sizes) if sizes else None
    parts = np.split(counts.astype(float), np.cumsum(sizes or [30])[:-1])
    expected = np.vstack(list(map(slow_surprise, parts)))
    found = surprise(sparse.csr_array(counts), group)
    np.testing.assert_allclose(found.toarray(), expected, atol=1e-4)
    assert found.nnz == np.count_nonzero(expected) > 20


def test_rows_in_the_usual_proportions_hold_no_surprise():
    counts = np.outer([1, 10, 500], [3, 40, 7]).astype(np.float32)
    assert surprise(sparse.csr_array(counts)).nnz == 0
