"""The manual's examples run, and its links lead somewhere."""

import json
import re
import shlex

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import themeatlas
from themeatlas.base.source import Source
from themeatlas.cli import app
from themeatlas.workspace import projects
from themeatlas.workspace.copies import Files
from themeatlas.workspace.launch import DASHBOARD, SAMPLE

PAGES = [DASHBOARD / "README.md", *sorted((DASHBOARD / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
WARD = [[-80, 33], [-77, 33], [-77, 35], [-80, 35], [-80, 33]]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    found = (re.match(r"(?:uv run |\w+=\S+ )*themeatlas(?: (.*))?$", line) for line in lines)
    return [shlex.split(match[1] or "", comments=True) for match in found if match]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """What the examples call for: a few of the sample's posts, under each of their names."""
    folder, posts = tmp_path_factory.mktemp("manual"), pd.read_csv(SAMPLE, dtype=str)[::15]
    for name in ("posts.csv", "reports.csv", "sample_data/hurricane_week.csv.gz"):
        (folder / name).parent.mkdir(exist_ok=True)
        posts.assign(thread=posts["source"]).to_csv(folder / name, index=False)
    shape = {"type": "Polygon", "coordinates": [WARD]}
    ward = {"type": "Feature", "properties": {"name": "Coast"}, "geometry": shape}
    (folder / "wards.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": [ward]})
    )
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.stem)
def test_the_python_examples_run_and_print_what_they_say(page, files, monkeypatch, capsys):
    monkeypatch.chdir(files)
    names = {"themeatlas": themeatlas, "atlas": themeatlas.fit("posts.csv")}
    for block in blocks(page, "python"):
        if "scheduler=" not in block:  # test_cluster.py has a cluster for that
            exec(compile(block, page.name, "exec"), names)
            printed = capsys.readouterr().out
            assert all(said in printed for said in re.findall(r"(?m)^print.*  # (.*)", block))


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.stem)
def test_the_commands_run_or_if_they_would_not_end_are_understood(page, files, monkeypatch):
    monkeypatch.chdir(files)
    known = Files.of(Source("posts.csv"))
    projects.keep(known.identity, "Storm Juniper", known, 0)
    for words in commands(page):
        name, *rest = words if words and words[0] in COMMANDS else ["serve", *words]
        if name in ("serve", "watch") or not all(map(_is_at_hand, rest)):
            offered = {option for known in COMMANDS[name].params for option in known.opts}
            assert {word for word in rest if word.startswith("--")} <= offered, words
        else:
            assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0, words


def _is_at_hand(word):
    return word != "--scheduler" and "/" not in word


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.stem)
def test_links_lead_to_a_page_and_a_heading(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*\]\([^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, (path, anchor)
