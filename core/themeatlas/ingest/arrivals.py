"""Posts that arrive after a project's files: how they are stored, and how they join the rest.

A batch is an ordinary Parquet file whose columns are named after their roles.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from themeatlas.base import cache
from themeatlas.base.partitions import NO_TIME, OWN, PARSED, Partition, write_partition
from themeatlas.base.source import Source
from themeatlas.ingest.chunks import distinct, with_columns
from themeatlas.ingest.importer import Imported
from themeatlas.ingest.readers import explained

FILE_NAME = "arrivals.parquet"
_AXES = ("lat", "lon")
_NAMED = ("text", "author", "place", "story")
_PARTITION_POSTS = 200_000
_TIME = pa.timestamp("s", "UTC")


def as_batch(posts: pa.Table, roles: Mapping[str, str]) -> pa.Table:
    """From the columns of a partition, and what its file called each role."""
    time = pc.if_else(pc.equal(posts["time"], NO_TIME), None, posts["time"]).cast(_TIME)
    point = {axis: pc.if_else(pc.is_nan(posts[axis]), None, posts[axis]) for axis in _AXES}
    named = {role: OWN + roles[role] for role in _NAMED if role in roles}
    others = [name for name in posts.column_names if name not in {*PARSED, *named.values()}]
    free = distinct([*PARSED, *_NAMED, *(name.removeprefix(OWN) for name in others)])
    named |= zip(free[len(PARSED + _NAMED) :], others, strict=True)
    return pa.table({"time": time} | point | {new: posts[old] for new, old in named.items()})


def reading_batch(path: Path, like: Source) -> Source:
    """The source on which a project starts that has no file but its first batch."""
    filled = _filled(pq.read_table(path))
    roles: dict[str, Any] = {role: role if role in filled else "" for role in PARSED + _NAMED}
    return replace(like, path=path, more=(), sheet=None, title=None, **roles)


def with_batches(first: Imported, batches: Sequence[Path], alike: bool = False) -> Imported:
    """The posts of some files, and then those of each batch. Earlier posts keep their ids.

    If the first file is a batch too, they are `alike`: a role that it gives a column holds for all.
    """
    family, before = passing_family(first), sum(part.size for part in first.partitions)
    filled = list(dict.fromkeys(name for batch in batches for name in _shape(batch).filled))
    names = {
        name: name if alike else _corpus_name(name, first) for name in filled if name not in PARSED
    }
    partitions, size = list(first.partitions), before
    for group in _grouped(batches):
        key = cache.digest(family, names, [cache.file_digest(batch) for batch in group])
        folder = cache.entry("arrived", key, partial(_write, group, names))
        posts = sum(_shape(batch).posts for batch in group)
        partitions.append(Partition(folder / FILE_NAME, key, size, posts))
        size += posts
    roleless = set(_NAMED).intersection(first.columns) if alike else set()
    found = (role for role in PARSED + _NAMED if role in filled and role not in roleless)
    roles = {role: names.get(role, role) for role in found}
    return replace(
        first,
        digest=cache.digest(family, [part.digest for part in partitions]),
        partitions=tuple(partitions),
        columns=tuple(dict.fromkeys([*first.columns, *names.values()])),
        roles=roles | first.roles,
        zoned=first.zoned + size - before,
    )


def passing_family(first: Imported) -> str:
    """The digest that heads all results which later batches make stale.

    A family goes by the start of a digest, so reversed it is apart from the files' own results.
    """
    return first.digest[::-1]


def _corpus_name(name: str, first: Imported) -> str:
    """What the corpus calls a column of the batches. Only the same role shares a role's column."""
    if name in _NAMED:
        return first.roles.get(name, f"{name} (live)" if name in first.columns else name)
    return f"{name} (live)" if name in map(first.roles.get, _NAMED) else name


def _grouped(batches: Sequence[Path]) -> list[Sequence[Path]]:
    """Runs of batches that each make one partition, merged like the digits of a binary counter.

    So there are few partitions, and each post is rewritten only a few times.
    """
    runs: list[tuple[int, int]] = []
    for at, batch in enumerate(batches):
        start, posts = at, _shape(batch).posts
        while runs and runs[-1][1] <= 2 * posts and runs[-1][1] + posts <= _PARTITION_POSTS:
            start, posts = runs[-1][0], runs.pop()[1] + posts
        runs.append((start, posts))
    starts = [start for start, _ in runs]
    return [batches[a:b] for a, b in zip(starts, [*starts[1:], len(batches)], strict=True)]


class _Shape(NamedTuple):
    posts: int
    filled: tuple[str, ...]


@lru_cache(maxsize=2**17)
def _shape(batch: Path) -> _Shape:
    with explained():
        table = pq.read_table(batch, use_threads=False)
    return _Shape(len(table), _filled(table))


def _filled(batch: pa.Table) -> tuple[str, ...]:
    """The columns that are not wholly null."""
    return tuple(name for name in batch.column_names if batch[name].null_count < len(batch))


def _write(group: Sequence[Path], names: dict[str, str], folder: Path) -> None:
    def posts(path: Path) -> pa.Table:
        batch = pq.read_table(path, use_threads=False)
        parsed = {"time": batch["time"].cast(_TIME).cast(pa.int64()).fill_null(NO_TIME)}
        parsed |= {axis: batch[axis].cast("float32").fill_null(float("nan")) for axis in _AXES}
        own = with_columns(batch, names)
        return pa.table(parsed | {OWN + new: own[old] for old, new in names.items()})

    with explained():
        write_partition(pa.concat_tables(map(posts, group)), folder / FILE_NAME)
