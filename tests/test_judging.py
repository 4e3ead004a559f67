"""Coherence, distinctness, stability, and the same topic in other fits."""

from dataclasses import replace

import numpy as np
import pytest
from planted import ECLIPSE, FLOOD, about, fortnight, fortnight_atlas

from themeatlas.models.matching import counterparts, likeness
from themeatlas.pipeline import judging
from themeatlas.pipeline.edits import Wording


@pytest.fixture(scope="module")
def quality():
    return judging.quality(fortnight_atlas())


def test_a_planted_topic_is_distinct_stable_and_more_coherent_than_filler(quality):
    atlas = fortnight_atlas()
    flood = quality.loc[about(atlas, FLOOD).id]
    filler = quality.loc[[topic.id for topic in atlas.topics if topic.kind == "common"]]
    assert flood.stability == 1
    assert flood.distinctness > 0.8
    assert flood.coherence > filler.coherence.max()


def test_coherence_is_the_mean_npmi_of_pairs_of_words():
    atlas, posts = fortnight_atlas(), fortnight().text
    uses = {word: posts.str.contains(word) for word in FLOOD}
    pairs = [(uses[a], uses[b]) for a in FLOOD for b in FLOOD if a < b]
    npmi = [
        np.log((a & b).mean() / a.mean() / b.mean()) / -np.log((a & b).mean()) for a, b in pairs
    ]
    found = judging.coherence(atlas, [replace(atlas.topics[0], words=FLOOD)])
    assert found == pytest.approx([np.mean(npmi)], abs=1e-3)


def test_rival_fits_are_measured_on_the_same_cells_and_matched_by_words():
    atlas = fortnight_atlas()
    rivals = judging.rivals(atlas)
    assert list(rivals) == ["NMF", "LDA", "LSA", judging.UNPOOLED]
    assert all(rival.places is atlas.places for rival in rivals.values())
    labels = judging.matched(atlas, rivals).loc[about(atlas, ECLIPSE).id]
    for name in ("NMF", "LDA", "LSA"):
        assert labels[name] == about(rivals[name], ECLIPSE).label


def test_likeness_is_the_cosine_of_word_weights():
    one, other = Wording("", ["a", "b"], [3, 4]), Wording("", ["c", "b"], [5, 12])
    assert likeness([one], [one, other])[0] == pytest.approx([1, 48 / 65])


def test_topics_are_matched_one_to_one_and_best_first():
    exact, near, far = (Wording("", list(words), [1, 1, 1]) for words in ("abc", "abd", "xyz"))
    assert counterparts([near, exact, far], [exact]) == [None, 0, None]
    assert counterparts([exact], []) == [None]
