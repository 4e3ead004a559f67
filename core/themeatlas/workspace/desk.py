"""What one browser tab is working on. It outlives the connection, and so a refresh."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

from themeatlas.base.errors import EXPECTED, AtlasError, explained
from themeatlas.base.executor import together
from themeatlas.base.progress import Progress, part
from themeatlas.base.settings import HOTSPOT_TESTS, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus, open_corpus
from themeatlas.pipeline.edits import Edit, edited
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.resuming import with_cached_evidence, with_shared_evidence
from themeatlas.pipeline.selection import areas
from themeatlas.pipeline.testing import tested
from themeatlas.workspace import archives, launch, projects, store, views
from themeatlas.workspace.jobs import Job, wait_for_cancelled
from themeatlas.workspace.keeper import Keeper
from themeatlas.workspace.setups import Setup
from themeatlas.workspace.uploads import keep_upload
from themeatlas.workspace.views import View

MAX_DESKS = 32
_LASTING_CHOICES = "view", "measure", "lab"
"""Choices whose names end so mean the same in every fit."""


class Desk:
    """A project, the settings and filter that are wanted, and the latest atlas made from them.

    Every change starts a job. It puts its atlas on show as soon as there are topics, and again
    when they have been tested for hotspots.
    """

    def __init__(self, start: Source | View, person: str = "") -> None:
        self.id = secrets.token_hex(8)
        self.person = person
        """Whose desk it is. Undo leaves other people's edits alone."""
        self.source = start if isinstance(start, Source) else start.setup.source
        self.settings, self.filter, self.scoped = Settings(), Filter(), False
        self.hotspot_test = self._test_shown = HOTSPOT_TESTS[0]
        self.keeper: Keeper | None = None
        self.corpus: Corpus | None = None
        self.atlas: Atlas | None = None
        self.edits: list[Edit] = []
        self.unmatched: list[Edit] = []
        """The edits that found no topic in this fit."""
        self.choices: dict[str, Any] = {}
        """What the pages have picked within this fit, such as a topic or a period."""
        self.studies: dict[str, Job] = {}
        self.notice = ""
        """Something to tell the user once."""
        self.link = ""
        self.job = Job(lambda progress: None)
        self._unedited: Atlas | None = None
        self._edits_read: list[Edit] | None = None
        self._lock = threading.RLock()
        if isinstance(start, Source):
            self.open(start)
        else:
            self.restore(start)

    @property
    def untested(self) -> bool:
        """Whether any topic on show still lacks its evidence."""
        return any(topic.kind is None for topic in self.atlas.notable) if self.atlas else False

    @property
    def project(self) -> projects.Project | None:
        return projects.get(self.keeper.project) if self.keeper else None

    @property
    def saved(self) -> bool:
        """Whether all that is on show would outlast a crash."""
        return bool(self.keeper and self.keeper.saved)

    @property
    def can_undo(self) -> bool:
        signed = store.signed_edits(self.keeper.project) if self.keeper else []
        return any(person in ("", self._signature) for person, _ in signed)

    def open(self, source: Source) -> None:
        """Start or resume a file's project. On the same file, read it in another way."""
        with self._lock:
            if self.keeper and self.source.path == source.path:
                cleaning = Settings(**vars(self.settings.cleaning))
                self._begin(Setup(source, cleaning, test=self.hotspot_test), self.keeper)
            else:
                self._begin(Setup(source), None)

    def open_project(self, project: str) -> None:
        if found := projects.get(project):
            self.restore(View(project, found.setup, {}))
        else:
            self.notice = projects.DELETED

    def restore(self, view: View) -> None:
        keeper = Keeper.of_project(view.project, view.setup)
        with self._lock:
            self._begin(replace(view.setup, source=keeper.files.source), keeper, view.choices)

    def receive(self, name: str, content: bytes | memoryview) -> None:
        """Open an uploaded file."""
        try:
            self.open(Source(keep_upload(name, content)))
        except OSError as error:
            self.job.trouble = explained(error)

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
            if self.keeper and self._unedited:
                self.keeper.drop_fit(self._unedited)
            self._unedited = None
            self.start()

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

    def rename(self, name: str) -> None:
        self._write(projects.rename, name)

    def records(self, kind: str) -> dict[str, Any]:
        """What users have kept about these posts, such as marks or lists of terms, by key."""
        return store.records(self.keeper.project, kind) if self.keeper else {}

    def record(self, kind: str, key: str, value: Any) -> None:
        """Keep a JSON value, or forget it if it is None."""
        self._write(store.record, kind, key, value)

    def news(self) -> object:
        """A value that changes when anyone changes the project."""
        keeper = self.keeper
        return keeper and (store.revision(keeper.project), keeper.deleted)

    def catch_up(self) -> None:
        """Take in what others have done."""
        keeper = self.keeper
        if keeper and keeper.deleted:
            self.stop()
            keeper.forget()
            self.notice = projects.DELETED
            with self._lock:
                self._begin(Setup(Source(launch.SAMPLE)), None)
        elif keeper and self._edits_read not in (None, store.edits(keeper.project)):
            self.start()

    def stop(self) -> None:
        """Cancel all work, and wait until it writes nothing more."""
        for job in (self.job, *self.studies.values()):
            job.cancel()
        wait_for_cancelled()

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

    def cancel(self) -> None:
        """Stop the job, and go back to the settings of the atlas on show."""
        with self._lock:
            self.job.cancel()
            if self.atlas:
                self._want(
                    Setup(self.source, self.atlas.asked, self.atlas.filter, self._test_shown)
                )

    def study(self, name: str, work: Callable[[Progress], object]) -> None:
        """Start further work on this fit, such as a comparison. A refit discards it."""
        if name in self.studies:
            self.studies[name].cancel()
        self.studies[name] = Job(work)

    def start(self) -> None:
        with self._lock:
            self.job.cancel()
            setup, self._edits_read = self._setup(), None
            self.job = Job(lambda progress: self._work(setup, progress))

    @property
    def _signature(self) -> str:
        return self.person or self.id

    def _setup(self) -> Setup:
        scope, wanted = (self.filter, Filter()) if self.scoped else (Filter(), self.filter)
        return Setup(self.source, replace(self.settings, scope=scope), wanted, self.hotspot_test)

    def _want(self, setup: Setup) -> None:
        self.source, self.settings, self.hotspot_test = setup.source, setup.settings, setup.test
        self.filter, self.scoped = setup.filter or setup.settings.scope, bool(setup.settings.scope)

    def _begin(
        self, setup: Setup, keeper: Keeper | None, choices: dict[str, Any] | None = None
    ) -> None:
        """The last results go at once, so that none is mistaken for new."""
        self._want(setup)
        self.keeper, self.corpus, self.atlas, self._unedited = keeper, None, None, None
        self.edits, self.unmatched = [], []
        self._leave_fit()
        self.choices |= choices or {}
        self.start()

    def _leave_fit(self) -> None:
        for job in self.studies.values():
            job.cancel()
        self.choices = {k: v for k, v in self.choices.items() if k.endswith(_LASTING_CHOICES)}
        self.studies = {}

    def _write(self, write: Callable[..., None], *what: object) -> None:
        """A change that cannot be saved is not made, and the user is told."""
        try:
            if self.keeper and not self.keeper.deleted:
                write(self.keeper.project, *what)
        except EXPECTED as error:
            self.notice = f"That change was not saved. {explained(error)}"

    def _work(self, setup: Setup, progress: Progress) -> None:
        with self._lock:
            keeper, corpus = self.keeper, self.corpus
        if not keeper or not corpus:
            keeper, setup = self._resume(setup, keeper, progress)
            corpus, progress = self._load(setup, progress), part(progress, 0.3, 1)
        fit = self._fit(keeper, corpus, setup, part(progress, 0, 0.6))
        progress("Counting the posts", 0.6)
        atlas = self._show(keeper, fit, setup, progress)
        self._test(atlas, setup.test, part(progress, 0.7, 1))

    def _resume(
        self, setup: Setup, last: Keeper | None, progress: Progress
    ) -> tuple[Keeper, Setup]:
        """Find the file's project, and take up the way in which it was left."""
        progress("Reading the file", 0)
        keeper, setup = Keeper.resuming(setup, last)
        with self._lock:
            progress("Reading the file", 0)  # raises if another job has taken over
            self._want(setup)
            self.keeper = keeper
        return keeper, setup

    def _load(self, setup: Setup, progress: Progress) -> Corpus:
        corpus = open_corpus(setup.source, part(progress, 0, 0.3))
        with self._lock:
            progress("Reading the file", 0.3)
            self.corpus = corpus
        return corpus

    def _fit(self, keeper: Keeper, corpus: Corpus, setup: Setup, progress: Progress) -> Atlas:
        """The files are copied into the project meanwhile, so that saving adds no wait."""
        fit = self._unedited
        if fit and fit.asked == setup.settings:
            keeper.keep_files(corpus)
            return fit
        fit, _ = together(
            lambda: fit_corpus(corpus, setup.settings, progress), lambda: keeper.keep_files(corpus)
        )
        return keeper.as_first_seen(fit, setup)

    def _show(self, keeper: Keeper, fit: Atlas, setup: Setup, progress: Progress) -> Atlas:
        edits = store.edits(keeper.project)
        whole, unmatched = edited(fit, edits)
        atlas, shown = whole.filtered(setup.filter), self.atlas
        same_fit = fit is self._unedited
        if shown and same_fit and (shown.filter, self._test_shown) == (setup.filter, setup.test):
            atlas = with_shared_evidence(atlas, shown)
        atlas.prepare()
        areas(fit.corpus)
        with self._lock:
            progress("Counting the posts", 0.7)
            keeper.keep_fit(setup, fit, [topic.label for topic in whole.notable])
            if shown and not same_fit:
                self._leave_fit()
            elif shown and shown.filter != setup.filter:
                self.choices.pop("spot", None)  # it may lie outside the new filter
            self._unedited, self.atlas, self.edits, self.unmatched = fit, atlas, edits, unmatched
            self._test_shown, self._edits_read = setup.test, edits
        return atlas

    def _test(self, atlas: Atlas, test: str, progress: Progress) -> None:
        found = with_cached_evidence(atlas, test, lambda: tested(atlas, test, progress))
        with self._lock:
            progress("Testing for hotspots", 1)
            self.atlas = found


