"""Rows that can be counted and sampled by group, whether they are in memory or stay in an engine."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from treec.errors import TreecError
from treec.rules.ast import RuleSet
from treec.rules.definitions import answering
from treec.rules.expressions import Column
from treec.rules.statements import Definition, Input, Rule
from treec.rules.types import Outcome, Type, Value

if TYPE_CHECKING:
    from treec.io.sheet import Sheet
    from treec.table.columns import Table

# A table of up to this many cells is fetched whole.
FETCH_CELLS = 4_000_000


@dataclass(frozen=True)
class Classes:
    """A column read as a target. Text that differs from a `known` class only in case or spacing is that class."""

    name: str
    # None is inferred.
    type: Type | None = None
    known: tuple[Value, ...] = ()
    # Cells that stand for an outcome that is not known.
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fractional:
    """Whether a column's number is there and is not whole, which no test can say."""

    column: Input


@dataclass(frozen=True)
class Computed:
    """The value of a score or a `let`."""

    rules: RuleSet
    name: str
    # A date is then text, such as 2024-01.
    by_month: bool = False

    @classmethod
    def of(cls, rules: RuleSet, name: str) -> Computed:
        """A definition; or an input that is a number or a date, as its rules read it."""
        column = rules.columns[name]
        if isinstance(column, Definition):
            return cls(answering(rules, name), name)
        let = Definition(f"{name} as read", column.type.compared_as, expression=Column(name))
        return cls(RuleSet((), (column,), definitions=(let,)), let.name)


# What rows are grouped by. Rules give the index of the deciding rule, or `len(rules.rules)` in a gap.
# An input gives its value. Missing is None.
Key: TypeAlias = RuleSet | Input | Classes | Fractional | Computed
# One value for each key.
Group: TypeAlias = tuple[Any, ...]


class Total(NamedTuple):
    rows: int
    # What the rows stand for: their summed weights, or else their number.
    weight: float


class Sums(NamedTuple):
    """Some rows; and of a column of numbers, the rows that have one, their sum, and the sum of their squares."""

    rows: int
    known: int = 0
    total: float = 0
    squares: float = 0


class Quantile(NamedTuple):
    value: float
    # The rows that have this value, and those that have it or a lower one.
    rows: int
    up_to: int


class Sample(NamedTuple):
    rows: Dataset
    # The group of each row, in order.
    groups: list[Group]


class TooManyGroups(TreecError):
    """An engine has more groups than it is sensible to fetch."""


class Dataset(Protocol):
    # Whether all rows are in memory. If not, `sheet` and `read` give only the first.
    is_local: bool
    sheet: Sheet
    # How often an engine has gone through the rows.
    scans: int
    # The engine that holds the rows, or that they were fetched from.
    dialect: str | None

    def read_as_text(self, names: Collection[str]) -> None:
        """Say that these columns will be read as text, so that an engine spells their values as its SQL does."""

    def read(self, inputs: Iterable[Input | Classes]) -> Table:
        """The rows of `sheet`, typed."""

    def infer(self, name: str) -> Input:
        """The declaration that the cells of `sheet` suggest for a column."""

    def where(self, test: RuleSet, holds: bool = True) -> Dataset:
        """The rows on which the one rule of `test` holds, or else all the others. A file's rows keep their lines."""

    def aggregate(self, keys: Sequence[Key], weight: str | None = None) -> dict[Group, Total]:
        """The total of each group that has rows, in one scan."""

    def sum_holding(
        self, rules: RuleSet, keys: Sequence[Key] = (), amount: Input | None = None
    ) -> list[dict[Group, Sums]]:
        """For each rule, the rows of each group on which it holds, whether or not an earlier rule does."""

    def quantiles(self, key: Computed, parts: int) -> list[Quantile]:
        """In order, the least number, and each that ends one of so many equal parts of the rows that have one."""

    def sample(
        self, keys: Sequence[Key], rates: Mapping[Group, float], names: Sequence[str], *, default: float = 0, limit: int
    ) -> Sample:
        """Draw each row at its group's rate, or else at `default`, in one scan; but none that lacks a class.

        The groups are those that `aggregate` gave. `names` are the columns that will be read from the sample.
        """


def count_holding(dataset: Dataset, rules: RuleSet) -> list[int]:
    """For each rule, the rows on which it holds, whether or not an earlier one does."""
    return [sum(sums.rows for sums in groups.values()) for groups in dataset.sum_holding(rules)]


def answer_key(rules: RuleSet) -> Key:
    """The value of an answer that is computed, and else the deciding rule."""
    return Computed(rules, rules.passed_on.name) if rules.passed_on else rules


def answer_of(rules: RuleSet, found: Any) -> Outcome:
    """The answer that a value of their `answer_key` stands for."""
    answer: Outcome = found if rules.passed_on else rules.answers[found]
    return answer


def each_rule_of(score: RuleSet) -> RuleSet:
    """The tests of the score that is the answer, for `sum_holding`."""
    *earlier, last = score.definitions
    return replace(score, rules=tuple(Rule(rule.test, None) for rule in last.rules), definitions=tuple(earlier))


def columns_of(key: Key) -> Iterable[Input | Classes]:
    if isinstance(key, RuleSet | Computed):
        return inputs_of(key)
    return [key.column if isinstance(key, Fractional) else key]


def inputs_of(key: RuleSet | Computed) -> Iterable[Input]:
    return (key.rules if isinstance(key, Computed) else key).used_columns.values()


def most_rows(sheet: Sheet) -> int:
    """How many rows as wide as these are fetched from an engine. Samples are half as large."""
    return FETCH_CELLS // max(len(sheet.names), 8)
