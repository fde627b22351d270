"""Local search where axes are computed. It moves a whole row, so what it finds needs no theory.

Each step mends one bound that the row breaks, or leaves the rule that takes it, by a change to one input behind that
axis. The steps are random, but the same on each run. `solve` is for the rows that they do not reach.
"""

from collections.abc import Sequence
from math import isfinite
from random import Random
from typing import Any

from treec.checker.index import Rules, members
from treec.checker.rule_list import Hit, RuleList
from treec.checker.space import Box, Region, Replayed
from treec.rules.lower import Match
from treec.rules.types import Type

_MOST_STEPS = 100
_STEPS_EACH = 4
# The share of steps that take any value, and not one that is aimed at the bound.
_NOISE = 0.25
# Once the solver has been told of so many rules, each round doubles them.
_FEW_TOLD = 3


class RowSearch:
    def __init__(self, rules: RuleList) -> None:
        self._list, self._space, self._random = rules, rules.space, Random(0)
        # What must be present starts at one if it can, which spoils no product or quotient.
        least = ((at, self._space.axes[at].examples[0]) for at in self._space.inputs)
        self._last = self._space.replay({at: v if v is None else self._one_or(at, v) for at, v in least})

    def start_at(self, row: Replayed) -> None:
        self._last = row

    def walk(self, box: Box, suspects: Rules, near: Rules, is_last_try: bool = True) -> Hit | None:
        """A row in the box, at which one of the suspects is the first of the rules that are `near`."""
        space, row = self._space, self._last
        held = space.sources_in(box)
        # After the last try comes the solver, which is slow on a long chain of definitions.
        chain = len(set[int]().union(*(space.behind[axis] for axis in box)) & space.derivations.keys()) * is_last_try
        steps = most = min(_MOST_STEPS, _STEPS_EACH * (len(held) + near.bit_count())) * max(1, chain // 4)
        furthest = -1
        while steps:
            steps -= 1
            bounds = {axis: mask for axis, mask in box.items() if not mask >> row[axis] & 1}
            if not bounds:
                if (first := self._list.first(row, near)) is None:
                    wanted = self._list.regions[self._random.choice(list(members(suspects)))].box.items()
                    bounds = {axis: mask & box.get(axis, -1) for axis, mask in wanted if not mask >> row[axis] & 1}
                elif suspects >> first & 1:
                    self._last = row
                    return Hit(row, first)
                else:
                    if first > furthest:  # a walk that makes its way down a long list goes on
                        furthest, steps = first, min(most, steps + _STEPS_EACH)
                    taken = self._list.regions[first].box_around(row).items()
                    bounds = {axis: space.axes[axis].everything & box.get(axis, -1) & ~mask for axis, mask in taken}
            ways = [(axis, source) for axis, mask in bounds.items() if mask for source in space.sources[axis]]
            if not ways:
                return None
            axis, source = self._pick([way for way in ways if way[1] not in held] or ways)
            row = self._step(row, axis, self._random.choice(list(members(bounds[axis]))), source)
        return None

    def solve(self, region: Region, suspects: Rules, near: Rules) -> Hit | None:
        """The same by a solver, which is told of a rule and its definitions only once that is in the way."""
        with self._space.replaying():
            solver, untold, told = self._list.solvers.for_one_row(), near & ~suspects, 0
            within = solver.within(region)
            while (row := solver.find(within)) is not None and (first := self._list.first(row, near)) is not None:
                if suspects >> first & 1:
                    return Hit(row, first)
                more = list(members(untold & ~(1 << first)))[-told:] if told >= _FEW_TOLD else []
                for rule in first, *more:
                    solver.exclude(self._list.regions[rule])
                    untold, told = untold & ~(1 << rule), told + 1
        return None

    def _pick(self, ways: list[tuple[int, int]]) -> tuple[int, int]:
        """Most often an input from which little else follows, since a change to that undoes the least."""
        self._random.shuffle(ways)
        ways.sort(key=lambda way: len(self._space.followers[way[1]]))
        return ways[int((len(ways) + 1) ** self._random.random()) - 1]

    def _step(self, row: Replayed, axis: int, cell: int, source: int) -> Replayed:
        space = self._space
        aim = space.axes[axis].examples[cell]
        if source == axis or (aim is None and space.axes[source].first_value):
            return space.moved(row, source, aim)
        if aim is True and isinstance(match := space.subjects[axis], Match) and match.column == space.subjects[source]:
            return space.moved(
                row, source, match.text if space.axes[source].admits(match.text) else self._any_value(source)
            )
        # A missing input, or a zero in a product, leaves the others no effect.
        is_stuck = not self._value(row, axis)
        for at in space.sources[axis]:
            if (value := self._value(row, at)) is None or (is_stuck and value == 0):
                value = self._any_value(at)
                row = space.moved(row, at, value or self._one_or(at, value))
        aimed = self._secant(row, axis, aim, source) if self._random.random() > _NOISE else ()
        fitting = (value for value in aimed if value is not None and space.axes[source].admits(value))
        return space.moved(row, source, next(fitting, self._any_value(source)))

    def _secant(self, row: Replayed, axis: int, aim: Any, source: int) -> Sequence[Any]:
        """The input that brings the axis to its aim, if that is linear; a whole number near it; the bound that way."""
        start, now = self._value(row, source), self._value(row, axis)
        if not all(isinstance(each, float) and isfinite(each) for each in (start, now, aim)):
            return ()
        further = self._value(self._space.moved(row, source, start + 1), axis)
        value = start + (aim - now) / (further - now) if further is not None and further != now else start
        column = self._space.axes[source].column
        end = column.high if value > start else column.low
        return (value, value // 1 + self._random.randrange(2), end) if isfinite(value) else ()

    def _one_or(self, source: int, value: Any) -> Any:
        return 1.0 if isinstance(value, float) and self._space.axes[source].admits(1.0) else value

    def _any_value(self, source: int) -> Any:
        axis, random = self._space.axes[source], self._random
        low, high = axis.column.low, axis.column.high
        if isinstance(low, float) and isinstance(high, float):
            number = (low + (high / 2 - low / 2) * random.uniform(0, 2)) // 1
        else:
            number = random.choice((1.0, 1.0, -1.0)) * round(10 ** random.uniform(0, 6))
        if axis.type.compared_as is Type.NUMBER and random.random() < 0.5 and isfinite(number) and axis.admits(number):
            return number
        return random.choice(axis.examples[axis.first_value :] or [None])

    def _value(self, row: Replayed, axis: int) -> Any:
        return row.values.get(self._space.subjects[axis])
