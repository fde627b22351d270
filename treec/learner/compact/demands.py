"""What the user demands of a list, whatever it costs in worth."""

from typing import NamedTuple

import numpy as np

from treec.learner.decision_list import LearnedList
from treec.learner.examples import Examples
from treec.learner.objectives import cheapest_class
from treec.table.columns import Array


class Demands(NamedTuple):
    most_rules: float = np.inf
    # The class that `otherwise` gives, and no rule.
    otherwise: int | None = None
    # Of the whole table, for each rule to decide.
    least_rows: int = 0

    def empty_list(self, examples: Examples) -> LearnedList:
        if self.otherwise is None:
            return LearnedList([], cheapest_class(examples, examples.class_weights))
        return LearnedList([], self.otherwise)

    def are_met(self, found: LearnedList, examples: Examples) -> bool:
        """Whether every rule is large enough, and none stands in for a demanded `otherwise`."""
        if self.otherwise is not None and any(examples.evaluator.rows(formula).all() for formula, _ in found.rules):
            return False
        return not self.least_rows or bool((_sizes(found, examples) >= self.least_rows).all())

    def without_small_rules(self, found: LearnedList, examples: Examples) -> LearnedList:
        """The search counts rows by bins and in a sample, so a rule may turn out to decide too few."""
        while self.least_rows and (is_small := _sizes(found, examples) < self.least_rows).any():
            first = int(is_small.argmax())
            found = found._replace(rules=found.rules[:first] + found.rules[first + 1 :])
        return found


NO_DEMANDS = Demands()


def _sizes(found: LearnedList, examples: Examples) -> Array:
    return np.bincount(found.deciding(examples), examples.stands_for, len(found.rules))[: len(found.rules)]
