"""Kill a process at random moments of import, fit and save, then look for what it called saved.

python -m benchmarks.crashes [--kills 50] [--full 10] [--seed 0]

In the `--full` rounds, writes also fail once a file reaches a random size, as on a full disk.
"""

import argparse
import multiprocessing
import random
import resource
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BytesIO
from math import nan
from pathlib import Path

import pyarrow as pa

from benchmarks.harness import planted_corpus, print_row, scratch, timed
from themeatlas.base import executor
from themeatlas.base.errors import EXPECTED
from themeatlas.base.partitions import NO_TIME
from themeatlas.base.source import Source
from themeatlas.ingest.arrivals import as_batch
from themeatlas.pipeline.edits import Edit, Wording
from themeatlas.workspace import archives, projects, store, views
from themeatlas.workspace.desk import Desk

POSTS, BATCHES = 2_000, 3
_FORKED = 3
"""A forked process is slower at first, and the kills must still reach its last step."""
Claim = tuple[str, str, int | str]
"""What was saved, in which project, and its value."""


def finished(desk: Desk) -> Desk:
    desk.job.wait()
    return desk


def session(path: Path, claim: Callable[[Claim], object]) -> None:
    """What a user does to a file. Each step that is called saved is claimed."""
    desk = finished(Desk(Source(path)))
    for seed in (1, 2):
        if not (desk.saved and desk.atlas and (project := desk.project)):
            return
        claim(("project", known := project.id, 0))
        for note in range(5):
            desk.record("notes", key := f"{seed}-{note}", "checked " * 500)
            if not desk.notice:
                claim(("note", known, key))
        desk.edit(Edit("rename", [Wording.of(desk.atlas.topics[0])], label := f"Name {seed}"))
        if not desk.notice:
            claim(("edit", known, label))
        desk.refit(seed=seed)
        if finished(desk).saved:
            claim(("seed", known, desk.atlas.asked.seed))
    for count in range(1, BATCHES + 1):
        post = {"time": [NO_TIME], "lat": [nan], "lon": [nan], "file.text": [f"Later post {count}"]}
        batch = as_batch(pa.table(post), {"text": "text"})
        projects.append(known, batch, [("positions", "feed", count)])
        claim(("append", known, count))
    archives.write(projects.find(known), file := BytesIO())
    claim(("project", archives.read(file).id, 0))


def unseen(posts: Path, rng: random.Random) -> Path:
    """The same posts in another order, which makes them a new project."""
    header, *rows = posts.read_bytes().splitlines(keepends=True)
    path = posts.with_name(f"unseen-{rng.getrandbits(64)}.csv")
    path.write_bytes(b"".join([header, *rng.sample(rows, len(rows))]))
    return path


def killed(paths: list[Path], after: float, limit: int) -> set[Claim]:
    """The process is forked, so that no kill is spent on starting up. The files are then lost."""

    def work() -> None:
        executor._pool = ThreadPoolExecutor(executor.THREADS)  # threads do not survive a fork
        if limit:
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
        for path in paths:
            with suppress(*EXPECTED):
                session(path, sender.send)

    receiver, sender = multiprocessing.Pipe(duplex=False)
    worker = multiprocessing.get_context("fork").Process(target=work)
    worker.start()
    time.sleep(after)
    worker.kill()
    worker.join()
    assert limit or worker.exitcode == -9, "the worker ended before it was killed"
    for path in paths:
        path.unlink()
    told = set()
    while receiver.poll():
        told.add(receiver.recv())
    return told


def holds(kind: str, project: str, value: int | str) -> bool:
    view = views.as_left(project)
    if not view:
        return False
    position = store.records(project, "positions").get("feed", 0)
    if kind == "project":
        desk = finished(Desk(view))
        return bool(desk.corpus and len(desk.corpus) == POSTS + position and not desk.job.trouble)
    if kind == "seed":
        return view.setup.settings.seed >= int(value)
    if kind == "append":
        return position >= value
    if kind == "edit":
        return value in [edit.label for edit in store.edits(project)]
    return value in store.records(project, "notes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--full", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, claims = random.Random(args.seed), set[Claim]()
    with scratch() as folder:
        posts = planted_corpus(folder, POSTS, args.seed)
        session(posts, lambda claim: None)
        life, _ = timed(lambda: session(unseen(posts, rng), lambda claim: None))
        for round in range(args.kills + args.full):
            store_size = (folder / "workspace.sqlite").stat().st_size
            limit = rng.choice([rng.randrange(1, 400_000), store_size + rng.randrange(100_000)])
            paths = [unseen(posts, rng) for _ in range(8)]
            claims |= killed(paths, rng.uniform(0, _FORKED * life), limit * (round >= args.kills))
        unclaimed = {("project", each.id, 0) for each in projects.listed()} - claims
        print_row(
            kills=args.kills,
            full=args.full,
            **Counter(f"{kind}s" for kind, _, _ in claims),
            lost=sum(not holds(*each) for each in claims),
            listed_but_broken=sum(not holds(*each) for each in unclaimed),
            store=store.rows("PRAGMA integrity_check")[0][0],
        )


if __name__ == "__main__":
    main()
