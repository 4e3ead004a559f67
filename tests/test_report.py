"""The situation report and the exports."""

import html
import io
import json
import re
import shlex
import sys
from dataclasses import asdict, replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import shapely
import xxhash
from builders import csv_of, keep_alert
from incident import incident
from PIL import Image

import themeatlas
from themeatlas import AtlasError, Filter, cli
from themeatlas.base.source import Source
from themeatlas.geo.sphere import distance_km
from themeatlas.pipeline.edits import Edit, Wording, edited
from themeatlas.report import changes, document, exports, reproducing, shapes, tables
from themeatlas.report.situation import HANDOVER, Situation
from themeatlas.workspace import projects
from themeatlas.workspace.desk import Desk

PERSONAL = r"user_\d+x|dam_watcher|555.?010|mail\.example|social\.example|\b4[01]\.\d{3}"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("incident") / "posts.csv"
    path.write_text(incident())
    return path


@pytest.fixture(scope="module")
def atlas(file):
    return themeatlas.fit(file, places="kmeans:3", period="1d")


@pytest.fixture
def undrawn(monkeypatch):
    """For tests of a report's words, which need not wait for its figures."""
    monkeypatch.setattr(document, "_svg", lambda draw: "")


@pytest.fixture
def desk(file):
    desk = Desk(Source(file))
    desk.job.wait()
    return desk


@pytest.fixture
def run(monkeypatch, tmp_path):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["themeatlas", "report", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code

    monkeypatch.chdir(tmp_path)
    return run


def words(page, section=None):
    """The text of a report or a figure, or of one section."""
    page = page.decode()
    if section:
        page = re.search(f'(?s)<section id="{section}">.*?</section>', page)[0]
    page = re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page)
    return " ".join(html.unescape(page).split())


def report(atlas, **parts):
    return exports.export(Situation(atlas, **parts), ".html")


def test_a_report_on_too_many_posts_for_claims_says_so_and_gives_the_rest(
    atlas, monkeypatch, undrawn
):
    monkeypatch.setattr("themeatlas.pipeline.streams.MAX_POSTS", 10)
    page = report(atlas)
    assert "at most 10 posts" in words(page, "claims") and "Elm St" in words(page, "urgent")
    with pytest.raises(AtlasError, match="at most 10 posts"):
        exports.export(Situation(atlas), ".csv", "claims")


def test_a_report_says_what_is_happening_and_names_nobody(atlas):
    page = report(atlas, notes="Duty desk: 0100 999 888")
    assert "12 Elm St, [e-mail]" in words(page, "urgent")
    assert "within about 1 km of 40.70, -74.00" in words(page, "urgent")
    assert re.search(r"Near .* times the usual rate", words(page, "events"))
    assert "says [account] ring [phone]" in words(page, "claims")
    assert "0100 999 888" in words(page, "notes")
    assert "Names and street addresses written in the text remain" in words(page)
    assert page.count(b"<svg") == 3
    assert re.findall(PERSONAL, words(page)) == []


def test_personal_details_come_when_asked_for(atlas, undrawn):
    page = report(atlas, include=frozenset({"accounts", "points", "contacts"}))
    assert re.search(r"jo@mail.example .* \(40\.70\d\d, .* user_7x", words(page, "urgent"))


@pytest.mark.parametrize("places", ["kmeans:3", "author", "column:user", "column:profile", "h3:11"])
def test_no_export_names_an_account_or_a_point(file, places):
    fit = themeatlas.fit(file, places=places, period="1d", topics=3)
    own, _ = edited(fit, [Edit("follow", keywords=["user_3x"], column="user")])
    situation = Situation(own)
    assert re.search(PERSONAL, str([topic.words for topic in fit.topics]))
    for name in tables.TABLES:
        table = tables.TABLES[name](situation)
        said = table[[c for c in table if c in ("lat", "lon") or table[c].dtype.kind == "O"]]
        assert re.findall(PERSONAL, said.to_csv()) == [], name
    assert re.findall(PERSONAL, words(exports.export(situation, ".svg", "cloud", [1]))) == []


def test_a_tiny_cell_of_one_person_does_not_outline_their_door(file):
    situation = Situation(themeatlas.fit(file, places="km:0.05", topics=2, hotspots=False))
    cells = json.loads(exports.export(situation, ".geojson", "cells"))["features"]
    alone = [cell["geometry"] for cell in cells if cell["properties"]["people"] == 1]
    assert {round(shapely.geometry.shape(cell).area, 6) for cell in alone} == {1e-4}


