"""One meaning: every target agrees with the reference evaluator, on random awkward rules and boundary rows."""

import math
import re
import shutil
from decimal import Decimal
from functools import cache
from random import Random

import pytest
import sqlglot

import treec
from tests.support import reference
from tests.support.random_rules import DAYS, awkward_rules, boundary_rows
from tests.support.running import SERVERS, csv_rows, csv_text, engine_named, python_module, skip_or_fail
from treec.emit.dialect import dialects
from treec.engines.runners import run_javascript
from treec.rules.spelling import cell_text
from treec.rules.types import Type


@cache
def case(seed):
    random = Random(seed)
    ast = awkward_rules(random)
    rows = boundary_rows(ast, random)
    return treec.Rules(ast), rows, [reference.explain(ast, row) for row in rows]


def cases(count):
    return map(case, range(count))


def test_python():
    for rules, rows, expected in cases(300):
        module = python_module(rules.emit("python"))
        got = [module["explain"](row) for row in rows]
        assert got == expected, str(rules)
        assert [type(outcome) for outcome, _ in got] == [type(outcome) for outcome, _ in expected]
        assert [module["predict"](row) for row in rows] == [outcome for outcome, _ in expected]


def test_python_on_rows_of_text():
    for rules, rows, expected in cases(100):
        explain = python_module(rules.emit("python"))["explain"]
        as_text = [{name: "" if value != value else cell_text(value) for name, value in row.items()} for row in rows]
        assert list(map(explain, as_text)) == expected, str(rules)


def test_javascript():
    shutil.which("node") or skip_or_fail("no Node on the PATH")
    for rules, rows, expected in cases(25):
        as_text = [{name: "" if value != value else cell_text(value) for name, value in row.items()} for row in rows]
        if rules.ast.outcome_type is Type.DATE:
            expected = [(outcome and cell_text(outcome), label) for outcome, label in expected]
        assert run_javascript(rules.emit("javascript"), rows + as_text) == expected * 2, str(rules)


def test_predict_on_mappings():
    for rules, rows, expected in cases(100):
        assert rules.explain(rows) == expected, str(rules)


def test_predict_on_a_file(cli, write):
    for rules, rows, expected in cases(60):
        cells = [
            {"id": at} | {name: "" if v != v else cell_text(v) for name, v in row.items()}
            for at, row in enumerate(rows)
        ]
        scored = csv_rows(cli(f"predict {write('a.rules', str(rules))} {write('a.csv', csv_text(cells))}").out)
        assert [(row["prediction"], row["rule"]) for row in scored] == [
            tuple(map(cell_text, pair)) for pair in expected
        ]


def is_ordinary(row):
    return all(value == value and str(value).strip(" ") for value in row.values())


def assert_sql_agrees(engine, dialect, count, plain=False):
    for number, (rules, rows, expected) in enumerate(cases(count)):
        if engine.name == "mysql":  # it can store no infinity
            rows = [{name: None if v in (math.inf, -math.inf) else v for name, v in row.items()} for row in rows]
            expected = [reference.explain(rules.ast, row) for row in rows]
        if plain:
            rows = list(filter(is_ordinary, rows)) or [dict.fromkeys(rows[0])]
            expected = [reference.explain(rules.ast, row) for row in rows]
            if engine.name == "mysql" and any(c.type is Type.TEXT for c in rules.ast.used_columns.values()):
                continue  # its usual collation is not exact
        columns = {"at": Type.NUMBER} | {name: c.type.compared_as for name, c in rules.ast.used_columns.items()}
        engine.temporary_table(f"t{number}", columns, [[float(at), *row.values()] for at, row in enumerate(rows)])
        sql = rules.emit("sql", dialect=dialect, from_table=f"t{number}", nest=number % 2 == 1, plain=plain)
        got = [(row[-2], row[-1]) for row in sorted(engine.rows(sql), key=lambda row: row[0])]
        got = [(float(outcome) if isinstance(outcome, Decimal) else outcome, label) for outcome, label in got]
        if rules.ast.outcome_type is Type.DATE:
            got, expected = ([(cell_text(outcome), label) for outcome, label in pairs] for pairs in (got, expected))
        assert got == expected, sql


def test_each_dialect_on_its_engine(engine):
    assert_sql_agrees(engine, engine.name, 30 if engine.name == "spark" else 150)


def test_plain_sql_on_rows_that_keep_what_it_takes_for_granted(engine):
    assert_sql_agrees(engine, engine.name, 10 if engine.name == "spark" else 50, plain=True)


@pytest.mark.parametrize("name", ["duckdb", "postgres"])
def test_standard_sql(name):
    with engine_named(name) as engine:
        assert_sql_agrees(engine, None, 50, plain=True)


