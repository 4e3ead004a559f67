"""How one file of several is read so that all of them read as one."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.errors import AtlasError
from themeatlas.base.partitions import OWN, PARSED
from themeatlas.base.source import ALL_ROLES, Source
from themeatlas.ingest.archives import File
from themeatlas.ingest.chunks import Chunk, distinct
from themeatlas.ingest.layout import Layout, find_layout
from themeatlas.ingest.overlap import id_notes
from themeatlas.ingest.posts import KEPT_ROLES, own_columns
from themeatlas.ingest.readers import file_chunks
from themeatlas.ingest.report import NoPosts
from themeatlas.ingest.roles import pair_notes, roles_named


@dataclass(frozen=True)
class Piece:
    """A chunk, with all that it takes to make a partition of it."""

    chunk: Chunk
    layout: Layout
    columns: dict[str, str]
    """For each of the corpus's own columns, what this file calls it."""
    notes: tuple[str, ...]

    def renamed(self, posts: pa.Table) -> pa.Table:
        parsed = {name: posts[name] for name in PARSED}
        return pa.table(parsed | {OWN + to: posts[OWN + at] for to, at in self.columns.items()})


@dataclass(frozen=True)
class Customs:
    """What earlier files have settled. Each file has its own format and roles, but for this."""

    names: dict[str, str] = field(default_factory=dict)
    """A role's column keeps the first name that it had."""
    by_header: dict[tuple[str, ...], dict[str, str]] = field(default_factory=dict)
    """Files with one header give the same roles to its columns."""

    def after(self, header: tuple[str, ...], roles: dict[str, str]) -> "Customs":
        names = self.names | {role: name for role, name in roles.items() if role not in self.names}
        return Customs(names, {header: roles} | self.by_header)

    def read_alike(self, other: "Customs", header: tuple[str, ...], roles: dict[str, str]) -> bool:
        """Whether a file that had these roles under the `other` customs is the same under these."""
        mine, theirs = self.after(header, roles), other.after(header, roles)
        return mine.names == theirs.names and mine.by_header[header] == theirs.by_header[header]


@dataclass(frozen=True)
class Reading:
    files: list[File]
    source: Source
    partition_bytes: int
    customs: Customs = field(default_factory=Customs)

    def pieces(self, file: File) -> Generator[Piece, None, None]:
        """At least one, or else `NoPosts` is raised."""
        with closing(self._chunks(file)) as chunks:
            top = next(chunks)
            layout = self._layout(top, file)
            names = self.customs.after((), layout.roles).names
            notes = (*id_notes(top.table, layout), *pair_notes(top.table, layout.roles))
            chunks_from_top = chain([top], chunks)
            del top
            for chunk in chunks_from_top:
                columns = _columns(chunk.table.column_names, layout.roles, names)
                yield Piece(chunk, layout, columns, notes + chunk.notes)

    def name_of(self, file: int) -> str:
        """What tells a file from the others; blank if there are none."""
        return self.files[file].name if len(self.files) > 1 else ""

    def _chunks(self, file: File) -> Generator[Chunk, None, None]:
        return file_chunks(file, self.source.sheet, self.partition_bytes)

    def _layout(self, top: Chunk, file: File) -> Layout:
        _check_rows(top)
        if len(self.files) > 1 and _are_areas(top.table):
            raise NoPosts("It holds areas, not posts.")
        asked = self._asked(tuple(top.table.column_names))
        return find_layout(top.table, asked, lambda name: self._further(name, file))

    def _asked(self, header: tuple[str, ...]) -> Source:
        """A later file need not have a named column."""
        if not self.customs.names:
            return self.source
        known = {name.casefold() for name in header}
        changes: dict[str, Any] = {
            role: None
            for role in ALL_ROLES
            if (name := getattr(self.source, role)) and name.strip().casefold() not in known
        }
        changes |= self.customs.by_header.get(header, {})
        return replace(self.source, **changes)

    def _further(self, name: str, first: File) -> Iterator[pa.ChunkedArray]:
        """A column of one file and then of the others, as one day's file may not tell its order."""
        for file in sorted(self.files, key=lambda file: file is not first):
            with suppress(NoPosts), closing(self._chunks(file)) as chunks:
                yield from (c.table[name] for c in chunks if name in c.table.column_names)


def _columns(header: list[str], roles: dict[str, str], settled: dict[str, str]) -> dict[str, str]:
    by_role = {settled[role]: roles[role] for role in KEPT_ROLES if role in roles}
    names = {own: name for name, own in by_role.items()}
    others = [name for name in own_columns(header, roles) if name not in names]
    taken = list(dict.fromkeys(settled[role] for role in KEPT_ROLES if role in settled))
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
