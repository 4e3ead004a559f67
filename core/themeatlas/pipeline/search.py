"""Search by words and facets, with a count for every value of every facet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from themeatlas.base.errors import AtlasError, choose
from themeatlas.base.executor import parallel_map
from themeatlas.base.progress import Progress, part, silent
from themeatlas.base.spans import flagged, joined, joined_columns, spans
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.authors import leading_authors, written_by
from themeatlas.pipeline.facets import Facet, facet
from themeatlas.pipeline.labels import lexicon
from themeatlas.pipeline.query import FACETS, Query
from themeatlas.pipeline.selection import select
from themeatlas.pipeline.wanted_words import with_words
from themeatlas.text.terms import Terms

AS_POSTED = FACETS[:5]
ORDERS = ("best", "latest", "earliest", "repeated")
_CLOUD_POSTS = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    atlas: Atlas
    query: Query
    facets: Mapping[str, Facet]
    flags: np.ndarray
    copies: int
    """The reposts and copies that match too, and are not listed."""
    counts: Mapping[str, pd.Series]
    """For each facet, the posts that each value would give, with the other facets as chosen."""

    def __len__(self) -> int:
        return int(np.count_nonzero(self.flags))

    def __repr__(self) -> str:
        return f"<{len(self):,} matching posts>"

    @cached_property
    def posts(self) -> np.ndarray:
        return np.flatnonzero(self.flags)

    @property
    def strength(self) -> np.ndarray | None:
        """How clearly each post has its purpose or else its topic, if one was asked for."""
        chosen = self.query.chosen
        return next((self.facets[n].strength for n in ("purpose", "topic") if n in chosen), None)

    def first(self, limit: int | None, order: str = "best") -> np.ndarray:
        """The ids of the first matches. With no `strength`, the best are the latest."""
        choose("order", order, ORDERS)
        if limit is not None and limit < 0:
            raise AtlasError("The limit cannot be below zero.")

        def best_in(span: slice) -> tuple[np.ndarray, np.ndarray]:
            posts = self._posts_in(span)
            key = self._keys(posts, order)
            if limit and limit < len(posts):
                bar = np.partition(key, limit - 1)[limit - 1]
                kept = np.append(np.flatnonzero(key < bar), np.flatnonzero(key == bar)[:limit])
                return posts[kept], key[kept]
            return posts, key

        posts, key = joined_columns(parallel_map(best_in, spans(len(self.flags))))
        return posts[np.argsort(key, kind="stable")[:limit]]

    def sample(self, most: int) -> np.ndarray:
        """The ids of about so many matches, evenly spread."""
        step = len(self) // most + 1
        return joined(self._posts_in(span)[::step].copy() for span in spans(len(self.flags)))

    def table(
        self, limit: int | None = 50, order: str = "best", columns: Sequence[str] = ()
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
        """Those who wrote most of the matches, with their profiles."""
        return leading_authors(self.atlas, self.flags, limit)

    def words(self, weighting: str = "tfidf", limit: int = 40) -> dict[str, float]:
        """The heaviest words of an even sample of the matches, by "tf" or "tfidf"."""
        choose("weighting", weighting, ("tf", "tfidf"))
        atlas, text = self.atlas, self.atlas.text
        sample = self.sample(_CLOUD_POSTS)
        rows = _rows(atlas)[atlas.corpus.voices.original[sample]]
        used = [text.words[:0], *map(text.of, rows[rows >= 0].tolist())]
        weight = np.bincount(np.concatenate(used), minlength=len(text.vocabulary)).astype(float)
        if weighting == "tfidf":
            weight *= np.log((len(text) + 1) / text.posts_with)
        best = pd.Series(weight)[weight > 0].nlargest(limit)
        return dict(zip(text.vocabulary.take(best.index.to_numpy()).to_pylist(), best, strict=True))

    def _posts_in(self, span: slice) -> np.ndarray:
        return np.flatnonzero(self.flags[span]) + span.start

    def _keys(self, posts: np.ndarray, order: str) -> np.ndarray:
        """The lowest comes first."""
        corpus = self.atlas.corpus
        if order == "best" and self.strength is not None:
            return -self.strength.take(posts)
        if order == "repeated":
            return -corpus.copies.take(posts)
        time, dated = corpus.marks.time.take(posts), corpus.marks.dated.take(posts)
        return np.where(dated, time if order == "earliest" else -time, 2**62)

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
        lexicon(corpus).find(())  # loads the kernel, so that the first search need not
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
        kept = {
            name: [value for value in values if value in self.facets[name].codes]
            for name, values in query.chosen.items()
        }
        return replace(query, **kept)  # type: ignore[arg-type]

    def search(self, query: Query) -> Matches:
        wanted = self._wanted(query)
        listed = wanted if query.copies or query.posts is not None else wanted & self.counted
        flags = {
            name: self.facets[name].flags(self._known(name, values), len(wanted))
            for name, values in query.chosen.items()
        }

        def passing(among: np.ndarray, but: str = "") -> np.ndarray:
            return reduce(np.logical_and, [flags[name] for name in flags if name != but], among)

        def count(name: str) -> tuple[str, pd.Series]:
            return name, self.facets[name].counts(passing(listed, but=name))

        found = passing(listed)
        copies = int(np.count_nonzero(passing(wanted)) - np.count_nonzero(found))
        counts = dict(parallel_map(count, self.facets))
        return Matches(self.atlas, query, self.facets, found, copies, counts)

    def _wanted(self, query: Query) -> np.ndarray:
        """The posts that pass all but the facets, copies among them."""
        corpus, wanted = self.atlas.corpus, self.passing
        if query.posts is not None:
            posts = np.asarray(query.posts)
            if ((posts < 0) | (posts >= len(corpus))).any():
                raise AtlasError(f"Post ids run from 0 to {len(corpus) - 1}.")
            wanted = flagged(posts, len(corpus))
        if query.words.strip():
            wanted = wanted & with_words(corpus, query.words)
        if query.author:
            wanted = wanted & written_by(corpus, query.author)
        return wanted

    def _known(self, name: str, values: tuple) -> tuple:
        offered = self.facets[name].values
        for value in values:
            if value not in self.facets[name].codes:
                some = ", ".join(map(str, offered[:8])) + ", ..." * (len(offered) > 8) or "none"
                raise AtlasError(
                    f"There is no {name.replace('_', ' ')} {value!r}. These posts have: {some}"
                )
        return values


def search(
    atlas: Atlas,
    words: str = "",
    *,
    seeds: Terms | None = None,
    progress: Progress = silent,
    **parts: Any,
) -> Matches:
    """The posts with these words and facets, such as `purpose="asking", place="Hoboken"`.

    The facets are `topic`, `purpose`, `profile`, `place`, `period` (a number, or a moment in it),
    `mentioned_place` and `mentioned_day`. See `Query` for `author`, `copies` and `posts`. `seeds`
    replace the built-in terms of the purposes that they name.
    """
    query = Query(words, **parts)
    query = replace(query, period=list(map(atlas.period_number, query.period)))
    return Index.of(atlas, list(query.chosen), seeds, progress).search(query)


def _rows(atlas: Atlas) -> np.ndarray:
    """Each post's row in the fit, or -1."""

    def invert() -> np.ndarray:
        rows = np.full(len(atlas.corpus), -1, np.int32)
        rows[atlas.scope.posts] = np.arange(len(atlas.scope.posts))
        return rows

    return atlas.fitted.derived("rows", invert)
