"""Tell what a target is: classes, a continuous number, or no target at all."""

import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from treec.errors import TreecError, counted
from treec.io.sheet import Sheet
from treec.learner.binning import Binned
from treec.learner.compact.windowing import learn_list
from treec.learner.grower import TreeSettings, grow
from treec.learner.sampling import shuffled
from treec.limits import MAX_CLASSES
from treec.options import ReadingOptions
from treec.progress import silent
from treec.rules.spelling import cell_text
from treec.rules.types import Type
from treec.table.columns import Coded, Column, Table, unique
from treec.table.reading import read_table
from treec.training.identifiers import Identifier, suspects
from treec.training.methods import needs_classes
from treec.training.preparing import examples_of
from treec.training.task import Task

_HEAD = 2000  # rows; enough to show most continuous targets, and to rule most columns out as likely ones
_FEW_CLASSES, _MOST_LISTED = 10, 6
_FEW_NUMBERS = 20  # so few whole numbers are always classes
_ORDERLY, _ROUGH_BINS = 3, 16  # two arbitrary halves of some codes seldom differ so many times in information gain
# So few other cells among amounts are slips; among codes, more start with 0 or say `other`. An input's shares would not
# do: they decide only how a mixed column is reported, and this one decides whether classes are read as numbers.
_ODD_SHARE = 0.02
_LOOKUP_ROWS = 100  # a smaller table with a new answer in every row may be a lookup table
# The 15 digits of a score must hold its points, and their fractions.
_LEAST_SPREAD, _LARGEST = 1e-8, 1e13


class IsNumber(Exception):
    """The target was read as classes, and is to be read again as a number."""


def starts_continuous(sheet: Sheet, task: Task, reading: ReadingOptions) -> bool:
    """Whether the first rows show a continuous target, which saves reading every one of its values as a class."""
    first = sheet.head(_HEAD) if _may_be_number(task) else None
    if first is None or len(first.lines) < _HEAD:  # then there is nothing to save
        return False
    head = replace(sheet, batches=lambda: iter([first]), notices=[])
    with suppress(TreecError):  # the whole table will tell it better
        target = task.classes_in(read_table(head, {task.target: None}, reading, task.target))
        return target.type is not Type.DATE and _is_continuous(target)
    return False


def require_target(table: Table, task: Task) -> None:
    """The rows all have a target. Raises `IsNumber` if it proves continuous, and nothing calls for classes."""
    target, name = table.columns[task.target], task.target
    is_continuous = isinstance(target, Coded) and not task.is_target_typed and _is_continuous(target)
    if isinstance(target, Coded) and not is_continuous and len(target.levels) > MAX_CLASSES:
        raise no_target(f"`{name}` has {len(target.levels):,} classes, over the limit of {MAX_CLASSES:,}", table, task)
    may_be_key = not (is_continuous or task.is_target_named or task.options.exact or task.method == "id3")
    if may_be_key and len(table) > _LOOKUP_ROWS:
        kind = suspects(table, [name], len(table)).get(name)
        if kind not in (None, Identifier.SEQUENCE):
            raise no_target(f"`{name}` looks like an identifier", table, task, f"if it is none, give --target {name}")
    if not isinstance(target, Coded):
        return _require_number(table, task)
    if not is_continuous and _may_be_number(task) and _is_measure(table, task):
        raise IsNumber
    if is_continuous:
        if _may_be_number(task) and target.type is not Type.DATE:
            raise IsNumber
        cause = "--event" if task.options.event else needs_classes(task.options, task.kept)
        why = "treec learns no dates" if target.type is Type.DATE else f"{cause} needs classes"
        declare = f"if each value is a class, give --type {name}={target.type}"
        raise no_target(
            f"`{name}` looks continuous ({counted(len(target.levels), 'value')}), and {why}", table, task, declare
        )
    if task.method == "score" and not task.options.event:
        if target.type.compared_as is Type.NUMBER:
            raise IsNumber
        rarest = cell_text(target.levels[int(target.counts[1:].argmin())])
        hint = f"name the class to rank, as in --event {shlex.quote(rarest)}"
        raise TreecError(f"`{name}` is no number, so a score needs an event", hint=hint)
    return None


