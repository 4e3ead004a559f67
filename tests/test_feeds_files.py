"""Folders and growing files: every line counts, and counts once."""

import csv
import gzip
import io
import json
import random
import shutil
import zipfile
from collections import Counter

import pandas as pd
import pytest
from listening import Listener

from themeatlas.live.feeds import FeedDown, feed, lines

WHEN = "2024-03-04 09:15"


def append(path, content):
    with path.open("ab") as file:
        file.write(content.encode() if isinstance(content, str) else content)


def written(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "posts.csv"


TEXTS = ['Le café, "Chez Zoé"\nest inondé; déjà', "help", "help", "très\n\nmouillé à l'école"]


@pytest.mark.parametrize(
    ("encoding", "dialect"),
    [
        ("utf-8", {}),
        ("utf-8-sig", {"delimiter": ";", "lineterminator": "\n"}),
        ("utf-16", {"delimiter": "\t"}),
        ("cp1252", {"delimiter": "|"}),
        ("utf-8", {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL}),
    ],
)
def test_a_table_written_byte_by_byte_gives_only_whole_rows(log, encoding, dialect):
    content = written(["place", "text"], *(["Pau", text] for text in TEXTS), **dialect)
    listener = Listener(log)
    for byte in content.encode(encoding):
        append(log, bytes([byte]))
        listener.catch_up(after=1)
        assert listener.texts == TEXTS[: len(listener.texts)]
    assert (listener.texts, listener.aside, listener.troubles) == (TEXTS, [], [])


@pytest.mark.parametrize("name", ["posts.jsonl", "posts.json"])
def test_json_lines_written_byte_by_byte_give_only_whole_rows(tmp_path, name):
    listener = Listener(tmp_path / name)
    content = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\r\n" for text in TEXTS)
    for byte in content.encode():
        append(tmp_path / name, bytes([byte]))
        listener.catch_up(after=1)
    assert (listener.texts, listener.aside, listener.troubles) == (TEXTS, [], [])


def test_rows_keep_their_numbers_below_a_title(log):
    append(log, f"Reports of the day\nid,time,text\n1,{WHEN},wet\n")
    listener = Listener(log)
    assert listener.poll().chunk.rows.tolist() == [3]
    append(log, f"2,{WHEN},too,many\n3,{WHEN},dry\n")
    assert listener.poll().chunk.rows.tolist() == [5]
    assert [row[:2] for row in listener.aside] == [(1, "above"), (4, "overlong")]


def test_lines_may_end_as_on_an_old_mac(log):
    append(log, "place,text\rPau,wet\rPau,dry\r")
    assert Listener(log).catch_up() == ["wet", "dry"]


def test_a_dropped_file_need_not_end_its_last_line(tmp_path, log):
    append(log, "place,text\nPau,wet\nPau,dry")
    listener = Listener(tmp_path)
    assert listener.catch_up() == listener.catch_up(after=9) == ["wet"]
    assert listener.catch_up(after=1) == ["wet", "dry"]
    append(log, "\nPau,cold\n")
    assert (listener.catch_up(), listener.troubles) == (["wet", "dry", "cold"], [])


def test_a_row_that_goes_on_after_a_long_pause_counts_once_and_is_reported(log):
    append(log, "place,text\nPau,wet")
    listener = Listener(log)
    assert listener.catch_up() == listener.catch_up(after=59) == []
    assert listener.catch_up(after=1) == ["wet"]
    append(log, " feet\nPau,dry\n")
    assert listener.catch_up() == ["wet", "dry"]
    assert listener.troubles == ["posts.csv: The end of row 2 was not read."]


@pytest.mark.parametrize("half", ["Pa", 'Pau,"wet\nand', "Pau,we\0\0\0"])
def test_a_row_that_is_plainly_unfinished_waits_for_ever_and_says_so(log, half):
    append(log, f"place,text\nPau,dry\n{half}")
    listener = Listener(log)
    assert listener.catch_up() == listener.catch_up(after=9999) == ["dry"]
    assert "unfinished" in listener.poll().trouble


def test_a_stray_quote_mark_holds_up_later_rows_only_for_a_minute(log):
    append(log, 'place,text\nPau,dry\nPau,"wet\nDax,cold\n')
    listener = Listener(log)
    listener.catch_up()
    listener.catch_up(after=30)
    append(log, "Dax,warm\n")
    assert [text.strip() for text in listener.catch_up(after=60)] == ["dry", "wet", "cold", "warm"]
    assert "Row 3 never closes" in listener.troubles[0]


@pytest.mark.parametrize(
    ("name", "top", "row", "bad"),
    [
        ("a.csv", "place,text\n", "Pau,{}\n", "Pau," + "x" * 3 * 2**20),
        ("a.csv", "place,text\n", "Pau,{}\n", "Pau," + "x" * 9 * 2**20),
        ("a.jsonl", "", '{{"text": "{}"}}\n', '{"a":' * 99 + "1" + "}" * 99),
    ],
    ids=["long", "longer than a block", "deep"],
)
def test_one_impossible_row_is_skipped_and_reported(tmp_path, name, top, row, bad):
    append(tmp_path / name, top + row.format("wet") + bad + "\n" + row.format("dry"))
    listener = Listener(tmp_path / name)
    assert listener.catch_up() == ["wet", "dry"]
    assert f"Row {2 + bool(top)} is too long" in listener.troubles[0]


def test_a_broken_json_line_is_set_aside(tmp_path):
    append(tmp_path / "a.jsonl", '{"text": "wet"}\n{"text": \n{"text": "dry"}')
    listener = Listener(tmp_path)
    assert listener.catch_up() == ["wet", "dry"]
    assert listener.aside == [(2, "broken", '{"text":')]


@pytest.mark.parametrize("to", ["posts.csv.1", "posts-2024-03-04.csv", "yesterday"])
def test_lines_written_just_before_a_rotation_are_read_from_the_old_file(log, to):
    append(log, "place,text\nPau,help\n")
    listener = Listener(log)
    listener.catch_up()
    append(log, "Pau,last\n")
    log.rename(log.with_name(to))
    append(log, "place,text\nPau,help\n")
    assert Counter(listener.catch_up()) == {"help": 2, "last": 1}


def test_a_copy_made_before_emptying_adds_nothing(log):
    append(log, "place,text\nPau,help\nPau,help\n")
    listener = Listener(log)
    listener.catch_up()
    shutil.copy(log, log.with_name("posts.csv.1"))
    append(log, "Pau,last\n")
    listener.catch_up()
    log.write_text("place,text\nDax,a new and longer line than before\n")
    assert listener.catch_up() == ["help", "help", "last", "a new and longer line than before"]


def test_a_file_that_is_replaced_by_a_longer_one_gives_only_the_new_rows(log):
    listener = Listener(log)
    for count in (1, 2, 3):
        log.with_name("new").write_text("place,text\n" + "Pau,help\n" * count)
        log.with_name("new").replace(log)
        assert listener.catch_up() == ["help"] * count


def test_the_neighbours_of_a_file_are_not_read(log):
    append(log, "place,text\nPau,wet\n")
    listener = Listener(log)
    listener.catch_up()
    log.rename(log.with_name("secrets.csv"))  # as if its inode had been used again
    for name in ("secrets.csv", "posts-2.csv", "posts.csv.tmp"):
        log.with_name(name).write_text("place,text\nDax,private\n")
    with pytest.raises(FeedDown, match=r"posts\.csv is not there"):
        listener.poll()
    append(log, "place,text\nPau,dry\n")
    assert listener.catch_up() == ["wet", "dry"]


def rotate(log, how, turn):
    old = log.with_name(f"{log.name}.{turn}")
    if how == "rename":
        log.rename(old)
    elif how == "pack":
        old.with_name(old.name + ".gz").write_bytes(gzip.compress(log.read_bytes()))
        log.unlink()
    else:
        shutil.copy(log, old)
    log.write_bytes(b"")


@pytest.mark.parametrize("seed", range(24))
def test_writing_rotating_and_restarting_at_random_ends_with_the_lines_sent(
    tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(lines, "MAX_ROWS", 4)
    chance, is_csv = random.Random(seed), seed % 2
    log = tmp_path / ("posts.csv" if is_csv else "posts.jsonl")
    listener = Listener(tmp_path if seed % 4 < 2 else log)
    sent, unwritten = [], b""

    def send(text):
        sent.append(text)
        line = written(["Pau", text]) if is_csv else json.dumps({"text": text}) + "\n"
        return line.encode()

    for turn in range(8):
        # Nothing can tell a file that was emptied and filled alike from one that was left alone.
        unwritten = b"place,text\r\n" * is_csv + send(f"file {turn}")
        for _ in range(chance.randrange(12)):
            unwritten += b"".join(map(send, chance.choices(TEXTS, k=chance.randrange(4))))
            cut = chance.randint(0, len(unwritten))
            append(log, unwritten[:cut])
            unwritten = unwritten[cut:]
            listener.clock.now += chance.random()
            if chance.random() < 0.2:  # killed before the arrival is stored
                listener.feed.poll(json.loads(listener.stored))
            elif chance.random() < 0.5:
                listener.poll()
        append(log, unwritten)
        rotate(log, chance.choice(["rename", "pack", "copy and empty"]), turn)
    assert Counter(listener.settle()) == Counter(sent)
    assert (listener.aside, listener.troubles) == ([], [])


def packed(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.csv", content)
    return file.getvalue()


def workbook(frame):
    frame.to_excel(file := io.BytesIO(), index=False)
    return file.getvalue()


FORMATS = {
    "a.parquet": pd.DataFrame.to_parquet,
    "a.xlsx": workbook,
    "a.json": lambda frame: frame.to_json(orient="records", indent=1).encode(),
    "columns.json": lambda frame: frame.to_json().encode(),
    "a.csv.gz": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "a.zip": lambda frame: packed(frame.to_csv(index=False)),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_is_read_once_it_has_been_copied(tmp_path, name):
    content = FORMATS[name](pd.DataFrame({"place": "Pau", "text": TEXTS}))
    listener = Listener(tmp_path)
    for start in range(0, len(content), size := len(content) // 3 + 1):
        append(tmp_path / name, content[start : start + size])
        assert listener.catch_up(after=1) == []
    assert (listener.catch_up(after=2), listener.troubles) == (TEXTS, [])
    (tmp_path / name).touch()
    assert listener.settle() == TEXTS


def test_a_damaged_file_is_named_until_it_is_replaced_and_holds_up_no_other(tmp_path):
    (tmp_path / "a.json").write_text('[{"text": "wet"}, {"te')
    (tmp_path / "b.csv").write_text("place,text\nPau,dry\n")
    for ignored in (".b.csv.Xa3", "c.csv.part", "~$d.xlsx", "photo.jpg"):
        (tmp_path / ignored).write_text("place,text\nPau,not yet\n")
    listener = Listener(tmp_path)
    assert listener.settle() == ["dry"]
    assert listener.poll().trouble.startswith("a.json: The JSON is broken")
    (tmp_path / "a.json").write_text('[{"text": "wet"}]')
    assert (listener.settle(), listener.poll().trouble) == (["dry", "wet"], "")


@pytest.mark.parametrize("restarts", [True, False])
@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_backlog_comes_in_pieces(tmp_path, name, restarts):
    frame = pd.DataFrame({"place": "Pau", "text": ["help"] * (feed.MAX_ROWS + 5)})
    (frame.to_csv if name == "a.csv" else frame.to_parquet)(tmp_path / name, index=False)
    assert len(Listener(tmp_path, restarts=restarts).settle()) == len(frame)


@pytest.mark.parametrize(
    ("first", "second", "posts"),
    [
        (f"id,time,text\n1,{WHEN},wet", f"id,time,text\n1,{WHEN},dry", 2),
        (f"id,time,text,likes\n1,{WHEN},wet,0", f"likes,text,id,time\n9,wet,1,{WHEN}", 1),
        ("id,text\n1168529001599533057,wet", "id,text\n1168529001599533057,edited", 1),
        ("id,date,text\nreport-00000001,1/2/24,a", "id,date,text\nreport-00000001,3/2/24,b", 2),
        ("incident id,text\n202400000000000001,a", "incident id,text\n202400000000000001,b", 2),
        ("id,text\n5.7E+17,wet", "id,text\n5.7E+17,dry", 2),
        (f"time,text\n{WHEN},wet\n{WHEN},wet", f"time,text\n{WHEN},wet", 1),
        (f"time,text,gps\n{WHEN},wet,1 2", f"time,text,gps\n{WHEN},wet,3 4", 2),
        ("date,text\n2024-03-04,wet\n2024-03-04,wet", "date,text\n2024-03-05,wet", 3),
        ("place,text\nPau,wet\nPau,wet", "place,text\nPau,wet\nPau,wet", 2),
    ],
)
def test_which_rows_are_one_post(tmp_path, first, second, posts):
    append(tmp_path / "a.csv", first + "\n")
    append(tmp_path / "b.csv", second + "\n")
    assert len(Listener(tmp_path).catch_up()) == posts


def test_an_id_does_not_depend_on_the_rest_of_its_batch(tmp_path):
    wet = json.dumps({"post_id": 7, "text": "wet"}) + "\n"
    append(tmp_path / "a.jsonl", wet)
    append(tmp_path / "b.jsonl", json.dumps({"id": 1, "time": WHEN, "text": "dry"}) + "\n" + wet)
    assert sorted(Listener(tmp_path).catch_up()) == ["dry", "wet"]


def test_a_folder_that_goes_away_is_down_and_then_goes_on(tmp_path):
    (folder := tmp_path / "drop").mkdir()
    append(folder / "a.csv", "place,text\nPau,wet\n")
    listener = Listener(folder, restarts=False)
    listener.catch_up()
    folder.rename(tmp_path / "away")
    with pytest.raises(FeedDown, match="drop is not there"):
        listener.poll()
    folder.mkdir()
    listener.poll()
    shutil.copy(tmp_path / "away/a.csv", folder)
    append(folder / "a.csv", "Pau,wet\n")
    assert listener.catch_up() == ["wet", "wet"]
