"""`themeatlas projects`, and `serve --project`."""

import io
import json
import os
import sys

import pytest
from builders import csv_of

from themeatlas import cli
from themeatlas.base.source import Source
from themeatlas.workspace import launch, projects
from themeatlas.workspace.copies import Files


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """What a command printed, or else why it refused."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr("runpy.run_module", lambda *_, **__: None)

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["themeatlas", *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code or capsys.readouterr().out

    return run


@pytest.fixture
def storm(tmp_path):
    (path := tmp_path / "posts.csv").write_text(csv_of(text=["river rising", "bridge shut"]))
    files = Files.of(Source(path))
    projects.keep(files.identity, "Storm", files, 2)
    return files.identity


def test_a_project_is_listed_and_renamed(run, storm):
    assert run("projects", "list").endswith("2 posts  Storm\n")
    run("projects", "rename", storm[:8], "Flood")
    (listed,) = json.loads(run("projects", "list", "--json"))["projects"]
    assert (listed["id"], listed["name"], listed["posts"]) == (storm, "Flood", 2)
    assert "no project called 'Storm'" in run("projects", "rename", "Storm", "Gale")


def test_deleting_asks_first(run, storm):
    for typed in "", "n\n":
        run("projects", "delete", "Storm", typed=typed)
        assert projects.get(storm)
    run("projects", "delete", "Storm", typed="y\n")
    assert "No projects yet" in run("projects", "list")


def test_an_export_overwrites_nothing_and_brings_the_project_back(run, storm):
    assert run("projects", "export", "Storm") == "Storm.themeatlas\n"
    assert "posts.csv exists" in run("projects", "export", "Storm", "-o", "posts.csv")
    run("projects", "delete", "Storm", "--yes")
    run("projects", "import", "Storm.themeatlas")
    assert projects.find("Storm").id == storm


def test_the_dashboard_opens_on_a_named_project(run, storm):
    for extra in ["posts.csv"], ["--text", "body"]:
        assert "its own files" in run("serve", "--project", "Storm", *extra)
    run("--project", "Storm")
    assert launch.opening_project() == storm


def test_a_name_that_the_terminal_cannot_spell_is_still_listed(run, storm, monkeypatch):
    projects.rename(storm, "Storm 台風")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    run("projects", "list")
    terminal.seek(0)
    assert terminal.read().endswith("Storm ??\n")


def test_a_command_runs_with_its_output_closed(run, storm, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    run("--project", "Storm")
    assert launch.opening_project() == storm
