"""All six models on one file; or the `themes` and `timeplace` kernels against their rivals.

python -m benchmarks.six_models [FILE] [--topics 40] [--events FILE.json] [--seeds 3] [--published]
python -m benchmarks.six_models [FILE] --kernels

The events file is {"events": {name: [word, ...]}}.
"""

import argparse
import json
import os
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import tomotopy  # type: ignore[import-untyped]
from scipy import sparse
from scipy.optimize import linear_sum_assignment

import themeatlas
from benchmarks.harness import cpu_seconds, planted_corpus, print_row, scratch, timed
from themeatlas.base.progress import silent
from themeatlas.base.settings import ADVANCED_MODELS, MODELS, POST_MODELS
from themeatlas.models import themes, timeplace
from themeatlas.models.assignment import Posts
from themeatlas.pipeline import judging
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.chunking import chunks_of
from themeatlas.pipeline.post_models import Sample, themes_problem, timeplace_problem
from themeatlas.workspace import launch

_SHARED_WORDS, _SWEEPS, _WARM_STEPS = 3, 20, 10
DEFAULTS: list[dict] = [{"model": model} for model in MODELS + ADVANCED_MODELS]
PUBLISHED: list[dict] = [
    *({"model": model, "every_post": True} for model in POST_MODELS),
    {"model": "gibbs", "places": "post", "weighting": "counts"},
]


def events_found(atlas: Atlas, events: list[list[str]]) -> int:
    """An event is found by a topic of its own that has three of its words among its first ten."""
    hits = np.array(
        [[len({*w} & {*t.words[:10]}) >= _SHARED_WORDS for t in atlas.topics] for w in events]
    )
    return int(hits[linear_sum_assignment(hits, maximize=True)].sum())


def compare(
    path: Path, rows: list[dict], topics: int, events_file: Path | None, seeds: int
) -> None:
    events = list(json.loads(events_file.read_text())["events"].values()) if events_file else []
    for model in {row["model"] for row in rows}:  # loads the kernels
        themeatlas.fit(launch.SAMPLE, hotspots=False, model=model, topics=4)
    for settings in rows:
        runs = [score(path, events, topics=topics, seed=seed, **settings) for seed in range(seeds)]
        found, coherence, seconds, cpu = np.array(runs).T
        print_row(
            **settings,
            events=",".join(f"{count:.0f}" for count in found),
            coherence=coherence.mean(),
            seconds=np.median(seconds),
            cpu_s=np.median(cpu),
        )


def score(path: Path, events: list[list[str]], **settings: Any) -> tuple[float, ...]:
    """Events found, coherence, and seconds from the file to the topics with an empty cache."""
    with scratch():
        before = sum(os.times()[:4])
        seconds, atlas = timed(lambda: themeatlas.fit(path, hotspots=False, **settings))
        cpu = sum(os.times()[:4]) - before
        coherence = float(np.mean(judging.coherence(atlas, atlas.topics)))
        return events_found(atlas, events) if events else np.nan, coherence, seconds, cpu


def compare_kernels(path: Path, topics: int) -> None:
    """On every post of the file."""
    atlas = themeatlas.fit(path, hotspots=False, topics=topics)
    sample = Sample.of(atlas.text, np.flatnonzero(atlas.text.lengths))
    compare_em(atlas, sample, topics)
    compare_sweeps(atlas, sample, topics)


def compare_em(atlas: Atlas, sample: Sample, topics: int) -> None:
    cells = atlas.places.post_place, atlas.periods.post_period
    posts = Posts(atlas.text, *cells, np.zeros(len(atlas.text), bool))
    problem = themes_problem(posts, atlas.places, sample, topics, atlas.settings, [])
    mixture = themes.even_start(problem, _random_topics(sample, topics))
    for _ in range(_WARM_STEPS):
        themes.em_step(problem, mixture)
    step = numpy_em(problem)
    reached = step(mixture)
    themes.em_step(problem, mixture)
    gap = float(np.abs(reached.word_theme - mixture.word_theme).max())
    for clock, seconds in {"wall": lambda work: timed(work)[0], "CPU": cpu_seconds}.items():
        theirs = min(seconds(lambda: step(mixture)) for _ in range(5))
        ours = min(seconds(lambda: themes.em_step(problem, mixture)) for _ in range(5))
        figures = {"ours_s": ours, "numpy_s": theirs, "ratio": theirs / ours, "largest_gap": gap}
        print_row(kernel="themes", clock=clock, **figures)


