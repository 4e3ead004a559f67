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
_QUIET_PERIOD, _QUIET_DAYS, _LAST_POSTS = timedelta(hours=3), 14, 50


def urgent(corpus: Corpus, new: range, signs: Terms) -> Iterator[Alert]:
    for report in urgent_reports(corpus, signs, new).itertuples():
        post = report.Index
        if corpus.voices.original[post] >= new.start:  # or it only repeats an older post
            since = _time_of(corpus, post)
            alert = Alert(
                "urgent",
                report.text[:_LETTERS],
                (report.key,),
                since=since,
                raised=since or corpus.latest,
                updated=since or corpus.latest,
                posts=few(map(int, report.posts)),
                voices=1,
                score=float(report.score),
            )
            yield _placed(alert, corpus, np.array([post]))


def claims(
    corpus: Corpus, since: int, how: Windowing, cues: Terms, progress: Progress
) -> list[Alert]:
    """Those that deserve a look, have not faded, and have a post from the id `since` on."""
    hours = _CLAIM_HOURS if len(corpus) > _ALL_POSTS and len(corpus.span) else None
    found, seen = find_claims(corpus, how, (), Filter(last_hours=hours), cues, progress), []
    for story in found.stories:
        posts = found.ids(story.rows)
        if story.pressing and story.stage != "faded" and posts.max() >= since:
            alert = Alert(
                "claim",
                story.wording,
                story.words,
                since=_time_of(corpus, posts[0]),
                raised=corpus.latest,
                updated=corpus.latest,
                posts=few(posts.tolist()),
                voices=story.claiming,
                score=story.score,
            )
            seen.append(_placed(alert, corpus, posts))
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
            since = int(periods.edges[found.first_period])
            posts = fit.scope.posts[np.isin(places.post_place, found.places)]
            mapped = np.isfinite(places.lat[head])
            yield Alert(
                "quiet",
                ", ".join(places.names[at] for at in found.places),
                (places.names[head], str(since)),
                since=since,
                raised=now,
                updated=now,
                posts=few(posts[np.argsort(marks.time[posts])[-_LAST_POSTS:]].tolist()),
                voices=round(found.observed * count),
                expected=found.expected * count,
                score=found.score,
                lat=float(places.lat[head]) if mapped else None,
                lon=float(places.lon[head]) if mapped else None,
                place=places.names[head],
            )


def _time_of(corpus: Corpus, post: int) -> int:
    return int(corpus.marks.time[post]) if corpus.marks.dated[post] else 0


def _placed(alert: Alert, corpus: Corpus, posts: np.ndarray) -> Alert:
    """With no position to go by, it is at the place that four in five of the posts name."""
    lat, lon, km = whereabouts(corpus, posts)
    if lat is not None or "place" not in corpus.roles:
        return replace(alert, lat=lat, lon=lon, radius_km=km)
    names, codes = corpus.categories(corpus.roles["place"])
    counts = np.bincount(codes[posts] + 1)
    shared = counts.argmax() > 0 and counts.max() >= 0.8 * len(posts)
    return replace(alert, place=names[counts.argmax() - 1] if shared else "")
