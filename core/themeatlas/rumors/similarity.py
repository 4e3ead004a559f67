"""Joining the sets whose weighted Jaccard index is above a threshold, exactly.

With a threshold of p/q, sets u and v are joined when (p + q) |u ∩ v| - p |v| > p |u|. The left
side, v's margin, is kept for all v as u moves down the list, and only the items in which u differs
from the set before it change any margin. Margins lie in blocks that know their least and greatest,
so most blocks are taken or passed over whole. Like sets should therefore be listed together.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from themeatlas.base.errors import AtlasError
from themeatlas.base.executor import inline_kernel, kernel, parallel_map
from themeatlas.rumors.runs import Runs, set_weights

MAX_RUNS = 40_000_000  # of 8 bytes each
MAX_STEPS = 40_000_000_000  # margins swept, for one graph
_ADVICE = "Use a shorter window, higher thresholds or more stop words."
_SPAN = 1024
_SHIFT = 6
_BLOCK = 1 << _SHIFT
_SWEEP_RATIO = 8  # shifting one run costs about as much as sweeping this many margins


class _Margins(NamedTuple):
    """A set's margin is its `own`, plus the `steps` of all blocks up to its own."""

    own: np.ndarray
    steps: np.ndarray
    least: np.ndarray
    greatest: np.ndarray
    """Limits on each block's `own`."""


def similar_sets(
    sets: Runs, holders: Runs, weights: np.ndarray, threshold: Fraction, pooled: bool
) -> Runs:
    """For each set, those joined to it. `holders` lists the sets that hold each item.

    No set may be empty and the threshold must be under 1, so that each is joined to itself.
    """
    if _steps(sets, holders) > MAX_STEPS:
        raise AtlasError(
            f"Comparing these posts would take over the limit of {MAX_STEPS:,} steps. {_ADVICE}"
        )
    costs = threshold.numerator * set_weights(sets, weights)
    gains = (threshold.numerator + threshold.denominator) * weights
    pieces, lengths, room = [np.empty(0, np.int32)], [np.zeros(1, np.int64)], 2 * MAX_RUNS

    def join(start: int) -> tuple[np.ndarray, np.ndarray]:
        return _join(sets, holders, gains, costs, start, min(start + _SPAN, len(costs)), room)

    spans = range(0, len(costs), _SPAN)
    for piece, length in (parallel_map if pooled and len(spans) > 1 else map)(join, spans):
        room -= len(piece)
        if room < 0:
            raise AtlasError(
                f"The links between these posts are over the limit of {MAX_RUNS:,} runs of "
                f"neighbours. {_ADVICE}"
            )
        pieces.append(piece)
        lengths.append(length)
    return Runs(np.concatenate(pieces), np.cumsum(np.concatenate(lengths)))


@kernel
def _steps(sets: Runs, holders: Runs) -> int:
    """About how much work `_join` would do, which is known long before it is done."""
    bounds, starts = sets
    rows, steps, before = len(starts) - 1, 0, bounds[:0]
    changes = np.empty((2 * np.diff(starts).max() if rows else 0, 3), np.int64)
    for row in range(rows):
        own = bounds[starts[row] : starts[row + 1]]
        runs = _runs_touched(changes[: _difference(before, own, changes)], holders)
        steps += min(_SWEEP_RATIO * runs, rows + 2 * runs)
        before = own
    return steps


