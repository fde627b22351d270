"""The types of columns, from the `data_type`s in a dbt project's YAML."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any, TypeAlias

from treec.rules.statements import Input
from treec.rules.types import Type

# By table and column, in lower case. None is a type that treec has not, such as a timestamp.
Schema: TypeAlias = Mapping[str, Mapping[str, Type | None]]

_TABLES = ("models", "seeds", "snapshots", "sources", "tables")


def columns_in(document: Any) -> Iterator[tuple[str, str, Type | None]]:
    """The table, name and type of each column that has a `data_type`, or a seed's `column_types`."""
    for table in (table for key in _TABLES for table in _mappings(document, key)):
        yield from columns_in({"tables": table.get("tables")})
        config = table.get("config")
        seeded = config.get("column_types") if isinstance(config, dict) else None
        declared = {str(column.get("name")): column.get("data_type") for column in _mappings(table, "columns")}
        for name, words in {**(seeded if isinstance(seeded, dict) else {}), **declared}.items():
            if isinstance(words, str) and words:
                yield str(table.get("name")).lower(), name.lower(), type_named(words)


def _mappings(parent: Any, key: str) -> list[dict[str, Any]]:
    items = parent.get(key) if isinstance(parent, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


@cache
def type_named(words: str) -> Type | None:
    from sqlglot import errors, exp

    for parser in ("postgres", "bigquery", "snowflake"):
        try:
            kind = exp.DataType.build(words, dialect=parser)
        except errors.SqlglotError:
            continue
        sizes = [size.name for size in kind.expressions]
        is_whole = kind.is_type("decimal") and sizes[1:] == ["0"]
        if is_whole or kind.is_type(*exp.DataType.INTEGER_TYPES - {exp.DataType.Type.BIT}):
            return Type.INTEGER
        families = {Type.NUMBER: exp.DataType.REAL_TYPES, Type.TEXT: exp.DataType.TEXT_TYPES}
        families |= {Type.BOOLEAN: {exp.DataType.Type.BOOLEAN}, Type.DATE: {exp.DataType.Type.DATE}}
        if found := next((each for each, family in families.items() if kind.is_type(*family)), None):
            return found
    return None


def inputs_of(schema: Schema, model: str, text: str, aliases: Collection[str]) -> tuple[Input, ...]:
    """The columns on whose type the model and all the tables that it names agree, unless it defines one so called."""
    words = set(re.findall(r"\w+", text.lower()))
    types = defaultdict[str, set[Type | None]](set)
    for table in schema.keys() & {model.lower(), *words}:
        for name in schema[table].keys() & words - set(aliases):
            types[name].add(schema[table][name])
    return tuple(Input(name, kind) for name, (kind, *others) in sorted(types.items()) if kind and not others)
