"""What a score is fitted to, and the best points for given rules."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from treec.learner.score import constants
from treec.table.columns import Array


@dataclass(frozen=True, eq=False)
class Loss(ABC):
    """The deviance of scores, row by row."""

    targets: Array
    weights: Array
    # What rules that are not to change add to each row's score.
    offsets: Array
    # The spread that points are expected to have, and the share of the deviance that pays for being e times as long.
    spread: ClassVar[float]
    length_penalty: ClassVar[float]

    @abstractmethod
    def by_row(self, scores: Array) -> Array: ...

    @abstractmethod
    def slopes(self, scores: Array) -> tuple[Array, Array]:
        """Each row's weighted residual and curvature: Newton's step for some rows is the ratio of their sums."""

    @abstractmethod
    def dispersion(self, scores: Array) -> float:
        """The deviance that a useless rule gains by chance, on average."""

    def ridge(self, solution: Solution) -> float:
        """What the square of a rule's points costs."""
        sizes = solution.points[1:] if len(solution.points) > 1 else np.array([constants.FIRST_POINTS])
        own = constants.OWN_SPREAD**2 * np.square(sizes).mean()
        return self.dispersion(solution.scores) / max(self.spread**2, float(own))

    @cached_property
    def null_deviance(self) -> float:
        """That of the best constant, which is the scale of all others."""
        plain = replace(self, offsets=np.zeros(len(self.offsets)))
        return without_rules(plain).deviance


class Logistic(Loss):
    """Targets are 1 for the event and 0 for the rest, and scores are log odds."""

    spread, length_penalty = constants.RATE_SPREAD, constants.RATE_PENALTY

    def by_row(self, scores: Array) -> Array:
        deviance: Array = (
            2 * self.weights * (np.log1p(np.exp(-np.abs(scores))) + np.maximum(scores, 0) - self.targets * scores)
        )
        return deviance

    def slopes(self, scores: Array) -> tuple[Array, Array]:
        rates = (1 + np.tanh(scores / 2)) / 2
        return self.weights * (self.targets - rates), self.weights * rates * (1 - rates)

    def dispersion(self, scores: Array) -> float:
        # By the errors that the rows have, not those expected: a sample that favours the event weighs it lightly.
        errors = np.square(self.slopes(scores)[0]) / np.maximum(self.weights, constants.SLIGHT)
        return float(np.average(self.weights, weights=errors + constants.SLIGHT))


class Squared(Loss):
    """Targets are numbers with a variance of 1, and scores are estimates of them."""

    spread, length_penalty = constants.NUMBER_SPREAD, constants.NUMBER_PENALTY

    def by_row(self, scores: Array) -> Array:
        deviance: Array = self.weights * np.square(self.targets - scores)
        return deviance

    def slopes(self, scores: Array) -> tuple[Array, Array]:
        return self.weights * (self.targets - scores), self.weights

    def dispersion(self, scores: Array) -> float:
        deviance = max(float(self.by_row(scores).sum()), constants.SLIGHT * self.null_deviance)
        return deviance * float(np.square(self.weights).sum() / self.weights.sum() ** 2)


class Solution(NamedTuple):
    # The base, and then each rule's.
    points: Array
    scores: Array
    # With what the ridge charges.
    deviance: float


def without_rules(loss: Loss) -> Solution:
    start = -np.average(loss.offsets, weights=loss.weights, keepdims=True)
    return fit_points(loss, np.ones((1, len(loss.targets)), bool), start, constants.SLIGHT)


def fit_points(loss: Loss, design: Array, start: Array, ridge: float) -> Solution:
    """Newton's method, with halved steps where it overshoots. `design` has a mask for the base, and for each rule."""
    ridges = np.append(constants.SLIGHT * ridge, np.full(len(design) - 1, ridge))
    blocks = [slice(at, at + constants.BLOCK_ROWS) for at in range(0, design.shape[1], constants.BLOCK_ROWS)]

    def at(points: Array) -> Solution:
        scores = np.concatenate([points @ design[:, block] for block in blocks]) + loss.offsets
        return Solution(points, scores, float(loss.by_row(scores).sum() + ridges @ np.square(points)))

    best = at(start)
    for _ in range(constants.NEWTON_STEPS):
        residuals, curvatures = loss.slopes(best.scores)
        slope, gram = -ridges * best.points, np.diag(ridges)
        for block in blocks:
            scaled = design[:, block] * np.sqrt(curvatures[block])
            slope, gram = slope + design[:, block] @ residuals[block], gram + scaled @ scaled.T
        step = np.linalg.solve(gram, slope)
        is_last = isinstance(loss, Squared) or step @ slope < constants.SETTLED
        while (tried := at(best.points + step)).deviance > best.deviance and step @ slope > constants.SLIGHT:
            step /= 2
        best = tried
        if is_last:
            break
    return best
