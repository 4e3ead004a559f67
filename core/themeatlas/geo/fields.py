"""Places from a column that is meant to hold one: a town, an address, a profile's location."""

import re

import numpy as np
import pyarrow as pa

from themeatlas.geo.extent import Extent
from themeatlas.geo.gazetteer import Gazetteer, world
from themeatlas.geo.mentions import Mentions, mentions_of
from themeatlas.geo.namesakes import SURE, Reading, Resolver
from themeatlas.geo.spelling import name_key
from themeatlas.geo.sphere import distance_km
from themeatlas.geo.spotting import Span, spans

_NO_PLACE = re.compile(
    r"(location |place )?(with ?held.*|unknown|unk|undisclosed|unspecified|redacted|hidden|private"
    r"|none|null|nan|nil|n ?a|other|missing|tbd|not (known|given|available|specified|stated"
    r"|provided|applicable))( location)?|"
)
_POINT = re.compile(r"(?<![\d.])(-?[0-8]?\d\.\d{3,}) ?, ?(-?(?:1[0-7]\d|\d?\d)\.\d{3,})")
_POINT_KM = 1.0
_WHOLE, _PART = 1.6, 0.3
"""Added to the score of a name that is all that the field says, or only a part."""
_LOCAL_KM = 100
_LOCAL_NAMES = 300


def is_no_place(value: str) -> bool:
    """Whether a value is blank or stands for a blank, as "withheld" and "N/A" do."""
    return bool(_NO_PLACE.fullmatch(name_key(value)))


def resolve_fields(
    values: list[str], near: Extent | None = None, gazetteer: Gazetteer | None = None
) -> Mentions:
    """At most one place for each value, whose position is `post`. Of several, the first."""
    known = gazetteer or world()
    spotted = [_spans(value, known) for value in values]
    resolver = Resolver(known, near or (None if gazetteer else _locality(spotted, known)))

    def chosen(resolver: Resolver, least: float) -> list[tuple[int, ...]]:
        readings = (_best(resolver, *each, least) for each in zip(values, spotted, strict=True))
        return [(at, r.span.start, r.span.end, r.place) for at, r in enumerate(readings) if r]

    found = chosen(resolver.taught(place for *_, place in chosen(resolver, SURE)), 0)
    named = mentions_of(known, *np.array(found, np.int32).reshape(-1, 4).T.copy())
    return named if gazetteer else Mentions.joined([_points(values), named]).finest()


def are_real(values: list[str], near: Extent | None = None) -> bool:
    """Whether a column's values, commonest first, are places of this world.

    Almost any name is some village's, so a few matches prove nothing. Either many values must be
    beyond doubt, or most must lie together.
    """
    values = [value for value in values[:_LOCAL_NAMES] if not is_no_place(value)]
    spotted, resolver = [_spans(value, world()) for value in values], Resolver(world(), near)
    sure = sum(
        bool(_best(resolver, *each, SURE + _WHOLE / 2))
        for each in zip(values, spotted, strict=True)
    )
    return sure + len(_points(values)) > len(values) / 4 or bool(_locality(spotted, world()))


def _spans(value: str, known: Gazetteer) -> list[Span]:
    found = [] if is_no_place(value) else spans(value, known, prose=False)
    whole = sum(span.words for span in found) == len(name_key(value).split())
    # Capitals on either side say little here, but "Road" after a name still rules it out.
    return [
        span._replace(
            cue=span.cue if span.cue < -1.6 else _WHOLE if whole else _PART + max(span.cue, 0) / 2
        )
        for span in found
    ]


def _best(resolver: Resolver, value: str, found: list[Span], least: float) -> Reading | None:
    """The first place, or a later one that lies in it, as in "Texas - Houston"."""
    believed = [each for each in resolver.read(value, found, whole=True) if each.score >= least]
    if not believed:
        return None
    first, known = believed[0], resolver.gazetteer
    for area in believed[1:2]:
        # In "Smallville, Kansas" some other Smallville is no answer, but Kansas is.
        qualifies = (
            value[: area.span.start].rstrip().endswith(",") and len(known.around(area.place)) < 2
        )
        if qualifies and known.km[first.place] < 10 and area.place not in known.around(first.place):
            return area
    return next((each for each in believed if first.place in known.around(each.place)), first)


def _locality(spotted: list[list[Span]], known: Gazetteer) -> Extent | None:
    """The small area in which most of these values have a namesake, if there is one."""
    rows = [found[0].row for found in spotted[:_LOCAL_NAMES] if found]
    pairs = [(row, at) for row in set(rows) for at in known.namesakes(row)]
    if len(set(rows)) < 3:
        return None
    row, at = np.array(sorted(pairs)).T
    lat, lon = (axis[known.columns["place"][at]] for axis in (known.lat, known.lon))
    company = [
        len(set(row[distance_km(lat, lon, *point) < _LOCAL_KM].tolist()))
        for point in zip(lat, lon, strict=True)
    ]
    best = int(np.argmax(company))
    if company[best] < max(3, len(set(rows)) / 2, len(spotted[:_LOCAL_NAMES]) / 4):
        return None
    north, east = float(lat[best]), float(lon[best])
    return Extent(north, north, east, east).padded(1.2)


def _points(values: list[str]) -> Mentions:
    """Coordinates, which some apps write into a profile."""
    found = [(at, match) for at, value in enumerate(values) if (match := _POINT.search(value))]
    post, start, end = np.array([(at, *m.span()) for at, m in found], np.int32).reshape(-1, 3).T
    lat, lon = np.array([m.groups() for _, m in found], np.float32).reshape(-1, 2).T
    name = pa.array([match[0] for _, match in found], pa.string())
    return Mentions(post, start, end, name, lat, lon, np.full(len(found), _POINT_KM, np.float32))
