"""Dates mentioned in posts."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from themeatlas.base.partitions import NO_TIME
from themeatlas.geo import dates as module
from themeatlas.geo.dates import find_dates

ZONE = "America/New_York"
WEDNESDAY = "2012-10-31 21:30"  # already Thursday in UTC; the clocks go back on the Sunday after


def dates(text, posted=WEDNESDAY):
    time = int(pd.Timestamp(posted, tz=ZONE).timestamp()) if posted else NO_TIME
    found = find_dates(pa.array([text]), np.array([time]), ZONE)
    clocks = pd.to_datetime(found.time, unit="s", utc=True).tz_convert(ZONE).strftime("%F %R")
    return [(text[a:b], when) for a, b, when in zip(found.start, found.end, clocks, strict=True)]


@pytest.mark.parametrize(
    ("text", "mention", "when"),
    [
        ("No school today", "today", WEDNESDAY),
        ("Curfew TONIGHT!", "TONIGHT", "2012-10-31 22:00"),
        ("🌊 café flooded yesterday", "yesterday", "2012-10-30 12:00"),
        ("Buses run tomorrow morning", "tomorrow morning", "2012-11-01 09:00"),
        ("Back the day after tomorrow", "the day after tomorrow", "2012-11-02 12:00"),
        ("A tree fell last night", "last night", "2012-10-30 22:00"),
        ("Lines this morning", "this morning", "2012-10-31 09:00"),
        ("Fine last Sunday", "last Sunday", "2012-10-28 12:00"),
        ("Fine last Wednesday", "last Wednesday", "2012-10-24 12:00"),
        ("Vote next Tuesday", "next Tuesday", "2012-11-06 12:00"),
        ("No power since Friday night", "Friday night", "2012-10-26 22:00"),
        ("Closed until Monday", "Monday", "2012-11-05 12:00"),
        ("We need water on Friday", "Friday", "2012-11-02 12:00"),
        ("Cold this weekend", "this weekend", "2012-11-03 12:00"),
        ("Warm last weekend", "last weekend", "2012-10-27 12:00"),
        ("Repairs next week", "next week", "2012-11-07 12:00"),
        ("It broke 3 hours ago", "3 hours ago", "2012-10-31 18:30"),
        ("Left a few days ago", "a few days ago", "2012-10-28 12:00"),
        ("Landfall on Oct. 29th", "Oct. 29th", "2012-10-29 12:00"),
        ("Reopens 2nd of January", "2nd of January", "2013-01-02 12:00"),
        ("Like August 28, 2011", "August 28, 2011", "2011-08-28 12:00"),
        ("Due 2012-01-11.", "2012-01-11", "2012-01-11 12:00"),
        ("Due 11/02/2012", "11/02/2012", "2012-11-02 12:00"),
        ("Due 02.11.2012", "02.11.2012", "2012-11-02 12:00"),
        ("Shut since 10/28", "10/28", "2012-10-28 12:00"),
        ("Born 31/12/99", "31/12/99", "1999-12-31 12:00"),
        ("Logged 2012-10-29T12:00:00Z.", "2012-10-29T12:00:00Z", "2012-10-29 12:00"),
        ("Logged 29-Oct-2012", "29-Oct-2012", "2012-10-29 12:00"),
        ("Gala on may 5th", "may 5th", "2012-05-05 12:00"),
        ("Open next\xa0Monday", "next\xa0Monday", "2012-11-05 12:00"),
        ("Left a  few\ndays ago", "a  few\ndays ago", "2012-10-28 12:00"),
        ("Built a year ago", "a year ago", "2011-10-31 12:00"),
        ("Built last month", "last month", "2012-09-30 12:00"),
        ("Open Monday, 12 November", "Monday, 12 November", "2012-11-12 12:00"),
        ("Open Fri 11/9", "Fri 11/9", "2012-11-09 12:00"),
        ("Open Friday next week", "Friday next week", "2012-11-09 12:00"),
        ("Shut last week on Monday", "last week on Monday", "2012-10-22 12:00"),
        ("Shut a week ago today", "a week ago today", "2012-10-24 12:00"),
        ("Open a week from tomorrow", "a week from tomorrow", "2012-11-08 12:00"),
        ("Monday will be cold", "Monday", "2012-11-05 12:00"),
        ("Friday was cold", "Friday", "2012-10-26 12:00"),
        ("It was dry, but rain is due Friday", "Friday", "2012-11-02 12:00"),
    ],
)
def test_a_mention_is_found_and_placed(text, mention, when):
    assert dates(text) == [(mention, when)]


@pytest.mark.parametrize(
    "text",
    [
        "These 5 may help",
        "we march 10 miles",
        "Open 24/7, on 24/7, with 3/4 of a tank",
        "@today #monday http://a.example/tomorrow",
        "The last week of school, the last day",
        "Next day delivery",
        "February 31 and 99/99/2012",
        "I sat in the sun all day",
        "Version 1.2.10, in Oct 2012",
        "étoday, todayé, ſunday",
        "Bins go out every Monday, and the last Sunday of May",
        "My last night in town",
        "The day before the storm, the night after Sandy, the week after next",
        "Twenty one days ago, half an hour ago",
        "Running on 1/2 a tank for the next day or two",
    ],
)
def test_lookalikes_are_no_dates(text):
    assert dates(text) == []


def test_some_dates_count_from_the_mention_before():
    text = "Dry last Sunday, wet the next morning, worse two days later, and fine tomorrow"
    days = ["2012-10-28 12:00", "2012-10-29 09:00", "2012-10-31 12:00", "2012-11-01 12:00"]
    assert [when for _, when in dates(text)] == days


@pytest.mark.parametrize(("way", "day"), [("last", "10-27"), ("this", "11-04"), ("next", "11-10")])
def test_on_a_sunday_this_weekend_is_not_over(way, day):
    assert dates(f"{way} weekend", "2012-11-04 12:00") == [(f"{way} weekend", f"2012-{day} 12:00")]


def test_an_undated_post_has_only_the_dates_that_it_spells_out():
    found = dates("Yesterday, as on 3 May 2011 and the next day", posted=None)
    assert [when for _, when in found] == ["2011-05-03 12:00", "2011-05-04 12:00"]


def test_mentions_name_their_posts():
    found = find_dates(pa.array(["none", None, "today, tomorrow"]), np.zeros(3, int), "UTC")
    assert found.post.tolist() == [2, 2]
    assert not len(find_dates(pa.array([], pa.string()), np.zeros(0, int), "UTC"))


def test_hours_elapse_across_a_change_of_the_clocks():
    second_half_past_one = int(pd.Timestamp("2012-11-04 06:30Z").timestamp())
    found = find_dates(pa.array(["today, 2 hours ago"]), np.array([second_half_past_one]), ZONE)
    assert (found.time - second_half_past_one).tolist() == [0, -7200]


PIECES = """today yesterday tmrw tonight night morning the day days week weekend month years mins hr
ago from now later before after last next this that same following Monday SUNDAY fri thurs jan March
may Oct. of on since a ten few 0 1 12 29 31 99 999 1st 1900 2099 0000 2012-02-30 2012/1/1 1/2
11/2/12 1.2.0001 ٣ ſunday İ é 日 was will""".split()  # noqa: SIM905
GAPS = [" "] * 12 + ["", "/", "-", ".", ", ", "\n", "  ", "\xa0", "\u2003"]


@pytest.mark.parametrize("zone", [ZONE, "Pacific/Apia"])  # Samoa had no 30 December 2011
def test_any_jumble_at_any_time_gives_sound_mentions_and_the_hint_hides_none(zone, monkeypatch):
    rng = np.random.default_rng(0)
    parts = np.strings.add(rng.choice(PIECES, (8_000, 6)), rng.choice(GAPS, (8_000, 6)))
    texts = pa.array(["".join(row[: 1 + at % 6]) for at, row in enumerate(parts.tolist())])
    times = rng.choice([0, NO_TIME, 1325152800, -2208900000, 4102300000, 2**40, -(2**40)], 8_000)
    found = find_dates(texts, times, zone)
    assert len(found) > 1_000
    assert (found.start < found.end).all()
    assert (found.end[:-1] <= found.start[1:])[np.diff(found.post) == 0].all()
    assert set(pd.to_datetime(found.time, unit="s").year) <= set(range(1899, 2101))
    monkeypatch.setattr(module, "_HINT", "")
    assert find_dates(texts, times, zone).post.tolist() == found.post.tolist()
