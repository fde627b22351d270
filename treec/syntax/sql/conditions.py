"""A SQL condition as a test of the rule language.

The two share their logic for NULL, so most of it carries over as it stands. NaN and empty text stay the values that
they are to SQL.
"""

import re
from dataclasses import replace
from typing import Any, TypeAlias

from sqlglot import exp

from treec.rules.blanks import BLANKS, NAN, names_a_blank
from treec.rules.conditions import Between, Compare, IsMissing, Member, Not, Op, Pattern, Test, all_of, any_of, never
from treec.rules.describe import describe
from treec.rules.lower import complement, lower, memberships
from treec.rules.source import Place
from treec.rules.statements import Input
from treec.rules.types import Type, type_of
from treec.syntax.sql.constants import Known, as_type
from treec.syntax.sql.inputs import Inputs
from treec.syntax.sql.parsing import Parsed, bare
from treec.syntax.sql.patterns import TextSearch, search_of, why_never
from treec.syntax.sql.relations import related

_OPS = {exp.LT: Op.LT, exp.LTE: Op.LE, exp.GT: Op.GT, exp.GTE: Op.GE, exp.EQ: Op.EQ, exp.NEQ: Op.NE}
# Text that a number, a date or a boolean may equal without a cast, and not equal with one.
_MAY_BE_CONVERTED = re.compile(r"(?i)\s*([-+.]?[0-9].*|true|false)\s*")
_WithConstants: TypeAlias = Compare | Member | Between | IsMissing | Pattern


