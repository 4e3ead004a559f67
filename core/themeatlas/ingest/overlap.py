"""Ids, and posts that stand in more than one file."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.cache import whole_file
from themeatlas.base.executor import kernel
from themeatlas.base.groups import repeated
from themeatlas.base.machine import eight_bytes
from themeatlas.base.mapped import mapped, write_array
from themeatlas.base.shuffle import Hands, arrays, bucket_of, dealt, shuffle
from themeatlas.base.spans import spans
from themeatlas.base.strings import utf8
from themeatlas.ingest.layout import Layout

# A spreadsheet keeps 15 digits of a number, and shows the rest as zeros or as an exponent.
_EXPONENT = r"\d(?:[.,]\d+)?[eE]\+\d+"
_ROUNDED = rf"^\s*(?:{_EXPONENT}|\d{{15}}0+(?:\.0)?)\s*$"
WORLDWIDE = 15
"""An id this long names one post anywhere. A shorter one may only count its file's rows."""


def are_sound(ids: pa.ChunkedArray) -> np.ndarray:
    """Which ids are there, and may not have been rounded."""
    sound = np.array(pc.and_not(pc.ascii_is_decimal(ids), pc.ends_with(ids, "0")))
    doubtful = pc.match_substring_regex(ids.filter(~sound), rf"{_ROUNDED}|^\s*$")
    sound[~sound] = ~np.array(doubtful, bool)
    return sound


def id_notes(table: pa.Table, layout: Layout) -> list[str]:
    if not layout.id or not len(table):
        return []
    ids = table[layout.id].slice(0, 1000)
    if pc.mean(pc.match_substring_regex(ids, _ROUNDED)).as_py() < 0.5:
        return []
    return [f"A spreadsheet has rounded the ids in '{layout.id}'. No posts are merged by them."]


def post_keys(table: pa.Table, posts: pa.Table, layout: Layout) -> np.ndarray:
    """Equal for the same post: by a long id and the time, or else by all that the post says.

    `posts` is what the rows of `table` were parsed into.
    """
    blank = pa.chunked_array([pa.repeat("", len(table))])
    ids = table[layout.id] if layout.id else blank
    keys = _mixed(posts["time"].to_numpy().astype(np.uint64), *utf8(ids.combine_chunks()))
    unnamed = pc.utf8_length(ids).to_numpy() < WORLDWIDE
    if not unnamed.all():
        unnamed |= ~are_sound(ids)
    if not unnamed.any():
        return keys
    point = np.column_stack([posts["lat"].to_numpy(), posts["lon"].to_numpy()])[unnamed]
    point = np.nan_to_num(point + np.float32(0), nan=360)  # one way to write zero, and nowhere
    starts = 8 * np.arange(len(point) + 1, dtype=np.int32)
    said = _mixed(keys[unnamed], point.ravel().view(np.uint8), starts)
    for role in ("text", "author", "place", "story"):
        column = table[layout.roles[role]] if role in layout.roles else blank
        said = _mixed(said, *utf8(column.filter(unnamed).combine_chunks()))
    keys[unnamed] = said
    return keys


def write_keys(keys: np.ndarray, rows: np.ndarray, path: Path) -> None:
    """Keep the key and the row of each post of a partition, for `find_repeats`."""
    with whole_file(path) as draft:
        write_array(np.stack([keys, rows.astype(keys.dtype)]), draft)


def find_repeats(partitions: Sequence[tuple[int, Path]], posts: int) -> dict[int, np.ndarray]:
    """The posts that an earlier file holds too. Repeats within one file are that file's business.

    Each partition is given as the number of its file, and the path of its keys.
    For each that has repeats, by its position, the result has their rows.
    """
    buckets, numbered = len(spans(posts)), list(enumerate(partitions))
    found = shuffle(partial(_deal, buckets), numbered, _repeats, buckets)
    partition, row = map(np.concatenate, zip(*found, strict=True))
    return {int(at): row[among] for at, among in pd.Series(row).groupby(partition).indices.items()}


def _deal(buckets: int, numbered: tuple[int, tuple[int, Path]]) -> Hands:
    number, (file, path) = numbered
    keys, rows = mapped(path)
    where = {"file": np.full(len(keys), file, "i2"), "partition": np.full(len(keys), number, "i4")}
    columns = {"key": keys, "row": rows.astype("i4")} | where
    return dealt(columns, bucket_of(keys, buckets), buckets)


def _repeats(bucket: pa.RecordBatch) -> tuple[np.ndarray, np.ndarray]:
    keys, row, file, partition = arrays(bucket)
    twice = repeated(keys)
    first = pd.Series(file[twice]).groupby(keys[twice], sort=False).transform("min").to_numpy()
    later = twice[file[twice] > first]
    return partition[later], row[later]


@kernel
def _mixed(keys: np.ndarray, data: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each key with the bytes of its string stirred in."""
    mixed = np.empty(len(keys), np.uint64)
    for row in range(len(keys)):
        at, end = np.int64(starts[row]), np.int64(starts[row + 1])
        key, tail = _stirred(_stirred(keys[row]) ^ np.uint64(end - at)), np.uint64(0)
        while at + 8 <= end:
            key, at = _stirred(key ^ eight_bytes(data, at)), at + 8
        for byte in data[at:end]:
            tail = tail << np.uint64(8) | np.uint64(byte)
        mixed[row] = _stirred(key ^ tail)
    return mixed


@kernel
def _stirred(bits: np.uint64) -> np.uint64:
    """SplitMix64's finalizer: each bit in changes half of the bits out."""
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)
