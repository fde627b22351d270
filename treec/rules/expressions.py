"""Values that are computed for each row. Two expressions are equal only if they always have the same value."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field


class Expression:
    """Prints as a person would write it. What is printed never stands for the expression."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Column(Expression):
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Constant(Expression):
    value: float

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True, slots=True)
class Arithmetic(Expression):
    left: Expression
    sign: str
    right: Expression

    def __str__(self) -> str:
        sides = (f"({side})" if isinstance(side, Arithmetic) else str(side) for side in (self.left, self.right))
        return f" {self.sign} ".join(sides)


@dataclass(frozen=True, slots=True)
class Opaque(Expression):
    """SQL that treec does not look into."""

    sql: str
    # What else its value depends on, such as the engine. A volatile expression has a key that equals no other.
    key: Hashable = field(repr=False)

    def __str__(self) -> str:
        return self.sql
