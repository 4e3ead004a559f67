"""One file becomes partitions. Each is marked once it is whole, so that an import can resume."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import parallel_map
from themeatlas.base.partitions import OWN, write_partition
from themeatlas.base.progress import Progress
from themeatlas.ingest.archives import File
from themeatlas.ingest.overlap import post_keys, write_keys
from themeatlas.ingest.posts import parse_posts
from themeatlas.ingest.reading import Piece, Reading
from themeatlas.ingest.rejects import keep_rejects
from themeatlas.ingest.report import NoPosts

READING = "Reading the file"

TextHook = Callable[[str, pa.ChunkedArray], object]


@dataclass(frozen=True)
class Stored:
    """What is known of a partition that has been written."""

    name: str
    size: int
    problems: list[dict]
    zoned: int
    header: list[str]
    roles: dict[str, str]
    columns: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Task:
    file: int
    """Its position among the files."""
    progress: Progress
    repeats: Mapping[int, np.ndarray] = field(default_factory=dict)
    """To store some partitions again: for each, the rows that an earlier file holds."""


@dataclass(frozen=True)
class Store:
    reading: Reading
    key: str
    folder: Path
    on_text: TextHook

    def file(self, task: Task) -> list[Stored] | str:
        """A file's partitions, or why it is passed over."""
        file = self.reading.files[task.file]
        try:
            with named(file, self.reading):
                if task.repeats:
                    return self._partitions(task)
                found = remembered(
                    self.folder / f"{self._name(task.file)}.json",
                    lambda: list(map(asdict, self._partitions(task))),
                )
        except NoPosts as error:
            if len(self.reading.files) == 1:
                raise
            return f"{file.name} was passed over. {error}"
        return [Stored(**fields) for fields in found]

    def keys_of(self, partition: Stored) -> Path:
        return self.folder / f"{partition.name}.npy"

    def _name(self, file: int) -> str:
        """A file that is read again under other customs gives other partitions."""
        return f"{file:05}-{len(self.reading.customs.by_header)}"

    def _partitions(self, task: Task) -> list[Stored]:
        def partition(numbered: tuple[int, Piece]) -> Stored:
            number, piece = numbered
            task.progress(READING, piece.chunk.fraction)
            name = f"{self._name(task.file)}-{number}" + ("-new" if task.repeats else "")
            fields = remembered(
                self.folder / f"{name}.json", lambda: asdict(self._write(task, number, piece, name))
            )
            return Stored(**fields)

        with closing(self.reading.pieces(self.reading.files[task.file])) as pieces:
            wanted: Iterator[tuple[int, Piece]] = enumerate(pieces)
            if task.repeats:
                wanted = (p for p in islice(wanted, max(task.repeats) + 1) if p[0] in task.repeats)
            return list(parallel_map(partition, wanted))

    def _write(self, task: Task, number: int, piece: Piece, name: str) -> Stored:
        files, chunk, layout, repeated = self.reading.files, piece.chunk, piece.layout, None
        if task.repeats:
            repeated = np.zeros(len(chunk.table), bool)
            repeated[task.repeats[number]] = True
        parsed = parse_posts(chunk, layout, repeated)
        self.folder.mkdir(exist_ok=True)
        if parsed.rejects:
            position = f"{task.file:05}-{number:06}"
            keep_rejects(parsed.rejects, self.reading.name_of(task.file), position, self.folder)
        stored = Stored(
            name=name,
            size=len(parsed.posts),
            problems=list(map(asdict, parsed.problems)),
            zoned=parsed.zoned,
            header=chunk.table.column_names,
            roles=layout.roles,
            columns=list(piece.columns),
            notes=list(piece.notes),
        )
        if not stored.size:
            return stored
        with cache.whole_file(self.folder / f"{name}.parquet") as draft:
            write_partition(piece.renamed(parsed.posts), draft)
        self.on_text(cache.digest(self.key, name), parsed.posts[OWN + layout.roles["text"]])
        if len(files) > 1 and not task.repeats:
            rows = np.flatnonzero(parsed.kept)
            table = chunk.table if parsed.kept.all() else chunk.table.take(rows)
            write_keys(post_keys(table, parsed.posts, layout), rows, self.keys_of(stored))
        return stored


def remembered(path: Path, compute: Callable[[], Any]) -> Any:
    """A JSON value that is computed once. That it exists shows that its work is done."""
    if not path.exists():
        text = json.dumps(compute())
        with cache.whole_file(path) as draft:
            draft.write_text(text)
    return json.loads(path.read_text())


@contextmanager
def named(file: File, reading: Reading) -> Iterator[None]:
    """Among several files, a refusal says which one it is about."""
    try:
        yield
    except AtlasError as error:
        if len(reading.files) == 1 or isinstance(error, NoPosts):
            raise
        raise AtlasError(f"{file.name}: {error}") from None
