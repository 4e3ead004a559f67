"""The similarity graph of posts, with one node for each distinct set of words."""

from fractions import Fraction

import numpy as np

from themeatlas.base.executor import kernel
from themeatlas.base.groups import compact
from themeatlas.rumors.runs import Runs, as_runs, first_equal, selected, set_weights, transposed
from themeatlas.rumors.similarity import similar_sets

_MASK_BITS = 62


def similarity_graph(
    words: np.ndarray,
    starts: np.ndarray,
    threshold: Fraction,
    pooled: bool,
    weights: np.ndarray | None = None,
) -> tuple[Runs, np.ndarray]:
    """Each node's closed neighbourhood, and each post's node: -1 for a post with no words.

    Each word counts as one, or as its whole number in `weights`.
    """
    vocabulary, words = compact(words)
    ones = np.ones(len(vocabulary), np.int64)
    posts = as_runs(_sorted_within(words, starts, len(vocabulary)), starts)
    first, sizes = first_equal(posts), set_weights(posts, ones)
    distinct = np.flatnonzero((first == np.arange(len(first))) & (sizes > 0))
    distinct = distinct[_like_together(posts, distinct, sizes[distinct], len(vocabulary))]
    node = np.full(len(first), -1)
    node[distinct] = np.arange(len(distinct))
    wordings = selected(posts, distinct, ones.astype(bool))
    holders = as_runs(*transposed(posts, distinct, len(vocabulary)))
    weights = ones if weights is None else weights[vocabulary]
    return similar_sets(wordings, holders, weights, threshold, pooled), node[first]


def _sorted_within(words: np.ndarray, starts: np.ndarray, vocabulary: int) -> np.ndarray:
    shifts = np.repeat(np.arange(len(starts) - 1) * vocabulary, np.diff(starts))
    return (np.sort(words + shifts) - shifts).astype(np.int32)


def _like_together(posts: Runs, rows: np.ndarray, sizes: np.ndarray, words: int) -> np.ndarray:
    """An order in which neighbours form long runs. It affects the cost, never the result.

    Among edits of one post, the words kept and the length decide nearly every link.
    """
    holders, starts = transposed(posts, rows, words)
    counts = np.diff(starts)
    commonest = np.argsort(-counts, kind="stable")
    core = min(int(np.count_nonzero(4 * counts > len(rows))), _MASK_BITS)
    keys = _keys(holders, starts, commonest, core, len(rows))
    return np.lexsort((keys[2], keys[1], sizes, keys[0]))


@kernel
def _keys(
    holders: np.ndarray, starts: np.ndarray, commonest: np.ndarray, core: int, posts: int
) -> np.ndarray:
    """A mask of each post's core words, one of the next commonest, and its first word after."""
    keys = np.zeros((3, posts), np.int64)
    for rank, word in enumerate(commonest):
        for post in holders[starts[word] : starts[word + 1]]:
            if rank < core:
                keys[0, post] |= 1 << (core - 1 - rank)
            elif rank < core + _MASK_BITS:
                keys[1, post] |= 1 << (core + _MASK_BITS - 1 - rank)
            elif not keys[2, post]:
                keys[2, post] = rank
    return keys
