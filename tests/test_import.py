"""Files as people save them give the same posts, and the report accounts for every row."""

import gzip
import io
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builders import csv_of, problems, seconds, texts

import themeatlas
from themeatlas import AtlasError
from themeatlas.base.source import Source
from themeatlas.ingest import readers
from themeatlas.ingest.dialect import MAX_COLUMNS
from themeatlas.ingest.preview import preview

POSTS = {
    "time": ["2024-03-04 09:15:00", "2024-03-05 13:40:00", "2024-03-13 18:05:00"],
    "lat": [40.75, 40.5, 40.25],
    "lon": [-74.0, -74.25, -74.5],
    "user": ["ann", "bo", "cy"],
    "text": ["No power, no heat; help", 'The café says "closed"', "Señora needs médicaments"],
}
PLAIN = csv_of(**POSTS)
HEADER, BODY = PLAIN.split("\r\n", 1)
QUOTED = ['"' + text.replace('"', '""') + '"' for text in POSTS["text"]]


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


def joined(separator, written):
    rows = [POSTS, *zip(*(POSTS | {"text": written}).values(), strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


SAVED = {
    "plain": PLAIN,
    "unix line ends": PLAIN.replace("\r\n", "\n"),
    "old mac line ends": PLAIN.replace("\r\n", "\r"),
    "no last line end": PLAIN.rstrip(),
    "semicolons": csv_of(";", **POSTS),
    "decimal commas": csv_of(";", **POSTS).replace(".", ","),
    "bars": csv_of("|", **POSTS),
    "tabs": csv_of("\t", **POSTS),
    "tabs and no quoting": joined("\t", POSTS["text"]),
    "spaces before quote marks": joined(", ", QUOTED),
    "a separator after every row": PLAIN.replace("\r\n", ",\r\n"),
    "a separator after all but the header": HEADER + "\r\n" + BODY.replace("\r\n", ",\r\n"),
    "capitals and spaces in the header": "TIME ,Lat ,Lon ,User ,Text \n" + BODY,
    "columns reversed": csv_of(**dict(reversed(POSTS.items()))),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "windows-1252": PLAIN.encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode()),
    "parquet": parquet(**POSTS),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_posts(load, way):
    corpus = load(SAVED[way])
    assert (texts(corpus), corpus.report.rows, problems(corpus)) == (POSTS["text"], 3, {})
    assert corpus.marks.time.tolist() == list(map(seconds, POSTS["time"]))
    assert (corpus.marks.lat.tolist(), corpus.marks.lon.tolist()) == (POSTS["lat"], POSTS["lon"])
    assert corpus.table(np.arange(3)).author.tolist() == POSTS["user"]


@pytest.mark.parametrize(
    "top",
    [
        "Storm report\n\n",
        "Storm report,,,,\n,,,,\n",
        "sep=,\n",
        "# Exported: 2024-04-01\n# Source: the town hall\n",
        "Exported,2024-04-01,,,\nSource,Town hall,,,\n",
        "When,Where,,Who,What\n",
    ],
)
def test_rows_above_the_header_are_left_out_and_reported(load, top):
    corpus = load(top + PLAIN)
    assert texts(corpus) == POSTS["text"]
    assert problems(corpus) == {"above": list(range(1, top.count("\n") + 1))}


def test_a_file_without_a_header_keeps_its_first_row(load):
    corpus = load(BODY, lat="column 2", lon="column 3")
    assert (texts(corpus), problems(corpus)) == (POSTS["text"], {"no_header": [1]})
    assert (corpus.report.dated, corpus.report.located) == (3, 3)


@pytest.mark.parametrize(
    "content",
    [
        ",text\n0,water rising\n1,no power\n",
        "text,,,,\nwater rising,1,2,3,4\nno power,1,2,3,4\n",
        "fecha,mensaje\n2024-03-04,water rising,\n2024-03-05,no power,\n",
        "kind,description\ntweet,water rising\ncity,no power\n",
        "text,2023,2024\nwater rising,1,2\nno power,3,4\n",
    ],
)
def test_a_post_is_never_taken_for_the_header(load, content):
    corpus = load(content)
    assert (texts(corpus), problems(corpus)) == (["water rising", "no power"], {})


@pytest.mark.parametrize("header", ["text\n", ""])
@pytest.mark.parametrize("second", ["no power", '"Help, she said'])
def test_in_a_file_of_one_column_each_line_is_a_post(load, header, second):
    lines = ["the water is rising fast", second, "tree down, road shut", "no gas", "all clear"]
    assert texts(load(header + "\n".join(lines))) == lines


def test_commas_in_every_line_do_not_split_a_single_column(load):
    assert texts(load("text\nwet, cold\ndark, windy\n")) == ["wet, cold", "dark, windy"]


def test_each_flawed_row_is_reported_under_its_spreadsheet_number(load):
    corpus = load(
        "time,lat,lon,text\n"
        '2024-03-04,40,-74,"two\nlines"\n'
        "\n"
        "time,lat,lon,text\n"
        "2024-03-04,40,-74,one, too many\n"
        "2024-03-04,40,-74, \n"
        ",40,-74,undated\n"
        "soon,40,-74,vague\n"
        "2024-03-04,,,nowhere\n"
        "2024-03-04,95,-74,off the globe\n"
        "2024-03-04,0,0,zero\n"
    )
    kinds = "empty header overlong no_text no_time bad_time no_point bad_point zero_point"
    assert problems(corpus) == {kind: [row] for row, kind in enumerate(kinds.split(), 3)}
    report = corpus.report
    assert (report.rows, report.posts, report.dated, report.located) == (10, 6, 4, 3)


def test_a_short_row_is_a_post_with_blank_cells(load):
    corpus = load("text,lat,lon\nwater rising\nno power,40,-74\n")
    assert (texts(corpus), problems(corpus)) == (["water rising", "no power"], {"no_point": [2]})


def test_a_spare_separator_does_not_hide_a_text_cut_at_a_comma(load):
    corpus = load("id,text,\n1,water rising,\n2,wet, cold,\n3,no power,\n")
    assert (texts(corpus), problems(corpus)) == (["water rising", "no power"], {"overlong": [3]})


def test_mostly_unquoted_commas_do_not_move_the_header(load):
    corpus = load("id,text\n1,wet, cold\n2,dark, windy\n3,no power\n4,cut, off\n")
    assert (texts(corpus), problems(corpus)) == (["no power"], {"overlong": [2, 3, 5]})


def test_rows_run_together_by_an_open_quote_mark_are_parted(load):
    corpus = load('id,text,user\n1,"no power,ann\n2,tree down,bo\n3,"wet, cold",cy\n4,dry,di\n')
    assert texts(corpus) == ['"no power', "tree down", "wet, cold", "dry"]
    assert corpus.table(np.arange(4)).author.tolist() == ["ann", "bo", "cy", "di"]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"wet, cold"\n2,"no power\n3,tree down\n',
        'id,user,text\n1,ann,"wet, cold"\n2,bo,"no power\n3,cy,tree down\n',
        'id,text,user\n1,"wet, cold",ann\n2,no power,"bo\n3,tree down,cy\n',
    ],
)
def test_rows_swallowed_by_the_last_cell_are_reported(load, content):
    assert problems(load(content)) == {"swallowed": [3]}


