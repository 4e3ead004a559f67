"""How strongly a single post signals that a life is in danger."""

from pathlib import Path

import numpy as np
import pandas as pd

from themeatlas.patterns.lexicon import Lexicon
from themeatlas.text.terms import Terms

SIGNS = Path(__file__).with_suffix(".toml")
WEIGHTS = {"grave": 3.0, "danger": 2.0, "plea": 1.5, "scene": 1.0, "people": 0.5, "doubt": -2.0}
LISTS = (*WEIGHTS, "negation")
LISTED = 2.5
"""What a sign of danger must reach with its support. A plea with no danger is only a request."""
_NEGATABLE = ("grave", "danger", "doubt")
"""The other lists count even when negated: "there is not help" and "no hay agua" calm no one."""
_NEAR_SECONDS = 3 * 3600


def urgency(lexicon: Lexicon, signs: Terms) -> tuple[np.ndarray, np.ndarray]:
    """The posts to list, and their scores. Signs of different kinds add up to most."""
    posts = np.unique(lexicon.find([*signs["grave"], *signs["danger"]])[0])
    alarming, counts = lexicon.take(posts), pd.DataFrame(0.0, range(len(posts)), list(WEIGHTS))
    others = [name for name in WEIGHTS if name not in _NEGATABLE]
    for names, negations in (_NEGATABLE, signs["negation"]), (others, ()):
        rows, found = alarming.count({name: signs[name] for name in names}, negations)
        counts.loc[rows, list(names)] = found
    # A list's second term counts half and its third a quarter, so length alone wins little.
    score = (2 - 2 ** (1 - counts)) @ pd.Series(WEIGHTS)
    # Doubt only lowers a grave report: people in danger do write "lol", and do pray.
    listed = (counts["grave"] > 0) | ((counts["danger"] > 0) & (score >= LISTED))
    return posts[listed], score[listed].to_numpy()


def company(time: np.ndarray, dated: np.ndarray) -> np.ndarray:
    """Up to two more points for a report made within hours of many others.

    Figures of speech come evenly through the weeks, and real emergencies come together.
    """
    known, own = np.sort(time[dated]), time[dated]
    near = known.searchsorted(own + _NEAR_SECONDS, "right") - known.searchsorted(
        own - _NEAR_SECONDS
    )
    points = np.full(len(time), 2.0)  # no report sinks for want of a time
    points[dated] = np.minimum(np.log2(near) / 1.5, 2)
    return points
