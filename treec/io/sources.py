"""Open a source of rows: a file by its format, or an object by its kind."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from treec.errors import TreecError
from treec.io.delimited import read_delimited
from treec.io.files import InputFile
from treec.io.formats import Format
from treec.io.sheet import Sheet
from treec.options import ReadingOptions, flag_of

# The options that only some formats take. A file of no known format is delimited text.
_TAKEN_BY = {
    "sheet": {Format.EXCEL},
    "encoding": {Format.DELIMITED, Format.ARFF, Format.JSON, Format.YAML},
    "columns": {Format.DELIMITED, Format.EXCEL},
    "no_header": {Format.DELIMITED, Format.EXCEL},
}


def open_sheet(data: Any, options: ReadingOptions) -> Sheet:
    """`data` is a file, a polars or pandas frame, a mapping of columns, or rows as mappings."""
    file = InputFile.of(data)
    if file and file.format is Format.YAML:
        from treec.io.spec import read_spec

        return open_sheet(read_spec(file, options.encoding).data, options)
    if isinstance(data, Sheet):
        _refuse_options(options, Format.YAML, data.source)
        return data
    if file:
        _refuse_options(options, file.format or Format.DELIMITED, file.name)
        sheet = _read_file(file, options)
        sheet.notices.extend(file.notices)
        return sheet
    _refuse_options(options, None, "a table in memory")
    return _in_memory(data)


def _in_memory(data: Any) -> Sheet:
    from treec.io.frames import columns_sheet, polars_sheet
    from treec.io.records import records_sheet

    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return polars_sheet(data)
    if isinstance(data, Mapping) or ("pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)):
        return columns_sheet(data)
    if isinstance(data, Iterable):
        return records_sheet("<rows>", list(data))
    raise TreecError(f"a {type(data).__name__} is not a table", hint="give a path, a data frame or a list of mappings")


def _refuse_options(options: ReadingOptions, format: Format | None, source: str) -> None:
    for name, formats in _TAKEN_BY.items():
        if getattr(options, name) and format not in formats:
            raise TreecError(f"{flag_of(name)} does not apply to {source}")


def _read_file(file: InputFile, options: ReadingOptions) -> Sheet:
    match file.format:
        case Format.DELIMITED | None:
            return read_delimited(file, options)
        case Format.JSON:
            from treec.io.json_rows import read_json

            return read_json(file, options.encoding)
        case Format.PARQUET:
            from treec.io.frames import read_parquet

            return read_parquet(file)
        case Format.ARFF:
            from treec.io.arff import read_arff

            return read_arff(file, options.encoding)
        case Format.EXCEL:
            from treec.io.workbook import read_workbook

            return read_workbook(file, options)
        case Format.UNREADABLE:
            hint = "save it as .csv or .xlsx"
            raise TreecError(f"treec does not read {file.path.suffix} files", source=file.name, hint=hint)
    raise TreecError("a table of data belongs here, not rules or code", source=file.name)
