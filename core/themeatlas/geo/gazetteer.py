"""Places and their spellings: the world's, from GeoNames, or a user's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from themeatlas.geo.spelling import name_key
from themeatlas.geo.towns import towns

_PEOPLE_PER_KM2 = 3000
_EVERYDAY_ZIPF, _LARGE = 4.5, 50_000
_VAST_KM = 500
_UNDOUBTED = 10**12
"""The population given to a user's own places, so that none is ever doubted."""


class Form(IntEnum):
    """What a spelling is to its place."""

    NAME = 0
    ALIAS = 1
    CODE = 2
    """Of a state or country, such as TX."""
    AIRPORT = 3


class Also(IntFlag):
    """What else a spelling is."""

    WORD = 1
    FIRST_NAME = 2
    SURNAME = 4


@dataclass(frozen=True, eq=False)
class Gazetteer:
    name: pa.Array
    lat: np.ndarray
    lon: np.ndarray
    km: np.ndarray
    """How far from its centre a place reaches."""
    population: np.ndarray
    within: np.ndarray
    """The county, region or country around a place; -1 if there is none."""
    spellings: pa.Table
    """`key`, `place`, `form`, `also` and `zipf` (how common the word is), ordered by key."""

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each key's first row of `spellings`, and -1 for words that only begin a key."""
        keys = self.spellings["key"].to_pylist()
        rows = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
        for key in keys:
            while (key := key.rpartition(" ")[0]) and key not in rows:
                rows[key] = -1
        return rows

    @cached_property
    def columns(self) -> dict[str, np.ndarray]:
        return {name: self.spellings[name].to_numpy() for name in ("place", "form", "also", "zipf")}

    @cached_property
    def everyday(self) -> frozenset[str]:
        """Common words that are also some small place's name or a code, as "time" and "for" are."""
        keys, columns = self.spellings["key"], self.columns
        common = ((columns["also"] & Also.WORD) > 0) | (columns["zipf"] >= _EVERYDAY_ZIPF)
        large = (self.population[columns["place"]] >= _LARGE) & (columns["form"] == Form.NAME)
        return frozenset(keys.filter(common).to_pylist()) - {*keys.filter(large).to_pylist()}

    @cached_property
    def vast(self) -> frozenset[int]:
        """Continents, and stretches such as the Middle East that have no border or centre."""
        loose = (self.within < 0) & (self.km >= _VAST_KM) & (self.population < _UNDOUBTED)
        return frozenset(np.setdiff1d(np.flatnonzero(loose), self.within).tolist())

    def namesakes(self, row: int) -> range:
        """The rows that share the key whose first row this is."""
        return range(row, self._ends[np.searchsorted(self._ends, row, "right")])

    def around(self, place: int) -> list[int]:
        """The areas that a place lies in, the smallest first."""
        areas = []
        while (place := self.within.item(place)) >= 0:
            areas.append(place)
        return areas

    @cached_property
    def _ends(self) -> np.ndarray:
        keys = self.spellings["key"].combine_chunks().dictionary_encode().indices.to_numpy()
        return np.flatnonzero(np.diff(keys, append=-1)) + 1


@cache
def world() -> Gazetteer:
    """The towns, in the order of `towns()`, and then counties, regions and countries."""
    known, areas, spellings = towns(), _table("areas"), _table("spellings")

    def joined(of_towns: np.ndarray, column: str) -> np.ndarray:
        return np.concatenate([of_towns, areas[column].to_numpy()])

    return Gazetteer(
        pa.concat_arrays([*known.name.chunks, *areas["name"].chunks]),
        joined(known.lat, "lat"),
        joined(known.lon, "lon"),
        joined(town_km(known.population), "km"),
        joined(known.population, "population"),
        _table("within")["within"].to_numpy(),
        spellings,
    )


@cache
def country_middles() -> tuple[np.ndarray, ...]:
    """The latitude and longitude of each country's middle, and its reach in km."""
    countries = _table("areas").select(["middle_lat", "middle_lon", "km"]).drop_null()
    return tuple(column.to_numpy() for column in countries.columns)


def own_gazetteer(
    names: Sequence[Sequence[str]], lat: np.ndarray, lon: np.ndarray, km: np.ndarray
) -> Gazetteer:
    """Each place has one or more names, and is shown by the first."""
    keys = sorted({(name_key(name), place) for place, own in enumerate(names) for name in own})
    keys = [(key, place) for key, place in keys if key]
    plain = np.zeros(len(keys), np.uint8)
    spellings = {
        "key": pa.array([key for key, _ in keys], pa.string()),
        "place": pa.array([place for _, place in keys], pa.int32()),
    }
    return Gazetteer(
        pa.array([own[0] for own in names], pa.string()),
        lat=np.asarray(lat, np.float32),
        lon=np.asarray(lon, np.float32),
        km=np.asarray(km, np.float32),
        population=np.full(len(names), _UNDOUBTED),
        within=np.full(len(names), -1),
        spellings=pa.table(spellings | {"form": plain, "also": plain, "zipf": plain}),
    )


def town_km(population: np.ndarray) -> np.ndarray:
    return np.sqrt(population / _PEOPLE_PER_KM2 / np.pi).clip(1).astype(np.float32)


def _table(name: str) -> pa.Table:
    with pq.ParquetFile(Path(__file__).with_name(f"{name}.parquet")) as file:
        return file.read()
