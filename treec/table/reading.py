"""From a sheet to a typed table, a batch at a time, so that the text of a large file is never held whole.

A column whose cells are all plain numbers or ISO dates is converted as it streams by. Any other is kept as codes for
its distinct spellings, and typed at the end (see `spellings`). If a later batch proves the first impression wrong, that
column is read again.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from treec.errors import counted
from treec.io.sheet import Batch, Sheet, is_blank, read_ahead
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.ast import Input, Type
from treec.rules.spelling import ISO_DATE, LARGEST_EXACT_INTEGER, MISSING_MARKERS, PLAIN_NUMBER
from treec.table.columns import Array, Coded, Column, Ordered, Table
from treec.table.dates import plain_dates
from treec.table.inference import Spellings, Style, is_marker
from treec.table.numbers import decimal_mark, has_leading_zero, plain_numbers


def read_table(
    sheet: Sheet,
    wanted: Mapping[str, Input | Type | None],
    options: ReadingOptions | Style,
    target: str | None = None,
    missing: Any = (),
    keep_blank_rows: bool = False,
) -> Table:
    """The named columns, as the given types; None is inferred. The `target` comes back as classes."""
    style = settled(Style(options.decimal, options.dates), sheet)
    keep_blank_rows = keep_blank_rows or missing is True
    types = {name: kind.type if isinstance(kind, Input) else kind for name, kind in wanted.items()}

    def collector(name: str, may_be_plain: bool) -> _Collector:
        kind = types[name]
        may_be_plain = may_be_plain and name != target and could_be_plain(kind, style)
        return _Collector(name, (kind and kind.compared_as) if may_be_plain else Type.TEXT, name == target)

    columns, lines = _gather(sheet, [collector(name, True) for name in types], keep_blank_rows)
    if misjudged := [collector(name, False) for name in types if name not in columns]:
        columns |= _gather(sheet, misjudged, keep_blank_rows)[0]
    _reject_header_among_rows(sheet, columns, lines)
    for name, column in columns.items():
        if isinstance(column, Coded):
            spellings = Spellings(column, sheet, lines, style)
            columns[name] = spellings.classes(types[name]) if name == target else spellings.typed(types[name])
    for name, at in sheet.positions(list(types)).items() if isinstance(options, ReadingOptions) else ():
        column, given = columns[name], wanted[name]
        if isinstance(column, Coded) and column.type is Type.TEXT and not (name == target and given):
            if isinstance(given, Input):
                trims = given.trimmed or sheet.headers[at] not in (sheet.names[at], name)
            else:
                trims = any(str(level).strip(" ") != level for level in column.levels)
            columns[name] = column.trim() if trims else column
    return Table({name: columns[name] for name in types}, lines)


def read_batches(
    sheet: Sheet, inputs: Mapping[str, Input], options: ReadingOptions, keep_blank_rows: bool = False
) -> Iterator[tuple[Batch, Table]]:
    """Each batch of the sheet, and its rows as the inputs declare them."""
    whole, done, fillers = read_table(sheet, inputs, options, keep_blank_rows=keep_blank_rows), 0, 0
    for everything in sheet.batches():
        batch = everything if keep_blank_rows else everything.without_blank_rows()
        fillers += len(everything.lines) - len(batch.lines)
        yield batch, whole.take(np.arange(done, done := done + len(batch.lines)))
    if fillers:
        sheet.notices.append(Notice("blank-rows", f"{counted(fillers, 'row')} of bare separators left out"))


def could_be_plain(kind: Type | None, style: Style) -> bool:
    return kind is Type.DATE or (kind not in (Type.TEXT, Type.BOOLEAN) and style.decimal == ".")


def settled(style: Style, sheet: Sheet) -> Style:
    """With the decimal mark that the sheet's first rows point to, unless one was given."""
    if style.decimal is not None:
        return style
    head = next(sheet.batches(), None)
    texts = [] if head is None else [column.head(200) for column in head.cells if column.dtype == pl.String]
    return replace(style, decimal=decimal_mark(pl.concat(texts), sheet.separator) if texts else ".")


def _gather(sheet: Sheet, collectors: list[_Collector], keep_blank_rows: bool) -> tuple[dict[str, Column], Array]:
    positions = sheet.positions([collector.name for collector in collectors])
    lines = [np.empty(0, np.int64)]
    threads = pl.thread_pool_size()

    def feed(batch: Batch, share: int) -> None:
        for collector in collectors[share::threads]:
            collector.add(batch.cells.to_series(positions[collector.name]))

    with ThreadPoolExecutor(threads) as pool:
        for batch in read_ahead(sheet.rows(keep_blank_rows)):
            _reject_nameless_values(sheet, batch)
            list(pool.map(partial(feed, batch), range(threads)))
            lines.append(batch.lines)
        columns = [column for column in pool.map(_Collector.finish, collectors) if column is not None]
    return {column.name: column for column in columns}, np.concatenate(lines)


