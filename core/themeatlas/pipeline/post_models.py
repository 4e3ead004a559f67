"""`themes` and `timeplace`, which take the pooled topics on to the posts themselves."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from Stemmer import Stemmer  # type: ignore[import-not-found]

from themeatlas.base.groups import compact
from themeatlas.base.partitions import NO_TIME
from themeatlas.base.progress import Progress, part
from themeatlas.base.settings import Settings
from themeatlas.base.strings import joined
from themeatlas.geo.chunks import Chunks
from themeatlas.geo.extent import is_stray
from themeatlas.geo.sphere import EARTH_KM, to_degrees, to_vectors
from themeatlas.models import starts
from themeatlas.models.assignment import NO_TOPIC, Posts, assign
from themeatlas.models.themes import Problem, fit_themes
from themeatlas.models.timeplace import Chunked, centres, fit_timeplace
from themeatlas.models.topics import Topics
from themeatlas.pipeline.chunking import chunks_of, word_starts
from themeatlas.pipeline.details import Details
from themeatlas.pipeline.stages import Scope
from themeatlas.pooling.neighbours import blend
from themeatlas.pooling.places import NOWHERE, Places
from themeatlas.text.matrix import PostWords
from themeatlas.text.tokens import words_of

MAX_WORDS = {"themes": 2_000_000, "timeplace": 1_000_000}
MAX_POST_TOPICS = 50_000_000
"""Posts times topics. Past either limit, an even sample of the posts is fitted."""

_FEW_POSTS = 5
"""With fewer than this for each topic, everyday talk is modelled too."""
_MARGIN = 0.05
"""Beta's range is the posts' own span and this much more on each side, which holds "tomorrow"."""


@dataclass(frozen=True)
class Sample:
    """The posts that a model is fitted to: row i is `words[starts[i] : starts[i + 1]]`."""

    rows: np.ndarray
    words: np.ndarray
    starts: np.ndarray
    word_background: np.ndarray

    @classmethod
    def of(cls, text: PostWords, rows: np.ndarray) -> "Sample":
        some = text.take(rows)
        uses = np.bincount(some.words, minlength=len(text.vocabulary)) + 1e-3
        return cls(rows, some.words, some.starts, uses / uses.sum())


def fit_posts(
    scope: Scope,
    posts: Posts,
    places: Places,
    pooled: Topics,
    settings: Settings,
    progress: Progress,
) -> tuple[Topics, Details]:
    """Automated posts stay out of it, and their topics stay as they were pooled."""
    text, usual = posts.text, posts.text.posts_with / posts.text.posts_with.sum()
    seeds, notes = _seeds(text, settings)
    company = starts.telling(_company(text, seeds), usual)
    start = starts.with_seeds(pooled[~pooled.automated], seeds, company)
    rows, left_out = _modelled(posts, start, settings)
    if not len(rows):
        note = f"There is too little for the model {settings.model}, so these are NMF's topics."
        return pooled, Details((note,))
    sample = Sample.of(text, rows)
    guess = starts.distributions(start, sample.word_background)
    if settings.model == "themes":
        problem = themes_problem(posts, places, sample, len(start), settings, seeds)
        mixture, likelihood = fit_themes(problem, guess, progress)
        word_topic, details = mixture.word_theme, Details(likelihood=likelihood)
    else:
        word_topic, details = _timeplace(scope, text, sample, guess, settings.seed, progress)
    found = [starts.telling_topics(word_topic, usual, start), pooled[pooled.automated]]
    return Topics.joined(found), replace(details, notes=(*notes, *left_out))


def _modelled(posts: Posts, start: Topics, settings: Settings) -> tuple[np.ndarray, list[str]]:
    """The rows to fit, and notes on those left out."""
    rows, notes = np.flatnonzero(~posts.automated & (posts.text.lengths > 0)), list[str]()
    if not len(start) or not len(rows):
        return rows[:0], notes
    if not settings.every_post:
        # Both papers model posts on one subject. In a stream of all talk, chatter swamps events.
        themed = assign(posts, start, rows).topic != NO_TOPIC
        if themed.sum() >= _FEW_POSTS * len(start) and not themed.all():
            rows = rows[themed]
            notes.append(f"Everyday talk was left out, which leaves {len(rows):,} posts to model.")
    words = posts.text.lengths[rows].sum()
    step = max(words / MAX_WORDS[settings.model], len(rows) * len(start) / MAX_POST_TOPICS)
    if step > 1:
        rows = rows[np.linspace(0, len(rows) - 1, int(len(rows) / step) + 1).astype(int)]
        notes.append(f"The model saw an even sample of {len(rows):,} posts; all are counted.")
    return rows, notes


def _seeds(text: PostWords, settings: Settings) -> tuple[list[np.ndarray], list[str]]:
    """Each seeded theme's words as numbers, and a note on those that the vocabulary lacks."""
    if settings.model != "themes" or not settings.seed_words:
        return [], []
    stem = Stemmer("en").stemWord if settings.stem else str
    known = {stem(word): number for number, word in enumerate(text.vocabulary.to_pylist())}

    def as_known(phrase: str) -> list[str]:
        words = words_of(phrase)
        return [joined(words)] if stem(joined(words)) in known else words

    themes = [[word for each in line for word in as_known(each)] for line in settings.seed_words]
    seeds = [{known[stem(word)] for word in words if stem(word) in known} for words in themes]
    unknown = [word for words in themes for word in words if stem(word) not in known]
    note = f"These seed words are too rare here, or are stop words: {', '.join(unknown)}."
    return [np.array(sorted(each)) for each in seeds if each], [note] if unknown else []


