"""What sort of talk each topic is. Events come first; the rest is kept, labelled, below them."""

import numpy as np
import pyarrow.compute as pc

from themeatlas.base.spans import histogram
from themeatlas.models.topics import Topics
from themeatlas.patterns.highlights import CLEAR, prominence
from themeatlas.patterns.tally import Tally
from themeatlas.pooling.contrast import COMMON, STANDING
from themeatlas.pooling.periods import Periods
from themeatlas.text.matrix import PostWords
from themeatlas.text.repetition import MIN_POSTS, repetition

GROUPS = ("event", "routine", "local", "everyday", "automated")

CALENDAR = (
    r"^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|weekend|january|february|march|april|may"
    r"|june|july|august|(?:septem|octo|novem|decem)ber|\d\d?(?:st|nd|rd|th|am|pm))$"
)
_STRONG = 100.0
"""The change that lifts common talk to an event. Assignment alone lends such talk some."""
_SAMPLE = 500
_SHARED_WORDS, _SHARED_PART, _SHARED_IN_A_FORM = 5, 0.5, 6.5
_FEW_VOICES = 10


def ranking(
    tally: Tally, topics: Topics, text: PostWords, periods: Periods
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The topics that have posts, by group and then most notable first, and their groups."""
    found = prominence(tally, len(topics))
    change, standing, weight = found.change, found.standing, found.weight
    common = topics.block == COMMON
    against = np.where(topics.block == STANDING, standing, standing / 10)
    changing = change > np.maximum(against, np.where(common, _STRONG, CLEAR))
    routine = _name_dates(topics, text) | _recur(tally, periods, len(topics))
    conditions = {
        "automated": topics.automated | _are_templated(tally, text, len(topics)),
        "routine": changing & routine,
        "event": changing,
        "local": standing > np.where(common, _STRONG, CLEAR),
    }
    numbers = list(map(GROUPS.index, conditions))
    group = np.select(list(conditions.values()), numbers, GROUPS.index("everyday"))
    posts = histogram(tally.topic, len(topics))[:-1]
    score = np.choose(group, [weight, weight, standing, posts, posts])
    order = np.lexsort((-posts, -score, group))
    order = order[posts[order] > 0] if posts.any() else order
    return order, tuple(GROUPS[each] for each in group[order])


def _name_dates(topics: Topics, text: PostWords) -> np.ndarray:
    """Whether a topic's first word, or most of its weight, is the names of days and months."""
    words = text.vocabulary.take(topics.words.ravel())
    dated = np.array(pc.match_substring_regex(words, CALENDAR)).reshape(topics.words.shape)
    energy = topics.weights**2
    return dated[:, 0] | ((energy * dated).sum(axis=1) > 0.55 * energy.sum(axis=1))


def _recur(tally: Tally, periods: Periods, topics: int) -> np.ndarray:
    """Whether a topic peaks at the same time nearly every day, or every week, and much alike."""
    recurs = np.zeros(topics, bool)
    counts, everyone = (
        tally.counts(*by).loc[lambda rows: rows["period"] >= 0]
        for by in (("topic", "period"), ("period",))
    )
    for cycle in periods.cycles:
        shares = np.full((topics + 1, -(-len(periods) // cycle) * cycle), np.nan)
        shares[:, everyone["period"]] = 0
        size = everyone.set_index("period")["people"][counts["period"]].to_numpy()
        shares[counts["topic"], counts["period"]] = counts["people"] / size
        by_phase = np.ma.masked_invalid(shares[:topics].reshape(topics, -1, cycle))
        usual = np.ma.median(by_phase, axis=1).filled(0)
        # What returns every day is routine even if it varies. A weekly match is still an event.
        alike = 0.35 if cycle * periods.seconds <= 86_400 else 0.6
        peak, highest = usual.max(axis=1), by_phase.max(axis=(1, 2)).filled(0)
        recurs |= (peak > 3 * np.median(usual, axis=1)) & (peak > alike * highest)
    return recurs


def _are_templated(tally: Tally, text: PostWords, topics: int) -> np.ndarray:
    """Whether a topic is a few busy voices, or its posts share most of their words."""
    samples = [tally.entries(topic) for topic in range(topics)]
    samples = [entries[:: len(entries) // _SAMPLE + 1] for entries in samples]
    sizes = np.array(list(map(len, samples)))
    shared, part = repetition(text, tally.row[np.concatenate(samples)], np.cumsum([0, *sizes]))
    voices = np.array([len(np.unique(tally.voice[entries])) for entries in samples])
    busy = (sizes >= MIN_POSTS) & (voices < _FEW_VOICES) & (sizes > 4 * voices)
    # In a file of a few accounts' posts, those accounts are not a nuisance.
    busy &= tally.counts()["people"].sum() > 5 * _FEW_VOICES
    return busy | (shared >= np.where(part >= _SHARED_PART, _SHARED_WORDS, _SHARED_IN_A_FORM))
