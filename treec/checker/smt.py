"""The solver for a space whose axes are tied: the same clauses, and the theory beside them, in Z3."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any
from weakref import proxy

from treec.checker.solver import Budget, Solver
from treec.checker.space import Point, Replayed, Space
from treec.checker.terms import SmtScript, double, every, numeral
from treec.checker.theory import FINITE, Theory
from treec.checker.witness import compared_axes, least_values, rows_at
from treec.rules.expressions import Expression
from treec.rules.types import Type

# Z3 can go on for long without a conflict, so it is charged by its own count of work, which is the same on each run.
_WORK_PER_CONFLICT = 200
# With products and quotients the search for a row need not end, so it stops after this much.
_EFFORT = 1_000_000
_ATTEMPTS = 10
# Wishes go one at a time, each after a search. When so many have gone, they go a rank at a time.
_PATIENCE = 4
_ROUNDING_RANK = 2


class _Session:
    """Z3's context is large and slow to make, so the solvers on one budget share it, and its count of work."""

    def __init__(self, _budget: Budget) -> None:
        import z3

        self.context, self.work = z3.Context(), 0
        # Python may collect an old solver in any thread, while this one searches.
        z3.Z3_enable_concurrent_dec_ref(self.context.ref())


_session = lru_cache(1)(_Session)


