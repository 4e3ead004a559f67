"""How far a group of posts repeats itself: the mark of bots, adverts and copied campaigns."""

from functools import partial

import numpy as np

from themeatlas.base.executor import distribute, kernel, over_rows
from themeatlas.base.spans import joined_columns, voice_spans
from themeatlas.text.matrix import PostWords

MIN_POSTS = 8
"""Fewer posts than this cannot show a habit."""
_SHARED_WORDS, _SHARED_PART = 1.3, 0.2
_DOUBT = 10
"""A voice with n posts must share this many words more, divided by n."""


def automated(text: PostWords, voice: np.ndarray) -> np.ndarray:
    """For each post, whether its voice writes to a template. A voice's posts stand together."""
    judge = partial(_templated, text, voice)
    templated, posts = joined_columns(distribute(judge, voice_spans(voice)))
    # Where most voices write so, templates are what the file is about.
    return np.repeat(templated & (templated.mean() < 0.5), posts)


def _templated(text: PostWords, voice: np.ndarray, span: slice) -> tuple[np.ndarray, np.ndarray]:
    """For each voice in a span, whether it does, and its number of posts."""
    bounds = np.flatnonzero(np.diff(voice[span], prepend=-1, append=-1))
    shared, part = _in_groups(text.words, text.starts[span.start :], bounds, _usual(text))
    posts = np.diff(bounds)
    return (shared >= _SHARED_WORDS + _DOUBT / posts) & (part >= _SHARED_PART), posts


def repetition(text: PostWords, posts: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each group `posts[bounds[g] : bounds[g + 1]]`, the words that two of its posts share.

    Two rows: the mean number beyond what any two posts share, and that as a part of a post.
    """
    few = text.take(posts)
    return _in_groups(few.words, few.starts, bounds, _usual(text))


def _usual(text: PostWords) -> np.ndarray:
    return text.posts_with / len(text)


def _in_groups(
    words: np.ndarray, starts: np.ndarray, bounds: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    parts = over_rows(lambda a, b: _repetition(words, starts, bounds[a : b + 1], usual), bounds)
    return np.concatenate(parts, axis=1)


@kernel
def _repetition(
    words: np.ndarray, starts: np.ndarray, bounds: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    found = np.zeros((2, len(bounds) - 1))
    holders, last = np.zeros(len(usual), np.int32), np.full(len(usual), -1, np.int32)
    for group in range(len(bounds) - 1):
        first, size = bounds[group], bounds[group + 1] - bounds[group]
        if size < MIN_POSTS:
            continue
        pairs, chance, uses = 0, 0.0, 0
        for i in range(first, first + size):
            for entry in range(starts[i], starts[i + 1]):
                word = words[entry]
                if last[word] != i:
                    earlier = holders[word] * (last[word] >= first)
                    pairs, chance, uses = pairs + earlier, chance + usual[word], uses + 1
                    holders[word], last[word] = earlier + 1, i
        found[0, group] = 2 * pairs / (size * (size - 1)) - chance / size
        found[1, group] = found[0, group] * size / max(uses, 1)
    return found
