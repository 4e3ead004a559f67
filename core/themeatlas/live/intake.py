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
from themeatlas.base.source import ALL_ROLES, Source
from themeatlas.figures import phrases
from themeatlas.ingest.arrivals import FILE_NAME, as_batch, reading_batch
from themeatlas.ingest.layout import Layout, find_layout
from themeatlas.ingest.posts import parse_posts, reading_problems
from themeatlas.ingest.report import NoPosts
from themeatlas.ingest.roles import find_roles
from themeatlas.live.feeds import Feed, FeedDown
from themeatlas.live.repeats import Repeats
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.workspace import projects, store
from themeatlas.workspace.copies import Files
from themeatlas.workspace.records import FeedStatus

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
        self._positions = store.records(self.project, "positions")
        self._lock = threading.Lock()

    def drop_other_feeds(self) -> None:
        """Those that the project was once fed by would seem to be down for ever."""
        others = store.records(self.project, "feeds").keys() - self.status
        store.note(self.project, [("feeds", key, None) for key in others])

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
            known = last.get("read_as", {})
            try:
                layout, doubt = self._layout(chunk.table, known)
                parsed = parse_posts(chunk, layout)
            except AtlasError as error:
                if not (known or isinstance(error, NoPosts)):
                    raise  # the settings are wrong, and these rows must wait
                skipped = f"Skipped {phrases.amount(len(chunk.table), 'rows')}. {error}"
                position["unread"] = not known
            else:
                batch, problems = as_batch(parsed.posts, layout.roles), parsed.problems
                position["read_as"] = known | _learnt(chunk.table, layout, bool(parsed.zoned))
                position["unread"], skipped = False, doubt or skipped
        position["at"] = arrival.position
        left_out = Counter({flaw.kind: flaw.rows for flaw in problems if flaw.left_out})
        status = replace(status, down="", since=None, skipped=skipped or status.skipped)
        status = replace(status, left_out=dict(left_out + Counter(status.left_out)))
        with self._lock:
            if self._store(feed, batch, position, "zoned" in position.get("read_as", {})):
                status = replace(status, arrived=time.time())
        rest = min(projects.batch_count(self.project) / _BATCHES_A_SECOND, _SLOWEST)
        return status, 0 if arrival.more else max(feed.every, rest)

    def _layout(self, table: pa.Table, known: dict[str, Any]) -> tuple[Layout, str]:
        """Columns keep the roles that they had, and dates their order. A few rows cannot tell.

        Rows whose dates are in doubt come with no time, and with the reason.
        """
        asked = self.reading
        if known or self.project:  # a column that the user named may be another source's
            header, given = {name.casefold() for name in table.column_names}, dict[str, Any]()
            for role in ALL_ROLES:
                name = known.get(role) if getattr(asked, role) is None else getattr(asked, role)
                given[role] = name if not name or name.casefold() in header else None
            asked = replace(asked, **given)
        try:
            return find_layout(table, asked), ""
        except AtlasError as error:
            if not known:
                raise
            roles = find_roles(table, asked)
            if order := known.get(f"order of {roles.get('time')}"):
                return find_layout(table, replace(asked, date_order=order)), ""
            doubt = f"Kept {phrases.amount(len(table), 'rows')} with no time. {error}"
            return find_layout(table, replace(asked, time="")), doubt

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
            # Marked, or another feed that starts with the same posts would join their project.
            first = batch.replace_schema_metadata({"feed": feed.key})
            self.project = start_project(first, feed.name, like, records)
        elif position != self._positions.get(feed.key) and not position.get("unread"):
            store.note(self.project, records)  # unread rows get another chance, with other options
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


def _learnt(table: pa.Table, layout: Layout, zoned: bool) -> dict[str, Any]:
    """What these rows show about the next. An order of dates holds for its own column only."""
    learnt: dict[str, Any] = layout.roles | ({"zoned": True} if zoned else {})
    if (time := layout.roles.get("time")) and _shows_order(table[time]):
        learnt[f"order of {time}"] = "day-first" if layout.day_first else "month-first"
    return learnt


def _shows_order(times: pa.ChunkedArray) -> bool:
    """Whether some date in figures has a day above 12."""
    telling = r"^\s*((1[3-9]|[23]\d)[-/]\d\d?|\d\d?[-/](1[3-9]|[23]\d))[-/]"
    return pc.any(pc.match_substring_regex(times, telling)).as_py()
