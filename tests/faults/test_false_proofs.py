"""SQL that differs is never called equivalent, and a branch that can be taken is never called dead."""

import json
import sqlite3
from pathlib import Path

import pytest

import treec
from tests.support.running import SPECS

UNKNOWN = "CASE WHEN name = '' THEN 'Unknown' WHEN name = '' THEN 'Never' ELSE 'Known' END"


@pytest.fixture
def equivalent(cli, write):
    """What the command, its JSON and the API all say of two pieces of SQL."""

    def equivalent(old, new, dialect=None):
        verdict = treec.diff(write("old.sql", old), write("new.sql", new), dialect=dialect).equivalent
        flag = f"--dialect {dialect}" if dialect else ""
        assert (
            json.loads(cli(f"diff old.sql new.sql --json {flag}", status=int(not verdict)).out)["equivalent"] is verdict
        )
        assert cli(f"diff old.sql new.sql {flag}", status=int(not verdict)).out.startswith("equivalent") is verdict
        return verdict

    return equivalent


def when(test):
    return f"CASE WHEN {test} THEN 1 ELSE 0 END"


@pytest.mark.parametrize(
    ("old", "new"),
    [("'a'", "a"), ("''", "NULL"), ("'a + 1'", "a + 1"), ('"a + 1"', "a + 1"), ("'1'", "1"), ("c.a", "d.a")],
)
def test_a_result_is_not_another_of_the_same_spelling(old, new, equivalent):
    assert not equivalent(f"CASE WHEN v THEN {old} ELSE f END", f"CASE WHEN v THEN {new} ELSE f END")
    assert equivalent(f"CASE WHEN v THEN {new} ELSE f END", f"CASE WHEN v IS NOT TRUE THEN f ELSE {new} END")


def test_an_expression_is_not_the_column_of_that_name(equivalent, write):
    assert not equivalent(when("a / b > 1"), when('"a / b" > 1'))
    assert not treec.diff(treec.parse('if "a / b" > 1 then 1 otherwise 0'), "old.sql").equivalent
    assert not treec.check(write("a.sql", 'CASE WHEN a / b > 1 THEN 1 WHEN "a / b" > 1 THEN 2 ELSE 3 END')).findings


@pytest.mark.parametrize(
    ("dialect", "cast"),
    [
        ("mysql", "x <= CAST(2.5 AS DECIMAL)"),
        ("duckdb", "CAST(x AS FLOAT) <= 2.5"),
        ("spark", "CAST(x AS FLOAT) <= 2.5"),
        ("sqlserver", "CAST(x AS REAL) <= 2.5"),
        (None, "CAST(x AS FLOAT) <= 2.5"),
        (None, "x <= CAST(2.5 AS NUMERIC)"),
    ],
)
def test_a_cast_that_can_change_a_value_is_kept(dialect, cast, equivalent):
    assert not equivalent(when("x <= 2.5"), when(cast), dialect)
    assert equivalent(when(cast), when(cast), dialect)


@pytest.mark.parametrize(
    ("dialect", "plain", "cast"),
    [
        ("sqlite", "s = 'a'", "CAST(s AS STRING) = 'a'"),
        (None, "s = '1'", "CAST(s AS TEXT) = '1'"),
        (None, "d <= '2024-01-31'", "CAST(d AS DATE) <= '2024-01-31'"),
        (None, "CAST(x + y AS FLOAT) > 1", "CAST(x + y AS DOUBLE) > 1"),
        ("mysql", "s = 'a'", "CAST(CONVERT(s USING utf8mb4) AS BINARY) = 'a'"),
        ("sqlserver", "s = N'a'", "s = N'a' + N'.'"),
    ],
)
def test_other_conversions_are_kept_too(dialect, plain, cast, equivalent):
    assert not equivalent(when(plain), when(cast), dialect)


@pytest.mark.parametrize(
    ("dialect", "cast"),
    [
        ("postgres", "CAST(x AS FLOAT) <= CAST(2.5 AS DECIMAL)"),
        ("sqlite", "CAST(x AS FLOAT) <= 2.5"),
        ("mysql", "x <= CAST(2.5 AS DECIMAL(4, 1))"),
        (None, "CAST(x AS DOUBLE) <= 2.5"),
    ],
)
def test_a_cast_that_changes_no_value_is_dropped(dialect, cast, equivalent):
    # SQLite compares a TEXT column as text unless it is cast.
    assert equivalent(when("CAST(x AS REAL) <= 2.5" if dialect == "sqlite" else "x <= 2.5"), when(cast), dialect)


@pytest.mark.parametrize("comment", ["/*! OR 1=1 */", "/*!50000 OR 1=1 */", "/*M! OR 1=1 */"])
@pytest.mark.parametrize("flag", ["", "--dialect mysql"])
def test_a_comment_that_mysql_runs_is_refused(comment, flag, cli, write):
    write("a.sql", when(f"x < 5 {comment}"))
    assert "a.sql:1:17: MySQL and MariaDB run" in cli(f"check a.sql {flag}", status=2).err
    assert "no findings" in cli("check a.sql --dialect postgres").out


def test_empty_text_is_a_value_to_check(cli, write):
    assert not treec.check(write("a.sql", "CASE WHEN name = '' THEN 'Unknown' ELSE 'Known' END")).findings
    assert [(f.code, f.example) for f in treec.check(write("a.sql", UNKNOWN))] == [("dead-rule", {"name": ""})]


