"""Where SQL, to which NaN and empty text are values, answers otherwise than the rule language would."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from treec.checker.alignment import Alignment
from treec.checker.changes import Change
from treec.checker.derived import derivations
from treec.checker.differences import differences
from treec.checker.solver import Budget
from treec.rules.ast import Caveat, RuleSet
from treec.rules.blanks import with_blanks_missing
from treec.rules.lower import Formula, lower_rules
from treec.rules.types import Blank


def with_caveats(rules: RuleSet, budget: Budget) -> RuleSet:
    """Rules from SQL, with a caveat for each column in which a blank and NULL can get different answers."""
    assert rules.query is not None
    formulas, names = lower_rules(rules), [column.name for column in rules.inputs if column.blank]
    # treec's own SQL has none, and one search shows that.
    suspects = names if next(_changes(rules, formulas, names, budget), None) else []
    found = ((name, next(_changes(rules, formulas, [name], budget), None)) for name in suspects)
    caveats = tuple(Caveat(name, change.example or {}, change.old, change.new) for name, change in found if change)
    return replace(rules, query=replace(rules.query, caveats=caveats))


def _changes(rules: RuleSet, formulas: list[Formula], names: Collection[str], budget: Budget) -> Iterator[Change]:
    inputs = tuple(with_blanks_missing(column) if column.name in names else column for column in rules.inputs)
    as_treec = lower_rules(replace(rules, inputs=inputs))
    if as_treec == formulas:
        return iter(())
    columns = {name: replace(c, blank=Blank.TESTED) if name in names else c for name, c in rules.columns.items()}
    return differences(
        Alignment(columns, formulas, as_treec, derivations=derivations(rules)), rules.rules, rules.rules, False, budget
    )
