"""The objective of a score, and its proposals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from treec.evaluate.score_fit import POINTS_PER_LOG_ODDS
from treec.learner.examples import Examples
from treec.learner.refit import constants
from treec.learner.refit.draft import Edit
from treec.learner.refit.objective import Gains, Objective
from treec.learner.score.learn import Goal, learn_score
from treec.learner.score.losses import Loss, Squared, fit_points, without_rules
from treec.learner.score.scorecard import finest_unit, rounded, unit_of
from treec.progress import silent
from treec.rules.conditions import Test
from treec.rules.expressions import Points
from treec.rules.lower import Formula
from treec.rules.statements import Result, Rule
from treec.table.columns import Array, unique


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


class _Levels(NamedTuple):
    """The distinct scores, and which is each row's."""

    scores: Array
    of_row: Array
    # The weights, and then the weighted targets: by row, and by score.
    amounts: Array
    totals: Array


@dataclass(frozen=True, eq=False)
class ScoreObjective(Objective):
    loss: Loss
    # None is whatever suits the rows best; and where the center is, the base means nothing, and stays.
    center: float | None
    unit: float | None
    doubt = constants.SCORE_DOUBT

    def _added(self, rule: Rule | None) -> Array:
        return float(rule.points) * self.rows.where(rule.test) if rule else np.zeros(len(self.loss.targets))

    @cached_property
    def points(self) -> Array:
        """Each row's score."""
        return sum(map(self._added, self.draft.values()), self._added(None))

    @cached_property
    def scale(self) -> Scale:
        if self.unit is None:
            return Scale.fitted(self.loss, self.points)
        if self.center is not None:
            return Scale(self.center, self.unit)
        level = without_rules(replace(self.loss, offsets=self.points / self.unit)).points[0]
        return Scale(-float(level) * self.unit, self.unit)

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

    @cached_property
    def _levels(self) -> _Levels:
        scores, of_row = np.unique(self._scores, return_inverse=True)
        amounts = np.array([self.loss.weights, self.loss.weights * self.loss.targets])
        return _Levels(scores, of_row, amounts, np.array([np.bincount(of_row, each) for each in amounts]))

    def _pooled(self, rows: Array, kinds: Array) -> tuple[Loss, Array]:
        """The loss with the rows of one score and kind as one, and the kind of each. Other rows are of kind 0.

        A score has few values, and pooling changes the deviance only by a constant.
        """
        scores, of_row, amounts, totals = self._levels
        keys = kinds * len(scores) + of_row[rows]
        if (size := keys.max(initial=0) + 1) > len(of_row):
            held, keys = np.unique(keys, return_inverse=True)
        else:
            held = np.arange(size)
        kind, level = np.divmod(np.append(np.arange(len(scores)), held), len(scores))
        sums = [np.bincount(keys, each[rows], len(held)) for each in amounts]
        weights, targets = (
            np.append(total - np.bincount(held % len(scores), own, len(scores)), own)
            for total, own in zip(totals, sums, strict=True)
        )
        at = np.flatnonzero(weights > constants.NO_WEIGHT * totals[0, level])
        pooled = replace(self.loss, targets=targets[at] / weights[at], weights=weights[at], offsets=scores[level[at]])
        return pooled, kind[at]

    def _moved(self, edit: Edit) -> tuple[Array, Array]:
        """The rows whose score changes, and by how much."""
        shifts = reduce(add, (self._added(rule) - self._added(self.draft.get(at)) for at, rule in edit.items()))
        return (rows := np.flatnonzero(shifts != 0)), shifts[rows] / self.scale.unit

    def gains(self, edit: Edit) -> Gains:
        rows, shifts = self._moved(edit)
        part = self._part(rows)
        return Gains.of(rows, self._losses[rows] - part.by_row(part.offsets + shifts))

    def evidence(self, edit: Edit) -> float:
        (rows, shifts), dispersion = self._moved(edit), self._dispersion
        if isinstance(self.loss, Squared) and len(rows):  # a number may scatter far more in some rows than in all
            part = self._part(rows)
            before, after = self._losses[rows], part.by_row(part.offsets + shifts)
            dispersion = max(dispersion, min(before @ part.weights, after @ part.weights) / part.weights.sum())
        sizes = unique(shifts)
        pooled, kinds = self._pooled(rows, 1 + sizes.searchsorted(shifts))
        moved = replace(pooled, offsets=pooled.offsets + np.append(0, sizes)[kinds])
        # A center that is free follows the edit.
        left = without_rules(moved).deviance if self.center is None else moved.by_row(moved.offsets).sum()
        return float((pooled.by_row(pooled.offsets).sum() - left) / dispersion)

    def slack(self, gains: Array) -> float:
        return constants.SCORE_SLACK * self._dispersion

    def best_result(self, at: float) -> Result:
        rule = self.draft[at]
        return self._best_points(rule) if rule.test or self.center is not None else rule.result

    def _best_points(self, rule: Rule) -> Points:
        """For a rule whose present points are in the scores."""
        if not len(rows := self.rows.holding(rule)):
            return Points(rule.points)
        pooled, kinds = self._pooled(rows, np.ones_like(rows))
        design = np.array([np.full(len(kinds), self.center is None), kinds > 0])
        shift = self.scale.unit * float(fit_points(pooled, design, np.zeros(2), constants.RIDGE).points[1])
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


def additions(
    objective: ScoreObjective, examples: Examples, goal: Goal, written: Callable[[Formula], Test]
) -> Iterator[Rule]:
    """The rules that the score's learner would add, if the draft's had their best points."""
    rules = [rule for rule in objective.draft.values() if rule.test]
    holds: Array = np.array([objective.rows.where(rule.test) for rule in rules], bool).reshape(-1, len(examples))
    factor = Decimal(POINTS_PER_LOG_ODDS / objective.scale.unit if goal.is_event else 1)
    goal = replace(goal, kept=holds, kept_points=[rule.points * factor for rule in rules])
    for formula, points in learn_score(examples, goal, silent).rules:
        yield Rule(written(formula), Points(points))
