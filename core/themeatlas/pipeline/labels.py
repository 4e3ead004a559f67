"""Labels that come from lists of terms: each post's purpose, and each topic's category."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from themeatlas.base import cache
from themeatlas.base.progress import Progress, silent
from themeatlas.patterns.categories import TAXONOMY, categorize
from themeatlas.patterns.lexicon import Lexicon
from themeatlas.patterns.purposes import SEEDS, purposes
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.text.terms import Terms, term_lists


@dataclass(frozen=True)
class _Purposes:
    purpose: np.ndarray


@lru_cache(maxsize=4)
def lexicon(corpus: Corpus) -> Lexicon:
    return Lexicon.of(corpus.tokens())


def post_purposes(
    corpus: Corpus, seeds: Terms | None = None, progress: Progress = silent
) -> np.ndarray:
    """Each post's position in `PURPOSES`. `seeds` replace the built-in lists of the same name."""
    lists = term_lists(SEEDS, seeds)

    def learn() -> _Purposes:
        return _Purposes(purposes(lexicon(corpus), lists, np.sort(corpus.voices.posts), progress))

    key = cache.digest(corpus.imported.digest, lists)
    return cache.cached("purposes", key, _Purposes, learn).purpose


def categories(atlas: Atlas, taxonomy: Terms | None = None) -> list[str | None]:
    """Each topic's category, by id. `taxonomy` adds lists, or replaces those of the same name."""
    words = tuple(topic.words for topic in atlas.topics)
    weights = [topic.weights for topic in atlas.topics]
    return atlas.fitted.derived(
        ("categories", words, repr(taxonomy or {})),
        lambda: categorize(words, weights, term_lists(TAXONOMY, taxonomy)),
    )
