"""Ids, and posts that stand in more than one file."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from themeatlas.ingest.layout import Layout

# A spreadsheet keeps 15 digits of a number, and shows the rest as zeros or as an exponent.
_EXPONENT = r"\d(?:[.,]\d+)?[eE]\+\d+"
_ROUNDED = rf"^\s*(?:{_EXPONENT}|\d{{15}}0+(?:\.0)?)\s*$"
WORLDWIDE = 15
"""An id this long names one post anywhere. A shorter one may only count its file's rows."""


def are_sound(ids: pa.ChunkedArray) -> np.ndarray:
    """Which ids are there, and may not have been rounded."""
    return pc.invert(pc.match_substring_regex(ids, rf"{_ROUNDED}|^\s*$")).to_numpy()


def id_notes(table: pa.Table, layout: Layout) -> list[str]:
    if not layout.id or not len(table):
        return []
    ids = table[layout.id].slice(0, 1000)
    if pc.mean(pc.match_substring_regex(ids, _ROUNDED)).as_py() < 0.5:
        return []
    return [f"A spreadsheet has rounded the ids in '{layout.id}'. No posts are merged by them."]


def row_hashes(columns: list) -> np.ndarray:
    """64 bits for the texts in each row."""
    rows = pc.binary_join_element_wise(*columns, "\x1f").cast(pa.binary()).to_pylist()
    return np.fromiter(map(xxhash.xxh3_64_intdigest, rows), np.uint64, len(rows))


def post_keys(table: pa.Table, layout: Layout) -> np.ndarray:
    """Equal for the same post: by a long id and the time, or else by all that the post says."""
    blank = pa.chunked_array([pa.repeat("", len(table))])
    ids = table[layout.id] if layout.id else blank
    when = pa.array(layout.times(table).seconds).cast(pa.string())
    where = (pa.array(axis.astype(np.float32)).cast(pa.string()) for axis in layout.points(table))
    roles = (layout.roles.get(role) for role in ("text", "author", "place", "story"))
    said = [*(table[name] if name else blank for name in roles), *where]
    named = are_sound(ids) & (pc.utf8_length(ids).to_numpy() >= WORLDWIDE)
    return row_hashes([ids, when, *(pc.if_else(named, "", column) for column in said)])


class Seen:
    """The posts of the files read so far, at eight bytes each."""

    def __init__(self) -> None:
        self._earlier = np.empty(0, np.uint64)
        self._current: list[np.ndarray] = []

    def before(self, keys: np.ndarray) -> np.ndarray:
        """Which of these an earlier file held. Repeats within one file are that file's business."""
        found = np.searchsorted(self._earlier, keys, "right") > np.searchsorted(self._earlier, keys)
        self._current.append(keys[~found])
        return found

    def next_file(self) -> None:
        # A stable sort is quick on the long run that is already in order.
        self._earlier = np.sort(np.concatenate([self._earlier, *self._current]), kind="stable")
        self._current = []
