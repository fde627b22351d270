"""A definition in a target's notation, for a template to lay out."""

from typing import Literal, NamedTuple

from treec.emit.printer import Printer
from treec.rules.conditions import IsMissing
from treec.rules.definitions import type_of_expression
from treec.rules.expressions import Arithmetic, Column, Constant, Expression
from treec.rules.lower import ALWAYS, lower_rules
from treec.rules.reasons import contributions
from treec.rules.statements import DecisionList, Definition, Rule, labels_of
from treec.rules.types import Outcome, Type

_CHOICES = ("min", "max", "coalesce")


class PrintedRule(NamedTuple):
    """A rule of a definition. `otherwise` has no `test`."""

    test: list[str]
    label: str
    result: Outcome = None
    # In a score: its points, times the scale; and its place among all reasons, with its own, if it adds to the score.
    points: int = 0
    reason: tuple[int, str] | None = None


class Step(NamedTuple):
    definition: Definition
    kind: Literal["let", "score", "output"]
    expression: str = ""
    lines: tuple[PrintedRule, ...] = ()
    base: int = 0
    scale: int = 1


def step_for(definition: Definition, printer: Printer) -> Step:
    body, rules = definition.expression, printer.rules
    if isinstance(body, Expression):
        return Step(definition, "let", _without_nan(body, printer))
    tests = ([] if formula == ALWAYS else printer.terms(formula) for formula in lower_rules(rules, body.rules))
    lines = zip(body.rules, map(PrintedRule, tests, labels_of(body.rules)), strict=True)
    if isinstance(body, DecisionList):
        return Step(definition, "output", lines=tuple(line._replace(result=rule.outcome) for rule, line in lines))
    reasons = {id(each.rule): (rank, each.reason) for rank, each in enumerate(contributions(rules))}
    scored = (line._replace(points=int(rule.points * body.scale), reason=reasons.get(id(rule))) for rule, line in lines)
    return Step(definition, "score", lines=tuple(scored), base=int(body.base * body.scale), scale=body.scale)


def _without_nan(expression: Expression, printer: Printer) -> str:
    """Arithmetic on infinities gives NaN, which to some engines is a number."""
    text = _expression(expression, printer)
    if isinstance(expression, Constant) and isinstance(expression.value, float):
        return printer.notation.operators["double"].format(text)
    if not isinstance(expression, Arithmetic) or expression.operator in _CHOICES or _is_days(expression, printer):
        return text
    return text if printer.notation.is_plain else printer.notation.operators.get("number", "{0}").format(text)


def _is_days(expression: Arithmetic, printer: Printer) -> bool:
    return expression.operator == "-" and type_of_expression(expression.operands[0], printer.rules.columns) is Type.DATE


def _expression(expression: Expression, printer: Printer) -> str:
    notation = printer.notation
    if isinstance(expression, Constant):
        return notation.outcome(expression.value)
    if isinstance(expression, Column):
        return _column(expression.name, printer)
    assert isinstance(expression, Arithmetic)
    operator = "days" if _is_days(expression, printer) else expression.operator
    write = _without_nan if operator in _CHOICES else _expression
    operands = expression.bracketed(lambda operand: write(operand, printer))
    if write is _expression and all(isinstance(o, Constant) and operator != "days" for o in expression.operands):
        operands[0] = notation.operators["double"].format(operands[0])  # or an engine would compute with decimals
    divisor = expression.operands[-1]
    if operator not in notation.operators or (operator == "/" and isinstance(divisor, Constant) and divisor.value):
        return f" {operator} ".join(operands) if operands[1:] else f"-{operands[0]}"
    printer.used.add(form := notation.operators[operator])
    present = f" {notation.operators['and']} ".join(f"{operand} IS NOT NULL" for operand in operands)
    return form.format(*operands, v=", ".join(operands), t=present)


def _column(name: str, printer: Printer) -> str:
    """As a double or a date, and missing in the target's own way wherever the rules take it for missing."""
    column, forms, operators = printer.rules.columns[name], printer.forms[name], printer.notation.operators
    is_let = isinstance(column, Definition) and isinstance(column.expression, Expression)
    is_ready = column.type is Type.DATE or is_let
    value = printer.fill(forms.column if is_ready else operators["double"].format("{c}"), name)
    if not column.sentinels and not (forms.blank and forms.null):
        return value
    (present,) = lower_rules(printer.rules, [Rule(IsMissing(name, negated=True), None)])
    printer.used.add(operators["if"])
    return operators["if"].format(t=printer.test(present), v=value)
