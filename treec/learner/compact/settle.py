"""Finish a list on all rows, where the search saw only a sample and only bins."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np

from treec.learner import constants
from treec.learner.compact.demands import NO_DEMANDS, Demands
from treec.learner.decision_list import LearnedList, LearnedRule
from treec.learner.examples import Examples
from treec.learner.objectives import savings
from treec.learner.thresholds import settled
from treec.rules.lower import All, Formula, In, complement, join, memberships
from treec.rules.values import Ranges
from treec.table.columns import Array, Ordered

# The rows within a formula whose answer a rule would change, and what each would gain.
_Gains = Callable[[Formula], tuple[Array, Array]]


def settle(
    found: LearnedList,
    examples: Examples,
    prices: Array,
    demands: Demands = NO_DEMANDS,
    sample: tuple[Examples, Array] | None = None,
) -> LearnedList:
    """Fix each threshold and make it round, then drop what no longer pays half its price, which is by class.

    A rule is not in question if each of its parts pays many times over in a `sample`, given with its own prices.
    """
    found = _revised(found, examples, partial(_with_best_thresholds, examples), prices, demands)
    sure = _revised(found, sample[0], _without_idle_parts, constants.SURE_MARKUP * sample[1]).rules if sample else ()
    return _revised(found, examples, _without_idle_parts, prices, demands, sure)


def _with_best_thresholds(examples: Examples, tests: list[In], gains_in: _Gains, price: float) -> list[In]:
    sparseness = np.broadcast_to(1.0, len(examples)) if examples.stands_for is None else examples.stands_for
    for at, test in enumerate(tests):
        column = examples.inputs.columns[test.name]
        if isinstance(column, Ordered) and isinstance(test.values, Ranges) and test.values.cuts:
            rows, gains = gains_in(All((*tests[:at], *tests[at + 1 :])))
            slack = price / constants.ROUNDING_SLACK
            tests[at] = In(test.column, settled(test.values, column.take(rows), gains, sparseness[rows], slack))
    return tests


def _without_idle_parts(tests: list[In], gains_in: _Gains, price: float) -> list[In]:
    for test in reversed(tests[:]):
        others = [other for other in tests if other is not test]
        if others and -gains_in(All((*others, complement(test))))[1].sum() < price / constants.IDLE_MARGIN:
            tests = others
    return tests if gains_in(All(tuple(tests)))[1].sum() > price / constants.IDLE_MARGIN * len(tests) else []


def _revised(
    found: LearnedList,
    examples: Examples,
    revise: Callable[[list[In], _Gains, float], list[In]],
    prices: Array,
    demands: Demands = NO_DEMANDS,
    kept: Collection[LearnedRule] = (),
) -> LearnedList:
    """Revise the rules but those `kept`, from the last to the first, each on the rows whose answer it would change."""
    evaluator, deciding = examples.evaluator, found.deciding(examples)
    later = np.full(len(examples), found.otherwise, np.min_scalar_type(len(examples.classes)))

    def gains_in(label: int, matter: Array, formula: Formula) -> tuple[Array, Array]:
        rows = np.flatnonzero(matter & evaluator.rows(formula))
        return rows, savings(examples, rows, label, later[rows])

    def gains_as_it_is(index: int, price: float, formula: Formula) -> tuple[Array, Array]:
        """Gains under which the rule keeps just its own rows, so that its thresholds are only made round."""
        rows = np.flatnonzero((deciding >= index) & evaluator.rows(formula))
        return rows, np.where(deciding[rows] == index, 1, -1) * (1 + price)

    def with_rule(index: int, tests: list[In]) -> LearnedList:
        rule = [LearnedRule(join(All, tests), found.rules[index].label)] if tests else []
        return found._replace(rules=[*found.rules[:index], *rule, *found.rules[index + 1 :]])

    for index, (formula, label) in reversed(list(enumerate(found.rules))):
        tests, price = list(memberships(formula)), prices[label]
        if (formula, label) not in kept:
            tests = revise(tests, partial(gains_in, label, (deciding >= index) & (later != label)), price)
        if not demands.are_met(with_rule(index, tests), examples) and demands.are_met(found, examples):
            tests = revise(list(memberships(formula)), partial(gains_as_it_is, index, price), price)
        found = with_rule(index, tests)
        if tests:
            later += (later.dtype.type(label) - later) * evaluator.rows(found.rules[index].formula)
    return found
