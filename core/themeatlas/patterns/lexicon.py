"""A corpus's tokens under one alphabetical list of words, so that terms are found at once.

A term is words in a row. `flood*` takes any ending, `roof/attic` is either word, and `...` lets up
to three other words come between. Letter case, accents and "#" make no difference.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import inline_kernel, kernel, side_by_side
from themeatlas.text.sample import Rows
from themeatlas.text.terms import Terms
from themeatlas.text.tokens import Tokens, tokenize

GAP = 3
MAX_PHRASES = 5_000
_ELLIPSES = ("...", "…")
_LONGEST = 58
"""The most words that a match can span: each takes a bit of 63, and so does a gap after them."""


@dataclass(frozen=True)
class Slot:
    """One word of a phrase."""

    words: tuple[str, ...]
    """Any of these. Each may end in "*"."""
    gap: int = 0
    """How many other words may come before it."""


Phrase = tuple[Slot, ...]


class _Tables(NamedTuple):
    """Some terms, as the kernels read them. Words that no term tells apart are of one kind."""

    opened: np.ndarray
    """Kind k opens the phrases `opened[opened_starts[k] : opened_starts[k + 1]]`."""
    opened_starts: np.ndarray
    first_slot: np.ndarray
    """Of each phrase, and then the number of slots."""
    phrase_term: np.ndarray
    slot_gap: np.ndarray
    slot_row: np.ndarray
    fits: np.ndarray
    """A slot takes the kinds that are flagged in its row."""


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

    def find(
        self, terms: Sequence[str], negations: Sequence[str] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a post and a term that it holds, once, in the order of the posts.

        The word after one of the `negations` is part of no term that leaves the negation out:
        "the dam has not failed" holds "not failed", but neither "failed" nor "dam ... failed".
        """
        (tables, kind), firsts = self._compiled(terms), self.firsts
        opens = (np.diff(tables.opened_starts) > 0)[kind]
        negating = self._compiled(negations) if negations else None

        def search(at: int) -> np.ndarray:
            part, numbers, negated = self.parts[at], self.numbers[at], np.empty(0, bool)
            if negating:
                negated = _following(part.words, part.starts, negating[1][numbers], negating[0])
            pairs = _find(part.words, part.starts, opens[numbers], kind[numbers], tables, negated)
            pairs[0] += firsts[at]
            return pairs

        post, term = np.concatenate(list(side_by_side(search, range(len(self.parts)))), axis=1)
        return post, term

    def count(self, lists: Terms, negations: Sequence[str] = ()) -> tuple[np.ndarray, np.ndarray]:
        """The posts that hold any term, and how many of each list's terms each of them holds."""
        post, term = self.find([term for terms in lists.values() for term in terms], negations)
        owner = np.repeat(np.arange(len(lists)), [len(terms) for terms in lists.values()])
        fresh = np.diff(post, prepend=-1) > 0
        cell = (np.cumsum(fresh) - 1) * len(lists) + owner[term]
        counts = np.bincount(cell, minlength=fresh.sum() * len(lists)).astype(np.float32)
        return post[fresh], counts.reshape(-1, len(lists))

    def used_in(self, terms: Sequence[str]) -> np.ndarray:
        """A flag for each word that is part of any of these terms."""
        tables, kind = self._compiled(terms)
        return np.take(tables.fits.any(axis=0), kind)

    def take(self, posts: np.ndarray) -> "Lexicon":
        """These posts alone, numbered anew. They must be in order."""
        firsts, parts = self.firsts[:-1], []
        groups = np.split(posts, posts.searchsorted(firsts[1:]))
        for part, group, first in zip(self.parts, groups, firsts, strict=True):
            rows = pa.ListArray.from_arrays(part.starts, part.words).take(group - first)
            parts.append(Rows(rows.flatten().to_numpy(), rows.offsets.to_numpy(), part.spellings))
        return replace(self, parts=parts)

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

    def _compiled(self, terms: Sequence[str]) -> tuple[_Tables, np.ndarray]:
        """Their tables, and each word's kind."""
        phrases = phrases_of(terms)
        flat, span = [phrase for variants in phrases for phrase in variants], cache(self._span)
        slots = [slot for phrase in flat for slot in phrase]
        rows = {words: row for row, words in enumerate(dict.fromkeys(s.words for s in slots))}
        spans = [(row, *span(word)) for words, row in rows.items() for word in words]
        cuts = np.unique([0, len(self.words), *(end for _, *ends in spans for end in ends)])
        fits = np.zeros((len(rows), len(cuts)), bool)
        for row, *ends in spans:
            fits[row, slice(*cuts.searchsorted(ends))] = True
        slot_row = np.array([rows[slot.words] for slot in slots], np.int64)
        first_slot = np.cumsum([0, *map(len, flat)])
        opener, opened = np.nonzero(fits[slot_row[first_slot[:-1]]].T)
        tables = _Tables(
            opened=np.ascontiguousarray(opened),
            opened_starts=opener.searchsorted(np.arange(len(cuts) + 1)),
            first_slot=first_slot,
            phrase_term=np.repeat(np.arange(len(phrases)), list(map(len, phrases))),
            slot_gap=np.array([slot.gap for slot in slots], np.int64),
            slot_row=slot_row,
            fits=fits,
        )
        return tables, np.repeat(np.arange(len(cuts) - 1, dtype=np.int32), np.diff(cuts))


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
    tables: _Tables,
    negated: np.ndarray,
) -> np.ndarray:
    """Two rows: posts, and the terms that they hold. Most words open no phrase, and cost little."""
    opened, opened_starts, phrase_term = tables.opened, tables.opened_starts, tables.phrase_term
    posts, terms = [], []
    last = np.full(phrase_term[-1] + 1 if len(phrase_term) else 0, -1)
    post = 0
    for at in range(len(words)):
        if not opens[np.uint32(words[at])] or (len(negated) and negated[at]):
            continue
        while starts[post + 1] <= at:
            post += 1
        first = kind[words[at]]
        for i in range(opened_starts[first], opened_starts[first + 1]):
            term = phrase_term[opened[i]]
            ends = _ends(words, at, starts[post + 1], kind, tables, opened[i], negated)
            if ends and last[term] != post:
                last[term] = post
                posts.append(post)
                terms.append(term)
    found = np.empty((2, len(posts)), np.int32)
    for i in range(len(posts)):
        found[0, i], found[1, i] = posts[i], terms[i]
    return found


