"""Arrays that are mapped from files, and so take memory only while they are being read."""

import ctypes
import mmap
import re
import threading
from pathlib import Path
from typing import IO, Literal
from weakref import WeakSet

import numpy as np
import pyarrow as pa

LARGE = 96 * 2**20
"""An array of fewer bytes may be held in memory."""
RESIDENT = 2**30
"""This many bytes of mapped files may stay in memory."""
_SLIGHT = 2**18
_HEADER = re.compile(r"'descr': '(.*?)', 'fortran_order': (?:(True)|False), 'shape': \((.*?)\)")
_PAGES = Path("/proc/self/statm")

_mappings: WeakSet["_Mapping"] = WeakSet()
_lock = threading.Lock()


class _Mapping:
    """A whole file in memory, for as long as there is an array on it."""

    def __init__(self, content: pa.Buffer, path: Path | None) -> None:
        self.content, self.path = content, path
        self.__array_interface__ = {
            "version": 3,
            "shape": (content.size,),
            "typestr": "|u1",
            "data": (content.address, True),
        }
        if content.size > _SLIGHT:
            with _lock:
                _mappings.add(self)


def mapped(path: Path) -> np.ndarray:
    """The array in a .npy file, read-only."""
    with path.open("rb") as file:
        file.seek(8)
        header = file.read(int.from_bytes(file.read(2), "little")).decode()
        # numpy would read this with `ast`, which fails now and then among threads on Python 3.11.
        ((kind, by_column, sizes),) = _HEADER.findall(header)
        shape = tuple(map(int, re.findall(r"\d+", sizes)))
        return view(path, file.tell(), shape, np.dtype(kind), order="F" if by_column else "C")


def view(
    path: Path,
    offset: int,
    shape: tuple,
    kind: np.dtype,
    strides: tuple | None = None,
    order: Literal["C", "F"] = "C",
) -> np.ndarray:
    """An array on a file's bytes. Each of numpy's own maps would keep its file open."""
    if kind.hasobject:
        raise ValueError(f"{path} holds objects.")
    return np.ndarray(shape, kind, _content(path), offset, strides, order)


def mapped_column(path: Path) -> pa.Array:
    """The one array in an Arrow file."""
    return pa.ipc.open_file(pa.py_buffer(_content(path))).get_batch(0)[0]


def mapped_bytes(file: IO[bytes], kind: np.dtype) -> np.ndarray:
    """All of an open file as one array, which outlasts the file's closing."""
    file.flush()
    content = pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return np.asarray(_Mapping(content, None)).view(kind)


def origin(array: np.ndarray) -> tuple[Path, int] | None:
    """The file that an array is a `view` of, if it is still there, and the offset."""
    whole: object = array
    while isinstance(whole, np.ndarray):
        whole = whole.base
    if isinstance(whole, _Mapping) and whole.path and whole.path.exists():
        return whole.path, array.ctypes.data - whole.content.address
    return None


def write_array(array: np.ndarray, path: Path) -> None:
    """As `np.save`, without holding all of an array that is itself mapped."""
    if array.nbytes < LARGE or array.ndim > 1:
        np.save(path, array, allow_pickle=False)
        return
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        for piece in np.array_split(array, array.nbytes // LARGE + 1):
            piece.tofile(file)
            release()


def free_memory() -> None:
    """Between stages, or what one has finished with would add to the next one's peak."""
    pa.default_memory_pool().release_unused()
    release()


def release() -> None:
    """Give back the pages that have been read, if they are many. They can be read again.

    The system would take them back itself, but only once other programs are short of memory.
    """
    with _lock:
        held = [each.content for each in _mappings]
    # Windows has no such call, and trims a process's pages unasked.
    if hasattr(mmap, "MADV_DONTNEED") and _resident(held) > RESIDENT:
        advise = ctypes.CDLL(None).madvise
        for content in held:
            advise(
                ctypes.c_void_p(content.address), ctypes.c_size_t(content.size), mmap.MADV_DONTNEED
            )


def _content(path: Path) -> np.ndarray:
    with pa.memory_map(str(path)) as file:
        return np.asarray(_Mapping(file.read_buffer(), path))


def _resident(held: list[pa.Buffer]) -> int:
    """At most this many bytes of them are in memory. Only Linux says more than their size."""
    size = sum(content.size for content in held)
    if size <= RESIDENT or not _PAGES.exists():
        return size
    return int(_PAGES.read_text().split()[2]) * mmap.PAGESIZE
