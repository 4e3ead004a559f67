"""What one browser tab is working on. It outlives the connection, and so a refresh."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import IO, Any

from themeatlas.base.errors import AtlasError
from themeatlas.base.progress import Progress, part
from themeatlas.base.settings import HOTSPOT_TESTS, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus, open_corpus
from themeatlas.pipeline.edits import Edit
from themeatlas.workspace import archives, launch, projects, store, views
from themeatlas.workspace.choices import Choices, for_any_fit, for_same_topics
from themeatlas.workspace.jobs import Job, wait_for_cancelled
from themeatlas.workspace.keeper import Keeper
from themeatlas.workspace.seat import Seat
from themeatlas.workspace.setups import Setup
from themeatlas.workspace.showing import Shown, with_evidence, with_topics
from themeatlas.workspace.views import View


class Desk(Seat):
    """The settings and filter that are wanted, and the latest atlas made from them.

    Every change starts a job. It puts its atlas on show as soon as there are topics, and again
    when they have been tested for hotspots.
    """

    def __init__(self, start: Source | View, person: str = "") -> None:
        super().__init__(person)
        self.source = start if isinstance(start, Source) else start.setup.source
        self.settings, self.filter, self.scoped = Settings(), Filter(), False
        self.hotspot_test = HOTSPOT_TESTS[0]
        self.choices: Choices = {}
        self.studies: dict[str, Job] = {}
        self.link = ""
        self.job = Job(lambda progress: None)
        self.updating = False
        """Whether the job only takes in new posts, which nobody is waiting for."""
        self._first: Corpus | None = None
        """The corpus of the project's files, without the posts that have arrived since."""
        self._shown: Shown | None = None
        self._answered = False
        """Whether the latest job has got as far as showing topics."""
        self._lock = threading.RLock()
        if isinstance(start, Source):
            self.open(start)
        else:
            self._restore(start)

    @property
    def atlas(self) -> Atlas | None:
        return shown.atlas if (shown := self._shown) else None

    @property
    def corpus(self) -> Corpus | None:
        return shown.atlas.corpus if (shown := self._shown) else self._first

    @property
    def edits(self) -> list[Edit]:
        return shown.edits if (shown := self._shown) else []

    @property
    def unmatched(self) -> list[Edit]:
        """The edits that found no topic in this fit."""
        return shown.unmatched if (shown := self._shown) else []

    @property
    def untested(self) -> bool:
        """Whether any topic on show still lacks its evidence."""
        return any(topic.kind is None for topic in self.atlas.notable) if self.atlas else False

    @property
    def behind(self) -> bool:
        """Whether there are later posts or topics than those on show."""
        keeper, shown = self.keeper, self._shown
        return bool(keeper and shown and not keeper.deleted and shown.is_behind(keeper))

    def open(self, source: Source) -> None:
        """Start or resume a file's project. On the same file, read it in another way."""
        with self._lock:
            keeper = self.keeper
            if keeper and (source.path, source.more) == (self.source.path, self.source.more):
                cleaning = Settings(**vars(self.settings.cleaning))
                setup = Setup(keeper.surviving(source), cleaning, test=self.hotspot_test)
                self._begin(setup, keeper)
            else:
                self._begin(Setup(source), None)

    def open_project(self, project: str) -> None:
        if view := views.as_left(project):
            self._restore(view)
        else:
            self.notice = projects.DELETED

    def receive_project(self, file: IO[bytes]) -> None:
        """Import an uploaded project file, and open it."""
        with self._lock:
            self.cancel()
            self.job = Job(lambda progress: self.open_project(archives.read(file, progress).id))

    def refit(self, **changes: Any) -> None:
        with self._lock:
            self.settings = replace(self.settings, **changes)
            self.start()

    def refind(self) -> None:
        """Give up topics that another release found, for this one's."""
        with self._lock:
            if self.keeper and self._shown:
                self.keeper.drop_fit(self._shown.fit)
                self._begin(self._setup(), self.keeper)

    def narrow(self, **changes: Any) -> None:
        with self._lock:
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
        """Make an edit, and keep it in the project. None undoes this person's last one."""
        if edit:
            self._write(store.add_edit, edit, self._signature)
        else:
            self._write(store.undo_edit, self._signature)
        self.start()

    def take_back(self, edit: Edit) -> None:
        self._write(store.remove_edit, edit)
        self.start()

    def catch_up(self) -> None:
        """Take in what others have done: to the project, to its cache or to the original files."""
        with self._lock:
            keeper, shown = self.keeper, self._shown
            if not keeper:
                return
            if not keeper.deleted:
                self.source = keeper.surviving(self.source)
                idle = self._answered and not self.job.running
                if idle and shown and not shown.is_current(keeper):
                    self.start()
                return
        self.cancel_all()
        wait_for_cancelled()
        keeper.forget()
        self.notice = projects.DELETED
        with self._lock:
            self._begin(Setup(Source(launch.SAMPLE)), None)

    def keep_up(self) -> None:
        """Take in the posts that have arrived, unless the user is waiting for other work."""
        with self._lock:
            if (self._answered or self.updating) and not self.job.running and self.behind:
                self.start(updating=True)

    def update_link(self) -> str:
        """The link to what is wanted now; "" until there is a project."""
        with self._lock:
            keeper, setup, choices = self.keeper, self._setup(), dict(self.choices)
        if keeper and keeper.source:
            view = View(keeper.project, replace(setup, source=keeper.source), choices)
            with suppress(AtlasError):  # on a full disk, the last link is the best there is
                self.link = views.link_to(view, self.link)
        else:
            self.link = ""
        return self.link

    def start(self, updating: bool = False) -> None:
        with self._lock:
            self.job.cancel()
            setup, self._answered, self.updating = self._setup(), False, updating
            self.job = Job(lambda progress: self._work(setup, progress))

    def cancel(self) -> None:
        """Stop the job, and go back to the settings of the atlas on show."""
        with self._lock:
            self.job.cancel()
            if self._shown:
                self._want(replace(self._shown.setup, source=self.source))

    def cancel_all(self) -> None:
        for job in (self.job, *self.studies.values()):
            job.cancel()

    def study(self, name: str, work: Callable[[Progress], object], inputs: object = None) -> Job:
        """Start further work on this fit, such as a comparison. A refit discards it."""
        if earlier := self.studies.get(name):
            earlier.cancel()
        job = self.studies[name] = Job(work, inputs)
        return job

    def _setup(self) -> Setup:
        scope, wanted = (self.filter, Filter()) if self.scoped else (Filter(), self.filter)
        return Setup(self.source, replace(self.settings, scope=scope), wanted, self.hotspot_test)

    def _want(self, setup: Setup) -> None:
        self.source, self.settings, self.hotspot_test = setup.source, setup.settings, setup.test
        self.filter, self.scoped = setup.filter or setup.settings.scope, bool(setup.settings.scope)

    def _restore(self, view: View) -> None:
        keeper = Keeper.of_project(view.project, view.setup)
        with self._lock:
            self._begin(replace(view.setup, source=keeper.files.source), keeper, view.choices)

    def _begin(self, setup: Setup, keeper: Keeper | None, choices: Choices | None = None) -> None:
        """The last results go at once, so that none is mistaken for new."""
        self._want(setup)
        self.keeper, self._first, self._shown = keeper, None, None
        self._leave_fit()
        self.choices |= choices or {}
        self.start()

    def _leave_fit(self) -> None:
        studies, self.studies, self.choices = self.studies, {}, for_any_fit(self.choices)
        for job in list(studies.values()):
            job.cancel()

    def _work(self, setup: Setup, progress: Progress) -> None:
        """Each step is handed over under the lock, unless a later job has taken over."""

        @contextmanager
        def handing_over(doing: str, fraction: float) -> Iterator[None]:
            with self._lock:
                progress(doing, fraction)  # raises if this job has been cancelled
                yield

        with handing_over("Starting", 0):
            keeper, corpus, last, quietly = self.keeper, self._first, self._shown, self.updating
        if not keeper or not corpus:
            progress("Reading the file", 0)
            keeper, setup = Keeper.resuming(setup, keeper)
            with handing_over("Reading the file", 0):
                self._want(setup)
                self.keeper = keeper
        loaded = 0.0
        if not corpus or not corpus.is_cached:
            corpus = open_corpus(keeper.reading(), part(progress, 0, loaded := 0.3))
            with handing_over("Reading the file", loaded):
                self._first = corpus
        shown = with_topics(keeper, corpus, setup, last, part(progress, loaded, 0.7))
        if quietly:  # or the cards would change places twice
            shown = with_evidence(shown, part(progress, 0.7, 0.75))
        with handing_over("Counting the posts", 0.75):
            keeper.keep_fit(setup, shown.fit, shown.names)
            if last and not shown.continues(last):
                self._leave_fit()
            elif last:
                self.choices = for_same_topics(self.choices, last, shown)
            self._shown, self._answered = shown, True
        shown = with_evidence(shown, part(progress, 0.75, 1))
        with handing_over("Testing for hotspots", 1):
            self._shown = shown
