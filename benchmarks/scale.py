"""Many files against one of them: time, memory, the cost of each stage, and the dashboard's clicks.

python -m benchmarks.scale [--posts 4700000] [--parts 10] [--folder DIR]
                           [--stages] [--hotspots] [--workers 2] [--dashboard]
"""

import argparse
import json
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from time import perf_counter, process_time

from benchmarks.harness import (
    THEMEATLAS,
    Run,
    peak_mb,
    planted_corpus,
    print_row,
    run,
    scratch,
    timed,
)
from benchmarks.topics import OPTIONS, matches


def command(files: list[Path], *options: str) -> Run:
    """The whole command, with the cache empty."""
    with scratch():
        found = run(THEMEATLAS, "topics", *files, *OPTIONS, *options)
    topics = json.loads(found.output)["topics"]
    planted = json.loads(next(files[0].parent.glob("*.truth.json")).read_text())["topics"]
    print_row(
        files=len(files),
        seconds=found.seconds,
        cpu_s=found.cpu_seconds,
        peak_mb=found.peak_mb,
        recovered=sum(bool(matches(each, topics)) for each in planted),
    )
    return found


def stages(files: list[Path]) -> None:
    """Each stage is what happens between two reports of progress that name different steps."""
    import themeatlas
    from themeatlas.__main__ import share_one_heap

    def report(doing: str, fraction: float) -> None:
        if doing != steps[-1][0]:
            steps.append((doing, perf_counter(), process_time()))

    share_one_heap()
    steps = [("Starting", perf_counter(), process_time())]
    with scratch() as home:
        corpus = themeatlas.load(*files, progress=report)
        themeatlas.fit(corpus, places="kmeans:200", period="1d", topics=100, progress=report)
        report("", 1)
        stored = sum(file.stat().st_size for file in home.rglob("*"))
    for (doing, *start), (_, *end) in pairwise(steps[1:]):
        print_row(stage=doing, seconds=end[0] - start[0], cpu_s=end[1] - start[1])
    print_row(cache_mb=stored // 2**20, peak_mb=peak_mb())


def dashboard(files: list[Path]) -> None:
    from benchmarks.dashboard import clicks, searches
    from benchmarks.session import opened
    from themeatlas.__main__ import share_one_heap

    share_one_heap()
    with scratch():
        seconds, (app, desk) = timed(lambda: opened(*files))
        print_row(with_evidence_s=seconds, peak_mb=peak_mb())
        clicks(app, desk)
        searches(app, desk)
        print_row(peak_mb=peak_mb())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--posts", type=int, default=4_700_000, help="in each part")
    parser.add_argument("--parts", type=int, default=10)
    parser.add_argument("--folder", type=Path, help="of parts that make_corpus.py has written")
    parser.add_argument("--hotspots", action="store_true")
    parser.add_argument("--workers", type=int, help="compare with a cluster on loopback instead")
    parser.add_argument("--stages", action="store_true", help="time each stage instead")
    parser.add_argument("--dashboard", action="store_true", help="time the clicks instead")
    args = parser.parse_args()
    with ExitStack() as stack:
        folder = args.folder or stack.enter_context(scratch())
        if not args.folder:
            planted_corpus(folder, args.posts, 21, "--parts", str(args.parts))
        files, options = sorted(folder.absolute().glob("*.csv")), ["--hotspots"] * args.hotspots
        with scratch() as few:  # compiles the kernels
            planted_corpus(few, 600_000, 0, "--parts", "2")
            run(THEMEATLAS, "topics", *few.glob("*.csv"), *OPTIONS, "--hotspots")
        if args.stages or args.dashboard:
            (stages if args.stages else dashboard)(files)
        elif args.workers:
            from benchmarks.local_cluster import local_cluster

            alone = command(files, *options)
            address, _ = stack.enter_context(local_cluster(args.workers))
            shared = command(files, *options, "--scheduler", address)
            print_row(ratio=shared.seconds / alone.seconds, same=shared.output == alone.output)
        else:
            one, all_parts = command(files[:1], *options), command(files, *options)
            print_row(ratio=all_parts.seconds / one.seconds)


if __name__ == "__main__":
    main()
