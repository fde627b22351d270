"""What a point shows besides the answer to the question that it was found for. This affects speed alone.

A point that gets far down a list misses many rules by one condition. It shows that each such condition is needed, if
the rule's answer is not the point's own. And a step along that axis may bring it into the rule, which is then shown to
be live, and gives a new point to go on from. The literature on unsatisfiable cores calls this model rotation.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import and_, or_

from treec.checker.axis import lowest
from treec.checker.boxes import box_at
from treec.checker.index import AxisIndex, Rules, before, members, set_of
from treec.checker.rule_list import Hit, RuleList
from treec.checker.space import Point, Region


class LiveRules:
    """By rule, `alike` has the rules that could stand in for it."""

    def __init__(self, rules: RuleList, alike: Sequence[Rules]) -> None:
        self._list, self._alike = rules, alike
        # By rule: points that it decides.
        self.points: defaultdict[int, list[Point]] = defaultdict(list)
        # None of these is both live and redundant: the gap, the dead rules, and those shown to change an answer.
        self.settled = 1 << len(rules.regions) - 1

    def rotate(self, start: Hit) -> None:
        self.points[start.rule].append(start.point)
        pending = [(start, -1)]
        while pending:
            hit, came_by = pending.pop()
            if wanted := before(hit.rule + 1) & ~self.settled:
                for axis, line in _lines(self._list, hit.point, self._list.active, wanted):
                    if axis != came_by:
                        pending += ((found, axis) for found in self._along(hit.point, axis, line))

    def _along(self, point: Point, axis: int, line: Rules) -> Iterator[Hit]:
        """The points that show something new, of those that differ from this one on the axis alone."""
        rules = self._list
        allowing = rules.index[axis].allowing
        for rule, own in _deciders(rules, point, axis, line & before((line & ~self.settled).bit_length())):
            if not self.settled >> rule & 1:
                moved = _moved(point, axis, own)
                heir = rules.first_of(moved, line & allowing[moved[axis]] & ~before(rule + 1))
                is_needed = heir is not None and not self._alike[rule] >> heir & 1
                if is_needed or rule not in self.points:
                    self.points[rule].append(moved)
                    yield Hit(moved, rule)
                self.settled |= is_needed << rule


class NeededParts:
    """The parts of each rule's conjunction that a point is known to fail alone, and to get another answer by that."""

    def __init__(self, rules: RuleList, alike: Sequence[Rules], parts: Sequence[Sequence[Region]]) -> None:
        self._alike = alike
        # A layer has at most one part of each rule: say, the second that bounds some axis.
        layers: defaultdict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        self._layers_of: dict[int, list[tuple[int, int]]] = {}
        for rule, regions in enumerate(parts):
            if all(len(region.box) == 1 and not region.choices for region in regions):
                seen: dict[int, int] = {}
                self._layers_of[rule] = []
                for axis, mask in (bound for region in regions for bound in region.box.items()):
                    seen[axis] = seen.get(axis, 0) + 1
                    layers[axis, seen[axis]].append((rule, mask))
                    self._layers_of[rule].append((axis, seen[axis]))
        self._plain = set_of(self._layers_of)
        self._indexes = [(a, AxisIndex(rules.space.axes[a], masks, self._plain)) for (a, _), masks in layers.items()]
        self._needed = dict.fromkeys(layers, 0)

    def note(self, hit: Hit) -> None:
        passed = self._plain & before(hit.rule) & ~self._alike[hit.rule]
        missed = _all_but_each([index.allowing[hit.point[axis]] for axis, index in self._indexes], passed)
        self._needed = dict(zip(self._needed, map(or_, self._needed.values(), missed), strict=True))

    def has(self, rule: int, part: int) -> bool:
        return rule in self._layers_of and bool(self._needed[self._layers_of[rule][part]] >> rule & 1)


def sole_holders(rules: RuleList, region: Region, start: Point, among: Rules, known: Rules) -> Rules:
    """The `known` rules, and more that each hold a point of the region which no other `among` those given holds."""
    pending = [start]
    while pending:
        point = pending.pop()
        for axis, line in _lines(rules, point, among, ~known):
            masks = {rule: _cells(rules.regions[rule], point, axis) for rule in members(line)}
            once = twice = 0
            for mask in masks.values():
                once, twice = once | mask, twice | once & mask
            single = _cells(region, point, axis) & rules.space.axes[axis].everything & ~twice
            for rule in members(line & ~known):
                if own := masks[rule] & single:
                    known |= 1 << rule
                    pending.append(_moved(point, axis, own))
    return known


def surprises_along(rules: RuleList, point: Point, axis: int, expected: Rules, among: Rules, within: Region) -> int:
    """Cells to which a point can move, stay `within` a region, and find that its first rule is not an expected one."""
    lines = (line for at, line in _lines(rules, point, rules.active & among, ~expected) if at == axis)
    deciders = _deciders(rules, point, axis, next(lines, 0))
    return sum(own for rule, own in deciders if not expected >> rule & 1) & _cells(within, point, axis)


def _deciders(rules: RuleList, point: Point, axis: int, line: Rules) -> Iterator[tuple[int, int]]:
    """Each rule of a line, with the cells at which it is the first."""
    left = rules.space.axes[axis].everything
    for rule in members(line):
        if own := left & _cells(rules.regions[rule], point, axis):
            yield rule, own
            if not (left := left ^ own):
                break


def _lines(rules: RuleList, point: Point, among: Rules, wanted: Rules) -> list[tuple[int, Rules]]:
    """For each axis along which the point can move to a wanted rule, the rules whose boxes it would pass through."""
    lines = _all_but_each(rules.allowing(point), among)
    return [(axis, lines[axis]) for axis in rules.space.free if lines[axis] & wanted]


def _cells(region: Region, point: Point, axis: int) -> int:
    """Those of the axis at which the point would be in the region, if it is within its box on the other axes."""
    if region.choices:
        return region.projection(axis, box_at(point, (at for at in range(len(point)) if at != axis)))
    return region.box.get(axis, -1)


def _moved(point: Point, axis: int, mask: int) -> Point:
    return [*point[:axis], lowest(mask), *point[axis + 1 :]]


def _all_but_each(sets: Sequence[Rules], start: Rules) -> list[Rules]:
    """For each of the sets, what all the others have in common with `start`."""
    following = list(accumulate(sets[:0:-1], and_, initial=start))
    return list(map(and_, accumulate(sets, and_, initial=start), reversed(following)))[: len(sets)]
