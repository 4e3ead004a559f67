"""Q·X: the words of each cell's posts, added up."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
from scipy import sparse

from themeatlas.base.executor import kernel, over_rows
from themeatlas.base.groups import compact, gather
from themeatlas.base.shuffle import Hands, shuffle
from themeatlas.base.spans import histogram, spans, voice_spans
from themeatlas.text.matrix import PostWords, look_ahead

FULL_WORDS = 20

Block = tuple[slice, sparse.csr_array]
"""Some consecutive cells, and their rows."""


def count_voices(
    text: PostWords,
    voice: np.ndarray | None,
    cell: np.ndarray,
    cells: int,
    posts: np.ndarray | None = None,
) -> sparse.csr_array:
    """Cells x words: how many voices used each word in each cell. With no `voice`, posts.

    `cell` has a value for every post, or for each of `posts`, which must not fall; -1 leaves one
    out. A word counts for less in a post of more than `FULL_WORDS`, or a few long reports would
    make a topic.
    """
    return stacked(rows for _, rows in _Pooling(text, voice, cell, cells, posts).blocks())


def count_by_block(
    text: PostWords, voice: np.ndarray, cell: np.ndarray, group: np.ndarray
) -> Iterator[Block]:
    """`count_voices`, a block at a time. No block parts the cells of a `group`, which must rise."""
    return _Pooling(text, voice, cell, len(group)).blocks(group)


def sum_weights(
    text: PostWords, cell: np.ndarray, cells: int, weights: np.ndarray, unit: bool
) -> sparse.csr_array:
    """Cells x words: each use of a word adds its weight, after scaling posts to `unit` length."""
    pooling = _Pooling(text, None, cell, cells, None, weights.astype(np.float32), unit)
    return stacked(rows for _, rows in pooling.blocks())


def stacked(blocks: Iterable[sparse.csr_array]) -> sparse.csr_array:
    first, *rest = blocks
    return sparse.vstack([first, *rest], format="csr") if rest else first


@dataclass(frozen=True)
class _Pooling:
    """Each span of voices is pooled by itself. Its rows are then added up, by blocks of cells."""

    text: PostWords
    voice: np.ndarray | None
    cell: np.ndarray
    cells: int
    posts: np.ndarray | None = None
    weights: np.ndarray | None = None
    unit: bool = False

    def blocks(self, group: np.ndarray | None = None) -> Iterator[Block]:
        parts = spans(len(self.text)) if self.voice is None else voice_spans(self.voice)
        if self.posts is not None:
            cuts = self.posts.searchsorted(np.array([p.stop for p in parts], self.posts.dtype))
            parts = [slice(a, b) for a, b in pairwise([0, *cuts.tolist()]) if a < b]
        if len(parts) < 2:
            everything = slice(0, len(self.cell))
            yield slice(0, self.cells), self._pooled(everything, self.cell, self.cells)
            return
        bounds, size = self._bounds(group), len(self.text.vocabulary)
        sums = shuffle(partial(self._dealt, bounds), parts, partial(_summed, size), len(bounds) - 1)
        for (first, end), (used, rows) in zip(pairwise(bounds.tolist()), sums, strict=True):
            starts = rows.indptr[used.searchsorted(np.arange(first, end + 1))]
            block = sparse.csr_array((rows.data, rows.indices, starts), (end - first, size))
            yield slice(first, end), block

    def _bounds(self, group: np.ndarray | None) -> np.ndarray:
        """Where blocks start and end, so that each has about a span of posts."""
        before = np.cumsum(histogram(self.cell, self.cells)[:-1])
        cuts = before.searchsorted([span.start for span in spans(int(before[-1]))])
        cuts = cuts if group is None else group.searchsorted(group[cuts])
        return np.unique([0, *cuts, self.cells])

    def _dealt(self, bounds: np.ndarray, entries: slice) -> Hands:
        used, cell = compact(self.cell[entries] + 1)
        blank = int(used[0] == 0)
        used = used[blank:] - 1
        rows = self._pooled(entries, cell - blank, len(used))
        words = rows.indices.astype(self.text.words.dtype)
        lists = (pa.LargeListArray.from_arrays(rows.indptr, each) for each in (words, rows.data))
        batch = pa.record_batch([used, *lists], ["cell", "words", "values"])
        return [batch[a:b] for a, b in pairwise(used.searchsorted(bounds).tolist())]

    def _pooled(self, entries: slice, cell: np.ndarray, cells: int) -> sparse.csr_array:
        text, size = self.text, len(self.text.vocabulary)
        starts, members = gather(cell + 1, cells + 1)
        starts, members = starts[1:] - starts[1], members[starts[1] :] + entries.start
        members = members if self.posts is None else self.posts[members].astype(np.int32)
        how = np.empty(0, np.float32) if self.weights is None else self.weights, self.unit, size

        def block(first: int, last: int) -> tuple[np.ndarray, ...]:
            posts = members[starts[first] : starts[last]]
            voice = posts if self.voice is None else self.voice.take(posts)
            bounds = starts[first : last + 1] - starts[first]
            return _add_up(text.words, text.starts, posts, voice, bounds, *how)

        values, words, lengths = map(np.concatenate, zip(*over_rows(block, starts), strict=True))
        indptr = np.zeros(len(starts), np.int32 if len(words) < 2**31 else np.int64)
        np.cumsum(lengths, out=indptr[1:])
        return sparse.csr_array((values, words, indptr), shape=(len(lengths), size))


def _summed(size: int, bucket: pa.RecordBatch) -> tuple[np.ndarray, sparse.csr_array]:
    """The cells that have rows here, and the sum of each one's."""
    cell, words, values = bucket.columns
    used, row = np.unique(cell.to_numpy(), return_inverse=True)
    starts = np.append(0, np.cumsum(words.value_lengths().to_numpy())).astype(np.int32)
    entries = values.flatten().to_numpy(), words.flatten().to_numpy().astype(np.int32), starts
    where = row.astype(np.int32), np.arange(len(row), dtype=np.int32)
    adding = sparse.csr_array((np.ones(len(row), np.float32), where), (len(used), len(row)))
    return used, adding @ sparse.csr_array(entries, (len(row), size))


