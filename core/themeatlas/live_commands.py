"""The `themeatlas watch` command, and the options that `serve` shares with it."""

import json
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from themeatlas.base.errors import AtlasError
from themeatlas.base.progress import to_stderr
from themeatlas.base.settings import typed_phrases
from themeatlas.figures.printouts import printable
from themeatlas.options import Reading, reading, taking
from themeatlas.workspace import launch, projects

if TYPE_CHECKING:
    from themeatlas.live.plans import Plan
    from themeatlas.pipeline.alerts import Alert
    from themeatlas.pipeline.corpus import Corpus


@dataclass(frozen=True)
class Planning:
    """What the options say of replaying and alerting."""

    replay: bool
    speed: float
    start: str
    watch: tuple[str, ...]
    false_alerts: float | None
    notify: tuple[str, ...]

    def plan(self, read: Reading, files: list[Path], live: str, project: str) -> "Plan | None":
        """`files` come before the posts of the `live` source. None if no posts are to arrive."""
        if live and self.replay:
            raise AtlasError(
                "A live source cannot be replayed. Leave out --replay, --speed and --start."
            )
        if files and project:
            raise AtlasError("A project has its own files. Give --project without them.")
        if not (live or self.replay):
            if self.watch or self.false_alerts is not None:
                raise AtlasError("Alerts need posts that arrive. Add --live SOURCE or --replay.")
            return None
        from themeatlas.live.plans import Plan

        return Plan(
            read(files or [launch.SAMPLE]),
            files=bool(files),
            live=live,
            project=project,
            notify=self.notify,
            watch=self.watch,
            false_alerts=self.false_alerts,
            speed=self.speed,
            start=self.start,
        ).checked()


def planning(
    replay: Annotated[
        bool, Option("--replay", help="Play the files as if they were live.")
    ] = False,
    speed: Annotated[
        float | None, Option(min=0.01, max=1e7, help="Of a replay: 60 is an hour a minute.")
    ] = None,
    start: Annotated[
        str, Option(metavar="TIME", help="Of a replay. Earlier posts are its past.")
    ] = "",
    watch: Annotated[list[str] | None, Option(metavar="TERM", help="Alert on it sooner.")] = None,
    false_alerts: Annotated[float | None, Option(help="Allowed a day. Default: 1.")] = None,
    notify: Annotated[
        list[str] | None,
        Option(metavar="ADDRESS", envvar="THEMEATLAS_NOTIFY", help="Send alerts here, by Apprise."),
    ] = None,
) -> Planning:
    replay, terms = bool(replay or speed or start), typed_phrases(watch or ())
    return Planning(replay, speed or 0, start, terms, false_alerts, tuple(notify or ()))


@taking(arrivals=planning, read=reading)
def watch(
    source: Annotated[
        str,
        Argument(help="A folder, a growing file, a feed's address, or a .toml that lists them."),
    ],
    arrivals: Planning,
    read: Reading,
    past: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Earlier posts, which show what is usual.")
    ] = None,
    project: Annotated[str, Option(metavar="NAME", help="Add to this saved project.")] = "",
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each.")] = False,
) -> None:
    """Follow live posts with no browser, and print each alert."""
    from themeatlas.figures import alerts
    from themeatlas.live.unattended import remarks, replayed
    from themeatlas.live.watch import Watch

    def tell(alert: "Alert", corpus: "Corpus") -> None:
        line = json.dumps(alerts.as_json(alert, corpus)) if as_json else alerts.line(alert, corpus)
        print(printable(line), flush=True)

    if arrivals.replay:
        asked = arrivals.plan(read, [*(past or []), Path(source)], "", project)
    else:
        asked = arrivals.plan(read, past or [], source, project)
    if not asked:
        raise AtlasError("Name a folder, a file, a feed's address or a .toml to watch.")
    if not (asked.live or asked.speed):
        found, corpus = replayed(asked, to_stderr())
        for alert in found:
            tell(alert, corpus)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a drill is cleared away
    kept = Watch.of(asked, tell).start()
    try:
        for remark in remarks(kept):
            print(printable(remark), file=sys.stderr, flush=True)
    finally:
        kept.stop()
        if kept.is_drill:
            projects.delete(kept.project)
