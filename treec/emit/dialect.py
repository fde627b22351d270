"""A SQL dialect, as dialects.toml describes it, and the names and literals that it takes."""

import math
import re
from dataclasses import dataclass, replace
from datetime import date
from fractions import Fraction
from functools import cache, cached_property
from typing import Any

from treec.emit.notation import Forms, Notation, notations_in
from treec.errors import TreecError, suggest
from treec.rules.spelling import MISSING_MARKERS, cell_text, spell
from treec.rules.statements import Definition, Input
from treec.rules.types import DecimalMark, Outcome, Type, Value

DEFAULT, STANDARD = "sqlite", "standard"
_ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "sqlserver", "tsql": "sqlserver"}

# What psycopg and PyMySQL (%), SQLAlchemy (:name), Jinja and Spark ({, ${) and some engines (\) would rewrite.
REWRITTEN = re.compile(r"[%{}\\]|(?<!\w):(?=[\w$])")
_REWRITTEN_BY_ENGINES = re.compile(r"\\|\$(?=\{)")


@dataclass(frozen=True, kw_only=True)
class Dialect(Notation):
    engines: str
    # sqlglot's name for it.
    parser: str
    quote: str = '""'
    # The case of a name that was written without quotes. With none, it ignores the case of all names.
    fold: str
    forbidden_in_names: tuple[str, ...] = ()
    # Engines take far more, but sqlglot must be able to read it back.
    max_depth: int = 30
    # It renames a second column of one name, where other engines raise an error.
    renames_twins: bool = False
    never: str = "1 = 0"
    stop: str = ""
    stop_note: str = ""
    truth: tuple[str, str] = ("FALSE", "TRUE")
    # Without an exponent a literal is a decimal, which is not compared as a double is.
    needs_exponent: bool = False
    # SQLite before 3.43 does, and so misreads a decimal that lies almost halfway between two doubles.
    rounds_decimals_twice: bool = False
    prefix: str = ""
    escaped_prefix: str = ""
    escape: str | None = None
    escape_quotes: bool = False
    character: str | None = None
    hexadecimal: str | None = None
    hexadecimal_encoding: str = "utf-8"
    # Other spellings of its forms, each as role, type and text, which are read and never written.
    also_read: tuple[tuple[Any, str, str], ...] = ()

    def forms_for(self, column: Input, is_untyped: bool = False) -> Forms:
        if self.is_plain or column.blank or (isinstance(column, Definition) and column.type is not Type.TEXT):
            return self.forms_of(column.type)
        if isinstance(column, Definition):  # it has its type and no blanks, but the connection's collation
            return replace(self.forms_of(Type.TEXT, ["guarded"]), blank="", filled="", blank_as=None)
        is_spelled = column.decimal_mark is DecimalMark.COMMA or column.date_order is not None
        needs = {"untyped": is_untyped, "spelled": is_spelled, "zoned": column.zone is not None}
        variants = [variant for variant, is_needed in needs.items() if is_needed]
        if any(variant not in self.types[column.type.compared_as] for variant in variants):
            message = f"{self.engines} cannot read `{column.name}` as it is declared"
            raise TreecError(message, hint="convert the column in a view, and declare just its type")
        variants = variants or ["marked"] * bool(column.markers)
        words = [*map(self.string, column.lowered_markers)]
        forms = self.forms_of(column.type, ["guarded", *variants, *["utc"] * (column.zone == "UTC")], words)
        return replace(forms, filled=f"NOT ({forms.blank})") if is_untyped else forms

    @cached_property
    def markers(self) -> str:
        return ", ".join(map(self.string, MISSING_MARKERS))

    def identifier(self, name: str, folded: bool = False) -> str:
        """`folded` is for a table that was created without quotes around its names."""
        if any(part in name for part in ["\0", "\r", *self.forbidden_in_names]):
            raise TreecError(f"{self.engines} cannot take `{spell(name)}` as a name", hint="rename the column")
        if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            unquoted = {"lower": name.lower(), "upper": name.upper()}.get(self.fold, name)
            if self.is_plain and (folded or unquoted == name) and name.upper() not in _keywords():
                return name
            name = unquoted if folded else name
        opening, closing = self.quote[0], self.quote[1]
        return opening + name.replace(closing, closing * 2) + closing

    def constant(self, value: Value) -> str:
        if isinstance(value, date):
            return self.string(value.isoformat()).removeprefix(self.prefix)
        return self._double(value, spell(value)) if isinstance(value, float) else self.outcome(value)

    def outcome(self, value: Outcome) -> str:
        if value is None:
            return "NULL"
        if isinstance(value, str):
            return self.string(value)
        if isinstance(value, bool):
            return self.truth[value]
        if isinstance(value, date):
            return self.forms_of(Type.DATE).literal.format(v=self.constant(value))
        return self._double(value, cell_text(value)) if isinstance(value, float) else str(value)

    def string(self, text: str) -> str:
        awkward = {found.start() for found in (_REWRITTEN_BY_ENGINES if self.is_plain else REWRITTEN).finditer(text)}
        awkward.update(i for i, c in enumerate(text) if not c.isprintable() or (c == "'" and self.escape_quotes))
        plain = [char.replace("'", "''") for char in text]
        if awkward and self.hexadecimal:
            return self.hexadecimal.format(v=text.encode(self.hexadecimal_encoding).hex().upper())
        if awkward and self.escape:
            body = (self.escape.format(v=ord(c)) if i in awkward else plain[i] for i, c in enumerate(text))
            return f"{self.escaped_prefix}'{''.join(body)}'"
        if not (awkward and self.character):
            return f"{self.prefix}'{''.join(plain)}'"
        pieces, start = [], 0
        for index in [*sorted(awkward), len(text)]:
            pieces += [f"'{''.join(plain[start:index])}'"] if start < index else []
            pieces += [self.character.format(v=ord(char)) for char in text[index : index + 1]]
            start = index + 1
        return f"({' || '.join(pieces)})"

    def _double(self, number: float, digits: str) -> str:
        """Digits that the engine reads as this very double."""
        if self.rounds_decimals_twice and _is_nearly_halfway(number, digits):
            return f"{number:.16e}"
        return f"{spell(number)}e0" if self.needs_exponent and not self.is_plain and "e" not in digits else digits


