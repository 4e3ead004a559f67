"""Mei et al.'s mixture: EM against its twin, and on posts drawn from the model itself."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from themeatlas.base.progress import silent
from themeatlas.models import themes
from themeatlas.models.starts import seed_prior
from themeatlas.pooling.neighbours import blend

THEMES, SIZE = 3, 45
PLACE, PERIOD = np.divmod(np.arange(12), 4)
LAT, LON = np.array([40.0, 41, 45]), np.zeros(3)


def drawn(posts, length, smoothing=0.0, seeds=(), background=0.4, locality=0.6):
    """A problem, and the p(word | theme) and p(theme | cell) that it was drawn from."""
    rng = np.random.default_rng(0)
    theme_word = rng.dirichlet(np.full(SIZE, 0.1), THEMES)
    cell_theme, noise = rng.dirichlet(np.full(THEMES, 0.4), 12), rng.dirichlet(np.ones(SIZE))
    cell = rng.integers(0, 12, posts).astype(np.int32)
    own = np.eye(THEMES)[[rng.choice(THEMES, p=cell_theme[at]) for at in cell]]
    mix = (1 - locality) * own + locality * cell_theme[cell]
    chances = background * noise + (1 - background) * mix @ theme_word
    words = np.concatenate([rng.choice(SIZE, length, p=row) for row in chances]).astype(np.uint16)
    smoothed = blend(PLACE, PERIOD, LAT, LON, smoothing)
    prior = seed_prior(seeds, np.full(SIZE, 5.0), THEMES)
    starts = np.arange(posts + 1) * length
    return (
        themes.Problem(words, starts, cell, noise, background, locality, smoothed, prior),
        theme_word,
        cell_theme,
    )


def anywhere():
    return np.random.default_rng(1).uniform(0.5, 1, (SIZE, THEMES))


def plain_step(problem, old):
    """The paper's E and M steps, a word at a time."""
    lb, ltl, smoothed = problem.background, problem.locality, problem.blend.toarray()
    by_word = problem.prior.toarray()
    by_post, by_cell = np.zeros(old.post_theme.shape), np.zeros(old.cell_theme.shape)
    likelihood = (by_word * np.log(old.word_theme)).sum()
    for post, cell in enumerate(problem.cell):
        sources = smoothed[cell][:, None] * old.cell_theme
        mix = (1 - ltl) * old.post_theme[post] + ltl * sources.sum(axis=0)
        for word in problem.words[problem.starts[post] : problem.starts[post + 1]]:
            themed = (1 - lb) * old.word_theme[word] * mix
            chance = lb * problem.word_background[word] + themed.sum()
            z, y = themed / chance, ltl * sources / mix
            by_word[word] += z
            by_post[post] += z * (1 - y.sum(axis=0))
            by_cell += z * y
            likelihood += np.log(chance)
    rows = (table / table.sum(axis=1, keepdims=True) for table in (by_post, by_cell))
    return themes.Mixture(by_word / by_word.sum(axis=0), *rows), likelihood / len(problem.words)


OPTIONS = [{}, {"smoothing": 0.5}, {"seeds": [np.array([3, 7]), np.array([9])], "smoothing": 0.2}]


def assert_steps_as_its_twin(problem, mixture):
    expected, likelihood = plain_step(problem, mixture)
    assert themes.em_step(problem, mixture) == pytest.approx(likelihood, rel=1e-6)
    for name, table in vars(expected).items():
        np.testing.assert_allclose(getattr(mixture, name), table, 1e-4, 1e-9)


@pytest.mark.parametrize("options", OPTIONS)
def test_a_step_of_em_equals_its_plain_twin(options):
    problem = drawn(80, 6, **options)[0]
    mixture = themes.even_start(problem, anywhere())
    for _ in range(3):
        assert_steps_as_its_twin(problem, mixture)


@pytest.mark.parametrize("count", [1, 45])
def test_any_number_of_themes_gives_the_twins_step(count):
    problem = replace(drawn(80, 6)[0], prior=seed_prior([], np.ones(SIZE), count))
    mixture = themes.even_start(problem, np.random.default_rng(1).random((SIZE, count)))
    assert_steps_as_its_twin(problem, mixture)


def test_posts_shared_between_threads_give_the_same_step(monkeypatch):
    problem = drawn(80, 6)[0]
    whole = themes.even_start(problem, anywhere())
    shared, likelihood = deepcopy(whole), themes.em_step(problem, whole)
    monkeypatch.setattr(themes, "_LEAST_SPAN", 1)
    assert themes.em_step(problem, shared) == pytest.approx(likelihood)
    for name, table in vars(whole).items():
        np.testing.assert_allclose(getattr(shared, name), table, 1e-4)


@pytest.mark.parametrize(
    "changes", [{}, {"background": 0.0, "locality": 0.0}, {"background": 0.99, "locality": 1.0}]
)
@pytest.mark.parametrize("options", OPTIONS)
def test_the_likelihood_never_falls(options, changes):
    problem = replace(drawn(150, 8, **options)[0], **changes)
    trace = themes.fit_themes(problem, anywhere(), silent, tolerance=-1)[1]
    assert len(trace) == themes.MAX_STEPS
    assert trace[-1] > trace[0]
    assert np.diff(trace).min() > -1e-6  # single precision's rounding


def test_planted_words_times_and_places_are_recovered_from_a_random_start():
    problem, theme_word, cell_theme = drawn(1_200, 300)  # a short post hides its own themes
    found = themes.fit_themes(problem, anywhere(), silent, tolerance=1e-6)[0]
    apart = np.abs(theme_word[:, None] - found.word_theme.T).sum(axis=2) / 2
    true, own = linear_sum_assignment(apart)
    assert apart[true, own].max() < 0.05
    assert np.abs(found.cell_theme[:, own] - cell_theme).mean() < 0.05


def test_a_cell_borrows_from_the_periods_beside_it_and_the_places_near_it():
    place, period = np.array([0, 0, 0, 1, -1, 0]), np.array([0, 1, 3, 1, 1, -1])
    shares = blend(place, period, LAT[:2], LON[:2], 0.4).toarray()
    assert shares[1] == pytest.approx([0.2, 0.6, 0, 0.2, 0, 0])
    assert shares[0] == pytest.approx([0.6, 0.4, 0, 0, 0, 0])
    assert shares.diagonal()[[2, 4, 5]].tolist() == [1, 1, 1]


def test_places_on_one_spot_borrow_from_each_other():
    shares = blend(np.arange(2), np.zeros(2, int), np.zeros(2), np.zeros(2), 0.4).toarray()
    assert shares == pytest.approx(np.array([[0.6, 0.4], [0.4, 0.6]]))
