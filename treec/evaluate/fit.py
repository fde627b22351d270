"""How well rules fit labelled rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treec.rules.ast import Input, Outcome, RuleSet, Type, Value
from treec.table.columns import Array, Coded, Column, Table, as_number


class RuleFit(NamedTuple):
    rows: int
    labelled: int
    right: int
    # The rule's hit rate over the share of its outcome among all rows.
    lift: float | None


class ClassFit(NamedTuple):
    rows: int
    predicted: int
    right: int


class Misjudged(NamedTuple):
    line: int | None
    actual: Outcome
    rule: int
    row: dict[str, Outcome]


@dataclass(frozen=True)
class Fit:
    # Each rule's outcome, and last None, for the gap.
    outcomes: tuple[Outcome, ...]
    # Rows by the index of their deciding rule and by their class, which is None if they have no label.
    counts: dict[tuple[int, Outcome], int]
    misjudged: tuple[Misjudged, ...] = ()

    @classmethod
    def of(cls, rules: RuleSet, deciding: Array, target: Coded | None, table: Table | None = None) -> Fit:
        """Given the `table`, the first few misjudged rows are kept."""
        outcomes = rules.answers
        classes: tuple[Outcome, ...] = (None, *target.levels) if target else (None,)
        codes = target.values if target else np.zeros(len(deciding), np.intp)
        tally = np.bincount(deciding.astype(np.intp) * len(classes) + codes)
        counts = {
            (int(key) // len(classes), classes[key % len(classes)]): int(tally[key]) for key in np.flatnonzero(tally)
        }
        if table is None:
            return cls(outcomes, counts)
        code_of = {outcome: code for code, outcome in enumerate(classes)}
        wrong = np.flatnonzero(
            (np.array([code_of.get(outcome, -1) for outcome in outcomes])[deciding] != codes) & (codes > 0)
        )
        first = [
            Misjudged(int(table.lines[at]), classes[codes[at]], int(deciding[at]), table.row(at)) for at in wrong[:10]
        ]
        return cls(outcomes, counts, tuple(first))

    @cached_property
    def rows(self) -> int:
        return sum(self.counts.values())

    @cached_property
    def labelled(self) -> int:
        return sum(self.confusion.values())

    @cached_property
    def right(self) -> int:
        return sum(fit.right for fit in self.by_class.values())

    @property
    def wrong(self) -> int:
        return self.labelled - self.right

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


class Breach(NamedTuple):
    """Rows that break what is promised of a column."""

    column: Input
    rows: int
    first: int


def breaches(rules: RuleSet, table: Table) -> Iterator[Breach]:
    for declared in rules.inputs:
        if declared.name in table.columns:
            broken = np.flatnonzero(_breaking(declared, table.columns[declared.name]))
            if len(broken):
                yield Breach(declared, len(broken), int(broken[0]))


def _breaking(declared: Input, column: Column) -> Array:
    if isinstance(column, Coded):
        return np.array([not declared.allows(level) for level in (None, *column.levels)])[column.values]
    values = column.values
    kept = np.isin(values, [as_number(value) for value in declared.values]) if declared.values else values == values
    if declared.type is Type.INTEGER:
        kept &= np.isfinite(values) & (values == np.floor(values))
    if declared.low is not None:
        kept &= values >= as_number(declared.low)
    if declared.high is not None:
        kept &= values <= as_number(declared.high)
    return np.where(column.missing, declared.required, ~kept)
