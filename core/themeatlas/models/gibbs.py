"""Latent Dirichlet allocation by collapsed Gibbs sampling, with tomotopy.

tomotopy holds Python's global lock while it samples, which would stall every page of every user.
So it runs as a process of its own, which cancelling simply ends.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse

from themeatlas.base.cache import home
from themeatlas.base.errors import AtlasError
from themeatlas.base.progress import Progress
from themeatlas.models.algebra import Factors

MAX_WORDS = 1_000_000
SWEEPS = 100

_USES_AN_ENTRY = 4
"""Weights that are not counts are scaled until the mean entry is this many uses of its word."""
_SHORTEST_ROW = 50
"""Rows are thinned no further than this mean length. Past that, whole rows are left out."""


def gibbs(matrix: sparse.csr_array, topics: int, seed: int, progress: Progress) -> Factors:
    """The counts of the last sweep. Each row is a document; one left out has no counts."""
    counts = word_counts(matrix, seed)
    words = np.repeat(counts.indices, counts.data)
    rows = np.repeat(np.arange(matrix.shape[0]), counts.sum(axis=1))
    topic = _sample(words, rows, topics, seed, progress)

    def table(*where: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        return sparse.coo_array((np.ones(len(topic), np.float32), where), shape).toarray()

    return Factors(
        table(rows, topic, shape=(matrix.shape[0], topics)),
        table(topic, words, shape=(topics, matrix.shape[1])),
    )


def sampled_part(matrix: sparse.csr_array) -> float:
    """The part of the matrix's words that the sampler is given."""
    return min(MAX_WORDS / max(_uses(matrix).sum(), 1), 1)


def word_counts(matrix: sparse.csr_array, seed: int) -> sparse.csr_array:
    """Whole numbers in proportion to the weights, rounded at random: `MAX_WORDS` or so at most."""
    rng, uses, part = np.random.default_rng(seed), _uses(matrix), sampled_part(matrix)
    thinned = np.clip(_SHORTEST_ROW * matrix.shape[0] / uses.sum(), part, 1)
    kept = np.repeat(rng.random(matrix.shape[0]) < part / thinned, np.diff(matrix.indptr))
    counts = (uses * thinned * kept + rng.random(len(uses))).astype(np.int64)
    return sparse.csr_array((counts, matrix.indices, matrix.indptr), matrix.shape, copy=True)


def _uses(matrix: sparse.csr_array) -> np.ndarray:
    weights = matrix.data.astype(float)
    return weights * max(_USES_AN_ENTRY / weights.mean(), 1) if (weights % 1).any() else weights


def _sample(
    words: np.ndarray, rows: np.ndarray, topics: int, seed: int, progress: Progress
) -> np.ndarray:
    """The topic of each word."""
    script = Path(__file__).with_name("gibbs_process.py")
    with tempfile.TemporaryDirectory(dir=home()) as scratch:
        folder = Path(scratch)
        # Bare bytes, because `np.load` parses Python, which is not safe among threads.
        np.array([words, rows], np.int32).tofile(folder / "words")
        command = [sys.executable, "-P", *map(str, (script, folder, topics, seed, SWEEPS))]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                for done, _ in enumerate(process.stdout or ()):
                    progress("Sampling topics", done / SWEEPS)
            except BaseException:
                process.kill()
                raise
        if process.returncode:
            raise AtlasError("The Gibbs sampler stopped. Try fewer topics, or another model.")
        return np.fromfile(folder / "topics", np.int32)
