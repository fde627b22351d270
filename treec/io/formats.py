"""What a file holds, by its suffix."""

from enum import Enum
from os import PathLike
from pathlib import Path
from typing import Any


class Format(Enum):
    DELIMITED = (".csv", ".tsv", ".tab")
    ARFF = (".arff",)
    EXCEL = (".xlsx", ".xlsm")
    JSON = (".json", ".jsonl", ".ndjson")
    PARQUET = (".parquet", ".pq")
    YAML = (".yaml", ".yml")
    UNREADABLE = (".xls", ".ods", ".numbers", ".zip")
    RULES = (".rules",)
    SQL = (".sql",)
    CODE = (".py", ".js", ".mjs", ".html", ".htm")

    @property
    def is_table(self) -> bool:
        return self not in (Format.RULES, Format.SQL, Format.CODE)


def format_of(path: str | PathLike[str]) -> Format | None:
    suffix = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    return next((format for format in Format if suffix in format.value), None)


def open_sheet(data: Any, sheet: str | None = None) -> Any:
    from treec.io import sources
    from treec.options import ReadingOptions

    return sources.open_sheet(data, ReadingOptions(sheet=sheet))
