"""Where SQL, to which NaN and empty text are values, answers otherwise than the rule language would."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from treec.checker.alignment import Alignment
from treec.checker.derived import derivations
from treec.checker.differences import differ, differences
from treec.checker.solver import Budget
from treec.rules.ast import Caveat, RuleSet
from treec.rules.blanks import with_blanks_missing
from treec.rules.lower import Formula, lower_rules
from treec.rules.types import Blank


def with_caveats(rules: RuleSet) -> RuleSet:
    """Rules from SQL, with a caveat for each column in which a blank and NULL can get different answers."""
    assert rules.query is not None
    return replace(rules, query=replace(rules.query, find_caveats=partial(_caveats, rules)))


def _caveats(rules: RuleSet) -> Iterator[Caveat]:
    formulas, names = lower_rules(rules), [column.name for column in rules.inputs if column.blank]
    budget = Budget()
    # treec's own SQL has none, and one search shows that.
    if names[1:] and not (
        (both := _aligned(rules, formulas, names)) and differ(both, rules.rules, rules.rules, budget)
    ):
        return
    for name in names:
        both = _aligned(rules, formulas, [name])
        if change := both and next(differences(both, rules.rules, rules.rules, False, budget), None):
            yield Caveat(name, change.example or {}, change.old, change.new)


def _aligned(rules: RuleSet, formulas: list[Formula], names: Collection[str]) -> Alignment | None:
    """The rules beside themselves with the blanks of some columns missing. None if that changes no test."""
    inputs = tuple(with_blanks_missing(column) if column.name in names else column for column in rules.inputs)
    as_treec = lower_rules(replace(rules, inputs=inputs))
    if as_treec == formulas:
        return None
    columns = {name: replace(c, blank=Blank.TESTED) if name in names else c for name, c in rules.columns.items()}
    return Alignment(columns, formulas, as_treec, derivations=derivations(rules))
