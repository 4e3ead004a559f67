"""Files are imported once, into partitions in the cache."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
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
from themeatlas.ingest.archives import files_in
from themeatlas.ingest.posts import parse_posts
from themeatlas.ingest.readers import explained
from themeatlas.ingest.reading import Piece, Reading
from themeatlas.ingest.rejects import keep_rejects
from themeatlas.ingest.report import Problem, merge


@dataclass(frozen=True)
class Imported:
    digest: str
    content: str
    """A digest of the files' bytes alone, the same in every version."""
    partitions: tuple[Partition, ...]
    columns: tuple[str, ...]
    """The file's own, but for the time and coordinates."""
    roles: dict[str, str]
    problems: tuple[Problem, ...]
    zoned: int
    """How many times named their zone."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Manifest:
    sizes: tuple[int, ...]
    columns: tuple[str, ...]
    roles: dict[str, str]
    problems: list[dict]
    zoned: int
    notes: tuple[str, ...]


TextHook = Callable[[str, pa.ChunkedArray], object]


def import_file(source: Source, progress: Progress, on_text: TextHook) -> Imported:
    """`on_text` sees each new partition's digest and texts while they are still in memory."""
    progress("Reading the file", 0)
    # Neither where the files lie nor how their posts are shown and located changes the import.
    reading = replace(source, path=Path("/"), more=(), timezone=None)
    reading = replace(reading, locate="auto", gazetteer=None, boundaries=None, find_boundaries=True)
    reading = replace(reading, file_timezone=source.written_zone)
    files = source.files
    digests = list(map(cache.file_digest, files))
    content = xxhash.xxh3_128_hexdigest("".join(digests).encode()) if files[1:] else digests[0]
    key = cache.digest(content, reading, [file.name for file in files] if files[1:] else ())
    folder = cache.entry(
        "posts", key, lambda folder: _import(source, key, folder, progress, on_text)
    )
    manifest = cache.load(_Manifest, folder)
    firsts = accumulate(manifest.sizes, initial=0)
    partitions = tuple(
        Partition(folder / f"{number}.parquet", cache.digest(key, number), first, size)
        for number, (size, first) in enumerate(zip(manifest.sizes, firsts, strict=False))
        if size
    )
    problems = tuple(Problem(**fields) for fields in manifest.problems)
    found = manifest.columns, manifest.roles, problems, manifest.zoned, manifest.notes
    return Imported(key, content, partitions, *found)


def _import(source: Source, key: str, folder: Path, progress: Progress, on_text: TextHook) -> None:
    def store(numbered: tuple[int, Piece]) -> tuple[int, list[tuple[str, Problem]], int]:
        number, piece = numbered
        progress("Reading the file", piece.fraction)
        parsed = parse_posts(piece.chunk, piece.layout, piece.repeated)
        if parsed.rejects:
            keep_rejects(parsed.rejects, piece.file, number, folder)
        if posts := piece.renamed(parsed.posts):
            write_partition(posts, folder / f"{number}.parquet")
            on_text(cache.digest(key, number), posts[OWN + reading.roles["text"]])
        file = piece.file if len(files) > 1 else ""
        return len(posts), [(file, flaw) for flaw in parsed.problems], parsed.zoned

    with ExitStack() as stack:
        with explained():
            files = stack.enter_context(files_in(source.files))
        reading = Reading(files, source)
        pieces = stack.enter_context(closing(reading.pieces()))
        sizes, found, zoned = zip(*parallel_map(store, enumerate(pieces)), strict=True)
    problems, roles, columns = merge(chain.from_iterable(found)), reading.roles, (*reading.columns,)
    if not sum(sizes):
        reasons = "; ".join(f"{p.reason.lower()}: {p.rows:,}" for p in problems)
        raise AtlasError(f"No row has text in the column '{roles['text']}' ({reasons}).")
    flaws, notes = list(map(asdict, problems)), tuple(reading.notes)
    cache.save(_Manifest(sizes, columns, roles, flaws, sum(zoned), notes), folder)
