"""The way back from `lower`: the plainest test for a formula."""

from itertools import pairwise

from treec.rules.conditions import (
    Between,
    Compare,
    IsMissing,
    Member,
    Not,
    Op,
    Pattern,
    Relation,
    Test,
    all_of,
    any_of,
    never,
)
from treec.rules.lower import All, Formula, In, Match, Pair, columns_behind
from treec.rules.types import Value
from treec.rules.values import Span, ValueSet

_OPS = {"<": Op.LT, "<=": Op.LE, "=": Op.EQ, "=>": Op.GE, ">": Op.GT, "<>": Op.NE}


def describe(formula: Formula) -> Test:
    """A test that holds on just the rows of `formula`, which must mention a column."""
    if not isinstance(formula, In):
        return (all_of if isinstance(formula, All) else any_of)(*map(describe, formula.parts))
    if not isinstance(column := formula.column, str):
        return _describe_subject(column, formula.values)
    listed, inverted, spans, missing = formula.values.outline
    tests = [_describe_span(column, span) for span in spans]
    holes = [Span(below.high, above.low) for below, above in pairwise(spans)]
    if holes and not listed and all(hole.is_point for hole in holes):  # `x > 1 and x is not 3`
        hull = _describe_span(column, Span(spans[0].low, spans[-1].high))
        tests = [all_of(hull, listing(column, [hole.low.value for hole in holes if hole.low], negated=True))]
    if listed:
        tests.append(listing(column, listed, inverted))
    elif inverted:
        tests.append(IsMissing(column, negated=True))
    if missing:
        tests.append(IsMissing(column))
    return any_of(*tests) if tests else never(column)


def _describe_subject(subject: Pair | Match, values: ValueSet) -> Test:
    names = columns_behind(subject)
    both = all_of(*(IsMissing(name, negated=True) for name in names))
    if isinstance(subject, Match):
        by_truths: dict[tuple[bool, ...], Test] = {
            (True,): Pattern(*subject),
            (False,): Not(Pattern(*subject)),
            (False, True): both,
        }
        present = by_truths.get(tuple(truth for truth in (False, True) if truth in values))
    else:
        signs = "".join(sign for sign, number in zip("<=>", (-1.0, 0.0, 1.0), strict=True) if number in values)
        present = Relation(subject.left, _OPS[signs], subject.right) if signs in _OPS else both if signs else None
    tests: list[Test] = [*filter(None, [present]), *(IsMissing(name) for name in names if values.missing)]
    return any_of(*tests) if tests else never(names[0])


def bounds_of(column: str, span: Span) -> list[Compare]:
    low, high = span
    above = [Compare(column, Op.GT if low.after else Op.GE, low.value)] if low else []
    below = [Compare(column, Op.LE if high.after else Op.LT, high.value)] if high else []
    return above + below


def _describe_span(column: str, span: Span) -> Test:
    low, high = span
    if low and high and not low.after and high.after:
        return Between(column, low.value, high.value)
    return all_of(*bounds_of(column, span))


def listing(column: str, values: list[Value], negated: bool) -> Test:
    if len(values) == 1:
        return Compare(column, Op.NE if negated else Op.EQ, values[0])
    return Member(column, tuple(values), negated)
