"""Finish a list on all rows, where the search saw only a sample and only bins."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from treec.evaluate.evaluator import Evaluator
from treec.learner import constants
from treec.learner.decision_list import DecisionList, LearnedRule
from treec.learner.examples import Examples
from treec.learner.thresholds import cut_between
from treec.rules.ast import Type
from treec.rules.lower import All, Formula, In, complement, join, memberships
from treec.rules.values import Cut, Ranges
from treec.table.columns import Array, Ordered, as_number

# The rows within a formula whose answer a rule would change, and what each would gain.
_Gains = Callable[[Formula], tuple[Array, Array]]


def settle(found: DecisionList, examples: Examples, prices: Array) -> DecisionList:
    """Fix each threshold and make it round, then drop what no longer pays half its price, which is by class."""
    evaluator = Evaluator(examples.inputs)
    sparseness = np.broadcast_to(1.0, len(examples)) if examples.stands_for is None else examples.stands_for

    def with_best_thresholds(tests: list[In], gains_in: _Gains, price: float) -> list[In]:
        for at, test in enumerate(tests):
            column = examples.inputs.columns[test.column]
            if isinstance(column, Ordered) and isinstance(test.values, Ranges) and test.values.cuts:
                rows, gains = gains_in(All((*tests[:at], *tests[at + 1 :])))
                slack = price / constants.ROUNDING_SLACK
                tests[at] = In(test.column, _settled(test.values, column.take(rows), gains, sparseness[rows], slack))
        return tests

    def without_idle_parts(tests: list[In], gains_in: _Gains, price: float) -> list[In]:
        for test in reversed(tests[:]):
            others = [other for other in tests if other is not test]
            if others and -gains_in(All((*others, complement(test))))[1].sum() < price / constants.IDLE_MARGIN:
                tests = others
        return tests if gains_in(All(tuple(tests)))[1].sum() > price / constants.IDLE_MARGIN * len(tests) else []

    for revise in (with_best_thresholds, without_idle_parts):
        found = _revised(found, examples, evaluator, revise, prices)
    return found


def _revised(
    found: DecisionList,
    examples: Examples,
    evaluator: Evaluator,
    revise: Callable[[list[In], _Gains, float], list[In]],
    prices: Array,
) -> DecisionList:
    """Revise the rules from the last to the first, each on the rows whose answer it would change."""
    deciding = evaluator.first_to_hold([formula for formula, _ in found.rules])
    later = np.full(len(examples), found.otherwise, np.min_scalar_type(len(examples.classes)))

    def gains_in(label: int, matter: Array, formula: Formula) -> tuple[Array, Array]:
        rows = np.flatnonzero(matter & evaluator.rows(formula))
        savings = (examples.costs - examples.costs[:, [label]]).ravel()
        return rows, savings.take(examples.labels[rows] * len(examples.classes) + later[rows]) * examples.weights[rows]

    rules = []
    for index, (formula, label) in reversed(list(enumerate(found.rules))):
        matter = (deciding >= index) & (later != label)
        if tests := revise(list(memberships(formula)), partial(gains_in, label, matter), prices[label]):
            rules.append(LearnedRule(join(All, tests), label))
            later += (later.dtype.type(label) - later) * evaluator.rows(rules[-1].formula)
    return replace(found, rules=rules[::-1])


def _settled(ranges: Ranges, column: Ordered, gains: Array, sparseness: Array, slack: float) -> Ranges:
    cuts = list(ranges.cuts)
    for at, cut in enumerate(cuts):
        neighbours = cuts[max(at - 1, 0) : at + 2]
        if sum(other.value == cut.value for other in neighbours) > 1:  # half of an `is`
            continue
        free = (gains != 0) & ~column.missing
        for other in neighbours:
            if other != cut:
                free &= _is_above(column.values, other) == (other < cut)
        keeps_below = ranges.from_below != bool(at % 2)
        moved = _best_cut(column.take(free), gains[free] * (1 if keeps_below else -1), sparseness[free], cut, slack)
        if all((other < moved) == (other < cut) and other != moved for other in neighbours if other != cut):
            cuts[at] = moved
    return replace(ranges, cuts=tuple(cuts))


def _is_above(values: Array, cut: Cut) -> Array:
    return values > as_number(cut.value) if cut.after else values >= as_number(cut.value)


def _best_cut(column: Ordered, gains: Array, sparseness: Array, current: Cut, slack: float) -> Cut:
    """The cut that has the greatest sum of gains below it."""
    order = np.argsort(column.values)
    values = column.values[order]
    gaps = np.flatnonzero(values[1:] != values[:-1])
    worth = np.cumsum(gains[order])[gaps]
    is_below = ~_is_above(values, current)
    if not len(gaps) or worth.max() < gains[order][is_below].sum() - constants.SLIGHT:
        return current
    peaks = np.flatnonzero(worth >= worth.max() - constants.SLIGHT)
    peak = peaks[np.abs(gaps[peaks] + 1 - np.count_nonzero(is_below)).argmin()]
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
