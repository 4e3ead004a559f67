"""From a corpus and settings to an atlas."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import together
from themeatlas.base.progress import Progress, part, silent
from themeatlas.base.settings import POST_MODELS, UNMAPPED, Settings
from themeatlas.base.spans import counting, kept, spans, taken
from themeatlas.models.assignment import NO_TOPIC, Assignment, Posts, assign
from themeatlas.models.fitting import find_topics, sampling_notes
from themeatlas.models.refinement import refined
from themeatlas.models.topics import Topics
from themeatlas.models.wording import filled_out, labels, terms
from themeatlas.patterns.groups import ranking
from themeatlas.patterns.tally import Tally
from themeatlas.patterns.themes import company
from themeatlas.pipeline import auto
from themeatlas.pipeline.atlas import Atlas, recounted, topic_counts
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.details import Details
from themeatlas.pipeline.results import Topic
from themeatlas.pipeline.resuming import RESTORED
from themeatlas.pipeline.stages import Scope
from themeatlas.pooling.counts import count_voices
from themeatlas.pooling.periods import Periods
from themeatlas.pooling.places import Places
from themeatlas.text.matrix import PostWords

_WORDING_POSTS, _LABEL_POSTS = 250_000, 200


@dataclass(frozen=True)
class _Fit:
    topics: Topics
    """Most notable first."""
    groups: tuple[str, ...]
    labels: tuple[str, ...]
    assignment: Assignment
    too_thin: bool
    """Whether there was too little to contrast, so that single posts were modelled instead."""
    details: Details


@dataclass(frozen=True)
class _Ground:
    """What a fit stands on."""

    scope: Scope
    text: PostWords
    places: Places
    periods: Periods

    def tally(self, assigned: Assignment, rows: np.ndarray | slice = slice(None)) -> Tally:
        """Of all the posts, or of the `rows` that were assigned."""
        row, voice = counting(len(self.text))[rows], self.scope.voice[rows]
        cells = self.places.post_place[rows], self.periods.post_period[rows]
        return Tally(
            row, voice, assigned.topic, *cells, self.text.lengths[rows], assigned.typicality
        )

    def words_by_topic(self, tally: Tally, topics: int) -> sparse.csr_array:
        themed = kept(counting(len(tally)), tally.topic != NO_TOPIC)
        themed = themed[:: len(themed) // (_WORDING_POSTS + 1) + 1]
        text, topic = self.text.take(tally.row[themed]), tally.topic[themed].astype(np.int32)
        return count_voices(text, tally.voice[themed], topic, topics)


def fit_corpus(corpus: Corpus, asked: Settings, progress: Progress = silent) -> Atlas:
    """The topics, without their evidence."""
    progress("Recognising reposts", 0)
    return fit_scope(Scope.of(corpus, asked.scope), asked, progress)


def fit_scope(scope: Scope, asked: Settings, progress: Progress) -> Atlas:
    """`fit_corpus`, for posts that have been chosen."""
    progress("Choosing places and periods", 0.15)
    choice = auto.choose(asked, scope)
    settings = choice.settings
    progress("Counting the words", 0.25)
    ground = _Ground(
        scope,
        *together(
            lambda: scope.words(settings.cleaning),
            lambda: scope.places(choice.map_places, settings.seed),
            lambda: scope.periods(choice.timeline_period),
        ),
    )
    fit = _cached_fit(ground, settings, part(progress, 0.5, 1))
    cache.trim()
    tally = ground.tally(fit.assignment)
    return Atlas(
        **vars(ground),
        asked=asked,
        settings=_unpooled(settings) if fit.too_thin else settings,
        reasons=choice.reasons,
        notes=_notes(asked, settings, fit, ground),
        topics=recounted(_described(fit, ground.text), tally),
        fitted=tally,
        tally=tally,
    )


def model_details(atlas: Atlas) -> Details:
    """What the atlas's model found besides words. Its topics are in the order of their ids."""
    if RESTORED in atlas.notes:
        raise AtlasError("This view needs the model itself. Press Find topics afresh.")
    if atlas.grown_from or atlas.carried:
        raise AtlasError("This view needs the model itself, and posts have arrived since.")
    settings = atlas.settings
    if settings.places == "post":  # which may be what a fit fell back on, not what it is kept under
        settings = auto.choose(atlas.asked, atlas.scope).settings
    ground = _Ground(atlas.scope, atlas.text, atlas.places, atlas.periods)
    return _cached_fit(ground, settings, silent).details


def _cached_fit(ground: _Ground, settings: Settings, progress: Progress) -> _Fit:
    key = cache.digest(ground.scope.key, settings)
    return cache.cached("fit", key, _Fit, lambda: _fit(ground, settings, progress))


