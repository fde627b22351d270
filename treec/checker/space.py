"""All possible rows, as a finite grid of cells with an axis for each column, `Pair` and `Match`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, reduce
from operator import and_, or_
from typing import Any, TypeAlias

from treec.checker.affixes import AffixAxis, affixes_in
from treec.checker.axis import Axis, lowest
from treec.checker.derived import Derivation, Sum, calculation, formulas_in, sources_of, subjects_in
from treec.checker.patterns import concise
from treec.checker.subjects import Patterns, subjects_of, text_with
from treec.rules.blanks import NAN
from treec.rules.conditions import Test, all_of
from treec.rules.describe import describe
from treec.rules.expressions import Expression
from treec.rules.lower import All, Formula, In, Match, Pair, Subject, columns_behind, join, memberships
from treec.rules.sharing import once_per_object
from treec.rules.statements import Input
from treec.rules.types import Outcome, Type
from treec.rules.values import Choices, Cut

Box: TypeAlias = dict[int, int]
Point: TypeAlias = list[int]
Row: TypeAlias = dict[str, Outcome]
# The cells of a `Match`.
_MISSING, _FALSE, _TRUE = range(3)


class Replayed(list[int]):
    """The point of a whole row, with the value of each column and `Pair` as the rules compute it."""

    values: dict[Subject, Any]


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
        return not self.choices or all(any(point in region for region in choice) for choice in self.choices)

    @property
    def is_one_bound(self) -> bool:
        return len(self.box) == 1 and not self.choices

    def box_around(self, point: Point) -> Box:
        """The part of the region that one of its points lies in, as far as that is a box."""
        if not self.choices:
            return self.box
        taken = (next(region for region in choice if point in region) for choice in self.choices)
        return intersection([Region(self.box), *(Region(region.box_around(point)) for region in taken)]).box

    def projection(self, axis: int, box: Box) -> int:
        """The cells of an axis at which the region meets a box on the others, and perhaps a few more."""
        if not overlap(self.box, box):
            return 0
        masks = (reduce(or_, (region.projection(axis, box) for region in choice), 0) for choice in self.choices)
        return reduce(and_, masks, self.box.get(axis, -1))


def overlap(first: Box, second: Box) -> bool:
    return all(mask & second.get(axis, -1) for axis, mask in first.items())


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
    is_one_bound = len(hull) == 1 and all(region.is_one_bound for region in regions)
    return Region(hull, () if is_one_bound else (tuple(regions),))


class Space:
    def __init__(
        self,
        columns: Mapping[str, Input],
        formulas: Iterable[Formula],
        keep_promises: bool,
        derivations: Mapping[str, Derivation],
    ) -> None:
        """The coarsest grid in which each of the `formulas`, and each of their parts, is a set of whole cells."""
        tests = [test for formula in formulas for test in memberships(formula)]
        subjects = subjects_of(columns, tests, derivations)
        affixes = affixes_in(subjects, derivations)
        subjects = {s: each for s, each in subjects.items() if not (isinstance(s, Match) and s.column in affixes)}
        self.subjects = list(subjects)
        self.axis_of = {subject: at for at, subject in enumerate(subjects)}
        self.axis_of |= {match: self.axis_of[name] for name, matches in affixes.items() for match in matches}
        self.inputs = [at for at, s in enumerate(subjects) if isinstance(s, str) and s not in derivations]
        self.axes = [
            AffixAxis(column, sets, keep_promises, affixes[subject])
            if isinstance(subject, str) and subject in affixes
            else Axis(column, sets, keep_promises or subject in derivations or not isinstance(subject, str))
            for subject, (column, sets) in subjects.items()
        ]
        self._region_of = once_per_object(self._bounded)
        self.derivations = {self.axis_of[name]: d for name, d in derivations.items() if name in subjects}
        self._lets = {at: calculation(d) for at, d in self.derivations.items() if isinstance(d, Expression)}
        # Whether some axes follow from others, so that not every point is that of a row.
        self.is_tied = len(self.inputs) < len(self.axes)
        # The axes that a finding can turn on.
        self.tested = sorted({self.axis_of[test.column] for test in tests})
        self.terms = {at: list(map(self.region, formulas_in(d))) for at, d in self.derivations.items()}
        behind = {name for subject in subjects if not isinstance(subject, str) for name in columns_behind(subject)}
        behind.update(*map(sources_of, self.derivations.values()))
        # The inputs from which nothing follows. A row may move along them, and is still a row.
        self.free = [at for at in self.inputs if self.subjects[at] not in behind]
        matches: defaultdict[int, dict[Match, int]] = defaultdict(dict)
        for at, subject in enumerate(subjects):
            if isinstance(subject, Match):
                matches[self.axis_of[subject.column]][subject] = at
        # By the axis of their column.
        self.patterns = {at: Patterns(axes) for at, axes in matches.items()}
        self._valued = [at for at, subject in enumerate(subjects) if not isinstance(subject, Match)]
        # The boxes of one check or diff share most of their bounds.
        self._bound = cache(lambda axis, mask: describe(self.formula({axis: mask})))
        self.wants_rows = self.allows_infinity = False
        optional = (at for at in self.inputs if self.axes[at].first_value)
        self.all_present = Region({at: self.axes[at].present for at in optional})
        # Where to look for findings, in turn: those that need no missing value are the ones that surprise.
        self.scopes = [self.all_present, Region({})] if self.all_present.box else [Region({})]
        if defined := {at: self.axes[at].present for at in self.tested if at in self.derivations}:
            self.scopes.insert(0, self.all_present & Region(defined))

    def region(self, formula: Formula) -> Region:
        if isinstance(formula, In):
            return self._region_of(formula)
        return (intersection if isinstance(formula, All) else union)([self.region(part) for part in formula.parts])

    def _bounded(self, test: In) -> Region:
        axis = self.axes[at := self.axis_of[test.column]]
        if isinstance(axis, AffixAxis) and isinstance(test.column, Match):
            return Region({at: axis.mask_of(test.column, test.values)})
        return Region({at: axis.mask(test.values)})

    def outside(self, region: Region) -> Region:
        if region.opposite is None:
            exits = [Region({axis: self.axes[axis].everything & ~mask}) for axis, mask in region.box.items()]
            exits += [intersection(map(self.outside, choice)) for choice in region.choices]
            region.opposite = union(exits)
        return region.opposite

    def formula(self, box: Box) -> Formula:
        return concise(join(All, [self._membership(axis, box[axis]) for axis in sorted(box)]))

    def test(self, box: Box) -> Test:
        """The box, which must have a bound, in the rule language."""
        if self.patterns:
            return describe(self.formula(box))
        return all_of(*(self._bound(axis, box[axis]) for axis in sorted(box)))

    def _membership(self, axis: int, mask: int) -> Formula:
        if isinstance(cells := self.axes[axis], AffixAxis):
            return cells.formula(mask)
        subject, values = self.subjects[axis], cells.values(mask)
        if isinstance(subject, Pair) and self.axes[self.axis_of[subject.left]].type is Type.TEXT:
            assert not isinstance(values, Choices)
            cuts = (Cut(0.0, False), Cut(0.0, True)) if values.cuts else ()
            values = replace(values, cuts=cuts, from_below=1.0 in values)
        return In(subject, values)

    def corner(self, box: Box) -> Point:
        """The point of a row that is likely to be in the box; it is sure to be if no axes are tied."""
        point = [0] * len(self.axes)
        for axis, mask in box.items():
            point[axis] = lowest(mask)
        if not self.is_tied:
            return point
        inputs = {at: self.axes[at].examples[point[at]] for at in self.inputs}
        holding = [s for at in box if isinstance(s := self.subjects[at], Match) and self.axes[at].examples[point[at]]]
        for name in {match.column for match in holding}:
            axis, text = self.axis_of[name], text_with([match for match in holding if match.column == name], "")
            if axis in inputs and self.axes[axis].admits(text):
                inputs[axis] = text
        return self.replay(inputs)

    def replay(self, inputs: Mapping[int, Any]) -> Replayed:
        point = Replayed([_FALSE] * len(self.axes))
        point.values = {}
        return self._with(point, inputs, self._valued)

    def moved(self, row: Replayed, axis: int, value: Any) -> Replayed:
        """With another value of one input."""
        point = Replayed(row)
        point.values = row.values.copy()
        return self._with(point, {axis: value}, self.followers[axis])

    def _with(self, point: Replayed, inputs: Mapping[int, Any], axes: Iterable[int]) -> Replayed:
        for at in axes:
            value = point.values[self.subjects[at]] = inputs[at] if at in inputs else self._follows(at, point)
            point[at] = self.axes[at].cell(value)
            if patterns := self.patterns.get(at):
                for each in patterns.axes.values():
                    point[each] = _MISSING if value is None else _FALSE
                for match in () if value is None else patterns.found_in(value):
                    point[patterns.axes[match]] = _TRUE
        return point

    @cached_property
    def behind(self) -> list[set[int]]:
        """By axis: itself, and the axes from which it follows, directly or not."""
        found: list[set[int]] = []
        for at, subject in enumerate(self.subjects):
            read = subjects_in(self.derivations[at]) if at in self.derivations else columns_behind(subject)
            found.append({at}.union(*(found[axis] for axis in {self.axis_of[each] for each in read} - {at})))
        return found

    @cached_property
    def sources(self) -> list[list[int]]:
        """By axis: the inputs behind it."""
        inputs = set(self.inputs)
        return [sorted(axes & inputs) for axes in self.behind]

    def sources_in(self, box: Box) -> set[int]:
        """The inputs that a box turns on."""
        return {source for axis in box for source in self.sources[axis]}

    @cached_property
    def followers(self) -> dict[int, list[int]]:
        """By input: the axes whose values follow from it."""
        followers: dict[int, list[int]] = {at: [] for at in self.inputs}
        for at in self._valued:
            for source in self.sources[at]:
                followers[source].append(at)
        return followers

    def _follows(self, axis: int, point: Replayed) -> Any:
        if let := self._lets.get(axis):
            return let(point.values)
        subject, values = self.subjects[axis], point.values
        if isinstance(subject, Pair):
            left, right = values[subject.left], values[subject.right]
            if left is None or right is None:
                return None
            return float(left != right if isinstance(left, str) else (left > right) - (left < right))
        derivation = self.derivations[axis]
        assert not isinstance(derivation, Expression)
        terms: Any = zip(self.terms[axis], derivation.terms, strict=True)
        results = (result for region, (_, result) in terms if point in region)
        return float(sum(results, derivation.base)) if isinstance(derivation, Sum) else next(results, None)

    @contextmanager
    def replaying(self, allows_infinity: bool = False) -> Iterator[None]:
        """Meanwhile a search finds only points of whole rows, and to find none proves nothing."""
        self.wants_rows, self.allows_infinity = True, allows_infinity
        try:
            yield
        finally:
            self.wants_rows = self.allows_infinity = False

    def row(self, point: Point | None) -> Row | None:
        """The inputs of a row at the point, if one is known."""
        if isinstance(point, Replayed):
            values = [point.values[self.subjects[at]] for at in self.inputs]
        elif point is None or self.is_tied:
            return None
        else:
            values = [axis.examples[cell] for axis, cell in zip(self.axes, point, strict=True)]
        named = zip(self.inputs, values, strict=True)
        return {self.axes[at].name: math.nan if value is NAN else value for at, value in named}
