"""NMF and LDA against scikit-learn's, on the same pooled matrix.

python -m benchmarks.models [FILE] [--topics 100]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.special import digamma
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.exceptions import ConvergenceWarning

import themeatlas
from benchmarks.harness import planted_corpus, print_row, scratch, timed
from themeatlas.base.progress import silent
from themeatlas.base.settings import Cleaning, Settings
from themeatlas.models.fitting import without_blanks
from themeatlas.models.lda import PRIOR, lda
from themeatlas.models.nmf import PAPER_PENALTY, TOLERANCE, nmf
from themeatlas.pipeline.stages import Scope


def pooled(path: Path, weighting: str) -> sparse.csr_array:
    settings = Settings("kmeans:200", "1d", weighting=weighting)
    scope = Scope.of(themeatlas.load(path), settings.scope)
    cells = scope.places(settings.places, 0), scope.periods(settings.period)
    return without_blanks(scope.pooled(settings, scope.words(Cleaning()), *cells).blocks[0])[1]


def objective(matrix: sparse.csr_array, rows: np.ndarray, words: np.ndarray) -> float:
    rows, words = rows.astype(float), words.astype(float)
    error = np.square(matrix.data, dtype=float).sum() - 2 * (rows * (matrix @ words.T)).sum()
    error += ((rows.T @ rows) * (words @ words.T)).sum()
    sizes = sum(side.sum() + np.square(side).sum() / 2 for side in (rows, words))
    return error / 2 + PAPER_PENALTY / 2 * sizes


def compare_nmf(matrix: sparse.csr_array, topics: int) -> None:
    def theirs(passes: int) -> tuple[float, float]:
        cells, words = matrix.shape
        alphas = {"alpha_W": PAPER_PENALTY / words, "alpha_H": PAPER_PENALTY / cells}
        model = NMF(topics, **alphas, l1_ratio=0.5, random_state=0, max_iter=passes)
        seconds, rows = timed(lambda: model.fit_transform(matrix))
        return seconds, objective(matrix, rows, model.components_)

    def ours(tolerance: float) -> tuple[float, float]:
        seconds, found = timed(lambda: nmf(matrix, topics, 0, silent, PAPER_PENALTY, tolerance))
        return seconds, objective(matrix, found.row_topic, found.topic_word)

    nmf(matrix[:20], 2, 0, silent)  # loads the kernels
    (seconds, reached), (full, mark) = ours(TOLERANCE), theirs(200)
    print_row(
        model="NMF",
        ours_s=seconds,
        sklearn_s=full,
        ratio=full / seconds,
        objective=f"{reached / mark - 1:+.2%}",
    )
    # Each is also stopped as early as it can be while it still comes within 1% of that mark.
    ladders = map(ours, (1e-1, 1e-2, 3e-3, 1e-3, TOLERANCE)), map(theirs, (12, 25, 35, 50, 200))
    early, rival = (
        next((s for s, value in runs if value <= 1.01 * mark), np.nan) for runs in ladders
    )
    print_row(model="NMF, stopped early", ours_s=early, sklearn_s=rival, ratio=rival / early)


def compare_lda(matrix: sparse.csr_array, topics: int) -> None:
    priors = {"doc_topic_prior": PRIOR, "topic_word_prior": PRIOR}
    model = LatentDirichletAllocation(topics, **priors, random_state=0)
    full, _ = timed(lambda: model.fit(matrix))
    mark = model.perplexity(matrix)
    lda(matrix[:20], 2, 0, silent)
    seconds, found = timed(lambda: lda(matrix, topics, 0, silent))
    # scikit-learn scores both sets of topics, with its own inference and its own bound.
    model.components_ = np.ascontiguousarray(found.topic_word, model.components_.dtype)
    totals = model.components_.sum(axis=1, keepdims=True)
    model.exp_dirichlet_component_ = np.exp(digamma(model.components_) - digamma(totals))
    gap = model.perplexity(matrix) / mark - 1
    print_row(
        model="LDA", ours_s=seconds, sklearn_s=full, ratio=full / seconds, perplexity=f"{gap:+.2%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, nargs="?", help="default: 470,000 planted posts")
    parser.add_argument("--topics", type=int, default=100)
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    with scratch() as folder:
        path = args.file or planted_corpus(folder, 470_000, seed=1)
        compare_nmf(pooled(path, "tfidf"), args.topics)
        compare_lda(pooled(path, "counts"), args.topics)


if __name__ == "__main__":
    main()
