"""Projects: a copy of some posts, with all that people have done to them."""

import json
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.plain import from_json, to_json
from themeatlas.base.source import Source
from themeatlas.ingest.arrivals import FILE_NAME
from themeatlas.pipeline.resuming import SavedFit
from themeatlas.workspace import copies, store
from themeatlas.workspace.copies import Files
from themeatlas.workspace.setups import Setup
from themeatlas.workspace.store import Records

MAX_NAME = 80
SHORT_ID = 8
DELETED = "The project has been deleted."


@dataclass(frozen=True)
class Project:
    id: str
    name: str
    posts: int
    topics: tuple[str, ...]
    """The names that were last on show, most notable first."""
    saved: datetime
    spelled: dict[str, Any]

    @property
    def setup(self) -> Setup:
        """How it was last left."""
        return Setup.read(self.id, self.spelled)


def listed() -> list[Project]:
    """Every project, the latest changed first."""
    return _projects("ORDER BY saved DESC")


def get(project: str) -> Project | None:
    return next(iter(_projects("WHERE id = ?", project)), None)


def find(wanted: str) -> Project:
    """The project with this name, or whose id starts so."""
    known = listed()
    found = [each for each in known if each.name == wanted] or [
        each for each in known if len(wanted) >= SHORT_ID and each.id.startswith(wanted)
    ]
    if not found:
        raise AtlasError(f"There is no project called '{wanted}'. See: themeatlas projects list")
    if len(found) > 1:
        ids = ", ".join(each.id[:SHORT_ID] for each in found)
        raise AtlasError(f"Several projects are called '{wanted}'. Use one of their ids: {ids}.")
    return found[0]


def rename(project: str, name: str) -> None:
    if not (name := tidy_name(name)):
        raise AtlasError("A project needs a name.")
    store.change(project, "UPDATE projects SET name = ? WHERE id = ?", name, project)


def delete(project: str) -> None:
    """Remove every copy of its posts from the workspace, and all that was saved about them."""
    forget_results(project)  # first, as on a full disk the rest needs the room
    with copies.writing(project), store.opened() as opened:  # unlisted, its folder is removed
        for table in ("edits", "records", "fits", "views", "batches"):
            opened.execute(f"DELETE FROM {table} WHERE project = ?", (project,))
        opened.execute("DELETE FROM projects WHERE id = ?", (project,))


def forget_results(project: str) -> None:
    # A workbook inside an archive is cached under its own bytes, which no project has pinned.
    cache.forget(project, loose=("sheets",))


def keep(project: str, name: str, files: Files, posts: int, records: Records = ()) -> Source:
    """Make sure that the project exists and holds these files. Gives the source on its copies."""
    with copies.writing(project):
        cache.pin(project, files.digests.values())
        kept = {path: copies.copy(project, path, digest) for path, digest in files.digests.items()}
        source = copies.relocated(files.source, kept)
        with store.opened() as opened:
            add(opened, project, name, posts, Setup(source).spelled())
            store.add_records(opened, project, records)
    return source


def append(project: str, batch: pa.Table, records: Records = ()) -> None:
    """Add later posts, and `records` of how far their feed has been read: both or neither."""
    pq.write_table(batch, content := BytesIO())
    digest = xxhash.xxh3_128_hexdigest(content.getbuffer())
    with copies.writing(project):
        if not get(project):
            raise AtlasError(DELETED)
        file = copies.folder(project) / digest / FILE_NAME
        if not file.exists():
            copies.put(project, digest, FILE_NAME, BytesIO(content.getvalue()))
        with store.opened() as opened:
            listed = opened.execute(
                "INSERT OR IGNORE INTO batches VALUES (?, ?)", (project, copies.inside(file))
            )
            opened.execute(
                "UPDATE projects SET posts = posts + ?, saved = ? WHERE id = ?",
                (len(batch) * listed.rowcount, time.time(), project),
            )
            store.add_records(opened, project, records)


def batches(project: str) -> tuple[Path, ...]:
    """The files that have been appended, in order."""
    found = store.rows("SELECT file FROM batches WHERE project = ? ORDER BY rowid", project)
    folder = copies.folder(project)
    return tuple(folder / file for (file,) in found)


def batch_count(project: str) -> int:
    return store.rows("SELECT count(*) FROM batches WHERE project = ?", project)[0][0]


def add(
    opened: Connection,
    project: str,
    name: str,
    posts: int,
    spelled: dict[str, Any],
    topics: Iterable[str] = (),
) -> None:
    """List a project, unless it is listed."""
    opened.execute(
        "INSERT OR IGNORE INTO projects (id, name, posts, setup, topics, saved)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (project, tidy_name(name), posts, to_json(spelled), to_json(list(topics)), time.time()),
    )


def save_fit(project: str, recipe: str, fit: SavedFit) -> None:
    """Keep a fit, beside those made from other settings."""
    statement = "REPLACE INTO fits SELECT id, ?, ? FROM projects WHERE id = ? RETURNING 1"
    if not store.rows(statement, recipe, to_json(fit), project):
        raise AtlasError(DELETED)


def leave_at(project: str, setup: Setup, names: list[str]) -> None:
    """Open the project on this setup from now on."""
    statement = "UPDATE projects SET setup = ?, topics = ?, saved = ? WHERE id = ?"
    store.rows(statement, to_json(setup.spelled()), to_json(names), time.time(), project)


def drop_fit(project: str, recipe: str) -> None:
    store.rows("DELETE FROM fits WHERE (project, recipe) = (?, ?)", project, recipe)


def saved_fit(project: str, recipe: str) -> SavedFit | None:
    found = store.rows("SELECT fit FROM fits WHERE (project, recipe) = (?, ?)", project, recipe)
    return from_json(SavedFit, found[0][0]) if found else None


def tidy_name(name: str) -> str:
    return "".join(filter(str.isprintable, " ".join(name.split())))[:MAX_NAME]


def _projects(clause: str, *values: object) -> list[Project]:
    found = store.rows(
        f"SELECT id, name, posts, topics, saved, setup FROM projects {clause}", *values
    )
    return [
        Project(
            id,
            name,
            posts,
            tuple(json.loads(topics)),
            datetime.fromtimestamp(saved, UTC),
            json.loads(setup),
        )
        for id, name, posts, topics, saved, setup in found
    ]
