"""Events come first, and noise is kept, labelled, below them."""

import numpy as np
import pandas as pd
import pytest
from builders import post_words
from planted import (
    ECLIPSE,
    FLOOD,
    HARBOUR,
    about,
    default_atlas,
    fitted,
    fortnight,
    fortnight_atlas,
    joined,
    loaded,
    talk,
)

import themeatlas
from themeatlas.models.wording import labels, terms
from themeatlas.text.hashtags import rarest_hashtags

BOT = ["humidity", "barometer", "dewpoint", "mph", "visibility", "celsius"]
BUSY = ["mixtape", "download", "stream", "beats"]
WEEKEND = ["saturday", "brunch", "pancakes", "mimosas"]


@pytest.fixture(scope="module")
def noisy():
    bots = [talk(100, BOT, ["Chicago"], author=f"wx{n}", says=6, filler=1, seed=n) for n in (1, 2)]
    busy = talk(300, BUSY, ["Atlanta"], [3], author="dj", filler=3)
    weekend = talk(400, WEEKEND[1:], days=[5, 12], says=2)
    weekend["text"] = "saturday " + weekend["text"]
    return fitted(joined(fortnight(), *bots, busy, weekend), topics=40)


def test_planted_events_lead_the_list_with_no_setting_touched():
    atlas = default_atlas()
    assert {about(atlas, FLOOD).id, about(atlas, ECLIPSE).id} == {0, 1}
    assert atlas.sections()["event"] == list(atlas.topics[:2])
    assert about(atlas, HARBOUR).group == "local"


@pytest.mark.parametrize(("words", "posts"), [(FLOOD, 150), (ECLIPSE, 200), (HARBOUR, 180)])
def test_a_topic_has_the_planted_words_and_posts(words, posts):
    atlas = fortnight_atlas()
    topic = about(atlas, words)
    assert set(topic.words[:6]) == set(words)
    assert topic.posts == pytest.approx(posts, rel=0.1)
    assert set(topic.label.replace(",", "").split()) <= set(words)
    assert atlas.posts(topic.id, limit=20).text.str.contains("|".join(words)).sum() == 20


@pytest.mark.parametrize(
    ("words", "group"), [(BOT, "automated"), (BUSY, "automated"), (WEEKEND, "routine")]
)
def test_noise_is_grouped_below_the_events(noisy, words, group):
    topic = about(noisy, words)
    assert topic.group == group
    assert topic.id > max(about(noisy, FLOOD).id, about(noisy, ECLIPSE).id)


def test_events_are_found_with_no_author_column():
    atlas = themeatlas.fit(loaded(fortnight().drop(columns="author")))
    assert atlas.unit == "sources"
    assert (about(atlas, FLOOD).kind, about(atlas, ECLIPSE).kind) == ("place-time", "time")
    assert {about(atlas, FLOOD).id, about(atlas, ECLIPSE).id} == {0, 1}


@pytest.mark.parametrize("model", ["nmf", "lda", "lsa"])
def test_every_model_finds_both_events(model):
    atlas = themeatlas.fit(fortnight_atlas().corpus, model=model, hotspots=False)
    assert about(atlas, FLOOD) != about(atlas, ECLIPSE)


def test_reposts_count_once_at_the_place_and_time_of_the_original():
    posts = fortnight()
    original = posts[posts.text.str.contains("flood")].iloc[0]
    reposts = talk(300, towns=["Atlanta"], days=[12])
    atlas = fitted(joined(posts, reposts.assign(text=f"RT @{original.author}: {original.text}")))
    flood = about(atlas, FLOOD)
    assert len(atlas.tally) == len(posts)
    assert flood.posts == about(fortnight_atlas(), FLOOD).posts
    shown = atlas.posts(flood.id, limit=500).query("copies > 0")
    assert shown[["time", "place", "copies"]].to_numpy().tolist() == [
        [original.time, "Pittsburgh", 300]
    ]


def test_own_stop_words_leave_every_topic():
    atlas = themeatlas.fit(fortnight_atlas().corpus, stop_words="Flood, moon", hotspots=False)
    assert not {"flood", "moon"} & {word for topic in atlas.topics for word in topic.words}


def test_typical_posts_come_from_different_people():
    atlas = fortnight_atlas()
    assert atlas.posts(about(atlas, FLOOD).id, limit=15).author.nunique() == 15


def test_a_topic_of_few_words_is_filled_out_to_ten_but_labelled_by_its_own():
    texts = ["siren", "a siren", "the siren", *talk(30, FLOOD).text, *talk(31, ECLIPSE).text]
    atlas = fitted(pd.DataFrame({"text": texts}), places="post", topics=12)
    (siren,) = (topic for topic in atlas.topics if topic.words[0] == "siren")
    assert (siren.label, siren.posts) == ("siren", 3)
    assert len(set(siren.words)) >= 10


def test_words_that_stand_side_by_side_become_a_phrase():
    text = post_words([[1, 0, 3, 2]] * 5, 4)
    assert terms(np.array([0, 1, 2]), slice(0, 5), text) == ["w1 w0", "w2"]


def test_labels_skip_forms_of_one_word_and_never_repeat():
    offered = ["flood", "flooding", "river", "boats", "levee"]
    assert labels([offered] * 3) == [
        "flood, river, boats",
        "flood, river, boats, levee",
        "flood, river, boats (3)",
    ]


def test_a_post_is_pooled_by_its_rarest_hashtag_that_others_use_too():
    texts = ["#storm #fuel"] * 5 + ["#storm"] * 5 + ["#storm #mine", "no tag"]
    corpus = loaded(pd.DataFrame({"text": texts}))
    fuel, storm, mine, none = rarest_hashtags(corpus.tokens(), np.arange(12))[[0, 5, 10, 11]]
    assert fuel != storm == mine
    assert none == -1
