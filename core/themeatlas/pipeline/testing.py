"""An atlas gets its evidence. No topic is changed by it."""

from dataclasses import replace

import numpy as np

from themeatlas.base.errors import choose
from themeatlas.base.executor import side_by_side
from themeatlas.base.progress import Progress, silent
from themeatlas.base.settings import HOTSPOT_TESTS
from themeatlas.base.spans import by_spans
from themeatlas.geo.sphere import distance_km, to_degrees, to_vectors
from themeatlas.geo.towns import name_places
from themeatlas.patterns.hotspots import Cylinder, Tester
from themeatlas.patterns.zones import Zones
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.locations import COARSE_KM
from themeatlas.pipeline.results import Hotspot, Topic


def tested(atlas: Atlas, test: str = "voices", progress: Progress = silent) -> Atlas:
    """Fill in the kind, p-value, deviation and hotspots of each topic that has none yet."""
    choose("hotspot test", test, HOTSPOT_TESTS)
    tally = atlas.tally
    wanted = {t.id: atlas.text.numbers(t.words) for t in atlas.topics if t.kind is None and t.posts}
    if not wanted:
        return atlas
    progress("Testing for hotspots", 0)
    # Of many copies the earliest counts, which would make repeated texts seem to come early.
    alone, posts = atlas.corpus.copies == 0, atlas.scope.posts
    eligible = by_spans(lambda rows: alone[posts[rows]], tally.row)
    zones = Zones.of(atlas.places, len(atlas.periods))
    tester = Tester(
        tally, atlas.text, zones, eligible, list(wanted.values()), test, atlas.settings.seed
    )
    tester.prepare()

    def with_evidence(topic: Topic) -> Topic:
        if topic.id not in wanted:
            return topic
        progress("Testing for hotspots", topic.id / len(atlas.topics))
        found = tester.finding(topic.id, wanted[topic.id])
        hotspots = tuple(
            _described(atlas, tester, each, found.positives) for each in found.cylinders
        )
        return replace(
            topic,
            kind=found.kind,
            p_value=found.p_value,
            deviation=found.deviation,
            hotspots=hotspots,
        )

    return replace(atlas, topics=tuple(side_by_side(with_evidence, atlas.topics)))


def _described(atlas: Atlas, tester: Tester, cylinder: Cylinder, positives: np.ndarray) -> Hotspot:
    scan, cluster, zones = cylinder.scan, cylinder.cluster, tester.zones
    covered = scan.covered(cluster)
    inside = positives[covered[tester.cells[positives]]]
    where: tuple[str | None, float | None, float | None, float | None] = None, None, None, None
    places, periods, start, end = np.empty(0, int), None, None, None
    if scan.kind != "time":
        places = np.flatnonzero(np.isin(zones.place_zone, cluster.cells))
        where = _middle(atlas, inside)
    if scan.kind != "place":
        last = min((cluster.last_period + 1) * zones.step, len(atlas.periods)) - 1
        periods = cluster.first_period * zones.step, last
        start, end = atlas.periods.bounds(*periods)
    return Hotspot(
        *where,
        start=start,
        end=end,
        observed=cylinder.excess.observed,
        expected=cylinder.excess.expected,
        ratio=cylinder.excess.ratio,
        posts=len(inside),
        other_posts=int(tester.all_posts[covered].sum()) - len(inside),
        p_value=cylinder.p_value,
        places=tuple(places.tolist()),
        periods=periods,
    )


def _middle(
    atlas: Atlas, entries: np.ndarray
) -> tuple[str, float | None, float | None, float | None]:
    """The name, latitude, longitude and radius of the ground that these posts cover."""
    tally, marks = atlas.tally, atlas.corpus.marks
    name = atlas.places.names[np.bincount(tally.place[entries]).argmax()]
    entries = entries[np.diff(tally.voice[entries], prepend=-1) != 0]  # no one voice may pull it
    posts = atlas.scope.posts[tally.row[entries[:: len(entries) // 5_000 + 1]]]
    named = atlas.settings.places.startswith(("column:", "boundaries"))
    vague = atlas.corpus.locations.km
    posts = posts[marks.located[posts] | (named & (vague[posts] > COARSE_KM))]
    if not len(posts):
        return name, None, None, None
    lat, lon = marks.lat[posts], marks.lon[posts]
    # The post nearest to the median, which itself may lie at sea between two towns.
    middle = distance_km(lat, lon, *to_degrees(np.median(to_vectors(lat, lon), axis=1))).argmin()
    away = distance_km(lat, lon, lat[middle], lon[middle])
    if not named:
        (name,) = name_places(
            lat[[middle]], lon[[middle]], np.array([max(np.median(away) / 2, 0.5)])
        )
    return (
        name,
        round(float(lat[middle]), 4),
        round(float(lon[middle]), 4),
        round(max(float(np.quantile(away + vague[posts], 0.8)), 0.5), 1),
    )
