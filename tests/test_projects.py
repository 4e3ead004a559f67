"""Projects last: across restarts, releases, lost files, full disks and several people."""

import errno
import hashlib
import json
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict, fields, replace
from datetime import date
from io import BytesIO
from zipfile import ZipFile

import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xxhash
from builders import batch_of
from test_desk import POSTS, TALK, about, desk, done, home  # noqa: F401 (fixtures)

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.settings import Area, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.figures.charts import Spot
from themeatlas.lab.experiments import Experiment
from themeatlas.pipeline.edits import Edit, Wording
from themeatlas.pipeline.fitting import model_details
from themeatlas.pipeline.query import Query
from themeatlas.pipeline.resuming import RESTORED
from themeatlas.workspace import projects, showing, store, views
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.desks import desk_for
from themeatlas.workspace.setups import Setup
from themeatlas.workspace.uploads import open_uploads

# ruff: noqa: F811


AREA = [[-75, 40], [-73, 40], [-73, 42], [-75, 42], [-75, 40]]
WARD = {
    "type": "Feature",
    "properties": {"name": "Ward 1"},
    "geometry": {"type": "Polygon", "coordinates": [AREA]},
}


def batch(word):
    """Ten later posts."""
    return batch_of(text=[f"{word} lane{row}x" for row in range(10)], time=["2024-05-05"] * 10)


def reopened(project, person=""):
    return done(Desk(views.as_left(project.id), person))


def rename(desk, word, label):
    desk.edit(Edit("rename", [Wording.of(about(desk, word))], label))
    return done(desk)


def upgrade(monkeypatch):
    for module in ("base.cache", "workspace.views"):
        monkeypatch.setattr(f"themeatlas.{module}.code_digest", lambda: "next release")


def holding(home, words):
    return [path for path in home.rglob("*") if path.is_file() and words in path.read_bytes()]


def test_a_project_opens_whole_without_its_file_or_the_cache(desk, home):
    desk.open(replace(desk.source, timezone="Asia/Tokyo"))
    desk.refit(seed=3, period="1d")
    rename(done(desk), "smoke", "Depot fire").record("notes", "7", {"text": "Call back"})
    assert desk.saved
    desk.source.path.unlink()
    shutil.rmtree(home / "cache")
    again = reopened(desk.project)
    assert (again.settings, again.corpus.zone) == (desk.settings, "Asia/Tokyo")
    assert again.atlas.topics == desk.atlas.topics
    assert again.records("notes") == {"7": {"text": "Call back"}}


def test_reopening_tests_nothing_again_and_gives_the_same_hotspots(desk, monkeypatch):
    direct = showing.tested(showing.fit_corpus(desk.corpus, Settings()))
    monkeypatch.setattr(showing, "tested", lambda *_: pytest.fail("tested twice"))
    again = reopened(desk.project).atlas
    assert again.topics == direct.topics
    assert str(again.topics[0].hotspots[0].start.tz) == "UTC"


def test_the_same_posts_under_another_name_resume_their_project(desk, home):
    desk.open(replace(desk.source, timezone="Asia/Tokyo"))
    desk.refit(seed=3)
    done(desk).record("marks", "1", "checked")
    other = Source(shutil.copy(desk.source.path, home / "other.csv"))
    again = done(Desk(other))
    assert (again.settings.seed, again.source) == (3, replace(other, timezone="Asia/Tokyo"))
    assert [project.name for project in projects.listed()] == ["posts.csv"]
    assert again.records("marks") == {"1": "checked"}
    again.open(other)
    assert done(again).corpus.zone == "UTC"


