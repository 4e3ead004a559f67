"""Results in the reader's words."""

from functools import lru_cache
from itertools import pairwise
from time import time

import pandas as pd

from themeatlas.base.settings import Filter, Settings, parse_period, parse_places
from themeatlas.ingest.arrivals import FILE_NAME
from themeatlas.ingest.report import Problem
from themeatlas.patterns.tally import THIN, TOO_FEW
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.results import Topic
from themeatlas.pooling.periods import Periods, in_zone
from themeatlas.pooling.surprise import MIN_VOICES

_DAY = 86_400
_POOLS = {
    "kmeans": "{} places by k-means",
    "grid": "a {0} × {0} grid",
    "km": "{} km squares",
    "h3": "H3 hexagons of resolution {}",
    "column": "the column {}",
    "author": "author",
    "hashtag": "hashtag",
}
POOLING_NAMES = {
    "auto": "Automatic",
    "kmeans": "k-means places",
    "grid": "Square grid",
    "km": "Squares in km",
    "h3": "H3 hexagons",
    "column": "A column",
    "author": "Author",
    "hashtag": "Hashtag",
    "all": "Time alone",
    "post": "No pooling",
}
WEIGHTING_NAMES = {"contrast": "contrast", "tfidf": "TF-IDF", "counts": "counts"}


def amount(number: int, things: str) -> str:
    """ "1 post", "1,204 posts", "1 person"."""
    one = "person" if things == "people" else things.removesuffix("s")
    return f"{number:,} {one if number == 1 else things}"


def share(people: int, everyone: int, unit: str) -> str:
    """A share that never claims more than its counts can bear."""
    if not everyone:
        return "no posts"
    if everyone < TOO_FEW:
        return "too few to tell"
    counted = f"{people:,} of {everyone:,} {unit}"
    if everyone < THIN or not people:
        return counted
    return f"{counted} ({percent(people / everyone)})"


def percent(part: float) -> str:
    if 0.99 < part < 1:
        return "over 99%"
    return "under 0.1%" if 0 < part < 0.001 else f"{part:.{int(0 < part < 0.01)}%}"


def shares(rates: pd.DataFrame, unit: str) -> list[str]:
    return [share(*pair, unit) for pair in zip(rates["people"], rates["all_people"], strict=True)]


def rate_notes(rates: pd.DataFrame, unit: str) -> list[str]:
    """Each row's share and, where the counts can bear it, how unusual that is."""
    raised = ~rates["thin"] & (rates["people"] >= MIN_VOICES) & (rates["ratio"] >= 1.5)
    rows = zip(shares(rates, unit), raised, rates["ratio"], strict=True)
    return [f"{note}, {times(ratio)} its average" if high else note for note, high, ratio in rows]


def times(ratio: float) -> str:
    return "over 100 times" if ratio > 100 else f"{ratio:.{int(ratio < 9.95)}f} times"


def times_usual(ratio: float) -> str:
    return f"{times(ratio)} the usual rate"


def days(first: pd.Timestamp, last: pd.Timestamp, year: bool = False) -> str:
    """ "29 Oct", "29–31 Oct", "30 Oct – 2 Nov"."""
    end = f"{last.day} {last:%b %Y}" if year or first.year != last.year else f"{last.day} {last:%b}"
    if first.year != last.year:
        return f"{first.day} {first:%b %Y} – {end}"
    if first.month != last.month:
        return f"{first.day} {first:%b} – {end}"
    return end if first.day == last.day else f"{first.day}–{end}"


def moment(at: pd.Timestamp) -> str:
    return f"{at:%a} {at.day} {at:%b %Y, %H:%M}"


def stretch(periods: Periods, first: int, last: int) -> str:
    """From the start of one period to the end of another."""
    start, end = periods.bounds(first, last)
    return _stretch(periods, start, end)


@lru_cache(maxsize=8)
def period_names(periods: Periods) -> list[str]:
    edges = list(in_zone(periods.edges, periods.zone))
    return [_stretch(periods, start, end) for start, end in pairwise(edges)]


def _stretch(periods: Periods, start: pd.Timestamp, end: pd.Timestamp) -> str:
    final = end - pd.Timedelta(seconds=1)
    year = bool(periods.edges[-1] - periods.edges[0] > 300 * _DAY)
    if periods.seconds % _DAY == 0:
        weekday = f"{start:%a} " if start.date() == final.date() else ""
        return weekday + days(start, final, year)
    until = "24:00" if end.date() != final.date() else f"{end:%H:%M}"
    if start.date() == final.date():
        return f"{start:%a} {days(start, start, year)}, {start:%H:%M}–{until}"
    return f"{days(start, start)} {start:%H:%M} – {days(final, final, year)} {until}"


def period_length(period: str) -> str:
    return duration(int(parse_period(period).total_seconds()))


