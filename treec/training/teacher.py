"""Learn rules from a typed table, and measure them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from treec.checker.simplify import prune
from treec.checker.solver import Budget
from treec.errors import TreecError
from treec.evaluate.evaluator import deciding_rules
from treec.evaluate.fit import Fit
from treec.learner.id3 import TreeNode
from treec.learner.sampling import row_hashes
from treec.progress import Progress, silent
from treec.rules.ast import Outcome, Rule, RuleSet, Value
from treec.rules.statistics import statistics_of
from treec.table.columns import Array, Coded, Ordered, Table
from treec.training.assemble import declared, learn_rules
from treec.training.lesson import Aims, Lesson, prepare


@dataclass(frozen=True)
class ColumnNote:
    """How a column was read."""

    name: str
    type: str | None = None
    missing: int | None = None
    converted: str | None = None
    left_out: str | None = None


@dataclass(frozen=True)
class Training:
    source: str
    target: str
    is_target_named: bool
    method: str
    columns: list[ColumnNote]
    fit: Fit
    exact_because: str | None = None
    tree: list[TreeNode] | None = None
    classes: tuple[Value, ...] = ()
    folds: int | None = None
    # The fit on rows held out by cross-validation.
    unseen: Fit | None = None
    scans: int | None = None
    is_reweighted: bool = False


@dataclass(frozen=True)
class Learned:
    rules: RuleSet
    lesson: Lesson
    tree: list[TreeNode] | None


@dataclass(frozen=True)
class Teacher:
    target: str
    inputs: list[str]
    aims: Aims
    weight: str | None = None
    # Without their `otherwise`.
    kept: RuleSet | None = None
    progress: Progress = field(default=silent)

    def classes_in(self, table: Table) -> Coded:
        target = table.columns[self.target]
        assert isinstance(target, Coded)
        return target

    def teach(self, table: Table, stands_for: Array | None = None) -> Learned:
        """`stands_for` is given if the table is a sample."""
        kept = self.kept or RuleSet(())
        weights = self._weights(table)
        is_open = np.ones(len(table), bool) if weights is None or self.aims.exact else weights > 0
        if not is_open.any():
            raise TreecError(f"`{self.weight}` gives every row a weight of 0")
        if self.kept and (left := is_open & (deciding_rules(kept, table) == len(kept.rules))).any():
            is_open = left
        elif self.kept:  # nothing is left but `otherwise`
            return self._only_otherwise(table, kept)
        if not is_open.all():
            table, weights, stands_for = table.take(is_open), _at(weights, is_open), _at(stands_for, is_open)

        inputs = Table({name: table.columns[name] for name in self.inputs}, table.lines)
        lesson = prepare(inputs, self.classes_in(table).without_unused_levels(), weights, stands_for, self.aims)
        learned, tree = learn_rules(lesson, self.aims, self.progress)
        rules = declared(replace(kept, rules=(*kept.rules, *learned), source=None), table, self.target, self.kept)
        if tree is None:
            rules = declared(prune(rules, Budget(), len(kept.rules)), table, self.target, self.kept)
        return Learned(rules, lesson, tree)

    def _only_otherwise(self, table: Table, kept: RuleSet) -> Learned:
        constant = replace(self, inputs=[], kept=None, aims=replace(self.aims, exact=False)).teach(table)
        rules = replace(kept, rules=(*kept.rules, constant.rules.rules[-1]), source=None)
        return replace(constant, rules=declared(rules, table, self.target, kept))

    def _weights(self, table: Table) -> Array | None:
        column = table.columns[self.weight] if self.weight else None
        if not isinstance(column, Ordered):
            return None
        unusable = ~(np.isfinite(column.values) & (column.values >= 0))
        if unusable.any():
            line = table.lines[unusable.argmax()]
            raise TreecError(f"the weight `{self.weight}` on line {line} is not a number of 0 or more")
        return column.values

    def cross_validate(self, table: Table, folds: int, is_exact: bool) -> Fit:
        """The whole of learning is done again without each fold, and scored on it."""
        if folds > len(table):
            raise TreecError(f"--cv {folds} needs at least as many rows, and there are {len(table)}")
        fold_of = np.empty(len(table), np.intp)
        fold_of[np.lexsort((row_hashes(table), self.classes_in(table).values))] = np.arange(len(table)) % folds
        teacher = replace(self, aims=replace(self.aims, exact=is_exact), progress=silent)
        confusion = Counter[tuple[Outcome, Outcome]]()
        for fold in range(folds):
            self.progress("cross-validating", fold / folds)
            rules, held_out = teacher.teach(table.take(fold_of != fold)).rules, table.take(fold_of == fold)
            confusion += Fit.of(rules, deciding_rules(rules, held_out), self.classes_in(held_out)).confusion
        outcomes = tuple(dict.fromkeys(predicted for _, predicted in confusion))
        return Fit(outcomes, {(outcomes.index(predicted), actual): n for (actual, predicted), n in confusion.items()})

    def annotated(self, rules: RuleSet, fit: Fit) -> RuleSet:
        """With each learned rule's rows and hit rate beside it. A kept rule's old counts are brought up to date."""
        kept = len(self.kept.rules) if self.kept else 0

        def noted(index: int, rule: Rule) -> Rule:
            _, rows, right, _ = fit.by_rule[index]
            if rule.test is None and not rows and self.aims.method == "id3":
                return replace(rule, beside=" missing and never-seen values")
            return replace(rule, statistics=statistics_of(rows, right))

        return replace(
            rules,
            rules=tuple(r if at < kept and not r.statistics else noted(at, r) for at, r in enumerate(rules.rules)),
        )


def _at(values: Array | None, rows: Array) -> Array | None:
    return None if values is None else values[rows]
