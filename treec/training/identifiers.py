"""Columns that identify a row, and so say nothing of a new one.

A *key* plainly does, and is left out. A *counter* such as 1, 2, 3, … may instead be a real quantity, like the day of a
trial. It tells the classes apart whenever the table is sorted by them, so the other columns are first tried without it.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from treec.learner.compact.windowing import learn_list
from treec.learner.discretising import best_cut
from treec.learner.examples import Examples
from treec.learner.sampling import draw, shuffled
from treec.progress import silent
from treec.rules.types import Type
from treec.table.columns import Coded, Column, Table, unique
from treec.training.preparing import contradictions

SMALL_TABLE = 30  # rows; too few to hold any out, and few enough to have been written by hand
_FEWEST_ROWS, _FEWEST_IDS = 5, 3  # in fewer, real inputs often differ in every row; a name is more evidence
_DISTINCT, _SPAN = 0.9, 1.5  # of the rows: some may have been repeated, and some deleted
_LONG_NUMBER = 100_000  # evenly spaced numbers from here up are issued, and not measured
_TRIAL_ROWS, _HEAD = 4000, 1000  # enough to show whether the other columns say anything, and whether one repeats


class Identifier(Enum):
    KEY = auto()
    # Text that never repeats. It is a key too, but a lookup table is made of such.
    NAME = auto()
    # From 0 or 1, or of long numbers: left out unless it is needed.
    COUNTER = auto()
    # Any other evenly spaced whole numbers: left out only if they would stand in for the other columns.
    SEQUENCE = auto()


def suspects(table: Table, names: list[str], all_rows: float) -> dict[str, Identifier]:
    """The columns whose values look like an identifier's. The table may be a sample of `all_rows`."""
    names = [name for name in names if len(table) >= (_FEWEST_IDS if is_called_id(name) else _FEWEST_ROWS)]
    kinds = {name: _kind(table.columns[name], all_rows) for name in names}
    return {name: kind for name, kind in kinds.items() if kind}


def is_called_id(name: str) -> bool:
    """Whether `id` is the first or the last word. Random ids look just like measurements, so only this tells them."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())
    return "id" in (*words[:1], *words[-1:])


def _kind(column: Column, all_rows: float) -> Identifier | None:
    rows = len(column.values)
    if isinstance(column, Coded):
        distinct = np.count_nonzero(column.counts[1:]) if len(column.levels) >= _DISTINCT * rows else 0
        if distinct < _DISTINCT * rows:
            return None
        return Identifier.KEY if is_called_id(column.name) or _is_numbered(column) else Identifier.NAME
    if column.type is Type.DATE:
        return None
    is_id = is_called_id(column.name)
    # The first rows rule most columns out, at little cost.
    for head in (column.values[:_HEAD], column.values[: max(_HEAD, rows // 20)], column.values):
        values = unique(head[~np.isnan(head)])
        if len(values) < _DISTINCT * len(head) or (values != np.floor(values)).any() or abs(values).max() >= 2**62:
            return None
        if not is_id and np.ptp(values) / np.gcd.reduce(np.diff(values).astype(np.int64)) + 1 >= _SPAN * all_rows:
            return None
    if is_id:
        return Identifier.KEY
    if len(values) < rows < all_rows:  # a sample is too thin to show gaps, so it must show no repeat
        return None
    is_plain = values[0] in (0, 1) and values[1] == values[0] + 1
    return Identifier.COUNTER if is_plain or values[0] >= _LONG_NUMBER else Identifier.SEQUENCE


def _is_numbered(column: Coded) -> bool:
    """Whether the texts differ only in their digits, as D1, D2, D3, … do."""
    return len({re.sub(r"[0-9]+", "0", str(level)) for level in column.levels[:_TRIAL_ROWS]}) == 1


def to_leave_out(examples: Examples, kinds: Mapping[str, Identifier], is_exact: bool) -> list[str]:
    """The suspects that the rules are better without. Some input always stays."""
    columns, is_small = examples.inputs.columns, len(examples) < SMALL_TABLE
    others = [name for name in columns if name not in kinds]
    # Other columns that never repeat would fit a lookup table no less by rote than its names do.
    is_lookup = (is_exact or is_small) and all(len(unique(columns[name].values)) == len(examples) for name in others)
    names = [name for name in columns if name in kinds and not (is_lookup and kinds[name] is Identifier.NAME)]
    if not names:
        return []
    sample = draw(examples, np.arange(len(examples)), examples.labels, _TRIAL_ROWS)
    tried = (Identifier.COUNTER,) if is_small else (Identifier.COUNTER, Identifier.SEQUENCE)
    telling = [name for name in names if kinds[name] in tried and _tells_classes_apart(sample, name)]
    are_needed = bool(telling) and _are_needed(sample, telling, others)
    out = [name for name in names if (not are_needed if name in telling else kinds[name] is not Identifier.SEQUENCE)]
    return out if len(out) < len(columns) else []


def _tells_classes_apart(sample: Examples, name: str) -> bool:
    order = np.argsort(sample.inputs.columns[name].values)
    return best_cut(sample.labels[order], np.ones(len(order) - 1, bool)) is not None


def _are_needed(sample: Examples, counters: list[str], others: list[str]) -> bool:
    """Whether the other columns fail to do the counters' job, on held-out rows and with all classes weighing alike."""
    if len(sample) < SMALL_TABLE:
        return bool(contradictions(sample.with_columns(others)))
    weights = 1 / np.bincount(sample.labels)[sample.labels]
    sample = replace(sample, weights=weights / weights.mean(), costs=1 - np.eye(len(sample.classes)), stands_for=None)
    order = shuffled(sample)
    order = order[np.argsort(sample.labels[order], kind="stable")]
    seen, unseen = sample.take(order[::2]), sample.take(order[1::2])
    lists = [learn_list(seen.with_columns(names), np.inf, silent) for names in (others, [*others, *counters])]
    without, with_ = (
        unseen.weights[found.predict(unseen) == unseen.labels].sum() - unseen.class_weights.max() for found in lists
    )
    chance = np.sqrt(np.square(unseen.weights).sum())  # two standard errors, at most
    # Counters that are the whole model show a table sorted by class, and then anything that the others say is better.
    is_whole_model = all(test.column in counters for test in lists[1].tests)
    return bool(with_ - without > chance and (without <= chance or not (is_whole_model or 2 * without >= with_)))
