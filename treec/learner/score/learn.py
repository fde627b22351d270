"""Learn a score: search a sample in bins, and then fix thresholds and points on many more rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from treec.evaluate.score_fit import POINTS_PER_LOG_ODDS
from treec.learner.binning import Binned
from treec.learner.examples import Examples
from treec.learner.sampling import draw, informative_columns, shuffled
from treec.learner.score import constants
from treec.learner.score.kept import repeats_kept, with_kept_refitted
from treec.learner.score.losses import Logistic, Loss, Solution, Squared, fit_points, without_rules
from treec.learner.score.scorecard import (
    Score,
    finest_unit,
    in_reading_order,
    rounded,
    unit_of,
)
from treec.learner.score.search import ScoreSearch
from treec.learner.score.terms import ScoreTerms
from treec.learner.thresholds import settled
from treec.progress import Progress
from treec.rules.lower import ALWAYS, All, Formula, In, join, memberships
from treec.rules.types import Type
from treec.rules.values import Ranges
from treec.table.columns import Array, Ordered


@dataclass(frozen=True)
class Goal:
    """What a score is to predict, by row, and what it must keep to."""

    # For an event, 1 or 0.
    targets: Array
    is_event: bool
    # For each kept rule: a mask of the rows that it adds to, and its points.
    kept: Array
    kept_points: Sequence[Decimal]
    # By column: 1 if more of it may never lower the score, and -1 if it may never raise it.
    directions: Mapping[str, int] = field(default_factory=dict)
    least_rows: int = 0
    most_rules: float = math.inf


class Summand(NamedTuple):
    """A rule while it is fitted, with its points on the scale of the loss."""

    formula: Formula
    points: float


def learn_score(examples: Examples, goal: Goal, progress: Progress) -> Score:
    """The examples' classes serve only as strata: the event and the rest, or ranges of the number."""
    center, unit = _scale(goal, examples.weights)
    numbered = replace(examples.inputs, lines=np.arange(len(examples)))
    examples = replace(examples, inputs=numbered).with_columns(sorted(numbered.columns))
    with_targets = {**examples.inputs.columns, "": Ordered("", Type.NUMBER, goal.targets)}
    order = shuffled(replace(examples, inputs=replace(numbered, columns=with_targets)))

    def loss_on(sample: Examples) -> Loss:
        rows, kind = sample.inputs.lines, Logistic if goal.is_event else Squared
        targets = goal.targets[rows] if goal.is_event else (goal.targets[rows] - center) / unit
        offsets = np.array(goal.kept_points, float) @ goal.kept[:, rows]
        return kind(targets, sample.weights / sample.weights.mean(), offsets / unit)

    sample = draw(examples, order, examples.labels, constants.SEARCH_ROWS)
    sample = sample.with_columns(sorted(informative_columns(sample, sample.labels, constants.SEARCH_COLUMNS)))
    rules, price = _search(sample, loss_on(sample), len(examples.inputs.columns), goal, progress)

    progress("fitting points", None)
    examples = examples.with_columns(list({test.name for rule in rules for test in memberships(rule.formula)}))
    final = draw(examples, order, examples.labels, constants.FINAL_ROWS)
    loss, kept = loss_on(final), goal.kept[:, final.inputs.lines]
    rules, solution = _fitted(rules, final, loss)
    free, solution = with_kept_refitted(loss, kept, _design(rules, final), solution)
    rules = [rule._replace(points=each) for rule, each in zip(rules, solution.points[1:].tolist(), strict=True)]
    slack = max(
        constants.ROUNDING_SLACK * loss.dispersion(solution.scores),
        constants.ROUNDING_SHARE * price * len(final) / len(sample),
    )
    rules = _with_round_thresholds(rules, final, free, solution.scores, slack, goal.least_rows)
    rules = [rule for rule in rules if not repeats_kept(rule.formula, kept, final)]
    rules, solution = _fitted(_common_enough(rules, examples, goal.least_rows), final, loss)

    error = unit * math.sqrt(max(solution.deviance / len(final), constants.SLIGHT))
    sizes = [*(unit * rule.points for rule in rules), *(abs(float(points)) for points in goal.kept_points)]
    step = Decimal(1) if goal.is_event else unit_of(center, error, sizes)
    amounts = [(rule.formula, rounded(unit * rule.points, step)) for rule in rules]
    evaluator = final.evaluator
    offsets = sum((float(points) / unit * evaluator.rows(formula) for formula, points in amounts), loss.offsets)
    base = center + unit * without_rules(replace(loss, offsets=offsets)).points[0]
    step = min([step, *map(finest_unit, goal.kept_points)])
    return Score(rounded(base, step), in_reading_order([each for each in amounts if each[1]], final))


