"""The posts that best show what a topic is."""

import numpy as np
import pandas as pd

from themeatlas.patterns.tally import Tally
from themeatlas.text.matrix import PostWords

_CANDIDATES, _COMPARED = 8, 50
_ALIKE = 0.4
"""The Jaccard index of their words from which two posts say the same."""


def typical(tally: Tally, text: PostWords, entries: np.ndarray, limit: int) -> np.ndarray:
    """The most typical of these entries. One that repeats an earlier one's voice or words waits."""
    best = pd.Series(tally.typicality.take(entries)).nlargest(_CANDIDATES * limit).index
    fresh: list[int] = []
    repeats, voices, said = [], set(), list[set[int]]()
    for entry in entries[best].tolist():
        words = set(text.of(tally.row[entry]).tolist())
        alike = (len(words & old) > _ALIKE * len(words | old) for old in said[:_COMPARED])
        if tally.voice[entry] in voices or any(alike):
            repeats.append(entry)
        elif len(fresh) < limit:
            fresh.append(entry)
            voices.add(tally.voice[entry])
            said.append(words)
    return np.array([*fresh, *repeats][:limit], int)
