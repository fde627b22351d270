"""A point for the one question, by local search. Failing that the solver is asked, so this affects speed alone.

It starts from the last point that it found, moved into the region. While an expected rule takes the point, it steps
out of that rule along one axis, to a cell where fewer rules are in the way, or else the fewest (min-conflicts).
"""

from collections import deque
from functools import lru_cache, reduce
from itertools import islice
from math import inf
from operator import and_

from treec.checker.axis import lowest, runs
from treec.checker.index import Rules, before
from treec.checker.row_search import RowSearch
from treec.checker.rule_list import Hit, RuleList
from treec.checker.space import Box, Point, Region, Replayed, Space

_MOST_STEPS = 60
# So as not to go round in circles, it leaves alone the axes of this many last steps.
_TABU = 4
_STARTS = 16
_RUNS = 3
# In a list of no more rules than this, each question may as well go to the solver.
_SHORT = 200
# With no more than these, the solver is quick on the whole theory.
_FEW_DEFINITIONS = 8
# With no more than these, it is still quicker than a new solver for each question.
_SMALL_THEORY = 32
# With more rules for each definition, a solver gains more by keeping what it has read.
_RULES_EACH = 4


def is_long(space: Space, rules: int) -> bool:
    return rules > _SHORT and not space.is_tied


def has_many_definitions(space: Space) -> bool:
    return len(space.derivations) > _FEW_DEFINITIONS


def is_mostly_definitions(space: Space, rules: int) -> bool:
    """Then a new solver with a few of them costs less than one that has them all, and has read the rules before."""
    return len(space.derivations) > _SMALL_THEORY and rules < _RULES_EACH * len(space.derivations)


class LocalSearch:
    def __init__(self, rules: RuleList) -> None:
        self._list, space = rules, rules.space
        # By axis: the cells to move to. Those that are tied stay as they are in a start, where they are known to fit.
        free = set(space.free)
        self._free = [axis.everything if at in free else 0 for at, axis in enumerate(space.axes)]
        self._starts = deque([space.corner({})], _STARTS if space.is_tied else 1)
        self._rows = RowSearch(rules) if space.derivations else None
        self._is_mostly_definitions = is_mostly_definitions(space, len(rules.regions))

    def start_at(self, point: Point) -> None:
        self._starts.appendleft(point)
        if self._rows and isinstance(point, Replayed):
            self._rows.start_at(point)

    def surprise(self, region: Region, expected: Rules, among: Rules, past: int) -> Hit | None:
        """As that of `RuleList`, where the point need not look ordinary."""
        suspects, near = self._list.suspects(region, expected, among)
        if not suspects:
            return None
        hit = None
        if (box := _box_in(region, {})) is not None:
            hit = self._walk(box, suspects, near)
            if not hit and self._rows:
                if self._list.exposed(region.box, suspects, near) is None:
                    return None
                hit = self._rows.walk(box, suspects, near)
            if not hit and self._is_mostly_definitions:
                hit = self._list.at_corner(region, suspects, near) or self._sparse(box, suspects, near)
        if hit := hit or self._list.caught(region, suspects, near, past):
            self.start_at(hit.point)
        return hit

    def row(self, region: Region, expected: Rules, among: Rules, past: int) -> Hit | None:
        """At the point of a whole row, with all inputs if it can, where axes are computed. None proves nothing."""
        suspects, near = self._list.suspects(region, expected, among)
        if not (self._rows and suspects):
            return None
        for each in region & self._list.space.all_present, region:
            if (box := _box_in(each, {})) is not None and (hit := self._rows.walk(box, suspects, near, each is region)):
                return hit
        if self._is_mostly_definitions:
            return self._list.at_corner(region, suspects, near) or self._rows.solve(region, suspects, near)
        with self._list.space.replaying():
            return self._list.caught(region, suspects, near, past)

    def _sparse(self, box: Box, suspects: Rules, near: Rules) -> Hit | None:
        """By the solver, with the inputs missing that the box does not turn on. That pays if they are most."""
        space = self._list.space
        held = space.sources_in(box)
        absent = tuple(at for at in space.all_present.box if at not in held)
        return self._list.caught_without(absent, Region(box), suspects, near) if len(absent) > len(held) else None

    def _walk(self, box: Box, suspects: Rules, near: Rules) -> Hit | None:
        rules, free, tabu = self._list, self._free, deque[int]((), _TABU)
        # Where rules seldom overlap, to start in a suspect is to be done.
        if (point := self._start_in(_box_in(rules.regions[suspects.bit_length() - 1], box) or box)) is None:
            return None
        allowing, expected = rules.allowing(point), near ^ suspects
        holding = reduce(and_, allowing, near)
        # Where the rules are few, so are the ways round them, and the solver is quick.
        for _ in range(min(_MOST_STEPS, 2 + expected.bit_count() // 4)):
            if (first := rules.first_of(point, holding)) is None:
                return None
            if suspects & 1 << first:
                return Hit(point, first)
            # Only the rules before the first suspect that holds are in the way.
            wanted = (holding & suspects) >> first << first
            in_the_way = expected & (wanted ^ wanted - 1)
            step, fewest, now = None, inf, (holding & in_the_way).bit_count()
            for axis, mask in rules.regions[first].box_around(point).items():
                if axis not in tabu and (exits := box.get(axis, -1) & free[axis] & ~mask):
                    own, allowing[axis] = allowing[axis], near
                    line, allowing[axis] = reduce(and_, allowing), own
                    for cell in _ends(exits):
                        there = line & rules.index[axis].allowing[cell]
                        if (count := (there & in_the_way).bit_count()) < fewest:
                            step, fewest = (axis, cell, there), count
                    if fewest < now:
                        break
            if step:
                axis, point[axis], holding = step
                allowing[axis] = rules.index[axis].allowing[point[axis]]
                tabu.append(axis)
            elif tabu:
                tabu.clear()
            else:
                break
        return None

    def _start_in(self, box: Box) -> Point | None:
        for start in self._starts:
            if all(self._free[axis] or mask >> start[axis] & 1 for axis, mask in box.items()):
                point = list(start)
                for axis in [axis for axis, mask in box.items() if not mask >> start[axis] & 1]:
                    # The nearest cell breaks the fewest bounds.
                    below = box[axis] & before(point[axis])
                    point[axis] = below.bit_length() - 1 if below else lowest(box[axis])
                return point
        return None


def _box_in(region: Region, within: Box) -> Box | None:
    """A box in both, if one comes of taking the first option that fits in each choice."""
    box = within | {axis: mask & within.get(axis, -1) for axis, mask in region.box.items()}
    if not all(box.values()):
        return None
    for choice in region.choices:
        boxes = (_box_in(option, box) for option in choice)
        if (narrower := next((each for each in boxes if each is not None), None)) is None:
            return None
        box = narrower
    return box


@lru_cache(4096)
def _ends(mask: int) -> list[int]:
    """The cells to try: those at the ends of the first few runs."""
    return list(dict.fromkeys(cell for start, end in islice(runs(mask), _RUNS) for cell in (start, end - 1)))
