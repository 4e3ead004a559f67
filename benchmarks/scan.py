"""The CPU time of a whole scan, beside what numpy takes just to draw its replicates.

python -m benchmarks.scan [CASE]    a folder with cells.csv and counts.csv, plain or gzipped
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.harness import cpu_seconds, print_row
from themeatlas import space_time_scan
from themeatlas.patterns.scan import ScanPlan

Case = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Positives, totals and coordinates."""


def read_case(folder: Path) -> Case:
    """From cells.csv (cell, x, y) and counts.csv (cell, period, positives, total)."""
    cells, counts = (
        np.loadtxt(next(folder.glob(f"{name}.csv*")), delimiter=",", skiprows=1, ndmin=2)
        for name in ("cells", "counts")
    )
    cell, period, *columns = counts.astype(int).T
    tables = np.zeros((2, len(cells), period.max() + 1), int)
    tables[:, cell, period] = columns
    return tables[0], tables[1], cells[np.argsort(cells[:, 0]), 1:]


def synthetic_case(cells: int, periods: int, posts: int) -> Case:
    """Cells of uneven size with 2% positives, and 3% in one cylinder."""
    rng = np.random.default_rng(0)
    coordinates = rng.uniform(0, 100, (cells, 2))
    weights = rng.lognormal(0, 1, (cells, 1)) * rng.lognormal(0, 0.2, (cells, periods))
    totals = rng.poisson(posts * weights / weights.sum())
    rates = np.full(totals.shape, 0.02)
    near = np.argsort(np.hypot(*(coordinates - coordinates[0]).T))[: max(cells // 20, 1)]
    rates[near, periods // 2 : periods // 2 + max(periods // 4, 1)] = 0.03
    return rng.binomial(totals, rates), totals, coordinates


def beside_draws(case: Case, replicates: int, repeats: int) -> tuple[float, float]:
    """The CPU seconds of our whole scan, and of numpy's draws alone."""
    space_time_scan(*synthetic_case(10, 4, 10_000), replicates=1)  # loads the kernels
    (positives, totals, _), draw = case, np.random.default_rng(0).multivariate_hypergeometric
    return (
        cpu_seconds(lambda: space_time_scan(*case, replicates=replicates), repeats),
        cpu_seconds(lambda: draw(totals.ravel(), positives.sum(), replicates), repeats),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("case", nargs="?", type=Path, help="synthetic when left out")
    parser.add_argument("--cells", type=int, default=200)
    parser.add_argument("--periods", type=int, default=12)
    parser.add_argument("--posts", type=int, default=4_700_000)
    parser.add_argument("--replicates", type=int, default=999)
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    case = (
        read_case(asked.case)
        if asked.case
        else synthetic_case(asked.cells, asked.periods, asked.posts)
    )
    _, totals, coordinates = case
    scan, draws = beside_draws(case, asked.replicates, asked.repeats)
    print_row(
        cells=len(totals),
        periods=totals.shape[1],
        cylinders=ScanPlan(totals, coordinates).cylinders,
        scan_cpu_s=scan,
        numpy_draws_cpu_s=draws,
        ratio=scan / draws,
    )


if __name__ == "__main__":
    main()
