"""Columns that the learner sees otherwise than the table holds them: those of `--let`, and the ranks of `--order`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from treec.errors import TreecError
from treec.evaluate.evaluator import with_definitions
from treec.io.sheet import Sheet
from treec.rules.ast import RuleSet
from treec.rules.conditions import And, Between, Compare, Member, Op, Or, Test
from treec.rules.expressions import Arithmetic, Column, Expression
from treec.rules.spelling import spell
from treec.rules.statements import Definition
from treec.rules.types import Type, Value
from treec.syntax.definitions import typed_let
from treec.syntax.mistakes import Mistake
from treec.table.columns import Coded, Ordered, Table, as_number

_MOST_SHOWN = 5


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


def in_texts(test: Test, orders: Mapping[str, tuple[Value, ...]]) -> Test:
    """A test that was learned on ranks, as one on the ordered texts."""
    if isinstance(test, And | Or):
        return replace(test, parts=tuple(in_texts(part, orders) for part in test.parts))
    if not isinstance(test, Compare | Member | Between) or not (order := orders.get(test.column)):
        return test
    ranks = list(map(as_number, test.constants))
    if isinstance(test, Member):
        return replace(test, constants=tuple(order[int(rank)] for rank in ranks))
    if isinstance(test, Between):
        return replace(test, low=order[math.ceil(ranks[0])], high=order[math.floor(ranks[1])])
    if test.op in (Op.LT, Op.LE):
        return Compare(test.column, Op.LE, order[math.ceil(ranks[0]) - 1 if test.op is Op.LT else int(ranks[0])])
    if test.op in (Op.GT, Op.GE):
        return Compare(test.column, Op.GE, order[int(ranks[0]) + 1 if test.op is Op.GT else math.ceil(ranks[0])])
    return replace(test, value=order[int(ranks[0])])
