"""A table in a database is read as the generated SQL will see it, and its URL as the driver means it."""

from pathlib import Path

import polars as pl
import pytest

import treec
from tests.support.running import counts_by_sql, csv_rows, stored_table
from treec.engines.engine import Engine

# One more than is ever fetched.
MANY = 500_001


def two_classes(name, kind, first, second):
    return stored_table(name, f"x {kind}, y VARCHAR(1)", [f"{first}, 'a'", f"{second}, 'b'"], times=20)


@pytest.mark.parametrize(
    ("name", "kind", "first", "second", "constants"),
    [
        ("mysql", "BIT(1)", "1", "0", {True, False}),
        ("mysql", "TIME", "'09:00:00'", "'08:30:00'", {"09:00:00", "08:30:00"}),
        ("postgres", "interval", "'1 day'", "'1 mon'", {"1 day", "1 mon"}),
        ("postgres", "jsonb", "'{\"a\":true}'", "'[null]'", {'{"a": true}', "[null]"}),
        ("postgres", "inet", "'192.0.2.1'", "'192.0.2.2'", {"192.0.2.1/32", "192.0.2.2/32"}),
        ("postgres", "integer[]", "'{1,2}'", "'{3}'", {"{1,2}", "{3}"}),
        ("postgres", "money", "1", "2", {"$1.00", "$2.00"}),
        ("spark", "ARRAY<STRING>", "array('p', 'q')", "array('q')", {"[p, q]", "[q]"}),
    ],
)
def test_a_column_is_learned_as_the_engine_spells_it(name, kind, first, second, constants):
    with two_classes(name, kind, first, second) as source:
        rules = treec.learn(**source)
        assert counts_by_sql(rules, **source) == rules.training.fit.counts
    assert rules.training.fit.wrong == 0 and {*rules.ast.conditions[0].constants} <= constants


@pytest.mark.parametrize(
    ("name", "kind", "first", "second"),
    [
        ("mysql", "VARBINARY(4)", "x'01'", "x'ff'"),
        ("duckdb", "TIME", "'09:00:00'", "'08:30:00'"),
        ("duckdb", "UUID", "uuid()", "uuid()"),
        ("sqlite", "BLOB", "x'01'", "x'ff'"),
        ("postgres", "date", "'infinity'", "'2024-01-31'"),
        ("mysql", "DATE", "'0000-00-00'", "'2024-01-31'"),
    ],
)
def test_a_column_that_no_type_fits_is_left_out_with_a_notice(name, kind, first, second):
    rows = [f"{first}, 1, 'a'", f"{second}, 2, 'b'"]
    with stored_table(name, f"a {kind}, n INTEGER, y VARCHAR(1)", rows, times=20) as source:
        rules = treec.learn(**source)
        with pytest.raises(treec.TreecError, match="`a` holds"):
            treec.check(treec.parse("if a is missing then a otherwise b"), **source)
    assert list(rules.ast.used_columns) == ["n"] and any("`a` holds" in notice for notice in rules.notices)


