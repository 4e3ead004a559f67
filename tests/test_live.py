"""Feeds, replays and alerts, from end to end."""

import json
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from builders import csv_of, texts
from test_pages import Tab
from typer.testing import CliRunner

import themeatlas
from benchmarks import live as measured
from benchmarks.alerts import planted_delays
from themeatlas import AtlasError
from themeatlas.base.source import Source
from themeatlas.cli import app
from themeatlas.live import watches
from themeatlas.live.delivery import Courier
from themeatlas.live.lookout import Lookout
from themeatlas.live.plans import Plan
from themeatlas.live.replay import Replay
from themeatlas.live.status import Status
from themeatlas.live.watch import Watch
from themeatlas.pipeline.arriving import grown
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.workspace import alerting, projects, views
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.launch import SAMPLE

ROWS = measured.small_town(900, fires=[700])


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_csv(rows):
    return csv_of(**{name: [row[name] for row in rows] for name in rows[0]})


def intake_of(path, **plan):
    return Watch.of(Plan(Source(SAMPLE), live=str(path), **plan)).posts


def drain(intake):
    for feed in intake.feeds:
        while not intake.take(feed):
            pass
    return intake


def held(project):
    return texts(Lookout(project).follower.latest(patient=True).corpus)


@pytest.fixture
def feed(tmp_path):
    (path := tmp_path / "feed.jsonl").write_text(lines(ROWS[:600]))
    return path


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_half_lines_repeats_and_restarts_lose_nothing_and_count_nothing_twice(feed):
    project, rest = drain(intake_of(feed)).project, lines(ROWS[590:])
    for piece in (rest[:5_000], rest[5_000:], lines(ROWS[:3])):
        append(feed, piece)
        assert drain(intake_of(feed)).project == project
    assert held(project) == [row["text"] for row in ROWS]
    assert projects.get(project).posts == len(ROWS)


def test_posts_that_the_first_file_holds_are_not_added_again(feed, tmp_path):
    (past := tmp_path / "past.csv").write_text(as_csv([r | {"id": "x"} for r in ROWS[:400]]))
    intake = drain(Watch.of(Plan(Source(past), files=True, live=str(feed))).posts)
    assert held(intake.project) == [row["text"] for row in ROWS[:600]]


def test_a_date_order_that_one_batch_showed_holds_for_the_next(tmp_path):
    (path := tmp_path / "feed.csv").write_text("id,time,text\n1,04/03/2024 10:00,river rising\n")
    stuck = drain(intake_of(path))
    assert not stuck.project and "day or the month first" in stuck.status[stuck.feeds[0].key].down
    append(path, "2,13/03/2024 10:00,river falling\n")
    drain(intake_of(path))
    append(path, "3,01/04/2024 10:00,river calm\n4,01/04/2024 11:00,\n")
    project = drain(intake_of(path)).project
    corpus = Lookout(project).follower.latest(patient=True).corpus
    assert corpus.table(np.arange(3))["time"].dt.month.tolist() == [3, 3, 4]
    assert "No text: 1 left out" in Status.of(project).details[0]


def dropped(folder, *files, **plan):
    """The watch on a folder, after these files have come one by one."""
    folder.mkdir(exist_ok=True)
    watch = Watch.of(Plan(Source(SAMPLE), live=str(folder), **plan))
    for content in files:
        (folder / f"{len(list(folder.iterdir()))}.csv").write_text(content)
        drain(watch.posts)
    return watch


def corpus_of(project):
    return grown(open_corpus(projects.get(project).setup.source), projects.batches(project))


def test_one_file_does_not_lend_its_date_order_to_another_kind(tmp_path):
    watch = dropped(
        tmp_path / "in",
        "date,text\n13/03/2024 10:00,river rising\n",
        "created,message\n03/04/2024 10:00,bridge shut\n",
        "created,message\n03/14/2024 10:00,bridge open\n",
        "date,text\n01/04/2024 10:00,river calm\n",
    )
    times = corpus_of(watch.project).table(np.arange(4))["time"]
    assert times.dt.strftime("%b %d").fillna("").tolist() == ["Mar 13", "", "Mar 14", "Apr 01"]
    assert "Kept 1 row with no time" in watch.status.details[0]


def test_two_folders_that_start_alike_are_two_projects(tmp_path):
    one = dropped(tmp_path / "one", as_csv(ROWS[:5]), as_csv(ROWS[5:9]))
    other = dropped(tmp_path / "other", as_csv(ROWS[:5]), as_csv(ROWS[5:12]))
    assert [len(corpus_of(each.project)) for each in (one, other)] == [9, 12]


