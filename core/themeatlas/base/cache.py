"""Stage results on disk, keyed by their inputs. Arrays and JSON only: never a pickle."""

import hashlib
import json
import os
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar, get_origin, get_type_hints

import numpy as np
import platformdirs
import pyarrow as pa
import xxhash

from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import side_by_side
from themeatlas.base.mapped import free_memory, mapped, mapped_column, write_array

T = TypeVar("T")

MAX_BYTES = 10 * 2**30
IN_USE_SECONDS = 3600
"""An entry touched this recently may be open somewhere, and is never evicted."""

WORKSPACE: ContextVar[str] = ContextVar("workspace", default="")
"""On a cluster's worker, the workspace of whoever sent the task."""

_STAGES = 3
"""The cache may always hold this many times its largest entry in use: posts and their results."""
_REMEMBERED_BYTES = 2**24
_WORTH_A_THREAD = 2**24
_ABANDONED_SECONDS = 86_400
_FAMILY = 16
_DIGEST = re.compile(r"'([0-9a-f]{32}|[0-9a-f]{48})'")
_KEY = re.compile(r"-([0-9a-f]{48})\b")


def home() -> Path:
    """The workspace folder. It holds people's posts, so only its owner may open it."""
    named = WORKSPACE.get() or os.environ.get("THEMEATLAS_HOME")
    folder = Path(named or platformdirs.user_data_dir("themeatlas")).expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def digest(*inputs: object) -> str:
    """A key for inputs whose `repr` says everything about them, and for this very code.

    It starts as the first digest among the inputs does. So all that derives from one file is one
    family, which can be pinned or forgotten with no list of stages to keep up.
    """
    spelled = ascii(inputs)
    parent = _DIGEST.search(spelled)
    family = parent[1][:_FAMILY] if parent else ""
    return family + xxhash.xxh3_128_hexdigest((code_digest() + spelled).encode())


