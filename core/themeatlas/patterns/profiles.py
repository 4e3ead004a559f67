"""Whether an author keeps to a few topics or ranges over many."""

import numpy as np
import pandas as pd
from scipy.special import entr, gammaln, xlog1py, xlogy

from themeatlas.text.repetition import MIN_POSTS

PROFILES = ("specialist", "generalist", "automated", "few")
NARROW = 0.6
"""A specialist's entropy is below this part of what chance gives to as many posts."""
_EXACT = 256


def entropies(author: np.ndarray, topic: np.ndarray, authors: int) -> pd.DataFrame:
    """For each author: `on_topics` posts, `main_topic`, `entropy` in bits, and `breadth`.

    Three posts can show three topics at most, so entropy is low for anyone who writes little.
    `breadth` divides it by the entropy expected of as many posts, drawn from everyone's.
    """
    topics = int(topic.max(initial=0)) + 1
    pairs, counts = np.unique(author.astype(np.int64) * topics + topic, return_counts=True)
    who, what = np.divmod(pairs, topics)
    posts = np.bincount(author, minlength=authors)
    entropy = np.bincount(who, entr(counts / posts[who]), authors) / np.log(2)
    sizes, size = np.unique(posts, return_inverse=True)
    shares = np.bincount(topic) / max(len(topic), 1)
    chance = np.array([expected_entropy(shares, n) for n in sizes])[size]
    breadth = np.divide(entropy, chance, out=np.full(authors, np.nan), where=chance > 1e-9)
    best = np.zeros(authors, np.int64)
    np.maximum.at(best, who, counts * topics + topics - 1 - what)
    main = np.where(posts, topics - 1 - best % topics, -1)
    return pd.DataFrame(
        {"on_topics": posts, "main_topic": main, "entropy": entropy, "breadth": breadth}
    )


def expected_entropy(shares: np.ndarray, posts: int) -> float:
    """The mean entropy, in bits, of this many posts that fall on topics with these `shares`."""
    if posts > _EXACT:  # by now the shortfall shrinks as 1 / posts
        whole = entr(shares).sum() / np.log(2)
        return whole - (whole - expected_entropy(shares, _EXACT)) * _EXACT / posts
    on = np.arange(1, posts + 1)[:, None]
    ways = gammaln(posts + 1) - gammaln(on + 1) - gammaln(posts - on + 1)
    chance = np.exp(ways + xlogy(on, shares) + xlog1py(posts - on, -shares))
    return float((chance * entr(on / posts)).sum() / np.log(2))


def profiles(spread: pd.DataFrame, automated: np.ndarray) -> np.ndarray:
    """Positions in `PROFILES`, for the rows of `entropies`."""
    few = (spread["on_topics"] < MIN_POSTS) | spread["breadth"].isna()
    tests = {"automated": automated, "few": few, "specialist": spread["breadth"] < NARROW}
    numbers = list(map(PROFILES.index, tests))
    return np.select(list(tests.values()), numbers, PROFILES.index("generalist"))
