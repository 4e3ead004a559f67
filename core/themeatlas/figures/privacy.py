"""What a report or an export may say of people. Everything that leaves as a file passes here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from themeatlas.base.errors import choose
from themeatlas.base.settings import Filter, parse_places, typed_phrases
from themeatlas.base.strings import numbered
from themeatlas.figures import masking
from themeatlas.geo.towns import name_places
from themeatlas.patterns.tally import TOO_FEW
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.labels import lexicon
from themeatlas.pipeline.results import Hotspot, Topic
from themeatlas.pooling.places import Places

PERSONAL = {
    "accounts": "account names and mentions",
    "points": "exact points",
    "contacts": "phone numbers and e-mail addresses",
    "columns": "the file's other columns",
}
"""What is left out unless it is asked for."""
_DECIMALS = 2
_STEP = 10.0**-_DECIMALS
"""Points are rounded to this many degrees, which is about a kilometre."""
_HANDLE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{3,}[A-Za-z0-9_]")
_SAMPLED_POSTS = 200


def included(asked: str | Iterable[str]) -> frozenset[str]:
    """The keys of `PERSONAL` that a user has asked for. "all" stands for each of them."""
    names = typed_phrases(asked if isinstance(asked, str) else tuple(asked))
    for name in names:
        choose("detail to include", name, (*PERSONAL, "all"))
    return frozenset(PERSONAL if "all" in names else names)


def notice(include: frozenset[str]) -> str:
    """What a reader must know before passing a file on."""
    sentences = [
        f"{lead}: {'; '.join(names)}."
        for lead, held in (("Left out or masked", False), ("Included on request", True))
        if (names := [name for key, name in PERSONAL.items() if (key in include) == held])
    ]
    if "columns" in include:
        sentences.append("Those columns are not masked.")
    if "points" not in include:
        sentences.append("Points are rounded to about 1 km.")
    return " ".join([*sentences, "Names and street addresses written in the text remain."])


@dataclass(frozen=True, eq=False)
class Privacy:
    """Gives a corpus's texts, tables and atlases without what the user has not asked for."""

    corpus: Corpus
    include: frozenset[str] = frozenset()

    @property
    def notice(self) -> str:
        return notice(self.include)

    @property
    def shows_all(self) -> bool:
        return self.include >= PERSONAL.keys()

    def text(self, text: str) -> str:
        """Mask a text before shortening it: half a number would not be recognised."""
        if not self.include >= {"accounts", "points", "contacts"}:
            text = masking.mask_links(text)
        if "contacts" not in self.include:
            text = masking.mask_emails(text)
        if "accounts" not in self.include:
            text = masking.mask_mentions(text)
            text = _HANDLE.sub(self._bare_handle, text) if self._accounts else text
        if "points" not in self.include:
            text = masking.mask_points(text)
        return text if "contacts" in self.include else masking.mask_phones(text)

    def label(self, label: str) -> str:
        """A name made of words or of a column's values, any of which may be an account's."""
        for pattern in (r"[^,“”\s][^,“”]*", r"\w+"):
            label = re.sub(pattern, self._named_account, label)
        return self.text(label)

    def point(self, degrees: np.ndarray | pd.Series) -> np.ndarray | pd.Series:
        return degrees.astype(float).round(5 if "points" in self.include else _DECIMALS)

    def columns(self) -> list[str]:
        """Those of the file's own columns that may leave, beside its text, time and author."""
        roles = self.corpus.roles
        withheld = {roles.get("author")}
        if "points" not in self.include:
            withheld |= {roles.get("lat"), roles.get("lon")}
        offered = self.corpus.other_columns if "columns" in self.include else ()
        return [name for name in offered if name not in withheld]

    def posts(self, table: pd.DataFrame, atlas: Atlas | None = None) -> pd.DataFrame:
        """A table of posts. Its `place` must hold the names of the unmasked `atlas`."""
        if "accounts" not in self.include:
            table = table.drop(columns="author", errors="ignore")
        changed = {name: self.point(table[name]) for name in ("lat", "lon") if name in table}
        for name in table.columns.intersection(["text", "approximate"]):
            changed[name] = table[name].map(self.text, na_action="ignore")
        if atlas:
            names = dict(zip(atlas.places.names, self._places(atlas).names, strict=True))
            changed["place"] = [names.get(name, "") for name in table["place"]]
        return table.assign(**changed)

    def atlas(self, atlas: Atlas) -> Atlas:
        """The same results, with topics, hotspots and places that point to no one person."""
        atlas.prepare()  # what the two share must be worked out from the true points
        places = self._places(atlas)
        names = dict(zip(atlas.places.names, places.names, strict=True))
        topics = tuple(self._topic(topic, names) for topic in atlas.topics)
        return replace(atlas, topics=topics, places=places)

    def filter(self, wanted: Filter) -> Filter:
        columns = tuple((name, tuple(self._values(name, of))) for name, of in wanted.columns)
        return replace(wanted, keywords=tuple(map(self.label, wanted.keywords)), columns=columns)

    @cached_property
    def _accounts(self) -> frozenset[str]:
        """The names to look out for, in lower case."""
        return frozenset() if "accounts" in self.include else _account_names(self.corpus)

    def _bare_handle(self, word: re.Match) -> str:
        """In running text, only a name that no dictionary would hold is taken for an account."""
        name = word[0].lower()
        coined = name in self._accounts and re.search("[a-z]", name) and re.search(r"[\d_.]", name)
        return masking.ACCOUNT if coined else word[0]

    def _named_account(self, term: re.Match) -> str:
        """An account called "flood" must not take the word from everyone else."""
        name = term[0].strip().lower()
        named = name in self._accounts and not _is_common_word(self.corpus, name)
        return masking.ACCOUNT if named else term[0]

    def _is_author_column(self, column: str) -> bool:
        author = self.corpus.roles.get("author")
        return bool(author and author.casefold() == column.strip().casefold())

    def _values(self, column: str, values: Iterable[str]) -> list[str]:
        if self._is_author_column(column) and "accounts" not in self.include:
            return [masking.ACCOUNT for _ in values]
        return list(map(self.label, values))

    def _topic(self, topic: Topic, names: dict[str, str]) -> Topic:
        return replace(
            topic,
            label=self.label(topic.label),
            words=tuple(map(self.label, topic.words)),
            hotspots=tuple(self._hotspot(found, names) for found in topic.hotspots),
        )

    def _hotspot(self, found: Hotspot, names: dict[str, str]) -> Hotspot:
        """Its middle is the point of one of its posts."""
        found = replace(found, place=found.place and names.get(found.place, found.place))
        if "points" in self.include or not found.radius_km:
            return found
        lat, lon = self.point(np.array([found.lat, found.lon])).tolist()
        place = found.place and _no_finer(found.place)
        return replace(found, place=place, lat=lat, lon=lon, radius_km=max(found.radius_km, 1.0))

    def _places(self, atlas: Atlas) -> Places:
        """A place of very few voices is as good as a person, by its name, middle or outline."""
        places = atlas.places
        people = atlas.fitted.counts("place").set_index("place")["people"]
        few = people.reindex(range(len(places)), fill_value=0).to_numpy() < TOO_FEW
        if "points" not in self.include:
            lat, lon = self.point(places.lat), self.point(places.lon)
            names = tuple(map(_no_finer, places.names))
            places = replace(places, names=names, lat=lat, lon=lon)
            places = replace(places, outlines=_widened(places, few))
        method, column = parse_places(atlas.settings.places)
        if method == "column":
            places = replace(places, names=self._column_names(places, column, few))
        return replace(places, names=tuple(numbered(places.names)))

    def _column_names(self, places: Places, column: str, few: np.ndarray) -> tuple[str, ...]:
        """A value that few people share may be a handle, a door or a telephone."""
        if self._is_author_column(column):
            hidden = np.full(len(places), "accounts" not in self.include)
        else:
            public = self.corpus.boundaries.names if self.corpus.boundaries else ()
            hidden = few & ~pd.Index(places.names).isin(public) & ("columns" not in self.include)
        names = np.array(self._values(column, places.names), object)
        names[hidden] = "Small place"
        if len(at := np.flatnonzero(hidden & np.isfinite(places.lat))):
            towns = name_places(places.lat[at], places.lon[at], np.ones(len(at)))
            names[at] = [_no_finer(re.sub(r" \(\d+\)$", "", town)) for town in towns]
        return tuple(names)


