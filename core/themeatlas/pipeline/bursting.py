"""From the latest posts to sightings of words, topics and watched terms that burst."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from themeatlas.geo.sphere import distance_km, to_degrees, to_vectors
from themeatlas.patterns.bursts import Recent, cells_at, find_bursts
from themeatlas.patterns.groups import CALENDAR
from themeatlas.patterns.lexicon import Lexicon
from themeatlas.pipeline.alerts import Alert, Alerting, few
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.growing import Grower
from themeatlas.pipeline.results import Topic
from themeatlas.text.sample import Rows, rows_of
from themeatlas.text.spelling import is_content

_HOUR, _DAY = 3600, 86_400
_MEMORY_POSTS, _MEMORY_SECONDS = 60_000, 28 * _DAY
"""Before the new posts come so many of the latest, and as many again from the weeks before."""
_TOPIC_WORDS = 5
_SHARES = {"words": 0.5, "topic": 0.25, "watch": 0.25}
"""Of the false alerts."""
_TESTS_A_USE = 0.5
"""A use is tested in many cylinders, but these overlap, and false sightings come in clumps."""
_EVERY_SECONDS = 900


@dataclass(frozen=True)
class _Term:
    kind: str
    name: str
    known_by: str


def bursting(grower: Grower, corpus: Corpus, new: range, alerting: Alerting) -> Iterator[Alert]:
    """A sighting for each burst that a `new` post ends. Copies and automated voices do not count.

    `corpus` is that of a fit that the `grower` has extended.
    """
    fit = grower.settled
    posts, voice, weight = _remembered(corpus, new, grower.automated_voices)
    if not (is_new := posts >= new.start).any():
        return
    rows = rows_of(corpus.tokens(), posts)
    blocks = {"words": _words(grower.reading.rows(rows).merged(), fit.settings.stop_words)}
    blocks["topic"] = _topics(*blocks["words"], fit.topics)
    blocks["watch"] = _watched(rows, alerting.watch)
    time = corpus.marks.time[posts]
    bars = [
        _bars(held, time, weight, is_new, alerting.false_alerts * _SHARES[kind])
        for kind, (held, _) in blocks.items()
    ]
    held = sparse.hstack([held for held, _ in blocks.values()], "csr")
    cells, names = _cells(corpus, posts)
    recent = Recent(held, time, voice, cells)
    terms = [term for _, known in blocks.values() for term in known]
    for found in _thinned(find_bursts(recent, sparse.hstack(bars, "csr")), recent).itertuples():
        term = terms[found.term]
        inside = recent.rows_in(found.term, found.row, found.tiling, found.window)
        now = int(time[found.row])
        yield Alert(
            *(
                term.kind,
                term.name,
                (term.known_by,),
                _onset(time[inside], found.expected),
                now,
                now,
            ),
            *(few(posts[inside].tolist()), found.voices, round(found.expected, 3), found.score),
            *whereabouts(corpus, posts[inside]),
            place=names[cells[-1][found.row]] if names and found.tiling == len(cells) - 1 else "",
        )


def whereabouts(corpus: Corpus, posts: np.ndarray) -> tuple[float | None, float | None, float]:
    """The middle of these posts, and the distance from it that holds four in five."""
    lat, lon, km = corpus.marks.lat[posts], corpus.marks.lon[posts], corpus.locations.km[posts]
    if not (known := np.isfinite(lat)).any():
        return None, None, 0.0
    north, east = to_degrees(np.median(to_vectors(lat[known], lon[known]), axis=1))
    away = np.sort(distance_km(lat[known], lon[known], north, east) + km[known])
    return round(float(north), 3), round(float(east), 3), round(float(away[len(away) * 4 // 5]), 1)


def _remembered(corpus: Corpus, new: range, automated: np.ndarray) -> list[np.ndarray]:
    """The posts to scan in order of time, their voices, and how many posts each stands for."""
    posts, voice, marks = corpus.voices.posts, corpus.voices.voice, corpus.marks
    kept = (posts < new.stop) & marks.dated[posts] & ~np.isin(voice, automated)
    posts, voice = posts[kept], voice[kept]
    time, is_new = marks.time[posts], posts >= new.start
    old = ~is_new & (time > (time[is_new].min() if is_new.any() else 0) - _MEMORY_SECONDS)
    latest = (
        np.partition(time[old], -_MEMORY_POSTS)[-_MEMORY_POSTS] if old.sum() > _MEMORY_POSTS else 0
    )
    thinned = old & (time < latest)
    step = int(thinned.sum()) // _MEMORY_POSTS + 1
    at = np.flatnonzero(is_new | (old & ~thinned) | (thinned & (posts % step == 0)))
    at = at[np.lexsort((posts[at], time[at]))]
    return [posts[at], voice[at], np.where(thinned[at], step, 1)]


def _words(rows: Rows, stop_words: Sequence[str]) -> tuple[sparse.csr_array, list[_Term]]:
    content = is_content(rows.spellings, stop_words) & ~rows.matching(CALENDAR) & (rows.uses() > 2)
    held = rows.post_word()[:, np.flatnonzero(content)].astype(bool)
    held.sum_duplicates()
    return held, [_Term("words", word, word) for word in rows.spellings.filter(content).to_pylist()]


def _topics(
    held: sparse.csr_array, words: list[_Term], topics: Sequence[Topic]
) -> tuple[sparse.csr_array, list[_Term]]:
    """By its first words, since a post's own topic was chosen knowing its place and time."""
    topics = [topic for topic in topics if topic.words and topic.group in ("event", "everyday")]
    known = pa.array([word.name for word in words], pa.string())
    leading = [pc.is_in(known, pa.array(topic.words[:_TOPIC_WORDS])) for topic in topics]
    word_topic = sparse.csr_array(np.array(leading, np.int8).reshape(len(topics), len(words)).T)
    return held @ word_topic > 0, [_Term("topic", topic.label, topic.words[0]) for topic in topics]


