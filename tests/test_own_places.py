"""A user's boundaries and gazetteer."""

import json

import numpy as np
import pytest
import shapely
from builders import csv_of

import themeatlas
from themeatlas import AtlasError
from themeatlas.base.source import Source
from themeatlas.figures import locating, maps
from themeatlas.figures.decks import Look
from themeatlas.geo.boundaries import read_boundaries
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.pipeline.locations import How
from themeatlas.pooling.places import NOWHERE
from themeatlas.workspace.copies import Files

WARDS = {"Old Town": shapely.box(10, 50, 10.1, 50.1), "Weston": shapely.box(9.9, 50, 10, 50.1)}


def geojson(path, shapes=WARDS):
    features = [
        {
            "type": "Feature",
            "properties": {"id": f"W{number}", "kind": "ward", "label": name},
            "geometry": shapely.geometry.mapping(shape),
        }
        for number, (name, shape) in enumerate(shapes.items())
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def pooled(corpus):
    """Each post's place."""
    atlas = themeatlas.fit(corpus, topics=1, hotspots=False)
    numbers = atlas.places.post_place[np.argsort(atlas.scope.posts)]
    return [None if number == NOWHERE else atlas.places.names[number] for number in numbers]


def test_posts_are_matched_to_areas_by_point_name_or_code(load, tmp_path):
    posts = csv_of(
        lat=[50.05, 50.05, 50.2, "", "", ""],
        lon=[10.05, 9.95, 10, "", "", ""],
        place=["Weston", "", "", "OLD TOWN", "W1", "withheld"],
    )
    corpus = load(posts, boundaries=geojson(tmp_path / "wards.json"))
    assert pooled(corpus) == ["Old Town", "Weston", None, "Old Town", "Weston", None]


def test_a_post_matched_by_name_stays_in_its_area_though_a_smaller_one_lies_at_its_middle(
    load, tmp_path
):
    shapes = WARDS | {"Market": shapely.box(10.04, 50.04, 10.06, 50.06)}
    corpus = load(csv_of(place=list(shapes)), boundaries=geojson(tmp_path / "wards.json", shapes))
    assert pooled(corpus) == list(shapes)


def test_holding_matches_a_test_of_every_point_against_every_area(tmp_path):
    rng = np.random.default_rng(0)
    discs = {f"Disc {n}": shapely.Point(rng.random(2)).buffer(rng.random() / 3) for n in range(9)}
    areas = read_boundaries(geojson(tmp_path / "discs.geojson", discs))
    lat, lon = rng.random((2, 300))
    lat[::50] = lon[::50] = np.nan
    smallest_first = np.argsort(areas.km)
    expected = [
        next((a for a in smallest_first if shapely.intersects_xy(areas.shapes[a], x, y)), -1)
        for x, y in zip(lon, lat, strict=True)
    ]
    assert areas.holding(lat, lon, np.zeros(300)).tolist() == expected


def test_a_post_vaguer_than_an_area_is_not_put_in_it(tmp_path):
    areas = read_boundaries(geojson(tmp_path / "wards.geojson"))
    found = areas.holding(np.full(2, 50.05), np.full(2, 10.05), np.array([1.0, 30.0]))
    assert found.tolist() == [0, -1]


def test_areas_beside_the_posts_are_used_drawn_and_kept_with_the_project(load, tmp_path):
    path = geojson(tmp_path / "posts.geojson")
    corpus = load(csv_of(place=[*WARDS] * 3))
    assert "Maps are drawn on the areas of posts.geojson." in corpus.report.notes
    deck = maps.cells_map(themeatlas.fit(corpus, topics=1, hotspots=False), Look())
    (cells,) = (layer for layer in deck.layers if layer.id == "places")
    assert [np.ptp(row["ring"][0], axis=0).round(3).tolist() for row in cells.data] == [
        [0.1, 0.1]
    ] * 2
    assert path in Files.of(Source(tmp_path / "posts.csv")).digests
    assert load(csv_of(place=[*WARDS] * 3), find_boundaries=False).boundaries is None


def test_areas_opened_together_with_the_posts_are_used(tmp_path):
    (tmp_path / "reports.csv").write_text(csv_of(place=list(WARDS)))
    geojson(tmp_path / "districts.geojson")
    assert pooled(open_corpus(Source(tmp_path))) == list(WARDS)


def test_a_file_beside_the_posts_that_holds_no_areas_is_passed_over(load, tmp_path):
    geojson(tmp_path / "posts.geojson", {"A post": shapely.Point(10, 50)})
    assert load(csv_of(place=list(WARDS))).boundaries is None
    (tmp_path / "posts.geojson").write_text('{"type": "Polygon"')
    assert load(csv_of(place=list(WARDS))).boundaries is None


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("name,lat", "is not GeoJSON"),
        ("[1, 2]", "is not GeoJSON"),
        ("[" * 100_000, "is not GeoJSON"),
        ('{"features": [{"geometry": {"type": "Polygon", "coordinates": [[1]]}}]}', "not GeoJSON"),
        ('{"features": []}', "has 0 areas"),
        ({"Ward": shapely.box(530_000, 180_000, 531_000, 181_000)}, "WGS 84"),
    ],
    ids=["csv", "list", "nested", "ring", "empty", "projected"],
)
def test_bad_boundaries_are_refused_with_advice(load, tmp_path, content, advice):
    path = tmp_path / "wards.json"
    path.write_text(content) if isinstance(content, str) else geojson(path, content)
    with pytest.raises(AtlasError, match=advice):
        load(csv_of(place=list(WARDS)), boundaries=path)


