"""A Mastodon server's timeline for a hashtag: docs.joinmastodon.org/methods/timelines/#tag."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from themeatlas.live.feeds.ids import nothing
from themeatlas.live.feeds.rounds import Page
from themeatlas.live.feeds.web import Server, moment

_PAGE = 40
_SIGN_IN = "It needs a valid access token with the scope read:statuses (token_env)."


@dataclass
class Mastodon:
    server: Server
    issuer: str
    tag: str
    filters: list[tuple[str, str]]
    token: str = field(default="", repr=False)

    def page(self, since: float, at: Any, known: str) -> Page:
        """Newest first. A short page need not be the last."""
        path = f"/api/v1/timelines/tag/{quote(self.tag, safe='')}"
        query = [*self.filters, ("limit", _PAGE), ("max_id", at)]
        answer = self.server.ask(path, query, token=self.token)
        unused = answer.status == 404 and answer.field("error") == "Record not found"
        posts = [] if unused else self.server.checked(answer, _SIGN_IN).json()
        if not isinstance(posts, list) or not all(isinstance(post, dict) for post in posts):
            raise self.server.garbled()
        if not posts:
            empty = f"{self.server.host} shows no post with #{self.tag}. It may need a token."
            return Page(nothing(), trouble="" if at else empty, newest=known)
        ids = sorted((str(post.get("id")) for post in posts), key=_order)
        oldest, newest = ids[0], ids[-1]
        # A post from another server may stand where it arrived, however old it is.
        wanted = any((moment(post.get("created_at")) or 0) >= since for post in posts)
        unread = bool(known) and _order(oldest) > _order(known)
        onward = (wanted or unread) and oldest != at
        return Page(self.server.cells(posts), oldest if onward else None, newest=newest)


def _order(post_id: str) -> tuple[int, str]:
    """Ids need not be numbers. They sort by length, and then as text."""
    return len(post_id), post_id
