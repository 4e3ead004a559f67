"""From a corpus to the stream of posts that the rumor methods read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.partitions import NO_TIME
from themeatlas.base.settings import Cleaning, Filter, parse_period
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.labels import lexicon
from themeatlas.pipeline.selection import select, selection_key, why_none_pass
from themeatlas.pipeline.stages import Scope
from themeatlas.pooling.periods import Periods, make_periods
from themeatlas.pooling.places import NOWHERE
from themeatlas.rumors.cues import read_cues
from themeatlas.rumors.stream import Stream
from themeatlas.text.matrix import PostWords, write_post_words
from themeatlas.text.repetition import automated
from themeatlas.text.terms import Terms

MAX_POSTS = 10_000_000
"""Stories are linked across all the windows at once, at 200 to 300 bytes for each short post."""
MAX_WINDOWS = 2_000_000
"""From the first post to the last, empty ones included."""


@dataclass(frozen=True)
class _Cues:
    found: np.ndarray


@dataclass(frozen=True, eq=False)
class Timeline:
    """The posts that pass a filter, in order of time. Their positions here are called rows."""

    corpus: Corpus
    posts: np.ndarray
    time: np.ndarray
    key: str

    @classmethod
    def of(cls, corpus: Corpus, wanted: Filter) -> "Timeline":
        marks, chosen = corpus.marks, select(corpus, wanted)
        if (count := np.count_nonzero(chosen)) > MAX_POSTS:
            raise AtlasError(
                f"Claims are sought among at most {MAX_POSTS:,} posts at a time, and these are "
                f"{count:,}. Narrow them to fewer days or a smaller area."
            )
        posts = np.flatnonzero(chosen).astype(np.int32)
        if not len(posts):
            raise AtlasError(why_none_pass(corpus, wanted))
        posts = posts[np.lexsort((marks.time[posts], ~marks.dated[posts]))]
        time = np.where(marks.dated[posts], marks.time[posts], NO_TIME)
        return cls(corpus, posts, time, selection_key(corpus, chosen))

    @cached_property
    def dated(self) -> int:
        """How many rows have a time. They come first."""
        return int(np.count_nonzero(self.time != NO_TIME))

    @cached_property
    def stories(self) -> tuple[list[str], np.ndarray]:
        """The values of the story column, and each row's."""
        names, story = self.corpus.categories(self.corpus.roles["story"])
        return names, story[self.posts]

    @property
    def vocabulary(self) -> pa.Array:
        return self._text.vocabulary

    @cached_property
    def words(self) -> sparse.csr_array:
        """Rows x words."""
        text = self._text
        # With 64-bit starts, scipy would widen the words too, here and in all that is made of them.
        starts = text.starts.astype(sparse.get_index_dtype(maxval=len(text.words)))
        entries = np.ones(len(text.words), bool), text.words.astype(np.int32), starts
        words = sparse.csr_array(entries, (len(text), len(text.vocabulary)))
        words.sum_duplicates()
        return words[self._repeated] if "story" in self.corpus.roles else words

    @property
    def posts_with(self) -> np.ndarray:
        return self._text.posts_with

    def holding(self, keyword: str) -> np.ndarray:
        return np.flatnonzero(select(self.corpus, Filter((keyword,)))[self.posts])

    def sources(self, rows: np.ndarray | slice) -> np.ndarray:
        """The posts whose words these rows have."""
        return self.posts[self._repeated[rows] if "story" in self.corpus.roles else rows]

    def table(self, rows: np.ndarray) -> pd.DataFrame:
        """A bare repost is shown with the text that it passes on."""
        table = self.corpus.table(self.posts[rows])
        if "story" in self.corpus.roles:
            table["text"] = self.corpus.table(self.sources(rows))["text"].array
        return table

    def windows(self, window: str, rows: np.ndarray | slice = slice(None)) -> Periods:
        """Undated rows fall in one more window, after the last."""
        time, length = self.time[rows], parse_period(window)
        periods = make_periods(time, time != NO_TIME, length, self.corpus.zone, MAX_WINDOWS)
        each = np.where(periods.post_period == NOWHERE, len(periods), periods.post_period)
        return replace(periods, post_period=each)

    def stream(self, windows: Periods, cues: Terms) -> Stream:
        corpus, posts = self.corpus, self.posts
        key = cache.digest(corpus.imported.digest, sorted(cues.items()))
        stance, hearsay = cache.cached(
            "cues", key, _Cues, lambda: _Cues(read_cues(lexicon(corpus), corpus.written, cues))
        ).found.T
        original, voice = corpus.voices.original, _every_voice(corpus)
        by_template = np.isin(voice, _automated_voices(corpus))
        source = self.sources(slice(None))
        return Stream(
            words=self.words,
            time=self.time,
            window=windows.post_period,
            voice=voice[posts],
            original=original[source],
            automated=by_template[posts],
            routine=by_template[posts] | by_template[original[posts]],
            stance=stance[posts],
            hearsay=hearsay[source].astype(bool),
        )

    @cached_property
    def _text(self) -> PostWords:
        """Stems, so that "the shark photo" is seen to answer "sharks escaped"."""
        folder = cache.entry(
            "stream",
            self.key,
            lambda folder: write_post_words(
                self.corpus.token_sources, self.posts, Cleaning(stem=True), folder, rare_words=True
            ),
        )
        return cache.load(PostWords, folder)

    @cached_property
    def _repeated(self) -> np.ndarray:
        """The row whose words each row has. A bare repost has those of its story's first post."""
        names, story = self.stories
        rows, bare = np.arange(len(story)), self.corpus.lengths()[self.posts] == 0
        first = np.full(len(names) + 1, -1)
        first[story[~bare][::-1]] = rows[~bare][::-1]
        return np.where(bare & (story != NOWHERE) & (first[story] >= 0), first[story], rows)


def _every_voice(corpus: Corpus) -> np.ndarray:
    posts, voice = corpus.by_voice()
    every = np.empty_like(voice)
    every[posts] = voice
    return every


def _automated_voices(corpus: Corpus) -> np.ndarray:
    everything = Scope.of(corpus, Filter())
    return np.unique(everything.voice[automated(everything.words(Cleaning()), everything.voice)])
