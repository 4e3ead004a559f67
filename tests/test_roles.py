"""Columns are guessed by name and value, and the user has the last word."""

import pytest
from builders import csv_of, problems, seconds

from themeatlas import AtlasError


@pytest.mark.parametrize(
    "header",
    [
        "text,time,lat,lon,place,author",
        "full_text,created_at,geo.latitude,geo.longitude,place.name,user.screen_name",
        "tweetText,timeStamp,Y,X,City,userId",
        "DESCRIPTION,INCIDENT DATE,LATITUDE,LONGITUDE,LOCATION,REPORTER",
    ],
)
def test_usual_names_are_recognised(load, header):
    roles = load(f"{header}\nwater rising,2024-03-04,40.7,-74.0,Hoboken,ann\n").report.columns
    assert ",".join(roles.values()) == header
    assert list(roles) == ["text", "time", "lat", "lon", "place", "author"]


def test_text_and_time_are_found_by_their_values_and_numbers_are_neither(load):
    corpus = load("nr,preis,wann,meldung\n1709543700,45355.5,04.03.2024,Wasser steigt\n")
    assert corpus.report.columns == {"text": "meldung", "time": "wann"}


def test_the_wordier_of_two_likely_columns_is_the_text(load):
    corpus = load("title,description\nFlood,Water in the cellar\nFlood,The road is cut\n")
    assert corpus.report.columns == {"text": "description"}


@pytest.mark.parametrize(
    "header", ["user_created_at,tweet_date", "Closed Date,Open Date", "updated_at,sent_datetime"]
)
def test_the_time_of_posting_wins_over_other_times(load, header):
    corpus = load(f"{header},text\n2020-01-01,2024-03-04,water rising\n")
    assert corpus.marks.time.tolist() == [seconds("2024-03-04")]


def test_a_duration_is_not_a_time(load):
    corpus = load(csv_of(response_time=[45_000, 52_000, 120, 9_000]))
    assert corpus.report.columns == {"text": "text"}


@pytest.mark.parametrize("header", ["Time,Date", "start_time,start_date"])
def test_a_date_and_a_clock_time_in_two_columns_are_joined(load, header):
    corpus = load(f"{header},text\n1:40 PM,3/14/2024,water rising\n,3/15/2024,no power\n")
    assert corpus.marks.time.tolist() == [seconds("2024-03-14T13:40"), seconds("2024-03-15")]


def test_a_clock_column_beside_a_whole_time_is_not_added_to_it(load):
    corpus = load(csv_of(timestamp=[1709543700], time=["10:15"]))
    assert corpus.marks.time.tolist() == [1709543700]


def test_plainly_named_columns_that_cannot_be_read_are_reported(load):
    corpus = load(csv_of(time=["35:52.0"], lat=["40.7"], lon=["(74.0)"]))
    assert problems(corpus) == {"bad_time": [2], "bad_point": [2]}


@pytest.mark.parametrize(
    "point",
    [
        "40.75, -74.5",
        "(40.75,-74.5)",
        "40.75 -74.5",
        "40,75; -74,5",
        "40.75° N, 74.5° W",
        "N40.75 W74.5",
        "40°45'N 74°30'W",
        "POINT (-74.5 40.75)",
        "SRID=4326;POINT Z (-74.5 40.75 3)",
    ],
)
@pytest.mark.parametrize("options", [{}, {"lat": "location"}])
def test_one_column_may_hold_both_coordinates(load, point, options):
    corpus = load(csv_of(location=[point, ""]), **options)
    assert (corpus.marks.lat[0], corpus.marks.lon[0]) == (40.75, -74.5)
    assert ("place" in corpus.roles, problems(corpus)) == (False, {"no_point": [3]})


def test_the_user_can_name_a_column_in_any_case_or_say_that_there_is_none(load):
    corpus = load(csv_of(Title=["Flood"], user=["ann"]), text="title", author="")
    assert corpus.report.columns == {"text": "Title"}


def test_an_unknown_column_is_refused_with_the_real_ones(load):
    with pytest.raises(AtlasError, match=r"no column 'body'\. The columns are: user, text"):
        load(csv_of(user=["ann"]), text="body")


def test_one_coordinate_is_not_enough(load):
    with pytest.raises(AtlasError, match="Name both"):
        load(csv_of(north=[40.7]), lat="north")
