"""A Bluesky search: app.bsky.feed.searchPosts, signed in with an app password."""

import math
from dataclasses import dataclass, field
from typing import Any

from themeatlas.live.feeds.feed import FeedDown
from themeatlas.live.feeds.rounds import Page
from themeatlas.live.feeds.web import Answer, Server, iso, moment

SEARCH = "/xrpc/app.bsky.feed.searchPosts"
_PAGE = 100
_SIGN_IN = "Bluesky's search needs an account: set handle and password_env in a config file."
_SIGN_IN_PAUSE = 900
"""Seconds after a refused password. An account may have as few as 100 tries a day."""


@dataclass
class Bluesky:
    server: Server
    issuer: str
    search: list[tuple[str, str]]
    handle: str = ""
    password: str = field(default="", repr=False)
    _access: str = field(default="", repr=False, init=False)
    _refresh: str = field(default="", repr=False, init=False)

    def page(self, since: float, at: Any, known: str) -> Page:
        """Newest first, by moving `until` back: a cursor need not reach every result."""
        until, cursor = at or (None, None)
        span = [("since", iso(since)), ("until", until and iso(until, "milliseconds"))]
        query = [*self.search, ("sort", "latest"), ("limit", _PAGE), *span, ("cursor", cursor)]
        answer = self._search(query)
        if answer.status == 400 and cursor:  # it may have expired while we were down
            return self.page(since, [until, None], known)
        if answer.status == 400 and answer.field("error") == "BadQueryString":
            raise FeedDown("Bluesky does not understand the search. Correct it.")
        posts = self.server.checked(answer, _SIGN_IN).field("posts")
        if not isinstance(posts, list) or not all(isinstance(post, dict) for post in posts):
            raise self.server.garbled()
        chunk, onward = self.server.cells(posts), answer.field("cursor")
        if not onward and len(posts) < _PAGE:
            return Page(chunk)
        # `until` leaves out its own moment, which further posts may share.
        earlier = round(min(map(_latest_time, posts), default=math.inf) + 0.001, 3)
        if earlier < (until or math.inf):
            return Page(chunk, [earlier, None])
        if onward and onward != cursor:
            return Page(chunk, [until, onward])
        if not posts or not until:
            return Page(chunk)
        crowded = f"Bluesky may hold more posts of {iso(until)} than it hands out."
        return Page(chunk, [until - 0.001, None] if until > since else None, crowded)

    def _search(self, query: list) -> Answer:
        if self.handle and not self._access:
            self._sign_in()
        answer = self.server.ask(SEARCH, query, token=self._access)
        if self.handle and _is_stale(answer):
            self._sign_in()
            return self.server.ask(SEARCH, query, token=self._access)
        return answer

    def _sign_in(self) -> None:
        path, answer, self._access = "/xrpc/com.atproto.server.", None, ""
        if self._refresh:
            answer = self.server.ask(path + "refreshSession", method="POST", token=self._refresh)
        if not answer or answer.status in (400, 401):
            body = {"identifier": self.handle, "password": self.password}
            self._refresh = ""
            answer = self.server.ask(path + "createSession", method="POST", body=body, secret=True)
        if answer.status in (400, 401, 403):
            raise FeedDown(
                f"{self.server.host} refuses the handle or its app password. "
                "Correct them and start again.",
                _SIGN_IN_PAUSE,
            )
        access, refresh = map(self.server.checked(answer).field, ("accessJwt", "refreshJwt"))
        if not access or not refresh:
            raise self.server.garbled()
        self._access, self._refresh = access, refresh


def _is_stale(answer: Answer) -> bool:
    expired = answer.status == 400 and answer.field("error") in ("ExpiredToken", "InvalidToken")
    return expired or answer.status == 401


def _latest_time(post: dict[str, Any]) -> float:
    """Results are ordered by one of two times. Going back only to the later one skips nothing."""
    record = post.get("record")
    created = moment(record.get("createdAt")) if isinstance(record, dict) else None
    indexed = moment(post.get("indexedAt"))
    return max(filter(None, (created, indexed)), default=math.inf)