def _fit(ground: _Ground, settings: Settings, progress: Progress) -> _Fit:
    scope, text = ground.scope, ground.text
    pooling = part(progress, 0, 0.1 if settings.model in POST_MODELS else 0.7)
    pooled_by = 0.9 if len(spans(len(text))) > 1 else 0.4  # the model takes no longer on more posts

    def model(settings: Settings) -> tuple[Topics, Details]:
        pooling("Pooling the posts", 0)
        pooled = scope.pooled(settings, text, ground.places, ground.periods)
        choices = settings.model, settings.weighting, int(settings.topics), settings.seed
        found = find_topics(pooled, *choices, part(pooling, pooled_by, 1))
        return found, Details(sampling_notes(pooled, settings.model))

    topics, details = model(settings.pooled)
    if too_thin := not len(topics):
        settings = _unpooled(settings)
        topics, details = model(settings.pooled)
    pooling("Matching posts to topics", 1)
    cells = ground.places.post_place, ground.periods.post_period
    posts = Posts(text, *cells, scope.automated(settings, text))
    if settings.weighting == "contrast":
        topics = _refined(ground, posts, topics)
    if settings.model in POST_MODELS:
        from themeatlas.pipeline.post_models import fit_posts  # the default run does not wait

        step = part(progress, 0.1, 0.8)
        topics, details = fit_posts(scope, posts, ground.places, topics, settings, step)
    progress("Matching posts to topics", 0.8)
    assigned = assign(posts, topics)
    if assigned.topic.max() == NO_TOPIC:
        assigned = _by_shared_words(text, topics)
    tally = ground.tally(assigned)
    progress("Ranking the topics", 0.9)
    topics = filled_out(topics, ground.words_by_topic(tally, len(topics)), text.posts_with)
    return _ranked(ground, topics, tally, too_thin, details)


def _by_shared_words(text: PostWords, topics: Topics) -> Assignment:
    """For posts so few or so alike that none stands out from the everyday talk that they make."""
    uses = np.ones(len(text.words), np.float32), text.words.astype(np.int32), text.starts
    size = len(text.vocabulary)
    shared = sparse.csr_array(uses, (len(text), size)) @ topics.matrix(size).T
    most = shared.max(axis=1).toarray().ravel()
    return Assignment(np.where(most > 0, shared.argmax(axis=1), NO_TOPIC).astype(np.int16), most)


def _refined(ground: _Ground, posts: Posts, topics: Topics) -> Topics:
    rows = posts.sample
    draft = ground.tally(assign(posts, topics, rows), rows)
    by_word = ground.words_by_topic(draft, len(topics))
    voices = topic_counts(draft, len(topics))["people"].to_numpy()
    return refined(topics, by_word, ground.text.posts_with, voices, company(draft, len(topics)))


def _ranked(
    ground: _Ground, topics: Topics, tally: Tally, too_thin: bool, details: Details
) -> _Fit:
    order, groups = ranking(tally, topics, ground.text, ground.periods)
    few = [each[:: len(each) // _LABEL_POSTS + 1] for each in map(tally.entries, order)]
    text, ends = ground.text.take(np.concatenate(few)), np.cumsum([0, *map(len, few)])
    offered = [
        terms(topics.words[topic][topics.weights[topic] > 0], slice(*rows), text)
        for topic, rows in zip(order, pairwise(ends), strict=True)
    ]
    renumbered = np.full(len(topics) + 1, NO_TOPIC, np.int16)
    renumbered[order] = np.arange(len(order))
    assigned = Assignment(taken(renumbered, tally.topic), tally.typicality)
    details = details.reordered(order, renumbered)
    return _Fit(topics[order], groups, tuple(labels(offered)), assigned, too_thin, details)


def _unpooled(settings: Settings) -> Settings:
    return replace(settings, places="post", weighting="tfidf")


def _described(fit: _Fit, text: PostWords) -> list[Topic]:
    named = enumerate(zip(fit.labels, fit.groups, strict=True))
    return [
        Topic(n, label, group, *fit.topics.spelled(n, text.vocabulary))
        for n, (label, group) in named
    ]


def _notes(asked: Settings, settings: Settings, fit: _Fit, ground: _Ground) -> tuple[str, ...]:
    notes = []
    if fit.too_thin:
        notes.append("There are too few posts to contrast, so the topics come from single posts.")
    if asked.topics != "auto" and len(fit.topics) < int(asked.topics):
        found = f"{len(fit.topics)} distinct topic{'s' * (len(fit.topics) != 1)}"
        notes.append(f"These posts support {found}, not {asked.topics}.")
    if settings.places not in UNMAPPED and not len(ground.places):
        notes.append("No post has a place, so the posts were not pooled by place.")
    if settings.period != "all" and not len(ground.periods):
        notes.append("No post has a time, so the posts were not pooled by period.")
    return (*notes, *fit.details.notes)
