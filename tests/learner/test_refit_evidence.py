"""A score's evidence, which is worked out on pooled rows, against the deviance of every row."""

from dataclasses import replace

import numpy as np
import pytest

import treec
from treec.learner.refit.draft import Rows
from treec.learner.refit.scores import ScoreObjective
from treec.learner.score.losses import Logistic, Squared, without_rules
from treec.table.columns import table_of


def score(random, decimals):
    lines = (f"if x{at} > {random.normal():.2f} then add {random.uniform(1, 9):.{decimals}f}\n" for at in range(8))
    return treec.parse("score s from 0\n" + "".join(lines))


@pytest.mark.parametrize("center", [None, 20])
@pytest.mark.parametrize("decimals", [0, 5])
@pytest.mark.parametrize("changed", [1, 8])
def test_evidence_is_the_fall_in_deviance(center, decimals, changed):
    random = np.random.default_rng(changed + decimals)
    old, new = score(random, decimals), score(random, decimals)
    records = [{f"x{at}": cell for at, cell in enumerate(row)} for row in random.normal(size=(500, 8)).tolist()]
    table = table_of(records, old.ast.used_columns)
    rows = Rows(table, table, old.ast.columns)
    loss = Logistic(random.integers(2, size=500).astype(float), random.uniform(0.1, 2, 500), np.zeros(500))
    draft, edit = (dict(enumerate(each.ast.definitions[0].rules)) for each in (old, new))
    edit = {at: edit[at] for at in range(changed)}

    def deviance(rules):
        scores = (sum(float(rule.points) * rows.where(rule.test) for rule in rules.values()) - (center or 0)) / 10
        return loss.by_row(scores).sum() if center else without_rules(replace(loss, offsets=scores)).deviance

    objective = ScoreObjective(rows, draft, loss, center, 10)
    dispersion = loss.dispersion((objective.points - objective.scale.center) / 10)
    assert objective.evidence(edit) * dispersion == pytest.approx(deviance(draft) - deviance(draft | edit), abs=0.01)


@pytest.mark.parametrize("kind", [Logistic, Squared])
@pytest.mark.parametrize("scale", [(20, 10), (None, 10), (None, None)])
def test_a_chain_of_edits_is_judged_as_a_fresh_draft_is(kind, scale):
    """Neither the points that are carried along nor the early bound on evidence may change a verdict."""
    random = np.random.default_rng(0)
    old, new = score(random, 1), score(random, 2)
    records = [{f"x{at}": cell for at, cell in enumerate(row)} for row in random.normal(size=(500, 8)).tolist()]
    table = table_of(records, old.ast.used_columns)
    rows, (draft, others) = Rows(table, table, old.ast.columns), (each.ast.definitions[0].rules for each in (old, new))
    truth = sum(float(rule.points) * rows.where(rule.test) for rule in others)
    targets = random.normal(truth - truth.mean(), 5) / 10
    loss = kind(targets if kind is Squared else 1.0 * (targets > 0), random.uniform(0.1, 2, 500), np.zeros(500))
    objective, bounded = ScoreObjective(rows, dict(enumerate(draft)), loss, *scale), 0
    for at, other in enumerate(others):
        for rule in (replace(draft[at], test=other.test), None, draft[at], other):
            fresh = ScoreObjective(rows, objective.draft, loss, *scale)
            assert objective.points.tolist() == fresh.points.tolist()
            evidence, bound = fresh.evidence({at: rule}), objective.evidence({at: rule}, needed=np.inf)
            assert bound >= evidence - 0.01
            assert objective.evidence({at: rule}, needed=evidence - 0.01) == pytest.approx(evidence)
            objective, bounded = objective.after({at: rule}), bounded + (bound < 10)
    assert bounded
