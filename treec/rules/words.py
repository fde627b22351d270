"""A test in plain words, for a reader who does not program."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from treec.rules.ast import RuleSet
from treec.rules.conditions import And, Between, Compare, IsMissing, Member, Not, Op, Or, Pattern, Relation, Test
from treec.rules.sharing import once_per_object
from treec.rules.spelling import spell
from treec.rules.types import Type, Value, type_of

_OF_AMOUNTS = {Op.LT: "is less than", Op.LE: "is at most", Op.GT: "is more than", Op.GE: "is at least"}
_ORDERS = {
    Type.DATE: {Op.LT: "is before", Op.LE: "is on or before", Op.GT: "is after", Op.GE: "is on or after"},
    Type.TEXT: {Op.LT: "comes before", Op.LE: "is up to", Op.GT: "comes after", Op.GE: "is at least"},
}


def _verb(op: Op, kind: Type) -> str:
    return _ORDERS.get(kind, _OF_AMOUNTS).get(op, op)


def _as_written(value: Value) -> str:
    return value if isinstance(value, str) else spell(value)


@dataclass(frozen=True)
class Wording:
    """The functions mark up a column's name, a constant, and `and` or `or`."""

    rules: RuleSet
    column: Callable[[str], str] = str
    value: Callable[[Value], str] = _as_written
    joint: Callable[[str], str] = str

    @cached_property
    def _part(self) -> Callable[[Test], str]:
        return once_per_object(lambda part: f"({self(part)})" if isinstance(part, And | Or) else self(part))

    def __call__(self, test: Test) -> str:
        if isinstance(test, And | Or):
            parts = map(self._part, test.parts)
            return f" {self.joint('and' if isinstance(test, And) else 'or')} ".join(parts)
        if isinstance(test, Not):
            return f"it is known to be false that ({self(test.part)})"
        match test:
            case Compare(_, op, value):
                rest = f"{_verb(op, type_of(value))} {self.value(value)}"
            case Relation(_, op, other):
                known = self.rules.columns.get(other)  # a diff also compares the two files' answers
                rest = f"{_verb(op, known.type if known else Type.NUMBER)} {self.column(other)}"
            case Pattern(_, affix, text):
                rest = f"{affix} {self.value(text)}"
            case Member(_, values, negated):
                rest = f"is {'none' if negated else 'one'} of {', '.join(map(self.value, values))}"
            case Between(_, low, high):
                rest = f"is from {self.value(low)} to {self.value(high)}"
            case IsMissing(_, negated):
                rest = f"is {'not ' * negated}missing"
        return f"{self.column(test.column)} {rest}"
