"""A region in which two files differ, and the search for those in which the two values vary from row to row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice, starmap
from math import isfinite
from typing import Any, TypeAlias

from treec.checker.alignment import Alignment
from treec.checker.boxes import box_at, found_by, ordinary, widest_box
from treec.checker.cover import Cover, Piece
from treec.checker.derived import Derivation, FirstMatch, Sum, above, below, first_match, primed
from treec.checker.examples import ValidExamples
from treec.checker.reasons import given_by_one, in_another_order, reasons_of
from treec.checker.rule_list import RuleList, answer_of
from treec.checker.solver import Budget
from treec.checker.space import Region, Replayed, Row, Space
from treec.errors import TreecError
from treec.rules.ast import RuleSet
from treec.rules.conditions import Test, always
from treec.rules.describe import describe
from treec.rules.expressions import Expression
from treec.rules.lower import ALWAYS, All, Formula, In, Pair, Some, memberships
from treec.rules.phrase import abridged, terms_in
from treec.rules.statements import Input
from treec.rules.types import Outcome, Type
from treec.rules.values import Choices, Cut, Ranges

_MISSING = Ranges((), missing=True)
_MOST_CAUSES = 10
# A way to differ, and the axes that settle whether a row does.
_Way: TypeAlias = tuple[Formula, list[int]]


@dataclass(frozen=True)
class Change:
    """Every row for which `when` holds gets `old` from the old rules and `new` from the new, unless it `varies`."""

    when: str
    old: Any
    new: Any
    # None if the change is only `possible`, and no row was found for it.
    example: Row | None
    # The same as `when`. None is every row.
    test: Test | None = field(repr=False)
    # It takes a SQL expression or a `let` to have a value that the columns inside it may not allow.
    possible: bool = False
    # The outcome stays, and `old` and `new` are the labels in a query's `rule` column.
    of_label: bool = False
    # `old` and `new` are tuples of reasons.
    of_reasons: bool = False
    # Every such row changes, but `old` and `new` are those of the example alone.
    varies: bool = False
    # `test` in parts that are easier to read: the rows for which `bounds` holds, and none of the `exceptions` does.
    bounds: Test | None = field(default=None, repr=False)
    exceptions: tuple[Test, ...] = field(default=(), repr=False)
    # The same, as text for people: a very long test is cut.
    where: str = field(default="", repr=False)
    unless: tuple[str, ...] = field(default=(), repr=False)

    def in_sql_arithmetic(self) -> Change:
        """A `let` makes missing of NaN and of `inf - inf`, and unguarded SQL does not."""
        is_finite = all(isfinite(value) for value in (self.example or {}).values() if isinstance(value, float))
        return self if is_finite else replace(self, possible=True)


def describer(aligned: Alignment) -> Callable[[Piece, Row | None], Change]:
    """From a piece and its example to a change, whose two answers are still to be filled in."""
    terms = terms_in(declared := RuleSet((), tuple(aligned.columns.values())))

    def told(test: Test | None) -> str:
        return " ".join(terms(test or always(next(iter(aligned.columns), "anything"))))

    def change_in(piece: Piece, row: Row | None) -> Change:
        bounds = piece.space.test(piece.box) if piece.box else None
        test = describe(piece.formula) if piece.exceptions else bounds
        exceptions, whole = tuple(map(piece.space.test, piece.exceptions)), told(bounds)
        where = abridged(bounds, whole, declared) if bounds else whole
        unless = tuple(abridged(each, told(each), declared) for each in exceptions)
        change = Change(told(test) if exceptions else whole, None, None, row, test, possible=row is None)
        return replace(change, bounds=bounds, exceptions=exceptions, where=where, unless=unless)

    return change_in


class VaryingChanges:
    """Those of an answer that is computed, such as a score, and those of the reasons."""

    def __init__(
        self, sides: Sequence[RuleSet], aligned: Alignment, keep_promises: bool, budget: Budget, batch: int
    ) -> None:
        self._sides, self._keep_promises, self._budget, self._batch = sides, keep_promises, budget, batch
        self._aligned = replace(aligned, columns=dict(aligned.columns), derivations=dict(aligned.derivations))

    def of_values(self) -> Iterator[Change]:
        old, new = self._answers()
        if old == new:
            return
        was, now = (self._aligned.derivations.get(name) for name in (old, new))
        only_one: list[Formula] = [All((In(a, _MISSING), In(b, ~_MISSING))) for a, b in ((old, new), (new, old))]
        ways = [below(old, new), above(old, new), *only_one]
        causes = _rules_that_differ(was, now)
        space, valid = self._space([*ways, *(causes or ())])
        bounds = [(way, _axes_of([way] if causes is None else causes, space)) for way in ways]
        for change, _, point in self._changes(space, valid, bounds, ALWAYS):
            yield replace(change, old=point.values[old], new=point.values[new]) if point else change

    def of_reasons(self) -> Iterator[Change]:
        """Where the answer stays. New points can reorder the reasons in hundreds of ways, of which one is shown."""
        aligned, deciders, reasons = self._aligned, [], []
        for rules, formulas, names in zip(self._sides, (aligned.old, aligned.new), aligned.names, strict=True):
            deciders.append(
                self._derive("rule", Type.TEXT, FirstMatch(tuple(zip(formulas, rules.labels, strict=True))))
            )
            reasons.append(reasons_of(rules, deciders[-1], names, aligned.derivations))
        ways, swaps = list(given_by_one(*reasons)), list(in_another_order(*reasons))
        if not ways and not swaps:
            return
        same, tests = self._same_answer(deciders), [*aligned.old, *aligned.new]
        space, valid = self._space([same, *tests, *(reason.is_given for side in reasons for reason in side)])
        # A box is told in the terms of the rules, and not by which of them decides.
        hidden = {space.axis_of.get(name) for name in deciders}
        bounds = [(way, [at for at in _axes_of([way, *tests], space) if at not in hidden]) for way in (*ways, *swaps)]
        for change, own, point in self._changes(space, valid, bounds[: len(ways)], same, once=bounds[len(ways) :]):
            was, now = (tuple(text for text, given in side if point and point in own.region(given)) for side in reasons)
            yield replace(change, old=was, new=now, of_reasons=True)

    def _same_answer(self, deciders: Sequence[str]) -> Formula:
        if any(rules.passed_on for rules in self._sides):
            old, new = self._answers()
            equal = In(Pair(old, new), Ranges((Cut(0.0, False), Cut(0.0, True))))
            return Some((equal, All((In(old, _MISSING), In(new, _MISSING)))))

        def giving(answer: Outcome, rules: RuleSet, decider: str) -> In:
            labels = (
                label for outcome, label in rules.explanations if label and answer_of(outcome) == answer_of(answer)
            )
            return In(decider, Choices(frozenset(labels), missing=answer is None))

        sides = list(zip(self._sides, deciders, strict=True))
        return Some(
            tuple(All(tuple(giving(a, *side) for side in sides)) for a in dict.fromkeys(self._sides[0].answers))
        )

    def _answers(self) -> list[str]:
        """The column that holds each side's answer."""
        aligned, (old, new) = self._aligned, self._sides
        is_computed = any(isinstance(r.result, Expression) for s in self._sides if not s.passed_on for r in s.rules)
        if is_computed or old.outcome_type.compared_as is not new.outcome_type.compared_as:
            was, now = (
                f"`{s.passed_on.name}`, which is computed" if s.passed_on else "an outcome" for s in self._sides
            )
            hint = "the two cannot be compared; --answer names a definition that both have"
            raise TreecError(f"the old answer is {was}, and the new is {now}", hint=hint)
        return [
            names[rules.passed_on.name]
            if rules.passed_on
            else self._derive("answer", rules.outcome_type, first_match(formulas, rules.rules))
            for rules, formulas, names in zip(self._sides, (aligned.old, aligned.new), aligned.names, strict=True)
        ]

    def _derive(self, name: str, kind: Type, derivation: Derivation) -> str:
        columns, derivations = self._aligned.columns, self._aligned.derivations
        known = (each for each, other in derivations.items() if other == derivation and columns[each].type is kind)
        name = next(known, primed(name, columns))
        columns[name], derivations[name] = columns.get(name, Input(name, kind)), derivation
        return name

    def _space(self, formulas: Sequence[Formula]) -> tuple[Space, ValidExamples]:
        aligned = self._aligned
        space = Space(aligned.columns, [*formulas, aligned.promised], self._keep_promises, aligned.derivations)
        return space, ValidExamples(aligned, formulas, self._budget)

    def _changes(
        self, space: Space, valid: ValidExamples, ways: Sequence[_Way], within: Formula, once: Sequence[_Way] = ()
    ) -> Iterator[tuple[Change, Space, Replayed | None]]:
        """Boxes, each inside one of the ways, that cover them all `within` some rows; and at most one for `once`."""
        rows = space.region(All((within, self._aligned.promised if self._keep_promises else ALWAYS)))
        rules = RuleList(space, [Region({})], [None], self._budget)
        find, cover, change_in = rules.any_point, Cover(rules, rows), describer(self._aligned)

        def pieces(formula: Formula, axes: list[int]) -> Iterator[Piece]:
            way = space.region(formula)
            for scope in space.scopes:
                for point in cover.points(partial(find, way & rows & scope)):
                    box = widest_box(space, box_at(point, axes), found_by(partial(find, outside=[way])))
                    yield Piece(space, box, (), point)

        searches = [*starmap(pieces, ways), islice(chain.from_iterable(starmap(pieces, once)), 1)]
        for piece in cover.pieces(searches, self._batch):
            example = ordinary(space, piece.region & rows, find)
            own, example = valid.instead_of(example, piece, within)
            change = replace(change_in(piece, own.row(example)), varies=True)
            yield change, own, example if isinstance(example, Replayed) else None


def _rules_that_differ(old: Derivation | None, new: Derivation | None) -> list[Formula] | None:
    """Only these can tell two scores apart. None if they are no scores, or differ too widely to list where."""
    if not (isinstance(old, Sum) and isinstance(new, Sum)):
        return None
    was, now = Counter(old.terms), Counter(new.terms)
    formulas = list(dict.fromkeys(formula for formula, _ in (was - now) + (now - was)))
    return formulas if len(formulas) <= _MOST_CAUSES else None


def _axes_of(formulas: Sequence[Formula], space: Space) -> list[int]:
    return sorted({space.axis_of[test.column] for formula in formulas for test in memberships(formula)})
