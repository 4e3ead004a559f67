"""Where work runs: the thread pool with its compiled kernels, or the workers of a cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import Any, TypeVar

import numba
import numpy as np

from themeatlas.base.mapped import release

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a partition, so their number also bounds memory.
THREADS = min(os.cpu_count() or 1, 8)
_AHEAD = 2
_pool = ThreadPoolExecutor(THREADS, thread_name_prefix="themeatlas")

SCHEDULER: ContextVar[str | None] = ContextVar("scheduler", default=None)
"""A Dask scheduler's address; "" for this machine, and None to go by THEMEATLAS_SCHEDULER."""

# Kernels release the GIL and share the pool. numba's own parallel=True can abort the process
# when two users fit at once.
kernel: Callable[..., Any] = numba.njit(nogil=True, cache=True, error_model="numpy")
# These make no arrays, and so need not count references to them, which in the scanner would take
# a third of the time.
inline_kernel: Callable[..., Any] = numba.njit(forceinline=True, error_model="numpy", _nrt=False)
float_kernel: Callable[..., Any] = numba.njit(
    nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"}
)


def parallel_map(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on the pool, in order, reading only a little ahead. `work` must not use the pool."""
    return in_order(
        lambda item: _pool.submit(copy_context().run, work, item), items, THREADS + _AHEAD
    )


def side_by_side(work: Callable[[T], R], items: Sequence[T], at_once: int = THREADS) -> Iterator[R]:
    """`parallel_map` for larger tasks. They have threads of their own, and so may use the pool."""

    def task(item: T) -> R:
        result = work(item)
        release()
        return result

    if len(items) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(at_once) as threads:
        yield from in_order(
            lambda item: threads.submit(copy_context().run, task, item), items, at_once + _AHEAD
        )


def distribute(work: Callable[[T], R], items: Sequence[T], at_once: int = THREADS) -> Iterator[R]:
    """`side_by_side`, but on the cluster if there is one.

    `work` must be a module's own function, or a `partial` of one, and may be run twice.
    """
    if len(items) < 2 or not (address := scheduler()):
        return side_by_side(work, items, at_once)
    from themeatlas.base.cluster import on_workers

    return on_workers(address, work, items)


def scheduler() -> str:
    address = SCHEDULER.get()
    return os.environ.get("THEMEATLAS_SCHEDULER", "") if address is None else address


@contextmanager
def using(address: str | None) -> Iterator[None]:
    """Distribute work through this scheduler meanwhile. None changes nothing."""
    token = SCHEDULER.set(scheduler() if address is None else address)
    try:
        yield
    finally:
        SCHEDULER.reset(token)


def in_order(submit: Callable[[T], Any], items: Iterable[T], ahead: int) -> Generator[Any]:
    """The results of the futures that `submit` makes, with only so many made `ahead`."""
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # Nothing may still be writing when the caller cleans up after a failure.
        for running in [future for future in pending if not future.cancel()]:
            running.exception()


def together(*jobs: Callable[[], Any], at_once: int | None = None) -> list[Any]:
    """The results of jobs run side by side, on threads of their own. These may use the pool."""
    contexts = [copy_context() for _ in jobs]
    with ThreadPoolExecutor(at_once or len(jobs)) as threads:
        return list(threads.map(lambda context, job: context.run(job), contexts, jobs))


def over_spans(work: Callable[[int, int], R], size: int, step: int = 1 << 17) -> list[R]:
    """Call `work(start, stop)` on consecutive spans of `range(size)`.

    The spans do not depend on the number of threads, so neither do the results.
    """
    return _over(work, [*range(0, max(size, 1), step), size])


def over_rows(work: Callable[[int, int], R], indptr: np.ndarray, step: int = 1 << 17) -> list[R]:
    """`over_spans` for the rows of a sparse matrix, with about `step` entries to a span."""
    return _over(work, row_edges(indptr, step))


def row_edges(indptr: np.ndarray, step: int) -> list[int]:
    cuts = np.searchsorted(indptr, np.arange(step, indptr[-1], step)).tolist()
    return [0, *sorted({*cuts, len(indptr) - 1})]


def _over(work: Callable[[int, int], R], edges: list[int]) -> list[R]:
    if len(edges) == 2:
        return [work(*edges)]
    return list(parallel_map(lambda span: work(*span), pairwise(edges)))
