"""What can be wrong with a file's definitions: their names, their order, their types."""

from collections.abc import Mapping
from dataclasses import replace

from treec.errors import suggest
from treec.limits import MAX_OPERATIONS
from treec.rules.ast import RuleSet
from treec.rules.conditions import columns_of
from treec.rules.definitions import answer_name, type_of_expression, unused_lets
from treec.rules.expressions import Arithmetic, Expression
from treec.rules.phrase import formula_phrase
from treec.rules.source import Place
from treec.rules.statements import Definition, Input, Monotone, Scorecard
from treec.rules.types import Type
from treec.syntax.mistakes import Mistake

# Below this, a sum of scaled points and its quotient by the scale are exact to the last digit in every target.
_MOST_SCALED_POINTS = 10**15


def with_typed_lets(rules: RuleSet) -> RuleSet:
    """Each `let` gets the type of its expression, once every name is known to be defined in time."""
    _check_names(rules)
    _check_order(rules)
    columns, definitions = dict(rules.columns), []
    for definition in rules.definitions:
        if isinstance(body := definition.expression, Scorecard):
            _check_points(definition, body)
        elif isinstance(body, Expression):
            definition = columns[definition.name] = typed_let(definition, columns)
        definitions.append(definition)
    for let in unused_lets(rules):
        raise Mistake(f"nothing uses `{let.name}`", let.place, "test it in a rule, or delete it")
    return replace(rules, definitions=tuple(definitions))


def typed_let(let: Definition, columns: Mapping[str, Input]) -> Definition:
    assert isinstance(let.expression, Expression)
    _check_expression(let.expression, let, columns)
    return replace(let, type=type_of_expression(let.expression, columns))


def check_monotone(claim: Monotone, rules: RuleSet) -> None:
    known = [*rules.columns, *filter(None, [answer_name(rules)])]
    for name in (name for name in (claim.column, claim.target) if name not in known):
        raise Mistake(f"`{name}` is neither an input nor a definition", claim.place, suggest(name, known))
    column = rules.columns.get(claim.column)
    if column is None or isinstance(column, Definition):
        raise Mistake(f"`{claim.column}` is computed, so it cannot vary on its own", claim.place, "name an input")
    if column.type is Type.TEXT and not column.order:
        raise Mistake(f"`{column.name}` is text, which has no order", claim.place, "declare it `text ordered (…)`")
    if claim.target == answer_name(rules):
        has_order = rules.outcome_type is not Type.TEXT or bool(rules.output and rules.output.outcomes)
    elif isinstance(target := rules.columns[claim.target], Definition):
        has_order = target.type is not Type.TEXT or bool(target.order)
    else:
        raise Mistake(f"`{claim.target}` is an input", claim.place, "name a `let`, a `score` or an `output`")
    if not has_order:
        hint = f"list them from the lowest up, as in `output {claim.target}: approve, review, decline`"
        raise Mistake(f"the outcomes of `{claim.target}` have no order", claim.place, hint)


def _check_names(rules: RuleSet) -> None:
    taken = dict.fromkeys((column.name for column in rules.inputs), "an input")
    for definition in rules.definitions:
        if not definition.name:
            raise Mistake("a name cannot be empty", definition.place)
        if definition.name in taken:
            raise Mistake(f"`{definition.name}` is already {taken[definition.name]}", definition.place, "rename one")
        taken[definition.name] = "defined"
    if rules.output and taken.get(rules.output.name) == "defined":
        raise Mistake(f"`{rules.output.name}` is already defined", rules.output.place, "rename one")


def _check_order(rules: RuleSet) -> None:
    uses = {definition.name: _uses(definition) for definition in rules.definitions}
    answer = [(name, rule.place) for rule in rules.rules for name in columns_of(rule.test)]
    is_input = rules.output and rules.output.name in {column.name for column in rules.inputs}
    if rules.output and not is_input and any(definition.rules for definition in rules.definitions):
        uses[rules.output.name] = answer
    pending = dict.fromkeys(uses)
    for user, used in uses.items():
        for name, place in used:
            if name in pending:
                if cycle := _path(name, user, uses):
                    message = f"`{user}` depends on itself" + f", through {', '.join(cycle[:-1])}" * (len(cycle) > 1)
                    raise Mistake(message, place, "a definition may use the inputs and the definitions above it")
                raise Mistake(f"`{name}` is used before it is defined", place, f"move its definition above `{user}`")
            if name not in rules.columns:
                hint = suggest(name, rules.columns) or "once one input is declared, all must be"
                raise Mistake(f"`{name}` is not a declared input", place, hint)
        del pending[user]
    for name, place in (*answer, *(use for used in uses.values() for use in used)):
        defined_at = rules.columns[name].place if name in uses and name in rules.columns else None
        if defined_at and place and defined_at > place:
            raise Mistake(f"`{name}` is used before it is defined", place, "move its definition above this line")


def _uses(definition: Definition) -> list[tuple[str, Place | None]]:
    if isinstance(definition.expression, Expression):
        return [(name, definition.place) for name in definition.uses]
    return [(name, rule.place) for rule in definition.rules for name in columns_of(rule.test)]


def _path(start: str, end: str, uses: Mapping[str, list[tuple[str, Place | None]]]) -> list[str] | None:
    paths = {start: [start]}
    for name in (queue := [start]):
        for used in {used for used, _ in uses.get(name, ())} - paths.keys():
            paths[used] = [*paths[name], used]
            queue.append(used)
    return paths.get(end)


def _check_points(score: Definition, card: Scorecard) -> None:
    if card.scale * (1 + abs(card.base) + sum(abs(rule.points) for rule in card.rules)) >= _MOST_SCALED_POINTS:
        raise Mistake(f"the points of `{score.name}` add up to over 15 digits", score.place, "round them")


def _check_expression(expression: Expression, let: Definition, columns: Mapping[str, Input]) -> None:
    levels = [[expression]]
    while level := [operand for e in levels[-1] if isinstance(e, Arithmetic) for operand in e.operands]:
        levels.append(level)
        if len(levels) > MAX_OPERATIONS:
            message = f"this is more than {MAX_OPERATIONS} operations deep"
            raise Mistake(message, let.place, "split it into several `let`s")
    for node in (node for level in reversed(levels) for node in level):
        if not (kind := type_of_expression(node, columns)).is_ordered:
            message = f"`{formula_phrase(node)}` is {kind}, and a `let` computes with numbers"
            raise Mistake(message, let.place, "declare it a number, or test it in a rule")
        if isinstance(node, Arithmetic):
            types = [type_of_expression(operand, columns) for operand in node.operands]
            takes_dates = node.operator in ("min", "max", "coalesce") or (node.operator == "-" and len(types) == 2)
            if Type.DATE in types and not (takes_dates and Type.NUMBER not in types):
                hint = "a date less a date is days; min, max and coalesce take dates, or numbers"
                raise Mistake(f"`{formula_phrase(node)}` does not fit the types of its parts", let.place, hint)
