"""A project travels as one file, and a file from a stranger can do no harm."""

import json
from dataclasses import asdict, replace
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile

import pyarrow.parquet as pq
import pytest
from builders import keep_alert
from test_desk import desk, done, home  # noqa: F401 (fixtures)
from test_projects import batch, rename, reopened

from themeatlas.base.errors import AtlasError
from themeatlas.base.source import Source
from themeatlas.pipeline.verdicts import Mark
from themeatlas.report import changes
from themeatlas.report.situation import Situation
from themeatlas.workspace import archives, projects
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.records import FeedStatus

# ruff: noqa: F811


@pytest.fixture
def exported(desk, home):
    desk.refit(seed=3)
    rename(done(desk), "smoke", "Depot fire").record("notes", "7", "Call back")
    archives.export_project(desk.project, home / "out.themeatlas")
    return home / "out.themeatlas"


def members(path):
    with ZipFile(path) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(found.pop("project.json")), found


def zipped(contents, files, method=ZIP_STORED):
    with ZipFile(file := BytesIO(), "w", method) as archive:
        archive.writestr(
            "project.json", contents if isinstance(contents, str) else json.dumps(contents)
        )
        for name, content in files.items():
            archive.writestr(name, content)
    return file


def refusal(file):
    with pytest.raises(AtlasError) as raised:
        archives.read(file)
    return str(raised.value)


def test_a_project_opens_whole_in_another_workspace(desk, exported, home, monkeypatch):
    monkeypatch.setenv("THEMEATLAS_HOME", str(home / "elsewhere"))
    there = reopened(archives.import_project(exported))
    assert (there.atlas.topics, there.settings) == (desk.atlas.topics, desk.settings)
    assert (there.project.id, there.records("notes")) == (desk.keeper.project, {"7": "Call back"})


def test_importing_replaces_nothing_and_deleting_the_twin_harms_nothing(desk, exported):
    first = desk.project
    desk.record("notes", "7", "Done")
    desk.receive_project(BytesIO(exported.read_bytes()))
    twin = done(done(desk)).project
    assert (twin.name, desk.records("notes")) == ("posts.csv (imported)", {"7": "Call back"})
    projects.delete(first.id)
    assert (len(desk.atlas.posts(limit=5)), projects.listed()) == (5, [twin])


def test_appended_posts_travel_and_so_does_a_name_that_looks_like_a_pattern(desk, home):
    pq.write_table(batch("sandbags"), path := home / "[sandbags].parquet")
    desk.open(Source(path, more=(desk.source.path,)))
    projects.append(done(desk).project.id, batch("shelter"), [("positions", "feed", 1)])
    archives.write(desk.project, file := BytesIO())
    twin = reopened(archives.read(file))
    assert (len(twin.corpus), twin.records("positions")) == (220, {"feed": 1})


def test_very_repetitive_posts_are_not_taken_for_a_trap(home):
    (home / "same.csv").write_text("text\n" + f"{'flood ' * 300}\n" * 400)
    archives.write(done(Desk(Source(home / "same.csv"))).project, file := BytesIO())
    assert archives.read(file).posts == 400


def test_harmful_and_damaged_files_are_refused_and_leave_nothing(desk, exported, home):
    contents, files = members(exported)
    ((name, data),) = files.items()
    digest, before = name.split("/")[0], {*home.rglob("*")}

    def naming(field, path):
        source = contents["setup"]["source"] | {field: path}
        return zipped(contents | {"setup": {"source": source}}, files | {path or "x": data})

    tricks = "../x.csv", str(home / "posts.csv"), f"{digest}/../../x", f"{digest}/..", ""
    for path in (*tricks, f"{digest}/..\\x", f"{digest}/*", f"{digest}/C:x"):
        for field in ("path", "gazetteer"):
            assert "outside itself" in refusal(naming(field, path))
        assert "outside itself" in refusal(zipped(contents | {"batches": [path]}, files))
    for edits in ([0] * archives.MAX_VALUES, [{}] * archives.MAX_OBJECTS):
        assert "than any export" in refusal(zipped(contents | {"edits": edits}, files))
    assert "newer Theme Atlas" in refusal(zipped({"format": archives.FORMAT + 1}, {}))
    assert "times its size" in refusal(zipped(contents, {name: bytes(10**7)}, ZIP_DEFLATED))
    assert "has changed" in refusal(zipped(contents, {name: b"text\nother posts\n"}))
    assert "cannot be 'erase'" in refusal(
        zipped(contents | {"edits": [{"action": "erase"}]}, files)
    )
    damaged = [
        BytesIO(exported.read_bytes()[:-30]),
        zipped(contents, files, ZIP_BZIP2),
        zipped(contents, {}),
        zipped("[" * 100_000, files),
        zipped(contents | {"posts": 10**30}, files),
        zipped(contents | {"topics": ["\ud800"]}, files),
        *(zipped(contents | {key: None}, files) for key in contents),
    ]
    assert all("damaged" in refusal(file) for file in damaged)
    assert ({*home.rglob("*")}, projects.listed()) == (before, [desk.project])


def test_records_travel_unchanged_and_any_of_the_wrong_shape_is_refused(desk, exported):
    project, mark = desk.project.id, asdict(Mark("The dam broke", "false"))
    keep_alert(project, "fire", "Newark", note="Engine 4 is there")
    summary = changes.summarize(Situation(desk.atlas))
    changes.remember(project, replace(summary, claims={mark["name"]: mark}))
    desk.record("verdicts", mark["name"], mark)
    desk.record("feeds", "a", feed := asdict(FeedStatus("drop", 0.0, left_out={"no_text": 1})))
    desk.record("moments", "2024-05-01T12:00:00-04:00", "Correction issued")
    desk.watch_for(("levee",))
    archives.export_project(desk.project, exported)
    contents, files = members(exported)
    twin = reopened(archives.import_project(exported))
    assert all(twin.records(kind)[key] == value for kind, key, value in contents["records"])

    (alert,), (report,) = (desk.records(kind).values() for kind in ("alerts", "reports"))
    for record in (
        ["windowing", "windw", "1h"],
        ["alerting", "watch", 5],
        ["urgent", "grave", "trapped"],
        ["moments", "2024-05-01 12:00", "No zone"],
        ["verdicts", "a", mark | {"verdict": "true"}],
        ["alerts", "a", alert | {"kind": "flood"}],
        ["alerts", "a", alert | {"kind": "urgent", "terms": []}],
        ["acknowledged", "a", "Seen"],
        ["feeds", "a", feed | {"left_out": {"odd": 1}}],
        ["reports", "a", report | {"made": "today"}],
        ["reports", "a", report | {"claims": {"a": {"name": "a"}}}],
    ):
        assert "damaged" in refusal(zipped(contents | {"records": [record]}, files)), record


def test_a_number_typed_in_quote_marks_is_imported_as_a_number(exported):
    contents, files = members(exported)
    typed = contents | {"records": [["windowing", "edge_threshold", "0.5"]]}
    assert reopened(archives.read(zipped(typed, files))).records("windowing") == {
        "edge_threshold": 0.5
    }


def test_members_that_the_project_does_not_name_are_never_unpacked(exported, home):
    contents, files = members(exported)
    assert archives.read(zipped(contents, files | {"../../stray": b"x"})).posts == 200
    assert list(home.rglob("stray")) == []
