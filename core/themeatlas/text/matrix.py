"""The post-word matrix: a vocabulary is chosen, and each post becomes its words' numbers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import distribute, inline_kernel, kernel, side_by_side
from themeatlas.base.machine import prefetch
from themeatlas.base.settings import Cleaning
from themeatlas.base.shuffle import Hands, dealt, shuffle
from themeatlas.base.spans import by_spans, joined, joined_columns, spans
from themeatlas.text.reading import Reading, learn_reading
from themeatlas.text.spelling import commonest_forms, is_content, unstretch
from themeatlas.text.tokens import Tokens

MAX_WORDS = 50_000
_PENDING = 1_000_000
"""How many of the partitions' spellings are held before those that are the same are merged."""


@dataclass(frozen=True)
class PostWords:
    """Row r is `vocabulary[words[starts[r] : starts[r + 1]]]`, repeats included.

    There is a row for each post of a fit. The vocabulary runs from the commonest word down.
    """

    vocabulary: pa.Array
    posts_with: np.ndarray
    """How many posts hold each word."""
    words: np.ndarray
    starts: np.ndarray
    languages: tuple[str, ...] = ("English",)
    """The names of the languages whose stop words were left out, the commonest first."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def numbers(self, words: Iterable[str]) -> np.ndarray:
        """The vocabulary numbers of those of these words that it holds."""
        return np.array([self._numbers[word] for word in words if word in self._numbers], np.int32)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary.to_pylist())}

    def of(self, row: int) -> np.ndarray:
        return self.words[self.starts[row] : self.starts[row + 1]]

    @cached_property
    def lengths(self) -> np.ndarray:
        return by_spans(lambda a, b: (b - a).astype(np.int32), self.starts[:-1], self.starts[1:])

    def take(self, rows: np.ndarray) -> "PostWords":
        """Some scattered rows, copied out a span at a time. Words keep their counts."""
        order = np.argsort(rows, kind="stable")
        rising = rows[order].astype(np.int64)
        firsts = [span.start for span in spans(len(self))]
        groups = np.split(rising, rising.searchsorted(firsts[1:]))
        words, starts = _rows(side_by_side(partial(_take_rows, self.words, self.starts), groups))
        if not np.array_equal(rows, rising):
            words, starts = _rows([_take_rows(words, starts, np.argsort(order))])
        return replace(self, words=words, starts=starts)


@inline_kernel
def look_ahead(words: np.ndarray, starts: np.ndarray, posts: np.ndarray, position: int) -> None:
    """For kernels that visit scattered `posts`: start loading the words of those soon to come."""
    prefetch(starts, posts[min(position + 24, len(posts) - 1)])
    soon = starts[posts[min(position + 12, len(posts) - 1)]]
    prefetch(words, soon)
    prefetch(words, soon + 12)


def write_post_words(
    partitions: Sequence[Callable[[], Tokens]],
    posts: np.ndarray,
    cleaning: Cleaning,
    folder: Path,
    rare_words: bool = False,
) -> None:
    """Store the `PostWords` of these posts, in this order, opening a few partitions at a time.

    Topics have no use for `rare_words`, but they are what tells two like posts apart.
    """
    ends = np.cumsum([len(each().repost) for each in partitions])
    row = np.full(ends[-1], -1, np.int32)
    for span in spans(len(posts)):
        row[posts[span]] = np.arange(span.start, span.stop, dtype=np.int32)
    rows = np.split(row, ends[:-1])
    reading = learn_reading(partitions, [each >= 0 for each in rows], cleaning)

    spellings = _Spellings()
    tallies = distribute(partial(_tallied, reading), list(zip(partitions, rows, strict=True)))
    codes = joined(spellings.numbered(tallies))
    stems = reading.stems if cleaning.stem else None
    vocabulary, posts_with, numbers = _choose_vocabulary(
        spellings.distinct, spellings.holders, cleaning.stop_words, stems, rare_words
    )
    posts_with = np.minimum(posts_with, len(posts))  # a post may hold two spellings of one word

    kind, stops = np.int32 if rare_words else np.uint16, [each.stop for each in spans(len(posts))]
    deal = partial(_dealt_rows, reading, numbers, np.empty(0, kind), np.array(stops))
    sources = list(zip(partitions, rows, np.split(codes, spellings.ends[:-1]), strict=True))
    words, starts = _rows(shuffle(deal, sources, partial(_ordered, kind), len(stops)))
    cache.save(PostWords(vocabulary, posts_with, words, starts, reading.languages.names), folder)


class _Spellings:
    """The distinct spellings of the partitions seen so far, and how many posts hold each."""

    def __init__(self) -> None:
        self.distinct, self.holders = pa.array([], pa.string()), np.empty(0, np.int64)
        self.ends: list[int] = []
        """Where each partition's numbers end."""

    def numbered(self, tallies: Iterable[tuple[pa.Array, np.ndarray]]) -> Iterator[np.ndarray]:
        """The position in `distinct` of each spelling of each partition, in a few pieces."""
        pending, seen, merged = [], 0, 0
        for tally in tallies:
            pending.append(tally)
            self.ends.append(seen := seen + len(tally[0]))
            if seen - merged > max(_PENDING, len(self.distinct)):
                yield self._merged(pending)
                pending, merged = [], seen
        yield self._merged(pending)

    def _merged(self, tallies: list[tuple[pa.Array, np.ndarray]]) -> np.ndarray:
        known = len(self.distinct)  # these come first, and so keep their numbers
        spelled, holders = zip((self.distinct, self.holders), *tallies, strict=True)
        self.distinct, self.holders, codes = _merge(
            pa.concat_arrays(spelled), np.concatenate(holders)
        )
        return codes[known:]


