"""The start of the `themeatlas` command: settings for a process that is ours alone."""

import ctypes
import gc
import os
import platform

_M_ARENA_MAX = -8


def main() -> None:
    share_one_heap()
    # BLAS gets only small matrices, and its idle threads would spin against ours.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # the libraries make many objects as they load, and none is garbage
    from themeatlas import cli

    gc.freeze()
    gc.enable()
    cli.main()


def share_one_heap() -> None:
    """glibc gives each thread a heap, and what one frees is of no use to the others.

    The arrays here are few and large, so one heap costs no time, and saves a third of the memory.
    """
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


if __name__ == "__main__":
    main()
