"""Run the command, and the code that it generates."""

import csv
import io
import os
import sqlite3
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import duckdb
import pytest

from treec.engines.connection import connect

ROOT = Path(__file__).parents[2]
SPECS = ROOT / "specs"

# The servers' URLs come from the environment; .ci/run starts them and sets these.
SERVERS = {"postgres": "TREEC_TEST_POSTGRES", "mysql": "TREEC_TEST_MYSQL", "spark": "TREEC_TEST_SPARK"}
ENGINES = ["sqlite", "duckdb", *SERVERS]
# The tests' processes share the servers.
TABLE = f"treec_test_{os.getpid()}"


def skip_or_fail(reason):
    """CI has everything, so there nothing may be skipped."""
    (pytest.fail if os.environ.get("TREEC_TEST_REQUIRE_ALL") else pytest.skip)(reason)


def url_of(engine):
    if engine not in SERVERS:
        return f"{engine}://"
    return os.environ.get(SERVERS[engine]) or skip_or_fail(f"no {engine} server: {SERVERS[engine]} is not set")


@contextmanager
def engine_named(name):
    with connect(url_of(name), read_only=False) as engine:
        yield engine


def execute(engine, *statements):
    """Statements that give no rows."""
    for statement in statements:
        if engine.name == "spark":
            engine._connection.sql(statement)
        else:
            engine._cursor().execute(statement)


@contextmanager
def stored_table(name, columns, rows, times=1, table=TABLE):
    """Options that name a lasting table. `columns` and `rows` are SQL, and each row is there `times` over."""
    url = url_of(name) if name in SERVERS else f"{name}:///stored.db"
    with connect(url, read_only=False) if name in SERVERS else nullcontext() as server:
        quoted = f"`{table}`" if name in ("mysql", "spark") else f'"{table}"'
        counter = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(times - 1))
        statements = [
            f"DROP TABLE IF EXISTS {quoted}",
            f"CREATE TABLE {quoted} ({columns}){' USING parquet' * (name == 'spark')}",
            f"INSERT INTO {quoted} VALUES {', '.join(f'({row})' for row in rows)}",
            *[f"INSERT INTO {quoted} SELECT t.* FROM ({counter}) AS s CROSS JOIN {quoted} AS t"] * (times > 1),
        ]
        if server is None:
            with closing({"sqlite": sqlite3, "duckdb": duckdb}[name].connect("stored.db")) as connection:
                for statement in statements:
                    connection.execute(statement)
                connection.commit()
            yield {"db": url, "table": table}
            return
        commit = (lambda: None) if name == "spark" else server._connection.commit
        execute(server, *statements)
        commit()
        try:
            yield {"db": url, "table": table}
        finally:
            execute(server, f"DROP TABLE {quoted}")
            commit()


def counts_by_sql(rules, db, table, target="y"):
    """Run the generated SQL on a table, and count its rows as a fit does: by deciding rule and class."""
    with connect(db) as engine:
        sql = rules.emit("sql", dialect=engine.name, from_table=table)
        rows = engine.rows(f"SELECT rule, {target}, count(*) FROM (\n{sql}\n) AS scored GROUP BY rule, {target}")
    return {([*rules.ast.labels, None].index(rule), actual): count for rule, actual, count in rows}


def python_module(source):
    module = {"__name__": "generated"}
    exec(compile(source, "<generated>", "exec"), module)
    return module


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def csv_text(rows):
    sink = io.StringIO()
    writer = csv.DictWriter(sink, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return sink.getvalue()
