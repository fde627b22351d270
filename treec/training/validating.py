"""Measure rules on rows that they were not learned from: a holdout, or each fold in turn."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from treec.errors import TreecError
from treec.evaluate.dataset import Dataset
from treec.evaluate.evaluator import with_definitions
from treec.evaluate.fit import Fit
from treec.evaluate.score_fit import ScoreFit
from treec.learner.sampling import row_hashes
from treec.options import ReadingOptions
from treec.progress import Progress, silent
from treec.rules.ast import RuleSet
from treec.rules.definitions import answering
from treec.rules.statements import Input
from treec.rules.types import Outcome, Type
from treec.table.columns import Array, Coded, Column, Table
from treec.table.reading import read_table
from treec.training.counting import classes_of, count_classes, count_score, fit_in_memory, fit_on
from treec.training.fitting import Pass
from treec.training.learning import learn_rows
from treec.training.result import Validation
from treec.training.task import Task


def validations(
    learned: Pass, holdout: Dataset | None, reading: ReadingOptions, progress: Progress
) -> list[Validation]:
    task, table, fitted, fit, rows, _ = learned
    classes, options, found = fit.by_class if isinstance(fit, Fit) else {}, task.options, []
    commonest = max(classes, key=lambda label: classes[label].rows, default=None)
    if holdout is not None:
        progress("scoring the holdout", None)
        target = table.columns[task.target]
        unseen, held_out = _on_holdout(holdout, fitted.rules, target, task, reading)
        old = fitted.drafts and answering(task.kept, fitted.drafts.score)
        before = _on_holdout(holdout, old, target, task, reading)[0] if old else None
        found.append(Validation(unseen, held_out, holdout=options.holdout, commonest=commonest, before=before))
    if options.cv:
        task = replace(task, options=replace(options, exact=fitted.screened.exact_because is not None))
        parts = list(_learned_without(table, task, options.cv, progress))
        unseen = _pooled_scores(parts, task) if task.method == "score" else _pooled_classes(parts, task)
        found.append(Validation(unseen, rows, folds=options.cv, commonest=commonest))
    return found


def _on_holdout(
    dataset: Dataset, rules: RuleSet, target: Column, task: Task, reading: ReadingOptions
) -> tuple[Fit | ScoreFit, int]:
    """The fit, and the rows that have a target. Inputs are read as the rules declare them, as they will be in use."""
    dataset.read_as_text([name for name, column in rules.used_columns.items() if column.type is Type.TEXT])
    fit: Fit | ScoreFit | None = None
    if dataset.is_local:
        table = _labelled(dataset, rules, target, task, reading)
        fit, rows = fit_in_memory(table, rules, task) if len(table) else None, len(table)
    elif task.method == "score":
        if isinstance(target, Coded):  # the holdout may have classes that the training rows lack
            target = replace(
                target, levels=tuple(c for (c,) in dataset.aggregate([classes_of(target)]) if c is not None)
            )
        fit, rows, _ = count_score(dataset, rules, target, task)
    else:
        groups, _ = count_classes(dataset, rules, target, task)
        fit, rows = Fit.of_totals(rules, groups), sum(total.rows for total in groups.values())
    if fit is None or not fit.rows:
        raise TreecError(
            f"no row of the holdout has a target{' and a weight' * bool(task.weight)}", hint="widen --holdout"
        )
    if isinstance(fit, ScoreFit) and fit.is_event and fit.mean in (0, 1):
        message = f"{'every' if fit.mean else 'no'} row of the holdout is an event, so there is nothing to rank"
        raise TreecError(message, hint="widen --holdout")
    return fit, rows


def _labelled(dataset: Dataset, rules: RuleSet, target: Column, task: Task, reading: ReadingOptions) -> Table:
    """The rows that have a target, which is read as it was in the training rows."""
    sheet, name = replace(dataset.sheet, notices=[]), task.target
    wanted: dict[str, Input | Type | None] = {task.weight: Type.NUMBER} if task.weight else {}
    if isinstance(target, Coded):
        wanted |= {**rules.used_columns, name: replace(target.declaration, values=target.levels)}
        missing = [
            (name, cell) for column, cell in task.options.missing if not column or sheet.own_name(column) == name
        ]
        table = read_table(sheet, wanted, reading, name, missing)
        if isinstance(classes := table.columns[name], Coded) and classes.type is Type.TEXT:
            table.columns[name] = classes.spelled_as(target.levels)
    else:
        table = read_table(sheet, {**wanted, **rules.used_columns, name: target.declaration}, reading)
    return table.take(~table.columns[name].missing)


def _learned_without(table: Table, task: Task, folds: int, progress: Progress) -> Iterator[tuple[Table, RuleSet]]:
    """Each fold, with the rules that the whole of learning gives without it."""
    for fold, (seen, unseen) in enumerate(_folds_of(table, task, folds)):
        progress("cross-validating", fold / folds)
        yield unseen, learn_rows(seen, task, silent).rules


def _pooled_classes(parts: list[tuple[Table, RuleSet]], task: Task) -> Fit:
    confusion = sum((fit_on(rows, rules, task).confusion for rows, rules in parts), Counter[tuple[Outcome, Outcome]]())
    outcomes = tuple(dict.fromkeys(predicted for _, predicted in confusion))
    counts = {(outcomes.index(predicted), actual): rows for (actual, predicted), rows in confusion.items()}
    return Fit(outcomes, counts)


def _pooled_scores(parts: list[tuple[Table, RuleSet]], task: Task) -> ScoreFit:
    scores = [with_definitions(rules, rows).columns[rules.definitions[-1].name].values for rows, rules in parts]
    targets, weights = ([of(rows) for rows, _ in parts] for of in (task.targets_in, task.weights_in))
    return ScoreFit.of(bool(task.events), np.concatenate(scores), np.concatenate(targets), np.concatenate(weights))


def _folds_of(table: Table, task: Task, folds: int) -> Iterator[tuple[Table, Table]]:
    """The rows outside each fold, and those in it. They are dealt out class by class; a frequency counts as so many."""
    weight = table.columns[task.weight] if task.weight and task.is_frequency_table else None
    copies = weight.values if weight else np.ones(len(table))
    if folds > copies.sum():
        raise TreecError(f"--cv {folds} needs at least as many rows, and there are {copies.sum():.0f}")
    order, firsts = np.lexsort((row_hashes(table), task.classes_in(table).values)), np.empty(len(table))
    firsts[order] = np.cumsum(copies[order]) - copies[order]

    def part(rows: Array) -> Table:
        counted = {weight.name: replace(weight, values=rows)} if weight else {}
        return replace(table, columns=table.columns | counted).take(rows > 0)

    for fold in range(folds):
        held_out = (firsts + copies - 1 - fold) // folds - (firsts - 1 - fold) // folds
        yield part(copies - held_out), part(held_out)
