"""A file is imported once, into partitions in the cache."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import accumulate, chain
from pathlib import Path

import pyarrow as pa
import xxhash

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import parallel_map
from themeatlas.base.partitions import OWN, Partition, write_partition
from themeatlas.base.progress import Progress
from themeatlas.base.source import Source
from themeatlas.ingest.posts import own_columns, parse_posts
from themeatlas.ingest.readers import Chunk, read_chunks
from themeatlas.ingest.report import Problem, merge
from themeatlas.ingest.roles import find_clock, find_roles
from themeatlas.ingest.times import is_day_first


@dataclass(frozen=True)
class Imported:
    digest: str
    content: str
    """A digest of the file's bytes alone, the same in every version."""
    partitions: tuple[Partition, ...]
    columns: tuple[str, ...]
    """The file's own, but for the time and coordinates."""
    roles: dict[str, str]
    problems: tuple[Problem, ...]
    zoned: int
    """How many times named their zone."""


@dataclass(frozen=True)
class _Manifest:
    sizes: tuple[int, ...]
    columns: tuple[str, ...]
    roles: dict[str, str]
    problems: list[dict]
    zoned: int


TextHook = Callable[[str, pa.ChunkedArray], object]


def import_file(source: Source, progress: Progress, on_text: TextHook) -> Imported:
    """`on_text` sees each new partition's digest and texts while they are still in memory."""
    progress("Reading the file", 0)
    zone = source.file_timezone or source.timezone or "UTC"
    unread = {"path": Path("/"), "locate": "auto", "gazetteer": None, "boundaries": None}
    reading = replace(source, timezone=None, file_timezone=zone, **unread)  # type: ignore[arg-type]
    content = _content_digest(source.path)
    key = cache.digest(content, reading)
    folder = cache.entry(
        "posts", key, lambda folder: _import(source, zone, key, folder, progress, on_text)
    )
    manifest = cache.load(_Manifest, folder)
    firsts = accumulate(manifest.sizes, initial=0)
    partitions = tuple(
        Partition(folder / f"{number}.parquet", cache.digest(key, number), first, size)
        for number, (size, first) in enumerate(zip(manifest.sizes, firsts, strict=False))
        if size
    )
    problems = tuple(Problem(**fields) for fields in manifest.problems)
    return Imported(
        key, content, partitions, manifest.columns, manifest.roles, problems, manifest.zoned
    )


@lru_cache(maxsize=8)
def preview(path: Path, rows: int = 20) -> pa.Table | None:
    """The top of a file as it stands, for a user who must name its columns. None if unreadable."""
    with suppress(AtlasError), closing(read_chunks(path)) as chunks:
        table = next(chunks).table
        return table.take(list(range(min(rows, len(table)))) or pa.array([], pa.int8()))
    return None


def _import(
    source: Source, zone: str, key: str, folder: Path, progress: Progress, on_text: TextHook
) -> None:
    with closing(read_chunks(source.path)) as chunks:
        top = next(chunks)
        if not len(top.table):
            raise AtlasError("The file has a header but no rows.")
        if top.overlong.all():
            raise AtlasError(
                "Every row has more cells than the header. Name each column in the header, and "
                "put quote marks around texts that hold a separator."
            )
        roles = find_roles(top.table, source)
        clock = find_clock(top.table, roles)
        columns = own_columns(top.table.column_names, roles)
        day_first = source.date_order != "month-first"
        if "time" in roles and not source.date_order:
            day_first = is_day_first(_column(top, source.path, roles["time"]))

        def store(numbered: tuple[int, Chunk]) -> tuple[int, list[Problem], int]:
            number, chunk = numbered
            progress("Reading the file", chunk.fraction)
            parsed = parse_posts(chunk, roles, clock, day_first, zone)
            write_partition(parsed.posts, folder / f"{number}.parquet")
            on_text(cache.digest(key, number), parsed.posts[OWN + roles["text"]])
            return len(parsed.posts), parsed.problems, parsed.zoned

        stored = list(parallel_map(store, enumerate(chain([top], chunks))))
    sizes, found, zoned = zip(*stored, strict=True)
    problems = merge(chain.from_iterable(found))
    if not sum(sizes):
        reasons = "; ".join(f"{p.reason.lower()}: {p.rows:,}" for p in problems)
        raise AtlasError(f"No row has text in the column '{roles['text']}' ({reasons}).")
    cache.save(_Manifest(sizes, columns, roles, list(map(asdict, problems)), sum(zoned)), folder)


def _column(top: Chunk, path: Path, name: str) -> Iterator[pa.ChunkedArray]:
    """A column from the first chunk on. The file is read again only if that one is not enough."""
    yield top.table[name]
    yield from (chunk.table[name] for chunk in read_chunks(path))


def _content_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
    except OSError as error:
        raise AtlasError(f"Cannot open {path}: {error.strerror}.") from None
