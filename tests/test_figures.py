"""Cards, clouds, charts and maps, on a small file whose every count is known."""

import json
from dataclasses import replace

import numpy as np
import pytest
import shapely
from builders import csv_of

import themeatlas
from themeatlas.base.settings import Filter
from themeatlas.figures import basemap, cards, charts, clouds, maps, tables
from themeatlas.figures.charts import Spot
from themeatlas.figures.decks import Look, tip, view_of
from themeatlas.figures.overview import overview
from themeatlas.pipeline.atlas import recounted
from themeatlas.pipeline.results import Topic
from themeatlas.workspace import launch

MARKUP = "<img src=x>"
FLOOD, FIRE = "river flooding basement pumps", "smoke warehouse blaze sirens"
TOWNS = {"Boston": (42.36, -71.06), f"Albany {MARKUP}": (42.65, -73.76)}
CELLS = [  # town, day, people on the flood, people on the fire
    (0, 1, 30, 10),
    (0, 2, 2, 8),
    (0, 4, 1, 1),
    (1, 1, 0, 40),
    (1, 2, 20, 20),
    (1, 4, 40, 0),
]


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    posts = [
        (list(TOWNS)[town], day, talk)
        for town, day, flood, fire in CELLS
        for talk in [FLOOD] * flood + [FIRE] * fire
    ]
    path = tmp_path_factory.mktemp("figures") / "posts.csv"
    content = csv_of(
        text=[f"{talk} gate{row}x <script>" for row, (_, _, talk) in enumerate(posts)],
        time=[f"2024-05-0{day}T16:00:00Z" for _, day, _ in posts],
        lat=[TOWNS[town][0] for town, _, _ in posts],
        lon=[TOWNS[town][1] for town, _, _ in posts],
        place=[town for town, _, _ in posts],
        author=[f"{MARKUP}{row}" for row in range(len(posts))],
    )
    path.write_text(content, newline="")
    atlas = themeatlas.fit(path, places="column:place", period="1d", topics=2, hotspots=False)
    # The topics are planted, so that no figure's test depends on the model.
    planted = np.array([talk == FIRE for _, _, talk in posts], np.int16)
    tally = replace(atlas.tally, topic=planted[atlas.scope.posts[atlas.tally.row]])
    topics = [
        Topic(number, talk, "event", tuple(talk.split()), (0.4, 0.3, 0.2, 0.1))
        for number, talk in enumerate((FLOOD, FIRE))
    ]
    return replace(atlas, topics=recounted(topics, tally), fitted=tally, tally=tally)


@pytest.fixture(scope="module")
def flood(atlas):
    return atlas.topics[0]


def layers(deck):
    return {layer["id"]: layer for layer in json.loads(deck.to_json())["layers"]}


def test_a_curve_breaks_where_too_few_posted_and_is_hollow_where_few_did(atlas, flood):
    boston = atlas.place_number("Boston")
    (line,) = charts.curves(atlas, [Spot(flood.id, boston)], "share").data
    np.testing.assert_allclose(line.y, [0.75, 0.2, np.nan, np.nan])
    assert [colour.endswith(",0)") for colour in line.marker.color[:2]] == [False, True]
    assert line.text[1] == "Thu 2 May<br>2 of 10 people"
    assert Spot(*line.customdata[1]) == Spot(flood.id, boston, 1)


def test_a_life_cycle_is_each_periods_part_of_the_topic(atlas, flood):
    (line,) = charts.curves(atlas, [Spot(flood.id)], "strength").data
    np.testing.assert_allclose(line.y, np.array([30, 22, np.nan, 41]) / 93)


def test_the_heatmap_is_blank_where_nobody_posted_and_in_the_order_of_peaks(atlas, flood):
    squares, points = charts.heatmap(atlas, atlas.topics).data
    peak = 41 / 42
    np.testing.assert_allclose(squares.z[1], [30 / 80 / peak, 22 / 50 / peak, np.nan, 1], 1e-6)
    assert [flood.id, None, 3] in map(list, points.customdata)


def test_the_heatmap_puts_events_above_the_rest(atlas, flood):
    topics = [
        replace(t, group="event" if t is flood else "automated", kind=None) for t in atlas.topics
    ]
    assert charts.heatmap(atlas, topics).data[0].y[0].endswith(flood.label)


def test_the_strongest_squares_of_a_large_heatmap_can_still_be_clicked(atlas, flood, monkeypatch):
    monkeypatch.setattr(charts, "_MAX_CLICKABLE", 1)
    assert list(charts.heatmap(atlas, [flood]).data[1].customdata[0]) == [flood.id, None, 3]


def test_bars_leave_out_places_with_too_few_to_tell(atlas, flood):
    (bars,) = charts.place_bars(maps.TopicMaps(atlas, flood.id, "share"), 3, 300).data
    assert (list(bars.y), list(bars.x)) == (["Albany &lt;img src=x&gt;"], [1])


def test_a_snapshot_tells_none_on_this_from_no_posts(atlas, flood):
    snapshots = maps.TopicMaps(atlas, flood.id, "share")
    rows = layers(snapshots.map(0, Look()))["places"]["data"]
    albany, boston = sorted(rows, key=lambda row: row["tip"])
    assert boston["tip"] == "Boston\n30 of 40 people (75%)"
    assert boston["at"] == pytest.approx([-71.06, 42.36], abs=1e-3)
    assert boston["alpha"] > albany["alpha"] == 0
    assert layers(snapshots.map(2, Look()))["places"]["data"] == []


