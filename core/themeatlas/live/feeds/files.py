"""A folder that files are dropped in, or one file that grows."""

import os
import re
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from gzip import GzipFile
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, BinaryIO

from themeatlas.base.errors import AtlasError
from themeatlas.base.source import may_hold_posts
from themeatlas.ingest.archives import MAX_FILES, files_in
from themeatlas.ingest.chunks import Chunk
from themeatlas.ingest.readers import explained, file_chunks
from themeatlas.ingest.report import NoPosts
from themeatlas.live.feeds.feed import Arrival, FeedDown, in_pieces
from themeatlas.live.feeds.growing import Step, advance
from themeatlas.live.feeds.ids import by_turn, digest, identified, nothing
from themeatlas.live.feeds.lines import block_at
from themeatlas.live.feeds.marks import ROTATED, Mark, opened, proof, recognised, traced

SETTLE = 2
"""Seconds for which a file must stay as it is, before it is read as a whole or called damaged."""
_TROUBLES_SHOWN = 3
_MAX_GONE = 200


class Files:
    """Each arrival is from one file, since files may differ in their columns."""

    def __init__(
        self, path: Path, name: str = "", every: float = 1, clock: Callable[[], float] = time.time
    ) -> None:
        self._path, self._clock = Path(os.path.abspath(path)), clock  # noqa: PTH100
        self.key = f"files:{digest(str(self._path))}"
        self.name, self.every = name or self._path.name, every
        self._reading: tuple[Mark, Iterator[Chunk]] | None = None
        """Saves reading a large file from its start for each piece."""

    def poll(self, position: Any) -> Arrival:
        now = self._clock()
        known = [Mark(**mark) for mark in position["files"]] if position else []
        serial = position["serial"] if position else 0
        whole = self._path.is_dir()
        folder = self._path if whole else self._path.parent
        wanted = _is_dropped if whole else _rotations(self._path).fullmatch
        files = _listing(folder, wanted, {mark.inode for mark in known})
        found, gone = recognised(folder, files, known)
        for name in sorted(filter(wanted, files.keys() - found.keys())):
            found[name], serial = Mark(name, serial), serial + 1
        marks = [mark.seen(name, files[name], now) for name, mark in found.items()]
        marks.sort(key=lambda mark: (mark.modified, mark.name))

        chunk, more, troubles = nothing(), False, []
        for at, mark in enumerate(marks):
            if mark.finished:
                continue
            if more := more or bool(len(chunk.table) or chunk.aside):
                break
            if not whole and mark.name == self._path.name:
                mark = replace(mark, grown=True)
            chunk, marks[at], more, trouble = self._step(folder / mark.name, mark, marks, gone, now)
            troubles += [f"{mark.name}: {trouble}"] if trouble else []
        troubles += [f"{mark.name}: {mark.trouble}" for mark in marks if mark.trouble]

        if not self._path.exists():
            missing = f"{self._path.name} is not there. It will be read when it appears."
            if not more and not len(chunk.table) and all(mark.finished for mark in marks):
                raise FeedDown(missing)
            troubles.append(missing)
        # A file may come back, as on a network drive, unless another has taken its name.
        if all(mark.offset or mark.finished for mark in marks):
            gone = [mark for mark in gone if mark.name not in found]
        gone = sorted(gone, key=lambda mark: -mark.modified)[:_MAX_GONE]
        position = {"serial": serial, "files": [dict(vars(mark)) for mark in (*marks, *gone)]}
        return Arrival(chunk, position, more, _told(troubles))

    def _step(
        self, path: Path, mark: Mark, marks: list[Mark], gone: list[Mark], now: float
    ) -> Step:
        settled = now - mark.still_since >= SETTLE
        try:
            with opened(path) as data:
                if isinstance(data, GzipFile) and not settled:
                    return Step(nothing(), mark)
                if not mark.offset and not mark.pieces:
                    mark = traced(data, mark, marks, gone)
                block = block_at(data, mark.offset, path.name)
                step = block and advance(data, block, replace(mark, trouble=""), self.key, now)
                if not _is_same_file(data, mark):
                    return Step(nothing(), mark)
            return step or (self._piece(path, mark) if settled else Step(nothing(), mark))
        except NoPosts:
            return Step(nothing(), replace(mark, finished=True))
        except FileNotFoundError:
            return Step(nothing(), mark)
        except (AtlasError, OSError) as error:
            if not settled:
                return Step(nothing(), mark)
            # A lock or a missing right may go without the file changing.
            passing = isinstance(error.__context__ or error, OSError)
            return Step(nothing(), replace(mark, finished=not passing, trouble=str(error)))

    def _piece(self, path: Path, mark: Mark) -> Step:
        reading, self._reading = self._reading, None
        if reading and reading[0] == mark:
            pieces = reading[1]
        else:
            pieces = islice(_pieces(path, self.key), mark.pieces, None)
        chunk = next(pieces, None)
        if chunk is None:
            return Step(nothing(), replace(mark, finished=True, trouble=""))
        mark = replace(mark, pieces=mark.pieces + 1, trouble="")
        self._reading = mark, pieces
        return Step(chunk, mark, True)


