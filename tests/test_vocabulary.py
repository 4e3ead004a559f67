"""Choosing the vocabulary, and the post-word matrix."""

from collections import Counter
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from builders import random_rows

from themeatlas import AtlasError
from themeatlas.base import cache
from themeatlas.base.settings import Cleaning
from themeatlas.text import matrix, vocabulary
from themeatlas.text.hashtags import rarest_hashtags
from themeatlas.text.tokens import tokenize


def read_words(folder, partitions, posts=None, **cleaning):
    tokens = [partial(tokenize, pa.array(texts)) for texts in partitions]
    posts = np.arange(sum(map(len, partitions))) if posts is None else posts
    matrix.write_post_words(tokens, posts.astype(np.int32), Cleaning(**cleaning), folder)
    return cache.load(matrix.PostWords, folder)


@pytest.fixture
def rows_of(tmp_path):
    """Each post's words, and how many posts hold each word, from partitions of texts."""

    def rows_of(*partitions, posts=None, stop_words=()):
        text = read_words(tmp_path, partitions, posts, stop_words=stop_words)
        words = text.vocabulary.take(text.words).to_pylist()
        holders = list(zip(text.vocabulary.to_pylist(), text.posts_with, strict=True))
        return [words[a:b] for a, b in pairwise(text.starts)], holders

    return rows_of


@pytest.mark.parametrize("seed", range(3))
def test_the_matrix_matches_its_slow_twin(rows_of, seed):
    written = [[f"w{n}" if n else "the" for n in row] for row in random_rows(300, 400, seed)]
    texts = [" ".join(row) for row in written]
    posts = np.random.default_rng(seed).permutation(300)[:200]
    rows, holders = rows_of(texts[:1], texts[1:120], texts[120:], posts=posts)

    counts = Counter(word for post in posts for word in set(written[post]) - {"the"})
    assert rows == [[word for word in written[post] if counts[word] > 1] for post in posts]
    assert holders == sorted((+counts).most_common(len(holders)), key=lambda c: (-c[1], c[0]))


def test_stop_words_numbers_and_endless_strings_go_but_calls_for_help_stay(rows_of):
    rows, _ = rows_of([f"We need help, the fire is at 42 B and it's open {'ab' * 21}"])
    assert rows == [["need", "help", "fire", "open"]]


def test_own_stop_words_are_spelled_as_in_posts(rows_of):
    assert rows_of(["#Sandy flood sandy"], stop_words=["#SANDY"])[0] == [["flood"]]


def test_hashtags_and_stretched_words_join_the_plain_word(rows_of):
    rows, holders = rows_of(["flood help", "#flood", "floooood", "heeeelp"])
    assert rows == [["flood", "help"], ["flood"], ["flood"], ["help"]]
    assert holders == [("flood", 3), ("help", 2)]


def test_the_vocabulary_limit_keeps_the_commonest_words(rows_of, monkeypatch):
    monkeypatch.setattr(vocabulary, "MAX_WORDS", 1)
    assert rows_of(["wind rain", "rain"])[0] == [["rain"], ["rain"]]


def test_nothing_but_stop_words_is_refused(rows_of):
    with pytest.raises(AtlasError, match="only stop words"):
        rows_of(["it is the", "@ann 42"])


def test_a_post_is_pooled_by_its_rarest_widely_used_hashtag():
    texts = ["#storm #gas"] * 5 + ["#storm #once"] + ["#storm"] * 5 + ["no tag"]
    tags = rarest_hashtags([tokenize(pa.array(texts))], np.arange(12)).tolist()
    assert tags == [1] * 5 + [0] * 6 + [-1]