def test_areas_that_share_a_name_or_have_none_are_told_apart(tmp_path):
    shape = shapely.geometry.mapping(WARDS["Weston"])
    names = ["Hill", "Hill", "Hill (2)", "Dale", "Moor", None]
    features = [{"geometry": shape, "properties": {"name": name}} for name in names]
    (path := tmp_path / "wards.json").write_text(json.dumps({"features": features}))
    found = read_boundaries(path).names
    assert len(set(found)) == len(names)
    assert found[-3:] == ["Dale", "Moor", "Area 6"]


def test_a_gazetteer_locates_texts_and_is_read_again_when_edited(load, tmp_path):
    path, posts = tmp_path / "names.csv", csv_of(text=["water at the old mill", "all dry here"])
    for lat in (50.5, 51.5):
        path.write_text(f"Name,Latitude,Longitude,Aliases,km\nMill Bridge,{lat},10.5,Old Mill,2\n")
        corpus = load(posts, gazetteer=path)
        assert corpus.locations.counts() == {How.TEXT: 1}
        assert (corpus.marks.lat[0], corpus.locations.km[0]) == (lat, 2)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("what,lat,lon\nMill,50.5,10.5\n", "needs the columns"),
        ("name,notes\nMill,old\n", "needs the columns"),
        ("name,lat,lon\nMill,50.5,10.5\nFord,,\n", "'Ford' has no coordinates"),
    ],
)
def test_a_bad_gazetteer_is_refused_with_advice(load, tmp_path, content, advice):
    (path := tmp_path / "names.csv").write_text(content)
    with pytest.raises(AtlasError, match=advice):
        load(csv_of(text=["water at the mill"]), gazetteer=path)


def test_st_himark_is_pooled_by_the_neighbourhoods_beside_it(real_data):
    atlas = themeatlas.fit(real_data / "st_himark.csv.gz", topics=5, hotspots=False)
    assert sorted(atlas.places.names) == sorted(atlas.corpus.boundaries.names)
    assert len(atlas.places) == 19


def test_a_few_posts_outside_the_areas_are_not_rounded_away(load, tmp_path):
    posts = csv_of(place=[*WARDS] * 150 + [""])
    corpus = load(posts, boundaries=geojson(tmp_path / "wards.json"))
    assert locating.summary(corpus)[-1] == "Inside your 2 areas: over 99% of the posts."
