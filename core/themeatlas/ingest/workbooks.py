"""Excel and OpenDocument workbooks. Each sheet becomes a CSV file in the cache."""

import csv
import io
import json
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import xxhash

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.ingest import workbook_script
from themeatlas.ingest.archives import ZIP, check_archive, is_workbook
from themeatlas.ingest.report import NoPosts
from themeatlas.ingest.roles import roles_named

WORKBOOK = b"\xd0\xcf\x11\xe0"
"""How an .xls file begins, and any workbook with a password. The others are zip archives."""
MAX_BYTES = 256 * 2**20
_TOP_BYTES = 2**13


@dataclass(frozen=True)
class Workbook:
    sheets: dict[str, Path]
    """Those that are not empty."""
    hidden: frozenset[str]

    def choose(self, wanted: str | None) -> str:
        """The sheet of this name, or else the largest visible one that names a column of text."""
        if not self.sheets:
            raise NoPosts("The workbook is empty.")
        if not wanted:
            return max(self.sheets, key=self._promise)
        for name in self.sheets:
            if name.casefold() == wanted.casefold():
                return name
        raise AtlasError(f"There is no sheet '{wanted}'. The sheets are: {', '.join(self.sheets)}.")

    def notes(self, sheet: str) -> tuple[str, ...]:
        others = ", ".join(f"'{name}'" for name in self.sheets if name != sheet)
        note = f"Only the sheet '{sheet}' was read. The workbook also has {others}."
        return (note,) if others else ()

    def _promise(self, name: str) -> tuple[bool, bool, int]:
        with self.sheets[name].open(encoding="utf8", newline="") as file:
            top = csv.reader(io.StringIO(file.read(_TOP_BYTES), newline=""))
        headed = any("text" in roles_named(row) for row in top)
        return name not in self.hidden, headed, self.sheets[name].stat().st_size


def open_workbook(data: BinaryIO) -> Workbook:
    content = data.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise AtlasError(f"The workbook is over {MAX_BYTES // 2**20} MB. Save the sheet as CSV.")
    if content.startswith(ZIP):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if not is_workbook(archive):
                raise AtlasError("This is an archive inside an archive. Unpack the outer one.")
            check_archive(archive, len(content))
    key = cache.digest(xxhash.xxh3_128_hexdigest(content))
    folder = cache.entry("sheets", key, lambda folder: _write_sheets(content, folder))
    shown = json.loads((folder / "sheets.json").read_text())
    sheets = {name: folder / f"{number}.csv" for number, name in enumerate(shown)}
    return Workbook(sheets, frozenset(name for name in shown if not shown[name]))


def _write_sheets(content: bytes, folder: Path) -> None:
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(content)
        file.seek(0)
        command = [sys.executable, "-P", workbook_script.__file__, str(folder)]
        done = subprocess.run(command, stdin=file, capture_output=True, check=False)
    if done.returncode == workbook_script.UNREADABLE:
        raise AtlasError(
            "The workbook cannot be read: it is damaged, has a password, or is no workbook. "
            "Open it in a spreadsheet and save the posts as CSV."
        )
    if done.returncode == 1:
        raise OSError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    if done.returncode:
        raise AtlasError(
            "A sheet is too large to read. Delete any stray cell far from the table, "
            "or save the posts as CSV."
        )
