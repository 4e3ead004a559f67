"""Words as people type them into a search box."""

import re
from functools import lru_cache

import numpy as np

from themeatlas.base.settings import Filter
from themeatlas.base.spans import flagged
from themeatlas.base.strings import UNSPACED
from themeatlas.patterns.lexicon import spelled_as_posts
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.labels import lexicon
from themeatlas.pipeline.selection import select

_PIECE = re.compile(r'(-?)(?:["“”]([^"“”]*)["“”]?|([^\s,]+))|,')
_NOT_IN_TOKENS = re.compile(f"@|://|[{UNSPACED}]")
"""Tokens leave out names and links, and where unspaced text breaks depends on its neighbours."""
_STEM = 4
"""From this many letters a word takes any ending. "Gas" should not find "gasp"."""


@lru_cache(maxsize=8)
def with_words(corpus: Corpus, typed: str) -> np.ndarray:
    """A flag for each post. `roof "no power" -joke, flood` has two choices, with a word barred.

    A post must hold all the words of any one choice, and none of those barred.
    """
    choices: list[list[str]] = [[]]
    barred: list[str] = []
    for match in _PIECE.finditer(typed):
        minus, phrase, word = match.groups()
        if match[0] in (",", "OR"):
            choices.append([])
        elif (phrase or word or "").strip() and match[0] != "AND":
            (barred if minus else choices[-1]).append(match[0].removeprefix(minus))
    holders = _holders(corpus, {*barred, *(piece for choice in choices for piece in choice)})
    found = np.full(len(corpus), not any(choices))
    for choice in filter(None, choices):
        found |= np.logical_and.reduce([holders[piece] for piece in choice])
    for piece in barred:
        found &= ~holders[piece]
    return found


def _holders(corpus: Corpus, pieces: set[str]) -> dict[str, np.ndarray]:
    """The posts that hold each piece: from the tokens in one pass, or else from the text."""
    holders, terms = {}, {}
    for piece, words in zip(pieces, spelled_as_posts(list(pieces)), strict=True):
        bare = piece.strip('"“”')
        if _NOT_IN_TOKENS.search(piece) or not words:
            holders[piece] = select(corpus, Filter(keywords=(bare,)))
        else:
            open_ended = bare.endswith("*") or (bare == piece and len(words[-1]) >= _STEM)
            terms[piece] = " ".join(words) + "*" * open_ended
    post, term = lexicon(corpus).find(list(terms.values()))
    return holders | {
        piece: flagged(post[term == number], len(corpus)) for number, piece in enumerate(terms)
    }