_desks: OrderedDict[str, Desk] = OrderedDict()
_desks_lock = threading.Lock()


def desk_for(wanted: str, person: str = "", link: str | None = None) -> Desk:
    """The desk with this id, if it is this person's and at this link. The stalest is closed.

    Otherwise a new one, at the link or on the opening file. So an address that is passed on
    shows the same view, and gives no hold on the sender's desk.
    """
    with _desks_lock:
        desk = _desks.get(wanted)
        if not desk or desk.person != person or (link and link != desk.link):
            desk = _new_desk(person, link or "")
        _desks[desk.id] = desk
        _desks.move_to_end(desk.id)
        if len(_desks) > MAX_DESKS:
            _desks.popitem(last=False)[1].job.cancel()
        return desk


def delete_project(project: str) -> None:
    """Delete a project, after every desk has left it."""
    with _desks_lock:
        inside = [
            desk for desk in _desks.values() if desk.keeper and desk.keeper.project == project
        ]
    for desk in inside:
        desk.stop()
    wait_for_cancelled()  # those of desks that have since moved on, too
    try:
        projects.delete(project)
    finally:
        for desk in inside:
            desk.catch_up()


def _new_desk(person: str, link: str) -> Desk:
    notice = ""
    try:
        view = views.followed(link) if link else None
        if link and not view:
            notice = "That link leads to no project here. It may have been deleted."
        start = view or _opening_view() or launch.opening_source()
    except EXPECTED:  # the desk's own job will meet the same trouble, and say so
        start = launch.opening_source()
    desk = Desk(start, person)
    desk.notice = notice
    return desk


def _opening_view() -> View | None:
    project = projects.get(wanted) if (wanted := launch.opening_project()) else None
    return View(project.id, project.setup, {}) if project else None
