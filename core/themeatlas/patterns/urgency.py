"""How strongly a single post signals that a life is in danger."""

from pathlib import Path

import numpy as np

from themeatlas.patterns.lexicon import Lexicon
from themeatlas.text.terms import Terms

SIGNS = Path(__file__).with_suffix(".toml")
WEIGHTS = {"grave": 3.0, "danger": 2.0, "plea": 1.5, "scene": 1.0, "people": 0.5, "doubt": -2.0}
_HOURS = 3 * 3600
LISTED = 2.5
"""What a sign of danger must reach with its support. A plea with no danger is only a request."""


def urgency(lexicon: Lexicon, signs: Terms) -> tuple[np.ndarray, np.ndarray]:
    """The posts to list, and their scores. Signs of different kinds add up to most."""
    posts, counts = lexicon.count({name: signs[name] for name in WEIGHTS})
    # A list's second term counts half and its third a quarter, so length alone wins little.
    score = (2 - 2 ** (1 - counts)) @ np.array(list(WEIGHTS.values()), np.float32)
    grave, danger, *_ = counts.T > 0
    # Doubt only lowers a grave report: people in danger do write "lol", and do pray.
    listed = grave | ((score >= LISTED) & danger)
    return posts[listed], score[listed]


def company(time: np.ndarray, dated: np.ndarray) -> np.ndarray:
    """Up to two more points for a report made within hours of many others.

    Figures of speech come evenly through the weeks, and real emergencies come together.
    """
    known = np.sort(time[dated])
    others = known.searchsorted(time[dated] + _HOURS, "right") - known.searchsorted(
        time[dated] - _HOURS
    )
    points = np.full(len(time), 2.0)  # no report sinks for want of a time
    points[dated] = np.minimum(np.log2(others) / 1.5, 2)
    return points
