"""LDA with a Beta-distributed time and a Gaussian place (Pölitz, 2015), by Gibbs sampling.

A post's chunks share its topics. A word's topic z is weighed by
(Nwz + β) / (Nz + Wβ) · (Ndz + α) · Beta(t; az, bz) · exp(−‖l − η′z̄‖² / 2ρ),
where t and l are its chunk's time and place, and z̄ the chunk's shares of the topics.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import betaln

from themeatlas.base.executor import float_kernel, inline_kernel
from themeatlas.base.progress import Progress
from themeatlas.models.assignment import NO_TOPIC

ALPHA, BETA = np.float32(0.1), np.float32(0.01)
SWEEPS = 80

_REFIT_EVERY = 4
_AVERAGED = 5
"""The word counts at this many of the last refits are averaged."""
_RIDGE = 1.0
_NARROWEST_TIME, _NARROWEST_KM = 1e-3, 0.1
"""Standard deviations have a floor, or a topic could shrink onto one instant or one spot."""
_FAINTEST = np.float32(-40)
_MARGIN = 128


@dataclass(frozen=True)
class Chunked:
    """Chunk c has the words `words[starts[c] : starts[c + 1]]`. A post's chunks are adjacent."""

    words: np.ndarray
    starts: np.ndarray
    post_starts: np.ndarray
    """Each post's first chunk, and then the number of chunks."""
    time: np.ndarray
    """Strictly between 0 and 1; NaN if unknown."""
    place: np.ndarray
    """Chunks x 3, in km from the middle of all, on a surface; NaN if unknown."""


@dataclass(frozen=True)
class Shapes:
    """When and where each topic is."""

    beta: np.ndarray
    """Topics x 2: a and b."""
    eta: np.ndarray
    """Topics x 3: where a chunk on this topic alone is expected."""
    rho: float
    """The variance of a chunk's place in any one direction."""


@dataclass(frozen=True)
class Sampled:
    word_topic: np.ndarray
    """Counts."""
    chunk_topic: sparse.csr_array
    shapes: Shapes

    @property
    def leading(self) -> np.ndarray:
        """The topic of most of each chunk's words."""
        return np.where(np.diff(self.chunk_topic.indptr), self.chunk_topic.argmax(axis=1), NO_TOPIC)


