"""How posts get their points, and that vague points make no hotspot."""

import numpy as np
import pytest
from builders import cloud, csv_of

import themeatlas
from themeatlas.figures import cards
from themeatlas.geo.piles import crowded_points, pile_km
from themeatlas.geo.sphere import distance_km
from themeatlas.pipeline.locations import How
from themeatlas.pooling.places import NOWHERE

CITIES = {
    "Boston, MA": (42.36, -71.06),
    "Chicago, IL": (41.85, -87.65),
    "Houston, TX": (29.76, -95.36),
    "Seattle, WA": (47.61, -122.33),
}
US_CENTRES = [(39.76, -98.5), (37.0902, -95.7129), (38.0, -97.0)]
"""Where different geocoders put the country."""


def chatter(posts, theme="", seed=0):
    """Texts of eight words that all differ: a theme's, then everyday ones."""
    words = np.random.default_rng(seed).integers(0, 60, (posts, 8 - len(theme.split())))
    return [" ".join([theme, *(f"word{word}" for word in row)]) for row in words]


def nationwide():
    """300 posts in each city, of which Boston's are of a marathon, and 1,000 of a lottery."""
    return {
        "text": [
            *chatter(300, "marathon runners finish"),
            *chatter(900, seed=1),
            *chatter(1_000, "lottery jackpot ticket", seed=2),
        ],
        "author": [f"person{number}" for number in range(2_200)],
    }


def around_cities(centre):
    points = [cloud(*point, points=300) for point in CITIES.values()]
    return np.hstack([*points, np.tile(centre, (1_000, 1)).T]).round(4)


def assert_only_boston_is_hot(corpus, places):
    atlas = themeatlas.fit(corpus, places=places, topics=3)
    hot = [(h.lat, h.lon) for topic in atlas.topics for h in topic.hotspots]
    lat, lon = np.array(hot).T
    assert distance_km(lat, lon, *CITIES["Boston, MA"]).min() < 10
    assert distance_km(lat, lon, 39, -98).min() > 800
    assert (atlas.places.post_place[atlas.scope.posts >= 1_200] == NOWHERE).all()


@pytest.mark.parametrize("places", ["auto", "kmeans:5", "grid:8", "h3:3"])
def test_a_thousand_posts_from_a_country_by_name_are_no_hotspot(load, places):
    place = [*np.repeat(list(CITIES), 300), *["USA"] * 1_000]
    assert_only_boston_is_hot(load(csv_of(**nationwide(), place=place)), places)


@pytest.mark.parametrize("centre", US_CENTRES)
def test_a_thousand_posts_with_a_countrys_coordinates_are_no_hotspot(load, centre):
    lat, lon = around_cities(centre)
    corpus = load(csv_of(**nationwide(), lat=lat, lon=lon))
    assert corpus.locations.counts() == {How.GIVEN: 1_200, How.PILE: 1_000}
    assert_only_boston_is_hot(corpus, "auto")


def test_a_thousand_posts_are_a_pile_among_a_million_too():
    points = np.hstack([cloud(41, -74, 1_000_000, 1), np.tile(np.float32([38, -97]), (1_000, 1)).T])
    km = pile_km(crowded_points(*points), *points, None)
    assert np.flatnonzero(km > 1_000).tolist() == list(range(1_000_000, 1_001_000))


def test_a_city_in_the_middle_of_its_country_is_no_pile(load):
    lat, lon = np.repeat([[40.4168, 41.39, 37.39], [-3.7038, 2.16, -5.99]], 50, axis=1)
    assert not load(csv_of(lat=lat, lon=lon)).locations.approximate


def test_a_spot_that_a_local_file_is_about_is_no_pile(load):
    lat, lon = np.hstack([cloud(38, -97, spread=1), np.tile([38, -97], (300, 1)).T])
    assert not load(csv_of(lat=lat, lon=lon)).locations.approximate


