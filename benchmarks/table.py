"""Every feature through every interface at several sizes, and the peers, as Markdown tables.

python -m benchmarks.table [--sizes 3000 200000 4700000] [--no-peers] [--nysol PYTHON]

The corpora are planted ones, on a seed that was not used in tuning. Kernels are compiled first.
"""

import argparse
import asyncio
import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

from playwright.sync_api import Page

import themeatlas
import themeatlas.api  # before the clock starts
from benchmarks import scan, subtopics, team, topics
from benchmarks.harness import THEMEATLAS, cpu_seconds, planted_corpus, run, scratch, timed
from benchmarks.serving import IDLE, laptop, serving

SEED = 31
PAGES = {
    "Alerts": "What has just changed?",
    "Data": "Did my file load right?",
    "Topics": "What are the topics?",
    "Snapshots": "Where",
    "Life cycles": "When",
    "Rumors": "Which claims are spreading?",
    "Posts": "Show me the posts",
    "Grid lab": "Why pool posts by place?",
    "Overview": "What is happening?",
}
_PAINTED = f"""(heading) =>
    document.querySelector('h1')?.innerText.toLowerCase().includes(heading.toLowerCase())
    && {IDLE}
    && !document.querySelector('[data-testid=stProgress], [data-stale=true]')"""
Seconds = dict[str, float]


def command_line(path: Path) -> Seconds:
    """Each is a whole process. The cache starts empty, and each finds what the earlier left."""
    with scratch() as folder:
        commands = {
            "Import": ["inspect", path],
            "Topics and hotspots": ["topics", path],
            "Claims": ["rumors", path],
            "First search": ["search", path, "--words", "the"],
            "Situation report": ["report", path, "-o", folder / "report.html"],
        }
        return {name: run(THEMEATLAS, *words).seconds for name, words in commands.items()}


def python(path: Path) -> Seconds:
    """One after another, in a new process with an empty cache."""
    with scratch():
        return json.loads(run(sys.executable, "-m", __spec__.name, "--python", path).output)


def python_steps(path: Path) -> Seconds:
    seconds: Seconds = {}
    seconds["Import"], corpus = timed(lambda: themeatlas.load(path))
    seconds["Topics and hotspots"], atlas = timed(lambda: themeatlas.fit(corpus))
    words = atlas.topics[0].words
    steps: dict[str, Callable[[], object]] = {
        "Life cycle and snapshot": lambda: (atlas.life_cycle(0), atlas.snapshot(0, 1)),
        "Claims": lambda: themeatlas.claims(corpus),
        "Urgent reports": lambda: themeatlas.urgent_reports(corpus),
        "First search": lambda: themeatlas.search(atlas, words[0]).table(),
        "Next search": lambda: themeatlas.search(atlas, words[1]).table(),
        "Situation report": lambda: themeatlas.write_report(atlas, path.with_suffix(".html")),
    }
    return seconds | {name: timed(step)[0] for name, step in steps.items()}


def browser(page: Page, *files: Path) -> Seconds:
    """From a command or a click until Chromium shows the whole page with no work left."""

    def painted(name: str) -> None:
        page.wait_for_function(_PAINTED, arg=PAGES[name])

    def visit(name: str) -> float:
        link = page.get_by_role("link", name=name, exact=True).first
        clicked = perf_counter()
        link.dispatch_event("click")
        painted(name)
        return perf_counter() - clicked

    with scratch() as folder:
        start = perf_counter()
        with serving(folder, *files) as port:
            page.goto(f"http://127.0.0.1:{port}")
            page.locator(".summary").first.wait_for()
            seconds = {"Command to the Overview's topics": perf_counter() - start}
            painted("Overview")
            seconds["The same, with hotspots and claims"] = perf_counter() - start
            seconds |= {f"{name}, first visit": visit(name) for name in list(PAGES)[:-1]}
            visit("Overview")
            seconds["Slowest repeat visit, to paint"] = max(map(visit, PAGES))
            page.goto("about:blank")
            with ThreadPoolExecutor() as thread:  # this one runs Playwright's event loop
                served = thread.submit(asyncio.run, _server_times(port)).result()
            return seconds | {"Slowest repeat visit, server time": max(served)}


async def _server_times(port: int) -> list[float]:
    seconds = []
    async with team.signed_in(port, "") as tab:
        for tab.page in [*PAGES, *PAGES]:
            start = perf_counter()
            await tab.run()
            seconds.append(perf_counter() - start)
            await tab.until_done()
    return seconds[len(PAGES) :]


def peers(paths: dict[int, Path], nysol: Path | None) -> None:
    print("\n| job | ours, s | peer | its s | times faster |\n" + "| --- " * 5 + "|")

    def row(job: str, ours: float, peer: str, theirs: float) -> None:
        print(f"| {job} | {ours:.2f} | {peer} | {theirs:.3g} | {theirs / ours:.3g} |", flush=True)

    for size, path in paths.items():
        ours, theirs = topics.ours(path), topics.baseline(path)
        found = f"{topics.recovered(path, ours)} against {json.loads(theirs.output)['recovered']}"
        job = f"{size:,} posts to topics ({found} of 40 planted)"
        row(job, ours.seconds, "pandas and scikit-learn", theirs.seconds)
    case = scan.synthetic_case(200, 12, 4_700_000)
    ours_s, draws_s = scan.beside_draws(case, 999, 3)
    row("A scan with 999 replicates, CPU", ours_s, "numpy, only to draw them", draws_s)
    if nysol:
        posts = subtopics.generated_case(30_000, 0, 2)
        ours_s = cpu_seconds(lambda: themeatlas.subtopics(posts), 3)
        row(
            "Subtopics of 30,000 posts, CPU",
            ours_s,
            "NYSOL",
            subtopics.nysol_subtopics(nysol, posts)[0],
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[3_000, 200_000, 4_700_000])
    parser.add_argument("--peers", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--nysol", type=Path, help="a Python that has NYSOL")
    parser.add_argument("--python", type=Path, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.python:
        return print(json.dumps(python_steps(asked.python)))
    with scratch() as folder, laptop() as page:
        paths = {size: planted_corpus(folder, size, SEED) for size in asked.sizes}
        python(planted_corpus(folder, 20_000, 0)), browser(page)  # compiles the kernels
        print("The sample:", {name: round(value, 2) for name, value in browser(page).items()})
        interfaces: dict[str, Callable[[Path], Seconds]] = {
            "Command line": command_line,
            "Python": python,
            "Browser": lambda path: browser(page, path),
        }
        print("\n| interface | feature |", *(f"{size:,} |" for size in paths))
        print("| --- " * (2 + len(paths)) + "|")
        for interface, measure in interfaces.items():
            columns = list(map(measure, paths.values()))
            for feature in columns[0]:
                cells = (f"{each[feature]:.{1 + (each[feature] < 1)}f} |" for each in columns)
                print(f"| {interface} | {feature} |", *cells, flush=True)
        page.close()
        return peers(paths, asked.nysol) if asked.peers else None


if __name__ == "__main__":
    main()
