"""One post is enough to be listed, and one report is listed once."""

import pytest
from builders import csv_of

from benchmarks.facets import trapped_found
from themeatlas import AtlasError
from themeatlas.patterns.retellings import retellings
from themeatlas.pipeline.urgent import urgent_reports

URGENT = [
    "Bridge is down, cars in water",
    "We're trapped",
    "man trapped in his car on route 9",
    "grandma is on oxygen and we have no power, please help",
    "my neighbour is not breathing",
    "lol we are trapped in the attic, pray for us",
    "hay personas atrapadas bajo los escombros",
    "父が生き埋めです",
    "we could not get them out of the basement",
    "I am not injured but my son is injured",
    "this is not a drill: gas leak on Elm Street",
    "the stranded family has not been rescued",
    "can't believe my son is trapped",
]
CALM = [
    "drowning in homework lol",
    "trapped in traffic on Main Street",
    "please help me pick a dress",
    "Wind is loud on Holly Rd. Come on, roof!",
    "earthquake drill today, injured people are actors",
    "the river looks lovely",
    "The dam has not failed, people are scared enough",
    "the kids aren't trapped",
    "no hay heridos en el incendio",
]
CALL = "family of four trapped in the attic at 12 Dogwood Drive with water rising"


def groups(reports):
    return sorted(map(sorted, reports["posts"]))


def test_danger_to_life_is_listed_and_figures_of_speech_are_not(load):
    assert sorted(urgent_reports(load(csv_of(text=URGENT + CALM)))["text"]) == sorted(URGENT)


def test_no_urgent_post_gives_an_empty_list(load):
    assert urgent_reports(load(csv_of(text=CALM))).empty


def test_a_report_with_no_place_or_time_is_listed(load):
    blank = {"lat": [40.7, ""], "lon": [-74, ""], "time": ["2024-05-01T10:00:00Z", ""]}
    assert urgent_reports(load(csv_of(text=["hello", CALL], **blank))).index.tolist() == [1]


def test_more_signs_come_first(load):
    posts = ["gas leak on Elm Street", "please send help, children trapped under rubble on Elm St"]
    assert urgent_reports(load(csv_of(text=posts))).index.tolist() == [1, 0]


def test_repeats_stand_under_the_first_telling_and_another_address_stands_alone(load):
    posts = [f"RT @ann: {CALL}", CALL, f"Please share! {CALL}", CALL.replace("12", "14")]
    times = [f"2024-05-01T{hour}:00:00Z" for hour in (11, 10, 12, 13)]
    reports = urgent_reports(load(csv_of(text=posts, time=times)))
    assert groups(reports) == [[0, 1, 2], [3]]
    assert sorted(reports.index) == [1, 3]


def test_the_same_few_words_from_two_people_are_two_reports(load):
    corpus = load(csv_of(text=["we are trapped please help"] * 3, author=["ann", "bo", "ann"]))
    assert groups(urgent_reports(corpus)) == [[0, 2], [1]]


def test_a_slip_of_the_finger_retells_and_another_street_does_not():
    told = [CALL, CALL.replace("rising", "risng"), CALL.replace("Dogwood", "Cypress")]
    assert retellings(told).tolist() == [0, 0, 2]


def test_a_key_outlasts_the_growth_of_the_file(load):
    before = urgent_reports(load(csv_of(text=[CALL])))
    after = urgent_reports(load(csv_of(text=[*CALM, CALL, f"RT @ann: {CALL}"])))
    assert after["key"].tolist() == before["key"].tolist()


def test_new_posts_can_be_read_alone(load):
    corpus = load(csv_of(text=URGENT))
    assert sorted(urgent_reports(corpus, posts=range(2, 4)).index) == [2, 3]
    assert urgent_reports(corpus, posts=range(99, 99)).empty


def test_the_users_terms_replace_the_built_in_ones(load):
    corpus = load(csv_of(text=["Code Purple at gate 4", "he is not breathing"]))
    assert urgent_reports(corpus, {"grave": ["code purple"]}).index.tolist() == [0]
    with pytest.raises(AtlasError, match="grave, danger"):
        urgent_reports(corpus, {"serious": ["code purple"]})


@pytest.mark.parametrize("columns", [["DESCRIPTION"], ["INCIDENT TITLE", "DESCRIPTION"]])
def test_most_of_haitis_trapped_are_in_a_short_list(real_data, tmp_path, columns):
    found = trapped_found(real_data, tmp_path, columns)
    assert found["recall"] >= 0.8
    assert found["of_file"] <= 0.2