def test_a_file_of_no_posts_does_not_hold_up_the_folder(tmp_path):
    watch = dropped(tmp_path / "in", "x,y\n1,2\n")
    assert "No column holds text" in watch.status.troubles[0]
    watch = dropped(tmp_path / "in", as_csv(ROWS[:5]))
    assert len(corpus_of(watch.project)) == 5 and not watch.status.troubles


@pytest.mark.parametrize("stray", ["1970-01-02", "2021-01-01", "2025-12-01", "2199-01-01"])
@pytest.mark.parametrize("at", [0, 1])
def test_a_stray_date_does_not_move_the_timeline_even_if_it_comes_first(tmp_path, stray, at):
    files = [as_csv(ROWS[1:50])]
    files.insert(at, as_csv([ROWS[0] | {"time": f"{stray}T00:00:00+00:00"}]))
    corpus = corpus_of(dropped(tmp_path / "in", *files).project)
    assert corpus.marks.dated.sum() == 49 and set(corpus.span.year) == {2024}


def test_a_column_that_is_given_a_role_has_it_in_later_posts_too(tmp_path):
    files = (f"text,user,sector\nriver {n},u{n},{n} side\n" for n in ("east", "west"))
    project = dropped(tmp_path / "in", *files).project
    source = replace(projects.get(project).setup.source, place="sector", author="")
    corpus = grown(open_corpus(source), projects.batches(project))
    assert corpus.categories(corpus.roles["place"])[0] == ["east side", "west side"]
    assert "author" not in corpus.roles


def test_alerts_name_the_place_of_posts_that_have_only_its_name(tmp_path):
    rows = [
        {"time": row["time"], "user": row["user"], "text": row["text"], "ward": f"Ward {at % 9}x"}
        | ({"ward": "Dockside Qx"} if "fire0x" in row["text"] else {})
        for at, row in enumerate(ROWS)
    ]
    rows[-1]["text"] = "We are trapped in the attic"
    project = dropped(tmp_path / "in", as_csv(ROWS[:5]), as_csv(rows[5:])).project
    places = {alert.what: alert.place for alert in Lookout(project).look(patient=True)}
    assert (places["fire0x"], places[rows[-1]["text"]]) == ("Dockside Qx", "Ward 8x")


def test_a_deleted_project_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("THEMEATLAS_HOME", str(home := tmp_path / "home"))
    watch = dropped(tmp_path / "in", as_csv(ROWS[:200]), as_csv(ROWS[200:205]))
    Lookout(watch.project).look(patient=True)
    projects.delete(watch.project)
    assert list((home / "cache").iterdir()) == []


def test_a_source_that_is_down_or_unwatched_is_said_to_be(feed, monkeypatch):
    intake = drain(intake_of(feed))
    assert re.match(r"Live · last posts arrived \d seconds? ago", Status.of(intake.project).line)
    feed.parent.rename(feed.parent.with_name("elsewhere"))
    (trouble,) = Status.of(drain(intake).project).troubles
    assert trouble.startswith("feed.jsonl went down")
    monkeypatch.setattr("themeatlas.live.status._STOPPED_SECONDS", -1_000)
    assert "no longer being read" in Status.of(intake.project).troubles[0]


def test_an_alert_says_what_and_where_and_updates_rather_than_repeats(feed):
    intake = drain(intake_of(feed))
    assert Lookout(intake.project).look(patient=True) == []
    found = []
    for rows in (ROWS[600:712], ROWS[712:]):
        append(feed, lines(rows))
        found += Lookout(drain(intake).project).look(patient=True)
    (raised,), (now,) = found, alerting.alerts(intake.project)
    assert (now.id, now.raised, now.place) == (raised.id, raised.raised, "Hoboken")
    assert "fire0x" in now.terms and now.voices > raised.voices
    assert set(now.posts) <= set(range(700, 730))


def test_a_watched_term_alerts_sooner_than_any_word(tmp_path):
    (path := tmp_path / "posts.csv").write_text(as_csv(ROWS))
    watched, word = themeatlas.replay(path, watch="fire0*", false_alerts=0.001, steps=2)
    assert (watched.kind, watched.what, word.kind) == ("watch", "fire0*", "words")
    assert watched.raised < word.raised


@pytest.fixture
def webhook():
    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.received += [body] * (server.status == 200)
            self.send_response(server.status)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.received, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_alert_waits_for_a_webhook_that_is_down_and_goes_out_masked(feed, webhook):
    plea = {"id": "p", "text": "We are trapped in the attic, call 555-010-0123 or @my_sister"}
    plea["text"] += " ![](x) <!channel>"
    append(feed, lines([ROWS[600] | plea]))
    project = drain(intake_of(feed)).project
    courier, lookout = Courier([f"json://127.0.0.1:{webhook.server_port}/hook"]), Lookout(project)
    courier.enrol(project)
    (alert,), webhook.status = lookout.look(patient=True), 500
    with pytest.raises(AtlasError, match="cannot be delivered to address 1"):
        courier.deliver(project, lookout.follower.first)
    webhook.status = 200
    for _ in range(2):
        courier.deliver(project, lookout.follower.first)
    (sent,) = webhook.received
    assert f"Alert id: {alert.id}" in sent["message"] and "trapped in the attic" in sent["message"]
    assert not re.search(r"555|sister|\]\(|<", sent["message"])


