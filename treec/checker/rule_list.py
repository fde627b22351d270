"""A first-match list of regions, and the one question that is asked of it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce
from itertools import islice
from operator import and_, getitem
from typing import NamedTuple

from treec.checker.axis import lowest
from treec.checker.index import EVERY, AxisIndex, ChoiceIndex, Rules, before, members, selected, set_of
from treec.checker.solver import Budget, Solver
from treec.checker.solvers import Solvers
from treec.checker.space import Box, Point, Region, Space, overlap
from treec.rules.expressions import Expression
from treec.rules.statements import Gap, Result
from treec.rules.types import type_of

_GUESSES = 4


def answer_of(result: Result) -> Hashable:
    """Python takes True for 1; rules do not."""
    return result if result is None or isinstance(result, Expression | Gap) else (type_of(result), result)


def groups_of(keys: Iterable[Hashable]) -> defaultdict[Hashable, Rules]:
    """Given a key for each rule, the rules that have each key."""
    groups: defaultdict[Hashable, Rules] = defaultdict(int)
    for rule, key in enumerate(keys):
        groups[key] |= 1 << rule
    return groups


class Hit(NamedTuple):
    point: Point
    rule: int


class RuleList:
    def __init__(self, space: Space, regions: Sequence[Region], answers: Iterable[Hashable], budget: Budget) -> None:
        self.space, self.regions, self.answers = space, list(regions), list(answers)
        self.solvers = Solvers(space, self.regions, budget)
        # By answer: the rules that give it.
        self.giving = groups_of(self.answers)
        self.active = set_of(at for at, region in enumerate(regions) if all(region.box.values()))
        masks: list[list[tuple[int, int]]] = [[] for _ in space.axes]
        for at, region in enumerate(regions):
            for axis, mask in region.box.items():
                masks[axis].append((at, mask))
        # It knows each rule's box, and not its choices.
        self.index = [AxisIndex(*each, before(len(regions))) for each in zip(space.axes, masks, strict=True)]
        self._choices = ChoiceIndex(space.axes, regions)
        self._having = groups_of(region if region.choices else None for region in regions)
        self._of_one_bound = set_of(at for at, region in enumerate(regions) if region.is_one_bound)
        self._allowing = [each.allowing for each in self.index]
        self._spanning = [each.spanning(axis.everything) for each, axis in zip(self.index, space.axes, strict=True)]

    def agreeing(self, rule: int) -> Rules:
        return self.giving[self.answers[rule]]

    def replace(self, rule: int, region: Region) -> None:
        old, self.regions[rule] = self.regions[rule], region
        self._choices.indexed &= ~(1 << rule)
        self._of_one_bound = self._of_one_bound & ~(1 << rule) | region.is_one_bound << rule
        self.active |= all(region.box.values()) << rule
        self.solvers.forget(rule)
        for axis in old.box | region.box:
            was, now = (each.box.get(axis, self.space.axes[axis].everything) for each in (old, region))
            if was != now:
                self.index[axis].replace(rule, was, now)
                self._spanning[axis] = self.index[axis].spanning(self.space.axes[axis].everything)

    def drop(self, rule: int) -> None:
        self.active &= ~(1 << rule)
        self.solvers.forget(rule)

    def near(self, box: Box, among: Rules = EVERY) -> Rules:
        """The rules whose boxes overlap this one."""
        found = self.active & among
        for axis, mask in box.items():
            found &= self.index[axis].meeting(mask)
        return found

    def allowing(self, point: Point) -> list[Rules]:
        """By axis, the rules that allow the point's cell."""
        return list(map(getitem, self._allowing, point))

    def first(self, point: Point, among: Rules = EVERY) -> int | None:
        return self.first_of(point, reduce(and_, self.allowing(point), self.active & among))

    def first_of(self, point: Point, rules: Rules) -> int | None:
        """Of rules whose boxes are known to hold the point."""
        if rules & self._choices.indexed:
            rules &= self._choices.allowing(point)
        while rules:
            region = self.regions[at := lowest(rules)]
            if not region.choices or point in region:
                return at
            rules ^= 1 << at
        return None

    def surprise(self, region: Region, expected: Rules, among: Rules = EVERY, past: int = 0) -> Hit | None:
        """A point of the region whose first rule is not an expected one. Rules not `among` those given are left out.

        It is quicker if told that no rule before `past` can hold at such a point.
        """
        suspects, near = self.suspects(region, expected, among)
        return self.caught(region, suspects, near, past) if suspects else None

    def suspects(self, region: Region, expected: Rules, among: Rules) -> tuple[Rules, Rules]:
        """The unexpected rules that may be first at a point of the region, and all the rules that bear on that."""
        near = self.near(region.box, among)
        if not near & ~expected:
            return 0, 0
        # No row gets past a rule that covers the region, and no rule after the last suspect matters.
        if (cover := self.covering(region, near)) is not None:
            near &= before(cover + 1)
        suspects = near & ~expected
        return suspects, near & before(suspects.bit_length())

    def caught(self, region: Region, suspects: Rules, near: Rules, past: int) -> Hit | None:
        """A point of the region at which one of the suspects is the first of the rules that are `near`."""
        if (hit := self.at_corner(region, suspects, near)) or (box := self.exposed(region.box, suspects, near)) is None:
            return hit
        # Where axes are tied, a corner is slow to compute and seldom lies in a narrow box.
        is_worth_trying = not self.space.is_tied and box != region.box
        if is_worth_trying and (hit := self.at_corner(Region(box, region.choices), self.near(box, suspects), near)):
            return hit
        return self._solved(region, suspects, near, *self.solvers.past(past, near.bit_count(), self.active))

    def at_corner(self, region: Region, suspects: Rules, near: Rules) -> Hit | None:
        """The same, among a few likely points."""
        for suspect in dict.fromkeys([*islice(members(suspects), 2), suspects.bit_length() - 1]):
            both = region & self.regions[suspect]
            if (corner := self.space.corner(both.box)) in both:
                first = self.first(corner, near)
                if first is not None and suspects >> first & 1:
                    return Hit(corner, first)
        return None

    def exposed(self, box: Box, suspects: Rules, near: Rules) -> Box | None:
        """What rules of one bound leave of the box to the suspects, if anything. A solver would go run by run."""
        box, left, taken = dict(box), near & self._of_one_bound & ~suspects, 0
        for suspect in members(suspects):
            while overlap(self.regions[suspect].box, box):
                if not (earlier := left & before(suspect)):
                    return box
                # The last goes first: in a list of thresholds it takes all that the others do.
                left ^= 1 << (at := earlier.bit_length() - 1)
                ((axis, mask),) = self.regions[at].box.items()
                box[axis] = box.get(axis, self.space.axes[axis].everything) & ~mask
                if not box[axis]:
                    return None
                if (taken := taken + 1).bit_count() == 1:  # seldom, since a mask of many runs is slow to look up
                    left &= self.index[axis].meeting(box[axis])
        return None

    def caught_without(self, absent: tuple[int, ...], region: Region, suspects: Rules, near: Rules) -> Hit | None:
        """As `caught`, among the points that lack these inputs. The space must be tied."""
        return self._solved(region, suspects, near, self.solvers.for_size(near.bit_count(), absent), 0)

    def _solved(self, region: Region, suspects: Rules, near: Rules, solver: Solver, excluded: Rules) -> Hit | None:
        """Getting past the rules before the first suspect often settles it. Later ones are stated as needed."""
        start = lowest(suspects)
        passed = solver.within(region) + solver.outside_each(selected(self.regions, near & before(start) & ~excluded))
        avoided: list[int] = []
        point = solver.find(passed)
        while point is not None:
            if (first := self.first(point, near)) is not None and suspects >> first & 1:
                return Hit(point, first)
            # To keep out of the rule that took the point needs no new clause, but may rule out too much.
            if first is not None and len(avoided) < _GUESSES:
                avoided.append(solver.outside(self.regions[first]))
                if point := solver.find(passed + avoided):
                    continue
            end = near.bit_length() if first is None else 2 * (first + 1) - start
            stated = members(near & before(end) & ~before(start))
            marked = [(self.regions[at], bool(suspects >> at & 1)) for at in stated]
            point = solver.find([*passed, solver.first_is_wanted(marked, or_none=bool(near >> end))])
        return None

    def search(self, expected: Rules) -> Callable[[Region], Point | None]:
        return lambda region: hit.point if (hit := self.surprise(region, expected)) else None

    def covering(self, region: Region, rules: Rules) -> int | None:
        """The first of these rules that plainly holds on the whole region."""
        spanning = self._spanning.copy()
        for axis, mask in region.box.items():
            spanning[axis] = self.index[axis].spanning(mask)
        rules = reduce(and_, spanning, rules & (self._having.get(region, 0) | ~self._choices.indexed))
        return next((rule for rule in members(rules) if _covers(self.regions[rule], region)), None)

    def any_point(self, region: Region, outside: Sequence[Region] = ()) -> Point | None:
        if not all(region.box.values()):
            return None
        if (corner := self.space.corner(region.box)) in region and not any(corner in other for other in outside):
            return corner
        solver = self.solvers.for_size(len(outside))
        return solver.find([*solver.within(region), *solver.outside_each(outside)])


def _covers(outer: Region, inner: Region) -> bool:
    """True only if it does; False may be for want of looking."""
    if outer is inner:
        return True
    for axis, mask in outer.box.items():
        if inner.box.get(axis, -1) & ~mask:
            return False
    return not outer.choices
