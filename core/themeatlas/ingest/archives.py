"""Files on disk and in archives, unpacked as they are read and never beyond reason."""

import gzip
import io
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO, cast

from themeatlas.base.errors import AtlasError
from themeatlas.base.source import may_hold_posts

ZIP = b"PK\x03\x04"
MAX_FILES = 10_000
MAX_RATIO = 200
"""Posts pack 3 to 30 times, and a bomb a thousand times."""
_HARMLESS_BYTES = 16 * 2**20
_CROWDING_BYTES = 2**31
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}


@dataclass(frozen=True)
class File:
    name: str
    size: int
    stored: int
    """The bytes that it takes on disk, which are fewer inside an archive."""
    open: Callable[[], IO[bytes]]
    harmless: int = _HARMLESS_BYTES
    """How far it may unpack whatever its ratio. The members of an archive share one allowance."""
    crowding: bool = False
    """Whether it and its fellows would crowd their own partitions out of the system's cache."""

    @contextmanager
    def unpacked(self) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
        """Its content, and a call that says how much of that has been read."""
        with self.open() as raw:

            def fraction() -> float:
                return 1.0 if raw.closed else raw.tell() / (self.size or 1)

            packed = raw.read(2) == b"\x1f\x8b"
            raw.seek(0)

            def check(unpacked: int) -> None:
                _check_ratio(unpacked, fraction() * self.stored, self.harmless)

            data = _Gzip(raw, check) if packed else raw
            yield cast(BinaryIO, data), fraction
            if self.crowding and fraction() == 1:
                _let_go(raw)


@contextmanager
def files_in(paths: Iterable[Path]) -> Iterator[list[File]]:
    """These files, with each zip archive replaced by the files in it."""
    with ExitStack() as archives:
        files = [file for path in paths for file in _files(path, archives)]
        if len(files) > MAX_FILES:
            raise AtlasError(f"There are {len(files):,} files; the limit is {MAX_FILES:,}.")
        crowding = sum(file.size for file in files) >= _CROWDING_BYTES
        yield [replace(file, crowding=crowding) for file in files]


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return bool(_WORKBOOK_PARTS.intersection(archive.namelist()))


def check_archive(archive: zipfile.ZipFile, stored: int) -> None:
    """Refuse what cannot be unpacked safely. `zipfile` stops at the sizes that are declared."""
    members = archive.infolist()
    _check_ratio(sum(member.file_size for member in members), stored)
    if any(member.flag_bits & 1 for member in members):
        raise AtlasError("The archive has a password. Unpack it, and open the files in it.")
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise AtlasError(
            "The archive is packed in a rare way. Unpack it, and open the files in it."
        )


def _let_go(raw: IO[bytes]) -> None:
    """Tell the system that a file on disk will not be read again."""
    if hasattr(os, "posix_fadvise") and isinstance(raw, io.BufferedReader) and not raw.closed:
        os.posix_fadvise(raw.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def _files(path: Path, archives: ExitStack) -> list[File]:
    size = path.stat().st_size
    whole = [File(path.name, size, size, partial(_opened, path))]
    with path.open("rb") as file:
        if file.read(4) != ZIP:
            return whole
    archive = archives.enter_context(_Archive(path))
    if is_workbook(archive):
        return whole
    check_archive(archive, size)
    members = [
        member
        for member in sorted(archive.infolist(), key=lambda member: member.filename)
        if may_hold_posts(PurePosixPath(member.filename)) and not member.is_dir()
    ]
    if not members:
        raise AtlasError(f"{path.name} holds no CSV, Excel, JSON, XML or Parquet file.")
    share = _HARMLESS_BYTES // len(members)
    return [
        File(each.filename, each.file_size, each.compress_size, partial(archive.open, each), share)
        for each in members
    ]


class _Archive(zipfile.ZipFile):
    def __reduce__(self) -> tuple:
        """A cluster's worker opens it for itself."""
        return _Archive, (self.filename,)


class _Gzip(gzip.GzipFile):
    """A gzip file declares no size that can be trusted, so it is watched as it is read."""

    def __init__(self, raw: IO[bytes], check: Callable[[int], None]) -> None:
        super().__init__(fileobj=raw, mode="rb")
        self._check = check

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(partial(self.read, 2**20), b""))
        return self._watched(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._watched(super().read1(size))

    def _watched(self, content: bytes) -> bytes:
        self._check(self.tell())
        return content


def _check_ratio(unpacked: int, stored: float, harmless: int = _HARMLESS_BYTES) -> None:
    if unpacked > max(harmless, MAX_RATIO * stored):
        raise AtlasError(
            f"The file unpacks to over {MAX_RATIO} times its size, as a zip bomb does. "
            "If you trust it, unpack it yourself and open the result."
        )
