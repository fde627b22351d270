"""Total a table's rows by their score, inside its engine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treec.engines.dataset import EngineDataset
from treec.evaluate.dataset import Classes, Computed, Key
from treec.evaluate.score_fit import ScoreFit, part_of
from treec.rules.ast import RuleSet
from treec.rules.conditions import IsMissing
from treec.rules.statements import Input, Rule
from treec.rules.types import Outcome


class Counted(NamedTuple):
    fit: ScoreFit
    # Without weights: the rows that have a target, and those of them that each rule adds to.
    rows: int
    by_rule: list[int]


def where_missing(column: Input) -> RuleSet:
    """A key that is 0 where the column is missing, and else 1."""
    return RuleSet((Rule(IsMissing(column.name), None),), (column,))


def count_scores(
    dataset: EngineDataset, rules: RuleSet, target: Input | Classes, values: Mapping[Outcome, float], weight: str | None
) -> Counted:
    """In one scan. The rules' answer is a score. `values` has 1 or 0 for each class that counts; a number has none."""
    score = rules.definitions[-1]
    lets = replace(rules, definitions=rules.definitions[:-1])
    terms = {
        f"holds_{at}": f"1 - {dataset.table.deciding_rule(replace(lets, rules=(Rule(rule.test, None),)))}"
        for at, rule in enumerate(score.rules)
    }
    # Engines work out equal sums once, so a factor of 1 is left out.
    by_w, by_y = " * w" * bool(weight), "" if isinstance(target, Classes) else " * y"
    sums = [sum_ for holds in terms for sum_ in (holds, holds + by_w, holds + by_w + by_y)]
    terms["w"] = dataset.table.number(weight) if weight else "1"
    terms["y"] = "1" if isinstance(target, Classes) else dataset.table.number(target.name)
    error = "(y - treec_key_1)"
    sums = ["w", "w * y", f"w * abs{error}", f"w * {error} * {error}", *sums]
    keys: list[Key] = [target if isinstance(target, Classes) else where_missing(target), Computed(rules, score.name)]
    found = dataset.sums(keys, terms, sums, weight)

    known = values or {1: 1.0}
    groups = [(known[label], float(points), row) for (label, points), row in found if label in known]
    factors, scores, totals = (np.array(each, float) for each in zip(*groups, strict=True))
    if not np.isfinite(totals).all():
        raise dataset.sheet.error(f"`{target.name}` holds an infinite number", None, "leave such rows out in a view")
    totals[:, [2, *range(7, totals.shape[1], 3)]] *= factors[:, None]  # the sums of y
    distinct, places = np.unique(scores, return_inverse=True)
    weights, targets, absolute, squared = (np.bincount(places, each) for each in totals[:, 1:5].T)
    by_rule = totals[:, 5:].sum(axis=0).reshape(-1, 3).tolist()
    fit = ScoreFit(
        bool(values), distinct, weights, targets, absolute, squared, [part_of(*each[1:]) for each in by_rule]
    )
    return Counted(fit, int(totals[:, 0].sum()), [int(each[0]) for each in by_rule])
