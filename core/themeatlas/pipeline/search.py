"""Search by words and facets, with a count for every value of every facet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from themeatlas.base.errors import AtlasError, choose
from themeatlas.base.executor import parallel_map
from themeatlas.base.progress import Progress, part, silent
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.authors import accounts, leading_authors
from themeatlas.pipeline.facets import FACETS, Facet, facet, flagged
from themeatlas.pipeline.labels import lexicon
from themeatlas.pipeline.selection import select
from themeatlas.pipeline.wanted_words import with_words
from themeatlas.text.terms import Terms
from themeatlas.text.tokens import author_hashes

AS_POSTED = FACETS[:5]
ORDERS = ("latest", "earliest", "repeated")
_CLOUD_POSTS = 20_000


@dataclass(frozen=True, eq=False)
class Query:
    """A post must pass every part that is set."""

    words: str = ""
    chosen: Mapping[str, tuple] = field(default_factory=dict)
    """For some facets, the values of which a post must have one."""
    author: str = ""
    posts: np.ndarray | None = None
    """Only these ids, be they originals or not, and whatever the filter."""
    title: str = ""
    """What those `posts` are."""
    copies: bool = False
    """Whether reposts and copies are listed, and not just counted with their originals."""

    @classmethod
    def of(cls, words: str = "", **parts: Any) -> "Query":
        """Facets are given by name, each with one value or several."""
        given = {name: parts.pop(name) for name in FACETS if name in parts}
        if parts.get("posts") is not None:
            parts["posts"] = np.asarray(parts["posts"], np.int64)
        return cls(words, **parts).choosing(**given)

    def choosing(self, **values: Any) -> "Query":
        several = list, tuple, set, range, np.ndarray
        given = {
            name: tuple(value) if isinstance(value, several) else (value,) * (value is not None)
            for name, value in values.items()
        }
        return replace(self, chosen={k: v for k, v in {**self.chosen, **given}.items() if v})

    def __bool__(self) -> bool:
        return bool(self.words or self.chosen or self.author) or self.posts is not None


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    atlas: Atlas
    facets: Mapping[str, Facet]
    flags: np.ndarray
    counts: Mapping[str, pd.Series]
    """For each facet, the posts that each value would give, with the other facets as chosen."""

    def __len__(self) -> int:
        return len(self.posts)

    def __repr__(self) -> str:
        return f"<{len(self):,} matching posts>"

    @cached_property
    def posts(self) -> np.ndarray:
        return np.flatnonzero(self.flags)

    def first(self, limit: int | None, order: str = "latest") -> np.ndarray:
        """The ids of the first matches in one of `ORDERS`. Undated posts come last."""
        choose("order", order, ORDERS)
        corpus, posts = self.atlas.corpus, self.posts
        if order == "repeated":
            key = -corpus.copies[posts]
        else:
            time = corpus.marks.time[posts]
            key = np.where(corpus.marks.dated[posts], -time if order == "latest" else time, 2**62)
        if limit and limit < len(posts):
            bar = np.partition(key, limit - 1)[limit - 1]
            kept = np.append(np.flatnonzero(key < bar), np.flatnonzero(key == bar)[:limit])
            posts, key = posts[kept], key[kept]
        return posts[np.argsort(key, kind="stable")[:limit]]

    def table(
        self, limit: int | None = 50, order: str = "latest", columns: Sequence[str] = ()
    ) -> pd.DataFrame:
        """The first matches, by id, with any of the file's own `columns`."""
        return self.described(self.first(limit, order), columns)

    def described(self, posts: np.ndarray, columns: Sequence[str] = ()) -> pd.DataFrame:
        """These posts, with their topic, purpose, author's profile and place."""
        corpus = self.atlas.corpus
        table = corpus.table(posts, columns)
        found = {name: self._values(name, posts) for name in AS_POSTED[:4]}
        found |= {"lat": corpus.marks.lat[posts], "lon": corpus.marks.lon[posts]}
        found["copies"] = corpus.copies[posts]
        return table.rename(columns={name: f"{name} (file)" for name in found}).assign(**found)

    def authors(self, limit: int | None = 50) -> pd.DataFrame:
        return leading_authors(self.atlas, self.posts, limit)

    def words(self, weighting: str = "tfidf", limit: int = 40) -> dict[str, float]:
        """The heaviest words of an even sample of the matches, by "tf" or "tfidf"."""
        choose("weighting", weighting, ("tf", "tfidf"))
        atlas, text = self.atlas, self.atlas.text
        sample = self.posts[:: len(self) // _CLOUD_POSTS + 1]
        rows = _rows(atlas)[atlas.corpus.voices.original[sample]]
        used = [text.words[:0], *map(text.of, rows[rows >= 0].tolist())]
        weight = np.bincount(np.concatenate(used), minlength=len(text.vocabulary)).astype(float)
        if weighting == "tfidf":
            weight *= np.log((len(text) + 1) / text.posts_with)
        best = pd.Series(weight)[weight > 0].nlargest(limit)
        return dict(zip(text.vocabulary.take(best.index.to_numpy()).to_pylist(), best, strict=True))

    def _values(self, name: str, posts: np.ndarray) -> np.ndarray:
        each = self.facets[name]
        code = each.code
        if each.post is not None:  # a topic of the user's own comes last, and so wins
            code = np.zeros(len(self.flags), code.dtype)
            code[each.post] = each.code
        return np.array([None, *each.values], object)[code[posts]]


@dataclass(frozen=True, eq=False)
class Index:
    """All that reads every post, done once, so that each search is quick."""

    atlas: Atlas
    facets: Mapping[str, Facet]
    passing: np.ndarray
    """The posts that pass the atlas's filter."""
    counted: np.ndarray
    """Those of them that are not reposts or copies."""

    @classmethod
    def of(
        cls,
        atlas: Atlas,
        more: Sequence[str] = (),
        seeds: Terms | None = None,
        progress: Progress = silent,
    ) -> "Index":
        """With the five facets as posted, and any `more`."""
        corpus, facets, names = atlas.corpus, {}, list(dict.fromkeys([*AS_POSTED, *more]))
        lexicon(corpus).find(())
        _rows(atlas)
        for at, name in enumerate(names):
            step = part(progress, at / len(names), (at + 1) / len(names))
            step("Preparing the search", 0)
            facets[name] = facet(atlas, name, seeds, step)
        passing = atlas.tally.derived(
            "passing", lambda: select(corpus, atlas.filter) & select(corpus, atlas.asked.scope)
        )
        return cls(atlas, facets, passing, flagged(atlas.scope.posts[atlas.tally.row], len(corpus)))

    def fitting(self, query: Query) -> Query:
        """A query less the values that are gone, such as a topic whose making was undone."""
        codes = {name: each.codes for name, each in self.facets.items()}
        return query.choosing(
            **{
                name: [value for value in values if value in codes.get(name, ())]
                for name, values in query.chosen.items()
            }
        )

    def search(self, query: Query) -> Matches:
        base = self._base(query)
        flags = {
            name: self.facets[name].flags(self._known(name, values), len(base))
            for name, values in query.chosen.items()
        }

        def passing(but: str = "") -> np.ndarray:
            found = base.copy()
            for name in flags.keys() - {but}:
                found &= flags[name]
            return found

        counts = parallel_map(lambda name: self.facets[name].counts(passing(name)), self.facets)
        return Matches(
            self.atlas, self.facets, passing(), dict(zip(self.facets, counts, strict=True))
        )

    def _base(self, query: Query) -> np.ndarray:
        corpus = self.atlas.corpus
        base = self.passing if query.copies else self.counted
        if query.posts is not None:
            if ((query.posts < 0) | (query.posts >= len(corpus))).any():
                raise AtlasError(f"Post ids run from 0 to {len(corpus) - 1}.")
            base = flagged(query.posts, len(corpus))
        if query.words.strip():
            base = base & with_words(corpus, query.words)
        if query.author:
            known = accounts(corpus)
            is_them = known.hashes == author_hashes(pa.chunked_array([[query.author]]))
            base = base & np.append(is_them, False)[known.post_author]
        return base

    def _known(self, name: str, values: tuple) -> tuple:
        for value in values:
            if value not in self.facets[name].codes:
                some = ", ".join(map(str, self.facets[name].values[:8])) or "nothing"
                raise AtlasError(f"There is no {name} {value!r}. These posts have {some}...")
        return values


def search(atlas: Atlas, words: str = "", *, seeds: Terms | None = None, **parts: Any) -> Matches:
    """The posts with these words and facets, such as `purpose="asking", place="Hoboken"`.

    The facets are `topic` (ids), `purpose`, `profile`, `place` (names), `period` (numbers),
    `mentioned_place` and `mentioned_day` (dates). See `Query` for `author`, `posts` and `copies`.
    """
    query = Query.of(words, **parts)
    return Index.of(atlas, [name for name in FACETS if name in parts], seeds).search(query)


def _rows(atlas: Atlas) -> np.ndarray:
    """Each post's row in the fit, or -1."""

    def invert() -> np.ndarray:
        rows = np.full(len(atlas.corpus), -1, np.int32)
        rows[atlas.scope.posts] = np.arange(len(atlas.scope.posts))
        return rows

    return atlas.fitted.derived("rows", invert)
