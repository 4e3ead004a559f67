"""Several files are read as one, and no post counts twice."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xxhash
from builders import csv_of, problems, seconds, texts
from hypothesis import given
from hypothesis import strategies as st

import themeatlas
from themeatlas import AtlasError
from themeatlas.base.strings import utf8
from themeatlas.figures.privacy import Privacy, included
from themeatlas.figures.sheets import csv_bytes
from themeatlas.figures.tables import left_out_rows
from themeatlas.ingest import overlap

LONG = "570306133677760513"


@pytest.fixture
def folder(tmp_path):
    """Load a folder of files with these contents, which are named a.csv, b.csv and so on."""

    def load(*contents, **options):
        for letter, content in zip("abcdef", contents, strict=False):
            (tmp_path / f"{letter}.csv").write_bytes(content.encode())
        return themeatlas.load(tmp_path, **options)

    return load


def test_a_folder_a_pattern_and_a_list_are_the_same_source(folder, tmp_path):
    corpus = folder("text\nwater rising\n", "text\nno power\n")
    listed = themeatlas.load(tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "a.csv")
    assert texts(corpus) == ["water rising", "no power"]
    assert corpus.imported == listed.imported == themeatlas.load(tmp_path / "*.csv").imported
    with pytest.raises(AtlasError, match="no file of posts"):
        themeatlas.load(tmp_path / "*.json")


def test_one_file_is_known_by_the_digest_of_its_bytes(folder):
    assert folder("text\nwet\n").imported.content == xxhash.xxh3_128_hexdigest(b"text\nwet\n")


def test_each_file_has_its_own_format_and_names(folder):
    later = {"message": "no power", "author": "bo", "date": "2024-03-05", "description": "x"}
    corpus = folder("time,description,ward\n2024-03-04,water rising,5\n", json.dumps([later]))
    table = corpus.table(np.arange(2), ["ward", "description (2)"]).drop(columns="time")
    assert table.values.tolist() == [["water rising", "", "5", ""], ["no power", "bo", "", "x"]]
    assert corpus.report.dated == 2


@pytest.mark.parametrize(
    ("ids", "second_text", "posts"),
    [
        ((LONG, LONG), "water ris…", 1),
        ((LONG, LONG[:-1] + "4"), "water rising", 2),
        (("1", "1"), "water rising", 1),
        (("1", "1"), "no power", 2),
        (("", ""), "water rising", 1),
        (("5.70306133677761E+17",) * 2, "no power", 2),
        (("570306133677760000",) * 2, "no power", 2),
        (("5.70306E+17",) * 2, "water rising", 1),
    ],
)
def test_only_the_same_post_is_left_out_of_a_later_file(folder, ids, second_text, posts):
    corpus = folder(
        csv_of(id=ids[:1], time=["2024-03-04T09:15Z"], text=["water rising"]),
        csv_of(id=ids[1:], time=["4 Mar 2024 10:15 +0100"], text=[second_text]),
    )
    assert (corpus.report.rows, len(corpus)) == (2, posts)


def slow_mix(key, text):
    def stirred(bits):
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            bits = (bits ^ bits >> shift) * factor % 2**64
        return bits

    data = text.encode()
    key, whole = stirred(stirred(key) ^ len(data)), len(data) // 8 * 8
    for at in range(0, whole, 8):
        key = stirred(key ^ int.from_bytes(data[at : at + 8], "little"))
    return stirred(key ^ int.from_bytes(data[whole:], "big"))


@given(st.dictionaries(st.integers(0, 2**64 - 1), st.text("a\0水", max_size=20), max_size=5))
def test_mixing_texts_into_keys_matches_its_slow_twin(said):
    written = pa.array(said.values(), pa.string())
    mixed = overlap._mixed(np.array(list(said), np.uint64), *utf8(written))
    assert mixed.tolist() == list(map(slow_mix, said, said.values()))


def test_repeats_within_one_file_stay(folder):
    corpus = folder("text\nwet\nwet\n", "text\ndry\nwet\ndry\n")
    assert (texts(corpus), problems(corpus)) == (["wet", "wet", "dry", "dry"], {"repeated": [3]})
    assert "first in b.csv" in corpus.report.problems[0].reason


def test_a_file_that_cannot_tell_its_date_order_takes_that_of_the_others(folder):
    corpus = folder(*(csv_of(date=[day]) for day in ("03/04/2024", "03/25/2024", "26/03/2024")))
    assert corpus.marks.time.tolist() == [seconds(f"2024-03-{day}") for day in ("04", "25", "26")]


def test_a_file_without_posts_is_noted_and_a_broken_one_is_named(folder):
    outline = {"type": "Polygon", "coordinates": [[[0, 0], [0, 1], [1, 1], [0, 0]]]}
    ward = {"type": "Feature", "properties": {"ward": "Old Town"}, "geometry": outline}
    corpus = folder("", "text\nwater rising\n", json.dumps({"features": [ward]}))
    assert texts(corpus) == ["water rising"]
    assert [note[:21] for note in corpus.imported.notes] == [
        f"{n}.csv was passed over" for n in "ac"
    ]
    with pytest.raises(AtlasError, match=r"c\.csv: The JSON is broken"):
        folder("", "text\nwater rising\n", '[{"text"')


def test_rows_left_out_can_be_downloaded_with_their_reasons(folder):
    corpus = folder("Storm,\nuser,text\nann,wet\n=bo,\ncy,wet, cold\n", "user,text\nann,wet\n")
    content = csv_bytes(left_out_rows(Privacy(corpus, included("all"))))
    rows = pd.read_csv(io.BytesIO(content), keep_default_na=False)
    assert len(rows) == corpus.report.rows - corpus.report.posts
    assert rows[["File", "Row", "user", "As written"]].values.tolist() == [
        ["a.csv", 1, "", "Storm"],
        ["a.csv", 4, "'=bo", ""],
        ["a.csv", 5, "", "cy,wet, cold"],
        ["b.csv", 2, "ann", ""],
    ]
    assert rows.Reason[[1, 3]].tolist() == ["No text", "Already read from an earlier file"]
