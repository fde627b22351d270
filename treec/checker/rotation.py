"""What a point shows besides the answer to the question that it was found for. This affects speed alone.

A step along one axis may give a point that answers another question, and from which to go on. The literature on
unsatisfiable cores calls this model rotation.
"""

from collections.abc import Iterator

from treec.checker.axis import lowest
from treec.checker.boxes import box_at
from treec.checker.index import Rules, all_but_each, before, members
from treec.checker.rule_list import RuleList
from treec.checker.space import Point, Region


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


def neighbours(rules: RuleList, point: Point, wanted: Rules) -> Iterator[tuple[int, Point]]:
    """The wanted rules that decide a point one step away, each with such a point."""
    for axis, line in _lines(rules, point, rules.active & before(wanted.bit_length()), wanted):
        for rule, own in _deciders(rules, point, axis, line & before((line & wanted).bit_length())):
            if wanted >> rule & 1:
                yield rule, _moved(point, axis, own)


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
    lines = all_but_each(rules.allowing(point), among)
    return [(axis, lines[axis]) for axis in rules.space.free if lines[axis] & wanted]


def _cells(region: Region, point: Point, axis: int) -> int:
    """Those of the axis at which the point would be in the region, if it is within its box on the other axes."""
    if region.choices:
        return region.projection(axis, box_at(point, (at for at in range(len(point)) if at != axis)))
    return region.box.get(axis, -1)


def _moved(point: Point, axis: int, mask: int) -> Point:
    return [*point[:axis], lowest(mask), *point[axis + 1 :]]
