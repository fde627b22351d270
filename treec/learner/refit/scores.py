"""The objective of a score, and its proposals."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, reduce
from operator import or_, xor
from typing import NamedTuple, Self

import numpy as np

from treec.evaluate.score_fit import POINTS_PER_LOG_ODDS
from treec.learner.examples import Examples
from treec.learner.refit import constants
from treec.learner.refit.draft import Draft, Edit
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
        mean = float(np.average(scores, weights=loss.weights))
        spread = math.sqrt(np.average(np.square(scores - mean), weights=loss.weights)) if np.ptp(scores) else 1.0
        design = np.array([np.ones(len(scores)), (scores - mean) / spread])
        level, slope = fit_points(loss, design, np.zeros(2), constants.RIDGE).points.tolist()
        unit = spread / slope if slope else math.inf
        return cls(mean - level * unit, unit)

    def scores(self, points: Array) -> Array:
        return (points - self.center) / self.unit


class _Levels(NamedTuple):
    """The distinct sums of points, and which is each row's."""

    points: Array
    of_row: Array
    # The weights, and then the weighted targets: by row, and by level.
    amounts: Array
    totals: Array


@dataclass(frozen=True, eq=False)
class ScoreObjective(Objective):
    loss: Loss
    # None is whatever suits the rows best; and where the center is, the base means nothing, and stays.
    center: float | None
    unit: float | None
    # An earlier draft with its points, so that only the rules that differ need adding.
    earlier: tuple[Draft, Array] | None = None
    doubt = constants.SCORE_DOUBT

    def after(self, edit: Edit) -> Self:
        return replace(super().after(edit), earlier=(self.draft, self.points))

    @cached_property
    def points(self) -> Array:
        """Each row's score."""
        draft, points = self.earlier or ({}, np.zeros(len(self.rows.table)))
        for at in draft | self.draft:
            for amount, mask in self._terms(draft.get(at), self.draft.get(at)):
                points = points + amount * mask
        return points.round(max(0, -self._finest_unit.adjusted()))  # or equal scores would drift apart

    def _terms(self, old: Rule | None, new: Rule | None) -> list[tuple[float, Array]]:
        """What is added, and to which rows, when one rule takes the place of the other."""
        signed = ((-1, old), (1, new)) if old is not new else ()
        return [(sign * float(rule.points), self.rows.where(rule.test)) for sign, rule in signed if rule]

    @cached_property
    def _finest_unit(self) -> Decimal:
        return min(map(finest_unit, {rule.points for rule in self.draft.values()}))

    @cached_property
    def scale(self) -> Scale:
        if self.unit is not None and self.center is not None:
            return Scale(self.center, self.unit)
        points, _, _, (weights, targets) = self._levels
        at = weights > 0
        pooled = replace(self.loss, targets=targets[at] / weights[at], weights=weights[at], offsets=0 * points[at])
        if self.unit is None:
            return Scale.fitted(pooled, points[at])
        level = without_rules(replace(pooled, offsets=points[at] / self.unit)).points[0]
        return Scale(-float(level) * self.unit, self.unit)

    @cached_property
    def _scores(self) -> Array:
        return self.scale.scores(self.points)

    @cached_property
    def _residuals(self) -> Array:
        return self.loss.slopes(self._scores)[0]

    @cached_property
    def _dispersion(self) -> float:
        """Never 0, though a number may be constant."""
        return max(self.loss.dispersion(self._scores), constants.LEAST_DISPERSION)

    @cached_property
    def _losses(self) -> Array:
        return self.loss.by_row(self._scores)

    @cached_property
    def refinement(self) -> float:
        return max(constants.REFINEMENT, constants.SLIGHT_SHARE * float(self._losses.sum()) / self._dispersion)

    def _part(self, rows: Array) -> Loss:
        return replace(
            self.loss, targets=self.loss.targets[rows], weights=self.loss.weights[rows], offsets=self._scores[rows]
        )

    @cached_property
    def _levels(self) -> _Levels:
        points, of_row = np.unique(self.points, return_inverse=True)
        amounts = np.array([self.loss.weights, self.loss.weights * self.loss.targets])
        return _Levels(points, of_row, amounts, np.array([np.bincount(of_row, each) for each in amounts]))

    def _pooled(self, rows: Array, kinds: Array) -> tuple[Loss, Array]:
        """The loss with the rows of one score and kind as one, and the kind of each. Other rows are of kind 0.

        A score has few values, and pooling changes the deviance only by a constant.
        """
        points, of_row, amounts, totals = self._levels
        scores = self.scale.scores(points)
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
        """The rows whose score may change, and by how much."""
        is_touched, terms = np.zeros(len(self.rows.table), bool), []
        for own in filter(None, (self._terms(self.draft.get(at), rule) for at, rule in edit.items())):
            amounts, masks = zip(*own, strict=True)
            is_touched |= reduce(or_ if sum(amounts) else xor, masks)  # with equal points, rows in both stay
            terms += own
        rows = np.flatnonzero(is_touched)
        return rows, sum((amount / self.scale.unit * mask.take(rows) for amount, mask in terms), np.zeros(len(rows)))

    def count_moved(self, edit: Edit) -> int:
        return int(np.count_nonzero(self._moved(edit)[1]))

    def gains(self, edit: Edit) -> Gains:
        rows, shifts = self._moved(edit)
        part = self._part(rows)
        return Gains.of(rows, self._losses[rows] - part.by_row(part.offsets + shifts))

    def evidence(self, edit: Edit, needed: float = -math.inf) -> float:
        (rows, shifts), dispersion = self._moved(edit), self._dispersion
        # The deviance is convex, so it falls by no more than its slope promises.
        if (most := max(2 * float(self._residuals[rows] @ shifts) / dispersion, 0)) < needed:
            return most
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
        if isinstance(self.loss, Squared):
            sizes = [abs(float(rule.points)) for rule in self.draft.values()]
            return min(self._finest_unit, unit_of(self.scale.center, math.sqrt(self._dispersion), sizes))
        return min(self._finest_unit, Decimal(1))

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
