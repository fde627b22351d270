"""From a point to something a person can read: an ordinary-looking row, and the widest box around it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate
from operator import and_
from typing import TypeAlias

from treec.checker.axis import Axis, lowest
from treec.checker.index import Rules, members, selected
from treec.checker.rule_list import RuleList
from treec.checker.space import Box, Point, Region, Space

Search: TypeAlias = Callable[[Region], Point | None]
# Each axis of a box, with a function from a mask to cells of it that the box must not take in: 0 if none. The box may
# grow along an axis in its turn, or lose it.
Obstacles: TypeAlias = Callable[[Box], Iterator[tuple[int, Callable[[int], int]]]]
_MOST_HOLES = 3


def ordinary(space: Space, region: Region, search: Search) -> Point | None:
    """A point that `search` finds in the region: that of a whole row, if one can be found."""
    if not space.is_tied:
        return most_present(space, region, search)
    if (point := search(region)) is None:
        return None
    for allows_infinity in (False, True):
        with space.replaying(allows_infinity):
            if found := most_present(space, region, search):
                return found
    return point


def most_present(space: Space, region: Region, search: Search) -> Point | None:
    """With no value missing that need not be."""
    point = search(region & space.all_present)
    if point is None and (point := search(region)) is not None:
        for axis, present in space.all_present.box.items():
            narrower = region & Region({axis: present})
            if found := point if present >> point[axis] & 1 else search(narrower):
                region, point = narrower, found
    return point


def box_at(point: Point, axes: Iterable[int]) -> Box:
    return {axis: 1 << point[axis] for axis in axes}


def found_by(search: Search) -> Obstacles:
    """The points that a search finds. One is often in the way of its axis more than once."""
    known: defaultdict[int, list[Point]] = defaultdict(list)

    def blocked_in(box: Box, axis: int, mask: int) -> int:
        region = Region({**box, axis: mask})
        if (point := next((point for point in known[axis] if point in region), None)) is None:
            if (point := search(region)) is None:
                return 0
            known[axis].append(point)
        return 1 << point[axis]

    return lambda box: ((axis, partial(blocked_in, box, axis)) for axis in list(box))


def regions_of(rules: RuleList, avoided: Rules, within: Box) -> Obstacles:
    """The regions of some rules, and all that is not `within` a box. This takes no search."""

    def obstacles(box: Box) -> Iterator[tuple[int, Callable[[int], int]]]:
        # The rules that meet the box on the axes that have had their turn, and on the last few.
        earlier = rules.active & avoided
        later = list(accumulate((rules.index[at].meeting(box[at]) for at in reversed(box)), and_, initial=earlier))
        for axis, rest in zip(list(box), later[-2::-1], strict=True):
            blocked = ~within.get(axis, -1)
            for region in selected(rules.regions, earlier & rest):
                if region.choices:
                    blocked |= region.projection(axis, {at: mask for at, mask in box.items() if at != axis})
                else:
                    blocked |= region.box.get(axis, -1)
            yield axis, (blocked & ~box[axis]).__and__
            if axis in box:
                earlier &= rules.index[axis].meeting(box[axis])

    return obstacles


def widest_box(space: Space, start: Box, obstacles: Obstacles) -> Box:
    """A box around one that is clear of the obstacles: it is clear too, and cannot grow on any side."""
    box = dict(start)
    # Whole columns first, since each that goes is a condition fewer.
    for at, blocked_in in obstacles(box):
        if not blocked_in(space.axes[at].everything):
            del box[at]
    for at, blocked_in in obstacles(box):
        box[at] = _widest_mask(space.axes[at], box[at], blocked_in)
    return {at: mask for at, mask in box.items() if mask != space.axes[at].everything}


def _widest_mask(axis: Axis, start: int, blocked_in: Callable[[int], int]) -> int:
    # All but a few values, as in `x is not 1`; for text, all but any number.
    holes = 0
    while blocked := blocked_in(axis.everything ^ holes):
        holes |= blocked
        if axis.type.is_ordered and (
            holes.bit_count() > _MOST_HOLES or not all(map(axis.is_one_value, members(blocked)))
        ):
            break
    else:
        return axis.everything ^ holes
    if not (present := start & axis.present):
        return start
    missing, low, high = axis.everything ^ axis.present, lowest(present), present.bit_length()
    down, up = range(low - 1, missing - 1, -1), range(high, len(axis.examples))
    below = _clear_steps(down, lambda end: bool(blocked_in((1 << low) - (1 << end))))
    above = _clear_steps(up, lambda end: bool(blocked_in((2 << end) - (1 << high))))
    wider = start | (1 << low) - (1 << low - below) | (1 << high + above) - (1 << high)
    return wider | missing if missing & ~start and not blocked_in(missing) else wider


def _clear_steps(ends: range, is_blocked: Callable[[int], bool]) -> int:
    """Most often there are none."""
    return bisect_left(ends, True, 1, key=is_blocked) if ends and not is_blocked(ends[0]) else 0
