"""Numbers as people write them: 1,234.5 and 1.234,5 and $12 and 13.5% and (40) and 40.00-."""

import math
from typing import NamedTuple

import polars as pl

from treec.rules.spelling import PLAIN_NUMBER
from treec.rules.types import DecimalMark

COMMA_NUMBER = r"[+-]?[0-9]+(?:,[0-9]+)?(?:[eE][+-]?[0-9]+)?"
LEADING_ZERO = "^0[0-9]+$"
_CURRENCY = r"(?:US|R|C|A)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|kr\.?|zł|Kč"
_PARTS = (
    rf"^(?<open>\()?(?<sign>[-−–+])?(?<before>{_CURRENCY})?\s?(?<inner_sign>[-−–])?"
    rf"(?<digits>[0-9.,][0-9.,'’\s]*?(?:[eE][-+]?[0-9]+)?)(?<last_sign>[-−–])?"
    rf"\s?(?<after>{_CURRENCY}|%)?(?<close>\))?$"
)
_DIGITS = {
    ".": r"^(?:[0-9]*|[1-9][0-9]{0,2}(?:[,'’\s][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?(?:[eE].+)?$",
    ",": r"^(?:[0-9]*|[1-9][0-9]{0,2}(?:[.'’\s][0-9]{3})+)(?:,[0-9]+)?(?:[eE].+)?$",
}


class Numbers(NamedTuple):
    # By decimal mark, what each cell is worth; null where it is no number.
    readings: dict[DecimalMark, pl.Series]
    units: pl.Series


def plain_numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is not a number as programs write them."""
    numbers = cells.cast(pl.Float64, strict=False)
    return numbers.fill_nan(None) if math.isnan(numbers.sum()) else numbers


def comma_numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is not a number as programs write them with a decimal comma."""
    numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~cells.str.contains(f"^{COMMA_NUMBER}$"), None)


def has_leading_zero(cells: pl.Series) -> bool:
    """Whether some cell is like 00501."""
    suspects = cells.filter(cells < "0:")  # the character after 9
    return str(suspects.max() or "") >= "00" and bool(suspects.str.contains(LEADING_ZERO).any())


def read_numbers(cells: pl.Series) -> Numbers:
    parts = cells.str.extract_groups(_PARTS).struct.unnest()
    digits, bracketed = pl.col("digits"), pl.col("open").is_not_null()
    negative = bracketed | (pl.coalesce("inner_sign", "sign", "last_sign", pl.lit("+")) != "+")
    # Ledgers put the minus last. Without decimals it may be a grade or an open range, as `2-` and `65-` are.
    is_amount = digits.str.contains("[.,][0-9]+$") & pl.coalesce("open", "sign", "inner_sign").is_null()
    is_well_signed = (bracketed == pl.col("close").is_not_null()) & (pl.col("last_sign").is_null() | is_amount)
    infinite = pl.when(cells.str.contains(f"^{PLAIN_NUMBER}$") & digits.is_null()).then(plain_numbers(cells))
    readings = {}
    for mark, pattern in _DIGITS.items():
        size = digits.str.replace_all(f"[^0-9eE{mark}+-]", "").str.replace(",", ".").cast(pl.Float64, strict=False)
        is_number = digits.str.contains(pattern) & is_well_signed
        reading = pl.when(is_number).then(pl.when(negative).then(-size).otherwise(size)).otherwise(infinite)
        readings[DecimalMark(mark)] = parts.select(reading).to_series()
    return Numbers(readings, parts.select(pl.coalesce("before", "after")).to_series())


def decimal_mark(cells: pl.Series, separator: str | None) -> DecimalMark | None:
    """The decimal mark that a file's cells and separator point to, for a column that fits both; None if in doubt."""
    if not cells.str.contains(r"[0-9],[0-9]").any() and separator != ";":
        return DecimalMark.POINT
    numbers = read_numbers(cells.str.strip_chars())
    point, comma = (numbers.readings[mark].is_not_null() for mark in DecimalMark)
    says_point, says_comma = (point & ~comma).any() or numbers.units.is_in(["$", "£"]).any(), (comma & ~point).any()
    if separator == ",":
        # Spreadsheets that write decimal commas part their cells with semicolons.
        return None if says_comma else DecimalMark.POINT
    return None if says_point == says_comma else DecimalMark.POINT if says_point else DecimalMark.COMMA
