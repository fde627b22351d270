"""The thresholds in written tests, and where they are best put. A threshold keeps its operator when it moves."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from math import inf, nextafter
from typing import NamedTuple

import numpy as np

from treec.learner.refit import constants
from treec.learner.refit.draft import Rows
from treec.learner.refit.objective import Gains
from treec.learner.thresholds import cut_between, is_below, settled
from treec.rules.conditions import Between, Compare, IsMissing, Op, Test, conditions_of
from treec.rules.types import Type, Value
from treec.rules.values import Cut, Ranges
from treec.table.columns import Array, Ordered


class Bound(NamedTuple):
    """A comparison with a threshold, or one end of a `between`, in the rule at some position."""

    at: float
    condition: Compare | Between
    op: Op
    value: Value

    @property
    def column(self) -> str:
        return self.condition.column

    @property
    def is_upper(self) -> bool:
        return self.op in (Op.LT, Op.LE)

    @property
    def cuts_after(self) -> bool:
        """Whether its own value lies below the cut."""
        return self.op in (Op.LE, Op.GT)

    def is_like(self, other: "Bound") -> bool:
        return (self.column, self.op, self.value) == (other.column, other.op, other.value)

    def can_be(self, value: Value, rows: Rows) -> bool:
        order = rows.columns[self.column].order
        return not order or value in order

    def cut(self, rows: Rows) -> Cut:
        """Among the ranks, for ordered text."""
        order = rows.columns[self.column].order
        return Cut(float(order.index(self.value)) if order else self.value, self.cuts_after)

    def rows_below(self, rows: Rows) -> int:
        return rows.count_below(self.column, self.cut(rows))

    def moved_to(self, value: Value) -> Test:
        if isinstance(self.condition, Compare):
            return replace(self.condition, value=value)
        return replace(self.condition, high=value) if self.is_upper else replace(self.condition, low=value)

    def as_if(self, lies_below: bool) -> Test:
        """The condition, if every value that is present lay on that side of the threshold."""
        passes, condition = lies_below == self.is_upper, self.condition
        if isinstance(condition, Compare) or not passes:
            return IsMissing(self.column, negated=passes)
        return (
            Compare(self.column, Op.GE, condition.low) if self.is_upper else Compare(self.column, Op.LE, condition.high)
        )


def bounds_in(at: float, test: Test) -> Iterator[Bound]:
    for condition in dict.fromkeys(conditions_of(test)):
        if isinstance(condition, Between):
            yield from (Bound(at, condition, Op.GE, condition.low), Bound(at, condition, Op.LE, condition.high))
        elif isinstance(condition, Compare) and condition.op.is_order:
            yield Bound(at, condition, condition.op, condition.value)


def best_values(bounds: list[Bound], rows: Rows, by_row: Gains, slack: Callable[[Array], float]) -> list[list[Value]]:
    """For bounds that move together, given what each row gains by lying below them: the best values, and round ones."""
    whole, order = rows.ranked.columns[bounds[0].column], rows.columns[bounds[0].column].order
    assert isinstance(whole, Ordered)
    # Summed by value, and kept only around the best cut, so that few are left to sort.
    values, codes = rows.distinct(whole.name)
    sums = np.bincount(codes[by_row.rows], by_row.amounts)
    at = np.flatnonzero((sums != 0) & ~np.isnan(values[: len(sums)]))
    peak = int(np.cumsum(sums[at[:-1]]).argmax()) if len(at) > constants.NEAR_VALUES else 0
    at = at[max(peak - constants.NEAR_VALUES, 0) : peak + constants.NEAR_VALUES]
    start, column, gains = bounds[0].cut(rows), replace(whole, values=values[at]), sums[at]

    def cut_within(slack: float) -> Cut:
        return settled(Ranges((start,), from_below=True), column, gains, np.ones(len(gains)), slack).cuts[0]

    def values_at(cut: Cut) -> list[Value]:
        below = is_below(column.values, cut)
        if (below == is_below(column.values, start)).all():
            return [bound.value for bound in bounds]
        low, high = float(column.values[below].max()), float(column.values[~below].min())
        if order:
            return [order[int(low if bound.cuts_after else high)] for bound in bounds]
        return [_threshold(column, cut, low, high, bound.cuts_after) for bound in bounds]

    if (best := values_at(cut := cut_within(0))) == [bound.value for bound in bounds]:
        return [best, best]
    own = whole.values[by_row.rows]
    by_side = np.where(is_below(own, cut), by_row.amounts, -by_row.amounts)[~np.isnan(own)]
    return [best, values_at(cut_within(slack(by_side)))]


def _threshold(column: Ordered, cut: Cut, low: float, high: float, after: bool) -> Value:
    """The cut between the values `low` and `high`, as the constant of an operator that cuts `after` it, or before."""
    if column.type is Type.DATE:
        return date.fromordinal(cut.value.toordinal() + cut.after - after)
    if cut.value != (high if after else low):
        return float(cut.value)
    low, high = (low, nextafter(high, -inf)) if after else (nextafter(low, inf), high)
    return float(cut_between(column, low, high).value)
