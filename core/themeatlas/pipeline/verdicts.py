"""What staff have decided about stories. The product itself decides nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from themeatlas.pipeline.stories import Story

VERDICTS = ("confirmed", "false", "dismissed")
_SAME_STORY = 0.5


@dataclass(frozen=True)
class Mark:
    """A verdict, a note or both. It is kept under the `name` that its story had at the time."""

    name: str
    verdict: str | None = None
    note: str = ""
    words: Sequence[str] = ()
    """Those of a found story, whose wording may change as posts arrive."""


def marks_for(stories: Sequence[Story], kept: Mapping[str, Mapping[str, Any]]) -> list[Mark]:
    """Each story's mark, blank if it has none. A kept mark goes to one story at most."""
    found = [
        Mark(**kept[story.name])
        if story.name in kept
        else Mark(story.name, words=story.words if story.name == story.wording else ())
        for story in stories
    ]
    free = {at: set(mark.words) for at, mark in enumerate(found) if mark.name not in kept}
    for name in sorted(kept.keys() - {story.name for story in stories}):
        words = set(kept[name]["words"])
        alike = {at: len(words & own) / len(words | own) for at, own in free.items() if own}
        if alike and alike[best := max(alike, key=alike.__getitem__)] >= _SAME_STORY:
            found[best] = Mark(**kept[name])
            del free[best]
    return found
