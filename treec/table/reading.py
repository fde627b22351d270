"""From a sheet to a typed table: gather each column, give it its type, and settle what is missing in it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from treec.errors import counted
from treec.io.header import NO_HEADER_HINT
from treec.io.sheet import Batch, Sheet, is_blank, read_ahead
from treec.notices import Notice
from treec.options import ReadingOptions
from treec.rules.statements import Input
from treec.rules.types import DecimalMark, Type
from treec.table.collector import Collector
from treec.table.columns import Array, Coded, Column, Table
from treec.table.inference import classes_of, infer_type
from treec.table.numbers import decimal_mark
from treec.table.parsing import TextColumn
from treec.table.request import Request, request_for
from treec.table.sentinels import with_named_missing, with_sentinels, without_missing

_HEAD_ROWS = 200
# From so many rows on, it pays to look at the first ones to tell a parser which columns are numbers.
_MANY_ROWS = 5000


@dataclass
class _Read:
    """A column on its way, with the markers of missing that its cells held, and the cells that `--missing` found."""

    request: Request
    column: Column
    markers: set[str]
    found: set[str] = field(default_factory=set)


def read_table(
    sheet: Sheet,
    wanted: Mapping[str, Input | Type | None],
    options: ReadingOptions,
    target: str | None = None,
    missing: Sequence[tuple[str | None, str]] = (),
    keep_blank_rows: bool = False,
) -> Table:
    """The wanted columns, with the `target` as classes. What a type or None leaves open, the cells decide.

    Each of `missing` is a column, or None for any, and a cell that counts as missing in it.
    """
    requests = _requests(sheet, wanted, options, target)
    named = [(name and sheet.own_name(name), cell.strip()) for name, cell in missing]
    for at, request in enumerate(requests if named else ()):
        own = tuple(cell for name, cell in named if name == sheet.names[request.position])
        requests[at] = request._replace(missing=own, missing_anywhere=tuple(c for name, c in named if name is None))

    gathered, lines = _gather(sheet, requests, keep_blank_rows)
    _reject_header_among_rows(sheet, [read.column for read in gathered], lines)
    reads = [_typed(read, sheet, lines) for read in gathered]
    _settle_markers(reads, sheet, options)
    for cell in (cell for name, cell in named if not name and not any(cell in read.found for read in reads)):
        sheet.notices.append(Notice("unused-missing", f"no column holds `{cell}`, which --missing names"))
    return Table({read.request.name: read.column for read in reads}, lines, sheet.has_lines)


def read_batches(
    sheet: Sheet, inputs: Mapping[str, Input], options: ReadingOptions, keep_blank_rows: bool = False
) -> Iterator[tuple[Batch, Table]]:
    """Each batch of the sheet, and its rows as the inputs declare them."""
    requests = _requests(sheet, inputs, options)
    whole: Table | None = None
    done = fillers = 0
    for everything in sheet.batches():
        batch = everything if keep_blank_rows else everything.without_blank_rows()
        fillers += len(everything.lines) - len(batch.lines)
        table = _read_alone(batch, requests, sheet) if whole is None else None
        if table is None:
            # Whether 01/02/2024 has the day first may show only on the last line.
            whole = whole or read_table(sheet, inputs, options, keep_blank_rows=keep_blank_rows)
            table = whole.take(np.arange(done, done + len(batch.lines)))
        done += len(table)
        yield batch, table
    if fillers:
        sheet.notices.append(Notice("blank-rows", f"{counted(fillers, 'row')} of bare separators left out"))


def _read_alone(batch: Batch, requests: list[Request], sheet: Sheet) -> Table | None:
    """One batch as a table, if its numbers and dates are plain."""
    columns = {}
    for request in requests:
        collector = Collector(request)
        collector.add(batch.cells.to_series(request.position))
        column = collector.finish()
        if column is None or (isinstance(column, Coded) and request.type and request.type.is_ordered):
            return None
        if column.decimal_mark is not request.decimal_mark and column.decimal_mark:  # a later cell may tell otherwise
            return None
        columns[request.name] = _typed(_Read(request, column, set()), sheet, batch.lines).column
    return Table(columns, batch.lines, sheet.has_lines)


def _requests(
    sheet: Sheet, wanted: Mapping[str, Input | Type | None], options: ReadingOptions, target: str | None = None
) -> list[Request]:
    positions, mark = sheet.positions(list(wanted)), options.decimal or likely_mark(sheet)
    return [request_for(name, at, wanted[name], sheet, options, mark, name == target) for name, at in positions.items()]


def likely_mark(sheet: Sheet) -> DecimalMark | None:
    """The decimal mark that the sheet's first rows point to."""
    head = sheet.head(_HEAD_ROWS, keep_blank=True)
    texts = [] if head is None else [column for column in head.cells if not column.dtype.is_numeric()]
    cells = [column if column.dtype == pl.String else column.cast(pl.String) for column in texts]
    return decimal_mark(pl.concat(cells, rechunk=True).drop_nulls(), sheet.separator) if cells else DecimalMark.POINT


