"""The table that topics are scanned on: places and periods, coarsened only if there are many."""

from dataclasses import dataclass, replace

import numpy as np

from themeatlas.base.spans import flagged
from themeatlas.geo.sphere import nearest, to_degrees, to_vectors, vector_sums
from themeatlas.patterns.scan import Cluster, ScanPlan, likelihood
from themeatlas.pooling.kmeans import kmeans
from themeatlas.pooling.places import Places

MAX_ZONES, MAX_STEPS, MAX_CELLS = 300, 2_000, 120_000
_CYLINDERS = 1_000_000


@dataclass(frozen=True)
class Zones:
    """A zone is one or more places, and a step one or more periods.

    Tables have one more row and column, the last, for posts with no place or no period.
    """

    place_zone: np.ndarray
    """Each place's zone, and then -1 for posts with none."""
    centres: np.ndarray | None
    step: int
    shape: tuple[int, int]

    @classmethod
    def of(cls, places: Places, periods: int) -> "Zones":
        step = max(-(-periods // MAX_STEPS), 1)
        steps = -(-periods // step)
        most = min(MAX_ZONES, MAX_CELLS // max(steps, 1))
        mapped, zone, centres = np.isfinite(places.lat), np.arange(len(places)), None
        if mapped.any():
            vectors = to_vectors(places.lat[mapped], places.lon[mapped])
            own = np.arange(mapped.sum())
            if len(own) > most:
                own = nearest(vectors, kmeans(vectors, most, np.random.default_rng(0)))
                own = np.unique(own, return_inverse=True)[1]
            zone[:], zone[mapped] = -1, own
            centres = np.column_stack(to_degrees(vector_sums(vectors, own, own.max() + 1)))
        else:
            zone[most:] = -1  # the quietest
        return cls(np.append(zone, -1), centres, step, (zone.max(initial=-1) + 2, steps + 1))

    def cells(self, place: np.ndarray, period: np.ndarray) -> np.ndarray:
        """Positions in a flattened table."""
        zones, steps = self.shape
        row, column = self.place_zone[place] % zones, period // self.step % steps
        return (row * steps + column).astype(np.int32)

    def table(self, cells: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(cells, weights, self.shape[0] * self.shape[1]).reshape(self.shape)


@dataclass(frozen=True, eq=False)
class Scan:
    """One of the three scans, named by the kind of hotspot that it finds."""

    kind: str
    plan: ScanPlan
    shape: tuple[int, int]

    @classmethod
    def all_over(cls, zones: Zones, totals: np.ndarray) -> list["Scan"]:
        """Those that the posts allow: a scan over places needs two, and one over time too."""
        spatial, temporal = (size > 2 for size in zones.shape)
        kinds = {"time": temporal, "place": spatial, "place-time": spatial and temporal}
        scans = []
        for kind in filter(kinds.get, kinds):
            centres = None if kind == "time" else zones.centres
            plan = ScanPlan(_seen(kind, totals), centres, geographic=True, max_cylinders=_CYLINDERS)
            scans.append(cls(kind, plan, zones.shape))
        return scans

    def seen(self, table: np.ndarray) -> np.ndarray:
        """A table as this scan sees it."""
        return _seen(self.kind, table)

    def clusters(self, table: np.ndarray, most: int) -> list[Cluster]:
        positives = self.seen(table)
        found = self.plan.clusters(positives, most)
        if self.plan.coarseness:
            return [self._tightened(cluster, positives) for cluster in found]
        return found

    def _tightened(self, cluster: Cluster, positives: np.ndarray) -> Cluster:
        """The best stretch within a window that a thinned plan could only get near to.

        It keeps the window's `llr`, as only that can be compared with the plan's null maxima.
        """
        window = list(cluster.cells), slice(cluster.first_period, cluster.last_period + 1)
        first, end = np.triu_indices(cluster.last_period - cluster.first_period + 2, 1)

        def in_each_stretch(table: np.ndarray) -> np.ndarray:
            running = np.cumsum([0, *table[window].sum(axis=0)])
            return running[end] - running[first]

        hits, posts = in_each_stretch(positives), in_each_stretch(self.plan.totals)
        all_hits, all_posts = int(positives.sum()), self.plan.posts
        score = likelihood(hits, posts) + likelihood(all_hits - hits, all_posts - posts)
        score[hits * all_posts <= posts * all_hits] = -np.inf
        best = np.lexsort((end - first, -score))[0]
        return replace(
            cluster,
            first_period=cluster.first_period + int(first[best]),
            last_period=cluster.first_period + int(end[best]) - 1,
            observed=int(hits[best]),
            expected=int(posts[best]) * all_hits / all_posts,
            total=int(posts[best]),
        )

    def covered(self, cluster: Cluster | None = None) -> np.ndarray:
        """A flag for each cell of a table that a cluster covers, or that any cluster could."""
        zones, steps = (np.arange(size) < size - 1 for size in self.shape)
        if cluster:
            zones = flagged(np.array(cluster.cells), len(zones))
            steps = flagged(np.arange(cluster.first_period, cluster.last_period + 1), len(steps))
        return np.outer(zones | (self.kind == "time"), steps | (self.kind == "place")).ravel()


def _seen(kind: str, table: np.ndarray) -> np.ndarray:
    if kind == "time":
        return table.sum(axis=0, keepdims=True)[:, :-1]
    return table.sum(axis=1, keepdims=True)[:-1] if kind == "place" else table[:-1, :-1]
