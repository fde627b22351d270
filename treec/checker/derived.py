"""How each definition follows from the columns before it, in the lowered form that the checker works on."""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from fractions import Fraction
from itertools import count
from typing import Any, TypeAlias

from treec.rules.ast import RuleSet
from treec.rules.blanks import with_blanks_missing
from treec.rules.definitions import answer_name, with_answer
from treec.rules.expressions import Arithmetic, Column, Constant, Expression, Opaque, columns_in
from treec.rules.lower import Formula, In, Match, Pair, Subject, columns_behind, lower_rules, memberships
from treec.rules.statements import Definition, Input, Rule, Scorecard
from treec.rules.types import Outcome, Value
from treec.rules.values import Cut, Ranges

# An operator of the checker's own: the first operand, or missing if it is one of the others.
UNLESS = "unless"
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


@dataclass(frozen=True)
class Sum:
    base: Fraction
    terms: tuple[tuple[Formula, Fraction], ...]


@dataclass(frozen=True)
class FirstMatch:
    """Missing if no formula holds."""

    terms: tuple[tuple[Formula, Outcome], ...]


Derivation: TypeAlias = Expression | Sum | FirstMatch


def derivations(rules: RuleSet) -> dict[str, Derivation]:
    """By name. An opaque expression has none, and so varies freely."""
    found = {name: _derivation(c, rules) for name, c in rules.columns.items() if isinstance(c, Definition)}
    return {name: derivation for name, derivation in found.items() if derivation is not None}


def _derivation(definition: Definition, rules: RuleSet) -> Derivation | None:
    body = definition.expression
    if isinstance(body, Expression):
        return None if isinstance(body, Opaque) else _with_leaves(body, lambda name: _as_read(rules.columns[name]))
    formulas = lower_rules(rules, body.rules)
    if isinstance(body, Scorecard):
        return Sum(Fraction(body.base), tuple(zip(formulas, (Fraction(r.points) for r in body.rules), strict=True)))
    return None if any(isinstance(r.result, Expression) for r in body.rules) else first_match(formulas, body.rules)


def first_match(formulas: Sequence[Formula], rules: Sequence[Rule]) -> FirstMatch:
    return FirstMatch(tuple(zip(formulas, (as_compared(rule.outcome) for rule in rules), strict=True)))


def with_answer_derived(rules: RuleSet, columns: dict[str, Input], derived: dict[str, Derivation]) -> str:
    """Add the answer to these as a column, unless it is one, and give its name."""
    if rules.passed_on:
        return rules.passed_on.name
    name = primed(answer_name(rules) or "answer", columns)
    columns[name], derived[name] = Input(name, rules.outcome_type), first_match(lower_rules(rules), rules.rules)
    return name


def view_of(rules: RuleSet, definition: Definition) -> RuleSet:
    """The file up to a score or an output, whose rules stand as those of the answer. It keeps every input."""
    inputs = tuple(column for column in rules.columns.values() if not isinstance(column, Definition))
    view = with_answer(replace(rules, inputs=inputs), rules.definitions[: rules.definitions.index(definition) + 1])
    return replace(view, rules=definition.rules, monotone=())


def as_compared(outcome: Outcome) -> Any:
    return float(outcome) if type(outcome) is int else outcome


def _as_read(column: Input) -> Expression:
    sentinels: tuple[Any, ...] = (with_blanks_missing(column) if column.blank else column).sentinels
    return Arithmetic(UNLESS, (Column(column.name), *map(Constant, sentinels))) if sentinels else Column(column.name)


def _with_leaves(expression: Expression, leaf: Callable[[str], Expression]) -> Expression:
    if isinstance(expression, Arithmetic):
        return replace(expression, operands=tuple(_with_leaves(operand, leaf) for operand in expression.operands))
    return leaf(expression.name) if isinstance(expression, Column) else expression


def formulas_in(derivation: Derivation) -> list[Formula]:
    return [] if isinstance(derivation, Expression) else [formula for formula, _ in derivation.terms]


def subjects_in(derivation: Derivation) -> Iterator[Subject]:
    if isinstance(derivation, Expression):
        yield from columns_in(derivation)
    for formula in formulas_in(derivation):
        yield from (test.column for test in memberships(formula))


def sources_of(derivation: Derivation) -> Iterator[str]:
    return (name for subject in subjects_in(derivation) for name in columns_behind(subject))


def primed(name: str, taken: Container[str]) -> str:
    """The name itself if it is free."""
    return next(free for primes in count() if (free := name + "′" * primes) not in taken)


def renamed(formula: Formula, names: Mapping[str, str]) -> Formula:
    if not isinstance(formula, In):
        return type(formula)(tuple(renamed(part, names) for part in formula.parts))
    behind = [names.get(name, name) for name in columns_behind(formula.column)]
    subject: Subject = behind[0]
    if isinstance(formula.column, Pair):
        subject = Pair(*behind)
    elif isinstance(formula.column, Match):
        subject = formula.column._replace(column=behind[0])
    return In(subject, formula.values)


def with_sources_renamed(derivation: Derivation, names: Mapping[str, str]) -> Derivation:
    if isinstance(derivation, Expression):
        return _with_leaves(derivation, lambda name: Column(names.get(name, name)))
    terms: Any = tuple((renamed(formula, names), result) for formula, result in derivation.terms)
    return replace(derivation, terms=terms)


def below(left: str, right: str) -> In:
    return In(Pair(left, right), Ranges((Cut(0.0, after=False),), from_below=True))


def above(left: str, right: str) -> In:
    return In(Pair(left, right), Ranges((Cut(0.0, after=True),)))


def calculation(expression: Expression) -> Callable[[Mapping[Any, Any]], Value | None]:
    """A `let` as a function of a row."""
    if isinstance(expression, Column):
        return operator.itemgetter(expression.name)
    if isinstance(expression, Constant):
        return lambda _: expression.value
    assert isinstance(expression, Arithmetic)
    sign, operands = expression.operator, list(map(calculation, expression.operands))
    if sign in OPERATIONS and len(operands) == 2:
        left, right = operands
        return lambda values: applied(sign, left(values), right(values))
    return lambda values: _function(sign, [operand(values) for operand in operands])


def _function(sign: str, operands: list[Any]) -> Any:
    first, *others = operands
    if sign == "coalesce":
        return next((operand for operand in operands if operand is not None), None)
    if None in operands or (sign == UNLESS and first in others):
        return None
    if sign in ("min", "max", UNLESS):
        return first if sign == UNLESS else min(operands) if sign == "min" else max(operands)
    return abs(first) if sign == "abs" else -first


def applied(sign: str, left: Any, right: Any) -> Any:
    if left is None or right is None or (sign == "/" and right == 0):
        return None
    result = OPERATIONS[sign](left, right)
    return float(result.days) if isinstance(result, timedelta) else result if result == result else None
