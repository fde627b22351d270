"""The value of a SQL expression that mentions no column."""

import math
import re
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from sqlglot import exp

from treec.rules.ast import Outcome, Type, Value, type_of
from treec.rules.spelling import LARGEST_EXACT_INTEGER, PLAIN_NUMBER
from treec.syntax.sql.forms import Recogniser, bare

# Values to SQL that are missing to treec. NaN stands as infinity, since engines put it above every number.
BLANKS: dict[Type, Value] = {Type.NUMBER: math.inf, Type.TEXT: ""}

_CASTS = {
    **dict.fromkeys(["TEXT", "VARCHAR", "BPCHAR"], Type.TEXT),
    **dict.fromkeys(["DOUBLE", "FLOAT", "DECIMAL"], Type.NUMBER),
    **dict.fromkeys(["INT", "BIGINT", "SMALLINT"], Type.INTEGER),
    **dict.fromkeys(["BOOLEAN", "BIT"], Type.BOOLEAN),
    "DATE": Type.DATE,
}


class Constant(NamedTuple):
    value: Outcome


def constant_of(node: Any, forms: Recogniser) -> Constant | None:
    """Raises ValueError for a number that no double holds."""
    node = bare(node)
    if isinstance(node, exp.Null | exp.Boolean):
        return Constant(node.args.get("this"))
    if isinstance(node, exp.Literal):
        return Constant(node.this if node.is_string else _number(node.this))
    if isinstance(node, exp.National | exp.ByteString | exp.RawString):
        return Constant(node.this)
    if isinstance(node, exp.Introducer) and isinstance(node.expression, exp.HexString):
        return Constant(bytes.fromhex(node.expression.this).decode())
    if isinstance(node, exp.Cast) and isinstance(node.this, exp.HexString):
        return Constant(bytes.fromhex(node.this.this).decode("utf-16-le"))
    if isinstance(node, exp.Add):  # what a dialect adds to its literals
        return next((constant_of(filling, forms) for _, filling in forms.matches(node, "literal", "fallback")), None)
    if not isinstance(node, exp.Neg | exp.Cast | exp.DPipe | exp.Chr):
        return None
    parts = [constant_of(part, forms) for part in node.iter_expressions() if not isinstance(part, exp.DataType)]
    match node, [part.value for part in parts if part] if all(parts) else []:
        case exp.Neg(), [int() | float() as number]:
            return Constant(-number + 0)
        case exp.DPipe(), [str(left), str(right)]:
            return Constant(left + right)
        case exp.Chr(), [int(code)]:
            return Constant(chr(code))
        case exp.Cast(), [value] if (kind := _CASTS.get(node.to.this.name)) and not node.to.expressions:
            return Constant(None) if value is None else _cast(value, kind)
    return None


def _number(digits: str) -> float | int:
    number, is_whole = float(digits), digits.lstrip("+-").isdigit()
    if not math.isfinite(number) or (is_whole and Decimal(digits) != number):
        raise ValueError(f"{digits} is more than a double can hold")
    return int(number) if is_whole and abs(number) <= LARGEST_EXACT_INTEGER else number


def _cast(value: Value, kind: Type) -> Constant | None:
    if kind is Type.NUMBER and value == "NaN":
        return Constant(BLANKS[kind])
    if kind.compared_as is Type.NUMBER and isinstance(value, str) and re.fullmatch(PLAIN_NUMBER, value):
        value = _number(value)
    value = as_type(value, kind)
    return Constant(value) if type_of(value) is kind or (kind is Type.INTEGER and type(value) is int) else None


def as_type(value: Value, kind: Type) -> Value:
    """The value as that type, where SQL would take it so; else as it is, but a number as a double."""
    if kind is Type.DATE and isinstance(value, str) and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value):
        try:
            return date.fromisoformat(value)
        except ValueError:
            return value
    if kind is Type.BOOLEAN and value in (0, 1):
        return bool(value)
    return float(value) if type(value) is int and kind is not Type.INTEGER else value
