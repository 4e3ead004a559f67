"""How well the score of a story tells rumors from the rest, and how soon the curves are ready.

python -m benchmarks.claims                                       a million posts in 72 hours
python -m benchmarks.claims FILE STORY LABEL NOT_RUMOR [--least N]  on labelled stories
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import themeatlas
from benchmarks.harness import THEMEATLAS, planted_corpus, print_row, run, scratch
from benchmarks.make_corpus import DAYS
from themeatlas.base.partitions import NO_TIME
from themeatlas.rumors.signals import signals

EARLY_POSTS = 100


def with_interval(rumor: np.ndarray, score: np.ndarray) -> str:
    """The AUC, and its 95% interval over 1,000 resamples of the stories."""
    draws = np.random.default_rng(0).integers(len(rumor), size=(1_000, len(rumor)))
    low, high = np.quantile([roc_auc_score(rumor[at], score[at]) for at in draws], [0.025, 0.975])
    return f"{roc_auc_score(rumor, score):.3f}({low:.2f}-{high:.2f})"


def judge(name: str, posts: pd.DataFrame, rumor: pd.Series, folder: Path) -> None:
    """`posts` has no labels, and `rumor` has one for each story that is judged."""
    posts.to_csv(path := folder / f"{name}.csv", index=False)
    stories = themeatlas.claims(themeatlas.load(path, story="story")).stories
    found = pd.DataFrame(map(vars, stories)).set_index("name").loc[rumor.index]
    truth, each = rumor.to_numpy(), signals(found)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    refit = cross_val_predict(LogisticRegression(), each, truth, cv=folds, method="predict_proba")
    print_row(
        posts=name,
        stories=len(truth),
        rumors=truth.sum(),
        score=with_interval(truth, found["score"].to_numpy()),
        weights_refitted_in_five_folds=with_interval(truth, refit[:, 1]),
    )
    print_row(posts=name, **{signal: roc_auc_score(truth, each[signal]) for signal in each})


def accuracy(asked: argparse.Namespace, folder: Path) -> None:
    """Stories get new names at random, and every column but text, time and author is dropped."""
    corpus = themeatlas.load(asked.file, story=asked.story)
    posts = corpus.table(np.arange(len(corpus)), [asked.story, asked.label])
    codes, names = pd.factorize(posts.pop(asked.story))
    posts["story"] = [
        f"s{code}" for code in np.random.default_rng(0).permutation(len(names))[codes]
    ]
    labels = (posts.pop(asked.label) != asked.not_rumor).groupby(posts["story"])
    rumor = (labels.mean() > 0.5)[labels.size() >= asked.least]
    judge("all", posts, rumor, folder)
    dated = posts[corpus.marks.time != NO_TIME].sort_values("time", kind="stable")
    judge(f"first_{EARLY_POSTS}", dated.groupby("story").head(EARLY_POSTS), rumor, folder)


def speed(posts: int, folder: Path) -> None:
    """The whole command, from the file to every window's subtopics and the ranked stories."""
    table = pd.read_csv(path := planted_corpus(folder, posts, 0), parse_dates=["created_at"])
    start = table["created_at"].min().floor("D")
    table["created_at"] = (start + (table["created_at"] - start) * 3 / DAYS).dt.floor("s")
    table.to_csv(path, index=False)
    table[:2_000].to_csv(folder / "warm.csv", index=False)
    run(THEMEATLAS, "rumors", folder / "warm.csv")  # compiles the kernels
    done = run(THEMEATLAS, "rumors", path, "--window", "30m", "--json")
    windows = len(json.loads(done.output)["baseline"])
    print_row(posts=posts, windows=windows, seconds=done.seconds, peak_mb=done.peak_mb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("file", "story", "label", "not_rumor"):
        parser.add_argument(name, nargs="?")
    parser.add_argument("--least", type=int, default=1, help="posts in a story that is judged")
    parser.add_argument("--posts", type=int, default=1_000_000)
    asked = parser.parse_args()
    with scratch() as folder:
        if asked.file:
            accuracy(asked, folder)
        else:
            speed(asked.posts, folder)


if __name__ == "__main__":
    main()
