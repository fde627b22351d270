"""Read a column of text as numbers, dates or booleans. The work is on its distinct cells, so length costs little."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl

from treec.io.sheet import Sheet
from treec.notices import Notice
from treec.rules.spelling import BOOLEANS, MISSING_MARKERS
from treec.rules.types import DateOrder, DecimalMark, Type
from treec.table.columns import Array, Coded, Column, Ordered
from treec.table.conversion import Conversion
from treec.table.dates import plain_dates, read_dates
from treec.table.numbers import Numbers, plain_numbers, read_numbers
from treec.table.request import Request
from treec.table.zones import UTC, days_in, moments_of, zone_of

_Way = TypeVar("_Way", DecimalMark, DateOrder)
_MARKERS = frozenset(MISSING_MARKERS)
_EXAMPLES = {Type.NUMBER: "a number", Type.DATE: "a date", Type.BOOLEAN: "true or false"}
_FLAGS = {DecimalMark.POINT: "--decimal point", DecimalMark.COMMA: "--decimal comma"} | {
    order: f"--dates {order}" for order in DateOrder
}


def is_marker(stripped: str) -> bool:
    return stripped.lower() in _MARKERS


def fitting(readings: Mapping[_Way, pl.Series]) -> Array:
    """Which cells can be read in one of the two ways."""
    first, second = readings.values()
    return (first.is_not_null() | second.is_not_null()).to_numpy()


@dataclass
class TextColumn:
    """A column as text, and what is needed to name the line of a cell that cannot be read."""

    column: Coded
    request: Request
    sheet: Sheet
    lines: Array

    def parsed(self, kind: Type) -> Column:
        match kind:
            case Type.TEXT:
                return self.column
            case Type.BOOLEAN:
                return self._booleans()
            case Type.DATE:
                return self._dates()
            case _:
                return self._numbers()

    @cached_property
    def stripped(self) -> list[str]:
        return [str(level).strip() for level in self.column.levels]

    @cached_property
    def markers(self) -> set[str]:
        return set(filter(is_marker, self.stripped)) - {""}

    @cached_property
    def word_codes(self) -> Array:
        """The codes of the distinct cells that are not markers of missing."""
        return np.flatnonzero([bool(cell) and cell not in self.markers for cell in self.stripped]) + 1

    @cached_property
    def word_list(self) -> list[str]:
        return [cell for cell in self.stripped if cell and cell not in self.markers]

    @cached_property
    def words(self) -> pl.Series:
        return pl.Series(self.word_list, dtype=pl.String)

    @cached_property
    def as_numbers(self) -> Numbers:
        return read_numbers(self.words)

    @cached_property
    def as_dates(self) -> dict[DateOrder, pl.Series]:
        return read_dates(self.words)

    @cached_property
    def real_numbers(self) -> set[str]:
        return set(self.sheet.real_numbers(self.sheet.names[self.request.position]))

    def first(self, words: Array) -> tuple[int, str]:
        """The line and the text of the first cell that is one of the masked words."""
        row = int(np.isin(self.column.values, self.word_codes[words]).argmax())
        return int(self.lines[row]), str(self.column.at(row)).strip()[:80]

    def _booleans(self) -> Coded:
        self._require(self.words.str.to_lowercase().is_in(list(BOOLEANS)).to_numpy(), Type.BOOLEAN)
        return self.column.relabelled([BOOLEANS.get(word.lower()) for word in self.stripped], Type.BOOLEAN)

    def _numbers(self) -> Ordered:
        readings, units = dict(self.as_numbers.readings), self.as_numbers.units
        is_plain = readings[DecimalMark.POINT].equals(plain_numbers(self.words))
        if is_plain and self.request.has_decimal_point and not readings[DecimalMark.POINT].has_nulls():
            return self._ordered(Type.NUMBER, readings[DecimalMark.POINT])
        is_real = self.words.is_in([str(cell) for cell in self.real_numbers] or [""])
        readings[DecimalMark.COMMA] = readings[DecimalMark.POINT].zip_with(is_real, readings[DecimalMark.COMMA])
        mark = self._choose(readings, Type.NUMBER, self.request.decimal_mark, self.request.likely_mark)
        signs = units.drop_nulls().unique(maintain_order=True)
        if len(signs) > 1:
            line, cell = self.first((units == signs[1]).fill_null(False).to_numpy())
            message = f"`{self.column.name}` mixes {signs[0]} with {signs[1]}, as in `{cell}`"
            raise self.sheet.error(message, line, "convert the column to one unit")
        texts, is_comma = self.words.filter(~is_real), mark is DecimalMark.COMMA
        conversion = Conversion(
            unit="".join(signs) or None,
            decimal_comma=is_comma and texts.str.contains(",").any(),
            thousands=texts.str.contains(rf"[0-9][^0-9eE{mark}][0-9]").any(),
        )
        column = self._ordered(Type.NUMBER, readings[mark])
        if readings[mark].equals(plain_numbers(self.words)):
            return column
        matters = texts.str.contains("[.,][0-9]" if is_comma else ",").any()
        return replace(column, conversion=conversion, decimal_mark=mark if matters else None)

    def _dates(self) -> Ordered:
        readings, zone = self.as_dates, self.request.zone
        order = self._choose(readings, Type.DATE, self.request.date_order, self.request.likely_order)
        days = readings[order]
        matters = not readings[DateOrder.DAY_FIRST].equals(readings[DateOrder.MONTH_FIRST])
        conversion = Conversion(is_date=True, date_order=order if matters else None)
        is_plain = days.equals(plain_dates(self.words))
        if (zone or self.request.finds_zone) and (moments := moments_of(self.words, days)) is not None:
            zone = zone or zone_of(moments) or self._utc_for_want_of_a_zone()
            days = days_in(zone, moments, days)
        column = replace(self._ordered(Type.DATE, days), zone=zone)
        return column if is_plain else replace(column, conversion=conversion, date_order=conversion.date_order)

    def _utc_for_want_of_a_zone(self) -> str:
        message = f"the offsets in `{self.column.name}` fit no one time zone, so its days are those of UTC"
        self.sheet.notices.append(Notice("zone", message, self.column.name))
        return UTC

    def _choose(self, readings: dict[_Way, pl.Series], kind: Type, only: _Way | None, likely: _Way | None) -> _Way:
        """The one reading that fits all cells. Between two that differ, only `likely` may decide."""
        self._require(fitting(readings), kind)
        name, (first, second) = self.column.name, readings.values()
        fits = [way for way, reading in readings.items() if not reading.has_nulls()]
        if only in fits:
            return only
        if only:
            line, cell = self.first(readings[only].is_null().to_numpy())
            hint = f"if this file is written so, give {next(_FLAGS[way] for way in readings if way is not only)}"
            raise self.sheet.error(f"`{cell}` in `{name}` is not written as the column is declared", line, hint)
        if not fits:
            (line, cell), (other_line, other) = sorted(self.first(r.is_null().to_numpy()) for r in (first, second))
            both = f"`{other}` here, and `{cell}` on line {line}" if self.sheet.has_lines else f"`{other}` and `{cell}`"
            message = f"`{name}` writes {kind}s in two ways: {both}"
            raise self.sheet.error(message, other_line, "write them all in one way")
        if len(fits) == 1 or first.equals(second):
            return fits[0]
        if likely is None:
            line, cell = self.first((first != second).to_numpy())
            message = f"`{cell}` in `{name}` can be read in two ways, and no other cell tells which"
            raise self.sheet.error(message, line, f"give {' or '.join(_FLAGS[way] for way in readings)}")
        return likely

    def _require(self, fits: Array, kind: Type) -> None:
        if not fits.all():
            line, cell = self.first(~fits)
            message = f"`{cell}` in `{self.column.name}` is not {_EXAMPLES[kind]}"
            raise self.sheet.error(message, line, "mend the cell, or empty it if the value is missing")

    def _ordered(self, kind: Type, values: pl.Series) -> Ordered:
        by_code = np.full(len(self.column.levels) + 1, np.nan)
        by_code[self.word_codes] = values.to_numpy()
        return Ordered(self.column.name, kind, by_code[self.column.values])
