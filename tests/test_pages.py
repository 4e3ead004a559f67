"""Every view of every page, run by Streamlit without a browser."""

import html
import json
import re
from datetime import date

import pytest
from builders import csv_of
from planted import fortnight
from streamlit.testing.v1 import AppTest

from themeatlas.base.source import Source
from themeatlas.figures.charts import Spot
from themeatlas.live.plans import Plan
from themeatlas.live.replay import Replay
from themeatlas.live.watch import Watch
from themeatlas.pipeline.edits import Edit, Wording
from themeatlas.workspace import launch, projects
from themeatlas.workspace.desks import desk_for

VIEWS = {
    "overview": [{}],
    "alerts": [{}],
    "data": [{}],
    "topics": [
        {"topics_view": "all"},
        {"topics_view": "quality"},
        {"topics_view": "one", "topic_map_view": "posts", "posts_view": "typical"},
        {"topics_view": "one", "topic_map_view": "share", "posts_view": "over"},
    ],
    "snapshots": [
        {"snapshots_view": "one", "snapshots_measure": "share"},
        {"snapshots_view": "series"},
        {"snapshots_view": "topics", "snapshots_measure": "strength"},
        {"snapshots_view": "times"},
    ],
    "life_cycles": [
        {"cycles_view": "topics", "cycles_measure": "share"},
        {"cycles_view": "places", "cycles_measure": "strength"},
        {"cycles_view": "first"},
        {"cycles_view": "all"},
    ],
    "rumors": [
        {"rumors_view": "claims", "story_view": "firsts"},
        {"story_view": "denial"},
        {"story_view": "map"},
        {"rumors_view": "curves", "curves": ["flooding", "power"]},
    ],
}
ROWS = range(240)
TEXTS = [
    ("river flooding basement pumps", "smoke warehouse blaze sirens")[row % 2] + f" gate{row}x"
    for row in ROWS
]
COLUMNS = {
    "text": TEXTS,
    "time": [f"2024-05-0{1 + row % 2 * 2 + row // 2 % 2}T12:{row % 60:02}:00Z" for row in ROWS],
    "lat": [40.7 + row % 2 + row / 1e4 for row in ROWS],
    "lon": [-74 + row / 1e4 for row in ROWS],
    "author": [f"user{row}" for row in ROWS],
}
MARKUP = "![x](/leak.png)<img src=/leak.png>"


def posts_file(*without, **changed):
    return csv_of(
        **{name: cells for name, cells in COLUMNS.items() if name not in without} | changed
    )


UNUSUAL = {
    "one row": csv_of(**{name: cells[:1] for name, cells in COLUMNS.items()}),
    "text alone": csv_of(text=TEXTS),
    "no time": posts_file("time"),
    "place names alone": posts_file("lat", "lon", place=["Old Town", "Weston"] * 120),
    "one place": posts_file(lat=[40.7] * 240, lon=[-74.0] * 240),
    "one instant": posts_file(time=["2024-05-01T12:00:00Z"] * 240),
}
UNUSABLE = {
    "empty": ("", "empty"),
    "header alone": ("text,time\n", "no rows"),
    "no text column": ("a,b\n1,2\n3,4\n", "text"),
    "all stop words": (csv_of(text=["the and of", "it is a", "to be or"]), "word"),
}


class Tab:
    """A browser tab on a file. Each step waits for the work that it starts."""

    def __init__(self, path, monkeypatch):
        monkeypatch.setenv("THEMEATLAS_SOURCE", json.dumps({"path": str(path)}))
        self.desk = desk_for("")
        self.app = AppTest.from_file(launch.DASHBOARD / "pages" / "shell.py", default_timeout=600)
        self.app.query_params["desk"] = self.desk.id
        self.show()

    def show(self, page=None, **choices):
        """Draw a page, and return its words."""
        self.desk.job.wait()
        self.desk.choices.update(choices)
        if page:
            self.app.switch_page(f"{page}.py")
        self.app.run()
        assert not self.app.exception, (page, choices)
        bodies = " ".join(element.proto.body for element in self.app.get("html"))
        words = html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]+>", " ", bodies))
        assert "fault of its own" not in words
        return words

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value).run()
        return self.show()

    def click(self, label):
        return self.set("button", label, True)

    def widget(self, kind, label):
        return next(widget for widget in self.app.get(kind) if widget.label == label)

    def tour(self):
        for page, views in VIEWS.items():
            for view in views:
                yield self.show(page, **view)


@pytest.fixture
def tab(tmp_path, monkeypatch):
    """Open a tab on the sample, or on a file with this content."""

    def tab(content=None, name="posts.csv"):
        path = launch.SAMPLE if content is None else tmp_path / name
        if content is not None:
            path.write_text(content, "utf-8", newline="")
        return Tab(path, monkeypatch)

    return tab


