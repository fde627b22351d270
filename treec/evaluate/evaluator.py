"""Rules applied to a whole table at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import groupby
from math import inf, isqrt, nextafter
from operator import is_
from typing import TypeAlias, cast

import numpy as np

from treec.evaluate.arithmetic import computed
from treec.rules.ast import RuleSet
from treec.rules.conditions import Affix
from treec.rules.lower import All, Formula, In, Match, Some, Subject, conjuncts, join, lower_rules
from treec.rules.statements import DecisionList, Scorecard
from treec.rules.types import Outcome, Type
from treec.rules.values import Choices, Ranges
from treec.table.columns import Array, Coded, Column, Ordered, Table, as_number, table_of

# A code for each row, and the value of each code.
Coding: TypeAlias = tuple[Array, Sequence[Outcome]]

_CACHE_BYTES = 2**27
# The least number of rules in a block, and how many times fewer its rows must be, to be worth copying.
_BLOCK, _FEW_ROWS = 128, 8


class Evaluator:
    """Finds the rows of a table that a formula holds on. It keeps rows as bits, and makes each test once."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._every_row = np.packbits(np.ones(len(table), bool))
        self._tested: dict[In, Array] = {}
        # By column, kind and length: each row's prefix or suffix.
        self._affixes: dict[tuple[str, Affix, int], Coded] = {}

    def rows(self, formula: Formula) -> Array:
        """A mask."""
        return self._unpack(self._bits(formula)).view(bool)

    def first_to_hold(self, formulas: list[Formula]) -> Array:
        """For each row, the index of the first formula that holds, or `len(formulas)` if none does.

        A long list is taken in blocks. Neighbouring rules of a tree lie close together, so few rows can reach a block.
        """
        if len(formulas) <= _BLOCK:
            return self._first_in_block(formulas)
        first = np.full(len(self._table), len(formulas), np.min_scalar_type(len(formulas)))
        size = max(_BLOCK, isqrt(len(formulas)))
        for start in reversed(range(0, len(formulas), size)):
            block = formulas[start : start + size]
            rows = np.flatnonzero(self.rows(_hull(block)))
            if len(rows) * _FEW_ROWS < len(self._table):
                found = Evaluator(self._table.take(rows))._first_in_block(block)
            else:
                found = self._first_in_block(block)[rows]
            is_decided = found < len(block)
            first[rows[is_decided]] = found[is_decided].astype(first.dtype) + start
        return first

    def _first_in_block(self, formulas: list[Formula]) -> Array:
        # One bitset for each binary digit of the index saves unpacking the rows of every rule. The index of an
        # undecided row counts up, so a digit flips for it whenever that digit of the count does.
        digits = list(np.zeros((len(formulas).bit_length(), len(self._every_row)), np.uint8))
        undecided = self._every_row.copy()
        for count, bits in enumerate(self._bits_of_each(formulas), 1):
            undecided &= ~bits
            for digit in digits[: (count ^ (count - 1)).bit_length()]:
                digit ^= undecided
        first = np.zeros(len(self._table), np.min_scalar_type(len(formulas)))
        for digit in digits[::-1]:
            first += first + self._unpack(digit)
        return first

    def _bits_of_each(self, formulas: list[Formula]) -> Iterator[Array]:
        """The first tests, which a tree's rule shares with the one before, are not combined again."""
        last: tuple[Formula, ...] = ()
        passing = [self._every_row]  # after each number of tests
        for parts in map(conjuncts, formulas):
            shared = [*map(is_, parts, last), False].index(False)
            del passing[shared + 1 :]
            for part in parts[shared:]:
                passing.append(passing[-1] & self._bits(part))
            last = parts
            yield passing[-1]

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
            bits = self._tested[formula] = np.packbits(holds(self._subject(formula.column), formula.values))
        return bits

    def _subject(self, subject: Subject) -> Column:
        if isinstance(subject, str):
            return self._table.columns[subject]
        if isinstance(subject, Match):
            return self._matching(subject)
        return _compared(*(self._table.columns[name] for name in subject))

    def _matching(self, match: Match) -> Coded:
        """A column is cut to each length once, since a list may have thousands of prefixes."""
        column, size = self._table.columns[match.column], len(match.text)
        assert isinstance(column, Coded)
        texts = cast(tuple[str, ...], column.levels)
        if match.affix is Affix.SUBSTRING:
            is_match = _among(column.values, np.array([False] + [match.text in text for text in texts]))
        else:
            if (shape := (match.column, match.affix, size)) not in self._affixes:
                part = slice(size) if match.affix is Affix.PREFIX or not size else slice(-size, None)
                self._affixes[shape] = column.relabelled([text[part] for text in texts])
            is_match = holds(self._affixes[shape], Choices(frozenset([match.text])))
        return Coded(column.name, Type.BOOLEAN, is_match.astype(np.uint8) + ~column.missing, (False, True))


def _hull(formulas: list[Formula]) -> Formula:
    """It holds wherever any of them does: for each subject that all of them test, the values that some let pass."""
    needs = [{part.column: part for part in conjuncts(formula) if isinstance(part, In)} for formula in formulas]
    shared = (subject for subject in needs[0] if all(subject in need for need in needs))
    return All(tuple(join(Some, (test for test, _ in groupby(need[each] for need in needs))) for each in shared))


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


def _compared(left: Column, right: Column) -> Ordered:
    """The sign of their difference."""
    first = left.values
    if isinstance(left, Coded) and isinstance(right, Coded):  # in the right column's codes
        first = np.array([0, *(right.code_of.get(level, -1) for level in left.levels)])[first]
    signs = (first > right.values).astype(float) - (first < right.values)
    return Ordered("", Type.NUMBER, np.where(left.missing | right.missing, np.nan, signs))


def holds(column: Column, values: Ranges | Choices) -> Array:
    """A mask of the rows whose value is in the set."""
    if isinstance(column, Coded):
        assert isinstance(values, Choices)
        passes = np.zeros(len(column.levels) + 1, bool)
        passes[[column.code_of.get(value, 0) for value in values.listed]] = True
        passes[0] = values.missing != values.inverted
        return _among(column.values, ~passes if values.inverted else passes)
    assert isinstance(values, Ranges)
    return _within(column, values)


def _among(codes: Array, passes: Array) -> Array:
    # Looking a code up costs as much as a dozen comparisons.
    usual = 2 * np.count_nonzero(passes) > len(passes)
    if len(others := np.flatnonzero(passes != usual)) > 12:
        return passes.take(codes)
    inside = np.full(len(codes), usual)
    for code in others.tolist():
        inside ^= codes == code
    return inside


def edges_of(ranges: Ranges) -> list[float]:
    """Each cut as the least double above it."""
    return [nextafter(as_number(value), inf) if after else as_number(value) for value, after in ranges.cuts]


def _within(column: Ordered, ranges: Ranges) -> Array:
    values, edges = column.values, edges_of(ranges)
    if not 0 < len(edges) <= 16:
        is_flipped = np.searchsorted(edges, values, "right") % 2 == 1 if edges else False
        return np.where(column.missing, ranges.missing, is_flipped ^ ranges.from_below)
    # NaN fails every comparison, so the way that the first is put settles its side.
    inside = values < edges[0] if ranges.missing != ranges.from_below else values >= edges[0]
    for edge in edges[1:]:
        inside ^= values >= edge
    return ~inside if ranges.missing else inside
