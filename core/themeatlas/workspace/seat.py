"""One person's place in a project: what they read of it, and what they write to it."""

import secrets
from collections.abc import Callable
from typing import Any

from themeatlas.base.errors import EXPECTED, explained
from themeatlas.pipeline.alerts import Alert
from themeatlas.workspace import alerting, projects, store
from themeatlas.workspace.keeper import Keeper


class Seat:
    """Until there is a `keeper` there is no project, so nothing is found and nothing is kept."""

    def __init__(self, person: str) -> None:
        self.id = secrets.token_hex(8)
        self.person = person
        """Undo leaves other people's edits alone."""
        self.keeper: Keeper | None = None
        self.notice = ""
        """Something to tell the user once."""

    @property
    def project(self) -> projects.Project | None:
        return projects.get(self.keeper.project) if self.keeper else None

    @property
    def saved(self) -> bool:
        """Whether all that is on show would outlast a crash."""
        return bool(self.keeper and self.keeper.saved)

    @property
    def is_live(self) -> bool:
        """Whether posts arrive in the project, or ever have."""
        return bool(self.keeper and alerting.is_live(self.keeper.project))

    @property
    def can_undo(self) -> bool:
        signed = store.signed_edits(self.keeper.project) if self.keeper else []
        return any(person in ("", self._signature) for person, _ in signed)

    def news(self) -> object:
        """A value that changes when anyone changes the project."""
        keeper = self.keeper
        return keeper and (store.revision(keeper.project), keeper.deleted)

    def records(self, kind: str) -> dict[str, Any]:
        """What users have kept about these posts, such as marks or lists of terms, by key."""
        return store.records(self.keeper.project, kind) if self.keeper else {}

    def record(self, kind: str, key: str, value: Any) -> None:
        """Keep a JSON value, or forget it if it is None."""
        self._write(store.record, kind, key, value)

    def rename(self, name: str) -> None:
        self._write(projects.rename, name)

    def acknowledge(self, alert: Alert, note: str | None) -> None:
        self._write(alerting.acknowledge, alert, note)

    def watch_for(self, terms: tuple[str, ...]) -> None:
        self._write(alerting.watch_for, terms)

    @property
    def _signature(self) -> str:
        return self.person or self.id

    def _write(self, write: Callable[..., None], *what: object) -> None:
        """A change that cannot be saved is not made, and the user is told."""
        try:
            if self.keeper and not self.keeper.deleted:
                write(self.keeper.project, *what)
        except EXPECTED as error:
            self.notice = f"That change was not saved. {explained(error)}"