def test_killed_again_and_again_it_ends_with_every_post_and_alert_once(tmp_path):
    outcome = measured.killed(3, tmp_path)
    assert outcome["held"] == outcome["sent"] and outcome["same_posts"]
    assert outcome["alerts"] == outcome["fires"] == outcome["delivered_ids"]


@pytest.mark.parametrize("name", ["~nobody.toml", "~nobody"])
def test_a_source_whose_name_starts_with_a_tilde_is_only_missing(name):
    with pytest.raises(AtlasError, match=r"cannot be read|no file or folder"):
        Plan(Source(SAMPLE), live=name).checked()


def test_two_watches_cannot_read_one_feed(feed):
    plan = Plan(Source(SAMPLE), live=str(feed))
    first = Watch.of(plan).start()
    try:
        with pytest.raises(AtlasError, match="already reading"):
            Watch.of(plan).start()
    finally:
        first.stop()


def test_a_replay_holds_no_post_from_after_its_clock(load):
    replay = Replay(load(as_csv(ROWS[::-1])), "Fire")
    replay.advance(3600)
    corpus = Lookout(replay.project).follower.latest(patient=True).corpus
    assert texts(corpus) == [row["text"] for row in ROWS[: len(corpus)]]
    assert corpus.marks.time.max() <= replay.clock < corpus.marks.time.max() + 600
    assert replay.left == len(ROWS) - len(corpus) > 0


def test_a_desk_keeps_up_and_keeps_its_place(feed):
    intake = drain(intake_of(feed))
    desk = Desk(views.as_left(intake.project))
    desk.job.wait()
    labels, desk.choices["topic"] = [topic.label for topic in desk.atlas.topics], 1
    append(feed, lines(ROWS[600:620]))
    drain(intake)
    assert desk.behind
    desk.keep_up()
    desk.job.wait()
    assert (len(desk.corpus), desk.choices["topic"], desk.behind) == (620, 1, False)
    assert [topic.label for topic in desk.atlas.topics] == labels and not desk.untested


def test_a_drill_shows_on_every_page_and_ends_without_a_trace(tmp_path, monkeypatch):
    (path := tmp_path / "posts.csv").write_text(as_csv(ROWS))
    tab = Tab(path, monkeypatch)
    own, desk = tab.desk.project, tab.desk
    replay = Replay(desk.corpus, own.name, origin=own.id)
    Watch(replay, Plan(desk.source)).run_through(replay, 3)
    desk.open_project(replay.project)
    assert "1 open alert" in tab.show("overview") and "Near Hoboken" in tab.show("alerts")
    tab.widget("text_input", "Note").set_value("Engine 4 is there")
    assert "No open alerts, 1 acknowledged" in tab.click("Done")
    assert "Acknowledged: Engine 4 is there" in tab.show(alerts_view="seen")
    watches.end_drill(desk)
    assert [project.id for project in projects.listed()] == [own.id] == [desk.project.id]


def test_the_watch_command_replays_a_file_and_keeps_no_project(tmp_path):
    (path := tmp_path / "posts.csv").write_text(as_csv(ROWS))
    options = ["--replay", "--false-alerts", "0.001", "--start", ROWS[690]["time"], "--json"]
    (line,) = CliRunner().invoke(app, ["watch", str(path), *options]).stdout.splitlines()
    alert = json.loads(line)
    assert (alert["kind"], alert["where"]) == ("words", "Near Hoboken")
    assert alert["posts"][0] == 700 and projects.listed() == []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("notifi = 'x'", "Use: notify"),
        ("false_alerts = 0", "from 0.001 to 100"),
        ("false_alerts = 'few'", "is a number"),
        ("notify = 'nowhere://secret'", "Address 1 to notify cannot be used"),
    ],
)
def test_a_bad_config_is_refused_before_any_work(feed, config, message):
    (path := feed.with_name("live.toml")).write_text(f"{config}\n[[feed]]\npath = 'feed.jsonl'\n")
    with pytest.raises(AtlasError, match=message) as refusal:
        Plan(Source(SAMPLE), live=str(path)).checked()
    assert "secret" not in str(refusal.value)


def test_each_planted_event_in_the_sample_alerts():
    alerts = themeatlas.replay(SAMPLE, steps=12)
    assert [name for name, delay in planted_delays(alerts).items() if delay is None] == []
    assert {"urgent", "claim"} <= {alert.kind for alert in alerts}
