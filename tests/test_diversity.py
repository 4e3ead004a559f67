"""Subtopics window by window, and how their number grows with volume."""

import numpy as np
import pytest
from builders import random_rows
from scipy import sparse
from sklearn.linear_model import QuantileRegressor

from themeatlas import AtlasError, subtopics
from themeatlas.base.windowing import Windowing
from themeatlas.rumors import diversity, similarity

HOUR = 3600


def matrix(rows, size):
    return sparse.csr_array(np.array([np.isin(np.arange(size), row) for row in rows]))


@pytest.mark.parametrize("seed", range(3))
def test_windows_solved_together_equal_windows_solved_alone(seed):
    rows = random_rows(1500, 60, seed)
    window = np.sort(np.random.default_rng(seed).integers(0, 90, len(rows)))
    found = diversity.subtopics_by_window(matrix(rows, 60), window, Windowing())
    members = np.split(found.rows, found.starts[1:-1])
    for number in np.unique(window):
        inside = np.flatnonzero(window == number)
        alone = [inside[each].tolist() for each in subtopics([rows[row] for row in inside])]
        together = [members[at].tolist() for at in np.flatnonzero(found.window == number)]
        assert sorted(together) == sorted(alone)


@pytest.mark.parametrize("quantile", diversity.QUANTILES)
def test_quantile_lines_equal_those_of_linear_programming(quantile):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 7, 200)
    y = 0.7 * x + rng.normal(0, 0.1 + x / 10)
    twin = QuantileRegressor(quantile=quantile, alpha=0).fit(x[:, None], y)
    line = diversity.quantile_line(x, y, quantile)
    assert (line.slope, line.intercept) == pytest.approx((twin.coef_[0], twin.intercept_), abs=1e-4)


def test_slopes_are_withheld_on_few_windows_or_a_narrow_range_of_volume():
    posts = np.arange(1, 41) ** 2
    assert diversity.growth(posts, np.sqrt(posts)).low.slope == pytest.approx(0.5, abs=1e-4)
    assert diversity.growth(posts[:19], posts[:19]) is None
    assert diversity.growth(posts[15:], posts[15:]) is None


@pytest.mark.parametrize(
    ("posts", "hours", "window"),
    [(20_000, 72, "30m"), (3_000, 2, "10m"), (3_000, 24 * 400, "1d"), (0, 1, "30m")],
)
def test_the_window_suits_the_data(posts, hours, window):
    assert diversity.suited_window(np.linspace(0, hours * HOUR - 1, posts).astype(int)) == window


def test_dates_without_times_get_no_shorter_window():
    assert diversity.suited_window(np.repeat(np.arange(3) * 24 * HOUR, 500)) == "30m"


def test_a_window_that_would_take_too_long_is_refused_before_the_work(monkeypatch):
    monkeypatch.setattr(similarity, "MAX_STEPS", 1_000)
    with pytest.raises(AtlasError, match="limit of 1,000 steps"):
        subtopics(random_rows(300, 40))
