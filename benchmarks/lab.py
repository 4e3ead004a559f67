"""The server time of a slider move in the Grid lab, at its largest settings.

python -m benchmarks.lab [--moves 5]
"""

import argparse
from dataclasses import replace
from itertools import count
from statistics import median
from time import process_time

from streamlit.testing.v1 import AppTest

from benchmarks.harness import print_row, scratch, timed
from benchmarks.session import opened
from themeatlas.base.settings import MODELS
from themeatlas.lab import experiments
from themeatlas.lab.experiments import Experiment

LARGEST = Experiment(
    grid=128,
    common_posts=experiments.COMMON_POSTS[-1],
    local_posts=experiments.LOCAL_POSTS[-1],
    radii=(experiments.RADII[-1],) * 4,
    topics=experiments.TOPIC_COUNTS[-1],
)
STARTS = {
    "lab_grid": (replace(LARGEST, grid=4), LARGEST.grid),
    "lab_common_posts": (replace(LARGEST, common_posts=5_000), LARGEST.common_posts),
    "lab_local_posts": (replace(LARGEST, local_posts=1_000), LARGEST.local_posts),
    "lab_topics": (replace(LARGEST, topics=9), LARGEST.topics),
    "lab_radius_0": (LARGEST.with_radius(0, 0.2), LARGEST.radii[0]),
}
"""For each slider: where to start, and the value that then makes the largest settings."""


def move(app: AppTest, slider: str, model: str, seed: int) -> tuple[float, float, float]:
    """Seconds and CPU seconds until the page is drawn, and seconds more until every grid is.

    The move comes while the last settings' grids are still being tried, as a hurried one would.
    """
    start, value = STARTS[slider]
    app.session_state["experiment"] = replace(start, model=model, seed=seed)
    app.run()
    cpu = process_time()
    widget = next(each for each in app.select_slider if str(each.key).startswith(slider))
    seconds, _ = timed(widget.set_value(value).run)
    cpu = process_time() - cpu
    assert not app.exception
    return seconds, cpu, timed(app.session_state["lab_job"][1].wait)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--moves", type=int, default=5)
    moves, seeds = parser.parse_args().moves, count()  # a new seed is never in the cache
    with scratch():
        app, _ = opened()
        app.switch_page("grid_lab.py")
        for model in MODELS:
            move(app, "lab_grid", model, next(seeds))  # compiles the kernels
            for slider in STARTS:
                runs = [move(app, slider, model, next(seeds)) for _ in range(moves)]
                seconds, cpu, rest = zip(*runs, strict=True)
                print_row(
                    model=model,
                    slider=slider.removeprefix("lab_"),
                    median_s=median(seconds),
                    worst_s=max(seconds),
                    worst_cpu_s=max(cpu),
                    every_grid_s=median(rest),
                )


if __name__ == "__main__":
    main()