def test_an_account_named_after_a_common_word_does_not_take_it_from_topics(load):
    users = ["flood", "janedoe", *(f"u{n}" for n in range(6))]
    texts = [f"flood {word}" for word in ("aa", "janedoe", "bb", "cc", "dd", "ee", "ff", "gg")]
    privacy = Situation(themeatlas.fit(load(csv_of(user=users, text=texts)))).privacy
    assert privacy.label("flood, janedoe") == "flood, [account]"


def test_the_filter_is_honoured_stated_and_masked(atlas, undrawn):
    page = report(atlas.filtered(Filter(columns=(("user", ("user_3x",)),))))
    assert "Only posts: user is [account]" in words(page)
    assert "The filter hides" in words(page, "urgent")
    assert "Elm St" not in words(page)
    assert re.findall(PERSONAL, words(page)) == []


def test_a_filter_that_leaves_nothing_gives_a_report_that_says_so(atlas):
    situation = Situation(atlas.filtered(Filter(("zebra",))))
    assert "No post passes the filter" in words(exports.export(situation, ".html"), "events")
    assert [len(table(situation)) for table in tables.TABLES.values()] == [0] * len(tables.TABLES)


def test_posts_with_no_place_time_or_topic_are_still_reported(load):
    atlas = themeatlas.fit(load("text\nwe are trapped in the attic send help\nnice lunch\n"))
    hidden = replace(atlas, topics=tuple(replace(topic, hidden=True) for topic in atlas.topics))
    for situation in map(Situation, (atlas, hidden)):
        page = exports.export(situation, ".html")
        assert "no location" in words(page, "urgent")
        assert "Cannot be told" in words(page, "quiet")
        assert exports.export(situation, ".xlsx").startswith(b"PK")
        assert len(tables.cells(situation)) == len(situation.atlas.notable)
        for suffix, what in ((".geojson", "cells"), (".png", "map"), (".svg", "life-cycles")):
            with pytest.raises(AtlasError, match="No p"):
                exports.export(situation, suffix, what)


def test_alerts_are_listed_only_where_something_is_watching(desk, undrawn):
    atlas, project = desk.atlas, desk.project.id
    assert b'id="alerts"' not in report(atlas, project=project)
    desk.record("lookout", "examined", 0)
    assert "No alert has been raised" in words(report(atlas, project=project), "alerts")
    keep_alert(project, "user_3x", "Hoboken")
    keep_alert(project, "fire", "Newark", note="rang 555-010-0123")
    said = words(report(atlas, project=project), "alerts")
    assert "[account] Hoboken Wed 1 May" in said
    assert "40 people, where there would usually be 10 Not yet fire Newark" in said
    assert said.endswith("rang [phone]")


def test_a_project_gives_its_edits_marks_notes_and_what_changed(desk, file, run, tmp_path, undrawn):
    def written(*arguments):
        assert run(*arguments, "-o", "r.html") == 0
        return (tmp_path / "r.html").read_bytes()

    assert "first report" in words(written(file), "changes")
    now = Situation(desk.atlas)
    plea = now.urgent.passing[now.urgent.passing["text"].str.contains("Elm")]
    desk.record("handled", plea["key"].iloc[0], True)
    mark = replace(now.claims[0].mark, verdict="false", note="Checked with the operator")
    desk.record("verdicts", mark.name, asdict(mark))
    desk.record(*HANDOVER, "Shelter is full")
    desk.edit(Edit("rename", [Wording.of(desk.atlas.topics[0])], "River flood"))
    desk.job.wait()
    page = written("--project", desk.project.name)
    assert re.search("0 new, 1 handled.* Marked false: “the old dam", words(page, "changes"))
    assert "New events" not in words(page, "changes")
    assert "Elm St" not in words(page)
    assert "Note: Checked with the operator" in words(page, "claims")
    assert "River flood" in words(page, "events")
    assert "Shelter is full" in words(page, "notes")
    assert re.search("Nothing has changed .* 1 handled", words(written(file), "changes"))
    assert "first report with this filter" in words(written(file, "--keyword", "flood"), "changes")