def piled(load, column, addresses):
    lat, lon = np.hstack([cloud(18.54, -72.34, 60), np.tile([18.5392, -72.335], (20, 1)).T])
    return load(csv_of(lat=lat, lon=lon, **{column: ["Rue Capois"] * 60 + addresses}))


def test_differing_addresses_on_one_point_are_approximate_and_shown(load):
    corpus = piled(load, "location", [f"<b>Delmas {number}" for number in range(20)])
    assert corpus.locations.counts() == {How.GIVEN: 60, How.PILE: 20}
    table = corpus.table(np.array([0, 63]))
    assert table["approximate"].tolist() == ["", "<b>Delmas 3, within about 12 km"]
    assert "&lt;b&gt;Delmas 3, within about 12 km" in cards.posts(table.assign(copies=0))


def test_one_address_or_visitors_home_towns_prove_no_pile(load):
    assert not piled(load, "location", ["Hotel Montana"] * 20).locations.approximate
    assert not piled(load, "user_location", [f"Town {n}" for n in range(20)]).locations.approximate


@pytest.mark.parametrize(
    ("locate", "ways"),
    [
        ("coordinates", {How.GIVEN: 2}),
        ("auto", {How.GIVEN: 2}),
        ("place", {How.GIVEN: 2, How.PLACE: 1}),
        ("text", {How.GIVEN: 2, How.PLACE: 1, How.TEXT: 1}),
    ],
)
def test_coordinates_come_before_the_place_column_and_that_before_the_text(load, locate, ways):
    posts = csv_of(
        lat=[42.3, 42.4, "", ""],
        lon=[-71.1, -71.2, "", ""],
        place=["Paris", "Paris", "Chicago, IL", ""],
        text=[f"fire {number} in Houston, Texas" for number in range(4)],
    )
    corpus = load(posts, locate=locate)
    assert corpus.locations.counts() == ways
    located = sum(ways.values())
    assert corpus.marks.lat[:located] == pytest.approx([42.3, 42.4, 41.85, 29.76][:located], 0.01)
    assert corpus.report.located == located


def test_a_file_of_bare_texts_is_located_if_many_name_a_town(load):
    texts = [f"flood {number} in {city}" for number in range(60) for city in CITIES]
    assert load(csv_of(text=texts)).locations.counts() == {How.TEXT: 240}
    assert not load(csv_of(text=[*chatter(240), *texts[:8]])).locations.counts()


def test_posts_at_a_towns_centre_are_not_one_voice(load):
    corpus = load(csv_of(place=["Boston, MA", "Chicago, IL"] * 20, text=chatter(40)))
    assert len(set(corpus.voices.voice)) == 40


def test_a_column_of_states_is_mapped_by_state(load):
    corpus = load(csv_of(place=["Texas", "Ohio", "Oregon", "withheld"] * 30, text=chatter(120)))
    places = themeatlas.fit(corpus, topics=2, hotspots=False).places
    assert sorted(places.names) == ["Ohio", "Oregon", "Texas"]
    assert np.isfinite(places.lat).all()


def test_invented_places_are_not_put_on_the_world_and_the_report_says_so(load):
    corpus = load(csv_of(place=["Old Town", "Weston", "Easton", "Pepper Mill", "Northwest"] * 5))
    assert corpus.report.located == 0
    assert "add boundaries" in corpus.report.notes[0]


def test_haitis_piles_are_approximate(real_data):
    corpus = themeatlas.load(real_data / "haiti_2010.csv")
    piles = np.flatnonzero(corpus.locations.how == How.PILE)
    assert 300 < len(piles) < len(corpus) / 4
    assert corpus.table(piles)["approximate"].str.contains("Delmas 73, within").any()


def test_liquefaction_is_east_of_tokyo(real_data):
    atlas = themeatlas.fit(real_data / "japan_2011.csv.gz")
    hotspot = next(topic for topic in atlas.topics if "液状化" in topic.words[:3]).hotspots[0]
    assert distance_km(np.array([hotspot.lat]), np.array([hotspot.lon]), 35.65, 139.98) < 15
