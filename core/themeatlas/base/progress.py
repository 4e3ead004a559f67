"""One callback carries progress out of long loops, and cancelling into them."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from time import monotonic

from themeatlas.base.compiling import is_compiling

Progress = Callable[[str, float], None]
"""Takes what is being done and the fraction finished. Raises `Cancelled` to stop the work."""

_MOMENT, _ENOUGH_SECONDS, _ENOUGH_DONE = 0.5, 3, 0.02
_REMIND_SECONDS = 10


def silent(doing: str, fraction: float) -> None:
    """Report to no one."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """A callback for a step that takes the whole from `start` to `end`."""
    return lambda doing, fraction: progress(doing, start + (end - start) * fraction)


def shared(progress: Progress, *weights: float) -> list[Progress]:
    """A callback for each of some steps in turn, which take about so long."""
    ends = [end / sum(weights) for end in accumulate(weights, initial=0.0)]
    return [part(progress, start, end) for start, end in pairwise(ends)]


@dataclass(frozen=True)
class Nearby:
    """A callback to hand to a task. On a cluster's worker, it reports to no one."""

    progress: Progress

    def __call__(self, doing: str, fraction: float) -> None:
        self.progress(doing, fraction)

    def __reduce__(self) -> tuple:
        return Nearby, (silent,)


@dataclass
class Countdown:
    """The time left, supposing that the rest of the work goes at the pace of what has been seen."""

    clock: Callable[[], float] = monotonic
    _first: tuple[float, float] | None = field(default=None, init=False)
    _last: tuple[float, float] = field(default=(0, 0), init=False)

    def note(self, fraction: float) -> None:
        now = self.clock()
        # Work that ends within a moment was in the cache, and says nothing of the pace.
        if not self._first or now < self._first[0] + _MOMENT:
            self._first = self._first[0] if self._first else now, fraction
        if fraction > self._last[1]:
            self._last = now, fraction

    @property
    def seconds(self) -> float | None:
        """None until there is enough to go by."""
        (start, skipped), (then, done) = self._first or self._last, self._last
        if then - start < _ENOUGH_SECONDS or done - skipped < _ENOUGH_DONE:
            return None
        left = (then - start) * (1 - done) / (done - skipped)
        return max(left - (self.clock() - then), left / 2)  # a late step is not about to end

    def __str__(self) -> str:
        """Such as "about 40 s left"; "" if that is unknown."""
        if (seconds := self.seconds) is None:
            return ""
        if seconds < 90:
            return f"about {max(5 * round(seconds / 5), 5)} s left"
        return f"about {round(seconds / 60)} min left"


def outlook(countdown: Countdown) -> str:
    """What to expect. Compiling is slow, and says nothing of the pace that will follow."""
    return "slow on first use only" if is_compiling() else str(countdown)


def to_stderr() -> Progress:
    """One line a step, and more of a long one. The first second stays quiet."""
    shown, started, countdown = dict[str, float](), monotonic(), Countdown()

    def report(doing: str, fraction: float) -> None:
        countdown.note(fraction)
        if monotonic() > shown.get(doing, started + 1):
            shown[doing] = monotonic() + _REMIND_SECONDS
            left = outlook(countdown)
            print(f"{doing} ({left})..." if left else f"{doing}...", file=sys.stderr)

    return report