def _tallied(reading: Reading, source: tuple) -> tuple[pa.Array, np.ndarray]:
    tokens, row = source
    said = reading.rows(tokens())
    return said.spellings, _count_holders(said.words, said.starts, row >= 0, len(said.spellings))


def _dealt_rows(
    reading: Reading, numbers: np.ndarray, like: np.ndarray, stops: np.ndarray, source: tuple
) -> Hands:
    """A partition's posts as vocabulary numbers, for the spans of rows that end at `stops`."""
    tokens, row, codes = source
    said = reading.rows(tokens())
    words, lengths = _renumber(said.words, said.starts, row >= 0, numbers.take(codes), like)
    # Arrow moves a row of bytes in one piece, and a list entry by entry.
    offsets = pa.py_buffer(np.append(0, np.cumsum(lengths, dtype=np.int64)) * like.itemsize)
    buffers = [None, offsets, pa.py_buffer(words)]
    packed = pa.Array.from_buffers(pa.large_binary(), len(row), buffers)
    bucket = np.where(row >= 0, stops.searchsorted(row, "right"), len(stops))
    return dealt({"row": row, "words": packed}, bucket, len(stops))


def _ordered(kind: type, bucket: pa.RecordBatch) -> tuple[np.ndarray, np.ndarray]:
    row, (_, offsets, data) = bucket["row"].to_numpy(), bucket["words"].buffers()
    words: np.ndarray = np.frombuffer(data or b"", kind)
    starts = np.frombuffer(offsets, np.int64, len(row) + 1) // words.itemsize
    order = np.empty(len(row), np.int64)
    order[row - row.min(initial=np.iinfo(row.dtype).max)] = np.arange(len(row))
    return _take_rows(words, starts, order)


def _rows(pieces: Iterable[tuple[np.ndarray, np.ndarray]]) -> list[np.ndarray]:
    """`words` and `starts`, from pieces that each have some rows' words and their lengths."""

    def with_ends() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        size = 0
        for number, (words, lengths) in enumerate(pieces):
            ends = size + np.cumsum(lengths)
            yield words, ends if number else np.append(0, ends)
            size += len(words)

    return joined_columns(with_ends())


def _choose_vocabulary(
    spellings: pa.Array,
    holders: np.ndarray,
    stop_words: Iterable[str],
    stems: Callable[[pa.Array], pa.Array] | None = None,
    rare_words: bool = False,
) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The words, how many posts hold each, and each spelling's word (-1 if it is left out)."""
    words, posts, word_of = _merge(spellings, holders)
    words, posts, untagged = _merge(pc.ascii_ltrim(words, "#"), posts)
    words, posts, folded = _merge(unstretch(words, posts), posts)
    if stems:
        words, posts, stemmed = _merge(commonest_forms(words, posts, stems, stop_words), posts)
        folded = stemmed[folded]

    content = is_content(words, stop_words) & (posts > 0)
    if not content.any():
        raise AtlasError(
            "No words are left to make topics from: the posts hold only stop words, numbers, "
            "links and mentions. Check the text column and your stop words."
        )
    # A word used once links no posts, but a tiny file may have little else.
    repeated = content & (posts > 1)
    chosen = np.flatnonzero(content if rare_words or repeated.sum() < 10 else repeated)
    ranking = pa.table({"posts": -posts[chosen], "word": words.take(chosen)})
    order = pc.sort_indices(ranking, [("posts", "ascending"), ("word", "ascending")])
    chosen = chosen[order.to_numpy()[: None if rare_words else MAX_WORDS]]
    numbers = np.full(len(words), -1, np.int32)
    numbers[chosen] = np.arange(len(chosen))
    return words.take(chosen), posts[chosen], numbers[folded][untagged][word_of]


def _merge(words: pa.Array, counts: np.ndarray) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The distinct words, their summed counts, and where each given word went."""
    encoded = words.dictionary_encode()
    codes = encoded.indices.to_numpy()
    return encoded.dictionary, np.bincount(codes, counts).astype(np.int64), codes


@kernel
def _count_holders(
    words: np.ndarray, starts: np.ndarray, counted: np.ndarray, distinct: int
) -> np.ndarray:
    """How many of the counted posts hold each word."""
    tally = np.zeros((distinct, 2), np.int32)
    for post in np.flatnonzero(counted):
        for word in words[starts[post] : starts[post + 1]]:
            tally[word, 0] += tally[word, 1] != post + 1
            tally[word, 1] = post + 1
    return tally[:, 0].copy()


@kernel
def _renumber(
    words: np.ndarray,
    starts: np.ndarray,
    counted: np.ndarray,
    numbers: np.ndarray,
    like: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The vocabulary numbers of the counted posts' words, and how many each post has."""
    kept, lengths = np.empty(len(words) + 1, like.dtype), np.zeros(len(counted), np.int32)
    count = 0
    for post in np.flatnonzero(counted):
        before = count
        for word in words[starts[post] : starts[post + 1]]:
            kept[count] = numbers[word]
            count += numbers[word] >= 0  # no branch: stop words come unpredictably
        lengths[post] = count - before
    return kept[:count], lengths


@kernel
def _take_rows(
    words: np.ndarray, starts: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    begins = starts[rows]
    lengths = starts[rows + 1] - begins
    taken, count = np.empty(lengths.sum(), words.dtype), 0
    for i in range(len(rows)):
        prefetch(words, begins[min(i + 16, len(rows) - 1)])
        for step in range(lengths[i]):
            taken[count + step] = words[begins[i] + step]
        count += lengths[i]
    return taken, lengths
