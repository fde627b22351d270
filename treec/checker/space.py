"""All possible rows, as a finite grid of cells. A set of one column's cells is a bit mask."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import chain, count, pairwise
from typing import Any, TypeAlias

from treec.errors import TreecError
from treec.rules.ast import Blank, Input, Outcome, Type
from treec.rules.blanks import NAN
from treec.rules.lower import All, Formula, In, join, memberships
from treec.rules.values import Choices, Cut, Ranges, Span, ValueSet

Box: TypeAlias = dict[int, int]
Point: TypeAlias = list[int]
Row: TypeAlias = dict[str, Outcome]


class Axis:
    """One column's cells. `examples` holds an ordinary-looking value from each; missing, if it may be, is the first."""

    def __init__(self, column: Input, sets: Iterable[ValueSet], keep_promises: bool) -> None:
        self.name, self.type = column.name, column.type
        promised = column if keep_promises else Input(column.name, column.type.compared_as, sentinels=column.sentinels)
        self.examples: list[Any] = [] if promised.required else [None]
        self._first_value = len(self.examples)
        self._spans: list[Span] = []
        self._has_other = False
        # A blank has a cell only where SQL asks for it. Elsewhere it is like its neighbours, or else is missing.
        self._has_blank = column.blank is Blank.TESTED
        if column.type.is_ordered:
            self._add_spans(promised, {cut for values in sets if isinstance(values, Ranges) for cut in values.cuts})
        else:
            self._add_choices(promised, {v for values in sets if isinstance(values, Choices) for v in values.listed})
        self._cell_of = {value: cell for cell, value in enumerate(self.examples)}
        self.everything = (1 << len(self.examples)) - 1
        self.present = self.everything >> self._first_value << self._first_value

    def _add_spans(self, column: Input, cuts: set[Cut]) -> None:
        low, high = (None if v is None else Cut(v, after) for v, after in ((column.low, False), (column.high, True)))
        cuts = cuts | {Cut(value, after) for value in column.sentinels for after in (False, True)}
        has_nan = self._has_blank and not column.required and any(cut.value == NAN for cut in cuts)
        cuts = {cut for cut in cuts if cut.value != NAN and (not low or cut > low) and (not high or cut < high)}
        allowed: list[Any] = sorted(column.values or ())
        for span in map(Span._make, pairwise([low, *sorted(cuts), high])):
            # Values beside the rules' own bounds look more ordinary than the ends of a declared range.
            own = Span(*(cut if cut in cuts else None for cut in span))
            nearest: Iterable[Any] = chain(_values_near(own, column.type), _values_near(span, column.type))
            if allowed:
                nearest = allowed[_first_above(allowed, span.low, 0) :][:1]
            value = next((value for value in nearest if _is_within(value, span, column.type)), None)
            if value is not None and value not in column.sentinels:
                self.examples.append(value)
                self._spans.append(span)
        if has_nan:
            self.examples.append(NAN)
            self._spans.append(Span(Cut(NAN, False), Cut(NAN, True)))

    def _add_choices(self, column: Input, mentioned: set[Any]) -> None:
        blank = [""] if "" in mentioned and self._has_blank and not column.required else []
        if column.values or column.type is Type.BOOLEAN:
            self.examples += [v for v in dict.fromkeys(column.values or (False, True)) if v not in column.sentinels]
            self.examples += blank
        else:
            self._has_other = True
            others = (f"other{number or ''}" for number in count())
            other = next(other for other in others if other not in mentioned and other not in column.sentinels)
            self.examples += [*sorted(mentioned - {"", *column.sentinels}), *blank, other]

    def mask(self, values: ValueSet) -> int:
        if isinstance(values, Choices):
            mask = sum(1 << self._cell_of[value] for value in values.listed if value in self._cell_of)
            mask = self.present & ~mask if values.inverted else mask
        else:
            mask = self.present if values.from_below else 0
            for cut in values.cuts:
                cell = _first_above(self.examples, cut, self._first_value)
                mask ^= self.everything >> cell << cell
        return mask | (self.everything ^ self.present if values.missing else 0)

    def is_one_value(self, cell: int) -> bool:
        return cell < self._first_value or self._spans[cell - self._first_value].is_point

    def values(self, mask: int) -> ValueSet:
        missing = bool(mask & ~self.present)
        inside = [bool(mask >> cell & 1) for cell in range(self._first_value, len(self.examples))]
        if not self.type.is_ordered:
            inverted = self._has_other and inside[-1]
            cells = zip(self.examples[self._first_value :], inside, strict=True)
            listed = frozenset(value for value, is_inside in cells if is_inside != inverted)
            return Choices(listed, inverted, missing, self.type is Type.BOOLEAN)
        steps = zip(pairwise(inside), pairwise(self._spans), strict=True)
        cuts = [above.low if now else below.high for (before, now), (below, above) in steps if before != now]
        if self.examples[-1] is NAN and inside[-2:] in ([False, True], [True, False]):
            cuts[-1:] = self._spans[-1]
        return Ranges(tuple(filter(None, cuts)), inside[:1] == [True], missing)


