"""What the solver is told about a `let`.

For proofs, only what holds for doubles: when the result is missing, its sign, and that rounding keeps order. To find
rows it is told that the arithmetic is exact, which is nearly so; such a row counts only once it has been replayed.
"""

import math
from collections.abc import Callable
from datetime import date
from functools import reduce
from itertools import product
from typing import NamedTuple

from treec.checker.derived import UNLESS, applied
from treec.checker.terms import SmtScript, every, numeral, some
from treec.rules.expressions import Arithmetic, Column, Constant, Expression

_INFINITY = numeral(math.inf)


class Quantity(NamedTuple):
    """A number, or a date as its ordinal. Where it is missing, its value means nothing."""

    value: str
    missing: str = "false"
    is_date: bool = False
    # Constants that it is worth comparing with, such as its declared bounds.
    marks: tuple[float, ...] = ()
    # The inputs that it comes from, under any name.
    origins: frozenset[str] = frozenset()
    is_whole: bool = False


class _Operation(NamedTuple):
    left: Quantity
    right: Quantity
    result: Quantity


class Calculator:
    def __init__(self, script: SmtScript, column: Callable[[str], Quantity], is_exact: bool, is_finite: bool) -> None:
        self._script, self._column, self._is_exact, self._is_finite = script, column, is_exact, is_finite
        self._operations: dict[str, dict[tuple[Quantity, Quantity], _Operation]] = {"+": {}, "*": {}, "/": {}}
        self._periods: dict[tuple[Quantity, Quantity], Quantity] = {}

    def quantity(self, expression: Expression) -> Quantity:
        if isinstance(expression, Column):
            return self._column(expression.name)
        if isinstance(expression, Constant):
            return _constant(expression.value)
        assert isinstance(expression, Arithmetic)
        sign, (first, *others) = expression.operator, map(self.quantity, expression.operands)
        if sign == UNLESS:
            listed = (f"(= {first.value} {other.value})" for other in others)
            return first._replace(missing=self._script.named("Bool", some(first.missing, *listed)))
        if sign in ("min", "max", "coalesce"):
            return reduce(lambda left, right: self._either(sign, left, right), others, first)
        if not others:
            return (
                first._replace(value=self._size(first), marks=tuple(map(abs, first.marks)))
                if sign == "abs"
                else _negated(first)
            )
        if first.is_date:
            return self._days(first, others[0])
        return self._rounded("+", first, _negated(others[0])) if sign == "-" else self._rounded(sign, first, others[0])

    def _days(self, later: Quantity, earlier: Quantity) -> Quantity:
        if (later, earlier) not in self._periods:
            days, missing = self._script.number(is_whole=True), some(later.missing, earlier.missing)
            self._script.state(f"(= {days} (- {later.value} {earlier.value}))")
            self._periods[later, earlier] = Quantity(days, missing, False, (), later.origins | earlier.origins, True)
        return self._periods[later, earlier]

    def _either(self, sign: str, left: Quantity, right: Quantity) -> Quantity:
        if sign == "coalesce":
            takes_right, missing = left.missing, every(left.missing, right.missing)
        else:
            takes_right = f"({'<' if sign == 'min' else '>'} {right.value} {left.value})"
            missing = some(left.missing, right.missing)
        value = self._script.named("Real", f"(ite {takes_right} {right.value} {left.value})")
        marks, origins = _extremes([*left.marks, *right.marks]), left.origins | right.origins
        is_whole = left.is_whole and right.is_whole
        return Quantity(value, self._script.named("Bool", missing), left.is_date, marks, origins, is_whole)

    def _rounded(self, sign: str, left: Quantity, right: Quantity) -> Quantity:
        known = self._operations[sign]
        if operation := known.get((left, right)) or (sign != "/" and known.get((right, left))):
            return operation.result
        corners = [(a, b, c) for a, b in product(left.marks, right.marks) if (c := applied(sign, a, b)) is not None]
        marks, origins = _extremes([c for _, _, c in corners]), left.origins | right.origins
        is_whole = sign != "/" and left.is_whole and right.is_whole
        if "true" in (left.missing, right.missing):
            return Quantity("0.0", "true", False, marks, origins, is_whole)
        missing = self._script.named("Bool", some(left.missing, right.missing, self._undefined(sign, left, right)))
        result = Quantity(self._script.number(is_whole), missing, False, marks, origins, is_whole)
        operation = _Operation(left, right, result)
        a, b, c = (each.value for each in operation)
        if not self._is_finite:  # or else they follow from exactness
            self._script.state(f"(<= (- {_INFINITY}) {c} {_INFINITY})")
            self._script.state(every(*self._laws(sign, operation)), f"(not {missing})")
        if self._is_exact:
            exact = f"(= (* {c} {b}) {a})" if sign == "/" else f"(= {c} ({sign} {a} {b}))"
            self._script.state(exact, f"(not {some(missing, self._infinite(left), self._infinite(right))})")
        else:
            related = [other for other in known.values() if other.result.origins & origins]
            related += [other._replace(left=other.right, right=other.left) for other in related if sign != "/"]
            for other in (*related, *(_Operation(*map(_constant, corner)) for corner in corners)):
                self._keep_order(sign, operation, other)
                self._keep_order(sign, other, operation)
        known[left, right] = operation
        return operation.result

    def _undefined(self, sign: str, left: Quantity, right: Quantity) -> str:
        (a, b), (a_is_infinite, b_is_infinite) = (left.value, right.value), map(self._infinite, (left, right))
        if sign == "+":
            return every(a_is_infinite, f"(= {a} (- {b}))")
        if sign == "*":
            return some(every(a_is_infinite, f"(= {b} 0.0)"), every(b_is_infinite, f"(= {a} 0.0)"))
        return some(f"(= {b} 0.0)", every(a_is_infinite, b_is_infinite))

    def _laws(self, sign: str, operation: _Operation) -> list[str]:
        """What holds whenever the result is present."""
        a, b, c = (each.value for each in operation)
        a_is_infinite, b_is_infinite, c_is_infinite = map(self._infinite, operation)
        if sign == "+":
            laws = [f"(=> {some(a_is_infinite, b_is_infinite)} {c_is_infinite})"]
            laws += [f"(= ({op} {c} 0.0) ({op} {a} (- {b})))" for op in "<>"]
            return laws + [f"(=> ({op} {x} 0.0) ({op} {c} {y}))" for op in ("<=", ">=") for x, y in ((a, b), (b, a))]
        laws = [
            f"(=> (and ({first} {a} 0.0) ({second} {b} 0.0)) ({'>=' if first == second else '<='} {c} 0.0))"
            for first, second in product(("<=", ">="), repeat=2)
        ]
        laws += [f"(=> {a_is_infinite} {c_is_infinite})"]
        laws += [f"(=> {b_is_infinite} {c_is_infinite if sign == '*' else f'(= {c} 0.0)'})"]
        a, b, c = map(self._size, operation)
        if sign == "*":
            return laws + [f"(=> ({op} {x} 1.0) ({op} {c} {y}))" for op in ("<=", ">=") for x, y in ((a, b), (b, a))]
        laws += [f"(=> ({op} 1.0 {b}) ({op} {c} {a}))" for op in ("<=", ">=")]
        # The quotient of two doubles that differ is too far from 1 to be rounded to it.
        return laws + [f"(= ({op} {a} {b}) ({op} {c} 1.0))" for op in "<>"]

    def _keep_order(self, sign: str, less: _Operation, more: _Operation) -> None:
        """For a product or a quotient it is the order of sizes, from which the laws of signs give the rest."""
        (a, b, c), (x, y, z) = ([q.value if sign == "+" else self._size(q) for q in each] for each in (less, more))
        present = f"(not {some(less.result.missing, more.result.missing)})"
        self._script.state(f"(<= {c} {z})", present, f"(<= {a} {x})", f"({'>=' if sign == '/' else '<='} {b} {y})")

    def _size(self, quantity: Quantity) -> str:
        return self._script.named("Real", f"(ite (< {quantity.value} 0.0) (- {quantity.value}) {quantity.value})")

    def _infinite(self, quantity: Quantity) -> str:
        return "false" if self._is_finite else self._script.named("Bool", f"(>= {self._size(quantity)} {_INFINITY})")


def _constant(value: float | date) -> Quantity:
    if isinstance(value, date):
        return Quantity(numeral(value), is_date=True)
    return Quantity(numeral(value), marks=(value,), is_whole=float(value).is_integer())


def _negated(quantity: Quantity) -> Quantity:
    return quantity._replace(value=f"(- {quantity.value})", marks=tuple(-mark for mark in quantity.marks))


def _extremes(marks: list[float]) -> tuple[float, ...]:
    return tuple({min(marks), max(marks)}) if marks else ()
