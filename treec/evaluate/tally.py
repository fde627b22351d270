"""Real rows, counted by the answer that they get and by how they turned out."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from treec.evaluate.dataset import Classes, Dataset, Group, Key, Sums, answer_key, answer_of
from treec.evaluate.target import TargetColumn
from treec.rules.ast import RuleSet
from treec.rules.spelling import spell
from treec.rules.statements import Input, Rule
from treec.rules.types import Outcome, Value

# The normal distribution's, for 95%.
_Z = 1.959964
_EVERY_ROW = RuleSet((Rule(None, None),))
_Part = TypeVar("_Part")


class Rate(NamedTuple):
    """So many rows out of so many."""

    part: int
    whole: int

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.whole else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, of 95%, which is sound for few rows and for a rate of 0 or 1."""
        part, whole = self
        if not whole:
            return None
        middle, reach = part + _Z**2 / 2, _Z * math.sqrt(part * (whole - part) / whole + _Z**2 / 4)
        low, high = (end / (whole + _Z**2) for end in (middle - reach, middle + reach))
        return low if part else 0.0, high if part < whole else 1.0


class AnswerRange(NamedTuple):
    """The values of a computed answer from `low` to `high`, both included."""

    low: Value
    high: Value

    def __str__(self) -> str:
        """A number that fills all of a double's digits, as a quotient does, is shown to six."""
        ends = (float(f"{end:.6g}") if isinstance(end, float) and float(f"{end:.14g}") != end else end for end in self)
        return " to ".join(dict.fromkeys(map(spell, ends)))


class Tally(NamedTuple):
    """Some rows, and how they turned out. A figure is None unless the target is of the kind that has it."""

    rows: int
    # The rows that have each class.
    classes: dict[Value, int]
    events: Rate | None
    right: Rate | None
    # Of an amount.
    mean: float | None


class Stratum(NamedTuple):
    """Rows that are alike in some keys and in their class. Where the rules are one of the keys, they are the first."""

    keys: Group
    actual: Outcome
    sums: Sums
    answer: Outcome = None


def strata_by_answer(rules: RuleSet, dataset: Dataset, target: TargetColumn | None, *others: Key) -> list[Stratum]:
    """In one scan."""
    (strata,) = strata_by_rule(_EVERY_ROW, dataset, target, answer_key(rules), *others)
    return [Stratum(keys, actual, sums, answer_of(rules, keys[0])) for keys, actual, sums, _ in strata]


def strata_by_rule(rules: RuleSet, dataset: Dataset, target: TargetColumn | None, *keys: Key) -> list[list[Stratum]]:
    """For each rule, the rows on which it holds, whether or not an earlier one does."""
    column = target.column if target else None
    classes = [column] if isinstance(column, Classes) else []
    found = dataset.sum_holding(rules, [*keys, *classes], column if isinstance(column, Input) else None)
    if column and not all(math.isfinite(sums.squares) for groups in found for sums in groups.values()):
        raise dataset.sheet.error(f"`{column.name}` holds an infinite number", None, "leave such rows out with --where")
    return [[Stratum(g[: len(keys)], g[-1] if classes else None, sums) for g, sums in each.items()] for each in found]


def tally(strata: Sequence[Stratum], target: TargetColumn | None) -> Tally:
    classes = Counter[Value]()
    for stratum in strata:
        if stratum.actual is not None:
            classes[stratum.actual] += stratum.sums.rows
    events = right = None
    if target and target.event:
        events = Rate(sum(classes[label] for label in target.event), classes.total())
    if target and target.is_answer:
        right = Rate(sum(s.sums.rows for s in strata if s.actual is not None and s.actual == s.answer), classes.total())
    known = sum(stratum.sums.known for stratum in strata)
    mean = math.fsum(stratum.sums.total for stratum in strata) / known if known else None
    return Tally(sum(stratum.sums.rows for stratum in strata), dict(sorted(classes.items())), events, right, mean)


def parted(strata: Iterable[Stratum], part_of: Callable[[Stratum], _Part]) -> defaultdict[_Part, list[Stratum]]:
    parts = defaultdict(list)
    for stratum in strata:
        parts[part_of(stratum)].append(stratum)
    return parts


def rows_by(strata: Iterable[Stratum], part_of: Callable[[Stratum], _Part]) -> Counter[_Part]:
    rows = Counter[_Part]()
    for stratum in strata:
        rows[part_of(stratum)] += stratum.sums.rows
    return rows


def shown_answers(rules: RuleSet, strata: Iterable[Stratum], most_bands: int) -> dict[Outcome, Outcome | AnswerRange]:
    """What each answer is shown as, from the lowest or the first up: itself, or its band if it is computed."""
    rows = rows_by(strata, lambda stratum: stratum.answer)
    missing: dict[Outcome, Outcome | AnswerRange] = {None: None} if None in rows else {}
    if rules.passed_on:
        return {**_bands(rows, most_bands), **missing}
    return {answer: answer for answer in order_of(rules) or rules.outcomes} | missing


def order_of(rules: RuleSet) -> Sequence[Value]:
    """The outcomes as `output` lists them, or else by size; or none, if they have no order."""
    if rules.output and rules.output.outcomes:
        return rules.output.outcomes
    return sorted(rules.outcomes) if rules.outcome_type.is_ordered else ()


def _bands(rows: Mapping[Any, int], most: int) -> dict[Outcome, AnswerRange]:
    """The band of each value. Bands are as equal in rows as ties allow."""
    values = sorted(value for value in rows if value is not None)
    total, below, members = sum(rows[value] for value in values), 0, defaultdict(list)
    for at, value in enumerate(values):
        members[at if len(values) <= most else (2 * below + rows[value]) * most // (2 * total)].append(value)
        below += rows[value]
    return {value: AnswerRange(band[0], band[-1]) for band in members.values() for value in band}
