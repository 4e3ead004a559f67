"""A loaded file: its posts, their import report, and who said what first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from time import time as now
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base import cache
from themeatlas.base.executor import parallel_map
from themeatlas.base.partitions import NO_TIME, OWN, Partition, fetch
from themeatlas.base.progress import Progress, part, silent
from themeatlas.base.source import Source
from themeatlas.base.spans import by_spans, counting, each_span, joined_columns, kept, spread
from themeatlas.geo.extent import Extent, extent_of, is_stray
from themeatlas.geo.spots import are_precise
from themeatlas.geo.swaps import SWAPPED, seem_swapped
from themeatlas.geo.towns import usual_zone
from themeatlas.ingest.importer import Imported, import_file
from themeatlas.ingest.report import ImportReport
from themeatlas.pipeline.columns import categories
from themeatlas.pipeline.locating import locate, locating_key
from themeatlas.pipeline.locations import COARSE_KM, How, Locations
from themeatlas.pipeline.own_places import boundaries_of, with_boundaries
from themeatlas.pipeline.voices import authors, originals, spots, voice_order
from themeatlas.pooling.periods import in_zone, is_stray_time
from themeatlas.text.sample import rows_of
from themeatlas.text.tokens import Tokens, partition_tokens, unescape

if TYPE_CHECKING:
    from themeatlas.geo.boundaries import Boundaries


@dataclass(frozen=True)
class Marks:
    """When and where each post was made. Strays are neither `dated` nor `located`.

    Nor is a post `located` that is known only to a state or a country.
    """

    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    dated: np.ndarray
    located: np.ndarray

    def points(self) -> tuple[np.ndarray, np.ndarray]:
        """The latitudes and longitudes of the `located` posts."""
        return kept(self.lat, self.located), kept(self.lon, self.located)


@dataclass(frozen=True)
class Voices:
    """Who speaks in each post."""

    original: np.ndarray
    """The post that a repost or copy repeats; for any other, itself."""
    posts: np.ndarray
    """The originals, which are the posts that count. Each voice's stand together."""
    voice: np.ndarray
    """The voice of each of `posts`: its author, or its spot, or else the post alone."""


