"""The whole rows that follow an offset in a CSV or JSON Lines file that is still being written."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO, NamedTuple

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.archives import ZIP
from themeatlas.ingest.batches import joined
from themeatlas.ingest.chunks import Aside, Chunk
from themeatlas.ingest.delimited import delimited_chunks
from themeatlas.ingest.dialect import Dialect, sniff
from themeatlas.ingest.json_records import is_json, is_lines, line_records
from themeatlas.ingest.readers import PARTITION_BYTES, encoding_of, explained
from themeatlas.ingest.records import record_chunks, unwrapped, with_mapped_columns
from themeatlas.ingest.workbooks import WORKBOOK
from themeatlas.live.feeds.feed import MAX_ROWS

BLOCK = 4 * 2**20
"""Bytes read at a time, and so the longest line."""
_TOP = 2**17


class Row(NamedTuple):
    text: str
    end: int
    """The offset after it."""


@dataclass(frozen=True)
class Block:
    """What a file holds from some offset on."""

    dialect: Dialect | None
    """None for JSON Lines."""
    rows: list[Row]
    unclosed: list[Row]
    """The lines after those rows, if the first leaves a quote mark open."""
    rest: Row
    """All that follows the rows. Blank if there are more rows than are read at a time."""
    more: bool

    @property
    def top(self) -> int:
        """How many rows of the file come before its first post."""
        return self.dialect.above + self.dialect.headed if self.dialect else 0

    def seems_whole(self) -> bool:
        """Whether the rest lacks only its line end, as far as can be seen."""
        text = self.rest.text
        # Some programs fill a file with zeros, and then copy into it.
        if not text.strip() or text.endswith(("\0", "\ufffd")):
            return False
        if not self.dialect:
            return _object(text) is not None
        rows = list(self.dialect.rows([*io.StringIO(text + "\n", newline=""), "\n"]))
        return len(rows) == 2 and len(rows[0]) >= len(self.dialect.header)

    def has_stray_quote(self) -> bool:
        """Whether what follows an open quote mark looks like further rows, and not like text."""
        if not self.dialect:
            return False
        mark, gaps = self.dialect.delimiter, len(self.dialect.header) - 1
        return any(line.text.count(mark) >= gaps for line in self.unclosed[1:])


def block_at(data: BinaryIO, offset: int, name: str) -> Block | None:
    """None if the file is of a format that can only be read as a whole."""
    data.seek(0)
    top = data.read(_TOP)
    if top[:4] in (b"PAR1", ZIP, WORKBOOK):
        return None
    data.seek(offset)
    content = data.read(BLOCK)
    encoding = _encoding(top, content)
    head = top.decode(encoding, "ignore").removeprefix("\ufeff")
    if re.match(r"\s*<[?!a-zA-Z]", head):
        return None
    dialect = None
    if not _is_json_lines(head, name):
        if is_json(head):
            return None
        dialect = _dialect(head)

    lines: list[Row] = []
    end = offset
    ready = content[: len(content) - len(content) % len("\n".encode(encoding))]
    for line in _split(ready, encoding):
        text = line.decode(encoding, "replace")
        # A last \r may be half of \r\n.
        last = end + len(line) == offset + len(ready)
        if last and not text.endswith(("\n", dialect.line_end if dialect else "\n")):
            break
        end += len(line)
        lines.append(Row(text if lines or offset else text.removeprefix("\ufeff"), end))
    rows = list(islice(_rows(lines, dialect) if dialect else lines, MAX_ROWS))
    done = rows[-1].end if rows else offset
    if len(rows) == MAX_ROWS:
        return Block(dialect, rows, [], Row("", done), True)
    rest = Row(content[done - offset :].decode(encoding, "replace"), offset + len(content))
    unclosed = [line for line in lines if line.end > done]
    return Block(dialect, rows, unclosed, rest, len(content) == BLOCK)


def parsed(rows: list[Row], dialect: Dialect | None, before: int) -> tuple[Chunk, int]:
    """The cells of as many leading rows as can be read, and their count, which may be 0."""
    while rows:
        try:
            with explained():
                return _chunk("".join(row.text for row in rows), dialect, before), len(rows)
        except AtlasError:  # one row that is too long or too deep must not hold up the rest
            rows = rows[: len(rows) // 2]
    return joined([]), 0


def _chunk(text: str, dialect: Dialect | None, before: int) -> Chunk:
    if dialect:
        # The reader passes over a header, for which an empty line stands in.
        data = io.BytesIO(("\n" * dialect.headed + text).encode())
        chunks = delimited_chunks(data, "utf8", replace(dialect, above=0), PARTITION_BYTES)
        chunk = joined(list(map(with_mapped_columns, chunks)))
        before -= dialect.headed
    else:
        records = line_records(io.StringIO(text, newline=None))
        chunk = joined(list(record_chunks(records, PARTITION_BYTES)))
    aside = [Aside(row + before, kind, written) for row, kind, written in chunk.aside]
    return replace(chunk, rows=chunk.rows + before, aside=aside, dialect=dialect)


def _rows(lines: list[Row], dialect: Dialect) -> Iterator[Row]:
    """Lines joined where a quoted cell runs over them. One that is still open gives no row."""
    read: list[Row] = []
    ended = False

    def texts() -> Iterator[str]:
        nonlocal ended
        for line in lines:
            read.append(line)
            yield line.text
        ended = True

    for _ in dialect.rows(texts()):
        if not ended:
            yield Row("".join(line.text for line in read), read[-1].end)
            read.clear()


def _split(content: bytes, encoding: str) -> list[bytes]:
    cr, lf = "\r".encode(encoding), "\n".encode(encoding)
    if len(lf) == 1:
        return content.splitlines(keepends=True)
    ends = b"|".join([cr + lf, cr, lf, rb"\Z"])
    return re.findall(rb"(?s)(?=.)(?:.{%d})*?(?:%b)" % (len(lf), ends), content)


def _encoding(top: bytes, content: bytes) -> str:
    """One that can start at any line, and so needs no byte order mark."""
    if b"\0" not in top.rstrip(b"\0")[:1000]:
        # The first accent may come late, and half a character must not pass for a code page.
        samples = (top, content) if top.isascii() else (top,)
        ended = b"".join(each[: max(map(each.rfind, b"\r\n")) + 1] for each in samples)
        top = ended or top.rstrip(b"\0")
    name = codecs.lookup(encoding_of(top)).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return name + ("-le" if top.startswith(codecs.BOM_LE) else "-be")
    return name


def _dialect(head: str) -> Dialect:
    """A row that is half written must not pass for one of another dialect."""
    lines = list(io.StringIO(head, newline=""))
    if len(lines) > 1 and lines[-1][-1] not in "\r\n":
        lines.pop()
    dialect = sniff("".join(lines), cut=True)
    if not dialect.quoted and len(lines) > 1 and lines[-1].count('"') % 2:
        return sniff("".join(lines[:-1]), cut=True)
    return dialect


def _is_json_lines(head: str, name: str) -> bool:
    """A file that has only begun may not show it yet, so its name and its first line count too."""
    if re.search(r"(?i)\.(jsonl|ndjson)\b", name) and head.lstrip()[:1] in ("{", ""):
        return True
    first = _object(head.lstrip().partition("\n")[0])
    alike = first is not None and list(unwrapped(first, whole_file=True)) == [first]
    return alike or is_lines(head)


def _object(line: str) -> dict | None:
    try:
        value = json.loads(line.removeprefix("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
