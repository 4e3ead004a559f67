"""Posts that come after the vocabulary was chosen."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.text.matrix import PostWords
from themeatlas.text.sample import Rows
from themeatlas.text.spelling import unstretch


def in_vocabulary(
    rows: Rows, vocabulary: pa.Array, stems: Callable[[pa.Array], pa.Array] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the posts' words, and where each post's start. Other words are left out."""
    rows = rows.merged()
    both = pa.concat_arrays([vocabulary, rows.spellings]).dictionary_encode()
    known = np.arange(len(both.dictionary)) < len(vocabulary)
    words = unstretch(both.dictionary, known).take(both.indices[len(vocabulary) :])
    numbers = pc.index_in(words, vocabulary)
    if stems:
        numbers = numbers.fill_null(pc.index_in(stems(words), stems(vocabulary)))
    used = numbers.fill_null(-1).to_numpy()[rows.words]
    return used[used >= 0], np.append(0, np.cumsum(used >= 0))[rows.starts]


def with_rows(text: PostWords, at: np.ndarray, words: np.ndarray, starts: np.ndarray) -> PostWords:
    """More posts, each put before the row `at`, which never falls. Words keep their usual rates."""
    old, new = (
        np.split(text.words, text.starts[at]),
        np.split(words.astype(text.words.dtype), starts[1:-1]),
    )
    joined = np.concatenate([*chain.from_iterable(zip(old[: len(at)], new, strict=False)), old[-1]])
    lengths = np.insert(np.diff(text.starts), at, np.diff(starts))
    return replace(text, words=joined, starts=np.cumulative_sum(lengths, include_initial=True))
