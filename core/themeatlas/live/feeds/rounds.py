"""Following a service that can be asked for a span of time, a page at a time.

A round reads from a little before the last round began up to the present. Where it has got to is
part of the position, so a restart between two pages leaves no gap. Posts can turn up long after
their time, so now and then a round reaches further back.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from themeatlas.ingest.chunks import Chunk
from themeatlas.live.feeds.feed import Arrival
from themeatlas.live.feeds.ids import by_turn, identified
from themeatlas.live.feeds.web import Server

OVERLAP = 300
"""Seconds that every round reads again, at the least."""
_LOOKS_BACK = 6
"""How many times a span of lateness is searched as it passes."""


class Page(NamedTuple):
    chunk: Chunk
    next: Any = None
    """JSON that says where the round goes on, or None at its end."""
    trouble: str = ""
    newest: str = ""
    """The id of the newest post, where ids are in order."""


class Service(Protocol):
    server: Server
    issuer: str
    """Whose ids its posts carry."""

    def page(self, since: float, at: Any, known: str) -> Page:
        """`at` is None to begin a round. `known` is the `newest` of the round before."""


@dataclass(frozen=True)
class Rounds:
    service: Service
    key: str
    name: str
    every: float
    history: float
    """Seconds of the past to begin with."""
    late: float
    """Seconds by which a post may turn up late."""

    def poll(self, position: Any) -> Arrival:
        now = self.service.server.clock()
        state = position or {"first": now - self.history, "began": 0, "looked": 0, "newest": ""}
        current = state.get("round") or self._round(state, now)
        page = self.service.page(current["since"], current["at"], state["newest"])
        current = current | {"at": page.next, "newest": current["newest"] or page.newest}
        if page.next is None:
            state = state | {name: current[name] for name in ("began", "looked", "newest")}
        state = state | {"round": None if page.next is None else current}
        chunk = identified(page.chunk, by_turn(self.key), self.service.issuer)
        return Arrival(chunk, state, page.next is not None, page.trouble)

    def _round(self, state: dict[str, Any], now: float) -> dict[str, Any]:
        since = min(state["began"], now) - max(OVERLAP, self.late / 24)
        looked = state["looked"]
        if abs(now - looked) >= self.late / _LOOKS_BACK:
            since, looked = min(since, looked - self.late), now
        since = max(since, state["first"])
        return {"since": since, "began": now, "looked": looked, "newest": "", "at": None}