def _first_above(values: list[Any], cut: Cut | None, start: int) -> int:
    return start if cut is None else (bisect_right if cut.after else bisect_left)(values, cut.value, start)


def _is_within(value: Any, span: Span, kind: Type) -> bool:
    low, high = span
    is_whole = kind is not Type.INTEGER or value.is_integer()
    return is_whole and (not low or Cut(value, False) >= low) and (not high or Cut(value, True) <= high)


def _values_near(span: Span, kind: Type) -> Iterator[Any]:
    """Values to try, the most ordinary first. If the span holds any value, it holds one of these."""
    ends = [(cut.value, step) for cut, step in ((span.low, 1), (span.high, -1)) if cut]
    yield from (value for value, _ in ends)
    if kind is Type.DATE:
        days = [day.toordinal() + step for day, step in ends] or [date(2024, 1, 1).toordinal()]
        yield from (date.fromordinal(day) for day in days if 1 <= day <= date.max.toordinal())
        return
    ends = [(value, step) for value, step in ends if math.isfinite(value)]
    yield from (float(math.floor(value) + 1 if step > 0 else math.ceil(value) - 1) for value, step in ends)
    yield 0.0
    if len(ends) == 2:
        yield from (round(ends[0][0] / 2 + ends[1][0] / 2, digits) for digits in range(1, 18))
    yield from (math.nextafter(value, step * math.inf) for value, step in ends)


@dataclass(eq=False, slots=True)
class Region:
    """The points of `box` that lie in some region of each of the `choices`. A mask of 0 in the box makes it empty."""

    box: Box
    choices: tuple[tuple[Region, ...], ...] = ()
    opposite: Region | None = field(default=None, repr=False)

    def __and__(self, other: Region) -> Region:
        return intersection((self, other))

    def __contains__(self, point: Point) -> bool:
        for axis, mask in self.box.items():
            if not mask >> point[axis] & 1:
                return False
        return all(any(point in region for region in choice) for choice in self.choices)


def intersection(regions: Iterable[Region]) -> Region:
    box: Box = {}
    choices: tuple[tuple[Region, ...], ...] = ()
    for region in regions:
        for axis, mask in region.box.items():
            box[axis] = box.get(axis, -1) & mask
        choices += region.choices
    return Region(box, choices)


def union(regions: Sequence[Region]) -> Region:
    if len(regions) == 1:
        return regions[0]
    shared = set.intersection(*(set(region.box) for region in regions)) if regions else set()
    hull = dict.fromkeys(sorted(shared), 0)
    for region in regions:
        for axis in hull:
            hull[axis] |= region.box[axis]
    return Region(hull, (tuple(regions),))


class Space:
    def __init__(self, columns: Mapping[str, Input], formulas: Iterable[Formula], keep_promises: bool) -> None:
        """The coarsest grid in which each of the `formulas`, and each of their parts, is a set of whole cells."""
        sets: dict[str, list[ValueSet]] = {name: [] for name in columns}
        for formula in formulas:
            for test in memberships(formula):
                if not isinstance(test.column, str):
                    raise TreecError("the checker cannot yet reason about patterns, or about two columns")
                sets[test.name].append(test.values)
        self.axes = [Axis(column, sets[name], keep_promises) for name, column in columns.items()]
        self._axis_of = {name: axis for axis, name in enumerate(columns)}
        self.all_present = Region({at: a.present for at, a in enumerate(self.axes) if a.present != a.everything})
        # Where to look for findings, in turn: those that need no missing value are the ones that surprise.
        self.scopes = [self.all_present, Region({})] if self.all_present.box else [Region({})]

    def region(self, formula: Formula) -> Region:
        if isinstance(formula, In):
            axis = self._axis_of[formula.name]
            return Region({axis: self.axes[axis].mask(formula.values)})
        return (intersection if isinstance(formula, All) else union)([self.region(part) for part in formula.parts])

    def outside(self, region: Region) -> Region:
        if region.opposite is None:
            exits = [Region({axis: self.axes[axis].everything & ~mask}) for axis, mask in region.box.items()]
            exits += [intersection(map(self.outside, choice)) for choice in region.choices]
            region.opposite = union(exits)
        return region.opposite

    def formula(self, box: Box) -> Formula:
        return join(All, [In(self.axes[axis].name, self.axes[axis].values(box[axis])) for axis in sorted(box)])

    def corner(self, box: Box) -> Point:
        point = [0] * len(self.axes)
        for axis, mask in box.items():
            point[axis] = lowest(mask)
        return point

    def row(self, point: Point) -> Row:
        values = (axis.examples[cell] for axis, cell in zip(self.axes, point, strict=True))
        return {axis.name: math.nan if value is NAN else value for axis, value in zip(self.axes, values, strict=True)}


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def runs(mask: int) -> Iterator[tuple[int, int]]:
    """The first cell of each run of set bits, and the cell after its last."""
    while mask:
        start = lowest(mask)
        mask += 1 << start
        end = lowest(mask)
        mask ^= 1 << end
        yield start, end