class _Collector:
    """One column's batches. Its `kind` is None until the first is seen, and text if it is kept as spellings."""

    def __init__(self, name: str, kind: Type | None, is_target: bool) -> None:
        self.name, self._kind, self._is_inferred, self._is_target = name, kind, kind is None, is_target
        # None once a plain column has met a cell that is not.
        self._parts: list[pl.Series] | None = []

    def add(self, cells: pl.Series) -> None:
        if self._parts is None:
            return
        self._kind = self._kind or _first_impression(cells)
        values = read_plain(cells, self._kind, self._is_inferred) if self._kind.is_ordered else None
        if values is not None:
            self._parts.append(values)
        elif self._kind.is_ordered and self._parts:
            self._parts = None
        else:
            self._kind = Type.TEXT
            self._parts.append(_categorical(cells, self._is_target))

    def finish(self) -> Column | None:
        """None if it must be read again, as spellings."""
        parts, self._parts = self._parts, None
        if parts is None:
            return None
        if not parts or not (self._kind and self._kind.is_ordered):
            return as_text(self.name, pl.concat(parts or [pl.Series(dtype=pl.Categorical)], rechunk=False))
        if self._is_inferred and all(part.null_count() == len(part) for part in parts):  # markers alone may be text
            return None
        return Ordered(self.name, self._kind, np.concatenate([part.to_numpy() for part in parts]))


def _first_impression(cells: pl.Series) -> Type:
    words = [cell for cell in cells.drop_nulls().head(20) if isinstance(cell, str)]
    words = [word for word in map(str.strip, words) if word.lower() not in MISSING_MARKERS]
    if all(re.fullmatch(PLAIN_NUMBER, word) for word in words):
        return Type.NUMBER
    return Type.DATE if all(re.fullmatch(ISO_DATE, word) for word in words) else Type.TEXT


def read_plain(cells: pl.Series, kind: Type, unless_codes: bool = False) -> pl.Series | None:
    """Numbers, or the ordinals of dates; None unless every cell is plain or missing."""
    read, is_text = plain_dates if kind is Type.DATE else plain_numbers, cells.dtype == pl.String
    if kind is Type.DATE and not is_text:
        return None
    values = read(cells)
    if is_text and values.null_count() > cells.null_count() and not _are_markers(cells, values.is_null()):
        cells = cells.str.strip_chars()
        values = read(cells)
        if not _are_markers(cells, values.is_null()):
            return None
    if unless_codes and kind is Type.NUMBER and not cells.dtype.is_float():
        is_too_long = (values.abs() >= LARGEST_EXACT_INTEGER).any()
        return None if is_too_long or (is_text and has_leading_zero(cells)) else values
    return values


def _are_markers(cells: pl.Series, unread: pl.Series) -> bool:
    return bool(is_marker(cells.filter(unread).unique().drop_nulls()).all())


def _categorical(cells: pl.Series, is_target: bool = False) -> pl.Series:
    if cells.dtype.is_float() and not is_target:  # pandas makes floats of whole numbers when one is missing
        cells = cells.cast(pl.String).str.strip_suffix(".0")
    return cells if cells.dtype == pl.Categorical else cells.cast(pl.String).cast(pl.Categorical)


def as_text(name: str, cells: pl.Series) -> Coded:
    cells = _categorical(cells)
    distinct = cells.unique().drop_nulls().sort()
    physical = distinct.to_physical().to_numpy()
    missing = int(physical.max(initial=0)) + 1
    recode = np.zeros(missing + 1, np.min_scalar_type(len(distinct)))
    recode[physical] = np.arange(1, len(distinct) + 1)
    return Coded(
        name, Type.TEXT, recode.take(cells.to_physical().fill_null(missing).to_numpy()), tuple(distinct.to_list())
    )


def _reject_nameless_values(sheet: Sheet, batch: Batch) -> None:
    """Only leading columns, the index that pandas and R write, may have values and no name."""
    for at in (at for at, name in enumerate(sheet.names) if not name and any(sheet.names[:at])):
        blank = is_blank(batch.cells.to_series(at))
        if not blank.all():
            line = int(batch.lines[blank.arg_min()])
            raise sheet.error(f"column {at + 1} has a value here, but no name", line, "name it in the header")


def _reject_header_among_rows(sheet: Sheet, columns: dict[str, Column], lines: Array) -> None:
    texts = [column for column in columns.values() if isinstance(column, Coded)]
    if sheet.header_line is None or len(columns) < 2 or not texts or any(c.name not in c.levels for c in texts):
        return
    if all(isinstance(column, Coded) or column.name.isdigit() for column in columns.values()):
        line = int(lines[np.argmax(texts[-1].values == texts[-1].levels.index(texts[-1].name) + 1)])
        hint = "remove a repeated header; if the first row is data, add a row of names above it"
        raise sheet.error(f"the column name `{texts[-1].name}` also stands here as a value", line, hint)
