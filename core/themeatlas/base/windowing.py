"""How posts are cut into windows and subtopics."""

from dataclasses import dataclass

from themeatlas.base.errors import AtlasError
from themeatlas.base.settings import parse_period


@dataclass(frozen=True)
class Windowing:
    window: str = "auto"
    """A length such as 30m, as on the command line."""
    edge_threshold: float = 0.3
    polish_threshold: float = 0.2

    def __post_init__(self) -> None:
        try:
            if self.window != "auto":
                parse_period(self.window)
        except AtlasError:
            raise AtlasError(
                f"The window cannot be '{self.window}'. Use auto, or a length such as 30m, 6h, 1d."
            ) from None
        if not (0 <= self.edge_threshold <= 1 and 0 <= self.polish_threshold <= 1):
            raise AtlasError("The edge and polish thresholds must be numbers from 0 to 1.")
