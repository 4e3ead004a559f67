"""The groups of options that commands share. Each is a function that builds one object."""

import inspect
from collections.abc import Callable
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from themeatlas.base.errors import AtlasError
from themeatlas.base.settings import Area, Filter, Settings
from themeatlas.base.source import Source
from themeatlas.workspace.launch import Server

Files = Annotated[
    list[Path], Argument(metavar="FILE...", help="Files, folders or patterns that hold posts.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Reading = Callable[[list[Path]], Source]
"""How to read some files."""

_Column = Annotated[str | None, Option(metavar="COLUMN", help="Guessed when absent; '' for none.")]
_Day = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="Use these days only.")]


def taking(**groups: Callable[..., Any]) -> Callable[[Callable], Callable]:
    """Give a command the options of each group, and pass it what the group builds from them."""
    offered = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Callable) -> Callable:
        @wraps(command)
        def run(**given: Any) -> Any:
            built = {
                name: groups[name](**{option: given.pop(option) for option in options})
                for name, options in offered.items()
            }
            return command(**built, **given)

        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for parameter in (offered[name].values() if name in groups else [own])
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def reading(
    text: _Column = None,
    time: _Column = None,
    lat: _Column = None,
    lon: _Column = None,
    place: _Column = None,
    author: _Column = None,
    title: Annotated[
        str | None, Option(metavar="COLUMN", help="Put this column before the text.")
    ] = None,
    story: Annotated[
        str | None, Option("--story-column", metavar="COLUMN", help="Names each post's story.")
    ] = None,
    sheet: Annotated[str | None, Option(help="Of a workbook. Default: the likeliest.")] = None,
    timezone: Annotated[
        str | None,
        Option(metavar="ZONE", help="The zone for periods. Default: from the coordinates."),
    ] = None,
    file_timezone: Annotated[
        str | None,
        Option(metavar="ZONE", help="Of times that name none. Default: --timezone, or UTC."),
    ] = None,
    date_order: Annotated[
        str | None,
        Option(metavar="ORDER", help="day-first or month-first, where the file cannot tell."),
    ] = None,
    locate: Annotated[
        str, Option(help="How far to go to locate a post: auto, coordinates, place or text.")
    ] = "auto",
    gazetteer: Annotated[Path | None, Option(help="Your own places: name, lat, lon.")] = None,
    boundaries: Annotated[Path | None, Option(help="GeoJSON areas to pool by and draw.")] = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Share the work with a Dask cluster that sees these files."),
    ] = None,
) -> Reading:
    options = locals().copy()
    if address := options.pop("scheduler"):
        from themeatlas.base.cluster import adopt

        adopt(address)
    return lambda files: Source(files[0], more=tuple(files[1:]), **options)


def serving(
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Listen here. Beyond this machine, it needs sign-in.")
    ] = Server.host,
    port: Annotated[
        int | None, Option(min=1, max=65535, help="Default: the first free one from 8501.")
    ] = None,
    data: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="A folder of files to offer.")
    ] = None,
    public_name: Annotated[
        list[str] | None, Option(metavar="HOST", help="The name that people type, as of a proxy.")
    ] = None,
    passphrase_file: Annotated[
        Path | None, Option(help="Ask for the passphrase in it. Or set THEMEATLAS_PASSPHRASE.")
    ] = None,
    oidc: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="Sign in with the provider in it.")
    ] = None,
) -> Server:
    return Server(host, port, data, tuple(public_name or ()), passphrase_file, oidc)


def fitting(
    places: Annotated[
        str,
        Option(
            help="auto, kmeans:200, grid:8, km:5, h3:6, column:NAME, boundaries, author, hashtag, "
            "all or post."
        ),
    ] = "auto",
    period: Annotated[str, Option(help="auto, all, or a length: 30m, 6h, 1d, 1w.")] = "auto",
    topics: Annotated[str, Option(help="auto, or how many.")] = "auto",
    model: Annotated[str, Option(help="nmf, lda, lsa, gibbs, themes or timeplace.")] = "nmf",
    weighting: Annotated[str, Option(help="auto, contrast, tfidf or counts.")] = "auto",
    seed: int = 0,
    stop_words: Annotated[list[str] | None, Option(help="Your own, between commas.")] = None,
    stem: Annotated[bool, Option("--stem", help="Count a word's forms as one.")] = False,
    phrases: Annotated[bool, Option("--phrases", help="Join words that keep together.")] = False,
    every_post: Annotated[
        bool, Option("--every-post", help="themes, timeplace: also model posts with no topic.")
    ] = False,
    background: Annotated[float, Option(help="themes: λB.")] = Settings.background,
    locality: Annotated[float, Option(help="themes: λTL.")] = Settings.locality,
    smoothing: Annotated[float, Option(help="themes: from neighbours.")] = Settings.smoothing,
    seed_words: Annotated[
        list[str] | None, Option(help="themes: one theme's words, between commas.")
    ] = None,
) -> Settings:
    return Settings(**{name: value for name, value in locals().items() if value is not None})


def narrowing(
    keyword: Annotated[list[str] | None, Option(help="Use the posts with any of these.")] = None,
    first_day: _Day = None,
    last_day: _Day = None,
    last_hours: Annotated[float | None, Option(help="Use only the latest posts.")] = None,
    near: Annotated[
        tuple[float, float, float] | None, Option(metavar="LAT LON KM", help="Use this area only.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Use the posts with this value.")
    ] = None,
) -> Filter:
    first, last = (moment.date() if moment else None for moment in (first_day, last_day))
    area = Area(*near) if near else None
    return Filter(tuple(keyword or ()), first, last, area, _pairs(where or []), last_hours)


def _pairs(conditions: list[str]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    values: dict[str, tuple[str, ...]] = {}
    for condition in conditions:
        column, equals, value = condition.partition("=")
        if not equals:
            raise AtlasError(f"--where takes COLUMN=VALUE, not '{condition}'.")
        values[column] = (*values.get(column, ()), value)
    return tuple(values.items())
