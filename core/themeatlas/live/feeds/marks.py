"""How far each file has been read, and which file is which after renaming, copying or emptying."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.archives import File
from themeatlas.ingest.readers import explained
from themeatlas.live.feeds.ids import digest

ROTATED = r"(?:[._-]\d[\dT._-]*|\.old)(?:\.gz)?"
"""What rotation adds to a file's name."""
_SAMPLE = 4096
_MAX_GONE = 200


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
    taken: str = ""
    """A digest of the row at the offset, if that was dealt with before its line ended."""
    open_since: float = 0
    """Since when the row at the offset has left a quote mark open."""
    finished: bool = False
    """Whether there is nothing to do until the file changes."""
    trouble: str = ""

    def is_unchanged(self, stat: os.stat_result) -> bool:
        return (self.inode, self.size, self.modified) == _stamp(stat)

    def seen(self, name: str, stat: os.stat_result, now: float) -> "Mark":
        if self.is_unchanged(stat):
            return replace(self, name=name)
        inode, size, modified = _stamp(stat)
        return replace(
            self,
            name=name,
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
    with explained(), File(path.name, size, size, partial(path.open, "rb")).unpacked() as (data, _):
        yield data


def proof(data: BinaryIO, offset: int) -> str:
    size = min(offset, _SAMPLE)
    data.seek(0)
    start = data.read(size)
    data.seek(offset - size)
    return digest(start, data.read(size))


def matched(
    folder: Path, files: dict[str, os.stat_result], marks: list[Mark], serial: int, now: float
) -> tuple[list[Mark], list[Mark]]:
    """A mark for each file, with new ones numbered from `serial`, and the marks of files now gone.

    Neither names nor inodes last, so a file that has changed must show what was read of it.
    """
    free = dict(enumerate(marks))
    found: dict[str, Mark] = {}
    proofs: dict[tuple[str, int], str] = {}

    def shows(name: str, offset: int, wanted: str) -> bool:
        if offset and (name, offset) not in proofs:
            proofs[name, offset] = ""
            with suppress(AtlasError, OSError), opened(folder / name) as data:
                proofs[name, offset] = proof(data, offset)
        return proofs.get((name, offset)) == wanted

    by_inode: dict[int, list[int]] = {}
    for at, mark in free.items():
        by_inode.setdefault(mark.inode, []).append(at)
    for name, stat in files.items():
        for at in by_inode.get(stat.st_ino, []):
            mark = marks[at]
            same = mark.is_unchanged(stat) or (mark.name == name and not mark.offset)
            if at in free and (same or shows(name, mark.offset, mark.proof)):
                found[name] = free.pop(at)
                break

    # A file that has moved on was rotated, and whatever begins as it did is a later file.
    moved = {mark.serial for name, mark in found.items() if mark.name != name}
    for name in sorted(files.keys() - found.keys(), key=lambda name: (not is_rotated(name), name)):
        heirs = (at for at, mark in free.items() if shows(name, mark.offset, mark.proof))
        if (heir := next(heirs, None)) is not None:
            found[name] = free.pop(heir)
            moved |= {found[name].serial} if found[name].name != name else set()
            continue
        originals = (
            mark.serial
            for mark in marks
            if mark.name != name
            and mark.serial not in moved
            and not is_rotated(mark.name)
            and shows(name, mark.opening, mark.opening_proof)
        )
        found[name] = Mark(name, next(originals, serial))
        serial += 1

    # A file may come back, as on a network drive, unless another has taken its name.
    gone = [mark for mark in free.values() if mark.offset and mark.name not in files]
    return [mark.seen(name, files[name], now) for name, mark in found.items()], gone[:_MAX_GONE]


def is_rotated(name: str) -> bool:
    return bool(re.search(rf"\.[a-zA-Z]+{ROTATED}$", name))


def _stamp(stat: os.stat_result) -> tuple[int, int, int]:
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
