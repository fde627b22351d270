"""Annotate learned rules with their declarations and statistics, and tell how each column was read."""

from dataclasses import replace
from itertools import count

import numpy as np

from treec.evaluate.fit import Fit
from treec.rules.ast import RuleSet
from treec.rules.definitions import needs
from treec.rules.statements import Definition, Input, Output, Rule, names_in
from treec.rules.statistics import statistics_of, whole_rows
from treec.table.columns import Table
from treec.training.result import ColumnSummary
from treec.training.task import Task


def with_declarations(rules: RuleSet, table: Table, task: Task) -> RuleSet:
    """Drop each `--let` that no rule needs, and declare the inputs in order of first use."""
    lets = {let.name for let in task.lets}
    needed = needs(rules, [*names_in(rules.all_rules), *(each.name for each in task.kept.definitions)])
    rules = replace(
        rules, definitions=tuple(each for each in rules.definitions if each.name in needed or each.name not in lets)
    )
    inputs = {name: column for name, column in task.kept.columns.items() if not isinstance(column, Definition)}
    for name in inputs.keys() & table.columns.keys():
        inputs[name] = _as_read(inputs[name], table.columns[name].declaration)
    defined = {definition.name for definition in rules.definitions}
    used = [*(name for each in rules.definitions for name in each.uses), *names_in(rules.rules), *task.directions]
    for name in (name for name in used if name not in defined):
        inputs.setdefault(name, table.columns[name].declaration)
    return replace(rules, inputs=tuple(replace(c, order=task.orders.get(name, c.order)) for name, c in inputs.items()))


def declared(rules: RuleSet, table: Table, task: Task) -> RuleSet:
    """Declare a list's inputs, and the outcomes that it gives."""
    output = task.kept.output or Output(task.target)
    claimed = [claim.outcome for claim in rules.assertions if claim.outcome is not None]
    outcomes = dict.fromkeys([*output.outcomes, *sorted({*rules.outcomes, *claimed})])
    return replace(with_declarations(rules, table, task), output=replace(output, outcomes=tuple(outcomes)))


def _as_read(kept: Input, read: Input) -> Input:
    """A kept declaration, with what it left open and reading had to settle, and the values given as --missing."""
    return replace(
        kept,
        sentinels=tuple(dict.fromkeys((*kept.sentinels, *read.sentinels))),
        markers=tuple(dict.fromkeys((*kept.markers, *read.markers))),
        decimal_mark=kept.decimal_mark or read.decimal_mark,
        date_order=kept.date_order or read.date_order,
        zone=kept.zone or read.zone,
    )


def with_distinct_labels(rules: RuleSet) -> RuleSet:
    """Name each rule whose position would label it as a kept rule is named: beside `rule R2`, the second is `R2_2`."""
    names = {rule.name for rule in rules.rules}

    def labelled(rule: Rule, label: str) -> Rule:
        if rule.name or label not in names:
            return rule
        return replace(rule, name=next(name for n in count(2) if (name := f"{label}_{n}") not in names))

    return replace(rules, rules=tuple(map(labelled, rules.rules, rules.labels)))


def with_statistics(rules: RuleSet, fit: Fit, task: Task) -> RuleSet:
    """Put each learned rule's rows and hit rate beside it. A kept rule's old figures are brought up to date."""

    def noted(at: int, rule: Rule) -> Rule:
        _, rows, right, _ = fit.by_rule[at]
        if rule.beside if task.is_refit else at < len(task.kept.rules) and not rule.statistics:
            return rule
        if rule.test is None and not rows and task.method == "id3":
            return replace(rule, beside=" missing and never-seen values")
        return replace(rule, statistics=statistics_of(whole_rows(rows), right, rows))

    return replace(rules, rules=tuple(noted(at, rule) for at, rule in enumerate(rules.rules)))


def column_summaries(table: Table, target: str, left_out: dict[str, str], is_whole: bool) -> list[ColumnSummary]:
    summaries = [ColumnSummary(name, left_out=why) for name, why in left_out.items()]
    for name, column in table.columns.items():
        if name != target and name not in left_out:
            kind = f"{column.type}, trimmed" if column.declaration.trimmed else column.type
            missing = int(np.count_nonzero(column.missing)) if is_whole else None
            summaries.append(ColumnSummary(name, kind, missing, column.conversion, declaration=column.declaration))
    return summaries