@pytest.mark.parametrize("name", ["duckdb", *SERVERS])
def test_sqlites_sql_never_answers_on_another_engine(name):
    tests = ["x > 1", "x is a", "x is true", "x is 2024-01-31", "x is missing", "x is not missing"]
    with engine_named(name) as engine:
        for rules in [*(f"if {test} then 1" for test in tests), "otherwise 1"]:
            for value in ("1", "'a'", "DATE '2024-01-31'"):
                with pytest.raises(treec.TreecError, match="query failed"):
                    engine.rows(f"SELECT {treec.parse(rules).emit('sql')} AS a FROM (SELECT {value} AS x) AS s")


def test_sqlite_table_of_text_as_import_makes_it():
    with engine_named("sqlite") as engine:
        for number, (rules, rows, _) in enumerate(cases(150)):
            # SQLite 3.40 reads some full-length decimals one bit off, and the word inf as text.
            rows = [
                {
                    n: v if not isinstance(v, float) or (len(repr(v)) < 9 and math.isfinite(v)) else None
                    for n, v in row.items()
                }
                for row in rows
            ]
            columns = dict.fromkeys(rules.ast.used_columns, Type.TEXT)
            engine.temporary_table(f"t{number}", columns, [list(map(cell_text, row.values())) for row in rows])
            sql = rules.emit("sql", from_table=f"t{number}")
            assert [row[-1] for row in engine.rows(sql)] == [reference.explain(rules.ast, row)[1] for row in rows], sql


@pytest.mark.parametrize("dialect", [name for name in dialects() if name != "standard"])
def test_each_dialect_parses_and_reads_back_as_the_same_rules(dialect, write):
    for number, (rules, _, _) in enumerate(cases(40)):
        if dialect == "bigquery" and {"a`b", "a.b"} & rules.ast.used_columns.keys():
            with pytest.raises(treec.TreecError, match="cannot take"):
                rules.emit("sql", dialect=dialect)
            continue
        sql = rules.emit("sql", dialect=dialect, nest=number % 2 == 1, from_table="t" if number % 3 == 0 else None)
        sqlglot.parse_one(sql, read=dialects()[dialect].parser)
        difference = treec.diff(rules, write("a.sql", sql))
        assert difference.equivalent and not difference.caveats, f"{rules}\n{sql}\n{difference}"
        if number < 12:
            stripped = re.sub(r"(?m)(^ *|  )-- .*$", "", sql)
            difference = treec.diff(rules, write("a.sql", stripped), dialect=dialect)
            assert difference.equivalent and not difference.caveats, f"{stripped}\n{difference}"


@pytest.mark.parametrize("dialect", [None, "sqlite", "postgres", "mysql", "sqlserver", "snowflake"])
def test_plain_sql_reads_back(dialect, write):
    for rules, _, _ in cases(20):
        sql = rules.emit("sql", dialect=dialect, plain=True)
        difference = treec.diff(rules, write("a.sql", sql))
        assert not difference.changes, f"{rules}\n{sql}\n{difference}"


@pytest.mark.parametrize("dialect", [name for name in dialects() if name != "standard"])
def test_an_untyped_column_reads_back(dialect, write):
    rules = treec.parse("if x is missing then 1 if y is not missing then 2")
    assert treec.diff(rules, write("a.sql", rules.emit("sql", dialect=dialect))).equivalent


@cache
def tree_case(seed):
    pools = {"n": [None, -7.5, -1, 0, 2, 30], "m": [1, 2, 3, 4], "t": [None, *"abc"], "d": [None, *DAYS]}
    random = Random(seed)
    rows = [{column: random.choice(pool) for column, pool in pools.items()} for _ in range(40)]
    rules = treec.learn([row | {"y": random.choice("xyz")} for row in rows], method="id3")
    rows = boundary_rows(rules.ast, random, 300)
    return rules, rows, [reference.explain(rules.ast, row) for row in rows]


@pytest.mark.parametrize("name", ["sqlite", "duckdb", "postgres"])
def test_trees_when_nested(name, write):
    with engine_named(name) as engine:
        for seed in range(25):
            rules, rows, expected = tree_case(seed)
            columns = {"at": Type.NUMBER} | {column: c.type for column, c in rules.ast.used_columns.items()}
            engine.temporary_table(f"t{seed}", columns, [[float(at), *row.values()] for at, row in enumerate(rows)])
            sql = rules.emit("sql", dialect=name, from_table=f"t{seed}", nest=True)
            got = [row[-2:] for row in sorted(engine.rows(sql), key=lambda row: row[0])]
            assert "THEN CASE" in sql and got == expected, sql
            if seed < 5:
                difference = treec.diff(rules, write("a.sql", sql))
                assert difference.equivalent and not difference.caveats
