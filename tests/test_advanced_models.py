"""`gibbs`, `themes` and `timeplace` from the file to the pages."""

import json
from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest
from planted import ECLIPSE, FLOOD, HARBOUR, TOWNS, about, day, fortnight, joined, loaded, talk
from test_cli import run  # noqa: F401 (a fixture)
from test_edge_cases import FILES, assert_sensible, corpus
from test_pages import MARKUP, TEXTS, posts_file, tab  # noqa: F401 (a fixture)

import themeatlas
from themeatlas.base.settings import ADVANCED_MODELS, POST_MODELS, Settings
from themeatlas.figures import comparison, model_views
from themeatlas.pipeline import comparing, post_models
from themeatlas.pipeline.fitting import model_details

posts = cache(lambda: loaded(fortnight()))


def fit(model, **settings):
    return themeatlas.fit(posts(), model=model, places="column:city", period="1d", **settings)


@pytest.mark.parametrize("model", ADVANCED_MODELS)
def test_the_command_line_finds_planted_events_with_their_hotspots(model, run):  # noqa: F811
    options = "--model", model, "--places", "column:city", "--period", "1d", "--json"
    topics = json.loads(run("topics", posts().source.path, *options)[1])["topics"]
    topics.sort(key=lambda topic: -topic["posts"])  # `timeplace` may split a piece off a steady one
    kinds = [
        next(topic["kind"] for topic in topics if len({*words} & {*topic["words"][:10]}) >= 3)
        for words in (FLOOD, ECLIPSE, HARBOUR)
    ]
    assert kinds == ["place-time", "time", "place"]


@pytest.mark.parametrize("model", ADVANCED_MODELS)
def test_every_page_shows_the_models_topics(model, tab):  # noqa: F811
    tab = tab(posts_file())
    tab.desk.refit(model=model)
    assert "flooding" in tab.show("overview")
    for page in ("topics", "snapshots", "life_cycles", "rumors", "posts"):
        assert "240 posts" in tab.show(page)
    assert tab.desk.atlas.settings.model == model


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", POST_MODELS)
@pytest.mark.parametrize("file", FILES)
def test_thin_files_give_sensible_topics(file, model):
    turn = list(FILES).index(file)
    places, every_post = ("auto", "all", "post")[turn % 3], bool(turn % 2)
    atlas = themeatlas.fit(
        corpus(file), model=model, topics=3, places=places, every_post=every_post, smoothing=0.3
    )
    assert_sensible(atlas)
    details = model_details(atlas)
    assert np.isfinite(details.likelihood).all()
    assert len(details.likelihood) or len(details.beta) == len(atlas.topics)


def test_a_topics_fitted_time_and_position_are_those_of_its_event():
    atlas = fit("timeplace")
    details, flood = model_details(atlas), about(atlas, FLOOD).id
    a, b = details.beta[flood]
    assert np.interp(a / (a + b), [0, 1], details.span) == pytest.approx(
        day(6).timestamp(), abs=6 * 3600
    )
    assert details.position[flood] == pytest.approx(TOWNS["Pittsburgh"], abs=0.3)
    assert details.reach_km(flood) < 30
    assert "Jun" in model_views.fitted_time(atlas, details, flood)
    bars, curve = model_views.time_curve(atlas, details, flood).data
    assert sum(curve.y) == pytest.approx(sum(bars.y), rel=0.05)
    texts = atlas.corpus.table(details.chunks.post[details.chunk_topic == flood]).text
    assert texts.str.contains("|".join(FLOOD)).mean() > 0.9


@pytest.mark.parametrize(("seed", "stem"), [("Insulin", False), ("pharmacies", True)])
def test_seed_words_bring_out_a_theme_that_stands_out_nowhere(seed, stem):
    needs = ["insulin", "pharmacy", "refill", "dialysis"]
    quiet = loaded(joined(fortnight(), talk(25, needs)))
    atlas = themeatlas.fit(
        quiet, hotspots=False, model="themes", topics=6, seed_words=f"{seed}, unheard", stem=stem
    )
    assert set(needs) <= set(about(atlas, needs).words[:6])
    assert any("unheard" in note for note in atlas.notes)


@pytest.mark.parametrize("model", POST_MODELS)
def test_a_large_file_is_sampled_and_a_note_says_so(model, monkeypatch):
    monkeypatch.setitem(post_models.MAX_WORDS, model, 3_000)
    atlas = fit(model, seed=5, hotspots=False)
    assert any("even sample" in note for note in atlas.notes)
    assert about(atlas, ECLIPSE).posts > 180


def test_settings_survive_json():
    settings = Settings(model="themes", background=0, seed_words="gas, fuel\n\nshelter")
    assert settings.seed_words == (("gas", "fuel"), ("shelter",))
    stored = json.loads(json.dumps(asdict(settings)))
    assert repr(Settings(**stored | {"scope": themeatlas.Filter(**stored["scope"])})) == repr(
        settings
    )
    assert replace(settings, locality=1).pooled == Settings()


@pytest.mark.parametrize("wrong", [{"background": 1}, {"locality": "x"}, {"smoothing": np.nan}])
def test_a_share_out_of_range_is_refused(wrong):
    with pytest.raises(themeatlas.AtlasError, match="from 0 to"):
        Settings(**wrong)


def test_a_theme_is_matched_in_another_data_set_and_the_peaks_lined_up():
    atlas, later = (
        fit("themes"),
        joined(talk(2_000, days=range(30, 40)), talk(90, FLOOD, days=[33])),
    )
    second = comparing.second_atlas(atlas, loaded(later.drop(columns="city")).source)
    flood = about(atlas, FLOOD)
    match = second.topics[next(iter(comparing.closest(flood, second)))]
    assert match == about(second, FLOOD)
    assert not comparing.overlap(atlas, second)
    for curve in comparison.curves([(atlas, flood), (second, match)], "strength", True).data:
        assert curve.x[np.nanargmax(curve.y)] == 0


@pytest.mark.parametrize("without", [(), ("time", "lat", "lon")])
def test_the_models_own_views(tab, without):  # noqa: F811
    tab = tab(posts_file(*without, text=[f"{text} {MARKUP}" for text in TEXTS]))
    tab.show("topics")
    tab.set("selectbox", "Model", "themes")
    tab.set("slider", "Smoothing", 0.25)
    assert tab.desk.atlas.settings.smoothing == 0.25
    assert "stopped improving" in tab.show(topics_view="convergence")
    tab.desk.refit(model="timeplace")
    words = tab.show(topics_view="timeplace")
    assert ("Centred on" in words) == ("Half of it" in words) == (not without)
    assert MARKUP in words


def test_the_pages_compare_two_data_sets(tab):  # noqa: F811
    tab = tab(posts_file())
    tab.show("life_cycles", cycles_view="sets")
    tab.widget("selectbox", "Second data set").set_value(tab.desk.source.path)
    tab.click("Compare")
    tab.desk.studies["second"].wait()
    assert "Both use the words" in tab.show()
    assert "Both use the words" in tab.show("snapshots", snapshots_view="sets")
    assert len(tab.app.get("deck_gl_json_chart")) == 2
