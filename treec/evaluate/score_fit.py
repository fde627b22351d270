"""How well a score ranks an event, or estimates a number. It all follows from a few totals for each distinct score."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treec.rules.statements import Definition
from treec.table.columns import Array

# The custom in credit scoring. A score of 0 is even odds.
POINTS_TO_DOUBLE = 20
POINTS_PER_LOG_ODDS = POINTS_TO_DOUBLE / math.log(2)
# Above a learned score. A refit holds any score that has it to that scale.
SCALE_COMMENT = f" Every {POINTS_TO_DOUBLE} points double the odds"


def has_learned_scale(score: Definition, target: str) -> bool:
    """Whether its name or its comment says that more points mean higher odds, as in a learned score."""
    return score.name.rstrip("_") == f"{target}_score" or any(SCALE_COMMENT in line for line in score.above)


def auc_by_rank(events: Array, others: Array) -> float:
    """The chance that an event ranks above another row, given how many of each every rank has, from the lowest up."""
    return float(events @ (np.cumsum(others) - others / 2) / (events.sum() * others.sum()))


def rates_of(scores: Array) -> Array:
    """The chance of the event that each score stands for."""
    rates: Array = (1 + np.tanh(scores / POINTS_PER_LOG_ODDS / 2)) / 2
    return rates


class Part(NamedTuple):
    """Some rows: their weight, and their rate or mean as observed and as the score has it. None if there are none."""

    rows: float
    observed: float | None
    expected: float | None = None


@dataclass(frozen=True, eq=False)
class ScoreFit:
    """The rows' targets, totalled by their score."""

    is_event: bool
    # Each distinct score, from the lowest up; and for each, the weight of its rows and their weighted sums.
    scores: Array
    weights: Array
    # An event counts as 1.
    targets: Array
    # Of the difference between a number and its score.
    absolute_errors: Array
    squared_errors: Array
    # The rows that each rule adds to.
    by_rule: Sequence[Part] = ()
    # As on a written scorecard on which more is safer.
    is_lower_riskier: bool = False

    @classmethod
    def of(cls, is_event: bool, scores: Array, targets: Array, weights: Array, holds: Sequence[Array] = ()) -> ScoreFit:
        """From rows in memory. `holds` has a mask for each rule."""
        distinct, groups = np.unique(scores, return_inverse=True)
        errors, weighted = np.abs(targets - scores), weights * targets
        sums = [np.bincount(groups, each) for each in (weights, weighted, weights * errors, weights * errors**2)]
        by_rule = [part_of(float(weights @ rows), float(weighted @ rows)) for rows in holds]
        return cls(is_event, distinct, sums[0], sums[1], sums[2], sums[3], by_rule)

    @cached_property
    def rows(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def mean(self) -> float:
        """The event's rate, or the number's mean."""
        return float(self.targets.sum()) / self.rows

    @cached_property
    def expected(self) -> Array:
        return rates_of(self.scores) if self.is_event else self.scores

    @property
    def auc(self) -> float:
        """The chance that an event has a riskier score than another row; a tie counts half."""
        higher = auc_by_rank(self.targets, self.weights - self.targets)
        return 1 - higher if self.is_lower_riskier else higher

    @property
    def r_squared(self) -> float | None:
        """None if the number never varies."""
        shifts, errors = self.scores - self.mean, self.targets - self.weights * self.scores
        variation = float((self.squared_errors + 2 * shifts * errors + self.weights * shifts**2).sum())
        is_constant = variation <= 1e-24 * self.mean**2 * self.rows
        return None if is_constant else 1 - float(self.squared_errors.sum()) / variation

    @property
    def mean_error(self) -> float:
        return float(self.absolute_errors.sum()) / self.rows

    def capture(self, share: float) -> float:
        """The share of the events that is in the riskiest share of the rows. Tied rows count in proportion."""
        step = 1 if self.is_lower_riskier else -1
        rows, events = (np.append(0, np.cumsum(each[::step])) for each in (self.weights, self.targets))
        return float(np.interp(share * rows[-1], rows, events) / events[-1])

    def lift(self, share: float) -> float:
        return self.capture(share) / share

    def part(self, low: float, high: float) -> Part:
        """The rows that score `low` or more, and under `high`."""
        within = (self.scores >= low) & (self.scores < high)
        weights = self.weights[within]
        return part_of(float(weights.sum()), float(self.targets[within].sum()), float(weights @ self.expected[within]))

    def quantiles(self, count: int) -> list[Part]:
        """At most so many parts from the lowest up, as equal as ties allow."""
        middles = (np.cumsum(self.weights) - self.weights / 2) / self.rows
        lows = self.scores[np.unique(np.floor(middles * count), return_index=True)[1]]
        return [part for low, high in pairwise([*lows, math.inf]) if (part := self.part(low, high)).rows]


def part_of(weight: float, target: float, expected: float | None = None) -> Part:
    """From weighted sums."""
    if not weight:
        return Part(0, None)
    return Part(weight, target / weight, None if expected is None else expected / weight)