@kernel
def _join(
    sets: Runs,
    holders: Runs,
    gains: np.ndarray,
    costs: np.ndarray,
    start: int,
    stop: int,
    room: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of a span of rows, and their number in each. Gives up once past `room`."""
    bounds, starts = sets
    margins = _first_margins(costs)
    size = len(margins.own)
    jumps = np.zeros(size, np.int64)
    changes = np.empty((2 * np.diff(starts[start : stop + 1]).max(), 3), np.int64)
    found, used = np.empty(4 * size, np.int32), 0
    lengths = np.zeros(stop - start, np.int64)
    before = bounds[:0]
    for row in range(start, stop):
        own = bounds[starts[row] : starts[row + 1]]
        changed = changes[: _difference(before, own, changes)]
        if _SWEEP_RATIO * _runs_touched(changed, holders) > size:
            _sweep(margins, changed, holders, gains, jumps)
        else:
            _shift(margins, changed, holders, gains)
        before = own
        if used + size > len(found):
            found = np.concatenate((found, np.empty(len(found) // 2, np.int32)))
        length = _runs_above(margins, costs[row], found[used:])
        lengths[row - start] = length
        used += length
        if used > room:
            break
    return found[:used].copy(), lengths


@kernel
def _first_margins(costs: np.ndarray) -> _Margins:
    """Those against an empty set."""
    blocks, never = (len(costs) >> _SHIFT) + 1, -(1 << 62)
    # The padding is never joined, and there is always some, so it ends the last run.
    own = np.full(blocks << _SHIFT, never, np.int64)
    own[: len(costs)] = -costs
    least, greatest = np.full(blocks, never, np.int64), np.zeros(blocks, np.int64)
    return _Margins(own, np.zeros(blocks + 1, np.int64), least, greatest)


@kernel
def _difference(old: np.ndarray, new: np.ndarray, changes: np.ndarray) -> int:
    """List as (start, stop, sign) the runs gained (1) or lost (-1), and count them."""
    i = j = count = position = 0
    while i < len(old) or j < len(new):
        in_old = j == len(new) or (i < len(old) and old[i] <= new[j])
        bound = old[i] if in_old else new[j]
        sign = (j & 1) - (i & 1)
        if sign and bound > position:
            changes[count, 0], changes[count, 1], changes[count, 2] = position, bound, sign
            count += 1
        position = bound
        i += in_old
        j += not in_old
    return count


@inline_kernel
def _runs_touched(changes: np.ndarray, holders: Runs) -> int:
    bounds = 0
    for change in range(len(changes)):
        bounds += holders.starts[changes[change, 1]] - holders.starts[changes[change, 0]]
    return bounds // 2


@kernel
def _shift(margins: _Margins, changes: np.ndarray, holders: Runs, gains: np.ndarray) -> None:
    """Credit or debit the holders of each changed item. Block limits only ever widen here."""
    (own, steps, least, greatest), (bounds, starts) = margins, holders
    for change in range(len(changes)):
        for item in range(changes[change, 0], changes[change, 1]):
            gain = changes[change, 2] * gains[item]
            for at in range(starts[item], starts[item + 1], 2):
                v, stop = np.int64(bounds[at]), np.int64(bounds[at + 1])
                while v < stop:
                    block = v >> _SHIFT
                    if stop - v >= _BLOCK and v == block << _SHIFT:
                        steps[block] += gain
                        steps[stop >> _SHIFT] -= gain
                        v = stop >> _SHIFT << _SHIFT
                    else:
                        margin = own[v] + gain
                        own[v] = margin
                        least[block] = min(least[block], margin)
                        greatest[block] = max(greatest[block], margin)
                        v += 1


@kernel
def _sweep(
    margins: _Margins, changes: np.ndarray, holders: Runs, gains: np.ndarray, jumps: np.ndarray
) -> None:
    """`_shift` for very many runs: mark their ends in `jumps`, then sum and clear it."""
    (own, _, least, greatest), (bounds, starts) = margins, holders
    for change in range(len(changes)):
        for item in range(changes[change, 0], changes[change, 1]):
            gain = changes[change, 2] * gains[item]
            for at in range(starts[item], starts[item + 1], 2):
                jumps[np.uint64(bounds[np.uint64(at)])] += gain
                jumps[np.uint64(bounds[np.uint64(at + 1)])] -= gain
    gain = 0
    for v in range(len(own)):
        gain += jumps[v]
        jumps[v] = 0
        own[v] += gain
    for block in range(len(least)):
        least[block], greatest[block] = _extremes(own, block << _SHIFT)


@kernel
def _runs_above(margins: _Margins, cost: int, found: np.ndarray) -> int:
    """List the bounds of the runs whose margin is above `cost`, and count them."""
    own, steps, least, greatest = margins
    count = 0
    for block in range(len(least)):
        cost -= steps[block]
        first = block << _SHIFT
        if least[block] <= cost < greatest[block]:
            least[block], greatest[block] = _extremes(own, first)
        if least[block] <= cost < greatest[block]:
            for v in range(first, first + _BLOCK):
                found[count] = v
                count += (own[v] > cost) != (count & 1)
        elif (least[block] > cost) != (count & 1):
            found[count] = first
            count += 1
    return count


@inline_kernel
def _extremes(margins: np.ndarray, first: int) -> tuple[int, int]:
    low = high = margins[first]
    for offset in range(_BLOCK):
        margin = margins[np.uint64(first + offset)]  # unsigned, so that the loop is vectorised
        low, high = min(low, margin), max(high, margin)
    return low, high
