"""The least that takes posts from a feed, started anew for every poll unless told otherwise."""

import json

from themeatlas.live.feeds import feeds_from
from themeatlas.live.feeds.feed import MAX_ROWS


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now


class Listener:
    def __init__(self, spec, clock=None, restarts=True):
        self.spec, self.clock, self.restarts = str(spec), clock or Clock(), restarts
        (self.feed,) = feeds_from(self.spec, self.clock)
        self.stored = "null"
        self.posts, self.aside, self.troubles = {}, [], []

    def poll(self):
        if self.restarts:
            (self.feed,) = feeds_from(self.spec, self.clock)
        arrival = self.feed.poll(json.loads(self.stored))
        table = arrival.chunk.table
        assert table.column_names[0] == "id"
        assert len(table) == len(arrival.chunk.rows) <= MAX_ROWS
        for post in table.to_pylist():
            self.posts.setdefault(post["id"], post)
        self.aside += arrival.chunk.aside
        self.troubles += filter(None, [arrival.trouble])
        self.stored = json.dumps(arrival.position)
        return arrival

    def catch_up(self, after=0):
        """The texts so far, once `after` seconds have passed and the backlog is read."""
        self.clock.now += after
        for _ in range(500):
            if not self.poll().more:
                return self.texts
        raise AssertionError("The feed never runs out.")

    def settle(self):
        self.catch_up()
        return self.catch_up(after=3)

    @property
    def texts(self):
        return [post["text"] for post in self.posts.values()]
