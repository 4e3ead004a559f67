"""Claims to check: finding them, telling doubt from repetition, and ranking them."""

import json
from dataclasses import asdict
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from builders import csv_of
from typer.testing import CliRunner

import themeatlas
from themeatlas.base.progress import silent
from themeatlas.base.windowing import Windowing
from themeatlas.cli import app
from themeatlas.figures import claim_printouts, claims, diversity
from themeatlas.patterns.lexicon import Lexicon
from themeatlas.pipeline import signs
from themeatlas.pipeline.verdicts import Mark, marks_for
from themeatlas.rumors import linking, signals
from themeatlas.rumors.cues import CUES, read_cues
from themeatlas.rumors.stream import Stance
from themeatlas.text.terms import term_lists
from themeatlas.text.tokens import tokenize
from themeatlas.workspace.launch import SAMPLE

CLAIM = "The harbour bridge collapsed under a tanker convoy"
HOUR = 3600


@pytest.fixture(scope="module")
def sample():
    return themeatlas.claims(SAMPLE)


@pytest.fixture(scope="module")
def rumors():
    return json.loads(SAMPLE.with_name("truth.json").read_text())["rumors"]


def chatter(posts=300):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("bdfgklmnprstvz"), 6)) for _ in range(900)]
    return [" ".join(rng.choice(words, 7)) for _ in range(posts)]


def posts_with(*said, **columns):
    """Chatter, with these posts in its middle. Each has its own author, five minutes on."""
    text = [*chatter()[:150], *said, *chatter()[150:]]
    time = [datetime(2024, 5, 1) + timedelta(minutes=5 * row) for row in range(len(text))]
    usual = {"text": text, "time": time, "author": [f"user{row}" for row in range(len(text))]}
    return csv_of(**{name: cells for name, cells in (usual | columns).items() if cells})


@pytest.mark.parametrize(
    ("text", "stance"),
    [
        ("Sharks in the mall!", Stance.CLAIM),
        ("That shark is FAKE", Stance.DENIAL),
        ("this is not fake, I saw it", Stance.CLAIM),
        ("not fake? It is a hoax", Stance.DENIAL),
        ("Is this fake?", Stance.QUESTION),
        ("Is it true? No, a hoax.", Stance.DENIAL),
        ("shark in the mall. Source?", Stance.QUESTION),
        ("the source of the river", Stance.CLAIM),
        ("That isn’t true", Stance.DENIAL),
        ("¿Será verdad lo del tiburón", Stance.QUESTION),
        ("それはデマです", Stance.DENIAL),
        ("デマではありません", Stance.CLAIM),
        ("这是真的吗", Stance.QUESTION),
        ("别再造谣了", Stance.DENIAL),
    ],
)
def test_cues_tell_questions_and_denials_from_claims(text, stance):
    texts = pa.array(["calm", text])
    found = read_cues(Lexicon.of([tokenize(texts)]), texts.take, term_lists(CUES))
    assert found[:, 0].tolist() == [Stance.CLAIM, stance]


def test_the_samples_rumors_lead_with_their_first_posts_and_corrections(sample, rumors):
    listed = claim_printouts.as_json(sample)["stories"]
    assert [story.pressing for story in sample.stories[:3]] == [True, True, False]
    for rumor in rumors:
        (story,) = (story for story in listed[:2] if story["name"] == rumor["claim"])
        assert story["first_post"] == rumor["first_post"]
        assert story["first_denial"] == rumor["correction"]
        assert story["questioning"] >= rumor["questions"] / 2


def test_the_samples_rumors_spread_as_copies_and_are_corrected_in_many_words(sample, rumors):
    for rumor in rumors:
        (windows,) = (story.windows for story in sample.stories if story.name == rumor["claim"])
        hours = (windows["start"] - pd.Timestamp(rumor["correction"])) / pd.Timedelta(hours=1)
        before, after = (
            windows[side][["posts", "subtopics"]].sum() for side in (hours < 0, hours >= 1)
        )
        assert before["subtopics"] / before["posts"] < 0.15
        assert after["subtopics"] / after["posts"] > 0.3


def test_bots_stay_out_of_the_samples_first_twenty(sample):
    assert max(story.routine for story in sample.stories[:20]) < 0.5


