"""Count how rules fit labelled rows, in memory or inside an engine."""

from __future__ import annotations

from typing import TYPE_CHECKING

from treec.evaluate.dataset import Classes, Dataset, Group, Total
from treec.evaluate.evaluator import Evaluator, deciding_rules, with_definitions
from treec.evaluate.fit import Fit
from treec.evaluate.score_fit import ScoreFit
from treec.rules.ast import RuleSet
from treec.rules.lower import lower_rules
from treec.rules.statements import Definition
from treec.rules.types import Outcome
from treec.table.columns import Array, Coded, Column, Table
from treec.training.task import Task

if TYPE_CHECKING:
    from treec.engines.scores import Counted


def fit_in_memory(table: Table, rules: RuleSet, task: Task) -> Fit | ScoreFit:
    if task.method != "score":
        return fit_on(table, rules, task)
    score, table = rules.definitions[-1], with_definitions(rules, table)
    scores, holds = table.columns[score.name].values, holding(rules, score, table)
    return ScoreFit.of(bool(task.events), scores, task.targets_in(table), task.weights_in(table), holds)


def fit_on(table: Table, rules: RuleSet, task: Task) -> Fit:
    weights = task.weights_in(table) if task.counted_by else None
    return Fit.of(rules, deciding_rules(rules, table), task.classes_in(table), weights)


def holding(rules: RuleSet, score: Definition, table: Table) -> list[Array]:
    """For each of the score's rules, a mask of the rows that it adds to. The table has the definitions."""
    return list(map(Evaluator(table).rows, lower_rules(rules, score.rules)))


def classes_of(target: Column) -> Classes:
    """The key that reads a target as a sample's was read."""
    assert isinstance(target, Coded)
    return Classes(target.name, target.type, target.levels)


def count_classes(dataset: Dataset, rules: RuleSet, target: Column, task: Task) -> tuple[dict[Group, Total], int]:
    """The totals by deciding rule and class, and the number of rows that have no class."""
    totals = dataset.aggregate([rules, classes_of(target)], task.counted_by)
    groups = {group: total for group, total in totals.items() if group[1] not in (None, *target.sentinels)}
    return groups, sum(total.rows for group, total in totals.items() if group not in groups)


def count_score(dataset: Dataset, rules: RuleSet, target: Column, task: Task) -> Counted:
    from treec.engines.dataset import EngineDataset  # only with an engine are the engines loaded
    from treec.engines.scores import count_scores

    assert isinstance(dataset, EngineDataset)
    if not isinstance(target, Coded):
        return count_scores(dataset, rules, target.declaration, {}, task.weight)
    values: dict[Outcome, float] = {each: each in task.events for each in target.levels if each not in target.sentinels}
    return count_scores(dataset, rules, classes_of(target), values, task.weight)
