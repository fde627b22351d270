"""What every method gives: a first-match list of conjunctions, with classes known by their index."""

from typing import NamedTuple

import numpy as np

from treec.learner.examples import Examples
from treec.rules.conditions import size_of
from treec.rules.describe import describe
from treec.rules.lower import Formula, In, memberships
from treec.table.columns import Array


class LearnedRule(NamedTuple):
    formula: Formula
    label: int


class LearnedList(NamedTuple):
    rules: list[LearnedRule]
    otherwise: int

    @property
    def size(self) -> int:
        return sum(size_of(describe(rule.formula)) for rule in self.rules)

    @property
    def tests(self) -> list[In]:
        return [test for rule in self.rules for test in memberships(rule.formula)]

    def deciding(self, examples: Examples) -> Array:
        return examples.evaluator.first_to_hold([rule.formula for rule in self.rules])

    def predict(self, examples: Examples) -> Array:
        return np.array([*(rule.label for rule in self.rules), self.otherwise]).take(self.deciding(examples))
