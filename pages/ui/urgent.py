"""Urgent reports."""

from themeatlas.workspace.desk import Desk


def panel(desk: Desk) -> None:
    pass
