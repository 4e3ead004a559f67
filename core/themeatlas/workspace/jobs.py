"""Long work on a thread of its own, where no click or refresh can interrupt it."""

import logging
import re
import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

from themeatlas.base.errors import EXPECTED, Cancelled, explained
from themeatlas.base.progress import Countdown, Progress

_STOPPING_SECONDS = 60
_FLAGS = re.compile(r" \(--[^)]*\)")
"""The part of a message that is for the terminal."""
_log = logging.getLogger(__name__)
_cancelled: WeakSet["Job"] = WeakSet()
_cancelled_lock = threading.Lock()


class Job:
    """Runs `work` at once. When it has ended, it has a `result`, or `trouble` says why not."""

    def __init__(self, work: Callable[[Progress], object], inputs: Any = None) -> None:
        self.inputs = inputs
        """What the result is for, so that it is known when to start again."""
        self.doing, self.fraction, self.trouble = "Starting", 0.0, ""
        self.countdown = Countdown()
        self.cancelled = False
        self.result: Any = None
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive() and not self.cancelled

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def cancel(self) -> None:
        """The work stops when it next reports progress."""
        self.cancelled = True
        with _cancelled_lock:
            _cancelled.add(self)

    def _report(self, doing: str, fraction: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.doing, self.fraction = doing, min(max(fraction, self.fraction), 1.0)
        self.countdown.note(self.fraction)

    def _run(self, work: Callable[[Progress], object]) -> None:
        try:
            self.result = work(self._report)
        except Cancelled:
            pass
        except EXPECTED as error:
            self.trouble = _FLAGS.sub("", explained(error))
        except Exception:
            _log.exception("A job failed")
            self.trouble = "Theme Atlas met a fault of its own. The terminal shows the details."


def wait_for_cancelled() -> None:
    """A cancelled job may write to the cache until it next reports progress."""
    with _cancelled_lock:
        stopping = list(_cancelled)
    for job in stopping:
        job.wait(_STOPPING_SECONDS)
