"""Purposes of posts, categories of topics and profiles of authors."""

from itertools import product

import numpy as np
import pytest
from builders import csv_of
from scipy.stats import entropy

from benchmarks.facets import purpose_f1
from themeatlas import AtlasError
from themeatlas.patterns.categories import TAXONOMY, categorize
from themeatlas.patterns.profiles import PROFILES, entropies, expected_entropy, profiles
from themeatlas.patterns.purposes import PURPOSES
from themeatlas.pipeline.labels import post_purposes
from themeatlas.text.terms import term_lists

SAID = {
    "We need water and food at the school": "asking",
    "Volunteers are collecting donations downtown": "offering",
    "Flood warning: move to higher ground": "warning",
    "No power, and the bridge is closed": "damage",
    "Three injured and one missing": "affected",
    "Our thoughts and prayers are with you": "sympathy",
    "in need of a holiday": "other",
}


def named(corpus, seeds=None):
    return [PURPOSES[at] for at in post_purposes(corpus, seeds).purpose]


def test_seeds_alone_sort_a_small_file(load):
    assert named(load(csv_of(text=list(SAID)))) == list(SAID.values())


def test_words_that_go_with_the_seeds_claim_a_post_that_has_none(load):
    seeded = [f"outage as substation feeder trips in zone{n}" for n in range(40)]
    chatter = [f"lovely pasta with friends at table{n}" for n in range(200)]
    found = named(load(csv_of(text=[*seeded, *chatter, "substation feeder trips"])))
    assert found == ["damage"] * 40 + ["other"] * 200 + ["damage"]


def test_the_users_seeds_replace_the_built_in_ones(load):
    corpus = load(csv_of(text=["tarvitsemme apua", "we need water"]))
    assert named(corpus, {"asking": ["apua"]}) == ["asking", "other"]
    assert named(corpus, dict.fromkeys(PURPOSES[:-1], ())) == ["other", "other"]
    with pytest.raises(AtlasError, match="asking, offering"):
        named(corpus, {"begging": ["apua"]})


def test_purposes_match_crisislex_on_crises_that_were_held_out(real_data, tmp_path):
    assert purpose_f1(real_data, tmp_path)["held_out"] >= 0.5


def test_a_topic_takes_the_category_that_holds_most_of_its_weight():
    words = [["subway", "rain", "late"], ["no power", "dark"], ["knitting", "wool", "rain"]]
    weights = [[5, 3, 2], [3, 1], [9, 8, 1]]
    assert categorize(words, weights, term_lists(TAXONOMY)) == ["transport", "utilities", None]
    assert categorize(words, weights, term_lists(TAXONOMY, {"crafts": ["knit*"]}))[2] == "crafts"


@pytest.mark.parametrize("posts", [0, 1, 2, 5])
def test_expected_entropy_is_the_mean_over_every_way_that_posts_can_fall(posts):
    shares = np.array([0.6, 0.3, 0.1, 0.0])
    ways = [list(way) for way in product(range(3), repeat=posts) if way]
    mean = sum(shares[way].prod() * entropy(np.bincount(way), base=2) for way in ways)
    assert expected_entropy(shares, posts) == pytest.approx(mean)


@pytest.mark.parametrize("posts", [5, 40, 1_000])
def test_breadth_does_not_depend_on_how_much_a_generalist_writes(posts):
    topic = np.random.default_rng(0).integers(30, size=200 * posts)
    spread = entropies(np.repeat(np.arange(200), posts), topic, 200)
    assert spread["breadth"].mean() == pytest.approx(1, abs=0.02)


def test_authors_are_told_apart():
    topics = [[3] * 19 + [1], list(range(10)) * 8, [2] * 20, [0, 1], []]
    author = np.repeat(np.arange(5), list(map(len, topics)))
    spread = entropies(author, np.concatenate(topics).astype(int), 5)
    found = [PROFILES[at] for at in profiles(spread, np.arange(5) == 2)]
    assert found == ["specialist", "generalist", "automated", "few", "few"]
    assert spread["main_topic"].tolist() == [3, 0, 2, 0, -1]
    assert spread["entropy"][1] == pytest.approx(np.log2(10))
