"""LDA by Gibbs sampling, in a process of its own."""

import subprocess

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from themeatlas import Cancelled
from themeatlas.base.progress import silent
from themeatlas.models import gibbs
from themeatlas.models.fitting import sampling_notes
from themeatlas.pooling.cells import Pooled

RNG = np.random.default_rng(0)
TOPIC_WORD, ROW_TOPIC = RNG.dirichlet(np.full(80, 0.1), 4), RNG.dirichlet(np.full(4, 0.1), 200)
COUNTS = sparse.csr_array(RNG.multinomial(100, ROW_TOPIC @ TOPIC_WORD).astype(np.float32))


def test_planted_topics_are_recovered_and_the_seed_decides_the_result():
    found, same, other = (gibbs.gibbs(COUNTS, 4, seed, silent) for seed in (0, 0, 2**32 - 1))
    chances = found.topic_word / found.topic_word.sum(axis=1, keepdims=True)
    apart = np.abs(TOPIC_WORD[:, None] - chances).sum(axis=2) / 2
    true, own = linear_sum_assignment(apart)
    assert apart[true, own].max() < 0.06
    assert np.abs(found.row_topic[:, own] / 100 - ROW_TOPIC).mean() < 0.03
    assert (found.topic_word == same.topic_word).all()
    assert (found.topic_word != other.topic_word).any()


def test_cancelling_ends_the_process(monkeypatch):
    started, start = [], subprocess.Popen

    def remembered(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[0]

    def cancel(doing, fraction):
        raise Cancelled

    monkeypatch.setattr(subprocess, "Popen", remembered)
    monkeypatch.setattr(gibbs, "SWEEPS", 10**6)
    with pytest.raises(Cancelled):
        gibbs.gibbs(COUNTS, 4, 0, cancel)
    assert started[0].returncode


def test_too_many_words_are_sampled_without_emptying_the_rows_and_a_note_says_so(monkeypatch):
    assert (gibbs.word_counts(COUNTS, 0) != COUNTS).nnz == 0
    assert sampling_notes(Pooled.of(COUNTS), "gibbs") == ()
    monkeypatch.setattr(gibbs, "MAX_WORDS", 5_000)
    lengths = gibbs.word_counts(COUNTS, 0).sum(axis=1)
    assert lengths.sum() == pytest.approx(5_000, rel=0.2)
    assert lengths[lengths > 0].mean() == pytest.approx(50, rel=0.1)
    assert "25%" in sampling_notes(Pooled.of(COUNTS), "gibbs")[0]
