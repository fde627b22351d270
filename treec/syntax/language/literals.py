"""The value that a token stands for."""

import json
import math
import re
from datetime import date
from decimal import Decimal

from lark import Token

from treec.errors import suggest
from treec.rules.source import Place
from treec.rules.spelling import LARGEST_EXACT_INTEGER
from treec.rules.types import Value
from treec.syntax.mistakes import Mistake, place_of

_REQUOTED = {'"': '\\"', "\\'": "'"}


def constant(token: Token) -> Value:
    """A value in a test, where every number is a double."""
    match token.type:
        case "NUMBER" | "AMOUNT":
            return number(token, *place_of(token))
        case "DATE":
            return _date(token)
        case "BOOLEAN":
            return token[0] in "tT"
        case _:
            return text(token)


def outcome(token: Token) -> Value:
    """A value after `then`, where a whole number stays an integer."""
    value = constant(token)
    if isinstance(value, float) and token.lstrip("-−–").isdigit() and abs(value) <= LARGEST_EXACT_INTEGER:
        return int(value)
    return value


def points(token: Token) -> Decimal:
    return Decimal(repr(constant(token))).normalize() + 0


def text(token: Token) -> str:
    if token.type == "WORD":
        return str(token)
    body = token[1:-1].replace("``", "`") if token.type == "BACKTICKED" else token[1:-1]
    body = re.sub(r'\\.|"', lambda found: _REQUOTED.get(found[0], found[0]), body)
    try:
        decoded: str = json.loads(f'"{body}"', strict=False)
        decoded.encode()
    except ValueError:
        hint = "escapes are JSON's; write a backslash as `\\\\`"
        raise Mistake.at(token, "this text has an escape that cannot be read", hint) from None
    return decoded


def number(digits: str, line: int, column: int) -> float:
    written = digits.replace("−", "-").replace("–", "-")
    value = float(written) + 0.0  # no negative zero
    if abs(value) < LARGEST_EXACT_INTEGER:
        return value
    if not math.isfinite(value):
        raise Mistake("this number is too large", Place(line, column), "numbers are doubles, which end near 1.8e308")
    if written.lstrip("-").isdigit() and Decimal(written) != value:
        hint = "numbers are doubles; if this is a code or an identifier, put it in quotes"
        raise Mistake(f"`{digits}` has more digits than a number can hold", Place(line, column), hint)
    return value


def zone(token: Token) -> str:
    from zoneinfo import available_timezones

    if (name := text(token)) not in (known := available_timezones() - {"localtime"}):
        hint = suggest(name, known) or 'a zone is written as in "Europe/Berlin" or UTC'
        raise Mistake.at(token, f"there is no time zone `{name}`", hint)
    return name


def _date(token: Token) -> date:
    try:
        return date.fromisoformat(token)
    except ValueError:
        raise Mistake.at(token, f"there is no date `{token}`", "dates are written year-month-day") from None
