"""What a point shows besides the answer to the question that it was found for. This affects speed alone.

A point that gets far down a list misses many rules by one condition. It shows that each such condition is needed, if
the rule's answer is not the point's own. And a step along one axis may give a point that answers another question, and
from which to go on. The literature on unsatisfiable cores calls this model rotation.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import and_, getitem, or_

from treec.checker.axis import lowest
from treec.checker.boxes import box_at
from treec.checker.index import AxisIndex, Rules, before, members, set_of
from treec.checker.rule_list import Hit, RuleList
from treec.checker.space import Point, Region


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
        self._numbers = {layer: at for at, layer in enumerate(layers)}
        self._axes = [axis for axis, _ in layers]
        self._allowing = [AxisIndex(rules.space.axes[a], each, self._plain).allowing for (a, _), each in layers.items()]
        self._needed = [0] * len(layers)

    def note(self, hit: Hit) -> None:
        passed = self._plain & before(hit.rule) & ~self._alike[hit.rule]
        allowing = list(map(getitem, self._allowing, map(hit.point.__getitem__, self._axes)))
        self._needed = list(map(or_, self._needed, _all_but_each(allowing, passed)))

    def has(self, rule: int, part: int) -> bool:
        layers = self._layers_of.get(rule)
        return bool(layers and self._needed[self._numbers[layers[part]]] >> rule & 1)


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
