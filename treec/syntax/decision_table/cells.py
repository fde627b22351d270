"""The grammar of a cell.

    cell        = "" | "-" | "*" | [SUBJECT] ["is"] ( list | "not" "(" list ")" | ["not"] "in" "(" list ")" )
                | [SUBJECT] ( "!=" | "not" ) list
    list        = alternative { ("," | "or") alternative }
    alternative = "missing" | ["="] WORD | bound { "and" bound } | WORD ".." WORD | "between" WORD "and" WORD
    bound       = [SUBJECT] ("<" | "<=" | ">" | ">=") WORD

SUBJECT is `?` or the column's own name. A WORD is whatever is left, so parsing is total; the reader then requires each
to be a number, a date, a boolean, quoted, or plain text.
"""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from treec.rules.conditions import Op
from treec.rules.spelling import ISO_DATE, LARGEST_EXACT_INTEGER
from treec.rules.types import Outcome, Type
from treec.syntax.signs import ORDERS

ANY_VALUE = ("", "-", "–", "—", "*")

_FLAGS = re.IGNORECASE | re.DOTALL
_QUOTED = r'"(?:[^"]|"")*"|“[^”]*”'
_SIGNS = ORDERS | {"=>": Op.GE, "=<": Op.LE}
_BOUND = re.compile(rf"({'|'.join(_SIGNS)})\s*(.+)", _FLAGS)
_RANGE = re.compile(rf"([\[(\]]?)\s*({_QUOTED}|[^\"“]*?\d)\s*(?:\.\.(?!\.)|…)\s*({_QUOTED}|\S*\d)\s*([\])\[]?)", _FLAGS)
_BETWEEN = re.compile(r"between\s+(\S*\d)\s+and\s+(\S*\d)", _FLAGS)
# The same, of texts that have an order.
_TEXT_RANGE = re.compile(r"([\[(\]]?)\s*(.+?)\s*(?:\.\.(?!\.)|…)\s*(.+?)\s*([\])\[]?)", _FLAGS)
_TEXT_BETWEEN = re.compile(r"between\s+(.+?)\s+and\s+(.+)", _FLAGS)
_BRACKETED = re.compile(r"(?:(not)\s*|(not\s+)?in\s*)\((.+)\)", _FLAGS)
# `not` before a bare word is left to that word, since `not started` may be a value.
_NEGATED = re.compile(r'(?:!=|<>|≠|not\s+(?=missing$|between\s|[-<>≤≥\d\["“]))\s*(.+)', _FLAGS)
_COMMA_IN_NUMBER = re.compile(r"\d,\d{3}(?!\d)|[<>=≤≥.…]\s*-?\d+,\d|\d,\d+\s*(?:\.\.|…)|^\D*\d+,\d+\D*$")


class Doubt(Exception):
    """Some text has two `readings`. `how` is the way to write the one that is a test."""

    def __init__(self, text: str, readings: str, how: str) -> None:
        super().__init__(text)
        self.text, self.readings, self.how = text, readings, how


class Alternative(NamedTuple):
    """Holds if each word compares with the value by its op. With no words, it is `missing`."""

    words: tuple[str, ...] = ()
    ops: tuple[Op, ...] = ()

    @property
    def is_value(self) -> bool:
        return self.ops == (Op.EQ,)

    @property
    def is_bounds(self) -> bool:
        return bool(self.ops) and not self.is_value


class Cell(NamedTuple):
    """With no alternatives, it takes any value."""

    alternatives: tuple[Alternative, ...] = ()
    negated: bool = False


def parse_cell(text: str, column: str) -> Cell:
    if text in ANY_VALUE:
        return Cell()
    if _COMMA_IN_NUMBER.search(re.sub(_QUOTED, "", text)):
        how = "a number without commas, as 20000.5; a list with a space after each comma; a range as 18..65"
        raise Doubt(text, "one number or a list", how)
    test = re.sub(r"^is\s+(?=not\s|missing$)", "", _without_subject(text, column), flags=_FLAGS)
    if found := _BRACKETED.fullmatch(test):
        return Cell(_alternatives(found[3], column), negated=bool(found[1] or found[2]))
    if found := _NEGATED.fullmatch(test):
        if not _BETWEEN.fullmatch(found[1]) and _split(found[1], r"\s(?:or|and)\s")[1:]:
            raise Doubt(text, "a negation of all or of a part", "not(a, b) for none of these")
        return Cell(_alternatives(found[1], column), negated=True)
    return Cell(_alternatives(test, column))


def with_text_ranges(cell: Cell) -> Cell:
    """In a column of ordered text, `B..D` and `between B and D` are ranges, though their ends are not numbers."""

    def reread(item: Alternative) -> Alternative:
        if not item.is_value or is_quoted(item.words[0]):
            return item
        return _range(item.words[0], _TEXT_BETWEEN, _TEXT_RANGE) or item

    return cell._replace(alternatives=tuple(map(reread, cell.alternatives)))