def test_denials_that_quote_or_negate_a_claim_are_not_counted_as_copies(load):
    replies = [
        f"Is this true: {CLAIM}",
        f"“{CLAIM}” is a hoax",
        "The harbour bridge has not collapsed",
    ]
    found = themeatlas.claims(load(posts_with(*[CLAIM] * 8, *replies, CLAIM, f"RT @a: {CLAIM}")))
    (story,) = found.stories
    assert (story.name, story.claiming, story.questioning, story.denying) == (CLAIM, 10, 1, 2)
    assert len(story.after_denial) == 2
    assert found.posts(story, "denial")["text"].tolist() == replies[1:]
    assert found.variants(story)["size"].tolist() == [10]


def test_doubt_outranks_more_copies(load):
    joke = "Penguins love jazz saxophone lessons every winter"
    doubts = [f"harbour bridge collapsed? fake news {n}" for n in range(3)]
    found = themeatlas.claims(load(posts_with(*[joke] * 40, *[CLAIM] * 10, *doubts)))
    assert [story.name for story in found.stories] == [CLAIM, joke]


def test_one_account_repeating_itself_is_no_story(load):
    authors = [f"user{0 if 150 <= row < 170 else row}" for row in range(320)]
    found = themeatlas.claims(load(posts_with(*[CLAIM] * 20, author=authors)))
    assert found.stories == ()
    assert "does not show that all is well" in claim_printouts.as_text(found)


def test_own_cues_replace_the_built_in_ones(load):
    corpus = load(posts_with(*[CLAIM] * 6, f"{CLAIM} - codswallop", f"{CLAIM} - fake"))
    found = themeatlas.claims(corpus, cues={"denial": ["codswallop"]})
    assert found.posts(found.stories[0], "denial")["text"].tolist() == [f"{CLAIM} - codswallop"]


def test_posts_with_no_time_still_make_a_story(load):
    found = themeatlas.claims(load(posts_with(*[CLAIM] * 6, f"{CLAIM} - fake", time=None)))
    (story,) = found.stories
    assert (story.claiming, story.denying, len(story.windows)) == (6, 1, 0)
    assert claim_printouts.as_json(found)["stories"][0]["first_post"] is None
    assert claims.correction(found, story) == ""
    assert len(found.close_up(story).windows) == 0


def test_a_claim_with_no_time_among_dated_posts_raises_an_alert_with_no_start(load):
    said = [*[CLAIM] * 30, *(f"harbour bridge collapsed? fake news {n}" for n in range(6))]
    time = ["2024-05-01 10:00"] * 150 + [""] * len(said) + ["2024-05-01 11:00"] * 150
    (alert,) = signs.claims(load(posts_with(*said, time=time)), 0, Windowing(), {}, silent)
    assert (alert.what, alert.since) == (CLAIM, 0)


def test_an_unknown_stance_is_refused_with_those_that_exist(sample):
    for ask in sample.posts, sample.variants:
        with pytest.raises(themeatlas.AtlasError, match="claim, question, denial, other"):
            ask(sample.stories[0], "doubt")


def test_each_keyword_is_a_story_and_an_absent_one_is_reported(load):
    found = themeatlas.claims(load(posts_with(*[CLAIM] * 6)), ["bridge", "zebra"], window="1d")
    (story,) = found.stories
    assert story.name == "bridge"
    assert story.windows[["posts", "subtopics"]].to_numpy().tolist() == [[6, 1]]
    assert found.notes == ["No post holds “zebra”."]
    assert themeatlas.claims(load(posts_with()), "zebra").stories == ()


def test_a_bare_repost_is_a_copy_of_its_storys_first_post(load, tmp_path):
    text, story = [CLAIM, "", "", "so fake", "Lovely sunset over the marina", ""], "aaaabb"
    load(csv_of(text=text, thread=story, time=[f"2024-05-01 10:0{row}" for row in range(6)]))
    arguments = ["rumors", str(tmp_path / "posts.csv"), "--story-column", "thread", "--json"]
    stories = json.loads(CliRunner().invoke(app, arguments).stdout)["stories"]
    start = "2024-05-01T10:00:00+00:00"
    assert [(story["name"], story["windows"]) for story in stories] == [
        ("a", [{"start": start, "posts": 4, "subtopics": 2}]),
        ("b", [{"start": start, "posts": 2, "subtopics": 1}]),
    ]


