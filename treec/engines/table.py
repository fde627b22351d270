"""A table in an engine: the SQL that reads each column as the generated SQL will see it, and its rows as a sheet."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from treec.emit.dialect import Dialect
from treec.emit.sql import rule_index, value_of
from treec.engines.engine import Engine, EngineColumn, Rows, Storage
from treec.errors import TreecError
from treec.evaluate.dataset import most_rows
from treec.io.frames import cells_of
from treec.io.sheet import Batch, Sheet
from treec.io.sources import open_sheet
from treec.options import ReadingOptions
from treec.rules.ast import RuleSet
from treec.rules.spelling import BOOLEANS, ISO_DATE, LARGEST_EXACT_INTEGER, PLAIN_NUMBER
from treec.rules.statements import Input
from treec.rules.types import DecimalMark, Type
from treec.table.reading import likely_mark

_FIRST_ROWS = 1000
_IS_TOO_LONG = f"{{c}} >= {LARGEST_EXACT_INTEGER} OR {{c}} <= -{LARGEST_EXACT_INTEGER}"
_TYPES = {
    Storage.INTEGER: Type.NUMBER,
    Storage.REAL: Type.NUMBER,
    Storage.BOOLEAN: Type.BOOLEAN,
    Storage.DATE: Type.DATE,
    Storage.INSTANT: Type.DATE,
}
_PATTERNS = {Type.NUMBER: PLAIN_NUMBER.replace("(?i:", "(?:"), Type.DATE: ISO_DATE}


class EngineTable:
    def __init__(self, engine: Engine, name: str, options: ReadingOptions) -> None:
        self.engine, self.relation, self._options = engine, engine.relation(name), options
        self._columns = self._within_range(engine.columns(self.relation))
        self._batches: list[Batch] = []
        sheet = Sheet(f"{name} in {engine.url.shown}", [c.name for c in self._columns], lambda: iter(self._batches))
        opaque = {c.name.strip(): f"{c.type_name} values" for c in self._columns if c.storage is Storage.OPAQUE}
        days = [c.name.strip() for c in self._columns if c.type_name.lower() == "date"]
        self.sheet = replace(sheet, declared=self._declarations(), opaque=opaque, has_lines=False, days=days)
        counted = f"SELECT count(*) FROM (SELECT 1 AS one FROM {self.relation} LIMIT {most_rows(sheet) + 1}) AS s"
        self._start(engine.rows(counted)[0][0])
        self.is_text_file = bool(files := engine.text_files(name))
        if files:
            self._follow_layout(open_sheet(files[0], options))

    def where(self, test: RuleSet, holds: bool, rows: int) -> EngineTable:
        """The rows, of which there are so many, on which the one rule of `test` holds; or else all the others."""
        part = copy(self)
        passes = f"{self.deciding_rule(test)} = {int(not holds)}"
        part.relation = f"(SELECT * FROM {self.relation} WHERE {passes}) AS treec_rows"
        part.sheet = replace(self.sheet, batches=lambda: iter(part._batches))
        part._start(rows)
        return part

    def _start(self, rows: int) -> None:
        self._has_rows, self.is_small = rows > 0, rows <= most_rows(self.sheet)
        self._fetch()

    def changed(self) -> TreecError:
        return self.sheet.error("the table lost its rows while it was being read", None, "run the command again")

    def read_as_text(self, names: Collection[str]) -> None:
        """Take the engine's own text for these columns, since each engine has its way to write 1.50 or true."""
        wanted = {self._column(name) for name in names}
        if others := {column for column in wanted if column.storage in _TYPES}:
            self._columns = [c._replace(storage=Storage.OTHER) if c in others else c for c in self._columns]
            self._fetch()

    def sheet_of(self, names: Sequence[str], batches: Iterable[Rows]) -> Sheet:
        """A sheet of rows that start with the `cells` of these columns."""
        parts, headers = self._as_batches(len(names), batches), self.sheet.positions(names).values()
        return replace(self.sheet, headers=[self.sheet.headers[at] for at in headers], batches=lambda: iter(parts))

    def cells(self, name: str) -> str:
        """SQL for a column's cells as they are fetched: numbers, dates or text, which every driver gives faithfully."""
        return self._cells(self._column(name))

    def distinct_cells(self, name: str) -> str:
        """SQL for cells to group by. A loose collation would put `yes` and `Yes ` in one group."""
        column = self._column(name)
        if column.storage is Storage.INSTANT:
            return self._cells(column._replace(storage=Storage.DATE))
        exact = "{c}" if column.storage in _TYPES else self.engine.dialect.forms_for(Input(name, Type.TEXT)).column
        return exact.format(c=self._cells(column))

    def number(self, name: str) -> str:
        """SQL for a column as a double, with NULL for NaN."""
        return self.engine.without_nan.format(c=self.engine.double.format(c=self._operand(Input(name, Type.NUMBER))))

    def deciding_rule(self, rules: RuleSet) -> str:
        """SQL for the index of the deciding rule."""
        return rule_index(*self._over_operands(rules))

    def holding(self, rules: RuleSet) -> list[str]:
        """For each rule, SQL that is 1 where it holds, and else 0."""
        typed, dialect, operands = self._over_operands(rules)
        return [f"1 - {rule_index(replace(typed, rules=(rule,)), dialect, operands)}" for rule in rules.rules]

    def value(self, rules: RuleSet, name: str) -> str:
        """SQL for the value of a definition."""
        return value_of(name, *self._over_operands(rules))

    def _over_operands(self, rules: RuleSet) -> tuple[RuleSet, Dialect, dict[str, str]]:
        inputs = [self._as_stored(column, name in rules.untyped) for name, column in rules.used_columns.items()]
        operands = {c.name: self._operand(replace(c, zone=rules.columns[c.name].zone)) for c in inputs}
        return replace(rules, inputs=tuple(inputs)), self.engine.dialect, operands

    def is_stray(self, column: Input) -> str | None:
        """SQL for a cell that is not missing, and that the engine would not read as the input's own reader does."""
        stored, kind = self._column(column.name), column.type.compared_as
        if kind in (Type.TEXT, _TYPES.get(stored.storage)):
            return None
        text, is_unread = f"lower(trim({self._text(stored)}))", f"{self._operand(column)} IS NULL"
        if kind is Type.NUMBER and (column.decimal_mark or self._decimal_mark) != DecimalMark.POINT:
            # Beside decimal commas, 12.500 passes for a plain number and is none.
            is_unread += f" OR {self._like(text, ['%.%' if column.decimal_mark else '%.___'])}"
        markers = [self.engine.dialect.markers, *map(self.engine.dialect.string, column.lowered_markers)]
        return f"({is_unread}) AND {text} NOT IN ({', '.join(markers)})"

    def _like(self, text: str, patterns: Iterable[str]) -> str:
        return f"({' OR '.join(f'{text} LIKE {self.engine.dialect.string(pattern)}' for pattern in patterns)})"

    def _day_in(self, zone: str, text: str, as_written: str) -> str:
        """SQL for the day of a timestamp that is text, and may have an offset."""
        time = f"lower(substr(trim({text}), 11))"
        is_elsewhere = self._like(time, ["%+%", "%-%", "%z", "%utc"])
        if zone == "UTC":
            is_elsewhere += f" AND NOT {self._like(time, ['%z', '%utc', '%+00', '%+0000', '%+00:00'])}"
        moved = self.engine.day_in_zone.format(c=text, z=self.engine.dialect.string(zone))
        return f"CASE WHEN {is_elsewhere} AND {as_written} IS NOT NULL THEN {moved} ELSE {as_written} END"

    @cached_property
    def _decimal_mark(self) -> str | None:
        return self._options.decimal or likely_mark(self.sheet)

    def _as_stored(self, column: Input, is_untyped: bool) -> Input:
        """The declaration that fits `_operand`, which has done any reading of text already."""
        storage, at = self._column(column.name).storage, self.sheet.positions([column.name])[column.name]
        kind = _TYPES.get(storage, Type.TEXT) if is_untyped else column.type
        is_padded = self.sheet.headers[at] not in (self.sheet.names[at], column.name)
        return replace(
            column,
            type=kind,
            trimmed=kind is Type.TEXT and (column.trimmed or is_padded),
            markers=(),
            decimal_mark=None,
            date_order=None,
            zone=column.zone if storage is Storage.INSTANT else None,
        )

    def _operand(self, column: Input) -> str:
        """SQL for a column as the input's type, with NULL for a cell that is not plainly of it."""
        stored, kind, dialect = self._column(column.name), column.type.compared_as, self.engine.dialect
        quoted, text = dialect.identifier(stored.name), self._text(stored)
        if kind is _TYPES.get(stored.storage):
            return self._cells(stored) if stored.storage is Storage.REAL else quoted
        if kind is Type.TEXT:
            return text
        if kind is not Type.BOOLEAN:
            plain = self.engine.from_text[kind].format(c=text, pattern=dialect.string(f"(?i)^ *{_PATTERNS[kind]} *$"))
            return self._day_in(column.zone, text, plain) if column.zone else plain
        words: dict[Any, bool] = {1: True, 0: False}
        if _TYPES.get(stored.storage) is not Type.NUMBER:
            quoted, words = f"lower(trim({text}))", BOOLEANS
        whens = "".join(f" WHEN {dialect.outcome(word)} THEN {dialect.outcome(truth)}" for word, truth in words.items())
        return f"CASE {quoted}{whens} END"

    def _column(self, name: str) -> EngineColumn:
        return self._columns[self.sheet.positions([name])[name]]

    def _text(self, column: EngineColumn) -> str:
        return self.engine.text.format(c=self.engine.dialect.identifier(column.name))

    def _cells(self, column: EngineColumn) -> str:
        forms = {
            Storage.INTEGER: "{c}",
            # A driver would round a float4 to the digits that it shows.
            Storage.REAL: self.engine.double,
            Storage.BOOLEAN: "CASE WHEN {c} THEN 'true' WHEN NOT {c} THEN 'false' END",
            Storage.DATE: "CAST({c} AS DATE)",
            Storage.INSTANT: self.engine.moment,
            Storage.OPAQUE: "CASE WHEN {c} IS NOT NULL THEN '?' END",
        }
        return forms.get(column.storage, self.engine.text).format(c=self.engine.dialect.identifier(column.name))

    def _declarations(self) -> dict[str, Input]:
        """Strings have none: they are typed by what they spell, as in a file."""
        zone = self.engine.settle_zone() if any(c.storage is Storage.INSTANT for c in self._columns) else None
        return {
            name: Input(name, _TYPES.get(storage, Type.TEXT), zone=zone if storage is Storage.INSTANT else None)
            for name, storage in ((column.name.strip(), column.storage) for column in self._columns)
            if storage not in (Storage.STRING, Storage.OPAQUE)
        }

    def _within_range(self, columns: list[EngineColumn]) -> list[EngineColumn]:
        """The columns, with those demoted that hold a value which their type in a rule cannot."""
        engine, doubts = self.engine, {}
        for column in columns:
            if _TYPES.get(column.storage) is Type.DATE:
                doubts[column] = engine.is_no_day, EngineColumn(column.name, "out-of-range date", Storage.OPAQUE)
            elif column.storage is Storage.INTEGER and re.fullmatch(engine.long_integers or "", column.type_name):
                doubts[column] = _IS_TOO_LONG, column._replace(storage=Storage.OTHER)
        tests = (test.format(c=engine.dialect.identifier(column.name)) for column, (test, _) in doubts.items())
        selected = ", ".join(f"max(CASE WHEN {test} THEN 1 ELSE 0 END)" for test in tests)
        found = (
            dict(zip(doubts, engine.rows(f"SELECT {selected} FROM {self.relation}")[0], strict=True)) if doubts else {}
        )
        return [doubts[column][1] if found.get(column) else column for column in columns]

    def _fetch(self) -> None:
        limit = "" if self.is_small else f" LIMIT {_FIRST_ROWS}"
        selected = ", ".join(f"{self._cells(column)} AS treec_{at}" for at, column in enumerate(self._columns))
        _, batches = self.engine.query(f"SELECT {selected} FROM {self.relation}{limit}")
        self._batches = self._as_batches(len(self._columns), batches)
        if self._has_rows and not self._batches:
            raise self.changed()

    def _as_batches(self, width: int, batches: Iterable[Rows]) -> list[Batch]:
        parts, done = [], 0
        for rows in filter(None, batches):
            columns = list(zip(*rows, strict=True))[:width]
            cells = pl.DataFrame([cells_of(column).alias(str(at)) for at, column in enumerate(columns)])
            parts.append(Batch(cells, np.arange(done + 1, done + 1 + len(rows))))
            done += len(rows)
        return parts

    def _follow_layout(self, file: Sheet) -> None:
        """Take a file's header and separator as treec reads them, provided that the engine finds the same cells."""
        own, found = (sheet.text_rows(_FIRST_ROWS // 2)[0] for sheet in (file, self.sheet))
        if not all(a == b for a, b in zip(own, found, strict=False)) or len(file.headers) != len(self._columns):
            message = f"{self.engine.dialect.engines} would not read the first rows of this file as treec does"
            raise file.error(message, None, "give the file without --db, or save it as plain CSV in UTF-8")
        self.sheet = replace(self.sheet, headers=file.headers, separator=file.separator)