def duration(seconds: int) -> str:
    units = (("weeks", 7 * _DAY), ("days", _DAY), ("hours", 3600), ("minutes", 60))
    return next(amount(seconds // size, name) for name, size in units if seconds % size == 0)


def ago(then: float) -> str:
    """ "12 seconds ago", by the clock on the wall."""
    passed = max(int(time() - then), 0)
    units = (("days", _DAY), ("hours", 3600), ("minutes", 60))
    name, size = next((unit for unit in units if passed >= 2 * unit[1]), ("seconds", 1))
    return f"{amount(passed // size, name)} ago"


def pace(speed: float) -> str:
    """Of a replay."""
    if speed == 1:
        return "Real time"
    whole = speed >= 60 and speed % 60 == 0
    return f"{duration(int(speed))} a second" if whole else f"{speed:g} times as fast"


def a_day(rate: float) -> str:
    return f"{rate:g} a day" if rate >= 1 else f"1 in {1 / rate:.0f} days"


def period_choice(period: str) -> str:
    return {"auto": "Automatic", "all": "No periods"}.get(period) or period_length(period)


def places_choice(places: str) -> str:
    method, size = parse_places(places)
    return {"kmeans": f"{size} places", "column": f"the column {size}"}.get(method, "none")


def listed(names: list[str], most: int = 2) -> str:
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def title(topic: Topic) -> str:
    """Readers count topics from one."""
    return f"{topic.id + 1}. {topic.label}"


def size(atlas: Atlas, topic: Topic) -> str:
    posts = amount(topic.posts, "posts")
    return f"{posts} from {amount(topic.people, atlas.unit)}" if atlas.unit != "posts" else posts


def place_name(atlas: Atlas, place: int | None) -> str:
    return "All places" if place is None else atlas.places.names[place]


def spot(atlas: Atlas, topic: int, place: int | None, period: int | None) -> str:
    """ "Hoboken · Mon 29 Oct: 31 of 80 people (39%), 3.4 times its average"."""
    at = {
        name: value for name, value in (("place", place), ("period", period)) if value is not None
    }
    if not at:
        return size(atlas, atlas.topics[topic])
    rates = atlas.tally.rates(topic, *at)
    rates = rates[rates.index.isin([tuple(at.values())] if len(at) > 1 else at.values())]
    when = "" if period is None else f" · {period_names(atlas.periods)[period]}"
    note = "".join(rate_notes(rates, atlas.unit)) or "no posts"
    return f"{place_name(atlas, place)}{when}: {note}"


def coverage(atlas: Atlas) -> str:
    """What is being looked at, in one line."""
    corpus, shown = atlas.corpus, len(atlas.tally)
    parts = [corpus.source.name, amount(len(corpus), "posts")]
    if atlas.filter or atlas.settings.scope:
        parts[1] = f"{shown:,} of {parts[1]}"
    if corpus.source.path.name == FILE_NAME:  # posts from a feed, which only their project names
        del parts[0]
    if len(corpus.span):
        parts += [days(corpus.span[0], corpus.span[1], year=True), f"times in {corpus.zone}"]
    return " · ".join(parts)


def method(settings: Settings) -> str:
    """ "NMF on contrast, pooled into 56 places by k-means and periods of 1 day"."""
    kind, size = parse_places(settings.places)
    pools = [_POOLS[kind].format(size)] if kind in _POOLS else []
    if settings.period != "all" and kind != "post":
        pools.append(f"periods of {period_length(settings.period)}")
    pooled = "not pooled" if kind == "post" else f"pooled into {' and '.join(pools) or 'one cell'}"
    if kind in ("column", "author", "hashtag"):
        pooled = pooled.replace("into", "by", 1)
    return f"{settings.model.upper()} on {WEIGHTING_NAMES[settings.weighting]}, {pooled}"


def first_rise(atlas: Atlas, rises: pd.DataFrame) -> str:
    if rises.empty:
        return "No place with enough posts shows a clear rise."
    period = rises["period"].iloc[0]
    firsts = rises.index[rises["period"] == period].tolist()
    when = period_names(atlas.periods)[period]
    if len(firsts) == 1:
        return f"It rose first in {firsts[0]}: {when}."
    advice = "A shorter period may tell them apart."
    return f"It rose at the same time in {listed(firsts, 3)}: {when}. {advice}"


def problem(flaw: Problem) -> str:
    fate = "left out" if flaw.left_out else "kept"
    rows = ", ".join(map(str, flaw.examples)) + ", ..." * (flaw.rows > len(flaw.examples))
    return f"{flaw.reason}: {amount(flaw.rows, 'rows')} {fate} (row {rows})."


def conditions(wanted: Filter) -> str:
    parts = [" or ".join(f"“{keyword}”" for keyword in wanted.keywords)]
    for word, day in (("from", wanted.first_day), ("to", wanted.last_day)):
        parts.append(f"{word} {day.day} {day:%b %Y}" if day else "")
    if wanted.last_hours:
        parts.append(f"of the last {wanted.last_hours:g} hours".replace(" 1 hours", " hour"))
    if area := wanted.area:
        parts.append(f"within {area.km:g} km of {area.name or f'{area.lat:g}, {area.lon:g}'}")
    parts += [f"{column} is {' or '.join(values)}" for column, values in wanted.columns]
    return ", ".join(filter(None, parts))
