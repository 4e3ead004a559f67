"""What the benchmarks share: scratch space, corpora, clocks and printing."""

import os
import resource
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, process_time
from typing import TypeVar

T = TypeVar("T")
HERE = Path(__file__).parent
THEMEATLAS = Path(sys.executable).with_name("themeatlas")


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: int
    output: str


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder that is also the workspace, so that the cache starts empty."""
    before = os.environ.copy()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["THEMEATLAS_HOME"] = folder
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(before)


def planted_corpus(folder: Path, posts: int, seed: int, *options: str) -> Path:
    path = folder / f"planted-{posts}-{seed}.csv"
    run(sys.executable, HERE / "make_corpus.py", posts, path, "--seed", seed, *options)
    return path


def run(*command: object) -> Run:
    """A whole process, from start to exit."""
    start = perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        output = process.stdout.read()  # type: ignore[union-attr]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return Run(perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_mb(usage), output)


def peak_mb(usage: resource.struct_rusage | None = None) -> int:
    """Of this process so far, unless another's usage is given."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss // unit


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least of several runs, summed over all threads."""
    return min(timeit.repeat(work, timer=process_time, repeat=repeats, number=1))


def print_row(**figures: object) -> None:
    cells = (
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in figures.items()
    )
    print(*cells, sep="  ", flush=True)
