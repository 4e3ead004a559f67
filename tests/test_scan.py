"""The Bernoulli scan against slow twins, SaTScan's answers and its own null hypothesis.

scan_cases holds synthetic inputs and the clusters that SaTScan 10.3.2 reports for them.
"""

import json
from collections import Counter
from itertools import product
from math import comb, isnan, nan, prod
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.special import xlogy

from benchmarks.scan import read_case, synthetic_case
from themeatlas import AtlasError, space_time_scan
from themeatlas.patterns import scan, scan_draws, scan_search
from themeatlas.patterns.scan import ScanPlan, significance
from themeatlas.patterns.scan_draws import deal
from themeatlas.patterns.zones import Scan

CASES = sorted(Path(__file__).with_name("scan_cases").iterdir())


def slow_score(c, n, positives, posts):
    def likelihood(a, b):
        return xlogy(a, a / max(b, 1)) + xlogy(b - a, 1 - a / max(b, 1))

    inside, outside = likelihood(c, n), likelihood(positives - c, posts - n)
    llr = inside + outside - likelihood(positives, posts)
    return np.where((c >= 2) & (c * posts > n * positives), llr, 0)


def slow_cylinders(totals, points, prospective=False, coarseness=0):
    """(centre, cells, first, last), by size, then centre, then length, then time."""
    cells, periods = totals.shape

    def ladder(top, rung=1):
        while rung <= top:
            yield rung, min(max(int(rung * coarseness / 2), 1), rung)
            rung += max(int(rung * coarseness), 1)

    def around(centre):
        if points is None:
            return [centre]
        gaps = ((points - points[centre]) ** 2).sum(axis=1)
        return sorted(range(cells), key=lambda i: (i != centre, gaps[i], *points[i]))

    windows = [
        (last - length + 1, last)
        for length, stride in ladder(max(periods // 2, 1))
        for last in range(length - 1, periods)
        if (periods - 1 - last) % stride == 0 and (last == periods - 1 or not prospective)
    ]
    found = []
    for size, step in ladder(1 if points is None else cells):
        covered = set()
        for centre in range(cells):
            circle = around(centre)[:size]
            if centre not in covered and (cells == 1 or 2 * totals[circle].sum() <= totals.sum()):
                covered.update(circle[:step])
                found += [(centre, circle, *window) for window in windows]
    return found


def slow_clusters(positives, totals, cylinders):
    scored = []
    for centre, cells, first, last in cylinders:
        c, n = (table[cells, first : last + 1].sum() for table in (positives, totals))
        llr = float(slow_score(c, n, positives.sum(), totals.sum()))
        if llr > 0:
            scored.append((llr, centre, tuple(sorted(cells)), first, last, c, n))

    def offers(own, depth):
        if not own or not depth:
            return []
        best = max(own, key=lambda one: one[0])
        before = [one for one in own if one[4] < best[3] - 1]
        after = [one for one in own if one[3] > best[4] + 1]
        return [best, *offers(before, depth - 1), *offers(after, depth - 1)]

    offered, kept = [], []
    for centre in range(len(totals)):
        own = [one for one in scored if one[1] == centre]
        offered += offers(own, 2 if len(totals) > 1 else totals.size)
    for one in sorted(offered, key=lambda one: (-one[0], len(one[2]), one[3])):
        if not any(
            set(one[2]) & set(k[2]) and k[3] - 1 <= one[4] and one[3] <= k[4] + 1 for k in kept
        ):
            kept.append(one)
    return kept


def random_case(seed):
    """Counts with empty cells and extreme rates, a plan with tied distances, and its twin."""
    rng = np.random.default_rng(seed)
    cells, periods = [(12, 7), (1, 30), (25, 1), (6, 14), (2, 2)][seed % 5]
    size, rate = rng.choice([1, 8, 300, 200_000]), rng.choice([0.03, 0.3, 0.9])
    totals = rng.poisson(size * rng.lognormal(0, 1, (cells, 1)), (cells, periods))
    totals[rng.random(totals.shape) < 0.15] = 0
    totals[0, 0] += 2
    points = None if seed % 7 == 6 else rng.integers(0, 5, (cells, 2))
    prospective = seed % 4 == 3
    full = ScanPlan(totals, points, prospective=prospective).cylinders
    most = max(full // 3, totals.size) if seed % 3 == 2 else full
    plan = ScanPlan(totals, points, prospective=prospective, max_cylinders=most)
    cylinders = slow_cylinders(totals, points, prospective, plan.coarseness)
    assert plan.cylinders == len(cylinders) <= most
    return rng.binomial(totals, rate), totals, plan, cylinders


@pytest.mark.parametrize("seed", range(60))
def test_clusters_match_the_slow_twin(seed):
    positives, totals, plan, cylinders = random_case(seed)
    found, slow = plan.clusters(positives), slow_clusters(positives, totals, cylinders)
    assert [
        (c.centre, c.cells, c.first_period, c.last_period, c.observed, c.total) for c in found
    ] == [one[1:] for one in slow]
    assert [c.llr for c in found] == pytest.approx([one[0] for one in slow], abs=1e-6)
    assert [c.llr for c in plan.clusters(positives, most=2)] == [c.llr for c in found[:2]]
    assert all(isnan(c.p_value) and isnan(c.deviation) for c in found)


@pytest.mark.parametrize("seed", range(60))
def test_null_maxima_match_the_slow_twin_on_the_same_draws(seed):
    positives, totals, plan, cylinders = random_case(seed)
    count = int(positives.sum())
    draws = deal(totals, count, 32, np.random.default_rng([seed, 0])).astype(np.int64)
    slow = np.zeros(32)
    for _, cells, first, last in cylinders:
        c, n = (table[cells, first : last + 1].sum(axis=(0, 1)) for table in (draws, totals))
        slow = np.maximum(slow, slow_score(c, n, count, totals.sum()))
    assert plan.null_maxima(count, 29, seed) == pytest.approx(slow[:29], abs=1e-6)


def test_a_draw_scores_exactly_as_the_same_data_would():
    positives, totals, points = synthetic_case(30, 10, 2_000_000_000)
    plan, count = ScanPlan(totals, points), int(positives.sum())
    draws = deal(totals, count, 32, np.random.default_rng([5, 0]))
    as_data = [plan.clusters(draws[..., i], 1)[0].llr for i in range(32)]
    assert plan.null_maxima(count, 32, 5).tolist() == as_data


def test_the_screen_bounds_every_score():
    for posts in (7, 24):
        for positives, n in product(range(1, posts), repeat=2):
            rate = positives / posts
            for c in range(max(0, n + positives - posts), min(n, positives) + 1):
                llr = scan_search.score(c, n, positives, posts)
                assert llr == pytest.approx(slow_score(c, n, positives, posts), abs=1e-12)
                assert llr <= (c - n * rate) ** 2 / scan_search.spread(n, rate, posts)


@pytest.mark.parametrize("positives", [1, 5, 14, 30, 41, 57])
def test_draws_follow_the_multivariate_hypergeometric(positives):
    totals, draws = [3, 0, 20, 1, 36], 60_000
    dealt = deal(np.array(totals), positives, draws, np.random.default_rng(positives))
    seen = Counter(map(tuple, dealt.T.tolist()))
    ways = [way for way in product(*(range(n + 1) for n in totals)) if sum(way) == positives]
    assert set(seen) <= set(ways)
    expected = (
        np.array([prod(map(comb, totals, way)) / comb(60, positives) for way in ways]) * draws
    )
    observed, rare = np.array([seen[way] for way in ways]), expected < 10
    bins = np.where(rare, expected.argmax(), np.arange(len(ways)))
    observed, expected = (np.bincount(bins, x, len(ways))[~rare] for x in (observed, expected))
    assert stats.chisquare(observed, expected).pvalue > 1e-3


@pytest.mark.parametrize("positives", [2_000, 600_000, 25_000_000])
def test_draws_from_millions_of_posts_have_the_right_margins(positives):
    totals = np.array([20_000_000, 900_000, 9_100_000])
    dealt = deal(totals, positives, 1000, np.random.default_rng(0))
    assert (dealt.sum(axis=0) == positives).all()
    for counts, n in zip(dealt, totals, strict=True):
        mean, variance = stats.hypergeom.stats(float(totals.sum()), float(n), float(positives))
        assert abs(counts.mean() - mean) < 4 * (variance / 1000) ** 0.5
        assert counts.var() == pytest.approx(variance, rel=0.18)


def test_a_draw_with_too_many_starts_over():
    counts = np.array([[50], [0]], np.int32)
    scan_draws._top_up(counts, np.array([50, 50]), 40, np.random.default_rng(0))
    assert counts.sum() == 40
    assert counts.min() > 10


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_matches_satscan(folder):
    answer = json.loads((folder / "expected.json").read_text())
    found = space_time_scan(*read_case(folder), prospective="prospective" in answer["analysis"])
    significant = sum(cluster["p_value"] <= 0.05 for cluster in answer["clusters"])
    assert sum(cluster.p_value <= 0.05 for cluster in found) == significant
    compared = max(significant, 1)
    for ours, theirs in zip(found[:compared], answer["clusters"][:compared], strict=True):
        assert list(ours.cells) == theirs["cells"]
        for field in ("first_period", "last_period", "observed"):
            assert getattr(ours, field) == theirs[field]
        assert ours.expected == pytest.approx(theirs["expected"], abs=0.006)
        assert ours.llr == pytest.approx(theirs["llr"], abs=1e-5)
        p = (ours.p_value + theirs["p_value"]) / 2
        assert abs(ours.p_value - theirs["p_value"]) <= 3 * (2 * p * (1 - p) / 999) ** 0.5


def test_p_values_are_uniform_under_the_null():
    _, totals, points = synthetic_case(15, 6, 20_000)
    rng = np.random.default_rng(0)
    p = np.array(
        [
            space_time_scan(rng.binomial(totals, 0.05), totals, points, replicates=99, seed=seed)[
                0
            ].p_value
            for seed in range(400)
        ]
    )
    for level in (0.05, 0.25, 0.5):
        assert stats.binomtest(int((p <= level).sum()), len(p), level).pvalue > 0.005


def test_the_seed_alone_decides_the_result(monkeypatch):
    case = synthetic_case(20, 8, 50_000)
    pooled = space_time_scan(*case, seed=3)
    assert space_time_scan(*case, seed=4) != pooled
    monkeypatch.setattr(scan, "parallel_map", map)
    monkeypatch.setattr(scan, "DRAW_BYTES", 1)
    assert space_time_scan(*case, seed=3) == pooled


def test_significance_counts_ties_against_the_score():
    assert significance(3, np.array([1.0, 2, 3])) == (0.5, 1)
    assert significance(3, np.zeros(9)) == pytest.approx((0.1, nan), nan_ok=True)
    assert np.isnan(significance(3, np.zeros(0))).all()


def test_geographic_circles_cross_the_antimeridian():
    points = [(0, 179.9), (0, -179.9), (0, 179), (0, -179), (0, 0), (0, 1)]
    found = space_time_scan([30, 30, 1, 1, 1, 1], [100] * 6, points, geographic=True)
    assert found[0].cells == (0, 1)


def test_a_flat_list_runs_over_periods_for_one_cell_and_otherwise_over_cells():
    positives, totals = [1, 20, 1, 1], [50.0] * 4
    (temporal,) = space_time_scan(positives, totals, (0, 0))
    (spatial,) = space_time_scan(positives, totals, [(x, 0) for x in range(4)])
    assert (temporal.cells, temporal.first_period, temporal.last_period) == ((0,), 1, 1)
    assert (spatial.cells, spatial.first_period, spatial.last_period) == ((1,), 0, 0)
    assert temporal.llr == spatial.llr


@pytest.mark.parametrize(("positives", "total"), [(0, 5), (5, 5), (0, 0)])
def test_an_even_rate_gives_no_clusters(positives, total):
    assert space_time_scan([[positives] * 4] * 2, [[total] * 4] * 2, [(0, 0), (1, 1)]) == []


def test_a_thinned_plan_keeps_every_single_cell_and_period():
    _, totals, points = synthetic_case(300, 400, 5_000_000)
    plan = ScanPlan(totals, points, max_cylinders=300_000)
    assert totals.size < plan.cylinders <= 300_000
    positives = np.zeros_like(totals)
    positives[123, 77] = totals[123, 77]
    (found,) = plan.clusters(positives)
    assert (found.cells, found.first_period, found.last_period) == ((123,), 77, 77)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"positives": [[1, 2, 3]] * 2}, "shape"),
        ({"positives": [1, 2, 3, 4]}, "shape"),
        ({"positives": [[1, 2], [3]]}, "equal length"),
        ({"positives": [["a", "b"]] * 2}, "numbers"),
        ({"positives": [[1, -1]] * 2}, "negative"),
        ({"positives": [[1, 0.5]] * 2}, "fractions"),
        ({"positives": [[1, nan]] * 2}, "NaN"),
        ({"positives": [[1, None]] * 2}, "missing"),
        ({"positives": [[1, 1], [10, 1]]}, "exceed the totals in cell 1, period 0"),
        ({"totals": []}, "empty"),
        ({"totals": np.ones((2, 2, 2))}, "cells x periods"),
        ({"totals": [[1e30, 9]] * 2}, "limit"),
        ({"totals": [[2**30, 9]] * 2}, "limit"),
        ({"totals": np.ones((2, 2_500_001), bool)}, "limit"),
        ({"totals": [9, 9], "coordinates": None}, "Without coordinates"),
        ({"coordinates": [(0, 0)] * 3}, "2 cells"),
        ({"coordinates": [(0, 0, 0)] * 2}, "cells x 2"),
        ({"coordinates": [(0, np.inf)] * 2}, "infinite"),
        ({"coordinates": np.zeros((10_001, 2))}, "limit"),
        ({"coordinates": [(91, 0)] * 2, "geographic": True}, "latitude"),
        ({"coordinates": [(0, 400)] * 2, "geographic": True}, "longitude"),
        ({"replicates": -1}, "replicates"),
        ({"replicates": 9.5}, "replicates"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    good = {"positives": [[1, 2]] * 2, "totals": [[9, 9]] * 2, "coordinates": [(0, 0), (1, 1)]}
    with pytest.raises(AtlasError, match=cause):
        space_time_scan(**good | change)


def test_a_plan_refuses_what_it_cannot_do():
    with pytest.raises(AtlasError, match="already make 40 cylinders"):
        ScanPlan(np.ones((4, 10)), None, max_cylinders=39)
    with pytest.raises(AtlasError, match="only 40 posts"):
        ScanPlan(np.ones((4, 10)), None).null_maxima(41, 9, 0)


def test_a_thinned_scans_window_is_tightened_and_its_counts_with_it():
    positives = np.ones((1, 200), int)
    positives[0, 50:72] = 30
    plan = ScanPlan(np.full((1, 200), 100), None, max_cylinders=700)
    (loose,) = plan.clusters(positives, 1)
    (found,) = Scan("time", plan, (2, 201)).clusters(np.pad(positives, (0, 1)), 1)
    assert loose.total > 2_200
    assert (found.first_period, found.last_period) == (50, 71)
    assert (found.observed, found.total, found.llr) == (660, 2_200, loose.llr)
    assert found.expected == pytest.approx(22 * positives.mean())
