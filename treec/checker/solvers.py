"""Which solver takes a question about a list of regions. This affects speed alone."""

from collections.abc import Sequence

from treec.checker.index import Rules, before, members
from treec.checker.solver import Budget, Solver
from treec.checker.space import Region, Space

# A question about no more rules than this is quick in any solver.
_FEW = 32
# Each set of absent inputs has a solver of its own, so those longest unused go.
_MOST_KEPT = 32


class Solvers:
    def __init__(self, space: Space, regions: Sequence[Region], budget: Budget) -> None:
        self._space, self._regions, self._budget = space, regions, budget
        self._kept: dict[tuple[int, tuple[int, ...]], Solver] = {}
        # By aim: a solver that excludes the rules before some rule for good, and that rule.
        self._ahead: dict[int, tuple[Solver, int]] = {}

    def for_size(self, rules: int, absent: tuple[int, ...] = ()) -> Solver:
        """One solver serves questions of like size and keeps what it learns, until it is mostly clutter.

        It finds only points that lack the `absent` inputs, and so is spared all the arithmetic on those.
        """
        key = self._aim if self._space.is_tied else rules.bit_length() // 5, absent
        solver = self._kept.pop(key, None)
        if len(self._kept) == _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        self._kept[key] = self.new(absent) if solver is None or solver.is_cluttered(rules) else solver
        return self._kept[key]

    def past(self, rule: int, size: int, active: Rules) -> tuple[Solver, Rules]:
        """For a question about `size` rules, at points past those before `rule`: a solver, and the rules it excludes.

        Where most rules overlap, to assume hundreds of them anew each time would take longer than the search.
        """
        if not _FEW < rule < 4 * size:
            return self.for_size(size), 0
        solver, start = self._ahead.get(self._aim, (None, 0))
        if solver is None or start > rule or solver.is_cluttered(rule // 4):
            solver, start = self.new(), 0
        # It stays some way behind, since the next questions may go up the list.
        end = max(start, rule * 3 // 4)
        for at in members(active & before(end) & ~before(start)):
            solver.exclude(self._regions[at])
        self._ahead[self._aim] = solver, end
        return solver, before(end)

    def forget(self, rule: int) -> None:
        """The rule has changed."""
        self._ahead = {key: (solver, end) for key, (solver, end) in self._ahead.items() if end <= rule}

    def new(self, absent: tuple[int, ...] = ()) -> Solver:
        if not self._space.is_tied:
            return Solver(self._space, self._budget)
        from treec.checker.smt import TheorySolver

        return TheorySolver(self._space, self._budget, absent)

    def for_one_row(self) -> Solver:
        from treec.checker.smt import OneRowSolver

        return OneRowSolver(self._space, self._budget, ())

    @property
    def _aim(self) -> int:
        """Proofs, finite rows and all rows each have a theory of their own."""
        return self._space.wants_rows + self._space.allows_infinity
