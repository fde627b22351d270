"""The objective of a list, and its proposals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treec.learner.compact.windowing import learn_list
from treec.learner.examples import Examples
from treec.learner.objectives import cheapest_class
from treec.learner.refit import constants
from treec.learner.refit.draft import Edit
from treec.learner.refit.holders import Holders
from treec.learner.refit.objective import Gains, Objective
from treec.progress import silent
from treec.rules.conditions import Test, all_of
from treec.rules.lower import Formula
from treec.rules.statements import Result, Rule
from treec.table.columns import Array


@dataclass(frozen=True, eq=False)
class ListObjective(Objective):
    examples: Examples
    doubt = 1.0

    @cached_property
    def _costs(self) -> Array:
        """By actual class and answer. The last answer stands for any that is no class, and is always wrong."""
        return np.column_stack(
            [self.examples.costs, np.full(len(self.examples.classes), self.examples.costs.max() or 1)]
        )

    def _label(self, rule: Rule | None) -> int:
        classes = self.examples.classes
        return classes.index(rule.result) if rule and rule.result in classes else len(classes)

    def _losses(self, answers: Array | int, rows: Array | slice = slice(None)) -> Array:
        losses: Array = self._costs[self.examples.labels[rows], answers] * self.examples.weights[rows]
        return losses

    @cached_property
    def _holders(self) -> Holders:
        return Holders({at: self.rows.held_by(rule) for at, rule in self.draft.items()}, len(self.examples))

    @cached_property
    def _labels(self) -> Array:
        """That of each rule, and last that of the gap."""
        return np.array([*map(self._label, (*self.draft.values(), None))])

    @cached_property
    def answers(self) -> Array:
        """Each row's, as an index into the classes."""
        answers: Array = self._labels[self._holders.first]
        return answers

    @cached_property
    def losses(self) -> Array:
        return self._losses(self.answers)

    def gains(self, edit: Edit) -> Gains:
        edit = {at: rule for at, rule in edit.items() if rule is not self.draft.get(at)}
        rows, deciding = self._holders.redecided({at: self.rows.holding(rule) for at, rule in edit.items()})
        labels = np.array([*map(self._label, edit.values())], np.intp)
        before, after = self._labels[self._holders.first[rows]], np.concatenate([self._labels, labels])[deciding]
        is_moved = before != after
        rows = rows[is_moved]
        return Gains.of(rows, self._losses(before[is_moved], rows) - self._losses(after[is_moved], rows))

    def count_moved(self, edit: Edit) -> int:
        return len(self.gains(edit).rows)

    def evidence(self, edit: Edit, needed: float = -math.inf) -> float:
        return sign_test(self.gains(edit).amounts)

    def slack(self, gains: Array) -> float:
        error = min(float(np.mean(gains < 0)), constants.MOST_ERROR)
        return constants.LIST_SLACK * float(np.abs(gains).mean()) / (2 * math.log(1 / error - 1)) if error else 0

    def best_result(self, at: float) -> Result:
        rows, examples = self._holders.decided_by(at), self.examples
        weights = np.bincount(examples.labels[rows], examples.weights[rows], len(examples.classes))
        return examples.classes[cheapest_class(examples, weights)]

    def placed(self, proposal: Rule) -> Iterator[tuple[float, Rule]]:
        rows = self.rows.holding(proposal)
        gains = self.losses[rows] - self._losses(self._label(proposal), rows)
        by_rule = np.bincount(self._holders.first[rows], gains, len(self.draft))
        yield list(self.draft)[-1 - int(np.cumsum(by_rule[::-1]).round(9).argmax())], proposal

    def rows_of(self, at: float) -> Array:
        return np.equal(self._holders.first, list(self.draft).index(at))

    def commonest_rule(self, rows: Array) -> Rule:
        """The one that decides most of these rows."""
        return list(self.draft.values())[int(np.bincount(self._holders.first[rows], minlength=1).argmax())]


def sign_test(gains: Array) -> float:
    """The G statistic of gains against losses. Unequal amounts count as fewer rows."""
    won, lost = float(gains[gains > 0].sum()), -float(gains[gains < 0].sum())
    if won == lost:
        return 0.0
    g = 2 * sum(part * math.log(2 * part / (won + lost)) for part in (won, lost) if part)
    return math.copysign(g * (won + lost) / float(gains @ gains), won - lost)


def exceptions(
    objective: ListObjective, written: Callable[[Formula], Test], known: dict[tuple[int, bytes], list[Rule]]
) -> Iterator[Rule]:
    """For each answer, the rules that find the rows to which it is wrongly given.

    They are kept in `known`, since most answers go to the same rows in one pass as in the last.
    """
    examples, is_wrong = objective.examples, objective.losses > 0
    for answer in np.flatnonzero(np.bincount(objective.answers[is_wrong]) >= constants.FEWEST_WRONG).tolist():
        is_given = objective.answers == answer
        if (key := (answer, np.packbits(is_given).tobytes())) not in known:
            given = _with_own_classes(examples.take(is_given))
            name = examples.classes[answer] if answer < len(examples.classes) else None
            found = learn_list(given, math.inf, silent, given.classes.index(name) if name in given.classes else None)
            known[key] = [Rule(written(formula), given.classes[label]) for formula, label in found.rules]
        for rule in known[key]:
            yield rule
            # It may hold only among the rows of one rule.
            within = objective.commonest_rule(objective.rows.where(rule.test) & is_wrong & is_given).test
            if within and rule.test:
                yield replace(rule, test=all_of(within, rule.test))


def _with_own_classes(examples: Examples) -> Examples:
    present, labels = np.unique(examples.labels, return_inverse=True)
    classes, costs = tuple(examples.classes[at] for at in present), examples.costs[np.ix_(present, present)]
    return replace(
        examples, classes=classes, labels=labels, costs=costs, weights=examples.weights / examples.weights.mean()
    )