@lru_cache(maxsize=2)
def _account_names(corpus: Corpus) -> frozenset[str]:
    names = corpus.categories(corpus.roles["author"])[0] if "author" in corpus.roles else ()
    return frozenset(name.lower().removeprefix("@") for name in names)


@lru_cache(maxsize=1024)
def _is_common_word(corpus: Corpus, name: str) -> bool:
    """Whether it is made of letters alone, and several people write it."""
    if not name.isalpha():
        return False
    posts, _ = lexicon(corpus).find([name])
    posts = corpus.voices.original[posts[:: len(posts) // _SAMPLED_POSTS + 1]]
    return corpus.table(np.unique(posts))["author"].nunique() >= TOO_FEW


def _no_finer(name: str) -> str:
    """ "0.2 km N of Hoboken" would give the street."""
    return re.sub(r"^0\.\d km (?=[NESW]{1,2} of )", "1 km ", name)


def _widened(places: Places, few: np.ndarray) -> pa.Array:
    """The outlines. A tiny cell of few voices becomes the square that its point is rounded in."""
    rings = places.outlines.to_pylist()
    square = _STEP / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    for at in np.flatnonzero(few[: len(rings)]):
        if np.ptp(rings[at], axis=0).min() < 0.8 * _STEP:
            rings[at] = (square + np.array([places.lon[at], places.lat[at]])).tolist()
    return pa.array(rings, places.outlines.type)
