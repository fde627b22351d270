"""Gather a column's cells a batch at a time, so that the text of a large file is never held whole.

A column whose cells are all plain numbers or ISO dates is converted as it streams by. Any other is kept as codes for
its distinct cells, to be typed at the end. If a later batch proves the first impression wrong, the column must be
gathered again.
"""

import re
from typing import cast

import numpy as np
import polars as pl

from treec.rules.spelling import ISO_DATE, LARGEST_EXACT_INTEGER, PLAIN_NUMBER
from treec.rules.types import DecimalMark, Type
from treec.table.columns import Array, Coded, Column, Ordered
from treec.table.conversion import Conversion
from treec.table.dates import plain_dates
from treec.table.numbers import COMMA_NUMBER, comma_numbers, has_leading_zero, plain_numbers
from treec.table.parsing import is_marker
from treec.table.request import Request
from treec.table.zones import days_in, moments_of, zone_of


class Collector:
    def __init__(self, request: Request, as_text: bool = False, likely_rows: int = 0) -> None:
        """`likely_rows` is given for a sheet of text, whose parser may have made floats of some batches."""
        self.request = request
        # The markers of missing that stand among plain cells.
        self.markers: set[str] = set()
        is_text = as_text or request.is_target or (request.type and not request.type.is_ordered)
        # None until the first batch is seen.
        self._kind = Type.TEXT if is_text else request.type and request.type.compared_as
        # Set once a plain column has met a cell that is not.
        self._is_misjudged = False
        self._likely_rows = likely_rows
        # Whether some number had padding or a marker beside it, and whether one had a decimal comma.
        self._has_extras = self._has_comma = False
        self._texts = _Texts()
        # The first `_count` are in use. Memory that is never touched costs nothing, and each batch's own is used again.
        self._numbers, self._count = np.empty(0), 0
        self._moments: list[pl.DataFrame] = []

    @property
    def has_bare_numbers(self) -> bool:
        """Whether all cells so far are numbers, with no padding and no marker among them."""
        return self._kind is Type.NUMBER and not (self._has_extras or self._is_misjudged)

    def add(self, cells: pl.Series) -> None:
        if self._is_misjudged:
            return
        cells = cells.cast(pl.String) if cells.dtype == pl.Enum else cells
        self._kind = self._kind or _first_impression(cells, self.request.has_decimal_point)
        values = None if self._kind is Type.TEXT else self._plain(cells)
        if values is not None:
            self._append(values.to_numpy())
        elif self._count or (self._likely_rows and cells.dtype.is_float()):
            self._is_misjudged = True
        else:
            self._kind = Type.TEXT
            self._texts.add(_categorical(cells, self.request.is_target))

    def finish(self) -> Column | None:
        """Numbers or dates if they were plain, or else text; None if it must be gathered again, as text."""
        texts, self._texts, name = self._texts, _Texts(), self.request.name
        if self._is_misjudged:
            return None
        if not (self._kind and self._kind.is_ordered):
            return texts.coded(name)
        numbers = self._numbers[: self._count]
        if self.request.type is None and np.isnan(numbers).all():
            return None  # markers alone may be text
        zone = self.request.zone if self._kind is Type.DATE else None
        if self._moments and not (zone := zone_of(pl.concat(self._moments))):
            return None
        if self._has_comma:
            conversion = Conversion(decimal_comma=True)
            return Ordered(name, self._kind, numbers, decimal_mark=DecimalMark.COMMA, conversion=conversion)
        return Ordered(name, self._kind, numbers, zone=zone)

    def _append(self, values: Array) -> None:
        start, self._count = self._count, self._count + len(values)
        if self._count > len(self._numbers):
            room = 4 * self._count if start else max(self._count, self._likely_rows * 5 // 4)
            held, self._numbers = self._numbers, np.empty(room)
            self._numbers[:start] = held[:start]
        self._numbers[start : self._count] = values

    def _plain(self, cells: pl.Series) -> pl.Series | None:
        """Numbers, or the ordinals of dates; None unless every cell is plain or missing."""
        is_date, is_text = self._kind is Type.DATE, cells.dtype == pl.String
        if is_date and not is_text:
            return None
        has_point = self.request.has_decimal_point or not is_text
        read = plain_dates if is_date else plain_numbers if has_point else self._without_points
        values = read(cells)
        has_extras = is_text and values.null_count() > cells.null_count()
        self._has_extras |= has_extras
        if has_extras and not self._note_markers(cells, values):
            cells = cells.str.strip_chars()
            values = read(cells)
            if not self._note_markers(cells, values):
                return None
        if is_date:
            return self._in_zone(cells, values)
        if self.request.type is None and not cells.dtype.is_float():  # codes are text
            is_too_long = max(cast(float, values.max() or 0), -cast(float, values.min() or 0)) >= LARGEST_EXACT_INTEGER
            return None if is_too_long or (is_text and has_leading_zero(cells)) else values
        return values

    def _without_points(self, cells: pl.Series) -> pl.Series:
        """Numbers with a decimal comma; or only whole ones, while the mark is in doubt."""
        self._has_comma = self._has_comma or cells.str.contains(",", literal=True).any()
        is_in_doubt = self._has_comma and not (self.request.decimal_mark or self.request.likely_mark)
        return pl.Series([], dtype=pl.Float64).clear(len(cells)) if is_in_doubt else comma_numbers(cells)

    def _note_markers(self, cells: pl.Series, values: pl.Series) -> bool:
        """Whether the cells that gave no value are all markers of missing."""
        unread = [cell for cell in cells.filter(values.is_null()).unique().to_list() if cell]
        if are_markers := all(map(is_marker, unread)):
            self.markers.update(unread)
        return are_markers

    def _in_zone(self, cells: pl.Series, days: pl.Series) -> pl.Series:
        zone = self.request.zone
        if not (zone or self.request.finds_zone) or (moments := moments_of(cells, days)) is None:
            return days
        if zone:
            return days_in(zone, moments, days)
        self._moments.append(moments)
        return days


class _Texts:
    """Each cell is held as one more than the code that polars gave it, or 0 if it is missing."""

    def __init__(self) -> None:
        self._codes = [np.empty(0, np.uint8)]
        self._is_seen = np.ones(1, bool)
        self._distinct: list[pl.Series] = []

    def add(self, cells: pl.Series) -> None:
        physical = cells.to_physical() + 1
        codes = (physical.fill_null(0) if cells.has_nulls() else physical).to_numpy()
        greatest = int(codes.max(initial=0))
        if greatest >= len(self._is_seen):
            self._is_seen = np.concatenate([self._is_seen, np.zeros(greatest, bool)])
        if not self._is_seen.take(codes).all():
            self._is_seen[codes] = True
            self._distinct.append(cells.unique())
        self._codes.append(codes.astype(np.min_scalar_type(greatest)))

    def coded(self, name: str) -> Coded:
        distinct = pl.concat(self._distinct or [pl.Series(dtype=pl.Categorical)]).unique().sort()
        distinct = distinct.slice(distinct.null_count())
        recode = np.zeros(len(self._is_seen), np.min_scalar_type(len(distinct)))
        recode[distinct.to_physical().to_numpy() + 1] = np.arange(1, len(distinct) + 1)
        return Coded(name, Type.TEXT, np.concatenate(list(map(recode.take, self._codes))), tuple(distinct.to_list()))


def _first_impression(cells: pl.Series, has_point: bool) -> Type:
    first = (cells.drop_nulls() if cells.has_nulls() else cells).slice(0, 20).to_list()
    words = [cell.strip() for cell in first if isinstance(cell, str) and not is_marker(cell.strip())]
    if all(re.fullmatch(PLAIN_NUMBER if has_point else COMMA_NUMBER, word) for word in words):
        return Type.NUMBER
    return Type.DATE if all(re.fullmatch(ISO_DATE, word) for word in words) else Type.TEXT


def _categorical(cells: pl.Series, is_target: bool = False) -> pl.Series:
    if cells.dtype.is_float() and not is_target:  # pandas makes floats of whole numbers when one is missing
        cells = cells.cast(pl.String).str.strip_suffix(".0")
    return cells if cells.dtype == pl.Categorical else cells.cast(pl.String).cast(pl.Categorical)