def test_a_project_keeps_a_folder_of_files_with_its_gazetteer_and_boundaries(home):
    (folder := home / "given" / "posts").mkdir(parents=True)
    (folder / "a.csv").write_text(POSTS.replace("pumps", "Zqton"), newline="")
    shutil.copy(folder / "a.csv", folder / "again.csv")
    pq.write_table(batch("sandbags"), folder / "sandbags.parquet")
    (towns := folder.parent / "towns.csv").write_text("name,lat,lon\nZqton,40.7,-74\n")
    (wards := folder.parent / "wards.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": [WARD]})
    )
    desk = Desk(Source(folder, gazetteer=towns, boundaries=wards, locate="text"))
    done(desk).refit(places="boundaries")
    seen = done(desk).atlas
    shutil.rmtree(folder.parent)
    shutil.rmtree(home / "cache")
    again = reopened(desk.project).atlas
    assert (len(again.corpus), again.corpus.report.located) == (210, 100)
    assert (list(again.places.names), again.topics) == (["Ward 1"], seen.topics)


def test_every_setting_comes_back_as_it_was(desk):
    scope = Filter("a", date(2024, 5, 1), date(2024, 5, 2), Area(1, 2, 3, "b"), {"c": ["d"]})
    changed = Settings(
        *("grid:3", "6h", 4, "themes", "counts", 5, "e", scope, True, True, True),
        *(0.1, 0.2, 0.3, "f, g\nh"),
    )
    assert all(getattr(changed, f.name) != getattr(Settings(), f.name) for f in fields(changed))
    setup = Setup(replace(desk.keeper.source, sheet="Two", title="i"), changed, scope, "paper")
    assert Setup.read(desk.project.id, setup.spelled()) == setup


def test_an_open_desk_outlives_its_file_and_the_cache(desk, home):
    seen, project = desk.atlas.topics, desk.project.id
    (home / "posts.csv").write_text("text\nwritten over\n")
    shutil.rmtree(home / "cache")
    desk.catch_up()
    assert (done(desk).atlas.topics, len(desk.atlas.posts(limit=3))) == (seen, 3)
    (home / "posts.csv").unlink()
    desk.open(replace(desk.source, timezone="Asia/Tokyo"))
    assert (done(desk).corpus.zone, desk.project.id, desk.saved) == ("Asia/Tokyo", project, True)


def test_a_batch_is_appended_once_and_reaches_every_desk(desk, home):
    rename(desk, "smoke", "Depot fire")
    for position, word in enumerate(["sandbags", "sandbags", "shelter"]):
        projects.append(desk.project.id, batch(word), [("positions", "feed", position)])
    desk.keep_up()
    for each in (done(desk), reopened(desk.project), done(Desk(Source(home / "posts.csv")))):
        assert (len(each.corpus), each.records("positions")) == (220, {"feed": 2})
        assert (about(each, "smoke").label, each.project.posts) == ("Depot fire", 220)
    projects.delete(desk.project.id)
    assert holding(home, b"sandbags") == []


def test_a_batch_whose_position_cannot_be_kept_is_not_appended(desk, home):
    project, position = desk.project.id, ("positions", "feed", 1)
    with pytest.raises(TypeError):
        projects.append(project, batch("sandbags"), [position, ("positions", "other", object())])
    assert (projects.batches(project), desk.records("positions")) == ((), {})
    projects.append(project, batch("sandbags"), [position])
    assert len(projects.batches(project)) == 1


def test_fields_that_a_saved_setup_lacks_take_their_defaults(desk):
    spelled = {"source": {"path": desk.project.spelled["source"]["path"]}, "settings": {"seed": 4}}
    assert Setup.read(desk.project.id, spelled) == Setup(desk.keeper.source, Settings(seed=4))


def test_an_upgrade_keeps_the_topics_and_edits_that_people_saw(desk, monkeypatch):
    seen = [(t.label, t.words, t.posts) for t in rename(desk, "smoke", "Depot fire").atlas.topics]
    upgrade(monkeypatch)
    fit = showing.fit_corpus
    monkeypatch.setattr(
        showing, "fit_corpus", lambda c, s, p: replace(fit(c, Settings(topics=1)), asked=s)
    )
    for _ in range(2):
        again = reopened(desk.project)
        assert [(t.label, t.words, t.posts) for t in again.atlas.topics] == seen
        assert (RESTORED in again.atlas.notes, again.unmatched, again.untested) == (True, [], False)
    with pytest.raises(AtlasError, match="afresh"):
        model_details(again.atlas)
    again.refind()
    assert len(done(again).atlas.topics) == len(reopened(desk.project).atlas.topics) == 1


