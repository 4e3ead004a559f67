"""How good the topics are, and how other models and no pooling compare."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from themeatlas.base.progress import Progress, part, silent
from themeatlas.base.settings import MODELS, Settings
from themeatlas.models.matching import counterparts, likeness
from themeatlas.patterns.evidence import TESTED_WORDS, Holders
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.fitting import fit_scope
from themeatlas.pipeline.results import Topic
from themeatlas.pipeline.testing import tested

SEEDS = 4
UNPOOLED = "NMF, not pooled"
_SAMPLE = 500_000


def quality(atlas: Atlas, progress: Progress = silent) -> pd.DataFrame:
    """By topic id: `coherence` (-1 to 1), `distinctness` and `stability` (0 to 1).

    Coherence is the mean NPMI of a topic's first ten words over posts. Distinctness is one less
    its cosine with the nearest other topic. Stability is the part of other seeds that find it too.
    """
    topics = [topic for topic in atlas.notable if topic.group != "own"]
    cosines = likeness(topics, topics) - np.eye(len(topics))
    recurs = np.zeros(len(topics))
    for run in range(SEEDS):
        settings = replace(atlas.settings, seed=(atlas.settings.seed + 1 + run) % 2**32)
        other = fit_scope(atlas.scope, settings, part(progress, run / SEEDS, (run + 1) / SEEDS))
        recurs += [match is not None for match in counterparts(topics, other.topics)]
    scores = {
        "coherence": coherence(atlas, topics),
        "distinctness": 1 - cosines.max(axis=1, initial=0),
    }
    return pd.DataFrame(
        scores | {"stability": recurs / SEEDS}, pd.Index([t.id for t in topics], name="topic")
    )


def rivals(atlas: Atlas, progress: Progress = silent) -> dict[str, Atlas]:
    """The quick models and the atlas's own on the same cells, and NMF on single posts.

    All are under the paper's hotspot test.
    """
    base = replace(atlas.settings, weighting=atlas.asked.weighting)
    models = (*MODELS, base.model)
    runs: dict[str, Settings] = {model.upper(): replace(base, model=model) for model in models}
    runs[UNPOOLED] = replace(base, model="nmf", places="post", weighting="auto")
    fits = {}
    for done, (name, settings) in enumerate(runs.items()):
        step = part(progress, done / len(runs), (done + 1) / len(runs))
        fit = fit_scope(atlas.scope, settings, part(step, 0, 0.4))
        # Deviations compare only when they are measured on the same places and periods.
        tally = replace(fit.tally, place=atlas.fitted.place, period=atlas.fitted.period)
        fit = replace(fit, places=atlas.places, periods=atlas.periods, fitted=tally, tally=tally)
        fits[name] = tested(fit, "paper", part(step, 0.4, 1))
    return fits


def matched(atlas: Atlas, others: dict[str, Atlas]) -> pd.DataFrame:
    """By topic id: the label of the same topic in each other fit, or "" if that lacks it."""
    topics = atlas.notable
    table = {
        name: [
            "" if at is None else other.topics[at].label
            for at in counterparts(topics, other.topics)
        ]
        for name, other in others.items()
    }
    return pd.DataFrame(table, pd.Index([topic.id for topic in topics], name="topic"))


def coherence(atlas: Atlas, topics: Sequence[Topic]) -> list[float]:
    words = [atlas.text.numbers(topic.words[:TESTED_WORDS]) for topic in topics]
    rows = np.arange(0, len(atlas.text), len(atlas.text) // _SAMPLE + 1)
    holders = Holders(atlas.text, rows, np.unique(np.concatenate([np.empty(0, int), *words])))
    scores = []
    for own in words:
        lists = [holders.of(word) for word in own[:, None]]
        starts = np.cumsum([0, *map(len, lists)])
        used = sparse.csr_array(
            (np.ones(starts[-1]), np.concatenate(lists), starts), (len(own), len(rows))
        )
        joint = (used @ used.T).toarray() / (len(rows) + 1)
        pairs, alone = np.triu_indices(len(own), 1), np.diag(joint).clip(1e-12)
        # Two rare words that never meet say nothing, where plain NPMI would count them as opposed.
        chance = np.outer(alone, alone)[pairs]
        both = np.maximum(joint[pairs], np.minimum(chance, 0.5 / (len(rows) + 1)))
        npmi = np.log(both / chance) / -np.log(both)
        scores.append(float(npmi.mean()) if len(npmi) else 0.0)
    return scores
