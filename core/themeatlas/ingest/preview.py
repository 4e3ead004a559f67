"""The top of a source as it stands, for a user who must name its sheet or columns."""

from contextlib import closing, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from themeatlas.base.errors import AtlasError
from themeatlas.base.source import ROLES, Source
from themeatlas.ingest.archives import File, files_in
from themeatlas.ingest.chunks import MAX_ROW_BYTES
from themeatlas.ingest.readers import explained, file_chunks, workbook_in
from themeatlas.ingest.roles import find_roles

_ROWS = 20


@dataclass(frozen=True)
class Preview:
    files: tuple[str, ...] = ()
    """The names of all the files, those in archives included."""
    file: str = ""
    """The one that is shown: the first with rows."""
    table: pa.Table | None = None
    sheets: tuple[str, ...] = ()
    sheet: str | None = None

    def roles(self, source: Source) -> dict[str, str]:
        """Those that the top rows suggest, for when the import has stopped."""
        if self.table is not None:
            with suppress(AtlasError):
                return find_roles(self.table, source)
        return {role: name for role in (*ROLES, "title") if (name := getattr(source, role))}


def preview(source: Source) -> Preview:
    """As much as can be read. The import says what is wrong with the rest."""
    with suppress(AtlasError), explained():
        paths = source.files
        return _preview(paths, source.sheet, paths[0].stat().st_mtime_ns)
    return Preview()


@lru_cache(maxsize=8)
def _preview(paths: tuple[Path, ...], sheet: str | None, changed: int) -> Preview:
    with files_in(paths) as files:
        names = tuple(file.name for file in files)
        for file in files:
            table, workbook = _top(file, sheet), workbook_in(file)
            if workbook and workbook.sheets:
                known = sheet if sheet in workbook.sheets else None
                chosen = known or (workbook.choose(sheet) if table is not None else None)
                return Preview(names, file.name, table, tuple(workbook.sheets), chosen)
            if table:
                return Preview(names, file.name, table)
        return Preview(names)


def _top(file: File, sheet: str | None) -> pa.Table | None:
    with suppress(AtlasError), closing(file_chunks(file, sheet, MAX_ROW_BYTES)) as chunks:
        table = next(chunks).table
        # A slice would keep the whole chunk in memory.
        return table.take(pa.array(range(min(_ROWS, len(table))), pa.int8()))
    return None
