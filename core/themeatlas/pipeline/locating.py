"""Where posts were made, when their coordinates are missing or say too little."""

import pyarrow as pa

from themeatlas.base import cache
from themeatlas.base.partitions import OWN
from themeatlas.geo.mentions import Mentions, find_places
from themeatlas.pipeline.corpus import Corpus


def mentioned_places(corpus: Corpus) -> Mentions:
    """Every place that the posts name. Offsets count in the text as the file has it."""

    def find() -> Mentions:
        column = OWN + corpus.roles["text"]
        texts = [part.read(column)[0].combine_chunks() for part in corpus.imported.partitions]
        return find_places(pa.chunked_array(texts), corpus.extent)

    return cache.cached("mentions", cache.digest(corpus.imported.digest), Mentions, find)
