"""Writes each sheet of the workbook on standard input as a CSV file in the given folder.

This runs as a process of its own. calamine holds a sheet as one full rectangle, and aborts the
process if a stray cell far from the table makes that too large for the memory.
"""

import csv
import json
import sys
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

MAX_MEMORY = 3 * 2**30
UNREADABLE, TOO_LARGE = 3, 4


def write_sheets(folder: Path) -> None:
    workbook = CalamineWorkbook.from_filelike(sys.stdin.buffer)
    shown: dict[str, bool] = {}
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(about.name)
        if sheet.start is not None:
            with (folder / f"{len(shown)}.csv").open("w", encoding="utf8", newline="") as file:
                rows = ([_as_text(cell) for cell in row] for row in sheet.iter_rows())
                csv.writer(file).writerows(rows)
            shown[about.name] = about.visible == SheetVisibleEnum.Visible
    (folder / "sheets.json").write_text(json.dumps(shown))


def _as_text(cell: object) -> str:
    # A cell holds 15 digits. A longer number keeps its exponent, which marks it as rounded.
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return f"{cell:.15g}"
    return str(cell)


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        limits = resource.getrlimit(resource.RLIMIT_AS)
        most = min(limit for limit in (*limits, MAX_MEMORY) if limit != resource.RLIM_INFINITY)
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


if __name__ == "__main__":
    _limit_memory()
    try:
        write_sheets(Path(sys.argv[1]))
    except CalamineError as error:
        sys.exit(TOO_LARGE if "limit exceeded" in str(error) else UNREADABLE)
    except MemoryError:
        sys.exit(TOO_LARGE)
    except OSError as error:
        sys.exit(error.strerror)
