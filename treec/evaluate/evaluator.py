"""Rules applied to a whole table at once."""

from functools import reduce
from math import inf, nextafter

import numpy as np

from treec.rules.ast import RuleSet
from treec.rules.lower import All, Formula, In, lower_rules
from treec.rules.values import Choices, Ranges
from treec.table.columns import Array, Coded, Column, Ordered, Table, as_number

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
            bits = self._tested[formula] = np.packbits(holds(self._table.columns[formula.column], formula.values))
        return bits


def deciding_rules(rules: RuleSet, table: Table) -> Array:
    """For each row, the index of the rule that decides it, or `len(rules.rules)` in a gap."""
    return Evaluator(table).first_to_hold(lower_rules(rules))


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
