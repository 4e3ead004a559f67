"""What a search asks for."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

FACETS = ("topic", "purpose", "profile", "place", "period", "mentioned_place", "mentioned_day")


@dataclass(frozen=True, eq=False)
class Query:
    """A post must pass every part that is set. A facet takes one value, or any of several."""

    words: str = ""
    topic: Any = ()
    """Ids."""
    purpose: Any = ()
    profile: Any = ()
    place: Any = ()
    """Names."""
    period: Any = ()
    """Numbers."""
    mentioned_place: Any = ()
    mentioned_day: Any = ()
    """Dates, or their ISO 8601 spelling."""
    author: str = ""
    copies: bool = False
    """Whether reposts and copies are listed, and not just counted with their originals."""
    posts: ArrayLike | None = None
    """Only these ids, be they originals or not, and whatever the filter."""
    title: str = ""
    """What those `posts` are."""

    def __post_init__(self) -> None:
        for name in FACETS:
            object.__setattr__(self, name, _values(getattr(self, name)))
        if self.posts is not None:
            object.__setattr__(self, "posts", np.asarray(self.posts, np.int64))

    def __bool__(self) -> bool:
        return bool(self.words or self.chosen or self.author) or self.posts is not None

    @property
    def identity(self) -> tuple:
        """Equal for queries that ask for the same posts."""
        posts = None if self.posts is None else np.asarray(self.posts).tobytes()
        return self.words, self.chosen, self.author, self.copies, posts, self.title

    @property
    def chosen(self) -> dict[str, tuple]:
        """The facets that are set."""
        return {name: values for name in FACETS if (values := getattr(self, name))}


def _values(given: Any) -> tuple:
    if given is None:
        return ()
    several = given if np.iterable(given) and not isinstance(given, str) else [given]
    return tuple(value.isoformat() if isinstance(value, date) else value for value in several)
