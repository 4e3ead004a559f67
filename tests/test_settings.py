"""Settings take what people type, and refuse the rest with what to do."""

from datetime import timedelta

import numpy as np
import pytest

from themeatlas import AtlasError
from themeatlas.base.settings import Filter, Settings, parse_period, parse_places
from themeatlas.base.source import Source


@pytest.mark.parametrize(
    ("places", "parts"),
    [
        ("grid:256", ("grid", "256")),
        ("km:0.05", ("km", "0.05")),
        ("h3:0", ("h3", "0")),
        ("column:ward: name", ("column", "ward: name")),
        ("all", ("all", "")),
    ],
)
def test_places_split_into_method_and_argument(places, parts):
    assert parse_places(places) == parts


@pytest.mark.parametrize(("period", "hours"), [("30m", 0.5), ("6h", 6), ("1d", 24), ("2w", 336)])
def test_a_period_is_a_number_and_a_unit(period, hours):
    assert parse_period(period) == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("places", "squares", "Use auto, kmeans:200"),
        ("places", "column:", "Use auto, kmeans:200"),
        ("places", "grid:0", "whole number from 1 to 256"),
        ("places", "grid:2.5", "whole number from 1 to 256"),
        ("places", "kmeans:5001", "from 1 to 5000"),
        ("places", "h3:12", "from 0 to 11"),
        ("places", "km:nan", "number from 0.05 to 2000"),
        ("period", "0d", "such as 30m"),
        ("period", "1y", "such as 30m"),
        ("topics", 0, "from 1 to 500"),
        ("topics", 501, "from 1 to 500"),
        ("topics", 2.5, "from 1 to 500"),
        ("seed", -1, "from 0 to"),
        ("seed", None, "from 0 to"),
        ("seed", 0.5, "from 0 to"),
        ("model", "magic", "one of: nmf"),
        ("weighting", "magic", "one of: auto"),
    ],
)
def test_a_meaningless_setting_is_refused_with_the_choices(name, value, message):
    with pytest.raises(AtlasError, match=message):
        Settings(**{name: value})


def test_typed_settings_equal_those_from_python():
    typed = Settings(topics="12", stop_words=" storm,\nsandy, ")
    assert {typed} == {Settings(topics=12, stop_words=["storm", "sandy"])}


def test_a_seed_from_numpy_is_a_plain_number():
    assert repr(Settings(seed=np.uint32(2**32 - 1))) == repr(Settings(seed=2**32 - 1))


def test_a_filter_of_blanks_is_no_filter():
    assert not Filter(keywords=" , ")
    assert Filter(columns={"ward": "Quay"}).columns == (("ward", ("Quay",)),)


def test_a_zone_is_found_in_any_case_and_an_unknown_one_is_refused():
    assert Source("posts.csv", timezone="asia/tokyo").timezone == "Asia/Tokyo"
    with pytest.raises(AtlasError, match="'Eastern' is not a time zone"):
        Source("posts.csv", file_timezone="Eastern")


def test_a_column_given_a_new_role_loses_its_old_one():
    source = Source("posts.csv", place="ward").with_column("author", "ward")
    assert (source.place, source.author) == (None, "ward")
