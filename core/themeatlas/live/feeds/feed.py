"""What every feed gives: the rows that are new since a position, and the position after them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.chunks import Chunk

MAX_ROWS = 20_000
"""In one arrival. A longer backlog comes in pieces."""


@dataclass(frozen=True)
class Arrival:
    chunk: Chunk
    """Text cells, perhaps none. The first column, `id`, is the same whenever a post comes again."""
    position: Any
    """JSON, to store in one transaction with the rows and hand to the next poll."""
    more: bool = False
    """Whether to poll again at once."""
    trouble: str = ""
    """What was skipped, for users to read."""


class FeedDown(AtlasError):
    """Nothing can be read for now. The message holds no secret, and the position still stands."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """The seconds that the service asks us to wait."""


class Feed(Protocol):
    """Holds nothing that a restart would lose: all that it has read is told by the position."""

    @property
    def key(self) -> str:
        """Its identity across restarts, with no secret in it."""

    @property
    def name(self) -> str:
        """Short, and safe to show."""

    @property
    def every(self) -> float:
        """Seconds between polls."""

    def poll(self, position: Any) -> Arrival:
        """What came after `position`, which is None the first time."""


def in_pieces(chunk: Chunk) -> Iterator[Chunk]:
    """At least one. The first has all the rows that were set aside."""
    for start in range(0, max(len(chunk.table), 1), MAX_ROWS):
        table, rows = chunk.table.slice(start, MAX_ROWS), chunk.rows[start : start + MAX_ROWS]
        yield replace(chunk, table=table, rows=rows, aside=() if start else chunk.aside)
