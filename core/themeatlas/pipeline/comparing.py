"""One theme in two data sets, as Mei et al. (2006) compare Hurricanes Katrina and Rita."""

from dataclasses import replace

import numpy as np

from themeatlas.base.progress import Progress, part, silent
from themeatlas.base.settings import Filter
from themeatlas.base.source import Source
from themeatlas.models.matching import likeness
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.results import Topic

RELATED = 0.25
"""The likeness from which topics of two events count as one theme. Their names and towns differ."""


def second_atlas(
    atlas: Atlas, source: Source, keywords: str = "", progress: Progress = silent
) -> Atlas:
    """Another file, or its posts with some keywords, under the atlas's model and settings.

    Places that only make sense for the atlas's own file are chosen afresh.
    """
    corpus, asked = atlas.corpus, replace(atlas.asked, scope=Filter((keywords,)))
    if source.path != corpus.source.path:
        corpus = open_corpus(source, part(progress, 0, 0.3))
        if asked.places.startswith(("column:", "boundaries", "author")):
            asked = replace(asked, places="auto")
    second = fit_corpus(corpus, asked, part(progress, 0.3, 0.95))
    second.prepare()
    return second


def closest(topic: Topic, second: Atlas) -> dict[int, float]:
    """The second atlas's topics by id, with their likeness to this one, the most alike first."""
    cosines = likeness([topic], second.notable)[0]
    return {second.notable[at].id: float(cosines[at]) for at in np.argsort(-cosines, kind="stable")}


def overlap(atlas: Atlas, second: Atlas) -> bool:
    """Whether the two share any stretch of time."""
    edges = atlas.periods.edges, second.periods.edges
    return all(map(len, edges)) and max(e[0] for e in edges) < min(e[-1] for e in edges)
