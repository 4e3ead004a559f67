"""A city's service requests: wiki.open311.org/GeoReport_v2, and its extension for paging."""

from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow.compute as pc

from themeatlas.ingest.chunks import Chunk, with_columns
from themeatlas.live.feeds.ids import digest
from themeatlas.live.feeds.rounds import OVERLAP, Page
from themeatlas.live.feeds.web import Server, iso

_MAX_SPAN = 89 * 86_400
"""The standard allows 90 days."""
_PAGE = 100
_LEAST_LIMIT = 50


@dataclass
class Open311:
    """The standard cuts an answer off at 1,000 requests, in no stated order and with no sign.

    Many servers cut it off sooner and take a page number. From one that ignores the number, a
    span that may have been cut off is asked for again in halves.
    """

    server: Server
    issuer: str
    filters: list[tuple[str, str]]
    key: str = field(default="", repr=False)

    def page(self, since: float, at: Any, known: str) -> Page:
        if at is None:  # past the present, in case our clock is slow
            first, last = int(since), int(self.server.clock()) + OVERLAP
            starts = range(first, last, _MAX_SPAN)
            at = _beginning([[start, min(start + _MAX_SPAN, last)] for start in starts])
        (start, end), *later = at["spans"]
        chunk = self._requests(start, end, at["page"])
        ids = with_columns(chunk.table, ["id"])["id"]
        count, seen, trouble = len(ids), digest(*sorted(ids.to_pylist())), ""
        if count and seen != at["seen"]:
            return Page(_numbered(chunk), at | {"page": at["page"] + 1, "seen": seen})
        if count and (count % 5 == 0 or count > 1000):  # limits are round numbers
            if end - start > 2:
                # The halves overlap, as servers differ on whether a span includes its ends.
                middle = (start + end) // 2
                later = [[start, middle + 1], [middle, end], *later]
            elif count >= _LEAST_LIMIT:
                trouble = f"{self.server.host} may hold more of {iso(start)} than it hands out."
        return Page(_numbered(chunk), _beginning(later) if later else None, trouble)

    def _requests(self, start: int, end: int, page: int) -> Chunk:
        query = {"start_date": iso(start), "end_date": iso(end), "api_key": self.key or None}
        asked = [*self.filters, *query.items(), ("page", page), ("page_size", _PAGE)]
        answer = self.server.checked(self.server.ask("", asked, secret=bool(self.key)))
        chunk = self.server.cells(answer.content)
        names = {"id", "service_code", "token"}.intersection(chunk.table.column_names)
        if chunk.dialect or not answer.content.strip() or (len(chunk.table) and not names):
            raise self.server.garbled()
        return chunk


def _beginning(spans: list[list[int]]) -> dict[str, Any]:
    return {"spans": spans, "page": 1, "seen": ""}


def _numbered(chunk: Chunk) -> Chunk:
    """A request that has no id yet is still being entered, and comes again once it has one."""
    ready = pc.not_equal(with_columns(chunk.table, ["id"])["id"], "").to_numpy()
    return replace(chunk, table=chunk.table.filter(ready), rows=chunk.rows[ready])
