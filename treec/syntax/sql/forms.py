"""Recognise treec's own casts and guards in parsed SQL, from the same forms that write them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp

from treec.rules.ast import Type

_HOLE = "treec_hole"


class Form(NamedTuple):
    """`role` names a field of the dialect data, such as `column` or `blank`; `text` has one hole, {c} or {v}."""

    role: str
    type: Type
    text: str


class Recogniser:
    def __init__(self, forms: Iterable[Form], parser: str | None) -> None:
        self._patterns: defaultdict[type, list[tuple[Form, Any]]] = defaultdict(list)
        for form in forms:
            try:
                pattern = bare(sqlglot.parse_one(form.text.format(c=_HOLE, v=_HOLE), read=parser))
            except sqlglot.errors.SqlglotError:  # another engine's syntax cannot be in this file
                continue
            if not _is_hole(pattern):
                self._patterns[type(pattern)].append((form, pattern))

    def matches(self, node: Any, *roles: str) -> Iterator[tuple[Form, Any]]:
        """The forms of these roles that the node has, each with what fills its hole."""
        for form, pattern in self._patterns.get(type(node), ()):
            fillings: list[Any] = []
            if form.role in roles and _unify(pattern, node, fillings) and len({*map(_as_double, fillings)}) == 1:
                yield form, fillings[0]


def normalise(statement: Any) -> None:
    """Undo, in place, how PostgreSQL rewrites a view when it stores it."""
    for trim in statement.find_all(exp.Trim):
        if trim.args.get("position") == "BOTH":
            trim.set("position", None)
    for node in reversed(list(statement.find_all(exp.EQ, exp.NEQ))):
        if listed := _array_of(node):
            member = exp.In(this=node.this, expressions=listed)
            node.replace(member if isinstance(node, exp.EQ) else exp.Not(this=member))


def _array_of(node: Any) -> list[Any]:
    """The values of `= ANY (ARRAY[…])` or `<> ALL (ARRAY[…])`."""
    quantifier = node.args.get("expression")
    is_listing = (type(node), type(quantifier)) in ((exp.EQ, exp.Any), (exp.NEQ, exp.All))
    array = bare(quantifier.this) if is_listing else None
    if isinstance(node, exp.NEQ) and isinstance(quantifier, exp.Anonymous) and quantifier.name.upper() == "ALL":
        array = bare(quantifier.expressions[0])
    array = bare(array.this) if isinstance(array, exp.Cast) else array
    return array.expressions if isinstance(array, exp.Array) else []


def bare(node: Any) -> Any:
    while isinstance(node, exp.Paren):
        node = node.this
    return node


def _uncast(node: Any) -> Any:
    """PostgreSQL gives a view back with casts added to its constants, and others taken off."""
    node = bare(node)
    is_cast_constant = isinstance(node, exp.Cast) and isinstance(bare(node.this), exp.Literal)
    return bare(node.this) if is_cast_constant and node.to.this.name not in ("BIT", "BOOLEAN") else node


def _as_double(node: Any) -> Any:
    """The same for a column and for its cast to a double."""
    return bare(node.this) if isinstance(node, exp.Cast) and node.to.this.name == "DOUBLE" else node


def _is_hole(pattern: Any) -> bool:
    return isinstance(pattern, exp.Column) and pattern.name == _HOLE


def _unify(pattern: Any, node: Any, fillings: list[Any]) -> bool:
    if _is_hole(bare(pattern)):
        fillings.append(bare(node))
        return node is not None
    pattern, node = _uncast(pattern), _uncast(node)
    if isinstance(pattern, list):
        alike = isinstance(node, list) and len(node) == len(pattern)
        return alike and all(_unify(mine, theirs, fillings) for mine, theirs in zip(pattern, node, strict=True))
    if not isinstance(pattern, exp.Expression):
        return bool((pattern or None) == (node or None))
    keys = pattern.args.keys() | node.args.keys() if type(node) is type(pattern) else None
    return keys is not None and all(
        _unify(pattern.args.get(k) or None, node.args.get(k) or None, fillings) for k in keys
    )
