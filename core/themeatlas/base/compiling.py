"""Whether kernels are being compiled. Each is, once after installing, and is then kept on disk."""

from time import monotonic

from numba.core import event

_LULL_SECONDS = 2
"""Between one kernel and the next."""


class _Compilations(event.Listener):
    running = 0
    ended = -float("inf")

    def on_start(self, event: event.Event) -> None:
        self.running += 1

    def on_end(self, event: event.Event) -> None:
        self.running, self.ended = self.running - 1, monotonic()


_compilations = _Compilations()
event.register("numba:compile", _compilations)


def is_compiling() -> bool:
    return _compilations.running > 0 or monotonic() < _compilations.ended + _LULL_SECONDS
