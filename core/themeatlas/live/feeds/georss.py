"""One address that always shows the latest posts: GeoRSS, Atom, or any other readable file."""

from dataclasses import dataclass, field
from typing import Any

from themeatlas.ingest.chunks import Chunk
from themeatlas.ingest.roles import roles_named
from themeatlas.live.feeds.feed import Arrival, in_pieces
from themeatlas.live.feeds.ids import by_turn, digest, identified, nothing
from themeatlas.live.feeds.web import Server

_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_ENDS = 5
"""Posts remembered from each end of an answer, to see whether the next one follows on."""
_GAP = (
    "None of the posts that this feed last showed is still in it, so some may have come and gone "
    "unread."
)


@dataclass(frozen=True)
class GeoRss:
    server: Server
    key: str
    name: str
    every: float
    token: str = field(default="", repr=False)

    def poll(self, position: Any) -> Arrival:
        state = position or {"conditions": {}, "ends": [], "content": "", "pieces": 0}
        answer = self.server.ask(headers=state["conditions"], token=self.token)
        if answer.status == 304:
            return Arrival(nothing(), state)
        content = digest(self.server.checked(answer).content)
        chunk = self.server.cells(answer.content)
        if not answer.content.strip() or _is_excuse(chunk):
            raise self.server.garbled()
        # Ids in a table may only count its rows.
        chunk = identified(chunk, by_turn(self.key), "" if chunk.dialect else self.key)
        pieces = list(in_pieces(chunk))
        done = state["pieces"] if content == state["content"] else 0
        if done + 1 < len(pieces):
            state = state | {"conditions": {}, "content": content, "pieces": done + 1}
            return Arrival(pieces[done], state, more=True)

        ids, headers = chunk.table["id"].to_pylist(), answer.headers
        gap = ids and len(state["ends"]) == 2 * _ENDS and set(state["ends"]).isdisjoint(ids)
        state = {
            "conditions": {ask: headers[has] for has, ask in _CONDITIONS.items() if has in headers},
            "ends": list(dict.fromkeys(ids[:_ENDS] + ids[-_ENDS:])),
            "content": content,
            "pieces": len(pieces),
        }
        fresh = pieces[done] if done < len(pieces) else nothing()
        return Arrival(fresh, state, trouble=_GAP if gap else "")


def _is_excuse(chunk: Chunk) -> bool:
    """Whether it is a line of plain text or a notice of an error, sent as if all were well."""
    if chunk.dialect:
        return not len(chunk.table) and "text" not in roles_named(chunk.dialect.header)
    return len(chunk.table) == 1 and any(
        name.startswith("error") for name in chunk.table.column_names
    )
