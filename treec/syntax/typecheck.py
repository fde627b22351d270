"""What the grammar cannot rule out: unknown columns, mixed types, repeated names, a misplaced `otherwise`."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import filterfalse, pairwise
from typing import Any

from treec.errors import suggest
from treec.limits import MAX_NESTING
from treec.rules.ast import RuleSet
from treec.rules.conditions import (
    And,
    Between,
    Compare,
    Condition,
    Not,
    Or,
    Pattern,
    Relation,
    Test,
    conditions_of,
)
from treec.rules.definitions import with_answer
from treec.rules.expressions import Expression
from treec.rules.source import Placed
from treec.rules.spelling import cell_text, quote, spell
from treec.rules.statements import Assertion, DecisionList, Definition, Input, Rule, Scorecard, labels_of
from treec.rules.types import Type, Value, type_of
from treec.syntax.definitions import check_monotone, with_typed_lets
from treec.syntax.mistakes import Mistake

_NESTED = (And, Or, Not)
_NOUNS = {
    Type.NUMBER: "a number",
    Type.INTEGER: "an integer",
    Type.TEXT: "text",
    Type.BOOLEAN: "a boolean",
    Type.DATE: "a date",
}


def typecheck(rules: RuleSet) -> RuleSet:
    """The rules, with numeric outcomes made all integers or all floats. Raises `TreecError` at the first mistake."""
    try:
        rules = with_typed_lets(rules) if rules.definitions and rules.query is None else rules
        for declared in rules.inputs:
            _check_declaration(declared, rules)
        definitions = tuple(_checked_definition(definition, rules) for definition in rules.definitions)
        checked = replace(rules, definitions=definitions) if definitions else rules
        checked = checked if checked.passed_on else _checked_list(checked)
        for claim in checked.monotone:
            check_monotone(claim, checked)
    except Mistake as mistake:
        raise mistake.within(rules.source) from None
    return checked


def _checked_definition(definition: Definition, rules: RuleSet) -> Definition:
    if isinstance(definition.expression, Scorecard) and definition.rules:
        _check_order_and_names(definition.rules)
        _check_tests(definition.rules, rules)
    if not isinstance(body := definition.expression, DecisionList):
        return definition
    inputs = tuple(column for column in rules.columns.values() if column is not definition)
    view = _checked_list(replace(with_answer(rules, (definition,)), inputs=inputs))
    outcomes = view.output.outcomes if view.output else ()
    return replace(
        definition, expression=replace(body, rules=view.rules, outcomes=outcomes, assertions=view.assertions)
    )


def _checked_list(rules: RuleSet) -> RuleSet:
    _check_order_and_names(rules.rules)
    _check_tests(_decisions(rules), rules)
    uses = _outcomes(rules)
    _check_outcomes(uses, rules)
    return _with_float_outcomes(rules) if {int, float} <= {type(outcome) for outcome, _ in uses} else rules


def _check_tests(statements: Iterable[Rule | Assertion], rules: RuleSet) -> None:
    for statement in statements:
        if statement.test is not None:
            _check_nesting(statement.test, statement)
            for condition in conditions_of(statement.test):
                _check_condition(condition, rules)


def _decisions(rules: RuleSet) -> list[Rule | Assertion]:
    return [*rules.rules, *rules.assertions]


def _outcomes(rules: RuleSet) -> list[tuple[Value, Placed]]:
    """Each constant that is declared, given or claimed as an outcome, with its statement."""
    declared = [(outcome, rules.output) for outcome in rules.output.outcomes] if rules.output else []
    constant = (s for s in _decisions(rules) if not (isinstance(s, Rule) and isinstance(s.result, Expression)))
    return [*declared, *((statement.outcome, statement) for statement in constant if statement.outcome is not None)]


def _check_order_and_names(rules: tuple[Rule, ...]) -> None:
    if not rules:
        raise Mistake("there are no rules here", None, "a rule reads `if age < 18 then decline`")
    for rule, following in pairwise(rules):
        if rule.test is None:
            raise Mistake("this rule comes after `otherwise`", following.place, "`otherwise` comes last, once")
    taken: dict[str, Rule] = {}
    for label, rule in zip(labels_of(rules), rules, strict=True):
        if rule.name == "":
            raise Mistake("a rule's name cannot be empty", rule.place)
        if rule.because == "":
            raise Mistake("a reason cannot be empty", rule.place)
        if label in taken:
            hint = "give each rule its own name; one without a name is known by its position, as R1, R2, …"
            raise Mistake(f"two rules are known as `{label}`", (rule if rule.name else taken[label]).place, hint)
        taken[label] = rule


def _check_declaration(declared: Input, rules: RuleSet) -> None:
    last = rules.columns[declared.name]
    if last is not declared:
        raise Mistake(f"`{declared.name}` is declared twice", last.place, "keep one of its declarations")
    for is_declared, kind, what in (
        (declared.trimmed, Type.TEXT, "is trimmed"),
        (declared.order, Type.TEXT, "is given an order"),
        (declared.decimal_mark, Type.NUMBER, "has a decimal mark"),
        (declared.date_order, Type.DATE, "has a day and a month"),
        (declared.zone, Type.DATE, "has a zone"),
    ):
        if is_declared and declared.type.compared_as is not kind:
            message = f"`{declared.name}` is {_NOUNS[declared.type]}, and only {_NOUNS[kind]} {what}"
            raise Mistake(message, declared.place)
    bounds: list[Any] = [bound for bound in (declared.low, declared.high) if bound is not None]
    if bounds and not declared.type.is_ordered:
        raise Mistake(f"`{declared.name}` is {_NOUNS[declared.type]}, which has no range", declared.place)
    if len(set(declared.order)) < len(declared.order):
        raise Mistake(f"the order of `{declared.name}` lists a text twice", declared.place)
    _check_constants([*bounds, *(declared.values or ()), *declared.sentinels, *declared.order], declared, declared)
    _reject_sentinels((*(declared.values or ()), *declared.order), declared, declared)
    nearest = [*bounds, *(float(math.ceil(bound)) for bound in bounds if isinstance(bound, float))]
    allows = replace(declared, sentinels=()).allows
    if (declared.values or len(bounds) == 2) and not any(map(allows, declared.values or nearest)):
        raise Mistake(f"this allows `{declared.name}` no value", declared.place, "a range has its lower end first")


def _check_nesting(test: Test, statement: Placed) -> None:
    level = [test]
    for _ in range(MAX_NESTING + 1):
        if not (level := [test for test in level if isinstance(test, _NESTED)]):
            return
        level = [part for test in level for part in ((test.part,) if isinstance(test, Not) else test.parts)]
    raise Mistake(f"this test is nested more than {MAX_NESTING} deep", statement.place, "split it into several rules")


def _check_condition(condition: Condition, rules: RuleSet) -> None:
    column = _column_named(condition.column, condition, rules)
    if isinstance(condition, Compare):
        is_order = condition.op.is_order
        for word in condition.words:
            if column.type is not Type.TEXT and (nearest := suggest(word, rules.columns.keys() - {column.name})):
                raise Mistake(f"there is no column `{word}`", condition.place, nearest)
    elif isinstance(condition, Relation):
        is_order, other = condition.op.is_order, _column_named(condition.other, condition, rules)
        if not (rules.inputs or rules.query or is_order or rules.has_type_by_use(condition.column)):
            hint = f"declare the inputs, as in `input {spell(column.name)}: text`"
            raise Mistake(f"nothing says what type `{column.name}` and `{condition.other}` have", condition.place, hint)
        _check_relation(condition, column, other)
    else:
        is_order = isinstance(condition, Between)
        if isinstance(condition, Pattern):
            _check_pattern(condition, column)
    _check_constants(condition.constants, column, condition)
    if is_order:
        _require_order(column, condition)
        return
    _reject_sentinels(condition.constants, column, condition)
    if isinstance(column, Definition) and isinstance(body := column.expression, DecisionList):
        given = [*body.outcomes, *(rule.outcome for rule in body.rules)]
        for value in (value for value in condition.constants if value not in given):
            nearest = suggest(cell_text(value), map(cell_text, given))
            raise Mistake(f"`{spell(value)}` is not an outcome of `{column.name}`", condition.place, nearest)


def _column_named(name: str, condition: Condition, rules: RuleSet) -> Input:
    if not name:
        raise Mistake("a column's name cannot be empty", condition.place)
    if (column := rules.columns.get(name)) is None:
        hint = suggest(name, rules.columns) or "once one input is declared, all must be"
        raise Mistake(f"`{name}` is not a declared input", condition.place, hint)
    return column


def _check_pattern(pattern: Pattern, column: Input) -> None:
    if column.type is not Type.TEXT:
        message = f"`{column.name}` is {_NOUNS[column.type]}, and `{pattern.affix}` is for text"
        raise Mistake(message, pattern.place, f"if it holds codes, declare `input {spell(column.name)}: text`")
    if not pattern.text:
        raise Mistake("a pattern cannot be empty", pattern.place, f"write `{spell(column.name)} is not missing`")


def _check_relation(relation: Relation, left: Input, right: Input) -> None:
    if left is right:
        raise Mistake(
            f"`{left.name}` is compared with itself", relation.place, f"for the text, write {quote(left.name)}"
        )
    if left.type.compared_as is not right.type.compared_as:
        message = f"`{left.name}` is {_NOUNS[left.type]}, but the column `{right.name}` is {_NOUNS[right.type]}"
        raise Mistake(
            message, relation.place, f"for the text, write {quote(right.name)}" if left.type is Type.TEXT else None
        )
    if relation.op.is_order and left.order != right.order:
        message = f"`{left.name}` and `{right.name}` do not have the same order"
        raise Mistake(message, relation.place, "declare both `text ordered (…)`, with one list")


def _reject_sentinels(values: Iterable[Value], column: Input, node: Placed) -> None:
    for value in filter(column.sentinels.__contains__, values):
        message = f"`{spell(value)}` is declared missing, so it is no value of `{column.name}`"
        raise Mistake(message, node.place, f"test for it with `{spell(column.name)} is missing`")


def _require_order(column: Input, condition: Condition) -> None:
    if not column.type.is_ordered and not column.order:
        hint = "test it with `is` or `in (…)`, or declare it `text ordered (…)`; numbers and dates take no quotes"
        if not column.place and isinstance(condition, Compare) and condition.words:
            word = condition.words[0]
            hint = f"if `{word}` is a column, declare the inputs or put it in backticks; or else {hint}"
        raise Mistake(f"`{column.name}` is {_NOUNS[column.type]}, which has no order", condition.place, hint)
    for value in filterfalse(column.order.__contains__, condition.constants) if column.order else ():
        hint = suggest(str(value), map(str, column.order)) or f"it lists {', '.join(map(spell, column.order))}"
        raise Mistake(f"`{spell(value)}` has no place in the order of `{column.name}`", condition.place, hint)


def _check_constants(values: Iterable[Value], column: Input, node: Placed) -> None:
    for value in values:
        if type_of(value) is not column.type.compared_as:
            known = "is" if column.place else "is first used as"
            message = f"`{column.name}` {known} {_NOUNS[column.type]}, but `{spell(value)}` is {_NOUNS[type_of(value)]}"
            hint = _how_to_write(value, column.type)
            if isinstance(node, Compare) and value in node.words:
                hint += f"; if `{value}` is a column, declare it or put it in backticks"
            raise Mistake(message, node.place, hint)
        if value == "" and not column.blank:
            raise Mistake("empty text is missing, not a value", node.place, f"write `{spell(column.name)} is missing`")
        if column.trimmed and isinstance(value, str) and value != value.strip(" "):
            message = f"`{column.name}` is trimmed, so it is never {quote(value)}"
            raise Mistake(message, node.place, "leave out the spaces around the text")


def _how_to_write(value: Value, wanted: Type) -> str:
    match wanted:
        case Type.TEXT:
            return f"to make it text, write {quote(spell(value))}"
        case Type.BOOLEAN:
            return "write `true` or `false`, without quotes"
        case Type.DATE:
            return "write a date as 2024-01-31, without quotes"
        case _:
            return "write a number without quotes"


def _check_outcomes(uses: list[tuple[Value, Placed]], rules: RuleSet) -> None:
    declared = rules.output.outcomes if rules.output else ()
    allowed = set(declared)
    for outcome, node in uses:
        first = uses[0][0]
        if type_of(outcome) is not type_of(first):
            message = f"the outcome `{spell(outcome)}` is {_NOUNS[type_of(outcome)]}, but `{spell(first)}` is not"
            raise Mistake(message, node.place, f"all outcomes have one type; {_how_to_write(outcome, type_of(first))}")
        if outcome == "" and rules.query is None:
            raise Mistake("empty text is missing, not an outcome", node.place, "write `missing`")
        if allowed and outcome not in allowed:
            hint = suggest(cell_text(outcome), map(cell_text, declared)) or "add it to the `output` line"
            raise Mistake(f"`{spell(outcome)}` is not a declared outcome", node.place, hint)


def _with_float_outcomes(rules: RuleSet) -> RuleSet:
    """Beside 1.5, the outcome 1 is 1.0, as it would be in SQL."""
    declared = rules.output.outcomes if rules.output else ()
    return replace(
        rules,
        rules=tuple(replace(r, result=float(r.result)) if isinstance(r.result, int) else r for r in rules.rules),
        assertions=tuple(
            replace(c, outcome=float(c.outcome)) if isinstance(c.outcome, int) else c for c in rules.assertions
        ),
        output=rules.output and replace(rules.output, outcomes=tuple(float(str(outcome)) for outcome in declared)),
    )
