"""Some of a fit's posts, from which its languages, compounds and phrases are learned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from themeatlas.text.tokens import Tokens

_PARTITIONS = 8


@dataclass(frozen=True)
class Rows:
    """Post p is `spellings[words[starts[p] : starts[p + 1]]]`."""

    words: np.ndarray
    starts: np.ndarray
    spellings: pa.Array

    @classmethod
    def of(cls, tokens: "Tokens | Rows") -> "Rows":
        return cls(tokens.words, tokens.starts, tokens.spellings)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def post_word(self) -> sparse.csr_array:
        parts = np.ones(len(self.words), np.float32), self.words, self.starts
        return sparse.csr_array(parts, (len(self), len(self.spellings)), copy=True)

    def uses(self) -> np.ndarray:
        return np.bincount(self.words, minlength=len(self.spellings))

    def matching(self, pattern: str) -> np.ndarray:
        """Which spellings hold a pattern."""
        return np.array(pc.match_substring_regex(self.spellings, pattern))

    def merged(self) -> "Rows":
        """The same posts with each spelling listed once, and no hashtag marked."""
        encoded = pc.ascii_ltrim(self.spellings, "#").dictionary_encode()
        return Rows(encoded.indices.to_numpy()[self.words], self.starts, encoded.dictionary)


def sample(
    partitions: Sequence[Callable[[], Tokens]], counted: Sequence[np.ndarray], size: int
) -> Rows:
    """Up to `size` of the counted posts, drawn from partitions spread over the corpus."""
    filled = [at for at, mask in enumerate(counted) if mask.any()] or [0]
    opened = filled[:: -(-len(filled) // _PARTITIONS)]
    share = size / max(sum(np.count_nonzero(counted[at]) for at in opened), size)
    rng, pieces = np.random.default_rng(0), []
    for at in opened:
        posts = np.flatnonzero(counted[at])
        drawn = rng.choice(posts, round(share * len(posts)), replace=False, shuffle=False)
        pieces.append(_taken(partitions[at](), np.sort(drawn)))
    return _joined(pieces).merged()


def rows_of(partitions: Sequence[Tokens], posts: np.ndarray) -> Rows:
    """These posts, in this order."""
    order = np.argsort(posts)
    firsts = np.cumsum([0, *(len(each.repost) for each in partitions)])
    groups = np.split(posts[order], posts[order].searchsorted(firsts[1:-1]))
    rows = _joined(list(map(_taken, partitions, map(np.subtract, groups, firsts))))
    asked = pa.ListArray.from_arrays(rows.starts, rows.words).take(np.argsort(order))
    return Rows(asked.flatten().to_numpy(), asked.offsets.to_numpy().astype(int), rows.spellings)


def _joined(pieces: Sequence[tuple[np.ndarray, np.ndarray, pa.Array]]) -> Rows:
    words, lengths, spellings = zip(*pieces, strict=True)
    firsts = accumulate(map(len, spellings), initial=0)
    return Rows(
        np.concatenate([each + first for each, first in zip(words, firsts, strict=False)]),
        np.append(0, np.cumsum(np.concatenate(lengths))),
        pa.concat_arrays(spellings),
    )


def _taken(tokens: Tokens, posts: np.ndarray) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """These posts' words, how many each has, and the spellings of those words alone."""
    rows = pa.ListArray.from_arrays(tokens.starts, tokens.words).take(posts)
    used = rows.flatten().dictionary_encode()
    lengths = rows.value_lengths().to_numpy()
    return used.indices.to_numpy(), lengths, tokens.spellings.take(used.dictionary)