def file_digest(path: Path) -> str:
    """Of a file's bytes, the same in every release. A project's copies are filed under theirs."""
    if path.parent.parent.parent == home() / "projects":
        return path.parent.name
    try:
        status = path.stat()
        # Within one tick of the file system's clock, a change might not show in the times.
        if status.st_size < _REMEMBERED_BYTES or time.time() - status.st_ctime < 5:
            return _hashed(path)
        return _hashed_once(path, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    except OSError as error:
        raise AtlasError(f"Cannot open {path}: {error.strerror}.") from None


def _hashed(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


@lru_cache(maxsize=10_000)
def _hashed_once(path: Path, *version: int) -> str:
    """A project and then its import each ask for the digests of the same large files."""
    return _hashed(path)


def entry(stage: str, key: str, fill: Callable[[Path], object]) -> Path:
    """The folder of a stage's result. If it is missing, `fill` writes it: whole or not at all."""
    root = home() / "cache"
    folder = root / f"{stage}-{key}"
    if not folder.exists():
        root.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root, prefix=f"partial-{key}-") as partial:
            draft = Path(partial, "entry")
            draft.mkdir()
            fill(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # otherwise another job wrote the same result first
                    raise
        free_memory()
    os.utime(folder)
    return folder


def open_entry(stage: str, key: str) -> Path:
    """Where to keep a result that is built of `whole_file`s, so that its building can resume."""
    folder = home() / "cache" / f"{stage}-{key}"
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    with suppress(FileNotFoundError):
        os.utime(folder)
    return folder


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft that becomes `path` once it is written. Jobs may write the same file at once."""
    draft = path.with_name(f"partial-{secrets.token_hex(8)}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for the moment, which a cluster's workers can see."""
    (root := home() / "scratch").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def cached(stage: str, key: str, kind: type[T], compute: Callable[[], T]) -> T:
    """A dataclass computed once for its key. Its arrays come back mapped from disk, read-only."""
    return load(kind, entry(stage, key, lambda folder: save(compute(), folder)))


def save(result: Any, folder: Path) -> None:
    """Write a dataclass of arrays, Arrow arrays, dataclasses and JSON values."""
    plain, arrays = {}, []
    for field in fields(result):
        value, path = getattr(result, field.name), folder / field.name
        if isinstance(value, np.ndarray):
            arrays.append((value, path.with_suffix(".npy")))
        elif isinstance(value, pa.Array):
            batch = pa.record_batch({field.name: value})
            with pa.ipc.new_file(str(path), batch.schema) as writer:
                writer.write(batch)
        elif is_dataclass(value):
            path.mkdir()
            save(value, path)
        else:
            plain[field.name] = value
    large = sum(array.nbytes >= _WORTH_A_THREAD for array, _ in arrays) > 1
    list((side_by_side if large else map)(lambda task: write_array(*task), arrays))
    (folder / "fields.json").write_text(json.dumps(plain))


def load(kind: type[T], folder: Path) -> T:
    """Read what `save` wrote."""
    values = json.loads((folder / "fields.json").read_text())
    for name, hint in get_type_hints(kind).items():
        path = folder / name
        if hint is np.ndarray:
            values[name] = mapped(path.with_suffix(".npy"))
        elif hint is pa.Array:
            values[name] = mapped_column(path)
        elif isinstance(hint, type) and is_dataclass(hint):
            values[name] = load(hint, path)
        elif get_origin(hint) is tuple:
            values[name] = tuple(values[name])
    return kind(**values)


def trim(max_bytes: int | None = None) -> None:
    """Evict the entries used longest ago until the cache fits. Pinned ones go last."""
    entries, pinned = [], {pin.name for pin in _pins("*")}
    for folder in (home() / "cache").glob("*"):
        with suppress(FileNotFoundError):  # another job is renaming or evicting it
            size = sum(file.stat().st_size for file in folder.rglob("*"))
            entries.append((_family(folder) in pinned, folder.stat().st_mtime, size, folder))
    for folder in (home() / "scratch").glob("*"):
        with suppress(OSError):  # left by a process that was killed
            if folder.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(folder)
    recent = time.time() - IN_USE_SECONDS
    if max_bytes is None:
        largest = max((size for _, used, size, _ in entries if used >= recent), default=0)
        max_bytes = max(MAX_BYTES, _STAGES * largest)
    excess = sum(size for _, _, size, _ in entries) - max_bytes
    for _, used, size, folder in sorted(entries):
        if excess > 0 and used < recent:
            with suppress(OSError):
                _evict(folder)
            excess -= size


def drop_unused(head: str, seconds: float) -> None:
    """Evict the entries in a digest's family that have not been used for so long."""
    for folder in list((home() / "cache").glob(f"*-{head[:_FAMILY]}*")):
        with suppress(OSError):  # another job is evicting it, or Windows has it mapped
            if (
                not folder.name.startswith("partial")
                and time.time() - folder.stat().st_mtime > seconds
            ):
                _evict(folder)


def pin(owner: str, digests: Iterable[str]) -> None:
    """Claim the families of these digests."""
    folder = home() / "pins" / owner
    folder.mkdir(parents=True, exist_ok=True)
    for each in digests:
        (folder / each[:_FAMILY]).touch()


def forget(owner: str, loose: tuple[str, ...] = ()) -> None:
    """Remove all that this owner alone has pinned, and what nobody has of the `loose` stages.

    Entries of no family go too: earlier releases wrote them, and they may hold the same posts.
    """
    shared = {pin.name for pin in _pins("*") if pin.parent.name != owner}
    own = {pin.name for pin in _pins(owner)} | {""}
    for folder in list((home() / "cache").glob("*")):
        family, stage = _family(folder), folder.name.partition("-")[0]
        if family not in shared and (family in own or stage in loose):
            with suppress(FileNotFoundError):  # another job is evicting it
                _evict(folder)
    with suppress(FileNotFoundError):
        shutil.rmtree(home() / "pins" / owner)


def _pins(owner: str) -> list[Path]:
    return list((home() / "pins").glob(f"{owner}/*"))


def _family(folder: Path) -> str:
    key = _KEY.search(folder.name)
    return key[1][:_FAMILY] if key else ""


def _evict(folder: Path) -> None:
    """Renamed first, so that a half-deleted entry is never taken for a whole one."""
    if not folder.name.startswith("evicted-"):
        folder = folder.rename(folder.with_name(f"evicted-{folder.name}-{time.time_ns()}"))
    shutil.rmtree(folder)


@cache
def code_digest() -> str:
    package = Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.rglob("*.txt"), *package.rglob("*.toml")])
    return xxhash.xxh3_128_hexdigest(b"".join(file.read_bytes() for file in files))