def test_the_chosen_place_keeps_its_ring_when_it_has_no_posts(atlas, flood):
    deck = maps.TopicMaps(atlas, flood.id, "share").map(2, Look(), atlas.place_number("Boston"))
    assert [row["tip"] for row in layers(deck)["chosen"]["data"]] == ["Boston"]


def test_every_period_has_the_same_view_so_that_playback_keeps_it(atlas, flood):
    snapshots = maps.TopicMaps(atlas, flood.id, "share")
    assert len({str(snapshots.map(period, Look()).initial_view_state) for period in range(4)}) == 1


def test_no_map_names_an_outside_host_unless_streets_are_on(atlas, flood):
    def decks(look):
        yield maps.cells_map(atlas, look)
        yield maps.overview_map(atlas, atlas.notable, look)
        yield maps.hotspot_map(atlas, flood, look)
        yield maps.TopicMaps(atlas, flood.id, "strength").map(0, look)

    for deck in decks(Look()):
        assert "//" not in deck.to_json()
        assert not json.loads(deck.to_json()).get("mapProvider")
        assert layers(deck)["ground-False"]["data"] == "/basemap/ground/{z}/{x}/{y}.json"
    for deck in decks(Look(dark=True, streets=True)):
        assert "cartocdn.com/gl/dark" in json.loads(deck.to_json())["mapStyle"]
        assert "/basemap/" not in deck.to_json()


@pytest.mark.parametrize(("places", "corners"), [("grid:4", 4), ("km:20", 4), ("h3:5", 6)])
def test_cells_are_drawn_around_their_posts(atlas, places, corners):
    tiled = themeatlas.fit(atlas.corpus, places=places, topics=2, hotspots=False)
    rings = [row["ring"] for row in layers(maps.cells_map(tiled, Look()))["places"]["data"]]
    assert [len({tuple(corner) for corner in ring}) for ring in rings] == [corners] * 2
    for lat, lon in TOWNS.values():
        assert min(shapely.Polygon(ring).distance(shapely.Point(lon, lat)) for ring in rings) < 1e-3


def test_a_view_across_the_antimeridian_stays_close():
    view = view_of(np.array([-17.0, -18.0]), np.array([179.0, -179.0]), Look())
    assert abs(view.longitude) == pytest.approx(180)
    assert view.zoom > 6


def test_a_tooltip_cannot_be_taken_for_an_instruction():
    assert "@@" not in tip("@@=position", "", "@@@#x")


def test_cards_escape_all_that_came_from_the_file(atlas, flood):
    topic = replace(flood, label=MARKUP, words=(MARKUP, *flood.words[1:]))
    drawn = (
        cards.summary(atlas, topic),
        cards.cloud_card(atlas, topic),
        cards.posts(atlas.posts(flood.id)),
        cards.text(MARKUP),
    )
    for html in drawn:
        assert "&lt;img src=x&gt;" in html
        assert "<img" not in html and "<script" not in html


def test_an_empty_page_gives_the_true_reason(atlas):
    hidden = replace(atlas, topics=tuple(replace(topic, hidden=True) for topic in atlas.topics))
    assert cards.why_no_topics(hidden).startswith("Every topic is hidden")
    assert cards.why_no_topics(atlas.filtered(Filter(("zebra",)))).startswith("No post passes")


def test_the_overview_opens_the_unconfirmed_topics_only_while_events_are_few(atlas, flood):
    def folds(events):
        event, unconfirmed = replace(flood, kind=None), replace(flood, kind="common")
        shown = overview(replace(atlas, topics=(*[event] * events, unconfirmed)))
        return len(shown.first), [(fold.title, fold.is_open) for fold in shown.folds]

    assert folds(1) == (1, [("No clear hotspot", True)])
    assert folds(13) == (12, [("More events", False), ("No clear hotspot", False)])


def test_a_cloud_keeps_any_script_inside_its_frame_with_the_strongest_largest():
    words = ("flood", "地震", "بارش", "power")
    placed = clouds.lay_out(words, (0.5, 0.25, 0.15, 0.1))
    assert tuple(word.word for word in placed) == words
    assert placed[0].size > placed[-1].size
    assert all(0 < word.x < 1 and 0 < word.y < 1 for word in placed)


def test_the_import_report_is_told_in_sentences(load):
    corpus = load(csv_of(text=["river flooding downtown", "RT @a: river flooding downtown"]))
    assert tables.report_lines(corpus, with_copies=True) == [
        "Every row became a post.",
        "Reposts and copies, counted once with their originals: 1.",
    ]


def test_the_basemap_has_land_and_towns_where_they_are():
    tile = 6, 18, 24  # from New York to Virginia
    ground = shapely.from_geojson(
        basemap.ground_tile(launch.DASHBOARD / "pages" / "static" / "basemap.parquet", *tile)
    )
    covered = [
        any(shape.contains(shapely.Point(at)) for shape in ground.geoms)
        for at in ((-77.5, 39.9), (-73.5, 37.5))
    ]
    assert covered == [True, False]
    towns = json.loads(basemap.towns_tile(*tile))["features"]
    assert "Philadelphia" in [town["properties"]["name"] for town in towns]
