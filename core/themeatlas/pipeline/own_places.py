"""The places that a user supplies: a gazetteer, and boundaries."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from themeatlas.base.cache import file_digest
from themeatlas.base.errors import AtlasError
from themeatlas.base.partitions import OWN
from themeatlas.base.progress import silent
from themeatlas.base.source import Source
from themeatlas.geo.gazetteer import Gazetteer, own_gazetteer
from themeatlas.ingest.importer import import_file
from themeatlas.ingest.preview import preview

if TYPE_CHECKING:
    from themeatlas.geo.boundaries import Boundaries

MAX_PLACES = 500_000
_USUAL_KM = 0.5
_GEOJSON = ".geojson"
_COLUMNS = {
    "name": r"(place|location)?[ _]?name|place|location|title|label",
    "aliases": r"alias(es)?|alternate[ _]?names|other[ _]names",
    "km": r"((precision|radius)[ _])?km",
}


def content_of(path: Path | None) -> str:
    """A digest, so that a file that was edited in place is read again."""
    return file_digest(path) if path else ""


def with_boundaries(source: Source) -> Source:
    """The source with the areas that come with its posts: among its files, or named like one.

    A GeoJSON file that cannot serve is passed over, as nobody asked for it.
    """
    if source.boundaries or not source.find_boundaries:
        return source
    posts = [file for file in source.files if file.suffix.lower() != _GEOJSON]
    offered = [file for file in source.files if file.suffix.lower() == _GEOJSON] if posts else []
    offered += [
        file.parent / (Path(file.name.removesuffix(".gz")).stem + _GEOJSON) for file in posts[:1]
    ]
    for path in offered:
        with suppress(OSError, AtlasError), path.open("rb") as file:
            top = file.read(2**20)
            if b'Polygon"' in top and b'"Point"' not in top:
                _boundaries(path, content_of(path))
                return replace(source, boundaries=path)
    return source


def boundaries_of(source: Source) -> "Boundaries | None":
    path = source.boundaries
    return _boundaries(path, content_of(path)) if path else None


def own_gazetteers(source: Source, with_codes: bool) -> list[Gazetteer]:
    """The gazetteer's places before the areas. Areas' codes suit a column, but not running text."""
    found = [_gazetteer(source.gazetteer)] if source.gazetteer else []
    if boundaries := boundaries_of(source):
        found.append(boundaries.gazetteer(with_codes))
    return found


@lru_cache(maxsize=4)
def _boundaries(path: Path, content: str) -> "Boundaries":
    from themeatlas.geo.boundaries import read_boundaries  # shapely is slow to import

    return read_boundaries(path)


def _gazetteer(path: Path) -> Gazetteer:
    """It is read as posts are, so it may come in any of their formats."""
    top = preview(Source(path)).table
    columns = {
        role: name
        for role, pattern in _COLUMNS.items()
        for name in reversed(top.column_names if top else [])
        if re.fullmatch(pattern, name, re.IGNORECASE)
    }
    wanted = AtlasError(f"The gazetteer {path.name} needs the columns name, lat and lon.")
    if "name" not in columns:
        raise wanted
    source = Source(path, text=columns["name"], time="", place="", author="")
    parts = import_file(source, silent, lambda digest, texts: None).partitions
    if sum(part.size for part in parts) > MAX_PLACES:
        raise AtlasError(f"A gazetteer may hold {MAX_PLACES:,} places. Shorten {path.name}.")
    stored = ["lat", "lon", *(OWN + name for name in columns.values())]
    table = pa.concat_tables(part.read(*stored) for part in parts).to_pandas()
    table = table.set_axis(["lat", "lon", *columns], axis=1).reindex(
        columns=["lat", "lon", *_COLUMNS]
    )
    if table["lat"].isna().all():
        raise wanted
    if len(lost := table["name"][table["lat"].isna()]):
        raise AtlasError(
            f"In {path.name}, '{lost.iloc[0]}' has no coordinates. Add them or remove it."
        )
    aliases = table["aliases"].astype("str").fillna("").str.split("[|;,]", regex=True)
    names = [[name.strip(), *more] for name, more in zip(table["name"], aliases, strict=True)]
    km = kilometres(table["km"])
    return own_gazetteer(names, table["lat"], table["lon"], np.where(km > 0, km, _USUAL_KM))


def kilometres(cells: pd.Series) -> np.ndarray:
    """Zero where a cell is blank or no distance."""
    km = pd.to_numeric(cells.astype("str").str.replace(",", "."), errors="coerce")
    return km.fillna(0).clip(0, 20_000).to_numpy(np.float32)
