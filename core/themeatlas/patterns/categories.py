"""The category of a topic, such as weather or transport, from its strongest words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from themeatlas.patterns.lexicon import Lexicon
from themeatlas.text.terms import Terms
from themeatlas.text.tokens import tokenize

TAXONOMY = Path(__file__).with_suffix(".toml")
WORDS = 15
_ENOUGH = 0.15
"""The part of the weight of a topic's first words that a category must hold."""


def categorize(
    words: Sequence[Sequence[str]], weights: Sequence[Sequence[float]], taxonomy: Terms
) -> list[str | None]:
    """For each topic, the category that holds most of its weight, if any holds enough."""
    owner = np.repeat(np.arange(len(words)), [len(each[:WORDS]) for each in words])
    weight = np.abs([weight for each in weights for weight in each[:WORDS]])
    flat = pa.array([word for each in words for word in each[:WORDS]], pa.string())
    known, counts = Lexicon.of([tokenize(flat)]).count(taxonomy)
    held = np.zeros((len(words), len(taxonomy)))
    np.add.at(held, owner[known], (counts > 0) * weight[known, None])
    enough = held.max(axis=1) > _ENOUGH * np.bincount(owner, weight, len(words))
    names = list(taxonomy)
    return [
        names[best] if ok else None for best, ok in zip(held.argmax(axis=1), enough, strict=True)
    ]