def test_every_view_of_the_sample_says_that_it_is_invented(tab):
    assert all("Invented sample" in words for words in tab().tour())


@pytest.mark.parametrize("kind", UNUSUAL)
def test_every_view_of_an_unusual_file_shows_results_or_one_message(tab, kind):
    opened = tab(UNUSUAL[kind])
    assert opened.desk.corpus
    assert all(opened.desk.job.trouble in words for words in opened.tour())


@pytest.mark.parametrize("kind", UNUSABLE)
def test_an_unusable_file_gets_one_message_on_every_page(tab, kind):
    content, hint = UNUSABLE[kind]
    opened = tab(content)
    trouble = opened.desk.job.trouble
    assert hint in trouble
    assert [opened.show(page).count(trouble) for page in VIEWS] == [1] * len(VIEWS)


@pytest.mark.parametrize("places", ["grid:4", "km:20", "h3:4", "author", "all", "post"])
def test_every_way_of_pooling_can_be_mapped_or_says_why_not(tab, places):
    opened = tab(posts_file())
    opened.desk.refit(places=places, topics=2)
    opened.show("topics")
    assert opened.desk.atlas.settings.places == places
    words = opened.show("snapshots")
    assert opened.app.get("deck_gl_json_chart") or "no places" in words


def test_a_file_with_no_time_or_place_says_why_it_has_no_events(tab):
    assert "no times or places to compare" in tab(UNUSUAL["text alone"]).show("overview")


def test_topics_can_be_scored_and_models_compared(tab):
    opened = tab(posts_file())
    opened.show("topics", topics_view="quality")
    for label in ("Score the topics", "Compare the models"):
        opened.click(label)
    for job in opened.desk.studies.values():
        job.wait()
    opened.show()
    topics = len(opened.desk.atlas.notable)
    assert [len(table.value) for table in opened.app.dataframe] == [topics, topics]
    opened.desk.edit(Edit("rename", [Wording.of(opened.desk.atlas.topics[0])], "Wet cellars"))
    opened.show()
    assert all("1. Wet cellars" in table.value.index for table in opened.app.dataframe)


def test_a_topic_s_diversity_curve_takes_in_a_merge(tab):
    def curve():
        for _ in range(2):  # the claims, then the curves
            opened.show("rumors", rumors_view="curves", curves=[f"Topic 1. {kept.label}"])
            for job in opened.desk.studies.values():
                job.wait()
        return opened.desk.studies["curves"].result[0]

    opened = tab(fortnight().to_csv(index=False))
    kept, other, *_ = opened.desk.atlas.topics
    assert len(curve().rows) == kept.posts
    opened.desk.edit(Edit("merge", [Wording.of(kept), Wording.of(other)]))
    assert len(curve().rows) == kept.posts + other.posts


def test_the_controls_refit(tab):
    opened = tab(posts_file())
    opened.show("topics")
    opened.set("selectbox", "Pool by", "grid")
    opened.set("number_input", "Cells a side", 3)
    assert "a 3 × 3 grid and periods of 1 day" in opened.set("selectbox", "Period", "1d")


def test_a_column_can_be_given_another_role(tab):
    opened = tab(posts_file())
    opened.show("data")
    opened.set("selectbox", "Time", "")
    assert {metric.label: metric.value for metric in opened.app.metric}["With a time"] == "0"


def test_the_filter_applies_to_every_page_until_it_is_cleared(tab):
    opened = tab(posts_file())
    opened.set("text_input", "Words", "flood")
    opened.set("date_input", "From", date(2024, 5, 2))
    for page in VIEWS:
        words = opened.show(page)
        assert "60 of 240 posts" in words
        assert "Only posts: “flood”, from 2 May 2024" in words
    assert "Only posts" not in opened.click("Clear the filter")


def test_a_filter_that_leaves_nothing_says_so_in_every_view(tab):
    opened = tab(posts_file())
    opened.set("text_input", "Words", "zebra")
    assert all(" 0 of 240 posts" in words for words in opened.tour())
    assert "No post passes the filter" in opened.show("overview")
    assert "Only posts" not in opened.click("Show all posts")


def test_a_topic_can_be_renamed_hidden_and_brought_back(tab):
    opened = tab(posts_file())
    opened.show("topics", topics_view="one")
    opened.set("text_input", "Name", "Wet cellars")
    assert "Wet cellars" in opened.show("overview")
    opened.show("topics")
    opened.click("Hide")
    assert "Wet cellars" not in opened.show("overview")
    opened.show("topics")
    opened.click("Undo")
    assert "Wet cellars" in opened.show("overview")


def test_hiding_every_topic_is_not_blamed_on_the_filter(tab):
    opened = tab(posts_file())
    for topic in opened.desk.atlas.notable:
        opened.desk.edit(Edit("hide", [Wording.of(topic)]))
    assert "Every topic is hidden" in opened.show("overview")


