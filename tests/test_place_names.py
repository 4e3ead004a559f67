"""Names in running text and in a place column, against the world's gazetteer."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from themeatlas.geo.extent import Extent
from themeatlas.geo.fields import are_real, is_no_place, resolve_fields
from themeatlas.geo.gazetteer import own_gazetteer, world
from themeatlas.geo.mentions import find_places
from themeatlas.geo.spelling import fold, name_key
from themeatlas.geo.sphere import distance_km
from themeatlas.geo.spotting import spans


def written(text, **options):
    found = find_places(pa.array([text]), **options)
    return [text[start:end] for start, end in zip(found.start, found.end, strict=True)]


def km_off(found, lat, lon):
    return distance_km(found.lat, found.lon, lat, lon)[0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Flooding in Hoboken and power is out across New Jersey", ["Hoboken", "New Jersey"]),
        ("🌊🌊 water rising in São Paulo", ["São Paulo"]),
        ("#PrayForBoston", ["Boston"]),
        ("Tornado near Joplin, MO", ["Joplin", "MO"]),
        ("仙台で停電しています", ["仙台"]),
        ("🌊タイヤが大津波で流された。東京は無事", ["東京"]),
        ("[威武][威武]", []),
        ("Hail on Monday", []),
        ("Houston flooding again", ["Houston"]),
        ("Nice day for reading on my mobile", []),
        ("Shops are shut on Oxford Street", []),
        ("Thanks @Chicago, see http://example.org/Boston", []),
        ("OK so ME and HI are just words", []),
        ("A watch is up for Washington County", []),
        ("", []),
        ("Flooding in Sa\u0303o Paulo", ["Sa\u0303o Paulo"]),
        ("The U.S. Senate met as snow fell in Ohio", ["Ohio"]),
        ("Cholera is spreading in West Africa and across Asia", []),
        ("it is getting worse imo", []),
        ("No water in Gaza", ["Gaza"]),
        ("Tickets for Leeds v Burnley are gone", []),
        ("Houston fans stuck in Dallas", ["Dallas"]),
        ("An anti-Canada march in Toronto", ["Toronto"]),
        ("RT @someone: PLEASE PRAY FOR US http://example.org/a", []),
    ],
)
def test_places_are_told_from_other_words(text, names):
    assert written(text) == names


def test_a_state_after_a_name_picks_the_namesake():
    assert km_off(find_places(pa.array(["Storm in Paris"])), 48.85, 2.35) < 20
    assert km_off(find_places(pa.array(["Storm in Paris, Texas"])), 33.66, -95.56) < 20


def test_the_area_of_the_posts_picks_the_namesake():
    text, maine = pa.array(["Power is out in Portland"]), Extent(43, 45, -71, -69)
    assert km_off(find_places(text, maine), 43.66, -70.26) < 20


def test_the_other_posts_pick_the_namesake():
    texts = ["Roads shut in Birmingham", *["Tornado in Tuscaloosa, Alabama"] * 200]
    assert km_off(find_places(pa.array(texts)), 33.52, -86.8) < 20


def test_posts_keep_their_numbers_across_batches_and_blanks():
    found = find_places(pa.array([None, *["rain"] * 6_000, "fire in Lisbon, Portugal"]))
    assert found.post.tolist() == [6_001, 6_001]
    assert found.finest().name.to_pylist() == ["Lisbon"]


@pytest.mark.parametrize(
    ("value", "lat", "lon"),
    [
        ("Brooklyn, NY", 40.65, -73.95),
        ("nyc", 40.71, -74.0),
        ("Vancouver, WA", 45.64, -122.66),
        ("Vancouver, Canada", 49.25, -123.12),
        ("Texas - Houston", 29.76, -95.36),
        ("SAINT-ETIENNE", 45.43, 4.39),
        ("Москва", 55.75, 37.62),
        ("iPhone: -33.875538,151.196533", -33.88, 151.2),
    ],
)
def test_a_field_resolves_to_its_town(value, lat, lon):
    found = resolve_fields([value])
    assert km_off(found, lat, lon) < 15
    assert found.km[0] < 40


@pytest.mark.parametrize(
    ("area", "lat", "lon"), [("Kuwait", 29.5, 47.75), ("Fiji", -18, 178), ("Scotland", 56, -4)]
)
def test_an_area_lies_at_its_point_in_geonames(area, lat, lon):
    assert km_off(resolve_fields([area]), lat, lon) < 5


def test_a_field_may_name_a_continent():
    assert resolve_fields(["Africa"]).km[0] > 1000


def test_an_unknown_town_falls_back_on_its_state_and_is_as_vague():
    found = resolve_fields(["Qwertyville, Kansas"])
    assert found.name.to_pylist() == ["Kansas"]
    assert found.km[0] > 200


@pytest.mark.parametrize("value", ["<Location with-held due to contract>", "UNKNOWN", "n/a", " "])
def test_a_stand_in_for_a_blank_is_no_place(value):
    assert is_no_place(value)
    assert not len(resolve_fields([value]))


@pytest.mark.parametrize("value", ["Private Road 12", "Hidden Valley", "Nanterre"])
def test_a_name_that_holds_such_a_word_may_be_a_place(value):
    assert not is_no_place(value)


def test_invented_districts_are_not_taken_for_their_namesakes():
    assert not are_real(["Old Town", "Weston", "Easton", "Broadview", "Pepper Mill", "Northwest"])
    assert are_real(["Boston, MA", "Chicago", "London", "somewhere nice"])


def test_a_users_names_are_believed_even_if_they_are_common_words():
    own = own_gazetteer([["Green Bridge", "the greenie"], ["Hope"]], [1, 2], [3, 4], [0.5, 0.5])
    assert written("Water at the Greenie and at Hope", gazetteer=own) == ["the Greenie", "Hope"]


def test_folding_keeps_offsets():
    assert len(fold("".join(map(chr, range(0x3100))))) == 0x3100


@given(st.lists(st.sampled_from([*"#_ aB1é東🌊", "Paris", "#InRome"])).map("".join))
def test_any_text_gives_spans_in_order_and_inside_it(text):
    offsets = [0, *(at for span in spans(text, world()) for at in span[:2]), len(text)]
    assert offsets == sorted(offsets)


_PIECES = [*"#, .\u0301\ufe0fİ東🌊", "Paris", "TX", "U.S", "#InRome", "in ", "89.999", "-179.999"]


@given(st.lists(st.lists(st.sampled_from(_PIECES)).map("".join), min_size=1))
def test_any_texts_give_places_that_are_in_them_and_on_the_globe(texts):
    for found in find_places(pa.array(texts)), resolve_fields(texts):
        lengths = np.array(list(map(len, texts)))[found.post]
        assert ((found.start >= 0) & (found.start < found.end) & (found.end <= lengths)).all()
        assert ((np.abs(found.lat) <= 90) & (np.abs(found.lon) <= 180)).all()


_PHRASES = st.lists(st.sampled_from(["aa", "bb", "cc"]), min_size=1, max_size=3).map(" ".join)


@given(st.lists(_PHRASES, min_size=1, max_size=5), st.lists(_PHRASES, max_size=5).map(" ".join))
def test_spotting_takes_the_longest_name_from_left_to_right(names, text):
    expected, words = [], text.split()
    while words:
        fitting = [n for n in range(1, len(words) + 1) if " ".join(words[:n]) in names]
        expected += [" ".join(words[:n]) for n in fitting[-1:]]
        words = words[max(fitting, default=1) :]
    known = own_gazetteer([[name] for name in names], *np.ones((3, len(names))))
    assert [name_key(text[s.start : s.end]) for s in spans(text, known)] == expected
