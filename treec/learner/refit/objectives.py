"""What a draft loses on each row, and how strongly the rows speak for an edit: for a list, and for a score."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from treec.learner.examples import Examples
from treec.learner.refit import constants
from treec.learner.refit.draft import Draft, Edit, Rows, edited
from treec.learner.score.losses import Loss, Squared, fit_points
from treec.learner.score.scorecard import finest_unit, rounded, unit_of
from treec.rules.expressions import Points
from treec.rules.statements import Result, Rule
from treec.table.columns import Array


@dataclass(frozen=True, eq=False)
class Objective(ABC):
    rows: Rows
    draft: Draft
    # Times the cost of each edit.
    doubt: ClassVar[float]

    def after(self, edit: Edit) -> Self:
        return replace(self, draft=edited(self.draft, edit))

    @abstractmethod
    def gains(self, edit: Edit) -> Array:
        """How much less each row loses after the edit."""

    @abstractmethod
    def evidence(self, edit: Edit) -> float:
        """In chi-square; negative for an edit that does harm."""

    @abstractmethod
    def slack(self, gains: Array) -> float:
        """The loss that a threshold may take on in order to be rounder, given what rows gain from their side of it."""

    @abstractmethod
    def best_result(self, at: float) -> Result:
        """The outcome or the points that suit the rows of a rule."""

    @abstractmethod
    def placed(self, proposal: Rule) -> Iterator[tuple[float, Rule]]:
        """A new rule as it does best, with the position of the rule that it should come before."""

    @abstractmethod
    def rows_of(self, at: float) -> Array:
        """A mask of the rows that a rule decides, or adds to."""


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

    def _losses(self, answers: Array | int) -> Array:
        losses: Array = self._costs[self.examples.labels, answers] * self.examples.weights
        return losses

    def _deciding(self, draft: Draft) -> Array:
        return self.rows.evaluator.first_to_hold([self.rows.formula(rule.test) for rule in draft.values()])

    def _answers(self, draft: Draft, deciding: Array) -> Array:
        answers: Array = np.array([*map(self._label, (*draft.values(), None))])[deciding]
        return answers

    @cached_property
    def _first(self) -> Array:
        return self._deciding(self.draft)

    @cached_property
    def _positions(self) -> Array:
        """That of each row's deciding rule."""
        positions: Array = np.array(list(self.draft))[self._first]
        return positions

    @cached_property
    def answers(self) -> Array:
        """Each row's, as an index into the classes."""
        return self._answers(self.draft, self._first)

    @cached_property
    def losses(self) -> Array:
        return self._losses(self.answers)

    @cached_property
    def _fallbacks(self) -> Array:
        """What each row would lose if its deciding rule did not hold."""
        second = np.full(len(self._first), len(self.draft))
        for index, rule in reversed(list(enumerate(self.draft.values()))):
            second[self.rows.where(rule.test) & (self._first < index)] = index
        return self._losses(self._answers(self.draft, second))

    def gains(self, edit: Edit) -> Array:
        if len(edit) == 1:  # far quicker than deciding every row again
            ((at, rule),) = edit.items()
            losses = np.where(self._positions == at, self._fallbacks, self.losses)
            if rule is not None:
                taken = np.flatnonzero(self.rows.where(rule.test) & (self._positions >= at))
                losses[taken] = (
                    self._costs[self.examples.labels[taken], self._label(rule)] * self.examples.weights[taken]
                )
        else:
            draft = edited(self.draft, edit)
            losses = self._losses(self._answers(draft, self._deciding(draft)))
        gains: Array = self.losses - losses
        return gains

    def evidence(self, edit: Edit) -> float:
        gains = self.gains(edit)
        return sign_test(gains[gains != 0])

    def slack(self, gains: Array) -> float:
        error = min(float(np.mean(gains < 0)), constants.MOST_ERROR)
        return constants.LIST_SLACK * float(np.abs(gains).mean()) / (2 * math.log(1 / error - 1)) if error else 0

    def best_result(self, at: float) -> Result:
        rows, examples = self.rows_of(at), self.examples
        weights = np.bincount(examples.labels[rows], examples.weights[rows], len(examples.classes))
        return examples.classes[int((weights @ examples.costs).argmin())]

    def placed(self, proposal: Rule) -> Iterator[tuple[float, Rule]]:
        rows = self.rows.where(proposal.test)
        by_rule = np.bincount(
            self._first[rows], (self.losses - self._losses(self._label(proposal)))[rows], len(self.draft)
        )
        yield list(self.draft)[-1 - int(np.cumsum(by_rule[::-1]).round(9).argmax())], proposal

    def rows_of(self, at: float) -> Array:
        return np.equal(self._positions, at)

    def commonest_rule(self, rows: Array) -> Rule:
        """The one that decides most of these rows."""
        return list(self.draft.values())[int(np.bincount(self._first[rows], minlength=1).argmax())]


