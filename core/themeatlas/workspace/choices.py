"""What the pages have picked, such as a topic or a period, and how much of it outlasts a change."""

from typing import Any

from themeatlas.workspace.showing import Shown

Choices = dict[str, Any]

_LASTING = "view", "measure", "lab"
"""Choices whose names end so mean the same in every fit."""
_PLACED = "spot", "place", "period"
"""Those whose names start so hold numbers that each fit gives anew."""


def for_any_fit(choices: Choices) -> Choices:
    # A copy, here and below, as a page may be picking on another thread.
    return {name: pick for name, pick in choices.copy().items() if name.endswith(_LASTING)}


def for_same_topics(choices: Choices, last: Shown, shown: Shown) -> Choices:
    """Those that still hold when `shown` continues the `last`."""
    if last.fit.settled is not shown.fit.settled:
        return {name: pick for name, pick in choices.copy().items() if not name.startswith(_PLACED)}
    if last.setup.filter != shown.setup.filter:  # the spot may lie outside the new one
        return {name: pick for name, pick in choices.copy().items() if name != "spot"}
    return choices
