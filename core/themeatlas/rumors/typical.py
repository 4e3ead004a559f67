"""What a set of posts has in common."""

import numpy as np
from scipy import sparse

_LOOKED_AT = 2_000


def most_typical(words: sparse.csr_array, rows: np.ndarray) -> int:
    """The position in `rows` of the post that is nearest, by cosine, to their mean."""
    step = len(rows) // _LOOKED_AT + 1
    posts = words[rows[::step]]
    _, word, holders = np.unique(posts.indices, return_inverse=True, return_counts=True)
    shared = np.diff(np.append(0, np.cumsum(holders[word]))[posts.indptr])
    return step * int(np.argmax(shared / np.sqrt(np.diff(posts.indptr).clip(1))))


def telling_words(
    words: sparse.csr_array, rows: np.ndarray, posts_with: np.ndarray, most: int = 10
) -> np.ndarray:
    """The words that these posts share, and other posts use least."""
    posts = words[rows[:: len(rows) // _LOOKED_AT + 1]]
    used, holders = np.unique(posts.indices, return_counts=True)
    worth = holders * np.log(1 + words.shape[0] / posts_with[used])
    return used[np.argsort(-worth, kind="stable")[:most]]
