"""A region in which two files differ, and the search for those in which the two values vary from row to row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from treec.checker.alignment import Alignment
from treec.checker.boxes import covering_boxes, ordinary
from treec.checker.derived import Derivation, FirstMatch, Sum, above, below, first_match, primed
from treec.checker.reasons import differing, reasons_of
from treec.checker.rule_list import RuleList, answer_of
from treec.checker.solver import Budget
from treec.checker.space import Box, Region, Replayed, Row, Space
from treec.errors import TreecError
from treec.rules.ast import Input, Outcome, RuleSet, Test, Type, always
from treec.rules.describe import describe
from treec.rules.expressions import Expression
from treec.rules.lower import ALWAYS, All, Formula, In, Pair, Some, memberships
from treec.rules.phrase import phrase
from treec.rules.values import Choices, Cut, Ranges

_MISSING = Ranges((), missing=True)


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


def condition_of(box: Box, space: Space, aligned: Alignment) -> tuple[str, Test | None]:
    test = describe(space.formula(box)) if box else None
    names = RuleSet((), tuple(aligned.columns.values()))
    return phrase(test or always(next(iter(aligned.columns), "anything")), names), test


class VaryingChanges:
    """Those of an answer that is computed, such as a score, and those of the reasons."""

    def __init__(self, sides: Sequence[RuleSet], aligned: Alignment, keep_promises: bool, budget: Budget) -> None:
        self._sides, self._keep_promises, self._budget = sides, keep_promises, budget
        self._aligned = replace(aligned, columns=dict(aligned.columns), derivations=dict(aligned.derivations))

    def of_values(self) -> Iterator[Change]:
        old, new = self._answers()
        if old == new:
            return
        was, now = (self._aligned.derivations.get(name) for name in (old, new))
        only_one: list[Formula] = [All((In(a, _MISSING), In(b, ~_MISSING))) for a, b in ((old, new), (new, old))]
        for change in [below(old, new), above(old, new), *only_one]:
            causes: list[Formula] = [change]
            if isinstance(was, Sum) and isinstance(now, Sum):
                causes = [
                    term[0] for term in (*was.terms, *now.terms) if was.terms.count(term) != now.terms.count(term)
                ]
            yield from self._changes(change, ALWAYS, causes, lambda _, point: (point.values[old], point.values[new]))

    def of_reasons(self) -> Iterator[Change]:
        """Where the answer stays."""
        aligned, deciders, reasons = self._aligned, [], []
        for rules, formulas, names in zip(self._sides, (aligned.old, aligned.new), aligned.names, strict=True):
            deciders.append(
                self._derive("rule", Type.TEXT, FirstMatch(tuple(zip(formulas, rules.labels, strict=True))))
            )
            reasons.append(reasons_of(rules, deciders[-1], names, aligned.derivations))
        if not (change := differing(*reasons)).parts:
            return

        def given(space: Space, point: Replayed) -> list[Any]:
            return [tuple(text for text, formula in side if point in space.region(formula)) for side in reasons]

        tests = dict.fromkeys(test for side in reasons for reason in side for test in memberships(reason.is_given))
        causes = [*aligned.old, *aligned.new, *(test for test in tests if test.column not in deciders)]
        for found in self._changes(change, self._same_answer(deciders), causes, given, list(tests)):
            yield replace(found, of_reasons=True)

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

    def _changes(
        self,
        change: Formula,
        within: Formula,
        causes: Sequence[Formula],
        values: Callable[[Space, Replayed], Sequence[Any]],
        also: Sequence[Formula] = (),
    ) -> Iterator[Change]:
        """Boxes inside `change`, on the axes that the `causes` test, that cover as much of it as lies `within`."""
        aligned = self._aligned
        within = All((within, aligned.promised if self._keep_promises else ALWAYS))
        space = Space(aligned.columns, [change, within, *causes, *also], self._keep_promises, aligned.derivations)
        axes = sorted({space.axis_of[test.column] for cause in causes for test in memberships(cause)})
        rules, scope = (
            RuleList(space, [space.region(change), Region({})], [True, False], self._budget),
            space.region(within),
        )
        inside, outside = (rules.search(np.array(expected)) for expected in ([False, True], [True, False]))
        for box in covering_boxes(space, lambda region: inside(region & scope), outside, axes):
            point = ordinary(space, Region(box) & scope, rules.any_point)
            when, test = condition_of(box, space, aligned)
            old, new = values(space, point) if isinstance(point, Replayed) else (None, None)
            yield Change(when, old, new, space.row(point), test, not isinstance(point, Replayed), varies=True)
