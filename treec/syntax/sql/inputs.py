"""The inputs of a SQL CASE: its columns, and the expressions that have to stand as inputs of their own."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from treec.rules.ast import Input, Place, Type
from treec.syntax.mistakes import Mistake
from treec.syntax.sql.forms import Recogniser, bare


@dataclass(frozen=True)
class Counterpart:
    """Rules that the SQL will be compared with, which can settle the case of a name and the type of a column."""

    inputs: Mapping[str, Input] = field(default_factory=dict)
    # If they are SQL too: by a column's name in lower case, the tables that it was taken from.
    tables: Mapping[str, set[str]] = field(default_factory=dict)


class Inputs:
    def __init__(self, statements: list[Any], forms: Recogniser, parser: str, other: Counterpart) -> None:
        self._forms, self._parser, self._other = forms, parser, other
        self._spellings = {name.lower(): name for name in other.inputs}
        self._types: dict[str, Type | None] = {}
        self._trimmed: dict[str, bool] = {}
        self.opaque: dict[str, Place | None] = {}
        self.tables: defaultdict[str, set[str]] = defaultdict(set)
        cases = (
            case
            for statement in statements
            for case in statement.find_all(exp.Case)
            if not case.find_ancestor(exp.Case)
        )
        for column in (column for case in cases for column in case.find_all(exp.Column)):
            self.tables[column.name.lower()].update([column.table.lower()] if column.table else [])

    def declarations(self) -> dict[str, Input]:
        """A column that is only tested for NULL has the type that the other rules give it, or else is text."""
        return {
            name: Input(name, kind or self._usual_type(name) or Type.TEXT, trimmed=self._trimmed.get(name, False))
            for name, kind in self._types.items()
        }

    def sql(self, node: Any) -> str:
        return str(node.sql(dialect=self._parser, comments=False))

    def unwrapped(self, node: Any) -> tuple[Any, Type | None, bool]:
        """What stands inside treec's own casts, the type that they give it, and whether they trim it."""
        for form, inner in self._forms.matches(bare(node), "column", "trimmed"):
            column, kind, trimmed = self.unwrapped(inner)
            if isinstance(column, exp.Column) and kind in (None, form.type):
                return column, form.type, trimmed or form.role == "trimmed"
        return bare(node), None, False

    def expected_type(self, node: Any) -> Type | None:
        column, wrapped_as, _ = self.unwrapped(node)
        if wrapped_as or not isinstance(column, exp.Column):
            return wrapped_as
        name = self._name_of(column)
        return self._types.get(name) or self._usual_type(name)

    def use(self, node: Any, kind: Type | None, place: Place | None) -> str:
        """The name of the input that the node is, compared as that type."""
        column, wrapped_as, trimmed = self.unwrapped(node)
        kind = kind or wrapped_as
        is_column = isinstance(column, exp.Column) and wrapped_as in (None, kind)
        name = self._name_of(column) if is_column else self.sql(bare(node))
        if is_column and kind is Type.TEXT and self._trimmed.setdefault(name, trimmed) != trimmed:
            name, is_column = f"TRIM({name})" if trimmed else f"{name} (untrimmed)", False
        if not is_column or self._needs_its_table(column):
            self.opaque.setdefault(name, place)
        if self._types.get(name) is None:
            self._types[name] = kind
        elif kind not in (None, self._types[name]):
            message = f"`{name}` is compared with {kind} values here, and with {self._types[name]} values before"
            raise Mistake(message, place, "engines convert between types in different ways; use one type")
        return name

    def _usual_type(self, name: str) -> Type | None:
        return self._other.inputs[name].type.compared_as if name in self._other.inputs else None

    def _needs_its_table(self, column: Any) -> bool:
        """`a.status` is just `status`, unless there is a `c.status` here or in the other file."""
        key = column.name.lower()
        return bool(column.table) and len(self.tables[key] | self._other.tables.get(key, set())) > 1

    def _name_of(self, column: Any) -> str:
        name: str = column.name
        if self._needs_its_table(column):
            return f"{column.table}.{name}".lower()
        is_exact = column.this.quoted and self._spellings.get(name.lower()) not in self._other.inputs
        return name if is_exact or name in self._other.inputs else self._spellings.setdefault(name.lower(), name)
