"""Real files load with no column, dialect or date order named."""

import pytest
from builders import texts

import themeatlas

TWEETS = "text time lat lon place author"
# Rows, posts, located and dated; the first and last day; the columns in the order of their roles.
FILES = {
    "sandy_2012.csv.gz": "223615 223615 210690 223615|2012-08-31 2012-11-30|text time lat lon user",
    "matthew_2016.csv.gz": "42626 42626 42626 42626|2016-07-31 2016-10-21|text time lat lon user",
    "us_disasters.csv.gz": "36805 36805 36805 36805|2014-06-13 2015-11-30|"
    "text time lat lon user_id",
    "london_reports_2025.csv.gz": "61607 61607 61607 61607|2025-06-07 2025-12-31|"
    "description time lat lon",
    "haiti_2010.csv": "3593 3593 3593 3593|2010-01-12 2010-07-05|"
    "DESCRIPTION INCIDENT DATE LATITUDE LONGITUDE LOCATION",
    "japan_2011.csv.gz": "9778 9771 9771 9771|2011-03-11 2011-03-12|text time lat lon",
    "st_himark.csv.gz": "41941 41941 0 41941|2020-04-06 2020-04-10|"
    "message timestamp location account",
    "airline_2015.csv.gz": "14640 14640 0 14640|2015-02-17 2015-02-24|"
    "text tweet_created tweet_location name",
    "weibo_rumors.csv.gz": "317559 196205 0 196201|2010-12-20 2015-12-24|text time uid",
    "fake_images.csv.gz": "14483 14483 0 14460|2012-10-25 2014-09-11|tweetText timestamp userId",
    "crisislex.csv.gz": "13729 13729 0 0||Tweet Text",
    "geocorpora.csv.gz": "4420 3953 1365 3463|2014-07-06 2015-01-31|"
    "tweet_text tweet_created_at latitude longitude",
    "exports/saved_by_excel.csv": "600 600 0 600|2015-02-17 2015-02-24|"
    "text tweet_created tweet_location name",
    "exports/twarc_csv_brexit.csv": "100 100 0 100|2021-09-22 2021-09-22|"
    "text time lat lon place author",
    "exports/twarc2_brexit.jsonl": f"100 100 0 100|2021-09-22 2021-09-22|{TWEETS}",
    "exports/twarc2_geo_tweets.jsonl": f"2 2 2 2|2020-04-13 2022-03-10|{TWEETS}",
    "exports/twarc2_streaming_output_with_error.jsonl": f"8 7 7 7|2021-04-01 2021-04-01|{TWEETS}",
    "exports/twitter_v1_extended_array.json": f"3 3 1 3|2019-09-02 2019-09-04|{TWEETS}",
    "exports/bluesky-posts.json": "123 123 0 122|2023-08-29 2026-01-08|text time author",
    "exports/bluesky-firehose-posts.json": "9 9 0 9|2025-12-05 2025-12-08|text time author",
    "exports/mastodon_public_timeline.json": "20 20 0 20|2017-04-14 2017-04-14|text time author",
    "exports/fixmystreet_georss.xml": "20 20 20 20|2026-08-22 2026-08-22|text time lat lon",
    "exports/open311_service_requests.xml": "2 2 2 2|2010-04-14 2010-04-19|text time lat lon place",
}


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_gives_its_counts_span_and_columns(real_data, name):
    report = themeatlas.load(real_data / name, locate="coordinates").report
    counts, days, columns = FILES[name].split("|")
    assert f"{report.rows} {report.posts} {report.located} {report.dated}" == counts
    assert [moment[:10] for moment in (report.start, report.end) if moment] == days.split()
    assert " ".join(report.columns.values()) == columns
    assert not {"swallowed", "overlong", "above"} & {problem.kind for problem in report.problems}


def test_one_search_saved_as_json_and_as_csv_is_the_same_posts(real_data):
    paths = [
        real_data / "exports" / name for name in ("twarc2_brexit.jsonl", "twarc_csv_brexit.csv")
    ]
    as_json, as_csv = map(themeatlas.load, paths)
    assert texts(as_json) == texts(as_csv)
    both = themeatlas.load(*paths).report
    assert (both.rows, both.posts) == (200, 100)
