"""Urgent reports: single posts that signal danger to life, with their repeats grouped."""

from dataclasses import replace

import numpy as np
import pandas as pd
import xxhash

from themeatlas.base.errors import choose
from themeatlas.base.settings import Filter
from themeatlas.patterns.lexicon import Lexicon
from themeatlas.patterns.retellings import OWN_WORDS, retellings
from themeatlas.patterns.urgency import LISTS, SIGNS, company, urgency
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.labels import lexicon
from themeatlas.pipeline.selection import select
from themeatlas.text.terms import Terms, term_lists


def urgent_reports(
    corpus: Corpus, signs: Terms | None = None, posts: range | None = None
) -> pd.DataFrame:
    """A row for each report, most urgent first, indexed by the id of its first post.

    Beside the post's `text`, `time`, `author`, `lat` and `lon` stand its `score`, the ids of all
    its `posts`, and a `key` that stays the same when the file is read again or grows. `signs`
    replace the built-in lists of the same name. With `posts`, only those ids are read.
    """
    for name in signs or ():
        choose("list of signs", name, LISTS)
    found, score = _signalling(corpus, term_lists(SIGNS, signs), posts)
    marks, source = corpus.marks, _sources(corpus, found)
    words = corpus.plain_words(source).to_pylist()
    wording, keys = pd.factorize(np.array(_keys(corpus, source, words), object))
    told = retellings([words[at] for at in np.unique(wording, return_index=True)[1]])
    said = pd.DataFrame({"post": found, "score": score, "key": keys[wording], "of": told[wording]})
    order = np.lexsort((marks.time[found], ~marks.dated[found], found != source))
    groups = said.iloc[order].groupby("of", sort=False)
    first = groups["post"].first().to_numpy()
    reports = corpus.table(first).assign(
        lat=marks.lat[first],
        lon=marks.lon[first],
        score=groups["score"].max().to_numpy() + company(marks.time[first], marks.dated[first]),
        posts=groups["post"].agg(list).to_numpy(),
        key=groups["key"].first().to_numpy(),
    )
    return reports.iloc[np.lexsort((marks.time[first], reports["score"]))[::-1]]


def in_atlas(reports: pd.DataFrame, atlas: Atlas) -> pd.DataFrame:
    """The reports with the name of their `place`, and whether each `passes` the filter."""
    corpus, posts = atlas.corpus, reports.index.to_numpy()
    place = np.full(len(corpus), -1, np.int32)
    place[atlas.scope.posts] = atlas.places.post_place
    wanted = atlas.in_force
    # A report with no position may well come from the area.
    nearby = select(corpus, Filter(area=wanted.area))[posts] | reports["lat"].isna()
    return reports.assign(
        place=np.array([*atlas.places.names, ""], object)[place[posts]],
        passes=nearby & select(corpus, replace(wanted, area=None))[posts],
    )


def _signalling(corpus: Corpus, signs: Terms, posts: range | None) -> tuple[np.ndarray, np.ndarray]:
    if posts is None:
        return urgency(lexicon(corpus), signs)
    parts = corpus.imported.partitions
    read = [
        at
        for at, part in enumerate(parts)
        if part.first < posts.stop and posts.start < part.span.stop
    ] or [0]
    found, score = urgency(Lexicon.of([corpus.token_sources[at]() for at in read]), signs)
    found += parts[read[0]].first
    inside = (found >= posts.start) & (found < posts.stop)
    return found[inside], score[inside]


def _sources(corpus: Corpus, posts: np.ndarray) -> np.ndarray:
    """What each repost passes on. Any other post speaks for itself."""
    reposts = np.concatenate([tokens.repost for tokens in corpus.tokens()])
    return np.where(reposts[posts], corpus.voices.original[posts], posts)


def _keys(corpus: Corpus, posts: np.ndarray, words: list[str]) -> list[str]:
    """A hash of each post's words and, if those are few, of who wrote them or where or when."""
    words, marks = words.copy(), corpus.marks
    short = np.flatnonzero([text.count(" ") + 1 < OWN_WORDS for text in words])
    authors = corpus.table(posts[short]).get("author", [""] * len(short))
    for at, post, author in zip(short, posts[short], authors, strict=True):
        spot = f"{marks.lat[post]:.3f} {marks.lon[post]:.3f}" if marks.located[post] else ""
        words[at] += f"\n{author or spot or (marks.time[post] if marks.dated[post] else post)}"
    return [xxhash.xxh3_64_hexdigest(text.encode()) for text in words]
