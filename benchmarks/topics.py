"""From a file to topics: the command line against the pandas + scikit-learn script.

python -m benchmarks.topics 4700000 [--seeds 1 2 3]
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.harness import HERE, THEMEATLAS, Run, planted_corpus, print_row, run, scratch

OPTIONS = ["--places", "kmeans:200", "--period", "1d", "--topics", "100", "--no-hotspots", "--json"]
FINDABLE_POSTS = 50


def ours(path: Path) -> Run:
    with scratch():
        return run(THEMEATLAS, "topics", path, *OPTIONS)


def matches(planted: dict, topics: list[dict]) -> list[dict]:
    """The baseline's rule: seven of a topic's first ten words are the planted topic's."""
    return [topic for topic in topics if len({*planted["words"]} & {*topic["words"][:10]}) >= 7]


def baseline(path: Path) -> Run:
    return run(sys.executable, HERE / "baseline.py", path, "--truth", _truth(path))


def recovered(path: Path, found: Run, least_posts: int = 0) -> int:
    topics = json.loads(found.output)["topics"]
    return sum(bool(matches(each, topics)) for each in _planted(path, least_posts))


def _truth(path: Path) -> Path:
    return path.with_suffix(".truth.json")


def _planted(path: Path, least_posts: int) -> list[dict]:
    planted = json.loads(_truth(path).read_text())["topics"]
    return [each for each in planted if each["posts"] >= least_posts]


def compare(path: Path) -> None:
    found, theirs = ours(path), baseline(path)
    findable = len(_planted(path, FINDABLE_POSTS))
    print_row(
        corpus=path.stem,
        ours_s=found.seconds,
        baseline_s=theirs.seconds,
        ratio=theirs.seconds / found.seconds,
        ours_mb=found.peak_mb,
        baseline_mb=theirs.peak_mb,
        recovered=recovered(path, found),
        of_findable=f"{recovered(path, found, FINDABLE_POSTS)}/{findable}",
        baseline_recovered=json.loads(theirs.output)["recovered"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("posts", type=int)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    args = parser.parse_args()
    with scratch() as folder:
        ours(planted_corpus(folder, 50_000, 0))  # compiles the kernels
        for seed in args.seeds:
            compare(planted_corpus(folder, args.posts, seed))


if __name__ == "__main__":
    main()
