"""Slips that show in how a CASE is written, and are lost once it is rules."""

from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from treec.rules.source import Place
from treec.syntax.project.excerpt import Excerpt
from treec.syntax.sql.expressions import is_volatile

_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE)


def _is_own(node: Any, case: Any) -> bool:
    """Whether it is in this CASE or in one that is its result. Any other is checked by itself."""
    inner = node.find_ancestor(exp.Case)
    while inner is not case:
        while isinstance(inner.parent, exp.Paren):
            inner = inner.parent
        if inner.arg_key not in ("true", "default") or not isinstance(inner.parent, exp.If | exp.Case):
            return False
        inner = inner.find_ancestor(exp.Case)
    return True


def self_comparisons(excerpt: Excerpt) -> Iterator[tuple[Place, str]]:
    """Each expression that a WHEN compares with itself. `x <> x` on a bare column is a test for NaN, and no slip."""
    for node in excerpt.case.find_all(*_COMPARISONS):
        side = node.this
        if side != node.expression or not side.find(exp.Column) or is_volatile(side) or not _is_own(node, excerpt.case):
            continue
        is_for_nan = isinstance(node, exp.NEQ) and isinstance(side, exp.Column)
        if not is_for_nan and (place := excerpt.parsed.place(node.expression)):
            yield place, side.sql(dialect=excerpt.parsed.parser, comments=False)
