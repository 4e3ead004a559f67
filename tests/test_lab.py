"""The Grid lab: the paper's simulation, the sweep of real posts, and the page."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from themeatlas.base.errors import AtlasError, Cancelled
from themeatlas.base.progress import silent
from themeatlas.base.settings import MODELS, Settings
from themeatlas.base.source import Source
from themeatlas.figures import lab_charts
from themeatlas.lab import experiments, simulation
from themeatlas.lab.experiments import PRESETS, Experiment, by_grid, footprint, pooled, unpooled
from themeatlas.lab.scoring import Score
from themeatlas.lab.sweep import Sweep, Track, follow, sweep
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.pipeline.fitting import fit_corpus

SHELL = Path(__file__).parents[1] / "pages" / "shell.py"
SEEDS = range(10)
LARGE, TEN_TOPICS, SMALL, FINE = PRESETS.values()
FLOOD = ["levee", "sandbag", "river", "basement", "rowboat", "soaked"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("THEMEATLAS_HOME", str(tmp_path / "home"))


def over_seeds(fit, experiment):
    return [fit(replace(experiment, seed=seed)) for seed in SEEDS]


def weights(*topics):
    """Topics x words, from each topic's weight on the hundred words of each true topic."""
    return np.repeat(np.array(topics, float), simulation.TOPIC_WORDS, axis=1)


class Named:
    """As much of a topic as a sweep reads."""

    def __init__(self, words, label=None):
        self.label, self.words, self.posts = label or words, tuple(words), 10
        self.weights = (1.0,) * len(words)


def posts_file(folder, located=True):
    """Chatter all over a town, and a flood in its south-western corner."""
    rng = np.random.default_rng(0)
    chatter = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmnr", ["ton", "vex"])]
    texts = [rng.choice(FLOOD, 3, replace=False) for _ in range(80)] + [[]] * 1_200
    table = pd.DataFrame({"text": [" ".join([*t, *rng.choice(chatter, 5)]) for t in texts]})
    if located:
        spread = np.where(table.index < 80, 0.02, 0.2)
        table["lat"], table["lon"] = rng.random((2, len(table))) * spread + [[40], [-75]]
    table.to_csv(folder / "posts.csv", index=False)
    return folder / "posts.csv"


def atlas_of(path):
    return fit_corpus(open_corpus(Source(path), silent), Settings())


def lab_page(path, monkeypatch):
    monkeypatch.setenv("THEMEATLAS_SOURCE", json.dumps({"path": str(path)}))
    app = AppTest.from_file(SHELL, default_timeout=120).run()
    app.session_state["attached"].job.wait()
    return app.switch_page("grid_lab.py").run()


def named(widgets, name):
    return next(widget for widget in widgets if widget.key.startswith(name))


def said(app):
    assert not app.exception
    return " ".join(element.proto.body for element in app.get("html"))


