"""Values that count as missing: those declared, those that `--missing` names, and a file's own markers."""

import math
import shlex
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date
from typing import TypeVar

import numpy as np
import polars as pl

from treec.io.sheet import Sheet
from treec.rules.spelling import MISSING_MARKERS, could_be_marker
from treec.rules.types import DateOrder, DecimalMark, Type, Value
from treec.table.columns import Coded, Column, Ordered, as_number
from treec.table.dates import read_dates
from treec.table.numbers import plain_numbers, read_numbers
from treec.table.request import Request

_Column = TypeVar("_Column", bound=Column)


def with_sentinels(column: _Column, values: Iterable[Value]) -> _Column:
    """The column with these values missing, and declared so."""
    sentinels = tuple(dict.fromkeys((*column.sentinels, *values)))
    if not sentinels:
        return column
    if isinstance(column, Coded):
        kept = column.relabelled([None if level in sentinels else level for level in column.levels])
        return replace(kept, sentinels=sentinels)  # type: ignore[return-value]
    is_sentinel = np.isin(column.values, list(map(as_number, sentinels)))
    return replace(column, values=np.where(is_sentinel, np.nan, column.values), sentinels=sentinels)


def without_missing(text: Coded, request: Request, stays_text: bool) -> tuple[Coded, set[str]]:
    """A column of text less the cells that are named or declared as missing, which must not bear on its type.

    Among numbers, dates and booleans, a named word matches in any case, as it will once it is declared.
    """
    named = {*request.missing, *request.missing_anywhere}
    markers = {cell.lower() for cell in named if could_be_marker(cell) and not stays_text}
    markers.update(request.declared.lowered_markers if request.declared else ())
    cells = [str(level).strip() for level in text.levels] if named or markers else []
    held = {cell for cell in cells if cell in named or cell.lower() in markers}
    if not held:
        return text, held
    kept = [None if cell in held else level for cell, level in zip(cells, text.levels, strict=True)]
    return text.relabelled(kept), held


def with_named_missing(
    column: Column, request: Request, held: Collection[str], sheet: Sheet
) -> tuple[Column, set[str]]:
    """The column with what `--missing` names for it missing, and declared so; and those cells."""
    values = {cell: _value_of(cell, column) for cell in (*request.missing, *request.missing_anywhere)}
    if column.type is not Type.TEXT:
        lowered = {cell.lower() for cell in held}
        held = [cell for cell in values if cell.lower() in lowered]
    values = {c: value for c, value in values.items() if c in request.missing or c in held or _holds(column, value)}
    words = [cell for cell, value in values.items() if value is None and cell.lower() not in MISSING_MARKERS]
    for cell in (cell for cell in words if not could_be_marker(cell) and not request.is_target):
        message = f"--missing cannot name `{cell}` in `{column.name}`: it is neither a {column.type} nor a word"
        hint = f"empty such cells, or give --type {shlex.quote(f'{column.name}=text')}"
        raise sheet.error(message, None, hint)
    column = replace(column, markers=tuple(dict.fromkeys((*column.markers, *words))))
    return with_sentinels(column, (value for value in values.values() if value is not None)), set(values)


def _holds(column: Column, value: Value | None) -> bool:
    if value is None:
        return False
    return bool((column.values == as_number(value)).any()) if isinstance(column, Ordered) else value in column.levels


def _value_of(cell: str, column: Column) -> Value | None:
    """A cell as a value of the column's type, spelled as the column's cells are or else plainly."""
    cells = pl.Series([cell])
    if column.type is Type.TEXT:
        return cell or None
    if column.type is Type.BOOLEAN:
        return {"true": True, "false": False}.get(cell.lower())
    if column.type is Type.DATE:
        day = read_dates(cells)[column.date_order or DateOrder.DAY_FIRST][0]
        return None if day is None else date.fromordinal(int(day))
    number = read_numbers(cells).readings[column.decimal_mark or DecimalMark.POINT].fill_null(plain_numbers(cells))[0]
    return float(number) + 0.0 if number is not None and math.isfinite(number) else None
