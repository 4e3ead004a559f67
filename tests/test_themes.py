"""Life cycles and snapshots after Mei et al. (2006), and what thin cells may claim."""

import numpy as np
import pytest
from planted import FLOOD, about, day, fortnight_atlas, tally_of

from themeatlas import AtlasError
from themeatlas.figures import phrases
from themeatlas.patterns import themes


@pytest.fixture(scope="module")
def atlas():
    return fortnight_atlas()


@pytest.fixture(scope="module")
def joint(atlas):
    """Topics x places x periods: p(topic | period, place) · p(period, place), in words."""
    tally = atlas.tally
    words = np.zeros((len(atlas.topics) + 1, len(atlas.places), len(atlas.periods)))
    np.add.at(words, (tally.topic, tally.place, tally.period), tally.words)
    return words[:-1] / words.sum()


@pytest.mark.parametrize("places", [None, ["Pittsburgh"], ["Pittsburgh", "Boston"]])
def test_a_life_cycle_is_the_joint_probability_scaled_to_one_over_periods(atlas, joint, places):
    flood = about(atlas, FLOOD).id
    own = joint[flood, [atlas.place_number(name) for name in places or atlas.places.names]]
    strength = atlas.life_cycle(flood, places)["strength"]
    assert strength.to_numpy() == pytest.approx(own.sum(axis=0) / own.sum())
    assert strength[[day(5), day(6)]].sum() > 0.9


@pytest.mark.parametrize("when", [5, "2024-06-08 23:30", day(5), day(5).date()])
def test_a_snapshot_is_the_joint_probability_scaled_to_one_over_topics_and_places(
    atlas, joint, when
):
    strengths = np.array([atlas.snapshot(topic.id, when)["strength"] for topic in atlas.topics])
    assert strengths == pytest.approx(joint[:, :, 5] / joint[:, :, 5].sum())


def test_a_snapshot_of_all_periods_sums_to_one(atlas):
    assert sum(atlas.snapshot(t.id)["strength"].sum() for t in atlas.topics) == pytest.approx(1)
    assert atlas.snapshot(about(atlas, FLOOD).id)["strength"].idxmax() == "Pittsburgh"


def test_an_event_rises_first_and_peaks_where_and_when_it_was_planted(atlas):
    flood = about(atlas, FLOOD).id
    assert phrases.first_rise(atlas, atlas.first_rises(flood)) == (
        "It rose first in Pittsburgh: Sat 8 Jun."
    )
    assert atlas.peak(flood) in (5, 6)
    assert atlas.leading_places(flood, 1) == [atlas.place_number("Pittsburgh")]


def test_a_thin_cell_never_rises_first():
    usual = [(100, -1, place, period) for place in (0, 1) for period in range(1, 6)]
    rises = themes.first_rises(tally_of(*usual, (11, 0, 1, 0), (40, 0, 0, 3)), 0)
    assert rises["period"].to_dict() == {0: 3}


def test_a_steady_topic_rises_nowhere():
    cells = [(people, topic, 0, t) for people, topic in ((30, 0), (70, -1)) for t in range(5)]
    assert themes.first_rises(tally_of(*cells), 0).empty


def test_thin_cells_give_counts_or_say_that_they_cannot_tell():
    counts = [(2, 1), (3, 8), (30, 30), (0, 400)]
    groups = [
        (n, topic, place, 0)
        for place, pair in enumerate(counts)
        for n, topic in zip(pair, (0, -1), strict=True)
    ]
    assert phrases.rate_notes(tally_of(*groups).rates(0, "place"), "people") == [
        "too few to tell",
        "3 of 11 people",
        "30 of 60 people (50%), 6.8 times its average",
        "0 of 400 people",
    ]


@pytest.mark.parametrize(
    ("part", "said"),
    [(0, "0%"), (0.0004, "under 0.1%"), (0.004, "0.4%"), (0.998, "over 99%"), (1, "100%")],
)
def test_a_percentage_is_never_rounded_to_none_or_all(part, said):
    assert phrases.percent(part) == said


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda atlas: atlas.life_cycle(999), "no topic 999"),
        (lambda atlas: atlas.posts(-1), "no topic -1"),
        (lambda atlas: atlas.posts(place=999), "no place 999"),
        (lambda atlas: atlas.posts(period=-1), "No period holds"),
        (lambda atlas: atlas.life_cycle(0, [999]), "no place 999"),
        (lambda atlas: atlas.snapshot(999), "no topic 999"),
        (lambda atlas: atlas.life_cycle(0, ["Atlantis"]), "no place called 'Atlantis'"),
        (lambda atlas: atlas.snapshot(0, "2031-01-01"), "No period holds"),
        (lambda atlas: atlas.snapshot(0, "soon"), "not a time"),
    ],
)
def test_asking_for_what_is_not_there_is_refused(atlas, ask, message):
    with pytest.raises(AtlasError, match=message):
        ask(atlas)


def test_one_place_may_be_named_without_a_list(atlas):
    assert atlas.life_cycle(0, "Boston").equals(atlas.life_cycle(0, ["Boston"]))
