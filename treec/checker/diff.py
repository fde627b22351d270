"""`diff`: the regions of inputs in which two rule lists give different answers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from operator import or_

from treec.checker.alignment import align
from treec.checker.changes import Change, VaryingChanges
from treec.checker.differences import differences
from treec.checker.reasons import has_reasons
from treec.checker.solver import Budget
from treec.rules.ast import Caveat, RuleSet
from treec.rules.conditions import columns_of
from treec.rules.describe import describe
from treec.rules.lower import All, In, conjuncts, lower
from treec.rules.phrase import phrase
from treec.rules.statements import Rule
from treec.rules.types import Blank


class Comparison:
    def __init__(self, old: RuleSet, new: RuleSet, keep_promises: bool, budget: Budget) -> None:
        self._sides, self._keep_promises, self._budget = (old, new), keep_promises, budget
        self._aligned = align(old, new)
        self.promises = [column for column in self._aligned.columns.values() if keep_promises and column.has_promise]

    def changes(self, batch: int = 1) -> Iterator[Change]:
        """Between them, they cover every row whose answer or set of reasons differs; or else whose label does.

        Of the first `batch` changes, none lies inside another of its kind.
        """
        old, new = self._sides
        varying = VaryingChanges(self._sides, self._aligned, self._keep_promises, self._budget, batch)
        if old.passed_on or new.passed_on:
            changes = varying.of_values()
        else:
            changes = differences(self._aligned, old.rules, new.rules, self._keep_promises, self._budget, batch)
        if any(map(has_reasons, self._sides)) and not (old.query or new.query):
            changes = chain(changes, varying.of_reasons())
        is_same = True
        for change in changes:
            is_same = False
            is_computed = any(rules.query and rules.definitions for rules in self._sides)
            yield change.in_sql_arithmetic() if is_computed else change
        old, new = map(_labelling, self._sides)
        if is_same and old.rules and new.rules and (old.query or new.query):
            for change in differences(align(old, new), old.rules, new.rules, self._keep_promises, self._budget, batch):
                yield replace(change, of_label=True)

    def redefined(self) -> dict[str, str]:
        """The earlier definitions that may differ between the sides, each with the name that the new one goes by."""
        (old, new), answers = self._aligned.names, [rules.passed_on for rules in self._sides]
        earlier = (d.name for d in self._sides[1].definitions if d not in answers)
        return {
            name: new[name]
            for name in earlier
            if new[name] in self._aligned.derivations and old.get(name, new[name]) != new[name]
        }

    def caveats(self) -> list[Caveat]:
        """What the changes leave out: blanks that SQL never asks for, and that the other side takes for missing."""
        found: list[Caveat] = []
        for rules, other in (self._sides, self._sides[::-1]):
            shared = (column.name for column in rules.inputs if column.blank and column.name in other.columns)
            names = {
                name
                for name in shared
                if self._aligned.columns[name].blank is not Blank.TESTED
                and not (other.query and other.columns[name].blank)
            }
            if names and rules.query:  # caveats take a search
                found += (caveat for caveat in rules.query.caveats if caveat.column in names)
        return found

    def scope_of(self, changes: Sequence[Change]) -> str | None:
        """What the tests of some changes have in common, column by column."""
        columns = self._aligned.columns
        known = [
            c.test if c.test and not c.of_label and columns.keys() >= {*columns_of(c.test)} else None for c in changes
        ]
        parts = (conjuncts(lower(test, columns)) if test else () for test in known)
        boxes = [{part.column: part.values for part in each if isinstance(part, In)} for each in parts]
        shared = [name for name in boxes[0] if all(name in box for box in boxes)]
        unions = {name: reduce(or_, (box[name] for box in boxes)) for name in shared}
        bounds = [In(name, values) for name, values in unions.items() if replace(~values, missing=False)]
        return phrase(describe(All(tuple(bounds))), RuleSet((), tuple(columns.values()))) if bounds else None


def _labelling(rules: RuleSet) -> RuleSet:
    """Rules that give the label of the deciding rule. SQL without a `rule` column has none."""
    if rules.query:
        return replace(rules, rules=rules.query.labels)
    return replace(rules, rules=tuple(Rule(r.test, label) for r, label in zip(rules.rules, rules.labels, strict=True)))
