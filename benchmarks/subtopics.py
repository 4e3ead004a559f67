"""The CPU time of finding one window's subtopics, beside that of NYSOL's C routines if asked.

python -m benchmarks.subtopics [CASE ...]    folders with posts.txt.gz, and perhaps cliques.txt.gz
"""

import argparse
import gzip
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import cpu_seconds, peak_mb, print_row, run, scratch
from themeatlas import subtopics
from themeatlas.rumors.subtopics import MAX_PASSES

Posts = list[list[str]]
COPIED_SHARES = {"base": 0.03, "burst": 0.3, "copies": 1.0}

# Run by another Python, as NYSOL is AGPL and no dependency. It compares with >=, hence the 1e-7.
NYSOL_SCRIPT = """
import json, os, sys, time
from nysol.take import extcore

os.chdir(sys.argv[1])
spent = 0.0

def call(routine, **options):
    global spent
    start = time.process_time()
    routine(**options)
    spent += time.process_time() - start
    with open(options["o"]) as lines:
        return {tuple(sorted(map(int, line.split()))) for line in lines if line.strip()}

def write(name, rows):
    with open(name, "w") as file:
        file.writelines(" ".join(map(str, row)) + "\\n" for row in rows)

pairs = call(extcore.sspc, type="R_", i="sets", th=0.3000001, o="pairs")
for _ in range(int(sys.argv[3])):
    closed = [{post} for post in range(int(sys.argv[2]))]
    for u, v in pairs:
        closed[u].add(v)
        closed[v].add(u)
    write("sets", map(sorted, closed))
    before, pairs = pairs, call(extcore.sspc, type="R_", i="sets", th=0.2000001, o="pairs")
    if pairs == before:
        break
write("edges", sorted(pairs))
cliques = call(extcore.mace, type="Me_", i="edges", l=2, o="cliques")
with open("result.json", "w") as file:
    json.dump([spent, sorted(cliques)], file)
"""


def read_sets(path: Path) -> Posts:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [line.split() for line in lines]


def generated_case(posts: int, copied: float, edits: int) -> Posts:
    """Posts of 6 to 14 words. A share of them are one post with up to `edits` words in and out."""
    rng = np.random.default_rng(0)
    words = [f"w{number}" for number in range(50_000)]
    odds = 1 / np.arange(1, len(words) + 1)
    drawn = (words[number] for number in rng.choice(len(words), 14 * posts, p=odds / odds.sum()))
    source = [words[number] for number in (0, 13, 22, 46, 61, 78, 271, 1053, 1511, 4459)]

    def post() -> list[str]:
        if rng.random() >= copied:
            return [next(drawn) for _ in range(rng.integers(6, 15))]
        dropped, added = rng.integers(edits + 1, size=2)
        kept = [source[at] for at in rng.permutation(len(source))[dropped:]]
        return kept + [next(drawn) for _ in range(added)]

    return [post() for _ in range(posts)]


def nysol_subtopics(python: Path, posts: Posts) -> tuple[float, list[list[int]]]:
    """The CPU time inside NYSOL's routines alone, and its subtopics of two posts or more."""
    number: dict[str, int] = {}
    rows = (sorted({number.setdefault(word, len(number)) for word in post}) for post in posts)
    with scratch() as folder:
        (folder / "sets").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
        run(python, "-c", NYSOL_SCRIPT, folder, len(posts), MAX_PASSES)
        seconds, cliques = json.loads((folder / "result.json").read_text())
    return seconds, cliques


def cases(asked: argparse.Namespace) -> Iterator[tuple[str, Posts, Path | None]]:
    """Each case's name, posts and file of expected subtopics."""
    for folder in asked.cases:
        answer = next(folder.glob("cliques.txt.gz"), None)
        yield folder.name, read_sets(folder / "posts.txt.gz"), answer
    for kind in [] if asked.cases else asked.kinds:
        yield kind, generated_case(asked.posts, COPIED_SHARES[kind], asked.edits), None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", type=Path, help="generated when left out")
    parser.add_argument("--kinds", nargs="+", choices=COPIED_SHARES, default=list(COPIED_SHARES))
    parser.add_argument("--posts", type=int, default=30_000)
    parser.add_argument("--edits", type=int, choices=range(10), default=2)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--nysol", type=Path, help="a Python that has NYSOL, for the first case")
    asked = parser.parse_args()

    subtopics(generated_case(100, 0.3, 2))  # loads the kernels
    for position, (name, posts, answer) in enumerate(cases(asked)):
        found = sorted(subtopics(posts))
        seconds = cpu_seconds(partial(subtopics, posts), asked.repeats)
        figures: dict[str, object] = {
            "subtopics": len(found),
            "cpu_s": seconds,
            "peak_mb_so_far": peak_mb(),
        }
        if answer:
            figures["correct"] = found == sorted(sorted(map(int, row)) for row in read_sets(answer))
        print_row(case=name, posts=len(posts), **figures)
        if asked.nysol and not position:  # it does not finish a large burst
            theirs, cliques = nysol_subtopics(asked.nysol, posts)
            same = cliques == [members for members in found if len(members) > 1]
            print_row(case=name, nysol_cpu_s=theirs, times_faster=theirs / seconds, same=same)


if __name__ == "__main__":
    main()
