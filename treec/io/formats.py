"""What a file holds, by its suffix."""

from enum import Enum
from os import PathLike
from pathlib import Path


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
