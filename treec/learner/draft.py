"""A rule list while it is being learned."""

from dataclasses import dataclass

import numpy as np

from treec.evaluate.evaluator import Evaluator
from treec.rules.ast import size_of
from treec.rules.describe import describe
from treec.rules.lower import Formula
from treec.table.columns import Array, Table


@dataclass(frozen=True)
class Draft:
    """Each rule is a conjunction and the index of a class. The first that holds decides, or else `otherwise`."""

    rules: list[tuple[Formula, int]]
    otherwise: int

    @property
    def size(self) -> int:
        return sum(size_of(describe(formula)) for formula, _ in self.rules)

    def deciding(self, table: Table) -> Array:
        return Evaluator(table).first_to_hold([formula for formula, _ in self.rules])

    def predict(self, table: Table) -> Array:
        return np.array([*(label for _, label in self.rules), self.otherwise])[self.deciding(table)]
