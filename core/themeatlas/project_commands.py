"""The `themeatlas projects` commands."""

import json
from pathlib import Path
from typing import Annotated

import typer

from themeatlas.base.errors import AtlasError
from themeatlas.figures import phrases
from themeatlas.options import AsJson
from themeatlas.workspace import archives, projects
from themeatlas.workspace.projects import Project

Wanted = Annotated[str, typer.Argument(metavar="PROJECT", help="Its name or its id.")]

app = typer.Typer(help="List, rename, delete, export or import saved projects.")


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the projects, the latest changed first."""
    known = projects.listed()
    if as_json:
        print(json.dumps({"projects": list(map(_facts, known))}, indent=1))
    else:
        print("\n".join(map(_line, known)) or "No projects yet. Open a file in the dashboard.")


@app.command()
def rename(wanted: Wanted, name: str) -> None:
    """Give a project another name."""
    project = projects.find(wanted)
    projects.rename(project.id, name)
    print(_line(projects.find(project.id)))


@app.command()
def delete(
    wanted: Wanted, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Remove a project's copies of its posts, with all topics, edits and notes."""
    project = projects.find(wanted)
    if not yes:
        typer.confirm(f"Delete '{project.name}' for good?", abort=True, err=True)
    projects.delete(project.id)
    print(f"Deleted '{project.name}'. Your own file, and any export, stay where they are.")


@app.command()
def export(
    wanted: Wanted,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: NAME.themeatlas, here.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is there.")] = False,
) -> None:
    """Write a project as one file. It holds every post."""
    project = projects.find(wanted)
    target = output or Path()
    if target.is_dir():
        target /= archives.file_name(project)
    if target.exists() and not force:
        raise AtlasError(f"{target} exists. Name another file with -o, or add --force.")
    archives.export_project(project, target)
    print(target)


@app.command("import")
def import_file(file: Path) -> None:
    """Add an exported project. It never replaces one."""
    print(_line(archives.import_project(file)))


def _line(project: Project) -> str:
    saved, posts = project.saved.astimezone(), phrases.amount(project.posts, "posts")
    return f"{project.id[: projects.SHORT_ID]}  {saved:%Y-%m-%d %H:%M}  {posts:>15}  {project.name}"


def _facts(project: Project) -> dict:
    facts = {name: getattr(project, name) for name in ("id", "name", "posts", "topics")}
    return facts | {"saved": project.saved.isoformat()}
