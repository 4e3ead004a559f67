"""The records in a JSON or JSON Lines file, a few at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TextIO

from themeatlas.base.errors import AtlasError
from themeatlas.ingest.chunks import Aside, bounded_lines
from themeatlas.ingest.exports import ENVELOPES
from themeatlas.ingest.records import Record, unwrapped

MAX_RECORD = 16 * 2**20
"""Characters in a line or a record. A page of search results may stand on one line."""
_TOO_LONG = f"A JSON record is longer than {MAX_RECORD // 2**20} MB. Shorten or remove it."
_SPACE = re.compile(r"\s*")
# Numbers stay as they were written, so that no id is rounded.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None, strict=False
)


def is_json(head: str) -> bool:
    return bool(re.match(r'\s*(\[\s*[{\["\]]|\{\s*["}])', head)) or is_lines(head)


def json_records(text: TextIO) -> Iterator[Record | Aside]:
    """Records are numbered by their line in JSON Lines, and otherwise by their position."""
    lines = is_lines(text.read(MAX_RECORD // 2))
    text.seek(0)
    if lines:
        return line_records(text)
    found = (record for value in _Document(text).values() for record in value)
    return (Record(row, record) for row, record in enumerate(found, 1))


def is_lines(head: str) -> bool:
    """Whether at least half of the first lines are each a whole object."""
    lines = [line[0] for line in islice(re.finditer(r"\S[^\r\n]*", head), 20)]
    whole = 0
    for line in lines:
        with suppress(ValueError):
            whole += line[0] == "{" and bool(_DECODER.decode(line))
    # One line alone is read as a document, which may be a table or an envelope.
    return len(lines) > 1 and 2 * whole >= len(lines) and lines[0][0] != "["


def line_records(text: TextIO) -> Iterator[Record | Aside]:
    for row, line in enumerate(bounded_lines(text, MAX_RECORD, _TOO_LONG), 1):
        if line.isspace():  # a stream sends these to keep its connection open
            continue
        try:
            value = _DECODER.decode(line.strip("\ufeff, \n"))
        except ValueError:
            yield Aside(row, "broken", line.rstrip())
        else:
            yield from (Record(row, record) for record in unwrapped(value))


class _Document:
    """JSON of any size, seen through a window. What fits in the window is decoded at once."""

    def __init__(self, text: TextIO) -> None:
        self._text, self._window, self._at = text, "", 0
        self._ended, self._lines_before = False, 0

    def values(self) -> Iterator[Iterator[Any]]:
        """The records of each value at the top, or of each item if that is a list."""
        while mark := self._next():
            if mark == "[":
                yield from map(unwrapped, self._items())
                continue
            try:
                yield unwrapped(self._decode(), whole_file=True)
            except _TooLong:
                yield from map(unwrapped, self._enveloped())

    def _items(self) -> Iterator[Any]:
        for _ in self._members("[", "]"):
            yield self._decode()

    def _enveloped(self) -> Iterator[Any]:
        for _ in self._members("{", "}"):
            key = self._decode()
            self._pass(":")
            if key in ENVELOPES and self._next() == "[":
                yield from self._items()
            else:
                self._decode()

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each member of a list or object, for the caller to read it."""
        self._pass(opening)
        while self._next() != closing:
            yield
            if self._next() != closing:
                self._pass(",")
        self._pass(closing)

    def _decode(self) -> Any:
        self._next()
        try:
            value, self._at = _DECODER.raw_decode(self._window, self._at)
        except json.JSONDecodeError as error:
            cut = error.msg.startswith("Unterminated") or error.pos > len(self._window) - 16
            if cut and not self._ended:
                raise _TooLong(_TOO_LONG) from None
            raise self._invalid(error.pos) from None
        return value

    def _pass(self, mark: str) -> None:
        if self._next() != mark:
            raise self._invalid(self._at)
        self._at += 1

    def _next(self) -> str:
        """The next character that is not a space, with a record's length of text behind it."""
        while True:
            self._at = _SPACE.match(self._window, self._at).end()  # type: ignore[union-attr]
            if self._ended or len(self._window) - self._at >= MAX_RECORD:
                return self._window[self._at : self._at + 1]
            more = self._text.read(MAX_RECORD // 2)
            self._lines_before += self._window.count("\n", 0, self._at)
            self._window, self._at = self._window[self._at :] + more, 0
            self._ended = len(more) < MAX_RECORD // 2

    def _invalid(self, at: int) -> AtlasError:
        line = self._lines_before + self._window.count("\n", 0, at) + 1
        return AtlasError(
            f"The JSON is broken or cut short at line {line:,}. Correct it, or get a new copy."
        )


class _TooLong(AtlasError):
    """A value runs beyond the window."""
