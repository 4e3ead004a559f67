"""A fit takes in later posts, and its topics keep their ids and names."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from builders import batch_of, csv_of

import themeatlas
from themeatlas import Filter
from themeatlas.pipeline import arriving, judging
from themeatlas.pipeline.arriving import grown
from themeatlas.pipeline.edits import Edit, edited
from themeatlas.pipeline.growing import Grower
from themeatlas.pipeline.lineage import carried
from themeatlas.pipeline.resuming import SavedFit
from themeatlas.pipeline.selection import select
from themeatlas.workspace.launch import SAMPLE

FIRST, SOON, LATER = 11_000, 12_000, 22_000


@pytest.fixture(scope="module")
def posts():
    return pd.read_csv(SAMPLE, dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def first(posts, tmp_path_factory):
    posts[:FIRST].to_csv(path := tmp_path_factory.mktemp("first") / "posts.csv", index=False)
    return themeatlas.load(path)


@pytest.fixture
def stored(tmp_path):
    def stored(*tables):
        paths = [tmp_path / f"{id(table)}-{at}.parquet" for at, table in enumerate(tables)]
        for table, path in zip(tables, paths, strict=True):
            pq.write_table(batch_of(**table), path)
        return paths

    return stored


def cut(posts, *edges):
    return [posts[a:b].to_dict("list") for a, b in pairwise(edges)]


@pytest.mark.parametrize(
    "settings", [{}, {"places": "grid:8", "stem": True}, {"places": "column:source"}]
)
def test_an_extended_fit_counts_what_a_fresh_one_would(posts, first, stored, settings):
    corpus = grown(first, stored(*cut(posts, FIRST, FIRST + 1, FIRST + 400, SOON)))
    settled = themeatlas.fit(first, hotspots=False, period="6h", **settings)
    fit, fresh = (
        Grower(settled).extended(corpus),
        themeatlas.fit(corpus, hotspots=False, period="6h"),
    )
    assert (np.diff(fit.scope.voice) >= 0).all()
    assert len(np.setxor1d(fit.scope.posts, fresh.scope.posts)) < 5  # a late original, at most
    people = [each.tally.counts("period")["people"] for each in (fit, fresh)]
    assert np.abs(people[0] - people[1]).max() <= 2

    later = np.flatnonzero(fit.scope.posts >= FIRST)
    old = np.delete(np.arange(len(fit.text)), later)
    assert fit.tally.topic[old].tolist() == settled.tally.topic.tolist()
    assert fit.text.of(old[-1]).tolist() == settled.text.of(len(old) - 1).tolist()
    for row, text in zip(later, corpus.table(fit.scope.posts[later])["text"], strict=True):
        if " batteries " in text:
            assert "batteries" in fit.text.vocabulary.take(fit.text.of(row)).to_pylist()
    assert (fit.tally.topic[later] >= 0).mean() > 0.5 * (settled.tally.topic >= 0).mean()
    assert (fit.tally.place[later] >= 0).mean() > 0.95 * (settled.tally.place >= 0).mean()


def test_a_later_post_goes_in_the_grid_cell_that_holds_it(posts, first, stored):
    corpus = grown(first, stored(*cut(posts, FIRST, SOON)))
    fit = Grower(themeatlas.fit(first, hotspots=False, places="grid:8")).extended(corpus)
    rows = np.flatnonzero((fit.scope.posts >= FIRST) & (fit.tally.place >= 0))
    corners = np.array(fit.places.outlines.to_pylist())[fit.tally.place[rows]]
    points = np.column_stack([corpus.marks.lon, corpus.marks.lat])[fit.scope.posts[rows]]
    assert (points > corners.min(axis=1) - 0.01).all() and (
        points < corners.max(axis=1) + 0.01
    ).all()


def test_many_batches_make_few_partitions_and_keep_their_order(posts, first, stored):
    corpus = grown(first, stored(*cut(posts, *range(FIRST, FIRST + 301, 3))))
    assert len(corpus.imported.partitions) < 10
    read = corpus.table(np.arange(FIRST, FIRST + 300), ["id"])["id"]
    assert read.tolist() == posts["id"][FIRST : FIRST + 300].tolist()


def test_batches_may_bring_other_columns_and_other_names_for_them(load, stored):
    corpus = load("message\n" + "river rising\n" * 3)
    later = {"text": ["dam burst"], "date": ["2024-05-01"], "user": ["ann"], "message": ["x"]}
    corpus = grown(corpus, stored(later))
    table = corpus.table(np.arange(4))
    assert table["text"].tolist() == [*["river rising"] * 3, "dam burst"]
    assert table["author"].tolist() == ["", "", "", "ann"]
    assert (corpus.report.dated, corpus.report.posts) == (1, 4)


def test_topics_keep_their_ids_and_names_and_a_new_one_is_marked(posts, first, stored):
    early = themeatlas.fit(first, hotspots=False)
    fresh = themeatlas.fit(grown(first, stored(*cut(posts, FIRST, LATER))), hotspots=False)
    fit, lineage = carried(fresh, SavedFit.of(early), own=1)

    def about(atlas, word):
        return max((t for t in atlas.notable if word in t.words[:3]), key=lambda t: t.posts)

    for word in ("festival", "warehouse", "boardwalk"):
        was, now = about(early, word), about(fit, word)
        assert (now.id, now.label, now.new) == (was.id, was.label, False)
    assert about(fit, "surge").new and fit.notable[0].new

    again, _ = carried(themeatlas.fit(fresh.corpus, hotspots=False, seed=1), lineage, own=1)
    follow = [Edit("follow", keywords=["dog"])]
    assert len({edited(each, follow)[0].notable[0].id for each in (fit, again)}) == 1


def test_the_last_hours_put_the_busiest_topics_first_and_keep_their_hotspots(first):
    late = themeatlas.fit(first).filtered(Filter(last_hours=3))
    times = first.marks.time[late.scope.posts[late.tally.row]]
    assert first.marks.time.max() - 3 * 3600 < times.min()
    assert [t.people for t in late.notable] == sorted(
        (t.people for t in late.notable), reverse=True
    )
    spots = [spot for topic in late.topics for spot in topic.hotspots if spot.end]
    assert spots and min(spot.end for spot in spots).timestamp() > times.min() - 1


def test_a_post_dated_ahead_does_not_push_the_last_hour_past_the_present(load, stored):
    now = pd.Timestamp.now("UTC")
    times = [str(now + pd.Timedelta(minutes=minutes)) for minutes in (-300, -20, 400)]
    corpus = grown(load(csv_of(time=times[:2])), stored({"time": times[2:]}))
    assert select(corpus, Filter(last_hours=1)).tolist() == [False, True, True]


def test_rivals_of_an_extended_fit_are_fitted_to_its_own_posts(posts, first, stored):
    settled = themeatlas.fit(first, hotspots=False, topics=4, scope=Filter(last_hours=6))
    fit = Grower(settled).extended(grown(first, stored(*cut(posts, FIRST, SOON))))
    for rival in judging.rivals(fit).values():
        assert rival.scope.posts.tolist() == fit.scope.posts.tolist()


def test_a_post_dated_ahead_gets_its_period_when_its_day_has_come(load, stored, monkeypatch):
    first, later = load(csv_of(time=["2024-05-01"] * 3)), stored({"time": ["2024-05-04"]})
    for today, periods in ("2024-05-01", 1), ("2024-05-05", 4):
        monkeypatch.setattr(arriving, "now", pd.Timestamp(today).timestamp)
        fit = themeatlas.fit(grown(first, later), hotspots=False, period="1d")
        assert len(fit.periods) == periods
