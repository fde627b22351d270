"""Pick the reader for a file, by its extension, or for an object, by its kind."""

import sys
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import polars as pl

from treec.errors import TreecError
from treec.io.delimited import read_delimited
from treec.io.files import YAML_SUFFIXES, InputFile
from treec.io.frames import columns_sheet, polars_sheet, read_parquet
from treec.io.records import read_json, records_sheet
from treec.io.sheet import Sheet


def open_sheet(data: Any, sheet: str | None = None) -> Sheet:
    """`data` is a path, a polars or pandas frame, a mapping of columns, or rows as mappings."""
    if isinstance(data, Sheet):
        return data
    if isinstance(data, str | PathLike):
        return _read_file(InputFile(data), sheet)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return polars_sheet(data)
    if isinstance(data, Mapping) or ("pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)):
        return columns_sheet(data)
    if isinstance(data, Iterable):
        return records_sheet("<rows>", list(data))
    raise TreecError(f"a {type(data).__name__} is not a table", hint="give a path, a data frame or a list of mappings")


def _read_file(file: InputFile, sheet: str | None) -> Sheet:
    if file.suffix in YAML_SUFFIXES:
        from treec.io.spec import read_spec

        return open_sheet(read_spec(file).data, sheet)
    if file.suffix in (".json", ".jsonl", ".ndjson"):
        return read_json(file)
    if file.suffix in (".parquet", ".pq"):
        return read_parquet(file)
    if file.suffix in (".xlsx", ".xlsm"):
        from treec.io.workbook import read_workbook

        return read_workbook(file, sheet)
    if file.suffix in (".xls", ".ods", ".numbers", ".zip"):
        raise TreecError(f"treec does not read {file.suffix} files", source=file.name, hint="save it as .csv or .xlsx")
    if file.suffix in (".rules", ".sql", ".py", ".html"):
        raise TreecError("a table of data belongs here, not rules or code", source=file.name)
    return read_delimited(file)
