"""What a test means: and/or over `column in set of values`.

`not` and SQL's three-valued logic exist here alone. A test is lowered to the rows on which it is true or, under an odd
number of `not`s, false; a comparison with a missing value is neither. So

    not (age < 18 or region is north)      becomes      All(In(age, 18 and up), In(region, all but north))

with missing in neither set. The evaluator, the checker and the code templates all start from this form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

from treec.rules.ast import And, Between, Compare, Condition, Input, IsMissing, Member, Not, Op, Or, RuleSet, Test, Type
from treec.rules.values import Choices, Cut, Ranges, ValueSet


@dataclass(frozen=True, slots=True)
class In:
    column: str
    values: ValueSet


@dataclass(frozen=True, slots=True)
class All:
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Some:
    parts: tuple[Formula, ...]


Formula: TypeAlias = In | All | Some
ALWAYS = All(())


def lower_rules(rules: RuleSet) -> list[Formula]:
    """One formula for each rule, over values as a row holds them, sentinels too. That of `otherwise` is `ALWAYS`."""
    # The rules of a tree repeat a few conditions many times over.
    lower_part = cache(lambda part: _with_sentinels(lower(part, rules.columns), rules.columns))
    parts = (rule.test.parts if isinstance(rule.test, And) else filter(None, [rule.test]) for rule in rules.rules)
    return [join(All, map(lower_part, each)) for each in parts]


def lower(test: Test, columns: Mapping[str, Input], truth: bool = True) -> Formula:
    """The rows on which `test` is `truth`, rather than the opposite or unknown."""
    if isinstance(test, Not):
        return lower(test.part, columns, not truth)
    if isinstance(test, And | Or):
        kind = All if isinstance(test, And) == truth else Some
        return join(kind, [lower(part, columns, truth) for part in test.parts])
    values = _true_for(test, columns[test.column].type)
    if not truth:
        values = ~values if isinstance(test, IsMissing) else replace(~values, missing=False)
    return In(test.column, values)


def join(kind: type[All | Some], formulas: Iterable[Formula]) -> Formula:
    """Flatten, and merge the tests on one column into the first of them."""
    parts: list[Formula] = []
    first: dict[str, tuple[int, ValueSet]] = {}
    for formula in formulas:
        for part in formula.parts if isinstance(formula, kind) else (formula,):
            if not isinstance(part, In):
                parts.append(part)
            elif part.column not in first:
                first[part.column] = len(parts), part.values
                parts.append(part)
            else:
                index, values = first[part.column]
                values = values & part.values if kind is All else values | part.values
                first[part.column] = index, values
                parts[index] = In(part.column, values)
    return parts[0] if len(parts) == 1 else kind(tuple(parts))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, All) else (formula,)


def complement(formula: Formula) -> Formula:
    """All other rows, those where a test is unknown included."""
    if isinstance(formula, In):
        return In(formula.column, ~formula.values)
    return join(Some if isinstance(formula, All) else All, map(complement, formula.parts))


def memberships(formula: Formula) -> Iterator[In]:
    if isinstance(formula, In):
        yield formula
    else:
        for part in formula.parts:
            yield from memberships(part)


def rewritten(formula: Formula, change: Callable[[In], ValueSet]) -> Formula:
    """With each set of values replaced by what `change` makes of it."""
    if isinstance(formula, In):
        return In(formula.column, change(formula))
    return type(formula)(tuple(rewritten(part, change) for part in formula.parts))


def _with_sentinels(formula: Formula, columns: Mapping[str, Input]) -> Formula:
    """A value that is declared missing goes wherever missing goes, so no target has to know of it."""

    def with_sentinels(test: In) -> ValueSet:
        column = columns[test.column]
        if not column.sentinels:
            return test.values
        sentinels = _true_for(Member(column.name, column.sentinels), column.type)
        return test.values | sentinels if test.values.missing else test.values & ~sentinels

    return rewritten(formula, with_sentinels)


def _true_for(condition: Condition, kind: Type) -> ValueSet:
    if isinstance(condition, Between):
        low, high = Cut(condition.low, after=False), Cut(condition.high, after=True)
        return Ranges((low, high) if low < high else ())
    if isinstance(condition, Compare) and condition.op not in (Op.EQ, Op.NE):
        cut = Cut(condition.value, after=condition.op in (Op.LE, Op.GT))
        return Ranges((cut,), from_below=condition.op in (Op.LT, Op.LE))
    missing = isinstance(condition, IsMissing)
    listed = frozenset(condition.constants)
    values: ValueSet
    if kind.is_ordered:
        values = Ranges(tuple(sorted(Cut(value, after) for value in listed for after in (False, True))), False, missing)
    else:
        values = Choices(listed, False, missing, boolean=kind is Type.BOOLEAN)
    negated = condition.op is Op.NE if isinstance(condition, Compare) else condition.negated
    return replace(~values, missing=False) if negated else values
