"""Screen a table before learning: leave out the columns that say nothing, and see whether it is a specification."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treec.errors import TreecError
from treec.learner.decision_list import LearnedRule
from treec.learner.examples import Examples
from treec.learner.sampling import row_hashes
from treec.notices import Notice
from treec.rules.ast import Member, Type
from treec.rules.lower import lower
from treec.rules.spelling import spell
from treec.table.columns import Array, Coded, Column, Ordered
from treec.training.preparing import contradictions
from treec.training.task import Task
from treec.training.variants import Variants, merge_variants

SMALL_TABLE = 30

# Words of a name. The first kind is enough for distinct numbers; the others need numbers that count up, or are codes.
_IDENTIFIER_WORDS = {"id", "uuid", "guid", "key", "pk", "sku", "identifier", "rowid", "rownames", "email"}
_LABEL_WORDS = {"name", "code", "ref", "serial", "ticket", "account", "phone", "no", "nr", "num", "number", "index"}
_COUNTER_WORDS = {"#", "row", "idx", "record", "case", "example", "obs", "line", "seq"}


class Screened(NamedTuple):
    examples: Examples
    variants: Variants
    # Why every row is to be reproduced, if it is.
    exact_because: str | None
    left_out: dict[str, str]
    notices: list[Notice]
    # Rules that come first, for the few rows that only their identifier tells apart.
    exceptions: list[LearnedRule]


def screen(examples: Examples, task: Task, is_sample: bool) -> Screened:
    columns = examples.inputs.columns
    left_out = {name: why for name, column in columns.items() if (why := _why_useless(column))}
    useful = [name for name in columns if name not in left_out]
    identifiers = [name for name in useful if name not in task.chosen and is_identifier(columns[name])]
    if identifiers == useful:
        identifiers = []
    examples, variants = merge_variants(examples.with_columns(useful))

    others = [name for name in useful if name not in identifiers]
    exceptions, needed = list[LearnedRule](), list[str]()
    exact_because = None if is_sample else _why_exact(examples.with_columns(others), task)
    if exact_because and contradictions(examples.with_columns(others)):
        if not (pairs := contradictions(examples)):
            needed, identifiers = identifiers, []
            exceptions, examples = _exceptions(examples, needed[0], others)
            others = others if exceptions else useful
        elif task.options.exact:
            raise _contradiction(pairs, examples)
        else:
            exact_because = None
    examples = examples.with_columns(others)

    told = dict.fromkeys(identifiers, "was left out as an identifier; --only can name it, to use it")
    told |= dict.fromkeys(needed, "looks like an identifier, but some rows differ in nothing else")
    notices = [Notice("identifier", f"`{name}` {what}", name) for name, what in told.items()]
    for name, groups in variants.items():
        spellings = ", ".join(map(spell, next(iter(groups.values()))[:4]))
        notices.append(
            Notice("merged-values", f"in `{name}`, spellings such as {spellings} were learned as one value", name)
        )
    advice = "if it is known only after the outcome, it leaks the answer, and --ignore should leave it out"
    for name, accuracy in [] if is_sample else suspected_leaks(examples)[:5]:
        notices.append(Notice("leak", f"`{name}` alone gets {accuracy:.1%} of the rows right; {advice}", name))
    left_out |= dict.fromkeys(identifiers, "it is an identifier")
    return Screened(examples, variants, exact_because, left_out, notices, exceptions)


def _why_exact(examples: Examples, task: Task) -> str | None:
    if task.options.exact:
        return "--exact was given"
    if task.method != "compact" or task.options.max_rules is not None:
        return None
    if len(examples) < SMALL_TABLE:
        return f"a table of under {SMALL_TABLE} rows is taken as a specification"
    return "a full grid is taken as a specification" if _is_full_grid(examples) else None


def _exceptions(examples: Examples, identifier: str, others: list[str]) -> tuple[list[LearnedRule], Examples]:
    """Rules for the rows that disagree with most others of the same inputs, and the rest; none if they are many."""
    groups = np.unique(row_hashes(examples.with_columns(others).inputs), return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, len(examples.classes)), np.intp)
    np.add.at(counts, (groups, examples.labels), 1)
    is_odd, column = examples.labels != counts.argmax(axis=1)[groups], examples.inputs.columns[identifier]
    if 4 * is_odd.sum() > len(examples) or column.missing.any() or len(np.unique(column.values)) < len(examples):
        return [], examples
    rules = []
    for label in np.unique(examples.labels[is_odd]).tolist():
        values = (column.at(row) for row in np.flatnonzero(is_odd & (examples.labels == label)).tolist())
        test = Member(identifier, tuple(value for value in values if value is not None))
        rules.append(LearnedRule(lower(test, {identifier: column.declaration}), label))
    return rules, examples.take(~is_odd)


def _contradiction(pairs: list[Array], examples: Examples) -> TreecError:
    def told(row: int) -> str:
        return f"line {examples.inputs.lines[row]} gives {spell(examples.classes[examples.labels[row]])}"

    clashes = "; ".join(f"{told(first)} but {told(second)}" for first, second in pairs)
    hint = "mend those rows, add a column that tells them apart, or leave out --exact"
    return TreecError(f"rows with the same inputs contradict each other: {clashes}", hint=hint)


def _why_useless(column: Column) -> str | None:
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


def _is_full_grid(examples: Examples) -> bool:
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
    for below, above in pairwise(by_class):
        misplaced = np.searchsorted(above, below, "right") - np.searchsorted(below, below, "right")
        cuts.append(below[misplaced.argmin()])
    return np.where(missing, 0, np.searchsorted(np.sort(cuts), values) + 1)
