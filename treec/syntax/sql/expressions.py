"""SQL that treec does not look into, and whether it gives the same value each time."""

import re
from collections.abc import Hashable
from typing import Any

from sqlglot import ErrorLevel, UnsupportedError, exp

from treec.rules.expressions import Opaque
from treec.syntax.sql.parsing import Parsed, type_name

# By name, since not every release of sqlglot has each. They draw at random even when they are given a column.
_DRAWS = {"Rand", "Randn", "Randstr", "Uniform", "Normal", "Zipf", "Shuffle", "AnyValue", "TableSample"}
_UNKNOWN_CALLS = (exp.Anonymous, exp.AnonymousAggFunc)
_UNSETTLED = (exp.Placeholder, exp.Parameter, exp.NextValueFor)
_FIXED_FOR_A_QUERY = (exp.Cast, exp.CurrentDate, exp.CurrentTimestamp, exp.AggFunc, exp.Array, exp.If, exp.Binary)
_NULL_ORDER = re.compile(r"(?i)[\w\s):]*?\bNULLS\s+(FIRST|LAST)\b")


def opaque(node: Any, parsed: Parsed, trusts_calls: bool = False) -> Opaque:
    """sqlglot prints some different functions and types alike, so the key has them as they were written."""
    words = tuple(_as_written(each, parsed) for each in node.walk() if not isinstance(each, exp.Paren | exp.Lower))
    shown = node.copy()
    for cast in list(shown.find_all(exp.Cast)):
        if "written" in cast.to.meta and not cast.to.expressions:
            cast.set("to", exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=type_name(cast.to)))
    key = object() if is_volatile(node, trusts_calls) else (parsed.semantics.parser, words)
    try:
        sql = shown.sql(dialect=parsed.parser, comments=False, normalize=True, unsupported_level=ErrorLevel.IMMEDIATE)
    except UnsupportedError:  # that engine's form would leave a part out, such as IGNORE NULLS
        sql = shown.sql(comments=False, normalize=True)
    return Opaque(sql, key)


def _as_written(node: Any, parsed: Parsed) -> Hashable:
    if isinstance(node, exp.DataType):
        return type_name(node)
    if isinstance(node, exp.Ordered) and parsed.semantics.parser is None:
        # Engines differ on where NULLs go by default, and the tree does not say whether that was written.
        end = max(each.meta.get("end", -1) for each in node.walk())
        found = _NULL_ORDER.match(parsed.text, end + 1)
        return node.key, found and found[1].upper()
    return node.key, parsed.written(node).upper() if isinstance(node, exp.Func | exp.Binary | exp.Unary) else ""


def is_next_value(node: Any) -> bool:
    """`sequence.nextval` looks like a column."""
    return isinstance(node, exp.Column) and bool(node.table) and node.name.lower() == "nextval"


def is_volatile(node: Any, trusts_calls: bool = False) -> bool:
    """Whether it may have another value each time: it calls what is unknown, or what makes a value from nothing.

    With `trusts_calls`, an unknown function of some columns is taken to depend on those alone.
    """

    def makes_a_value(call: Any) -> bool:
        is_fixed = isinstance(call, _FIXED_FOR_A_QUERY) and not call.args.get("sysdate")
        return not is_fixed and not any(part.find(exp.Column, exp.Func) for part in call.iter_expressions())

    return any(
        isinstance(each, _UNSETTLED)
        or (isinstance(each, _UNKNOWN_CALLS) and not (trusts_calls and each.find(exp.Column)))
        or (isinstance(each, exp.Limit | exp.Fetch) and each.find_ancestor(exp.Case) is not None)  # may pick other rows
        or type(each).__name__ in _DRAWS
        or is_next_value(each)
        # A row with some NULLs is neither NULL nor NOT NULL, so no such test may tell of another.
        or (isinstance(each, exp.Tuple) and isinstance(each.parent, exp.Is))
        or (isinstance(each, exp.Func) and makes_a_value(each))
        for each in node.walk()
    )
