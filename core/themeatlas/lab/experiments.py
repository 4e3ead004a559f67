"""Simulated posts go through the product's own pooling and models."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy import sparse

from themeatlas.base.groups import compact
from themeatlas.base.progress import Progress, shared, silent
from themeatlas.lab.scoring import Score
from themeatlas.lab.simulation import COMMON, Talk, positions, post_cells, post_words
from themeatlas.models.fitting import factorize
from themeatlas.pooling.counts import sum_weights

# What the sliders offer.
GRIDS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, None)
COMMON_POSTS = (100, 200, 500, 1_000, 2_000, 5_000, 10_000)
LOCAL_POSTS = (20, 50, 100, 150, 300, 500, 1_000, 2_000)
TOPIC_COUNTS = tuple(range(2, 11))
RADII = tuple(hundredths / 100 for hundredths in range(2, 31))


@dataclass(frozen=True)
class Experiment:
    """The defaults are the paper's first experiment."""

    grid: int | None = 4
    """Cells a side. `None` leaves every post on its own."""
    common_posts: int = Talk.common_posts
    local_posts: int = Talk.local_posts
    radii: tuple[float, ...] = (0.2, 0.12, 0.08, 0.05)
    topics: int = 5
    model: str = "nmf"
    seed: int = 0

    @property
    def talk(self) -> Talk:
        return Talk(self.common_posts, self.local_posts, self.seed)

    @property
    def points(self) -> np.ndarray:
        return positions(self.talk, self.radii)

    def with_radius(self, local: int, radius: float) -> "Experiment":
        return replace(self, radii=(*self.radii[:local], radius, *self.radii[local + 1 :]))


PRESETS = {
    "Pooling works": Experiment(),
    "More topics": Experiment(topics=10),
    "Fewer posts": Experiment(common_posts=1_000, local_posts=150),
    "Too fine a grid": Experiment(grid=64, common_posts=1_000, local_posts=150),
}
"""The paper's four experiments, in its order."""


@dataclass(frozen=True)
class Footprint:
    """How one local topic lies on the grid."""

    posts_a_cell: float
    """Its posts, over the cells that hold any."""
    share: float
    """Its part of all the posts in those cells."""


def pooled(experiment: Experiment, progress: Progress = silent) -> Score:
    """What the model finds on the experiment's grid."""
    if not experiment.grid:  # then where posts lie makes no difference, so one fit serves
        experiment = replace(experiment, radii=Experiment.radii)
    kept = _kept(experiment)
    if not kept:
        choices = experiment.model, "counts", experiment.topics, experiment.seed
        factors = factorize(cell_word(experiment), *choices, progress)
        kept.append(Score.of(factors.used_topic_word))
    return kept[0]


def unpooled(experiment: Experiment) -> Score:
    """What it finds in single posts."""
    return pooled(replace(experiment, grid=None))


def by_grid(experiment: Experiment, progress: Progress = silent) -> dict[int | None, Score]:
    """The same posts and model on each of the `GRIDS`."""
    steps = zip(GRIDS, shared(progress, *[1] * len(GRIDS)), strict=True)
    return {grid: pooled(replace(experiment, grid=grid), step) for grid, step in steps}


def cell_word(experiment: Experiment) -> sparse.csr_array:
    """What the model is given: plain counts, with a row for each cell that holds posts."""
    text, cell = post_words(experiment.talk), _cells(experiment)
    return sum_weights(text, cell, cell.max() + 1, np.ones(len(text.vocabulary)), unit=False)


def footprint(experiment: Experiment, local: int) -> Footprint:
    cell = _cells(experiment)
    own = np.bincount(cell, experiment.talk.post_topic == len(COMMON) + local)
    return Footprint(own[own > 0].mean(), own.sum() / np.bincount(cell)[own > 0].sum())


def _cells(experiment: Experiment) -> np.ndarray:
    """Each post's number among the cells that hold any."""
    if not experiment.grid:
        return np.arange(len(experiment.points), dtype=np.int32)
    return compact(post_cells(experiment.points, experiment.grid))[1]


@lru_cache(maxsize=4096)
def _kept(experiment: Experiment) -> list[Score]:
    """Empty until a fit ends. Caching the fit itself would make its callback part of the key."""
    return []
