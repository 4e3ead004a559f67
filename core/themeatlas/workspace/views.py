"""Links. A link names a view, which never changes: a project, a setup and what was picked in it."""

import json
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import xxhash

from themeatlas.base.cache import code_digest
from themeatlas.base.plain import from_plain, to_json
from themeatlas.figures.charts import Spot
from themeatlas.lab.experiments import Experiment
from themeatlas.workspace import store
from themeatlas.workspace.setups import Setup

_KINDS: dict[str, type] = {
    kind.__name__: kind
    for kind in (bool, int, float, str, list, tuple, dict, date, Spot, Experiment)
}
"""What a choice must be for a link to hold it."""


@dataclass(frozen=True)
class View:
    project: str
    setup: Setup
    choices: dict[str, Any]


def link_to(view: View, known: str = "") -> str:
    """The link to a view, which is saved unless it is the `known` one."""
    picks = {
        name: pick.item() if isinstance(pick, np.generic) else pick
        for name, pick in view.choices.items()
    }
    choices = {name: (type(pick).__name__, pick) for name, pick in picks.items() if _is_plain(pick)}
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
    project, saved = found[0][0], json.loads(found[0][1])
    choices: dict[str, Any] = {
        name: from_plain(_KINDS[kind], pick) for name, (kind, pick) in saved["choices"].items()
    }
    if saved["code"] != code_digest():
        choices.pop("spot", None)  # other code may number places and periods otherwise
    return View(project, Setup.read(project, saved["setup"]), choices)


def _is_plain(pick: Any) -> bool:
    """Whether it would come back from JSON as it is."""
    if isinstance(pick, list | tuple | dict):
        parts = pick.values() if isinstance(pick, dict) else pick
        if not all(isinstance(part, str | int | float | np.generic | None) for part in parts):
            return False
    return type(pick) in _KINDS.values()