def test_words_used_once_keep_like_posts_apart(load):
    own = iter(chatter(4))
    texts = [f"bridge closed {next(own)}" for _ in range(4)] + [" ".join(chatter()[9:12])] * 2
    corpus = load(csv_of(text=texts, time=["2024-05-01 10:00"] * 6))
    assert themeatlas.claims(corpus, "bridge").stories[0].windows["subtopics"].tolist() == [4]


@pytest.mark.parametrize(
    ("doubt", "now", "stage"),
    [
        ([], 10, "spreading"),
        ([Stance.QUESTION] * 2, 10, "questioned"),
        ([Stance.DENIAL] * 10, 10, "being corrected"),
        ([Stance.DENIAL] * 10, 30, "faded"),
    ],
)
def test_stages(doubt, now, stage):
    stance = np.array([Stance.CLAIM] * (60 - len(doubt)) + doubt)
    assert signals.stage(np.linspace(0, 10 * HOUR, 60), stance, now * HOUR) == stage


def test_holders_between_rows_equal_a_plain_count():
    rng = np.random.default_rng(0)
    holds = rng.random((8, 50)) < 0.3
    starts, rows = np.cumsum([0, *holds.sum(axis=1)]), np.nonzero(holds)[1]
    words, (first, last) = rng.integers(8, size=30), np.sort(rng.integers(51, size=(2, 30)), axis=0)
    twin = [holds[word, a:b].sum() for word, a, b in zip(words, first, last, strict=True)]
    assert linking._count_between(rows, starts, words, first, last).tolist() == twin


def test_a_seed_joins_the_first_leader_that_it_is_like_so_chains_do_not_form():
    chain = [[0, 1, 2, 3], [1, 2, 3, 4], [2, 3, 4, 5], [3, 4, 5, 6], [4, 5, 6, 7]]
    graph = linking.similarity_graph(np.ravel(chain), np.arange(0, 21, 4), linking._LINK, False)
    assert linking._leaders(*graph).tolist() == [0, 0, 0, 3, 3]


def test_a_mark_follows_its_story_when_the_wording_changes(sample):
    first, second = sample.stories[:2]
    mark = Mark("an earlier wording", "false", "asked the office", second.words[:8])
    marks = marks_for(sample.stories, {mark.name: asdict(mark)})
    assert marks[:2] == [Mark(first.name, words=first.words), mark]
    assert sum(bool(each.verdict) for each in marks) == 1


def test_a_windows_subtopics_come_largest_first_with_a_typical_post(sample):
    story = sample.stories[0]
    curve = sample.curve(story)
    busiest = curve.windows["posts"].idxmax()
    table = curve.subtopics(busiest)
    assert len(table) == curve.windows.loc[busiest, "subtopics"]
    assert table["size"].is_monotonic_decreasing
    assert story.words[0] in table["text"].iloc[0].lower()


def test_slopes_are_not_compared_across_very_different_volumes(sample):
    curves = [sample.baseline, sample.keyword_curve("dam"), sample.keyword_curve("shelter")]
    busiest = [curve.windows["posts"].max() for curve in curves]
    assert busiest[0] < 10 * busiest[1] and busiest[0] > 10 * busiest[2]
    assert "“All posts” has r" in diversity.growth(curves, 1)
    assert "“All posts” is too different in volume" in diversity.growth(curves, 2)


def test_a_claims_text_stays_text(load):
    markup = f"<img src=x> {CLAIM}"
    found = themeatlas.claims(load(posts_with(*[markup] * 6)))
    story = found.stories[0]
    curves, moments = [found.baseline, found.curve(story)], {"2024-05-01T13:00:00+00:00": markup}
    chart = diversity.over_time(curves, moments, 300)
    shown = (
        claims.card(story, Mark(""), "people"),
        chart.data[2].name,
        chart.layout.annotations[0].text,
    )
    assert all("&lt;img" in each and "<img" not in each for each in shown)


@pytest.mark.parametrize(
    ("name", "words"), [("japan_2011", ("コスモ", "薬品")), ("fake_images", ("shark",))]
)
def test_known_rumors_are_in_the_first_ten(real_data, name, words):
    stories = themeatlas.claims(real_data / f"{name}.csv.gz").stories[:10]
    assert any(all(word in story.name for word in words) for story in stories)
