"""Each compiled loop against a slow, obvious twin."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from builders import post_words, random_rows
from scipy import sparse

from themeatlas.base import spans
from themeatlas.models import assignment
from themeatlas.patterns.evidence import Holders
from themeatlas.patterns.tally import Tally
from themeatlas.pooling.anchors import Resolution, _surprising_uses
from themeatlas.text.repetition import MIN_POSTS, repetition

POSTS, WORDS = 300, 40


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def rows(rng):
    return random_rows(POSTS, WORDS, seed=rng.integers(1_000))


def test_surprising_uses_are_those_of_an_anchor_in_a_row_where_it_surprises(rng, rows):
    anchors = rng.permutation(WORDS)[:16].tolist()
    tables = [(rng.integers(-1, n, POSTS), rng.random((n, WORDS)) < 0.05) for n in (4, 30)]
    expected = [
        (post, anchors.index(word))
        for post, words in enumerate(rows)
        for word in words
        if word in anchors and any(row[post] >= 0 and high[row[post], word] for row, high in tables)
    ]
    resolutions = [
        Resolution(row.astype(np.int32), sparse.csr_array(high.astype(np.float32)))
        for row, high in tables
    ]
    found = _surprising_uses(post_words(rows, WORDS), resolutions, np.array(anchors))
    assert list(zip(*found, strict=True)) == expected != []


def test_a_post_gets_the_allowed_topic_with_the_best_odds(rng, rows):
    text, for_automated = post_words(rows, WORDS), np.arange(6) >= 4
    evidence = (rng.uniform(0.1, 3, (WORDS, 6)) * (rng.random((WORDS, 6)) < 0.2)).astype("f4")
    place, period = rng.integers(-1, 3, (2, POSTS), np.int32)
    by_place, by_period = rng.uniform(0.01, 1.2, (2, 4, 6)).astype(np.float32)
    automated, table = rng.random(POSTS) < 0.2, sparse.csr_array(evidence)
    facts = text.words, text.starts, place, period, automated
    model = table.data, table.indices, table.indptr, for_automated
    best, chance, score = assignment._classify(np.arange(POSTS), facts, model, by_place, by_period)

    against = np.log(1 - assignment.TOPICAL_SHARE)
    for post, words in enumerate(rows):
        total = evidence[list(set(words))].sum(axis=0)
        prior = np.minimum(by_place[place[post]] * by_period[period[post]], 1)
        odds = prior * np.exp(total + min(len(words), assignment._TYPICAL_LENGTH) * against)
        odds *= (total > 0) & (for_automated == automated[post])
        assert chance[post] == pytest.approx(odds.max() / (1 + odds.max()), abs=1e-5)
        if odds.any():
            assert best[post] == odds.argmax()
            assert score[post] == pytest.approx(total[best[post]] + len(words) * against, abs=1e-4)


@pytest.mark.parametrize("span", [POSTS, 50])
def test_holders_are_the_posts_that_use_any_of_the_words(rng, rows, span, monkeypatch):
    monkeypatch.setattr(spans, "SPAN", span)
    chosen, words = rng.permutation(POSTS)[:200], rng.permutation(WORDS)[:8]
    holders = Holders(post_words(rows, WORDS), chosen, words)
    for some in (words[:0], words[:1], words[2:7]):
        expected = [at for at, post in enumerate(chosen) if {*some} & {*rows[post]}]
        assert holders.of(some).tolist() == expected


def test_repetition_is_the_words_that_two_posts_share_beyond_chance(rng, rows):
    text, posts = post_words(rows, WORDS), rng.permutation(POSTS).astype(np.int32)
    bounds = np.array([0, 30, 30, 30 + MIN_POSTS - 1, 100, 100 + MIN_POSTS, POSTS])
    expected = []
    for group in np.split(posts, bounds[1:-1]):
        said = [set(rows[post]) for post in group]
        if len(said) < MIN_POSTS:
            expected.append((0, 0))
            continue
        shared = np.mean([len(one & other) for one, other in combinations(said, 2)])
        shared -= np.mean([len(one & set(other)) for one in said for other in rows])
        expected.append((shared, shared / np.mean([len(one) for one in said])))
    assert pytest.approx(np.array(expected)) == repetition(text, posts, bounds).T


@pytest.mark.parametrize("by", [("topic",), ("place", "period"), ("topic", "place", "period")])
def test_tally_counts_match_a_group_by(rng, by):
    table = pd.DataFrame(
        {
            "row": np.arange(POSTS),
            "voice": np.sort(rng.integers(0, 40, POSTS)),
            "topic": rng.integers(-1, 5, POSTS),
            "place": rng.integers(-1, 9, POSTS),
            "period": rng.integers(-1, 9, POSTS),
            "words": rng.integers(0, 12, POSTS),
            "typicality": 0,
        }
    )
    tally = Tally(**{name: table[name].to_numpy(np.int32, copy=True) for name in table})
    expected = table.groupby(list(by), as_index=False).agg(
        posts=("row", "size"), words=("words", "sum"), people=("voice", "nunique")
    )
    assert tally.counts(*by).to_dict("list") == expected.to_dict("list")
