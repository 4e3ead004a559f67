"""The import report: what became of every row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

from themeatlas.base.errors import AtlasError

_EXAMPLES = 5

LEFT_OUT = {
    "above": "Above the table",
    "empty": "Empty row",
    "header": "The header again",
    "overlong": "More cells than the header (a separator in the text needs quote marks around it)",
    "broken": "Not valid JSON",
    "not_a_post": "Not a post (such as a notice of deletion or an error)",
    "no_text": "No text",
    "repeated": "Already read from an earlier file",
}
KEPT = {
    "no_header": "No header, so the columns are numbered and the first row is a post",
    "no_time": "No time",
    "bad_time": "The time cannot be read",
    "no_point": "No coordinates",
    "bad_point": "The coordinates cannot be read, or are not degrees of latitude and longitude",
    "swapped_point": "Latitude and longitude seem to be swapped",
    "projected_point": "The coordinates seem to be projected (metres or feet), not degrees. "
    "Export them as WGS 84",
    "zero_point": "Coordinates of 0, 0, which stand for unknown",
    "swallowed": "A cell seems to hold further rows (look for a quote mark that is not closed)",
}


class NoPosts(AtlasError):
    """A file is sound but holds no posts. Among several files, it is passed over with a note."""


@dataclass(frozen=True)
class Problem:
    """Rows that share a flaw. Those that were not `left_out` are posts all the same."""

    kind: str
    reason: str
    rows: int
    left_out: bool
    examples: list[int]
    """The first few row numbers, as a spreadsheet shows them."""


@dataclass(frozen=True)
class ImportReport:
    """`rows` is always `posts` plus the rows of the problems that were left out."""

    rows: int
    posts: int
    located: int
    dated: int
    start: str | None
    end: str | None
    timezone: str
    columns: dict[str, str]
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]


def problem(kind: str, rows: Iterable[int], count: int) -> Problem:
    examples = list(map(int, islice(rows, _EXAMPLES)))
    return Problem(kind, (LEFT_OUT | KEPT)[kind], count, kind in LEFT_OUT, examples)


def merge(found: Iterable[tuple[str, Problem]]) -> tuple[Problem, ...]:
    """One problem of each kind, from those of each partition and the name of its file, if any."""
    by_kind: dict[str, list[tuple[str, Problem]]] = {kind: [] for kind in LEFT_OUT | KEPT}
    for file, flaw in found:
        by_kind[flaw.kind].append((file, flaw))
    return tuple(_merged(same) for same in by_kind.values() if same)


def _merged(same: list[tuple[str, Problem]]) -> Problem:
    """Row numbers mean something only within a file, so the examples are all from the first."""
    first, flaw = same[0]
    examples = [row for file, p in same if file == first for row in p.examples]
    whole = problem(flaw.kind, examples, sum(p.rows for _, p in same))
    return replace(whole, reason=f"{whole.reason} (first in {first})") if first else whole
