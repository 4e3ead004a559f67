"""Whether posts are arriving. Silence from a source must never pass for calm."""

import time
from dataclasses import dataclass

from themeatlas.base.plain import from_plain
from themeatlas.figures import phrases
from themeatlas.ingest.report import LEFT_OUT
from themeatlas.workspace import store
from themeatlas.workspace.records import FeedStatus

_STOPPED_SECONDS = 90
"""A feed that is this late for its next poll is no longer being read."""


@dataclass(frozen=True)
class Status:
    feeds: tuple[FeedStatus, ...]
    faults: tuple[str, ...] = ()
    """Of looking for alerts, or of delivering them."""

    @classmethod
    def of(cls, project: str) -> "Status":
        feeds = (from_plain(FeedStatus, each) for each in store.records(project, "feeds").values())
        return cls(tuple(feeds), tuple(store.records(project, "faults").values()))

    @property
    def watched(self) -> bool:
        return any(time.time() < feed.due + _STOPPED_SECONDS for feed in self.feeds)

    @property
    def line(self) -> str:
        arrived = max((feed.arrived or 0 for feed in self.feeds), default=0)
        last = f"last posts arrived {phrases.ago(arrived)}" if arrived else "no posts yet"
        return f"{'Live' if self.watched else 'Stopped'} · {last}"

    @property
    def troubles(self) -> list[str]:
        if self.feeds and not self.watched:
            return ["The sources are no longer being read, so newer posts and alerts are missing."]
        down = (
            f"{feed.name} went down {phrases.ago(feed.since or 0)}, so its posts are missing. "
            + feed.down
            for feed in self.feeds
            if feed.down
        )
        unread = (
            f"{feed.name} has given no posts. {feed.skipped}"
            for feed in self.feeds
            if feed.skipped and not feed.arrived
        )
        return [*down, *unread, *self.faults]

    @property
    def details(self) -> list[str]:
        """A line for each feed."""
        lines = []
        for feed in self.feeds:
            last = f"last posts {phrases.ago(feed.arrived)}" if feed.arrived else "no posts yet"
            rows = [f"{LEFT_OUT[kind]}: {n:,} left out." for kind, n in feed.left_out.items()]
            lines.append(" ".join([f"{feed.name}: {last}.", *rows, feed.skipped]).strip())
        return lines
