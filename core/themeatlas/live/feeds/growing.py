"""One step along a file of lines: which rows to take now, and which to wait for."""

from dataclasses import replace
from typing import BinaryIO, NamedTuple

from themeatlas.ingest.chunks import Aside, Chunk
from themeatlas.live.feeds.ids import identified, nothing
from themeatlas.live.feeds.lines import Block, parsed
from themeatlas.live.feeds.marks import Mark, proof

PATIENCE = 60
"""Seconds for which a writer may pause inside a row."""
DROPPED_PATIENCE = 10
"""The same for a dropped file that has never grown. Many lack their last line end."""


class Step(NamedTuple):
    chunk: Chunk
    mark: Mark
    more: bool = False
    trouble: str = ""


def advance(data: BinaryIO, block: Block, mark: Mark, feed: str, now: float) -> Step:
    still = now - mark.still_since
    rows, trouble = block.rows, ""
    if not rows and block.unclosed:
        mark = replace(mark, open_since=mark.open_since or now)
        if block.more or (now - mark.open_since >= PATIENCE and block.has_stray_quote()):
            rows = block.unclosed[:1]
            trouble = f"Row {mark.rows + 1:,} never closes its quote mark, and was read as it is."
    if not rows and block.more:
        skipped = _moved(data, mark, block.rest.end, not mark.mid_row, mid_row=True)
        return Step(nothing(), skipped, True, _unreadable(skipped.rows))
    if mark.mid_row:
        remainder = (rows[0] if rows else block.rest).text.strip()
        if remainder.startswith("{") and not block.dialect:  # no line end between two records
            return Step(nothing(), replace(mark, mid_row=False), True)
        if not rows:
            return Step(nothing(), replace(mark, finished=True))
        trouble = f"The end of row {mark.rows:,} was not read." if remainder else ""
        return Step(nothing(), _moved(data, mark, rows[0].end, 0), True, trouble)

    # The top of a table is left unread until a post bears out which row is its header.
    top = 0 if mark.offset else block.top
    # Only in JSON does a row show that it is complete.
    patience = 0 if not block.dialect else PATIENCE if mark.grown else DROPPED_PATIENCE
    unended = len(rows) == top and still >= patience and block.seems_whole()
    posts = [block.rest] if unended else rows[top:]
    if not posts:
        waits = bool(block.rest.text.strip())
        if waits and still >= PATIENCE:
            trouble = "Its last row is unfinished, and will be read once it is."
        return Step(nothing(), replace(mark, finished=not waits or bool(trouble), trouble=trouble))

    chunk, count = parsed(posts, block.dialect, mark.rows + top)
    if not count:
        count, trouble = 1, _unreadable(mark.rows + top + 1)
    above = [Aside(at, "above", row.text.rstrip()) for at, row in enumerate(rows[:top], 1)]
    above = above[: block.dialect.above] if block.dialect else []
    chunk = replace(chunk, aside=[*above, *chunk.aside])
    chunk = identified(chunk, lambda row, says: f"{feed} {mark.serial} {row}")
    ahead = _moved(data, mark, posts[count - 1].end, top + count, mid_row=unended)
    if not mark.opening:
        ahead = replace(ahead, opening=posts[0].end, opening_proof=proof(data, posts[0].end))
    more = block.more or count < len(posts) or bool(block.unclosed and not block.rows)
    more = more or (not block.dialect and not unended and block.seems_whole())
    finished = not more and (unended or not block.rest.text)
    return Step(chunk, replace(ahead, finished=finished), more, trouble)


def _moved(data: BinaryIO, mark: Mark, offset: int, rows: int, mid_row: bool = False) -> Mark:
    moved = replace(mark, offset=offset, rows=mark.rows + rows, proof=proof(data, offset))
    return replace(moved, mid_row=mid_row, open_since=0)


def _unreadable(row: int) -> str:
    return f"Row {row:,} is too long or too deeply nested, and was skipped."
