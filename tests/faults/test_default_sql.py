"""SQL is written for one engine, on which it gives the rules' answer or stops."""

import sqlite3
from pathlib import Path

import duckdb
import pytest
import sqlglot

import treec


def in_sqlite(rules, kind, values):
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE t (x {kind})")
    database.executemany("INSERT INTO t VALUES (?)", [[value] for value in values])
    return [answer for (answer,) in database.execute(f"SELECT {treec.parse(rules).emit('sql')} FROM t")]


def test_a_number_with_a_unit_stops_the_query():
    rules = "if x > 1000 then heavy if x < 1 then light otherwise other"
    assert in_sqlite(rules, "REAL", [2000, "0.5", "NA", "", None]) == ["heavy", "light", *["other"] * 3]
    with pytest.raises(sqlite3.OperationalError, match="cannot read x as a number: 5 kg"):
        in_sqlite(rules, "REAL", ["5 kg"])


def test_text_is_compared_exactly_whatever_the_collation():
    assert in_sqlite("if x is abc then 1 otherwise 0", "TEXT COLLATE NOCASE", ["abc", "ABC"]) == [1, 0]


def test_no_code_hides_in_a_comment():
    sql = treec.parse('if x is "5% a" then "{{" otherwise b').emit("sql")
    stripped = sqlglot.transpile(sql, read="sqlite", comments=False, identify=True)[0]
    assert sqlite3.connect(":memory:").execute(f"SELECT {stripped} FROM (SELECT '5% a' AS x)").fetchall() == [("{{",)]


def test_the_summary_and_the_header_name_the_engine(cli, write):
    write("a.csv", "x,y\n1,a\n9,b\n")
    for options, engine in (("a.csv", "SQLite"), ("--db duckdb:// --table a.csv", "DuckDB")):
        assert engine in cli(f"build {options} -o a.sql").err
        assert f"for {engine}" in Path("a.sql").read_text()
    assert "for DuckDB" in treec.learn(db="duckdb://", table="a.csv").emit("sql")


def test_plain_sql_is_as_a_person_would_write_it(cli, write):
    write("a.rules", 'if age between 18 and 65 and "order" not in ("5% a", b) then yes otherwise no')
    sql = cli("build a.rules --plain").out
    assert """WHEN age BETWEEN 18 AND 65 AND "order" NOT IN ('5% a', 'b') THEN 'yes'""" in sql
    assert "takes for granted" in sql


def test_verify_counts_the_rows_that_plain_sql_misreads(cli, write):
    write("a.rules", "if x > 1 then a if s is not b then c otherwise d")
    with duckdb.connect("a.duckdb") as database:
        database.execute("CREATE TABLE good (x DOUBLE, s VARCHAR COLLATE NOCASE)")
        database.execute("INSERT INTO good VALUES (2, 'b'), (NULL, NULL), (0, 'z')")
        database.execute("CREATE TABLE bad (x DOUBLE, s VARCHAR COLLATE NOCASE)")
        database.execute("INSERT INTO bad FROM good UNION ALL VALUES ('NaN'::DOUBLE, 'b'), (0, ''), (0, 'B'), (2, '')")
    assert "0 of 3 rows break" in cli("verify a.rules --plain --db duckdb:///a.duckdb --table good").out
    told = cli("verify a.rules --plain --db duckdb:///a.duckdb --table bad", status=1).out
    assert "4 of 7 rows break" in told and "3 of those get a wrong answer" in told


def test_sql_server_drops_the_padding_of_fixed_width_text_alone():
    sql = treec.parse("if x is north then 1").emit("sql", dialect="sqlserver")
    assert "IIF(DATALENGTH(ISNULL(NULLIF([x], [x]), '')) > 0, RTRIM([x]), CAST([x] AS NVARCHAR(MAX)))" in sql


def test_the_tables_alias_is_no_columns_name():
    sql = treec.parse("if T > 1 and t_ > 1 then 1").emit("sql", dialect="bigquery", from_table="shop.loans")
    assert sqlglot.parse_one(sql, read="bigquery").find(sqlglot.exp.Table).alias.lower() not in ("t", "t_", "")


@pytest.mark.parametrize(
    ("zone", "cell"),
    [("UTC", "2024-03-01 9:00:00"), ("UTC", "2024-03-01 10:00 PM"), ('"Europe/Berlin"', "2024-01-31T23:30:00z")],
)
def test_a_time_that_sqlite_cannot_place_stops_the_query(zone, cell):
    with pytest.raises(sqlite3.OperationalError, match="cannot read x as a date in the zone"):
        in_sqlite(f"input x: date, zone {zone} if x >= 2024-02-01 then new otherwise old", "TEXT", [cell])


def test_the_last_instant_of_a_day_is_not_rounded_into_the_next():
    rules = "input x: date, zone UTC if x >= 2024-02-01 then new otherwise old"
    assert in_sqlite(rules, "TEXT", ["2024-01-31T23:59:59.999999Z", "2024-01-31 19:00:00.5-05:00"]) == ["old", "new"]
