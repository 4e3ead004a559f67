"""A project as one file: a zip of `project.json` and the project's copies of its data."""

import json
import re
import secrets
import shutil
import tempfile
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.plain import from_json, from_plain, to_json
from themeatlas.base.progress import Progress, silent
from themeatlas.pipeline.edits import Edit
from themeatlas.pipeline.resuming import SavedFit
from themeatlas.workspace import copies, projects, store
from themeatlas.workspace.copies import Files
from themeatlas.workspace.projects import Project
from themeatlas.workspace.records import checked
from themeatlas.workspace.setups import Setup

FORMAT = 1
"""Rises when an earlier release would misread a project file, or drop part of it."""
SUFFIX = ".themeatlas"
MAX_CONTENTS_BYTES = 32 * 2**20
MAX_VALUES, MAX_OBJECTS = 400_000, 40_000
"""In `project.json`, where three bytes of wrong text can take kilobytes to refuse."""
MAX_GROWTH = 100
"""Posts pack to about a quarter. A file that unpacks to this many times its size is a trap."""

_CONTENTS = "project.json"
_LATEST_FITS = 4
_NOT_A_PROJECT = "This is not a Theme Atlas project file, or it is damaged. Export it again."
_DAMAGE = (
    BadZipFile,
    zlib.error,
    EOFError,
    OverflowError,
    LookupError,
    ValueError,
    TypeError,
    RuntimeError,
)


@dataclass(frozen=True)
class _Contents:
    format: int
    name: str
    posts: int
    setup: dict[str, Any]
    topics: list[str] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    records: list[tuple[str, str, Any]] = field(default_factory=list)
    """Kind, key and value."""
    fits: list[tuple[str, SavedFit]] = field(default_factory=list)
    """Recipe and fit, oldest first."""
    batches: list[str] = field(default_factory=list)


def export_project(project: Project, target: Path) -> None:
    """Write a project file, whole or not at all."""
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as scratch:
            with (draft := Path(scratch, "project")).open("wb") as file:
                write(project, file)
            draft.replace(target)
    except OSError as error:
        raise AtlasError(f"Cannot write {target}: {error.strerror}.") from None


def import_project(path: Path, progress: Progress = silent) -> Project:
    try:
        file = path.open("rb")
    except OSError as error:
        raise AtlasError(f"Cannot open {path}: {error.strerror}.") from None
    with file:
        return read(file, progress)


def file_name(project: Project) -> str:
    return copies.safe_name(project.name) + SUFFIX


def data_bytes(project: Project) -> int:
    names = _names(project.spelled, _batches(project))
    return sum((copies.folder(project.id) / name).stat().st_size for name in names)


def write(project: Project, file: IO[bytes]) -> None:
    contents = _contents(project)
    if _is_too_much(text := to_json(contents).encode()):
        raise AtlasError("This project has more edits and notes than a project file can hold.")
    for method in (ZIP_DEFLATED, ZIP_STORED):  # very repetitive posts would look like a trap
        file.seek(0)
        file.truncate()
        with ZipFile(file, "w", method, compresslevel=1, strict_timestamps=False) as archive:
            archive.writestr(_CONTENTS, text)
            for name in _names(contents.setup, contents.batches):
                archive.write(copies.folder(project.id) / name, name)
        if not _swells(archive.infolist(), file.tell()):
            return


def read(file: IO[bytes], progress: Progress = silent) -> Project:
    """Add a project file to the workspace. It never replaces a project that is there."""
    try:
        size = file.seek(0, 2)
        with ZipFile(file) as archive:
            _check_sizes(archive.infolist(), size)
            return _unpack(archive, _read_contents(archive), progress)
    except _DAMAGE:
        raise AtlasError(_NOT_A_PROJECT) from None


def _contents(project: Project) -> _Contents:
    records = store.rows("SELECT kind, key, value FROM records WHERE project = ?", project.id)
    query = "SELECT recipe, fit FROM fits WHERE project = ? ORDER BY rowid DESC LIMIT ?"
    fits = store.rows(query, project.id, _LATEST_FITS)
    return _Contents(
        format=FORMAT,
        name=project.name,
        posts=project.posts,
        setup=project.spelled,
        topics=list(project.topics),
        edits=store.edits(project.id),
        records=[(kind, key, json.loads(value)) for kind, key, value in records],
        fits=[(recipe, from_json(SavedFit, fit)) for recipe, fit in reversed(fits)],
        batches=_batches(project),
    )