@dataclass(frozen=True, eq=False)
class Corpus:
    source: Source
    imported: Imported
    marks: Marks
    locations: Locations
    boundaries: "Boundaries | None"
    digest: str
    """Of the posts and of how they were located."""
    known_voices: Voices | None = None
    """Where these were carried over from fewer posts."""

    def __len__(self) -> int:
        return len(self.marks.time)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} posts from {self.source.path.name}>"

    @property
    def roles(self) -> dict[str, str]:
        return self.imported.roles

    @property
    def is_cached(self) -> bool:
        """False once the cache has let its posts go."""
        return all(partition.path.exists() for partition in self.imported.partitions)

    @property
    def other_columns(self) -> list[str]:
        """Those to filter or pool by."""
        return [name for name in self.imported.columns if name != self.roles["text"]]

    @cached_property
    def unit(self) -> str:
        """What voices are called. Without authors, posts from one spot are one "source"."""
        if "author" in self.roles:
            return "people"
        return "sources" if are_precise(*self._exact_points(len(self) // 100_000 + 1)) else "posts"

    @cached_property
    def zone(self) -> str:
        """The display zone. Times whose own zone is unknown are never shifted."""
        marks, known = self.marks, self.imported.zoned or self.source.file_timezone
        if self.source.timezone or not known or not marks.located.any():
            return self.source.timezone or self.source.file_timezone or "UTC"
        return usual_zone(*marks.points())

    @cached_property
    def extent(self) -> Extent | None:
        return extent_of(*self.marks.points()) if self.marks.located.any() else None

    @cached_property
    def span(self) -> pd.DatetimeIndex:
        """The first and the last time, strays aside; empty if no post has one."""
        return in_zone(_ends(kept(self.marks.time, self.marks.dated)), self.zone)

    @cached_property
    def latest(self) -> int:
        """The time of the latest post, or 0. One dated ahead does not move it past the present."""
        return int(min(self.span[-1].timestamp(), now())) if len(self.span) else 0

    @cached_property
    def report(self) -> ImportReport:
        marks, problems = self.marks, self.imported.problems
        timed = kept(marks.time, marks.time != NO_TIME)
        located = int(np.isfinite(marks.lat).sum())
        ends = [moment.isoformat() for moment in in_zone(_ends(timed), self.zone)]
        start, end = ends or (None, None)
        notes = [*self.imported.notes, *self.locations.notes()]
        if path := self.source.boundaries:
            notes.append(f"Maps are drawn on the areas of {path.name}.")
        notes += [SWAPPED] * ("lat" in self.roles and seem_swapped(marks.lat, marks.lon))
        if len(timed) > self.imported.zoned and not (
            self.source.timezone or self.source.file_timezone
        ):
            notes.append(
                "Times that name no zone are taken as UTC. Set the time zone if they are local."
            )
        if strays := located - int(marks.located.sum() + (self.locations.km > COARSE_KM).sum()):
            notes.append(f"Posts far from all the others, kept but left off the map: {strays:,}.")
        if strays := len(timed) - int(marks.dated.sum()):
            notes.append(
                f"Posts years from all the others, kept but left off timelines: {strays:,}."
            )
        rows = len(self) + sum(problem.rows for problem in problems if problem.left_out)
        counts = rows, len(self), located, len(timed)
        return ImportReport(*counts, start, end, self.zone, self.roles, problems, tuple(notes))

    @property
    def token_sources(self) -> list[Callable[[], Tokens]]:
        """For each partition, a call that maps its tokens, for as long as they are held."""
        column = OWN + self.roles["text"]
        return [partial(_tokens_of, partition, column) for partition in self.imported.partitions]

    def tokens(self) -> list[Tokens]:
        """Every partition's, mapped once."""
        return self._tokens

    def lengths(self) -> np.ndarray:
        """How many words each post has, stop words too."""
        return np.concatenate([np.diff(tokens.starts) for tokens in self.tokens()])

    @cached_property
    def voices(self) -> Voices:
        if self.known_voices:
            return self.known_voices
        return cache.cached("voices", cache.digest(self.imported.digest), Voices, self._voices)

    @cached_property
    def copies(self) -> np.ndarray:
        """How many other posts repeat each post."""
        original = self.voices.original
        repeated = kept(original, by_spans(np.not_equal, original, counting(len(self))))
        copies = np.zeros(len(self), np.int32)
        np.add.at(copies, repeated, np.int32(1))
        return copies

    def categories(self, column: str) -> tuple[list[str], np.ndarray]:
        """A column's values, whatever their letter case, and each post's (`NOWHERE` if blank)."""
        return categories(self.imported, column)

    @lru_cache(maxsize=8)  # noqa: B019 (a corpus is only handles on mapped files)
    def common_values(self, column: str, most: int = 300) -> list[str]:
        return self.categories(column)[0][:most]

    def table(self, posts: np.ndarray, columns: Sequence[str] = ()) -> pd.DataFrame:
        """These posts' time, author and text, and any of the file's own columns, indexed by id.

        Where some posts are only roughly located, `approximate` says where and how roughly.
        """
        names: dict[str, str] = {r: self.roles[r] for r in ("text", "author") if r in self.roles}
        names |= {column: column for column in columns if column not in {*names, "time"}}
        stored = fetch(self.imported.partitions, posts, [OWN + n for n in {*names.values()}])
        table = pd.DataFrame(
            {k: stored[OWN + n].to_pylist() for k, n in names.items()}, posts, dtype="str"
        )
        table["text"] = table["text"].map(unescape)
        if "time" in self.roles:
            table.insert(0, "time", in_zone(self.marks.time[posts], self.zone))
        if self.locations.approximate:
            table["approximate"] = pd.array(self.locations.caveats(posts), "str")
        return table

    def written(self, posts: np.ndarray) -> pa.Array:
        """These posts' texts as the file has them, which is how offsets count."""
        column = OWN + self.roles["text"]
        return fetch(self.imported.partitions, posts, [column])[0].combine_chunks()

    def plain_words(self, posts: np.ndarray) -> pa.Array:
        """These posts as all their words, stop words too, between single spaces."""
        rows = rows_of(self.tokens(), posts)
        words = pa.ListArray.from_arrays(rows.starts, rows.spellings.take(rows.words))
        return pc.binary_join(words, " ")

    @cached_property
    def _tokens(self) -> list[Tokens]:
        return list(parallel_map(lambda source: source(), self.token_sources))

    def _exact_points(self, step: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Posts that share a town's centre are not one voice."""
        lat, lon = self.marks.lat[::step], self.marks.lon[::step]
        if not self.locations.approximate:
            return lat, lon
        how = self.locations.how[::step]
        return by_spans(lambda a, b: np.where(a == How.GIVEN, b, np.nan), how, lat), lon

    def _voices(self) -> Voices:
        original = originals(self.imported.partitions, self.token_sources, self.marks.time)
        counts = by_spans(np.equal, original, counting(len(self)))
        pieces = ((posts, voice, counts.take(posts)) for posts, voice in self._voice_order())
        return Voices(original, *joined_columns((p[own], v[own]) for p, v, own in pieces))

    def by_voice(self) -> list[np.ndarray]:
        """All the posts, each voice's together, and their voices."""
        return joined_columns(self._voice_order())

    def _voice_order(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        partitions = self.imported.partitions
        if self.unit == "posts":
            return each_span(lambda posts: (posts, posts), counting(len(self)))
        if self.unit == "sources":
            return voice_order(partitions, partial(spots, *self._exact_points()), piles=True)
        return voice_order(partitions, partial(authors, OWN + self.roles["author"]))


def open_corpus(source: Source, progress: Progress = silent) -> Corpus:
    imported = import_file(source, part(progress, 0, 0.95), _tokenize)
    source, key = with_boundaries(source), cache.digest(imported.digest)
    marks = cache.cached("marks", key, Marks, lambda: _marks(imported.partitions))
    found = locate(imported, source, marks.lat, marks.lon, part(progress, 0.95, 1))
    if found.approximate:
        located = mappable(found.lat, found.lon, found.km <= COARSE_KM)
        marks = replace(marks, lat=found.lat, lon=found.lon, located=located)
    cache.trim()
    return Corpus(
        source, imported, marks, found, boundaries_of(source), locating_key(imported, source)
    )


def mappable(lat: np.ndarray, lon: np.ndarray, precise: np.ndarray | bool = True) -> np.ndarray:
    """Which posts are `located`: those with a `precise` point that is no stray."""
    located = by_spans(np.isfinite, lat) & precise
    return spread(~is_stray(kept(lat, located), kept(lon, located)), located, False)


def _tokenize(digest: str, texts: pa.ChunkedArray) -> None:
    partition_tokens(digest, lambda: texts)


def _tokens_of(partition: Partition, column: str) -> Tokens:
    return partition_tokens(partition.digest, lambda: partition.read(column)[0])


def _marks(partitions: Sequence[Partition]) -> Marks:
    tables = parallel_map(lambda each: each.read("time", "lat", "lon"), partitions)
    time, lat, lon = joined_columns([c.to_numpy() for c in table.columns] for table in tables)
    timed = by_spans(lambda times: times != NO_TIME, time)
    dated = spread(~is_stray_time(kept(time, timed)), timed, False)
    return Marks(time, lat, lon, dated, mappable(lat, lon))


def _ends(times: np.ndarray) -> np.ndarray:
    return np.array([times.min(), times.max()]) if len(times) else times
