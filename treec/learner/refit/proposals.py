"""New rules that a refit may take, whole or in part: those that the learners find where a draft is wrong."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from math import inf

import numpy as np

from treec.evaluate.score_fit import POINTS_PER_LOG_ODDS
from treec.learner.compact.windowing import learn_list
from treec.learner.examples import Examples
from treec.learner.refit import constants
from treec.learner.refit.objectives import ListObjective, ScoreObjective
from treec.learner.score.learn import Goal, learn_score
from treec.progress import silent
from treec.rules.conditions import Test, all_of
from treec.rules.expressions import Points
from treec.rules.lower import Formula
from treec.rules.statements import Rule
from treec.table.columns import Array


def exceptions(objective: ListObjective, written: Callable[[Formula], Test]) -> Iterator[Rule]:
    """For each answer, the rules that find the rows to which it is wrongly given."""
    examples, is_wrong = objective.examples, objective.losses > 0
    for answer in np.flatnonzero(np.bincount(objective.answers[is_wrong]) >= constants.FEWEST_WRONG).tolist():
        given = _with_own_classes(examples.take(objective.answers == answer))
        name = examples.classes[answer] if answer < len(examples.classes) else None
        otherwise = given.classes.index(name) if name in given.classes else None
        for formula, label in learn_list(given, inf, silent, otherwise).rules:
            rule = Rule(test := written(formula), given.classes[label])
            yield rule
            # It may hold only among the rows of one rule.
            wrong = objective.rows.where(test) & is_wrong & (objective.answers == answer)
            if within := objective.commonest_rule(wrong).test:
                yield replace(rule, test=all_of(within, test))


def _with_own_classes(examples: Examples) -> Examples:
    present, labels = np.unique(examples.labels, return_inverse=True)
    classes, costs = tuple(examples.classes[at] for at in present), examples.costs[np.ix_(present, present)]
    return replace(
        examples, classes=classes, labels=labels, costs=costs, weights=examples.weights / examples.weights.mean()
    )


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
