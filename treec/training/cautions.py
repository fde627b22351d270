"""Notices about what would make rules mislead: columns that leak the answer, codes for missing, tests that expire."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, pairwise

import numpy as np

from treec.learner.examples import Examples
from treec.learner.sampling import draw
from treec.notices import Notice
from treec.rules.conditions import Condition
from treec.rules.spelling import spell
from treec.rules.statistics import percent
from treec.rules.types import Type
from treec.table.columns import Array, Column, Ordered, Table, unique
from treec.training.identifiers import SMALL_TABLE, is_called_id

_SAMPLE_ROWS, _HEAD = 4000, 100  # enough to see anything worth a notice, and to rule most columns out
_MOST_NOTICES = 5  # of one kind; more would not be read
_LEAK_ERRORS = 0.05  # a column that leaves only this share of the errors is too good to trust
_FEWEST_ROWS = 5  # of a class or of a value; fewer may fall together by chance
_RARE = 0.1  # a smaller class hardly shows in the accuracy, so it is judged on its own
_FEW_VALUES = 20  # a column with no more is one of codes, and neither a measure nor a key
_SENTINEL_SHARE = 0.005  # a rarer value is an outlier, and steers no rule
_MOST_SENTINELS = 3  # at one end of a column, as in 997, 998 and 999
_FAR = 3  # a gap of this many times the range of the other values is no tail of theirs
_WIDE = 10  # and 999 needs only a gap of this many times their usual one
_RISING = 0.9  # of its steps; a growing key is seldom in perfect order


def cautions(examples: Examples, is_number: bool) -> list[Notice]:
    """Leaks and codes for missing, among the inputs. The examples weigh only what they stand for.

    If the target `is_number`, their classes are its ranges.
    """
    if len(examples) < SMALL_TABLE:
        return []
    sample = draw(examples, np.arange(len(examples)), examples.labels, _SAMPLE_ROWS)
    found = (_leaks(examples, sample, is_number), _sentinels(examples, sample))
    return [notice for each in found for notice in islice(each, _MOST_NOTICES)]


def _leaks(examples: Examples, sample: Examples, is_number: bool) -> Iterator[Notice]:
    advice = "if it is known only after the outcome, it leaks the answer, and --ignore should leave it out"
    for name in examples.inputs.columns if len(examples.inputs.columns) > 1 else ():
        if _decided_by(name, sample) and (what := _decided_by(name, examples)):
            what = "tells how large the target is" if is_number else what
            yield Notice("leak", f"`{name}` alone {what}; {advice}", name)


def _decided_by(name: str, examples: Examples) -> str | None:
    """In words, what one column all but decides: every row, or else a rare class."""
    column, totals = examples.inputs.columns[name], examples.class_weights
    rows, classes = np.bincount(examples.labels, minlength=len(totals)), len(totals)
    is_rare = (totals < min(_RARE, 0.5 / classes) * totals.sum()) & (rows >= _FEWEST_ROWS)
    groupings = [_groups_of(column, examples.labels, classes)]
    for groups in (*groupings, column.missing.astype(np.intp)) if column.missing.any() else groupings:
        counts = np.bincount(groups * classes + examples.labels, examples.weights, (groups.max() + 1) * classes)
        counts = counts.reshape(-1, classes)[np.bincount(groups) > 0]
        answers, right = counts.argmax(axis=1), counts.max(axis=1)
        # Each group but a class's first gets one row right for nothing.
        free = np.maximum(np.bincount(answers, minlength=classes) - 1, 0) * totals / np.maximum(rows, 1)
        missed = totals - np.bincount(answers, right, classes) + free
        claimed = np.bincount(answers, counts.sum(axis=1) - right, classes)
        if missed.sum() <= _LEAK_ERRORS * (totals.sum() - totals.max()) and len(examples) - rows.max() >= _FEWEST_ROWS:
            return f"gets {right.sum() / totals.sum():.1%} of the rows right"
        for label in np.flatnonzero(is_rare & (missed + claimed <= _LEAK_ERRORS * totals)):
            return f"tells the class {spell(examples.classes[label])} from the others"
    return None


def _groups_of(column: Column, labels: Array, classes: int) -> Array:
    """Texts and codes by value; other numbers in a band for each class, cut where the fewest rows are misplaced."""
    if not isinstance(column, Ordered):
        return np.cumsum(column.counts > 0)[column.values]
    values, missing = column.values, column.missing
    # The first rows show at little cost that most columns have many values.
    if len(unique(values[:_HEAD])) > _FEW_VALUES or len(cuts := unique(values[~missing])) > _FEW_VALUES:
        by_class = [np.sort(values[(labels == label) & ~missing]) for label in range(classes)]
        by_class = sorted((part for part in by_class if len(part)), key=lambda part: part[len(part) // 2])
        cuts = np.sort([_last_below(below, above) for below, above in pairwise(by_class)])
    return np.where(missing, 0, np.searchsorted(cuts, values) + 1)


def _last_below(below: Array, above: Array) -> float:
    misplaced = np.searchsorted(above, below, "right") - np.searchsorted(below, below, "right")
    return float(below[misplaced.argmin()])


def _sentinels(examples: Examples, sample: Examples) -> Iterator[Notice]:
    for name, column in sample.inputs.columns.items():
        if column.type is not Type.NUMBER:
            continue
        values, rows = np.unique(column.values[np.isfinite(column.values)], return_counts=True)
        least = max(min(_FEWEST_ROWS, len(sample) // _FEW_VALUES + 1), _SENTINEL_SHARE * len(sample))
        if found := [*_set_apart(values, rows >= least), *_set_apart(values[::-1], rows[::-1] >= least)]:
            share = percent(examples.weights[np.isin(examples.inputs.columns[name].values, found)].sum(), len(examples))
            flags = " ".join(f"--missing {shlex.quote(f'{name}={spell(value)}')}" for value in found)
            message = f"{share} of `{name}` is {' or '.join(map(spell, found))}, apart from its other values"
            yield Notice("sentinel", f"{message}; if that stands for unknown, give {flags}", name)


@np.errstate(over="ignore")
def _set_apart(values: Array, is_common: Array) -> list[float]:
    """The first few of a column's sorted values, if they are common and unlike the rest."""
    for count in range(1, min(_MOST_SENTINELS, len(values) - _FEWEST_ROWS) + 1):
        if not is_common[count - 1] or not values[count - 1]:  # 0 is a real amount far more often than a code
            break
        ends, rest = values[:count], values[count:]
        gap, span = abs(rest[0] - ends[-1]), abs(rest[-1] - rest[0])
        # What lies at the far end may be another code.
        inner_span = abs(rest[-min(_MOST_SENTINELS + 1, len(rest) // 2)] - rest[0])
        is_far = gap > _FAR * (span if len(rest) <= _FEW_VALUES else inner_span)
        is_nines = re.fullmatch(r"-?99+(\.9+)?", spell(float(ends[0]))) and gap > _WIDE * np.median(abs(np.diff(rest)))
        is_only_negative = count == 1 and ends[0] < 0 <= rest[0] and len(rest) > _FEW_VALUES
        if is_far or is_nines or is_only_negative:
            return sorted(ends.tolist())
    return []


def expiring(conditions: Iterable[Condition], table: Table, counters: Collection[str]) -> Iterator[Notice]:
    """A notice for each tested column whose future values will lie beyond all that were seen."""
    for name in dict.fromkeys(condition.column for condition in conditions if condition.constants):
        if table.columns[name].type is Type.DATE:
            why = f"the date `{name}` against fixed days, so they will expire as time passes"
        elif name in counters or _keeps_growing(table.columns[name]):
            why = f"`{name}`, which looks like a key; if new rows get new values, those rules will expire"
        else:
            continue
        yield Notice("expiring", f"the rules test {why}; --ignore leaves it out", name)


def _keeps_growing(column: Column) -> bool:
    """Whether it has many values, and is called an id or is whole numbers that rise from row to row."""
    sample = column.take(np.arange(0, len(column.values), len(column.values) // _SAMPLE_ROWS + 1))
    values = sample.values[~sample.missing]
    distinct = len(unique(values))
    if distinct <= _FEW_VALUES or is_called_id(column.name):
        return distinct > _FEW_VALUES
    rises, changes = np.sum(values[1:] > values[:-1]), np.sum(values[1:] != values[:-1])
    is_whole = isinstance(column, Ordered) and (values == np.floor(values)).all()
    return bool(is_whole and min(rises, distinct) >= _RISING * changes)
