"""Places by name: how often right, how many resolved, and how fast.

python -m benchmarks.places FOLDER [--half tuning] [--sample]

FOLDER holds geocorpora.csv.gz, airline_2015.csv.gz and us_disasters.csv.gz.
"""

import argparse
import zlib
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.harness import print_row
from themeatlas.geo.fields import resolve_fields
from themeatlas.geo.mentions import find_places
from themeatlas.geo.spelling import name_key
from themeatlas.geo.sphere import distance_km

RIGHT_KM = 161
HALVES = ("tuning", "held-out")


def geocorpora(folder: Path, half: str) -> pd.DataFrame:
    """Split by a hash of the text, so that a post and its copies stay in one half."""
    rows = pd.read_csv(folder / "geocorpora.csv.gz").dropna(subset="tweet_text")
    # A line break has cut some rows in two, parting the text from its annotations.
    rows = rows[rows["tweet_created_at"].str.contains(r"\+0000", na=False)]
    rows = rows.astype({"latitude": float, "longitude": float})
    side = rows["tweet_text"].map(lambda text: zlib.crc32(text.encode()) % 2)
    return rows[side == HALVES.index(half)]


def judged(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The mentions found and the gold ones, each with whether it has a partner that is `right`.

    Partners are in one post, overlap in spelling and lie within 161 km. Each has at most one.
    A mention of something that the annotators marked but gave no coordinates is not judged.
    """
    post, texts = pd.factorize(rows["tweet_text"])
    gold = rows.assign(post=post).dropna(subset="mention").assign(right=False)
    mentions = find_places(pa.array(texts.tolist()))
    found = pd.DataFrame(vars(mentions) | {"name": mentions.name.to_pylist()})
    found["written"] = [texts[m.post][m.start : m.end] for m in found.itertuples()]
    found["right"], unjudged = False, []
    for m in found.itertuples():
        key = name_key(m.written).replace(" ", "")
        own = gold[(gold["post"] == m.post) & ~gold["right"]]
        keys = [name_key(mention).replace(" ", "") for mention in own["mention"]]
        own = own[np.array([key in other or other in key for other in keys], bool)]
        close = own.index[distance_km(own["latitude"], own["longitude"], m.lat, m.lon) <= RIGHT_KM]
        if len(close):
            gold.loc[close[0], "right"] = found.loc[m.Index, "right"] = True
        elif len(own) and own["latitude"].isna().all():
            unjudged.append(m.Index)
    return found.drop(unjudged), gold.dropna(subset="latitude")


def resolved(locations: pd.Series) -> pd.DataFrame:
    """A row for each post with a profile location. `name` is missing where it did not resolve."""
    written = locations.str.strip().replace("", None).dropna()
    values = written.value_counts().index
    found = resolve_fields(values.tolist())
    places = {"name": found.name.to_pylist(), "lat": found.lat, "lon": found.lon}
    return pd.DataFrame(places, values[found.post]).reindex(written)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--sample", action="store_true", help="print 200 profiles to label")
    options = parser.parse_args()
    found, gold = judged(geocorpora(options.folder, options.half))
    scores = {"precision": found["right"].mean(), "recall": gold["right"].mean()}
    annotated = found[found["post"].isin(gold["post"])]
    scores["precision_in_annotated_posts"] = annotated["right"].mean()
    print_row(geocorpora=options.half, found=len(found), gold=len(gold), **scores)

    airline = pd.read_csv(options.folder / "airline_2015.csv.gz")
    profiles = resolved(airline["tweet_location"])
    print_row(profile_locations=len(profiles), resolved=profiles["name"].notna().mean())
    if options.sample:
        print(profiles.dropna().sample(200, random_state=2).to_csv(float_format="%.1f"))

    disasters = pd.read_csv(options.folder / "us_disasters.csv.gz")
    for name, posts in ("airline", airline), ("disasters", disasters):
        texts, start = pa.array(posts["text"].tolist()), process_time()
        find_places(texts).finest()
        rate = int(len(texts) / (process_time() - start))
        print_row(texts=name, posts=len(texts), posts_a_cpu_second=rate)


if __name__ == "__main__":
    main()
