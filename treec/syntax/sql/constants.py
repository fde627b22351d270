"""The value of a SQL expression that mentions no column."""

import math
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from sqlglot import exp

from treec.rules.blanks import NAN
from treec.rules.spelling import LARGEST_EXACT_INTEGER, PLAIN_NUMBER
from treec.rules.types import Outcome, Type, Value, type_of
from treec.syntax.sql.parsing import bare, type_name
from treec.syntax.sql.semantics import Semantics

_INTEGER_BITS = {"SMALLINT": 15, "INT": 31, "BIGINT": 63}
# The least that any engine keeps where a type is given no size: MySQL's digits, and SQL Server's characters.
_DECIMAL_DIGITS, _VARCHAR_LENGTH = 10, 30


class Known(NamedTuple):
    value: Outcome


def constant_of(node: Any, semantics: Semantics) -> Known | None:
    """None unless the value is certain. Raises ValueError for a number that no double holds."""
    node = bare(node)
    if isinstance(node, exp.Null | exp.Boolean):
        return Known(node.args.get("this"))
    if isinstance(node, exp.Literal):
        return Known(node.this if node.is_string else _number(node.this))
    if isinstance(node, exp.National | exp.ByteString | exp.RawString):
        return Known(node.this)
    if isinstance(node, exp.Introducer) and isinstance(node.expression, exp.HexString):
        return Known(bytes.fromhex(node.expression.this).decode()) if node.name.lower() == "_utf8mb4" else None
    if isinstance(node, exp.Cast) and isinstance(node.this, exp.HexString):
        is_unbounded = node.to.is_type("nvarchar") and [size.name.upper() for size in node.to.expressions] == ["MAX"]
        return Known(bytes.fromhex(node.this.this).decode("utf-16-le")) if is_unbounded else None
    if not isinstance(node, exp.Neg | exp.Cast | exp.DPipe | exp.Chr):
        return None
    operands = (part for part in node.iter_expressions() if not isinstance(part, exp.DataType))
    parts = [constant_of(part, semantics) for part in operands]
    match node, [part.value for part in parts if part] if all(parts) else []:
        case exp.Neg(), [int() | float() as number] if number != NAN:
            return Known(-number + 0)
        case exp.DPipe(), [str(left), str(right)]:
            return Known(left + right)
        # Beyond ASCII, the engines with a loose collation go by a code page.
        case exp.Chr(), [int(code)] if code < 128 or (semantics.parser and not semantics.has_loose_collation):
            return Known(chr(code))
        case exp.Cast(), [value]:
            return Known(None) if value is None else _cast(value, node.to, semantics)
    return None


def text_of(node: Any, semantics: Semantics) -> str | None:
    known = constant_of(node, semantics)
    return known.value if known and isinstance(known.value, str) else None


def exact_cast(data_type: Any, semantics: Semantics) -> Type | None:
    """The type whose every value a cast leaves as it is."""
    return None if data_type.expressions else semantics.exact_casts.get(type_name(data_type))


def _number(digits: str) -> float | int:
    number, is_whole = float(digits), digits.lstrip("+-").isdigit()
    # No integer column holds more than 38 digits. PostgreSQL writes out all those of 1e300.
    if not math.isfinite(number) or (is_whole and abs(number) < 1e38 and Decimal(digits) != number):
        raise ValueError(f"{digits} is more than a double can hold")
    return int(number) if is_whole and abs(number) <= LARGEST_EXACT_INTEGER else number


def _cast(value: Value, data_type: Any, semantics: Semantics) -> Known | None:
    """The constant, if the cast leaves it as it is."""
    family, kind = data_type.this.name, exact_cast(data_type, semantics)
    if kind is Type.NUMBER and value == "NaN":
        return None if semantics.nan != "highest" or semantics.casts_blank_to_zero else Known(NAN)
    if kind is Type.NUMBER or family in (*_INTEGER_BITS, "DECIMAL"):
        number = _number(value) if isinstance(value, str) and re.fullmatch(PLAIN_NUMBER, value) else value
        if type(number) is int and family in _INTEGER_BITS:
            return Known(number) if number.bit_length() <= _INTEGER_BITS[family] else None
        if type(number) in (int, float) and (kind or (family == "DECIMAL" and _fits(number, data_type, semantics))):
            return Known(as_type(number, Type.NUMBER))
        return None
    if family in ("BOOLEAN", "BIT") and not data_type.expressions:
        kind = Type.BOOLEAN
    elif "CHAR" in type_name(data_type) and family in ("VARCHAR", "NVARCHAR", "BPCHAR") and not data_type.expressions:
        kind = kind or (Type.TEXT if len(str(value)) <= _VARCHAR_LENGTH and not str(value).endswith(" ") else None)
    return Known(as_type(value, kind)) if kind and type_of(as_type(value, kind)) is kind else None


def _fits(number: Value, decimal_type: Any, semantics: Semantics) -> bool:
    sizes = [int(size.name) for size in decimal_type.expressions]
    if not sizes and semantics.has_exact_decimals:
        return True
    precision, scale = (*sizes, 0)[:2] if sizes else (_DECIMAL_DIGITS, 0)
    scaled = Decimal(repr(number)).scaleb(scale)
    return bool(scaled == scaled.to_integral_value() and abs(scaled) < 10**precision)


def as_type(value: Value, kind: Type) -> Value:
    """The value as that type, where SQL would take it so; else as it is, but a number as a double."""
    if kind is Type.DATE and isinstance(value, str) and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value):
        with suppress(ValueError):
            return date.fromisoformat(value)
    if kind is Type.BOOLEAN and value in (0, 1):
        return bool(value)
    return float(value) if type(value) is int and kind is not Type.INTEGER else value