def _listing(
    folder: Path, wanted: Callable[[str], Any], inodes: set[int]
) -> dict[str, os.stat_result]:
    """The files that have a wanted name, or may once have had one."""
    files = {}
    try:
        for entry in list(os.scandir(folder)):
            with suppress(FileNotFoundError):  # renamed just now
                if (wanted(entry.name) or entry.inode() in inodes) and entry.is_file():
                    files[entry.name] = Path(entry).stat()
    except OSError as error:
        raise FeedDown(f"The folder {folder.name} cannot be read: {error.strerror}.") from None
    if len(files) > MAX_FILES:
        raise FeedDown(f"The folder holds over {MAX_FILES:,} files. Move the old ones away.")
    return files


def _pieces(path: Path, feed: str) -> Generator[Chunk, None, None]:
    failures = []
    with explained(), files_in([path]) as files:
        for file in files:
            where = by_turn(feed)
            try:
                for chunk in file_chunks(file):
                    yield from (identified(piece, where) for piece in in_pieces(chunk))
            except NoPosts:
                continue
            except AtlasError as error:  # the other files of an archive are still worth reading
                if len(files) == 1:
                    raise
                failures.append(f"{file.name}: {error}")
    if failures:
        raise AtlasError(_told(failures))


def _is_same_file(data: BinaryIO, mark: Mark) -> bool:
    """Whether the file was neither rotated nor emptied between listing it and reading it."""
    stat = os.fstat(data.fileno())
    if stat.st_ino != mark.inode or stat.st_size < mark.size:
        return False
    return not mark.offset or proof(data, mark.offset) == mark.proof


def _is_dropped(name: str) -> bool:
    return any(may_hold_posts(PurePath(each)) for each in (name, re.sub(rf"{ROTATED}$", "", name)))


def _rotations(path: Path) -> re.Pattern[str]:
    """posts.csv, posts.csv.1, posts.csv-20240304.gz, posts.1.csv, posts-2024-03-04.csv."""
    stem, suffix = re.escape(path.stem), re.escape(path.suffix)
    inside = r"(?:\.\d+|[._-]\d{4}-?\d\d-?\d\d[\dT._-]*)"
    return re.compile(rf"{stem}(?:{suffix}(?:{ROTATED})?|{inside}{suffix}(?:\.gz)?)")


def _told(troubles: list[str]) -> str:
    troubles = list(dict.fromkeys(troubles))
    untold = len(troubles) - _TROUBLES_SHOWN
    return " ".join(troubles[:_TROUBLES_SHOWN] + [f"And {untold:,} more."] * (untold > 0))
