"""A `dask scheduler` and some `dask worker` processes on loopback."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import sleep

from themeatlas.base.cluster import connect

_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@contextmanager
def local_cluster(workers: int) -> Iterator[tuple[str, dict[str, subprocess.Popen]]]:
    """The scheduler's address, and each worker's process by the worker's own address."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(*arguments: str) -> subprocess.Popen:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *_LOOPBACK, "--scheduler-file", "found"],
                cwd=folder,
                # Workers must learn the workspace from their tasks.
                env=os.environ | {"THEMEATLAS_HOME": str(folder / "unused")},
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        named = [
            start("worker", "--no-nanny", "--nthreads", "1", "--name", f"w{number}")
            for number in range(workers)
        ]
        while not (found := folder / "found").exists() or not found.read_text().endswith("}"):
            assert scheduler.poll() is None, "The scheduler did not start."
            sleep(0.1)
        address = json.loads(found.read_text())["address"]
        client = stack.enter_context(connect(address))
        client.wait_for_workers(workers, timeout=120)
        known = client.scheduler_info()["workers"]
        yield address, {at: named[int(worker["name"][1:])] for at, worker in known.items()}
