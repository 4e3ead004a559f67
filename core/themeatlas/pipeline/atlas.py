"""A fitted corpus: its topics, and everything that can be asked about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import parallel_map
from themeatlas.base.settings import Filter, Settings
from themeatlas.patterns import themes
from themeatlas.patterns.groups import GROUPS
from themeatlas.patterns.highlights import Highlight, highlights
from themeatlas.patterns.quiet import QuietPlace, quiet_places
from themeatlas.patterns.states import STATES, states
from themeatlas.patterns.tally import Tally
from themeatlas.patterns.typical import typical
from themeatlas.pipeline.auto import Reason
from themeatlas.pipeline.corpus import Corpus
from themeatlas.pipeline.results import Topic
from themeatlas.pipeline.selection import select
from themeatlas.pipeline.stages import Scope
from themeatlas.pooling.periods import Periods
from themeatlas.pooling.places import Places
from themeatlas.text.matrix import PostWords

LATEST_POSTS = 3_000
"""How many of a topic's posts are sorted into feared, happening and over."""
_BRIEF = pd.Timedelta(days=3)


@dataclass(frozen=True, eq=False, repr=False)
class Atlas:
    scope: Scope
    text: PostWords
    places: Places
    periods: Periods
    asked: Settings
    settings: Settings
    """As `asked`, with each `auto` replaced by what was chosen."""
    reasons: tuple[Reason, ...]
    notes: tuple[str, ...]
    """Where the fit had to differ from what was asked."""
    topics: tuple[Topic, ...]
    """A topic's id is its position. Most notable first, unless posts have arrived since."""
    fitted: Tally
    """All the posts of the fit."""
    tally: Tally
    """Those that pass the `filter`."""
    filter: Filter = field(default_factory=Filter)
    carried: bool = False
    """Whether its topics were carried on from fits on fewer posts, and so are not the model's."""
    grown_from: "Atlas | None" = None
    """The fit on the earlier posts, if later ones have only been matched to its topics."""

    def __repr__(self) -> str:
        return f"<Atlas of {len(self.topics)} topics in {len(self.tally):,} posts>"

    @property
    def corpus(self) -> Corpus:
        return self.scope.corpus

    @property
    def settled(self) -> "Atlas":
        """This fit as it was made. Slow questions go to it, and are not asked anew at each post."""
        return self.grown_from or self

    @property
    def is_cached(self) -> bool:
        """False once the cache has let any of its posts go."""
        return self.corpus.is_cached and self.settled.corpus.is_cached

    @property
    def in_force(self) -> Filter:
        """What narrows the posts that are counted: its filter, or else the scope of its fit."""
        return self.filter or self.asked.scope

    @property
    def unit(self) -> str:
        """What voices are called."""
        return self.corpus.unit

    def filtered(self, wanted: Filter) -> "Atlas":
        """The same topics, counted over the posts that pass a filter, and not yet tested there."""
        if wanted == self.filter:
            return self
        tally = self.fitted
        if wanted:
            tally = tally.where(self.scope.of_posts(select(self.corpus, wanted)))
        topics = recounted([topic.untested() for topic in self.topics], tally)
        if wanted.last_hours and not replace(wanted, last_hours=None) and not self.filter:
            since = self.corpus.latest - 3600 * wanted.last_hours
            topics = tuple(map(partial(_still_going, since), topics, self.topics))
        return replace(self, topics=topics, tally=tally, filter=wanted)

    def with_topics(self, topics: Sequence[Topic], tally: Tally) -> "Atlas":
        """An unfiltered fit with other topics, counted from the tally that assigns its posts."""
        return replace(self, topics=recounted(topics, tally), fitted=tally, tally=tally)

    def prepare(self) -> None:
        """Do now whatever reads every post, so that no later question has to."""
        corpus, groupings = self.corpus, (("place",), ("period",), ("place", "period"))
        list(parallel_map(lambda by: self.tally.counts(*by), groupings))
        _ = self.highlights, self.quiet_places, self.tally.entries(0)
        _ = corpus.copies, corpus.report, corpus.span, corpus.extent, corpus.tokens()

    @property
    def highlights(self) -> list[Highlight]:
        return self.tally.derived("highlights", lambda: highlights(self.tally, len(self.topics)))

    @property
    def quiet_places(self) -> list[QuietPlace]:
        """Places that fell silent, clearest first. A filter does not make a place quiet."""
        return self.fitted.derived(
            "quiet", lambda: quiet_places(self.fitted, self.places, self.periods)
        )

    @cached_property
    def notable(self) -> list[Topic]:
        """The topics to show: pinned ones first, then the user's own, then the rest in order.

        Over the last hours, that order is the busiest first.
        """

        def order(topic: Topic) -> tuple[bool, bool, int]:
            rank = -topic.people if self.filter.last_hours else topic.rank
            return not topic.pinned, topic.group != "own", rank

        return sorted((t for t in self.topics if t.posts and not t.hidden), key=order)

    def sections(self) -> dict[str, list[Topic]]:
        """`notable` by section, events first. Pinned topics and the user's own stand with those."""
        found: dict[str, list[Topic]] = {name: [] for name in ("event", "unconfirmed", *GROUPS[1:])}
        for topic in self.notable:
            leads = topic.pinned or topic.group == "own"
            found["event" if leads else self.section(topic)].append(topic)
        return found

    def section(self, topic: Topic) -> str:
        """Posts of a day or two have no usual, so what marks one place may be what struck it."""
        span = self.corpus.span
        brief = len(span) and span[-1] - span[0] < _BRIEF
        return "event" if brief and topic.group == "local" and topic.hotspots else topic.section

    def life_cycle(
        self, topic: int, places: Sequence[int | str] | str | None = None
    ) -> pd.DataFrame:
        """p(period | topic, places) as `strength`, with the counts behind it, by period start."""
        places = [places] if isinstance(places, str) else places
        numbers = None if places is None else [self.place_number(place) for place in places]
        cycle = themes.life_cycle(self.tally, self._known(topic), numbers)
        return cycle.set_index(self.periods.starts[cycle.index].rename("start"))

    def snapshot(self, topic: int, when: int | str | pd.Timestamp | None = None) -> pd.DataFrame:
        """p(topic, place | period) as `strength`, with the counts behind it, by place name.

        `when` is a period's number or a moment in it. Without it, all periods count as one.
        """
        cells = themes.snapshots(self.tally, self._known(topic), by_period=when is not None)
        if when is not None:
            cells = themes.in_period(cells, self.period_number(when))
        return cells.set_index(self._names(cells.index))

    def first_rises(self, topic: int) -> pd.DataFrame:
        """The places where a topic rose, earliest first, by place name."""
        rises = themes.first_rises(self.tally, self._known(topic))
        rises.insert(0, "start", self.periods.starts[rises["period"]])
        return rises.set_index(self._names(rises.index))

    def peak(self, topic: int) -> int:
        """The period in which most people posted about a topic."""
        people = self.tally.rates(self._known(topic), "period")["people"]
        return int(people.idxmax()) if len(people) else 0

    def steps(self, topic: int, count: int) -> list[int]:
        """Consecutive periods that show a topic's rise, its peak and its fall."""
        first = max(0, min(self.peak(topic) - count // 3, len(self.periods) - count))
        return list(range(first, min(first + count, len(self.periods))))

    def leading_places(self, topic: int, most: int) -> list[int]:
        """The places where most people posted about a topic."""
        people = self.tally.rates(self._known(topic), "place")["people"]
        return people[people > 0].nlargest(most).index.tolist()

    def posts(
        self,
        topic: int | None = None,
        place: int | str | None = None,
        period: int | None = None,
        limit: int = 50,
    ) -> pd.DataFrame:
        """The most typical posts of a topic, place or period. Repeats come last."""
        return self.table(
            typical(self.tally, self.text, self._entries(topic, place, period), limit)
        )

    def by_state(
        self, topic: int, place: int | str | None = None, period: int | None = None
    ) -> dict[str, np.ndarray]:
        """A topic's latest posts as feared, happening and over, latest first, for `table`."""
        entries = self._entries(topic, place, period)
        posts = self.scope.posts[self.tally.row[entries]]
        latest = pd.Series(self.corpus.marks.time[posts]).nlargest(LATEST_POSTS).index.to_numpy()
        found = states(self.corpus.plain_words(posts[latest]))
        return {state: entries[latest[found == number]] for number, state in enumerate(STATES)}

    def members(self, topic: int) -> np.ndarray:
        """The ids of a topic's posts, whatever the filter."""
        return self.scope.posts[self.fitted.row[self.fitted.entries(self._known(topic))]]

    def table(self, entries: np.ndarray) -> pd.DataFrame:
        """The posts at these positions in the tally."""
        table = self.corpus.table(self.scope.posts[self.tally.row[entries]])
        if len(self.places):
            table["place"] = self._names(self.tally.place[entries])
        return table.assign(copies=self.corpus.copies[table.index])

    def points(self, topic: int | None, most: int) -> np.ndarray:
        """(lon, lat) of an even sample of a topic's located posts, or of all posts."""
        rows = self.tally.row
        if topic is None:
            rows = rows[:: len(rows) // most + 1]
        else:
            entries = self._entries(topic, None, None)
            rows = rows[entries[:: len(entries) // most + 1]]
        posts = self.scope.posts[rows]
        marks = self.corpus.marks
        posts = posts[marks.located[posts]]
        return np.column_stack([marks.lon[posts], marks.lat[posts]]).astype(float)

    def place_number(self, place: int | str) -> int:
        if isinstance(place, str) and place not in self.places.names:
            raise AtlasError(f"There is no place called '{place}'. See atlas.places.names.")
        number = self.places.names.index(place) if isinstance(place, str) else place
        if number not in range(len(self.places)):
            raise AtlasError(f"There is no place {place!r}. See atlas.places.names.")
        return number

    def period_number(self, when: int | str | pd.Timestamp) -> int:
        try:
            number = self.periods.number(when)
        except ValueError:
            raise AtlasError(f"'{when}' is not a time. Write it like 2024-06-08 14:00.") from None
        if number not in range(len(self.periods)):
            raise AtlasError(f"No period holds '{when}'. See atlas.periods.starts.")
        return number

    def _known(self, topic: int) -> int:
        if topic not in range(len(self.topics)):
            raise AtlasError(
                f"There is no topic {topic!r}. Use an id from 0 to {len(self.topics) - 1}."
            )
        return topic

    def _entries(
        self, topic: int | None, place: int | str | None, period: int | None
    ) -> np.ndarray:
        tally = self.tally
        entries = None if topic is None else tally.entries(self._known(topic))
        place = None if place is None else self.place_number(place)
        period = None if period is None else self.period_number(period)
        for values, wanted in (tally.place, place), (tally.period, period):
            if wanted is not None and entries is None:
                entries = np.flatnonzero(values == wanted)
            elif wanted is not None and entries is not None:
                entries = entries[values[entries] == wanted]
        return np.arange(len(tally)) if entries is None else entries

    def _names(self, places: Sequence[int] | np.ndarray) -> pd.Index:
        return pd.Index([self.places.names[p] if p >= 0 else "" for p in places], name="place")


def topic_counts(tally: Tally, topics: int) -> pd.DataFrame:
    """A row for every id, also where it has no post."""
    return tally.counts("topic").set_index("topic").reindex(range(topics), fill_value=0)


def recounted(topics: Sequence[Topic], tally: Tally) -> tuple[Topic, ...]:
    counts = topic_counts(tally, len(topics))
    return tuple(
        replace(topic, posts=posts, people=people)
        for topic, posts, people in zip(topics, counts["posts"], counts["people"], strict=True)
    )


def _still_going(since: float, topic: Topic, whole: Topic) -> Topic:
    """A few hours cannot show what is usual, so the `whole`'s hotspots stand if they reach them."""
    if not whole.kind:
        return topic
    lasting = tuple(each for each in whole.hotspots if not each.end or each.end.timestamp() > since)
    kind = whole.kind if lasting else "common"
    return replace(topic.with_evidence(whole), hotspots=lasting, kind=kind)
