"""The subtopics of a window of posts: the maximal cliques of their polished similarity graph."""

import warnings
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, islice, pairwise
from numbers import Rational, Real

import numpy as np
from numpy.typing import ArrayLike

from themeatlas.base.errors import AtlasError
from themeatlas.base.groups import gather
from themeatlas.rumors.cliques import maximal_cliques
from themeatlas.rumors.polishing import Polished, polish
from themeatlas.rumors.wordings import similarity_graph

MAX_POSTS = 1_000_000
MAX_WORDS = 20_000_000  # over all posts
MAX_MEMBERS = 20_000_000  # over all subtopics
MAX_PASSES = 100


@dataclass(frozen=True)
class Subtopics:
    """Subtopic s is `posts[starts[s] : starts[s + 1]]`. If not `converged`, as of the last pass."""

    posts: np.ndarray
    starts: np.ndarray
    passes: int
    converged: bool

    @property
    def members(self) -> list[list[int]]:
        """Sorted post positions for each subtopic, largest first."""
        posts = self.posts.tolist()
        members = sorted(posts[start:stop] for start, stop in pairwise(self.starts.tolist()))
        return sorted(members, key=len, reverse=True)


def subtopics(
    word_sets: Iterable[Iterable[Hashable]],
    *,
    edge_threshold: float = 0.3,
    polish_threshold: float = 0.2,
) -> list[list[int]]:
    """One sorted list of post positions for each subtopic, largest first, single posts included.

    Posts are joined when the Jaccard index of their words is above `edge_threshold`. The graph is
    then rebuilt until it stops changing, joining posts when the index of their closed
    neighbourhoods is above `polish_threshold`. Its maximal cliques, which may overlap, are the
    subtopics. A `RuntimeWarning` tells of a graph that was still changing at the last pass.
    """
    found = find_subtopics(
        *_numbered(word_sets),
        edge_threshold=edge_threshold,
        polish_threshold=polish_threshold,
        max_passes=MAX_PASSES,
    )
    if not found.converged:
        warnings.warn(
            f"Polishing did not converge within the cap of {found.passes} passes. "
            "The subtopics are those of the last pass.",
            RuntimeWarning,
            stacklevel=2,
        )
    return found.members


def find_subtopics(
    words: ArrayLike,
    starts: ArrayLike,
    *,
    edge_threshold: float = 0.3,
    polish_threshold: float = 0.2,
    max_passes: int = MAX_PASSES,
    pooled: bool = True,
) -> Subtopics:
    """`subtopics` for numbered words: post i has `words[starts[i] : starts[i + 1]]`.

    A slice of `starts` picks a window. Work that is itself on the pool must not be `pooled`.
    """
    edge = _exact(edge_threshold, "edge_threshold")
    polishing = _exact(polish_threshold, "polish_threshold")
    if not isinstance(max_passes, int | np.integer) or max_passes < 1:
        raise AtlasError(f"`max_passes` must be a whole number, 1 or more, not {max_passes!r}.")
    words, starts = _window(words, starts)
    if 1 in (edge, polishing) or not len(words):  # not even copies are above 1
        return Subtopics(np.arange(len(starts) - 1), np.arange(len(starts)), 0, True)
    graph, node = similarity_graph(words, starts, edge, pooled)
    polished = polish(graph, node, polishing, max_passes, pooled)
    return Subtopics(*_members(polished), polished.passes, polished.converged)


def _members(polished: Polished) -> tuple[np.ndarray, np.ndarray]:
    """The groups that have no neighbours, and then the cliques of the others."""
    starts, posts = gather(polished.group, polished.group.max() + 1)
    linked = starts[len(polished.graph.starts) - 1 :]
    pieces, ends = [posts[linked[0] :]], (linked - linked[0]).tolist()
    for clique in maximal_cliques(polished.graph):
        pieces.append(np.sort(np.concatenate([posts[starts[n] : starts[n + 1]] for n in clique])))
        ends.append(ends[-1] + len(pieces[-1]))
        if ends[-1] > MAX_MEMBERS:
            raise AtlasError(
                f"The subtopics overlap so much that they list more than the limit of "
                f"{MAX_MEMBERS:,} posts. Use a shorter window or other thresholds."
            )
    return np.concatenate(pieces), np.array(ends)


def _exact(threshold: float, name: str) -> Fraction:
    """The threshold as a fraction small enough for 64-bit sums. 0.3 is 3/10, and 1 / 3 a third."""
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 <= threshold <= 1:
        raise AtlasError(f"`{name}` must be a number from 0 to 1, not {threshold!r}.")
    if isinstance(threshold, Rational):
        value = Fraction(int(threshold.numerator), int(threshold.denominator))
    else:
        value = Fraction(str(threshold))
    largest = max(MAX_WORDS, MAX_POSTS)  # of the denominators that a Jaccard index can have
    near = value.limit_denominator(largest)
    if near <= value or (isinstance(threshold, float) and float(near) == threshold):
        return near
    # The next such fraction down (its Farey neighbour) lets exactly the same indices pass.
    below = largest - (largest - pow(near.numerator, -1, near.denominator)) % near.denominator
    return Fraction((near.numerator * below - 1) // near.denominator, below)


def _numbered(word_sets: Iterable[Iterable[Hashable]]) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(word_sets, str | bytes | Mapping) or not np.iterable(word_sets):
        raise AtlasError(
            f"Give a list with a set of words for each post, not {type(word_sets).__name__}."
        )
    number = defaultdict[Hashable, int](count().__next__).__getitem__
    words, starts = array("q"), array("q", [0])
    for post, word_set in enumerate(word_sets):
        if isinstance(word_set, str | bytes | bytearray):
            raise AtlasError(f"Post {post} is a string, not a set of words. Split it into words.")
        try:
            words.extend(map(number, islice(word_set, MAX_WORDS + 1)))
        except TypeError as error:
            raise AtlasError(f"Post {post} must be a set or list of words ({error}).") from None
        starts.append(len(words))
        _check_size(post + 1, len(words))
    return np.asarray(words), np.asarray(starts)


def _window(words: ArrayLike, starts: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    words, starts = _integers(words, "words"), _integers(starts, "starts").astype(np.int64)
    if not len(starts) or starts[0] < 0 or starts[-1] > len(words) or (np.diff(starts) < 0).any():
        raise AtlasError(
            "`starts` must give each post's position in `words`, in order, and then the end."
        )
    _check_size(len(starts) - 1, starts[-1] - starts[0])
    words = words[starts[0] : starts[-1]].astype(np.int64, copy=False)
    if words.min(initial=0) < 0:
        raise AtlasError("`words` holds a negative number. Number the words from 0.")
    return words, starts - starts[0]


def _integers(values: ArrayLike, name: str) -> np.ndarray:
    problem = AtlasError(f"`{name}` must be a flat array of whole numbers.")
    try:
        numbers = np.asarray(values)
    except ValueError:
        raise problem from None
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise problem
    return numbers


def _check_size(posts: int, words: int) -> None:
    if posts > MAX_POSTS or words > MAX_WORDS:
        limit = f"{MAX_POSTS:,} posts" if posts > MAX_POSTS else f"{MAX_WORDS:,} words"
        raise AtlasError(f"The window is over the limit of {limit}. Use a shorter window.")