def _batches(project: Project) -> list[str]:
    return list(map(copies.inside, projects.batches(project.id)))


def _names(spelled: dict[str, Any], batches: list[str]) -> list[str]:
    """A project's files. Each must lie where `copies` would have put it."""
    names = list(dict.fromkeys(copies.paths(spelled["source"]) + batches))
    for name in names:
        parts = re.fullmatch(r"[0-9a-f]{32}/(.+)", name)
        if not parts or parts[1] != copies.safe_name(parts[1]):
            raise AtlasError("This project file names a file outside itself, so it was refused.")
    return names


def _is_too_much(text: bytes) -> bool:
    values, objects = text.count(b",") + text.count(b"["), text.count(b"{")
    return len(text) > MAX_CONTENTS_BYTES or values > MAX_VALUES or objects > MAX_OBJECTS


def _swells(members: list[ZipInfo], size: int) -> bool:
    return sum(member.file_size for member in members) > MAX_GROWTH * size


def _check_sizes(members: list[ZipInfo], size: int) -> None:
    """The sizes that a zip declares are enough: `zipfile` reads no further, for these methods."""
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise AtlasError(_NOT_A_PROJECT)
    if _swells(members, size):
        raise AtlasError(
            f"This file would unpack to over {MAX_GROWTH} times its size, so it was refused."
        )
    if sum(member.file_size for member in members) > shutil.disk_usage(cache.home()).free:
        raise AtlasError("The disk has no room for this project. Free some space.")


def _read_contents(archive: ZipFile) -> _Contents:
    with archive.open(_CONTENTS) as file:
        text = file.read(MAX_CONTENTS_BYTES + 1)
    if _is_too_much(text):
        raise AtlasError("This file holds more edits and notes than any export, so it was refused.")
    contents = json.loads(text)
    if contents["format"] > FORMAT:
        raise AtlasError("This project was written by a newer Theme Atlas. Upgrade to open it.")
    json.dumps(contents, ensure_ascii=False).encode()  # raises at text that no page could show
    found = from_plain(_Contents, contents)
    records = [(kind, key, checked(kind, key, value)) for kind, key, value in found.records]
    return replace(found, records=records)


def _unpack(archive: ZipFile, contents: _Contents, progress: Progress) -> Project:
    names = _names(contents.setup, contents.batches)
    project, name = secrets.token_hex(16), contents.name
    # The id that opening the same file would give, if it is free. `put` checks each digest.
    files = Files.named(Setup.read(project, contents.setup).source)
    if _is_taken(files.identity):
        name = f"{name[: projects.MAX_NAME - 11]} (imported)"
    else:
        project = files.identity
    with copies.writing(project):
        for done, member in enumerate(names):
            progress("Importing the project", done / len(names))
            digest, file = member.split("/")
            with archive.open(member) as content:
                copies.put(project, digest, file, content)
        progress("Importing the project", 1)
        _add(project, name.strip() or "Imported", contents)
        cache.pin(project, (member.split("/")[0] for member in names))
    return projects.find(project)


def _is_taken(project: str) -> bool:
    """Edits and records can be there without their project, if its files could not be copied."""
    return bool(projects.get(project)) or any(
        store.rows(f"SELECT 1 FROM {table} WHERE project = ? LIMIT 1", project)
        for table in ("edits", "records")
    )


def _add(project: str, name: str, contents: _Contents) -> None:
    with store.opened() as opened:
        projects.add(opened, project, name, contents.posts, contents.setup, contents.topics)
        opened.executemany(
            "INSERT INTO edits (project, edit) VALUES (?, ?)",
            [(project, to_json(edit)) for edit in contents.edits],
        )
        store.add_records(opened, project, contents.records)
        opened.executemany(
            "INSERT OR IGNORE INTO batches VALUES (?, ?)",
            [(project, file) for file in contents.batches],
        )
        opened.executemany(
            "REPLACE INTO fits VALUES (?, ?, ?)",
            [(project, recipe, to_json(fit)) for recipe, fit in contents.fits],
        )
