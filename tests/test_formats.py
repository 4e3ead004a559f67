"""Workbooks, JSON and archives give the posts that a CSV file would, and bombs are refused."""

import gzip
import io
import json
import struct
import zipfile
from dataclasses import asdict
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from builders import csv_of, problems, seconds, texts

from themeatlas import AtlasError
from themeatlas.base.source import Source
from themeatlas.figures.tables import looks_swapped
from themeatlas.geo.swaps import seem_swapped
from themeatlas.ingest import json_records, readers
from themeatlas.ingest.preview import preview

POSTS = pd.DataFrame(
    {
        "time": ["2024-03-04 09:15:00", "2024-03-05 00:00:00", "2024-03-13 18:05:00"],
        "lat": [40.75, 40.5, 40.25],
        "lon": [-74.0, -74.25, -74.5],
        "text": ["No power, no heat; help", 'The café says "closed"', "Señora needs\nmédicaments"],
    }
)
RECORDS = POSTS.to_dict("records")
LINES = POSTS.to_json(orient="records", lines=True, force_ascii=False)
CELLS = [list(POSTS), *([datetime.fromisoformat(time), *rest] for time, *rest in POSTS.values)]
FEATURES = [
    {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [post["lon"], post["lat"], 12]},
        "properties": {"time": post["time"], "text": post["text"]},
    }
    for post in RECORDS
]


