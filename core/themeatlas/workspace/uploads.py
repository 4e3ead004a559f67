"""Files that arrive through the browser."""

from collections.abc import Iterable
from pathlib import Path

import xxhash

from themeatlas.base import cache
from themeatlas.base.errors import explained
from themeatlas.base.source import Source
from themeatlas.workspace.copies import safe_name
from themeatlas.workspace.desk import Desk


def open_uploads(desk: Desk, uploads: Iterable[tuple[str, bytes | memoryview]]) -> None:
    """Open these names and contents as one source. The order of picking them does not matter."""
    try:
        paths = [keep_upload(*upload) for upload in sorted(uploads, key=lambda each: each[0])]
    except OSError as error:
        desk.job.trouble = explained(error)
        return
    if paths:
        desk.open(Source(paths[0], more=tuple(paths[1:])))


def keep_upload(name: str, content: bytes | memoryview) -> Path:
    """Write a file into the cache, under as much of its name as any file system allows."""
    safe = safe_name(name)
    key = cache.digest(xxhash.xxh3_128_hexdigest(content), safe)
    return cache.entry("upload", key, lambda folder: (folder / safe).write_bytes(content)) / safe
