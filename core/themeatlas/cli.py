"""The `themeatlas` command."""

import io
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

import themeatlas
from themeatlas import live_commands, project_commands
from themeatlas.base.errors import EXPECTED, AtlasError, choose, explained
from themeatlas.base.progress import shared, to_stderr
from themeatlas.base.settings import HOTSPOT_TESTS, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.base.windowing import Windowing
from themeatlas.figures import claim_printouts, printouts
from themeatlas.options import AsJson, Files, Reading, fitting, narrowing, reading, serving, taking
from themeatlas.pipeline.claims import find_claims
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.testing import tested
from themeatlas.workspace import launch, projects

app = typer.Typer(
    help="Find what people are talking about, where and when, in geotagged posts and reports.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(project_commands.app, name="projects")


@app.command()
@taking(server=serving, arrivals=live_commands.planning, read=reading)
def serve(
    server: launch.Server,
    arrivals: live_commands.Planning,
    read: Reading,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Default: the invented sample.")
    ] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Open a saved project instead.")
    ] = None,
    live: Annotated[
        str, typer.Option(metavar="SOURCE", help="Follow a folder, a file, a feed or a .toml.")
    ] = "",
) -> None:
    """Start the dashboard. This is the default command."""
    if planned := arrivals.plan(read, files or [], live, project or ""):
        planned.hand_to_server()
        launch.serve(Source(launch.SAMPLE), server)
    elif project is None:
        launch.serve(read(files or [launch.SAMPLE]), server)
    elif files or read([launch.SAMPLE]) != reading()([launch.SAMPLE]):
        raise AtlasError("A project has its own files and columns. Give --project without them.")
    else:
        launch.serve_project(projects.find(project).id, server)


@app.command()
@taking(read=reading)
def inspect(files: Files, read: Reading, as_json: AsJson = False) -> None:
    """Print the import report: the columns used, and what became of every row."""
    report = open_corpus(read(files), to_stderr()).report
    _print(asdict(report) if as_json else printouts.report_text(report))


@app.command()
@taking(settings=fitting, scope=narrowing, read=reading)
def topics(
    files: Files,
    settings: Settings,
    scope: Filter,
    read: Reading,
    hotspots: Annotated[bool, typer.Option(help="Test each topic for hotspots.")] = True,
    hotspot_test: Annotated[
        str, typer.Option(help="voices, or paper: any of ten words.")
    ] = "voices",
    as_json: AsJson = False,
) -> None:
    """Find the topics, most notable first."""
    choose("hotspot test", hotspot_test, HOTSPOT_TESTS)
    loading, finding, testing = shared(to_stderr(), 1, 1, 0.6 * hotspots)
    atlas = fit_corpus(open_corpus(read(files), loading), replace(settings, scope=scope), finding)
    if hotspots:
        atlas = tested(atlas, hotspot_test, testing)
    _remark(printouts.remarks(atlas))
    _print(printouts.topics_json(atlas) if as_json else printouts.topics_text(atlas))


@app.command()
@taking(scope=narrowing, read=reading)
def rumors(
    files: Files,
    scope: Filter,
    read: Reading,
    window: Annotated[str, typer.Option(help="auto, or a length: 30m, 6h, 1d.")] = "auto",
    edge_threshold: float = Windowing.edge_threshold,
    polish_threshold: float = Windowing.polish_threshold,
    as_json: AsJson = False,
) -> None:
    """Rank the claims to check. Each keyword, or each value of a story column, is one story."""
    how = Windowing(window, edge_threshold, polish_threshold)
    loading, progress = shared(to_stderr(), 1, 9)
    corpus = open_corpus(read(files), loading)
    found = find_claims(corpus, how, scope.keywords, replace(scope, keywords=()), None, progress)
    _remark([*printouts.problems(corpus), *found.notes])
    _print(claim_printouts.as_json(found) if as_json else claim_printouts.as_text(found))


@app.command()
@taking(settings=fitting, scope=narrowing, read=reading)
def search(
    files: Files,
    settings: Settings,
    scope: Filter,
    read: Reading,
    words: Annotated[str, typer.Option(help='Such as: flood basement, "no power" -joke')] = "",
    topic: Annotated[list[int] | None, typer.Option(help="Its id, counted from 0.")] = None,
    purpose: Annotated[list[str] | None, typer.Option(help="asking, offering, damage...")] = None,
    limit: Annotated[int, typer.Option(min=0, help="How many posts to print.")] = 20,
    order: Annotated[str, typer.Option(help="best, latest, earliest or repeated.")] = "best",
    as_json: AsJson = False,
) -> None:
    """Print the posts with some words, topic or purpose, and count them by each facet."""
    from themeatlas.figures import match_printouts

    progress = to_stderr()
    atlas = fit_corpus(open_corpus(read(files), progress), settings, progress).filtered(scope)
    found = themeatlas.search(
        atlas, words, topic=topic or (), purpose=purpose or (), progress=progress
    )
    _remark(printouts.problems(atlas.corpus))
    _print((match_printouts.as_json if as_json else match_printouts.as_text)(found, limit, order))


@app.command()
@taking(settings=fitting, scope=narrowing, read=reading)
def report(
    output: Annotated[
        Path, typer.Option("--output", "-o", help=".html, .xlsx, .csv, .geojson, .png or .svg.")
    ] = Path("report.html"),
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...")] = None,
    project: Annotated[str | None, typer.Option(help="A saved project, in place of files.")] = None,
    what: Annotated[
        str | None, typer.Option(help="Which table, shapes or figure, such as urgent, cells, map.")
    ] = None,
    number: Annotated[
        list[int] | None, typer.Option(help="A topic or claim for the figure, counted from 1.")
    ] = None,
    notes: Annotated[str | None, typer.Option(help="Handover notes.")] = None,
    include: Annotated[
        list[str] | None, typer.Option(help="accounts, points, contacts, columns or all.")
    ] = None,
    refit: Annotated[
        bool, typer.Option("--refit", help="Find the topics in the filtered posts alone.")
    ] = False,
    hotspot_test: Annotated[str, typer.Option(help="voices, or paper.")] = "voices",
    *,
    settings: Settings,
    scope: Filter,
    read: Reading,
) -> None:
    """Write a situation report, or export a table, shapes or a figure."""
    from themeatlas.report import opening
    from themeatlas.workspace.setups import Setup

    if bool(files) == bool(project):
        raise AtlasError("Name either the files to report on, or a --project.")
    if refit:
        settings, scope = replace(settings, scope=scope), Filter()
    setup = Setup(read(files or [launch.SAMPLE]), settings, scope, hotspot_test)
    options = what, number or (), notes, include or ()
    _remark(opening.write_from(setup, project, output, *options, to_stderr()))


app.command()(live_commands.watch)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a service may be started with none
        sys.stdout.reconfigure(errors="replace")
    arguments = sys.argv[1:]
    commands = {
        command.callback.__name__ for command in app.registered_commands if command.callback
    }
    if not arguments or arguments[0] not in {*commands, "projects", "--help"}:
        arguments = ["serve", *arguments]
    try:
        app(arguments, prog_name="themeatlas")
    except EXPECTED as error:
        sys.exit(printouts.printable(explained(error)))


def _remark(remarks: list[str]) -> None:
    for remark in remarks:
        print(printouts.printable(remark), file=sys.stderr)


def _print(result: str | dict) -> None:
    print(result if isinstance(result, str) else json.dumps(result, indent=1))
