"""What users have chosen to keep, in one versioned SQLite file."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from themeatlas.base.cache import home
from themeatlas.base.errors import AtlasError
from themeatlas.base.plain import from_json, to_json
from themeatlas.pipeline.edits import Edit

Records = Iterable[tuple[str, str, Any]]
"""Each is a kind, a key and a JSON value. None removes what the key held."""

_MIGRATIONS = [
    "CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE edits (id INTEGER PRIMARY KEY, file TEXT NOT NULL, edit TEXT NOT NULL)",
    """
    ALTER TABLE edits RENAME COLUMN file TO project;
    ALTER TABLE edits ADD COLUMN person TEXT NOT NULL DEFAULT '';
    CREATE TABLE projects (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, posts INTEGER NOT NULL, setup TEXT NOT NULL,
        topics TEXT NOT NULL, saved REAL NOT NULL, revision INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE records (
        project TEXT, kind TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (project, kind, key));
    CREATE TABLE fits (project TEXT, recipe TEXT, fit TEXT NOT NULL, PRIMARY KEY (project, recipe));
    CREATE TABLE views (link TEXT PRIMARY KEY, project TEXT NOT NULL, view TEXT NOT NULL)
    """,
    "CREATE TABLE batches (project TEXT, file TEXT, PRIMARY KEY (project, file))",
]
"""Script n takes a store from version n to the next. Released ones never change."""


@contextmanager
def opened() -> Iterator[sqlite3.Connection]:
    """The store, up to date, inside one transaction."""
    path = home() / "workspace.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=10)) as store, store:
            store.execute("PRAGMA secure_delete = ON")  # or deleted notes would stay in free pages
            if _version(store) != len(_MIGRATIONS):
                _migrate(store)
            yield store
    except sqlite3.Error as error:
        raise AtlasError(f"{path} cannot be used: {error}.") from None


def rows(query: str, *values: object) -> list[tuple]:
    with opened() as store:
        return store.execute(query, values).fetchall()


def preference(name: str, default: Any) -> Any:
    found = rows("SELECT value FROM preferences WHERE name = ?", name)
    return json.loads(found[0][0]) if found else default


def remember(name: str, value: Any) -> None:
    rows("REPLACE INTO preferences VALUES (?, ?)", name, json.dumps(value))


def revision(project: str) -> int:
    """A number that rises with each edit, record and renaming."""
    return sum(number for (number,) in rows("SELECT revision FROM projects WHERE id = ?", project))


@contextmanager
def changing(project: str) -> Iterator[sqlite3.Connection]:
    """One transaction, for a change that everyone in the project should see."""
    with opened() as store:
        yield store
        store.execute(
            "UPDATE projects SET revision = revision + 1, saved = strftime('%s') WHERE id = ?",
            (project,),
        )


def change(project: str, statement: str, *values: object) -> None:
    with changing(project) as store:
        store.execute(statement, values)


def edits(project: str) -> list[Edit]:
    """The edits made to a project's topics, oldest first."""
    return [edit for _, edit in signed_edits(project)]


def signed_edits(project: str) -> list[tuple[str, Edit]]:
    """Each edit with the person who made it; "" if that is not known."""
    found = rows("SELECT person, edit FROM edits WHERE project = ? ORDER BY id", project)
    return [(person, from_json(Edit, edit)) for person, edit in found]


def add_edit(project: str, edit: Edit, person: str = "") -> None:
    statement = "INSERT INTO edits (project, edit, person) VALUES (?, ?, ?)"
    change(project, statement, project, to_json(edit), person)


def undo_edit(project: str, person: str = "") -> None:
    """Take back the last edit that is not someone else's."""
    last = "SELECT max(id) FROM edits WHERE project = ? AND person IN (?, '')"
    change(project, f"DELETE FROM edits WHERE id = ({last})", project, person)


def remove_edit(project: str, unwanted: Edit) -> None:
    """Take back one edit, whoever made it."""
    found = rows("SELECT id, edit FROM edits WHERE project = ? ORDER BY id", project)
    for row in [row for row in found if from_json(Edit, row[1]) == unwanted][-1:]:
        change(project, "DELETE FROM edits WHERE (id, edit) = (?, ?)", *row)


def records(project: str, kind: str) -> dict[str, Any]:
    query = "SELECT key, value FROM records WHERE project = ? AND kind = ? ORDER BY key"
    return {key: json.loads(value) for key, value in rows(query, project, kind)}


def record(project: str, kind: str, key: str, value: Any) -> None:
    with changing(project) as store:
        add_records(store, project, [(kind, key, value)])


def note(project: str, records: Records) -> None:
    """Keep records, all or none, that are not worth redrawing everyone's page for."""
    with opened() as store:
        if store.execute("SELECT 1 FROM projects WHERE id = ?", (project,)).fetchone():
            add_records(store, project, records)


def add_records(store: sqlite3.Connection, project: str, records: Records) -> None:
    for kind, key, value in records:
        at = project, kind, key
        if value is None:
            store.execute("DELETE FROM records WHERE (project, kind, key) = (?, ?, ?)", at)
        else:
            store.execute("REPLACE INTO records VALUES (?, ?, ?, ?)", (*at, json.dumps(value)))


def _version(store: sqlite3.Connection) -> int:
    return store.execute("PRAGMA user_version").fetchone()[0]


def _migrate(store: sqlite3.Connection) -> None:
    store.execute("BEGIN IMMEDIATE")  # another process may be migrating too
    if _version(store) > len(_MIGRATIONS):
        raise AtlasError("The workspace was written by a newer Theme Atlas. Upgrade to open it.")
    for script in _MIGRATIONS[_version(store) :]:
        for statement in script.split(";"):  # `executescript` would end the transaction
            store.execute(statement)
    store.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
