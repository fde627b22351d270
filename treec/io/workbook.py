"""Excel workbooks. A cell is read as its value, except where its format changes what a person takes it for."""

import io
import re
import warnings
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from treec.errors import TreecError, suggest
from treec.io.cells import Numeral, text_of
from treec.io.files import InputFile
from treec.io.header import find_header, first_filled, given_names, repeats_names, require_names, titles_notice
from treec.io.sheet import Batch, Sheet, check_width
from treec.notices import Notice
from treec.options import ReadingOptions

_HEAD_ROWS = 200
# What a number format shows as it stands, or uses only for spacing, colour or locale.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*]')


@dataclass
class _Page:
    """A worksheet's cells that hold something, by line and column."""

    texts: dict[tuple[int, int], str] = field(default_factory=dict)
    uncalculated: list[tuple[int, int]] = field(default_factory=list)
    merged: list[Any] = field(default_factory=list)


class _Parser(WorkSheetParser):
    """The library's worksheets make an object for each cell of a merged range or a gap, so its parser is used alone."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        # A formula that gave empty text has the type `str`.
        if cell["value"] is None and cell["data_type"] != "str" and element.find(FORMULA_TAG) is not None:
            cell["data_type"] = "f"
        return cell


def read_workbook(file: InputFile, options: ReadingOptions) -> Sheet:
    pages, wanted = _pages(file, options.sheet), options.sheet
    if wanted is not None and wanted not in pages:
        hint = suggest(wanted, pages) or f"it has {', '.join(pages)}"
        raise TreecError(f"there is no sheet `{wanted}`", source=file.name, hint=hint)
    title = wanted or max(pages, key=lambda title: len(pages[title].texts) + len(pages[title].uncalculated), default="")
    sheet = _sheet(pages.get(title, _Page()), options, file.name)
    if wanted is None and sum(bool(page.texts) for page in pages.values()) > 1:
        sheet.notices.append(Notice("sheet", f"the largest sheet, `{title}`, was read; choose another with --sheet"))
    return sheet


def _pages(file: InputFile, wanted: str | None) -> dict[str, _Page]:
    with file.binary() as stream:
        data = io.BytesIO(stream.read())
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that hold no data
            book = openpyxl.load_workbook(data, read_only=True)
            shown = (each for each in book.worksheets if each.sheet_state == "visible" or each.title == wanted)
            return {worksheet.title: _page(book, worksheet) for worksheet in shown}
    except Exception:  # a damaged archive can fail in any layer of the library
        hint = "open it in a spreadsheet and save it again as .xlsx, without a password"
        raise TreecError("this is not a workbook that can be read", source=file.name, hint=hint) from None


def _page(book: Any, worksheet: Any) -> _Page:
    page = _Page()
    with worksheet._get_source() as xml:
        parser = _Parser(xml, worksheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)
        for cell in (cell for _, row in parser.parse() for cell in row):
            if cell["value"] is not None:
                page.texts[cell["row"], cell["column"]] = _text(ReadOnlyCell(worksheet, **cell))
            elif cell["data_type"] == "f":
                page.uncalculated.append((cell["row"], cell["column"]))
    page.merged = parser.merged_cells.mergeCell if parser.merged_cells else []
    return page


def _sheet(page: _Page, options: ReadingOptions, source: str) -> Sheet:
    for line, column in page.uncalculated[:1]:
        message = f"the formula in {get_column_letter(column)}{line} has no saved value"
        raise TreecError(message, source=source, line=line, hint="open the workbook in a spreadsheet and save it")
    texts = page.texts
    lines, columns = (sorted({at[axis] for at in texts}) for axis in (0, 1))
    check_width(len(columns), source)
    _fill_merged(page, lines)
    # One empty row stands for each gap, since a gap sets titles apart.
    lines = sorted({*lines, *(line - 1 for line in lines if line > 1)})
    rows = [[texts.get((line, column), "") for column in columns] for line in lines]
    head = rows[:_HEAD_ROWS]
    if options.columns or options.no_header:
        top = first_filled(head, source)
        headers = given_names(rows[top:], options, source, lines[top])
        first = top + repeats_names(rows[top], headers)
    else:
        top = find_header(head, source)
        headers, first = rows[top], top + 1
        require_names(head[top:], source, lines[top])
    batch = Batch.of_rows(rows[first:], lines[first:], len(columns)).without_blank_rows()
    numerals = defaultdict[str, list[str]](list)
    names = dict(zip(columns, map(str.strip, headers), strict=True))
    for (_, column), text in texts.items():
        if isinstance(text, Numeral):
            numerals[names[column]].append(text)
    notices = titles_notice(rows, top, lines[top])
    return Sheet(source, headers, lambda: iter([batch]), lines[top], None, notices, real_numbers=numerals.__getitem__)


def _fill_merged(page: _Page, lines: list[int]) -> None:
    """Cells that are merged downwards give their value to each line in use."""
    done: dict[int, int] = {}
    for merged in sorted(page.merged, key=lambda merged: merged.min_row):
        column, top = merged.min_col, page.texts.get((merged.min_row, merged.min_col))
        if top and merged.min_row > done.get(column, 0):
            done[column] = merged.max_row
            for line in lines[bisect_left(lines, merged.min_row) : bisect_right(lines, merged.max_row)]:
                page.texts[line, column] = top


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return text_of(value) or ""
    digits = f"{value:.15g}"  # all that a spreadsheet shows; beyond it is the noise of its arithmetic
    # A format may have sections for negatives, zero and text. The first gives the whole column one scale.
    if "%" in _LITERALS.sub("", cell.number_format).partition(";")[0]:
        return Numeral(f"{Decimal(digits).scaleb(2):f}%")
    if re.fullmatch("00+", cell.number_format):
        return digits.zfill(len(cell.number_format))
    return str(value) if isinstance(value, int) else Numeral(digits)
