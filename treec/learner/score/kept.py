"""Keep learned rules from undoing the points that kept rules were given."""

from dataclasses import replace

import numpy as np

from treec.learner.examples import Examples
from treec.learner.score.losses import Loss, Solution, fit_points
from treec.rules.lower import Formula, memberships
from treec.table.columns import Array


def with_kept_refitted(loss: Loss, kept: Array, design: Array, solution: Solution) -> tuple[Loss, Solution]:
    """As if the kept rules had the best points beside those of `design`. `kept` has a mask for each.

    Rules chosen by this loss gain nothing by making up for points that were set by hand.
    """
    if not len(kept):
        return loss, solution
    start = np.append(solution.points, np.zeros(len(kept)))
    joint = fit_points(loss, np.vstack([design, kept]), start, loss.ridge(solution))
    own, changes = np.split(joint.points, [len(design)])
    return replace(loss, offsets=loss.offsets + changes @ kept), joint._replace(points=own)


def repeats_kept(formula: Formula, kept: Array, examples: Examples) -> bool:
    """Whether it holds on just the rows of a kept rule, or on just the others, missing values apart."""
    if not len(kept):
        return False
    rows = examples.evaluator.rows(formula)
    compared = ~np.any([examples.inputs.columns[test.name].missing for test in memberships(formula)], axis=0)
    if rows[compared].all() or not rows[compared].any():  # it is about the missing values
        compared[:] = True
    agrees = kept[:, compared] == rows[compared]
    return bool((agrees.all(axis=1) | ~agrees.any(axis=1)).any())
