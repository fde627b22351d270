"""The engines that are reached over a connection: PostgreSQL, MySQL and Spark."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from os import fsdecode
from typing import Any, ClassVar
from urllib.parse import unquote, urlsplit

from treec.engines.embedded import Duckdb, files_matching
from treec.engines.engine import BATCH_ROWS, Engine, Rows, Storage
from treec.errors import TreecError
from treec.io.reads import note_read
from treec.rules.spelling import BOOLEANS
from treec.rules.types import Type


class Postgres(Engine):
    name, driver, placeholder, uniform = "postgres", "psycopg", "%s", "random()"
    storages: ClassVar = {
        r"smallint|integer|bigint|numeric\(\d+,0\)": Storage.INTEGER,
        r"real|double precision|numeric(\(\d+,-?\d+\))?": Storage.REAL,
        r"boolean": Storage.BOOLEAN,
        r"date|timestamp(\(\d\))? without time zone": Storage.DATE,
        r"timestamp(\(\d\))? with time zone": Storage.INSTANT,
        r"text|bpchar|character( varying)?(\(\d+\))?": Storage.STRING,
        r"bytea": Storage.OPAQUE,
    }
    from_text: ClassVar = {
        Type.NUMBER: 'CASE WHEN {c} COLLATE "C" ~ {pattern} THEN CAST({c} AS FLOAT8) END',
        Type.DATE: 'CASE WHEN {c} COLLATE "C" ~ {pattern} THEN CAST(substr(trim({c}), 1, 10) AS DATE) END',
    }
    double, without_nan = "CAST({c} AS FLOAT8)", "NULLIF({c}, 'NaN')"

    def _connect(self, module: Any, read_only: bool) -> Any:
        arguments = module.conninfo.conninfo_to_dict(self.url.for_server("postgresql"))
        connection = module.connect(**{"connect_timeout": 15, **arguments})
        connection.read_only = read_only
        connection.execute("SELECT setseed(0.5)")
        # Compiling a large CASE takes longer than running it, and a scan that starts mid-table draws other rows.
        connection.execute("SET jit = off; SET synchronize_seqscans = off; SET DateStyle = ISO")
        return connection

    def _query(self, sql: str) -> tuple[list[str], Iterator[Sequence[Any]]]:
        with self._connection.transaction():  # a savepoint, or else one failed query would fail all that follow
            return super()._query(sql)

    def _types(self, relation: str) -> list[tuple[str, str]]:
        cursor = self._connection.execute(f"SELECT * FROM {relation} LIMIT 0")
        names, result = [column.name for column in cursor.description], cursor.pgresult
        types = ", ".join(f"({at}, {result.ftype(at)}, {result.fmod(at)})" for at in range(len(names)))
        rows = self.rows(f"SELECT format_type(oid, modifier) FROM (VALUES {types}) AS t (n, oid, modifier) ORDER BY n")
        return [(name, row[0]) for name, row in zip(names, rows, strict=True)]


# The arguments of PyMySQL's `connect` that are not text.
_MYSQL_SWITCHES = (
    *("autocommit", "binary_prefix", "compress", "defer_connect", "local_infile", "use_unicode"),
    *("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity"),
)
_MYSQL_NUMBERS = ("client_flag", "connect_timeout", "max_allowed_packet", "port", "read_timeout", "write_timeout")
_SWITCH = BOOLEANS | {"yes": True, "no": False, "on": True, "off": False}


class Mysql(Engine):
    name, driver, placeholder, uniform, has_nan = "mysql", "pymysql", "%s", "RAND(7)", False
    draws_in_subquery = False  # MariaDB would draw twice for each row
    column_types: ClassVar = {**Engine.column_types, Type.TEXT: "TEXT CHARACTER SET utf8mb4"}
    storages: ClassVar = {
        r"((tiny|small|medium|big)?int|year)\b.*|decimal\(\d+,0\).*": Storage.INTEGER,
        r"(float|double|decimal)\b.*": Storage.REAL,
        r"bit\(1\)": Storage.BOOLEAN,
        r"date(time)?\b.*": Storage.DATE,
        r"timestamp\b.*": Storage.INSTANT,
        r"((var)?char|(tiny|medium|long)?text)\b.*": Storage.STRING,
        r"(\w*binary|\w*blob|bit|vector|geom\w*|(multi)?(point|linestring|polygon))\b.*": Storage.OPAQUE,
    }
    # It has no infinity, and would take the word for 0.
    from_text: ClassVar = {
        Type.NUMBER: "CASE WHEN {c} REGEXP {pattern} AND {c} REGEXP '[0-9]' THEN CAST({c} AS DOUBLE) END",
        Type.DATE: "CASE WHEN {c} REGEXP {pattern} AND TO_DAYS(substr(trim({c}), 1, 10)) > 0"
        " THEN CAST(substr(trim({c}), 1, 10) AS DATE) END",
    }
    text, moment = "CONVERT({c} USING utf8mb4)", "CONCAT({c}, 'Z')"
    is_no_day = "{c} IS NOT NULL AND (TO_DAYS({c}) IS NULL OR YEAR({c}) = 0)"
    # A server knows zones by name only if their tables were loaded.
    zone_query, move_to_utc = None, "SET time_zone = '+00:00'"

    def _connect(self, module: Any, read_only: bool) -> Any:
        setup = "SET SESSION TRANSACTION READ ONLY" if read_only else None
        url = urlsplit(self.url.for_server("mysql"), allow_fragments=False)
        named = {"user": url.username, "password": url.password, "host": url.hostname, "database": url.path[1:]}
        arguments = {name: unquote(part) for name, part in named.items() if part} | {"port": url.port}
        return module.connect(**arguments | self._typed_options(), init_command=setup)

    def _typed_options(self) -> dict[str, Any]:
        """The driver takes Python's values, to which the text `false` is true."""
        options: dict[str, Any] = {}
        for name, value in self.url.options.items():
            if name in _MYSQL_SWITCHES and value.lower() in _SWITCH:
                options[name] = _SWITCH[value.lower()]
            elif name in _MYSQL_NUMBERS and value.isdecimal():
                options[name] = int(value)
            elif name in _MYSQL_SWITCHES + _MYSQL_NUMBERS:
                takes = "true or false" if name in _MYSQL_SWITCHES else "a whole number"
                raise TreecError(f"the option `{name}` takes {takes}", source=self.url.shown)
            else:
                options[name] = value
        return options

    def _types(self, relation: str) -> list[tuple[str, str]]:
        shown = set(self.query(f"SELECT * FROM {relation} LIMIT 0")[0])  # without invisible columns
        return [(name, fsdecode(kind)) for name, kind, *_ in self.rows(f"DESCRIBE {relation}") if name in shown]


