"""Choosing the words that count, from the spellings of all partitions."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.errors import AtlasError
from themeatlas.text.spelling import commonest_forms, is_content, unstretch

MAX_WORDS = 50_000
_FEW_WORDS = 10
_PENDING = 1_000_000
"""How many of the partitions' spellings are held before those that are the same are merged."""


class Spellings:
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


def choose_vocabulary(
    spellings: pa.Array,
    holders: np.ndarray,
    stop_words: Iterable[str],
    stems: Callable[[pa.Array], pa.Array] | None,
    rare_words: bool,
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
    chosen = np.flatnonzero(content if rare_words or repeated.sum() < _FEW_WORDS else repeated)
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
