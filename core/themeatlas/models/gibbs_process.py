"""The script that `gibbs` runs. It imports nothing of ours, and so starts in a moment.

It prints a line for each sweep. Should its parent die, the next of those ends it.
"""

import sys
from pathlib import Path

import numpy as np
import tomotopy  # type: ignore[import-untyped]

ALPHA, BETA = 0.1, 0.01


def main(folder: Path, topics: int, seed: int, sweeps: int) -> None:
    words, rows = np.fromfile(folder / "words", np.int32).reshape(2, -1)
    model = tomotopy.LDAModel(k=topics, alpha=ALPHA, eta=BETA, seed=seed)
    model.optim_interval = 0
    for document in np.split(words, np.flatnonzero(np.diff(rows)) + 1):
        model.add_doc(list(map(str, document.tolist())))
    # With more workers than one, the same seed would not give the same topics.
    model.train(sweeps, workers=1, callback_interval=1, callback=lambda *_: print(flush=True))
    found = np.concatenate([document.topics for document in model.docs])
    found.astype(np.int32).tofile(folder / "topics")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
