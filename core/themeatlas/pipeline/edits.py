"""What a user does to topics. An edit names its topic by its words, to follow it across fits."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from themeatlas.base.errors import AtlasError, choose
from themeatlas.base.settings import Filter
from themeatlas.models.matching import counterparts
from themeatlas.models.refinement import telling
from themeatlas.models.topics import TOPIC_WORDS, Topics
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic, check_words
from themeatlas.pipeline.selection import select
from themeatlas.pooling.counts import count_voices

MAX_LABEL = 80
_FLAGS = {
    "pin": {"pinned": True},
    "unpin": {"pinned": False},
    "hide": {"hidden": True},
    "show": {"hidden": False},
}
_TOPICS_NAMED = dict.fromkeys([*_FLAGS, "rename"], 1) | {"merge": 2, "follow": 0}


@dataclass(frozen=True)
class Wording:
    """Enough of a topic to find it again."""

    label: str
    words: Sequence[str]
    weights: Sequence[float]

    def __post_init__(self) -> None:
        check_words(self.words, self.weights)

    @classmethod
    def of(cls, topic: Topic) -> "Wording":
        return cls(topic.label, topic.words, topic.weights)


@dataclass(frozen=True)
class Edit:
    """To "rename", "merge", "pin", "unpin", "hide" or "show" topics, or "follow" one's own."""

    action: str
    topics: Sequence[Wording] = ()
    """In a merge, the first absorbs the second."""
    label: str = ""
    keywords: Sequence[str] = ()
    column: str = ""
    """To follow the posts that have one of the `keywords` as their value in this column."""

    def __post_init__(self) -> None:
        choose("edit", self.action, tuple(_TOPICS_NAMED))
        if len(self.topics) != _TOPICS_NAMED[self.action]:
            raise AtlasError(f"To {self.action}, name {_TOPICS_NAMED[self.action]} topics.")


def edited(atlas: Atlas, edits: Sequence[Edit]) -> tuple[Atlas, list[Edit]]:
    """An unfiltered atlas after these edits, and the edits that found no topic in it."""
    unmatched = []
    for edit in edits:
        try:
            atlas = _apply(atlas, edit)
        except AtlasError:
            unmatched.append(edit)
    return atlas, unmatched


def _apply(atlas: Atlas, edit: Edit) -> Atlas:
    if edit.action == "follow":
        return _followed(atlas, edit)
    present = [topic for topic in atlas.topics if topic.posts]
    found = [present[at] for at in counterparts(edit.topics, present) if at is not None]
    if len(found) < len(edit.topics):
        raise AtlasError("This fit has no such topic.")
    if edit.action == "merge":
        return _merged(atlas, *found)
    label = edit.label.strip()[:MAX_LABEL]
    changes: dict = _FLAGS.get(edit.action) or ({"label": label} if label else {})
    topics = [replace(topic, **changes) if topic in found else topic for topic in atlas.topics]
    return replace(atlas, topics=tuple(topics))


def _merged(atlas: Atlas, kept: Topic, absorbed: Topic) -> Atlas:
    tally = atlas.fitted
    if kept.id in tally.followed or absorbed.id in tally.followed:
        raise AtlasError("Your own topics cannot be merged. Follow all their words instead.")
    weights, posts = defaultdict[str, float](float), kept.posts + absorbed.posts
    for topic in (kept, absorbed):
        for word, weight in zip(topic.words, topic.weights, strict=True):
            weights[word] += weight * topic.posts / posts
    words = tuple(sorted(weights, key=lambda word: -weights[word])[:TOPIC_WORDS])
    topics = list(atlas.topics)
    topics[kept.id] = replace(
        kept.untested(), words=words, weights=tuple(map(weights.__getitem__, words))
    )
    topics[absorbed.id] = absorbed.untested()
    tally = replace(
        tally, topic=np.where(tally.topic == absorbed.id, np.int16(kept.id), tally.topic)
    )
    return atlas.with_topics(topics, tally)


def _followed(atlas: Atlas, edit: Edit) -> Atlas:
    """A new topic of the matching posts, which also stay in the topics that they had."""
    values = tuple(edit.keywords)
    wanted = Filter(columns=((edit.column, values),)) if edit.column else Filter(values)
    flags = select(atlas.corpus, wanted)[atlas.scope.posts] & bool(wanted)
    posts = np.flatnonzero(flags).astype(np.int32)
    voices = count_voices(atlas.text, atlas.scope.voice, np.zeros_like(posts), 1, posts)
    if not voices.nnz:
        raise AtlasError("No post matches.")
    strength = telling(voices, atlas.text.posts_with) + voices / voices.max()
    found = Topics.strongest(strength.toarray(), np.arange(strength.shape[1]))
    words, weights = found.spelled(0, atlas.text.vocabulary)
    label = (edit.label.strip() or ", ".join(values))[:MAX_LABEL]
    topics = list(atlas.topics)
    kept_free = (topic.id for topic in topics if topic.group == "own" and not topic.words)
    number = next(kept_free, len(topics))
    topics[number : number + 1] = [Topic(number, label, "own", words, weights)]
    tally = replace(atlas.fitted, followed={**atlas.fitted.followed, number: flags})
    return atlas.with_topics(topics, tally)