class Spark(Engine):
    name, driver, uniform = "spark", "pyspark.sql.connect.session", "rand(7)"
    column_types: ClassVar = {**Engine.column_types, Type.NUMBER: "DOUBLE", Type.TEXT: "STRING"}
    storages: ClassVar = {
        r"(tiny|small|big)?int|decimal\(\d+,0\)": Storage.INTEGER,
        r"float|double|decimal\(\d+,\d+\)": Storage.REAL,
        r"boolean": Storage.BOOLEAN,
        r"date|timestamp_ntz": Storage.DATE,
        r"timestamp": Storage.INSTANT,
        r"(string|(var)?char)\b.*": Storage.STRING,
        r".*\bbinary\b.*": Storage.OPAQUE,
    }
    from_text: ClassVar = {
        Type.NUMBER: "CASE WHEN {c} RLIKE {pattern} THEN TRY_CAST({c} AS DOUBLE) END",
        Type.DATE: "CASE WHEN {c} RLIKE {pattern} THEN TRY_CAST(substr(trim({c}), 1, 10) AS DATE) END",
    }
    text, without_nan = "CAST({c} AS STRING) COLLATE UTF8_BINARY", Duckdb.without_nan
    moment, zone_query = "date_format({c}, 'yyyy-MM-dd HH:mm:ssxxx')", "SELECT current_timezone()"

    def _connect(self, module: Any, read_only: bool) -> Any:
        session = module.SparkSession(self.url.text)
        # By default the client retries for ten minutes.
        policy = import_module("pyspark.sql.connect.client.retries").DefaultPolicy(max_retries=3, max_backoff=1000)
        session.client.set_retry_policies([policy])
        session.version  # noqa: B018 (the first call that reaches the server)
        with suppress(Exception):  # a hosted Spark may fix its settings
            # Its cost doubles with each selected column that the rules test too, until the driver is out of memory.
            session.conf.set("spark.sql.constraintPropagation.enabled", "false")
        return session

    def close(self) -> None:
        with suppress(Exception):
            self._connection.stop()

    def relation(self, table: str) -> str:
        if re.match(r"(parquet|delta|orc)\.(/|\w+://)", table):  # files, as Spark names them: parquet./data/loans
            for path in files_matching(table.partition(".")[2].removeprefix("file://")):
                note_read(path)
            return ".".join(map(self.dialect.identifier, table.split(".", 1)))
        return super().relation(table)

    def _query(self, sql: str) -> tuple[list[str], Iterator[Sequence[Any]]]:
        table = self._connection.sql(sql).toArrow()
        batches = ([column.to_pylist() for column in batch.columns] for batch in table.to_batches(BATCH_ROWS))
        return table.column_names, (row for columns in batches for row in zip(*columns, strict=True))

    def _temporary_table(self, name: str, columns: Mapping[str, Type], rows: Rows) -> None:
        self._connection.createDataFrame(rows, self._definition(columns)).createOrReplaceTempView(name)
