"""Time spellings, the order of day and month, and zones."""

from datetime import datetime, timedelta, timezone

import pytest
from builders import column, csv_of, seconds
from hypothesis import given
from hypothesis import strategies as st

from themeatlas import AtlasError
from themeatlas.base.partitions import NO_TIME
from themeatlas.ingest.times import is_day_first, parse_times


def read(*values, day_first=True, zone="UTC"):
    return parse_times(column(*values), day_first, zone).seconds.tolist()


SPELLINGS = [
    "2024-03-04T21:15:00Z",
    "2024-03-04 21:15",
    "2024-03-04T21:15:00.999",
    "2024-03-04 22:15:00+01",
    "2024-03-05T02:45:00+05:30",
    "2024-03-04T22:15:00+01:00[Europe/Paris]",
    "2024-03-04 22:15 CET",
    " 2024/3/4 9:15 PM ",
    "2024年3月4日 21:15",
    "Mon, 04 Mar 2024 16:15:00 EST",
    "Mon Mar 04 21:15:00 +0000 2024",
    "Mon Mar 04 2024 13:15:00 GMT-0800 (Pacific Standard Time)",
    "March 4th, 2024 at 9:15 p.m.",
    "4-Mar-24 21:15",
    "04/Mar/2024:21:15:00 +0000",
    "04MAR2024:21:15:00",
    "04MAR24:21:15:00",
    "2024-Mar-04 21:15",
    "Mar-04-2024 21:15",
    "2024. 03. 04. 21:15",
    "04.03.2024, 21:15 Uhr",
    "20240304 21:15",
    "4. MÄRZ 2024, 21:15",
    "4 de marzo de 2024 9:15\xa0p. m.",
    "2024年03月04日21時15分",
    "2024-03-04 16:15 EST-0500",
    "04/03/2024 21:15",
    "04-03-2024 21.15",
    "4.3.24 21h15",
    "20240304T211500Z",
    "202403042115",
    "1709586900",
    "1709586900000",
    "1709586900.25",
    "45355.885416667",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_instant(spelling):
    assert read(spelling) == [seconds("2024-03-04T21:15")]


def test_one_column_may_mix_spellings_and_blanks():
    assert read("", *SPELLINGS) == [NO_TIME] + [seconds("2024-03-04T21:15")] * len(SPELLINGS)


@pytest.mark.parametrize("day", ["2024-03-04", "20240304", "4 March 2024", "45355"])
def test_a_date_alone_is_midnight(day):
    assert read(day) == [seconds("2024-03-04")]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2024-03-04T21", seconds("2024-03-04T21:00")),
        ("2024-03-04 21+01", seconds("2024-03-04T20:00")),
        ("1680-01-01", NO_TIME),
        ("2250-01-01", NO_TIME),
    ],
)
def test_a_time_reads_the_same_whatever_else_its_column_holds(value, expected):
    assert read(value)[0] == read(value, "")[0] == expected


def test_ten_digits_are_an_hour_if_they_spell_one_and_otherwise_seconds():
    assert read("2024030421", "1709586000") == [seconds("2024-03-04T21:00")] * 2


@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2030, 1, 1)),
    st.sampled_from(["%b %d", "%a %b %d", "%d %b", "%d-%b", "%d.%m.", "%d/%m"]),
    st.sampled_from(["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"]),
)
def test_an_hour_is_never_taken_for_a_missing_year(when, day, clock):
    assert read(when.strftime(f"{day} {clock}")) == [NO_TIME]


def test_twelve_am_is_midnight_and_twelve_pm_is_noon():
    expected = [seconds("2024-03-04T00:05"), seconds("2024-03-04T12:05")]
    assert read("2024-03-04 12:05 AM", "2024-03-04 12:05 PM") == expected


def test_an_hour_needs_no_minutes_before_am_or_pm():
    assert read("March 4, 2024 9 PM") == [seconds("2024-03-04T21:00")]


@pytest.mark.parametrize(
    "columns",
    [
        {"date": ["03/14/2024 12:00:00 AM"], "time": ["9:15 PM"]},
        {"date": ["2024-03-14T00:00:00.000"], "time": ["21:15"]},
        {"fecha": ["14/03/2024"], "hora": ["21:15"]},
    ],
)
def test_a_date_takes_its_time_of_day_from_a_second_column(load, columns):
    assert load(csv_of(**columns)).marks.time[0] == seconds("2024-03-14T21:15")


