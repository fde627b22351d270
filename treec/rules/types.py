"""The types of values, and the ways in which text may spell them."""

from __future__ import annotations

from datetime import date
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import TypeAlias

# A number in a test is always a float. An outcome keeps the type that it was written in.
Value: TypeAlias = float | int | str | bool | date
Outcome: TypeAlias = Value | None


class Type(StrEnum):
    NUMBER = "number"
    INTEGER = "integer"
    TEXT = "text"
    BOOLEAN = "boolean"
    DATE = "date"

    @cached_property
    def is_ordered(self) -> bool:
        return self not in (Type.TEXT, Type.BOOLEAN)

    @cached_property
    def compared_as(self) -> Type:
        """`integer` is only a promise: 30.5 is still compared as 30.5."""
        return Type.NUMBER if self is Type.INTEGER else self


def type_of(value: Value) -> Type:
    if isinstance(value, str):
        return Type.TEXT
    if isinstance(value, bool):
        return Type.BOOLEAN
    return Type.DATE if isinstance(value, date) else Type.NUMBER


class DecimalMark(StrEnum):
    POINT = "."
    COMMA = ","


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Blank(IntEnum):
    """What NaN, or empty text, is in a column."""

    MISSING = 0
    # In SQL it is a value like any other, and some SQL asks for that very value.
    VALUE = 1
    TESTED = 2
