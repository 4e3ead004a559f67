"""Taking up earlier results: evidence from the cache, and topics from an earlier release."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError, choose
from themeatlas.base.plain import from_json, to_json
from themeatlas.base.settings import MAX_TOPICS
from themeatlas.models.assignment import Posts, assign
from themeatlas.models.topics import TOPIC_WORDS, Topics
from themeatlas.patterns.groups import GROUPS
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Hotspot, Topic, check_words
from themeatlas.pooling.contrast import AUTOMATED
from themeatlas.text.matrix import PostWords

RESTORED = (
    "These topics were found by another release of Theme Atlas. "
    "The posts have been matched to them again, so counts may differ."
)


@dataclass(frozen=True)
class SavedTopic:
    """What lasts of a topic. Its posts and evidence follow from this."""

    label: str
    group: str
    words: tuple[str, ...]
    weights: tuple[float, ...]
    since: int | None = None
    """The time of the latest post when it was first found, if that was as posts arrived."""

    def __post_init__(self) -> None:
        choose("group", self.group, (*GROUPS, "own"))
        check_words(self.words, self.weights)


@dataclass(frozen=True)
class SavedFit:
    topics: tuple[SavedTopic, ...]

    def __post_init__(self) -> None:
        if len(self.topics) > 2 * MAX_TOPICS:
            raise AtlasError("No fit has that many topics.")

    @classmethod
    def of(cls, fit: Atlas) -> "SavedFit":
        topics = (SavedTopic(t.label, t.group, t.words, t.weights) for t in fit.topics)
        return cls(tuple(topics))


def restored(fit: Atlas, saved: SavedFit) -> Atlas:
    """A new fit with the topics that were saved under the same settings, perhaps by other code."""
    topics = [Topic(n, t.label, t.group, t.words, t.weights) for n, t in enumerate(saved.topics)]
    if [topic.words for topic in topics] == [topic.words for topic in fit.topics]:
        return fit.with_topics(topics, fit.fitted)
    fit, notes = with_other_topics(fit, topics), [*fit.notes, RESTORED]
    if lost := [topic.label for topic in fit.topics if not topic.posts]:
        notes.append(f"No post now matches: {'; '.join(lost)}.")
    return replace(fit, notes=tuple(notes))


def with_other_topics(fit: Atlas, topics: Sequence[Topic]) -> Atlas:
    """A fit whose posts are matched to these topics instead of its own."""
    cells = fit.places.post_place, fit.periods.post_period
    posts = Posts(fit.text, *cells, fit.scope.automated(fit.settings, fit.text))
    assigned = assign(posts, numbered(topics, fit.text))
    tally = replace(fit.fitted, topic=assigned.topic, typicality=assigned.typicality)
    return fit.with_topics(topics, tally)


def with_shared_evidence(atlas: Atlas, earlier: Atlas) -> Atlas:
    """Keep the evidence of the topics that an edit left alone. Both are of one fit and filter."""
    known = {(topic.id, topic.words): topic for topic in earlier.topics if topic.kind}
    topics = (t.with_evidence(known.get((t.id, t.words), t)) for t in atlas.topics)
    return replace(atlas, topics=tuple(topics))


def with_cached_evidence(atlas: Atlas, test: str, compute: Callable[[], Atlas]) -> Atlas:
    """The atlas with its evidence. `compute` tests it, unless the cache has the outcome."""

    def fill(folder: Path) -> None:
        (folder / "topics.json").write_text(to_json(compute().topics))

    def in_zone(found: Hotspot) -> Hotspot:
        start, end = atlas.periods.bounds(*found.periods) if found.periods else (None, None)
        return replace(found, start=start, end=end)

    identities = [(topic.id, topic.words, topic.posts) for topic in atlas.topics]
    key = cache.digest(atlas.scope.key, atlas.settings, atlas.filter, test, identities)
    text = (cache.entry("evidence", key, fill) / "topics.json").read_text()
    topics = (
        replace(topic.with_evidence(known), hotspots=tuple(map(in_zone, known.hotspots)))
        for topic, known in zip(atlas.topics, from_json(tuple[Topic, ...], text), strict=True)
    )
    return replace(atlas, topics=tuple(topics))


def numbered(topics: Sequence[Topic], text: PostWords) -> Topics:
    """Words that the vocabulary no longer holds are left out."""
    found = Topics.blank(len(topics))
    for topic in topics:
        weights = dict(zip(topic.words[:TOPIC_WORDS], topic.weights, strict=False))
        known = [word for word in weights if len(text.numbers([word]))]
        found.words[topic.id, : len(known)] = text.numbers(known)
        found.weights[topic.id, : len(known)] = [weights[word] for word in known]
        if topic.group == "automated":
            found.block[topic.id] = AUTOMATED
    return found