def test_other_separators_in_a_text_of_several_lines_raise_no_alarm(load):
    text = "Help\n300 people &amp;lt;here&amp;gt;\tnow;please|come"
    assert problems(load(csv_of(id=[1, 2], user=["ann", "bo"], text=["dry", text]))) == {}


def test_a_nul_in_a_text_does_not_refuse_the_file(load):
    assert texts(load(PLAIN.replace("help", "help\0")))[0] == "No power, no heat; help\0"


def test_rows_keep_their_order_and_numbers_across_partitions(load, monkeypatch):
    monkeypatch.setattr(readers, "PARTITION_BYTES", 512)
    shapes = ["post {},ann", "post {}", "post {},ann,extra", ",ann"]
    chosen = np.random.default_rng(0).choice(4, 600, p=[0.7, 0.1, 0.1, 0.1])
    corpus = load("text,user\n" + "".join(shapes[s].format(i) + "\n" for i, s in enumerate(chosen)))
    assert len(corpus.imported.partitions) > 5
    assert texts(corpus) == [f"post {i}" for i in np.flatnonzero(chosen < 2)]
    overlong, no_text = ((np.flatnonzero(chosen == shape)[:5] + 2).tolist() for shape in (2, 3))
    assert problems(corpus) == {"overlong": overlong, "no_text": no_text}
    assert corpus.report.rows == 600


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        (pa.array([pd.Timestamp("2024-03-04 09:15", tz="Asia/Tokyo"), None]), "2024-03-04T00:15"),
        (pa.array([date(2024, 3, 4), None]), "2024-03-04"),
        (pa.array([1709543700000.0, None]), "2024-03-04T09:15"),
        (pa.array([1709543700000.0, np.nan]), "2024-03-04T09:15"),
    ],
)
def test_typed_parquet_columns_are_read(load, time, expected):
    corpus = load(parquet(time=time, text=["water rising", "no power"], tags=[["a"], None]))
    assert (corpus.marks.time[0], problems(corpus)) == (seconds(expected), {"no_time": [2]})