def numpy_em(problem: themes.Problem) -> Callable[[themes.Mixture], themes.Mixture]:
    """A step of EM with no loop, in single precision, with all that can be prepared beforehand."""
    posts, size = len(problem.cell), len(problem.word_background)
    ones = np.ones(len(problem.words), np.float32)
    counts = sparse.csr_array(
        (ones, problem.words.astype(np.int32), problem.starts.copy()), (posts, size)
    )
    counts.sum_duplicates()
    post, word = counts.tocoo().coords
    members = sparse.csr_array((ones[:posts], (problem.cell, np.arange(posts))))
    noise = (problem.background * problem.word_background[word]).astype(np.float32)

    def normalised(table: np.ndarray, axis: int) -> np.ndarray:
        table += np.float32(1e-12)
        table /= table.sum(axis=axis, keepdims=True)
        return table

    def step(old: themes.Mixture) -> themes.Mixture:
        mix = (1 - problem.locality) * old.post_theme + problem.locality * old.cell_theme[
            problem.cell
        ]
        chance = noise + (1 - problem.background) * np.einsum(
            "ij,ij->i", mix[post], old.word_theme[word]
        )
        _ = counts.data @ np.log(chance)
        ratio = sparse.csr_array(
            (counts.data / chance, counts.indices, counts.indptr), counts.shape
        )
        slope = ratio @ old.word_theme
        return themes.Mixture(
            normalised(old.word_theme * (ratio.T @ mix), 0),
            normalised(old.post_theme * slope, 1),
            normalised(old.cell_theme * (members @ slope), 1),
        )

    return step


def compare_sweeps(atlas: Atlas, sample: Sample, topics: int) -> None:
    """On one thread each. Our time includes the start, and refitting the times and places."""
    cut = chunks_of(atlas.corpus, atlas.scope.posts[sample.rows], silent)
    chunks = timeplace_problem(atlas.scope, atlas.text, sample, *cut)[0]
    guess = _random_topics(sample, topics)
    timeplace.fit_timeplace(chunks, guess, 0, silent, 1)  # loads the kernels
    ours = cpu_seconds(lambda: timeplace.fit_timeplace(chunks, guess, 0, silent, _SWEEPS))
    model = tomotopy.LDAModel(k=topics, alpha=timeplace.ALPHA, eta=timeplace.BETA, seed=0)
    model.optim_interval = 0
    for first, last in pairwise(sample.starts):
        model.add_doc(list(map(str, sample.words[first:last].tolist())))
    model.train(0, workers=1)
    theirs = cpu_seconds(lambda: model.train(_SWEEPS, workers=1))
    sampled = _SWEEPS * len(sample.words)
    print_row(
        kernel="timeplace",
        ours_words_s=sampled / ours,
        tomotopy_words_s=sampled / theirs,
        ratio=theirs / ours,
    )


def _random_topics(sample: Sample, topics: int) -> np.ndarray:
    noise = np.random.default_rng(0).exponential(size=(len(sample.word_background), topics))
    return noise * sample.word_background[:, None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, nargs="?", help="default: 200,000 planted posts")
    parser.add_argument("--topics", type=int, default=40)
    parser.add_argument("--events", type=Path, help="known events, to count those found")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--published", action="store_true", help="on every single post")
    parser.add_argument("--kernels", action="store_true")
    args = parser.parse_args()
    with scratch() as folder:
        path = args.file or planted_corpus(folder, 200_000, seed=1)
        if args.kernels:
            compare_kernels(path, args.topics)
        else:
            rows = PUBLISHED if args.published else DEFAULTS
            compare(path, rows, args.topics, args.events, args.seeds)


if __name__ == "__main__":
    main()
