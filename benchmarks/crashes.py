"""Kill a process at random moments of import, fit and save, then look for what it called saved.

python -m benchmarks.crashes [--kills 50] [--full 10] [--seed 0]

In the `--full` rounds, writes also fail once a file reaches a random size, as on a full disk.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from benchmarks.harness import planted_corpus, print_row, scratch
from themeatlas.base.errors import EXPECTED
from themeatlas.base.source import Source
from themeatlas.pipeline.edits import Edit, Wording
from themeatlas.workspace import archives, projects, store
from themeatlas.workspace.desk import Desk
from themeatlas.workspace.views import View

LONGEST_LIFE = 2.0
"""In seconds: long enough for a whole session."""


def claim(*what: object) -> None:
    print(json.dumps(what), flush=True)


def finished(desk: Desk) -> Desk:
    desk.job.wait()
    return desk


def session(path: Path) -> None:
    """What a user does to a file. Each step that the desk calls saved is claimed."""
    desk = finished(Desk(Source(path)))
    for seed in (1, 2):
        if not (desk.saved and desk.atlas and (project := desk.project)):
            return
        claim("project", known := project.id, project.posts)
        for note in range(5):
            desk.record("notes", key := f"{seed}-{note}", "checked " * 500)
            if not desk.notice:
                claim("note", project.id, key)
        desk.edit(Edit("rename", [Wording.of(desk.atlas.topics[0])], label := f"Name {seed}"))
        if not desk.notice:
            claim("edit", project.id, label)
        desk.refit(seed=seed)
        if finished(desk).saved:
            claim("seed", project.id, desk.atlas.asked.seed)
    archives.write(projects.find(known), file := BytesIO())
    twin = archives.read(file)
    claim("project", twin.id, twin.posts)


def work(posts: Path, limit: int) -> None:
    """Session after session, each on posts that the workspace has not seen."""

    def fresh() -> Path:
        path = posts.with_name(f"{time.time_ns()}.csv")
        rows = posts.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join([rows[0], *random.sample(rows[1:], len(rows) - 1)]))
        return path

    paths = [fresh() for _ in range(3)]
    finished(Desk(Source(posts)))  # so that no kill is spent on starting up
    if limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    claim("ready")
    for path in paths:
        with suppress(*EXPECTED):
            session(path)


def killed(posts: Path, after: float, limit: int) -> list[list]:
    command = [sys.executable, "-m", __spec__.name, "--work", str(posts), "--limit", str(limit)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
        assert worker.stdout and worker.stdout.readline(), "the workspace no longer opens"
        time.sleep(after)
        worker.kill()
        claims = [json.loads(line) for line in worker.stdout if line.endswith("\n")]
    for original in set(posts.parent.glob("*.csv")) - {posts}:
        original.unlink()
    return claims


def holds(kind: str, id: str, value: object) -> bool:
    project = projects.get(id)
    if not project:
        return False
    if kind == "project":
        desk = finished(Desk(View(id, project.setup, {})))
        return bool(desk.atlas and len(desk.atlas.corpus) == value and not desk.job.trouble)
    if kind == "seed":
        return project.setup.settings.seed in range(int(str(value)), 3)
    if kind == "edit":
        return value in [edit.label for edit in store.edits(id)]
    return value in store.records(id, "notes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--full", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--limit", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.work:
        return work(args.work, args.limit)
    rng, claims = random.Random(args.seed), set[tuple]()
    with scratch() as folder:
        posts = planted_corpus(folder, 2_000, args.seed)
        killed(posts, 0, 0)  # makes the store
        for round in range(args.kills + args.full):
            store_size = (folder / "workspace.sqlite").stat().st_size
            limit = rng.choice([rng.randrange(1, 400_000), store_size + rng.randrange(200_000)])
            after = rng.uniform(0, LONGEST_LIFE)
            claims |= set(map(tuple, killed(posts, after, limit * (round >= args.kills))))
        unclaimed = {("project", each.id, each.posts) for each in projects.listed()} - claims
        return print_row(
            kills=args.kills,
            full=args.full,
            **Counter(f"{kind}s" for kind, _, _ in claims),
            lost=sum(not holds(*each) for each in claims),
            listed_but_broken=sum(not holds(*each) for each in unclaimed),
            store=store.rows("PRAGMA integrity_check")[0][0],
        )


if __name__ == "__main__":
    main()
