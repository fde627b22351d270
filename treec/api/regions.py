"""The real rows in each region in which two files differ."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from treec.checker.alignment import align
from treec.checker.changes import Change
from treec.evaluate.dataset import Dataset
from treec.evaluate.measure import prepared
from treec.evaluate.tally import Tally, strata_by_rule, tally
from treec.evaluate.target import TargetColumn
from treec.rules.ast import RuleSet
from treec.rules.blanks import names_a_blank
from treec.rules.conditions import And, Not, Or, Relation, Test, columns_of, conditions_of
from treec.rules.definitions import needs
from treec.rules.expressions import Arithmetic, Column, Expression
from treec.rules.statements import DecisionList, Definition, Input, Rule, Scorecard, names_in


def rows_in_regions(
    old: RuleSet, new: RuleSet, changes: Sequence[Change], dataset: Dataset, target: TargetColumn | None
) -> list[Tally | None]:
    """None for a region that no one file could test, as when the two read its columns in different ways."""
    both = _together([prepared(rules, dataset) for rules in (old, new)], align(old, new).names)
    counted = {at: Rule(change.test, None) for at, change in enumerate(changes) if _is_testable(change.test, both)}
    needed = needs(both, names_in(counted.values()))
    regions = replace(
        both, rules=tuple(counted.values()), definitions=tuple(d for d in both.definitions if d.name in needed)
    )
    target = target and target._replace(is_answer=False)
    strata = dict(zip(counted, strata_by_rule(regions, dataset, target), strict=True))
    return [tally(strata[at], target) if at in strata else None for at in range(len(changes))]


def _is_testable(test: Test | None, both: RuleSet) -> bool:
    return test is None or (
        both.columns.keys() >= {*columns_of(test)} and not any(map(names_a_blank, conditions_of(test)))
    )


def _together(sides: Sequence[RuleSet], names: Sequence[Mapping[str, str]]) -> RuleSet:
    """The inputs that the two read alike, and the definitions that rest on those, by the names that regions use."""
    old, new = ({name: c for name, c in rules.columns.items() if name in rules.used_columns} for rules in sides)
    shared = {name: _shared(old.get(name, column), column, sides) for name, column in (old | new).items()}
    inputs = {name: column for name, column in shared.items() if column}
    definitions: dict[str, Definition] = {}
    for rules, renaming in zip(sides, names, strict=True):
        known = {
            name
            for name, own in rules.used_columns.items()
            if name in inputs and (own.sentinels, own.order) == (inputs[name].sentinels, inputs[name].order)
        }
        for definition in (each for each in rules.definitions if known.issuperset(each.uses)):
            known.add(definition.name)
            definitions.setdefault(renaming[definition.name], _renamed(definition, renaming))
    return RuleSet((), tuple(inputs.values()), definitions=tuple(definitions.values()))


def _shared(old: Input, new: Input, sides: Sequence[RuleSet]) -> Input | None:
    """To a region, a value is missing only if it is so to both files."""
    if old.trimmed != new.trimmed or old.spelling != new.spelling:
        return None
    column = old if new.name in sides[1].untyped else new
    return replace(column, sentinels=tuple(value for value in old.sentinels if value in new.sentinels))


def _renamed(node: Any, names: Mapping[str, str]) -> Any:
    """A definition, or any part of one."""

    def each(parts: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(_renamed(part, names) for part in parts)

    match node:
        case Definition():
            return replace(node, name=names[node.name], expression=_renamed(node.expression, names))
        case Scorecard() | DecisionList():
            return replace(node, rules=each(node.rules))
        case Rule():
            return replace(node, test=node.test and _renamed(node.test, names))
        case And() | Or():
            return replace(node, parts=each(node.parts))
        case Not():
            return Not(_renamed(node.part, names))
        case Arithmetic():
            return replace(node, operands=each(node.operands))
        case Column():
            return Column(names[node.name])
        case Expression():
            return node
        case Relation():
            return replace(node, column=names[node.column], other=names[node.other])
    return replace(node, column=names[node.column])
