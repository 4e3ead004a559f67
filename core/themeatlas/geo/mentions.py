"""Places that texts mention."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from themeatlas.geo.extent import Extent
from themeatlas.geo.towns import towns, towns_in


@dataclass(frozen=True)
class Mentions:
    """One entry a mention, ordered by post and start."""

    post: np.ndarray
    start: np.ndarray
    """With `end`, offsets in characters."""
    end: np.ndarray
    name: pa.Array
    """The gazetteer's name for the place, however the post spells it."""
    lat: np.ndarray
    lon: np.ndarray
    km: np.ndarray
    """How far from its centre the place reaches."""


def find_places(texts: pa.Array, near: Extent | None = None) -> Mentions:
    """The places that each text names. Those in `near` are preferred to their namesakes."""
    known = towns()
    wanted = np.concatenate([towns_in(near, 2000) if near else [], np.arange(5000)]).astype(int)
    named = dict(zip(known.name.take(wanted[::-1]).to_pylist(), wanted[::-1], strict=True))
    found = [
        (post, *match.span(), named[match[0]])
        for post, text in enumerate(texts.to_pylist())
        for match in re.finditer(r"[A-Z]\w+(?: [A-Z]\w+)*", text or "")
        if match[0] in named
    ]
    post, start, end, town = np.array(found, np.int32).reshape(-1, 4).T
    km = np.sqrt(known.population[town] / 2000).astype(np.float32)
    name = known.name.take(town).combine_chunks()
    return Mentions(post, start, end, name, known.lat[town], known.lon[town], km)
