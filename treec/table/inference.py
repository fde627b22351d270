"""Give a column of text its type. All the work is on its distinct spellings, so it costs little on a long table."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from treec.errors import counted
from treec.io.sheet import Sheet
from treec.rules.ast import DateOrder, Type
from treec.rules.spelling import BOOLEANS, LARGEST_EXACT_INTEGER, MISSING_MARKERS
from treec.table.columns import Array, Coded, Column, Ordered
from treec.table.conversion import Conversion
from treec.table.dates import DAY_FIRST, MONTH_FIRST, plain_dates, read_dates
from treec.table.numbers import has_leading_zero, plain_numbers, read_numbers

_LOOKS = {
    Type.NUMBER: re.compile(r"(?:[^a-z_]{0,4}|kr\.?\s?)[0-9][0-9.,'’\seE+-]*[^0-9]{0,4}|[+-]?inf\w*"),
    Type.DATE: re.compile(r".*[0-9].*[-/. ].*[0-9]{2}.*|[0-9]+[A-Za-z]{3}[0-9]+", re.DOTALL),
}
_EXAMPLES = {Type.NUMBER: "a number", Type.DATE: "a date", Type.BOOLEAN: "true or false"}


@dataclass(frozen=True)
class Style:
    """How to read what could be read in two ways: 1.234 and 01/02/2024."""

    decimal: str | None = None
    dates: str | None = None


def is_marker(stripped: pl.Series) -> pl.Series:
    return stripped.str.to_lowercase().is_in(MISSING_MARKERS)


@dataclass
class Spellings:
    """A column as text, and what is needed to name the line of a cell that cannot be read."""

    column: Coded
    sheet: Sheet
    lines: Array
    style: Style

    def typed(self, kind: Type | None) -> Column:
        """As the given type, or else as the type that all cells fit."""
        match kind or self._infer():
            case Type.TEXT:
                return self.column
            case Type.BOOLEAN:
                return self._booleans()
            case Type.DATE:
                return self._dates()
            case _:
                return self._numbers()

    def classes(self, kind: Type | None) -> Coded:
        """As a target, whose classes stay as they were written: 0 and 1 are integers, and `$5` is text."""
        words = self._words
        if kind is None and len(words) and not self._are_codes():
            fits = {
                Type.BOOLEAN: self._are_true_or_false(),
                Type.NUMBER: plain_numbers(words).is_finite().all(ignore_nulls=False),
                Type.DATE: not plain_dates(words).has_nulls(),
            }
            kind = next((kind for kind, all_fit in fits.items() if all_fit), None)
        typed = self.typed(kind or Type.TEXT)
        if isinstance(typed, Coded):
            return typed
        by_code = np.full(len(self.column.levels) + 1, np.nan)
        by_code[self.column.values] = typed.values
        labels = [typed.constant(number) if np.isfinite(number) else None for number in by_code[1:]]
        numbers = [label for label in labels if isinstance(label, float)]
        is_whole = kind is Type.INTEGER or not words.str.contains("[.eE]").any()
        if numbers and is_whole and all(n.is_integer() and abs(n) <= LARGEST_EXACT_INTEGER for n in numbers):
            return self.column.relabelled([int(n) if isinstance(n, float) else None for n in labels], Type.INTEGER)
        return self.column.relabelled(labels, typed.type)

    @cached_property
    def _stripped(self) -> pl.Series:
        return pl.Series(self.column.levels, dtype=pl.String).str.strip_chars()

    @cached_property
    def _word_codes(self) -> Array:
        """The codes of the spellings that are not markers for missing."""
        return np.flatnonzero(~is_marker(self._stripped).to_numpy()) + 1

    @cached_property
    def _words(self) -> pl.Series:
        return self._stripped.gather(self._word_codes - 1)

    def _infer(self) -> Type:
        words = self._words
        if len(words) and self._are_true_or_false():
            return Type.BOOLEAN
        # A sample rules out the costly readings of a column of names or identifiers.
        sample = words.gather_every(len(words) // 1000 + 1).to_list()
        kinds = [kind for kind, look in _LOOKS.items() if 5 * sum(map(bool, map(look.fullmatch, sample))) > len(sample)]
        for kind in kinds if kinds and not self._are_codes() else ():
            fits = _fitting(read_dates(words) if kind is Type.DATE else read_numbers(words).readings)
            if fits.all():
                return kind
            if self._is_mostly(kind, fits):
                return Type.TEXT
        return Type.TEXT

    def _are_true_or_false(self) -> bool:
        return bool(self._words.str.to_lowercase().is_in(["true", "false"]).all())

    def _are_codes(self) -> bool:
        """Digits that would not survive as a number: 00501, or an account number of 19 digits."""
        too_long = self._words.str.contains("^-?[0-9]+$") & (plain_numbers(self._words).abs() >= LARGEST_EXACT_INTEGER)
        return bool(too_long.any()) or has_leading_zero(self._words)

    def _is_mostly(self, kind: Type, fits: Array) -> bool:
        """Whether most cells fit, which is then reported: as an error if the rest look like slips, else as a notice."""
        rows = self.column.counts[self._word_codes]
        good, stray = int(rows[fits].sum()), int(rows[~fits].sum())
        if good <= stray:
            return False
        line, cell = self._first(~fits)
        name = self.column.name
        problem = f"`{name}` is mostly {kind}s, but {counted(stray, 'cell')} such as `{cell}` cannot be read as one"
        has_many_values = fits.sum() >= min(10, (good + 1) // 2 + 1)
        if stray == 1 or (has_many_values and (10 * stray <= good or (~fits).sum() <= 3)):
            as_text = shlex.quote(f"{name}=text")
            hint = f"mend such cells, or delete a row of totals or units; or give --type {as_text} to read it as text"
            raise self.sheet.error(problem, line, hint)
        self.sheet.notices.append(f"{problem} (line {line}), so it was read as text")
        return True

    def _booleans(self) -> Coded:
        self._require(self._words.str.to_lowercase().is_in(list(BOOLEANS)).to_numpy(), Type.BOOLEAN)
        return self.column.relabelled([BOOLEANS.get(word.lower()) for word in self._stripped], Type.BOOLEAN)

    def _numbers(self) -> Ordered:
        readings, units = read_numbers(self._words)
        ways = {".": "--decimal point", ",": "--decimal comma"}
        mark = self._choose(readings, Type.NUMBER, self.style.decimal, ways)
        signs = units.drop_nulls().unique(maintain_order=True)
        if len(signs) > 1:
            line, cell = self._first((units == signs[1]).fill_null(False).to_numpy())
            message = f"`{self.column.name}` mixes {signs[0]} with {signs[1]}, as in `{cell}`"
            raise self.sheet.error(message, line, "convert the column to one unit")
        conversion = Conversion(
            unit="".join(signs) or None,
            decimal_comma=mark == "," and self._words.str.contains("[.,]").any(),
            thousands=self._words.str.contains(rf"[0-9][^0-9eE{mark}][0-9]").any(),
        )
        return self._ordered(Type.NUMBER, readings[mark], plain_numbers(self._words), conversion)

    def _dates(self) -> Ordered:
        readings = read_dates(self._words)
        ways = {order: f"--dates {order}" for order in (DAY_FIRST, MONTH_FIRST)}
        order = self._choose(readings, Type.DATE, self.style.dates, ways)
        matters = not readings[DAY_FIRST].equals(readings[MONTH_FIRST])
        conversion = Conversion(is_date=True, date_order=DateOrder(order) if matters else None)
        return self._ordered(Type.DATE, readings[order], plain_dates(self._words), conversion)

    def _choose(self, readings: dict[str, pl.Series], kind: Type, preferred: str | None, ways: dict[str, str]) -> str:
        """The one reading that fits all cells. Between two that differ, only `preferred` may decide."""
        self._require(_fitting(readings), kind)
        first, second = readings.values()
        fitting = [way for way, reading in readings.items() if not reading.has_nulls()]
        if not fitting:
            (line, cell), (other_line, other) = sorted(self._first(r.is_null().to_numpy()) for r in (first, second))
            message = f"`{self.column.name}` writes {kind}s in two ways: `{other}` here, and `{cell}` on line {line}"
            raise self.sheet.error(message, other_line, "write them all in one way")
        if len(fitting) == 1 or first.equals(second):
            return fitting[0]
        if preferred is None:
            line, cell = self._first((first != second).to_numpy())
            message = f"`{cell}` in `{self.column.name}` can be read in two ways, and no other cell tells which"
            raise self.sheet.error(message, line, f"give {' or '.join(ways.values())}")
        return preferred

    def _require(self, fits: Array, kind: Type) -> None:
        if not fits.all():
            line, cell = self._first(~fits)
            message = f"`{cell}` in `{self.column.name}` is not {_EXAMPLES[kind]}"
            raise self.sheet.error(message, line, "mend the cell, or empty it if the value is missing")

    def _ordered(self, kind: Type, values: pl.Series, plain: pl.Series, conversion: Conversion) -> Ordered:
        by_code = np.full(len(self.column.levels) + 1, np.nan)
        by_code[self._word_codes] = values.to_numpy()
        needed = None if values.equals(plain) else conversion
        return Ordered(self.column.name, kind, by_code[self.column.values], conversion=needed)

    def _first(self, words: Array) -> tuple[int, str]:
        """The line and the text of the first cell that is one of the masked words."""
        row = int(np.isin(self.column.values, self._word_codes[words]).argmax())
        return int(self.lines[row]), str(self.column.at(row)).strip()[:80]


def _fitting(readings: dict[str, pl.Series]) -> Array:
    first, second = readings.values()
    return (first.is_not_null() | second.is_not_null()).to_numpy()
