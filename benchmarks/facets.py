"""Search speed and, given the real files, the quality of purposes and urgent reports.

python -m benchmarks.facets [--posts 4700000] [--file FILE] [--data DIR]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import themeatlas
from benchmarks.harness import planted_corpus, print_row, scratch, timed
from themeatlas.base.settings import Filter
from themeatlas.pipeline.labels import post_purposes
from themeatlas.pipeline.query import Query
from themeatlas.pipeline.search import Index
from themeatlas.pipeline.selection import select
from themeatlas.pipeline.urgent import urgent_reports

TYPES = np.array(
    [
        "Donations and volunteering",  # CrisisLex files needs and offers together
        "Donations and volunteering",
        "Caution and advice",
        "Infrastructure and utilities",
        "Affected individuals",
        "Sympathy and support",
        "Other Useful Information",
    ]
)
"""CrisisLex's information type for each of `PURPOSES`."""


def purpose_f1(data: Path, folder: Path) -> dict[str, float]:
    """Each crisis is a corpus of its own. Every second one, by name, was used for tuning."""
    posts = pd.read_csv(data / "crisislex.csv.gz")
    for _, crisis in posts.groupby("event"):
        crisis[["Tweet Text"]].to_csv(folder / "crisis.csv")
        corpus = themeatlas.load(folder / "crisis.csv", text="Tweet Text")
        posts.loc[crisis.index, "found"] = TYPES[post_purposes(corpus).purpose]
    tuned = posts["event"].isin(sorted(set(posts["event"]))[1::2])
    labelled = posts["Information Type"].isin(TYPES)
    return {
        name: float(f1_score(part["Information Type"], part["found"], average="macro"))
        for name, part in (
            ("tuned", posts[labelled & tuned]),
            ("held_out", posts[labelled & ~tuned]),
        )
    }


def trapped_found(data: Path, folder: Path, columns: list[str]) -> dict[str, float]:
    """The part of Haiti's "People trapped" that is listed, and the part of the file that is."""
    rows = pd.read_csv(data / "haiti_2010.csv")
    rows[columns].fillna("").agg(" ".join, axis=1).rename("text").to_csv(folder / "haiti.csv")
    corpus = themeatlas.load(folder / "haiti.csv", text="text")
    assert len(corpus) == len(rows)
    listed = rows.index.isin(urgent_reports(corpus)["posts"].explode())
    trapped = rows["CATEGORY"].str.contains("People trapped", na=False)
    return {"recall": float(listed[trapped].mean()), "of_file": float(listed.mean())}


def speed(path: Path) -> None:
    """A search is its matches, every facet's counts and the first screenful of posts."""
    atlas = themeatlas.fit(path, hotspots=False)
    atlas.prepare()
    corpus = atlas.corpus
    urgent_s, _ = timed(lambda: urgent_reports(corpus))
    index_s, index = timed(lambda: Index.of(atlas))
    print_row(posts=len(corpus), urgent_s=urgent_s, index_s=index_s)
    common, second, rare = atlas.text.vocabulary.take([0, 1, len(atlas.text.vocabulary) // 2])
    place = atlas.places.names[:2]
    queries = {
        "everything": Query(),
        "topic": Query(topic=0),
        "five_facets": Query(
            topic=[0, 1], purpose="other", profile=index.facets["profile"].values[1:], place=place,
            period=range(len(atlas.periods)),
        ),
        "rare_word": Query(str(rare)),
        "common_word": Query(str(common)),
        "stop_word": Query("the"),
        "phrase": Query(f'"the {second}"'),
        "name_read_from_the_text": Query("@someone"),
        "words_and_facets": Query(f"{common}, {second} -{rare}", place=place, purpose="other"),
    }  # fmt: skip

    def answer(query: Query) -> int:
        found = index.search(query)
        found.table(30)
        return len(found)

    for name, query in queries.items():
        seconds, matches = timed(lambda query=query: answer(query))  # type: ignore[misc]
        print_row(search=name, matches=matches, seconds=seconds)
    seconds, _ = timed(lambda: select(corpus, Filter(keywords=(str(rare),))))
    print_row(baseline="regular_expression_over_the_text", seconds=seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--posts", type=int, default=4_700_000, help="0 skips the timings")
    parser.add_argument("--file", type=Path, help="default: planted posts")
    parser.add_argument("--data", type=Path, help="holds crisislex.csv.gz and haiti_2010.csv")
    args = parser.parse_args()
    with scratch() as folder:
        if args.data:
            print_row(purpose="macro_f1", **purpose_f1(args.data, folder))
            for columns in (["INCIDENT TITLE", "DESCRIPTION"], ["DESCRIPTION"], ["INCIDENT TITLE"]):
                print_row(urgent="+".join(columns), **trapped_found(args.data, folder, columns))
        if args.posts:
            speed(args.file or planted_corpus(folder, args.posts, seed=1))


if __name__ == "__main__":
    main()
