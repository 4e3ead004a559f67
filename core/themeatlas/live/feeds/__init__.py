"""Where live posts come from: folders, growing files and services."""

from themeatlas.live.feeds.config import feeds_from
from themeatlas.live.feeds.feed import Arrival, Feed, FeedDown

__all__ = ["Arrival", "Feed", "FeedDown", "feeds_from"]
