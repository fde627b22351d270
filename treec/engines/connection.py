"""Each engine's driver, opened from a URL."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from glob import glob
from importlib import import_module
from os import fsdecode
from os.path import expanduser, isfile
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import unquote, urlsplit

from treec.engines.engine import BATCH_ROWS, Engine, EngineColumn, Rows, Storage
from treec.engines.url import Url
from treec.errors import TreecError
from treec.io.reads import note_read
from treec.rules.ast import Type
from treec.rules.spelling import BOOLEANS, MISSING_MARKERS

_DELIMITED = r"(?i)\.(csv|tsv|txt)(\.gz)?$"


def _matching(pattern: str) -> list[Path]:
    """The files on this machine that a path or a glob names."""
    found = glob(expanduser(pattern), recursive=True, include_hidden=True) or [pattern]
    return [path for path in map(Path, sorted(found)) if isfile(path)]


def _file(url: Url) -> Path | None:
    """sqlite:///relative.db and sqlite:////absolute.db; None is a database in memory."""
    path = unquote(url.rest.partition("?")[0]).removeprefix("/")
    if path in ("", ":memory:"):
        return None
    if not Path(path).is_file():
        hint = f"write {url.scheme}:///relative/path or {url.scheme}:////absolute/path"
        raise TreecError(f"there is no file `{path}`", source=url.shown, hint=hint)
    note_read(Path(path))
    return Path(path)


_SQLITE_TYPES = {Storage.INTEGER: "integer", Storage.REAL: "real", Storage.STRING: "text", Storage.OPAQUE: "blob"}


class Sqlite(Engine):
    name, driver, has_nan = "sqlite", "sqlite3", False
    # It has no regular expressions, but a comparison with a cast holds only for a plain number.
    from_text: ClassVar = {
        Type.NUMBER: "CASE WHEN CAST({c} AS NUMERIC) = {c} THEN CAST({c} AS REAL) END",
        Type.DATE: "CASE WHEN date(substr(trim({c}), 1, 10), '+0 days') = substr(trim({c}), 1, 10)"
        " AND substr(trim({c}), 11, 1) IN ('', ' ', 'T') THEN substr(trim({c}), 1, 10) END",
    }
    double = from_text[Type.NUMBER]

    def columns(self, relation: str) -> list[EngineColumn]:
        """A declared type binds no cell here, so each column goes by the most demanding of all its cells."""
        ranks = [Storage.INTEGER, Storage.STRING, Storage.REAL, Storage.STRING, Storage.OPAQUE]
        markers = ", ".join(map(self.dialect.string, MISSING_MARKERS))
        # Text that is a number or a marker ranks below a real number, whose text would lose digits.
        rank = (
            "max(CASE typeof({c}) WHEN 'real' THEN 2 WHEN 'blob' THEN 4 WHEN 'text' THEN CASE"
            " WHEN CAST({c} AS NUMERIC) = {c} OR lower(trim({c})) IN ({markers}) THEN 1 ELSE 3 END ELSE 0 END)"
        )
        names = self.query(f"SELECT * FROM {relation} LIMIT 0")[0]
        selected = ", ".join(rank.format(c=self.dialect.identifier(name), markers=markers) for name in names)
        storages = [ranks[found or 0] for found in self.rows(f"SELECT {selected} FROM {relation}")[0]]
        return [EngineColumn(name, _SQLITE_TYPES[each], each) for name, each in zip(names, storages, strict=True)]

    def _connect(self, module: Any, read_only: bool) -> Any:
        path = _file(self.url)
        return module.connect(f"{path.resolve().as_uri()}?mode=ro" if path else ":memory:", uri=True)

    def _bound(self, value: Any) -> Any:
        return value.isoformat() if hasattr(value, "isoformat") else value


