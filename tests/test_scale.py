"""Work that is split into spans, buckets and files gives what the unsplit work gives."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from builders import csv_of, post_words, random_rows, texts
from scattered import SETTINGS, scatter, shrink

import themeatlas
from themeatlas import AtlasError, Cancelled
from themeatlas.base import compiling, mapped, spans
from themeatlas.base.progress import Countdown, outlook
from themeatlas.ingest import storing
from themeatlas.pipeline import streams
from themeatlas.pooling.counts import count_by_block, count_voices, stacked, sum_weights


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return scatter(tmp_path_factory.mktemp("scattered"))


@pytest.fixture(scope="module")
def fits(files, tmp_path_factory):
    """The same files fitted whole and in pieces."""
    found = []
    for pieces in False, True:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("THEMEATLAS_HOME", str(tmp_path_factory.mktemp("home")))
            if pieces:
                shrink(patch)
            found.append(themeatlas.fit(files, **SETTINGS))
            found[-1].prepare()
    return found


@pytest.fixture
def small(monkeypatch, tmp_path):
    monkeypatch.setenv("THEMEATLAS_HOME", str(tmp_path / "home"))
    shrink(monkeypatch)


def by_post(atlas, values):
    return dict(zip(atlas.scope.posts.tolist(), values, strict=True))


def test_repeats_and_copies_are_found_across_buckets(fits):
    whole, pieces = (fit.corpus for fit in fits)
    assert len(pieces.imported.partitions) > 4
    assert [(p.kind, p.rows) for p in pieces.report.problems] == [("repeated", 150)]
    assert pieces.report == whole.report
    assert pieces.copies.sum() > 300
    np.testing.assert_equal(pieces.voices.original, whole.voices.original)


def test_an_author_is_one_voice_across_partitions_with_their_posts_together(fits):
    def voices(scope):
        assert (np.diff(scope.voice) >= 0).all()
        return sorted(map(list, np.split(scope.posts, np.flatnonzero(np.diff(scope.voice)) + 1)))

    whole, pieces = (fit.scope for fit in fits)
    assert voices(pieces) == voices(whole)
    assert pieces.posts.tolist() != whole.posts.tolist()


def test_the_vocabulary_and_each_posts_words_place_and_period_are_the_same(fits):
    def facts(fit):
        words = (fit.text.of(row).tolist() for row in range(len(fit.text)))
        # Equally busy places may change numbers.
        places = np.array(fit.places.outlines.to_pylist())[fit.places.post_place].tolist()
        posts = by_post(fit, zip(words, places, fit.periods.post_period, strict=True))
        return fit.text.vocabulary.to_pylist(), fit.text.posts_with.tolist(), posts

    assert facts(fits[1]) == facts(fits[0])


def test_the_same_events_are_found_with_the_same_kinds(fits):
    whole, pieces = (
        {(frozenset(t.words[:3]), t.kind) for t in fit.topics if t.kind != "common"} for fit in fits
    )
    assert pieces == whole != set()


@pytest.mark.parametrize("by", [(), ("period",), ("topic", "place", "period")])
def test_tallies_add_up_across_spans(fits, monkeypatch, by):
    whole = replace(fits[1].tally).counts(*by)
    monkeypatch.setattr(spans, "SPAN", 300)
    assert replace(fits[1].tally).counts(*by).equals(whole)


def test_pooled_counts_add_up_across_spans(monkeypatch):
    rng, text = np.random.default_rng(0), post_words(random_rows(900, 60), 60)
    voice = np.sort(rng.zipf(1.3, 900).clip(max=99)).astype(np.int32)  # some fill several spans
    cell = (rng.integers(-1, 20, 900, np.int32) * 2).clip(-1)  # odd cells stay empty
    posts, group = np.sort(rng.integers(300, 900, 400, np.int32)), np.arange(41) // 7

    def pooled():
        blocks = list(count_by_block(text, voice, cell, group))
        assert all(cells.start % 7 == 0 for cells, _ in blocks)
        matrices = (
            stacked(rows for _, rows in blocks),
            count_voices(text, voice, cell[posts], 41, posts),
            sum_weights(text, cell, 41, np.linspace(0, 1, 60), unit=True),
        )
        return len(blocks), np.array([matrix.toarray() for matrix in matrices])

    _, whole = pooled()
    monkeypatch.setattr(spans, "SPAN", 100)
    blocks, pieces = pooled()
    assert blocks > 3
    assert pieces == pytest.approx(whole, rel=1e-5)


@pytest.mark.parametrize("columns", [{"author": ""}, {"author": "", "lat": "", "lon": ""}])
def test_voices_without_authors_are_the_same_in_buckets(files, monkeypatch, columns):
    def voices():
        posts, voice = themeatlas.load(files, **columns).by_voice()
        return sorted(map(list, np.split(posts, np.flatnonzero(np.diff(voice)) + 1)))

    whole = voices()
    monkeypatch.setattr(spans, "SPAN", 1500)
    assert voices() == whole


@pytest.mark.parametrize("order", ["latest", "repeated"])
def test_the_first_matches_are_the_same_across_spans(fits, monkeypatch, order):
    found = themeatlas.search(fits[0], "flood, eclipse")
    whole = found.first(None, order)[:20].tolist()
    monkeypatch.setattr(spans, "SPAN", 300)
    assert found.first(20, order).tolist() == whole


def test_claims_among_too_many_posts_are_refused(fits, monkeypatch):
    monkeypatch.setattr(streams, "MAX_POSTS", 1000)
    with pytest.raises(AtlasError, match="at most 1,000 posts at a time"):
        themeatlas.claims(fits[0].corpus)


def test_a_large_result_goes_to_disk_and_survives_being_released(small):
    values = spans.by_spans(np.negative, np.arange(9_000))
    mapped.release()
    assert not values.flags.writeable
    assert values.tolist() == [-n for n in range(9_000)]


@pytest.mark.parametrize("name", ["*.csv", "0.csv"])
def test_an_interrupted_import_resumes(files, fits, small, monkeypatch, name):
    parsed, parse = [], storing.parse_posts

    def noting(chunk, layout, repeated):
        parsed.append((chunk.table["text"][-1].as_py(), repeated is None))
        return parse(chunk, layout, repeated)

    def interrupt(doing, fraction):
        if parsed:
            raise Cancelled

    monkeypatch.setattr(storing, "parse_posts", noting)
    monkeypatch.setattr(storing, "parallel_map", map)
    with pytest.raises(Cancelled):
        themeatlas.load(files / name, progress=interrupt)
    before, corpus = len(parsed), themeatlas.load(files / name)
    assert 0 < before < len(parsed) == len(set(parsed))
    assert texts(corpus) == texts(fits[0].corpus)[: len(corpus)]


def test_a_role_that_the_first_file_lacks_is_one_column_in_the_others(tmp_path):
    contents = csv_of(text=["wet"]), csv_of(user=["ann"]), csv_of(author=["bo"])
    for number, content in enumerate(contents):
        (tmp_path / f"{number}.csv").write_text(content)
    assert themeatlas.load(tmp_path).table(np.arange(3)).author.tolist() == ["", "ann", "bo"]


@pytest.mark.parametrize(
    ("reports", "now", "said"),
    [
        ([(0, 0), (1, 0.1)], 1, ""),
        ([(0, 0), (10, 0.2)], 10, "about 40 s left"),
        ([(0, 0), (10, 0.2)], 20, "about 30 s left"),
        ([(0, 0), (10, 0.2)], 500, "about 20 s left"),
        ([(0, 0), (0.1, 0.5), (60, 0.6)], 60, "about 4 min left"),
    ],
)
def test_the_time_left_goes_by_the_pace_of_the_work_that_was_not_cached(reports, now, said):
    times = iter([*(moment for moment, _ in reports), now])
    countdown = Countdown(lambda: next(times))
    for _, fraction in reports:
        countdown.note(fraction)
    assert str(countdown) == said


def test_a_wait_for_the_compiler_is_said_to_be_the_only_one(monkeypatch):
    assert numba.njit(lambda: 1)() == 1
    assert outlook(Countdown()) == "slow on first use only"
    monkeypatch.setattr(compiling, "_LULL_SECONDS", 0)
    assert outlook(Countdown()) == ""
