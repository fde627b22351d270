"""The gate between rules that can be checked and rules that can be run. Only SQL can say more than can be run."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from treec.rules.ast import RuleSet
from treec.rules.blanks import NAN, names_a_blank, without_blanks
from treec.rules.expressions import Expression, Opaque
from treec.rules.source import Place, located
from treec.rules.statements import names_in
from treec.rules.types import Blank, Type

_COMPUTED = "the rule language has nothing that is sure to mean the same; compute this outside the CASE"
_EMPTY = "to the rule language '' is missing, as NULL is; only SQL can keep the two apart, with -o FILE.sql"
_NAN = "to the rule language NaN is missing, as NULL is; give the two the same answer"


def runnable(rules: RuleSet, verb: str, in_sql: bool = False, filled: Collection[str] = ()) -> RuleSet:
    """The rules as the rule language means them, or an error at the first thing that it cannot hold.

    Rules that will be written `in_sql` keep SQL's meaning for each column in which that is another. It does not
    matter for the `filled` columns, which hold no blank in the rows at hand.
    """
    if rules.query is None:
        return rules
    for what, place, hint in _obstacles(rules, in_sql, filled):
        raise located(f"treec cannot {verb} {what}", rules.source, place, hint)
    # Plain SQL has no way to say where a cast puts NaN.
    named = {condition.column for condition in rules.conditions if NAN in condition.constants}
    kept = {caveat.column for caveat in rules.query.caveats} - named if in_sql else set()
    used = tuple(definition for definition in rules.definitions if definition.name in names_in(rules.rules))
    converted = without_blanks(replace(rules, definitions=used), rules.columns.keys() - kept)
    return converted if in_sql else replace(converted, query=None)


def is_runnable(rules: RuleSet) -> bool:
    return rules.query is None or next(_obstacles(rules, False, ()), None) is None


def _obstacles(rules: RuleSet, in_sql: bool, filled: Collection[str]) -> Iterator[tuple[str, Place | None, str]]:
    for definition in rules.definitions:
        if isinstance(definition.expression, Opaque) and definition.name in names_in(rules.rules):
            yield f"`{definition.expression}`", definition.place, _COMPUTED
    for rule in rules.rules:
        if isinstance(rule.result, Expression):
            yield f"`{rule.result}`", rule.place, _COMPUTED
        elif rule.result == "" and not in_sql:
            yield "the result ''", rule.place, _EMPTY
    for caveat in rules.query.caveats if rules.query else ():
        column = rules.columns[caveat.column]
        is_text = column.type is Type.TEXT
        if column.blank is Blank.TESTED and not (is_text and (in_sql or column.name in filled)):
            place = next((c.place for c in rules.conditions if c.column == column.name and names_a_blank(c)), None)
            blank = "''" if is_text else "NaN"
            yield f"SQL that tells {blank} from NULL in `{column.name}`", place, _EMPTY if is_text else _NAN
