"""The one small interface that treec needs of a database."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from treec.emit.dialect import Dialect, dialect_named
from treec.engines.url import Url
from treec.errors import TreecError
from treec.rules.types import Type

Rows = Sequence[Sequence[Any]]
BATCH_ROWS = 20_000

_NAME_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`][^.]*'


class Storage(Enum):
    """What a column holds, as far as reading it goes."""

    INTEGER = auto()
    REAL = auto()
    BOOLEAN = auto()
    # A date, or a timestamp that has no zone.
    DATE = auto()
    # A timestamp whose day depends on the zone.
    INSTANT = auto()
    # Characters, which may spell numbers, dates or booleans.
    STRING = auto()
    # Any other type, such as a time, a UUID or an array. It is read as the engine's own text.
    OTHER = auto()
    # Bytes, and whatever else the generated SQL cannot take for text.
    OPAQUE = auto()


class EngineColumn(NamedTuple):
    name: str
    # As the engine calls it.
    type_name: str
    storage: Storage


class Engine:
    """The defaults suit a DB-API driver. In the SQL forms, {c} is a quoted column."""

    name: ClassVar[str]
    driver: ClassVar[str]
    placeholder = "?"
    # From 0 to 1, and the same from run to run.
    uniform = "(row_number() OVER () * 2654435761 % 4294967296) / 4294967296e0"
    # A window function must be there, and a draw there keeps Spark from copying the rules into the outer filter.
    draws_in_subquery = True
    # What ends a subquery so that its columns are not worked out again wherever the outer query names them.
    # That is worth less than a parallel scan, which it can rule out.
    sample_fence = totals_fence = ""
    column_types: ClassVar[Mapping[Type, str]] = {
        Type.NUMBER: "DOUBLE PRECISION",
        Type.TEXT: "TEXT",
        Type.BOOLEAN: "BOOLEAN",
        Type.DATE: "DATE",
    }
    has_nan = True
    # A pattern for the types of integers that are text if one is too long for a double, as an account number is.
    long_integers: ClassVar[str | None] = r"(bigint|decimal|numeric).*"
    # Patterns for the names of types, in lower case. The first to match the whole name decides.
    storages: ClassVar[Mapping[str, Storage]] = {}
    # Text as a number or a date, or NULL unless it is a plain one, as the regular expression {pattern} says.
    from_text: ClassVar[Mapping[Type, str]]
    # The day in the zone {z} of a timestamp that is text with an offset, if the engine can tell.
    day_in_zone = "NULL"
    text = "CAST({c} AS TEXT)"
    double = "CAST({c} AS DOUBLE)"
    without_nan = "{c}"
    # An instant as ISO text in the session's zone, with the offset.
    moment = text
    zone_query: ClassVar[str | None] = "SELECT current_setting('TimeZone')"
    move_to_utc = "SET TIME ZONE 'UTC'"
    # True for a date that the engine can hold and a rule cannot, such as infinity.
    is_no_day = "CAST({c} AS DATE) NOT BETWEEN DATE '0001-01-01' AND DATE '9999-12-31'"

    def __init__(self, url: Url, read_only: bool) -> None:
        self.url = url
        self.dialect: Dialect = dialect_named(self.name)
        try:
            module = import_module(self.driver)
        except ImportError:
            message = f"the driver for {self.dialect.engines} is not installed"
            raise TreecError(message, hint=f"install treec with its extra: treec[{self.name}]") from None
        with self._errors("cannot connect"):
            self._connection = self._connect(module, read_only)

    def _connect(self, module: Any, read_only: bool) -> Any:
        raise NotImplementedError

    def close(self) -> None:
        with suppress(Exception):  # a connection that was lost has been reported already
            self._connection.close()

    def relation(self, table: str) -> str:
        """SQL for a table. `a.b` is the table `b` in `a`, or else one called `a.b`; a part may stand in quotes."""
        whole = self.dialect.identifier(table)
        if not re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART}))*", table):
            return whole
        parts = [p[1:-1].replace(p[0] * 2, p[0]) if p[0] in '"`' else p for p in re.findall(_NAME_PART, table)]
        qualified = ".".join(map(self.dialect.identifier, parts))
        return whole if qualified != whole and not self._exists(qualified) and self._exists(whole) else qualified

    def _exists(self, relation: str) -> bool:
        try:
            self.rows(f"SELECT 1 FROM {relation} LIMIT 0")
        except TreecError:
            return False
        return True

    def text_files(self, table: str) -> list[Path]:
        """The delimited files that the engine reads as this table, if it is one of those."""
        return []

    def columns(self, relation: str) -> list[EngineColumn]:
        """A table's columns, with their types by the engine's metadata."""
        with self._errors("the query failed"):
            return [EngineColumn(n, kind.lower(), self._storage(kind.lower())) for n, kind in self._types(relation)]

    def _storage(self, type_name: str) -> Storage:
        return next((each for form, each in self.storages.items() if re.fullmatch(form, type_name)), Storage.OTHER)

    def _types(self, relation: str) -> list[tuple[str, str]]:
        return [(row[0], row[1]) for row in self.rows(f"DESCRIBE SELECT * FROM {relation}")]

    def settle_zone(self) -> str:
        """The session's time zone, by its IANA name. A session whose zone has no such name is moved to UTC."""
        from zoneinfo import available_timezones

        if self.zone_query and (zone := str(self.rows(self.zone_query)[0][0])) in available_timezones() - {"localtime"}:
            return zone
        self.query(self.move_to_utc)
        return "UTC"

    def query(self, sql: str) -> tuple[list[str], Iterator[Rows]]:
        """The result's names, and its rows in batches."""
        with self._errors("the query failed"):
            names, rows = self._query(sql)

        def batches() -> Iterator[Rows]:
            with self._errors("the query failed"):
                yield from iter(lambda: list(islice(rows, BATCH_ROWS)), [])

        return names, batches()

    def rows(self, sql: str) -> list[Sequence[Any]]:
        return [row for batch in self.query(sql)[1] for row in batch]

    def _cursor(self) -> Any:
        return self._connection.cursor()

    def _query(self, sql: str) -> tuple[list[str], Iterator[Sequence[Any]]]:
        cursor = self._cursor()
        cursor.execute(sql)
        batches = iter(lambda: list(cursor.fetchmany(BATCH_ROWS)), [])
        return [column[0] for column in cursor.description or ()], chain.from_iterable(batches)

    def temporary_table(self, name: str, columns: Mapping[str, Type], rows: Rows) -> None:
        """It goes when the connection does. The values are bound, so they do not rest on the literals under test."""
        with self._errors("cannot make a temporary table"):
            self._temporary_table(name, columns, rows)

    def _temporary_table(self, name: str, columns: Mapping[str, Type], rows: Rows) -> None:
        cursor = self._cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE {name} ({self._definition(columns)})")
        step, one = max(1, 10_000 // len(columns)), f"({', '.join([self.placeholder] * len(columns))})"
        for batch in (rows[start : start + step] for start in range(0, len(rows), step)):
            values = [self._bound(value) for row in batch for value in row]
            cursor.execute(f"INSERT INTO {name} VALUES {', '.join([one] * len(batch))}", values)

    def _definition(self, columns: Mapping[str, Type]) -> str:
        return ", ".join(f"{self.dialect.identifier(name)} {self.column_types[kind]}" for name, kind in columns.items())

    def _bound(self, value: Any) -> Any:
        return value if self.has_nan or value == value else None

    @contextmanager
    def _errors(self, what: str) -> Iterator[None]:
        try:
            yield
        except TreecError:
            raise
        except Exception as error:  # each driver has its own family of exceptions
            reason = " ".join(str(error).strip().split("\n")[:2]).partition("JVM stacktrace")[0][:400]
            raise TreecError(f"{what}: {self.url.hide(reason)}", source=self.url.shown) from None
