"""What a file holds, by its suffix."""

import re
from enum import Enum
from os import PathLike, fspath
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


def case_named_in(path: str | PathLike[str]) -> tuple[str, str | None]:
    """`FILE.sql:ALIAS` as its two parts."""
    found = re.fullmatch(r"(?is)(.*\.sql):([^/\\]+)", fspath(path))
    return (found[1], found[2]) if found and not Path(path).exists() else (fspath(path), None)


def format_of(path: str | PathLike[str]) -> Format | None:
    suffix = Path(Path(case_named_in(path)[0]).name.lower().removesuffix(".gz")).suffix
    return next((format for format in Format if suffix in format.value), None)
