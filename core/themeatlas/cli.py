"""The `themeatlas` command."""

import json
import sys
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from themeatlas.base.errors import EXPECTED, AtlasError, choose, explained
from themeatlas.base.progress import Progress
from themeatlas.base.settings import HOTSPOT_TESTS, Area, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.figures import printouts
from themeatlas.pipeline.corpus import open_corpus
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.testing import tested
from themeatlas.workspace import launch

app = typer.Typer(
    help="Find what people are talking about, where and when, in geotagged posts and reports.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

File = Annotated[Path, typer.Argument(help="A CSV (also gzipped) or Parquet file of posts.")]
Column = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Guessed when absent; '' for none.")
]
Timezone = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="The zone for periods. Default: from the coordinates."),
]
FileTimezone = Annotated[
    str | None,
    typer.Option(
        metavar="ZONE", help="The zone of times that name none. Default: --timezone, or UTC."
    ),
]
DateOrder = Annotated[
    str | None,
    typer.Option(metavar="ORDER", help="day-first or month-first, where the file cannot tell."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Fit on these days only.")]


@app.command()
def serve(
    file: Annotated[Path | None, typer.Argument(help="Default: the invented sample.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 8501.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="A folder of files to offer.")
    ] = None,
    text: Column = None,
    time: Column = None,
    lat: Column = None,
    lon: Column = None,
    place: Column = None,
    author: Column = None,
    timezone: Timezone = None,
    file_timezone: FileTimezone = None,
    date_order: DateOrder = None,
) -> None:
    """Start the dashboard. This is the default command."""
    options = text, time, lat, lon, place, author, timezone, file_timezone, date_order
    launch.serve(Source(file or launch.SAMPLE, *options), data, port)


@app.command()
def inspect(
    file: File,
    text: Column = None,
    time: Column = None,
    lat: Column = None,
    lon: Column = None,
    place: Column = None,
    author: Column = None,
    timezone: Timezone = None,
    file_timezone: FileTimezone = None,
    date_order: DateOrder = None,
    as_json: AsJson = False,
) -> None:
    """Print the import report: the columns used, and what became of every row."""
    source = Source(file, text, time, lat, lon, place, author, timezone, file_timezone, date_order)
    report = open_corpus(source, _to_stderr()).report
    _print(asdict(report) if as_json else printouts.report_text(report))


@app.command()
def topics(
    file: File,
    places: Annotated[
        str,
        typer.Option(
            help="auto, kmeans:200, grid:8, km:5, h3:6, column:NAME, author, hashtag, all or post."
        ),
    ] = "auto",
    period: Annotated[str, typer.Option(help="auto, all, or a length: 30m, 6h, 1d, 1w.")] = "auto",
    topics: Annotated[str, typer.Option(help="auto, or how many.")] = "auto",
    model: Annotated[str, typer.Option(help="nmf, lda or lsa.")] = "nmf",
    weighting: Annotated[str, typer.Option(help="auto, contrast, tfidf or counts.")] = "auto",
    seed: int = 0,
    hotspots: Annotated[bool, typer.Option(help="Test each topic for hotspots.")] = True,
    hotspot_test: Annotated[
        str, typer.Option(help="voices, or paper: any of ten words.")
    ] = "voices",
    stop_words: Annotated[list[str] | None, typer.Option(help="Your own, between commas.")] = None,
    keyword: Annotated[
        list[str] | None, typer.Option(help="Fit on posts with any of these.")
    ] = None,
    first_day: Day = None,
    last_day: Day = None,
    near: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="LAT LON KM", help="Fit on this area."),
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Fit on posts with this value.")
    ] = None,
    text: Column = None,
    time: Column = None,
    lat: Column = None,
    lon: Column = None,
    place: Column = None,
    author: Column = None,
    timezone: Timezone = None,
    file_timezone: FileTimezone = None,
    date_order: DateOrder = None,
    as_json: AsJson = False,
) -> None:
    """Find the topics, most notable first."""
    first, last = (moment.date() if moment else None for moment in (first_day, last_day))
    scope = Filter(
        tuple(keyword or ()), first, last, Area(*near) if near else None, _pairs(where or [])
    )
    settings = Settings(
        places, period, topics, model, weighting, seed, tuple(stop_words or ()), scope
    )
    source = Source(file, text, time, lat, lon, place, author, timezone, file_timezone, date_order)
    choose("hotspot test", hotspot_test, HOTSPOT_TESTS)
    progress = _to_stderr()
    atlas = fit_corpus(open_corpus(source, progress), settings, progress)
    if hotspots:
        atlas = tested(atlas, hotspot_test, progress)
    for remark in printouts.remarks(atlas):
        print(remark, file=sys.stderr)
    _print(printouts.topics_json(atlas) if as_json else printouts.topics_text(atlas))


def main() -> None:
    arguments = sys.argv[1:]
    commands = {
        command.callback.__name__ for command in app.registered_commands if command.callback
    }
    if not arguments or arguments[0] not in {*commands, "--help"}:
        arguments = ["serve", *arguments]
    try:
        app(arguments, prog_name="themeatlas")
    except EXPECTED as error:
        sys.exit(printouts.printable(explained(error)))


def _pairs(conditions: list[str]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    values: dict[str, tuple[str, ...]] = {}
    for condition in conditions:
        column, equals, value = condition.partition("=")
        if not equals:
            raise AtlasError(f"--where takes COLUMN=VALUE, not '{condition}'.")
        values[column] = (*values.get(column, ()), value)
    return tuple(values.items())


def _print(result: str | dict) -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    print(result if isinstance(result, str) else json.dumps(result, indent=1))


def _to_stderr() -> Progress:
    """One line a step. Quick runs stay quiet, so that a refusal is their only message."""
    shown, started = set[str](), monotonic()

    def report(doing: str, fraction: float) -> None:
        if doing not in shown and monotonic() > started + 1:
            shown.add(doing)
            print(f"{doing}...", file=sys.stderr)

    return report