def _company(text: PostWords, seeds: list[np.ndarray]) -> np.ndarray:
    """Words x seeded themes: each word's share of the posts that hold one of a theme's seeds."""
    shares = np.zeros((len(text.vocabulary), len(seeds)))
    for theme, words in enumerate(seeds):
        uses = np.flatnonzero(np.isin(text.words, words))
        rows = np.unique(np.searchsorted(text.starts, uses, "right") - 1)
        shares[:, theme] = Sample.of(text, rows).word_background
    return shares


def themes_problem(
    posts: Posts,
    places: Places,
    sample: Sample,
    themes: int,
    settings: Settings,
    seeds: list[np.ndarray],
) -> Problem:
    """The first of the `themes` are those that have `seeds`."""
    place, period = (
        np.where(setting == "all", NOWHERE, cells[sample.rows]).astype(np.int64)
        for setting, cells in ((settings.places, posts.place), (settings.period, posts.period))
    )
    periods = period.max() + 2
    keys, cell = compact((place + 1) * periods + period + 1)
    smoothed = blend(
        keys // periods - 1, keys % periods - 1, places.lat, places.lon, settings.smoothing
    )
    prior = starts.seed_prior(seeds, len(sample.words) * sample.word_background, themes)
    lambdas = settings.background, settings.locality
    return Problem(
        sample.words, sample.starts, cell, sample.word_background, *lambdas, smoothed, prior
    )


def _timeplace(
    scope: Scope, text: PostWords, sample: Sample, guess: np.ndarray, seed: int, progress: Progress
) -> tuple[np.ndarray, Details]:
    posts = scope.posts[sample.rows]
    chunks, texts = chunks_of(scope.corpus, posts, part(progress, 0, 0.2))
    chunked, span, middle = timeplace_problem(scope, text, sample, chunks, texts)
    fit = fit_timeplace(chunked, guess, seed, part(progress, 0.2, 1))
    details = Details(
        span=span,
        beta=fit.shapes.beta,
        position=np.column_stack(to_degrees((centres(chunked, fit) + middle).T)),
        chunks=replace(chunks, post=posts[chunks.post]),
        chunk_topic=fit.leading,
    )
    return fit.word_topic, details


def timeplace_problem(
    scope: Scope, text: PostWords, sample: Sample, chunks: Chunks, texts: pa.Array
) -> tuple[Chunked, tuple[int, ...], np.ndarray]:
    """The chunks in the model's units, the times that 0 and 1 stand for, and the middle place."""
    marks, posts = scope.corpus.marks, scope.posts[sample.rows]
    posted = marks.time[posts[marks.dated[posts]]]
    time, span = _unit_times(chunks.time, posted if len(posted) else chunks.time[chunks.names_date])
    place, middle = _centred_places(chunks.lat, chunks.lon)
    first_words = word_starts(chunks, texts, text, sample.words, sample.starts)
    first_chunks = np.searchsorted(chunks.post, np.arange(len(posts) + 1))
    return Chunked(sample.words, first_words, first_chunks, time, place), span, middle


def _unit_times(time: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    """A date far from the `usual` ones, such as "last year", counts as unknown."""
    if not len(usual) or not np.ptp(usual):
        return np.full(len(time), np.nan), ()
    margin = max(int(_MARGIN * np.ptp(usual)), 1)
    first, last = int(usual.min()) - margin, int(usual.max()) + margin
    inside = (time != NO_TIME) & (time > first) & (time < last)
    return np.where(inside, (time.astype(float) - first) / (last - first), np.nan), (first, last)


def _centred_places(lat: np.ndarray, lon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points in space, so that the antimeridian is nothing special. Strays count as unknown."""
    known = np.isfinite(lat)
    known[known] = ~is_stray(lat[known], lon[known])
    points = EARTH_KM * to_vectors(lat, lon).T.astype(float, order="C")
    middle = points[known].sum(axis=0) / max(known.sum(), 1)
    return np.where(known[:, None], points - middle, np.nan), middle
