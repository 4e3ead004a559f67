"""A small corpus that is treated as a huge one: many files, partitions and spans."""

import numpy as np
import pandas as pd
from planted import fortnight

from themeatlas.base import mapped, shuffle, spans
from themeatlas.ingest import archives, readers
from themeatlas.rumors import diversity
from themeatlas.text import vocabulary

SETTINGS = {"places": "grid:4", "period": "1d", "topics": 8}


def shrink(patch):
    """Make everything that bounds memory tiny."""
    patch.setattr(spans, "SPAN", 1500)
    patch.setattr(shuffle, "_HELD", 1)
    patch.setattr(mapped, "LARGE", 4096)
    patch.setattr(mapped, "RESIDENT", 0)
    patch.setattr(mapped, "_SLIGHT", 0)
    patch.setattr(archives, "_CROWDING_BYTES", 0)
    patch.setattr(readers, "PARTITION_BYTES", 2**16)
    patch.setattr(vocabulary, "_PENDING", 500)
    patch.setattr(diversity, "_TASK", 1024)


def scatter(folder):
    """Four overlapping files, in which authors, copies and cut-off reposts turn up anywhere."""
    posts = fortnight()
    posts.loc[::20, "text"] += " and so on and on, until it is cut"
    copies = posts.sample(200, random_state=0).assign(author="copier")
    reposts = posts[::20].assign(author="")
    reposts["text"] = "RT @ann: " + reposts["text"].str[:-3]
    posts = pd.concat([posts, copies, reposts]).sample(frac=1, random_state=2)
    for number, rows in enumerate(np.array_split(np.arange(len(posts)), 4)):
        overlapping = posts[max(rows[0] - 50, 0) : rows[-1] + 1]
        overlapping.to_csv(folder / f"{number}.csv", index=False)
    return folder
