"""Tests as they are written: conditions on columns, joined by `and`, `or` and `not`."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import ClassVar, TypeAlias

from treec.rules.source import Place, Placed
from treec.rules.types import Value


class Op(StrEnum):
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    EQ = "is"
    NE = "is not"

    @cached_property
    def is_order(self) -> bool:
        return self not in (Op.EQ, Op.NE)

    @property
    def mirrored(self) -> Op:
        """With its two sides swapped."""
        return Op(self.translate(str.maketrans("<>", "><")))


class Affix(StrEnum):
    PREFIX = "starts with"
    SUFFIX = "ends with"
    SUBSTRING = "contains"

    @property
    def infinitive(self) -> str:
        return self.replace("starts", "start").replace("ends", "end").removesuffix("s")

    def is_in(self, text: str, part: str) -> bool:
        if self is Affix.SUBSTRING:
            return part in text
        return text.startswith(part) if self is Affix.PREFIX else text.endswith(part)


@dataclass(frozen=True, slots=True)
class Compare(Placed):
    """A column against a constant, as in `age >= 18`."""

    column: str
    op: Op
    value: Value
    # The constants that were written without quotes.
    words: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)

    @property
    def constants(self) -> tuple[Value, ...]:
        return (self.value,)


@dataclass(frozen=True, slots=True)
class Member(Placed):
    """`in (…)`, or `not in (…)`."""

    column: str
    constants: tuple[Value, ...]
    negated: bool = False
    words: tuple[str, ...] = field(default=(), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Between(Placed):
    """Both ends are included."""

    column: str
    low: Value
    high: Value

    @property
    def constants(self) -> tuple[Value, ...]:
        return (self.low, self.high)


@dataclass(frozen=True, slots=True)
class IsMissing(Placed):
    """`is missing`, or `is not missing`."""

    column: str
    negated: bool = False
    constants: ClassVar[tuple[Value, ...]] = ()


@dataclass(frozen=True, slots=True)
class Relation(Placed):
    """A comparison of two columns."""

    column: str
    op: Op
    other: str
    constants: ClassVar[tuple[Value, ...]] = ()


@dataclass(frozen=True, slots=True)
class Pattern(Placed):
    """`starts with`, `ends with` or `contains`."""

    column: str
    affix: Affix
    text: str
    constants: ClassVar[tuple[Value, ...]] = ()


@dataclass(frozen=True, slots=True)
class And:
    """Two or more parts, none of them an `And`: build it with `all_of`."""

    parts: tuple[Test, ...]


@dataclass(frozen=True, slots=True)
class Or:
    """Two or more parts, none of them an `Or`: build it with `any_of`."""

    parts: tuple[Test, ...]


@dataclass(frozen=True, slots=True)
class Not:
    """Where its part is unknown, as on a missing value, so is this."""

    part: Test


Condition: TypeAlias = Compare | Member | Between | IsMissing | Relation | Pattern
Test: TypeAlias = Condition | And | Or | Not
_JUNCTIONS = (And, Or)
_COMPOUNDS = frozenset({And, Or, Not})


def all_of(*tests: Test) -> Test:
    return _join(And, tests)


def any_of(*tests: Test) -> Test:
    return _join(Or, tests)


def always(column: str) -> Test:
    """The language has no `true`, but this holds for every row."""
    return any_of(IsMissing(column), IsMissing(column, negated=True))


def never(column: str, place: Place | None = None) -> Test:
    return all_of(IsMissing(column, place=place), IsMissing(column, negated=True, place=place))


def _join(kind: type[And | Or], tests: tuple[Test, ...]) -> Test:
    if kind in map(type, tests):
        tests = tuple(part for test in tests for part in (test.parts if isinstance(test, kind) else (test,)))
    return tests[0] if len(tests) == 1 else kind(tests)


def parts_of(test: Test | None) -> tuple[Test, ...]:
    """Those that `and` joins."""
    return test.parts if isinstance(test, And) else (test,) if test else ()


def conditions_of(test: Test) -> Iterator[Condition]:
    """The tests on single columns, in reading order."""
    if isinstance(test, And) and _COMPOUNDS.isdisjoint(map(type, test.parts)):  # as most rules are
        return iter(test.parts)  # type: ignore[arg-type]
    return _nested_conditions(test)


def _nested_conditions(test: Test) -> Iterator[Condition]:
    pending = [test]
    while pending:
        test = pending.pop()
        if isinstance(test, _JUNCTIONS):
            pending.extend(reversed(test.parts))
        elif isinstance(test, Not):
            pending.append(test.part)
        else:
            yield test


def columns_of(test: Test | None) -> Iterator[str]:
    for condition in conditions_of(test) if test else ():
        yield condition.column
        if isinstance(condition, Relation):
            yield condition.other


def mentions(test: Test | None, columns: Collection[str]) -> bool:
    return bool(columns) and any(name in columns for name in columns_of(test))


def size_of(test: Test) -> int:
    """How many conditions a reader has to read: `between` is two, any other test one."""
    return sum(1 + isinstance(condition, Between) for condition in conditions_of(test))
