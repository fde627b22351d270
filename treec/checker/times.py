"""What SQL compares with dates may hold times of day, and so lie between two days."""

from collections.abc import Collection
from dataclasses import fields, replace
from datetime import date
from typing import Any

from treec.checker.alignment import Mismatch
from treec.checker.diff import Comparison
from treec.checker.solver import Budget
from treec.rules.ast import RuleSet
from treec.rules.conditions import Test, columns_of
from treec.rules.statements import Input
from treec.rules.types import Type


def with_times_of_day(rules: RuleSet) -> RuleSet | None:
    """None if the SQL casts all such columns to dates."""
    if not rules.query or not (timed := dates_in(rules) - rules.query.converted):
        return None
    return _in_numbers(rules, timed)


def dates_in(rules: RuleSet) -> set[str]:
    return {column.name for column in rules.columns.values() if column.type is Type.DATE}


def time_mismatch(
    old: RuleSet, new: RuleSet, known: Collection[str], keep_promises: bool, budget: Budget
) -> Mismatch | None:
    """Of two pieces of SQL that agree on whole days, if they differ in between. The `known` columns hold no times."""
    if not (old.query and new.query):
        return None
    timed = (dates_in(old) | dates_in(new)).difference(old.query.converted, new.query.converted, known)
    if not timed:
        return None
    change = next(Comparison(_in_numbers(old, timed), _in_numbers(new, timed), keep_promises, budget).changes(), None)
    if change is None:
        return None
    name = min(timed.intersection(columns_of(change.test) if change.test else ()) or timed)
    message = f"the two differ if `{name}` holds times of day, and agree if it holds only dates"
    return Mismatch("time", f"{message}; show that it does by a cast, a declaration in --inputs, or --data", name)


def _in_numbers(rules: RuleSet, timed: Collection[str]) -> RuleSet:
    """With days for dates, which are whole unless the column is `timed`."""
    assert rules.query

    def in_days(column: Any) -> Any:
        kind = Type.NUMBER if column.name in timed else Type.INTEGER
        return replace(_in_days(column), type=kind, zone=None, date_order=None) if column.type is Type.DATE else column

    listed, labels = (
        tuple(replace(rule, test=_in_days(rule.test)) for rule in each) for each in (rules.rules, rules.query.labels)
    )
    inputs, definitions = tuple(map(in_days, rules.inputs)), tuple(map(in_days, rules.definitions))
    query = replace(rules.query, labels=labels)
    return replace(rules, rules=listed, inputs=inputs, definitions=definitions, query=query)


def _in_days(part: Any) -> Any:
    """A test or a column, or any part of one, with a number in place of each date."""
    if isinstance(part, Test | Input):
        return replace(part, **{each.name: _in_days(getattr(part, each.name)) for each in fields(part) if each.compare})
    if isinstance(part, tuple):
        return tuple(map(_in_days, part))
    return float(part.toordinal()) if isinstance(part, date) else part
