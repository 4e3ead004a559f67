"""The watches that this server keeps: the one that it was started with, and any drills."""

import pandas as pd

from themeatlas.base.errors import AtlasError
from themeatlas.live.plans import Plan, servers_plan
from themeatlas.live.replay import Replay
from themeatlas.live.watch import Watch
from themeatlas.pipeline.corpus import Corpus
from themeatlas.workspace import desks, launch, projects
from themeatlas.workspace.desk import Desk

MAX_DRILLS = 4
_kept: list[Watch] = []
_opening: list[Watch] = []


def begin() -> None:
    """Start on what the command line asked for."""
    if not _kept and (plan := servers_plan()):
        _kept.append(Watch.of(plan).start())
        _opening.extend(_kept)
        awaiting()


def awaiting() -> Watch | None:
    """The server's own watch, while it has no project for new tabs to open on."""
    while _opening and _opening[0].project:
        launch.open_on(_opening.pop().project)
    return next(iter(_opening), None)


def on(project: str) -> Watch | None:
    return next((watch for watch in _kept if watch.project == project and watch.running), None)


def start_drill(desk: Desk, corpus: Corpus, start: pd.Timestamp | None, speed: float) -> None:
    """Replay a desk's posts, and move the desk to the replay."""
    if sum(watch.is_drill and watch.running for watch in _kept) >= MAX_DRILLS:
        raise AtlasError(f"{MAX_DRILLS} drills are running. Open one on the Data page, and end it.")
    project = desk.project
    name, origin = (project.name, project.id) if project else (corpus.source.name, "")
    replay = Replay(corpus, name, start, origin)
    _kept.append(Watch(replay, Plan(corpus.source, speed=speed)).start())
    desk.open_project(replay.project)


def end_drill(desk: Desk) -> None:
    """Delete it, and go back to the project that it replayed."""
    if drill := desk.project:
        origin = desk.records("replay").get("origin", "")
        delete_project(drill.id)
        if projects.get(origin):
            desk.open_project(origin)
        desk.notice = ""


def delete_project(project: str) -> None:
    """After the watch on it has stopped, which would otherwise cache its posts again."""
    if watch := on(project):
        watch.stop()
        _kept.remove(watch)
    desks.delete_project(project)
