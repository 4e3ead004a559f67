"""Places that texts mention."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np
import pyarrow as pa

from themeatlas.base.progress import Progress, silent
from themeatlas.geo.extent import Extent
from themeatlas.geo.gazetteer import Gazetteer, world
from themeatlas.geo.namesakes import SURE, Resolver
from themeatlas.geo.spotting import spans

_LESSON = 2_000
"""Texts that are read beforehand, to learn which parts of the world they are about."""
_BATCH = 5_000


@dataclass(frozen=True)
class Mentions:
    """One entry a mention, ordered by post and start."""

    post: np.ndarray
    start: np.ndarray
    """With `end`, offsets in characters."""
    end: np.ndarray
    name: pa.Array
    """The gazetteer's name for the place, however the post spells it."""
    lat: np.ndarray
    lon: np.ndarray
    km: np.ndarray
    """How far from its centre the place reaches."""

    def __len__(self) -> int:
        return len(self.post)

    def __getitem__(self, at: np.ndarray) -> "Mentions":
        return Mentions(*(values.take(at) for values in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["Mentions"]) -> "Mentions":
        """Where mentions overlap, the first to start is kept, or else that of the earlier part."""
        parts = [*parts, _NONE]
        columns = ([getattr(part, each.name) for part in parts] for each in fields(cls))
        whole = cls(
            *(
                pa.concat_arrays(c) if isinstance(c[0], pa.Array) else np.concatenate(c)
                for c in columns
            )
        )
        whole = whole[np.lexsort((whole.start, whole.post))]
        start, end = (whole.post.astype(np.int64) << 32 | side for side in (whole.start, whole.end))
        return whole[np.flatnonzero(start >= np.maximum.accumulate(np.append(0, end))[:-1])]

    def finest(self) -> "Mentions":
        """Each post's smallest place."""
        order = np.lexsort((self.km, self.post))
        return self[order[np.diff(self.post[order], prepend=-1) != 0]]


_NONE = Mentions(
    *np.empty((3, 0), np.int32), pa.array([], pa.string()), *np.empty((3, 0), np.float32)
)  # type: ignore[call-arg]


def find_places(
    texts: pa.Array,
    near: Extent | None = None,
    gazetteer: Gazetteer | None = None,
    progress: Progress = silent,
) -> Mentions:
    """The places that each text names. Those in `near` are preferred to their namesakes."""
    known = gazetteer or world()
    resolver = Resolver(known, near)
    lesson = texts.take(np.arange(0, len(texts), len(texts) // _LESSON + 1))
    resolver = resolver.taught(place for *_, place in _believed(lesson, resolver, sure=True))
    batches = [np.empty((0, 4), np.int32)]
    for first in range(0, len(texts), _BATCH):
        progress("Finding places in the text", first / len(texts))
        found = _believed(texts[first : first + _BATCH], resolver)
        rows = [(first + post, *rest) for post, *rest in found]
        batches.append(np.array(rows, np.int32).reshape(-1, 4))
    return mentions_of(known, *np.concatenate(batches).T.copy())


def mentions_of(
    known: Gazetteer, post: np.ndarray, start: np.ndarray, end: np.ndarray, place: np.ndarray
) -> Mentions:
    where = known.lat[place], known.lon[place], known.km[place]
    return Mentions(post, start, end, known.name.take(place), *where)


def _believed(texts: pa.Array, resolver: Resolver, sure: bool = False) -> Iterator[tuple[int, ...]]:
    for post, text in enumerate(texts.to_pylist()):
        if text and (found := spans(text, resolver.gazetteer)):
            for span, place, score in resolver.read(text, found):
                believed = score >= 0 and place not in resolver.gazetteer.vast
                if believed and (not sure or max(score, span.cue) >= SURE):
                    yield post, span.start, span.end, place
