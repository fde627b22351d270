"""What a missing value in each input does to the definitions and the rules, for the report."""

from collections.abc import Collection
from dataclasses import dataclass, field

from treec.emit.render import Decision, Program
from treec.rules.expressions import Arithmetic, Column, Expression
from treec.rules.lower import All, Formula, In, columns_behind, memberships


@dataclass
class MissingRoute:
    # The `let`s that are then missing too, and the other definitions that are computed from it.
    also_missing: list[str] = field(default_factory=list)
    reaches: list[str] = field(default_factory=list)
    # The rules that test it, or one of those `let`s. In these it passes a test.
    passes: list[str] = field(default_factory=list)
    # It fails its tests, but other columns may make the rule hold.
    leaves_open: list[str] = field(default_factory=list)
    # These cannot hold, and are of an output, or of a score.
    rules_out: list[str] = field(default_factory=list)
    adds_nothing: list[str] = field(default_factory=list)


def missing_routes(program: Program) -> dict[str, MissingRoute]:
    rules = program.rules
    uses = {definition.name: set(definition.uses) for definition in rules.definitions}
    routes = {name: _through_definitions(name, program, uses) for name in rules.used_columns}
    # By column: the inputs that it is missing with.
    behind: dict[str, list[str]] = {}
    for name, route in routes.items():
        for column in (name, *route.also_missing):
            behind.setdefault(column, []).append(name)
    lists = [(each.name, each.kind, each.decisions) for each in program.definitions if each.decisions]
    answer = rules.output.name if lists and rules.output else None
    for owner, kind, decisions in (*lists, (answer, "output", program.decisions)):
        for decision in decisions:
            label = f"{decision.label} ({owner})" if owner else decision.label
            tested = (column for test in memberships(decision.formula) for column in columns_behind(test.column))
            for name in dict.fromkeys(name for column in tested for name in behind.get(column, ())):
                _fate(decision, kind, name, routes[name]).append(label)
    return routes


def _through_definitions(name: str, program: Program, uses: dict[str, set[str]]) -> MissingRoute:
    route = MissingRoute()
    for definition in program.rules.definitions:
        body, missing = definition.expression, [name, *route.also_missing]
        # What SQL's own functions make of NULL is not known.
        if program.rules.query is None and isinstance(body, Expression) and _is_missing(body, missing):
            route.also_missing.append(definition.name)
        elif not {*missing, *route.reaches}.isdisjoint(uses[definition.name]):
            route.reaches.append(definition.name)
    return route


def _is_missing(expression: Expression, missing: Collection[str]) -> bool:
    if isinstance(expression, Arithmetic):
        operands = (_is_missing(operand, missing) for operand in expression.operands)
        return all(operands) if expression.operator == "coalesce" else any(operands)
    return isinstance(expression, Column) and expression.name in missing


def _fate(decision: Decision, kind: str, name: str, route: MissingRoute) -> list[str]:
    missing = {name, *route.also_missing}
    if not _may_hold_without(decision.formula, missing):
        return route.adds_nothing if kind == "score" else route.rules_out
    passes = any(test.values.missing for test in memberships(decision.formula) if test.column in missing)
    return route.passes if passes else route.leaves_open


def _may_hold_without(formula: Formula, missing: set[str]) -> bool:
    if isinstance(formula, In):
        return missing.isdisjoint(columns_behind(formula.column)) or formula.values.missing
    return (all if isinstance(formula, All) else any)(_may_hold_without(part, missing) for part in formula.parts)
