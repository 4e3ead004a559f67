"""A file's own columns as categories."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.executor import parallel_map
from themeatlas.base.partitions import OWN
from themeatlas.ingest.importer import Imported
from themeatlas.ingest.roles import column_named
from themeatlas.pooling.places import NOWHERE


def categories(imported: Imported, column: str) -> tuple[list[str], np.ndarray]:
    """A column's values, the commonest first, and each post's position among them."""
    name = OWN + column_named(column, imported.columns)
    parts = parallel_map(
        lambda part: (
            pc.utf8_trim_whitespace(part.read(name)[0]).combine_chunks().dictionary_encode()
        ),
        imported.partitions,
    )
    spelled = pa.chunked_array(list(parts)).unify_dictionaries().combine_chunks()
    spelling = spelled.indices.to_numpy()
    commonest = np.argsort(-np.bincount(spelling), kind="stable")
    names = spelled.dictionary.take(commonest).to_pandas()
    value, _ = pd.factorize(names.str.lower().where(names != ""))
    values = names[(value != NOWHERE) & ~pd.Index(value).duplicated()].tolist()
    return values, value[np.argsort(commonest)].astype(np.int32)[spelling]