def _watched(rows: Rows, watch: Sequence[str]) -> tuple[sparse.csr_array, list[_Term]]:
    found = Lexicon.of([rows]).find(watch)
    held = sparse.csr_array((np.ones(len(found[0]), bool), found), (len(rows), len(watch)))
    return held, [_Term("watch", term, term) for term in watch]


def _bars(
    held: sparse.csr_array, time: np.ndarray, weight: np.ndarray, is_new: np.ndarray, allowed: float
) -> sparse.csr_array:
    """Bonferroni's bar for each new use: chance passes a score s about once in e^s tests."""
    uses = np.append(0, np.cumsum(np.diff(held.indptr) * weight))
    in_a_day = uses[1:] - uses[time.searchsorted(time - _DAY)]
    in_a_day = in_a_day * _DAY / (time - time[0]).clip(_HOUR, _DAY)
    bar = np.log(np.maximum(_TESTS_A_USE * in_a_day / allowed, 20)) * is_new
    bars = sparse.csr_array(sparse.diags_array(bar) @ held.astype(np.float32))
    bars.eliminate_zeros()
    return bars


def _cells(corpus: Corpus, posts: np.ndarray) -> tuple[list[np.ndarray], list[str]]:
    """The tilings, and the names of the last one's cells if posts have only names for a place."""
    marks = corpus.marks
    if np.isfinite(marks.lat[posts]).any() or "place" not in corpus.roles:
        return cells_at(marks.lat[posts], marks.lon[posts], corpus.locations.km[posts]), []
    names, codes = corpus.categories(corpus.roles["place"])
    return [codes[posts]], names


def _thinned(found: pd.DataFrame, recent: Recent) -> pd.DataFrame:
    """A burst is seen at each of its posts. Its first and best in each quarter of an hour will do."""
    row = found["row"].to_numpy()
    found = found.reset_index(drop=True)
    groups = found.groupby(["term", recent.time[row] // _EVERY_SECONDS, recent.cells[-1][row]])
    return found.loc[np.union1d(groups.head(1).index, groups["score"].idxmax())]


def _onset(time: np.ndarray, expected: float) -> int:
    """The first of the posts that are more than is usual."""
    return int(time[min(int(expected), len(time) - 1)])
