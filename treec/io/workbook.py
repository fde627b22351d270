"""Excel workbooks. A cell is read as its value, except where its format changes what a person takes it for."""

import io
import re
import warnings
from decimal import Decimal
from typing import Any

import openpyxl

from treec.errors import TreecError, suggest
from treec.io.files import InputFile
from treec.io.records import text_of
from treec.io.sheet import Batch, Sheet, check_width, find_header, titles_notice


def read_workbook(file: InputFile, wanted: str | None) -> Sheet:
    with file.binary() as stream:
        data = io.BytesIO(stream.read())
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that hold no data
            book = openpyxl.load_workbook(data, data_only=True)
    except Exception:  # a damaged archive can fail in any layer of the library
        hint = "open it in a spreadsheet and save it again as .xlsx, without a password"
        raise TreecError("this is not a workbook that can be read", source=file.name, hint=hint) from None

    # The library keeps only the cells that exist; asking for rows would fill in a sheet that has one far-off cell.
    filled = {
        page.title: {at: cell for at, cell in page._cells.items() if cell.value is not None}
        for page in book.worksheets
        if page.sheet_state == "visible" or page.title == wanted
    }
    if wanted is not None and wanted not in filled:
        hint = suggest(wanted, filled) or f"it has {', '.join(filled)}"
        raise TreecError(f"there is no sheet `{wanted}`", source=file.name, hint=hint)
    title = wanted or max(filled, key=lambda title: len(filled[title]), default="")
    texts = {at: _text(cell) for at, cell in filled.get(title, {}).items()}
    lines = sorted({line for line, _ in texts})
    for merged in book[title].merged_cells.ranges if texts else ():
        if top := texts.get((merged.min_row, merged.min_col)):
            texts |= {(line, merged.min_col): top for line in lines if merged.min_row < line <= merged.max_row}

    columns = sorted({column for _, column in texts})
    check_width(len(columns), file.name)
    # One empty row stands for each gap, since a gap sets titles apart.
    lines = sorted({*lines, *(line - 1 for line in lines if line > 1)})
    rows = [[texts.get((line, column), "") for column in columns] for line in lines]
    header = find_header(rows[:200], lines, file.name)
    batch = Batch.of_rows(rows[header + 1 :], lines[header + 1 :], len(columns)).without_blank_rows()
    sheet = Sheet.of_batch(file.name, rows[header], batch, lines[header])
    sheet.notices.extend(titles_notice(lines, rows, header))
    if wanted is None and sum(map(bool, filled.values())) > 1:
        sheet.notices.append(f"the largest sheet, `{title}`, was read; choose another with --sheet")
    return sheet


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool):
        digits = f"{value:.15g}"  # all that a spreadsheet shows; beyond it is the noise of its arithmetic
        if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
            return f"{Decimal(digits).scaleb(2):f}%"
        if re.fullmatch("00+", cell.number_format):
            return digits.zfill(len(cell.number_format))
        return str(value) if isinstance(value, int) else digits
    return text_of(value) or ""
