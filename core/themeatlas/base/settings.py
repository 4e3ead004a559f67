"""Which posts to look at, and how to find topics. Every interface shares these objects."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date, timedelta
from numbers import Integral, Real

from themeatlas.base.errors import AtlasError, choose

MODELS = ("nmf", "lda", "lsa")
"""The quick models, which the Grid lab and the comparison of models run."""
ADVANCED_MODELS = ("gibbs", "themes", "timeplace")
POST_MODELS = ("themes", "timeplace")
"""These start from the topics of NMF on the pooled posts, and go on to the posts themselves."""
WEIGHTINGS = ("contrast", "tfidf", "counts")
HOTSPOT_TESTS = ("voices", "paper")
MAX_TOPICS = 500
PLACE_SIZES: Mapping[str, tuple[float, float]] = {
    "kmeans": (1, 5_000),
    "grid": (1, 256),
    "km": (0.05, 2_000),
    "h3": (0, 11),
}
"""The ways of making places that take a number, with its limits."""

SHARE_LIMITS: Mapping[str, float] = {"background": 0.99, "locality": 1.0, "smoothing": 0.9}
"""The settings of `themes` that run from zero, and how far."""
MAX_SEEDED = 20

UNMAPPED = ("author", "hashtag", "all", "post")
"""The ways of pooling that make no use of place."""

_PERIOD_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class Area:
    """Everything within `km` of a point."""

    lat: float
    lon: float
    km: float
    name: str = ""


@dataclass(frozen=True)
class Filter:
    """Which posts to look at. A post must pass every part that is set."""

    keywords: tuple[str, ...] = ()
    """Any of these, at the start of a word."""
    first_day: date | None = None
    last_day: date | None = None
    area: Area | None = None
    columns: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Pairs of one of the file's columns and the values to keep."""
    last_hours: float | None = None
    """Counted back from the latest post."""

    def __post_init__(self) -> None:
        if self.last_hours is not None and not 0 < self.last_hours < 1e6:
            raise AtlasError("The last hours must be a number above 0.")
        object.__setattr__(self, "keywords", typed_phrases(self.keywords))
        columns = tuple((name, _strings(values)) for name, values in dict(self.columns).items())
        object.__setattr__(self, "columns", columns)

    def __bool__(self) -> bool:
        return any(getattr(self, part.name) for part in fields(self))


@dataclass(frozen=True)
class Cleaning:
    """The settings that decide what counts as a word."""

    stop_words: tuple[str, ...] = ()
    stem: bool = False
    phrases: bool = False


@dataclass(frozen=True)
class Settings:
    """How to find topics. `places` and `period` are spelled as on the command line."""

    places: str = "auto"
    period: str = "auto"
    topics: int | str = "auto"
    model: str = "nmf"
    weighting: str = "auto"
    seed: int = 0
    stop_words: tuple[str, ...] = ()
    scope: Filter = field(default_factory=Filter)
    """Fit on these posts alone."""
    stem: bool = False
    """Count the forms of a word as one."""
    phrases: bool = False
    """Count words that keep together, such as "storm surge", as one."""
    every_post: bool = False
    """Whether `themes` and `timeplace` also model the posts that have no pooled topic."""
    background: float = 0.9
    """For `themes`, as are the rest. λB: the part of all words that belongs to no theme."""
    locality: float = 0.5
    """λTL: how far a post takes its themes from its place and period, and not from itself."""
    smoothing: float = 0.0
    """The part of a cell's themes that comes from neighbouring places and periods."""
    seed_words: tuple[tuple[str, ...], ...] = ()
    """For each theme that is wanted, some of its words."""

    def __post_init__(self) -> None:
        parse_places(self.places)
        if self.period not in ("auto", "all"):
            parse_period(self.period)
        if self.topics != "auto":
            if not str(self.topics).isdecimal() or not 1 <= int(self.topics) <= MAX_TOPICS:
                raise AtlasError(f"Topics must be auto or a whole number from 1 to {MAX_TOPICS}.")
            object.__setattr__(self, "topics", int(self.topics))
        if not isinstance(self.seed, Integral) or not 0 <= int(self.seed) < 2**32:
            raise AtlasError(f"The seed must be a whole number from 0 to {2**32 - 1}.")
        object.__setattr__(self, "seed", int(self.seed))
        choose("model", self.model, MODELS + ADVANCED_MODELS)
        choose("weighting", self.weighting, ("auto", *WEIGHTINGS))
        object.__setattr__(self, "stop_words", typed_phrases(self.stop_words))
        for name, most in SHARE_LIMITS.items():
            share = getattr(self, name)
            if not isinstance(share, Real) or not 0 <= float(share) <= most:
                raise AtlasError(f"The {name} must be a number from 0 to {most:g}.")
            object.__setattr__(self, name, float(share))
        seeds = self.seed_words
        lines = seeds.splitlines() if isinstance(seeds, str) else seeds
        object.__setattr__(self, "seed_words", tuple(filter(None, map(typed_phrases, lines))))
        if len(self.seed_words) > MAX_SEEDED:
            raise AtlasError(f"At most {MAX_SEEDED} themes can have seed words.")

    @property
    def pooled(self) -> "Settings":
        """The settings of the fit to the pooled posts, on which the rest have no effect."""
        later = ("every_post", *SHARE_LIMITS, "seed_words")
        unused = {name: getattr(Settings, name) for name in later}
        return replace(self, model="nmf" if self.model in POST_MODELS else self.model, **unused)

    @property
    def cleaning(self) -> Cleaning:
        return Cleaning(self.stop_words, self.stem, self.phrases)


def parse_places(places: str) -> tuple[str, str]:
    """Split "grid:8" into its method and its argument, refusing anything meaningless."""
    method, _, argument = places.partition(":")
    if places in ("auto", "boundaries", *UNMAPPED) or (method == "column" and argument):
        return method, argument
    if method not in PLACE_SIZES:
        raise AtlasError(
            f"Places cannot be '{places}'. Use auto, kmeans:200, grid:8, km:5, h3:6, "
            "column:NAME, boundaries, author, hashtag, all or post."
        )
    low, high = PLACE_SIZES[method]
    kind, pattern = ("number", r"\d*\.?\d+") if method == "km" else ("whole number", r"\d+")
    if not re.fullmatch(pattern, argument) or not low <= float(argument) <= high:
        raise AtlasError(f"After '{method}:' put a {kind} from {low:g} to {high:g}.")
    return method, argument


def parse_period(period: str) -> timedelta:
    """The length of "30m", "6h", "1d" or "2w"."""
    match = re.fullmatch(r"([1-9]\d{0,3})([mhdw])", period)
    if not match:
        raise AtlasError(
            f"The period cannot be '{period}'. Use auto, all, or a length such as 30m, 6h, 1d, 1w."
        )
    return timedelta(**{_PERIOD_UNITS[match[2]]: int(match[1])})


def _strings(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def typed_phrases(given: str | Sequence[str]) -> tuple[str, ...]:
    """Phrases as people type them: in a list, or between commas or line breaks."""
    typed = re.split(r"[,\n]", ",".join(_strings(given)))
    return tuple(phrase.strip() for phrase in typed if phrase.strip())
