"""A fit's posts as chunks, each with its words, its time and its place."""

from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.partitions import NO_TIME
from themeatlas.base.progress import Progress, part
from themeatlas.geo.chunks import Chunks, cut_chunks
from themeatlas.geo.dates import find_dates
from themeatlas.geo.mentions import find_places
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.details import Details
from themeatlas.text.matrix import PostWords
from themeatlas.text.tokens import tokenize

_OPENING = 3


def chunks_of(corpus: Corpus, posts: np.ndarray, progress: Progress) -> tuple[Chunks, pa.Array]:
    """The chunks of these posts, and the posts' texts. A chunk's `post` is a position in both."""
    marks, texts = corpus.marks, corpus.written(posts)
    time = np.where(marks.dated[posts], marks.time[posts], NO_TIME)
    lat, lon = (np.where(marks.located[posts], at[posts], np.nan) for at in (marks.lat, marks.lon))
    progress("Finding dates in the posts", 0.1)
    dates = find_dates(texts, time, corpus.zone)
    places = find_places(texts, corpus.extent, progress=part(progress, 0.4, 1))
    return cut_chunks(texts, (time, lat, lon), dates, places), texts


def telling_posts(atlas: Atlas, details: Details, topic: int, most: int) -> dict[int, str]:
    """Texts by id, of posts with a chunk on a topic.

    Posts that are about it as a whole come first, and of those the ones naming dates and places.
    """
    chunks = details.chunks
    named = pd.Series(chunks.names_date + chunks.place_name.is_valid().to_numpy(False).astype(int))
    own = np.isin(chunks.post, chunks.post[details.chunk_topic == topic])
    score = named[own].groupby(chunks.post[own]).sum().clip(upper=3)
    score += 4 * score.index.isin(atlas.members(topic))
    posts = score.nlargest(most).index.to_numpy()
    return dict(zip(posts.tolist(), atlas.corpus.written(posts).to_pylist(), strict=True))


def word_starts(
    chunks: Chunks, texts: pa.Array, text: PostWords, words: np.ndarray, post_starts: np.ndarray
) -> np.ndarray:
    """Where each chunk's words begin among `words`, in which the posts' begin at `post_starts`."""
    starts = np.append(post_starts[chunks.post], post_starts[-1])
    cut = np.flatnonzero(np.isin(chunks.post, chunks.post[chunks.start > 0]))
    wholes = texts.take(chunks.post[cut]).to_pylist()
    spans = zip(wholes, chunks.start[cut].tolist(), chunks.end[cut].tolist(), strict=True)
    tokens = tokenize(pa.array([whole[start:end] for whole, start, end in spans], pa.string()))
    written, kept = _openings(tokens.spellings)[tokens.words], _openings(text.vocabulary)[words]
    posts, firsts = np.unique(chunks.post[cut], return_index=True)
    for post, (first, last) in zip(posts, pairwise([*firsts, len(cut)]), strict=True):
        edges = tokens.starts[first : last + 1]
        own = written[edges[0] : edges[-1]], kept[post_starts[post] : post_starts[post + 1]]
        starts[cut[first:last]] += _kept_before(edges[:-1] - edges[0], *own)
    return starts


def _openings(words: pa.Array) -> np.ndarray:
    return pc.utf8_slice_codeunits(pc.ascii_ltrim(words, "#"), 0, _OPENING).to_numpy(False)


def _kept_before(cuts: np.ndarray, written: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """How many of a post's `kept` words come before each of these cuts in its `written` ones.

    Cleaning drops, stems, shortens and joins words, so the two are lined up by first letters.
    """
    matches = SequenceMatcher(None, written.tolist(), kept.tolist()).get_matching_blocks()
    a, b, size = np.array(matches).T[:, :, None]
    return np.where(cuts > a, b + np.minimum(cuts - a, size), 0).max(axis=0)
