"""Rows that generated code is likeliest to get wrong: on and beside each bound, and with each kind of value."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from treec.checker.axis import Axis
from treec.checker.boxes import most_present
from treec.checker.derived import view_of
from treec.checker.local_search import has_many_definitions
from treec.checker.model import Model
from treec.checker.shortening import each_with_others
from treec.checker.solver import Budget
from treec.checker.space import Point, Region, Row
from treec.rules.ast import RuleSet
from treec.rules.conditions import (
    And,
    Compare,
    Condition,
    IsMissing,
    Not,
    Op,
    Or,
    Pattern,
    Relation,
    Test,
    columns_of,
    conditions_of,
)
from treec.rules.expressions import Points
from treec.rules.statements import Definition, Scorecard
from treec.rules.types import Outcome, Type, Value

# They bring out division by zero, integer division, and the sign of a quotient.
_OPERANDS = (None, 0.0, 2.0, 7.0, -3.0, 0.1)
# Of the rows found for a rule, so many are tried before another is searched for.
_MOST_TRIED = 4


def boundary_rows(rules: RuleSet, keep_promises: bool, budget: Budget) -> list[Row]:
    """A row that reaches each live rule and the gap; and for each condition, rows that vary what it tests."""
    views = [view_of(rules, definition) for definition in rules.definitions if definition.rules]
    found = [row for view in (*views, rules) for row in _rows_for(view, keep_promises, budget)]
    operands = {name for definition in rules.definitions if not definition.rules for name in definition.uses}
    for name in (name for name, c in rules.used_columns.items() if name in operands and c.type is not Type.DATE):
        found += [{**base, name: value} for base in (found[0], found[-1]) for value in _OPERANDS]
    rows: dict[tuple[Outcome, ...], Row] = {}
    for row in found:
        used = {name: row[name] for name in rules.used_columns}
        if not keep_promises or all(rules.columns[name].allows(value) for name, value in used.items()):
            rows.setdefault(tuple(used.values()), used)
    return list(rows.values())


def _rows_for(rules: RuleSet, keep_promises: bool, budget: Budget) -> Iterator[Row]:
    tests = [rule.test for rule in rules.rules]
    own = (condition for test in tests if test for condition in conditions_of(test))
    # A definition cannot be set, so a row is searched for that brings it to each of these.
    aims = {c: _aims(c, rules) for c in own if any(isinstance(rules.columns[n], Definition) for n in columns_of(c))}
    model = Model(rules, keep_promises, budget, [aim for each in aims.values() for aim in each])
    is_score = any(isinstance(rule.result, Points) for rule in rules.rules)
    for at, test in enumerate([*tests, None]):
        row_in = partial(_row_in, model, 0 if is_score else at, [])
        yield row_in(model.list.regions[at])
        for condition, region in _where_each_counts(model, test, Region({})) if test else ():
            if condition in aims:
                yield from (row_in(region & model.region(aim)) for aim in aims[condition])
                continue
            bases = [row_in(region)]
            if isinstance(condition, Relation) and bases[0][condition.other] is None:
                bases.append(row_in(region & model.region(IsMissing(condition.other, negated=True))))
            yield from ({**base, **change} for base in bases for change in _trials(condition, base, model))


def _aims(condition: Condition, rules: RuleSet) -> list[Test]:
    name, column = condition.column, rules.columns[condition.column]
    ops = (Op.EQ, Op.LT, Op.GT) if column.type.is_ordered else (Op.EQ, Op.NE)
    if isinstance(condition, Relation):
        return [IsMissing(name), IsMissing(condition.other), *(replace(condition, op=op) for op in ops)]
    aims: list[Test] = [IsMissing(name), condition, Not(condition)]
    aims += [Compare(name, op, value) for value in condition.constants for op in ops]
    if isinstance(column, Definition) and isinstance(score := column.expression, Scorecard):
        totals = (
            round(value * score.scale)
            for value in condition.constants
            if isinstance(value, float) and abs(value) < 1e15
        )
        aims += [Compare(name, Op.EQ, (total + step) / score.scale) for total in totals for step in (-1, 1)]
    return aims


def _trials(condition: Condition, base: Row, model: Model) -> Iterator[Row]:
    """Changes to a row that bring a condition on inputs to its edges."""
    name, constants = condition.column, condition.constants
    if isinstance(condition, Relation):
        yield {condition.other: None}
        constants = tuple(value for value in [base[condition.other]] if value is not None)
    elif isinstance(condition, Pattern):
        text = condition.text
        # The last two would match if `%` or `_` were a wildcard.
        constants = (
            text,
            f"x{text}",
            f"{text}x",
            f"x{text}x",
            text[1:],
            text[:-1],
            *(text.replace(sign, "x") for sign in "%_"),
        )
    constants += model.rules.columns[name].order
    axis = model.space.axes[model.space.axis_of[name]]
    yield from ({name: value} for value in _trial_values(tuple(filter(lambda value: value != "", constants)), axis))


def _row_in(model: Model, rule: int, known: list[Point], region: Region) -> Row:
    """One that gets as far as the rule, if any does. The `known` points do, and are added to."""
    space = model.space
    point = next((point for point in known[-_MOST_TRIED:] if point in region), None)
    if point is None and (point := _reaching(model, rule, region)) is not None:
        known.append(point)
    if point is None and all(region.box.values()):
        point = corner if (corner := space.corner(region.box)) in region else _reaching(model, 0, region)
    row = space.row(point)
    # Few engines can hold what a `let` needs in order to overflow.
    if row is None or (space.is_tied and any(isinstance(v, float) and abs(v) > 1e300 for v in row.values())):
        return space.row(space.corner({})) or {}
    return row


def _reaching(model: Model, rule: int, region: Region) -> Point | None:
    # The rows of the whole theory look more ordinary, so it is used where it is quick.
    if has_many_definitions(model.space):
        return model.row_reaching(rule, region)
    with model.space.replaying():
        return most_present(model.space, region, partial(model.reaching, rule))


def _where_each_counts(model: Model, test: Test, region: Region) -> Iterator[tuple[Condition, Region]]:
    """Each condition, with the rows on which the test turns on it: its `and` siblings hold, and no `or` sibling."""
    if isinstance(test, Not):
        yield from _where_each_counts(model, test.part, region)
    elif isinstance(test, And | Or):
        neutral = [model.region(part if isinstance(test, And) else Not(part)) for part in test.parts]
        for at, rows in each_with_others(range(len(neutral)), region, neutral.__getitem__):
            yield from _where_each_counts(model, test.parts[at], rows)
    else:
        yield test, region


def _trial_values(constants: tuple[Value, ...], axis: Axis) -> Iterator[Outcome]:
    yield None
    yield from axis.examples[-2:]  # for text, one that no rule lists
    for value in constants:
        yield value
        if isinstance(value, bool):
            yield not value
        elif isinstance(value, str):
            yield from (value.swapcase(), value + " ", " " + value, " ")
        elif isinstance(value, date):
            days = (value.toordinal() - 1, value.toordinal() + 1)
            yield from (date.fromordinal(day) for day in days if 1 <= day <= date.max.toordinal())
        else:
            # Beside zero lie numbers too small for some engines to read.
            yield from ((math.nextafter(value, end) for end in (-math.inf, math.inf)) if value else (-1e-30, 1e-30))
            if axis.type is Type.INTEGER:
                yield from (math.ceil(value) - 1.0, math.floor(value) + 1.0)