def test_simplify_keeps_a_branch_for_empty_text(cli, write):
    cli(f"simplify {write('a.sql', UNKNOWN)} -o b.sql")
    for sql in (cli("simplify a.sql").out, Path("b.sql").read_text()):
        select = f"SELECT {sql} FROM (SELECT '' AS name UNION ALL SELECT NULL UNION ALL SELECT 'x')"
        assert sqlite3.connect(":memory:").execute(select).fetchall() == [("Unknown",), ("Known",), ("Known",)]
        assert "Never" not in sql
    assert cli("diff a.sql b.sql").out == "equivalent\n"
    for line in ("simplify a.sql -o b.rules", "simplify a.sql -o b.py", "build a.sql"):
        assert "tells '' from NULL in `name`" in cli(line, status=2).err
    with pytest.raises(treec.TreecError, match="tells '' from NULL"):
        treec.load("a.sql").predict([{"name": ""}])


def test_sql_that_asks_for_a_blank_differs_from_sql_that_does_not(equivalent, write):
    assert not equivalent(when("s IS NULL"), when("s IS NULL OR s = ''"))
    assert not equivalent(when("x > 5"), when("x > 5 AND NOT isnan(x)"), "duckdb")
    rules = treec.parse("if s is missing then 1 otherwise 0")
    assert treec.diff(rules, write("a.sql", when("s IS NULL OR s = ''"))).equivalent
    difference = treec.diff(rules, write("a.sql", "CASE WHEN s IS NULL THEN 1 WHEN s = '' THEN 2 ELSE 0 END"))
    assert [(change.example, change.old, change.new) for change in difference] == [({"s": ""}, 1, 2)]


@pytest.mark.parametrize("test", ["random() < 0.5", "rand(x) < 0.5", "my_function(x) = 1", "nextval('s') > 5", "x < ?"])
def test_a_volatile_expression_is_never_the_same_twice(test, write):
    assert not treec.check(write("a.sql", f"CASE WHEN {test} THEN 1 WHEN {test} THEN 2 ELSE 3 END")).findings


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("'R1'", "'R9'"),
        ("AS t\n", "AS t WHERE x > 0"),
        ("AS t\n", "AS t JOIN u ON t.id = u.id"),
        ("AS t\n", "AS t LIMIT 5"),
        ("AS t\n", "AS t; DELETE FROM loans"),
        ("AS t\n", "AS t(y, x)"),
        ("SELECT", "SELECT DISTINCT"),
        ("SELECT", "SELECT max(x),"),
        ("SELECT", "SELECT -y AS x,"),
        ("SELECT", "WITH loans AS (SELECT 0 AS x) SELECT"),
        ("FROM loans", "FROM (SELECT -x AS x FROM loans)"),
    ],
)
def test_an_edited_query_is_a_difference(old, new, equivalent, cli, write):
    query = treec.load(write("a.rules", "if x > 5 then big otherwise small")).emit(
        "sql", dialect="duckdb", from_table="loans"
    )
    assert old in query and not equivalent(query, query.replace(old, new))
    cli("diff a.rules old.sql")
    cli("diff a.rules new.sql", status=1)
    cli("diff new.sql new.sql")


def test_a_query_on_another_table_is_a_difference(equivalent):
    assert not equivalent(*(f"SELECT {when('x > 1')} FROM {{{{ ref('{table}') }}}}" for table in "ab"))


def test_loaded_rules_are_compared_as_their_files_are(write):
    old, new = (treec.load(write(f"{table}.sql", when(f"{table}.status = 'x'"))) for table in "ac")
    assert not treec.diff(old, new).equivalent


def test_build_and_verify_read_sql_in_the_dialect_given(cli, write):
    write("a.sql", 'CASE WHEN s = "a" || x > 1 THEN "yes" ELSE "no" END')
    cli("build a.sql --dialect mysql -o a.rules")
    assert "if s is a or x > 1 then yes" in Path("a.rules").read_text()
    write("c.sql", when("CAST(x AS FLOAT) > 1"))
    cli("verify c.sql --dialect sqlite")
    assert "cannot verify `CAST(x AS FLOAT)`" in cli("verify c.sql --dialect duckdb --db duckdb://", status=2).err


@pytest.mark.parametrize(
    "sql",
    [
        "-- treec: dialect portable, for ordinary tables, giving integer\n" + when("x > 1"),
        when("s = /* /* */ char(37) -- */ chr(37)\n"),
    ],
)
def test_the_portable_form_must_be_built_again(sql, cli, write):
    assert "build it again" in cli(f"diff {write('a.rules', 'otherwise 1')} {write('a.sql', sql)}", status=2).err


def test_a_dead_rules_example_is_decided_by_a_rule_that_it_names():
    rules = treec.load(SPECS / "audit" / "faulty.rules")
    (dead,) = treec.check(rules, select=["dead-rule"])
    assert f"{rules.explain([dead.example])[0][1]} (line" in dead.message
    rules = treec.parse("if x < 1 then a\nif x >= 1 then b\nif x < 9 then c\nif x < 5 then d")
    for dead in treec.check(rules, select=["dead-rule"]):
        assert f"{rules.explain([dead.example])[0][1]} (line" in dead.message
