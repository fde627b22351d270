"""Whether rows fall into some bins as a baseline's rows did.

The measure is the population stability index, the sum of `(now - before) * ln(now / before)` over the bins' shares. By
custom, more than 0.25 is drift. Two samples of 50 rows of one table often exceed that, so a difference must also be
beyond chance.

The index is small wherever one bin has nearly all rows, whatever becomes of the rest. So it is drift, too, if the rest
have nearly all left their bins, as when the few amounts among zeros come in another unit.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treec.evaluate.tally import Rate
from treec.table.columns import Array

DRIFT = 0.25
# Bins that have fewer rows than this, in the two samples together, count as one.
FEW_ROWS = 5
# The index grows with the number of bins, so more than these, such as a tree's leaves, are joined in runs.
_MOST_BINS = 40
# The rest have nearly all left their bins if less than this share of them is still there.
_REMAINS = 0.2


class Bin(NamedTuple):
    label: str
    before: Rate
    now: Rate


class Stability(NamedTuple):
    """Of a column, or of the rules of a definition."""

    name: str
    bins: list[Bin]
    psi: float
    is_beyond_chance: bool
    has_drifted: bool
    # Of a column: its missing values, and the rows whose text or size the baseline never had.
    missing: Bin | None = None
    unseen: Rate | None = None
    # Of a score: the rows that each rule adds to.
    rules: Sequence[Bin] = ()

    @property
    def most_moved(self) -> Bin:
        """The bin that gained most, or the rule of a score whose share changed most, if that is more."""
        gains = [(_gain(each), each) for each in self.bins] + [(abs(_gain(each)), each) for each in self.rules]
        return max(gains, key=lambda pair: pair[0])[1]


def bins_of(labels: Sequence[str], before: Sequence[int], now: Sequence[int]) -> list[Bin]:
    wholes = sum(before), sum(now)
    return [Bin(label, *map(Rate, rows, wholes)) for label, *rows in zip(labels, before, now, strict=True)]


def stability(name: str, bins: list[Bin], risk: float) -> Stability:
    """`risk` is the greatest chance of a false alarm."""
    counts = np.array([(each.before.part, each.now.part) for each in bins], float)
    ways = _in_runs(counts) if len(counts) > _MOST_BINS else [counts]
    has_drifted, is_beyond_chance, psi = min(_verdict(each, risk) for each in ways)
    return Stability(name, bins, psi, is_beyond_chance, has_drifted)


def _verdict(counts: Array, risk: float) -> tuple[bool, bool, float]:
    """Whether it is drift, whether it is beyond chance, and the index."""
    is_small = counts.sum(axis=1) < FEW_ROWS
    counts = np.vstack([counts[~is_small], counts[is_small].sum(axis=0)])
    before, now = counts[counts.any(axis=1)].T
    psi, is_beyond_chance = _index(before, now), _chance(before, now) < risk
    return is_beyond_chance and (psi > DRIFT or _has_lost_the_rest(before, now)), is_beyond_chance, psi


def _in_runs(counts: Array) -> list[Array]:
    """Two ways to join bins, both of which must show drift. The first is fair to any two samples.

    But the rows that a tree was grown on never reach its `otherwise`, as fresh rows do. The second is fair to those: it
    has one bin for all that hold at most one row of the baseline.
    """
    rows = counts.sum(axis=1)
    runs = ((np.cumsum(rows) - rows / 2) * _MOST_BINS // rows.sum()).astype(int)
    ways = runs, np.where(counts[:, 0] > 1, runs, _MOST_BINS)
    return [np.column_stack([np.bincount(way, side) for side in counts.T]) for way in ways]


def _gain(each: Bin) -> float:
    return (each.now.value or 0) - (each.before.value or 0)


def _index(before: Array, now: Array) -> float:
    """An empty bin is taken to hold half a row, but never more than its share on the other side."""
    was, is_ = (
        np.where(own > 0, own / own.sum(), np.minimum(0.5 / own.sum(), other / other.sum()))
        for own, other in ((before, now), (now, before))
    )
    return float((is_ - was) @ np.log(is_ / was))


def _chance(before: Array, now: Array) -> float:
    """A bound on the chance that two samples of one population differ so much."""
    seen = np.array([before, now])
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    pearson = ((seen - expected) ** 2 / expected).sum()
    likelihood_ratio = 2 * (seen * np.log(np.where(seen > 0, seen / expected, 1))).sum()
    # Each is about chi-squared. The first is too large where under a row is expected, the second where a few are.
    statistic, freedom = min(pearson, likelihood_ratio), len(before) - 1
    if not 0 < freedom < statistic:
        return 1
    return math.exp((freedom - statistic + freedom * math.log(statistic / freedom)) / 2)  # Chernoff's bound


def _has_lost_the_rest(before: Array, now: Array) -> bool:
    was, is_ = (np.delete(rows / rows.sum(), before.argmax()) for rows in (before, now))
    return bool(np.minimum(was, is_).sum() < _REMAINS * was.sum())
