"""Running tasks on a Dask cluster whose workers share the workspace.

Dask schedules the tasks, and runs again those of a worker that dies. That is harmless, as a task
only returns a value or writes whole files. Large arrays travel as references to files.
"""

import asyncio
import io
import os
import pickle
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import SCHEDULER, in_order, together
from themeatlas.base.mapped import mapped, origin, release, view, write_array

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 10
IDLE_SECONDS = 60
"""How long to wait for a worker when the cluster has none."""
_SMALL = 2**16
_OTHER_CODE = (
    "A worker lacks this version of Theme Atlas. "
    "Install the same one on every machine, and start the workers again."
)

_clients: dict[str, "Client"] = {}
_lock = threading.Lock()


def connect(address: str) -> "Client":
    """The one connection to a scheduler."""
    try:
        from distributed import Client
    except ImportError:
        raise AtlasError(
            "A scheduler needs Dask. In a clone, run: pip install '.[cluster]'"
        ) from None
    with _lock:
        if address not in _clients or _clients[address].status != "running":
            try:
                together(lambda: asyncio.run(_greet(address)))  # a notebook has a loop already
                _clients[address] = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, TypeError):
                raise AtlasError(
                    f"No Dask scheduler answers at '{address}'. Start one with `dask scheduler`, "
                    "and give the address that it prints."
                ) from None
        return _clients[address]


async def _greet(address: str) -> None:
    """Dask's client would wait for ever on a port that is open but is not a scheduler's."""
    from distributed import Security, comm

    reaching = comm.connect(address, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(reaching, CONNECT_SECONDS)).close()


def adopt(address: str) -> None:
    """Use a cluster for all of this process's work, and that of a server that it becomes."""
    connect(address)
    os.environ["THEMEATLAS_SCHEDULER"] = address


def on_workers(address: str, work: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """`map` on a cluster, in order, with two tasks under way for each of its threads."""
    client = connect(address)
    with cache.scratch() as folder, _explained(address):
        packer = _Packer(folder)
        (folder / "work").write_bytes(packer.pack(work))

        def submit(item: object) -> _Running:
            call = _Call(cache.code_digest(), cache.home(), folder, packer.pack(item))
            # Unpickling makes the call, so the scheduler sees only bytes and needs no Theme Atlas.
            return _Running(client.submit(pickle.loads, pickle.dumps(call), pure=False))

        ahead = 2 * max(sum(client.nthreads().values()), 1)
        with closing(in_order(submit, items, ahead)) as results:
            yield from results


@dataclass(frozen=True)
class _Running:
    """A task, which is awaited only while there are workers to run it."""

    future: "Future"

    def result(self) -> Any:
        staffed = monotonic()
        while monotonic() < staffed + IDLE_SECONDS:
            with suppress(TimeoutError):
                return self.future.result(timeout=1)
            if self.future.done():  # the time-out may have been the task's own
                return self.future.result()
            if self.future.client.nthreads():
                staffed = monotonic()
        raise AtlasError("The cluster has no workers. Start some with `dask worker ADDRESS`.")

    def cancel(self) -> bool:
        with suppress(OSError):
            self.future.cancel()
        return True


@contextmanager
def _explained(address: str) -> Iterator[None]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        yield
    except ImportError:
        raise AtlasError(_OTHER_CODE) from None
    except KilledWorker:
        raise AtlasError(
            "One task has killed several workers. Give each worker 2 GB of memory a thread."
        ) from None
    except (CancelledError, CommClosedError):
        raise AtlasError(
            f"The scheduler at {address} has gone. Start it and try again: finished work is kept."
        ) from None


@dataclass(frozen=True)
class _Call:
    code: str
    home: Path
    folder: Path
    item: bytes

    def __reduce__(self) -> tuple:
        return run_task, (self.code, str(self.home), str(self.folder), self.item)


def run_task(code: str, home: str, folder: str, item: bytes) -> Any:
    """On a worker. Other releases call this too, so its name and arguments must stay."""
    if code != cache.code_digest():
        raise AtlasError(_OTHER_CODE)
    try:
        work = Path(folder, "work").read_bytes()
    except OSError:
        raise AtlasError(
            f"A worker cannot read the workspace at {home}. Set THEMEATLAS_HOME to a folder that "
            "every machine has at the same path, and run the workers as the same user."
        ) from None
    context = copy_context()
    context.run(cache.WORKSPACE.set, home)
    context.run(SCHEDULER.set, "")
    try:
        return context.run(lambda: pickle.loads(work)(pickle.loads(item)))
    finally:
        release()


class _Packer:
    """Pickles with each large array replaced by a view of its file. One that has none gets one."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._written = folder, 0

    def pack(self, value: object) -> bytes:
        class Pickler(pickle.Pickler):
            reducer_override = self._reduced

        Pickler(packed := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
        return packed.getvalue()

    def _reduced(self, value: object) -> Any:
        if not isinstance(value, np.ndarray) or value.nbytes < _SMALL or value.dtype.hasobject:
            return NotImplemented
        if where := origin(value):
            return view, (*where, value.shape, value.dtype, value.strides)
        self._written += 1
        write_array(value, path := self._folder / f"{self._written}.npy")
        return mapped, (path,)