def sign_test(gains: Array) -> float:
    """The G statistic of gains against losses. Unequal amounts count as fewer rows."""
    won, lost = float(gains[gains > 0].sum()), -float(gains[gains < 0].sum())
    if won == lost:
        return 0.0
    g = 2 * sum(part * math.log(2 * part / (won + lost)) for part in (won, lost) if part)
    return math.copysign(g * (won + lost) / float(gains @ gains), won - lost)


class Scale(NamedTuple):
    """The score that is 0 to the loss, and the points that add 1. For an event, the loss has log odds."""

    center: float
    unit: float

    @classmethod
    def fitted(cls, loss: Loss, scores: Array) -> Scale:
        """The one on which these scores fit best."""
        mean, spread = float(scores.mean()), float(scores.std()) or 1.0
        design = np.array([np.ones(len(scores)), (scores - mean) / spread])
        level, slope = fit_points(loss, design, np.zeros(2), constants.RIDGE).points.tolist()
        unit = spread / slope if slope else math.inf
        return cls(mean - level * unit, unit)


@dataclass(frozen=True, eq=False)
class ScoreObjective(Objective):
    loss: Loss
    # None if the score has a scale of its own, which the rows are to show. Its base then means nothing, and stays.
    given_scale: Scale | None
    doubt = constants.SCORE_DOUBT

    def _added(self, rule: Rule | None) -> Array:
        return float(rule.points) * self.rows.where(rule.test) if rule else np.zeros(len(self.loss.targets))

    @cached_property
    def points(self) -> Array:
        """Each row's score."""
        return sum(map(self._added, self.draft.values()), self._added(None))

    @cached_property
    def scale(self) -> Scale:
        return self.given_scale or Scale.fitted(self.loss, self.points)

    @cached_property
    def _scores(self) -> Array:
        return (self.points - self.scale.center) / self.scale.unit

    @cached_property
    def _dispersion(self) -> float:
        """Never 0, though a number may be constant."""
        return max(self.loss.dispersion(self._scores), constants.LEAST_DISPERSION)

    @cached_property
    def _losses(self) -> Array:
        return self.loss.by_row(self._scores)

    def _part(self, rows: Array) -> Loss:
        return replace(
            self.loss, targets=self.loss.targets[rows], weights=self.loss.weights[rows], offsets=self._scores[rows]
        )

    def _moved(self, edit: Edit) -> tuple[Array, Array]:
        """The rows whose score changes, and what they then lose."""
        shifts = np.sum([self._added(rule) - self._added(self.draft.get(at)) for at, rule in edit.items()], axis=0)
        part = self._part(rows := np.flatnonzero(shifts))
        return rows, part.by_row(part.offsets + shifts[rows] / self.scale.unit)

    def gains(self, edit: Edit) -> Array:
        gains, (rows, losses) = np.zeros(len(self._losses)), self._moved(edit)
        gains[rows] = self._losses[rows] - losses
        return gains

    def evidence(self, edit: Edit) -> float:
        rows, losses = self._moved(edit)
        dispersion, before = self._dispersion, self._losses[rows]
        if isinstance(self.loss, Squared) and len(rows):  # a number may scatter far more in some rows than in all
            weights = self.loss.weights[rows]
            dispersion = max(dispersion, min(float(each @ weights) for each in (before, losses)) / weights.sum())
        return float(before.sum() - losses.sum()) / dispersion

    def slack(self, gains: Array) -> float:
        return constants.SCORE_SLACK * self._dispersion

    def best_result(self, at: float) -> Result:
        rule = self.draft[at]
        return self._best_points(rule) if rule.test or self.given_scale else rule.result

    def _best_points(self, rule: Rule) -> Points:
        """For a rule whose present points are in the scores."""
        part = self._part(rows := np.flatnonzero(self.rows.where(rule.test)))
        if not len(rows):
            return Points(rule.points)
        design = np.repeat([[False], [True]], len(rows), axis=1)  # the base stays
        shift = self.scale.unit * float(fit_points(part, design, np.zeros(2), constants.RIDGE).points[1])
        return Points(rounded(float(rule.points) + shift, self._step))

    @cached_property
    def _step(self) -> Decimal:
        """What points are rounded to."""
        steps, sizes = zip(*((finest_unit(r.points), abs(float(r.points))) for r in self.draft.values()), strict=True)
        if isinstance(self.loss, Squared):
            return Decimal(min(*steps, unit_of(self.scale.center, math.sqrt(self._dispersion), list(sizes))))
        return Decimal(min(*steps, 1))

    def placed(self, proposal: Rule) -> Iterator[tuple[float, Rule]]:
        if (points := self._best_points(replace(proposal, result=Points(Decimal(0))))).amount:
            yield max(self.draft), replace(proposal, result=points)

    def rows_of(self, at: float) -> Array:
        return self.rows.where(self.draft[at].test)
