"""Keeping watch: feeds or a replay, the lookout and the courier, each on a thread of its own."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import monotonic

import pandas as pd
from filelock import FileLock, Timeout

from themeatlas.base import cache
from themeatlas.base.errors import EXPECTED, AtlasError, Cancelled, explained
from themeatlas.base.progress import Progress, silent
from themeatlas.live.delivery import Courier
from themeatlas.live.intake import Intake
from themeatlas.live.lookout import Lookout
from themeatlas.live.plans import Plan
from themeatlas.live.replay import Replay
from themeatlas.live.status import Status
from themeatlas.pipeline.alerts import Alert, Alerting
from themeatlas.pipeline.corpus import Corpus, open_corpus
from themeatlas.workspace import alerting, launch, projects, store
from themeatlas.workspace.keeper import Keeper
from themeatlas.workspace.setups import Setup

_LOOK_SECONDS, _RETRY_SECONDS = 0.5, 10
_STEPS = 60
_log = logging.getLogger(__name__)
_watches: list["Watch"] = []


class Watch:
    def __init__(self, posts: Intake | Replay, plan: Plan) -> None:
        self.posts, self.plan, self.courier = posts, plan, Courier(plan.notify)
        self.speed, self.paused = plan.speed, False
        self.on_alert: Callable[[Alert], object] = lambda alert: None
        self.lookout: Lookout | None = None
        self._stopped, self._threads = threading.Event(), list[threading.Thread]()
        self._locks = [
            FileLock(cache.home() / f"watch-{cache.digest(key)[-32:]}.lock", 0, thread_local=False)
            for key in ([] if self.is_drill else filter(None, [self.project, *posts.status]))  # type: ignore[union-attr]
        ]

    @classmethod
    def of(cls, plan: Plan, progress: Progress = silent) -> "Watch":
        """Everything that can be refused is refused here, before any thread starts."""
        plan = plan.completed()
        Alerting(1 if plan.false_alerts is None else plan.false_alerts), Courier(plan.notify)
        if not plan.live:
            source = projects.find(plan.project).setup.source if plan.project else plan.reading
            name = launch.SAMPLE_NAME if source.path == launch.SAMPLE else source.name
            return cls(Replay(open_corpus(source, progress), name, _moment(plan.start)), plan)
        feeds, project = plan.feeds(), projects.find(plan.project).id if plan.project else ""
        if plan.files:
            keeper = Keeper.resuming(Setup(plan.reading), None)[0]
            corpus = open_corpus(keeper.reading(), progress)
            projects.keep(project := keeper.project, keeper.name, keeper.files, len(corpus))
        return cls(Intake(feeds, plan.reading, project), plan)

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

    def start(self) -> "Watch":
        try:
            for lock in self._locks:
                lock.acquire()
        except Timeout:
            raise AtlasError(
                "Another Theme Atlas is already reading these sources into a project. "
                "To look at it, run: themeatlas --project NAME"
            ) from None
        steps: dict[str, Callable[[], float]] = {"Alerts": self._look, "Claims": self._review}
        steps["Delivery"] = self._deliver
        if isinstance(posts := self.posts, Intake):
            steps |= {feed.name + feed.key: partial(posts.take, feed) for feed in posts.feeds}
        else:
            steps["Replay"] = partial(self._play, posts, [monotonic()])
        self._threads = [
            threading.Thread(None, self._repeat, None, it, daemon=True) for it in steps.items()
        ]
        for thread in self._threads:
            thread.start()
        _watches.append(self)
        return self

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join()
        for lock in self._locks:
            lock.release()
        with suppress(ValueError):
            _watches.remove(self)

    def run_through(self, replay: Replay, steps: int, progress: Progress = silent) -> None:
        """In even steps and on this thread, so that it always goes the same way."""
        lookout, each = self._lookout(), replay.left // max(steps, 1) + 1
        while replay.left:
            progress("Replaying", replay.fraction)
            replay.advance_by_posts(each)
            lookout.look(patient=True)
            lookout.follower.settle()
            lookout.review(patient=True)
        self._deliver()

    def _lookout(self) -> Lookout:
        if not self.lookout:
            asked = {"watch": self.plan.watch or None, "false_alerts": self.plan.false_alerts}
            store.note(self.project, [("alerting", *it) for it in asked.items() if it[1]])
            self.courier.enrol(self.project)
            self.lookout = Lookout(self.project, self._unless_stopped)
        return self.lookout

    def _look(self) -> float:
        for alert in self._lookout().look(self._unless_stopped) if self.project else ():
            self.on_alert(alert)
        return _LOOK_SECONDS

    def _review(self) -> float:
        start = monotonic()
        for alert in self.lookout.review(self._unless_stopped) if self.lookout else ():
            self.on_alert(alert)
        return max(2 * _LOOK_SECONDS, 3 * (monotonic() - start))

    def _deliver(self) -> float:
        if self.lookout and self.plan.notify:
            self.courier.deliver(self.project, self.lookout.follower.latest(patient=True).fit.settled.corpus)
        return _LOOK_SECONDS

    def _play(self, replay: Replay, last: list[float]) -> float:
        passed, last[0] = monotonic() - last[0], monotonic()
        if self.lookout and replay.left and not self.paused:
            replay.advance(passed * self.speed)
        return 1

    def _repeat(self, name: str, step: Callable[[], float]) -> None:
        """A step that fails is told to the users, and tried again."""
        told: str | None = None
        while not self._stopped.is_set():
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
        if self._stopped.is_set():
            raise Cancelled


def replayed(plan: Plan, progress: Progress, steps: int = _STEPS) -> tuple[list[Alert], Corpus]:
    """The alerts of a whole replay, earliest first. Their posts have the ids of the files' own."""
    watch = Watch.of(plan, progress)
    assert isinstance(watch.posts, Replay)
    replay = watch.posts
    try:
        watch.run_through(replay, steps, progress)
        alerts = sorted(alerting.after(watch.project, 0), key=lambda alert: alert.raised)
        return [replace(each, posts=replay.ids(each.posts)) for each in alerts], replay.corpus
    finally:
        projects.delete(watch.project)


def watch_on(project: str) -> Watch | None:
    """The watch that this process keeps on a project. For "", one that has no posts yet."""
    return next((watch for watch in _watches if watch.project == project), None)


def _moment(written: str) -> pd.Timestamp | None:
    try:
        return pd.Timestamp(written) if written else None
    except ValueError:
        raise AtlasError(f"'{written}' is not a time. Write it like 2024-06-08 14:00.") from None
