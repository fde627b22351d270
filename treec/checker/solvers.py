"""Which solver takes a question about a list of regions. This affects speed alone."""

from collections.abc import Sequence

from treec.checker.index import Rules, before, members
from treec.checker.solver import Budget, Solver
from treec.checker.space import Region, Space

# A question about no more rules than this is quick in any solver.
_FEW = 32


class Solvers:
    def __init__(self, space: Space, regions: Sequence[Region], budget: Budget) -> None:
        self._space, self._regions, self._budget = space, regions, budget
        self._by_size: dict[int, Solver] = {}
        # For proofs, and for whole rows: a solver that excludes the rules before some rule for good, and that rule.
        self._ahead: dict[bool, tuple[Solver, int]] = {}

    def for_size(self, rules: int) -> Solver:
        """One solver serves questions of like size and keeps what it learns, until it is mostly clutter."""
        key = self._space.wants_rows if self._space.is_tied else rules.bit_length() // 5
        if key not in self._by_size or self._by_size[key].is_cluttered(rules):
            self._by_size[key] = self.new()
        return self._by_size[key]

    def past(self, rule: int, size: int, active: Rules) -> tuple[Solver, Rules]:
        """For a question about `size` rules, at points past those before `rule`: a solver, and the rules it excludes.

        Where most rules overlap, to assume hundreds of them anew each time would take longer than the search.
        """
        if not _FEW < rule < 4 * size:
            return self.for_size(size), 0
        solver, start = self._ahead.get(self._space.wants_rows, (None, 0))
        if solver is None or start > rule or solver.is_cluttered(rule // 4):
            solver, start = self.new(), 0
        # It stays some way behind, since the next questions may go up the list.
        end = max(start, rule * 3 // 4)
        for at in members(active & before(end) & ~before(start)):
            solver.exclude(self._regions[at])
        self._ahead[self._space.wants_rows] = solver, end
        return solver, before(end)

    def forget(self, rule: int) -> None:
        """The rule has changed."""
        self._ahead = {key: (solver, end) for key, (solver, end) in self._ahead.items() if end <= rule}

    def new(self) -> Solver:
        if not self._space.is_tied:
            return Solver(self._space, self._budget)
        from treec.checker.smt import TheorySolver

        return TheorySolver(self._space, self._budget)
