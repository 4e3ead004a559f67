"""The post-word matrix: a vocabulary is chosen, and each post becomes its words' numbers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import inline_kernel, kernel, parallel_map
from themeatlas.base.machine import prefetch
from themeatlas.base.settings import Cleaning
from themeatlas.text.reading import learn_reading
from themeatlas.text.spelling import commonest_forms, is_content, unstretch
from themeatlas.text.tokens import Tokens

MAX_WORDS = 50_000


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

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts).astype(np.int32)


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
    kind = np.empty(0, np.int32 if rare_words else np.uint16)
    sizes = [len(each().repost) for each in partitions]
    counted = np.zeros(sum(sizes), bool)
    counted[posts] = True
    masks = np.split(counted, np.cumsum(sizes)[:-1])
    reading = learn_reading(partitions, masks, cleaning)

    def tallied(at: int) -> tuple[pa.Array, np.ndarray]:
        rows = reading.rows(partitions[at]())
        return rows.spellings, _count_words(rows.words, rows.starts, masks[at], len(rows.spellings))

    spelled, tallies = zip(*parallel_map(tallied, range(len(sizes))), strict=True)
    uses, holders = np.concatenate(tallies, axis=1)
    del tallies
    vocabulary, posts_with, numbers = _choose_vocabulary(
        pa.concat_arrays(spelled),
        holders,
        cleaning.stop_words,
        reading.stems if cleaning.stem else None,
        rare_words,
    )
    posts_with = np.minimum(posts_with, len(posts))  # a post may hold two spellings of one word
    renumberings = np.split(numbers, np.cumsum(list(map(len, spelled)))[:-1])

    def renumbered(at: int) -> tuple[np.ndarray, np.ndarray]:
        rows = reading.rows(partitions[at]())
        return _renumber(rows.words, rows.starts, masks[at], renumberings[at], kind)

    size = int(uses[numbers >= 0].sum())
    in_file_order = parallel_map(renumbered, range(len(sizes)))
    words, starts = _write_rows(in_file_order, len(counted), size, kind, folder / "unordered.npy")
    spans = np.array_split(posts, len(posts) // 2**17 + 1)
    in_order = parallel_map(lambda span: _take_rows(words, starts, span), spans)
    ordered_starts = _write_rows(in_order, len(posts), size, kind, folder / "ordered.npy")[1]
    words = np.empty(0)  # Windows will not delete a file that is still mapped
    cache.save(
        PostWords(vocabulary, posts_with, words, ordered_starts, reading.languages.names), folder
    )
    (folder / "ordered.npy").replace(folder / "words.npy")
    (folder / "unordered.npy").unlink()


def _write_rows(
    pieces: Iterable[tuple[np.ndarray, np.ndarray]],
    rows: int,
    size: int,
    like: np.ndarray,
    path: Path,
) -> tuple[np.ndarray, np.ndarray]:
    """Join pieces, each some rows' words and their lengths, into `words` on disk and `starts`."""
    starts, row = np.zeros(rows + 1, np.int64), 0
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": like.dtype.str, "fortran_order": False, "shape": (size,)}
        )
        for words, lengths in pieces:
            words.tofile(file)
            starts[row + 1 : row + 1 + len(lengths)] = starts[row] + np.cumsum(lengths)
            row += len(lengths)
    return np.asarray(np.load(path, mmap_mode="r")), starts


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
def _count_words(
    words: np.ndarray, starts: np.ndarray, counted: np.ndarray, distinct: int
) -> np.ndarray:
    """Two rows: how often each word is used, and in how many posts."""
    tally = np.zeros((distinct, 3), np.int32)
    for post in np.flatnonzero(counted):
        for word in words[starts[post] : starts[post + 1]]:
            tally[word, 0] += 1
            tally[word, 1] += tally[word, 2] != post + 1
            tally[word, 2] = post + 1
    return tally[:, :2].T.copy()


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
