"""Text is compared exactly, so find the values and outcomes that were probably meant to be the same."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from treec.evaluate.dataset import Dataset, TooManyGroups
from treec.notices import Notice
from treec.rules.ast import Condition, Input, RuleSet, Type, Value
from treec.rules.spelling import fold
from treec.table.columns import Coded, Table

# Among more values than this, as in a column of names, some value is near any other by chance.
_MOST_VALUES_COMPARED = 10_000


class AbsentValue(NamedTuple):
    """A value that a rule tests and the data never holds, and the nearest that the data holds and no rule tests."""

    condition: Condition
    value: str
    nearest: str


class OutcomeVariant(NamedTuple):
    """A rule's outcome that differs only in case or spacing from a class of the data, or from an earlier outcome."""

    rule: int
    outcome: str
    other: str
    in_data: bool


def absent_values(rules: RuleSet, dataset: Dataset) -> list[AbsentValue]:
    """A value with nothing near it may just be rare, and is listed only if no tested value of its column is there."""
    texts = [column for column in rules.used_columns.values() if column.type is Type.TEXT]
    return [absent for column in texts for absent in _absent_from(column, rules, dataset)]


def _absent_from(column: Input, rules: RuleSet, dataset: Dataset) -> Iterator[AbsentValue]:
    conditions = [condition for condition in rules.conditions if condition.column == column.name]
    tested = {str(value): condition for condition in reversed(conditions) for value in condition.constants}
    at_hand = dataset.read([column]).columns[column.name]
    assert isinstance(at_hand, Coded)
    held = {*map(str, at_hand.levels)}
    if tested.keys() - held and not dataset.is_local:
        try:
            held = {value for (value,) in dataset.aggregate([column]) if value is not None}
        except TooManyGroups:
            return
    untested = (
        {fold(value): value for value in sorted(held - tested.keys())} if len(held) <= _MOST_VALUES_COMPARED else {}
    )
    for value in sorted(tested.keys() - held):
        for nearest in get_close_matches(fold(value), untested, n=1, cutoff=0.6 if held & tested.keys() else 0):
            yield AbsentValue(tested[value], value, untested[nearest])


def outcome_variants(rules: RuleSet, classes: Iterable[Value] = ()) -> list[OutcomeVariant]:
    """One for each outcome, at the first rule that gives it."""
    in_data: Collection[str] = [label for label in classes if isinstance(label, str)]
    usual = {fold(label): label for label in in_data}
    variants = []
    for outcome in (outcome for outcome in rules.outcomes if isinstance(outcome, str)):
        other = usual.setdefault(fold(outcome), outcome)
        if other != outcome:
            variants.append(OutcomeVariant(rules.answers.index(outcome), outcome, other, other in in_data))
    return variants


class NearMisses:
    """Notices of cells that differ from a rule's value only in case or spacing, one for each column."""

    def __init__(self, rules: RuleSet) -> None:
        self.notices: dict[str, Notice] = {}
        self._listed: dict[str, set[str]] = {}
        for condition in rules.conditions:
            self._listed.setdefault(condition.column, set()).update(
                c for c in condition.constants if isinstance(c, str)
            )
        self._folded = {name: {fold(text): text for text in sorted(texts)} for name, texts in self._listed.items()}

    def look_in(self, table: Table) -> None:
        for name, column in table.columns.items():
            if isinstance(column, Coded) and self._listed.get(name) and name not in self.notices:
                for code, level in enumerate(map(str, column.levels[:1000]), 1):
                    near = None if level in self._listed[name] else self._folded[name].get(fold(level))
                    if near and (rows := np.flatnonzero(column.values == code)).size:
                        where = f"first on line {table.lines[rows[0]]}: `{name}`"
                        message = f'{where} is "{level}", which is not "{near}": text is compared exactly'
                        self.notices[name] = Notice("near-miss", message, name)
                        break
