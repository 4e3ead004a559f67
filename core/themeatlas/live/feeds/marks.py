"""How far each file has been read, and which file is which after renaming, copying or emptying."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.archives import File
from themeatlas.ingest.readers import explained
from themeatlas.live.feeds.ids import digest

ROTATED = r"(?:[._-]\d[\dT._-]*|\.old)(?:\.gz)?"
"""What rotation adds to a file's name."""
_SAMPLE = 4096
_STAMP = ("name", "inode", "size", "modified", "still_since")


@dataclass(frozen=True)
class Mark:
    name: str
    serial: int
    """Shared by a file and its copies, and by no other file of the feed."""
    inode: int = 0
    size: int = -1
    modified: int = 0
    still_since: float = 0
    """When it was first seen with this size and time, by our own clock."""
    grown: bool = False
    retired: bool = False
    """Whether it was rotated. A file that begins as it did is then a later file, and no copy."""
    offset: int = 0
    """Bytes of a file of lines."""
    pieces: int = 0
    """Of a file that is read as a whole."""
    rows: int = 0
    proof: str = ""
    """A digest of the file's start and of what stands just before the offset."""
    opening: int = 0
    opening_proof: str = ""
    """As `offset` and `proof`, for the end of the first post."""
    mid_row: bool = False
    """Whether the offset is inside a row, which was dealt with before its line ended."""
    open_since: float = 0
    """Since when the row at the offset has left a quote mark open."""
    finished: bool = False
    """Whether there is nothing to do until the file changes."""
    trouble: str = ""

    def is_unchanged(self, stat: os.stat_result) -> bool:
        return (self.inode, self.size, self.modified) == _stamp(stat)

    def seen(self, name: str, stat: os.stat_result, now: float) -> "Mark":
        mark = self if name == self.name else replace(self, name=name, retired=True)
        if self.is_unchanged(stat):
            return mark
        inode, size, modified = _stamp(stat)
        return replace(
            mark,
            inode=inode,
            size=size,
            modified=modified,
            still_since=now,
            grown=self.size > 0,
            pieces=0,
            finished=False,
            trouble="",
        )


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    size = path.stat().st_size
    with explained(), File(path.name, size, size, lambda: path.open("rb")).unpacked() as (data, _):
        yield data


def proof(data: BinaryIO, offset: int) -> str:
    size = min(offset, _SAMPLE)
    data.seek(0)
    start = data.read(size)
    data.seek(offset - size)
    return digest(start, data.read(size))


def recognised(
    folder: Path, files: dict[str, os.stat_result], marks: list[Mark]
) -> tuple[dict[str, Mark], list[Mark]]:
    """The marks of the files that are still there, by their present names, and the other marks.

    Inodes are used again and files are emptied, so one that has changed must show what was read.
    """
    by_inode: dict[int, list[Mark]] = {}
    for mark in marks:
        by_inode.setdefault(mark.inode, []).append(mark)
    found = {}
    for name, stat in files.items():
        rivals = by_inode.get(stat.st_ino, [])
        for mark in sorted(rivals, key=lambda mark: mark.name != name):
            if mark.is_unchanged(stat) or _goes_on(folder / name, mark):
                found[name] = mark
                rivals.remove(mark)
                break
    return found, [mark for rivals in by_inode.values() for mark in rivals if mark.offset]


def traced(data: BinaryIO, new: Mark, present: list[Mark], gone: list[Mark]) -> Mark:
    """The mark to begin an unread file with. If it stands in for one that is `gone`, that goes.

    Such a file was packed, or copied and then emptied, or written anew with more rows.
    """
    shown: Callable[[int], str] = cache(partial(proof, data))
    for old in gone:
        if shown(old.opening) == old.opening_proof and shown(old.offset) == old.proof:
            gone.remove(old)
            stamp = {name: getattr(new, name) for name in _STAMP}
            retired = old.retired or old.name != new.name
            return replace(old, **stamp, retired=retired, grown=True, finished=False, trouble="")
    for old in (*present, *gone):
        current = old.name != new.name and not old.retired and not _is_rotated(old.name)
        if current and old.opening and shown(old.opening) == old.opening_proof:
            return replace(new, serial=old.serial, retired=True)
    return new


def _goes_on(path: Path, mark: Mark) -> bool:
    if not mark.offset:
        return path.name == mark.name
    with suppress(AtlasError, OSError), opened(path) as data:
        return proof(data, mark.offset) == mark.proof
    return False


def _is_rotated(name: str) -> bool:
    return bool(re.search(rf"\.[a-zA-Z]+{ROTATED}$", name))


def _stamp(stat: os.stat_result) -> tuple[int, int, int]:
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