def _is_nearly_halfway(number: float, digits: str) -> bool:
    return abs(Fraction(digits) - Fraction(number)) > Fraction(math.ulp(number)) * Fraction(499, 1000)


def dialect_named(name: str | None, plain: bool = False) -> Dialect:
    """With no name it is SQLite or, if plain, standard SQL."""
    key = (name or (STANDARD if plain else DEFAULT)).lower()
    dialect = dialects().get(_ALIASES.get(key, key))
    if dialect is None or (dialect.name == STANDARD and not plain):
        known = [other for other in dialects() if other != STANDARD]
        hint = suggest(key, known) or f"the dialects are {', '.join(known)}; for any other engine, give --plain alone"
        raise TreecError(f"there is no SQL dialect `{name}`", hint=hint)
    return replace(dialect, is_plain=True) if plain else dialect


@cache
def dialects() -> dict[str, Dialect]:
    fields_of = notations_in("dialects.toml")
    return {name: Dialect(is_plain=name == STANDARD, **fields) for name, fields in fields_of.items()}


@cache
def _keywords() -> frozenset[str]:
    """Words that need quotes on some engine. Quotes never hurt, so the list errs on the long side."""
    import sqlglot

    engines = [sqlglot.Dialect.get_or_raise(name) for name in ("redshift", *(d.parser for d in dialects().values()))]
    reserved = (word for engine in engines for word in engine.generator_class.RESERVED_KEYWORDS)
    known = (word for engine in engines for words in engine.tokenizer_class.KEYWORDS for word in words.split())
    return frozenset(map(str.upper, (*reserved, *known)))
