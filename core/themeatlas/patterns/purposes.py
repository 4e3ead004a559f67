"""Why each post was written, learned on the corpus itself from seed terms.

The posts that hold a purpose's seeds show which other words go with it. Those words then settle
posts with seeds of several purposes, and claim some that have none.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from themeatlas.base.executor import side_by_side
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
_CLAIMED = 0.5
"""A purpose claims at most this many unseeded posts for each seeded one."""


@dataclass(frozen=True)
class Purposes:
    purpose: np.ndarray
    """Each post's position in `PURPOSES`."""
    strength: np.ndarray
    """How clearly it has that purpose, for putting the best first."""


def purposes(
    lexicon: Lexicon, seeds: Terms, counted: np.ndarray, progress: Progress = silent
) -> Purposes:
    """Only the `counted` posts teach: copies would shout."""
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
    lessons = list(side_by_side(lesson, parts))
    words = sparse.vstack([words for words, _ in lessons])
    held = np.concatenate([held for _, held in lessons])
    word_purpose = word_weights(words, held)
    # The seeds' own words would only vouch for themselves: "need" is not "need water".
    word_purpose[lexicon.used_in([term for name in PURPOSES[:-1] for term in seeds[name]])] = 0
    bars = _bars(_context(words, word_purpose), held)

    def judge(at: int) -> tuple[np.ndarray, np.ndarray]:
        context, own = _context(lexicon.matrix(at), word_purpose), seed_counts(at)
        score = _SEED * np.sqrt(own) + context
        score[score <= np.where(own > 0, _BAR, bars)] = 0
        purpose = np.where(score.any(axis=1), score.argmax(axis=1), len(PURPOSES) - 1)
        # A plea among words of damage and relief is likelier to be meant than one amid chatter.
        return purpose.astype(np.int8), score.max(axis=1) + context.mean(axis=1)

    progress("Sorting the posts by purpose", 0.6)
    return Purposes(*map(np.concatenate, zip(*side_by_side(judge, parts), strict=True)))


def word_weights(post_word: sparse.csr_array, post_seeds: np.ndarray) -> np.ndarray:
    """Words x purposes: the log of how much likelier a word makes a purpose than it usually is."""
    holds = post_word.copy()
    holds.sum_duplicates()
    holds = holds.sign()
    shares = post_seeds / post_seeds.sum(axis=1, keepdims=True).clip(1)
    # Long posts hold more seeds and more of every word, so the usual mix is taken over words.
    together = holds.T @ shares
    usual = (together.sum(axis=0) + 1) / (holds.nnz + 1)
    expected = holds.sum(axis=0)[:, None] * usual
    return np.log((together + _PRIOR_POSTS) / (expected + _PRIOR_POSTS)).astype(np.float32)


def _context(post_word: sparse.csr_array, word_purpose: np.ndarray) -> np.ndarray:
    lengths = np.diff(post_word.indptr).clip(1).astype(np.float32)
    return _CONTEXT * (post_word @ word_purpose) / np.sqrt(lengths)[:, None]


def _bars(context: np.ndarray, post_seeds: np.ndarray) -> np.ndarray:
    """What an unseeded post must score. Amid chatter, any word of the storm looks like damage."""
    unseeded = np.sort(np.where(post_seeds > 0, 0, context), axis=0)[::-1]
    claimed = (_CLAIMED * (post_seeds > 0).sum(axis=0)).astype(int)
    return unseeded[claimed, np.arange(len(claimed))].clip(_BAR)
