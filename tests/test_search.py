"""A search gives what filtering a plain table would give."""

import io
import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from builders import csv_of
from hypothesis import given
from hypothesis import strategies as st

import themeatlas
from themeatlas import AtlasError, Filter
from themeatlas.figures import match_printouts, matches
from themeatlas.figures.privacy import Privacy
from themeatlas.figures.sheets import csv_bytes
from themeatlas.pipeline.edits import Edit, edited
from themeatlas.pipeline.query import Query
from themeatlas.pipeline.search import AS_POSTED, Index, search

ODD = [
    "No power on Elm, gas station shut",
    "The power is back, no joke",
    "I gasp at the #Flooding says @Mayor_Jo",
    "We need water in Hoboken by tomorrow",
    "東京で停電しています",
    "=SUM(1) café",
    "RT @ann: No power on Elm, gas station shut",
]
THEMES = "river basement pumps sandbags outage", "smoke warehouse blaze sirens injured"
ROWS = range(240 + len(ODD))


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    """Posts 0 to 6 are `ODD`. The rest have two themes, each with its own town and days."""
    path = tmp_path_factory.mktemp("search") / "posts.csv"
    content = csv_of(
        text=ODD + [f"{THEMES[row % 2]} gate{row}x" for row in ROWS[len(ODD) :]],
        time=[f"2024-05-0{1 + row % 2 * 2 + row // 2 % 2}T12:{row % 60:02}:00Z" for row in ROWS],
        lat=[40.7 + row % 2 + row / 1e4 if row != 1 else "" for row in ROWS],
        lon=[-74 + row / 1e4 if row != 1 else "" for row in ROWS],
        author=["ann" if row % 20 == 8 else f"user{row}" for row in ROWS],
        topic=["theirs"] * len(ROWS),
    )
    path.write_text(content, "utf-8", newline="")
    settings = {"places": "kmeans:2", "period": "1d", "topics": 2, "weighting": "counts"}
    return themeatlas.fit(path, hotspots=False, **settings)


@pytest.fixture(scope="module")
def everything(atlas):
    table = search(atlas, copies=True).table(None).sort_index()
    return table.assign(period=table["time"].dt.day - 1)


@given(st.data(), st.booleans())
def test_matches_and_counts_equal_those_of_a_plain_table(atlas, everything, data, copies):
    index = Index.of(atlas)
    chosen = {
        name: data.draw(st.lists(st.sampled_from(index.facets[name].values), max_size=2))
        for name in AS_POSTED
    }
    found = index.search(Query(copies=copies, **chosen))

    def passing(but=""):
        table = everything if copies else everything.drop(6)
        for name, values in chosen.items():
            table = table[table[name].isin(values)] if values and name != but else table
        return table

    assert found.posts.tolist() == passing().index.tolist()
    for name, counts in found.counts.items():
        assert counts[counts > 0].to_dict() == passing(but=name)[name].value_counts().to_dict()


def test_a_topic_and_a_place_hold_the_posts_that_the_other_pages_count(atlas):
    for topic in atlas.topics:
        assert len(search(atlas, topic=topic.id)) == topic.posts
        for place in atlas.places.names:
            shown = atlas.posts(topic.id, place, limit=999).index
            assert search(atlas, topic=topic.id, place=place).posts.tolist() == sorted(shown)


@pytest.mark.parametrize(
    ("words", "posts"),
    [
        ("no power", [0, 1]),
        ('"no power"', [0]),
        ("“no power", [0]),
        ("power -joke", [0]),
        ('power -"no power"', [1]),
        ("elm, hoboken", [0, 3]),
        ("elm OR hoboken", [0, 3]),
        ("power AND back", [1]),
        ("FLOOD", [2]),
        ('"flood"', []),
        ("gas", [0]),
        ("gas*", [0, 2]),
        ("@mayor_jo", [2]),
        ("停電", [4]),
        ("cafe", [5]),
        ("(.*[", []),
    ],
)
def test_words_are_read_as_people_type_them(atlas, words, posts):
    assert search(atlas, words).posts.tolist() == posts


@pytest.mark.parametrize("words", [" ", ",", '""', "-nowhere"])
def test_words_that_ask_for_nothing_leave_every_post(atlas, words):
    assert len(search(atlas, words)) == len(ROWS) - 1


