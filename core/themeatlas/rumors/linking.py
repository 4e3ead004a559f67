"""Stories: subtopics linked across windows, with the posts that answer them."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from scipy import sparse

from themeatlas.base.executor import kernel, over_rows
from themeatlas.base.groups import compact
from themeatlas.base.partitions import NO_TIME
from themeatlas.rumors.diversity import Windowed
from themeatlas.rumors.runs import Runs
from themeatlas.rumors.stream import Stance, Stream, membership, owners
from themeatlas.rumors.wordings import similarity_graph

MIN_VOICES = 3
MIN_WORDS = 3
_RARITY = 1.5
"""A wording must be this many times as unlikely, in logarithms, as is needed to be unique."""
_LINK = Fraction(3, 10)
_REPEATS = 0.5
"""A post repeats a claim when it holds this part of its words, by weight."""
_OWNED, _ANSWERS = 0.12, 0.12
"""A key word is `_OWNED` so far by a story; the squares must sum to `_ANSWERS` in an answer."""
_LEAST_OUTSIDE = 0.2
_MARGIN_SECONDS = 12 * 3600


@dataclass(frozen=True)
class Linked:
    """For each post, its story or -1, and its `Stance` to that story's claim."""

    story: np.ndarray
    stance: np.ndarray


def link_stories(stream: Stream, subtopics: Windowed) -> Linked:
    """Claims are sought first among the posts without doubt, so that denials come to them.

    Doubting posts that answer no claim may be one themselves: "they hand out fake vouchers".
    """
    rarity = _rarity(stream)
    seeds = _seeds(stream, subtopics)
    story, stance = np.full(len(stream), -1, np.int32), stream.stance.copy()
    plain = stream.stance == Stance.CLAIM
    for claiming in (plain, ~plain):
        free = story < 0
        claims, copies = _claims(stream, seeds, claiming & free & ~stream.automated, rarity)
        found, repeats = _gather(stream, claims, copies, claiming)
        joins = free & (found >= 0)
        story[joins] = found[joins] + story.max() + 1
        said = joins & (plain | (claiming & repeats))
        stance[said] = np.where(repeats[said], Stance.CLAIM, Stance.OTHER)
    return Linked(story, stance)


def _rarity(stream: Stream) -> np.ndarray:
    """Each word's inverse document frequency. Copies do not make a word common."""
    rows = np.arange(len(stream), dtype=np.int32)
    earliest = np.full(stream.original.max() + 1, len(stream), np.int32)
    np.minimum.at(earliest, stream.original, rows)
    first = (earliest[stream.original] == rows).astype(np.float32)
    return np.log((first.sum() + 1) / (first @ stream.words + 0.5)).astype(np.float32)


def _seeds(stream: Stream, subtopics: Windowed) -> sparse.csr_array:
    """Subtopics of several posts, and sets of copies, which a loose subtopic can swallow."""
    ones = np.ones(len(subtopics.rows), np.float32)
    shape = len(subtopics.window), len(stream)
    wordings, wording = compact(stream.original)
    copies = membership(wording, np.arange(len(stream)), len(wordings), len(stream))
    found = sparse.csr_array((ones, subtopics.rows, subtopics.starts), shape), copies
    return sparse.vstack([sets[np.diff(sets.indptr) > 1] for sets in found], "csr")


