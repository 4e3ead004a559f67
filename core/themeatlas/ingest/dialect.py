"""How a delimited text file is laid out, judged from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.errors import AtlasError
from themeatlas.base.strings import matching
from themeatlas.ingest.report import NoPosts
from themeatlas.ingest.roles import is_text_name, roles_named

MAX_COLUMNS = 2_000
UNKNOWN_FORMAT = "This kind of file cannot be read. Save the posts as CSV, Excel, JSON or Parquet."
_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
"""For a file of one column, in which a comma is only a comma."""
_SAMPLE_ROWS = 200
_MAX_CELL = 2**24
"""Above the limit on a row, which Arrow enforces, but low enough to bound memory."""
_TITLE_ROWS = 30
# A date, a clock time or a number that is not a year: nobody names a column so.
_VALUE = re.compile(r"\d+[-/.]\d\d?[-/.]\d\d.*|.*\d:\d\d.*|-?(\d+[.,]\d+|\d{1,3}|\d{5,})")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool
    """False when quote marks are just part of the text, as in many tab-separated files."""
    spaced: bool
    """Whether a space stands between a delimiter and an opening quote mark."""
    escaped: bool
    """Whether a quote mark in a cell has a backslash before it, instead of being doubled."""
    line_end: str
    """The last character of a line."""
    above: int
    """How many rows stand above the table."""
    header: tuple[str, ...]
    """All blank if the table has none."""

    @property
    def headed(self) -> bool:
        return any(self.header)

    def rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return _read(lines, self.delimiter, self.quoted, self.spaced, self.escaped)

    def split(self, text: str) -> list[list[str]]:
        """The cells of one row, or of each row that a quote mark left open has run together."""
        mark, width = self.delimiter, len(self.header)
        if '"' not in text or not self.quoted:
            return [text.split(mark)]
        if _is_escaped(text, mark, False):  # the first escape may come long after the top
            rows = _rows(text, mark, escaped=True, most=None)
            if all(len(row) == width for row in rows):
                return rows
        lines = re.split(r"\r\n?|\n", text.rstrip("\r\n"))
        run_on = any(line.count(mark) >= width - 1 for line in lines[1:])
        if not run_on or _quotes_close(text, mark):
            return _rows(text, mark)
        rows = [next(iter(_rows(line, mark)), []) for line in lines]
        return [
            row if len(row) == width else line.split(mark)
            for row, line in zip(rows, lines, strict=True)
        ]

    def overflows(self, row: list[str]) -> bool:
        """Whether a row is longer than the header, and by more than empty cells."""
        named = (i for i, name in enumerate(self.header, 1) if name.strip())
        return (
            len(row) > len(self.header) and _filled(row[max(named, default=len(self.header)) :]) > 0
        )

    def holds_rows(self, table: pa.Table, text: str) -> np.ndarray:
        """The rows in which a quote mark left open has drawn further rows into one cell."""
        found = np.zeros(len(table), bool)
        if not self.quoted or len(self.header) == 1 or not len(table):
            return found
        for name, column in zip(table.column_names, table.columns, strict=True):
            pattern = self.line_end + self._row_pattern * (name == text)
            suspect = np.concatenate([matching(cells, pattern) for cells in column.chunks])
            if name != text and suspect.any():
                # From one cell to the same cell of the next row lie all of a row's delimiters.
                prose = rf"[{self.delimiter}] |&#?\w+;"
                cells = pc.replace_substring_regex(column.filter(suspect), prose, "")
                marks = pc.count_substring(cells, self.delimiter)
                suspect[suspect] = marks.to_numpy() >= len(self.header) - 1
            found |= suspect
        return found

    @property
    def _row_pattern(self) -> str:
        """A line of a text that has the shape of a row: as many delimiters, and no space."""
        mark, gaps = f"[{self.delimiter}]", min(len(self.header) - 1, 8)
        if gaps == 1:
            return rf"\d[-\d/:.+ TZ]*{mark}[^ \n\d]"
        return rf"[^\n]*\d[^\n]*(?:{mark}[^ \n][^\n]*){{{gaps - 1}}}{mark}[^ \n\d]"


def sniff(head: str, cut: bool, delimiters: str = _DELIMITERS) -> Dialect:
    """The delimiter that gives the most regular table, and the row that heads that table.

    `cut` says that the file goes on after `head`.
    """
    if re.match(r"%PDF|[^\r\n]*\0", head[:200]):
        raise AtlasError(UNKNOWN_FORMAT)
    delimiter = max(delimiters, key=lambda mark: _regularity(_rows(head, mark)))
    escaped, spaced = _is_escaped(head, delimiter, cut), _is_spaced(head, delimiter)
    quoted = escaped or spaced or not _has_loose_quotes(head, delimiter, cut)
    line_end = "\r" if head.count("\r") > 2 * head.count("\n") else "\n"
    rows = _rows(head, delimiter, quoted, spaced, escaped)
    width = _usual_width(rows)
    if width == 0:
        raise NoPosts("The file is empty.")
    if width > MAX_COLUMNS:
        raise AtlasError(f"The file has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    above, header = _find_header(rows, width)
    if len(header) > 1:
        if all(len(row) == width and not _filled(row[len(header) :]) for row in rows[above + 1 :]):
            header += ("",) * (width - len(header))  # a separator ends every row but the header
        return Dialect(delimiter, quoted, spaced, escaped, line_end, above, header)
    if any(len(roles_named(header[0].split(mark))) > 1 for mark in _DELIMITERS):
        raise AtlasError(
            f"All the columns stand in one cell ('{header[0][:60]}'). Split them "
            "(in a spreadsheet, with Text to Columns) and save the file again."
        )
    quoted = escaped or _quotes_close(head, _NO_DELIMITER, cut)
    return Dialect(_NO_DELIMITER, quoted, False, escaped, line_end, above, header)


def _read(
    lines: Iterable[str], delimiter: str, quoted: bool, spaced: bool, escaped: bool
) -> Iterator[list[str]]:
    if escaped:  # a backslash before anything else is part of the text, as in "C:\data"
        escape = re.compile(rf'(\\["\\{delimiter}])|\\')
        lines = (escape.sub(lambda found: found[1] or "\\\\", line) for line in lines)
    csv.field_size_limit(_MAX_CELL)
    return csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=spaced,
        escapechar="\\" if escaped else None,
    )


def _rows(
    text: str,
    delimiter: str,
    quoted: bool = True,
    spaced: bool = False,
    escaped: bool = False,
    most: int | None = _SAMPLE_ROWS,
) -> list[list[str]]:
    lines = io.StringIO(text, newline="")
    return list(islice(_read(lines, delimiter, quoted, spaced, escaped), most))


def _find_header(rows: list[list[str]], width: int) -> tuple[int, tuple[str, ...]]:
    """Where the table starts, and its header: by names that we know, or else by shape."""
    # A title may be padded with delimiters, but it fills far fewer cells than a header does.
    filled = [_filled(row) for row in rows]
    enough = max(min(2, width), max(filled) // 2)
    tops = (i for i, row in enumerate(rows) if len(row) >= width and filled[i] >= enough)
    top = next(tops, next(i for i, count in enumerate(filled) if count))

    rivals = list(range(top))
    if filled[top] < width or _is_data(rows[top]) or "text" not in roles_named(rows[top]):
        below = range(top + 1, min(top + _TITLE_ROWS, len(rows)))
        rivals += [i for i in below if len(roles_named(rows[i])) > 1]
    best = max([top, *(i for i in rivals if _naming(rows[i]) > 1)], key=lambda i: _naming(rows[i]))
    if not _is_data(rows[best]):
        return best, tuple(rows[best])
    if top and filled[top - 1] > 1 and not _is_data(rows[top - 1]):
        return top - 1, tuple(rows[top - 1])
    return top, ("",) * width


def _naming(row: list[str]) -> int:
    """How surely a row's cells are the names of columns."""
    return 0 if _is_data(row) else len(roles_named(row)) + any(map(is_text_name, row))


