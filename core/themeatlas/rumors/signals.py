"""What makes a story worth checking, and how far it has come."""

import numpy as np
import pandas as pd

from themeatlas.base.partitions import NO_TIME
from themeatlas.rumors.stream import Stance, Stream

WEIGHTS = {
    "doubt": 1.0,
    "hearsay": 1.0,
    "voices": 0.4,
    "burst": 0.4,
    "copying": 0.3,
    "routine": -3.0,
}

_USUAL_DOUBT, _PRIOR_VOICES = 0.005, 20
"""A story's doubt is counted as if this many more voices had doubted at the usual rate."""
_FIRST_DOUBT = 0.6
_FULL_DOUBT, _FULL_VOICES, _FULL_BURST = 0.1, 60, 20
"""Beyond these a signal adds no more: the widest stories are seldom the doubtful ones."""
_MIDDLE = 3.4
"""The weighted sum of signals that scores 50."""
_CORRECTED, _QUESTIONED = 0.1, 0.02
_FADING_SECONDS = 6 * 3600


def measure(
    stream: Stream, posts: pd.DataFrame, windows: pd.DataFrame, power: float
) -> pd.DataFrame:
    """A row of counts for each story.

    `posts` has each story's `row`s in order, with their `stance`; `windows` has its `posts` and
    `subtopics` by window. A window of n posts usually has n ** `power` subtopics.
    """
    row, stance = posts["row"].to_numpy(), posts["stance"]
    posts = posts.assign(voice=stream.voice[row], routine=stream.routine[row])
    people = posts[~stream.automated[row]]
    stories = posts.groupby("story")

    def voices(chosen: pd.Series) -> pd.Series:
        return people[chosen[people.index]].groupby("story")["voice"].nunique()

    claims = stance == Stance.CLAIM
    sums = windows.assign(usual=windows["posts"] ** power).groupby("story").sum()
    counts = {
        "posts": stories.size(),
        "voices": people.groupby("story")["voice"].nunique(),
        "claiming": voices(claims),
        "questioning": voices(stance == Stance.QUESTION),
        "denying": voices(stance == Stance.DENIAL),
        "doubting": voices(stance.isin([Stance.QUESTION, Stance.DENIAL])),
    }
    shares = {
        "hearsay": pd.Series(stream.hearsay[row])[claims].groupby(posts["story"]).mean(),
        "routine": stories["routine"].mean(),
        "copying": (1 - sums["subtopics"] / sums["usual"]).clip(lower=0),
        "burst": _burst(stream, posts[claims & (stream.time[row] != NO_TIME)]),
    }
    return pd.DataFrame(counts | shares).fillna(0).astype(dict.fromkeys(counts, int))


def signals(counts: pd.DataFrame) -> pd.DataFrame:
    """Each story's signals, on the scales that `WEIGHTS` are for."""
    prior = _PRIOR_VOICES * _USUAL_DOUBT
    # A lone cue is as likely a turn of phrase ("fake tan"), so the first voice counts little.
    doubting = (counts["doubting"] - _FIRST_DOUBT).clip(lower=0)
    doubt = (doubting + prior) / (counts["voices"] + _PRIOR_VOICES)
    return counts.assign(
        hearsay=counts["hearsay"] * counts["claiming"] / (counts["claiming"] + _PRIOR_VOICES),
        doubt=np.log1p(doubt.clip(upper=_FULL_DOUBT) / _USUAL_DOUBT),
        voices=np.log(counts["claiming"].clip(1, _FULL_VOICES)),
        burst=np.log(counts["burst"].clip(1, _FULL_BURST)) / np.log(_FULL_BURST),
    )[list(WEIGHTS)]


def score(counts: pd.DataFrame) -> pd.Series:
    """From 0 to 100: higher, check sooner. It is no chance that the claim is false."""
    return 100 / (1 + np.exp(_MIDDLE - signals(counts) @ pd.Series(WEIGHTS)))


def stage(time: np.ndarray, stance: np.ndarray, now: int) -> str:
    """Where a story stands at `now`, from its dated posts in order.

    It has faded when its last stretch, a quarter of its life or six hours, has less than a
    twentieth of the posts of its busiest. Otherwise the doubt in its later half tells.
    """
    if len(time):
        stretch = max(np.ptp(np.quantile(time, [0.05, 0.95])) / 4, _FADING_SECONDS)
        busiest = (np.searchsorted(time, time + stretch) - np.arange(len(time))).max()
        if 20 * np.count_nonzero(time > now - stretch) < busiest:
            return "faded"
    shares = np.bincount(stance[len(stance) // 2 :], minlength=len(Stance)) / (len(stance) / 2)
    if shares[Stance.DENIAL] >= _CORRECTED and np.count_nonzero(stance == Stance.DENIAL) > 1:
        return "being corrected"
    doubt = shares[Stance.QUESTION] + shares[Stance.DENIAL]
    return "questioned" if doubt >= _QUESTIONED else "spreading"


def _burst(stream: Stream, claims: pd.DataFrame) -> pd.Series:
    """How many times faster than posts at large the middle half of each story's copies came.

    The half is taken in whole windows, so that a few close posts cannot make a great burst.
    """
    rows = claims.groupby("story")["row"]
    early, late = rows.quantile(0.25, "lower"), rows.quantile(0.75, "higher")
    first = np.searchsorted(stream.window, stream.window[early])
    last = np.searchsorted(stream.window, stream.window[late], "right")
    return pd.Series(np.count_nonzero(stream.time != NO_TIME) / 2 / (last - first), early.index)
