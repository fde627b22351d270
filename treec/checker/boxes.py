"""From a point to something a person can read: an ordinary-looking row, and the widest box around it."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from treec.checker.space import Box, Point, Region, Space, intersection

Search: TypeAlias = Callable[[Region], Point | None]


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


def covering_boxes(space: Space, find: Search, stranger_in: Search, axes: Sequence[int] | None = None) -> Iterator[Box]:
    """Wide boxes that hold only points that `find` finds, and between them all. Those with no missing value lead."""
    told: list[Region] = []
    for scope in space.scopes:
        while (point := find(intersection([scope, *map(space.outside, told)]))) is not None:
            told.append(Region(widest_box(space, point, stranger_in, axes)))
            yield told[-1].box


def widest_box(space: Space, point: Point, stranger_in: Search, axes: Sequence[int] | None = None) -> Box:
    """A box around the point in which `stranger_in` finds nothing, and which cannot grow on any side.

    It bounds none but the `axes`, on which the point's cells must be enough to keep strangers out.
    """
    box = {axis: 1 << point[axis] for axis in (space.tested if axes is None else axes)}

    def is_clear(axis: int, mask: int) -> bool:
        return stranger_in(Region({**box, axis: mask})) is None

    # Whole columns first, since each that goes is a condition fewer.
    for at in list(box):
        if is_clear(at, space.axes[at].everything):
            del box[at]
    for at in list(box):
        axis, cell = space.axes[at], point[at]
        # All but a few values, as in `x is not 1`; for text, all but any number.
        mask, holes = axis.everything, 0
        while (stranger := stranger_in(Region({**box, at: mask}))) is not None:
            mask, holes = mask ^ 1 << stranger[at], holes + 1
            if axis.type.is_ordered and (holes > 3 or not axis.is_one_value(stranger[at])):
                break
        if stranger is None:
            box[at] = mask
        elif axis.present >> cell & 1:
            missing = axis.everything ^ axis.present
            down, up = range(cell - 1, missing - 1, -1), range(cell + 1, len(axis.examples))
            low = cell - bisect_left(down, True, key=lambda end: not is_clear(at, (1 << cell) - (1 << end)))
            high = cell + bisect_left(up, True, key=lambda end: not is_clear(at, (2 << end) - (2 << cell)))
            box[at] = (2 << high) - (1 << low) | (missing if missing and is_clear(at, missing) else 0)
    return {at: mask for at, mask in box.items() if mask != space.axes[at].everything}
