"""Keeping up with a project that grows. Everyone who uses the same settings shares the work.

New posts are matched to the topics at once. Now and then all the posts are fitted again, in the
background, which is when new words, places and topics come in.
"""

import threading
from dataclasses import dataclass
from time import monotonic, sleep
from weakref import WeakValueDictionary

from filelock import FileLock

from themeatlas.base import cache
from themeatlas.base.errors import AtlasError
from themeatlas.base.progress import Progress, silent
from themeatlas.base.settings import Settings
from themeatlas.base.source import Source
from themeatlas.ingest.arrivals import passing_family
from themeatlas.pipeline.arriving import grown
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus, open_corpus
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.growing import Grower
from themeatlas.pipeline.lineage import carried
from themeatlas.pipeline.resuming import SavedFit, restored
from themeatlas.pipeline.testing import tested
from themeatlas.workspace import projects, store
from themeatlas.workspace.jobs import Job
from themeatlas.workspace.setups import recipe

_GROWTH, _MANY_POSTS = 0.1, 5_000
_SOME_POSTS, _STALE_SECONDS = 100, 3600
"""A fit is due after `_GROWTH` or `_MANY_POSTS`, or after some posts over this long a time."""
_REST = 3
"""After a fit in the background, the next waits this many times as long as it took."""
_HEAD_START, _PASSING_SECONDS = 3, 300

_followers: WeakValueDictionary[tuple, "Follower"] = WeakValueDictionary()
_lock = threading.Lock()


@dataclass(frozen=True)
class Latest:
    """A project as it stood after so many batches."""

    batches: int
    corpus: Corpus
    grower: Grower
    fit: Atlas


class Follower:
    def __init__(self, project: str, first: Corpus, source: Source, settings: Settings) -> None:
        self.project, self.first, self.source, self.settings = project, first, source, settings
        self._latest: Latest | None = None
        self._grower: Grower | None = None
        self._refit: Job | None = None
        self._rested = 0.0
        self._lock = threading.Lock()
        cache.pin(project, [first.imported.digest, passing_family(first.imported)])

    @classmethod
    def of(cls, project: str, first: Corpus, source: Source, settings: Settings) -> "Follower":
        """`first` is the corpus of the project's files, and `source` is on its copies of them."""
        key = cache.home(), project, source, settings
        with _lock:
            known = _followers.get(key)
            return known or _followers.setdefault(key, cls(project, first, source, settings))

    def is_latest(self, fit: Atlas) -> bool:
        latest = self._latest
        known = latest and latest.fit is fit and latest.grower is self._grower
        return bool(latest and known and latest.batches == projects.batch_count(self.project))

    def latest(self, progress: Progress = silent, patient: bool = False) -> Latest:
        """All that has arrived. For a `patient` caller nothing is fitted until it asks."""
        with self._lock:
            batches, last = projects.batches(self.project), self._latest
            if last and not last.fit.is_cached:
                self.first, self._grower, last = open_corpus(self.source, progress), None, None
            same = last and last.batches == len(batches)
            corpus = last.corpus if last and same else grown(self.first, batches)
            grower = self._grower or self._opening(corpus, progress)
            if not (last and same and last.grower is grower):
                try:
                    fit = grower.extended(corpus)
                except AtlasError:  # the posts no longer suit its periods
                    fit = (grower := self._settled(corpus, progress)).settled
                last = self._latest = Latest(len(batches), corpus, grower, fit)
            idle = not (self._refit and self._refit.running) and monotonic() > self._rested
            if idle and not patient and grower is self._grower and self._is_due(last):
                self._refit = Job(lambda progress: self._in_background(corpus, progress))
            return last

    def settle(self, progress: Progress = silent) -> None:
        """Make any fit that is due, and wait for it."""
        if self._is_due(latest := self.latest(progress, patient=True)):
            self._settled(latest.corpus, progress)

    def stop(self) -> None:
        if self._refit:
            self._refit.cancel()

    def _opening(self, corpus: Corpus, progress: Progress) -> Grower:
        """Where few posts have come, the files' own fit serves, which the cache may well hold."""
        few = len(corpus) < (1 + _GROWTH) * len(self.first) and corpus.unit == self.first.unit
        if not few or projects.saved_fit(self.project, self._recipe()):
            return self._settled(corpus, progress)
        fit = fit_corpus(self.first, self.settings, progress)
        saved = projects.saved_fit(self.project, self._recipe(len(self.first)))
        return self._ready(restored(fit, saved) if saved else fit, progress)

    def _is_due(self, latest: Latest) -> bool:
        before, corpus = latest.grower.settled.corpus, latest.corpus
        more = len(corpus) - len(before)
        later = corpus.marks.time[len(before) :][corpus.marks.dated[len(before) :]]
        passed = later.max() - before.latest if len(later) and before.latest else 0
        return (
            more >= _GROWTH * len(before)
            or (more >= _SOME_POSTS and passed >= _STALE_SECONDS)
            or more > _MANY_POSTS
        )

    def _in_background(self, corpus: Corpus, progress: Progress) -> None:
        sleep(min(len(corpus) / 1e6, _HEAD_START))  # the pages show the new posts first
        start = monotonic()
        try:
            self._settled(corpus, progress)
        finally:
            self._rested = monotonic() + _REST * (monotonic() - start)

    def _settled(self, corpus: Corpus, progress: Progress) -> Grower:
        project, family = self.project, passing_family(self.first.imported)
        cache.pin(project, [family])
        fit = fit_corpus(corpus, self.settings, progress)
        with FileLock(cache.home() / "lineage.lock"):  # another process may follow it too
            saved = (projects.saved_fit(project, self._recipe(n)) for n in (0, len(self.first)))
            first = self._grower and SavedFit.of(self._grower.settled)
            own = sum(edit.action == "follow" for edit in store.edits(project))
            fit, lineage = carried(fit, next(filter(None, saved), first or SavedFit(())), own)
            projects.save_fit(project, self._recipe(), lineage)
        cache.drop_unused(family, _PASSING_SECONDS)
        return self._ready(fit, progress)

    def _ready(self, fit: Atlas, progress: Progress) -> Grower:
        grower = Grower(tested(fit, progress=progress))
        grower.prepare()
        if not self._grower or len(fit.corpus) >= len(self._grower.settled.corpus):
            self._grower = grower
        return grower

    def _recipe(self, posts: int = 0) -> str:
        """A fit on 0 posts is the one that grows."""
        return recipe(self.source, self.settings, posts)


def stop_following(project: str) -> None:
    with _lock:
        for follower in list(_followers.values()):
            if follower.project == project:
                follower.stop()
