"""How a target writes tests and constants. The forms themselves are data: scripts.toml and dialects.toml."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from treec.rules.statements import Input
from treec.rules.types import Type, Value


@dataclass(frozen=True)
class Forms:
    """How a column of one type is tested. In each form, {c} is the column, {v} a constant and {z} a time zone."""

    # What is compared, and what it is compared with.
    column: str = "{c}"
    literal: str = "{v}"
    # What stands for {c} if the column is declared `trimmed`.
    trimmed: str = "{c}"
    # Tests for a pattern: {n} is its length, {b} its length in UTF-8, and {p} what follows LIKE.
    patterns: Mapping[str, str] = field(default_factory=dict)
    true: str = ""
    false: str = ""
    null: str = ""
    not_null: str = ""
    # A blank is missing to the rules, yet is a value to the target: NaN, empty text, or `NA` among SQLite's numbers.
    blank: str = ""
    filled: str = ""
    # The value that a blank is compared as. If this is not given, a blank may pass any test.
    blank_as: float | str | None = None
    # Tests for a cell that the target would misread, at which it must stop.
    strays: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Notation:
    """All of a target's forms."""

    name: str
    # Forms for the words and signs of tests and of arithmetic. Besides those: `double` converts a number, `days` is a
    # date less a date, `if` gives {v} where {t} holds and is missing elsewhere, and `number` makes NaN missing.
    operators: Mapping[str, str]
    # By type: fields of `Forms`, and tables of variants that override them.
    types: Mapping[str, Mapping[str, Any]] = field(repr=False)
    # A longer chain of `and` or `or` is written in bracketed groups.
    longest_chain: int | None = None
    # A column, with its markers of missing made null.
    unmarked: str = "{c}"
    # Without guards, as a person would write it.
    is_plain: bool = False

    def forms_of(self, kind: Type, variants: Collection[str] = (), words: Collection[str] = ()) -> Forms:
        """In the data, {x} is short for the `column` form, {u} for `unmarked`, and {markers} for the markers.

        `words` are a column's own markers, as constants.
        """
        base = self.types[kind.compared_as]
        layers = [base, *(base[variant] for variant in variants if variant in base)]
        given = {role: form for layer in layers for role, form in layer.items() if role in Forms.__annotations__}
        column, markers = given.get("column", Forms.column), ", ".join([self.markers, *words])

        def expanded(form: Any) -> Any:
            if not isinstance(form, str):
                return form
            return form.replace("{x}", column).replace("{u}", self.unmarked).replace("{markers}", markers)

        strays = tuple(expanded(form) for layer in layers for form in layer.get("strays", ()))
        return replace(Forms(**{role: expanded(form) for role, form in given.items()}), strays=strays)

    def forms_for(self, column: Input, is_untyped: bool = False) -> Forms:
        return self.forms_of(column.type)

    def operand(self, column: Input, name: str) -> str:
        """What the forms of the column's type take for {c}."""
        return self.forms_for(column).trimmed.format(c=name) if column.trimmed else name

    @property
    def markers(self) -> str:
        return ""

    def constant(self, value: Value) -> str:
        """A value in a test."""
        raise NotImplementedError

    def outcome(self, value: Value) -> str:
        """A value that is given, or computed with."""
        return self.constant(value)


@cache
def notations_in(file: str) -> dict[str, dict[str, Any]]:
    """The fields of each notation in a file. The file's first table holds the defaults of the others."""
    tables = tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))
    defaults = next(iter(tables.values()))
    notations = {name: _merged(defaults, table) for name, table in tables.items()}
    for name, fields in notations.items():
        fields |= {"name": name, "types": {kind: fields.pop(kind) for kind in Type if kind in fields}}
    return notations


def _merged(defaults: dict[str, Any], table: dict[str, Any]) -> dict[str, Any]:
    inner = {key: _merged(defaults.get(key, {}), value) for key, value in table.items() if isinstance(value, dict)}
    return defaults | table | inner
