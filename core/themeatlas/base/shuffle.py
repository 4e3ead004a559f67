"""Regrouping more rows than fit in memory: each source deals its rows into buckets on disk."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from themeatlas.base import cache
from themeatlas.base.executor import distribute, scheduler, side_by_side
from themeatlas.base.groups import gather

T = TypeVar("T")
R = TypeVar("R")

Hands = Sequence[pa.RecordBatch]
"""One source's rows for each bucket."""

_HELD = 6
"""So few buckets stay in memory."""
_STIR = np.uint64(0x9E3779B97F4A7C15)


def shuffle(
    deal: Callable[[T], Hands],
    sources: Sequence[T],
    work: Callable[[pa.RecordBatch], R],
    buckets: int,
) -> Iterator[R]:
    """`work` on each bucket in turn. Its rows stand in the order of their sources.

    Both functions are `distribute`d.
    """
    if buckets == 1 or (buckets <= _HELD and not scheduler()):
        held = list(zip(*distribute(deal, sources), strict=True))
        yield from side_by_side(lambda hands: work(pa.concat_batches(hands)), held)
        return
    with cache.scratch() as folder:
        files = [folder / str(number) for number in range(len(sources))]
        list(distribute(partial(_store, deal), list(zip(sources, files, strict=True))))
        yield from distribute(partial(_collect, work, files), range(buckets))


def dealt(columns: Mapping[str, Any], bucket: np.ndarray, buckets: int) -> Hands:
    """Rows by their bucket, in their order. Those of bucket `buckets` are left out."""
    starts, members = gather(bucket.astype(np.int32, copy=False), buckets + 1)
    rows = pa.record_batch(dict(columns)).take(members[: starts[buckets]])
    return [rows[a:b] for a, b in pairwise(starts[:-1].tolist())]


def bucket_of(keys: np.ndarray, buckets: int) -> np.ndarray:
    """Equal for equal 64-bit keys, and otherwise even, whatever pattern the keys have."""
    return ((keys * _STIR >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32)).astype(np.int32)


def arrays(rows: pa.RecordBatch) -> list[np.ndarray]:
    return [column.to_numpy(zero_copy_only=False) for column in rows.columns]


def _store(deal: Callable[[T], Hands], task: tuple[T, Path]) -> None:
    source, path = task
    hands = deal(source)
    with cache.whole_file(path) as draft, pa.ipc.new_file(str(draft), hands[0].schema) as writer:
        for hand in hands:
            writer.write(hand)


def _collect(work: Callable[[pa.RecordBatch], R], files: Sequence[Path], bucket: int) -> R:
    def hand(path: Path) -> pa.RecordBatch:
        with pa.OSFile(str(path)) as file:
            return pa.ipc.open_file(file, options=alone).get_batch(bucket)

    alone = pa.ipc.IpcReadOptions(use_threads=False)
    return work(pa.concat_batches(list(map(hand, files))))
