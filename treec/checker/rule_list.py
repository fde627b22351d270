"""A first-match list of regions, and the one question that is asked of it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treec.checker.axis import lowest
from treec.checker.smt import TheorySolver
from treec.checker.solver import Budget, Solver
from treec.checker.space import Point, Region, Space
from treec.rules.expressions import Expression
from treec.rules.statements import Gap, Result
from treec.rules.types import type_of

Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]


def answer_of(result: Result) -> Hashable:
    """Python takes True for 1; rules do not."""
    return result if result is None or isinstance(result, Expression | Gap) else (type_of(result), result)


class Hit(NamedTuple):
    point: Point
    rule: int


class RuleList:
    def __init__(self, space: Space, regions: Sequence[Region], answers: Iterable[Hashable], budget: Budget) -> None:
        self.space, self.regions = space, list(regions)
        self._budget = budget
        self._solvers: dict[int, Solver] = {}
        self._codes: dict[Hashable, int] = {}
        self.answers = np.array([self._codes.setdefault(answer, len(self._codes)) for answer in answers])
        self.index = np.arange(len(self.regions))
        # Each rule's bounding box, as its least cell on each axis and then its greatest, negated.
        self._unbounded = [0] * len(space.axes) + [1 - len(axis.examples) for axis in space.axes]
        self._kind = np.min_scalar_type(min(self._unbounded, default=0) - 2)
        bounds = np.array([self._bounds(region) for region in self.regions], self._kind)
        self._boxes: NDArray[Any] = np.ascontiguousarray(bounds.T)
        self.is_active: Flags = np.array([all(region.box.values()) for region in self.regions])

    def giving(self, answer: Hashable) -> Flags:
        return np.isin(self.answers, self._codes.get(answer, -1))

    def replace(self, rule: int, region: Region) -> None:
        self.regions[rule] = region
        self._boxes[:, rule] = self._bounds(region)

    def near(self, region: Region, among: Flags | None = None) -> Indices:
        """The rules that may overlap the region: all that do, and few that do not."""
        if not all(region.box.values()):
            return self.index[:0]
        bounds, half = self._bounds(region), len(self.space.axes)
        limits = np.array([-bound for bound in bounds[half:] + bounds[:half]], self._kind)
        meets = (self._boxes <= limits[:, None]).all(axis=0) & self.is_active
        return np.flatnonzero(meets if among is None else meets & among)

    def surprise(self, region: Region, expected: Flags, among: Flags | None = None) -> Hit | None:
        """A point of the region whose first rule is not an expected one. Rules not `among` those given are left out."""
        near = self.near(region, among)
        suspects = near[~expected[near]].tolist()
        for suspect in suspects[:2] + suspects[2:][-1:]:
            overlap = region & self.regions[suspect]
            if all(overlap.box.values()) and (corner := self.space.corner(overlap.box)) in overlap:
                first = self.first(corner, near)
                if first is not None and not expected[first]:
                    return Hit(corner, first)

        # No row gets past a rule that covers the region, and no rule after the last suspect matters.
        cover = self._covering(region, near) if suspects else None
        suspects = [suspect for suspect in suspects if cover is None or suspect <= cover]
        if not suspects:
            return None
        start, end = near.searchsorted([suspects[0], suspects[-1] + 1])
        solver = self._solver_for(end)
        assumed = [solver.inside(region), *solver.outside_each(self._regions_of(near[:start]))]
        # Getting past the rules before the first suspect usually settles it, and takes no new clauses.
        for is_whole in (False, True):
            if is_whole:
                rest = zip(self._regions_of(near[start:end]), (~expected[near[start:end]]).tolist(), strict=True)
                assumed.append(solver.first_is_wanted(list(rest)))
            if (point := solver.find(assumed)) is None:
                break
            if (first := self.first(point, near)) is not None and not expected[first]:
                return Hit(point, first)
        return None

    def search(self, expected: Flags) -> Callable[[Region], Point | None]:
        return lambda region: hit.point if (hit := self.surprise(region, expected)) else None

    def _regions_of(self, rules: Indices) -> list[Region]:
        return list(map(self.regions.__getitem__, rules.tolist()))

    def _covering(self, region: Region, rules: Indices) -> int | None:
        """The first of these rules that plainly holds on the whole region."""
        around = (self._boxes.take(rules, axis=1) <= np.array(self._bounds(region), self._kind)[:, None]).all(axis=0)
        return next((rule for rule in rules[around].tolist() if _covers(self.regions[rule], region)), None)

    def first(self, point: Point, near: Indices | None = None) -> int | None:
        rules = np.flatnonzero(self.is_active) if near is None else near
        if len(rules) > 8:
            cells = np.array(point + [-cell for cell in point], self._kind)
            rules = rules[(self._boxes.take(rules, axis=1) <= cells[:, None]).all(axis=0)]
        return next((rule for rule in rules.tolist() if point in self.regions[rule]), None)

    def any_point(self, region: Region, outside: Sequence[Region] = ()) -> Point | None:
        if not all(region.box.values()):
            return None
        if not region.choices and not outside and (corner := self.space.corner(region.box)) in region:
            return corner
        solver = self._solver_for(len(outside))
        return solver.find([solver.inside(region), *solver.outside_each(outside)])

    def hiding(self, rule: int, before: int) -> list[int]:
        """Rules before `before` that cover a dead one between them, and of which none can be spared."""
        region = self.regions[rule]
        near = self.near(region, self.index < before)
        if (single := self._covering(region, near)) is not None:
            return [single]
        earlier, solver = near.tolist(), self._solver_for(len(near))
        literals = dict(zip(earlier, solver.outside_each(self._regions_of(near)), strict=True))
        needed: list[int] = []
        doubtful = [*earlier, rule]
        while doubtful:
            spared = doubtful.pop()
            if solver.find([solver.inside(region), *(literals[other] for other in doubtful + needed)]) is None:
                core = solver.core()
                doubtful = [other for other in doubtful if literals[other] in core]
            else:
                needed.append(spared)
        return sorted(needed)

    def _solver_for(self, rules: int) -> Solver:
        """One solver serves questions of like size and keeps what it learns, until it is mostly clutter."""
        kind = TheorySolver if self.space.is_tied else Solver
        key = self.space.wants_rows if self.space.is_tied else int(rules).bit_length() // 5
        if key not in self._solvers or self._solvers[key].is_cluttered(rules):
            self._solvers[key] = kind(self.space, self._budget)
        return self._solvers[key]

    def _bounds(self, region: Region) -> list[int]:
        bounds, half = self._unbounded.copy(), len(self.space.axes)
        for axis, mask in region.box.items():
            bounds[axis], bounds[half + axis] = lowest(mask), 1 - mask.bit_length()
        return bounds


def _covers(outer: Region, inner: Region) -> bool:
    """True only if it does; False may be for want of looking."""
    if outer is inner:
        return True
    for axis, mask in outer.box.items():
        if inner.box.get(axis, -1) & ~mask:
            return False
    return not outer.choices