def _gather(
    sheet: Sheet, requests: list[Request], keep_blank_rows: bool = False, as_text: bool = False
) -> tuple[list[_Read], Array]:
    collectors = [Collector(request, as_text, sheet.likely_rows) for request in requests]
    numbers = set() if as_text or sheet.likely_rows < _MANY_ROWS else _likely_numbers(sheet, requests)
    lines = [np.empty(0, np.int64)]
    threads = pl.thread_pool_size()

    def feed(batch: Batch, share: list[Collector]) -> None:
        for collector in share:
            collector.add(batch.cells.to_series(collector.request.position))
            if not collector.has_bare_numbers:
                numbers.discard(collector.request.position)

    with ThreadPoolExecutor(threads) as pool:
        for batch in read_ahead(sheet.rows(keep_blank_rows, numbers)):
            _reject_nameless_values(sheet, batch)
            # A parser that converts the numbers keeps a core busy, and a thread too many only passes the lock around.
            shares = max(threads - (bool(numbers) and pl.Float64 in batch.cells.dtypes), 1)
            list(pool.map(partial(feed, batch), (collectors[at::shares] for at in range(shares))))
            lines.append(batch.lines)
        finished = list(zip(collectors, pool.map(Collector.finish, collectors), strict=True))
    misjudged = [collector.request for collector, column in finished if column is None]
    again = iter(_gather(sheet, misjudged, keep_blank_rows, as_text=True)[0] if misjudged else ())
    reads = [_Read(each.request, column, each.markers) if column else next(again) for each, column in finished]
    return reads, np.concatenate(lines)


def _likely_numbers(sheet: Sheet, requests: list[Request]) -> set[int]:
    """The columns that start with numbers as programs write them, and are wanted in no other way."""
    if (head := sheet.head(_HEAD_ROWS)) is None:
        return set()
    pairs = zip(head.cells.cast(pl.Float64, strict=False), head.cells, strict=True)
    numbers = {at for at, (values, cells) in enumerate(pairs) if 0 < values.count() == cells.count()}
    others = {each.position for each in requests if not (each.may_be_number and each.has_decimal_point)}
    return numbers.intersection(each.position for each in requests) - others


def _typed(read: _Read, sheet: Sheet, lines: Array) -> _Read:
    request, column, markers, held = read.request, read.column, read.markers, set[str]()
    if isinstance(column, Coded):
        cells, held = without_missing(column, request, stays_text=request.is_target)
        text = TextColumn(cells, request, sheet, lines)
        kind = None if request.is_target else request.type or infer_type(text)
        if kind is Type.TEXT and held:
            cells, held = without_missing(column, request, stays_text=True)
            text = TextColumn(cells, request, sheet, lines)
        column = text.parsed(kind) if kind else classes_of(text)
        markers = text.markers
        if isinstance(column, Coded) and column.type is Type.TEXT and _is_trimmed(read, sheet):
            column = column.trim()
    if declared := request.declared:
        mark, order = declared.decimal_mark or column.decimal_mark, declared.date_order or column.date_order
        column = replace(column, markers=declared.markers, decimal_mark=mark, date_order=order)
        column = with_sentinels(column, declared.sentinels)
    column, found = with_named_missing(column, request, {*held, *markers}, sheet)
    return _Read(request, column, markers, found)


