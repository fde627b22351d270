"""Fit rules to rows in memory, and cross-validate that."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treec.checker.simplify import prune
from treec.checker.solver import Budget
from treec.errors import TreecError
from treec.evaluate.evaluator import deciding_rules
from treec.evaluate.fit import Fit
from treec.evaluate.local import weights_in
from treec.learner.compact.exact import learn_exact_list
from treec.learner.compact.windowing import learn_list
from treec.learner.id3 import TreeNode, learn_tree, leaves_as_rules
from treec.learner.sampling import row_hashes
from treec.progress import Progress, silent
from treec.rules.ast import Outcome, Rule, RuleSet
from treec.rules.describe import describe
from treec.table.columns import Array, Table
from treec.training.annotating import declared, with_distinct_labels
from treec.training.preparing import examples_of, repeated, weighted
from treec.training.screening import Screened, screen
from treec.training.task import Task
from treec.training.variants import spelled_out


class Fitted(NamedTuple):
    rules: RuleSet
    screened: Screened
    tree: list[TreeNode] | None


def fit_rules(table: Table, task: Task, progress: Progress, stands_for: Array | None = None) -> Fitted:
    """The kept rules, and after them those learned from the rows that they leave. A sample comes with `stands_for`."""
    options, kept, names = task.options, task.kept, task.inputs
    weights = weights_in(table, task.weight) if task.weight else None
    is_open = np.ones(len(table), bool) if weights is None or options.exact else weights > 0
    if not is_open.any():
        raise TreecError(f"`{task.weight}` gives every row a weight of 0")
    if (is_left := is_open & (deciding_rules(kept, table) == len(kept.rules))).any():
        is_open = is_left
    else:  # only `otherwise` is left to learn
        options, names = replace(options, exact=False), []
    if not is_open.all():
        table = table.take(is_open)
        weights, stands_for = (None if each is None else each[is_open] for each in (weights, stands_for))

    inputs = Table({name: table.columns[name] for name in names}, table.lines)
    examples = examples_of(inputs, task.classes_in(table), options.cost)
    examples = examples if stands_for is None else examples.each_standing_for(stands_for)
    if weights is not None and task.is_frequency_table:
        examples, weights = repeated(examples, weights), None
    screened = screen(examples, replace(task, options=options))
    examples, tree = screened.examples, None
    if not screened.exact_because:
        examples = weighted(examples, weights, options.balance)
    if task.method == "id3":
        progress("growing the tree", None)
        found = leaves_as_rules(tree := learn_tree(examples))
    elif screened.exact_because:
        found = learn_exact_list(examples, progress)
    else:
        found = learn_list(examples, options.max_rules or np.inf, progress)

    learned = [
        Rule(describe(spelled_out(formula, screened.variants)), examples.classes[label])
        for formula, label in (*screened.exceptions, *found.rules)
    ]
    rules = replace(kept, rules=(*kept.rules, *learned, Rule(None, examples.classes[found.otherwise])))
    if tree is None:
        rules = prune(declared(rules, table, task), Budget(), len(kept.rules))
    return Fitted(with_distinct_labels(declared(rules, table, task)), screened, tree)


def cross_validate(table: Table, task: Task, folds: int, progress: Progress) -> Fit:
    """The fit on unseen rows: the whole of learning is done again without each fold, and scored on it."""
    confusion = Counter[tuple[Outcome, Outcome]]()
    for fold, (seen, unseen) in enumerate(_folds(table, task, folds)):
        progress("cross-validating", fold / folds)
        confusion += fit_on(unseen, fit_rules(seen, task, silent).rules, task).confusion
    outcomes = tuple(dict.fromkeys(predicted for _, predicted in confusion))
    counts = {(outcomes.index(predicted), actual): rows for (actual, predicted), rows in confusion.items()}
    return Fit(outcomes, counts)


def _folds(table: Table, task: Task, folds: int) -> Iterator[tuple[Table, Table]]:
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


def fit_on(table: Table, rules: RuleSet, task: Task) -> Fit:
    weights = weights_in(table, task.counted_by) if task.counted_by else None
    return Fit.of(rules, deciding_rules(rules, table), task.classes_in(table), weights)
