"""The solver for a space whose axes are tied: the same clauses, and the theory beside them, in Z3."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from treec.checker.solver import Budget, Solver
from treec.checker.space import Point, Space
from treec.checker.terms import Script, every
from treec.checker.theory import CLEAR, MODEST, Theory
from treec.checker.witness import compared_axes, least_values, row_at
from treec.rules.expressions import Expression

# With products and quotients the search for a row need not end, so it stops after this much of Z3's count of work.
_EFFORT = 1_000_000
_ATTEMPTS = 4


class TheorySolver(Solver):
    def __init__(self, space: Space, budget: Budget) -> None:
        super().__init__(space, budget)
        self._wants_rows = space.wants_rows
        self._theory = Theory(
            space, self._script, lambda axis, cell: _term(self._at_least(axis, cell)), space.wants_rows
        )
        self._compared = sorted({axis for each in compared_axes(space) for axis in each})
        if space.wants_rows and any(isinstance(each, Expression) for each in space.derivations.values()):
            self._z3.set("rlimit", _EFFORT)

    def _start(self) -> Callable[[list[int]], None]:
        import z3

        context = z3.Context()
        self._z3, self._script = z3.SimpleSolver(ctx=context), Script()
        self._flag = cache(lambda name: z3.Bool(name, context))
        self._script.declare("Bool", _term(1))
        return lambda clause: self._script.state(f"(or false {' '.join(map(_term, clause))})")

    def _new(self) -> int:
        variable = super()._new()
        self._script.declare("Bool", _term(variable))
        return variable

    def find(self, assumed: Sequence[int]) -> Point | None:
        if -1 in assumed:
            return None
        names = list(map(_term, assumed))
        if not self._wants_rows:
            return self._find(names)
        for wishes in ([MODEST, CLEAR], [MODEST], []):
            untried = _term(self._new())
            for _ in range(_ATTEMPTS):
                if (point := self._find([*names, *wishes, untried])) is None:
                    break
                if row := row_at(self._space, point, self._numbers()):
                    return row
                self._script.state(f"(not {self._at(point, self._space.tested)})", untried)
        return None

    def core(self) -> set[int]:
        return {int(str(flag)[1:]) for flag in self._z3.unsat_core()}

    def _find(self, assumed: list[str]) -> Point | None:
        while self._is_satisfiable(assumed):
            self._model = self._z3.model()
            point = self._point(lambda variable: not self._model.eval(self._flag(_term(variable)), True))
            if least_values(self._space, point) is not None:
                return point
            self._budget.spend(1)
            self._script.state(f"(not {self._at(point, self._compared)})")
        return None

    def _is_satisfiable(self, assumed: list[str]) -> bool:
        self._z3.from_string(self._script.take())
        self._z3.set("max_conflicts", min(self._budget.left + 1, 2**32 - 1))
        verdict = str(self._z3.check(*map(self._flag, assumed)))
        before, self._conflicts = self._conflicts, getattr(self._z3.statistics(), "conflicts", 0)
        self._budget.spend(max(self._conflicts - before, 0))
        if verdict == "unknown":
            if "interrupted" in self._z3.reason_unknown():  # Z3 takes Ctrl-C for itself
                raise KeyboardInterrupt
            if not self._wants_rows:
                self._budget.spend(self._budget.left + 1)
        return verdict == "sat"

    def _at(self, point: Point, axes: Sequence[int]) -> str:
        return every(*(self._theory.in_cell(axis, point[axis]) for axis in axes))

    def _numbers(self) -> dict[int, Fraction]:
        found = {declared.name(): declared for declared in self._model.decls()}
        named = ((axis, found.get(name)) for axis, name in self._theory.variables.items())
        return {axis: _fraction(self._model[declared]) for axis, declared in named if declared is not None}


def _term(literal: int) -> str:
    return f"v{literal}" if literal > 0 else f"(not v{-literal})"


def _fraction(number: Any) -> Fraction:
    """A root, such as that of 2, is cut short."""
    return Fraction((number.approx(20) if hasattr(number, "approx") else number).as_string())
