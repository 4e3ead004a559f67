"""Which column is the text, the time, the place and the author."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from themeatlas.base.errors import AtlasError
from themeatlas.base.partitions import NO_TIME
from themeatlas.base.source import ROLES, Source
from themeatlas.ingest.coordinates import parse_degrees, parse_pairs
from themeatlas.ingest.report import NoPosts
from themeatlas.ingest.times import CLOCK_ALONE, parse_times, with_clock

# Patterns for a column's name, best first. They see it as lower-case words between single spaces.
_NAMES = {
    "text": (
        r"(full |tweet |post )?(text|message|content|body)|tweet|post|texto|texte",
        r"(.* )?(text|message|content|body|description|comment|caption|report|details?|title)s?",
    ),
    "time": (
        r"(created|posted|published)( at| on)?|time ?stamp|date ?time|time|date",
        r"(?!.*\b(user|account|author|updated?|modified|edited|closed?|resolved|due|end)\b)"
        r".*\b(created|posted|published|time ?stamp|(date)?time|date)\b.*",
    ),
    "lat": (r"lat|latitude?|latitud|breite", r".*\blat(itude)?\b.*", r"y( coord.*)?|northing"),
    "lon": (
        r"lon|lng|long|longitude?|longitud|länge",
        r".*\b(lon|lng|long|longitude)\b.*",
        r"x( coord.*)?|easting",
    ),
    "place": (
        r"(place|location|region|neighbou?rhood|district|borough|ward|city|town|county)( name)?",
        r"(.* )?(place|location|region|city)( name)?|state|province|country",
    ),
    "author": (
        r"(author|user|account) ?(id( str)?)?|uid",
        r"((author|user|account|from) ?)?((screen|user) ?name|handle)|(author|account) name",
        r"from user|sender|poster|reporter|name",
    ),
}
_POINT_NAMES = (
    r"(.* )?(coord(inate)?s?|geo|geom|geometry|gps|lat ?(lon|lng|long)|location|point|wkt)"
)
_ID_NAMES = (
    r"((tweet|post|status) )?id ?str",
    r"((tweet|post|status|message|report|incident|case|(service )?request) ?)?id",
    r"guid|uuid|uri|unique key|serial",
)
_CLOCK_NAMES = ("time", "time of day", "hour", "hora", "heure", "ora", "uhrzeit", "zeit", "tijd")
_AXES = ("lat", "lon")
_SAMPLE_ROWS = 400


def find_roles(table: pa.Table, source: Source) -> dict[str, str]:
    """Each role that a column fills: the one that the user named, or else the likeliest."""
    given = {role: getattr(source, role) for role in ROLES if getattr(source, role) is not None}
    roles = {role: column_named(name, table.column_names) for role, name in given.items() if name}
    extras = {"story": source.story, "title": source.title}
    extra = {role: column_named(name, table.column_names) for role, name in extras.items() if name}
    samples = {name: _sample(table[name]) for name in table.column_names}

    def guess(role: str, but: str | None = None) -> None:
        taken = {*roles.values(), but}
        free = {name: values for name, values in samples.items() if name not in taken}
        if role not in given and role not in roles and (name := _guess(role, free)):
            roles[role] = name

    for role in ("time", *_AXES):
        guess(role)
    if point := _point_column(samples, [given[axis] for axis in _AXES if axis in given], roles):
        roles["lat"] = roles["lon"] = point
    guess("author")
    guess("place")
    guess("text", but=extra.get("title"))
    guess("text")
    if "text" not in roles:
        raise NoPosts(
            f"No column holds text. The columns are: {_listed(table.column_names)}. "
            "Name the one with the posts (--text)."
        )
    if ("lat" in roles) != ("lon" in roles):
        if given.get("lat") or given.get("lon"):
            raise AtlasError("Coordinates need two columns. Name both (--lat and --lon).")
        roles = {role: name for role, name in roles.items() if role not in _AXES}
    return {role: roles[role] for role in ROLES if role in roles} | extra


def find_clock(table: pa.Table, roles: dict[str, str]) -> str | None:
    """The column with the time of day that goes with a column of bare dates."""
    if "time" not in roles:
        return None
    for partner in (_words(roles["time"]).replace("date", "time"), *_CLOCK_NAMES):
        for name in table.column_names:
            if _words(name) == partner and _share(_sample(table[name]), CLOCK_ALONE) > 0.5:
                dates = _sample(table[roles["time"]])
                bare = name != roles["time"] and _timeliness(with_clock(dates, "00:00"))
                return name if bare else None
    return None


def find_id(columns: Sequence[str]) -> str | None:
    """The column that identifies each post."""
    found = (
        name for pattern in _ID_NAMES for name in columns if re.fullmatch(pattern, _words(name))
    )
    return next(found, None)


def pair_notes(table: pa.Table, roles: dict[str, str]) -> list[str]:
    """Says why a column of points in square brackets is not read, where no other holds points."""
    return [
        f"The pairs in '{name}' are not read as coordinates, because programs disagree on their "
        "order. Put latitude and longitude in two columns."
        for name in table.column_names
        if "lat" not in roles
        and re.fullmatch(_POINT_NAMES, _words(name))
        and _share(_sample(table[name]), r"^\[ *-?[\d.]+, *-?[\d.]+ *\]$") > 0.5
    ]


def roles_named(cells: Sequence[str]) -> set[str]:
    """The roles that these would suggest if they were the names of columns."""
    names = [_words(cell) for cell in cells if len(cell) <= 40]
    return {
        role
        for role, patterns in _NAMES.items()
        if any(re.fullmatch("|".join(patterns), name) for name in names if name.count(" ") < 3)
    }


@lru_cache(maxsize=4096)
def is_text_name(cell: str) -> bool:
    """Whether a column of this name would be the first choice for the text."""
    return bool(re.fullmatch(_NAMES["text"][0], _words(cell)))


def column_named(name: str, columns: Sequence[str]) -> str:
    """The column that a user means, whatever the letter case."""
    matches = [column for column in columns if column.casefold() == name.strip().casefold()]
    if not matches:
        raise AtlasError(f"There is no column '{name}'. The columns are: {_listed(columns)}.")
    return name if name in matches else matches[0]


def _guess(role: str, samples: dict[str, pa.ChunkedArray]) -> str | None:
    """By name where the values bear it out; text and time also by their values alone."""
    fitness = _FITNESS.get(role, lambda values: 1.0)
    by_values = (".*",) if role in ("text", "time") else ()
    for pattern in _NAMES[role] + by_values:
        named = [name for name in samples if re.fullmatch(pattern, _words(name))]
        if pattern == ".*":
            named = [name for name in named if _speaks(role, samples[name])]
        scores = {name: fitness(samples[name]) for name in named if len(samples[name])}
        if any(scores.values()):
            return max(scores, key=scores.__getitem__)
        # A large file may begin with a long stretch that has no coordinates or authors.
        if role in ("lat", "lon", "author") and (blank := [n for n in named if n not in scores]):
            return blank[0]
    # A column that is plainly meant for the role keeps it, so that the report says what is wrong.
    if role in ("time", *_AXES):
        plain = (name for name in samples if re.fullmatch(_NAMES[role][0], _words(name)))
        return next(plain, None)
    return None


def _point_column(
    samples: dict[str, pa.ChunkedArray], given: list[str], roles: dict[str, str]
) -> str | None:
    """The column that holds both coordinates, unless each has its own."""
    if given:
        named = [column_named(name, list(samples)) for name in given if all(given)]
    elif any(axis in roles and _numeracy(samples[roles[axis]]) for axis in _AXES):
        named = []
    else:
        named = [name for name in samples if re.fullmatch(_POINT_NAMES, _words(name))]
    for name in named:
        if np.isfinite(parse_pairs(samples[name])[0]).sum() > len(samples[name]) / 2:
            return name
    return None


def _wordiness(values: pa.ChunkedArray) -> float:
    """The number of letters in the distinct values, so that a label repeated all along loses."""
    return float(pc.sum(pc.count_substring_regex(values.unique(), r"\pL")).as_py())


def _timeliness(values: pa.ChunkedArray) -> float:
    if not len(values):
        return 0.0
    readings = [parse_times(values, day_first, "UTC").seconds for day_first in (True, False)]
    readable = np.mean(np.array(readings) != NO_TIME)
    # Among any numbers, some would pass for times.
    return float(readable >= (0.9 if _share(values, r"^\d+[.,]?\d*$") > 0.5 else 0.25))


def _numeracy(values: pa.ChunkedArray) -> float:
    return float(np.isfinite(parse_degrees(values)).any())


def _speaks(role: str, values: pa.ChunkedArray) -> bool:
    """Whether values are unmistakable without a name: an id is neither a text nor a time."""
    wordy = r"\pL.*\s.*\pL|[\p{Han}\p{Hiragana}\p{Thai}]{4}"
    return _share(values, wordy if role == "text" else r"\d[-/: 年]|\d\.\d+\.") >= 0.5


def _share(values: pa.ChunkedArray, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(values, pattern)).as_py() or 0.0


_FITNESS: dict[str, Callable[[pa.ChunkedArray], float]] = {
    "text": _wordiness,
    "time": _timeliness,
    "lat": _numeracy,
    "lon": _numeracy,
}


def _sample(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Filled values from all along a column or, if those are all blank, the first that are not."""
    values = column.take(np.arange(0, len(column), max(1, len(column) // _SAMPLE_ROWS)))
    if not pc.any(pc.not_equal(values, "")).as_py():
        values = column
    return values.filter(pc.not_equal(pc.utf8_trim_whitespace(values), "")).slice(0, _SAMPLE_ROWS)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(name[:40] for name in columns[:30]) + (", …" if len(columns) > 30 else "")
