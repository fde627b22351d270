"""Dates as people write them: 2024-01-31 and 31/01/2024 and Jan 31, 2024. A time of day is dropped."""

import re

import polars as pl

from treec.rules.spelling import ISO_DATE
from treec.rules.types import DateOrder

UNIX_EPOCH = 719_163
_TIME = r"(?i)(?:T|,?\s+)[0-9]{1,2}:[0-9]{2}[0-9:.]*\s?(?:[AP]M)?\s?(?:Z|UTC|GMT|[+-][0-9:]+)?$"
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:n]: str(at) for at, name in enumerate(_MONTHS, 1) for n in (3, 9)} | {"sept": "9"}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _YEAR = r"(?<day>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?<year>[0-9]{4}|[0-9]{2})"
_UNAMBIGUOUS = (
    r"(?<year>[0-9]{4})[-/.](?<month>[0-9]{1,2})[-/.](?<day>[0-9]{1,2})",
    rf"{_WEEKDAY}{_DAY}\.?[-/ ]?(?<month>[a-z]{{3,9}})\.?,?[-/ ]?{_YEAR}",
    rf"{_WEEKDAY}(?<month>[a-z]{{3,9}})\.?[-/ ]{_DAY},?[-/ ]{_YEAR}",
)
# With points and a short year, only 31.01.24 is a date: 1.2.10 is a version.
_EITHER_WAY = (
    rf"(?<day>[0-9]{{1,2}})[-/](?<month>[0-9]{{1,2}})[-/]{_YEAR}",
    r"(?<day>[0-9]{1,2})\. ?(?<month>[0-9]{1,2})\. ?(?<year>[0-9]{4})",
    r"(?<day>[0-9]{2})\.(?<month>[0-9]{2})\.(?<year>[0-9]{2})",
)


def plain_dates(cells: pl.Series) -> pl.Series:
    """Ordinals; null where a cell is not an ISO date."""
    days = cells.str.head(10).str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64) + UNIX_EPOCH
    return pl.select(pl.when(cells.str.contains(f"^{ISO_DATE}$") & (days > 0)).then(days)).to_series()


def read_dates(cells: pl.Series) -> dict[DateOrder, pl.Series]:
    """By the order of day and month, each cell's ordinal; null where it is no date."""
    cells = cells.str.replace(_TIME, "").str.to_lowercase().str.replace_all(r"\s+", " ")
    swapped = [re.sub("<day>(.*)<month>", r"<month>\1<day>", pattern) for pattern in _EITHER_WAY]
    return {
        order: pl.select(pl.coalesce(_ordinals(cells, pattern) for pattern in (*_UNAMBIGUOUS, *patterns))).to_series()
        for order, patterns in ((DateOrder.DAY_FIRST, _EITHER_WAY), (DateOrder.MONTH_FIRST, swapped))
    }


def _ordinals(cells: pl.Series, pattern: str) -> pl.Series:
    year, month = pl.col("year"), pl.col("month").replace(_MONTH_NUMBERS)
    # Spreadsheets take 00 to 29 for this century.
    century = (
        pl.when(year.str.len_chars() == 4).then(pl.lit("")).when(year < "30").then(pl.lit("20")).otherwise(pl.lit("19"))
    )
    iso = century + year + "-" + month.str.zfill(2) + "-" + pl.col("day").str.zfill(2)
    return plain_dates(cells.str.extract_groups(f"^{pattern}$").struct.unnest().select(iso).to_series())
