"""Fit a list of rules to rows in memory."""

from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from treec.checker.simplify import prune
from treec.checker.solver import Budget
from treec.errors import TreecError
from treec.evaluate.evaluator import deciding_rules
from treec.evaluate.fit import Fit
from treec.evaluate.local import weights_in
from treec.evaluate.score_fit import ScoreFit
from treec.learner.compact.exact import learn_exact_list
from treec.learner.compact.windowing import learn_list
from treec.learner.id3 import TreeNode, learn_tree, leaves_as_rules
from treec.notices import Notice
from treec.progress import Progress
from treec.rules.ast import RuleSet
from treec.rules.conditions import Test, all_of
from treec.rules.lower import Formula, conjuncts
from treec.rules.statements import Rule
from treec.table.columns import Array, Table
from treec.training.annotating import declared, with_distinct_labels
from treec.training.derived import in_texts, with_lets, with_ranks
from treec.training.preparing import examples_of, repeated, weighted
from treec.training.screening import Screened, screen
from treec.training.task import Task
from treec.training.variants import spelled_out


class Drafts(NamedTuple):
    """The refitted rules, before and after, by position: those of a `score`, or else of the answer."""

    score: str | None
    old: dict[float, Rule]
    new: dict[float, Rule]


class Fitted(NamedTuple):
    rules: RuleSet
    screened: Screened
    tree: list[TreeNode] | None
    drafts: Drafts | None = None


class Pass(NamedTuple):
    """The task as the rows showed it, those that were in memory, their rules, and the fit on all labelled `rows`."""

    task: Task
    table: Table
    fitted: Fitted
    fit: Fit | ScoreFit
    rows: int
    notices: list[Notice]


def fit_rules(table: Table, task: Task, progress: Progress, stands_for: Array | None = None) -> Fitted:
    """The kept rules, and after them those learned from the rows that they leave. A sample comes with `stands_for`."""
    options, kept, is_open = task.options, task.kept, open_rows(table, task)
    if (is_left := is_open & (deciding_rules(kept, table) == len(kept.rules))).any():
        screened, weights = prepared(table, task, is_left, stands_for)
    else:  # only `otherwise` is left to learn
        bare = replace(task, options=replace(options, exact=False), inputs=[], lets=())
        screened, weights = prepared(table, bare, is_open, stands_for)
    examples, tree = screened.examples, None
    if not screened.exact_because:
        examples = weighted(examples, weights, options.balance)
    otherwise = None if task.otherwise is None else examples.classes.index(task.otherwise)
    if task.method == "id3":
        progress("growing the tree", None)
        found = leaves_as_rules(tree := learn_tree(examples))
    elif screened.exact_because:
        found = learn_exact_list(examples, progress, otherwise)
    else:
        found = learn_list(examples, options.max_rules or np.inf, progress, otherwise, options.min_rows or 0)

    write = cache(partial(written, screened=screened, task=task))
    learned = [
        # The paths of a tree test each column once, and share most of their tests.
        Rule(all_of(*map(write, conjuncts(formula))) if tree else write(formula), examples.classes[label])
        for formula, label in (*screened.exceptions, *found.rules)
    ]
    listed = (*kept.rules, *learned, Rule(None, examples.classes[found.otherwise]))
    rules = replace(kept, rules=listed, definitions=(*kept.definitions, *task.lets))
    if tree is None:
        rules = prune(declared(rules, table, task), Budget(), len(kept.rules))
    return Fitted(with_distinct_labels(declared(rules, table, task)), screened, tree)


def open_rows(table: Table, task: Task) -> Array:
    """A mask of the rows that count."""
    is_open = (
        weights_in(table, task.weight) > 0 if task.weight and not task.options.exact else np.ones(len(table), bool)
    )
    if not is_open.any():
        raise TreecError(f"`{task.weight}` gives every row a weight of 0")
    return is_open


def prepared(table: Table, task: Task, is_open: Array, stands_for: Array | None) -> tuple[Screened, Array | None]:
    """The open rows as screened examples, and their weights, unless those have been turned into repeated rows."""
    if not is_open.all():
        table, stands_for = table.take(is_open), None if stands_for is None else stands_for[is_open]
    weights = weights_in(table, task.weight) if task.weight else None
    seen = with_ranks(with_lets(table, task.lets, task.kept), task.orders)
    names = (*task.inputs, *(let.name for let in task.lets))
    inputs = replace(table, columns={name: seen.columns[name] for name in names})
    examples = examples_of(inputs, task.classes_in(table), task.options.cost, task.otherwise)
    examples = examples if stands_for is None else examples.each_standing_for(stands_for)
    if weights is not None and task.is_frequency_table:
        examples, weights = repeated(examples, weights), None
    return screen(examples, task), weights


def written(formula: Formula, screened: Screened, task: Task) -> Test:
    """What the learner found, as a test on the table's own values."""
    return in_texts(spelled_out(formula, screened.variants), task.orders)
