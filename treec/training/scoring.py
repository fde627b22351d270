"""Fit a score to rows in memory."""

import math
from collections.abc import Container
from dataclasses import replace
from decimal import Decimal

import numpy as np

from treec.evaluate.evaluator import with_definitions
from treec.evaluate.score_fit import SCALE_COMMENT
from treec.learner.score.learn import Goal, learn_score
from treec.progress import Progress
from treec.rules.definitions import with_answer
from treec.rules.expressions import Points
from treec.rules.spelling import spell
from treec.rules.statements import Definition, Monotone, Rule, Scorecard
from treec.rules.types import Type
from treec.table.columns import Array, Table
from treec.training.annotating import with_declarations
from treec.training.counting import holding
from treec.training.fitting import Fitted, open_rows, prepared, written
from treec.training.methods import kept_score, with_card
from treec.training.preparing import weighted
from treec.training.task import Task


def fit_score(table: Table, task: Task, progress: Progress, stands_for: Array | None = None) -> Fitted:
    """A file whose answer is the score: the kept score's rules, if there is one, and then those that are learned."""
    options, kept, score = task.options, task.kept, kept_score(task.kept) or _new_score(task)
    screened, weights = prepared(replace(table, lines=np.arange(len(table))), task, open_rows(table, task), stands_for)
    examples = weighted(screened.examples, weights, balance=False)
    targets, holds = task.targets_in(table)[examples.inputs.lines], np.zeros((0, len(examples)), bool)
    if score.rules:
        holds = np.array(holding(kept, score, with_definitions(kept, table)))[:, examples.inputs.lines]
    if options.event:
        examples = replace(examples, classes=(False, True), labels=targets.astype(np.intp), costs=1 - np.eye(2))
    least_rows, most_rules = options.min_rows or 0, options.max_rules or math.inf
    kept_points = [rule.points for rule in score.rules]
    goal = Goal(targets, bool(options.event), holds, kept_points, task.directions, least_rows, most_rules)
    base, found = learn_score(examples, goal, progress)

    learned = (Rule(written(formula, screened, task), Points(points)) for formula, points in found)
    earlier = kept.definitions[: kept.definitions.index(score)] if score in kept.definitions else ()
    definitions = (*earlier, *task.lets, with_card(score, Scorecard(base, (*score.rules, *learned))))
    claims = [Monotone(name, direction > 0, score.name) for name, direction in task.directions.items()]
    claims += [claim for claim in kept.monotone if claim.target in (each.name for each in earlier)]
    rules = replace(with_answer(kept, definitions), monotone=tuple(claims))
    return Fitted(with_declarations(rules, table, task), screened, None)


def _new_score(task: Task) -> Definition:
    events = " or ".join(map(spell, task.events))
    scale = f"{SCALE_COMMENT} that {task.target} is {events}; 0 is even odds."
    name = unused(
        f"{task.target}_{'score' if events else 'estimate'}", (*task.wanted, *(let.name for let in task.lets))
    )
    return Definition(name, Type.NUMBER, expression=Scorecard(Decimal(0), ()), above=(scale,) if events else ())


def unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name
