"""The desks that this server has open."""

import threading
from collections import OrderedDict

from themeatlas.base.errors import EXPECTED
from themeatlas.workspace import launch, projects, views
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.following import stop_following
from themeatlas.workspace.jobs import wait_for_cancelled

MAX_DESKS = 32
_DEAD_LINK = "That link leads to no project here. It may have been deleted."

_desks: OrderedDict[str, Desk] = OrderedDict()
_lock = threading.Lock()


def desk_for(wanted: str, person: str = "", link: str = "") -> Desk:
    """The desk with this id, if it is this person's and at this link. The stalest is closed.

    Otherwise a new one, at the link or on the opening file. So an address that is passed on
    shows the same view, and gives no hold on the sender's desk.
    """
    with _lock:
        desk = _desks.get(wanted)
        if not desk or desk.person != person or (link and link != desk.link):
            desk = _new_desk(person, link)
        _desks[desk.id] = desk
        _desks.move_to_end(desk.id)
        if len(_desks) > MAX_DESKS:
            _desks.popitem(last=False)[1].cancel_all()
        return desk


def delete_project(project: str) -> None:
    """Delete a project, after every desk has stopped working on it."""
    with _lock:
        inside = [
            each for each in _desks.values() if each.keeper and each.keeper.project == project
        ]
    for desk in inside:
        desk.cancel_all()
    stop_following(project)
    wait_for_cancelled()  # those of desks that have since moved on, too
    try:
        projects.delete(project)
    finally:
        for desk in inside:
            desk.catch_up()


def _new_desk(person: str, link: str) -> Desk:
    try:
        linked = views.followed(link) if link else None
        start = linked or views.as_left(launch.opening_project())
    except EXPECTED:  # the desk's own job will meet the same trouble, and say so
        return Desk(launch.opening_source(), person)
    desk = Desk(start or launch.opening_source(), person)
    if link and not linked:
        desk.notice = _DEAD_LINK
    return desk
