"""Labels that come from lists of terms: each post's purpose, and each topic's category."""

from functools import lru_cache

import numpy as np

from themeatlas.base import cache
from themeatlas.base.errors import choose
from themeatlas.base.progress import Progress, silent
from themeatlas.patterns.categories import TAXONOMY, categorize
from themeatlas.patterns.lexicon import Lexicon
from themeatlas.patterns.purposes import PURPOSES, SEEDS, Purposes, purposes
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.text.terms import Terms, term_lists


@lru_cache(maxsize=4)
def lexicon(corpus: Corpus) -> Lexicon:
    return Lexicon.of(corpus.tokens())


def post_purposes(
    corpus: Corpus, seeds: Terms | None = None, progress: Progress = silent
) -> Purposes:
    """`seeds` replace the built-in lists of the same name."""
    for name in seeds or ():
        choose("purpose", name, PURPOSES[:-1])
    lists = term_lists(SEEDS, seeds)
    return cache.cached(
        "purposes",
        cache.digest(corpus.imported.digest, lists),
        Purposes,
        lambda: purposes(lexicon(corpus), lists, np.sort(corpus.voices.posts), progress),
    )


def categories(atlas: Atlas, taxonomy: Terms | None = None) -> list[str | None]:
    """Each topic's category, by id. `taxonomy` adds lists, or replaces those of the same name."""
    words = tuple(topic.words for topic in atlas.topics)
    weights = [topic.weights for topic in atlas.topics]
    return atlas.fitted.derived(
        ("categories", words, repr(taxonomy or {})),
        lambda: categorize(words, weights, term_lists(TAXONOMY, taxonomy)),
    )
