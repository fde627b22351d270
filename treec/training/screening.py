"""What a table is, before anything is learned from it: which columns say nothing, and whether it is a specification."""

import math
import re
from itertools import pairwise

import numpy as np

from treec.learner.examples import Examples
from treec.learner.sampling import row_hashes
from treec.rules.ast import Type
from treec.table.columns import Array, Coded, Column, Ordered

SMALL_TABLE = 30

# Words of a name. The first kind is enough for distinct numbers; the others need numbers that count up, or are codes.
_IDENTIFIER_WORDS = {"id", "uuid", "guid", "key", "pk", "sku", "identifier", "rowid", "rownames", "email"}
_LABEL_WORDS = {"name", "code", "ref", "serial", "ticket", "account", "phone", "no", "nr", "num", "number", "index"}
_COUNTER_WORDS = {"#", "row", "idx", "record", "case", "example", "obs", "line", "seq"}


def why_useless(column: Column) -> str | None:
    if column.missing.all():
        return "it is empty"
    head = column.values[:100]
    if (head == head[0]).all() and (column.values == head[0]).all():
        return "it has one value"
    return None


def is_identifier(column: Column) -> bool:
    """By name and values together: an income may differ in every row, and `product id` may be a category."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", column.name).lower()) or [column.name]
    is_named = words[-1] in _IDENTIFIER_WORDS or words[0] in ("id", "unnamed")
    is_counter = {*words} <= _COUNTER_WORDS or words[-1].endswith("id")
    is_label = is_counter or words[-1] in _LABEL_WORDS
    rows = len(column.values)
    if rows < 3 or column.type in (Type.DATE, Type.BOOLEAN):
        return False
    if isinstance(column, Coded):
        never_repeats = rows >= 1000 and len(column.levels) == rows
        return len(column.levels) >= 0.9 * rows and (is_named or is_label or never_repeats or _are_numbered(column))
    if not (is_named or is_label):
        return False
    values = np.unique(column.values[~column.missing])
    if len(values) < 0.9 * rows or (values != np.floor(values)).any():
        return False
    counts_up = values[-1] - values[0] < 1.5 * len(values)
    has_fixed_width = values[0] >= 100_000 and len(f"{values[0]:.0f}") == len(f"{values[-1]:.0f}")
    return bool(is_named or counts_up or (has_fixed_width and not is_counter))


def _are_numbered(column: Coded) -> bool:
    """D1, D2, D3, …"""
    sample = [str(level) for level in column.levels[:: len(column.levels) // 200 + 1]]
    stems = {re.sub(r"[0-9]+$", "", level) for level in sample}
    return len(stems) == 1 and all(level[-1].isdigit() for level in sample) and len(column.levels) >= 5


def is_continuous(target: Coded) -> bool:
    """Too many numbers or dates, each too rare, to be classes."""
    classes, rows = len(target.levels), len(target.values)
    # Amounts such as `$12` and `893,17` stay text as classes.
    are_amounts = all(re.fullmatch(r"\W{0,2}(?!0\d)\d[\d.,\s]*\W{0,2}", str(level)) for level in target.levels)
    has_fractions = target.type is Type.NUMBER and any(isinstance(v, float) and v % 1 for v in target.levels)
    if not (target.type.is_ordered or are_amounts) or classes <= (10 if has_fractions else 20):
        return False
    return has_fractions * classes > 30 or rows < 5 * classes or classes > 100


def contradictions(examples: Examples, most: int = 5) -> list[Array]:
    """Pairs of rows with the same inputs and different classes."""
    hashes = row_hashes(examples.inputs)
    order = np.argsort(hashes, kind="stable")
    hashes, labels = hashes[order], examples.labels[order]
    at = np.flatnonzero((hashes[1:] == hashes[:-1]) & (labels[1:] != labels[:-1]))
    at = at[np.unique(hashes[at], return_index=True)[1]]
    return [order[[index, index + 1]] for index in at[np.argsort(order[at])][:most]]


def is_full_grid(examples: Examples) -> bool:
    """Every combination of two or more inputs, once."""
    columns, combinations = examples.inputs.columns.values(), 1
    # A sample is enough to show that most tables have far too many combinations.
    if len(columns) < 2 or math.prod(len(np.unique(column.values[:200])) for column in columns) > len(examples):
        return False
    for column in columns:
        combinations *= len(np.unique(column.values))
    return combinations == len(examples) == len(np.unique(row_hashes(examples.inputs)))


def suspected_leaks(examples: Examples) -> list[tuple[str, float]]:
    """Columns that alone mend nearly all the errors of always giving the commonest class, each with its accuracy."""
    if len(examples) < SMALL_TABLE or len(examples.inputs.columns) < 2:
        return []
    sample = examples.take(np.arange(0, len(examples), len(examples) // 4000 + 1))
    classes, rows = len(sample.classes), len(sample)
    baseline = rows - np.bincount(sample.labels).max()
    leaks = []
    for name, column in sample.inputs.columns.items():
        for groups in (_groups_of(column, sample.labels, classes), column.missing.astype(np.intp)):
            counts = np.bincount(groups * classes + sample.labels, minlength=(groups.max() + 1) * classes)
            best = counts.reshape(-1, classes).max(axis=1)
            # Each group gets one row right for nothing.
            if rows - best.sum() + max(np.count_nonzero(best) - classes, 0) <= 0.05 * baseline and baseline >= 5:
                leaks.append((name, best.sum() / rows))
                break
    return leaks


def _groups_of(column: Column, labels: Array, classes: int) -> Array:
    """Texts by value. Numbers in a band for each class, cut where the fewest rows lie on the wrong side."""
    if not isinstance(column, Ordered):
        return column.values.astype(np.intp)
    values, missing = column.values, column.missing
    by_class = [np.sort(values[(labels == label) & ~missing]) for label in range(classes)]
    by_class = sorted((part for part in by_class if len(part)), key=lambda part: part[len(part) // 2])
    cuts = []
    for lower, upper in pairwise(by_class):
        misplaced = np.searchsorted(upper, lower, "right") - np.searchsorted(lower, lower, "right")
        cuts.append(lower[misplaced.argmin()])
    return np.where(missing, 0, np.searchsorted(np.sort(cuts), values) + 1)