def test_reposts_are_counted_and_listed_only_when_asked_for(atlas):
    assert (len(found := search(atlas, "elm")), found.copies) == (1, 1)
    assert search(atlas, "elm", copies=True).posts.tolist() == [0, 6]
    assert "Only reposts" in matches.why_none(search(atlas, author="user6"))


def test_places_and_dates_can_be_those_mentioned(atlas):
    places = search(atlas, mentioned_place="Hoboken")
    assert places.posts.tolist() == [3]
    assert search(atlas, mentioned_day=date(2024, 5, 5)).posts.tolist() == [3]


def test_a_period_can_be_named_by_a_moment_in_it(atlas):
    assert (search(atlas, period="2024-05-02").posts == search(atlas, period=1).posts).all()


def test_the_filter_applies_except_to_a_given_set_of_posts(atlas):
    narrow = atlas.filtered(Filter(keywords=("joke",)))
    assert search(narrow, "power").posts.tolist() == [1]
    assert search(narrow, posts=[6, 0]).posts.tolist() == [0, 6]
    assert len(search(atlas, posts=[])) == 0


def test_a_post_is_found_under_a_followed_topic_and_under_its_first(atlas):
    whole, _ = edited(atlas, [Edit("follow", keywords=("river",))])
    theirs = search(atlas, "river").counts["topic"].tolist()
    assert search(whole, "river").counts["topic"].tolist() == [*theirs, 120]
    assert Index.of(atlas).fitting(Query(topic=[0, 2])).topic == (0,)


@pytest.mark.parametrize("order", ["best", "latest", "earliest", "repeated"])
def test_a_page_is_the_start_of_the_whole_list(atlas, order):
    found = search(atlas, purpose=["damage", "affected"])
    assert found.first(17, order).tolist() == found.first(None, order)[:17].tolist()


def test_each_order_puts_the_right_post_first(atlas):
    found = search(atlas)
    assert found.table(None, "latest")["time"].is_monotonic_decreasing
    assert found.table(None, "earliest")["time"].is_monotonic_increasing
    assert found.first(1, "repeated").tolist() == [0]
    found = search(atlas, purpose="damage")
    assert (np.diff(found.strength[found.first(None)]) <= 0).all()


def test_a_topics_leading_voice_comes_first_and_opens_onto_their_posts(atlas):
    (topic,) = search(atlas, "gate8x").table()["topic"]
    leading = search(atlas, topic=topic).authors().iloc[0]
    assert leading[["author", "posts", "main_topic"]].tolist() == ["ann", 12, topic]
    assert search(atlas, author="ann").posts.tolist() == list(ROWS[8::20])


def test_tf_idf_lowers_the_words_that_every_post_has(atlas):
    found = search(atlas, "river")
    tf, tfidf = found.words("tf"), found.words("tfidf")
    word = next(iter(tf))
    assert tf[word] == len(found)
    assert tfidf[word] == pytest.approx(len(found) * np.log(len(ROWS) / len(found)))


def test_a_download_keeps_the_files_columns_and_runs_no_formula(atlas):
    privacy = Privacy(atlas.corpus, frozenset({"columns"}))
    found = matches.download(search(atlas, "cafe"), "latest", privacy)
    table = pd.read_csv(io.BytesIO(csv_bytes(found)))
    assert table[["text", "topic (file)"]].to_numpy().tolist() == [["'=SUM(1) café", "theirs"]]


def test_matches_print_as_text_and_as_json(atlas):
    found = search(atlas, "power")
    assert ODD[0] in match_printouts.as_text(found, 5, "latest")
    printed = json.loads(json.dumps(match_printouts.as_json(found, 5, "earliest"), allow_nan=False))
    assert (printed["matches"], printed["counts"]["purpose"]) == (2, {"damage": 2})
    assert [(post["id"], post["lat"]) for post in printed["posts"]] == [(0, 40.7), (1, None)]


@pytest.mark.parametrize(
    ("parts", "hint"),
    [
        ({"purpose": "begging"}, "asking, offering"),
        ({"topic": 9}, "no topic 9"),
        ({"place": "Atlantis"}, "no place 'Atlantis'"),
        ({"period": "1999-01-01"}, "No period holds"),
        ({"posts": [-1]}, "ids run from 0"),
    ],
)
def test_what_does_not_exist_is_refused_with_what_does(atlas, parts, hint):
    with pytest.raises(AtlasError, match=hint):
        search(atlas, **parts)