def test_parquet_records_within_records_become_columns(load):
    corpus = load(parquet(post=[{"record": {"text": "water rising"}}]))
    assert (texts(corpus), corpus.roles) == (["water rising"], {"text": "post.record.text"})


def test_other_columns_are_kept_with_repeated_and_blank_names_made_distinct(load):
    corpus = load("text,kind,kind,\nwater rising,a,b,c\n")
    assert corpus.other_columns == ["kind", "kind (2)", "column 4"]
    assert corpus.table(np.array([0]), ["kind (2)"])["kind (2)"].tolist() == ["b"]


def test_a_preview_shows_a_file_that_has_no_text(tmp_path):
    (tmp_path / "numbers.csv").write_text("a,b\n1,2\n")
    assert preview(Source(tmp_path / "numbers.csv")).table.to_pylist() == [{"a": "1", "b": "2"}]


REFUSED = {
    "is empty": "\n \n",
    "header but no rows": HEADER,
    "No column holds text": "id,count\n1,2\n",
    "more cells than the header": "time\ttext\n1\t2024-03-04\twet\n2\t2024-03-05\tdry\n",
    "in one cell": '"time,text"\n"2024-03-04,water rising"\n',
    "kind of file cannot be read": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "damaged or cut short": gzip.compress(PLAIN.encode())[:-20],
    "cannot be read": parquet(**POSTS)[:-20],
    "limit is 2,000": "text" + ",a" * MAX_COLUMNS + "\nwet" + ",1" * MAX_COLUMNS,
    "longer than 1 MB": 'id,text\n1,"' + "water " * 2**19 + '"\n2,dry\n',
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_unusable_file_is_refused_with_its_cause(load, message):
    with pytest.raises(AtlasError, match=message):
        load(REFUSED[message])


def test_a_named_text_column_that_is_blank_is_refused_with_the_counts(load):
    with pytest.raises(AtlasError, match=r"No row has text in the column 'text' \(no text: 2\)"):
        load("id,text\n1,\n2,\n", text="text")


@pytest.mark.parametrize("start", ["", "~", "very" * 99], ids=["plain", "tilde", "too long"])
def test_a_missing_file_is_refused_by_name(start):
    with pytest.raises(AtlasError, match=r"Cannot open .*absent\.csv"):
        themeatlas.load(f"{start}absent.csv")
