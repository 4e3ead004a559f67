"""Keeping watch: feeds or a replay, the lookout and the courier, each on a thread of its own."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic

from themeatlas.base import cache
from themeatlas.base.errors import EXPECTED, Cancelled, explained
from themeatlas.base.progress import Progress, silent
from themeatlas.ingest.arrivals import passing_family
from themeatlas.live.delivery import Courier
from themeatlas.live.intake import Intake
from themeatlas.live.locks import Locks
from themeatlas.live.lookout import Lookout
from themeatlas.live.plans import Plan
from themeatlas.live.replay import Replay
from themeatlas.live.status import Status
from themeatlas.pipeline.alerts import Alert
from themeatlas.pipeline.arriving import grown
from themeatlas.pipeline.corpus import Corpus, open_corpus
from themeatlas.workspace import launch, projects, store
from themeatlas.workspace.jobs import wait_for_cancelled
from themeatlas.workspace.keeper import Keeper
from themeatlas.workspace.setups import Setup

_LOOK_SECONDS, _RETRY_SECONDS = 0.5, 10
_log = logging.getLogger(__name__)

Told = Callable[[Alert, Corpus], object]


class Watch:
    def __init__(self, posts: Intake | Replay, plan: Plan, on_alert: Told | None = None) -> None:
        self.posts, self.plan, self._on_alert = posts, plan, on_alert
        self.speed, self.paused = plan.speed, False
        self._courier = Courier(plan.notify)
        self._lookout: Lookout | None = None
        self._stopped, self._threads = threading.Event(), list[threading.Thread]()
        self._locks, self._played = Locks(), monotonic()

    @classmethod
    def of(cls, plan: Plan, on_alert: Told | None = None, progress: Progress = silent) -> "Watch":
        project = projects.find(plan.project) if plan.project else None
        if not plan.live:
            source = project.setup.source if project else plan.reading
            name = launch.SAMPLE_NAME if source.path == launch.SAMPLE else source.name
            corpus = open_corpus(source, progress)
            corpus = grown(corpus, projects.batches(project.id)) if project else corpus
            return cls(
                Replay(corpus, project.name if project else name, plan.moment()), plan, on_alert
            )
        known = project.id if project else ""
        if plan.files:
            keeper = Keeper.resuming(Setup(plan.reading), None)[0]
            corpus = open_corpus(keeper.reading(), progress)
            projects.keep(known := keeper.project, keeper.name, keeper.files, len(corpus))
        return cls(Intake(plan.feeds(), plan.reading, known), plan, on_alert)

    @property
    def running(self) -> bool:
        return not self._stopped.is_set()

    @property
    def project(self) -> str:
        """Blank until a feed's first posts have come."""
        return self.posts.project

    @property
    def is_drill(self) -> bool:
        return isinstance(self.posts, Replay)

    @property
    def status(self) -> Status:
        feeds = self.posts.status.values() if isinstance(self.posts, Intake) else ()
        return Status(tuple(feeds), Status.of(self.project).faults)

    @property
    def has_examined_all(self) -> bool:
        project, lookout = projects.get(self.project), self._lookout
        return bool(project and lookout and lookout.examined == project.posts)

    @property
    def is_finished(self) -> bool:
        """Whether a replay has played out, with every post examined and every alert sent."""
        played = isinstance(self.posts, Replay) and not self.posts.left
        return played and self.has_examined_all and not self._courier.is_behind(self.project)

    def start(self) -> "Watch":
        steps: dict[str, Callable[[], float]] = {
            "alerts": self._look,
            "claims": self._review,
            "delivery": self._deliver,
        }
        if isinstance(posts := self.posts, Intake):
            self._locks.take(*filter(None, [self.project, *posts.status]))
            posts.drop_other_feeds()
            steps |= {feed.key: partial(posts.take, feed) for feed in posts.feeds}
        else:
            steps["replay"] = partial(self._play, posts)
        for step in steps.items():
            self._threads.append(threading.Thread(target=self._repeat, args=step, daemon=True))
            self._threads[-1].start()
        return self

    def stop(self) -> None:
        self._stopped.set()
        deadline = monotonic() + _RETRY_SECONDS  # a feed may be waiting on a slow server
        for thread in self._threads:
            thread.join(max(deadline - monotonic(), 0))
        if self._lookout:
            self._lookout.follower.stop()
            wait_for_cancelled()
        if self.project and not projects.get(self.project):
            self._forget()
        self._locks.release()

    def run_through(self, replay: Replay, steps: int, progress: Progress = silent) -> None:
        """In even steps and on this thread, so that it always goes the same way."""
        lookout, each = self._begun(), replay.left // max(steps, 1) + 1
        while replay.left:
            progress("Replaying", replay.fraction)
            replay.advance_by_posts(each)
            lookout.look(patient=True)
            lookout.follower.settle()
            lookout.review(patient=True)
        self._deliver()

    def _forget(self) -> None:
        """Remove what was cached after another process deleted the project."""
        if self._lookout:
            imported = self._lookout.follower.first.imported
            cache.pin(self.project, [imported.digest, passing_family(imported)])
        projects.forget_results(self.project)

    def _begun(self) -> Lookout:
        if not self._lookout:
            asked = {"watch": self.plan.watch, "false_alerts": self.plan.false_alerts}
            store.note(self.project, [("alerting", *it) for it in asked.items() if it[1]])
            self._courier.enrol(self.project)
            self._lookout = Lookout(self.project, self._unless_stopped)
        return self._lookout

    def _look(self) -> float:
        if self.project and not projects.get(self.project):
            self._stopped.set()
        elif self.project:
            self._locks.take(self.project)  # it may have begun after the watch did
            self._tell(self._begun().look(self._unless_stopped))
        return _LOOK_SECONDS / 2

    def _review(self) -> float:
        start = monotonic()
        if self._lookout:
            self._tell(self._lookout.review(self._unless_stopped))
        return max(2 * _LOOK_SECONDS, 3 * (monotonic() - start))

    def _tell(self, raised: list[Alert]) -> None:
        if raised and self._on_alert:
            for alert in raised:
                self._on_alert(alert, self._corpus)

    def _deliver(self) -> float:
        if self._lookout and self._courier.is_behind(self.project):
            self._courier.deliver(self.project, self._corpus)
        return _LOOK_SECONDS

    @property
    def _corpus(self) -> Corpus:
        return self._begun().follower.latest(patient=True).fit.settled.corpus

    def _play(self, replay: Replay) -> float:
        before, self._played = self._played, monotonic()
        if self._lookout and replay.left and not self.paused:
            replay.advance((self._played - before) * self.speed)
        return 1

    def _repeat(self, name: str, step: Callable[[], float]) -> None:
        """A step that fails is told to the users, and tried again."""
        told: str | None = None
        while self.running:
            try:
                wait, fault = step(), ""
            except Cancelled:
                return
            except EXPECTED as error:
                wait, fault = _RETRY_SECONDS, explained(error)
            except Exception:
                _log.exception("The watch met a fault")
                wait, fault = _RETRY_SECONDS, "A fault of its own: the terminal shows the details."
            if fault != told and self.project:
                with suppress(*EXPECTED):
                    words = f"Posts or alerts may be late. {fault}" if fault else None
                    store.note(self.project, [("faults", name, words)])
                    told = fault
            self._stopped.wait(wait)

    def _unless_stopped(self, doing: str, fraction: float) -> None:
        if not self.running:
            raise Cancelled