def test_new_posts_show_as_changes(desk):
    situation = Situation(desk.atlas, desk.project.id)
    now = changes.summarize(situation)
    changes.remember(situation.project, replace(now, posts=900, events=[], claims={}))
    (found,) = changes.since_last(situation, now)
    assert found.lines[0] == f"Posts: {now.posts - 900} more, now {now.posts:,}."
    assert [line.split(":")[0] for line in found.lines[1:]] == ["New events", "New claims"]
    for day in range(changes.KEPT + 2):
        changes.remember(situation.project, replace(now, made=f"2999-{day:03}"))
    assert len(desk.records("reports")) == changes.KEPT


def test_the_printed_command_gives_the_same_report(file, run, tmp_path, undrawn):
    (tmp_path / "my posts.csv").write_bytes(file.read_bytes())
    options = ["--places", "grid:2", "--stem", "--stop-words", "a b,c", "--timezone", "UTC"]
    options += ["--near", "40.7", "-74", "50", "--first-day", "2024-06-02", "--refit"]
    assert run(tmp_path / "my posts.csv", *options, "-o", "first.html") == 0
    first = words((tmp_path / "first.html").read_bytes())
    assert str(tmp_path) not in first
    assert run(*shlex.split(first.split("Command themeatlas report")[1])) == 0
    again = words((tmp_path / "report.html").read_bytes())
    assert again.split("latest post")[1] == first.split("latest post")[1]
    assert projects.listed() == []


def test_the_digest_is_that_of_the_files_bytes(atlas, file):
    assert (
        xxhash.xxh3_128_hexdigest(file.read_bytes())
        in reproducing.facts(Situation(atlas))["Digest"]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "r.pdf"], "must end in one of"),
        (["-o", "r.csv", "--what", "map"], "Use one of: topics"),
        (["-o", "nowhere/r.html"], "no folder"),
        (["--project", "x"], "either the files"),
        (["-o", "r.svg", "--number", "999"], "no topic 999"),
    ],
)
def test_a_wrong_request_is_refused_in_words(run, file, arguments, message):
    assert message in run(file, *arguments)


def test_an_export_never_overwrites_the_posts(run, file):
    assert "being read" in run(file, "-o", file)


def test_tables_add_up_to_the_topics(atlas, tmp_path):
    themeatlas.write_report(atlas, tmp_path / "cells.csv", what="cells")
    themeatlas.write_report(atlas, tmp_path / "all.xlsx")
    book = pd.read_excel(tmp_path / "all.xlsx", None, engine="calamine")
    posts = {topic.id + 1: topic.posts for topic in atlas.notable}
    for table in (pd.read_csv(tmp_path / "cells.csv"), book["life-cycles"], book["topics"]):
        assert table.groupby("topic")["posts"].sum().to_dict() == posts
    assert book["places"]["posts"].sum() == len(atlas.tally)


@pytest.mark.parametrize("places", ["grid:3", "h3:4"])
def test_shapes_are_valid_anticlockwise_and_cut_at_the_antimeridian(load, places):
    atlas = themeatlas.fit(load(incident(lon=179.9975)), places=places, period="1d")
    for what in ("cells", "hotspots"):
        features = json.loads(exports.export(Situation(atlas), ".geojson", what))["features"]
        areas = [shapely.geometry.shape(f["geometry"]) for f in features if f["geometry"]]
        parts = shapely.get_parts(areas)
        west, _, east, _ = shapely.bounds(parts).T
        assert shapely.is_valid(areas).all()
        assert shapely.is_ccw(shapely.get_exterior_ring(parts)).all()
        assert (west.min(), east.max()) == (-180, 180)
        assert (east - west).max() < 2


def test_a_circle_has_its_radius_and_may_hold_a_pole():
    ring = shapes.circle(89, 30, 300)
    assert distance_km(ring[:, 1], ring[:, 0], 89, 30) == pytest.approx(np.full(len(ring), 300))
    cap = shapes.area(ring)
    assert shapely.contains_xy(cap, [-150, 30, -150], [89.5, 87, 87]).tolist() == [1, 1, 0]


def test_figures_are_fit_for_paper_and_names_stay_text(atlas):
    name = r"$\frac$ <b>&" + "\x01"
    situation = Situation(edited(atlas, [Edit("rename", [Wording.of(atlas.topics[0])], name)])[0])
    figure = ElementTree.fromstring(exports.export(situation, ".svg", "life-cycles", [1]))
    assert r"1. $\frac$ <b>&" in "".join(figure.itertext())
    image = Image.open(io.BytesIO(exports.export(situation, ".png", "map")))
    assert (image.width, round(image.info["dpi"][0])) == (2100, 300)
