"""A fit's posts as chunks, each with its words, its time and its place."""

from difflib import SequenceMatcher
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from themeatlas.base.partitions import NO_TIME, OWN, fetch
from themeatlas.base.progress import Progress
from themeatlas.geo.chunks import Chunks, cut_chunks
from themeatlas.geo.dates import find_dates
from themeatlas.geo.mentions import find_places
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.details import Details
from themeatlas.text.matrix import PostWords
from themeatlas.text.tokens import words_of

_OPENING = 3


def chunks_of(corpus: Corpus, posts: np.ndarray, progress: Progress) -> tuple[Chunks, pa.Array]:
    """The chunks of these posts, and the posts' texts. A chunk's `post` is a position in both."""
    marks, texts = corpus.marks, raw_texts(corpus, posts)
    time = np.where(marks.dated[posts], marks.time[posts], NO_TIME)
    lat, lon = (np.where(marks.located[posts], at[posts], np.nan) for at in (marks.lat, marks.lon))
    progress("Finding dates in the posts", 0.1)
    dates = find_dates(texts, time, corpus.zone)
    progress("Finding places in the posts", 0.4)
    return cut_chunks(texts, (time, lat, lon), dates, find_places(texts, corpus.extent)), texts


def telling_posts(corpus: Corpus, details: Details, topic: int, most: int) -> dict[int, str]:
    """Texts by id: posts with a chunk on a topic, first those that name dates and places."""
    chunks = details.chunks
    named = pd.Series(chunks.names_date + chunks.place_name.is_valid().to_numpy(False).astype(int))
    own = np.isin(chunks.post, chunks.post[details.chunk_topic == topic])
    posts = named[own].groupby(chunks.post[own]).sum().clip(upper=3).nlargest(most).index.to_numpy()
    column = OWN + corpus.roles["text"]
    texts = fetch(corpus.imported.partitions, posts, [column])[column].to_pylist()
    return dict(zip(posts.tolist(), texts, strict=True))


def raw_texts(corpus: Corpus, posts: np.ndarray) -> pa.Array:
    """As the file has them, which is how offsets count."""
    column, order = OWN + corpus.roles["text"], np.argsort(posts)
    pieces = []
    for part in corpus.imported.partitions:
        first, last = np.searchsorted(posts[order], [part.first, part.first + part.size])
        pieces.append(part.read(column)[0].take(posts[order[first:last]] - part.first))
    texts = pa.chunked_array([piece.combine_chunks() for piece in pieces])
    return texts.take(np.argsort(order)).combine_chunks()


def word_starts(
    chunks: Chunks, texts: pa.Array, text: PostWords, words: np.ndarray, post_starts: np.ndarray
) -> np.ndarray:
    """Where each chunk's words begin among `words`, in which the posts' begin at `post_starts`."""
    starts = np.append(post_starts[chunks.post], post_starts[-1])
    vocabulary = np.array(text.vocabulary.to_pylist(), object)
    for post in np.unique(chunks.post[chunks.start > 0]).tolist():
        own, whole = slice(*np.searchsorted(chunks.post, [post, post + 1])), texts[post].as_py()
        pieces = [whole[a:b] for a, b in zip(chunks.start[own], chunks.end[own], strict=True)]
        kept = vocabulary[words[post_starts[post] : post_starts[post + 1]]]
        starts[own] += _words_before(pieces, kept.tolist())
    return starts


def _words_before(pieces: list[str], kept: list[str]) -> np.ndarray:
    """How many of a post's `kept` words come before each of its pieces.

    Cleaning has dropped, stemmed, shortened and joined words since, so they are lined up with
    those of the text by their first letters.
    """
    written = [words_of(piece) for piece in pieces]
    sides = ([word[:_OPENING] for word in side] for side in (chain(*written), kept))
    matches = SequenceMatcher(None, *sides).get_matching_blocks()
    cuts = np.cumsum([0, *map(len, written[:-1])])
    ends = [np.where(cuts > a, b + np.minimum(cuts - a, size), 0) for a, b, size in matches]
    return np.max(ends, axis=0)
