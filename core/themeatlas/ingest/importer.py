"""Files are imported once, into partitions in the cache."""

from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import xxhash

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import distribute, parallel_map
from themeatlas.base.mapped import free_memory
from themeatlas.base.partitions import Partition
from themeatlas.base.progress import Nearby, Progress, part
from themeatlas.base.source import Source
from themeatlas.ingest import readers
from themeatlas.ingest.archives import files_in
from themeatlas.ingest.overlap import find_repeats
from themeatlas.ingest.reading import Customs, Reading
from themeatlas.ingest.report import NoPosts, Problem, merge
from themeatlas.ingest.storing import READING, Store, Stored, Task, TextHook, named, remembered

_FILES_AT_ONCE = 2
"""On this machine, where each file's chunks are shared out among all the threads."""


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


def import_file(source: Source, progress: Progress, on_text: TextHook) -> Imported:
    """`on_text` sees each new partition's digest and texts while they are still in memory.

    With a cluster, it is called on the workers.
    """
    progress(READING, 0)
    # Neither where the files lie nor how their posts are shown and located changes the import.
    reading = replace(
        source,
        path=Path("/"),
        more=(),
        timezone=None,
        file_timezone=source.written_zone,
        locate="auto",
        gazetteer=None,
        boundaries=None,
        find_boundaries=True,
    )
    files = source.files
    digests = list(parallel_map(cache.file_digest, files))
    content = xxhash.xxh3_128_hexdigest("".join(digests).encode()) if files[1:] else digests[0]
    key = cache.digest(content, reading, [file.name for file in files] if files[1:] else ())
    folder = cache.open_entry("posts", key)

    def read() -> dict:
        with ExitStack() as stack:
            with readers.explained():
                opened = stack.enter_context(files_in(files))
            how = Reading(opened, source, readers.PARTITION_BYTES)
            return _import(Store(how, key, folder, on_text), progress)

    found = remembered(folder / "manifest.json", read)
    free_memory()
    firsts = accumulate(found["sizes"].values(), initial=0)
    partitions = tuple(
        Partition(folder / f"{name}.parquet", cache.digest(key, name), first, size)
        for (name, size), first in zip(found["sizes"].items(), firsts, strict=False)
    )
    return Imported(
        digest=key,
        content=content,
        partitions=partitions,
        columns=tuple(found["columns"]),
        roles=found["roles"],
        problems=tuple(Problem(**fields) for fields in found["problems"]),
        zoned=found["zoned"],
        notes=tuple(found["notes"]),
    )


@dataclass(frozen=True)
class _Read:
    """A file's partitions, and how they were made."""

    file: int
    store: Store
    partitions: list[Stored]


def _import(store: Store, progress: Progress) -> dict:
    files = store.reading.files
    reads, notes, roles = _read_all(store, part(progress, 0, 0.95 if files[1:] else 1))
    if not reads:
        raise AtlasError(f"None of the files holds posts. {notes[0]}")
    if reads[1:]:
        _drop_repeats(reads, part(progress, 0.95, 1))
    stored = [(read.file, each) for read in reads for each in read.partitions]
    problems = merge(
        (store.reading.name_of(file), Problem(**flaw))
        for file, each in stored
        for flaw in each.problems
    )
    if not (sizes := {each.name: each.size for _, each in stored if each.size}):
        reasons = "; ".join(f"{p.reason.lower()}: {p.rows:,}" for p in problems)
        raise AtlasError(f"No row has text in the column '{roles['text']}' ({reasons}).")
    return {
        "sizes": sizes,
        "columns": list(dict.fromkeys(name for _, each in stored for name in each.columns)),
        "roles": roles,
        "problems": list(map(asdict, problems)),
        "zoned": sum(each.zoned for _, each in stored),
        "notes": list(dict.fromkeys(notes)),
    }


def _read_all(store: Store, progress: Progress) -> tuple[list[_Read], list[str], dict[str, str]]:
    """The files that hold posts, the notes on all of them, and the name of each role's column.

    Files are read at once, under the customs of the first. Seldom does a later file settle
    something that bears on yet another, which is then read again.
    """
    files, reads, notes = store.reading.files, list[_Read](), list[str]()
    shares = np.array([file.size + 1 for file in files], float)
    done = np.zeros(len(files))

    def report(file: int, doing: str, fraction: float) -> None:
        done[file] = max(done[file], fraction)
        progress(doing, float(np.average(done, weights=shares)))

    tasks = [Task(file, Nearby(partial(report, file))) for file in range(len(files))]
    first = customs = _first_customs(store.reading) if files[1:] else Customs()
    usual = _under(store, first)
    for task, found in zip(tasks, distribute(usual.file, tasks, _FILES_AT_ONCE), strict=True):
        used = usual
        if not isinstance(found, str) and not customs.read_alike(first, *_header_and_roles(found)):
            found = (used := _under(store, customs)).file(task)
        task.progress(READING, 1)
        if isinstance(found, str):
            notes.append(found)
            continue
        customs = customs.after(*_header_and_roles(found))
        reads.append(_Read(task.file, used, found))
        notes += [note for each in found for note in each.notes]
    return reads, notes, customs.names


def _first_customs(reading: Reading) -> Customs:
    for file in reading.files:
        with suppress(NoPosts), named(file, reading), closing(reading.pieces(file)) as pieces:
            top = next(pieces)
            return Customs().after(tuple(top.chunk.table.column_names), top.layout.roles)
    return Customs()


def _under(store: Store, customs: Customs) -> Store:
    return replace(store, reading=replace(store.reading, customs=customs))


def _header_and_roles(partitions: list[Stored]) -> tuple[tuple[str, ...], dict[str, str]]:
    return tuple(partitions[0].header), partitions[0].roles


def _drop_repeats(reads: list[_Read], progress: Progress) -> None:
    """Partitions with posts of an earlier file are made again, which also reports those rows."""
    progress("Looking for posts that are in two files", 0)
    filled = [(read, n) for read in reads for n, each in enumerate(read.partitions) if each.size]
    if not filled:
        return
    keys = [(read.file, read.store.keys_of(read.partitions[n])) for read, n in filled]
    repeats: dict[int, dict[int, np.ndarray]] = {}
    for at, rows in find_repeats(keys, sum(read.partitions[n].size for read, n in filled)).items():
        read, number = filled[at]
        repeats.setdefault(read.file, {})[number] = rows
    again = [read for read in reads if read.file in repeats]
    still = Nearby(lambda doing, fraction: progress("Leaving out repeated posts", 0.5))
    tasks = [(read.store, Task(read.file, still, repeats[read.file])) for read in again]
    for read, fresh in zip(again, distribute(_store_again, tasks, _FILES_AT_ONCE), strict=True):
        for number, stored in zip(sorted(repeats[read.file]), fresh, strict=True):
            read.partitions[number] = stored


def _store_again(job: tuple[Store, Task]) -> list[Stored]:
    store, task = job
    if isinstance(found := store.file(task), str):
        raise AtlasError("A file has changed while it was being read. Open it again.")
    return found
