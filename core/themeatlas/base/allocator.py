"""A setting of the C library's allocator, for processes that are ours alone."""

import ctypes
import os
import platform

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """glibc gives each thread a heap, and what one frees is of no use to the others.

    The arrays here are few and large, so one heap costs no time, and saves a third of the memory.
    """
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
