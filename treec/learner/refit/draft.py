"""Rules while they are refitted, and edits to them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import TypeAlias

import numpy as np

from treec.evaluate.evaluator import Evaluator, values_of
from treec.learner.thresholds import is_below
from treec.rules.conditions import And, Condition, Not, Or, Test, all_of, any_of, parts_of
from treec.rules.lower import All, lower
from treec.rules.sharing import once_per_object
from treec.rules.statements import Input, Rule
from treec.table.columns import Array, Table

# Rules by position, in order. An old rule's is its index, and a new rule's lies between two. The last has no test: it
# is a list's `otherwise`, or a score's base.
Draft: TypeAlias = dict[float, Rule]
# What is put at some positions. None drops a rule.
Edit: TypeAlias = Mapping[float, Rule | None]

_CACHED_TESTS = 20_000


def edited(draft: Draft, edit: Edit) -> Draft:
    return {at: rule for at, rule in sorted({**draft, **edit}.items()) if rule is not None}


def substituted(test: Test, new: Mapping[Condition, Test | None]) -> Test | None:
    """The test with some conditions replaced, or left out for None; None if nothing is left."""
    if isinstance(test, Not):
        part = substituted(test.part, new)
        return part and replace(test, part=part)
    if not isinstance(test, And | Or):
        return new.get(test, test)
    parts = [each for part in test.parts if (each := substituted(part, new))]
    return (all_of if isinstance(test, And) else any_of)(*parts) if parts else None


class Rows:
    """The rows that rules are refitted to, with a column for each definition."""

    def __init__(self, table: Table, ranked: Table, columns: Mapping[str, Input]) -> None:
        """`ranked` has each ordered text as its place in the order."""
        self.table, self.ranked, self.columns, self.evaluator = table, ranked, columns, Evaluator(table)
        self._lowered = lru_cache(_CACHED_TESTS)(partial(lower, columns=columns))
        # For the rules of drafts, each of which keeps most of those of the last.
        self.held_by: Callable[[Rule], Array] = once_per_object(self.holding)
        self.values_of = cache(lambda name: values_of(table.columns[name], table.columns[name].type))
        # By row and test. A pass asks for the same tests in each round.
        self.failing = lru_cache(1)(lambda tests: np.array([~self.where(test) for test in tests]).T.copy())
        # A column's distinct values in order, and which is each row's.
        self.distinct = cache(lambda name: np.unique(ranked.columns[name].values, return_inverse=True))
        self.count_below = cache(lambda name, cut: int(np.count_nonzero(is_below(ranked.columns[name].values, cut))))

    def where(self, test: Test | None) -> Array:
        """A mask. An edit leaves most parts of a test as they were, and each part is evaluated once."""
        return self.evaluator.rows(All(tuple(map(self._lowered, parts_of(test)))))

    def holding(self, rule: Rule | None) -> Array:
        """The indices of the rows that a rule holds on."""
        return np.flatnonzero(self.where(rule.test)) if rule else np.empty(0, np.intp)
