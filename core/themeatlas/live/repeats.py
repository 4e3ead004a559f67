"""Posts that a project already holds."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from themeatlas.base.partitions import NO_TIME, OWN, fetch
from themeatlas.ingest.chunks import with_columns
from themeatlas.pipeline.corpus import Corpus


class Repeats:
    """Batches are known by their feeds' ids, at eight bytes a post.

    The project's `first` files may be an export of the same feed, with other ids or none. A post
    is one of theirs if it has the same time, text and author.
    """

    def __init__(self, batches: Sequence[Path] = (), first: Corpus | None = None) -> None:
        hashes = [_hashes(pq.read_table(path)) for path in batches]
        self._known, self._first = np.sort(np.concatenate([np.empty(0, np.uint64), *hashes])), first

    def without(self, batch: pa.Table) -> pa.Table:
        ids = _hashes(batch)
        known = self._known.searchsorted(ids, "right") > self._known.searchsorted(ids)
        return batch.filter(~(known | pd.Index(ids).duplicated() | self._in_first(batch)))

    def add(self, batch: pa.Table) -> None:
        ids = np.sort(_hashes(batch))
        self._known = np.insert(self._known, self._known.searchsorted(ids), ids)

    def _in_first(self, batch: pa.Table) -> np.ndarray | bool:
        if not (first := self._first):
            return False
        time = batch["time"].cast(pa.int64()).fill_null(NO_TIME).to_numpy()
        posts = np.flatnonzero(pd.Index(first.marks.time).isin(time[time != NO_TIME]))
        roles = [
            role
            for role in ("text", "author")
            if role in first.roles and role in batch.schema.names
        ]
        said = fetch(first.imported.partitions, posts, [OWN + first.roles[role] for role in roles])
        held = set(zip(first.marks.time[posts].tolist(), *said.to_pydict().values(), strict=True))
        arrived = zip(time.tolist(), *batch.select(roles).to_pydict().values(), strict=True)
        return np.fromiter((post in held for post in arrived), bool, len(batch))


def _hashes(batch: pa.Table) -> np.ndarray:
    return pd.util.hash_array(with_columns(batch, ["id"])["id"].to_numpy(), categorize=False)
