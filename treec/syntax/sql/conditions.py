"""A SQL condition as a test of the rule language.

The two share their logic for NULL, so most of it carries over as it stands. SQL also has blanks, values that treec
calls missing: these tests keep them apart, as `BLANKS`, and `sql_case` takes them out.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import Any

from sqlglot import exp

from treec.rules.ast import (
    Between,
    Compare,
    Condition,
    Input,
    IsMissing,
    Member,
    Not,
    Op,
    Place,
    Rule,
    RuleSet,
    Test,
    Type,
    all_of,
    any_of,
    type_of,
)
from treec.rules.describe import describe
from treec.rules.lower import complement, lower, memberships
from treec.syntax.mistakes import Mistake
from treec.syntax.sql.constants import BLANKS, Constant, as_type, constant_of
from treec.syntax.sql.forms import Recogniser, bare
from treec.syntax.sql.inputs import Inputs

_OPS = {exp.LT: Op.LT, exp.LTE: Op.LE, exp.GT: Op.GT, exp.GTE: Op.GE, exp.EQ: Op.EQ, exp.NEQ: Op.NE}
_MIRRORED = {Op.LT: Op.GT, Op.LE: Op.GE, Op.GT: Op.LT, Op.GE: Op.LE}


class Translator:
    def __init__(self, text: str, forms: Recogniser, inputs: Inputs) -> None:
        self._forms, self.inputs = forms, inputs
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        # Date columns whose tests would mean something else if they held times of day.
        self.taken_as_days: set[str] = set()

    def constant(self, node: Any) -> Constant | None:
        return constant_of(node, self._forms)

    def _input(self, node: Any, kind: Type | None) -> str:
        return self.inputs.use(node, kind, self.place(node))

    def place(self, node: Any) -> Place | None:
        start = min((each.meta["start"] for each in node.walk() if "start" in each.meta), default=None)
        if start is None:
            return None
        line = bisect_right(self._line_starts, start)
        return Place(line, start - self._line_starts[line - 1] + 1)

    def test(self, node: Any, truth: bool = True) -> Test | bool:
        """A test that is `truth` on just the rows where the condition is; a bool if no column matters."""
        node = bare(node)
        if (guard := self._guard(node)) is not None:
            return guard
        if node.args.get("negate"):
            positive = node.copy()
            positive.set("negate", None)
            return _negated(self.test(positive, not truth))
        if isinstance(node, exp.Not):
            return _negated(self.test(node.this, not truth))
        if isinstance(node, exp.And | exp.Or):
            return combined(isinstance(node, exp.And), [self.test(part, truth) for part in node.flatten(unnest=False)])
        if (constant := self.constant(node)) is not None:
            return not truth if constant.value is None else bool(constant.value)
        return self._comparison(node, truth)

    def _guard(self, node: Any) -> Test | bool | None:
        for form, filling in self._forms.matches(
            node, "true", "false", "blank", "untyped", "filled", "filled_positive", "stop"
        ):
            if form.role == "stop":
                return False
            if not isinstance(self.inputs.unwrapped(filling)[0], exp.Column):
                continue
            name, place = self._input(filling, None if form.role == "untyped" else form.type), self.place(node)
            if form.role in ("true", "false"):
                return Compare(name, Op.EQ, form.role == "true", place=place)
            if form.type is Type.BOOLEAN or form.role == "untyped":
                return IsMissing(name, place=place)
            guard = Compare(name, Op.EQ if form.role == "blank" else Op.NE, BLANKS[form.type], place=place)
            return all_of(Compare(name, Op.GT, 0.0, place=place), guard) if form.role == "filled_positive" else guard
        return None

    def _comparison(self, node: Any, truth: bool) -> Test | bool:
        place, left = self.place(node), node.args.get("this")
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            if (constant := self.constant(left)) is not None:
                return constant.value is None
            return self._with_default(left, None, lambda name: IsMissing(name, place=place), truth)
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
            inner = self.test(left if node.expression.this else exp.Not(this=left.copy()))
            return inner if truth else never_unknown(inner)
        if isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ):
            column, other = (left, node.expression) if self.constant(left) is None else (node.expression, left)
            if (constant := self.constant(other)) is not None:
                kind = exp.Is if constant.value is None else exp.EQ
                same = never_unknown(self.test(kind(this=column.copy(), expression=other.copy())))
                return same if isinstance(node, exp.NullSafeEQ) else _negated(same)
        if type(node) in _OPS and self.constant(left) is not None and self.constant(node.expression) is None:
            op = _OPS[type(node)]
            translated = self._with_constants(node.expression, _MIRRORED.get(op, op), [left], place, truth)
        elif type(node) in _OPS:
            translated = self._with_constants(left, _OPS[type(node)], [node.expression], place, truth)
        elif isinstance(node, exp.In) and node.expressions:
            translated = self._with_constants(left, Member, node.expressions, place, truth)
        elif isinstance(node, exp.Between) and not node.args.get("symmetric"):
            ends = [node.args["low"], node.args["high"]]
            translated = self._with_constants(left, Between, ends, place, truth)
            if translated is None:
                halves = (
                    kind(this=left.copy(), expression=end.copy())
                    for kind, end in zip((exp.GTE, exp.LTE), ends, strict=True)
                )
                translated = combined(True, [self.test(half, truth) for half in halves])
        else:
            translated = None
        if translated is None:
            return self._with_default(node, Type.BOOLEAN, lambda name: Compare(name, Op.EQ, True, place=place), truth)
        return translated

    def _with_constants(
        self, left: Any, how: Any, others: list[Any], place: Place | None, truth: bool
    ) -> Test | bool | None:
        """`how` is an `Op`, `Member` or `Between`. None if the rule language has no such test."""
        constants = [self.constant(other) for other in others]
        given = [constant.value for constant in constants if constant is not None and constant.value is not None]
        has_null = len(given) < len(constants)
        if None in constants or (has_null and how is Between):
            return None
        if not given or (has_null and not truth):
            return not truth
        is_ordering = how is Between or how in _MIRRORED
        # SQL writes a date as a string, and a boolean as 1 or 0.
        operand = bare(left).this if isinstance(bare(left), exp.Coalesce) else left
        expected = self.inputs.expected_type(operand) or (Type.DATE if isinstance(given[0], str) else Type.NUMBER)
        values = [as_type(value, expected) for value in given]
        kind = type_of(values[0])
        if any(type_of(value) is not kind for value in values) or (is_ordering and not kind.is_ordered):
            return None

        def condition(name: str) -> Condition:
            if kind is Type.DATE and how not in (Op.LT, Op.GE) and not self.inputs.unwrapped(operand)[1]:
                self.taken_as_days.add(name)
            if how is Member:
                return Member(name, tuple(values), place=place)
            return Between(name, *values, place=place) if how is Between else Compare(name, how, values[0], place=place)

        if (constant := self.constant(left)) is not None:
            return not truth if constant.value is None else _holds(condition(""), as_type(constant.value, kind), kind)
        return self._with_default(left, kind, condition, truth)

    def _with_default(
        self, node: Any, kind: Type | None, condition: Callable[[str], Condition], truth: bool
    ) -> Test | bool:
        """The condition on a column, or on COALESCE of a column and a constant."""
        node = bare(node)
        default = (
            self.constant(node.expressions[0])
            if isinstance(node, exp.Coalesce) and len(node.expressions) == 1
            else None
        )
        if default is None or default.value is None:
            return condition(self._input(node.this if default else node, kind))
        if kind is None:
            return False
        test = condition(self._input(node.this, kind))
        if _holds(test, as_type(default.value, kind), kind):
            return any_of(test, IsMissing(test.column, place=test.place))
        return test if truth else never_unknown(test)


def _holds(condition: Condition, value: Any, kind: Type) -> bool:
    if type_of(value) is not kind:
        raise Mistake(f"this compares a {type_of(value)} value with a {kind} one", condition.place, "use one type")
    return value in next(memberships(lower(condition, {condition.column: Input(condition.column, kind)}))).values


def combined(is_and: bool, parts: list[Test | bool]) -> Test | bool:
    if any(part is (not is_and) for part in parts):
        return not is_and
    tests = [part for part in parts if not isinstance(part, bool)]
    return (all_of if is_and else any_of)(*tests) if tests else is_and


def _negated(test: Test | bool) -> Test | bool:
    match test:
        case bool():
            return not test
        case Member(column, values, negated):
            return Member(column, values, not negated, place=test.place)
        case IsMissing(column, negated):
            return IsMissing(column, not negated, place=test.place)
        case Not(part):
            return part
    return Not(test)


def never_unknown(test: Test | bool) -> Test | bool:
    """False where the test is unknown, like SQL's IS TRUE."""
    if isinstance(test, bool):
        return test
    return Not(describe(complement(lower(test, RuleSet((Rule(test, None),)).columns))))
