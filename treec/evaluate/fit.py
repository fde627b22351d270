"""How well rules fit labelled rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from treec.evaluate.dataset import Group, Total
from treec.rules.ast import RuleSet
from treec.rules.types import Outcome, Value
from treec.table.columns import Array, Coded

# An int; or a float, where it sums weights that are not whole.
Count: TypeAlias = Any


class RuleFit(NamedTuple):
    rows: Count
    labelled: Count
    right: Count
    # The rule's hit rate over the share of its outcome among all rows.
    lift: float | None


class ClassFit(NamedTuple):
    rows: Count
    predicted: Count
    right: Count


class Misjudged(NamedTuple):
    line: int | None
    actual: Outcome
    rule: int
    row: dict[str, Outcome]


class Spread(NamedTuple):
    """The values of a score or a `let`, over the rows that have one."""

    rows: int
    missing: int
    # The least, the quartiles and the greatest. Each is the value of some row.
    quantiles: tuple[Value, ...]

    @classmethod
    def of(cls, rows: Mapping[Any, int]) -> Spread:
        values = sorted(value for value in rows if value is not None)
        up_to = np.cumsum([0, *(rows[value] for value in values)])
        ranks = np.searchsorted(up_to[1:], up_to[-1] * np.linspace(0, 1, 5)) if values else ()
        return cls(int(up_to[-1]), rows.get(None, 0), tuple(values[rank] for rank in ranks))


@dataclass(frozen=True)
class Fit:
    """The rows that each rule decides, by their class."""

    # Each rule's outcome, and last None, for the gap.
    outcomes: tuple[Outcome, ...]
    # Rows by the index of their deciding rule and by their class, which is None if they have no label.
    counts: dict[tuple[int, Outcome], Count]
    misjudged: tuple[Misjudged, ...] = ()
    # By score: the rows that each rule adds to. By earlier output: those that each decides, and last the gap's.
    by_definition: Mapping[str, list[int]] = field(default_factory=dict)
    # Of each score, and of a `let` that is the answer. Such an answer has no outcomes, and its rows no classes.
    spreads: Mapping[str, Spread] = field(default_factory=dict)

    @classmethod
    def of(cls, rules: RuleSet, deciding: Array, target: Coded, weights: Array | None = None) -> Fit:
        """The fit of rows in memory, given the index of each one's deciding rule."""
        classes: tuple[Outcome, ...] = (None, *target.levels)
        groups = deciding.astype(np.intp) * len(classes) + target.values
        rows, summed = np.bincount(groups), np.bincount(groups, weights)
        totals = {
            (at // len(classes), classes[at % len(classes)]): Total(int(rows[at]), float(summed[at]))
            for at in np.flatnonzero(rows).tolist()
        }
        return cls.of_totals(rules, totals)

    @classmethod
    def of_totals(cls, rules: RuleSet, totals: Mapping[Group, Total]) -> Fit:
        """The fit of a dataset, given its totals by deciding rule and, if it has a target, by class."""
        counts = {
            (rule, actual[0] if actual else None): int(total.weight) if total.weight % 1 == 0 else total.weight
            for (rule, *actual), total in totals.items()
        }
        return cls((None, None) if rules.passed_on else rules.answers, counts)

    @cached_property
    def rows(self) -> Count:
        return sum(self.counts.values())

    @cached_property
    def labelled(self) -> Count:
        return sum(self.confusion.values())

    @cached_property
    def right(self) -> Count:
        return sum(count for (actual, predicted), count in self.confusion.items() if actual == predicted)

    @property
    def wrong(self) -> Count:
        return sum(count for (actual, predicted), count in self.confusion.items() if actual != predicted)

    @property
    def accuracy(self) -> float | None:
        return self.right / self.labelled if self.labelled else None

    @cached_property
    def confusion(self) -> Counter[tuple[Outcome, Outcome]]:
        """Rows by actual and predicted class."""
        confusion: Counter[tuple[Outcome, Outcome]] = Counter()
        for (rule, actual), rows in self.counts.items():
            if actual is not None:
                confusion[actual, self.outcomes[rule]] += rows
        return confusion

    @cached_property
    def by_class(self) -> dict[Value, ClassFit]:
        rows, predicted = Counter[Outcome](), Counter[Outcome]()
        for (actual, outcome), count in self.confusion.items():
            rows[actual] += count
            predicted[outcome] += count
        classes = sorted(label for label in rows if label is not None)
        return {label: ClassFit(rows[label], predicted[label], self.confusion[label, label]) for label in classes}

    @cached_property
    def predicted_classes(self) -> list[Outcome]:
        """The columns of the confusion matrix."""
        return list(dict.fromkeys([*self.by_class, *(outcome for _, outcome in self.confusion)]))

    @cached_property
    def by_rule(self) -> list[RuleFit]:
        """For each rule, and last for the gap."""
        rows, labelled = Counter[int](), Counter[int]()
        for (rule, actual), count in self.counts.items():
            rows[rule] += count
            labelled[rule] += 0 if actual is None else count
        fits = []
        for rule, outcome in enumerate(self.outcomes):
            right = 0 if outcome is None else self.counts.get((rule, outcome), 0)
            share = self.by_class[outcome].rows / self.labelled if outcome in self.by_class else 0
            lift = right / labelled[rule] / share if labelled[rule] and share else None
            fits.append(RuleFit(rows[rule], labelled[rule], right, lift))
        return fits
