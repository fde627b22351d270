"""Make a list read well, without changing its answer on any row."""

from dataclasses import replace

import numpy as np

from treec.evaluate.evaluator import holds
from treec.learner.decision_list import LearnedList, LearnedRule
from treec.learner.examples import Examples
from treec.rules.lower import In, rewritten
from treec.rules.types import Type
from treec.rules.values import Cut, Ranges, ValueSet
from treec.table.columns import Column, Ordered


def tidied(found: LearnedList, examples: Examples) -> LearnedList:
    def plainly(test: In) -> ValueSet:
        return _as_flag(test.values, examples.inputs.columns[test.name])

    rules = [LearnedRule(rewritten(formula, plainly), label) for formula, label in found.rules]
    return found._replace(rules=_grouped(found._replace(rules=rules), examples))


def _as_flag(values: ValueSet, column: Column) -> ValueSet:
    """For a column of 0 and 1, `is 1` in place of `> 0`."""
    if column.type is not Type.NUMBER:
        return values
    assert isinstance(values, Ranges)
    passes = holds(Ordered("flag", Type.NUMBER, np.array([0.0, 1.0])), values)
    if passes[0] == passes[1] or not ((column.values == 0) | (column.values == 1) | column.missing).all():
        return values
    return replace(values, cuts=tuple(Cut(float(passes[1]), after) for after in (False, True)), from_below=False)


def _grouped(found: LearnedList, examples: Examples) -> list[LearnedRule]:
    """With the rules of a class together, as far as they can pass the others without taking a row from one."""
    rules = found.rules
    labels = np.array([rule.label for rule in rules], np.intp)
    if _runs(rules) == len(set(labels)):
        return rules
    evaluator, deciding = examples.evaluator, found.deciding(examples)
    # By rule, the earlier ones that decide some of its rows.
    follows = np.zeros((len(rules), len(rules)), bool)
    for at, rule in enumerate(rules):
        follows[at, deciding.compress(evaluator.rows(rule.formula) & (deciding < at))] = True

    def run_of(label: int, is_left: list[bool]) -> list[int]:
        run, left = [], np.array(is_left)
        for at in np.flatnonzero(left & (labels == label)).tolist():
            if not (follows[at] & left).any():
                left[at] = False
                run.append(at)
        return run

    order, is_left = list[int](), [True] * len(rules)
    while any(is_left):
        runs = [run_of(label, is_left) for label in dict.fromkeys(labels[is_left].tolist())]
        # A class that can be finished now goes first.
        whole = (run for run in runs if run and len(run) == np.count_nonzero(labels[is_left] == labels[run[0]]))
        for at in next(whole, runs[0]):
            order.append(at)
            is_left[at] = False
    return min(rules, [rules[at] for at in order], key=_runs)


def _runs(rules: list[LearnedRule]) -> int:
    return sum(not at or rule.label != rules[at - 1].label for at, rule in enumerate(rules))
