"""Sightings that rest on no scan: urgent reports, claims that rise, and places gone quiet."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

import numpy as np

from themeatlas.base.progress import Progress
from themeatlas.base.settings import Filter
from themeatlas.base.windowing import Windowing
from themeatlas.patterns.quiet import quiet_places
from themeatlas.pipeline.alerts import Alert, few
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.bursting import whereabouts
from themeatlas.pipeline.claims import find_claims
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.urgent import urgent_reports
from themeatlas.pooling.periods import make_periods
from themeatlas.text.terms import Terms

_LETTERS = 280
_ALL_POSTS, _CLAIM_HOURS = 1_000_000, 24
"""In more posts than this, claims are sought in the latest hours only."""
_QUIET_PERIOD, _QUIET_DAYS = timedelta(hours=3), 14


def urgent(corpus: Corpus, new: range, signs: Terms) -> Iterator[Alert]:
    marks = corpus.marks
    for report in urgent_reports(corpus, signs, new).itertuples():
        if corpus.voices.original[report.Index] >= new.start:  # or it only repeats an older post
            since = int(marks.time[report.Index]) if marks.dated[report.Index] else 0
            now, posts = since or corpus.latest, few(map(int, report.posts))
            facts = since, now, now, posts, 1, None, float(report.score)
            where = _where(corpus, np.array([report.Index]))
            yield Alert("urgent", report.text[:_LETTERS], (report.key,), *facts, *where)


def claims(
    corpus: Corpus, since: int, how: Windowing, cues: Terms, progress: Progress
) -> list[Alert]:
    """Those that deserve a look, have not faded, and have a post from the id `since` on."""
    wanted = Filter(
        last_hours=_CLAIM_HOURS if len(corpus) > _ALL_POSTS and len(corpus.span) else None
    )
    found, now, seen = find_claims(corpus, how, (), wanted, cues, progress), corpus.latest, []
    for story in found.stories:
        posts, times = found.ids(story.rows), found.timeline.time[story.rows]
        if story.pressing and story.stage != "faded" and posts.max() >= since:
            first = int(times[0]) if found.timeline.dated else 0
            facts = first, now, now, few(posts.tolist()), story.claiming, None, story.score
            seen.append(Alert("claim", story.wording, story.words, *facts, *_where(corpus, posts)))
    return seen


def quiet(fit: Atlas) -> Iterator[Alert]:
    """The places that are silent now, by periods of a few hours whatever those on show."""
    marks, places, now = fit.corpus.marks, fit.places, fit.corpus.latest
    time = marks.time[fit.scope.posts]
    recent = marks.dated[fit.scope.posts] & (time > now - _QUIET_DAYS * 86_400)
    periods = make_periods(time, recent, _QUIET_PERIOD, fit.corpus.zone)
    tally = replace(fit.fitted, period=periods.post_period).where(recent)
    for found in quiet_places(tally, places, periods):
        if found.last_period >= len(periods) - 2:
            head, count = found.places[0], found.last_period + 1 - found.first_period
            names, since = (
                [places.names[at] for at in found.places],
                periods.edges[found.first_period],
            )
            last = fit.scope.posts[np.isin(places.post_place, found.places)]
            last = last[np.argsort(marks.time[last])[-50:]]
            point = [
                None if np.isnan(x) else float(x) for x in (places.lat[head], places.lon[head])
            ]
            yield Alert(
                *("quiet", ", ".join(names), (names[0], str(since)), int(since), now, now),
                *(few(last.tolist()), round(found.observed * count), found.expected * count),
                score=found.score,
                lat=point[0],
                lon=point[1],
                place=names[0],
            )


def _where(corpus: Corpus, posts: np.ndarray) -> tuple[float | None, float | None, float, str]:
    """With no position to go by, the place that four in five of the posts name."""
    lat, lon, km = whereabouts(corpus, posts)
    if lat is not None or "place" not in corpus.roles:
        return lat, lon, km, ""
    names, codes = corpus.categories(corpus.roles["place"])
    counts = np.bincount(codes[posts] + 1)
    shared = counts.argmax() > 0 and counts.max() >= 0.8 * len(posts)
    return lat, lon, km, names[counts.argmax() - 1] if shared else ""
