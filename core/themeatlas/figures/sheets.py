"""Tables as CSV and Excel files, in which text is never run as a formula."""

import csv
import re
from collections.abc import Iterable, Mapping
from io import BytesIO

import pandas as pd

from themeatlas.base.errors import AtlasError

NOTE_COLUMN = "about this file"
MAX_EXCEL_ROWS = 1_048_575
# What a spreadsheet would run. A plain number is harmless, whatever its sign.
_FORMULA = re.compile(r"(?![-+]?[0-9]+(?:[.,][0-9]+)?\Z)(?:[\t\r\n]|\s*[-=+@－＝＋＠])")
_WIDEST = 70


def csv_bytes(frame: pd.DataFrame, note: str = "") -> bytes:
    """The index is left out. CSV has no comments, so a `note` heads a last column of its own."""
    if note:
        cells = pd.Series([note][: len(frame)], name=NOTE_COLUMN, dtype="str")
        frame = pd.concat([frame.reset_index(drop=True), cells], axis=1)
    safe = frame.rename(columns=_inert).apply(
        lambda cells: cells.map(_inert) if cells.dtype.kind in "OU" else cells
    )
    # Excel reads UTF-8 only after a byte order mark.
    return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig", "replace")


def excel_bytes(sheets: Mapping[str, pd.DataFrame], about: Iterable[str]) -> bytes:
    """A sheet for each table, and a last one `about` them. Times are as the clock showed."""
    from xlsxwriter import Workbook

    options = {"remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with Workbook(file := BytesIO(), options | {"in_memory": True}) as book:
        bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True})
        for name, frame in {**sheets, "about": pd.DataFrame({NOTE_COLUMN: list(about)})}.items():
            if len(frame) > MAX_EXCEL_ROWS:
                raise AtlasError(f"The table of {name} has too many rows for Excel. Use CSV.")
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column, (title, cells) in enumerate(frame.items()):
                widest = max(len(str(cell)) for cell in (title, *cells[:100]))
                sheet.set_column(column, column, min(widest + 2, _WIDEST))
                sheet.write_string(0, column, _encodable(str(title)), bold)
                for row, cell in enumerate(cells, 1):
                    if isinstance(cell, str):  # `write` would make formulas and links of some
                        sheet.write_string(row, column, _encodable(cell))
                    elif pd.notna(cell):
                        sheet.write(row, column, cell)
        sheet.set_column(0, 0, 2 * _WIDEST, wrapped)
    return file.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _encodable(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode("utf-8", "replace").decode()