def test_the_posts_are_those_of_the_paper():
    topic, text = LARGE.talk.post_topic, simulation.post_words(LARGE.talk)
    assert np.bincount(topic).tolist() == [10_000] * 2 + [1_000] * 4
    assert (text.words.reshape(-1, 10) // 100 == topic[:, None]).all()
    circles = [
        (0.375, 0.625, 0.2),
        (0.625, 0.125, 0.12),
        (0.875, 0.875, 0.08),
        (0.125, 0.125, 0.05),
    ]
    for number, (x, y, radius) in enumerate(circles, start=2):
        distance = np.hypot(*(LARGE.points[topic == number] - (x, y)).T)
        assert distance.max() <= radius
        assert np.mean(distance < radius / 2) == pytest.approx(0.25, abs=0.05)


def test_the_largest_circles_stay_inside_the_square():
    points = replace(SMALL, radii=(experiments.RADII[-1],) * 4).points
    assert points.min() >= 0 and points.max() <= 1


@pytest.mark.parametrize("experiment", [LARGE, TEN_TOPICS])
def test_a_4x4_grid_finds_all_four_local_topics(experiment):
    assert [score.count for score in over_seeds(pooled, experiment)] == [4] * len(SEEDS)


@pytest.mark.parametrize("experiment", [LARGE, TEN_TOPICS])
def test_single_posts_of_the_large_corpus_give_no_local_topic(experiment):
    assert [score.count for score in over_seeds(unpooled, experiment)] == [0] * len(SEEDS)


def test_fewer_posts_muddy_the_topics_and_the_largest_circle_most():
    large, small = ([s.recovery for s in over_seeds(pooled, each)] for each in (LARGE, SMALL))
    assert (np.mean(small, axis=0) < np.mean(large, axis=0)).all()
    assert (np.argmin(small, axis=1) == 0).all()


def test_a_64x64_grid_loses_the_largest_circle_of_the_small_corpus():
    for score in over_seeds(pooled, FINE):
        assert score.found.tolist() == [False, True, True, True]


def test_two_merged_local_topics_are_both_missed():
    topic_word = weights([1, 0, 0, 0, 0, 0], [0, 0, 1.1, 1, 0, 0], [0, 0, 0, 0, 1, 0])
    topic_word[1, 200:400:2] = 0
    score = Score.of(topic_word)
    assert score.found.tolist() == [False, False, True, False]
    assert score.merged_with(0) == [1]


def test_empty_topics_and_negative_weights_do_not_count():
    score = Score.of(weights([0] * 6, [-5, 0, 0, 0, 0, 1]))
    assert score.found_true.tolist() == [[0, 0, 0, 0, 0, 1]]


def test_the_grid_and_the_circles_do_not_refit_single_posts():
    assert unpooled(SMALL) is unpooled(FINE.with_radius(0, 0.1))


def test_recovery_rises_and_then_falls_with_grid_density():
    scores = by_grid(LARGE)
    assert [scores[grid].count for grid in (1, 4, 128, None)] == [0, 4, 3, 0]


def test_one_cell_holds_a_whole_topic():
    lie = footprint(replace(SMALL, grid=1), 0)
    assert (lie.posts_a_cell, lie.share) == (150, pytest.approx(150 / 2_600))


@pytest.mark.parametrize(
    ("experiment", "words"),
    [
        (LARGE, "stands out"),
        (FINE, "Flood is lost: the grid cuts"),
        (replace(SMALL, grid=None), "nothing is pooled"),
        (replace(SMALL, grid=1), "One cell"),
        (replace(SMALL, grid=2), "Four cells"),
        (replace(SMALL, topics=3), "3 topics are too few"),
        (replace(SMALL, common_posts=100, local_posts=500, topics=8), "pooling adds nothing"),
    ],
)
def test_the_reason_fits_the_picture(experiment, words):
    assert words in lab_charts.reason(experiment)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_copes_with_the_ends_of_the_sliders(model):
    for grid, topics, radius in product((1, 3, 128, None), (2, 10), (0.02, 0.3)):
        experiment = Experiment(grid, 100, 20, (radius,) * 4, topics, model)
        assert pooled(experiment).found_true.sum(axis=1) == pytest.approx(1)
        assert lab_charts.reason(experiment)


@pytest.mark.parametrize(
    ("found", "fate"),
    [
        ("xxxxx", "persists"),
        ("xx.xx", "persists"),
        ("..xxx", "appears"),
        ("xx...", "vanishes"),
        (".xx..", "comes and goes"),
        ("x...x", "comes and goes"),
    ],
)
def test_fates(found, fate):
    assert Track(tuple(Named("abc") if mark == "x" else None for mark in found)).fate == fate


def test_a_topic_is_followed_as_it_drifts_and_across_a_gap():
    fits = [[Named("abc"), Named("xyz")], [Named("bcd")], [Named("xyz"), Named("cde")]]
    labels = [[topic and topic.label for topic in track.topics] for track in follow(fits)]
    assert labels == [["abc", "bcd", "cde"], ["xyz", None, "xyz"]]


@pytest.mark.parametrize(("method", "size"), [("grid", 8), ("kmeans", 25)])
def test_a_sweep_finds_a_local_topic_once_there_are_places(tmp_path, method, size):
    fractions = []
    result = sweep(
        atlas_of(posts_file(tmp_path)), method, lambda _, f: fractions.append(f), (1, size)
    )
    assert result.places[0] == 1 < result.places[1]
    assert any(track.topics[1] and track.topics[1].words[0] in FLOOD for track in result.tracks)
    assert min(fractions) >= 0 and 0.5 < max(fractions) <= 1


def test_a_sweep_can_be_cancelled(tmp_path):
    def cancel(doing, fraction):
        raise Cancelled

    with pytest.raises(Cancelled):
        sweep(atlas_of(posts_file(tmp_path)), "grid", cancel)


def test_a_sweep_needs_coordinates(tmp_path):
    with pytest.raises(AtlasError, match="Data page"):
        sweep(atlas_of(posts_file(tmp_path, located=False)), "grid")


def test_labels_are_escaped_in_the_chart():
    topic = Named("abc", "<a href='x'>hi</a>")
    figure = lab_charts.tracks(Sweep("grid", (1,), (1,), (Track((topic,)),)), "persists")
    assert "<a" not in figure.layout.yaxis.ticktext[0] + figure.data[0].hovertext[0]


def test_the_simulation_works_when_no_file_loads(tmp_path, monkeypatch):
    app = lab_page(tmp_path / "missing.csv", monkeypatch)
    assert "finds 0 of the 4" in said(app) and "Pooled 4×4: 4 of 4" in said(app)
    named(app.pills, "lab_preset").set_value("Too fine a grid").run()
    assert "Flood is lost" in said(app) and named(app.select_slider, "lab_grid").value == 64
    named(app.select_slider, "lab_grid").set_value(0).run()
    assert "nothing is pooled" in said(app) and named(app.pills, "lab_preset").value is None
    app.session_state["lab_job"][1].wait()
    assert "A filled dot" in said(app.run())
    named(app.segmented_control, "lab_view").set_value("own").run()
    assert "topics first" in said(app)
    named(app.segmented_control, "lab_view").set_value("simulation").run()
    assert named(app.select_slider, "lab_local_posts").value == 150


def test_the_page_sweeps_the_users_posts(tmp_path, monkeypatch):
    app = lab_page(posts_file(tmp_path), monkeypatch)
    named(app.segmented_control, "lab_view").set_value("own").run()
    next(button for button in app.button if button.label == "Try every size").click().run()
    app.session_state["attached"].studies["sweep-grid"].wait()
    assert "From 1×1 to 128×128" in said(app.run())
    assert app.dataframe[0].value["Words"].str.contains("levee").any()


def test_the_page_says_what_to_do_without_coordinates(tmp_path, monkeypatch):
    app = lab_page(posts_file(tmp_path, located=False), monkeypatch)
    named(app.segmented_control, "lab_view").set_value("own").run()
    assert "no coordinates" in said(app)
