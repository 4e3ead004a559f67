"""What one browser tab is working on. It outlives the connection, and so a refresh."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from themeatlas.base.errors import explained
from themeatlas.base.progress import Progress, part
from themeatlas.base.settings import HOTSPOT_TESTS, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus, open_corpus
from themeatlas.pipeline.edits import Edit, edited
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.results import Topic
from themeatlas.pipeline.selection import areas
from themeatlas.pipeline.testing import tested
from themeatlas.workspace import store
from themeatlas.workspace.jobs import Job
from themeatlas.workspace.launch import opening_source
from themeatlas.workspace.uploads import keep_upload

MAX_DESKS = 32


class Desk:
    """A file, the settings and filter that are wanted, and the latest atlas made from them.

    Every change starts a job. It puts its atlas on show as soon as there are topics, and again
    when they have been tested for hotspots.
    """

    def __init__(self, source: Source) -> None:
        self.id = secrets.token_hex(8)
        self.settings = Settings()
        self.corpus: Corpus | None = None
        self.atlas: Atlas | None = None
        self.hotspot_test = HOTSPOT_TESTS[0]
        self._test_shown = self.hotspot_test
        self.edits: list[Edit] = []
        self.unmatched: list[Edit] = []
        """The edits that found no topic in this fit."""
        self._unedited: Atlas | None = None
        self._evidence: dict[tuple, Topic] = {}
        self.job = Job(lambda progress: None)
        self.choices: dict[str, Any] = {}
        """What the pages have picked within this fit, such as a topic or a period."""
        self.studies: dict[str, Job] = {}
        self._lock = threading.RLock()
        self.open(source)

    @property
    def untested(self) -> bool:
        """Whether any topic on show still lacks its evidence."""
        return any(topic.kind is None for topic in self.atlas.notable) if self.atlas else False

    def open(self, source: Source) -> None:
        """Start on another file. The last one's results go at once, so none is mistaken for new."""
        with self._lock:
            same_file = self.corpus and self.corpus.source.path == source.path
            self.settings = Settings(stop_words=self.settings.stop_words if same_file else ())
            self.source, self.filter, self.scoped = source, Filter(), False
            self.corpus = self.atlas = self._unedited = None
            self.edits, self.unmatched = [], []
            self.start()

    def receive(self, name: str, content: bytes | memoryview) -> None:
        """Open an uploaded file."""
        try:
            self.open(Source(keep_upload(name, content)))
        except OSError as error:
            self.job.trouble = explained(error)

    def refit(self, **changes: Any) -> None:
        self.settings = replace(self.settings, **changes)
        self.start()

    def narrow(self, **changes: Any) -> None:
        self.filter = replace(self.filter, **changes)
        self.start()

    def clear_filter(self) -> None:
        self.filter, self.scoped = Filter(), False
        self.start()

    def scope(self, scoped: bool) -> None:
        """Whether topics are found in the filtered posts alone, or only counted over them."""
        self.scoped = scoped
        self.start()

    def retest(self, test: str) -> None:
        self.hotspot_test = test
        self.start()

    def edit(self, edit: Edit | None) -> None:
        """Make an edit, and keep it for this file. None undoes the last one."""
        if self.corpus and edit:
            store.add_edit(self.corpus.imported.content, edit)
        elif self.corpus:
            store.undo_edit(self.corpus.imported.content)
        self.start()

    def records(self, kind: str) -> dict[str, Any]:
        """What users have kept about these posts, such as marks or lists of terms, by key."""
        return store.records(self.corpus.imported.content, kind) if self.corpus else {}

    def record(self, kind: str, key: str, value: Any) -> None:
        """Keep a JSON value, or forget it if it is None."""
        if self.corpus:
            store.record(self.corpus.imported.content, kind, key, value)

    def cancel(self) -> None:
        """Stop the job, and go back to the settings of the atlas on show."""
        with self._lock:
            self.job.cancel()
            if self.atlas:
                self.settings, self.scoped = self.atlas.asked, bool(self.atlas.asked.scope)
                self.filter = self.atlas.filter or self.atlas.asked.scope
                self.hotspot_test = self._test_shown

    def study(self, name: str, work: Callable[[Progress], object]) -> None:
        """Start further work on this fit, such as a comparison. A refit discards it."""
        if name in self.studies:
            self.studies[name].cancel()
        self.studies[name] = Job(work)

    def start(self) -> None:
        with self._lock:
            self.job.cancel()
            scope, wanted = (self.filter, Filter()) if self.scoped else (Filter(), self.filter)
            asked = self.source, replace(self.settings, scope=scope), wanted, self.hotspot_test
            self.job = Job(lambda progress: self._work(*asked, progress))

    def _work(
        self, source: Source, settings: Settings, wanted: Filter, test: str, progress: Progress
    ) -> None:
        corpus, fit = self.corpus, self._unedited
        if not corpus:
            corpus = open_corpus(source, part(progress, 0, 0.3))
            with self._lock:
                progress("Reading the file", 0.3)  # raises if another job has taken over
                self.corpus, progress = corpus, part(progress, 0.3, 1)
        if not fit or fit.asked != settings:
            fit = fit_corpus(corpus, settings, part(progress, 0, 0.6))
        progress("Counting the posts", 0.6)
        edits = store.edits(corpus.imported.content)
        atlas, unmatched = edited(fit, edits)
        atlas = atlas.filtered(wanted)

        def identity(topic: Topic) -> tuple:
            return settings, wanted, test, topic.id, topic.words, topic.posts

        known = self._evidence if fit is self._unedited else {}
        topics = (topic.with_evidence(known.get(identity(topic), topic)) for topic in atlas.topics)
        atlas = replace(atlas, topics=tuple(topics))
        atlas.prepare()
        areas(corpus)
        with self._lock:
            progress("Counting the posts", 0.7)
            if fit is not self._unedited:
                for job in self.studies.values():
                    job.cancel()
                self.choices = {
                    k: v for k, v in self.choices.items() if k.endswith(("view", "measure"))
                }
                self.studies = {}
            elif self.atlas and self.atlas.filter != wanted:
                self.choices.pop("spot", None)  # it may lie outside the new filter
            self._unedited, self.atlas, self.edits, self.unmatched = fit, atlas, edits, unmatched
            self._test_shown = test
        atlas = tested(atlas, test, part(progress, 0.7, 1))
        with self._lock:
            progress("Testing for hotspots", 1)
            self.atlas, self._evidence = atlas, {identity(topic): topic for topic in atlas.topics}


_desks: OrderedDict[str, Desk] = OrderedDict()
_desks_lock = threading.Lock()


def desk_for(wanted: str) -> Desk:
    """The desk with this id, or else a new one on the opening file. The stalest is closed."""
    with _desks_lock:
        desk = _desks.pop(wanted, None) or Desk(opening_source())
        _desks[desk.id] = desk
        if len(_desks) > MAX_DESKS:
            _desks.popitem(last=False)[1].job.cancel()
        return desk
