"""Columns that the learner sees otherwise than the table holds them: those of `--let`, and the ranks of `--order`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from treec.errors import TreecError
from treec.evaluate.evaluator import with_definitions
from treec.io.sheet import Sheet
from treec.rules.ast import RuleSet
from treec.rules.conditions import Between, Compare, IsMissing, Op, Test, all_of, any_of
from treec.rules.describe import describe, listing
from treec.rules.expressions import Arithmetic, Column, Expression
from treec.rules.lower import All, Formula, In, join, memberships
from treec.rules.spelling import spell
from treec.rules.statements import Definition
from treec.rules.types import Type, Value
from treec.rules.values import Choices
from treec.syntax.definitions import typed_let
from treec.syntax.mistakes import Mistake
from treec.table.columns import Coded, Ordered, Table

_MOST_SHOWN = 5
# Beyond this many texts for each range of the order, the ranges are easier to read than a list.
_LISTED_PER_RUN = 3


def read_lets(texts: Sequence[str], sheet: Sheet, kept: RuleSet, may_repeat: bool) -> tuple[Definition, ...]:
    """The definitions, not yet typed, with each column spelled as the kept rules or else the sheet has it.

    If they `may_repeat` those of the kept rules, such ones are left out.
    """
    lets: dict[str, Definition] = {}
    spelling = {sheet.own_name(name): name for name in kept.used_columns}

    def respelled(node: Expression) -> Expression:
        if isinstance(node, Arithmetic):
            return replace(node, operands=tuple(map(respelled, node.operands)))
        if not isinstance(node, Column) or node.name in lets or node.name in kept.columns:
            return node
        return Column(spelling.get(own := sheet.own_name(node.name), own))

    for text in texts:
        from treec.syntax.language.reader import read_let  # most builds need no parser

        let = read_let(text, "--let")
        assert isinstance(let.expression, Expression)
        let, own = replace(let, expression=respelled(let.expression)), kept.columns.get(let.name)
        if may_repeat and isinstance(own, Definition) and own.expression == let.expression:
            continue
        if let.name in (*sheet.names, *kept.columns, *lets):
            raise TreecError(f"--let defines `{let.name}`, which is a column already", hint="choose another name")
        lets[let.name] = let
    return tuple(lets.values())


def typed(lets: Sequence[Definition], table: Table, kept: RuleSet) -> tuple[Definition, ...]:
    columns = {name: column.declaration for name, column in table.columns.items()} | kept.columns
    for let in lets:
        try:
            columns[let.name] = typed_let(let, columns)
        except Mistake as mistake:
            raise TreecError(
                f"in --let {let.name}, {mistake.message}", hint="--type says how a column is read"
            ) from None
    return tuple(column for let in lets if isinstance(column := columns[let.name], Definition))


def with_lets(table: Table, lets: tuple[Definition, ...], kept: RuleSet) -> Table:
    if not lets:
        return table
    inputs = tuple(column.declaration for column in table.columns.values())
    return with_definitions(RuleSet((), inputs, definitions=lets), with_definitions(kept, table))


def order_of(column: Coded | Ordered, given: tuple[Value, ...]) -> tuple[Value, ...]:
    """The given order, which must have every text; or else the natural one, in which `B9` comes before `B10`."""
    if not isinstance(column, Coded) or column.type is not Type.TEXT:
        hint = f"leave it out, or give --type {column.name}=text"
        raise TreecError(f"--order is for text, and `{column.name}` is a {column.type}", hint=hint)
    if not given and not column.levels:
        raise TreecError(f"--order names `{column.name}`, which is empty")
    if not given:
        return tuple(sorted(column.levels, key=_natural))
    order = tuple(str(text) if text in column.levels else str(text).strip() for text in given)
    if "" in order or len(set(order)) < len(order):
        raise TreecError(f"--order for `{column.name}` has a value that is empty or repeated")
    if unlisted := [level for level in column.levels if level not in order]:
        shown = ", ".join(map(spell, unlisted[:_MOST_SHOWN])) + ", …" * (len(unlisted) > _MOST_SHOWN)
        hint = "list every value, from the lowest up; --missing names one that has no place"
        raise TreecError(f"`{column.name}` also holds {shown}, which its order does not list", hint=hint)
    return order


def _natural(text: Value) -> list[tuple[float, str]]:
    """Numbers within a text count by their value; a minus sign counts only at the start of a word."""
    parts = re.split(r"((?:(?<![\w.])-)?[0-9]+(?:\.[0-9]+)?)", str(text))
    return [(float(part), "") if at % 2 else (math.inf, part.casefold()) for at, part in enumerate(parts)]


def with_ranks(table: Table, orders: Mapping[str, tuple[Value, ...]]) -> Table:
    """With each ordered text as its place in the order."""
    columns = dict(table.columns)
    for name, order in orders.items():
        if isinstance(column := columns.get(name), Coded):
            rank_of = {text: rank for rank, text in enumerate(order)}
            ranks = np.array([np.nan, *(rank_of.get(level, np.nan) for level in column.levels)])
            columns[name] = Ordered(name, Type.NUMBER, ranks[column.values])
    return replace(table, columns=columns)


def in_texts(formula: Formula, orders: Mapping[str, tuple[Value, ...]]) -> Test:
    """A formula that was learned on ranks, as the plainest test on the ordered texts."""
    if not any(test.column in orders for test in memberships(formula)):
        return describe(formula)
    formula = formula if isinstance(formula, In) else join(type(formula), formula.parts)
    if not isinstance(formula, In):
        return (all_of if isinstance(formula, All) else any_of)(*(in_texts(part, orders) for part in formula.parts))
    name, values, order = formula.name, formula.values, orders[formula.name]
    passes = {text: float(rank) in values for rank, text in enumerate(order)}
    inside, outside = [text for text in order if passes[text]], [text for text in order if not passes[text]]
    if not (inside and outside):
        return describe(In(name, Choices(frozenset(), bool(inside), values.missing)))
    runs = [list(texts) for is_inside, texts in groupby(order, passes.get) if is_inside]
    listed = min(inside, outside, key=len)
    if len(runs) > 1 and len(listed) <= _LISTED_PER_RUN * len(runs):
        tests = [listing(name, listed, negated=listed is outside)]
    else:
        tests = [_within(name, run, order) for run in runs]
    return any_of(*tests, *[IsMissing(name)] * values.missing)


def _within(name: str, run: list[Value], order: tuple[Value, ...]) -> Test:
    """The test for some texts that follow each other in the order."""
    if len(run) == 1:
        return Compare(name, Op.EQ, run[0])
    if run[0] == order[0]:
        return Compare(name, Op.LE, run[-1])
    return Compare(name, Op.GE, run[0]) if run[-1] == order[-1] else Between(name, run[0], run[-1])