def _claims(
    stream: Stream, seeds: sparse.csr_array, claiming: np.ndarray, rarity: np.ndarray
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Stories x words, weighted to sum to one, and stories x the posts that are their copies."""
    seeds = _keep(seeds, claiming[seeds.indices])
    voices = _voices(stream, seeds)
    order = np.argsort(-voices, kind="stable")[: np.count_nonzero(voices > 1)]
    seeds = seeds[order]
    cores = _cores(seeds, stream.words)
    cores.data = rarity[cores.indices]
    telling = np.diff(cores.indptr) >= MIN_WORDS
    telling &= cores.sum(axis=1) >= _RARITY * np.log(len(stream))
    seeds, cores = seeds[telling], cores[telling]
    if not telling.any():
        return cores, seeds

    weights = np.ceil(4 * rarity).astype(np.int64)
    graph, node = similarity_graph(cores.indices, cores.indptr, _LINK, True, weights)
    leaders, story = compact(_leaders(graph, node))
    copies = membership(story, np.arange(len(story)), len(leaders), len(story)) @ seeds
    copies.sort_indices()
    heard = _voices(stream, copies) >= MIN_VOICES
    claims = cores[leaders[heard]]
    claims.data /= claims.sum(axis=1)[owners(claims)]
    return claims, copies[heard]


def _cores(seeds: sparse.csr_array, words: sparse.csr_array) -> sparse.csr_array:
    """Seeds x the words that more than half of their posts hold."""

    def block(first: int, last: int) -> sparse.csr_array:
        some = seeds[first:last]
        # Only the posts that are needed: scipy would convert all the words for each block.
        gathering = some.data, np.arange(some.nnz, dtype=np.int32), some.indptr
        held = sparse.csr_array(gathering, (last - first, some.nnz)) @ words[some.indices]
        return _keep(held, 2 * held.data > np.diff(some.indptr)[owners(held)])

    return sparse.vstack(over_rows(block, seeds.indptr), "csr")


def _gather(
    stream: Stream, claims: sparse.csr_array, copies: sparse.csr_array, claiming: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each post's story, and whether it repeats the claim.

    Posts with a story's key words speak of it, whatever else they say.
    """
    story = np.full(len(stream), -1, np.int32)
    if not claims.shape[0]:
        return story, story >= 0
    copies.data[:] = 1
    first, last = _lifetimes(stream, copies)
    keys = _key_words(stream, claims, copies, claiming, first, last)
    by_word, heft = sparse.csr_array(keys.T), np.diff(copies.indptr)

    def answers(start: int, stop: int) -> np.ndarray:
        pull = stream.words[start:stop] @ by_word
        row = owners(pull) + start
        alive = (row >= first[pull.indices]) & (row < last[pull.indices])
        pull = _keep(pull, alive & (pull.data >= _ANSWERS))
        return _strongest(pull, pull.data * heft[pull.indices])

    story = np.concatenate(over_rows(answers, stream.words.indptr))
    # A copy stays with its story even where every word of it is common. Larger stories come last.
    of, row = owners(copies)[::-1], copies.indices[::-1]
    stays = (story[row] < 0) & (_shared(stream, claims, of, row) >= _REPEATS / 2)
    story[row[stays]] = of[stays]
    repeats = np.zeros(len(stream), bool)
    row = np.flatnonzero(story >= 0)
    repeats[row] = _shared(stream, claims, story[row], row) >= _REPEATS
    # Nothing answers a claim that has not yet been made.
    made = np.full(claims.shape[0], len(stream))
    np.minimum.at(made, story[repeats], np.flatnonzero(repeats))
    story[row[row < np.minimum(made, _first_rows(copies))[story[row]]]] = -1
    return story, repeats


def _key_words(
    stream: Stream,
    claims: sparse.csr_array,
    copies: sparse.csr_array,
    claiming: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
) -> sparse.csr_array:
    """Stories x the words that give each away, with the square of how surely.

    A story owns a word as far as its copies make up the word's plain uses in its time, and as far
    as the other uses are more than the word has at other times. So "shark" is key, and "beach" not.
    """
    keys = sparse.csr_array((copies @ stream.words).multiply(claims > 0))
    of, word = owners(keys), keys.indices
    holders = sparse.csc_array(_keep(stream.words, claiming[owners(stream.words)]))
    uses = _count_between(holders.indices, holders.indptr, word, first[of], last[of])
    inside = (last - first)[of]
    outside = (len(stream) - inside).clip(len(stream) * _LEAST_OUTSIDE)
    usual = (np.diff(holders.indptr)[word] - uses) * inside / outside
    # A story may live for most of the file. What was said before it began is then the only guide.
    begun = _first_rows(copies)[of]
    before = _count_between(holders.indices, holders.indptr, word, 0 * begun, begun)
    usual = np.maximum(usual, before * inside / begun.clip(len(stream) * _LEAST_OUTSIDE))
    fresh = 1 - np.minimum(usual / (np.maximum(uses - keys.data, 0) + MIN_VOICES), 1)
    keys.data = (fresh * np.minimum(keys.data / (uses + MIN_VOICES), 1)).astype(np.float32)
    keys = _keep(keys, keys.data >= _OWNED)
    keys.data **= 2
    return keys


def _lifetimes(stream: Stream, copies: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The rows between which each story is answered: some time before its copies, and after."""
    dated = np.count_nonzero(stream.time > NO_TIME)
    ends = _first_rows(copies), copies.indices[copies.indptr[1:] - 1]
    start, end = stream.time[np.minimum(ends, max(int(dated) - 1, 0))].astype(float)
    margin = (end - start).clip(_MARGIN_SECONDS)
    first, last = np.searchsorted(stream.time[:dated], [start - margin, end + 2 * margin])
    return first, np.where(last == dated, len(stream), last)


def _first_rows(copies: sparse.csr_array) -> np.ndarray:
    return copies.indices[copies.indptr[:-1]]


def _shared(
    stream: Stream, claims: sparse.csr_array, story: np.ndarray, row: np.ndarray
) -> np.ndarray:
    """The part of each story's claim that the post beside it holds."""
    return claims[story].multiply(stream.words[row]).sum(axis=1)


def _voices(stream: Stream, sets: sparse.csr_array) -> np.ndarray:
    voice = stream.voice[sets.indices]
    return np.diff(membership(owners(sets), voice, sets.shape[0], stream.voice.max() + 1).indptr)


def _keep(matrix: sparse.csr_array, entries: np.ndarray) -> sparse.csr_array:
    starts = np.append(0, np.cumsum(entries, dtype=matrix.indptr.dtype))[matrix.indptr]
    starts = starts.astype(matrix.indptr.dtype)
    return sparse.csr_array((matrix.data[entries], matrix.indices[entries], starts), matrix.shape)


def _strongest(matrix: sparse.csr_array, strength: np.ndarray) -> np.ndarray:
    """Each row's column of most `strength`, or -1 for an empty row."""
    best, order = np.full(matrix.shape[0], -1, np.int32), np.argsort(strength, kind="stable")
    best[owners(matrix)[order]] = matrix.indices[order]
    return best


@kernel
def _leaders(graph: Runs, node: np.ndarray) -> np.ndarray:
    """In turn, each seed that nobody leads takes its neighbours. Chains of likeness cannot form."""
    leader = np.full(len(graph.starts) - 1, -1)
    for seed, at in enumerate(node):
        if leader[at] < 0:
            for run in range(graph.starts[at], graph.starts[at + 1], 2):
                for other in range(graph.bounds[run], graph.bounds[run + 1]):
                    if leader[other] < 0:
                        leader[other] = seed
    return leader[node]


@kernel
def _count_between(
    rows: np.ndarray, starts: np.ndarray, words: np.ndarray, first: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """How many of the rows that hold each word lie from its `first` up to its `last`."""
    counts = np.empty(len(words), np.float32)
    for at, word in enumerate(words):
        holders = rows[starts[word] : starts[word + 1]]
        counts[at] = np.searchsorted(holders, last[at]) - np.searchsorted(holders, first[at])
    return counts
