"""The rule language's meaning, as plainly as it can be put. Everything else is tested against this."""

import itertools
import math
import operator
from datetime import date, timedelta

from treec.rules.ast import And, Between, Compare, IsMissing, Member, Not, Or, Type, conditions_of

OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPERATORS |= {"is": operator.eq, "is not": operator.ne}


def truth(test, row):
    """True, False, or None for unknown."""
    if isinstance(test, Not):
        inner = truth(test.part, row)
        return None if inner is None else not inner
    if isinstance(test, And | Or):
        decisive = isinstance(test, Or)
        parts = [truth(part, row) for part in test.parts]
        return decisive if decisive in parts else None if None in parts else not decisive
    value = row[test.column]
    if isinstance(test, IsMissing):
        return (value is None) != test.negated
    if value is None:
        return None
    if isinstance(test, Compare):
        return OPERATORS[test.op](value, test.value)
    if isinstance(test, Member):
        return (value in test.constants) != test.negated
    assert isinstance(test, Between)
    return test.low <= value <= test.high


def cleaned(rules, row):
    def clean(name, value):
        if isinstance(value, str) and name in rules.columns and rules.columns[name].trimmed:
            value = value.strip(" ")
        is_sentinel = name in rules.columns and value in rules.columns[name].sentinels
        return None if value == "" or value != value or is_sentinel else value

    return {name: clean(name, value) for name, value in row.items()}


def deciding(rules, row):
    row = cleaned(rules, row)
    return next((at for at, rule in enumerate(rules.rules) if rule.test is None or truth(rule.test, row)), None)


def explain(rules, row):
    at = deciding(rules, row)
    return (None, None) if at is None else (rules.rules[at].outcome, rules.labels[at])


def telling_values(column, *rule_sets):
    """Missing, a value that no rule lists, and those on, beside and between all constants."""
    tests = [each.test for rules in rule_sets for each in (*rules.rules, *rules.assertions) if each.test]
    constants = {v for test in tests for c in conditions_of(test) if c.column == column.name for v in c.constants}
    constants |= {
        value for value in (column.low, column.high, *(column.values or ()), *column.sentinels) if value is not None
    }
    if column.type is Type.BOOLEAN:
        return [None, False, True]
    if column.type is Type.TEXT:
        return [None, "never seen", *sorted(constants)]
    if column.type is Type.DATE:
        return [
            None,
            *sorted({day + timedelta(step) for day in constants or [date(2024, 1, 1)] for step in (-1, 0, 1)}),
        ]
    beside = (
        lambda v: v,
        lambda v: math.floor(v) + 1.0,
        lambda v: math.ceil(v) - 1.0,
        lambda v: v + 0.25,
        lambda v: v - 0.25,
    )
    return [None, *sorted({near(value) for value in constants or [0.0] for near in beside})]


def keeps_promises(column, value):
    if value is None or value in column.sentinels:
        return not column.required
    if column.type is Type.INTEGER and value != int(value):
        return False
    if column.values is not None and value not in column.values:
        return False
    return not ((column.low is not None and value < column.low) or (column.high is not None and value > column.high))


def every_row(*rule_sets, promises=False):
    """One row from each class of rows that the rules could tell apart."""
    columns = {name: column for rules in rule_sets for name, column in rules.columns.items()}
    choices = [
        [value for value in telling_values(column, *rule_sets) if not promises or keeps_promises(column, value)]
        for column in columns.values()
    ]
    return [dict(zip(columns, values, strict=True)) for values in itertools.product(*choices)]
