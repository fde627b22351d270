"""A typed table, as NumPy arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treec.rules.spelling import fold
from treec.rules.statements import Input
from treec.rules.types import DateOrder, DecimalMark, Outcome, Type, Value
from treec.table.conversion import Conversion

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True, eq=False)
class _Column:
    """One value for each row."""

    name: str
    type: Type
    values: Array
    _: KW_ONLY
    # How the cells were read; see `Input`.
    trimmed: bool = False
    sentinels: tuple[Value, ...] = ()
    markers: tuple[str, ...] = ()
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    zone: str | None = None
    conversion: Conversion | None = None

    @property
    def declaration(self) -> Input:
        return Input(
            self.name,
            self.type,
            trimmed=self.trimmed,
            sentinels=self.sentinels,
            markers=self.markers,
            decimal_mark=self.decimal_mark,
            date_order=self.date_order,
            zone=self.zone,
        )

    def take(self, rows: Array) -> Self:
        return replace(self, values=self.values[rows])


class Ordered(_Column):
    """Numbers, or dates as their ordinals. Missing is NaN."""

    @property
    def missing(self) -> Array:
        return np.isnan(self.values)

    def sorted_rows(self) -> Array:
        """The rows that have a value, from the least. One NaN would make NumPy sort ten times slower."""
        if not (missing := self.missing).any():
            return np.argsort(self.values)
        present = np.flatnonzero(~missing)
        return present[np.argsort(self.values[present])]

    def at(self, row: int) -> Outcome:
        return None if np.isnan(self.values[row]) else self.constant(self.values[row])

    def constant(self, number: float) -> float | date:
        return date.fromordinal(int(number)) if self.type is Type.DATE else float(number) + 0.0


@dataclass(frozen=True, eq=False)
class Coded(_Column):
    """Texts, booleans or classes. Code 0 is missing, and code n is `levels[n - 1]`; the levels are sorted."""

    levels: tuple[Value, ...]

    @property
    def missing(self) -> Array:
        return np.equal(self.values, 0)

    @cached_property
    def counts(self) -> Array:
        """Rows for each code."""
        return np.bincount(self.values, minlength=len(self.levels) + 1)

    @cached_property
    def code_of(self) -> dict[Value, int]:
        return {level: code for code, level in enumerate(self.levels, 1)}

    def at(self, row: int) -> Outcome:
        return self.levels[self.values[row] - 1] if self.values[row] else None

    def relabelled(self, labels: Sequence[Any], kind: Type | None = None) -> Coded:
        """With `labels[i]` in place of `levels[i]`. Equal labels merge, and None is missing."""
        levels = sorted({label for label in labels if label is not None})
        code_of = {None: 0} | {level: code for code, level in enumerate(levels, 1)}
        recode = np.array([0, *map(code_of.__getitem__, labels)], np.min_scalar_type(len(levels)))
        return replace(self, type=kind or self.type, values=recode[self.values], levels=tuple(levels))

    def spelled_as(self, known: Sequence[Value]) -> Coded:
        """With each text that differs from a known one only in case or spacing replaced by it."""
        exact = set(known)
        by_folded = {fold(str(text)): text for text in known}
        texts = map(str, self.levels)
        return self.relabelled([t if t in exact else by_folded.get(fold(t), t.strip(" ") or None) for t in texts])

    def trim(self) -> Coded:
        return replace(self.relabelled([str(level).strip(" ") or None for level in self.levels]), trimmed=True)


Column: TypeAlias = Ordered | Coded


def unique(values: Array) -> Array:
    """The distinct values, sorted. Unless it is asked for counts, NumPy hashes integers, which is far slower."""
    return np.unique(values, return_counts=True)[0]


def as_number(constant: Value) -> float:
    """A constant as an `Ordered` column holds it."""
    return constant.toordinal() if isinstance(constant, date) else float(constant)


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns of one length."""

    columns: dict[str, Column]
    # Where each row stands in its source.
    lines: Array
    # A database's rows have no order, so their numbers would lead a reader nowhere.
    has_lines: bool = True

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int | np.integer) -> str:
        """A row, as a message names it."""
        return f"line {self.lines[row]}" if self.has_lines else "one row"

    def take(self, rows: Array) -> Table:
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])

    def row(self, index: int) -> dict[str, Outcome]:
        return {name: column.at(index) for name, column in self.columns.items()}


def table_of(rows: Sequence[Mapping[str, Outcome]], inputs: Mapping[str, Input]) -> Table:
    """From values that already have the right types."""
    columns: dict[str, Column] = {}
    for name, declared in inputs.items():
        values = [row[name] for row in rows]
        if declared.type.is_ordered:
            numbers = np.array([np.nan if value is None else as_number(value) for value in values])
            columns[name] = Ordered(name, declared.type.compared_as, numbers)
        else:
            column = Coded(name, declared.type, np.arange(1, len(rows) + 1), ()).relabelled(values)
            columns[name] = column.trim() if declared.trimmed else column
    return Table(columns, np.arange(1, len(rows) + 1))
