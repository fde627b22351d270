"""The solver for a space whose axes are tied: the same clauses, and the theory beside them, in Z3."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from treec.checker.solver import Budget, Solver
from treec.checker.space import Point, Region, Space
from treec.checker.terms import SmtScript, double, every, numeral
from treec.checker.theory import FINITE, Theory
from treec.checker.witness import compared_axes, least_values, row_at
from treec.rules.expressions import Expression

# Z3 can go on for long without a conflict, so it is charged by its own count of work, which is the same on each run.
_WORK_PER_CONFLICT = 200
# With products and quotients the search for a row need not end, so it stops after this much.
_EFFORT = 1_000_000
_ATTEMPTS = 10
_ROUNDING_RANK = 2
# To read a whole model as text is quicker than to ask for each variable.
_TRUE = re.compile(r"v(\d+) \(\) Bool\s+true")


class TheorySolver(Solver):
    def __init__(self, space: Space, budget: Budget) -> None:
        super().__init__(space, budget)
        self._wants_rows = space.wants_rows
        self._theory = Theory(
            space, self._script, lambda axis, cell: _term(self._at_least(axis, cell)), space.wants_rows
        )
        self._compared = sorted({axis for each in compared_axes(space) for axis in each})
        self._has_lets = any(isinstance(each, Expression) for each in space.derivations.values())
        self._work, self._first_size = 0, self.size

    def _start(self) -> Callable[[list[int]], None]:
        import z3

        context = z3.Context()
        self._z3, self._script = z3.SimpleSolver(ctx=context), SmtScript()
        self._flag = cache(lambda name: z3.Bool(name, context))
        self._script.declare("Bool", _term(1))
        return lambda clause: self._script.state(f"(or false {' '.join(map(_term, clause))})")

    def _new(self) -> int:
        variable = super()._new()
        self._script.declare("Bool", _term(variable))
        return variable

    def within(self, region: Region) -> list[int]:
        # Only variables are assumed here, and not their negations.
        return [self.inside(region)]

    def find(self, assumed: Sequence[int]) -> Point | None:
        if -1 in assumed:
            return None
        names = list(map(_term, assumed))
        return self._find_row(names) if self._wants_rows else self._find(names)

    def _find_row(self, names: list[str]) -> Point | None:
        """Grant as many of the wishes as can be, and try again where the row does not replay."""
        wishes, untried, attempts = dict(self._theory.wishes), _term(self._new()), _ATTEMPTS
        rounded: set[int] = set()
        while attempts:
            if (point := self._find([*names, untried, *wishes])) is not None:
                numbers = self._numbers()
                if row := row_at(self._space, point, numbers):
                    return row
                # Rounding spoilt it. A plainer number may do, such as 2 for 20/9; if not, another point may.
                if awkward := [at for at, n in numbers.items() if n.denominator > 1 and at not in rounded]:
                    axis = max(awkward, key=lambda at: numbers[at].denominator)
                    rounded.add(axis)
                    wishes[flag := _term(self._new())] = _ROUNDING_RANK
                    plain = numeral(float(f"{double(numbers[axis]):.2g}"))
                    self._script.state(f"(= {self._theory.variables[axis]} {plain})", flag)
                else:
                    self._script.state(f"(not {self._at(point, self._space.tested)})", untried)
                attempts -= 1
                continue
            attempts -= self._gave_up
            blamed = [name for name in (wishes if self._gave_up else self._core()) if name in wishes]
            blamed = [name for name in blamed if wishes[name] < FINITE or self._space.allows_infinity]
            if not blamed:
                break
            lowest = min(map(wishes.__getitem__, blamed))
            dropped = [name for name in blamed if wishes[name] == lowest]
            for name in dropped if self._gave_up else dropped[:1]:
                del wishes[name]
        return None

    def is_cluttered(self, rules: int) -> bool:
        # Z3 pays for every variable in every question.
        return self.size > 2 * self._first_size + 1000 + 12 * rules

    def core(self) -> set[int]:
        return {int(name[1:]) for name in self._core()}

    def _core(self) -> list[str]:
        return sorted(flag.decl().name() for flag in self._z3.unsat_core())

    def _find(self, assumed: list[str]) -> Point | None:
        while self._is_satisfiable(assumed):
            self._model = self._z3.model()
            true = set(map(int, _TRUE.findall(self._model.sexpr())))
            point = self._point(true.__contains__)
            if least_values(self._space, point) is not None:
                return point
            self._budget.spend(1)
            self._script.state(f"(not {self._at(point, self._compared)})")
        return None

    def _is_satisfiable(self, assumed: list[str]) -> bool:
        self._z3.from_string(self._script.take())
        allowed = min((self._budget.left + 1) * _WORK_PER_CONFLICT, 2**32 - 1)
        self._z3.set("rlimit", min(allowed, _EFFORT) if self._wants_rows and self._has_lets else allowed)
        verdict = str(self._z3.check(*map(self._flag, assumed)))
        before, self._work = self._work, self._z3.statistics().get_key_value("rlimit count")
        self._budget.spend(int(self._work - before) // _WORK_PER_CONFLICT)
        self._gave_up = verdict == "unknown"
        if self._gave_up:
            if "interrupted" in self._z3.reason_unknown():  # Z3 takes Ctrl-C for itself
                raise KeyboardInterrupt
            if not (self._wants_rows and self._has_lets):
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
