"""The SAT encoding: one variable for "this column is at or above that cell", and one for "the point is in this region".

Variables and clauses are made on first use, and a region's variable only implies the region, so whatever an earlier
question left behind cannot affect a later one.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import count
from operator import neg

from treec.checker.axis import runs
from treec.checker.space import Point, Region, Space
from treec.errors import TreecError

DEFAULT_BUDGET = 5_000_000
# Python sees Ctrl-C only between calls.
_CONFLICTS_PER_CALL = 20_000


class Unfinished(TreecError):
    """The search passed its budget, so nothing is proved."""


class Budget:
    """How many dead ends (conflicts) the solver may meet in all."""

    def __init__(self, conflicts: int = DEFAULT_BUDGET) -> None:
        self.total = self.left = conflicts

    def spend(self, conflicts: int) -> None:
        self.left -= conflicts
        if self.left < 0:
            message = f"unfinished: the search passed its budget of {self.total:,} conflicts, so nothing is proved"
            raise Unfinished(message, hint="give a larger --budget")


class Solver:
    _SLACK = 3000

    def __init__(self, space: Space, budget: Budget) -> None:
        self._space, self._budget = space, budget
        self._add = self._start()
        self._variables = count(2)
        self._add([1])
        self._conflicts = 0
        # By axis: the cells that have a variable, from the highest down and then 0, and their variables.
        self._ladders: dict[int, tuple[list[int], list[int]]] = {}
        self._inside: dict[Region, int] = {}
        self._outside: dict[Region, int] = {}
        self._options: dict[tuple[int, int], list[int]] = {}
        self._unions: dict[tuple[int, ...], int] = {}
        # The variables now, and when it was first asked something.
        self.size = self._first_size = 0

    def _start(self) -> Callable[[list[int]], None]:
        """Start the engine, and give the means to add a clause to it."""
        from pysat.solvers import Minisat22

        self._sat = Minisat22()
        return self._sat.add_clause  # type: ignore[no-any-return]

    def find(self, assumed: Sequence[int]) -> Point | None:
        """A point where all these literals hold."""
        self._first_size = self._first_size or self.size
        return self._answer(assumed)

    def _answer(self, assumed: Sequence[int]) -> Point | None:
        verdict = None
        while verdict is None:
            self._sat.conf_budget(min(self._budget.left + 1, _CONFLICTS_PER_CALL))
            verdict = self._sat.solve_limited(assumed, expect_interrupt=True)
            before, self._conflicts = self._conflicts, self._sat.accum_stats()["conflicts"]
            self._budget.spend(self._conflicts - before)
        if not verdict:
            return None
        return self._point(set(self._sat.get_model()).__contains__)

    def _point(self, is_true: Callable[[int], bool]) -> Point:
        point = [0] * len(self._space.axes)
        for axis, (cells, variables) in self._ladders.items():
            point[axis] = cells[bisect_left(variables, True, key=is_true)]
        return point

    def is_cluttered(self, rules: int) -> bool:
        """Whether most of it is left over from earlier questions, if the next is about that many rules."""
        return self.size > 2 * self._first_size + self._SLACK + 12 * rules

    def core(self) -> set[int]:
        """After a failed `find`: assumed literals that are enough for the failure."""
        return set(self._sat.get_core() or ())

    def within(self, region: Region) -> list[int]:
        """Literals that together put the point in the region."""
        options = [self._one_of(axis, mask) for axis, mask in region.box.items()]
        options += [[way for other in choice for way in self._ways_into(other)] for choice in region.choices]
        return [each[0] if len(each) == 1 else self._any_of(tuple(each)) for each in options]

    def _any_of(self, options: tuple[int, ...]) -> int:
        if options not in self._unions:
            self._unions[options] = self._new()
            self._add([-self._unions[options], *options])
        return self._unions[options]

    def inside(self, region: Region) -> int:
        literal = self._inside.get(region)
        if literal is None:
            literal = self._inside[region] = self._new()
            for axis, mask in region.box.items():
                self._add([-literal, *self._one_of(axis, mask)])
            for choice in region.choices:
                self._add([-literal, *(option for other in choice for option in self._ways_into(other))])
        return literal

    def outside(self, region: Region) -> int:
        literal = self._outside.get(region)
        if literal is None:
            literal = self._outside[region] = self._new()
            self._add([-literal, *self._exits(region)])
        return literal

    def exclude(self, region: Region) -> None:
        """From every later question."""
        self._add(self._exits(region))

    def _exits(self, region: Region) -> list[int]:
        exits = []
        for axis, mask in region.box.items():
            exits += self._one_of(axis, self._space.axes[axis].everything & ~mask)
        return exits + self._ways_into(self._space.outside(Region({}, region.choices))) if region.choices else exits

    def outside_each(self, regions: Sequence[Region]) -> list[int]:
        known = self._outside.get
        return [known(region) or self.outside(region) for region in regions]

    def first_is_wanted(self, rules: Sequence[tuple[Region, bool]], or_none: bool) -> int:
        """A literal for: the first of the regions to hold the point is one that is marked True, `or_none` holds it."""
        rest = 1 if or_none else -1
        for region, is_wanted in reversed(rules):
            literal = self._new()
            if is_wanted:
                self._add([-literal, self.inside(region), rest])
            else:
                self._add([-literal, self.outside(region)])
                self._add([-literal, rest])
            rest = literal
        return rest

    def _new(self) -> int:
        self.size += 1
        return next(self._variables)

    def _ways_into(self, region: Region) -> list[int]:
        if region.is_one_bound:
            return self._one_of(*next(iter(region.box.items())))
        return [self.inside(region)]

    def _one_of(self, axis: int, mask: int) -> list[int]:
        """Literals, any one of which puts the column in the mask."""
        options = self._options.get((axis, mask))
        if options is None:
            options = self._options[axis, mask] = []
            for start, end in runs(mask):
                above, below = self._at_least(axis, start), -self._at_least(axis, end)
                if 1 in (above, below):
                    options.append(below if above == 1 else above)
                else:
                    options.append(self._new())
                    self._add([-options[-1], above])
                    self._add([-options[-1], below])
        return options

    def _at_least(self, axis: int, cell: int) -> int:
        if cell in (0, len(self._space.axes[axis].examples)):
            return -1 if cell else 1
        cells, variables = self._ladders.setdefault(axis, ([0], []))
        at = bisect_left(cells, -cell, key=neg)
        if cells[at] != cell:
            variable = self._new()
            if at:
                self._add([-variables[at - 1], variable])
            if at < len(variables):
                self._add([-variable, variables[at]])
            cells.insert(at, cell)
            variables.insert(at, variable)
        return variables[at]
