"""Open a source of rows: a file by its format, or an object by its kind."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from treec.errors import TreecError
from treec.io.delimited import read_delimited
from treec.io.files import InputFile
from treec.io.formats import Format
from treec.io.frames import columns_sheet, polars_sheet, read_parquet
from treec.io.records import read_json, records_sheet
from treec.io.sheet import Sheet
from treec.options import ReadingOptions


def open_sheet(data: Any, options: ReadingOptions) -> Sheet:
    """`data` is a file, a polars or pandas frame, a mapping of columns, or rows as mappings."""
    if isinstance(data, Sheet):
        return data
    if file := InputFile.of(data):
        return _read_file(file, options)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return polars_sheet(data)
    if isinstance(data, Mapping) or ("pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)):
        return columns_sheet(data)
    if isinstance(data, Iterable):
        return records_sheet("<rows>", list(data))
    raise TreecError(f"a {type(data).__name__} is not a table", hint="give a path, a data frame or a list of mappings")


def _read_file(file: InputFile, options: ReadingOptions) -> Sheet:
    match file.format:
        case Format.DELIMITED | None:
            return read_delimited(file)
        case Format.JSON:
            return read_json(file)
        case Format.PARQUET:
            return read_parquet(file)
        case Format.YAML:
            from treec.io.spec import read_spec

            return open_sheet(read_spec(file).data, options)
        case Format.EXCEL:
            from treec.io.workbook import read_workbook

            return read_workbook(file, options.sheet)
        case Format.UNREADABLE:
            raise TreecError(
                "treec does not read files of this kind", source=file.name, hint="save it as .csv or .xlsx"
            )
    raise TreecError("a table of data belongs here, not rules or code", source=file.name)