@pytest.mark.parametrize(
    "value",
    [
        "2023-02-29",
        "2024-13-01",
        "2024-03-04 25:00",
        "2024-03-04 09:61",
        "2024-03-04 24:30",
        "2024-03-04 13:15 AM",
        "4 March 2024 21",
        "4 marraskuuta 2024",
        "4 jui 2024",
        "2024-03-04 09:15 +99:00",
        "2024-03-04 09:15 IST",
        "0000-00-00 00:00:00",
        "1.70954E+12",
        "09:15",
        "yesterday",
    ],
)
def test_an_impossible_or_uncertain_time_is_not_guessed_at(value):
    assert read(value) == [NO_TIME]


@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1)),
    st.integers(-48, 56),
    st.sampled_from(["%Y-%m-%dT%T%z", "%a, %d %b %Y %T %z", "%a %b %d %T %z %Y", "%d/%m/%y %r %z"]),
)
def test_what_the_standard_library_writes_is_read_back(moment, quarters, spelling):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    assert read(moment.strftime(spelling)) == [moment.timestamp()]


@pytest.mark.parametrize(
    ("other", "expected"), [("13/04/2024", "2024-04-03"), ("04/13/2024", "2024-03-04")]
)
def test_one_telling_date_settles_the_order_for_all(load, other, expected):
    assert load(csv_of(time=["03/04/2024", other])).marks.time[0] == seconds(expected)


@pytest.mark.parametrize("first", ["03/04/2024", ""])
def test_the_telling_date_may_lie_in_a_later_partition(first):
    assert not is_day_first([column(first), column("04/13/2024")])


def test_dates_with_dots_have_the_day_first(load):
    assert load(csv_of(time=["03.04.2024"])).marks.time[0] == seconds("2024-04-03")


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["03/04/2024", "05/04/2024"], "'03/04/2024' could have the day or the month first"),
        (["13/04/2024", "04/13/2024"], "mix two orders"),
        (["24-03-04", "24-03-15", "24-03-28"], "start with a year of two digits"),
    ],
)
def test_ambiguous_dates_are_refused_with_the_cause(load, dates, message):
    with pytest.raises(AtlasError, match=message):
        load(csv_of(time=dates))


@pytest.mark.parametrize(("order", "day"), [("day-first", "04-03"), ("month-first", "03-04")])
def test_the_date_order_settles_ambiguous_dates(load, order, day):
    corpus = load(csv_of(time=["03/04/2024"]), date_order=order)
    assert corpus.marks.time[0] == seconds(f"2024-{day}")


@pytest.mark.parametrize(
    ("time", "options", "shown"),
    [
        ("12:00", {}, "12:00:00+00:00"),
        ("12:00Z", {}, "07:00:00-05:00"),
        ("12:00", {"timezone": "Asia/Tokyo"}, "12:00:00+09:00"),
        ("12:00Z", {"timezone": "Asia/Tokyo"}, "21:00:00+09:00"),
        ("12:00", {"file_timezone": "UTC"}, "07:00:00-05:00"),
        ("12:00", {"file_timezone": "Europe/Paris", "timezone": "UTC"}, "11:00:00+00:00"),
    ],
)
def test_a_time_is_shifted_for_display_only_when_its_zone_is_known(load, time, options, shown):
    report = load(csv_of(time=[f"2024-01-15T{time}"], lat=[40.7], lon=[-74]), **options).report
    assert report.start == f"2024-01-15T{shown}"
    assert any("taken as UTC" in note for note in report.notes) == (time == "12:00" and not options)


def test_a_repeated_local_time_is_the_first_and_a_skipped_one_moves_on():
    found = read("2024-11-03 01:30", "2024-03-10 02:30", zone="America/New_York")
    assert found == [seconds("2024-11-03T01:30-04:00"), seconds("2024-03-10T03:00-04:00")]


def test_a_time_years_from_the_rest_is_kept_off_the_timeline(load):
    corpus = load(csv_of(time=["1970-01-01", *(f"2024-03-{day:02}" for day in range(1, 31))]))
    assert corpus.marks.dated.tolist() == [False] + [True] * 30
    assert corpus.span[0].isoformat() == "2024-03-01T00:00:00+00:00"