@kernel
def _add_up(
    words: np.ndarray,
    starts: np.ndarray,
    posts: np.ndarray,
    voice: np.ndarray,
    bounds: np.ndarray,
    weights: np.ndarray,
    unit: bool,
    size: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values, columns and row lengths of a sparse block. With no weights, counts voices."""
    room = min((starts[posts + 1] - starts[posts]).sum(), size * (len(bounds) - 1)) + 1
    values, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    lengths = np.zeros(len(bounds) - 1, np.int32)
    total, uses = np.zeros(size, np.float32), np.zeros(size, np.float32)
    heard = np.full(size, -1, np.int32)
    count = np.uint64(0)
    for cell in range(len(lengths)):
        first = count
        for post in range(bounds[cell], bounds[cell + 1]):
            look_ahead(words, starts, posts, post)
            begin, end = np.uint64(starts[posts[post]]), np.uint64(starts[posts[post] + 1])
            speaker, scale = voice[post], np.float32(1)
            if not len(weights):
                scale = np.float32(min(1, np.sqrt(FULL_WORDS / (end - begin))))
            elif unit:
                scale = np.float32(_inverse_length(words[begin:end], weights, uses))
            for entry in range(begin, end):
                word = words[entry]
                columns[count] = word
                count += np.uint64(heard[word] < 0)
                total[word] += scale * (
                    weights[word] if len(weights) else np.float32(heard[word] != speaker)
                )
                heard[word] = speaker
        seen, count = count, first
        for word in columns[first:seen]:
            values[count], columns[count] = total[word], word
            count += np.uint64(total[word] > 0)
            total[word], heard[word] = 0, -1
        lengths[cell] = count - first
    return values[:count], columns[:count], lengths


@kernel
def _inverse_length(words: np.ndarray, weights: np.ndarray, uses: np.ndarray) -> float:
    """One over the length of a post's weighted vector. `uses` is zero before and after."""
    for word in words:
        uses[word] += 1
    square = 0.0
    for word in words:
        square += (uses[word] * weights[word]) ** 2
        uses[word] = 0
    return 1 / np.sqrt(square) if square else 0.0
