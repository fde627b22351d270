"""One meaning for the whole language: lets, two columns, patterns, orders, scores, several outputs and reasons."""

import json
import shutil
import subprocess
import sys
from datetime import date
from decimal import Decimal
from functools import cache
from pathlib import Path
from random import Random

import pytest
import sqlglot

import treec
from tests.support import reference
from tests.support.random_policies import random_policy, random_rows
from tests.support.running import engine_named, python_module, skip_or_fail
from treec.emit.dialect import dialects
from treec.emit.literals import javascript_literal
from treec.rules.types import Type


@cache
def case(seed, infinite):
    random = Random(seed)
    rules = random_policy(random)
    return rules, random_rows(random, rules.ast, infinite=infinite)


def cases(count, infinite=True):
    return [case(seed, infinite) for seed in range(count)]


def comparable(value):
    """Targets differ in how they give a date or a fraction."""
    if isinstance(value, list | tuple):
        return list(map(comparable, value))
    return value.isoformat() if isinstance(value, date) else float(value) if isinstance(value, Decimal) else value


def test_a_file_reads_back_as_it_was():
    for rules, _ in cases(300):
        again = treec.parse(str(rules))
        assert again.ast == rules.ast and again.fingerprint == rules.fingerprint, str(rules)


def test_the_evaluator():
    for rules, rows in cases(200):
        if rules.ast.used_columns:
            assert rules.explain(rows) == [reference.explain(rules.ast, row) for row in rows], str(rules)


def test_python():
    for rules, rows in cases(300):
        module = python_module(rules.emit("python"))
        for name in ("explain", "evaluate", "reasons"):
            expected = [getattr(reference, name)(rules.ast, row) for row in rows]
            assert repr([module[name](row) for row in rows]).replace("-0.0", "0.0") == repr(expected).replace(
                "-0.0", "0.0"
            ), str(rules)


def test_the_python_is_clean_under_ruff_and_mypy():
    for at, (rules, _) in enumerate(cases(30)):
        Path(f"rules_{at}.py").write_text(rules.emit("python"), encoding="utf-8")
    for tool in (["ruff", "check", "--isolated", "--no-cache"], ["mypy", "--strict", "--cache-dir=/dev/null"]):
        result = subprocess.run([sys.executable, "-m", *tool, "."], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout


def test_javascript():
    node, program, expected = shutil.which("node") or skip_or_fail("no Node on the PATH"), [], []
    for at, (rules, rows) in enumerate(cases(150)):
        Path(f"{at}.mjs").write_text(rules.emit("javascript"), encoding="utf-8")
        objects = ("{" + ", ".join(f"{name}: {javascript_literal(v)}" for name, v in row.items()) + "}" for row in rows)
        program.append(f'show(await import("./{at}.mjs"), [{", ".join(objects)}]);')
        for row in rows:
            values = list(reference.evaluate(rules.ast, row).items())
            expected.append(comparable([reference.explain(rules.ast, row), values, reference.reasons(rules.ast, row)]))
    program.append("""function show({ explain, evaluate, reasons }, rows) {
        for (const row of rows) {
          const results = [explain(row), Object.entries(evaluate(row)), reasons(row)];
          console.log(JSON.stringify(results, (_, v) => Math.abs(v) === Infinity ? `<${v}>` : v).replace(/"<|>"/g, ""));
        }
    }""")
    Path("all.mjs").write_text("\n".join(program), encoding="utf-8")
    printed = subprocess.run([node, "all.mjs"], capture_output=True, check=True).stdout
    assert list(map(json.loads, printed.splitlines())) == expected


def assert_sql_agrees(engine, count, **options):
    for number, (rules, rows) in enumerate(cases(count, infinite=engine.name != "mysql" and not options)):
        ast = rules.ast
        if options:  # plain SQL takes this for granted
            rows = [{n: v if v == v and str(v).strip() else None for n, v in row.items()} for row in rows]
        columns = {"at": Type.NUMBER} | {name: column.type.compared_as for name, column in ast.used_columns.items()}
        engine.temporary_table(f"t{number}", columns, [[float(at), *row.values()] for at, row in enumerate(rows)])
        if number % 3 == 0:
            sql = f"SELECT t.*, {rules.emit('sql', dialect=engine.name, **options)} AS answer FROM t{number} AS t"
            expected = [[reference.explain(ast, row)[0]] for row in rows]
        else:
            settings = {"from_table": f"t{number}", "reasons": 2, "nest": number % 2 == 0, **options}
            sql = rules.emit("sql", dialect=engine.name, **settings)
            expected = [
                [
                    *list(reference.evaluate(ast, row).values())[:-1],
                    *reference.explain(ast, row),
                    *[*reference.reasons(ast, row), None, None][:2],
                ]
                for row in rows
            ]
        got = [row[len(columns) :] for row in sorted(engine.rows(sql), key=lambda row: row[0])]
        assert comparable(got) == comparable(expected), f"{rules}\n{sql}"


def test_each_dialect_on_its_engine(engine):
    assert_sql_agrees(engine, 15 if engine.name == "spark" else 120)


@pytest.mark.parametrize("name", ["sqlite", "duckdb", "postgres"])
def test_plain_sql(name):
    with engine_named(name) as engine:
        assert_sql_agrees(engine, 50, plain=True)


@pytest.mark.parametrize("dialect", ["sqlserver", "bigquery", "snowflake"])
def test_the_dialects_that_are_not_run_parse(dialect):
    for rules, _ in cases(15):
        sql = rules.emit("sql", dialect=dialect, from_table="t", reasons=1)
        assert "reason_1" in map(str.lower, sqlglot.parse_one(sql, read=dialects()[dialect].parser).named_selects)


def test_no_integer_division_shows_through(engine):
    rules = treec.parse("let half = a / b + 7 / 2 if half is 4 then exact otherwise rounded")
    for plain in (False, True):
        sql = rules.emit("sql", dialect=engine.name, plain=plain)
        assert engine.rows(f"SELECT {sql} AS answer FROM (SELECT 1 AS a, 2 AS b) AS s")[0][0] == "exact"


def test_a_select_stops_if_the_table_has_a_column_that_it_defines(engine):
    sql = treec.parse("let x = a + 1 if x > 5 then high").emit("sql", dialect=engine.name, from_table="clash")
    engine.temporary_table("clash", {"a": Type.NUMBER, "x": Type.NUMBER}, [[1.0, 9.0]])
    with pytest.raises(treec.TreecError, match=r"(?i)ambiguous|duplicate"):
        engine.rows(sql)


def test_verify_takes_more_definitions_than_a_function_of_sqlite_has_arguments():
    lets = "".join(f"let d{at} = x + {at}\n" for at in range(130))
    total = f"let top = max({', '.join(f'max(d{at}, d{at + 1})' for at in range(0, 130, 2))})\n"
    assert treec.verify(treec.parse(f"{lets}{total}if top is missing then p\notherwise q")).ok


def test_a_score_of_thousands_of_rules_runs_in_sqlite():
    rules = treec.parse("score s\n" + "\n".join(f"if x > {at} then add 0.1" for at in range(3000)))
    with engine_named("sqlite") as engine:
        assert engine.rows(f"SELECT {rules.emit('sql')} FROM (SELECT 2003 AS x)") == [(200.3,)]