def no_target(message: str, table: Table, task: Task, *hints: str, source: str | None = None) -> TreecError:
    """With the columns that are likelier, if the target was only taken for being the last."""
    likely = [] if task.is_target_named else _likely_targets(table.columns[name] for name in task.inputs)
    listing = f"; likely ones are {', '.join(likely)}" if likely else ""
    return TreecError(message, source=source, hint="; ".join([f"choose another --target{listing}", *hints]))


def _may_be_number(task: Task) -> bool:
    is_open = task.method == "score" or not needs_classes(task.options, task.kept)
    return is_open and not task.options.event and not task.is_target_typed


def _is_measure(table: Table, task: Task) -> bool:
    """Whether some dozens of numbers, each common enough to be a class, are a measure such as an age or a percentage.

    Codes are not, since their order means nothing. Nor are the fees of a tariff, which a list can give exactly.
    """
    target = task.classes_in(table)
    if target.type.compared_as is not Type.NUMBER or len(target.levels) <= _FEW_NUMBERS:
        return False
    keys = suspects(table, task.inputs, len(table))
    inputs = Table({name: table.columns[name] for name in sorted(task.inputs) if name not in keys}, table.lines)
    rows = shuffled(examples_of(inputs, target, {}))[:_HEAD]
    sample = examples_of(inputs.take(rows), target.take(rows), {})
    binned, features = Binned(sample, _ROUGH_BINS), np.arange(len(inputs.columns))
    # The inputs tell a measure's high values from its low ones far better than its odd values from its even ones.
    by_half, by_turns = (
        grow(binned, labels.astype(np.intp), sample.weights, features, TreeSettings(True, most_splits=1)).gains
        for labels in (sample.labels > min(np.median(sample.labels), sample.labels.max() - 1), sample.labels % 2)
    )
    if by_half is None or by_turns is None or np.nan_to_num(by_half).max() <= _ORDERLY * np.nan_to_num(by_turns).max():
        return False
    wrong = np.count_nonzero(learn_list(sample, np.inf, silent).predict(sample) != sample.labels)
    return bool(2 * wrong > len(sample) - sample.class_weights.max())


def _require_number(table: Table, task: Task) -> None:
    values = table.columns[task.target].values
    if (is_wild := np.abs(values) >= _LARGEST).any():
        message = f"`{task.target}` on {table.place(is_wild.argmax())} is too large for a score's 15 digits"
        raise TreecError(message, hint="mend that row, or give the target in larger units")
    if 0 < np.ptp(values) < _LEAST_SPREAD:
        raise TreecError(f"`{task.target}` varies too little for a score's 15 digits", hint="give it in smaller units")


def _likely_targets(columns: Iterable[Column]) -> list[str]:
    """Those with few values: the fewest first, and of equals the last."""
    counts = {}
    for column in reversed(list(columns)):
        sample = column.take(np.arange(0, len(column.values), len(column.values) // _HEAD + 1))
        counts[column.name] = len(unique(sample.values[~sample.missing]))
    likely = sorted((name for name, count in counts.items() if 2 <= count <= _FEW_CLASSES), key=counts.__getitem__)
    return [f"`{name}` ({counts[name]} values)" for name in likely[:_MOST_LISTED]]


def _is_continuous(target: Coded) -> bool:
    """Too many numbers or dates, each too rare, to be classes."""
    classes, rows = len(target.levels), len(target.values)
    # Amounts such as `$12` and `893,17` stay text as classes, and so do plain ones beside an odd cell.
    is_odd = [not re.fullmatch(r"\W{0,2}(?!0\d)\d[\d.,\s]*\W{0,2}", str(level)) for level in target.levels]
    are_amounts = max(sum(is_odd) / max(classes, 1), target.counts[1:][is_odd].sum() / max(rows, 1)) <= _ODD_SHARE
    has_fractions = target.type is Type.NUMBER and any(isinstance(v, float) and v % 1 for v in target.levels)
    if not (target.type.is_ordered or are_amounts) or classes <= (10 if has_fractions else _FEW_NUMBERS):
        return False
    return has_fractions * classes > 30 or rows < 5 * classes or classes > 100