def _is_data(row: list[str]) -> bool:
    named = roles_named(row)
    if len(row) == 1:
        return not named and len(row[0].split()) > 3
    values = sum(bool(_VALUE.fullmatch(cell.strip()[:40])) for cell in row)
    return values > 0 and (len(named) < 2 or values >= len(named))


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(len(row) for row in rows if _filled(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _regularity(rows: list[list[str]]) -> tuple[bool, int, int]:
    """Ranks ways to split a file: known names on top, then rows of one width, then that width."""
    width = _usual_width(rows)
    if width < 2:
        return False, 0, 0
    named = len(rows[0]) == width and _naming(rows[0]) > 1
    return named, sum(len(row) == width for row in rows), width


def _is_spaced(head: str, delimiter: str) -> bool:
    """Whether rows are written as `a, "b"`, the first of them included."""
    first = re.split("[\r\n]", head, maxsplit=1)[0]
    spaces = first.count(f"{delimiter} ")
    if not spaces or spaces < first.count(delimiter) or f'{delimiter} "' not in head:
        return False
    tight, spaced = (_regularity(_rows(head, delimiter, True, skip)) for skip in (False, True))
    return spaced >= tight


def _is_escaped(head: str, delimiter: str, cut: bool) -> bool:
    """Whether quote marks pair up without those after a backslash, and none is doubled instead."""
    if '\\"' not in head:
        return False
    bare = re.sub(r'\\["\\]', "_", head)
    if not _quotes_close(bare, delimiter, cut):
        return False
    if not _quotes_close(head, delimiter, cut):
        return True
    if not cut and bare.count('"') % 2:
        return False
    # Both readings are sound. Taking the end of "C:\data\" for an escape would run rows together.
    escaped, plain = (_regularity(_rows(text, delimiter, most=None)) for text in (bare, head))
    return escaped >= plain and not re.search(rf'[^{delimiter}\r\n]""', bare)


def _quotes_close(text: str, delimiter: str, cut: bool = False) -> bool:
    """Whether each quoted cell ends where its quote does. A `cut` text may stop inside one."""
    try:
        list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True))
    except csv.Error as error:
        return cut and "end of data" in str(error)
    return True


def _has_loose_quotes(head: str, delimiter: str, cut: bool) -> bool:
    """Whether every line is one whole row when quote marks are ignored, and not when they count."""
    lines = re.split(r"\r\n?|\n", head)[:-1]  # the last may be cut short
    if len({line.count(delimiter) for line in lines if line}) != 1:
        return False
    # Only tab-separated files are commonly written without quoting.
    if delimiter != "\t" and _quotes_close(head, delimiter, cut):
        return False
    field = rf'"(?:[^"]|"")*"|[^"{delimiter}][^{delimiter}]*|'
    row = re.compile(rf"(?:{field})(?:[{delimiter}](?:{field}))*")
    return delimiter in lines[0] and not all(row.fullmatch(line) for line in lines if '"' in line)
