"""From feeds into a project. Posts are stored with their feed's position, so each counts once."""

import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from themeatlas.base import cache
from themeatlas.base.errors import EXPECTED, AtlasError, explained
from themeatlas.base.plain import from_plain
from themeatlas.base.source import ROLES, Source
from themeatlas.ingest.arrivals import FILE_NAME, as_batch, reading_batch
from themeatlas.ingest.chunks import Chunk
from themeatlas.ingest.layout import find_layout
from themeatlas.ingest.posts import parse_posts, reading_problems
from themeatlas.ingest.report import Problem
from themeatlas.live.feeds import Feed, FeedDown
from themeatlas.live.repeats import Repeats
from themeatlas.live.status import FeedStatus
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.workspace import projects, store
from themeatlas.workspace.copies import Files

_LONGEST_RETRY = 120
_BATCHES_A_SECOND, _SLOWEST = 2_000, 10
"""Polls slow down as batches add up, so that a week's feed is not a million files."""


def start_project(batch: pa.Table, name: str, like: Source, records: store.Records) -> str:
    """A project whose first file is this batch."""
    with tempfile.TemporaryDirectory(dir=cache.home()) as folder:
        pq.write_table(batch, path := Path(folder, FILE_NAME))
        files = Files.named(reading_batch(path, like))
        projects.keep(files.identity, name, files, len(batch), records)
    return files.identity


class Intake:
    """With no `project`, it resumes the one that read these feeds, or the first posts start one."""

    def __init__(self, feeds: list[Feed], reading: Source, project: str = "") -> None:
        query = "SELECT project FROM records WHERE (kind, key) = ('positions', ?)"
        known = (row[0] for feed in feeds for row in store.rows(query, feed.key))
        self.feeds, self.reading, self.project = feeds, reading, project or next(known, "")
        kept = store.records(self.project, "feeds")
        self.status = {
            feed.key: from_plain(
                FeedStatus, kept.get(feed.key, {}) | {"name": feed.name, "due": time.time()}
            )
            for feed in feeds
        }
        store.note(self.project, [("feeds", key, None) for key in kept.keys() - self.status])
        self._positions = store.records(self.project, "positions")
        self._lock = threading.Lock()

    def take(self, feed: Feed) -> float:
        """Poll a feed once. Gives the seconds until it is due again."""
        status = self.status[feed.key]
        try:
            status, wait = self._take(feed, status)
        except EXPECTED as error:
            since = status.since or time.time()
            asked = error.retry_after if isinstance(error, FeedDown) else None
            wait = max(feed.every, asked or min((time.time() - since) / 2, _LONGEST_RETRY))
            status = replace(status, down=explained(error), since=since)
        self.status[feed.key] = status = replace(status, due=time.time() + wait)
        with suppress(*EXPECTED):  # on a full disk, the page sees that nothing is being read
            store.note(self.project, [("feeds", feed.key, asdict(status))])
        return wait

    def _take(self, feed: Feed, status: FeedStatus) -> tuple[FeedStatus, float]:
        last = self._positions.get(feed.key, {})
        arrival, position = feed.poll(last.get("at")), dict(last)
        chunk, skipped, batch = arrival.chunk, arrival.trouble, None
        problems = reading_problems(chunk)
        if len(chunk.table):
            try:
                batch, problems, position["read_as"] = self._parsed(chunk, last.get("read_as", {}))
            except AtlasError as error:
                if "read_as" not in last:  # the settings are wrong, and these rows must wait
                    raise
                skipped = f"{len(chunk.table):,} rows were skipped. {error}"
        position["at"] = arrival.position
        left_out = Counter({flaw.kind: flaw.rows for flaw in problems if flaw.left_out})
        status = replace(status, down="", since=None, skipped=skipped or status.skipped)
        status = replace(status, left_out=dict(left_out + Counter(status.left_out)))
        with self._lock:
            if self._store(feed, batch, position, "zoned" in position.get("read_as", {})):
                status = replace(status, arrived=time.time())
        rest = min(projects.batch_count(self.project) / _BATCHES_A_SECOND, _SLOWEST)
        return status, 0 if arrival.more else max(feed.every, rest)

    def _parsed(self, chunk: Chunk, known: dict[str, Any]) -> tuple[pa.Table, list[Problem], dict]:
        """Columns keep the roles that they had, and dates their order. A few rows cannot tell."""
        header = {name.casefold() for name in chunk.table.column_names}
        given = {role: getattr(self.reading, role) for role in (*ROLES, "story", "title")}
        if known:
            given = {
                role: known.get(role) if name is None else name for role, name in given.items()
            }
            given = {
                r: name if not name or name.casefold() in header else None
                for r, name in given.items()
            }
        asked = replace(self.reading, **given)
        try:
            layout, known = find_layout(chunk.table, asked), dict(known)
            if "time" in layout.roles and _shows_order(chunk.table[layout.roles["time"]]):
                known["order"] = "day-first" if layout.day_first else "month-first"
        except AtlasError:
            if "order" not in known:
                raise
            layout = find_layout(chunk.table, replace(asked, date_order=known["order"]))
        parsed = parse_posts(chunk, layout)
        known |= layout.roles | ({"zoned": True} if parsed.zoned else {})
        return as_batch(parsed.posts, layout.roles), parsed.problems, known

    def _store(self, feed: Feed, batch: pa.Table | None, position: dict, zoned: bool) -> bool:
        """Whether there were new posts."""
        records = [("positions", feed.key, position)]
        batch = batch and self._repeats.without(batch)
        if batch and self.project:
            projects.append(self.project, batch, records)
        elif batch:
            like = self.reading
            if not (zoned or like.file_timezone):  # times whose zone is unknown are never shifted
                like = replace(like, timezone=like.written_zone)
            records.append(("lookout", "examined", 0))  # type: ignore[arg-type]
            self.project = start_project(batch, feed.name, like, records)
        elif position != self._positions.get(feed.key):
            store.note(self.project, records)
        if batch:
            self._repeats.add(batch)
        self._positions[feed.key] = position
        return bool(batch)

    @cached_property
    def _repeats(self) -> Repeats:
        if not self.project:
            return Repeats()
        source, batches = projects.find(self.project).setup.source, projects.batches(self.project)
        if source.path.name == FILE_NAME:
            return Repeats((source.path, *batches))
        return Repeats(batches, open_corpus(source))


def _shows_order(times: pa.ChunkedArray) -> bool:
    """Whether some date in figures has a day above 12."""
    telling = r"^\s*((1[3-9]|[23]\d)[-/]\d\d?|\d\d?[-/](1[3-9]|[23]\d))[-/]"
    return pc.any(pc.match_substring_regex(times, telling)).as_py()