def workbook(stray=None, **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if stray:
                sheet.write(stray, "x")
    return file.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


SAVED = {
    "workbook": workbook(Posts=CELLS),
    "json lines": LINES,
    "json lines in utf-16": LINES.encode("utf-16"),
    "json lines with gaps and a last comma": LINES.replace("}\n", "}\r\n\r\n").rstrip() + ",",
    "gzipped json lines": gzip.compress(LINES.encode()),
    "a list": json.dumps(RECORDS, indent=1),
    "objects one after another": "".join(json.dumps(post, indent=1) for post in RECORDS),
    "an envelope": json.dumps({"message": "ok", "results": RECORDS}),
    "an unknown envelope": json.dumps({"answer": {"found": RECORDS, "links": [{"next": 2}]}}),
    "pages": f"{json.dumps({'items': RECORDS[:2]})}\n{json.dumps({'items': RECORDS[2:]})}\n",
    "nested fields": json.dumps([{"post": post} for post in RECORDS]),
    "by column": POSTS.to_json(),
    "by index": POSTS.to_json(orient="index"),
    "split": POSTS.to_json(orient="split"),
    "geojson": json.dumps({"type": "FeatureCollection", "features": FEATURES}),
    "zip": zipped({"README.txt": "Read me", "a/._b.csv": "x", "a/b.csv": POSTS.to_csv()}),
    "a zipped workbook": zipped({"b.xlsx": workbook(Posts=CELLS)}),
    "zipped parquet": zipped({"b.parquet": POSTS.to_parquet()}),
    "geoparquet": POSTS[["time", "text"]]
    .assign(geometry=[struct.pack("<BIdd", 1, 1, post["lon"], post["lat"]) for post in RECORDS])
    .to_parquet(),
    "backslashes": POSTS.to_csv(doublequote=False, escapechar="\\"),
    "backslashes in quotes": POSTS.to_csv(doublequote=False, escapechar="\\", quoting=1),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_format_gives_the_same_posts(load, way):
    corpus = load(SAVED[way])
    assert (texts(corpus), corpus.report.rows, problems(corpus)) == (list(POSTS.text), 3, {})
    assert corpus.marks.time.tolist() == list(map(seconds, POSTS.time))
    np.testing.assert_equal([corpus.marks.lat, corpus.marks.lon], [POSTS.lat, POSTS.lon])


@pytest.mark.parametrize("wrap", [list, lambda posts: {"count": 9, "data": posts, "next": None}])
def test_json_longer_than_the_window_is_streamed(load, monkeypatch, wrap):
    monkeypatch.setattr(json_records, "MAX_RECORD", 128)
    posts = [{"text": f"water rising {'x' * (row % 37)}"} for row in range(200)]
    assert texts(load(json.dumps(wrap(posts), indent=1))) == [post["text"] for post in posts]


def test_a_field_that_first_appears_late_is_blank_before(load, monkeypatch):
    monkeypatch.setattr(readers, "PARTITION_BYTES", 40)
    corpus = load('{"text": "water rising"}\n' * 9 + '{"text": "no power", "ward": "5"}\n')
    assert len(corpus.imported.partitions) > 1
    assert corpus.table(np.arange(10), ["ward"]).ward.tolist() == [""] * 9 + ["5"]


def test_a_broken_line_costs_only_itself_and_ids_keep_their_digits(load):
    corpus = load(
        '{"id": 1168529001599533057, "text": "wet \\ud83d"}\n{"id": 2\n{"text": "dry"}\n7'
    )
    assert (texts(corpus), problems(corpus)) == (
        ["wet ", "dry"],
        {"broken": [2], "not_a_post": [4]},
    )
    assert corpus.table(np.array([0]), ["id"]).id[0] == "1168529001599533057"


def test_the_sheet_of_posts_is_found_and_another_can_be_chosen(load):
    wards = [["ward", "people"], *([f"ward {n} east", n] for n in range(99))]
    content = workbook(Wards=wards, Empty=[], Posts=[[], ["Storm"], *CELLS], Old=CELLS[:2])
    corpus = load(content)
    assert (texts(corpus), problems(corpus)) == (list(POSTS.text), {"above": [1, 2]})
    assert "also has 'Wards', 'Old'" in corpus.report.notes[0]
    top = preview(corpus.source)
    assert (top.sheets, top.sheet) == (("Wards", "Posts", "Old"), "Posts")
    assert len(load(content, sheet="old")) == 1
    with pytest.raises(AtlasError, match="The sheets are: Wards, Posts, Old"):
        load(content, sheet="New")


def test_a_source_survives_json():
    source = Source("a.csv", more=["b.csv"], sheet="Posts", title="title")
    assert Source(**json.loads(json.dumps(asdict(source), default=str))) == source


def test_a_title_is_joined_unless_the_text_repeats_it(load):
    titles, bodies = ["Flood", "Tree down", "Fire", ""], ["deep water", "Tree down here", "", "gas"]
    content = csv_of(title=titles, text=bodies)
    assert texts(load(content, title="Title")) == ["Flood\ndeep water", bodies[1], "Fire", "gas"]


def test_the_title_is_not_taken_for_the_text_however_long_it_is(load):
    content = csv_of(id=[1], title=["Flood in the high street"], description=["deep"], text=[""])
    assert texts(load(content, title="title")) == ["Flood in the high street\ndeep"]
    assert texts(load("id,title\n1,Flood\n", title="title")) == ["Flood"]


@pytest.mark.parametrize("text", ["C:\\data\\", 'say \\"hi\\", ok'])
def test_a_backslash_in_a_properly_quoted_file_is_text(load, text):
    assert texts(load(csv_of(text=[f"a, {text}", "dry"], id=[1, 2]))) == [f"a, {text}", "dry"]


def test_backslashes_are_understood_far_below_the_top(load, monkeypatch):
    monkeypatch.setattr(readers, "_DIALECT_SAMPLE", 64)
    late = '2,"say \\"hi\\", ok",bo\n3,"rain: 5\\"",cy\n4,"wet, cold",di\n'
    corpus = load("id,text,user\n" + "1,no power,al\n" * 9 + late)
    assert (texts(corpus)[9:], problems(corpus)) == (['say "hi", ok', 'rain: 5"', "wet, cold"], {})


@pytest.mark.parametrize("said", ["hi", '"say \\"hi\\""'])
@pytest.mark.parametrize("end", [b",bo\n", b"\n", b""], ids=["whole", "short row", "file cut off"])
def test_one_damaged_character_does_not_garble_the_rest(load, said, end):
    top = f"id,text,user\n1,{said},al\n" + "2,café à côté,al\n" * 3
    corpus = load(top.encode() + b"3,cut \xf0\x9f" + end)
    assert texts(corpus)[1:] == ["café à côté"] * 3 + ["cut \ufffd"]
    assert "characters are damaged" in corpus.report.notes[0]


def test_a_character_that_lies_across_two_blocks_is_not_damaged(load, monkeypatch):
    monkeypatch.setattr(readers, "PARTITION_BYTES", 101)
    written = [f"é水🌊🌊{'x' * (row % 5)}" for row in range(200)]
    corpus = load(csv_of(text=written), text="text")
    assert (texts(corpus), corpus.imported.notes) == (written, ())


def test_pairs_of_unknown_order_are_not_passed_over_in_silence(load):
    report = load('{"text": "no power", "coordinates": [-74.1, 40.7]}').report
    assert report.columns == {"text": "text"}
    assert "'coordinates' are not read" in report.notes[0]


def test_rows_swallowed_by_any_column_are_reported(load):
    content = 'id,user,text\n1,al,"wet, cold"\n2,"bo,no power\n3,cy,tree down\n4,"di",dry\n'
    assert problems(load(content)) == {"swallowed": [3]}
    assert problems(load(csv_of(address=["1 Elm St,\nHoboken, NJ", "x"], id=[1, 2]))) == {}


def test_swapped_and_projected_coordinates_are_named(load):
    assert problems(load(csv_of(lat=[139.7, 139.8], lon=[35.6, 35.7]))) == {"swapped_point": [2, 3]}
    assert problems(load(csv_of(easting=[530034], northing=[180381]))) == {"projected_point": [2]}


@pytest.mark.parametrize("place", [(40.7, -74.0), (51.5, -0.1), (18.5, -72.3)])
def test_a_swap_that_stays_on_the_globe_shows_by_the_lack_of_towns(place):
    lat, lon = np.array([place, (np.nan, np.nan)]).T
    assert (seem_swapped(lat, lon), seem_swapped(lon, lat)) == (False, True)


def test_a_swap_is_noted_in_the_report_and_can_be_undone(load):
    content = csv_of(lat=[-74.0], lon=[40.7])
    assert looks_swapped(load(content))
    assert not looks_swapped(load(content, lat="lon", lon="lat"))


FEED = "<rss><channel><item><title>{}</title></item></channel></rss>"
REFUSED = [
    ("zip bomb", lambda: zipped({"a.csv": b"text\n" + b"a b\n" * 2**23})),
    ("zip bomb", lambda: zipped({"[Content_Types].xml": b" " * 2**25})),
    ("zip bomb", lambda: gzip.compress(b"text\n" + (b"a b " * 999 + b"\n") * 2**13)),
    ("zip bomb", lambda: zipped({f"{n}.gz": gzip.compress(b"a b\n" * 2**20) for n in range(9)})),
    ("rare way", lambda: zipped({"a.csv": "text\na b"}, zipfile.ZIP_BZIP2)),
    ("inside an archive", lambda: zipped({"a.zip": zipped({"a.csv": "text\na b"})})),
    ("holds no CSV", lambda: zipped({"a.png": "x"})),
    ("damaged or cut short", lambda: zipped({"a.csv": "text\na b"})[:-9]),
    ("damaged or cut short", lambda: zipped({"a.csv": "a"}).replace(b"\x03\x14", b"\x03\xff")),
    ("damaged, has a password", lambda: b"\xd0\xcf\x11\xe0" + bytes(600)),
    ("stray cell", lambda: workbook("XFD1048576", Posts=CELLS)),
    ("levels deep", lambda: "[" * 10**6),
    ("levels deep", lambda: '{"text": "a b", "c":' * 99 + "1" + "}" * 99),
    ("levels deep", lambda: FEED.format("<a>" * 99)),
    ("longer than 1 MB", lambda: json.dumps([{"text": "a" * (2**20 + 1)}])),
    ("longer than 1 MB", lambda: pd.DataFrame({"text": ["a" * (2**20 + 1)]}).to_parquet()),
    ("longer than 1 MB", lambda: FEED.format("a" * 2**21)),
    ("longer than 1 MB", lambda: 'id,text\n1,"a \\"b\\""\n2,' + "a" * 2**21),
    ("longer than 16 MB", lambda: json.dumps({"text": "a" * 2**25})),
    ("over 2,000 fields", lambda: json.dumps([dict.fromkeys(range(2001), "a b")])),
    ("cut short at line 5", lambda: json.dumps(RECORDS, indent=1)[:60]),
    ("holds no records", lambda: "[]"),
    ("defines entities", lambda: '<!DOCTYPE rss [<!ENTITY a "b">]>' + FEED.format("&a;")),
    ("no web page", lambda: "<html><body>Sign in</body></html>"),
]


@pytest.mark.parametrize(("message", "content"), REFUSED)
def test_a_hostile_or_broken_file_is_refused_with_its_cause(load, message, content):
    with pytest.raises(AtlasError, match=message):
        load(content())
