"""Arrays with an entry for every post, worked through a span at a time.

A corpus of up to `SPAN` posts is one span, and then each of these is the plain numpy operation.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from typing import IO, Any, TypeVar

import numpy as np

from themeatlas.base import cache, mapped
from themeatlas.base.executor import side_by_side

R = TypeVar("R")

SPAN = 2**20
"""The most posts that one task holds."""


def spans(size: int) -> list[slice]:
    """One span, or an even number of equal ones, so that a second core is not left waiting."""
    count = 1 if size <= SPAN else -(-size // (2 * SPAN)) * 2
    return [slice(a, b) for a, b in pairwise(size * at // count for at in range(count + 1))]


def voice_spans(voice: np.ndarray) -> list[slice]:
    """Spans that part no voice's posts. Counts of voices add up across these."""
    cuts = {_end_of_run(voice, span.stop) for span in spans(len(voice))}
    return [slice(a, b) for a, b in pairwise([0, *sorted(cuts)])]


def each_span(work: Callable[..., R], *arrays: np.ndarray) -> Iterator[R]:
    """`work` applied to the same span of each array, span after span."""
    return side_by_side(lambda span: work(*(a[span] for a in arrays)), spans(len(arrays[0])))


def by_spans(work: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`work(*arrays)`, where it takes each entry by itself."""
    return joined(each_span(work, *arrays))


def kept(values: np.ndarray, flags: np.ndarray) -> np.ndarray:
    """`values[flags]`, with no copy if all are flagged."""
    return values if flags.all() else by_spans(np.compress, flags, values)


def taken(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """`values[positions]`. All of `values` may be read at once, but no more than that."""
    return by_spans(np.ascontiguousarray(values).take, positions)


def spread(values: np.ndarray, flags: np.ndarray, blank: Any) -> np.ndarray:
    """The reverse of `kept`: `values` where the flags are, and `blank` elsewhere."""
    if len(values) == len(flags):
        return values
    whole = np.full(len(flags), blank, values.dtype)
    whole[flags] = values
    return whole


def histogram(values: np.ndarray, size: int) -> np.ndarray:
    """`np.bincount`, with -1 counted in one more bin at the end."""
    counts = sum(each_span(lambda part: np.bincount(part + 1, minlength=size + 1), values))
    return np.roll(counts, -1)


def flagged(positions: np.ndarray, size: int) -> np.ndarray:
    flags = np.zeros(size, bool)
    flags[positions] = True
    return flags


def counting(size: int) -> np.ndarray:
    """`np.arange`."""
    return joined(np.arange(span.start, span.stop, dtype=np.int32) for span in spans(size))


def joined(pieces: Iterable[np.ndarray]) -> np.ndarray:
    """`np.concatenate`, onto disk once the result is large."""
    return joined_columns((piece,) for piece in pieces)[0]


def joined_columns(pieces: Iterable[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """`joined` for several arrays at once. Each piece has a part of each."""
    with ExitStack() as files:
        columns: list[_Column] = []
        for piece in pieces:
            columns = columns or [_Column(files, part.dtype) for part in piece]
            for column, part in zip(columns, piece, strict=True):
                column.append(part)
        return [columns.pop(0).whole() for _ in range(len(columns))]


class _Column:
    def __init__(self, files: ExitStack, kind: np.dtype) -> None:
        self._files, self._kind = files, kind
        self._parts: list[np.ndarray] = []
        self._bytes = 0
        self._file: IO[bytes] | None = None

    def append(self, part: np.ndarray) -> None:
        self._parts.append(part.astype(self._kind, casting="safe", copy=False))
        self._bytes += part.nbytes
        if not self._file and self._bytes >= mapped.LARGE and self._parts[1:]:
            self._file = self._files.enter_context(tempfile.TemporaryFile(dir=cache.home()))  # noqa: SIM115
        while self._file and self._parts:
            self._file.write(np.ascontiguousarray(self._parts.pop(0)).data)

    def whole(self) -> np.ndarray:
        if self._file:
            return mapped.mapped_bytes(self._file, self._kind)
        return np.concatenate(self._parts) if self._parts[1:] else self._parts[0]


def _end_of_run(values: np.ndarray, at: int) -> int:
    """The first position from `at` on that differs from the one before it."""
    while at < len(values):
        ahead = values[at : at + 4096]
        if len(changes := np.flatnonzero(ahead != values[at - 1])):
            return at + int(changes[0])
        at += len(ahead)
    return at