def _is_trimmed(read: _Read, sheet: Sheet) -> bool:
    """Text is trimmed where it is declared so, and under a padded header, where the spaces are the file's layout."""
    request, at = read.request, read.request.position
    if request.is_verbatim:
        return False
    if request.declared:
        return request.declared.trimmed or sheet.headers[at] not in (sheet.names[at], request.name)
    return isinstance(read.column, Coded) and any(str(level).strip(" ") != level for level in read.column.levels)


def _settle_markers(reads: list[_Read], sheet: Sheet, options: ReadingOptions) -> None:
    """In text, a marker such as NA is missing if the sheet's other types of column use it too, and else a value."""
    holders: dict[str, list[_Read]] = {}
    for read in reads:
        for marker in _undecided_markers(read):
            holders.setdefault(marker, []).append(read)
    used = {marker for read in reads if read.column.type is not Type.TEXT for marker in read.markers}
    if unproved := holders.keys() - used:
        used |= _markers_of_unread_columns(sheet, unproved, {read.request.position for read in reads}, options)
    for marker, texts in holders.items():
        first, others = texts[0].request.name, len(texts) - 1
        where = f"`{marker}` in `{first}`" + f" and {counted(others, 'other column')}" * bool(others)
        if marker in used:
            for read in texts:
                read.column = with_sentinels(read.column, [marker])
            message = f"{where} is missing, as it is among the numbers or dates"
            message += "; a --type for the target keeps it as a class" * any(read.request.is_target for read in texts)
            sheet.notices.append(Notice("marker", message, first))
        elif not texts[0].request.declared:
            message = f"{where} was read as a value; if it means missing, give --missing={shlex.quote(marker)}"
            sheet.notices.append(Notice("marker-as-value", message, first))


def _undecided_markers(read: _Read) -> list[str]:
    """Declared rules have decided for their inputs; and for their target, those markers that are its outcomes."""
    request, column, declared = read.request, read.column, read.request.declared
    if not isinstance(column, Coded) or column.type is not Type.TEXT:
        return []
    markers = sorted(marker for marker in read.markers if marker in column.levels)
    if request.is_target and len(column.levels) - len(markers) < 2:  # as `-` beside `+`, it is one of the classes
        return []
    if declared and request.is_target and declared.values is not None:
        return [marker for marker in markers if marker not in declared.values]
    return [] if declared or request.is_verbatim else markers


def _markers_of_unread_columns(sheet: Sheet, markers: set[str], read: set[int], options: ReadingOptions) -> set[str]:
    unread = {at for at, name in enumerate(sheet.names) if name and at not in read and name not in sheet.opaque}
    holders: set[int] = set()
    for batch in sheet.batches() if unread else ():
        texts = {at: cells for at in unread - holders if (cells := batch.cells.to_series(at)).dtype == pl.String}
        holders |= {at for at, cells in texts.items() if cells.str.strip_chars().is_in(list(markers)).any()}
    if not holders:
        return set()
    others, lines = _gather(sheet, _requests(sheet, {sheet.names[at]: None for at in holders}, options))
    used: set[str] = set()
    for other in others:
        if not isinstance(other.column, Coded):
            used |= other.markers
            continue
        text = TextColumn(other.column, other.request, sheet, lines)
        if (other.request.type or infer_type(text, reports=False)) is not Type.TEXT:
            used |= text.markers
    return used


def _reject_nameless_values(sheet: Sheet, batch: Batch) -> None:
    """Only leading columns, the index that pandas and R write, may have values and no name."""
    for at in (at for at, name in enumerate(sheet.names) if not name and any(sheet.names[:at])):
        blank = is_blank(batch.cells.to_series(at))
        if not blank.all():
            line = int(batch.lines[blank.argmin()])
            raise sheet.error(f"column {at + 1} has a value here, but no name", line, "name it in the header")


def _reject_header_among_rows(sheet: Sheet, columns: list[Column], lines: Array) -> None:
    texts = [column for column in columns if isinstance(column, Coded)]
    if sheet.header_line is None or len(columns) < 2 or not texts or any(c.name not in c.levels for c in texts):
        return
    if all(isinstance(column, Coded) or column.name.isdigit() for column in columns):
        line = int(lines[np.argmax(texts[-1].values == texts[-1].levels.index(texts[-1].name) + 1)])
        hint = f"remove a repeated header; {NO_HEADER_HINT}"
        raise sheet.error(f"the column name `{texts[-1].name}` also stands here as a value", line, hint)
