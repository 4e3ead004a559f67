"""The post-word matrix: each post as the numbers of its words in the vocabulary."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from themeatlas.base import cache
from themeatlas.base.executor import distribute, inline_kernel, kernel, side_by_side
from themeatlas.base.machine import prefetch
from themeatlas.base.settings import Cleaning
from themeatlas.base.shuffle import Hands, dealt, shuffle
from themeatlas.base.spans import by_spans, joined, joined_columns, spans
from themeatlas.text.reading import Reading, learn_reading
from themeatlas.text.tokens import Tokens
from themeatlas.text.vocabulary import Spellings, choose_vocabulary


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

    spellings = Spellings()
    tallies = distribute(partial(_tallied, reading), list(zip(partitions, rows, strict=True)))
    codes = joined(spellings.numbered(tallies))
    stems = reading.stems if cleaning.stem else None
    vocabulary, posts_with, numbers = choose_vocabulary(
        spellings.distinct, spellings.holders, cleaning.stop_words, stems, rare_words
    )
    posts_with = np.minimum(posts_with, len(posts))  # a post may hold two spellings of one word

    kind = np.int32 if rare_words else np.uint16
    stops = [span.stop for span in spans(len(posts))]
    deal = partial(_dealt_rows, reading, numbers, np.empty(0, kind), np.array(stops))
    sources = list(zip(partitions, rows, np.split(codes, spellings.ends[:-1]), strict=True))
    words, starts = _rows(shuffle(deal, sources, partial(_ordered, kind), len(stops)))
    cache.save(PostWords(vocabulary, posts_with, words, starts, reading.languages.names), folder)


def _tallied(reading: Reading, source: tuple) -> tuple[pa.Array, np.ndarray]:
    """A partition's spellings, and how many of its counted posts hold each."""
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
    """The words and lengths of a span's rows, which were dealt in the order of their posts."""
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
