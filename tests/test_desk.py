"""Background jobs, the desk behind a browser tab, and the store."""

import sqlite3
from contextlib import closing
from threading import Event

import pytest
from builders import csv_of

from themeatlas.base.errors import AtlasError
from themeatlas.base.settings import Filter, Settings
from themeatlas.base.source import Source
from themeatlas.pipeline.edits import Edit, Wording
from themeatlas.workspace import desks, launch, showing, store
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.desks import desk_for
from themeatlas.workspace.jobs import Job
from themeatlas.workspace.uploads import keep_upload, open_uploads

TALK = "river flooding basement pumps", "smoke warehouse blaze sirens"
POSTS = csv_of(
    text=[f"{TALK[row % 2]} gate{row}x" for row in range(200)],
    time=[f"2024-05-0{1 + row % 2 * 2 + row // 2 % 2}T12:00:00Z" for row in range(200)],
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("THEMEATLAS_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture
def desk(home):
    (home / "posts.csv").write_text(POSTS, newline="")
    return done(Desk(Source(home / "posts.csv")))


@pytest.fixture
def hold(monkeypatch):
    """Make the next call of a stage wait. Gives the events "reached" and "release"."""
    reached, release = Event(), Event()

    def hold(name):
        stage = getattr(showing, name)

        def held(*arguments):
            monkeypatch.setattr(showing, name, stage)
            reached.set()
            release.wait()
            return stage(*arguments)

        monkeypatch.setattr(showing, name, held)
        return reached, release

    yield hold
    release.set()


def done(desk):
    desk.job.wait()
    return desk


def about(desk, word):
    return next(topic for topic in desk.atlas.notable if word in topic.words[:4])


def test_a_job_keeps_its_result_and_its_progress_never_goes_back():
    job = Job(lambda progress: [progress("Reading", 0.6), progress("Fitting", 0.2), 7][-1])
    job.wait()
    assert (job.result, job.doing, job.fraction, job.running) == (7, "Fitting", 0.6, False)


def test_a_cancelled_job_stops_at_its_next_report():
    release = Event()
    job = Job(lambda progress: [release.wait(), progress("Fitting", 0.5), 7])
    assert job.running
    job.cancel()
    assert not job.running
    release.set()
    job.wait()
    assert (job.result, job.trouble) == (None, "")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (AtlasError("Name the text column."), "Name the text column."),
        (MemoryError(), "There is not enough memory"),
        (KeyError("inner"), "Theme Atlas met a fault of its own"),
    ],
)
def test_a_failed_job_has_one_plain_message(error, message):
    def fail(progress):
        raise error

    job = Job(fail)
    job.wait()
    assert job.trouble.startswith(message)


def test_a_desk_ends_with_tested_topics(desk):
    assert [about(desk, word).posts for word in ("flooding", "smoke")] == [100, 100]
    assert not desk.untested


def test_cancelling_goes_back_to_the_settings_on_show(desk, hold):
    shown, (reached, release) = desk.atlas, hold("fit_corpus")
    desk.hotspot_test, desk.filter = "paper", Filter(("smoke",))
    desk.refit(model="lsa")
    reached.wait()
    desk.cancel()
    release.set()
    assert done(desk).atlas is shown
    assert (desk.settings, desk.filter, desk.hotspot_test) == (Settings(), Filter(), "voices")


def test_topics_show_before_their_evidence_and_stay_if_that_is_cancelled(desk, hold):
    reached, release = hold("tested")
    desk.refit(seed=1)
    reached.wait()
    desk.cancel()
    release.set()
    assert (done(desk).atlas.settings.seed, desk.untested) == (1, True)
    desk.start()
    assert not done(desk).untested


def test_a_slow_job_cannot_overwrite_a_later_one(desk, hold):
    reached, release = hold("fit_corpus")
    desk.refit(seed=1)
    slow = desk.job
    reached.wait()
    desk.refit(seed=2)
    done(desk)
    release.set()
    slow.wait()
    assert desk.atlas.settings.seed == 2


def test_a_filter_recounts_the_topics_and_a_scope_finds_new_ones(desk):
    desk.narrow(keywords="smoke")
    assert [topic.posts for topic in done(desk).atlas.notable] == [100]
    assert len(desk.atlas.fitted) == 200
    desk.scope(True)
    assert len(done(desk).atlas.fitted) == 100
    desk.clear_filter()
    assert len(done(desk).atlas.tally) == 200