def fit_timeplace(
    chunks: Chunked, word_topic: np.ndarray, seed: int, progress: Progress, sweeps: int = SWEEPS
) -> Sampled:
    """`word_topic` is a first guess at p(word | topic), from which the first topics are drawn."""
    rng, (size, topics) = np.random.default_rng(seed), word_topic.shape
    guess = np.ascontiguousarray(word_topic, np.float32)
    post_words = chunks.starts[chunks.post_starts]
    topic = _first_topics(chunks.words, post_words, guess, rng.random(len(chunks.words)))
    counts, total = count_words(chunks, topic, size, topics), np.zeros((size, topics))
    rounds = -(-sweeps // _REFIT_EVERY)
    for done in range(rounds):
        shapes = fit_shapes(chunks, _count_chunks(chunks, topic, topics))
        for step in range(_REFIT_EVERY):
            progress("Sampling topics", (done + step / _REFIT_EVERY) / rounds)
            sweep(chunks, topic, counts, shapes, rng.random(len(topic), np.float32))
        if done >= rounds - _AVERAGED:
            total += counts
    chunk_topic = _count_chunks(chunks, topic, topics)
    return Sampled(total / min(rounds, _AVERAGED), chunk_topic, fit_shapes(chunks, chunk_topic))


def centres(chunks: Chunked, fit: Sampled) -> np.ndarray:
    """Topics x 3: η′z̄, averaged over the placed chunks that each topic leads; NaN if none.

    η itself is for a chunk on one topic alone, which few are, and so lies beyond the real place.
    """
    leading, topics = fit.leading, len(fit.shapes.eta)
    placed = np.flatnonzero(np.isfinite(chunks.place[:, 0]) & (leading != NO_TOPIC))
    expected = fit.chunk_topic[placed] @ fit.shapes.eta / np.diff(chunks.starts)[placed, None]
    return pd.DataFrame(expected).groupby(leading[placed]).mean().reindex(range(topics)).to_numpy()


def count_words(chunks: Chunked, topic: np.ndarray, size: int, topics: int) -> np.ndarray:
    counts = np.bincount(chunks.words.astype(int) * topics + topic, minlength=size * topics)
    return counts.reshape(size, topics).astype(np.float32)


def fit_shapes(chunks: Chunked, chunk_topic: sparse.csr_array) -> Shapes:
    """a and b from the moments of each topic's times; η by ridge regression of place on z̄."""
    dated, time = np.isfinite(chunks.time), np.nan_to_num(chunks.time)
    words, first, second = (chunk_topic.T @ np.column_stack([dated, time, time**2])).T
    # One word's worth of an even spread keeps a topic with few words, or none, well defined.
    mean = (first + 1 / 2) / (words + 1)
    variance = np.maximum((second + 1 / 3) / (words + 1) - mean**2, _NARROWEST_TIME**2)
    sharpness = np.maximum(mean * (1 - mean) / variance - 1, 0.1)

    lengths = np.diff(chunks.starts)
    used = np.isfinite(chunks.place[:, 0]) & (lengths > 0)
    shares, place = chunk_topic.multiply((used / lengths.clip(1))[:, None]).tocsr(), chunks.place
    place = np.where(used[:, None], place, 0)
    gram = (shares.T @ shares).toarray() + _RIDGE * np.eye(len(mean))
    eta = np.linalg.solve(gram, shares.T @ place)
    rho = np.square(place - shares @ eta).sum() / (2 * max(used.sum(), 1))
    beta = sharpness[:, None] * np.column_stack([mean, 1 - mean])
    return Shapes(beta, eta, float(max(rho, _NARROWEST_KM**2)))


def sweep(
    chunks: Chunked, topic: np.ndarray, counts: np.ndarray, shapes: Shapes, draws: np.ndarray
) -> np.ndarray:
    """Draw each word's `topic` anew, keeping `counts` in step. `draws` are uniform, one a word.

    Returns the chances with which the last word's topic was drawn.
    """
    a, b = shapes.beta.T
    scale = np.sqrt(2 * shapes.rho)
    weights = _sweep(
        (chunks.words, chunks.starts, chunks.post_starts, chunks.time, chunks.place),
        np.array([a - 1, b - 1, -betaln(a, b)]),
        np.ascontiguousarray(shapes.eta.T / scale, np.float32),
        scale,
        topic,
        counts,
        draws,
    )
    return weights / weights.sum()


def _count_chunks(chunks: Chunked, topic: np.ndarray, topics: int) -> sparse.csr_array:
    parts = np.ones(len(topic)), topic.astype(np.int32), chunks.starts.astype(np.int32)
    counts = sparse.csr_array(parts, (len(chunks.time), topics))
    counts.sum_duplicates()
    return counts


@inline_kernel
def _exp(x: np.float32) -> np.float32:
    """For x from -40 to 0, to four digits. Unlike the library's, this one vectorises."""
    x *= np.float32(1 / 64)
    y = np.float32(1 / 5040)
    y = (y * x + np.float32(1 / 720)) * x + np.float32(1 / 120)
    y = (y * x + np.float32(1 / 24)) * x + np.float32(1 / 6)
    y = ((y * x + np.float32(1 / 2)) * x + np.float32(1)) * x + np.float32(1)
    for _ in range(6):
        y *= y
    return y


@inline_kernel
def _pick(weights: np.ndarray, point: float) -> int:
    for k in range(len(weights) - 1):
        point -= weights[k]
        if point < 0:
            return k
    return len(weights) - 1


@float_kernel
def _first_topics(
    words: np.ndarray, starts: np.ndarray, word_topic: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """Each word's topic by the word and by its post's other words."""
    topic = np.empty(len(words), np.uint16)
    mix, weights = np.empty((2, word_topic.shape[1]), np.float32)
    for post in range(len(starts) - 1):
        mix[:] = ALPHA
        for at in range(starts[post], starts[post + 1]):
            inverse = 1 / word_topic[words[at]].sum()
            for k in range(len(mix)):
                mix[k] += word_topic[words[at], k] * inverse
        for at in range(starts[post], starts[post + 1]):
            for k in range(len(mix)):
                weights[k] = mix[k] * word_topic[words[at], k]
            topic[at] = _pick(weights, draws[at] * weights.sum())
    return topic


@float_kernel
def _sweep(
    chunks: tuple,
    curves: np.ndarray,
    eta: np.ndarray,
    scale: float,
    topic: np.ndarray,
    counts: np.ndarray,
    draws: np.ndarray,
) -> np.ndarray:
    words, starts, post_starts, time, place = chunks
    size, topics = counts.shape
    # The compiler's vector loops step aside when two arrays happen to lie close, and sums then
    # round differently. Rows with margins keep the result from depending on the allocator.
    rows, own = np.empty((5, topics + 2 * _MARGIN), np.float32), slice(_MARGIN, _MARGIN + topics)
    totals, in_post, timely = rows[0][own], rows[1][own], rows[2][own]
    logs, weights = rows[3][own], rows[4][own]
    totals[:] = counts.sum(axis=0) + np.float32(size) * BETA
    east, north, up = eta[0], eta[1], eta[2]
    for post in range(len(post_starts) - 1):
        in_post[:] = ALPHA
        for at in range(starts[post_starts[post]], starts[post_starts[post + 1]]):
            in_post[topic[at]] += 1
        for chunk in range(post_starts[post], post_starts[post + 1]):
            first, last = np.uint64(starts[chunk]), np.uint64(starts[chunk + 1])
            timely[:] = 0
            if not np.isnan(time[chunk]):
                early, late = np.log(time[chunk]), np.log(1 - time[chunk])
                for k in range(topics):
                    timely[k] = curves[0, k] * early + curves[1, k] * late + curves[2, k]
            # (x, y, z) is l − η′z̄. With no place, it stays zero for every topic.
            x = y = z = share = np.float32(0)
            if not np.isnan(place[chunk, 0]):
                share = np.float32(1 / (last - first))
                x = np.float32(place[chunk, 0] / scale)
                y = np.float32(place[chunk, 1] / scale)
                z = np.float32(place[chunk, 2] / scale)
            for at in range(first, last):
                k = topic[at]
                x, y, z = x - share * east[k], y - share * north[k], z - share * up[k]
            for at in range(first, last):
                word, old = np.uint32(words[at]), topic[at]
                counts[word, old] -= 1
                totals[old] -= 1
                in_post[old] -= 1
                x, y, z = x + share * east[old], y + share * north[old], z + share * up[old]
                for k in range(topics):
                    a, b, c = x - share * east[k], y - share * north[k], z - share * up[k]
                    logs[k] = timely[k] - (a * a + b * b + c * c)
                most, total = logs[0], np.float32(0)
                for k in range(topics):
                    most = max(most, logs[k])
                for k in range(topics):
                    fitting = _exp(max(logs[k] - most, _FAINTEST))
                    weights[k] = (counts[word, k] + BETA) / totals[k] * in_post[k] * fitting
                    total += weights[k]
                new = np.uint16(_pick(weights, draws[at] * total))
                topic[at] = new
                counts[word, new] += 1
                totals[new] += 1
                in_post[new] += 1
                x, y, z = x - share * east[new], y - share * north[new], z - share * up[new]
    return weights
