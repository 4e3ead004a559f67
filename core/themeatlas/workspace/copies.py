"""A project's own copies of its files, at `projects/<project>/<digest of the bytes>/<name>`."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, get_args, get_type_hints

import xxhash
from filelock import FileLock

from themeatlas.base.cache import file_digest, home
from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import parallel_map
from themeatlas.base.source import Source
from themeatlas.pipeline.own_places import with_boundaries
from themeatlas.workspace import store

_PATH_FIELDS = [
    name for name, hint in get_type_hints(Source).items() if Path in (hint, *get_args(hint))
]
POST_FIELDS = {"path", "more", "sheet"}
"""The fields of a source that say which posts it holds."""
_SCRATCH = "partial"
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]')


@dataclass(frozen=True)
class Files:
    """A source with each of its files named singly, and their digests."""

    source: Source
    digests: dict[Path, str]

    @classmethod
    def of(cls, source: Source) -> "Files":
        first, *rest = source.files
        return cls.named(with_boundaries(replace(source, path=first, more=tuple(rest))))

    @classmethod
    def named(cls, source: Source) -> "Files":
        """For a source that names no folder or pattern."""
        files = paths(vars(source))
        return cls(source, dict(zip(files, parallel_map(file_digest, files), strict=True)))

    @property
    def identity(self) -> str:
        """The id of the project that these posts start. For one file, the digest of its bytes."""
        parts = [self.digests[path] for path in (self.source.path, *self.source.more)]
        parts += filter(None, [self.source.sheet])
        return xxhash.xxh3_128_hexdigest(ascii(parts).encode()) if parts[1:] else parts[0]

    def read_as(self, kept: Source) -> "Files":
        """These posts, read in the way of a source on a project's copies of them."""
        own = {name: value for name, value in vars(self.source).items() if name in POST_FIELDS}
        source, known = replace(kept, **own), Files.named(kept).digests | self.digests
        return Files(source, {path: known[path] for path in paths(vars(source))})


def folder(project: str) -> Path:
    return home() / "projects" / project


def inside(copy: Path) -> str:
    """Where a copy lies in its project's folder."""
    return f"{copy.parent.name}/{copy.name}"


def paths(options: dict[str, Any]) -> list[Any]:
    """The paths among the fields of a source."""
    found: list[Any] = []
    moved(options, found.append)
    return found


def moved(options: dict[str, Any], move: Callable[[Any], object]) -> dict[str, Any]:
    """The fields of a source, with `move` applied to each path among them."""

    def each(value: Any) -> object:
        if isinstance(value, tuple | list):
            return tuple(map(move, value))
        return None if value is None else move(value)

    return options | {name: each(options[name]) for name in _PATH_FIELDS if name in options}


def relocated(source: Source, to: Mapping[Path, Path]) -> Source:
    return replace(source, **moved(vars(source), lambda path: to.get(path, path)))


def safe_name(name: str) -> str:
    """As much of a name as any file system allows."""
    return _UNSAFE.sub("_", name)[-60:].strip(". ") or "posts"


def copy(project: str, path: Path, digest: str) -> Path:
    """The project's copy of a file, which is made if need be. Call it in `writing`."""
    if known := next((folder(project) / digest).glob("*"), None):
        return known
    with path.open("rb") as content:
        return put(project, digest, safe_name(path.name), content)


def put(project: str, digest: str, name: str, content: IO[bytes]) -> Path:
    """Write one file, whole or not at all. Call it in `writing`."""
    draft, target = folder(project) / _SCRATCH / digest, folder(project) / digest
    draft.mkdir()
    with (draft / name).open("wb") as file:
        shutil.copyfileobj(content, file, 2**20)
        file.flush()
        os.fsync(file.fileno())
    if file_digest(draft / name) != digest:
        raise AtlasError(f"{name} has changed since it was read. Open it again.")
    return draft.rename(target) / name


@contextmanager
def writing(project: str) -> Iterator[None]:
    """Hold a project's folder. If the store does not list the project by the end, it is removed.

    The scratch folder is also the sign by which the next writer clears up after a killed one.
    """
    with FileLock(home() / "projects.lock"):
        _sweep()
        try:
            (folder(project) / _SCRATCH).mkdir(parents=True)
            yield
        finally:
            _sweep()


def _sweep() -> None:
    for scratch in list((home() / "projects").glob(f"*/{_SCRATCH}")):
        if not store.rows("SELECT 1 FROM projects WHERE id = ?", scratch.parent.name):
            for copy in set(scratch.parent.iterdir()) - {scratch}:  # the sign goes last
                shutil.rmtree(copy)
            scratch = scratch.parent
        shutil.rmtree(scratch)
