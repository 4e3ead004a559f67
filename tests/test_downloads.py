"""What leaves as a file for a spreadsheet."""

import csv
import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from builders import csv_of

import themeatlas
from themeatlas import AtlasError
from themeatlas.figures import matches, urgent
from themeatlas.figures.privacy import Privacy, included
from themeatlas.figures.sheets import csv_bytes, excel_bytes
from themeatlas.figures.tables import left_out_rows
from themeatlas.pipeline.urgent import in_atlas


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("kind", ["str", "object", "category"])
@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@bob hi", "\t=1", " =1", "＝1"])
def test_a_formula_becomes_text(cell, kind):
    frame = pd.DataFrame({cell: [cell]}, dtype=kind)
    assert rows_of(csv_bytes(frame)) == [[f"'{cell}"], [f"'{cell}"]]


def test_other_cells_are_left_alone():
    frame = pd.DataFrame({"text": ["液状化, a=b", None], "lon": ["-74.5", ""], "n": [-1, 2]})
    assert rows_of(csv_bytes(frame))[1:] == [["液状化, a=b", "-74.5", "-1"], ["", "", "2"]]
    assert rows_of(csv_bytes(frame[:0])) == [["text", "lon", "n"]]


FORMULAS = ["=1+1", "{=SUM(A1)}", "+A1", "http://127.0.0.1/x", "<r><t>a</t></r>", "a\x01b"]


def test_excel_holds_text_as_text_and_numbers_as_numbers():
    time = pd.Timestamp("2024-06-08 14:00", tz="Asia/Tokyo")
    frame = pd.DataFrame({"=A1": FORMULAS, "n": -1.5, "none": np.nan, "time": time})
    content = excel_bytes({"posts": frame}, ["=B2"])
    book = pd.read_excel(io.BytesIO(content), None, engine="calamine")
    assert book["posts"]["=A1"].tolist() == FORMULAS
    assert book["posts"].loc[0, ["n", "time"]].tolist() == [-1.5, time.tz_localize(None)]
    assert book["about"].iloc[0, 0] == "=B2"
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        cells = b"".join(archive.read(name) for name in archive.namelist() if "worksheets/" in name)
    assert not re.search(b"<f[ >]|hyperlink", cells)


def test_a_note_takes_a_last_column_and_adds_no_row():
    frame = pd.DataFrame({"n": [1, 2]}, index=[7, 3])
    assert rows_of(csv_bytes(frame, "Hi")) == [["n", "about this file"], ["1", "Hi"], ["2", ""]]
    assert rows_of(csv_bytes(frame[:0], "Hi")) == [["n", "about this file"]]


@pytest.fixture
def corpus(load):
    return load(
        csv_of(
            user=["storm_bob", "ann"],
            lat=[40.71234, 40.72345],
            lon=[-74.01234, -74.02345],
            home=["12 Elm St", "=A1"],
            text=["we are trapped in the attic, call 555-010-0123 @ann", "water rising"],
        )
        + "cy,1,2,3,\n"
    )


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("RT @bob: hi @Ann_1.", "RT [account]: hi [account]."),
        ("@bob@mastodon.example and @ann.bsky.example", "[account] and [account]"),
        ("＠taroさん助けて", "[account]さん助けて"),
        ("转发//@小明-abc:真的吗", "转发//[account]:真的吗"),
        ("ask Storm_Bob or ann", "ask [account] or ann"),
        ("mail jo.o'neil+x@mail.example.org.", "mail [e-mail]."),
        ("連絡はtaro@example.jpまで", "連絡は[e-mail]まで"),
        ("jo [at] example.org", "[e-mail]"),
        ("call (555) 010-0123 or +44 7700 900123!", "call [phone] or [phone]!"),
        ("tel5550100123, 555.010.0123, 555-0123", "tel[phone], [phone], [phone]"),
        ("電話０９０－１２３４－５６７８", "電話[phone]"),
        ("06 12 34 56 78 or 01.02.03.04.05 or 509-2010-2011", "[phone] or [phone] or [phone]"),
        ("see https://a.example/bob?x=1 or a.example/bob", "see [link] or [link]"),
        ("at 40.71234, -74.01234 now", "at [point] now"),
        ("lat 18.5432 long: -72.3345", "lat [point]"),
    ],
)
def test_what_identifies_someone_is_masked(corpus, text, masked):
    assert Privacy(corpus).text(text) == masked
    assert Privacy(corpus, included("all")).text(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "call 911, 3 adults at 120 Elm St @ 5pm",
        "on 2012-10-29 20:15, 29/10/2012 or 10/29/12 8pm",
        "the 2012-2013 winter: 1,250,000 homes, M6.0, and/or I-95",
    ],
)
def test_other_numbers_stay(corpus, text):
    assert Privacy(corpus).text(text) == text


def test_each_detail_can_be_asked_for_alone(corpus):
    text = "@bob jo@a.example 555-0123 40.7123, -74.0123"
    assert [
        Privacy(corpus, included(n)).text(text) for n in ("accounts", "contacts", "points")
    ] == [
        "@bob [e-mail] [phone] [point]",
        "[account] jo@a.example 555-0123 [point]",
        "[account] [e-mail] [phone] 40.7123, -74.0123",
    ]
    with pytest.raises(AtlasError, match="accounts, points"):
        included("everything")


def downloads(corpus, include):
    atlas, privacy = themeatlas.fit(corpus, hotspots=False), Privacy(corpus, included(include))
    reports = in_atlas(themeatlas.urgent_reports(corpus), atlas)
    found = (
        matches.download(themeatlas.search(atlas), "latest", privacy),
        urgent.download(reports, (), atlas, privacy),
        left_out_rows(privacy),
    )
    assert all(map(len, found))
    return b"".join(map(csv_bytes, found)).decode()


def test_the_pages_downloads_leave_out_what_is_personal_unless_asked(corpus):
    personal = ["storm_bob", "@ann", "40.7123", "555-010", "12 Elm St", '"cy"']
    assert [each for each in personal if each in downloads(corpus, ())] == []
    assert [each for each in personal if each in downloads(corpus, "columns")] == ["12 Elm St"]
    assert [each for each in personal if each in downloads(corpus, "all")] == personal
