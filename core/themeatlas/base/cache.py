"""Stage results on disk, keyed by their inputs. Arrays and JSON only: never a pickle."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_origin, get_type_hints

import numpy as np
import platformdirs
import pyarrow as pa
import xxhash

T = TypeVar("T")

MAX_BYTES = 10 * 2**30
IN_USE_SECONDS = 3600
"""An entry touched this recently may be open somewhere, and is never evicted."""


def home() -> Path:
    """The workspace folder. It holds people's posts, so only its owner may open it."""
    folder = Path(os.environ.get("THEMEATLAS_HOME") or platformdirs.user_data_dir("themeatlas"))
    folder = folder.expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def digest(*inputs: object) -> str:
    """A key for inputs whose `repr` says everything about them, and for this very code."""
    return xxhash.xxh3_128_hexdigest(ascii((_code_digest(), inputs)).encode())


def entry(stage: str, key: str, fill: Callable[[Path], object]) -> Path:
    """The folder of a stage's result. If it is missing, `fill` writes it: whole or not at all."""
    root = home() / "cache"
    folder = root / f"{stage}-{key}"
    if not folder.exists():
        root.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root, prefix="partial-") as scratch:
            draft = Path(scratch, "entry")
            draft.mkdir()
            fill(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # otherwise another job wrote the same result first
                    raise
        pa.default_memory_pool().release_unused()  # or it would add to the next stage's peak
    os.utime(folder)
    return folder


def cached(stage: str, key: str, kind: type[T], compute: Callable[[], T]) -> T:
    """A dataclass computed once for its key. Its arrays come back mapped from disk, read-only."""
    return load(kind, entry(stage, key, lambda folder: save(compute(), folder)))


def save(result: Any, folder: Path) -> None:
    """Write a dataclass of arrays, Arrow arrays, dataclasses and JSON values."""
    plain = {}
    for field in fields(result):
        value, path = getattr(result, field.name), folder / field.name
        if isinstance(value, np.ndarray):
            np.save(path, value, allow_pickle=False)
        elif isinstance(value, pa.Array):
            batch = pa.record_batch({field.name: value})
            with pa.ipc.new_file(str(path), batch.schema) as writer:
                writer.write(batch)
        elif is_dataclass(value):
            path.mkdir()
            save(value, path)
        else:
            plain[field.name] = value
    (folder / "fields.json").write_text(json.dumps(plain))


def load(kind: type[T], folder: Path) -> T:
    """Read what `save` wrote."""
    values = json.loads((folder / "fields.json").read_text())
    for name, hint in get_type_hints(kind).items():
        path = folder / name
        if hint is np.ndarray:
            values[name] = np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="r"))
        elif hint is pa.Array:
            values[name] = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)[0]
        elif isinstance(hint, type) and is_dataclass(hint):
            values[name] = load(hint, path)
        elif get_origin(hint) is tuple:
            values[name] = tuple(values[name])
    return kind(**values)


def trim(max_bytes: int = MAX_BYTES) -> None:
    """Evict the entries used longest ago until the cache fits."""
    entries = []
    for folder in (home() / "cache").glob("*"):
        with suppress(FileNotFoundError):  # another job is renaming or evicting it
            size = sum(file.stat().st_size for file in folder.rglob("*"))
            entries.append((folder.stat().st_mtime, size, folder))
    excess = sum(size for _, size, _ in entries) - max_bytes
    for used, size, folder in sorted(entries):
        if excess > 0 and used < time.time() - IN_USE_SECONDS:
            # Renamed first, so that a half-deleted entry is never taken for a whole one.
            with suppress(OSError):
                shutil.rmtree(folder.rename(folder.with_name(f"evicted-{folder.name}")))
            excess -= size


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.rglob("*.txt"), *package.rglob("*.toml")])
    return xxhash.xxh3_128_hexdigest(b"".join(file.read_bytes() for file in files))
