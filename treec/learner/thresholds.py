"""Thresholds: the best for rows that gain or lose by them, and the roundest between two neighbouring values."""

from dataclasses import replace
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal, localcontext
from math import isinf
from sys import float_info

import numpy as np

from treec.learner import constants
from treec.rules.types import Type
from treec.rules.values import Cut, Ranges
from treec.table.columns import Array, Ordered, as_number


def settled(ranges: Ranges, column: Ordered, gains: Array, sparseness: Array, slack: float) -> Ranges:
    """With each cut where the rows inside gain most, or at a rounder value that gives up no more than `slack`.

    `sparseness` is how many rows each stands for.
    """
    cuts = list(ranges.cuts)
    for at, cut in enumerate(cuts):
        neighbours = cuts[max(at - 1, 0) : at + 2]
        if sum(other.value == cut.value for other in neighbours) > 1:  # half of an `is`
            continue
        free = (gains != 0) & ~column.missing
        for other in neighbours:
            if other != cut:
                free &= is_below(column.values, other) != (other < cut)
        if_below = gains if ranges.from_below != bool(at % 2) else -gains
        rows = _within_reach(column.values, if_below, free, cut, slack)
        moved = _best_cut(column.take(rows), if_below[rows], sparseness[rows], cut, slack)
        if all((other < moved) == (other < cut) and other != moved for other in neighbours if other != cut):
            cuts[at] = moved
    return replace(ranges, cuts=tuple(cuts))


def is_below(values: Array, cut: Cut) -> Array:
    return values <= as_number(cut.value) if cut.after else values < as_number(cut.value)


def _within_reach(values: Array, gains: Array, free: Array, cut: Cut, slack: float) -> Array:
    """The `free` rows that a cut may move across: just the nearest, if those plainly belong on their own sides."""
    if np.count_nonzero(free) > 4 * constants.NEAR_ROWS:
        own = values.compress(free)
        rank = np.count_nonzero(is_below(own, cut))
        ends = np.clip([rank - constants.NEAR_ROWS, rank + constants.NEAR_ROWS], 0, len(own) - 1)
        low, high = (np.partition(own, end)[end] for end in ends)
        near = np.flatnonzero(free & (values >= low) & (values <= high))
        sums, variances = (np.bincount(~is_below(values[near], cut), gains[near] ** power, 2) for power in (1, 2))
        if (sums * (1, -1) > slack + constants.PLAIN_DEVIATIONS * np.sqrt(variances)).all():
            return near
    return np.flatnonzero(free)


def _best_cut(column: Ordered, gains: Array, sparseness: Array, current: Cut, slack: float) -> Cut:
    """The cut that has the greatest sum of gains below it."""
    order = np.argsort(column.values)
    values, gains = column.values[order], gains[order]
    gaps = np.flatnonzero(values[1:] != values[:-1])
    worth = np.cumsum(gains)[gaps]
    lies_below = is_below(values, current)
    if not len(gaps) or worth.max() < gains[lies_below].sum() - constants.SLIGHT:
        return current
    peaks = np.flatnonzero(worth >= worth.max() - constants.SLIGHT)
    peak = peaks[np.abs(gaps[peaks] + 1 - np.count_nonzero(lies_below)).argmin()]
    too_low = np.flatnonzero(worth < worth[peak] - slack - constants.SLIGHT)
    first, last = too_low[too_low < peak].max(initial=-1) + 1, too_low[too_low > peak].min(initial=len(gaps)) - 1
    low, high = values[gaps[first]], values[gaps[last] + 1]
    # Where one side was sampled far more thinly, the gap is mostly its unseen rows.
    below, above = gaps[peak], gaps[peak] + 1
    ratio, width = sparseness[order[below]] / sparseness[order[above]], float(values[above]) - float(values[below])
    if np.isfinite(width) and max(ratio, 1 / ratio) > constants.THIN_SIDE:
        reach = width * constants.THIN_SIDE * min(ratio, 1 / ratio)
        reach = reach if column.type is Type.NUMBER else np.ceil(reach)
        low, high = (low, values[below] + reach) if ratio < 1 else (values[above] - reach, high)
    return cut_between(column, low, high)


def cut_between(column: Ordered, low: float, high: float) -> Cut:
    """A cut with `low` below it and `high` above: `< 50000` for 49999.47 and 50000, `<= 2.5` for 2.41 and 2.56."""
    first, last = column.constant(low), column.constant(high)
    if isinstance(first, date) and isinstance(last, date):
        day = _roundest_day(first, last)
        return Cut(day, after=day == first)
    if isinf(low) or isinf(high):
        low, high = _finite(low, high)
    number = _roundest_number(Decimal(repr(float(low))), Decimal(repr(float(high))))
    return Cut(number, after=number != last)


def _finite(low: float, high: float) -> tuple[float, float]:
    """An infinite neighbour says nothing of where to cut, so stay near the other."""
    if isinf(low) and isinf(high):
        return 0.0, 0.0
    if isinf(high):
        return low, min(low + abs(low), float_info.max)
    return max(high - abs(high), -float_info.max), high


def _roundest_number(low: Decimal, high: Decimal) -> float:
    """A multiple of the largest of …, 100, 50, 10, 5, 1, … that has one in range; of several, the most central."""
    if low <= 0 <= high:
        return 0.0
    with localcontext(prec=40):
        power = Decimal(1).scaleb(max(abs(low), abs(high)).adjusted())
        while True:
            for step in (5 * power, power):
                least, most = (
                    (low / step).to_integral_value(ROUND_CEILING),
                    (high / step).to_integral_value(ROUND_FLOOR),
                )
                if least <= most:
                    return float(((least + most) / 2).to_integral_value(ROUND_FLOOR) * step)
            power /= 10


def _roundest_day(first: date, last: date) -> date:
    """The start of a year or of a month if there is one after `first`, or else the middle day."""
    if first.year < last.year:
        return date((first.year + last.year + 1) // 2, 1, 1)
    if first.month < last.month:
        return date(first.year, (first.month + last.month + 1) // 2, 1)
    return first + (last - first) // 2
