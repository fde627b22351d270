"""Spellings of one category, such as `north`, `North` and `NORTH`, are learned as one and listed in full."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from treec.learner.examples import Examples
from treec.learner.objectives import information
from treec.rules.lower import Formula, In, rewritten
from treec.rules.spelling import fold
from treec.rules.types import Type, Value
from treec.rules.values import Choices, ValueSet
from treec.table.columns import Coded
from treec.training.preparing import contradictions

# By column, and by the spelling that stands for a group: all of the group's spellings.
Variants = dict[str, dict[Value, list[Value]]]


def merge_variants(examples: Examples) -> tuple[Examples, Variants]:
    variants: Variants = {}
    for name, column in examples.inputs.columns.items():
        groups = _groups(column) if isinstance(column, Coded) else []
        if isinstance(column, Coded) and groups:
            merged = _with_column(examples, _merged(column, groups))
            if not _target_tells_apart(examples, merged, column, groups):
                examples, variants[name] = merged, {group[0]: group for group in groups}
    return examples, variants


def spelled_out(formula: Formula, variants: Variants) -> Formula:
    def every_spelling(test: In) -> ValueSet:
        groups, values = variants.get(test.name), test.values
        if not groups or not isinstance(values, Choices):
            return values
        return replace(values, listed=frozenset(each for value in values.listed for each in groups.get(value, [value])))

    return rewritten(formula, every_spelling) if variants else formula


def merge_classes(target: Coded) -> tuple[Coded, list[list[Value]]]:
    """Nothing can tell classes apart, so `Yes` and `YES` are one, unless the column is of codes such as `Aa`."""
    groups = _groups(target)
    words = [str(level) for group in groups for level in group]
    is_ordinary_case = all(word in (word.lower(), word.upper(), word.title(), word.capitalize()) for word in words)
    is_short = all(len(str(level)) <= 2 for level in target.levels)
    is_one_letter = all(len(str(level)) == 1 for level in target.levels) and {*map(fold, words)} <= {*"yntf"}
    if not groups or not is_ordinary_case or (is_short and not is_one_letter):
        return target, []
    return _merged(target, groups), groups


def _groups(column: Coded) -> list[list[Value]]:
    """Each with its commonest spelling first."""
    if column.type is not Type.TEXT:
        return []
    by_folded = defaultdict(list)
    for level in column.levels:
        by_folded[fold(str(level))].append(level)
    groups = [group for group in by_folded.values() if len(group) > 1]
    rows = dict(zip(column.levels, column.counts[1:], strict=True)) if groups else {}
    return [sorted(group, key=rows.__getitem__, reverse=True) for group in groups]


def _merged(column: Coded, groups: list[list[Value]]) -> Coded:
    leader = {level: group[0] for group in groups for level in group}
    return column.relabelled([leader.get(level, level) for level in column.levels])


def _with_column(examples: Examples, column: Coded) -> Examples:
    return replace(examples, inputs=replace(examples.inputs, columns={**examples.inputs.columns, column.name: column}))


def _target_tells_apart(apart: Examples, merged: Examples, column: Coded, groups: list[list[Value]]) -> bool:
    """Whether merging makes rows contradict each other, or loses more than chance would explain (a G-test)."""
    for names in ([column.name], list(apart.inputs.columns)):
        if not contradictions(apart.with_columns(names)) and contradictions(merged.with_columns(names)):
            return True
    classes = len(apart.classes)
    keys = column.values.astype(np.intp) * classes + apart.labels
    counts = np.bincount(keys, minlength=(len(column.levels) + 1) * classes).reshape(-1, classes)
    code_of = {level: code for code, level in enumerate(column.levels, 1)}
    tables = [counts[[code_of[level] for level in group]] for group in groups]
    g = 2 * math.log(2) * sum(information(table.sum(axis=0)) - information(table).sum() for table in tables)
    freedom = sum((len(table) - 1) * (np.count_nonzero(table.sum(axis=0)) - 1) for table in tables if table.any())
    # Wilson and Hilferty's approximation of the chi-squared quantile, at one chance in a thousand.
    return bool(freedom and g > freedom * (1 - 2 / (9 * freedom) + 3.09 * math.sqrt(2 / (9 * freedom))) ** 3)
