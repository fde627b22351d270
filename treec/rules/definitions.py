"""Views of a file that has several definitions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from treec.errors import TreecError, suggest
from treec.rules.ast import RuleSet
from treec.rules.conditions import columns_of
from treec.rules.expressions import Arithmetic, Column, Constant, Expression
from treec.rules.statements import DecisionList, Definition, Input, Output, Rule, Scorecard, names_in
from treec.rules.types import Type, type_of


def answer_name(rules: RuleSet) -> str | None:
    return rules.passed_on.name if rules.passed_on else rules.output.name if rules.output else None


def answering(rules: RuleSet, name: str | None) -> RuleSet:
    """The file up to a definition, which becomes its answer."""
    if name is None or name == answer_name(rules):
        return rules
    names = [definition.name for definition in rules.definitions]
    if name not in names:
        known = list(dict.fromkeys(filter(None, [*names, answer_name(rules)])))
        hint = suggest(name, known) or (f"it defines {', '.join(known)}" if known else None)
        raise TreecError(f"nothing is defined as `{name}`", source=rules.source and rules.source.name, hint=hint)
    view = with_answer(rules, rules.definitions[: names.index(name) + 1])
    view = replace(view, monotone=tuple(claim for claim in rules.monotone if claim.target in (*view.columns, name)))
    needed = needs(view, [*_uses_of_answer(view), *(d.name for d in view.definitions if d.rules)])
    view = replace(view, definitions=tuple(d for d in view.definitions if d.name in needed))
    # Without declarations, a type is taken from use, and the use that gave it may be gone.
    is_retyped = any(column.type is not rules.columns[each].type for each, column in view.columns.items())
    inputs = tuple(column for column in rules.columns.values() if not isinstance(column, Definition))
    return replace(view, inputs=inputs) if is_retyped else view


def with_answer(rules: RuleSet, definitions: tuple[Definition, ...]) -> RuleSet:
    """With these definitions, the last of which is the answer."""
    *earlier, last = definitions
    if not isinstance(body := last.expression, DecisionList):
        passing_on = (Rule(None, Column(last.name), last.name),)
        return replace(rules, rules=passing_on, output=None, match_any=None, assertions=(), definitions=definitions)
    output = Output(last.name, body.outcomes, place=last.place, above=last.above, beside=last.beside)
    listed = replace(rules, rules=body.rules, output=output, match_any=body.match_any, assertions=body.assertions)
    return replace(listed, definitions=tuple(earlier))


def as_definition(output: Output, body: DecisionList) -> Definition:
    """An `output` for later definitions to test. Its texts are ordered as it lists them."""
    kind = RuleSet(body.rules, output=output).outcome_type
    order = output.outcomes if kind is Type.TEXT else ()
    statement = {"place": output.place, "above": output.above, "beside": output.beside}
    return Definition(output.name, kind, order=order, expression=body, **statement)  # type: ignore[arg-type]


def needs(rules: RuleSet, names: Iterable[str]) -> set[str]:
    """These columns, and all that they are computed from."""
    needed = set(names)
    for definition in reversed(rules.definitions):
        needed.update(definition.uses if definition.name in needed else ())
    return needed


def unused_lets(rules: RuleSet) -> list[Definition]:
    used = {*_uses_of_answer(rules), *(name for definition in rules.definitions for name in definition.uses)}
    return [d for d in rules.definitions if isinstance(d.expression, Expression) and d.name not in used]


def with_each_rule(rules: RuleSet, change: Callable[[Rule], Rule]) -> RuleSet:
    """With `change` applied to the rules of every definition, and to those of the answer."""
    definitions = tuple(
        replace(d, expression=replace(d.expression, rules=tuple(map(change, d.rules))))
        if isinstance(d.expression, Scorecard | DecisionList)
        else d
        for d in rules.definitions
    )
    answer = rules.rules if rules.passed_on else tuple(map(change, rules.rules))
    return replace(rules, rules=answer, definitions=definitions)


def type_of_expression(expression: Expression, columns: Mapping[str, Input]) -> Type:
    """A number or a date, if the expression is well typed."""
    if isinstance(expression, Column):
        return columns[expression.name].type.compared_as
    if isinstance(expression, Constant):
        return type_of(expression.value)
    assert isinstance(expression, Arithmetic)
    keeps_type = expression.operator in ("min", "max", "coalesce")
    return type_of_expression(expression.operands[0], columns) if keeps_type else Type.NUMBER


def _uses_of_answer(rules: RuleSet) -> list[str]:
    claimed = (name for claim in rules.all_assertions for name in columns_of(claim.test))
    return [*names_in(rules.rules), *claimed, *(claim.target for claim in rules.monotone)]
