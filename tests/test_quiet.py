"""Places that fall silent."""

import numpy as np
import pytest
from planted import TOWNS, day, fitted, joined, talk

from themeatlas import Filter
from themeatlas.figures import findings, printouts
from themeatlas.patterns.quiet import _neighbourhoods


def silenced(towns, first, end):
    posts = talk(4_000)
    return posts[~(posts.city.isin(towns) & (posts.time >= day(first)) & (posts.time < day(end)))]


def quiet(posts, **settings):
    atlas = fitted(posts, hotspots=False, **settings)
    return [findings.quiet(atlas, found) for found in atlas.quiet_places]


def test_a_silent_town_is_found_with_its_days_and_usual_number():
    atlas = fitted(silenced(["Detroit"], 8, 10), hotspots=False)
    (found,) = printouts.topics_json(atlas)["quiet_places"]
    assert (found["places"], found["observed"]) == (["Detroit"], 0)
    assert (found["start"], found["end"]) == (day(8).isoformat(), day(10).isoformat())
    assert found["expected"] == pytest.approx(31, abs=6)
    assert (found["lat"], found["lon"]) == pytest.approx(TOWNS["Detroit"], abs=0.02)


def test_a_silence_that_lasts_to_the_end_says_so():
    (said,) = quiet(silenced(["Detroit"], 10, 14))
    assert said.startswith("Detroit · 13–16 Jun, and still quiet: 0 people a day, not the usual")


@pytest.mark.parametrize(("period", "each"), [("12h", "in 12 hours"), ("36h", "in 36 hours")])
def test_a_silence_is_counted_in_the_length_of_its_periods(period, each):
    (said,) = quiet(silenced(["Detroit"], 9, 12), period=period)
    assert f"0 people {each}," in said


def test_a_gap_everywhere_is_not_a_quiet_place():
    assert quiet(silenced(TOWNS, 8, 10)) == []


def test_a_surge_in_one_town_makes_no_town_quiet():
    assert quiet(joined(talk(4_000), talk(2_000, towns=["Boston"], days=[8]))) == []


def test_a_filter_makes_no_place_quiet():
    atlas = fitted(joined(talk(4_000), talk(900, ["rain"], days=range(8))), hotspots=False)
    assert atlas.filtered(Filter(("rain",))).quiet_places == []


def test_a_place_with_no_position_is_no_ones_neighbour():
    lat = np.array([np.nan] * 10 + [40, 41])
    groups = _neighbourhoods(lat, lat)
    assert [group for group in groups if len(group) > 1] == [(10, 11)]