def _range(text: str, between: re.Pattern[str], dotted: re.Pattern[str]) -> Alternative | None:
    if found := between.fullmatch(text):
        return Alternative(found.groups(), (Op.GE, Op.LE))
    if found := dotted.fullmatch(text):
        opening, low, high, closing = found.groups()
        ops = Op.GE if opening in ("", "[") else Op.GT, Op.LE if closing in ("", "]") else Op.LT
        return Alternative((low, high), ops)
    return None


def _without_subject(text: str, column: str) -> str:
    test = r"[<>=≤≥≠]|!=|(?<=[\s?])(?:is\s+(?:not\s+)?missing$|(?:not\s+)?(?:in\s*\(|between\s)|(?-i:is|not)\s)"
    return re.sub(rf"^(?:\?|{re.escape(column)})\s*(?={test})", "", text, flags=_FLAGS)


def _alternatives(text: str, column: str) -> tuple[Alternative, ...]:
    alternatives = []
    for item in _split(text, ",") or [text]:
        parts = [_alternative(part, column) for part in _split(item, r"\sor\s") or [item]]
        # Between bare words, `or` may be part of a name, so the item is left whole for `plain_text` to refuse.
        is_name = parts[1:] and any(part.is_value and is_bare_text(part.words[0]) for part in parts)
        alternatives += [Alternative((item,), (Op.EQ,))] if is_name else parts
    return tuple(alternatives)


def _alternative(text: str, column: str) -> Alternative:
    text = _without_subject(text, column)
    if text.lower() == "missing":
        return Alternative()
    parts = [_BOUND.fullmatch(_without_subject(part, column)) for part in _split(text, r"\sand\s")]
    if (bounds := [part for part in parts if part]) and all(parts):
        return Alternative(tuple(bound[2] for bound in bounds), tuple(_SIGNS[bound[1]] for bound in bounds))
    return _range(text, _BETWEEN, _RANGE) or Alternative((re.sub(r"^==?\s*(?=[^=])", "", text),), (Op.EQ,))


def _split(text: str, separator: str) -> list[str]:
    """The parts that are not empty. A separator inside quotes parts nothing."""
    cuts = [found.span(1) for found in re.finditer(f"{_QUOTED}|({separator})", text, _FLAGS) if found[1]]
    ends = [0, *(end for cut in cuts for end in cut), len(text)]
    return [part for start, end in zip(ends[::2], ends[1::2], strict=True) if (part := text[start:end].strip())]


def is_quoted(word: str) -> bool:
    return re.fullmatch(_QUOTED, word) is not None


def is_bare_text(word: str) -> bool:
    return not is_quoted(word) and type_of_words([word]) is Type.TEXT


def type_of_words(words: list[str]) -> Type:
    """The first type that can read them all."""
    return next((kind for kind, read in READERS.items() if words and None not in map(read, words)), Type.TEXT)


def type_of_values(words: list[str]) -> Type:
    """The same, but `1.1` beside `1.10` are labels, as of sections, which would be one as numbers."""
    kind = type_of_words(words)
    fractions = {found.groups() for word in words if (found := re.fullmatch(r"(\d+)\.(\d*[1-9]0*)", word))}
    are_labels = len({(whole, digits.rstrip("0")) for whole, digits in fractions}) < len(fractions)
    return Type.TEXT if are_labels else kind


def _number(word: str) -> float | None:
    word = word.replace("−", "-")
    is_plain = re.fullmatch(r"[-+]?(?!0[0-9])([0-9]++\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", word)
    return float(word) + 0.0 if is_plain and abs(float(word)) < LARGEST_EXACT_INTEGER else None


def _date(word: str) -> date | None:
    """A spreadsheet may add midnight to a date. Any other time of day would be lost."""
    word = re.sub(r'^date\("(.*)"\)$', r"\1", word)  # as DMN writes it
    is_day = re.fullmatch(ISO_DATE, word) and not re.search("[1-9]", word[10:])
    try:
        return date.fromisoformat(word[:10]) if is_day else None
    except ValueError:
        return None


def _text(word: str) -> str:
    if word.startswith('"') and is_quoted(word):
        return word[1:-1].replace('""', '"')
    return word[1:-1] if re.fullmatch(r'["“].*["”]', word, re.DOTALL) else word


READERS: dict[Type, Callable[[str], Outcome]] = {
    Type.BOOLEAN: lambda word: {"true": True, "false": False}.get(word.lower()),
    Type.NUMBER: _number,
    Type.DATE: _date,
    Type.TEXT: _text,
}
