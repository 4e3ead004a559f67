"""From the latest posts to sightings of words, topics and watched terms that burst."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from themeatlas.geo.sphere import distance_km, to_degrees, to_vectors
from themeatlas.patterns.bursts import Recent, cells_at, find_bursts
from themeatlas.patterns.groups import CALENDAR
from themeatlas.patterns.lexicon import Lexicon
from themeatlas.pipeline.alerts import SHARP, STRONG, Alert, Alerting, Sighting, few
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.growing import Grower
from themeatlas.pipeline.results import Topic
from themeatlas.text.sample import Rows, rows_of
from themeatlas.text.spelling import is_content

_HOUR, _DAY = 3600, 86_400
_MEMORY_POSTS, _MEMORY_SECONDS = 60_000, 28 * _DAY
"""Before the new posts come so many of the latest, and as many again from the weeks before."""
_TOPIC_WORDS, _LEADING_WORDS = 5, 3
_SHARES = {"words": 0.5, "topic": 0.25, "watch": 0.25}
"""Of the false alerts."""
_TESTS_A_USE = 0.5
"""A use is tested in many cylinders, but these overlap, and false sightings come in clumps."""
_RAISED, _MUCH_USED = 4, 0.05
_EVERY_SECONDS, _COMPANY = 1800, 30
_FIRST_NAMED = 2**40
"""Beyond the number of any cube."""


@dataclass(frozen=True)
class _Term:
    kind: str
    name: str
    known_by: str


def bursting(grower: Grower, fit: Atlas, new: range, alerting: Alerting) -> Iterator[Sighting]:
    """A sighting for each burst that a `new` post ends. Copies and automated voices do not count.

    The `grower` has extended the `fit`, which is on all the posts.
    """
    corpus = fit.corpus
    entries, weight = _remembered(fit, new, grower.automated_voices)
    posts = fit.scope.posts[entries]
    if not (is_new := posts >= new.start).any():
        return
    rows, time = rows_of(corpus.tokens(), posts), corpus.marks.time[posts]
    blocks = {"words": _words(grower.reading.rows(rows).merged(), fit.settings.stop_words)}
    blocks["topic"] = _topics(*blocks["words"], fit.topics)
    blocks["watch"] = _watched(rows, alerting.watch)
    bars = [
        _bars(held, time, weight, is_new, alerting.false_alerts * _SHARES[kind])
        for kind, (held, _) in blocks.items()
    ]
    held = sparse.hstack([held for held, _ in blocks.values()], "csr")
    terms = [term for _, known in blocks.values() for term in known]
    cells, names = _cells(corpus, posts)
    recent = Recent(held, time, fit.scope.voice[entries], cells)

    @cache
    def company(row: int, weak: bool) -> frozenset[str]:
        """A weak burst may be put down to its posts' topic. A strong one must share words."""
        said = (terms[term] for term in held.indices[slice(*held.indptr[row : row + 2])])
        topic = fit.fitted.topic[entries[row]]
        leading = fit.topics[topic].words[:_LEADING_WORDS] if weak and topic >= 0 else ()
        return frozenset([*(term.name for term in said if term.kind == "words"), *leading])

    found = find_bursts(recent, sparse.hstack(bars, "csr"))
    found = found[_are_notable(found) | (found["term"] >= len(terms) - len(alerting.watch))]
    for burst in _thinned(found, recent).itertuples():
        term, now = terms[burst.term], int(time[burst.row])
        inside = recent.rows_in(burst.term, burst.row, burst.tiling, burst.window)
        lat, lon, km = whereabouts(corpus, posts[inside])
        alert = Alert(
            term.kind,
            term.name,
            (term.known_by,),
            since=int(time[inside[min(int(burst.expected), len(inside) - 1)]]),
            raised=now,
            updated=now,
            posts=few(posts[inside].tolist()),
            voices=burst.voices,
            expected=round(burst.expected, 3),
            score=round(burst.score, 2),
            lat=lat,
            lon=lon,
            radius_km=km,
            place=names.get(cells[burst.tiling][burst.row], "") if burst.tiling >= 0 else "",
        )
        latest = inside[-_COMPANY:].tolist()
        yield Sighting(alert, [company(row, burst.score < STRONG) for row in latest])


def whereabouts(corpus: Corpus, posts: np.ndarray) -> tuple[float | None, float | None, float]:
    """The middle of these posts, and the distance from it that holds four in five."""
    lat, lon, km = corpus.marks.lat[posts], corpus.marks.lon[posts], corpus.locations.km[posts]
    if not (known := np.isfinite(lat)).any():
        return None, None, 0.0
    north, east = to_degrees(np.median(to_vectors(lat[known], lon[known]), axis=1))
    away = np.sort(distance_km(lat[known], lon[known], north, east) + km[known])
    return round(float(north), 3), round(float(east), 3), round(float(away[len(away) * 4 // 5]), 1)


def _remembered(fit: Atlas, new: range, automated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the fit to scan, in order of time, and how many posts each stands for."""
    posts, marks = fit.scope.posts, fit.corpus.marks
    kept = (posts < new.stop) & marks.dated[posts] & ~np.isin(fit.scope.voice, automated)
    time = marks.time[posts]
    is_new = kept & (posts >= new.start)
    old = kept & ~is_new & (time > time[is_new].min(initial=2**62) - _MEMORY_SECONDS)
    early = max(int(old.sum()) - _MEMORY_POSTS, 0)
    thinned = old & (time < np.partition(time[old], early)[early] if early else False)
    step = early // _MEMORY_POSTS + 1
    rows = np.flatnonzero(is_new | (old & ~thinned) | (thinned & (posts % step == 0)))
    rows = rows[np.lexsort((posts[rows], time[rows]))]
    return rows, np.where(thinned[rows], step, 1)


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


def _cells(corpus: Corpus, posts: np.ndarray) -> tuple[list[np.ndarray], dict[int, str]]:
    """The tilings, and the cells of the last that stand for place names with no position."""
    lat, lon = corpus.marks.lat[posts], corpus.marks.lon[posts]
    cells, lost = cells_at(lat, lon, corpus.locations.km[posts]), np.flatnonzero(np.isnan(lat))
    if "place" not in corpus.roles or not len(lost):
        return cells, {}
    names, codes = corpus.categories(corpus.roles["place"])
    named = lost[codes[posts[lost]] >= 0]
    cells[-1][named] = _FIRST_NAMED + codes[posts[named]].astype(np.int64)
    return cells, {cell: names[cell - _FIRST_NAMED] for cell in set(cells[-1][named].tolist())}


def _are_notable(found: pd.DataFrame) -> pd.Series:
    """In a storm nearly every word is beyond chance. Those that matter are sharp, or much used."""
    ratio, share = found["voices"] / found["expected"], found["voices"] / found["posts"]
    return (ratio >= SHARP) | ((ratio >= _RAISED) & (share >= _MUCH_USED))


def _thinned(found: pd.DataFrame, recent: Recent) -> pd.DataFrame:
    """A burst is seen at each of its posts. Its first and best in each half hour will do."""
    found = found.sort_values(["row", "score"], ascending=[True, False], ignore_index=True)
    row = found["row"].to_numpy()
    groups = found.groupby(["term", recent.time[row] // _EVERY_SECONDS, recent.cells[-1][row]])
    return found.loc[np.union1d(groups.head(1).index, groups["score"].idxmax())]