class TheorySolver(Solver):
    """Nothing that it holds refers back to it: in a cycle, it would keep Z3's context until the collector came."""

    # Z3 pays for every variable in every question.
    _SLACK = 1000
    _IS_LAZY = False

    def __init__(self, space: Space, budget: Budget, absent: Collection[int]) -> None:
        super().__init__(space, budget)
        self._wants_rows = space.wants_rows
        solver = proxy(self)
        self._theory = Theory(space, self._script, lambda axis, cell: _term(solver._at_least(axis, cell)), absent)
        self._theory.tie(() if self._IS_LAZY else range(len(space.axes)))
        self._compared = sorted({axis for each in compared_axes(space) for axis in each})
        self._has_lets = any(isinstance(each, Expression) for each in space.derivations.values())

    def _start(self) -> Callable[[list[int]], None]:
        import z3

        self._session = _session(self._budget)
        context = self._session.context
        script, boolean = SmtScript(), cache(lambda name: z3.Bool(name, context))
        self._z3, self._script = z3.SimpleSolver(ctx=context), script
        self._flag = cache(lambda name: z3.Not(boolean(name[5:-1])) if "(" in name else boolean(name))
        self._declaration = cache(lambda variable: boolean(_term(variable)).decl())
        self._number = cache(lambda name, is_real: (z3.Real if is_real else z3.Int)(name, context).decl())
        # The commonest calls go to Z3's C functions, since its Python objects cost more than a small search.
        self._api, self._context = z3, context.ref()
        self._script.declare("Bool", _term(1))
        return lambda clause: script.state(f"(or false {' '.join(map(_term, clause))})")

    def _new(self) -> int:
        variable = super()._new()
        self._script.declare("Bool", _term(variable))
        return variable

    def _answer(self, assumed: Sequence[int]) -> Point | None:
        if -1 in assumed:
            return None
        self._assumed, names = assumed, list(map(_term, assumed))
        return self._find_row(names) if self._wants_rows else self._find(names)

    def _find_row(self, names: list[str]) -> Point | None:
        """Grant as many of the wishes as can be, and try again where the row does not replay."""
        wishes, untried, attempts = self._wishes(), _term(self._new()), _ATTEMPTS
        rounded, failures = set[int](), 0
        tested = [at for at in self._space.tested if at in self._theory.tied]
        while attempts:
            if (point := self._find([*names, untried, *wishes])) is not None:
                numbers = self._numbers()
                if row := self._chosen(rows_at(self._space, point, numbers, tested)):
                    return row
                # Rounding spoilt it. A plainer number may do, such as 2 for 20/9; if not, another point may.
                if awkward := [at for at, n in numbers.items() if n.denominator > 1 and at not in rounded]:
                    axis = max(awkward, key=lambda at: numbers[at].denominator)
                    rounded.add(axis)
                    wishes[flag := _term(self._new())] = _ROUNDING_RANK
                    plain = numeral(float(f"{double(numbers[axis]):.2g}"))
                    self._script.state(f"(= {self._theory.variables[axis]} {plain})", flag)
                else:
                    self._script.state(f"(not {self._at(point, tested)})", untried)
                attempts -= 1
                continue
            attempts -= self._gave_up
            blamed = list(wishes) if self._gave_up else sorted(self._in_core(wishes))
            blamed = [name for name in blamed if wishes[name] < FINITE or self._space.allows_infinity]
            if not blamed:
                break
            lowest, failures = min(map(wishes.__getitem__, blamed)), failures + 1
            dropped = [name for name in blamed if wishes[name] == lowest]
            if failures > _PATIENCE:
                dropped = [name for name, rank in wishes.items() if rank == lowest]
            for name in dropped if self._gave_up or failures > _PATIENCE else dropped[:1]:
                del wishes[name]
        return None

    def _wishes(self) -> dict[str, int]:
        return dict(self._theory.wishes)

    def _chosen(self, rows: Iterator[Replayed]) -> Replayed | None:
        return [None, *rows][-1]

    def core(self) -> set[int]:
        core = self._in_core(map(_term, self._assumed))
        return {literal for literal in self._assumed if _term(literal) in core}

    def _in_core(self, names: Iterable[str]) -> set[str]:
        core = {flag.get_id() for flag in self._z3.unsat_core()}
        return {name for name in names if self._flag(name).get_id() in core}

    def _is_true(self, variable: int) -> bool:
        z3, context = self._api, self._context
        value = z3.Z3_model_get_const_interp(context, self._model.model, self._declaration(variable).ast)
        return bool(value) and z3.Z3_get_bool_value(context, value) == z3.Z3_L_TRUE

    def _find(self, assumed: list[str]) -> Point | None:
        while self._is_satisfiable(assumed):
            self._model = self._z3.model()
            point = self._point(self._is_true)
            if least_values(self._space, point) is not None:
                return point
            self._budget.spend(1)
            self._script.state(f"(not {self._at(point, self._compared)})")
        return None

    def _is_satisfiable(self, assumed: list[str]) -> bool:
        self._z3.from_string(self._script.take())
        allowed = min((self._budget.left + 1) * _WORK_PER_CONFLICT, 2**32 - 1)
        self._z3.set("rlimit", min(allowed, _EFFORT) if self._wants_rows and self._has_lets else allowed)
        z3, flags = self._api, [self._flag(name).ast for name in assumed]
        verdict = z3.Z3_solver_check_assumptions(
            self._context, self._z3.solver, len(flags), (z3.Ast * len(flags))(*flags)
        )
        before, self._session.work = self._session.work, self._z3.statistics().get_key_value("rlimit count")
        self._budget.spend(int(self._session.work - before) // _WORK_PER_CONFLICT)
        self._gave_up = verdict == z3.Z3_L_UNDEF
        if self._gave_up:
            if "interrupted" in self._z3.reason_unknown():  # Z3 takes Ctrl-C for itself
                raise KeyboardInterrupt
            if not (self._wants_rows and self._has_lets):
                self._budget.spend(self._budget.left + 1)
        return bool(verdict == z3.Z3_L_TRUE)

    def _at(self, point: Point, axes: Sequence[int]) -> str:
        return every(*(self._theory.in_cell(axis, point[axis]) for axis in axes))

    def _numbers(self) -> dict[int, Fraction]:
        axes, variables = self._space.axes, self._theory.variables.items()
        found = ((at, self._model[self._number(name, axes[at].column.type is Type.NUMBER)]) for at, name in variables)
        return {axis: _fraction(number) for axis, number in found if number is not None}


class OneRowSolver(TheorySolver):
    """For one question, where definitions are many. It knows only those that it has been asked about."""

    _IS_LAZY = True

    def _one_of(self, axis: int, mask: int) -> list[int]:
        self._theory.tie([axis])
        return super()._one_of(axis, mask)

    def _wishes(self) -> dict[str, int]:
        """The question only gets narrower, so a wish that goes is gone for good."""
        return self._theory.wishes

    def _chosen(self, rows: Iterator[Replayed]) -> Replayed | None:
        return next(rows, None)


def _term(literal: int) -> str:
    return f"v{literal}" if literal > 0 else f"(not v{-literal})"


def _fraction(number: Any) -> Fraction:
    """A root, such as that of 2, is cut short."""
    return Fraction((number.approx(20) if hasattr(number, "approx") else number).as_string())
