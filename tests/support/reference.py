"""The rule language's meaning, as plainly as it can be put. Everything else is tested against this."""

import itertools
import math
import operator
from datetime import date, timedelta

from treec.rules.conditions import And, Between, IsMissing, Member, Not, Or, Pattern, Relation, conditions_of
from treec.rules.expressions import Column, Constant
from treec.rules.statements import DecisionList, Scorecard, names_in
from treec.rules.types import Type

OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPERATORS |= {"is": operator.eq, "is not": operator.ne}


AFFIXES = {"starts with": str.startswith, "ends with": str.endswith, "contains": str.__contains__}


def truth(test, row, columns=None):
    """True, False, or None for unknown."""
    kind = type(test)
    if kind is Not:
        inner = truth(test.part, row, columns)
        return None if inner is None else not inner
    if kind is And or kind is Or:
        decisive = kind is Or
        parts = [truth(part, row, columns) for part in test.parts]
        return decisive if decisive in parts else None if None in parts else not decisive
    value = row[test.column]
    if kind is IsMissing:
        return (value is None) != test.negated
    if value is None:
        return None
    if kind is Member:
        return (value in test.constants) != test.negated
    if kind is Pattern:
        return AFFIXES[test.affix](value, test.text)
    order = columns[test.column].order if columns else ()
    if kind is Between:
        return compared(value, ">=", test.low, order) and compared(value, "<=", test.high, order)
    other = row[test.other] if kind is Relation else test.value
    return None if other is None else compared(value, test.op, other, order)


def compared(left, op, right, order):
    if order and op not in ("is", "is not"):
        return left in order and right in order and OPERATORS[op](order.index(left), order.index(right))
    return OPERATORS[op](left, right)


def computed(expression, row):
    if isinstance(expression, Column):
        value = row[expression.name]
        return float(value) if isinstance(value, int) else value
    if isinstance(expression, Constant):
        return expression.value
    sign, values = expression.operator, [computed(operand, row) for operand in expression.operands]
    if sign == "coalesce":
        return next((value for value in values if value is not None), None)
    if None in values or (sign == "/" and values[1] == 0):
        return None
    if len(values) == 1:
        return abs(values[0]) if sign == "abs" else -values[0]
    if sign in ("min", "max"):
        return min(values) if sign == "min" else max(values)
    result = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[sign](*values)
    return float(result.days) if isinstance(result, timedelta) else result if result == result else None


def cleaned(rules, row):
    clean = {}
    for name, value in row.items():
        column = rules.columns.get(name)
        if column and column.trimmed and isinstance(value, str):
            value = value.strip(" ")
        clean[name] = None if value == "" or value != value or (column and value in column.sentinels) else value
    return clean


def holding(listed, rules, row):
    return [at for at, rule in enumerate(listed) if rule.test is None or truth(rule.test, row, rules.columns)]


def with_definitions(rules, row):
    """The cleaned row, and the value of each definition."""
    row = cleaned(rules, row)
    for definition in rules.definitions:
        body, held = definition.expression, [definition.rules[at] for at in holding(definition.rules, rules, row)]
        if isinstance(body, Scorecard):
            total = body.base + sum(rule.points for rule in held)
            row[definition.name] = int(total) if definition.type is Type.INTEGER else float(total)
        elif isinstance(body, DecisionList):
            row[definition.name] = held[0].result if held else None
        else:
            row[definition.name] = computed(body, row)
    return row


def deciding(rules, row):
    row = with_definitions(rules, row)
    for at, rule in enumerate(rules.rules):
        if rule.test is None or truth(rule.test, row, rules.columns):
            return at
    return None


def explain(rules, row):
    if rules.passed_on:
        return with_definitions(rules, row)[rules.passed_on.name], rules.passed_on.name
    at = deciding(rules, row)
    return (None, None) if at is None else (rules.rules[at].outcome, rules.labels[at])


def evaluate(rules, row):
    values = with_definitions(rules, row)
    answer = {rules.output.name: explain(rules, row)[0]} if rules.output else {}
    return {definition.name: values[definition.name] for definition in rules.definitions} | answer


def reasons(rules, row):
    """For rules that all say `because`."""
    at, row = deciding(rules, row), with_definitions(rules, row)
    if at is None:
        return []
    tested = set(names_in([rules.rules[at]]))
    for definition in reversed(rules.definitions):
        tested |= set(definition.uses) if definition.name in tested and not definition.rules else set()
    scores = [d for d in rules.definitions if d.name in tested and isinstance(d.expression, Scorecard)]
    held = [score.rules[at] for score in scores for at in holding(score.rules, rules, row)]
    adding = sorted((rule for rule in held if rule.points > 0), key=lambda rule: -rule.points)
    return list(dict.fromkeys(rule.because for rule in adding)) or list(filter(None, [rules.rules[at].because]))


def telling_values(column, *rule_sets):
    """Missing, a value that no rule lists, and those on, beside and between all constants."""
    tests = [each.test for rules in rule_sets for each in (*rules.all_rules, *rules.all_assertions) if each.test]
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