def _scale(goal: Goal, weights: Array) -> tuple[float, float]:
    """The points that a score of 0 stands for within the learner, and those that each 1 adds."""
    if goal.is_event:
        return 0.0, POINTS_PER_LOG_ODDS
    mean = float(np.average(goal.targets, weights=weights))
    spread = math.sqrt(np.average(np.square(goal.targets - mean), weights=weights))
    return mean, spread if np.ptp(goal.targets) else abs(mean) or 1.0


def _search(sample: Examples, loss: Loss, columns: int, goal: Goal, progress: Progress) -> tuple[list[Summand], float]:
    """The rules, and the price of a condition among them."""
    if not sample.inputs.columns or not np.ptp(loss.targets):
        return [], 0.0
    terms = ScoreTerms(Binned(sample, constants.BINS), goal.directions)
    search = ScoreSearch(terms, loss, goal.kept[:, sample.inputs.lines], columns, goal.least_rows, goal.most_rules)
    for round_ in range(constants.MOST_ROUNDS):
        progress("searching", round_ / constants.MOST_ROUNDS)
        if not search.improve():
            break
    found = zip(search.rules, search.solution.points[1:].tolist(), strict=True)
    return [Summand(terms.formula(rule, points), abs(points)) for rule, points in found], search.price


def _design(rules: list[Summand], examples: Examples) -> Array:
    return np.array([*map(examples.evaluator.rows, (ALWAYS, *(rule.formula for rule in rules)))])


def _fitted(rules: list[Summand], examples: Examples, loss: Loss) -> tuple[list[Summand], Solution]:
    """With the best points. Equal rules become one, and one that would now take points away goes."""
    rules = list({frozenset(memberships(rule.formula)): rule for rule in rules}.values())
    while True:
        design = _design(rules, examples)
        points = np.array([rule.points for rule in rules])
        offsets = sum((each * rows for each, rows in zip(points, design[1:], strict=True)), loss.offsets)
        start = without_rules(replace(loss, offsets=offsets))
        start = start._replace(points=np.append(start.points, points))
        solution = fit_points(loss, design, start.points, loss.ridge(start))
        rules = [rule._replace(points=each) for rule, each in zip(rules, solution.points[1:].tolist(), strict=True)]
        worst = min(rules, key=lambda rule: rule.points, default=None)
        if worst is None or worst.points > 0:
            return rules, solution
        rules.remove(worst)


def _with_round_thresholds(
    rules: list[Summand], examples: Examples, loss: Loss, scores: Array, slack: float, least_rows: int
) -> list[Summand]:
    """Each threshold in turn goes to the roundest place that loses at most `slack` against the best."""
    evaluator, moved = examples.evaluator, []
    for rule in rules:
        scores = scores - rule.points * evaluator.rows(rule.formula)
        gains, tests = loss.by_row(scores) - loss.by_row(scores + rule.points), list(memberships(rule.formula))
        for at, test in enumerate(tests):
            column = examples.inputs.columns[test.name]
            if isinstance(column, Ordered) and isinstance(test.values, Ranges) and test.values.cuts:
                rows = np.flatnonzero(evaluator.rows(All((*tests[:at], *tests[at + 1 :]))))
                tests[at] = In(
                    test.name, settled(test.values, column.take(rows), gains[rows], np.ones(len(rows)), slack)
                )
        new = rule._replace(formula=join(All, tests))
        moved.append(new if _common_enough([new], examples, least_rows) else rule)
        scores = scores + rule.points * evaluator.rows(moved[-1].formula)
    return moved


def _common_enough(rules: list[Summand], examples: Examples, least_rows: int) -> list[Summand]:
    if not least_rows:
        return rules
    copies = np.ones(len(examples)) if examples.stands_for is None else examples.stands_for
    return [rule for rule in rules if copies[examples.evaluator.rows(rule.formula)].sum() >= least_rows]
