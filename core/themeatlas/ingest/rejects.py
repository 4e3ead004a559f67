"""The rows that were left out, kept with their reasons for the user to look through."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from themeatlas.base.cache import whole_file
from themeatlas.base.partitions import OWN, Partition
from themeatlas.ingest.chunks import Chunk, distinct
from themeatlas.ingest.report import LEFT_OUT

MAX_REJECTS = 100_000
"""The most that are handed out."""
_FOLDER = "left-out"


def rejects_of(chunk: Chunk, flaws: dict[str, np.ndarray]) -> pa.Table | None:
    """Each row's number and reason, and its cells or else the row as it was written."""
    cells = [OWN + name for name in chunk.table.column_names]
    parts = [
        chunk.table.filter(flawed)
        .rename_columns(cells)
        .add_column(0, "Row", pa.array(chunk.rows[flawed]))
        .add_column(1, "Reason", pa.repeat(LEFT_OUT[kind], flawed.sum()))
        for kind, flawed in flaws.items()
        if flawed.any()
    ]
    if chunk.aside:
        rows, kinds, written = zip(*chunk.aside, strict=True)
        reasons = [LEFT_OUT[kind] for kind in kinds]
        parts.append(pa.table({"Row": rows, "Reason": reasons, "As written": written}))
    if not parts:
        return None
    return pa.concat_tables(parts, promote_options="default").sort_by("Row")[:MAX_REJECTS]


def keep_rejects(rejects: pa.Table, file: str, name: str, folder: Path) -> None:
    """Store those of one partition beside it. Names are numbers that sort in reading order.

    `file` is blank for a lone file, whose import serves the same bytes under any name.
    """
    (folder / _FOLDER).mkdir(exist_ok=True)
    if file:
        rejects = rejects.add_column(0, "File", pa.repeat(file, len(rejects)))
    with whole_file(folder / _FOLDER / f"{name}.parquet") as draft:
        pq.write_table(rejects, draft)


def rejected_rows(partitions: Sequence[Partition]) -> pd.DataFrame:
    """The rows left out of the import that made these partitions, in the order of reading."""
    parts = [pa.table({})]
    for path in sorted((partitions[0].path.parent / _FOLDER).glob("[0-9]*.parquet")):
        if sum(map(len, parts)) < MAX_REJECTS:
            parts.append(pq.read_table(path))
    table = pa.concat_tables(parts, promote_options="default")[:MAX_REJECTS]
    names = distinct([name.removeprefix(OWN) for name in table.column_names])
    return table.rename_columns(names).to_pandas()
