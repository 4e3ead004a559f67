"""One corpus fitted with ever more places, and each topic followed from fit to fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from themeatlas.base.errors import AtlasError
from themeatlas.base.progress import Progress, part, silent
from themeatlas.models.matching import counterparts
from themeatlas.pipeline.atlas import Atlas
from themeatlas.pipeline.fitting import fit_corpus
from themeatlas.pipeline.results import Topic

SIZES = {"grid": (1, 2, 4, 8, 16, 32, 64, 128), "kmeans": (1, 4, 10, 25, 50, 100, 200, 400)}
"""What is tried for each way of making places: cells a side, or k."""
FATES = ("persists", "appears", "vanishes", "comes and goes")
NO_COORDINATES = (
    "These posts have no coordinates, so no grid can be laid over them. Name the latitude and "
    "longitude columns on the Data page, or open a file that has them."
)


@dataclass(frozen=True)
class Track:
    """One topic through a sweep."""

    topics: tuple[Topic | None, ...]
    """What it was in each fit, coarsest first; `None` where that fit did not find it."""

    @property
    def steps(self) -> list[int]:
        return [step for step, topic in enumerate(self.topics) if topic]

    @property
    def largest(self) -> Topic:
        """The version with the most posts, which names the track."""
        return max(filter(None, self.topics), key=lambda topic: topic.posts)

    @property
    def fate(self) -> str:
        """One of the `FATES`, from coarse to fine. One missed fit along the way is forgiven."""
        coarsest, finest, steps = self.topics[0], self.topics[-1], self.steps
        missed = steps[-1] - steps[0] + 1 - len(steps)
        if missed > 1 or not (coarsest or finest):
            return "comes and goes"
        return "persists" if coarsest and finest else "appears" if finest else "vanishes"


@dataclass(frozen=True)
class Sweep:
    method: str
    sizes: tuple[int, ...]
    places: tuple[int, ...]
    """How many places held posts at each size."""
    tracks: tuple[Track, ...]

    def with_fate(self, fate: str) -> list[Track]:
        return [track for track in self.tracks if track.fate == fate]


def sweep(
    atlas: Atlas, method: str, progress: Progress = silent, sizes: Sequence[int] = ()
) -> Sweep:
    """Refit with "grid" or "kmeans" places of each size, and the atlas's other settings."""
    if not atlas.corpus.extent:
        raise AtlasError(NO_COORDINATES)
    sizes = tuple(sizes or SIZES[method])
    fits, places = [], []
    for done, size in enumerate(sizes):
        asked = replace(atlas.asked, places=f"{method}:{size}")
        fit = fit_corpus(atlas.corpus, asked, _step(progress, done, len(sizes)))
        if not len(fit.places):
            raise AtlasError("No post that passes the filter has coordinates. Widen or clear it.")
        fits.append(fit.topics)
        places.append(len(fit.places))
    return Sweep(method, sizes, tuple(places), follow(fits))


def follow(fits: Sequence[Sequence[Topic]]) -> tuple[Track, ...]:
    """Chain the topics of successive fits, those found most often first.

    A topic is matched with the latest version of each track, so it may drift, or skip a fit.
    """
    chains: list[dict[int, Topic]] = []
    for step, topics in enumerate(fits):
        latest = [chain[max(chain)] for chain in chains]
        for topic, match in zip(topics, counterparts(topics, latest), strict=True):
            if match is None:
                chains.append({step: topic})
            else:
                chains[match][step] = topic
    tracks = (Track(tuple(map(chain.get, range(len(fits))))) for chain in chains)
    return tuple(sorted(tracks, key=lambda track: (-len(track.steps), -track.largest.posts)))


def _step(progress: Progress, done: int, steps: int) -> Progress:
    step = part(progress, done / steps, (done + 1) / steps)
    return lambda doing, fraction: step(f"Fit {done + 1} of {steps}: {doing.lower()}", fraction)
