"""How long a user waits: the default run, a refit, and a click.

python -m benchmarks.dashboard [FILE] [--posts 470000]
"""

import argparse
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

from streamlit.testing.v1 import AppTest

from benchmarks.harness import THEMEATLAS, planted_corpus, print_row, run, scratch, timed
from benchmarks.session import opened
from themeatlas.pipeline.query import Query
from themeatlas.workspace.desk import Desk

REFITS = ("grid:8", "grid:16", "grid:64", "kmeans:50", "kmeans:200")
VIEWS = {
    "topics.py": ("topics_view", ["one"]),
    "snapshots.py": ("snapshots_view", ["one", "series", "topics", "times"]),
    "life_cycles.py": ("cycles_view", ["places", "first"]),
}
"""The views that show a chosen topic."""


def wait_for(desk: Desk) -> tuple[float, float]:
    """Seconds until new topics are on show, and until their evidence is."""
    start, before = perf_counter(), desk.atlas
    while desk.atlas is before and desk.job.running:
        sleep(0.005)
    shown = perf_counter() - start
    desk.job.wait()
    assert not desk.job.trouble, desk.job.trouble
    return shown, perf_counter() - start


def clicks(app: AppTest, desk: Desk) -> None:
    """Each run is a whole page, for a topic or a period that has not been shown before."""

    def repaint(**choices: object) -> float:
        desk.choices.update(choices)
        seconds, _ = timed(app.run)
        assert not app.exception
        return seconds

    assert desk.atlas
    topics, periods = [topic.id for topic in desk.atlas.notable], len(desk.atlas.periods)
    for page, (name, views) in VIEWS.items():
        app.switch_page(page)
        for view in views:
            first = repaint(**{name: view})
            seconds = [repaint(topic=topic) for topic in topics[::-1][:: len(topics) // 8 + 1]]
            if (page, view) == ("snapshots.py", "one"):
                slider = f"period-{desk.choices['topic']}"
                seconds += [repaint(**{slider: at}) for at in range(0, periods, periods // 8 + 1)]
            print_row(
                page=page, view=view, first_s=first, median_s=median(seconds), worst_s=max(seconds)
            )
    desk.choices.update(topics_view="all", cycles_view="all")
    for page in ("overview.py", "topics.py", "life_cycles.py", "data.py"):
        app.switch_page(page)
        print_row(page=page, first_s=repaint(), again_s=repaint())


def searches(app: AppTest, desk: Desk) -> None:
    """The Posts page, once its index is built. A search that is slow shows a bar meanwhile."""

    def repaint(**choices: object) -> tuple[float, float]:
        desk.choices.update(choices)
        start, (seconds, _) = perf_counter(), timed(app.run)
        while app.get("progress"):
            for job in list(desk.studies.values()):
                job.wait()
            seconds = max(seconds, timed(app.run)[0])
        assert not app.exception
        return seconds, perf_counter() - start

    assert desk.atlas
    topic, place = desk.atlas.notable[0], desk.atlas.places.names[0]
    clicks: dict[str, dict] = {
        "opening": {},
        "topic": {"query": Query(topic=[topic.id])},
        "place": {"query": Query(place=[place])},
        "word": {"query": Query(topic.words[0])},
        "everything": {"query": Query()},
        "order": {"search_order": "earliest"},
        "cloud": {"search_picture": "tfidf"},
        "authors": {"search_view": "authors"},
    }
    app.switch_page("posts.py")
    for name, choices in clicks.items():
        page, answer = repaint(**choices)
        print_row(page="posts.py", click=name, page_s=page, answer_s=answer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, nargs="?", help="default: planted posts")
    parser.add_argument("--posts", type=int, default=470_000)
    args = parser.parse_args()
    with scratch() as folder:
        path = args.file or planted_corpus(folder, args.posts, seed=1)
        for _ in range(2):  # the first compiles the kernels
            with scratch():
                default = run(THEMEATLAS, "topics", path)
        print_row(command="themeatlas topics", seconds=default.seconds, peak_mb=default.peak_mb)

        app, desk = opened(path)
        clicks(app, desk)
        searches(app, desk)
        for places in REFITS:
            desk.refit(places=places)
            topics, evidence = wait_for(desk)
            print_row(refit=places, topics_s=topics, with_evidence_s=evidence)


if __name__ == "__main__":
    main()
