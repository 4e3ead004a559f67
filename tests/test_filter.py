"""A filter narrows what is counted, or what is fitted."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from planted import ECLIPSE, FLOOD, TOWNS, about, day, fortnight, fortnight_atlas, loaded

import themeatlas
from themeatlas import Area, AtlasError, Filter
from themeatlas.figures import phrases
from themeatlas.pipeline import corpus, testing
from themeatlas.pipeline.selection import select

POSTS = fortnight()
SATURDAY = day(5).date()
CASES = {
    "keywords": (Filter(("FLOOD", "moon")), POSTS.text.str.contains("flood|moon")),
    "one local day": (Filter((), SATURDAY, SATURDAY), POSTS.time.dt.date == SATURDAY),
    "all days": (Filter((), date.min, date.max), POSTS.time.notna()),
    "area": (Filter(area=Area(*TOWNS["Boston"], 50)), POSTS.city == "Boston"),
    "column": (
        Filter(columns=(("city", (" boston", "Detroit")),)),
        POSTS.city.isin(["Boston", "Detroit"]),
    ),
    "every part": (
        Filter(("flood",), last_day=SATURDAY),
        POSTS.text.str.contains("flood") & (POSTS.time < day(6)),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_filter_keeps_the_posts_that_it_describes(case):
    wanted, expected = CASES[case]
    atlas = fortnight_atlas()
    assert select(atlas.corpus, wanted).tolist() == expected.tolist()
    assert len(atlas.filtered(wanted).tally) == expected.sum()


@pytest.mark.parametrize(
    ("keyword", "rows"), [("rain", [0, 2]), ("no power", [3]), ("c++", [4]), ("地震", [5])]
)
def test_a_keyword_matches_literally_from_the_start_of_a_word(keyword, rows):
    texts = ["Raining", "train", "#rain", "No  power", "c++ (", "大地震です"]
    posts = loaded(pd.DataFrame({"text": texts}))
    assert np.flatnonzero(select(posts, Filter((keyword,)))).tolist() == rows


def test_filtering_recounts_the_same_topics_and_drops_their_evidence():
    atlas = fortnight_atlas()
    narrowed = atlas.filtered(CASES["one local day"][0])
    assert [t.words for t in narrowed.topics] == [t.words for t in atlas.topics]
    assert about(narrowed, FLOOD).posts == atlas.life_cycle(about(atlas, FLOOD).id).posts[day(5)]
    assert {topic.kind for topic in narrowed.topics} == {None}
    assert testing.tested(narrowed.filtered(Filter())).topics == atlas.topics


def test_a_scope_fits_on_its_own_posts_alone():
    atlas = themeatlas.fit(fortnight_atlas().corpus, scope=Filter(first_day=day(7).date()))
    assert about(atlas, ECLIPSE).id == 0
    assert not any("flood" in topic.words for topic in atlas.topics)
    assert f"{(POSTS.time >= day(7)).sum():,} of 4,530 posts" in phrases.coverage(atlas)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (Filter(("zebra",)), "No posts pass the filter"),
        (Filter(columns=(("county", ("x",)),)), "county"),
        (Filter(area=Area(140, 0, 5)), "latitude from -90 to 90"),
        (Filter(area=Area(40, -80, float("nan"))), "radius"),
    ],
)
def test_a_scope_that_cannot_work_is_refused(wanted, message):
    with pytest.raises(AtlasError, match=message):
        themeatlas.fit(fortnight_atlas().corpus, scope=wanted)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (CASES["area"][0], "No post has coordinates"),
        (CASES["one local day"][0], "No post has a time"),
    ],
)
def test_a_scope_on_something_that_the_file_lacks_says_so(wanted, message):
    with pytest.raises(AtlasError, match=message):
        themeatlas.fit(loaded(POSTS[["text"]][:50]), scope=wanted)


def test_the_last_hours_move_on_with_the_clock_where_posts_are_dated_ahead(monkeypatch):
    source, wanted = loaded(POSTS).source.path, Filter(last_hours=48)
    for now in day(7), day(10):
        monkeypatch.setattr(corpus, "now", now.timestamp)
        recent = (POSTS.time > now - pd.Timedelta(hours=48)).sum()
        assert len(themeatlas.fit(source, scope=wanted, hotspots=False).text) == recent
        assert themeatlas.claims(source, scope=wanted).timeline.words.shape[0] == recent


def test_claims_in_an_area_follow_the_way_in_which_posts_are_located():
    posts = POSTS.assign(lat=POSTS.lat[::2], place=POSTS.city).drop(columns="city")
    source, (area, inside) = loaded(posts).source.path, CASES["area"]
    for locate, expected in ("coordinates", inside[::2]), ("place", inside):
        found = themeatlas.claims(themeatlas.load(source, locate=locate), scope=area)
        assert found.timeline.words.shape[0] == expected.sum()


@pytest.mark.parametrize("then", [Filter(), Filter(last_hours=240), Filter(("flood",))])
def test_an_earlier_filter_leaves_no_order_or_hotspot_behind(then):
    atlas = fortnight_atlas()
    again = atlas.filtered(Filter(last_hours=3)).filtered(then).notable
    assert again == [topic.untested() for topic in atlas.filtered(then).notable]
