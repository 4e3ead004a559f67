"""Reopening a project with its results, against making it. Each is timed in a new process.

python -m benchmarks.projects 4700000 [--file posts.csv]

`reopen_s` runs from asking for the project until every topic has its hotspots, in a server that
has just started on another file. `cold_s` is the same as a process's very first work.
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.harness import planted_corpus, print_row, run, scratch, timed
from themeatlas.base.source import Source
from themeatlas.workspace import launch, projects, views
from themeatlas.workspace.desk import Desk


def finished(desk: Desk) -> Desk:
    desk.job.wait()
    assert desk.saved and not desk.untested, desk.job.trouble
    return desk


def reopen(name: str) -> Desk:
    view = views.as_left(projects.find(name).id)
    assert view
    return Desk(view)


def step(name: str, path: Path) -> None:
    if name != "cold":
        finished(Desk(Source(launch.SAMPLE)))
    seconds, desk = timed(
        lambda: finished(Desk(Source(path)) if name == "make" else reopen(path.name))
    )
    assert desk.atlas
    found = [(topic.label, topic.posts, len(topic.hotspots)) for topic in desk.atlas.topics]
    print(json.dumps([seconds, len(desk.atlas.corpus), found]))


def compare(path: Path) -> None:
    (make, posts, made), *again = (
        json.loads(run(sys.executable, "-m", __spec__.name, "--step", name, "--file", path).output)
        for name in ("make", "cold", "reopen", "reopen", "reopen")
    )
    cold, *warm = (seconds for seconds, _, _ in again)
    print_row(
        posts=posts,
        topics=len(made),
        hotspots=sum(hotspots for _, _, hotspots in made),
        make_s=make,
        reopen_s=max(warm),
        cold_s=cold,
        ratio=make / max(warm),
        same=all(found == made for _, _, found in again),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("posts", type=int, nargs="?", default=470_000)
    parser.add_argument("--file", type=Path, help="default: planted posts")
    parser.add_argument("--step", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.step:
        return step(args.step, args.file)
    with scratch() as folder:
        return compare(args.file or planted_corpus(folder, args.posts, 1))


if __name__ == "__main__":
    main()
