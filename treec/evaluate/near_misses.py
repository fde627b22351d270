"""Text is compared exactly, so find the values and outcomes that were probably meant to be the same."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from difflib import get_close_matches
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from treec.evaluate.dataset import Dataset, TooManyGroups
from treec.notices import Notice
from treec.rules.ast import RuleSet
from treec.rules.conditions import Between, Compare, Condition, Pattern, Relation, columns_of
from treec.rules.pattern_index import PatternIndex
from treec.rules.spelling import fold
from treec.rules.statements import Input
from treec.rules.types import Type, Value
from treec.table.columns import Coded, Table

# Among more values than this, as in a column of names, some value is near any other by chance.
_MOST_VALUES_COMPARED = 10_000


class AbsentValue(NamedTuple):
    """A value that a rule tests and the data never holds, and the nearest that the data holds and no rule tests.

    Or a pattern that no value has, and a value that has it but for case or spacing.
    """

    condition: Condition
    value: str
    nearest: str


class UnlistedValues(NamedTuple):
    """Texts of the data that a column's order leaves out, and that so fail every comparison by it."""

    column: Input
    values: list[str]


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


def unlisted_values(rules: RuleSet, dataset: Dataset) -> list[UnlistedValues]:
    compared = {name for condition in rules.conditions if _is_by_order(condition) for name in columns_of(condition)}
    ordered = [column for name, column in rules.used_columns.items() if column.order and name in compared]
    found = ((column, _held(column, dataset, lambda _: False) or set()) for column in ordered)
    return [UnlistedValues(c, unlisted) for c, held in found if (unlisted := sorted(held.difference(c.order)))]


def _is_by_order(condition: Condition) -> bool:
    return isinstance(condition, Between) or (isinstance(condition, Compare | Relation) and condition.op.is_order)


def _held(column: Input, dataset: Dataset, is_enough: Callable[[set[str]], bool]) -> set[str] | None:
    """The column's texts, or None if an engine has too many. It is not scanned if its first rows hold enough."""
    at_hand = dataset.read([column]).columns[column.name]
    assert isinstance(at_hand, Coded)
    held = {*map(str, at_hand.levels)}
    if not dataset.is_local and not is_enough(held):
        try:
            held = {value for (value,) in dataset.aggregate([column]) if value is not None}
        except TooManyGroups:
            return None
    return held.difference(column.sentinels)


def _absent_from(column: Input, rules: RuleSet, dataset: Dataset) -> Iterator[AbsentValue]:
    conditions = [condition for condition in rules.conditions if condition.column == column.name]
    # A bound need not be in the data for its test to hold.
    tested = {str(value): c for c in reversed(conditions) if not _is_by_order(c) for value in c.constants}
    patterns = [condition for condition in dict.fromkeys(conditions) if isinstance(condition, Pattern)]

    def unmatched(held: set[str]) -> list[Pattern]:
        matched = _first_holders(patterns, held)
        return [pattern for pattern in patterns if pattern not in matched]

    held = _held(column, dataset, lambda first: tested.keys() <= first and not unmatched(first)) or set()
    if absent := unmatched(held):
        # Only case and the spaces around the text are let go: a space in a pattern may be all that it asks for.
        nearest = _first_holders(absent, sorted(held), nearly=True)
        yield from (AbsentValue(pattern, pattern.text, nearest[pattern]) for pattern in absent if pattern in nearest)
    others = sorted(held.difference(tested, column.order)) if len(held) <= _MOST_VALUES_COMPARED else []
    untested = {fold(value): value for value in others}
    for value in sorted(tested.keys() - held):
        for near in get_close_matches(fold(value), untested, n=1, cutoff=0.6 if held & tested.keys() else 0):
            yield AbsentValue(tested[value], value, untested[near])


def _first_holders(patterns: list[Pattern], texts: Iterable[str], nearly: bool = False) -> dict[Pattern, str]:
    """For each pattern that some text has, the first such text."""
    index, holders = PatternIndex(patterns, folds_case=nearly), dict[Pattern, str]()
    for text in takewhile(lambda _: len(holders) < len(patterns), texts):
        for pattern in index.found_in(text.strip() if nearly else text):
            holders.setdefault(pattern, text)
    return holders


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
    """Notices of cells that miss a rule's value or pattern only by case or spacing, one for each column."""

    def __init__(self, rules: RuleSet) -> None:
        self.notices: dict[str, Notice] = {}
        self._listed = {name: set(map(str, column.order)) for name, column in rules.used_columns.items()}
        patterns = defaultdict[str, list[Pattern]](list)
        for condition in (condition for condition in rules.conditions if condition.column in self._listed):
            self._listed[condition.column].update(c for c in condition.constants if isinstance(c, str))
            if isinstance(condition, Pattern):
                patterns[condition.column].append(condition)
        self._patterns = {
            name: (PatternIndex(own), PatternIndex(own, folds_case=True)) for name, own in patterns.items()
        }
        self._folded = {name: {fold(text): text for text in sorted(texts)} for name, texts in self._listed.items()}

    def look_in(self, table: Table, has_lines: bool = True) -> None:
        for name, column in table.columns.items():
            is_tested = self._listed.get(name) or self._patterns.get(name)
            if isinstance(column, Coded) and is_tested and name not in self.notices:
                for code, level in enumerate(map(str, column.levels[:1000]), 1):
                    if (missed := self._missed(name, level)) and (rows := np.flatnonzero(column.values == code)).size:
                        where = f"first on line {table.lines[rows[0]]}: " * has_lines + f"`{name}`"
                        message = f'{where} is "{level}", which {missed}: text is compared exactly'
                        self.notices[name] = Notice("near-miss", message, name)
                        break

    def _missed(self, name: str, text: str) -> str | None:
        if text not in self._listed[name] and (near := self._folded[name].get(fold(text))):
            return f'is not "{near}"'
        if name not in self._patterns:
            return None
        exact, folded = self._patterns[name]
        # Rules that ask for both spellings have missed neither.
        had = {(p.affix, p.text.casefold()) for p in exact.found_in(text)}
        for p in (p for p in folded.found_in(text.strip()) if (p.affix, p.text.casefold()) not in had):
            return f'does not {p.affix.infinitive} "{p.text}"'
        return None
