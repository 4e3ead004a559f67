"""How posts are located."""

from themeatlas.workspace.desk import Desk


def panel(desk: Desk) -> None:
    pass
