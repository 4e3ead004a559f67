"""Whatever is done to a file, it is read or refused with a message, and no row goes unreported."""

import csv
import gzip
import io
import json
from contextlib import suppress

import numpy as np
from builders import column
from hypothesis import given
from hypothesis import strategies as st
from test_exports import SKEET, TOOT, TWEET
from test_formats import FEATURES, FEED, LINES, POSTS
from test_times import SPELLINGS

from themeatlas import AtlasError
from themeatlas.base.partitions import NO_TIME
from themeatlas.base.source import Source
from themeatlas.ingest.batches import batch_cells
from themeatlas.ingest.coordinates import parse_degrees, parse_pairs
from themeatlas.ingest.layout import find_layout
from themeatlas.ingest.posts import parse_posts
from themeatlas.ingest.times import is_day_first, parse_times

SOURCE = Source("posts", timezone="America/New_York")
FILES = {
    "csv": POSTS.to_csv().encode(),
    "tabs": POSTS.to_csv(sep="\t").encode("utf-16"),
    "backslashes": POSTS.to_csv(doublequote=False, escapechar="\\").encode(),
    "json lines": LINES.encode(),
    "json": POSTS.to_json(orient="split", indent=1).encode(),
    "xml": FEED.format("no power").encode(),
    "parquet": POSTS.to_parquet(),
    "gzip": gzip.compress(POSTS.to_csv().encode(), mtime=0),
}
RECORDS = [
    TWEET,
    SKEET,
    TOOT,
    FEATURES[0],
    {"data": [{"id": "1", "text": "no power", "geo": {"place_id": "p"}}], "includes": {}},
    {"data": {"id": "1", "text": "no power"}, "includes": {"users": [{"id": "5"}]}},
]
PIECES = [*(bytes([mark]) for mark in b'",;\t\n\r\\{}[]<>:\0\xff '), b"", b"1e999", b"\xc3"]
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1.5, float("nan"), "", "x", "1e999", "\ud83d"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("0id"), inner),
    max_leaves=4,
)


def edits(pieces):
    """Where to cut, as a share of the length, how much to cut, and what to put there."""
    edit = st.tuples(st.integers(0, 999), st.sampled_from([0, 1, 1, 9]), st.sampled_from(pieces))
    return st.lists(edit, min_size=1, max_size=4)


def edited(content, changes):
    for place, length, piece in changes:
        at = place * len(content) // 999
        content = content[:at] + piece + content[at + length :]
    return content


def read_or_refuse(batch):
    with suppress(AtlasError):
        if len((chunk := batch_cells(batch)).table):
            posts = parse_posts(chunk, find_layout(chunk.table, SOURCE)).posts
            posts.validate(full=True)
            assert not (np.abs(posts["lat"].to_numpy()) > 90).any()


def paths(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from paths(value[key])


@given(st.sampled_from(list(FILES)), edits(PIECES))
def test_a_damaged_file_is_read_or_refused(kind, changes):
    read_or_refuse(edited(FILES[kind], changes))


@given(st.sampled_from(RECORDS), st.integers(0, 99), VALUES)
def test_a_record_with_any_value_anywhere_is_read_or_refused(record, place, value):
    record = json.loads(json.dumps(record))
    places = list(paths(record))
    parent, key = places[place % len(places)]
    parent[key] = value
    read_or_refuse([record])


@given(
    st.lists(st.text('ab ,;"\n\r\t\\', max_size=8), min_size=1, max_size=6),
    st.sampled_from(",;"),
)
def test_any_properly_quoted_text_comes_back_unchanged(endings, delimiter):
    written, file = ["post " + ending for ending in endings], io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(written)])
    assert batch_cells(file.getvalue().encode()).table["text"].to_pylist() == written


@given(st.lists(st.text('ab ,"\n\\', max_size=8), max_size=5))
def test_any_text_with_escaped_quote_marks_comes_back_unchanged(endings):
    written, file = ['say "hi" now', *("post " + ending for ending in endings)], io.StringIO()
    writer = csv.writer(file, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL)
    writer.writerows([("id", "text"), *enumerate(written)])
    assert batch_cells(file.getvalue().encode()).table["text"].to_pylist() == written


@given(
    st.permutations(["id", "user", "text", "ward"]),
    st.lists(st.sampled_from(["no power", '"wet, cold"', '"two\nlines"']), min_size=5, max_size=5),
    st.tuples(st.integers(0, 4), st.sampled_from(["id", "user", "text", "ward"])),
    st.sampled_from(["", "5"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_quote_mark_left_open_loses_no_row_unreported(names, texts, opened, ward, line_end):
    rows = [{"id": str(n), "user": "ann", "text": t, "ward": ward} for n, t in enumerate(texts)]
    row, name = opened
    rows[row][name] = '"open'
    lines = [names, *([row[name] for name in names] for row in rows)]
    content = "".join(",".join(line) + "\n" for line in lines).replace("\n", line_end)
    chunk = batch_cells(content.encode())
    if not len(chunk.table):
        assert chunk.aside
        return
    batch = parse_posts(chunk, find_layout(chunk.table, SOURCE))
    reported = len(batch.posts) + sum(flaw.rows for flaw in batch.problems if flaw.left_out)
    assert reported >= len(rows) or "swallowed" in {flaw.kind for flaw in batch.problems}


@given(st.sampled_from(SPELLINGS), edits([*"0123456789:-/.,+ TZ年é٣", "", "pm", "9" * 20]))
def test_a_damaged_time_is_unreadable_or_within_reason(spelling, changes):
    values = column(edited(spelling, changes))
    with suppress(AtlasError):
        (found,) = parse_times(values, is_day_first([values]), "America/New_York").seconds
        assert found == NO_TIME or abs(found) < 10**10


@given(
    st.sampled_from(["-74.5", "74°30'00\"W", "40.75, -74.5", "POINT (-74.5 40.75)"]),
    edits([*"09.,-+e °NW(", "", "inf", "9" * 400]),
)
def test_damaged_coordinates_raise_no_error(spelling, changes):
    values = column(edited(spelling, changes), "40.75")
    assert parse_degrees(values)[1] == 40.75
    assert np.isnan(parse_pairs(values)[0][1])


def test_a_backslash_before_a_doubled_quote_mark_is_no_escape():
    table = batch_cells(b'text,ward\n"a sign says \\""\nkeep out",Mill\n').table
    assert table["text"].to_pylist() == ['a sign says \\"\nkeep out']
