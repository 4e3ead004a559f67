"""A pooled matrix becomes topics, by whichever model was chosen."""

import numpy as np
from scipy import sparse

from themeatlas.base.groups import compact
from themeatlas.base.progress import Progress, part
from themeatlas.models.algebra import Factors
from themeatlas.models.nmf import PAPER_PENALTY, nmf
from themeatlas.models.topics import Topics
from themeatlas.pooling.cells import Pooled

_SHARES = np.array([0.54, 0.32, 0.07, 0.07])
"""The shares of events, places, common talk and bots in the topics, if each can fill its own."""
_ROWS_A_TOPIC = np.array([4, 4, 2, 1])
_ENERGY_A_TOPIC = np.array([5, 30])
_MAX_AUTOMATED = 8


def find_topics(
    pooled: Pooled, model: str, weighting: str, count: int, seed: int, progress: Progress
) -> Topics:
    """Up to `count` topics. Blocks are fitted apart, or place names would crowd out events."""
    blocks = pooled.blocks
    counts = _share_out(count, blocks) if weighting == "contrast" else np.array([count])
    found = []
    for block, end in enumerate(np.cumsum(counts)):
        if counts[block] and blocks[block].nnz:
            used, matrix = without_blanks(blocks[block])
            step = part(progress, (end - counts[block]) / count, end / count)
            factors = factorize(matrix, model, weighting, int(counts[block]), seed, step)
            found.append(Topics.strongest(factors.used_topic_word, used, block))
    return Topics.joined(found)


def sampling_notes(pooled: Pooled, model: str) -> tuple[str, ...]:
    """What to tell the user if the model sees only part of the matrix."""
    if model != "gibbs":
        return ()
    from themeatlas.models.gibbs import sampled_part

    seen = min(map(sampled_part, pooled.blocks))
    note = f"The sampler saw a random {100 * seen:.2g}% of the pooled words."
    return (note,) if seen < 0.99 else ()


def _share_out(count: int, blocks: list[sparse.csr_array]) -> np.ndarray:
    """Topics for each block of contrast rows, dealt one by one to the block owed most."""
    room = np.array([block.shape[0] for block in blocks]) // _ROWS_A_TOPIC
    room[-1] = min(room[-1], _MAX_AUTOMATED)
    # Faint rows are mostly chance. What they cannot fill goes to common talk.
    energy = np.array([np.square(block.data).sum() for block in blocks[:2]])
    room[:2] = np.minimum(room[:2], 4 + energy / _ENERGY_A_TOPIC)
    counts = np.zeros(len(blocks), int)
    for _ in range(min(count, room.sum())):
        counts[np.where(counts < room, _SHARES / (2 * counts + 1), -1).argmax()] += 1
    return counts


def factorize(
    matrix: sparse.csr_array, model: str, weighting: str, topics: int, seed: int, progress: Progress
) -> Factors:
    # The other models are imported on demand: the default run does not wait for them.
    if model == "lda":
        from themeatlas.models.lda import lda

        return lda(matrix, topics, seed, progress)
    if model == "gibbs":
        from themeatlas.models.gibbs import gibbs

        return gibbs(matrix, topics, seed, progress)
    if model == "lsa":
        from themeatlas.models.lsa import lsa

        return lsa(matrix, topics, seed, progress)
    return nmf(matrix, topics, seed, progress, PAPER_PENALTY if weighting == "tfidf" else 0)


def without_blanks(matrix: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """The columns in use, and the matrix without its empty rows and columns."""
    used, columns = compact(matrix.indices)
    starts = np.unique(matrix.indptr)
    return used, sparse.csr_array((matrix.data, columns, starts), (len(starts) - 1, len(used)))
