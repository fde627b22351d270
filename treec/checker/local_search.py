"""A point for the one question, by local search. Failing that the solver is asked, so this affects speed alone.

It starts from the last point that it found, moved into the region. While an expected rule takes the point, it steps
out of that rule along one axis, to the cell where the fewest rules are in the way (the min-conflicts heuristic).
"""

from collections import deque
from collections.abc import Container
from functools import lru_cache, reduce
from itertools import islice
from math import inf
from operator import and_

from treec.checker.axis import lowest, runs
from treec.checker.index import Rules, before
from treec.checker.row_search import RowSearch
from treec.checker.rule_list import Hit, RuleList
from treec.checker.space import Box, Point, Region

_MOST_STEPS = 60
# So as not to go round in circles, it leaves alone the axes of this many last steps.
_TABU = 4
_STARTS = 16
_RUNS = 3


class LocalSearch:
    def __init__(self, rules: RuleList) -> None:
        self._list, space = rules, rules.space
        # By free axis: all its cells. The others keep the cells that a start has, since those are known to fit.
        self._free = {axis: space.axes[axis].everything for axis in space.free}
        self._starts = deque([space.corner({})], _STARTS if space.is_tied else 1)
        self._rows = RowSearch(rules) if space.derivations else None

    def surprise(self, region: Region, expected: Rules, among: Rules, past: int) -> Hit | None:
        """As that of `RuleList`, where the point need not look ordinary."""
        suspects, near = self._list.suspects(region, expected, among)
        if not suspects:
            return None
        hit = None
        if (box := _box_in(region, {})) is not None:
            hit = self._walk(box, suspects, near) or (self._rows.walk(box, suspects, near) if self._rows else None)
        if hit := hit or self._list.caught(region, suspects, near, past):
            self._starts.appendleft(hit.point)
        return hit

    def _walk(self, box: Box, suspects: Rules, near: Rules) -> Hit | None:
        rules, tabu = self._list, deque[int]((), _TABU)
        # Where rules seldom overlap, to start in a suspect is to be done.
        if (point := self._start_in(_box_in(rules.regions[suspects.bit_length() - 1], box) or box)) is None:
            return None
        allowing = rules.allowing(point)
        holding = reduce(and_, allowing, near)
        # Where the rules are few, so are the ways round them, and the solver is quick.
        for _ in range(min(_MOST_STEPS, 2 + (near ^ suspects).bit_count() // 4)):
            if (first := rules.first_of(point, holding)) is None:
                return None
            if suspects >> first & 1:
                return Hit(point, first)
            bounds = rules.regions[first].box_around(point).items()
            exits = {axis: self._free.get(axis, 0) & box.get(axis, -1) & ~mask for axis, mask in bounds}
            wanted = holding & suspects & ~before(first)
            if step := self._best_step(allowing, near, ~suspects & (wanted ^ wanted - 1), exits, tabu):
                axis, point[axis], holding = step
                allowing[axis] = rules.index[axis].allowing[point[axis]]
                tabu.append(axis)
            elif tabu:
                tabu.clear()
            else:
                break
        return None

    def _best_step(
        self, allowing: list[Rules], near: Rules, avoided: Rules, exits: Box, tabu: Container[int]
    ) -> tuple[int, int, Rules] | None:
        """An axis, the cell to move to, and the rules whose boxes then hold the point."""
        best, fewest = None, inf
        for axis, mask in exits.items():
            if mask and axis not in tabu:
                line, by_cell = (
                    reduce(and_, allowing[:axis] + allowing[axis + 1 :], near),
                    self._list.index[axis].allowing,
                )
                for cell in _ends(mask):
                    holding = line & by_cell[cell]
                    if (count := (holding & avoided).bit_count()) < fewest:
                        best, fewest = (axis, cell, holding), count
                if not fewest:
                    break
        return best

    def _start_in(self, box: Box) -> Point | None:
        for start in self._starts:
            moves = [axis for axis, mask in box.items() if not mask >> start[axis] & 1]
            if all(map(self._free.__contains__, moves)):
                point = list(start)
                for axis in moves:
                    point[axis] = lowest(box[axis])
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