class Translator:
    def __init__(self, parsed: Parsed, inputs: Inputs) -> None:
        self.inputs, self.place, self._semantics = inputs, parsed.place, parsed.semantics
        self.constant = inputs.constant
        self.impossible: list[tuple[Place | None, str]] = []
        # Whether a LIKE was taken to mind the case of letters.
        self.has_like = False

    def is_stop(self, branch: Any) -> bool:
        """Whether a WHEN only raises an error at a cell that the engine would misread."""
        for form, fillings in self.inputs.forms.matches(branch, "stop"):
            name = self.inputs.name_of(fillings["c"])
            if name is not None and all(self.constant(fillings[hole]) for hole in fillings.keys() - {"c"}):
                self.inputs.zones |= {name: zone} if (zone := self.inputs.zone(form, fillings)) else {}
                return True
        return False

    def test(self, node: Any, truth: bool = True) -> Test | bool:
        """A test that is `truth` on just the rows where the condition is; a bool if no column matters."""
        node = bare(node)
        if (guard := self._guard(node, truth)) is not None:
            return guard
        if _negation_in(node):
            positive = node.copy()
            _negation_in(positive).set("negate", None)
            return _negated(self.test(positive, not truth))
        if search := search_of(node, self.inputs):
            return self._search(search, node, truth)
        if isinstance(node, exp.Not):
            return _negated(self.test(node.this, not truth))
        if isinstance(node, exp.And | exp.Or):
            return combined(isinstance(node, exp.And), [self.test(part, truth) for part in node.flatten(unnest=False)])
        if (constant := self.constant(node)) is not None and not isinstance(constant.value, str):
            return not truth if constant.value is None else bool(constant.value)
        return self._comparison(node, truth)

    def _guard(self, node: Any, truth: bool) -> Test | bool | None:
        for form, fillings in self.inputs.forms.matches(node, "true", "false", "blank", "untyped", "filled"):
            column, kind = fillings["c"], form.type
            if self.inputs.name_of(self.inputs.operand(column).node) is None:
                continue
            if form.role == "untyped":
                kind = self.inputs.expected_type(column) or kind
            name, place, is_filled = self.inputs.use(column, kind), self.place(node), form.role == "filled"
            if form.role in ("true", "false"):
                return Compare(name, Op.EQ, form.role == "true", place=place)
            if kind not in BLANKS:  # only a cell of another type is blank
                return IsMissing(name, is_filled, place=place) if is_filled == truth else is_filled
            self.inputs.tested_blanks.add(name)
            guard = Compare(name, Op.NE if is_filled else Op.EQ, BLANKS[kind], place=place)
            is_two_valued = self._semantics.is_null_not_nan and form.role == "blank" and kind is Type.NUMBER
            return self._never_unknown(guard) if is_two_valued and not truth else guard
        return None

    def _comparison(self, node: Any, truth: bool) -> Test | bool:
        place, left = self.place(node), node.args.get("this")
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            if (constant := self.constant(left)) is not None:
                return constant.value is None
            return self._with_default(left, None, IsMissing("", place=place), truth)
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
            inner = self.test(left if node.expression.this else exp.Not(this=left.copy()))
            return inner if truth else self._never_unknown(inner)
        if isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ):
            column, other = (left, node.expression) if self.constant(left) is None else (node.expression, left)
            if (constant := self.constant(other)) is not None:
                kind = exp.Is if constant.value is None else exp.EQ
                same = self._never_unknown(self.test(kind(this=column.copy(), expression=other.copy())))
                return same if isinstance(node, exp.NullSafeEQ) else _negated(same)
        if (translated := self._by_operator(node, place, truth)) is None and type(node) in _OPS:
            translated = related(left, _OPS[type(node)], node.expression, self.inputs, place, truth)
        if translated is not None:
            return translated
        return self._with_default(node, Type.BOOLEAN, Compare("", Op.EQ, True, place=place), truth, converted=True)

    def _by_operator(self, node: Any, place: Place | None, truth: bool) -> Test | bool | None:
        left, op = node.args.get("this"), _OPS.get(type(node))
        operand = self.inputs.operand(left).node
        if isinstance(operand, exp.Collate):  # two texts may then be equal
            return None
        if op and self.constant(left) is not None and self.constant(node.expression) is None:
            return self._with_constants(node.expression, op.mirrored, [left], place, truth)
        if op:
            return self._with_constants(left, op, [node.expression], place, truth)
        # An engine may compute a volatile operand anew for each constant.
        if not isinstance(node, exp.In | exp.Between) or self.inputs.is_volatile(operand) or node.args.get("symmetric"):
            return None
        if isinstance(node, exp.In):
            return self._with_constants(left, Member, node.expressions, place, truth) if node.expressions else None
        low, high = node.args["low"], node.args["high"]
        if (between := self._with_constants(left, Between, [low, high], place, truth)) is not None:
            return between
        halves = exp.GTE(this=left.copy(), expression=low.copy()), exp.LTE(this=left.copy(), expression=high.copy())
        return combined(True, [self.test(half, truth) for half in halves])

    def _search(self, search: TextSearch, node: Any, truth: bool) -> Test | bool:
        (subject, affix, text), place = search, self.place(node)
        if not self._possible(subject, [text], place):
            return self._false_unless_null(subject, place, truth)
        if self.constant(subject) is not None or isinstance(self.inputs.operand(subject).node, exp.Collate):
            return Compare(self.inputs.define(node, Type.BOOLEAN), Op.EQ, True, place=place)
        condition = Pattern("", affix, text, place=place) if affix else Compare("", Op.EQ, text, place=place)
        self.has_like |= node.find(exp.Like) is not None and text.lower() != text.upper()
        return self._with_default(subject, Type.TEXT, condition, truth)

    def _possible(self, subject: Any, values: list[Any], place: Place | None) -> list[Any]:
        """The values that the case of the subject does not rule out."""
        reasons = [why_never(subject, value, self._semantics) for value in values]
        self.impossible += [(place, reason) for reason in reasons if reason]
        return [value for value, reason in zip(values, reasons, strict=True) if not reason]

    def _false_unless_null(self, subject: Any, place: Place | None, truth: bool) -> Test:
        while isinstance(subject := bare(subject), exp.Lower | exp.Upper):
            subject = subject.this
        name = self.inputs.use(subject, None)
        return never(name, place) if truth else IsMissing(name, place=place)

    def _with_constants(
        self, left: Any, how: Any, others: list[Any], place: Place | None, truth: bool
    ) -> Test | bool | None:
        """`how` is an `Op`, `Member` or `Between`. None if the rule language has no such test."""
        constants = [self._compared_constant(other, left) for other in others]
        given = [constant.value for constant in constants if constant is not None and constant.value is not None]
        has_null = len(given) < len(constants)
        if None in constants or (has_null and how is Between):
            return None
        if not given or (has_null and not truth):
            return not truth
        is_ordering = how is Between or (isinstance(how, Op) and how.is_order)
        # SQL writes a date as a string, and a boolean as 1 or 0.
        operand = bare(left).this if isinstance(bare(left), exp.Coalesce) else left
        expected = self.inputs.expected_type(operand) or (Type.DATE if isinstance(given[0], str) else Type.NUMBER)
        values = [as_type(value, expected) for value in given]
        kind = type_of(values[0])
        if any(type_of(value) is not kind for value in values) or (is_ordering and not kind.is_ordered):
            return None
        if not is_ordering and not (values := self._possible(left, values, place)):
            is_negated = how is Op.NE
            test = self._false_unless_null(left, place, truth != is_negated)
            return _negated(test) if is_negated else test
        if how is Member:
            condition: _WithConstants = Member("", tuple(values), place=place)
        else:
            condition = Between("", *values, place=place) if how is Between else Compare("", how, *values, place=place)
        if (constant := self.constant(left)) is not None:
            if constant.value is None:
                return not truth
            value = as_type(constant.value, kind)
            return _holds(condition, value, kind) if type_of(value) is kind else None
        if is_ordering and self.inputs.has_two_types(operand):  # it may be ordered as either
            return None
        is_cast = self.inputs.operand(operand).type is not None
        is_plain_cast = is_cast and isinstance(bare(operand), exp.Cast) and not self.inputs.has_form(operand)
        may_differ = kind is Type.TEXT and is_plain_cast and not self._semantics.rewrites_views
        if may_differ and any(_MAY_BE_CONVERTED.fullmatch(str(value)) for value in values):
            return None
        converted, may_be_number = None, self._semantics.parser is None and not isinstance(given[0], bool)
        if kind is Type.DATE and (is_cast or how not in (Op.LT, Op.GE)):
            converted = is_cast
        elif kind is Type.TEXT and self._semantics.has_loose_collation:
            converted = self.inputs.has_form(operand)
        elif kind is Type.NUMBER and self._semantics.casts_blank_to_zero:
            converted = is_cast
        elif kind is Type.BOOLEAN and (self._semantics.lacks_booleans or may_be_number):
            converted = False
        return self._with_default(left, kind, condition, truth, converted)

    def _compared_constant(self, node: Any, left: Any) -> Known | None:
        """Where a dialect adds to both sides of a comparison of text, neither addition is nothing without the other."""
        forms = self.inputs.forms
        has_text_form = (form.type is Type.TEXT for form, _ in forms.matches(bare(left), "column"))
        if not (forms.has_literals and any(has_text_form)):
            return self.constant(node)
        return next((self.constant(fillings["v"]) for _, fillings in forms.matches(bare(node), "literal")), None)

    def _with_default(
        self, node: Any, kind: Type | None, unnamed: _WithConstants, truth: bool, converted: bool | None = None
    ) -> Test | bool:
        """The condition, which names no column yet, on a column or on COALESCE of a column and a constant."""
        node = bare(node)
        has_default = isinstance(node, exp.Coalesce) and len(node.expressions) == 1
        default = self.constant(node.expressions[0]) if has_default else None
        if default and default.value is not None:
            if kind is None:
                return False
            default = default if type_of(as_type(default.value, kind)) is kind else None
        operand = node.this if default else node
        own = replace(unnamed, column=self.inputs.use(operand, kind, converted))
        self.inputs.tested_blanks.update([own.column] if names_a_blank(own) else [])
        test = self._with_nan(own, operand) if kind is Type.NUMBER else own
        if default is None or default.value is None or kind is None:
            return test
        if _holds(own, as_type(default.value, kind), kind):
            return any_of(test, IsMissing(own.column, place=own.place))
        return test if truth else self._never_unknown(test)

    def _with_nan(self, condition: _WithConstants, operand: Any) -> Test:
        """A comparison takes NaN to lie above every number. This puts it where the engine has it."""
        passes = _holds(condition, NAN, Type.NUMBER)
        if self._semantics.casts_blank_to_zero and self.inputs.operand(operand).type:
            should_pass = _holds(condition, 0.0, Type.NUMBER)
        elif self._semantics.nan == "unordered":
            should_pass = isinstance(condition, Compare) and condition.op is Op.NE
        else:
            return condition
        nan = Compare(condition.column, Op.EQ if should_pass else Op.NE, NAN, place=condition.place)
        return condition if passes == should_pass else (any_of if should_pass else all_of)(condition, nan)

    def _never_unknown(self, test: Test | bool) -> Test | bool:
        """False where the test is unknown, like SQL's IS TRUE."""
        return test if isinstance(test, bool) else Not(describe(complement(lower(test, self.inputs.columns_in(test)))))


def _holds(condition: _WithConstants, value: Any, kind: Type) -> bool:
    if isinstance(condition, Pattern):
        return condition.affix.is_in(value, condition.text)
    return value in next(memberships(lower(condition, {condition.column: Input(condition.column, kind)}))).values


def _negation_in(node: Any) -> Any:
    """The node that holds the NOT of `IS NOT` or `NOT LIKE`, if there is one."""
    inner = node.this if isinstance(node, exp.Escape) else node
    return inner if inner.args.get("negate") else None


def combined(is_and: bool, parts: list[Test | bool]) -> Test | bool:
    if any(part is (not is_and) for part in parts):
        return not is_and
    tests = [part for part in parts if not isinstance(part, bool)]
    return (all_of if is_and else any_of)(*tests) if tests else is_and


def _negated(test: Test | bool) -> Test | bool:
    if isinstance(test, Member | IsMissing):
        return replace(test, negated=not test.negated)
    return not test if isinstance(test, bool) else test.part if isinstance(test, Not) else Not(test)
