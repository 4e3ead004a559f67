"""How each post was located, and how precisely."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa

from themeatlas.base.spans import histogram, kept

COARSE_KM = 75
"""A post known only to a wider area, such as a state or a country, is no point on a map."""


class How(IntEnum):
    GIVEN = 0
    """By its own coordinates, or not at all."""
    BOX = 1
    PILE = 2
    PLACE = 3
    TEXT = 4


_NOTES = {
    How.GIVEN: "Located by their coordinates",
    How.BOX: "Located roughly, by the middle of an area that the export gives",
    How.PILE: "Marked approximate, as they are piled on one point, such as a town's centre",
    How.PLACE: "Located by the place name beside them",
    How.TEXT: "Located by a place that their text mentions, which need not be where they were made",
}


@dataclass(frozen=True)
class Locations:
    """One entry a post."""

    lat: np.ndarray
    lon: np.ndarray
    how: np.ndarray
    km: np.ndarray
    """How far off the point may be; zero if it is exact."""
    name: pa.Array
    """For approximate posts, the words that say where. Empty if no post is approximate."""
    real: bool = True
    """False if the posts name places that the world's gazetteer does not know."""

    @classmethod
    def given(cls, lat: np.ndarray, lon: np.ndarray) -> "Locations":
        """Every point is exact. This takes no memory."""
        how, km = (np.broadcast_to(kind(0), len(lat)) for kind in (np.uint8, np.float32))
        return cls(lat, lon, how, km, pa.array([], pa.string()))

    @property
    def approximate(self) -> bool:
        """Whether any post is."""
        return len(self.name) > 0

    def caveats(self, posts: np.ndarray) -> list[str]:
        """For each post, such as "Delmas 73, within about 7 km". Nothing for an exact one."""
        names, kms = self.name.take(posts).to_pylist(), np.ceil(self.km[posts])
        return [
            ", ".join(filter(None, (name, f"within about {km:,.0f} km"))) if km else ""
            for name, km in zip(names, kms, strict=True)
        ]

    def counts(self) -> dict[How, int]:
        """The posts that were located in each way that any was."""
        found = np.isfinite(self.lat)
        counts = [np.count_nonzero(found)]
        if self.approximate:
            counts = histogram(kept(self.how, found), len(How)).tolist()
        return {How(how): int(count) for how, count in enumerate(counts) if count}

    def notes(self) -> list[str]:
        """For the import report. Nothing where the file's coordinates say it all."""
        notes = []
        if self.approximate:
            notes = [f"{_NOTES[how]}: {count:,}." for how, count in self.counts().items()]
            if coarse := np.count_nonzero(self.km > COARSE_KM):
                notes.append(
                    f"Of these, known only to a state or country, too wide to pin: {coarse:,}."
                )
        if not self.real and not self.approximate:
            notes.append(
                "The place names do not look like known towns, so none was looked up. "
                "To map them, add boundaries or a gazetteer of your own."
            )
        return notes
