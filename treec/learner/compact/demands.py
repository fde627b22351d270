"""What the user demands of a list, whatever it costs in worth."""

from dataclasses import dataclass, replace

import numpy as np

from treec.evaluate.evaluator import Evaluator
from treec.learner.decision_list import LearnedList
from treec.learner.examples import Examples
from treec.learner.objectives import cheapest_class


@dataclass(frozen=True)
class Demands:
    most_rules: float = np.inf
    # The class that `otherwise` gives, and no rule.
    otherwise: int | None = None
    # Of the whole table, for each rule to decide.
    least_rows: int = 0

    def empty_list(self, examples: Examples) -> LearnedList:
        if self.otherwise is None:
            return LearnedList([], cheapest_class(examples, examples.class_weights))
        return LearnedList([], self.otherwise)

    def without_small_rules(self, found: LearnedList, examples: Examples) -> LearnedList:
        """The search counts rows by bins and in a sample, so a rule may turn out to decide too few."""
        evaluator = Evaluator(examples.inputs)
        while self.least_rows and found.rules:
            deciding = evaluator.first_to_hold([formula for formula, _ in found.rules])
            rows = np.bincount(deciding, examples.stands_for, len(found.rules))[: len(found.rules)]
            if rows.min() >= self.least_rows:
                break
            first = int(np.argmax(rows < self.least_rows))
            found = replace(found, rules=found.rules[:first] + found.rules[first + 1 :])
        return found
