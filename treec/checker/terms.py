"""Terms in SMT-LIB, as text: a solver reads that many times faster than Python can build it through calls."""

import math
import sys
from datetime import date
from fractions import Fraction
from itertools import count
from typing import Any

from treec.rules.blanks import NAN

# Stands for infinity: it lies above every double.
_BEYOND = Fraction(10**309)


def rational(value: Any) -> Fraction:
    """A double stands as its shortest decimal. That keeps all order, and makes it equal to the sum that gave it."""
    if isinstance(value, date):
        return Fraction(value.toordinal())
    if value is NAN:
        return 2 * _BEYOND
    if isinstance(value, float):
        return Fraction(repr(value)) if math.isfinite(value) else _BEYOND if value > 0 else -_BEYOND
    return Fraction(value)


def double(number: Fraction) -> float:
    if abs(number) <= sys.float_info.max:
        return float(number)
    return NAN if number >= 2 * _BEYOND else math.inf if number > 0 else -math.inf


def numeral(value: Any) -> str:
    number = rational(value)
    size = f"{abs(number.numerator)}.0"
    size = size if number.denominator == 1 else f"(/ {size} {number.denominator}.0)"
    return f"(- {size})" if number < 0 else size


def every(*terms: str) -> str:
    return f"(and true {' '.join(terms)})"


def some(*terms: str) -> str:
    return "true" if "true" in terms else f"(or false {' '.join(terms)})"


class SmtScript:
    """The commands that the solver has yet to read."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._numbers = count()
        self._names = {"true": "true"}

    def declare(self, sort: str, name: str | None = None) -> str:
        name = name or f"t{next(self._numbers)}"
        self._lines.append(f"(declare-const {name} {sort})")
        return name

    def number(self, is_whole: bool) -> str:
        return f"(to_real {self.declare('Int')})" if is_whole else self.declare("Real")

    def named(self, sort: str, term: str) -> str:
        """A short name for a term, which is the same for the same term."""
        if term not in self._names:
            self._names[term] = f"t{next(self._numbers)}"
            self._lines.append(f"(define-fun {self._names[term]} () {sort} {term})")
        return self._names[term]

    def state(self, fact: str, *given: str) -> None:
        self._lines.append(f"(assert (=> {every(*given)} {fact}))" if given else f"(assert {fact})")

    def take(self) -> str:
        lines, self._lines = self._lines, []
        return "\n".join(lines)
