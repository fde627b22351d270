"""The rows to learn from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treec.evaluate.evaluator import Evaluator
from treec.rules.types import Value
from treec.table.columns import Array, Table


class Smoothed(NamedTuple):
    """What each row's neighbours add to it."""

    # By class and row, in place of those that the costs give.
    utilities: Array
    # The mean loss of giving each row its neighbours' answer: about what no list can mend.
    noise: float


@dataclass(frozen=True, eq=False)
class Examples:
    """Inputs, the class of each row, and what it costs to get that wrong."""

    inputs: Table
    classes: tuple[Value, ...]
    # Each row's index into `classes`.
    labels: Array
    # How much each row counts; on average 1, so that a sum of weights reads as a number of rows.
    weights: Array
    # costs[actual, predicted]
    costs: Array
    # In a sample, how many rows of the whole table each row stands for. The weights already allow for it.
    stands_for: Array | None = None
    smoothed: Smoothed | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def whole_size(self) -> float:
        return len(self) if self.stands_for is None else float(self.stands_for.sum())

    def take(self, rows: Array) -> Examples:
        stands_for = None if self.stands_for is None else self.stands_for[rows]
        return Examples(
            self.inputs.take(rows), self.classes, self.labels[rows], self.weights[rows], self.costs, stands_for
        )

    def each_standing_for(self, rows: Array) -> Examples:
        weights = self.weights * rows
        stands_for = rows if self.stands_for is None else self.stands_for * rows
        return replace(self, weights=weights / weights.mean(), stands_for=stands_for)

    def with_columns(self, names: list[str]) -> Examples:
        return replace(self, inputs=replace(self.inputs, columns={name: self.inputs.columns[name] for name in names}))

    @cached_property
    def evaluator(self) -> Evaluator:
        """Shared, since it makes each test once."""
        return Evaluator(self.inputs)

    @cached_property
    def class_weights(self) -> Array:
        return np.bincount(self.labels, self.weights, len(self.classes))
