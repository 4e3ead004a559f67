"""One watch to a feed and to a project, whichever process it is in."""

import xxhash
from filelock import FileLock, Timeout

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError


class Locks:
    def __init__(self) -> None:
        self._held: dict[str, FileLock] = {}

    def take(self, *keys: str) -> None:
        """All of these, or none that was not held before."""
        new = [key for key in keys if key not in self._held]
        try:
            for key in new:
                name = f"watch-{xxhash.xxh3_64_hexdigest(key.encode())}.lock"
                (lock := FileLock(cache.home() / name, 0, thread_local=False)).acquire()
                self._held[key] = lock
        except Timeout:
            for key in self._held.keys() & new:
                self._held.pop(key).release()
            raise AtlasError(
                "Another Theme Atlas is already reading these sources into a project. "
                "To look at it, run: themeatlas --project NAME"
            ) from None

    def release(self) -> None:
        while self._held:
            self._held.popitem()[1].release()
