"""A corpus's tokens under one alphabetical list of words, so that terms are found at once.

A term is words in a row. `flood*` takes any ending, `roof/attic` is either word, and `...` lets up
to three other words come between. Letter case, accents and "#" make no difference.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import kernel, side_by_side
from themeatlas.text.sample import Rows
from themeatlas.text.terms import Terms
from themeatlas.text.tokens import Tokens, tokenize

GAP = 3
MAX_PHRASES = 5_000
_ELLIPSES = ("...", "…")


@dataclass(frozen=True)
class Slot:
    """One word of a phrase."""

    words: tuple[str, ...]
    """Any of these. Each may end in "*"."""
    gap: int = 0
    """How many other words may come before it."""


Phrase = tuple[Slot, ...]


@dataclass(frozen=True, eq=False)
class Lexicon:
    words: pa.Array
    """In alphabetical order, so that those with one beginning stand together."""
    parts: Sequence[Tokens | Rows]
    numbers: Sequence[np.ndarray]
    """For each partition, where each of its spellings is in `words`."""

    @classmethod
    def of(cls, parts: Sequence[Tokens | Rows]) -> "Lexicon":
        spelled = pa.concat_arrays([part.spellings for part in parts]).dictionary_encode()
        folded = _folded(spelled.dictionary).dictionary_encode()
        order = pc.sort_indices(folded.dictionary).to_numpy()
        rank = np.argsort(order).astype(np.int32)
        numbers = rank[folded.indices.to_numpy()][spelled.indices.to_numpy()]
        ends = np.cumsum([len(part.spellings) for part in parts])
        return cls(folded.dictionary.take(order), parts, np.split(numbers, ends[:-1]))

    @property
    def firsts(self) -> np.ndarray:
        """The id of each partition's first post, and then the number of posts."""
        return np.cumsum([0, *(len(part.starts) - 1 for part in self.parts)])

    def find(self, terms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a post and a term that it holds, once, in the order of the posts."""
        machine, kind = self._compiled(phrases_of(terms))
        opens, firsts = (np.diff(machine[0]) > 0)[kind], self.firsts

        def search(at: int) -> np.ndarray:
            part, numbers = self.parts[at], self.numbers[at]
            pairs = _find(part.words, part.starts, opens[numbers], kind[numbers], *machine)
            pairs[0] += firsts[at]
            return pairs

        post, term = np.concatenate(list(side_by_side(search, range(len(self.parts)))), axis=1)
        return post, term

    def count(self, lists: Terms) -> tuple[np.ndarray, np.ndarray]:
        """The posts that hold any term, and how many of each list's terms each of them holds."""
        post, term = self.find([term for terms in lists.values() for term in terms])
        owner = np.repeat(np.arange(len(lists)), [len(terms) for terms in lists.values()])
        fresh = np.diff(post, prepend=-1) > 0
        cell = (np.cumsum(fresh) - 1) * len(lists) + owner[term]
        counts = np.bincount(cell, minlength=fresh.sum() * len(lists)).astype(np.float32)
        return post[fresh], counts.reshape(-1, len(lists))

    def used_in(self, terms: Sequence[str]) -> np.ndarray:
        """A flag for each word that is part of any of these terms."""
        (*_, fits), kind = self._compiled(phrases_of(terms))
        return np.take(fits.any(axis=0), kind)

    def matrix(self, at: int) -> sparse.csr_array:
        """One partition's posts by `words`."""
        part = self.parts[at]
        uses = np.ones(len(part.words), np.float32), self.numbers[at][part.words], part.starts
        return sparse.csr_array(uses, (len(part.starts) - 1, len(self.words)))

    def _span(self, word: str) -> tuple[int, int]:
        """The run of `words` that a word of a term stands for."""
        place = partial(bisect_left, self.words, key=pa.StringScalar.as_py)
        stem = word.removesuffix("*")
        return place(stem), place(stem + ("\0" if stem == word else "\U0010ffff"))

    def _compiled(self, phrases: list[list[Phrase]]) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
        """The tables that `_find` reads, and each word's kind. No term tells a kind's apart."""
        flat, span = [phrase for variants in phrases for phrase in variants], cache(self._span)
        slots = [slot for phrase in flat for slot in phrase]
        rows = {words: row for row, words in enumerate(dict.fromkeys(s.words for s in slots))}
        spans = [(row, *span(word)) for words, row in rows.items() for word in words]
        cuts = np.unique([0, len(self.words), *(end for _, *ends in spans for end in ends)])
        fits = np.zeros((len(rows), len(cuts)), bool)
        for row, *ends in spans:
            fits[row, slice(*cuts.searchsorted(ends))] = True
        slot_row = np.array([rows[slot.words] for slot in slots], np.int64)
        bounds = np.cumsum([0, *map(len, flat)])
        opener, opened = np.nonzero(fits[slot_row[bounds[:-1]]].T)
        machine = (
            opener.searchsorted(np.arange(len(cuts) + 1)),
            np.ascontiguousarray(opened),
            bounds,
            np.repeat(np.arange(len(phrases)), list(map(len, phrases))),
            slot_row,
            np.array([slot.gap for slot in slots], np.int64),
            fits,
        )
        return machine, np.repeat(np.arange(len(cuts) - 1, dtype=np.int32), np.diff(cuts))


def phrases_of(terms: Sequence[str]) -> list[list[Phrase]]:
    """The ways in which each term can be said. One with no word in it has none."""
    typed = sorted({word for term in terms for piece in term.split() for word in piece.split("/")})
    spelled = dict(zip(typed, spelled_as_posts(typed), strict=True))
    found: list[list[Phrase]] = []
    room = MAX_PHRASES
    for term in terms:
        choices, gap = [], 0
        for piece in term.split():
            if options := _options(piece, spelled, gap):
                choices.append(options)
            gap = GAP * (piece in _ELLIPSES)
        ways = islice(product(*choices), room + 1) if choices else ()
        found.append([sum(way, ()) for way in ways])
        if (room := room - len(found[-1])) < 0:
            raise AtlasError(f"These terms make over {MAX_PHRASES:,} phrases. Use fewer.")
    return found


def spelled_as_posts(texts: Sequence[str]) -> list[list[str]]:
    """Each text's words, as a lexicon spells them."""
    tokens = tokenize(pa.array(texts, pa.string()))
    words = _folded(tokens.spellings).take(tokens.words)
    return pa.ListArray.from_arrays(tokens.starts, words).to_pylist()


def _options(piece: str, spelled: dict[str, list[str]], gap: int) -> list[Phrase]:
    """The single words of "a/b/c-d" share a slot. "c-d" is two words, and so a phrase apart."""
    said = [
        [*words[:-1], words[-1] + "*" * typed.endswith("*")]
        for typed in piece.split("/")
        if (words := spelled[typed])
    ]
    single = tuple(words[0] for words in said if len(words) == 1)
    options: list[Phrase] = [(Slot(single, gap),)] if single else []
    return options + [
        (Slot((first,), gap), *(Slot((word,)) for word in rest)) for first, *rest in said if rest
    ]


def _folded(words: pa.Array) -> pa.Array:
    """Without "#", and without the accents that hurried writers leave out."""
    words = pc.ascii_ltrim(words, "#")
    foreign = pc.invert(pc.string_is_ascii(words))
    apart = pc.utf8_normalize(words.filter(foreign), "NFD")
    bare = pc.replace_substring_regex(apart, r"[\x{300}-\x{36f}\x{64b}-\x{655}]", "")
    return pc.replace_with_mask(words, foreign, pc.replace_substring(bare, "ı", "i"))


@kernel
def _find(
    words: np.ndarray,
    starts: np.ndarray,
    opens: np.ndarray,
    kind: np.ndarray,
    opened_starts: np.ndarray,
    opened: np.ndarray,
    bounds: np.ndarray,
    phrase_term: np.ndarray,
    slot_row: np.ndarray,
    slot_gap: np.ndarray,
    fits: np.ndarray,
) -> np.ndarray:
    """Two rows: posts, and the terms that they hold. Most words open no phrase, and cost little."""
    posts, terms = [], []
    last = np.full(phrase_term[-1] + 1 if len(phrase_term) else 0, -1)
    post = 0
    for at in range(len(words)):
        if not opens[np.uint32(words[at])]:
            continue
        while starts[post + 1] <= at:
            post += 1
        first = kind[words[at]]
        for i in range(opened_starts[first], opened_starts[first + 1]):
            phrase = opened[i]
            reached = 1  # bit n: the slots so far can end n words after the first
            for slot in range(bounds[phrase] + 1, bounds[phrase + 1]):
                allowed = 0
                for skipped in range(slot_gap[slot] + 1):
                    allowed |= reached << (skipped + 1)
                reached = 0
                for step in range(1, min(starts[post + 1] - at, 58)):
                    if not allowed >> step:
                        break
                    if allowed >> step & 1 and fits[slot_row[slot], kind[words[at + step]]]:
                        reached |= 1 << step
                if not reached:
                    break
            if reached and last[phrase_term[phrase]] != post:
                last[phrase_term[phrase]] = post
                posts.append(post)
                terms.append(phrase_term[phrase])
    found = np.empty((2, len(posts)), np.int32)
    for i in range(len(posts)):
        found[0, i], found[1, i] = posts[i], terms[i]
    return found
