"""How fast each format is imported, and how soon hostile files are refused under a memory cap.

python -m benchmarks.files [POSTS]
"""

import gzip
import resource
import subprocess
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter

import pandas as pd

from benchmarks.harness import THEMEATLAS, planted_corpus, print_row, scratch, timed
from themeatlas.base.progress import silent
from themeatlas.base.source import Source
from themeatlas.ingest.importer import import_file

MB = 2**20
CAP = 2 * 2**30
WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    "csv": lambda posts, path: posts.to_csv(path, index=False),
    "parquet": lambda posts, path: posts.to_parquet(path),
    "jsonl": lambda posts, path: posts.to_json(path, orient="records", lines=True),
    "xlsx": lambda posts, path: posts[:50_000].to_excel(path, index=False, engine="xlsxwriter"),
}


def speeds(folder: Path, count: int) -> None:
    """Reading, parsing and storing, without splitting the texts into words."""
    posts = pd.read_csv(planted_corpus(folder, count, 0))
    for suffix, write in WRITERS.items():
        write(posts, path := folder / f"posts.{suffix}")
        seconds, imported = timed(partial(import_file, Source(path), silent, lambda *_: None))
        read = sum(partition.size for partition in imported.partitions)
        print_row(format=suffix, posts=read, seconds=seconds, posts_per_second=int(read / seconds))


def write_hostile(folder: Path) -> None:
    with (
        zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("posts.csv", "w") as member,
    ):
        for _ in range(100):
            member.write(b"a b\n" * MB)
    rows = gzip.compress((b"1," + b"a b " * 30 + b"\n") * 2**16)
    (folder / "bomb.csv.gz").write_bytes(gzip.compress(b"id,text\n") + rows * 1000)
    field = "a b " * (25 * MB)
    (folder / "field.csv").write_text(f'id,text\n1,no power\n2,"{field}"\n')
    (folder / "field.jsonl").write_text('{"text": "no power"}\n' * 2 + f'{{"text": "{field}"}}\n')
    (folder / "field.xml").write_text(f"<rss><item><title>{field}</title></item></rss>")
    pd.DataFrame({"text": [field]}).to_parquet(folder / "field.parquet")
    (folder / "deep.json").write_text("[" * 10**7 + "]" * 10**7)
    (folder / "deep.jsonl").write_text(('{"a":' * 10**5 + "1" + "}" * 10**5 + "\n") * 3)


def refusals(folder: Path) -> None:
    folder.mkdir()
    write_hostile(folder)
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (CAP, CAP))
    for path in sorted(folder.iterdir()):
        start, before = perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run(
            [THEMEATLAS, "inspect", path], capture_output=True, text=True, preexec_fn=cap
        )
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        said = done.stderr.strip().rpartition("\n")[2][:70]
        figures = {"seconds": perf_counter() - start, "cpu_seconds": cpu, "exit": done.returncode}
        print_row(file=path.name, **figures, said=said)


if __name__ == "__main__":
    with scratch() as home:
        speeds(home, int(sys.argv[1]) if sys.argv[1:] else 470_000)
        refusals(home / "hostile")
