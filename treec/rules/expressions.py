"""Values that are computed for each row. Two expressions are equal only if they always have the same value."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal


class Expression:
    """Prints as a person would write it. What is printed never stands for the expression."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Column(Expression):
    """The value of an input or a definition."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Constant(Expression):
    """A number or a date."""

    value: float | date

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True, slots=True)
class Arithmetic(Expression):
    """`+`, `-`, `*` or `/` of two operands; `-` or `abs` of one; or `min`, `max` or `coalesce` of two or more."""

    operator: str
    operands: tuple[Expression, ...]

    def __str__(self) -> str:
        return self.written(str)

    def written(self, leaf: Callable[[Expression], str]) -> str:
        operands = self.bracketed(lambda each: each.written(leaf) if isinstance(each, Arithmetic) else leaf(each))
        if self.operator.isalpha():
            return f"{self.operator}({', '.join(operands)})"
        return f" {self.operator} ".join(operands) if operands[1:] else f"-{operands[0]}"

    def bracketed(self, write: Callable[[Expression], str]) -> list[str]:
        """The operands, with brackets that keep the order of operations: rounding makes it matter."""
        texts = [write(operand) for operand in self.operands]
        for at, operand in enumerate(() if self.operator.isalpha() else self.operands):
            is_last = at == len(texts) - 1
            if _precedence(operand) < _precedence(self) + is_last or (is_last and texts[at].startswith("-")):
                texts[at] = f"({texts[at]})"
        return texts


@dataclass(frozen=True, slots=True)
class Points(Expression):
    """The result of a rule of a score."""

    amount: Decimal

    def __str__(self) -> str:
        return f"{self.amount:f}"


@dataclass(frozen=True, slots=True)
class Opaque(Expression):
    """SQL that treec does not look into."""

    sql: str
    # What else its value depends on, such as the engine. A volatile expression has a key that equals no other.
    key: Hashable = field(repr=False)

    def __str__(self) -> str:
        return self.sql


def columns_in(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Column):
        yield expression.name
    elif isinstance(expression, Arithmetic):
        for operand in expression.operands:
            yield from columns_in(operand)


def _precedence(expression: Expression) -> int:
    if isinstance(expression, Opaque):
        return 0
    if not isinstance(expression, Arithmetic) or expression.operator.isalpha():
        return 4
    return 3 if len(expression.operands) == 1 else 2 if expression.operator in "*/" else 1
