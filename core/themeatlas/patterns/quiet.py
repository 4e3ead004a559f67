"""Places that fall silent. The worst-hit place often stops posting."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import rel_entr

from themeatlas.geo.sphere import distance_km
from themeatlas.patterns.tally import Tally
from themeatlas.pooling.periods import Periods
from themeatlas.pooling.places import Places

_MAX_CELLS, _MAX_PLACES = 100_000, 2_000
_NEIGHBOURS = 3
"""A place is also tested with its nearest others, up to this many together."""
_MEMORY, _LEAST_MEMORY = 10, 2
"""How many earlier days (or other cycles) say what is usual, and the fewest that can."""
_LOW = 0.4
"""A place is quiet while it has at most this part of the voices expected."""
_LONGEST_TESTED = 4


@dataclass(frozen=True)
class QuietPlace:
    places: tuple[int, ...]
    """Neighbours that fell silent together, the busiest first."""
    first_period: int
    last_period: int
    observed: float
    """Voices in a period while it was quiet, on average."""
    expected: float
    """Its usual number, less any fall in the rest of the area."""
    score: float


def quiet_places(tally: Tally, places: Places, periods: Periods) -> list[QuietPlace]:
    """The silences that chance cannot explain, clearest first."""
    cycle = periods.cycles[0] if periods.seconds < 86_400 and periods.cycles else 1
    voices = _voices(tally, len(periods))
    if np.count_nonzero(voices.any(axis=1)) < 2:
        return []
    groups = _neighbourhoods(places.lat[: len(voices)], places.lon[: len(voices)])
    everywhere, usually = voices.sum(axis=0), _usual(voices.sum(axis=0, keepdims=True), cycle)[0]
    voices = np.array([voices[list(group)].sum(axis=0) for group in groups])
    usual, noise = _usual(voices, cycle)
    # A fall everywhere is a gap in collection, and a surge elsewhere leaves this place as it was.
    elsewhere = ((everywhere - voices) / (usually - usual).clip(1)).clip(max=1)
    low = (voices <= _LOW * usual * elsewhere) & (usual * elsewhere >= 1)

    found = []
    for group, first in np.argwhere(low).tolist():
        # What is usual is frozen when a silence starts, or a long one would become the usual.
        ahead = np.arange(first, len(periods))
        due = usual[group, first + (ahead - first) % cycle] * elsewhere[group, ahead]
        length = int(np.argmin(np.append(voices[group, first:] <= _LOW * due, False)))
        heard, due = voices[group, first : first + length], due[:length]
        seen, awaited = (part[: _LONGEST_TESTED * cycle].sum() for part in (heard, due))
        score = float(rel_entr(seen, awaited) - seen + awaited) / noise[group, first]
        if score > np.log(voices.size / 0.05):
            last = first + length - 1
            found.append(QuietPlace(groups[group], first, last, heard.mean(), due.mean(), score))
    return _set_apart(found)


def _voices(tally: Tally, periods: int) -> np.ndarray:
    """Places x periods, for as many of the busiest places as there is room for."""
    counts, most = tally.counts("place", "period"), min(_MAX_CELLS // max(periods, 1), _MAX_PLACES)
    counts = counts[counts["place"].between(0, most - 1) & (counts["period"] >= 0)]
    voices = np.zeros((counts["place"].to_numpy().max(initial=-1) + 1, periods))
    voices[counts["place"], counts["period"]] = counts["people"]
    return voices


def _set_apart(found: list[QuietPlace]) -> list[QuietPlace]:
    """The clearest of each set that overlaps."""
    kept: list[QuietPlace] = []
    for quiet in sorted(found, key=lambda quiet: -quiet.score):
        if not any(_overlap(quiet, other) for other in kept):
            kept.append(quiet)
    return kept


def _neighbourhoods(lat: np.ndarray, lon: np.ndarray) -> list[tuple[int, ...]]:
    count, mapped = len(lat), np.isfinite(lat)
    km = distance_km(lat[:, None], lon[:, None], lat, lon)
    nearest = np.argsort(km, axis=1, kind="stable")[:, : min(_NEIGHBOURS, count // 4, mapped.sum())]
    groups: set[tuple[int, ...]] = {(place,) for place in range(count)}
    for row in nearest[mapped].tolist():
        groups |= {tuple(sorted(row[:size])) for size in range(2, len(row) + 1)}
    return sorted(groups)


def _overlap(one: QuietPlace, other: QuietPlace) -> bool:
    apart = one.last_period + 1 < other.first_period or other.last_period + 1 < one.first_period
    return not apart and bool({*one.places} & {*other.places})


def _usual(voices: np.ndarray, cycle: int) -> tuple[np.ndarray, np.ndarray]:
    """The median of each cell's earlier likes, and their variance over a Poisson count's."""
    padded = np.pad(voices, ((0, 0), (_MEMORY * cycle, 0)), constant_values=np.nan)
    earlier = sliding_window_view(padded, _MEMORY * cycle, axis=1)[:, :-1, ::cycle]
    usual, noise = np.zeros_like(voices), np.ones_like(voices)
    known = np.s_[:, _LEAST_MEMORY * cycle :]
    ordered = np.sort(earlier[known], axis=2)
    middle = (np.isfinite(ordered).sum(axis=2, keepdims=True) - 1) // 2
    usual[known] = np.take_along_axis(ordered, middle, axis=2)[..., 0]
    # A place that often dips, or has only just been busy, has a high bar. Peaks do not raise it.
    dips = np.minimum(ordered - usual[known][..., None], 0)
    noise[known] = (2 * np.nanmean(dips**2, axis=2) / usual[known].clip(1)).clip(1)
    return usual, noise
