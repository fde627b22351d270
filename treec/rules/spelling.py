"""How names and values are written: in the rule language, and in a plain cell of data."""

import json
import re
import unicodedata
from collections.abc import Collection
from datetime import date
from decimal import Decimal
from functools import lru_cache

from treec.rules.types import Outcome

RESERVED = (
    *("if", "then", "otherwise", "rule", "assert", "input", "output", "match"),
    *("and", "or", "not", "is", "in", "between", "missing", "null", "true", "false"),
)
BARE_WORD = re.compile(rf"(?!(?i:{'|'.join(RESERVED)})\b)[^\W\d]\w*")

# Shared by the table reader and the generated Python, which must read a cell alike.
# Markers are missing in any case and padding, in every type of column but text.
MISSING_MARKERS = ("", "-", "?", "#n/a", "<na>", "n/a", "na", "nan", "nat", "none", "null", "\\n")
PLAIN_NUMBER = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))"
ISO_DATE = r"([0-9]{4})-([0-9]{2})-([0-9]{2})(?:[T ][0-9]{2}:[0-9]{2}[0-9:.]*(?:Z| ?UTC| ?[+-][0-9:]+)?)?"
GROUPED_NUMBER = r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?"
ORDERED_DATE = r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})(?:,? [0-9]{1,2}:[0-9:.]+(?: ?[AaPp][Mm])?)?"
# An ISO timestamp with an offset: its day, its hour and minute, and the hours and minutes of the offset.
INSTANT = r"([0-9-]{10})[T ]([0-9]{2}:[0-9]{2})[0-9:.]* ?(?:Z|UTC|([+-][0-9]{2}):?([0-9]{2})?(?::[0-9]{2})?)"
BOOLEANS = {"true": True, "false": False, "1": True, "0": False}

# Text that a spreadsheet would run. A sign before a number or a word, as in -5 and +ve, computes nothing.
FORMULA = r"\s*(?:[=@].|[+-](?![\w .,%]*$|[+-]*$|[0-9.]+[eE][+-][0-9]+$))"

# Every whole number up to here is a double of its own.
LARGEST_EXACT_INTEGER = 2**53


def spell(value: Outcome | Decimal) -> str:
    """A name or a constant in the rule language: `north`, `"far west"`, `50000`, `2024-01-31`, `missing`."""
    if value is None:
        return "missing"
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, str):
        return _spelled(value)
    return cell_text(value).removesuffix(".0")


@lru_cache(4096, typed=True)
def _spelled(text: str) -> str:
    return text if BARE_WORD.fullmatch(text) else quote(text)


def quote(text: str) -> str:
    """A JSON string in which every character shows."""
    quoted = json.dumps(text, ensure_ascii=False)
    return quoted if quoted.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in quoted)


def cell_text(value: Outcome) -> str:
    """A value as a cell of CSV holds it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date) else str(value)


def csv_text(value: Outcome) -> str:
    """As treec writes a value of its own into CSV: a leading quote keeps a spreadsheet from running it."""
    text = cell_text(value)
    return f"'{text}" if re.match(FORMULA, text, re.DOTALL) else text


def could_be_marker(value: Outcome) -> bool:
    """Whether it is text that no target would read as a number, a date or a boolean."""
    return isinstance(value, str) and not re.match(r"(?i)[\s.,+-]*(?:\d|(?:inf|infinity|true|false)\s*$)|\s*$", value)


def fold(text: str) -> str:
    """The same for spellings that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\u200b", "").casefold().split())


def some_of(values: Collection[Outcome], most: int = 5) -> str:
    """The first few, for a message."""
    return ", ".join(map(spell, list(values)[:most])) + ", …" * (len(values) > most)
