"""Several files read one after another, as if they were one."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.errors import AtlasError
from themeatlas.base.partitions import OWN
from themeatlas.base.source import ROLES, Source
from themeatlas.ingest.archives import File
from themeatlas.ingest.chunks import Chunk, distinct
from themeatlas.ingest.layout import Layout, find_layout
from themeatlas.ingest.overlap import Seen, id_notes, post_keys
from themeatlas.ingest.posts import KEPT_ROLES, own_columns
from themeatlas.ingest.readers import file_chunks
from themeatlas.ingest.report import NoPosts
from themeatlas.ingest.roles import pair_notes, roles_named


@dataclass(frozen=True)
class Piece:
    """A chunk, with all that it takes to make a partition of it."""

    file: str
    chunk: Chunk
    layout: Layout
    repeated: np.ndarray | None
    columns: dict[str, str]
    """For each of the corpus's own columns, what this file calls it."""
    fraction: float

    def renamed(self, posts: pa.Table) -> pa.Table:
        parsed = {name: posts[name] for name in ("time", "lat", "lon")}
        return pa.table(parsed | {OWN + to: posts[OWN + at] for to, at in self.columns.items()})


class Reading:
    """Each file has its own format and roles. A role's column keeps the first name that it had."""

    def __init__(self, files: list[File], source: Source) -> None:
        self._files, self._source = files, source
        self._seen = Seen()
        self._roles_by_header: dict[tuple[str, ...], dict[str, str]] = {}
        self.roles: dict[str, str] = {}
        self.columns: dict[str, None] = {}
        self.notes: dict[str, None] = {}

    def pieces(self) -> Generator[Piece, None, None]:
        done, total = 0, sum(file.size for file in self._files) or 1
        for file in self._files:
            try:
                for piece in self._pieces(file):
                    yield replace(piece, fraction=(done + piece.fraction * file.size) / total)
            except AtlasError as error:
                if len(self._files) == 1:
                    raise
                if not isinstance(error, NoPosts):
                    raise AtlasError(f"{file.name}: {error}") from None
                self.notes[f"{file.name} was passed over. {error}"] = None
            done += file.size
            self._seen.next_file()
        if not self.roles:
            raise AtlasError(f"None of the files holds posts. {next(iter(self.notes))}")

    def _pieces(self, file: File) -> Iterator[Piece]:
        with closing(file_chunks(file, self._source.sheet)) as chunks:
            top = next(chunks)
            layout = self._layout(top, file)
            self.notes |= dict.fromkeys(
                id_notes(top.table, layout) + pair_notes(top.table, layout.roles)
            )
            self.roles |= {
                role: name for role, name in layout.roles.items() if role not in self.roles
            }
            for chunk in chain([top], chunks):
                self.notes |= dict.fromkeys(chunk.notes)
                repeated = None
                if len(self._files) > 1 and len(chunk.table):
                    repeated = self._seen.before(post_keys(chunk.table, layout))
                columns = self._columns(chunk.table.column_names, layout.roles)
                self.columns |= dict.fromkeys(columns)
                yield Piece(file.name, chunk, layout, repeated, columns, chunk.fraction)

    def _layout(self, top: Chunk, file: File) -> Layout:
        _check_rows(top)
        header = tuple(top.table.column_names)
        if len(self._files) > 1 and _are_areas(top.table):
            raise NoPosts("It holds areas, not posts.")
        layout = find_layout(top.table, self._asked(header), lambda name: self._further(name, file))
        self._roles_by_header[header] = layout.roles
        return layout

    def _asked(self, header: tuple[str, ...]) -> Source:
        """Files with one header are read alike. A later file need not have a named column."""
        if not self.roles:
            return self._source
        known = {name.casefold() for name in header}
        changes: dict[str, Any] = {
            role: None
            for role in (*ROLES, "story", "title")
            if (name := getattr(self._source, role)) and name.strip().casefold() not in known
        }
        changes |= self._roles_by_header.get(header, {})
        return replace(self._source, **changes)

    def _further(self, name: str, first: File) -> Iterator[pa.ChunkedArray]:
        """A column of one file and then of the others, as one day's file may not tell its order."""
        for file in sorted(self._files, key=lambda file: file is not first):
            with suppress(NoPosts), closing(file_chunks(file, self._source.sheet)) as chunks:
                yield from (c.table[name] for c in chunks if name in c.table.column_names)

    def _columns(self, header: list[str], roles: dict[str, str]) -> dict[str, str]:
        by_role = {self.roles[role]: roles[role] for role in KEPT_ROLES if role in roles}
        names = {own: name for name, own in by_role.items()}
        others = [name for name in own_columns(header, roles) if name not in names]
        taken = list(dict.fromkeys(self.roles[role] for role in KEPT_ROLES if role in self.roles))
        names |= dict(zip(others, distinct([*taken, *others])[len(taken) :], strict=True))
        return {names[name]: name for name in header if name in names} | by_role


def _are_areas(table: pa.Table) -> bool:
    names = table.column_names
    wide = "precision_km" in names and pc.all(pc.not_equal(table["precision_km"], "")).as_py()
    return wide and not {"text", "time"} & roles_named(names)


def _check_rows(top: Chunk) -> None:
    if len(top.table):
        return
    if any(row.kind == "overlong" for row in top.aside):
        raise AtlasError(
            "Every row has more cells than the header. Name each column in the header, and "
            "put quote marks around texts that hold a separator."
        )
    if top.dialect or top.table.num_columns:
        raise NoPosts("The file has a header but no rows.")
    raise NoPosts("The file holds no records. Each post should be an object with named fields.")
