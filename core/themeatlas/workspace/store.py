"""What users have chosen to keep, in one versioned SQLite file."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Any

from themeatlas.base.cache import home
from themeatlas.base.errors import AtlasError
from themeatlas.pipeline.edits import Edit, Wording

_MIGRATIONS = [
    "CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE edits (id INTEGER PRIMARY KEY, file TEXT NOT NULL, edit TEXT NOT NULL)",
    "CREATE TABLE records (file TEXT, kind TEXT, key TEXT, value TEXT NOT NULL,"
    " PRIMARY KEY (file, kind, key))",
]
"""Statement n takes a store from version n to the next. Released ones never change."""


@contextmanager
def opened() -> Iterator[sqlite3.Connection]:
    """The store, up to date, inside one transaction."""
    path = home() / "workspace.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=10)) as store, store:
            if _version(store) != len(_MIGRATIONS):
                _migrate(store)
            yield store
    except sqlite3.Error as error:
        raise AtlasError(f"{path} cannot be used: {error}.") from None


def preference(name: str, default: Any) -> Any:
    with opened() as store:
        row = store.execute("SELECT value FROM preferences WHERE name = ?", (name,)).fetchone()
    return json.loads(row[0]) if row else default


def remember(name: str, value: Any) -> None:
    with opened() as store:
        store.execute("REPLACE INTO preferences VALUES (?, ?)", (name, json.dumps(value)))


def edits(file: str) -> list[Edit]:
    """The edits made to a file's topics, oldest first. `file` is the digest of its content."""
    with opened() as store:
        rows = store.execute(
            "SELECT edit FROM edits WHERE file = ? ORDER BY id", (file,)
        ).fetchall()
    saved = [json.loads(row[0]) for row in rows]
    return [
        Edit(**edit | {"topics": [Wording(**topic) for topic in edit["topics"]]}) for edit in saved
    ]


def add_edit(file: str, edit: Edit) -> None:
    with opened() as store:
        store.execute(
            "INSERT INTO edits (file, edit) VALUES (?, ?)", (file, json.dumps(asdict(edit)))
        )


def undo_edit(file: str) -> None:
    with opened() as store:
        store.execute(
            "DELETE FROM edits WHERE id = (SELECT max(id) FROM edits WHERE file = ?)", (file,)
        )


def records(file: str, kind: str) -> dict[str, Any]:
    with opened() as store:
        rows = store.execute(
            "SELECT key, value FROM records WHERE file = ? AND kind = ? ORDER BY key", (file, kind)
        ).fetchall()
    return {key: json.loads(value) for key, value in rows}


def record(file: str, kind: str, key: str, value: Any) -> None:
    with opened() as store:
        store.execute("DELETE FROM records WHERE (file, kind, key) = (?, ?, ?)", (file, kind, key))
        if value is not None:
            row = file, kind, key, json.dumps(value)
            store.execute("INSERT INTO records VALUES (?, ?, ?, ?)", row)


def _version(store: sqlite3.Connection) -> int:
    return store.execute("PRAGMA user_version").fetchone()[0]


def _migrate(store: sqlite3.Connection) -> None:
    store.execute("BEGIN IMMEDIATE")  # another process may be migrating too
    if _version(store) > len(_MIGRATIONS):
        raise AtlasError("The workspace was written by a newer Theme Atlas. Upgrade to open it.")
    for statement in _MIGRATIONS[_version(store) :]:
        store.execute(statement)
    store.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
