"""Why each post was written, learned on the corpus itself from seed terms.

The posts that hold a purpose's seeds show which other words go with it. Those words then settle
posts with seeds of several purposes, and claim some that have none.
"""

from pathlib import Path

import numpy as np
from scipy import sparse

from themeatlas.base.executor import parallel_map
from themeatlas.base.progress import Progress, silent
from themeatlas.patterns.lexicon import Lexicon
from themeatlas.text.terms import Terms

SEEDS = Path(__file__).with_suffix(".toml")
PURPOSES = ("asking", "offering", "warning", "damage", "affected", "sympathy", "other")

_LEARNED_FROM = 300_000
_PRIOR_POSTS = 5.0
"""Added to the seeded posts that a word is in, and to those expected, so rare words say little."""
_SEED = 3.0
_CONTEXT = 3.0
_BAR = 1.75
"""What a purpose must score to beat "other"."""


def purposes(
    lexicon: Lexicon, seeds: Terms, counted: np.ndarray, progress: Progress = silent
) -> np.ndarray:
    """Each post's position in `PURPOSES`. Only the `counted` posts teach: copies would shout."""
    progress("Finding the seed terms", 0)
    seeded, hits = lexicon.count({name: seeds[name] for name in PURPOSES[:-1]})
    firsts, parts = lexicon.firsts, range(len(lexicon.parts))
    teaches = np.zeros(firsts[-1], bool)
    teaches[counted[:: len(counted) // _LEARNED_FROM + 1]] = True

    def seed_counts(at: int) -> np.ndarray:
        found = np.zeros((firsts[at + 1] - firsts[at], hits.shape[1]), np.float32)
        inside = slice(*seeded.searchsorted(firsts[at : at + 2]))
        found[seeded[inside] - firsts[at]] = hits[inside]
        return found

    def lesson(at: int) -> tuple[sparse.csr_array, np.ndarray]:
        rows = np.flatnonzero(teaches[firsts[at] : firsts[at + 1]])
        return lexicon.matrix(at)[rows], seed_counts(at)[rows]

    progress("Learning the purposes", 0.3)
    words, held = zip(*parallel_map(lesson, parts), strict=True)
    word_purpose = word_weights(sparse.vstack(words), np.concatenate(held))
    # The seeds' own words would only vouch for themselves: "need" is not "need water".
    word_purpose[lexicon.used_in([term for name in PURPOSES[:-1] for term in seeds[name]])] = 0

    def judge(at: int) -> np.ndarray:
        lengths = np.diff(lexicon.parts[at].starts).clip(1).astype(np.float32)
        context = lexicon.matrix(at) @ word_purpose / np.sqrt(lengths)[:, None]
        score = _SEED * np.sqrt(seed_counts(at)) + _CONTEXT * context
        return np.where(score.max(axis=1) > _BAR, score.argmax(axis=1), len(PURPOSES) - 1)

    progress("Sorting the posts by purpose", 0.6)
    return np.concatenate(list(parallel_map(judge, parts)), dtype=np.int8, casting="unsafe")


def word_weights(post_word: sparse.csr_array, post_seeds: np.ndarray) -> np.ndarray:
    """Words x purposes: the log of how much likelier a word makes a purpose than it usually is."""
    post_word.sum_duplicates()
    holds = post_word.sign()
    shares = post_seeds / post_seeds.sum(axis=1, keepdims=True).clip(1)
    # Long posts hold more seeds and more of every word, so the usual mix is taken over words.
    together = holds.T @ shares
    usual = (together.sum(axis=0) + 1) / (holds.nnz + 1)
    expected = holds.sum(axis=0)[:, None] * usual
    return np.log((together + _PRIOR_POSTS) / (expected + _PRIOR_POSTS)).astype(np.float32)