def test_a_cancelled_hotspot_test_is_owned_up_to_and_can_be_finished(tab, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("themeatlas.workspace.desk.with_evidence", lambda shown, _: shown)
        opened = tab(posts_file())
        assert "not been tested" in opened.show("overview")
    assert "not been tested" not in opened.click("Test them now")


def test_a_chosen_point_shows_its_own_posts(tab):
    opened = tab(posts_file())
    opened.desk.refit(period="1d")
    opened.desk.edit(Edit("follow", keywords=["flooding"]))
    opened.show()
    flood = opened.desk.atlas.notable[0].id
    words = opened.show("life_cycles", spot=Spot(flood, None, 1))
    assert "Thu 2 May: 60 of 60 people" in words
    assert "Wed 1 May" not in words
    assert "Thu 2 May:" not in opened.set("text_input", "Words", "pumps")


def test_a_chosen_area_can_be_emptied_again(tab):
    opened = tab(posts_file())
    town = opened.widget("selectbox", "Near").options[0]
    assert "120 of 240 posts" in opened.set("selectbox", "Near", town)
    assert not opened.widget("selectbox", "Near").proto.HasField("default")
    assert "Only posts" not in opened.set("selectbox", "Near", None)


def test_playback_moves_on_by_one_period_and_pauses_where_it_is(tab):
    opened = tab(posts_file())
    opened.show("snapshots")
    opened.click("Play")
    period = opened.widget("select_slider", "Time").value
    opened.show()
    following = (period + 1) % len(opened.desk.atlas.periods)
    assert opened.widget("select_slider", "Time").value == following
    opened.click("Pause")
    assert opened.widget("select_slider", "Time").value == following


def test_markup_in_a_file_reaches_nothing_that_would_render_it(tab):
    marked = {
        "text": [f"{MARKUP} {text}" for text in TEXTS],
        "place": [f"{MARKUP} north", f"{MARKUP} south"] * 120,
        "author": [f"{MARKUP}{row}" for row in ROWS],
        MARKUP: [MARKUP] * 240,
    }
    opened = tab(posts_file("lat", "lon", **marked), "![x](leak.png).csv")
    opened.desk.edit(Edit("rename", [Wording.of(opened.desk.atlas.topics[0])], MARKUP))
    opened.desk.narrow(columns=[(MARKUP, [MARKUP])])
    for words in opened.tour():
        assert f"{MARKUP} is {MARKUP}" in words
        for element in opened.app.main:
            proto = getattr(element, "proto", None)
            assert "leak" not in getattr(proto, "label", "") + getattr(proto, "help", "")
            if element.type == "html":
                assert "<img" not in proto.body
            elif element.type not in ("selectbox", "multiselect", "text_input", "dataframe"):
                assert "<img" not in str(proto)
                assert element.type == "plotly_chart" or "![x]" not in str(proto)


def test_the_data_folder_and_the_sample_are_one_click_away(tab, tmp_path, monkeypatch):
    monkeypatch.setenv("THEMEATLAS_DATA", str(tmp_path))
    (tmp_path / "other.csv").write_text(csv_of(text=TEXTS[:100]))
    opened = tab(posts_file())
    opened.show("data")
    words = opened.set("selectbox", "Or one from the data folder", tmp_path / "other.csv")
    assert "other.csv · 100 posts" in words
    opened.click("Back to the sample")
    assert opened.desk.source == Source(launch.SAMPLE)


def test_a_project_can_be_renamed_reopened_and_deleted(tab):
    first = tab(posts_file("author"))
    first.show("data")
    assert f"{MARKUP} · posts.csv" in first.set("text_input", "Project name", MARKUP)
    opened = tab(csv_of(text=TEXTS[:100]), "other.csv")
    opened.show("data")
    project = projects.find(MARKUP).id
    assert "240 posts" in opened.set("selectbox", "Or a saved project", project)
    assert "has been deleted" in opened.click("Delete for good")
    assert (projects.get(project), opened.desk.source) == (None, Source(launch.SAMPLE))
    assert "has been deleted" in first.show()


def test_every_view_of_a_stopped_drill_says_so(tab):
    opened = tab(posts_file())
    own, desk = opened.desk.project, opened.desk
    replay = Replay(desk.corpus, own.name, origin=own.id)
    Watch(replay, Plan(desk.source)).run_through(replay, 2)
    desk.open_project(replay.project)
    assert all("Drill · stopped" in words for words in opened.tour())


def test_an_urgent_report_shows_though_the_filter_leaves_no_topic(tab):
    plea = "We are trapped in the attic, please send help"
    opened = tab(posts_file(text=[plea, *TEXTS[1:]]))
    opened.desk.narrow(keywords="attic")
    opened.show("overview")
    opened.desk.studies["urgent"].wait()
    assert not opened.desk.atlas.notable and plea in opened.show()
