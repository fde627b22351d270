"""Excel workbooks. A cell is read as its value, except where its format changes what a person takes it for."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles import numbers
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import SHARED_STRINGS

from treec.errors import TreecError, suggest
from treec.io.cells import Numeral, text_of
from treec.io.files import InputFile
from treec.io.header import find_header, first_filled, given_names, repeats_names, require_names, titles_notice
from treec.io.sheet import Batch, Sheet, check_width
from treec.io.spreadsheet_xml import read_worksheet, shared_strings, unescaped
from treec.notices import Notice
from treec.options import ReadingOptions

_HEAD_ROWS = 200
# What a number format shows as it stands, or uses only for spacing, colour or locale.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')
# All that a spreadsheet shows; beyond them is the noise of its arithmetic.
_DIGITS = 15


def read_workbook(file: InputFile, options: ReadingOptions) -> Sheet:
    wanted = options.sheet
    with file.binary() as stream:
        data = io.BytesIO(stream.read())
    with _refusing_damage(file.name):
        reader: Any = ExcelReader(data, read_only=True, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        worksheets = {
            each.name: read_worksheet(partial(reader.archive.open, link.target))
            for each, link in reader.parser.find_sheets()
            if link.Type.endswith("/worksheet") and (each.state == "visible" or each.name == wanted)
        }
        title = wanted or max(worksheets, key=lambda title: len(worksheets[title].cells))
    if title not in worksheets:
        hint = suggest(title, worksheets) or f"it has {', '.join(worksheets)}"
        raise TreecError(f"there is no sheet `{title}`", source=file.name, hint=hint)
    stored, merged = worksheets[title]
    # A formula that gave empty text has the kind `str`.
    for line, column, *_ in stored.filter(pl.col("value").is_null(), pl.col("kind") != "str").head(1).rows():
        message = f"the formula in {get_column_letter(column)}{line} has no saved value"
        raise TreecError(message, source=file.name, line=line, hint="open the workbook in a spreadsheet and save it")
    with _refusing_damage(file.name):
        cells = _with_texts(stored.drop_nulls("value"), reader)
    sheet = _sheet(cells, merged, options, file.name)
    if wanted is None and sum(bool(len(each.cells)) for each in worksheets.values()) > 1:
        sheet.notices.append(Notice("sheet", f"the largest sheet, `{title}`, was read; choose another with --sheet"))
    return sheet


@contextmanager
def _refusing_damage(source: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that hold no data
            yield
    except Exception:  # a damaged archive can fail in any layer of the library
        hint = "open it in a spreadsheet and save it again as .xlsx, without a password"
        raise TreecError("this is not a workbook that can be read", source=source, hint=hint) from None


def _sheet(cells: pl.DataFrame, merged: list[CellRange], options: ReadingOptions, source: str) -> Sheet:
    columns = cells["column"].unique().sort().to_list()
    check_width(len(columns), source)
    grid, lines = _grid(cells, merged)
    head = grid.head(_HEAD_ROWS).fill_null("").rows()
    if options.columns or options.no_header:
        top = first_filled(head, source)
        headers = given_names(grid[top:].fill_null("").rows(), options, source, lines[top])
        first = top + repeats_names(head[top], headers)
    else:
        top = find_header(head, source)
        headers, first = list(head[top]), top + 1
        require_names(head[top:], source, lines[top])
    batch = Batch(grid[first:], np.array(lines[first:], np.int64)).without_blank_rows()
    places = dict(zip(map(str.strip, headers), columns, strict=True))

    def real_numbers(name: str) -> list[str]:
        return cells.filter("is_real", column=places[name])["text"].unique().to_list()

    notices = titles_notice(head, top, lines[top])
    return Sheet(source, headers, lambda: iter([batch]), lines[top], None, notices, real_numbers=real_numbers)


def _grid(cells: pl.DataFrame, merged: list[CellRange]) -> tuple[pl.DataFrame, list[int]]:
    """The texts of the columns and lines in use, and those lines. Cells that are merged downwards share a text."""
    used = cells["line"].unique().to_numpy()
    # One empty row stands for each gap, since a gap sets titles apart.
    lines = np.union1d(used, used[used > 1] - 1)
    is_used, row_of = np.isin(lines, used), {line: row for row, line in enumerate(lines.tolist())}
    parts = {column: part for (column,), part in sorted(cells.partition_by("column", as_dict=True).items())}
    indexes = {column: np.full(len(lines), len(part), np.uint32) for column, part in parts.items()}
    for column, part in parts.items():
        indexes[column][lines.searchsorted(part["line"].to_numpy())] = np.arange(len(part))
    done: dict[int, int] = {}
    for left, top, _, bottom in sorted(each.bounds for each in merged):
        if left in parts and top in row_of and top > done.get(left, 0):
            done[left], rows = bottom, slice(row_of[top], lines.searchsorted(bottom, "right"))
            indexes[left][rows][is_used[rows]] = indexes[left][row_of[top]]
    texts = (part["text"].extend_constant(None, 1).gather(indexes[column]) for column, part in parts.items())
    return pl.DataFrame([text.alias(str(at)) for at, text in enumerate(texts)]), lines.tolist()


def _with_texts(cells: pl.DataFrame, reader: Any) -> pl.DataFrame:
    """Each cell's line, column and `text`, and whether it `is_real`: a fraction that was stored as one."""
    apply_stylesheet(reader.archive, book := reader.wb)
    part = reader.package.find(SHARED_STRINGS)
    strings = list(shared_strings(reader.archive.open(part.PartName[1:]))) if part else []
    is_number, value = pl.col("kind") == "n", pl.col("value")
    writers = {
        style: _writer(_format_of(style, book), book.epoch) for style in cells.filter(is_number)["style"].unique()
    }
    others: dict[str, Callable[[str], str | None]] = {
        "s": lambda index: unescaped(strings[int(index)]),
        "b": lambda digit: text_of(bool(int(digit))),
        "d": lambda moment: text_of(from_ISO8601(moment)),
    }
    is_plain = pl.col("style").is_in([style for style, writer in writers.items() if writer is _plain])
    is_short = (value.str.len_bytes() <= _DIGITS) & value.str.contains(r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?$")
    cells = cells.with_columns(is_ready=is_number & is_plain & is_short)
    ready = cells.filter("is_ready").select("line", "column", text=value, is_real=value.str.contains(".", literal=True))
    rest = cells.filter(~pl.col("is_ready"))
    distinct = rest.select("kind", "style", "value").unique()
    texts = [(writers[style] if kind == "n" else others.get(kind, unescaped))(v) for kind, style, v in distinct.rows()]
    distinct = distinct.with_columns(
        text=pl.Series([text or None for text in texts], dtype=pl.String),
        is_real=pl.Series([isinstance(text, Numeral) for text in texts], dtype=pl.Boolean),
    )
    return pl.concat([ready, rest.join(distinct, ["kind", "style", "value"]).select(ready.columns)]).drop_nulls("text")


def _format_of(style: int, book: Any) -> str:
    number = book._cell_styles[style].numFmtId
    own = number - numbers.BUILTIN_FORMATS_MAX_SIZE
    return str(book._number_formats[own] if own >= 0 else numbers.BUILTIN_FORMATS.get(number, "General"))


def _writer(format: str, epoch: datetime) -> Callable[[str], str]:
    """From a number as it is stored to the text that it stands for in this format."""
    if numbers.is_date_format(format):
        return partial(_moment, epoch=epoch, is_duration=numbers.is_timedelta_format(format))
    # A format may have sections for negatives, zero and text. The first gives the whole column one scale.
    if "%" in _LITERALS.sub("", format).partition(";")[0]:
        return lambda stored: Numeral(f"{Decimal(_shown(stored)).scaleb(2):f}%")
    if re.fullmatch("00+", format):
        return lambda stored: _shown(stored).zfill(len(format))
    return _plain


def _shown(stored: str) -> str:
    return f"{float(stored):.{_DIGITS}g}"


def _plain(stored: str) -> str:
    return str(int(stored)) if stored.lstrip("-").isdigit() else Numeral(_shown(stored))


def _moment(stored: str, epoch: datetime, is_duration: bool) -> str:
    try:
        value = from_excel(float(stored), epoch, is_duration)
    except (OverflowError, ValueError):
        return "#VALUE!"
    if not isinstance(value, timedelta):
        return text_of(value) or ""
    minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
    return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
