"""A score's evidence, which is worked out on pooled rows, against the deviance of every row."""

from dataclasses import replace

import numpy as np
import pytest

import treec
from treec.learner.refit.draft import Rows
from treec.learner.refit.scores import ScoreObjective
from treec.learner.score.losses import Logistic, without_rules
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