def test_edits_in_a_version_2_store_appear_when_their_file_is_opened(desk, home, monkeypatch):
    edit = Edit("rename", [Wording.of(about(desk, "smoke"))], "Depot fire")
    with desk.source.path.open("rb") as file:
        content = hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
    (old := home / "old").mkdir()
    with closing(sqlite3.connect(old / "workspace.sqlite")) as released, released:
        released.executescript(
            "CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL);"
            "CREATE TABLE edits (id INTEGER PRIMARY KEY, file TEXT NOT NULL, edit TEXT NOT NULL);"
            "PRAGMA user_version = 2"
        )
        row = content, json.dumps(asdict(edit))
        released.execute("INSERT INTO edits (file, edit) VALUES (?, ?)", row)
    monkeypatch.setenv("THEMEATLAS_HOME", str(old))
    upgraded = done(Desk(desk.source))
    assert (about(upgraded, "smoke").label, upgraded.can_undo) == ("Depot fire", True)


def test_two_people_see_each_others_work_and_undo_only_their_own(desk):
    ann, bob = reopened(desk.project, "ann"), reopened(desk.project, "bob")
    news = bob.news()
    rename(ann, "smoke", "Depot fire").record("marks", "1", "true")
    assert (bob.news() != news, bob.can_undo) == (True, False)
    rename(bob, "flooding", "Cellars").record("marks", "2", "false")
    ann.edit(None)
    ann.edit(None)
    ann.refit(seed=9)
    done(ann)
    bob.catch_up()
    for each in (ann, done(bob)):
        assert [edit.label for edit in each.edits] == ["Cellars"]
        assert each.records("marks") == {"1": "true", "2": "false"}
    assert (bob.settings.seed, desk.project.setup.settings.seed) == (0, 9)
    ann.take_back(ann.edits[0])
    assert done(ann).edits == []


def test_a_link_restores_its_view_on_a_desk_of_ones_own(desk):
    ann = desk_for("", "ann", desk.update_link())
    ann.refit(seed=2)
    ann.narrow(keywords="smoke", first_day=date(2024, 5, 2), columns={"text": ["a"]})
    choices = {"topic": 1, "spot": Spot(1, None, 2), "pair": [0, 1], "a_lab": Experiment(grid=8)}
    done(ann).choices.update(choices, unsaveable=object())
    link, wanted = ann.update_link(), ann.filter
    assert desk_for(ann.id, "ann", link) is ann
    assert done(desk_for(ann.id, "bob", link)) is not ann
    ann.clear_filter()
    done(ann).update_link()
    back = done(desk_for(ann.id, "ann", link))
    assert (back.settings.seed, back.atlas.filter, back.choices) == (2, wanted, choices)
    assert (back.update_link(), ann.filter) == (link, Filter())


def test_a_link_holds_the_search_until_other_code_may_number_its_posts(desk, monkeypatch):
    query = Query("smoke", topic=[0, 1], purpose="asking", posts=[3, 4], copies=True)
    desk.choices.update(query=query, by={"mentioned"}, topic=1, long=[0] * (views.MAX_ITEMS + 1))
    back = views.followed(link := desk.update_link()).choices
    found = back.pop("query")
    assert (found.words, found.chosen, found.copies) == ("smoke", query.chosen, True)
    assert (found.posts.tolist(), back) == ([3, 4], {"by": {"mentioned"}, "topic": 1})
    upgrade(monkeypatch)
    assert views.followed(link).choices == back


def test_a_dead_link_says_so(desk, monkeypatch):
    monkeypatch.setenv("THEMEATLAS_PROJECT", desk.project.id)
    lost = done(desk_for("", "", "made up"))
    assert ("no project" in lost.notice, lost.project.id) == (True, desk.project.id)


