"""Fit rules to rows in memory, and cross-validate that."""

from collections import Counter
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
from treec.training.annotating import declared
from treec.training.preparing import examples_of, weighted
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
    return Fitted(declared(rules, table, task), screened, tree)


def cross_validate(table: Table, task: Task, folds: int, progress: Progress) -> Fit:
    """The fit on unseen rows: the whole of learning is done again without each fold, and scored on it."""
    if folds > len(table):
        raise TreecError(f"--cv {folds} needs at least as many rows, and there are {len(table)}")
    fold_of = np.empty(len(table), np.intp)
    fold_of[np.lexsort((row_hashes(table), task.classes_in(table).values))] = np.arange(len(table)) % folds
    confusion = Counter[tuple[Outcome, Outcome]]()
    for fold in range(folds):
        progress("cross-validating", fold / folds)
        rules = fit_rules(table.take(fold_of != fold), task, silent).rules
        confusion += fit_on(table.take(fold_of == fold), rules, task).confusion
    outcomes = tuple(dict.fromkeys(predicted for _, predicted in confusion))
    return Fit(outcomes, {(outcomes.index(predicted), actual): n for (actual, predicted), n in confusion.items()})


def fit_on(table: Table, rules: RuleSet, task: Task) -> Fit:
    return Fit.of(rules, deciding_rules(rules, table), task.classes_in(table))
