"""Who writes the posts, and what sort of author each is."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import kernel
from themeatlas.base.partitions import OWN, scan
from themeatlas.patterns.profiles import PROFILES, entropies, profiles
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.text.repetition import MIN_POSTS, automated
from themeatlas.text.tokens import author_hashes


@dataclass(frozen=True)
class Accounts:
    post_author: np.ndarray
    """The number of each post's author, reposts included; -1 where it names none."""
    hashes: np.ndarray
    any_post: np.ndarray
    """A post by each author, from which to read the name."""


@lru_cache(maxsize=4)
def accounts(corpus: Corpus) -> Accounts:
    if "author" not in corpus.roles:
        raise AtlasError("These posts have no authors. Name an author column (--author).")
    hashes = scan(corpus.imported.partitions, OWN + corpus.roles["author"], author_hashes)
    named = np.flatnonzero(hashes)
    author = np.full(len(corpus), -1, np.int32)
    author[named], distinct = pd.factorize(hashes[named])
    any_post = np.zeros(len(distinct), np.int32)
    any_post[author[named]] = named
    return Accounts(author, distinct, any_post)


def author_profiles(atlas: Atlas) -> pd.DataFrame:
    """`entropies` and `profile`, by author number. A filter does not change what someone is."""

    def compute() -> pd.DataFrame:
        known, tally = accounts(atlas.corpus), atlas.fitted
        author = known.post_author[atlas.scope.posts]
        themed = (author[tally.row] >= 0) & (tally.topic >= 0)
        spread = entropies(author[tally.row[themed]], tally.topic[themed], len(known.hashes))
        machines = _repeat_themselves(atlas.corpus, known)
        machines[author[automated(atlas.text, atlas.scope.voice) & (author >= 0)]] = True
        codes = profiles(spread, machines)
        return spread.assign(profile=pd.Categorical.from_codes(codes, PROFILES))

    return atlas.fitted.derived("authors", compute)


def leading_authors(atlas: Atlas, flags: np.ndarray, limit: int | None = 50) -> pd.DataFrame:
    """Those who wrote most of the flagged posts, with their names and profiles."""
    known = accounts(atlas.corpus)
    counts = _posts_by_author(known.post_author, flags, len(known.hashes))
    leading = pd.Series(counts)[counts > 0].nlargest(limit or len(counts))
    names = atlas.corpus.table(known.any_post[leading.index])["author"].to_numpy()
    table = pd.DataFrame({"author": names, "posts": leading}, leading.index)
    return table.join(author_profiles(atlas)).reset_index(drop=True)


@kernel
def _posts_by_author(author: np.ndarray, flags: np.ndarray, authors: int) -> np.ndarray:
    counts = np.zeros(authors + 1, np.int32)  # the last is for posts with no author
    for post in range(len(author)):
        if flags[post]:
            counts[author[post]] += 1
    return counts[:-1].astype(np.int64)


def written_by(corpus: Corpus, name: str) -> np.ndarray:
    """A flag for each post."""
    known = accounts(corpus)
    is_them = known.hashes == author_hashes(pa.chunked_array([[name]]))
    return np.append(is_them, False)[known.post_author]


def _repeat_themselves(corpus: Corpus, known: Accounts) -> np.ndarray:
    """The authors whose posts are mostly copies of their own. The fit sees each only once."""
    author, original, size = known.post_author + 1, corpus.voices.original, len(known.hashes) + 1
    again = (author[original] == author) & (original != np.arange(len(corpus)))
    repeats = np.bincount(author[again], minlength=size)
    return ((repeats >= MIN_POSTS) & (2 * repeats > np.bincount(author, minlength=size)))[1:]
