"""How the posts were located, for a user who wants to check."""

from functools import lru_cache

import numpy as np
import pandas as pd

from themeatlas.figures import cards, phrases
from themeatlas.geo.sphere import nearest, to_vectors
from themeatlas.geo.towns import towns
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.locations import COARSE_KM, How

_WAYS = {
    How.GIVEN: "coordinates",
    How.BOX: "an area's middle",
    How.PILE: "shared coordinates",
    How.PLACE: "place name",
    How.TEXT: "text",
}
_SAMPLE, _NAMES, _PLACE_LETTERS = 200_000, 50, 120


@lru_cache(maxsize=8)
def summary(corpus: Corpus) -> list[str]:
    counts = corpus.locations.counts()
    ways = ", ".join(f"{count:,} by {_WAYS[how]}" for how, count in counts.items())
    lines = [f"Located: {ways}."] * bool(counts)
    if lacking := len(corpus) - sum(counts.values()):
        lines.append(f"Not located: {lacking:,}.")
    if areas := corpus.boundaries:
        step, found = len(corpus) // _SAMPLE + 1, corpus.locations
        inside = areas.holding(found.lat[::step], found.lon[::step], found.km[::step]) >= 0
        # A sample may miss the few that are not located.
        part = phrases.percent(min(inside.mean(), 1 - lacking / len(corpus)))
        lines.append(f"Inside your {len(areas.names):,} areas: {part} of the posts.")
    return lines


def as_written(posts: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    """For the screen: each post's own words for its `place`, where the file has any.

    The name of the place that it was pooled into may be streets away.
    """
    if "place" not in corpus.roles or posts.empty:
        return posts
    column = corpus.roles["place"]
    own = corpus.table(posts.index.to_numpy(), [column])[column].fillna("").str.strip()
    own = own.map(lambda words: cards.shortened(words, _PLACE_LETTERS))
    return posts.assign(place=own.where(own != "", posts.get("place", "")))


@lru_cache(maxsize=8)
def names(corpus: Corpus) -> pd.DataFrame:
    """The commonest names of approximate posts, and where each was put."""
    found = corpus.locations
    if not found.approximate:
        return pd.DataFrame()
    posts = pd.DataFrame({"name": found.name.to_pandas(), "how": found.how}).reset_index()
    posts = posts[posts["name"] != ""].groupby(["name", "how"])["index"].agg(["size", "first"])
    posts = posts.nlargest(_NAMES, "size").reset_index()
    lat, lon, km = (each[posts["first"]].astype(float) for each in (found.lat, found.lon, found.km))
    table = pd.DataFrame(
        {
            "Name": posts["name"],
            "Posts": posts["size"],
            "Located by": posts["how"].map(_WAYS),
            "Latitude": lat.round(3),
            "Longitude": lon.round(3),
            "Within (km)": np.ceil(km).astype(int),
        }
    )
    if found.real and not corpus.boundaries:
        town = nearest(to_vectors(lat, lon), towns().vectors)
        near = np.where(km <= COARSE_KM, towns().name.take(town).to_pylist(), "")
        table.insert(3, "Nearest town", near)
    return table
