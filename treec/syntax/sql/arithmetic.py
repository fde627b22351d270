"""SQL arithmetic as the expression of a `let`, where the two give the same number."""

from typing import Any

from sqlglot import exp

from treec.rules.expressions import Arithmetic, Column, Constant, Expression
from treec.rules.types import Type
from treec.syntax.sql.constants import constant_of, exact_cast
from treec.syntax.sql.parsing import bare
from treec.syntax.sql.semantics import Semantics

OPERATORS = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Neg: "-", exp.Abs: "abs"}
_DATE_PARTS = {"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE"}
_COUNTS = (exp.Count, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Length, exp.Year, exp.Month, exp.Day)


def is_arithmetic(node: Any) -> bool:
    return type(bare(node)) in OPERATORS


def let_of(node: Any, semantics: Semantics, names: dict[int, str]) -> Expression | None:
    """`names` has each column by the `id` of its node. Columns are taken to hold whole numbers or doubles."""
    node = bare(node)
    if isinstance(node, exp.Column):
        return Column(names[id(node)]) if id(node) in names else None
    if (known := constant_of(node, semantics)) is not None:
        value = known.value
        return Constant(float(value)) if type(value) is int or type(value) is float else None
    if _is_cast_to_double(node, semantics):
        return let_of(node.this, semantics, names)
    operator = "coalesce" if isinstance(node, exp.Coalesce) and node.expressions else OPERATORS.get(type(node))
    parts = list(node.iter_expressions())
    if operator is None or node.args.get("is_null"):  # ISNULL gives the type of its first argument
        return None
    if operator == "/":
        parts = [node.this, _divisor(node.expression, semantics)]
    operands = [let for part in parts if part and (let := let_of(part, semantics, names))]
    if len(operands) < len(parts):
        return None
    # Without a double, engines compute a fraction in decimals, and some drop the remainder of a division.
    has_fraction = any(isinstance(each, Constant) and each.value % 1 for each in operands)  # type: ignore[operator]
    if (has_fraction or operator == "/") and not _is_double(node, semantics):
        return None
    return Arithmetic(operator, tuple(operands))


def is_whole(node: Any) -> bool:
    """Whether it gives a whole number on every engine."""
    node = bare(node)
    if isinstance(node, exp.Window):
        return is_whole(node.this)
    if isinstance(node, exp.Add | exp.Sub | exp.Mul):
        return is_whole(node.this) and is_whole(node.expression)
    if isinstance(node, exp.Floor | exp.Ceil | exp.Round):
        return len(list(node.iter_expressions())) == 1
    if isinstance(node, exp.Cast):
        return bool(node.to.is_type(*exp.DataType.INTEGER_TYPES))
    if isinstance(node, exp.Extract):
        return node.name.upper() in _DATE_PARTS
    return isinstance(node, (*_COUNTS, exp.DateDiff)) or (isinstance(node, exp.Literal) and node.is_int)


def _divisor(node: Any, semantics: Semantics) -> Any:
    """None if a division by zero could give anything but NULL."""
    node = bare(node)
    if isinstance(node, exp.Nullif) and (zero := constant_of(node.expression, semantics)) and zero.value == 0:
        return node.this
    known = constant_of(node, semantics)
    return node if (known and known.value) or semantics.is_null_over_zero else None


def _is_cast_to_double(node: Any, semantics: Semantics) -> bool:
    return type(node) is exp.Cast and not node.args.get("format") and exact_cast(node.to, semantics) is Type.NUMBER


def _is_double(node: Any, semantics: Semantics) -> bool:
    node = bare(node)
    if isinstance(node, exp.Literal):
        return semantics.has_only_doubles and node.is_number and not node.is_int
    if isinstance(node, exp.Nullif):
        return _is_double(node.this, semantics)
    if isinstance(node, exp.Coalesce):  # SQLite gives each argument with its own type
        return all(_is_double(part, semantics) for part in node.iter_expressions())
    if isinstance(node, exp.Div) and semantics.divides_as_doubles:
        return True
    is_computed = is_arithmetic(node) and any(_is_double(part, semantics) for part in node.iter_expressions())
    return is_computed or _is_cast_to_double(node, semantics)