def test_a_scope_that_leaves_nothing_keeps_the_earlier_results(desk):
    shown, desk.filter = desk.atlas, Filter(("zebra",))
    desk.scope(True)
    assert "filter" in done(desk).job.trouble
    assert desk.atlas is shown


def test_a_refit_forgets_the_chosen_topic_but_not_the_view(desk):
    desk.choices.update(topic=1, topics_view="one")
    desk.refit(seed=1)
    assert done(desk).choices == {"topics_view": "one"}


def test_a_new_filter_forgets_the_chosen_spot_alone(desk):
    desk.choices.update(topic=1, spot=2)
    desk.narrow(keywords="smoke")
    assert done(desk).choices == {"topic": 1}


def test_edits_follow_the_content_of_a_file_to_another_desk_and_fit(desk, home):
    desk.edit(Edit("rename", [Wording.of(about(desk, "smoke"))], "Depot fire"))
    (home / "renamed.csv").write_text(POSTS, newline="")
    other = Desk(Source(home / "renamed.csv"))
    other.refit(seed=5)
    assert about(done(other), "smoke").label == about(done(desk), "smoke").label == "Depot fire"


def test_undo_takes_back_the_last_edit_alone(desk):
    flood, fire = (Wording.of(about(desk, word)) for word in ("flooding", "smoke"))
    desk.edit(Edit("rename", [fire], "Depot fire"))
    desk.edit(Edit("merge", [fire, flood]))
    assert [(t.label, t.posts) for t in done(desk).atlas.notable] == [("Depot fire", 200)]
    desk.edit(None)
    assert (about(done(desk), "smoke").label, about(desk, "smoke").posts) == ("Depot fire", 100)


def test_keywords_that_match_nothing_are_reported(desk):
    desk.edit(Edit("follow", keywords=["zebra"]))
    desk.edit(Edit("follow", keywords=["gate7x", "gate8x"]))
    assert [edit.keywords for edit in done(desk).unmatched] == [["zebra"]]
    assert (desk.atlas.notable[0].label, desk.atlas.notable[0].posts) == ("gate7x, gate8x", 2)


def test_nothing_of_the_last_file_outlives_a_failed_upload(desk):
    desk.edit(Edit("follow", keywords=["zebra"]))
    open_uploads(done(desk), [("empty.csv", b"")])
    assert "empty" in done(desk).job.trouble
    assert (desk.corpus, desk.atlas, desk.edits, desk.unmatched) == (None, None, [], [])


@pytest.mark.parametrize(
    ("name", "kept"), [("../../a.csv", "_.._a.csv"), ("..", "posts"), ("x" * 300, "x" * 60)]
)
def test_an_upload_stays_in_the_workspace(home, name, kept):
    path = keep_upload(name, b"text")
    assert (path.name, path.read_bytes()) == (kept, b"text")
    assert path.resolve().is_relative_to(home.resolve())


def test_a_desk_is_found_by_its_id_until_it_is_the_stalest(home, monkeypatch):
    monkeypatch.setattr(launch, "opening_source", lambda: Source(home / "missing.csv"))
    monkeypatch.setattr(desks, "_desks", type(desks._desks)())
    monkeypatch.setattr(desks, "MAX_DESKS", 2)
    first, second = done(desk_for("")), done(desk_for("made up"))
    assert desk_for(first.id) is first
    done(desk_for(""))
    assert desk_for(first.id) is first
    assert done(desk_for(second.id)) is not second


def test_only_data_files_in_the_data_folder_are_offered(home, monkeypatch):
    for name in ("b.csv.gz", "a.CSV", "notes.md"):
        (home / name).touch()
    (home / "folder.csv").mkdir()
    monkeypatch.setenv("THEMEATLAS_DATA", str(home))
    assert [path.name for path in launch.offered_files()] == ["a.CSV", "b.csv.gz"]


def test_an_older_store_is_brought_up_to_date_and_keeps_its_preferences(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "_MIGRATIONS", store._MIGRATIONS[:1])
        store.remember("streets", True)
    assert (store.edits("file"), store.preference("streets", False)) == ([], True)


def test_a_newer_store_is_refused_and_left_as_it_is(home):
    path = home / "workspace.sqlite"
    with closing(sqlite3.connect(path)) as newer:
        newer.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(AtlasError, match="newer Theme Atlas"):
        store.remember("streets", True)
    assert path.read_bytes() == before


def test_a_damaged_store_is_named(home):
    (home / "workspace.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(AtlasError, match=r"workspace\.sqlite cannot be used"):
        store.preference("streets", False)
