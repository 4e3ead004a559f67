"""A watch with no dashboard: what its operator is told, and a whole replay at once."""

from collections.abc import Iterator
from dataclasses import replace
from time import sleep

from themeatlas.base.progress import Progress
from themeatlas.live.plans import Plan
from themeatlas.live.replay import Replay
from themeatlas.live.status import Status
from themeatlas.live.watch import Watch
from themeatlas.pipeline.alerts import Alert
from themeatlas.pipeline.corpus import Corpus
from themeatlas.workspace import alerting, projects

_STEPS, _EVERY_SECONDS = 60, 0.5


def remarks(watch: Watch) -> Iterator[str]:
    """What an operator should hear, as it happens, until a replay ends or the project goes."""
    project, before = "", dict[str, str]()
    while watch.running:
        if watch.project != project:
            project = watch.project
            yield f"Watching. To look: themeatlas --project {project[: projects.SHORT_ID]}"
        now = _troubles(watch.status)
        yield from (line for line in now if line not in before)
        yield from (f"Well again: {name}" for name in {*before.values()} - {"", *now.values()})
        before = now
        if watch.is_finished:
            return
        sleep(_EVERY_SECONDS)
    yield projects.DELETED


def replayed(plan: Plan, progress: Progress, steps: int = _STEPS) -> tuple[list[Alert], Corpus]:
    """The alerts of a whole replay, earliest first. Their posts have the ids of the files' own."""
    watch = Watch.of(plan, None, progress)
    assert isinstance(watch.posts, Replay)
    replay = watch.posts
    try:
        watch.run_through(replay, steps, progress)
        alerts = sorted(alerting.after(watch.project, 0), key=lambda alert: alert.raised)
        return [replace(each, posts=replay.ids(each.posts)) for each in alerts], replay.corpus
    finally:
        projects.delete(watch.project)


def _troubles(status: Status) -> dict[str, str]:
    """Each line to say, and what would be well again if it ended. Skipped rows stay skipped."""
    lines = {f"{feed.name}: {feed.skipped}": "" for feed in status.feeds if feed.skipped}
    lines |= {f"{feed.name}: {feed.down}": feed.name for feed in status.feeds if feed.down}
    return lines | {fault: fault for fault in status.faults}
