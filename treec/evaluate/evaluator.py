"""Rules applied to a whole table at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from math import inf, nextafter
from typing import TypeAlias

import numpy as np

from treec.evaluate.arithmetic import computed
from treec.rules.ast import RuleSet
from treec.rules.lower import All, Formula, In, Match, Subject, lower_rules
from treec.rules.statements import DecisionList, Scorecard
from treec.rules.types import Outcome, Type
from treec.rules.values import Choices, Ranges
from treec.table.columns import Array, Coded, Column, Ordered, Table, as_number, table_of

# A code for each row, and the value of each code.
Coding: TypeAlias = tuple[Array, Sequence[Outcome]]

_CACHE_BYTES = 2**27


class Evaluator:
    """Finds the rows of a table that a formula holds on. It keeps rows as bits, and makes each test once."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._every_row = np.packbits(np.ones(len(table), bool))
        self._tested: dict[In, Array] = {}

    def rows(self, formula: Formula) -> Array:
        """A mask."""
        return self._unpack(self._bits(formula)).view(bool)

    def first_to_hold(self, formulas: list[Formula]) -> Array:
        """For each row, the index of the first formula that holds, or `len(formulas)` if none does."""
        # One bitset for each binary digit of the index saves unpacking the rows of every rule.
        digits = np.zeros((len(formulas).bit_length(), len(self._every_row)), np.uint8)
        undecided = self._every_row.copy()
        for index, formula in enumerate([*formulas, All(())]):
            decided = self._bits(formula) & undecided
            undecided ^= decided
            for position, digit in enumerate(digits):
                if index >> position & 1:
                    digit |= decided
        first = np.zeros(len(self._table), np.min_scalar_type(len(formulas)))
        for digit in digits[::-1]:
            first += first + self._unpack(digit)
        return first

    def _unpack(self, bits: Array) -> Array:
        return np.unpackbits(bits, count=len(self._table))

    def _bits(self, formula: Formula) -> Array:
        if not isinstance(formula, In):
            combine = np.bitwise_and if isinstance(formula, All) else np.bitwise_or
            return reduce(combine, map(self._bits, formula.parts)) if formula.parts else self._every_row
        bits = self._tested.get(formula)
        if bits is None:
            if len(self._tested) * len(self._every_row) > _CACHE_BYTES:
                self._tested.clear()
            bits = self._tested[formula] = np.packbits(holds(_subject(formula.column, self._table), formula.values))
        return bits


def deciding_rules(rules: RuleSet, table: Table) -> Array:
    """For each row, the index of the rule that decides it, or `len(rules.rules)` in a gap."""
    return Evaluator(with_definitions(rules, table)).first_to_hold(lower_rules(rules))


def with_definitions(rules: RuleSet, table: Table) -> Table:
    """The table with a column for each definition."""
    table = replace(table, columns=dict(table.columns))
    evaluator = Evaluator(table)
    for definition in rules.definitions:
        name, body = definition.name, definition.expression
        formulas = lower_rules(rules, definition.rules)
        if isinstance(body, DecisionList):
            outcomes = table_of([{name: rule.outcome} for rule in body.rules] + [{name: None}], {name: definition})
            table.columns[name] = outcomes.columns[name].take(evaluator.first_to_hold(formulas))
        elif isinstance(body, Scorecard):
            scaled = np.full(len(table), int(body.base * body.scale))
            for rule, formula in zip(body.rules, formulas, strict=True):
                scaled += int(rule.points * body.scale) * evaluator.rows(formula)
            table.columns[name] = Ordered(name, Type.NUMBER, scaled / body.scale)
        else:
            table.columns[name] = Ordered(name, definition.type, computed(body, rules, table))
    return table


def values_of(column: Column, kind: Type) -> Coding:
    """A column's values as a caller gets them."""
    if isinstance(column, Coded):
        return column.values, (None, *column.levels)
    _, firsts, codes = np.unique(column.values, return_index=True, return_inverse=True)
    values = map(column.at, firsts)
    return codes, [int(v) if kind is Type.INTEGER and isinstance(v, float) else v for v in values]


def _subject(subject: Subject, table: Table) -> Column:
    if isinstance(subject, str):
        return table.columns[subject]
    if isinstance(subject, Match):
        column = table.columns[subject.column]
        assert isinstance(column, Coded)
        return column.relabelled([subject.affix.is_in(str(text), subject.text) for text in column.levels], Type.BOOLEAN)
    left, right = (table.columns[name] for name in subject)
    first = left.values
    if isinstance(left, Coded) and isinstance(right, Coded):  # in the right column's codes
        code_of = {level: code for code, level in enumerate(right.levels, 1)}
        first = np.array([0, *(code_of.get(level, -1) for level in left.levels)])[first]
    signs = (first > right.values).astype(float) - (first < right.values)
    return Ordered("", Type.NUMBER, np.where(left.missing | right.missing, np.nan, signs))


def holds(column: Column, values: Ranges | Choices) -> Array:
    """A mask of the rows whose value is in the set."""
    if isinstance(column, Coded):
        assert isinstance(values, Choices)
        return np.array([level in values for level in (None, *column.levels)]).take(column.values)
    assert isinstance(values, Ranges)
    return _within(column, values)


def edges_of(ranges: Ranges) -> list[float]:
    """Each cut as the least double above it."""
    return [nextafter(as_number(value), inf) if after else as_number(value) for value, after in ranges.cuts]


def _within(column: Ordered, ranges: Ranges) -> Array:
    # NaN is above no edge, so it starts out like the lowest numbers.
    edges = edges_of(ranges)
    if len(edges) <= 16:
        inside = np.full(len(column.values), ranges.from_below)
        for edge in edges:
            inside ^= column.values >= edge
    else:
        inside = (np.searchsorted(edges, column.values, side="right") % 2 == 1) ^ ranges.from_below
    if ranges.missing != ranges.from_below or len(edges) > 16:
        inside[column.missing] = ranges.missing
    return inside
