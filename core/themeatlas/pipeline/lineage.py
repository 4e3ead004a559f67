"""As posts arrive and are fitted again, each topic keeps its name, its id and so its colour."""

from dataclasses import replace

import numpy as np

from themeatlas.base.settings import MAX_TOPICS
from themeatlas.models.matching import best_pairs, likeness
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic
from themeatlas.pipeline.resuming import SavedFit, SavedTopic, with_other_topics

NEW_SECONDS, _DAY = 6 * 3600, 86_400
_DESCENDED = 0.3
"""The cosine from which a topic is an earlier one, grown."""
_FREE = SavedTopic("", "everyday", (), ())
_OWN = SavedTopic("", "own", (), ())


def carried(fit: Atlas, earlier: SavedFit, own: int = 0) -> tuple[Atlas, SavedFit]:
    """A fit with its topics in the places of the `earlier` ones, and what to carry on next time.

    An event that the fit no longer finds is kept. Other topics that vanish free their ids for
    later fits. `own` ids are held for the topics that users follow.
    """
    now, cosines = fit.corpus.latest, likeness(earlier.topics, fit.topics)
    heirs = best_pairs(cosines * _name_holds(earlier, fit), _DESCENDED)
    slots, ranks = list(earlier.topics), {}
    for at, (old, heir) in enumerate(zip(earlier.topics, heirs, strict=True)):
        if heir is not None:
            found = fit.topics[heir]
            slots[at] = replace(old, group=found.group, words=found.words, weights=found.weights)
            ranks[at] = heir
        elif old != _OWN and (old.group != "event" or cosines[at].max() >= _DESCENDED):
            slots[at] = _FREE
    slots += [_OWN] * (own - slots.count(_OWN))
    free = [at for at, old in enumerate(earlier.topics) if old == _FREE]
    for found in fit.topics:
        at = free[0] if free else len(slots)
        if found.id not in heirs and at < 2 * MAX_TOPICS:
            # What is only a new cut of old talk is no news.
            fresh = len(cosines) and cosines[:, found.id].max() < _DESCENDED
            since = now if fresh and found.group == "event" and _is_recent(fit, found) else None
            slots[at : at + 1] = [
                SavedTopic(found.label, found.group, found.words, found.weights, since)
            ]
            ranks[at], free = found.id, free[1:]
    topics = []
    for at, slot in enumerate(slots):
        new = slot.since is not None and now - slot.since < NEW_SECONDS
        rank = 1 if new else 2 + ranks.get(at, len(fit.topics))
        topics.append(
            Topic(at, slot.label, slot.group, slot.words, slot.weights, rank=rank, new=new)
        )
    return replace(with_other_topics(fit, topics), carried=True), SavedFit(tuple(slots))


def _is_recent(fit: Atlas, topic: Topic) -> bool:
    """An event of last week is not new for having only now been found."""
    posts = fit.members(topic.id)
    return bool(len(posts) and fit.corpus.latest - np.median(fit.corpus.marks.time[posts]) < _DAY)


def _name_holds(earlier: SavedFit, fit: Atlas) -> np.ndarray:
    """Earlier x found: whether the old name has one of the leading words. Else it would mislead."""
    holds = [
        [any(word in old.label.lower() for word in found.words[:10]) for found in fit.topics]
        for old in earlier.topics
    ]
    return np.reshape(holds, (len(earlier.topics), len(fit.topics)))
