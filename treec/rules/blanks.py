"""Blanks: NaN and empty text, which are missing to the rule language and values to SQL."""

from collections.abc import Collection
from dataclasses import replace

from treec.rules.ast import RuleSet
from treec.rules.conditions import Condition, conditions_of
from treec.rules.describe import describe
from treec.rules.lower import In, lower, rewritten
from treec.rules.statements import Input, Rule
from treec.rules.types import Blank, Type, Value
from treec.rules.values import Choices, ValueSet


class NotANumber(float):
    """NaN as most engines order it: equal to itself, and above every number."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NotANumber)

    def __ne__(self, other: object) -> bool:
        return not isinstance(other, NotANumber)

    def __lt__(self, other: object) -> bool:
        return False

    def __ge__(self, other: object) -> bool:
        return True

    __le__, __gt__ = __eq__, __ne__

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "NaN"


NAN = NotANumber("nan")
BLANKS: dict[Type, Value] = {Type.NUMBER: NAN, Type.TEXT: ""}


def names_a_blank(condition: Condition) -> bool:
    return any(value in BLANKS.values() for value in condition.constants)


def with_blanks_missing(column: Input) -> Input:
    """For lowering over values as SQL sees them: to the rule language, a blank is one more sentinel."""
    blank = BLANKS.get(column.type.compared_as)
    return column if blank is None else replace(column, sentinels=(*column.sentinels, blank))


def without_blanks(rules: RuleSet, names: Collection[str]) -> RuleSet:
    """Rules in which these columns' blanks are missing, so that each goes wherever NULL went."""

    def unnamed(test: In) -> ValueSet:
        values = test.values
        if test.column not in names:
            return values
        if isinstance(values, Choices):
            return replace(values, listed=values.listed - {""})
        return replace(values, cuts=tuple(cut for cut in values.cuts if cut.value != NAN))

    def converted(rule: Rule) -> Rule:
        if rule.test is None or not any(c.column in names and names_a_blank(c) for c in conditions_of(rule.test)):
            return rule
        return replace(rule, test=describe(rewritten(lower(rule.test, rules.columns), unnamed)))

    inputs = (replace(column, blank=Blank.MISSING) if column.name in names else column for column in rules.inputs)
    return replace(rules, rules=tuple(map(converted, rules.rules)), inputs=tuple(inputs))