@kernel
def _following(
    words: np.ndarray, starts: np.ndarray, kind: np.ndarray, tables: _Tables
) -> np.ndarray:
    """A flag for each word that comes right after one of the terms, in the same post."""
    flags = np.zeros(len(words), np.bool_)
    none = flags[:0]
    for post in range(len(starts) - 1):
        stop = starts[post + 1]
        for at in range(starts[post], stop):
            first = kind[words[at]]
            for i in range(tables.opened_starts[first], tables.opened_starts[first + 1]):
                ends = _ends(words, at, stop, kind, tables, tables.opened[i], none)
                for after in range(at + 1, stop):
                    if not ends:
                        break
                    flags[after] |= (ends & 1) == 1
                    ends >>= 1
    return flags


@inline_kernel
def _ends(
    words: np.ndarray,
    at: int,
    stop: int,
    kind: np.ndarray,
    tables: _Tables,
    phrase: int,
    negated: np.ndarray,
) -> int:
    """Bit n is set if a phrase that the word `at` opens can end n words later, before `stop`."""
    ends = 1
    for slot in range(tables.first_slot[phrase] + 1, tables.first_slot[phrase + 1]):
        adjacent, allowed = ends << 1, 0
        for skipped in range(tables.slot_gap[slot] + 1):
            allowed |= adjacent << skipped
        ends = 0
        for step in range(1, min(stop - at, _LONGEST)):
            if not allowed >> step:
                break
            possible = adjacent if len(negated) and negated[at + step] else allowed
            if possible >> step & 1 and tables.fits[tables.slot_row[slot], kind[words[at + step]]]:
                ends |= 1 << step
        if not ends:
            break
    return ends