class Duckdb(Engine):
    name = driver = "duckdb"
    storages: ClassVar = {
        r"u?(tiny|small|big|huge)int|u?integer|decimal\(\d+,0\)": Storage.INTEGER,
        r"float|double|decimal\(\d+,\d+\)": Storage.REAL,
        r"boolean": Storage.BOOLEAN,
        r"date|timestamp(_[mn]?s)?": Storage.DATE,
        r"timestamp with time zone": Storage.INSTANT,
        r"varchar": Storage.STRING,
        r"enum\(.*\)|json": Storage.OTHER,
        r"(?s).*": Storage.OPAQUE,
    }
    from_text: ClassVar = {
        Type.NUMBER: "CASE WHEN regexp_matches({c}, {pattern}) THEN TRY_CAST({c} AS DOUBLE) END",
        Type.DATE: "CASE WHEN regexp_matches({c}, {pattern}) THEN TRY_CAST(substr(trim({c}), 1, 10) AS DATE) END",
    }
    without_nan, spells_integers = "CASE WHEN NOT isnan({c}) THEN {c} END", False

    def _connect(self, module: Any, read_only: bool) -> Any:
        # DuckDB runs inside this process, and would take most of the machine's memory for its cache.
        path, config = _file(self.url), {"memory_limit": "400MB", **self.url.options}
        connection = module.connect(str(path or ":memory:"), read_only=path is not None, config=config)
        connection.execute("SET enable_progress_bar = false")
        return connection

    def _cursor(self) -> Any:
        return self._connection  # a cursor would be a new session, without the temporary table

    def relation(self, table: str) -> str:
        # DuckDB takes any name of a file for a table, and so may a view.
        views = "\n".join(sql for (sql,) in self.rows("SELECT sql FROM duckdb_views() WHERE NOT internal"))
        for pattern in (table, *re.findall(r"""['"]([^'"]+\.\w+)['"]""", f"{table}\n{views}")):
            for path in _matching(pattern):
                note_read(path)
        if re.search(r"(?i)\.(parquet|pq)$", table):
            return f"read_parquet({self.dialect.string(table)})"
        if re.search(_DELIMITED, table):
            # As text, to be typed as treec types any CSV: DuckDB would make booleans of yes and no.
            return f"read_csv({self.dialect.string(table)}, all_varchar = true, header = true)"
        return super().relation(table)

    def text_files(self, table: str) -> list[Path]:
        return _matching(table) if re.search(_DELIMITED, table) else []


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
    from_text: ClassVar = {kind: form.replace("regexp_matches", "regexp") for kind, form in Duckdb.from_text.items()}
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
            for path in _matching(table.partition(".")[2].removeprefix("file://")):
                note_read(path)
            return ".".join(map(self.dialect.identifier, table.split(".", 1)))
        return super().relation(table)

    def _query(self, sql: str) -> tuple[list[str], Iterator[Sequence[Any]]]:
        table = self._connection.sql(sql).toArrow()
        batches = table.to_batches(BATCH_ROWS)
        return table.column_names, (
            row for b in batches for row in zip(*(c.to_pylist() for c in b.columns), strict=True)
        )

    def _execute(self, statement: str) -> None:
        self._connection.sql(statement)

    def _temporary_table(self, name: str, columns: Mapping[str, Type], rows: Rows) -> None:
        self._connection.createDataFrame(rows, self._definition(columns)).createOrReplaceTempView(name)


_ENGINES: dict[str, type[Engine]] = {
    "sqlite": Sqlite,
    "duckdb": Duckdb,
    "postgresql": Postgres,
    "postgres": Postgres,
    "mysql": Mysql,
    "mariadb": Mysql,
    "sc": Spark,
}


@contextmanager
def connect(text: str, read_only: bool = True) -> Iterator[Engine]:
    url = Url(text)
    if url.scheme not in _ENGINES:
        hint = "a URL starts with sqlite:///, duckdb:///, postgresql://, mysql://, mariadb:// or sc://"
        raise TreecError("this is not the URL of a database that treec reads", source=url.shown, hint=hint)
    engine = _ENGINES[url.scheme](url, read_only)
    try:
        yield engine
    finally:
        engine.close()
