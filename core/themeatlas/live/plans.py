"""What to watch and whom to tell. It comes from the command line or a file, never a browser."""

import os
from dataclasses import dataclass, replace

import pandas as pd

from themeatlas.base.errors import AtlasError
from themeatlas.base.plain import from_json, from_plain, to_json
from themeatlas.base.source import Source, typed_path
from themeatlas.live.delivery import Courier
from themeatlas.live.feeds import Feed, feeds_from
from themeatlas.live.feeds.config import check_names, is_config, read_config
from themeatlas.pipeline.alerts import Alerting

_VARIABLE = "THEMEATLAS_PLAN"
_USUAL_SPEED = 600
_IN_A_FILE = ("project", "notify", "watch", "false_alerts")


@dataclass(frozen=True)
class Plan:
    reading: Source
    """How to read the posts; and the files that come first, if there are `files`."""
    files: bool = False
    live: str = ""
    """A folder, a file, an address or a config file. Without it, the files are replayed."""
    project: str = ""
    notify: tuple[str, ...] = ()
    watch: tuple[str, ...] = ()
    false_alerts: float | None = None
    speed: float = 0.0
    """Of a replay. Zero is as fast as it can go."""
    start: str = ""

    def feeds(self) -> list[Feed]:
        return feeds_from(self.live)

    def checked(self) -> "Plan":
        """Completed, or else refused before any work is done: each part checks itself."""
        if self.live:
            self.feeds()
        plan = self._completed() if is_config(self.live) else self
        rate = Alerting.false_alerts if plan.false_alerts is None else plan.false_alerts
        Alerting(rate, plan.watch)
        Courier(plan.notify)
        plan.moment()
        return plan

    def moment(self) -> pd.Timestamp | None:
        try:
            return pd.Timestamp(self.start) if self.start else None
        except ValueError:
            raise AtlasError(
                f"'{self.start}' is not a time. Write it like 2024-06-08 14:00."
            ) from None

    def _completed(self) -> "Plan":
        """With what its config file says, where the command line says nothing."""
        given = read_config(typed_path(self.live))
        check_names("The config file", given.keys() - {"feed"}, _IN_A_FILE)
        for name in ("notify", "watch"):
            given[name] = [given[name]] if isinstance(given.get(name), str) else given.get(name, [])
        try:
            filed = from_plain(Plan, given | {"reading": self.reading})
        except ValueError:
            raise AtlasError(
                "In the config file, project is a text, notify and watch are lists of texts, and "
                "false_alerts is a number."
            ) from None
        return replace(self, **{n: getattr(self, n) or getattr(filed, n) for n in _IN_A_FILE})

    def hand_to_server(self) -> None:
        os.environ[_VARIABLE] = to_json(replace(self, speed=self.speed or _USUAL_SPEED))


def servers_plan() -> Plan | None:
    return from_json(Plan, os.environ[_VARIABLE]) if _VARIABLE in os.environ else None
