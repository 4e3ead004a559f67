"""Links. A link names a view, which never changes: a project, a setup and what was picked in it."""

import json
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import xxhash

from themeatlas.base.cache import code_digest
from themeatlas.base.plain import to_json
from themeatlas.figures.charts import Spot
from themeatlas.lab.experiments import Experiment
from themeatlas.pipeline.query import Query
from themeatlas.workspace import projects, store
from themeatlas.workspace.choices import Choices
from themeatlas.workspace.setups import Setup

MAX_ITEMS = 5_000
"""A link is saved at every click, so it holds no longer list than this."""

_LISTS: dict[str, Any] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "ndarray": partial(np.array, dtype=int),
}
_RECORDS: dict[str, Any] = {kind.__name__: kind for kind in (dict, Spot, Experiment, Query)}
_NUMBERED = "spot", "query"
"""These choices hold numbers of places, periods and posts, which other code may give otherwise."""


@dataclass(frozen=True)
class View:
    project: str
    setup: Setup
    choices: Choices


def as_left(project: str) -> View | None:
    """The view on which a project opens."""
    found = projects.get(project) if project else None
    return View(project, found.setup, {}) if found else None


def link_to(view: View, known: str = "") -> str:
    """The link to a view, which is saved unless it is the `known` one."""
    choices = {}
    for name, pick in view.choices.items():
        with suppress(TypeError):  # the link does without it
            choices[name] = _spelled(pick)
    text = to_json({"code": code_digest(), "setup": view.setup.spelled(), "choices": choices})
    link = xxhash.xxh3_64_hexdigest((view.project + text).encode())
    if link != known:
        statement = "INSERT OR IGNORE INTO views SELECT ?, id, ? FROM projects WHERE id = ?"
        store.rows(statement, link, text, view.project)
    return link


def followed(link: str) -> View | None:
    found = store.rows("SELECT project, view FROM views WHERE link = ?", link)
    if not found:
        return None
    project, saved, choices = found[0][0], json.loads(found[0][1]), {}
    for name, pick in saved["choices"].items():
        if name not in _NUMBERED or saved["code"] == code_digest():
            with suppress(TypeError, LookupError, ValueError):  # another release wrote it
                choices[name] = _read(pick)
    return View(project, Setup.read(project, saved["setup"]), choices)


def _spelled(pick: Any) -> Any:
    """JSON, in which all but a single value is a pair of its kind and its parts."""
    pick = pick.item() if isinstance(pick, np.generic) else pick
    kind = type(pick).__name__
    if isinstance(pick, str | int | float | None):
        return pick
    if kind == "date":
        return kind, pick.isoformat()
    if kind in _LISTS and len(pick) <= MAX_ITEMS and (kind != "ndarray" or pick.dtype.kind == "i"):
        return kind, list(map(_spelled, sorted(pick) if kind == "set" else pick))
    if kind in _RECORDS:
        parts = (
            {f.name: getattr(pick, f.name) for f in fields(pick)} if is_dataclass(pick) else pick
        )
        if all(isinstance(name, str) for name in parts):
            return kind, {name: _spelled(part) for name, part in parts.items()}
    raise TypeError(kind)


def _read(spelled: Any) -> Any:
    if not isinstance(spelled, list):
        return spelled
    kind, parts = spelled
    if kind == "date":
        return date.fromisoformat(parts)
    if kind in _LISTS:
        return _LISTS[kind](list(map(_read, parts)))
    return _RECORDS[kind](**{name: _read(part) for name, part in parts.items()})
