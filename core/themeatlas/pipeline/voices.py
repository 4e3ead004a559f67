"""Copies and voices across partitions. Posts are dealt into buckets by words, then by voice."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from themeatlas.base.groups import gather
from themeatlas.base.partitions import Partition
from themeatlas.base.shuffle import Hands, arrays, bucket_of, dealt, shuffle
from themeatlas.base.spans import spans
from themeatlas.geo.spots import spots_at, without_piles
from themeatlas.text.copies import COPY_WORDS, find_originals
from themeatlas.text.tokens import Tokens, author_hashes

Speakers = Callable[[Partition], np.ndarray]
"""A key for the voice of each of a partition's posts; zero for a post that speaks alone."""


def originals(
    partitions: Sequence[Partition], tokens: Sequence[Callable[[], Tokens]], time: np.ndarray
) -> np.ndarray:
    """For each post, the id of its original."""
    original, buckets = np.arange(len(time), dtype=np.int32), len(spans(len(time)))
    sources = list(zip(partitions, tokens, strict=True))
    for copies, sayers in shuffle(partial(_by_words, time, buckets), sources, _copies, buckets):
        original[copies] = sayers
    return original


def voice_order(
    partitions: Sequence[Partition], speakers: Speakers, piles: bool = False
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """All the posts and their voices, bucket after bucket, with each voice's posts together.

    With `piles`, a key that very many posts share is no voice.
    """
    size, heard = sum(part.size for part in partitions), 0
    buckets, group = len(spans(size)), partial(_grouped, size if piles else None)
    for posts, voice in shuffle(partial(_by_voice, speakers, buckets), partitions, group, buckets):
        yield posts, voice + heard
        heard += int(voice[-1]) + 1 if len(voice) else 0


def authors(column: str, partition: Partition) -> np.ndarray:
    return author_hashes(partition.read(column)[0])


def spots(lat: np.ndarray, lon: np.ndarray, partition: Partition) -> np.ndarray:
    return spots_at(lat[partition.span], lon[partition.span])


def _by_words(
    time: np.ndarray, buckets: int, source: tuple[Partition, Callable[[], Tokens]]
) -> Hands:
    """Posts with the same words have the same opening, so one dealing serves both comparisons."""
    partition, tokens = source[0], source[1]()
    length = np.minimum(np.diff(tokens.starts), COPY_WORDS).astype(np.int8)
    columns = {
        "post": _ids(partition),
        "fingerprint": tokens.fingerprint,
        "opening": tokens.opening,
        "repost": tokens.repost.view(np.uint8),
        "length": length,
        "time": time[partition.span],
    }
    bucket = bucket_of(np.where(tokens.opening, tokens.opening, tokens.fingerprint), buckets)
    return dealt(columns, np.where(length > 0, bucket, buckets), buckets)


def _copies(bucket: pa.RecordBatch) -> tuple[np.ndarray, np.ndarray]:
    post, fingerprint, opening, repost, length, time = arrays(bucket)
    original = post[find_originals(fingerprint, opening, repost.view(bool), length, time)]
    return post[original != post], original[original != post]


def _by_voice(speakers: Speakers, buckets: int, partition: Partition) -> Hands:
    keys, posts = speakers(partition), _ids(partition)
    bucket = bucket_of(np.where(keys, keys, posts.astype(np.uint64)), buckets)
    return dealt({"post": posts, "key": keys}, bucket, buckets)


def _grouped(among: int | None, bucket: pa.RecordBatch) -> tuple[np.ndarray, np.ndarray]:
    posts, keys = arrays(bucket)
    keys = without_piles(keys, among) if among else keys
    voice, named = pd.factorize(keys)
    alone = np.flatnonzero(keys == 0)
    voice[alone] = len(named) + np.arange(len(alone))
    starts, members = gather(voice.astype(np.int32), len(named) + len(alone))
    return posts.take(members), np.repeat(
        np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts)
    )


def _ids(partition: Partition) -> np.ndarray:
    return np.arange(partition.first, partition.first + partition.size, dtype=np.int32)
