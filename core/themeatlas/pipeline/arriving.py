"""A corpus takes in the batches of posts that have arrived since its files were read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import time as now

import numpy as np
import pyarrow as pa

from themeatlas.base import cache
from themeatlas.base.partitions import NO_TIME, Partition
from themeatlas.base.progress import silent
from themeatlas.ingest.arrivals import FILE_NAME, with_batches
from themeatlas.ingest.importer import Imported
from themeatlas.pipeline.corpus import Corpus, Marks, mappable
from themeatlas.pipeline.locating import locate, locating_key
from themeatlas.pipeline.locations import COARSE_KM, How, Locations
from themeatlas.pooling.periods import is_stray_time

_DAY = 86_400
_PRESENT = 7 * _DAY
"""A post this recent is no stray, however old the posts before it."""


def grown(first: Corpus, batches: Sequence[Path]) -> Corpus:
    """`first` is the corpus of the files alone. Only new batches are parsed and located."""
    if not batches:
        return first
    imported = with_batches(first.imported, batches, first.source.path.name == FILE_NAME)
    later = imported.partitions[len(first.imported.partitions) :]
    times, found = zip(*(_marked(first, imported, part) for part in later), strict=True)
    locations, time = _joined([first.locations, *found]), np.concatenate([first.marks.time, *times])
    located = mappable(locations.lat, locations.lon, locations.km <= COARSE_KM)
    marks = Marks(time, locations.lat, locations.lon, _believed(time), located)
    # A post dated ahead comes to be believed as time passes, though no batch has changed.
    digest = cache.digest(locating_key(imported, first.source), int(marks.dated.sum()))
    return replace(first, imported=imported, marks=marks, locations=locations, digest=digest)


def _believed(time: np.ndarray) -> np.ndarray:
    """Judged among all the posts, as the first few may be the ones that are wrong."""
    dated, ahead = time != NO_TIME, time > now() + _DAY
    if 2 * ahead.sum() <= dated.sum():  # or it is an exercise, or this computer's clock is wrong
        dated &= ~ahead
    present = ~ahead & (time > now() - _PRESENT)
    dated[dated] = ~is_stray_time(time[dated])
    return dated | present


def _marked(first: Corpus, imported: Imported, part: Partition) -> tuple[np.ndarray, Locations]:
    """A few posts cannot show how best to locate them, so they go the way of the first."""
    how, source = first.locations.counts() if first.locations.approximate else {}, first.source
    if source.locate == "auto":
        unlocated = first.extent is None and "place" not in first.roles
        way = "text" if How.TEXT in how or unlocated else "place" if How.PLACE in how else "auto"
        source = replace(source, locate=way if first.locations.real else "auto")
    key = cache.digest(part.digest, sorted(imported.roles.items()))
    alone = replace(imported, digest=key, partitions=(replace(part, first=0),))
    time, lat, lon = (column.to_numpy() for column in part.read("time", "lat", "lon").columns)
    return time, locate(alone, source, lat, lon, silent)


def _joined(parts: Sequence[Locations]) -> Locations:
    def whole(name: str) -> np.ndarray:
        return np.concatenate([getattr(part, name) for part in parts])

    found = replace(Locations.given(whole("lat"), whole("lon")), real=parts[0].real)
    if not any(part.approximate for part in parts):
        return found
    names = [part.name if part.approximate else pa.repeat("", len(part.lat)) for part in parts]
    return replace(found, how=whole("how"), km=whole("km"), name=pa.concat_arrays(names))