def test_zero_and_one_may_be_taken_for_booleans_in_a_large_postgres_table():
    rows = ["1, 'a'", "0, 'b'"] * 500
    with stored_table("postgres", "f integer, y text", rows, times=MANY // 1000 + 1) as source:
        rules = treec.learn(**source, type="f=boolean")
        assert counts_by_sql(rules, **source) == rules.training.fit.counts
    assert rules.training.fit.right == 501_000 and rules.ast.columns["f"].type == "boolean"


def test_a_type_does_not_depend_on_the_first_rows():
    rows = ["NULL, 'a'"] * 1000 + [f"0.{tenths}, '{'ab'[tenths == 3]}'" for tenths in range(1, 6)] * 200
    with stored_table("postgres", "x real, y text", rows) as source:
        rules = treec.learn(**source)
        assert counts_by_sql(rules, **source) == rules.training.fit.counts
    assert rules.training.fit.wrong == 0


@pytest.mark.parametrize("name", ["sqlite", "postgres", "mysql", "spark"])
def test_numbers_that_are_to_be_text_are_spelled_by_the_engine(name):
    with two_classes(name, "DOUBLE PRECISION" if name == "postgres" else "DOUBLE", "1e20", "1e-7") as source:
        rules = treec.learn(**source, type="x=text")
        assert counts_by_sql(rules, **source) == rules.training.fit.counts == treec.check(rules, **source).fit.counts
    assert rules.training.fit.wrong == 0


@pytest.mark.parametrize(
    ("rules", "cells"),
    [
        ("if x > 1000 then a otherwise b", ["12.500", "750"]),
        ("if x > 2024-01-01 then a otherwise b", ["15/01/24", "15/01/23"]),
    ],
)
def test_a_large_file_in_duckdb_is_refused_where_a_cast_would_misread_it(rules, cells, write, cli):
    write("r.rules", rules)
    write("f.csv", "x;note;y\n" + f"{cells[0]};1,5;a\n{cells[1]};2,5;b\n" * (MANY // 2 + 1))
    err = cli("check r.rules --db duckdb:// --table f.csv", status=2).err
    assert "cells of `x` are not plain" in err


def test_a_small_file_in_duckdb_is_read_as_the_file_is(write):
    write("f.csv", "x;y\n12.500;a\n750;b\n")
    rules = treec.parse("input x: number, decimal comma if x > 1000 then a otherwise b")
    assert treec.check(rules, db="duckdb://", table="f.csv").fit.accuracy == 1


def test_a_table_that_is_emptied_between_scans_is_an_error(monkeypatch, write, cli):
    query = Engine.query

    def emptying_before_it_counts(engine, sql):
        if "GROUP BY" in sql:
            pl.DataFrame(schema={"x": pl.Int64, "y": pl.String}).write_parquet("t.parquet")
        return query(engine, sql)

    pl.select(x=pl.int_range(MANY), y=pl.lit("a")).write_parquet("t.parquet")
    monkeypatch.setattr(Engine, "query", emptying_before_it_counts)
    write("r.rules", "if x > 0 then a otherwise b")
    assert "lost its rows" in cli("check r.rules --db duckdb:// --table t.parquet", status=2).err


@pytest.mark.parametrize("name", ["sqlite", "duckdb", "postgres", "mysql"])
def test_a_table_may_have_a_dot_in_its_name(name):
    with stored_table(name, "x INTEGER, y VARCHAR(1)", ["1, 'a'", "2, 'b'"], table="a.b") as source:
        for table in ("a.b", '"a.b"', "`a.b`"):
            assert treec.learn(db=source["db"], table=table).training.fit.right == 2


@pytest.mark.parametrize(
    ("name", "kind"), [("postgres", "timestamptz"), ("duckdb", "TIMESTAMPTZ"), ("spark", "TIMESTAMP")]
)
def test_a_timestamp_is_learned_by_its_day_in_the_sessions_zone(name, kind, monkeypatch):
    start = Engine.__init__

    def starting_in_tokyo(engine, *arguments):
        start(engine, *arguments)
        run = engine._connection.sql if name == "spark" else engine._connection.execute
        run("SET TIME ZONE 'Asia/Tokyo'")

    # Both are on the 31st in UTC.
    before, after = (f"CAST('2024-01-31 {hour}:30:00+00:00' AS {kind})" for hour in (14, 15))
    with two_classes(name, kind, before, after) as source:
        with monkeypatch.context() as patch:
            patch.setattr(Engine, "__init__", starting_in_tokyo)
            rules = treec.learn(**source)
        assert 'zone "Asia/Tokyo"' in str(rules) and rules.training.fit.wrong == 0
        assert counts_by_sql(rules, **source) == rules.training.fit.counts == treec.check(rules, **source).fit.counts


def test_a_mysql_timestamp_is_learned_by_its_day_in_utc():
    with two_classes("mysql", "TIMESTAMP NULL", "FROM_UNIXTIME(1706745599)", "FROM_UNIXTIME(1706745600)") as source:
        rules = treec.learn(**source)
    assert rules.ast.columns["x"].zone == "UTC"
    assert rules.predict([{"x": "2024-02-01T08:59:59+09:00"}, {"x": "2024-02-01T09:00:00+09:00"}]) == ["a", "b"]


@pytest.fixture
def arguments_of(monkeypatch, cli):
    """What a driver's `connect` is given for a URL. Nothing is connected to."""

    def arguments_of(driver, url):
        given = {}

        def refusing(*_, **arguments):
            given.update(arguments)
            raise OSError("refused")

        monkeypatch.setattr(f"{driver}.connect", refusing)
        cli(f"build --db '{url}' --table t", status=2)
        return given

    return arguments_of


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("u:p@h/db?user=me@corp.example", {"host": "h", "user": "me@corp.example", "password": "p", "dbname": "db"}),
        ("h?user=me@corp.example", {"host": "h", "user": "me@corp.example"}),
        ("u:p@one:1,two:2/db", {"host": "one,two", "port": "1,2", "password": "p"}),
        ("me@corp:p@s#s@[::1]:1,two:2/db", {"host": "::1,two", "user": "me@corp", "password": "p@s#s"}),
    ],
)
def test_a_postgres_url_is_read_as_its_driver_reads_it(url, expected, arguments_of):
    assert arguments_of("psycopg", f"postgresql://{url}").items() >= expected.items()


def test_mysql_options_have_the_types_that_the_driver_expects(arguments_of):
    given = arguments_of("pymysql", "mysql://u:12@h:1/db?ssl_disabled=false&local_infile=0&connect_timeout=10")
    assert given["ssl_disabled"] is False and given["local_infile"] is False
    assert (given["connect_timeout"], given["password"], given["port"]) == (10, "12", 1)
    assert arguments_of("pymysql", "mysql://u@h/db?local_infile=never") == {}


@pytest.mark.parametrize("password", ["ab;cd", "ab;cd#ef", "ab=ab;cd"])
def test_a_password_in_an_option_is_hidden_whole(password, cli):
    with two_classes("postgres", "integer", 1, 2) as source:
        result = cli(f"build --db '{source['db']}&password={password}' --table {source['table']} -o a.html")
    shown = result.err + Path("a.html").read_text()
    assert "password=***" in shown and ";cd" not in shown


@pytest.mark.parametrize("table", ["parts/a.csv", "'parts/*.csv'", "'**/*.csv'"])
def test_a_file_that_duckdb_read_is_not_overwritten(table, write, cli):
    Path("parts").mkdir()
    write("parts/a.csv", rows := "x,y\n1,a\n2,b\n")
    write("t.j2", "text")
    cli(f"build --db duckdb:// --table {table} --template t.j2 -o parts/a.csv --force", status=2)
    assert Path("parts/a.csv").read_text() == rows


def test_predict_writes_no_formula_of_its_own(write, cli):
    write("r.rules", 'rule "=a": if x is 1 then "=1+1" if x is 2 then "@SUM(A1)" if x is 3 then "-5" otherwise "+ve"')
    write("d.csv", "x,note\n1,=A1\n2,\n3,\n4,\n")
    rows = csv_rows(cli("predict r.rules d.csv").out)
    assert [row["prediction"] for row in rows] == ["'=1+1", "'@SUM(A1)", "-5", "+ve"]
    assert (rows[0]["rule"], rows[0]["note"]) == ("'=a", "=A1")
