"""Posts cut into chunks that each speak of one place and one date, after Pölitz (2015)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.geo.dates import DateMentions
from themeatlas.geo.mentions import Mentions
from themeatlas.geo.sphere import distance_km

_BREAKS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"[.!?]\s+|[\n。！？]\s*",
        r"(?<!&amp);\s+|\s(?=(?:but|while|whereas|although|though|yet)\b)",
        r"\s(?=(?:and|then|or)\b|&)|\s[-–—|]\s",
        r"[,:]\s+|[、，]",
        r"\s(?=(?:in|at|on|to|near|from|until|by)\b)",
    )
]
"""Where a chunk may end, the clearest first."""
_BESIDE = 4
"""Mentions with at most this many characters between them may be one: "Hoboken, New Jersey"."""
_DAY = 86_400


@dataclass(frozen=True)
class Chunks:
    """Every post's chunks, in order. What a chunk does not mention, it has from its post."""

    post: np.ndarray
    start: np.ndarray
    """In characters, as is `end`."""
    end: np.ndarray
    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    names_date: np.ndarray
    """Whether it mentions its date."""
    place_name: pa.Array
    """Null unless it mentions its place."""

    def __len__(self) -> int:
        return len(self.post)


def cut_chunks(
    texts: pa.Array,
    posted: tuple[np.ndarray, np.ndarray, np.ndarray],
    dates: DateMentions,
    places: Mentions,
) -> Chunks:
    """`posted` is each post's own time, latitude and longitude."""
    lengths = pc.utf8_length(texts).to_numpy()
    stride = int(lengths.max(initial=0)) + 1  # so that one number says both post and position
    cuts = [post * stride + cut for post, cut in _cuts(texts, dates, places)]
    keys = np.union1d(np.arange(len(texts)) * stride, np.array(cuts, np.int64))
    post, start = np.divmod(keys, stride)
    end = np.where(np.diff(post, append=-1) == 0, np.roll(start, -1), lengths[post])

    def chunk_of(mentions: DateMentions | Mentions) -> np.ndarray:
        at = mentions.post.astype(np.int64) * stride + mentions.start
        return np.searchsorted(keys, at, "right") - 1

    time, lat, lon = (values[post] for values in posted)
    dated, first = np.unique(chunk_of(dates), return_index=True)
    time[dated] = dates.time[first]
    by_size = np.argsort(places.km, kind="stable")
    placed, smallest = np.unique(chunk_of(places)[by_size], return_index=True)
    mention = np.full(len(post), -1)
    mention[placed] = by_size[smallest]
    lat[placed], lon[placed] = places.lat[mention[placed]], places.lon[mention[placed]]
    names = places.name.take(pa.array(mention, mask=mention < 0))
    return Chunks(post, start, end, time, lat, lon, np.isin(np.arange(len(post)), dated), names)


def _cuts(texts: pa.Array, dates: DateMentions, places: Mentions) -> Iterator[tuple[int, int]]:
    """A post is cut between two of its dates, or two of its places, unless it is cut there yet."""
    same_date = np.abs(np.diff(dates.time)) < np.where(_beside(dates), _DAY, 1)
    apart = distance_km(places.lat[:-1], places.lon[:-1], places.lat[1:], places.lon[1:])
    reach = 2 * np.maximum(places.km[:-1], places.km[1:])  # few regions are round
    same_place = apart <= np.where(_beside(places), reach, 0)
    gaps = pd.concat([_gaps(dates, same_date), _gaps(places, same_place)])
    last = -1, 0
    for post, start, end in gaps.sort_values(["post", "end"]).to_numpy().tolist():
        if last < (post, start):
            yield (last := (post, _clearest_break(texts[post].as_py(), start, end)))


def _beside(mentions: DateMentions | Mentions) -> np.ndarray:
    return mentions.start[1:] - mentions.end[:-1] <= _BESIDE


def _gaps(mentions: DateMentions | Mentions, same: np.ndarray) -> pd.DataFrame:
    """The stretches between one mention and a different one in the same post."""
    gaps = {"post": mentions.post[1:], "start": mentions.end[:-1], "end": mentions.start[1:]}
    return pd.DataFrame(gaps)[(np.diff(mentions.post) == 0) & ~same]


def _clearest_break(text: str, start: int, end: int) -> int:
    for pattern in _BREAKS:
        if found := [match.end() for match in pattern.finditer(text, start, end)]:
            return found[-1]
    return end
