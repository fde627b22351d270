"""What ties the axes of a space to each other, as facts about their cells."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from datetime import date
from fractions import Fraction
from itertools import combinations
from typing import Any, TypeAlias

from treec.checker.arithmetic import Calculator, Quantity
from treec.checker.axis import Axis, runs
from treec.checker.derived import FirstMatch, Sum
from treec.checker.space import Region, Space
from treec.checker.terms import SmtScript, every, numeral, rational, some
from treec.rules.blanks import NAN
from treec.rules.conditions import Affix
from treec.rules.expressions import Expression
from treec.rules.lower import Match, Pair
from treec.rules.types import Type
from treec.rules.values import Span

# The rank of the wish that a number be far from infinite.
FINITE = 4
_MOST_MARKS = 6
# Any score or output may be another version of any other.
_COMPUTED = frozenset([""])
# The parts of a score, each as cases of which just one holds, with their points.
_Parts: TypeAlias = defaultdict[Hashable, Any]


class Theory:
    """`at_least` gives the term for: this axis is at or above that cell. The `absent` inputs are missing."""

    def __init__(
        self, space: Space, script: SmtScript, at_least: Callable[[int, int], str], absent: Collection[int]
    ) -> None:
        self._space, self._script, self._at_least, self._absent = space, script, at_least, absent
        self._is_exact = space.wants_rows
        is_finite = space.wants_rows and not space.allows_infinity
        self._calculator = Calculator(
            script, lambda name: self._quantity(space.axis_of[name]), self._is_exact, is_finite
        )
        self._quantities: dict[int, Quantity] = {}
        self._shares: dict[tuple[tuple[str, Fraction], ...], str] = {}
        self._sums: dict[str, _Parts] = {}
        self._texts: dict[str, int] = {}
        # By axis: the variable for its value. Texts are numbered, and those that no rule lists are below zero.
        self.variables: dict[int, str] = {}
        # What makes a row look ordinary, for the solver to assume if it can: each a rank, the lowest first to go.
        self.wishes: dict[str, int] = {}
        numbers = (cut.value for axis in space.axes for span in axis.spans for cut in span if cut)
        self._large = max([100.0, *(10 * abs(n) for n in numbers if isinstance(n, float) and abs(n) < 1e15)])
        for at in absent:
            script.state(self.in_cell(at, 0))
        # The axes whose facts are stated.
        self.tied: set[int] = set()
        # Patterns and pairs of texts bear on each other, so they are tied together.
        others = ((at, space.axis_of[s[0]]) for at, s in enumerate(space.subjects) if not isinstance(s, str))
        self._of_texts = {at for at, column in others if space.axes[column].type is Type.TEXT}

    def tie(self, axes: Iterable[int]) -> None:
        """State the facts about these axes and those behind them."""
        space = self._space
        new = set[int]().union(*(space.behind[at] for at in axes)) - self.tied
        if not new.isdisjoint(self._of_texts):
            new = new.union(*(space.behind[at] for at in self._of_texts)) - self.tied
        self.tied |= new
        patterns: defaultdict[int, dict[Match, str]] = defaultdict(dict)
        for at in sorted(new):
            if isinstance(subject := space.subjects[at], Pair):
                self._tie_pair(at, *(space.axis_of[name] for name in subject))
            elif isinstance(subject, Match):
                patterns[space.axis_of[subject.column]][subject] = self._tie_match(at, subject)
            elif isinstance(derivation := space.derivations.get(at), FirstMatch):
                self._tie_first_match(at, derivation)
            elif derivation is not None:
                self._quantity(at)
        self._relate_patterns(patterns)

    def in_cell(self, axis: int, cell: int) -> str:
        return self._in_mask(axis, 1 << cell)

    def _wish(self, rank: int, fact: str) -> None:
        if self._is_exact:
            self.wishes[flag := self._script.declare("Bool")] = rank
            self._script.state(fact, flag)

    def _in_mask(self, axis: int, mask: int) -> str:
        return some(*(f"(and {self._at_least(axis, a)} (not {self._at_least(axis, b)}))" for a, b in runs(mask)))

    def _missing(self, axis: int) -> str:
        return "true" if axis in self._absent else f"(not {self._at_least(axis, self._space.axes[axis].first_value)})"

    def _inside(self, region: Region) -> str:
        bounds = (self._in_mask(axis, mask) for axis, mask in region.box.items())
        return every(*bounds, *(some(*map(self._inside, choice)) for choice in region.choices))

    def _tie_first_match(self, at: int, derivation: FirstMatch) -> None:
        axis, undecided = self._space.axes[at], "true"
        for region, (_, outcome) in zip(self._space.terms[at], derivation.terms, strict=True):
            holds = self._script.named("Bool", self._inside(region))
            self._script.state(self.in_cell(at, axis.cell(outcome)), undecided, holds)
            undecided = self._script.named("Bool", f"(and {undecided} (not {holds}))")
        self._script.state(self._missing(at), undecided)

    def _tie_pair(self, at: int, left: int, right: int) -> None:
        is_text = self._space.axes[left].type is Type.TEXT
        a, b = (self._text(side) if is_text else self._quantity(side).value for side in (left, right))
        self._script.state(f"(= {self._missing(at)} {some(self._missing(left), self._missing(right))})")
        for cell, op in enumerate(("=", "distinct") if is_text else "<=>", 1):
            self._script.state(f"({op} {a} {b})", self.in_cell(at, cell))

    def _quantity(self, at: int) -> Quantity:
        if at in self._quantities:
            return self._quantities[at]
        axis, derivation, step = self._space.axes[at], self._space.derivations.get(at), None
        if isinstance(derivation, Expression):
            quantity = self._calculator.quantity(derivation)
            self._script.state(f"(= {self._missing(at)} {quantity.missing})")
        elif isinstance(derivation, Sum):
            step = _step(derivation)
            is_whole = all(each.denominator == 1 for each in step)
            quantity = Quantity(self._sum(at, derivation), origins=_COMPUTED, is_whole=is_whole)
        else:
            quantity = self._free(at)
        for cell, span in enumerate(axis.spans, axis.first_value) if quantity.missing != "true" else ():
            bounds = _bounds(quantity.value, span) if step is None else _on_steps(quantity.value, span, *step)
            self._script.state(every(*bounds), self.in_cell(at, cell))
            if isinstance(derivation, Expression) and not span.is_point and axis.type is not Type.DATE:
                off = (f"(distinct {quantity.value} {numeral(cut.value)})" for cut in span if cut)
                self._wish(1, f"(=> {self.in_cell(at, cell)} {every(*off)})")
        self._quantities[at] = quantity
        return quantity

    def _free(self, at: int) -> Quantity:
        axis = self._space.axes[at]
        column, is_date = axis.column, axis.type is Type.DATE
        self.variables[at] = self._script.declare("Real" if column.type is Type.NUMBER else "Int")
        value = self.variables[at] if column.type is Type.NUMBER else f"(to_real {self.variables[at]})"
        origins = _COMPUTED if at in self._space.derivations else frozenset([axis.name.rstrip("′")])
        if column.values:
            self._script.state(some(*(f"(= {value} {numeral(each)})" for each in column.values)))
        if is_date:
            self._script.state(f"(<= 1.0 {value} {numeral(date.max)})")
            self._wish(0, f"(<= {numeral(date(2000, 1, 1))} {value} {numeral(date(2030, 1, 1))})")
            return Quantity(value, self._missing(at), is_date=True, origins=origins)
        end = numeral(math.inf if column.type is Type.NUMBER else sys.float_info.max)
        self._script.state(f"(<= (- {end}) {value} {numeral(NAN) if column.blank else end})")
        if at not in self._space.derivations and at not in self._absent:
            self._wish(0, f"(<= 1.0 {value} 100.0)")
            self._wish(2, f"(<= 0.0 {value})")
            self._wish(3, f"(<= {numeral(-self._large)} {value} {numeral(self._large)})")
            self._wish(FINITE, f"(<= {numeral(-1e30)} {value} {numeral(1e30)})")
        ends = sorted({cut.value for span in axis.spans for cut in span if cut and cut.value is not NAN})
        marks = tuple(ends if len(ends) <= _MOST_MARKS else (ends[0], ends[-1]))
        return Quantity(value, self._missing(at), False, marks, origins, column.type is Type.INTEGER)

    def _sum(self, at: int, derivation: Sum) -> str:
        """The rules on one axis make one share, whose bounds spare the solver from trying every way to add them."""
        parts: _Parts = defaultdict(Counter)
        for region, (_, points) in zip(self._space.terms[at], derivation.terms, strict=True):
            if region.is_one_bound:
                ((axis, mask),) = region.box.items()
                cells = range(len(self._space.axes[axis].examples))
                parts[axis].update({self.in_cell(axis, cell): points * (mask >> cell & 1) for cell in cells})
            else:
                holds = self._script.named("Bool", self._inside(region))
                parts[holds].update({holds: points, f"(not {holds})": Fraction(0)})
        parts[None].update({"true": derivation.base})
        total = self._total(parts)
        # Two versions of a score differ by less than their own bounds show.
        for earlier, others in self._sums.items():
            if 2 * len(parts.keys() & others.keys()) > len(parts):
                changes: _Parts = defaultdict(Counter, {key: cases.copy() for key, cases in parts.items()})
                for key, cases in others.items():
                    changes[key].subtract(cases)
                self._script.state(f"(= (- {total} {earlier}) {self._total(changes)})")
        self._sums[total] = parts
        return total

    def _total(self, parts: _Parts) -> str:
        shares = (self._share(*cases.items()) for cases in parts.values() if any(cases.values()))
        return self._script.named("Real", f"(+ 0.0 0.0 {' '.join(shares)})")

    def _share(self, *cases: tuple[str, Fraction]) -> str:
        """A variable for the points of whichever case holds. Two scores have the same one, so it cancels."""
        if cases not in self._shares:
            share = self._shares[cases] = self._script.declare("Real")
            amounts = sorted({points for _, points in cases})
            self._script.state(f"(<= {numeral(amounts[0])} {share} {numeral(amounts[-1])})")
            for holds, points in cases:
                self._script.state(f"(and (<= {share} {numeral(points)}) (>= {share} {numeral(points)}))", holds)
        return self._shares[cases]

    def _text(self, at: int) -> str:
        if at not in self.variables:
            variable = self.variables[at] = self._script.declare("Int")
            axis = self._space.axes[at]
            for cell, text in _listed(axis):
                number = self._texts.setdefault(text, len(self._texts))
                is_possible = not axis.column.trimmed or text == text.strip(" ")
                self._script.state(f"(= {variable} {number})" if is_possible else "false", self.in_cell(at, cell))
            if axis.has_other:
                self._script.state(f"(< {variable} 0)", self.in_cell(at, len(axis.examples) - 1))
        return self.variables[at]

    def _tie_match(self, at: int, match: Match) -> str:
        column = self._space.axis_of[match.column]
        axis, holds = self._space.axes[column], self._at_least(at, self._space.axes[at].cell(True))
        self._script.state(f"(= {self._missing(at)} {self._missing(column)})")
        listed = sum(1 << cell for cell, _ in _listed(axis))
        matching = sum(1 << cell for cell, text in _listed(axis) if match.affix.is_in(text, match.text))
        self._script.state(f"(= {holds} {self._in_mask(column, matching)})", self._in_mask(column, listed))
        edge = {Affix.PREFIX: match.text[:1], Affix.SUFFIX: match.text[-1:]}.get(match.affix)
        if not match.text:
            self._script.state(some(holds, self._missing(at)))
        elif axis.column.trimmed and edge == " ":
            self._script.state(f"(not {holds})")
        return holds

    def _relate_patterns(self, patterns: dict[int, dict[Match, str]]) -> None:
        """Facts about two patterns at a time are all there are: see `subjects.text_with`."""
        for column, each in patterns.items():
            # Prefixes, and suffixes, that extend the same one exclude each other.
            rivals: defaultdict[tuple[Affix, Match | None], list[str]] = defaultdict(list)
            for match, holds in each.items():
                found = self._space.patterns[column].found_in(match.text)
                implied = [other for other in found if other.affix in (match.affix, Affix.SUBSTRING)]
                self._script.state(every(*map(each.__getitem__, implied)), holds)
                if match.affix is not Affix.SUBSTRING:
                    shorter = (m for m in implied if m.affix is match.affix and m != match)
                    rivals[match.affix, max(shorter, key=lambda m: len(m.text), default=None)].append(holds)
            for group in rivals.values():
                earlier = "false"
                for holds in group:
                    self._script.state(f"(not {earlier})", holds)
                    self._script.state(some_so_far := self._script.declare("Bool"), some(earlier, holds))
                    earlier = some_so_far
        for left, right in combinations((at for at in patterns if at in self.variables), 2):
            equal = (
                f"(= {self.variables[left]} {self.variables[right]})",
                f"(not {some(*map(self._missing, (left, right)))})",
            )
            for match, holds in patterns[left].items():
                if twin := patterns[right].get(match._replace(column=self._space.axes[right].name)):
                    self._script.state(f"(= {holds} {twin})", *equal)


def _listed(axis: Axis) -> Iterator[tuple[int, str]]:
    """The cells that hold one text."""
    return enumerate(axis.examples[axis.first_value : len(axis.examples) - axis.has_other], axis.first_value)


def _bounds(value: str, span: Span) -> Iterator[str]:
    if span.low:
        yield f"({'>' if span.low.after else '>='} {value} {numeral(span.low.value)})"
    if span.high:
        yield f"({'<=' if span.high.after else '<'} {value} {numeral(span.high.value)})"


def _step(score: Sum) -> tuple[Fraction, Fraction]:
    """Every total is the first of these plus a multiple of the second."""
    scale = math.lcm(*(points.denominator for _, points in score.terms))
    return score.base, Fraction(math.gcd(*(int(points * scale) for _, points in score.terms)) or 1, scale)


def _on_steps(value: str, span: Span, base: Fraction, step: Fraction) -> Iterator[str]:
    """The bounds, drawn in to totals that there can be."""
    if span.low:
        steps = (rational(span.low.value) - base) / step
        yield f"(>= {value} {numeral(base + step * (math.floor(steps) + 1 if span.low.after else math.ceil(steps)))})"
    if span.high:
        steps = (rational(span.high.value) - base) / step
        yield f"(<= {value} {numeral(base + step * (math.floor(steps) if span.high.after else math.ceil(steps) - 1))})"