def test_deleting_leaves_no_copy_of_the_posts_and_spares_other_projects(desk, home):
    kept = {*(home / "cache").iterdir()}
    other = done(Desk(desk.source))
    open_uploads(other, [("secret.csv", POSTS.replace("smoke", "zqsecret").encode())])
    rename(done(other), "zqsecret", "A zqsecret").record("notes", "1", "zqsecret")
    other.narrow(keywords="zqsecret")
    done(other).update_link()
    (earlier := home / "cache" / f"posts-{'0' * 32}").mkdir()
    (earlier / "0.parquet").write_text("zqsecret, as an earlier release cached it")
    projects.delete(other.project.id)
    assert holding(home, b"zqsecret") == []
    assert ({*(home / "cache").iterdir()}, projects.listed()) == (kept, [desk.project])
    other.record("notes", "2", "zqsecret")
    assert (other.keeper.deleted, holding(home, b"zqsecret")) == (True, [])


def test_deleting_reaches_a_workbook_inside_an_archive(home):
    with xlsxwriter.Workbook(file := BytesIO()) as book:
        texts = [f"zqsecret {TALK[row % 2]} gate{row}x" for row in range(50)]
        book.add_worksheet().write_column(0, 0, ["text", *texts])
    with ZipFile(home / "packed.zip", "w") as archive:
        archive.writestr("posts.xlsx", file.getvalue())
    projects.delete(done(Desk(Source(home / "packed.zip"))).project.id)
    assert holding(home, b"zqsecret") == []


def test_a_projects_results_are_the_last_to_be_evicted(desk, home):
    pinned = {*(home / "cache").iterdir()}
    loose = cache.entry("s", cache.digest("f" * 32), lambda folder: (folder / "x").write_text("x"))
    for used, folder in enumerate([*pinned, loose]):
        os.utime(folder, (used, used))
    cache.trim(sum(file.stat().st_size for folder in pinned for file in folder.rglob("*")))
    assert {*(home / "cache").iterdir()} == pinned


def test_projects_are_found_by_name_or_by_the_start_of_their_id(desk):
    desk.rename("  Storm\nweek ")
    assert projects.find("Storm week") == projects.find(desk.project.id[:8]) == desk.project
    with pytest.raises(AtlasError, match="no project called"):
        projects.find("")
    with pytest.raises(AtlasError, match="needs a name"):
        projects.rename(desk.project.id, " ")


def test_a_disk_too_full_for_the_copy_shows_results_but_never_saved(home, monkeypatch):
    def full(source, target, length):
        target.write(source.read(100))
        raise OSError(errno.ENOSPC, "No space left on device")

    (home / "posts.csv").write_text(POSTS, newline="")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfileobj", full)
        desk = done(Desk(Source(home / "posts.csv")))
    assert (desk.saved, desk.untested, "No space" in desk.keeper.trouble) == (False, False, True)
    assert (len(desk.atlas.tally), projects.listed(), [*home.glob("projects/*")]) == (200, [], [])
    desk.start()
    assert (done(desk).saved, desk.keeper.trouble) == (True, "")


def test_a_full_store_refuses_a_change_and_keeps_the_earlier_ones(desk, monkeypatch):
    def cramped(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA max_page_count = 1")  # no more than it has
        return connection

    connect = sqlite3.connect
    desk.record("notes", "1", "kept")
    monkeypatch.setattr(store.sqlite3, "connect", cramped)
    desk.record("notes", "1", "long " * 100_000)
    assert ("not saved" in desk.notice, "full" in desk.notice) == (True, True)
    assert desk.records("notes") == {"1": "kept"}


def test_the_next_save_clears_up_after_a_killed_one(desk, home):
    for project in ("0" * 32, desk.project.id):
        (left := home / "projects" / project / "partial" / "digest").mkdir(parents=True)
        (left / "posts.csv").write_text("half a cop")
    assert done(Desk(desk.source)).saved
    assert holding(home, b"half a cop") == []
    assert [folder.name for folder in home.glob("projects/*")] == [desk.project.id]
