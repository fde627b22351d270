"""The ways in which each engine quietly disagrees, on columns of its own types."""

import csv
from contextlib import nullcontext
from datetime import date
from functools import cache
from random import Random

import duckdb
import polars as pl
import pytest

import treec
from tests.support.running import engine_named, execute, python_module
from treec.rules.types import Type

# The engines are asked about the same rules, some of them long.
parsed = cache(treec.parse)


def answers(engine, rules, values, **options):
    """The predictions for a column `x` that holds these SQL expressions."""
    rows = " UNION ALL ".join(f"SELECT {at} AS n, {value} AS x" for at, value in enumerate(values))
    return from_table(engine, rules, f"({rows})", **options)


def from_table(engine, rules, table, **options):
    sql = parsed(rules).emit("sql", **{"dialect": engine.name, "from_table": table, **options})
    return [row[-2] for row in sorted(engine.rows(sql), key=lambda row: row[0])]


def stored(engine, kind, values, rules, **options):
    execute(
        engine,
        f"CREATE TEMPORARY TABLE t (n INT, x {kind})",
        *(f"INSERT INTO t VALUES ({n}, {v})" for n, v in enumerate(values)),
    )
    return from_table(engine, rules, "t", **options)


EXACT = "if x is abc then same if x is missing then missing_ otherwise other"
SPELLINGS = ["'abc'", "'ABC'", "'ábc'", "'abc '", "' '", "''", "NULL"]
EXACTLY = ["same", "other", "other", "other", "other", "missing_", "missing_"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("sqlite", "TEXT COLLATE NOCASE"),
        ("sqlite", "TEXT COLLATE RTRIM"),
        ("duckdb", "VARCHAR COLLATE NOCASE.NOACCENT"),
        ("mysql", "VARCHAR(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci"),
        ("mysql", "VARCHAR(9) CHARACTER SET latin1"),
    ],
)
def test_loose_collations(name, kind):
    with engine_named(name) as engine:
        assert stored(engine, kind, SPELLINGS, EXACT) == EXACTLY


def test_loose_collations_in_postgres_and_spark():
    with engine_named("postgres") as engine:
        execute(
            engine, "CREATE COLLATION pg_temp.loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
        assert stored(engine, "TEXT COLLATE pg_temp.loose", SPELLINGS, EXACT) == EXACTLY
    with engine_named("spark") as engine:
        assert (
            answers(engine, EXACT, [f"CAST({text} AS STRING) COLLATE UNICODE_CI_AI" for text in SPELLINGS]) == EXACTLY
        )


def test_trimmed_text_under_a_loose_collation():
    rules = "input x: text, trimmed " + EXACT
    for name, kind in (
        ("duckdb", "VARCHAR COLLATE NOCASE"),
        ("mysql", "VARCHAR(9)"),
        ("sqlite", "TEXT COLLATE NOCASE"),
    ):
        with engine_named(name) as engine:
            assert stored(engine, kind, SPELLINGS, rules) == ["same", "other", "other", "same", *["missing_"] * 3]


@pytest.mark.parametrize("name", ["duckdb", "postgres", "mysql"])
def test_an_enum_meets_a_label_that_it_lacks(name):
    with engine_named(name) as engine:
        kind = "ENUM ('a', 'b')"
        if name == "postgres":
            execute(engine, f"CREATE TYPE pg_temp.letter AS {kind}")
            kind = "pg_temp.letter"
        assert stored(engine, kind, ["'a'", "'b'", "NULL"], "if x not in (a, z) then 1 otherwise 0") == [0, 1, 0]


@pytest.mark.parametrize("name", ["postgres", "mysql"])
def test_padding_of_char_columns_is_not_text(name):
    with engine_named(name) as engine:
        assert stored(engine, "CHAR(6)", ["'abc'", "'ab'", "''"], EXACT) == [
            "same",
            "other",
            "missing_",
        ]


@pytest.mark.parametrize("name", ["duckdb", "postgres", "mysql", "spark"])
def test_float4_is_compared_as_the_double_that_it_is(name):
    rules, kind = (
        "if x in (0.1, 0.25) then listed if x <= 0.1 then low otherwise high",
        "FLOAT4" if name == "postgres" else "FLOAT",
    )
    with engine_named(name) as engine:
        values = [f"CAST({value} AS {kind})" for value in ("0.1", "0.25", "0.05")]
        assert answers(engine, rules, values) == ["high", "listed", "low"]


def test_whole_and_decimal_columns(engine):
    rules = "if x is 3 then three if x > 0.3 then high if x is missing then none otherwise low"
    assert answers(engine, rules, ["3", "4", "0", "NULL"]) == ["three", "high", "low", "none"]
    assert answers(engine, rules, [f"CAST({v} AS DECIMAL(9, 2))" for v in (3, 0.3, 0.31)]) == [
        "three",
        "low",
        "high",
    ]


def test_a_timestamp_counts_as_its_day(engine):
    moments = ["'2024-01-31 10:00:00'", "'2024-02-01 00:00:00'", "'2024-01-30 23:59:59'"]
    values = moments if engine.name == "sqlite" else [f"TIMESTAMP {moment}" for moment in moments]
    rules = "if x is 2024-01-31 then on if x <= 2024-01-31 then before otherwise after"
    assert answers(engine, rules, values) == ["on", "after", "before"]


def test_a_column_that_is_only_tested_for_missing_may_be_of_any_type(engine):
    rules, nan = "if x is missing then 1 if x is not missing then 0", "CAST('NaN' AS FLOAT)"
    assert answers(engine, rules, ["''", "'NaN'", "NULL"]) == [1, 0, 1]
    assert answers(engine, rules, ["5", "NULL"]) == [0, 1]
    assert answers(engine, rules, [nan if engine.has_nan else "NULL", "1.5"]) == [1, 0]
    assert answers(engine, rules, ["CAST('2024-01-31' AS DATE)"]) == [0]


def test_nan_in_parquet_whose_statistics_leave_it_out():
    pl.DataFrame({"n": [0, 1], "x": [1.5, float("nan")]}).write_parquet("polars.parquet")
    duckdb.sql("COPY (FROM 'polars.parquet') TO 'duckdb.parquet'")
    with engine_named("duckdb") as engine:
        for file in ("'polars.parquet'", "'duckdb.parquet'"):
            for test in ("x <= 2", "x > 1", "x is not missing", "x between 1 and 2"):
                assert from_table(engine, f"if {test} then 1 otherwise 0", file) == [1, 0]


def test_yes_and_no_that_duckdb_read_as_booleans(write):
    write("a.csv", "n,x\n0,Yes\n1,No\n")
    with engine_named("duckdb") as engine, pytest.raises(treec.TreecError):
        from_table(engine, "if x is Yes then 1 otherwise 0", "'a.csv'")


def test_an_absent_column_fails_loudly(engine):
    for rules in ('if "no such" > 5 then a otherwise b', "if Nope is not a then 1"):
        with pytest.raises(treec.TreecError, match="query failed"):
            answers(engine, rules, ["1"])


def test_mixed_case_names_in_postgres():
    rules = 'if Outlook is Sunny and "Wind Speed" > 1 then 1 otherwise 0'
    with engine_named("postgres") as engine:
        quoted, bare = (f"""(SELECT 'Sunny' AS {name}, 2 AS "Wind Speed")""" for name in ('"Outlook"', "Outlook"))
        assert from_table(engine, rules, quoted) == from_table(engine, rules, bare, fold_names=True) == [1]
        with pytest.raises(treec.TreecError, match="does not exist"):
            from_table(engine, rules, bare)


def test_the_select_is_a_view_and_a_dbt_model(engine):
    from jinja2 import Template

    model = treec.parse('if x is "{{x}} {# 5% a :x" then 1 otherwise 0').emit(
        "sql", dialect=engine.name, from_table="{{ ref('t') }}"
    )
    engine.temporary_table("t", {"x": Type.TEXT}, [["{{x}} {# 5% a :x"]])
    select = Template(model).render(ref=str)
    if engine.name != "mysql":  # its views cannot be temporary
        execute(engine, f"CREATE TEMPORARY VIEW v AS {select}")
        select = "SELECT * FROM v"
    assert [tuple(row[1:]) for row in engine.rows(select)] == [(1, "R1")]


def test_percent_survives_a_driver_that_is_given_parameters():
    for name in ("postgres", "mysql"):
        with engine_named(name) as engine:
            cursor = engine._cursor()
            case = treec.parse('otherwise "5% a %s"').emit("sql", dialect=name)
            cursor.execute(f"SELECT {case} AS a", ())
            assert cursor.fetchone()[0] == "5% a %s"


def test_every_threshold_is_read_as_the_double_that_was_written():
    random = Random(0)
    numbers = [
        111.836036,
        *(round(random.uniform(0, 1000), 6) for _ in range(1500)),
        *(random.random() for _ in range(500)),
    ]
    rules = "\n".join(f"if x is {number!r} then 1" for number in numbers) + " otherwise 0"
    for name in ("sqlite", "duckdb"):
        with engine_named(name) as engine:
            engine.temporary_table("t", {"x": Type.NUMBER}, [[number] for number in numbers])
            assert set(from_table(engine, rules, "t")) == {1}


def ranges(count):
    return "\n".join(f"if x >= {at} and x < {at + 1} then {at}" for at in range(count))


def test_large_rule_sets_stay_within_limits(engine):
    count = 600 if engine.name == "spark" else 5000
    assert answers(engine, ranges(count), ["0", f"{count - 0.5}"]) == [0, count - 1]
    long = (
        "if "
        + " or ".join(f"(x > {at} and n < {at + 0.5} and x < {at + 1})" for at in range(count // 4))
        + " then 1 otherwise 0"
    )
    assert answers(engine, long, ["7.5", "7"]) == [1, 0]
    listed = f"if x in ({', '.join(map(str, range(0, count, 2)))}) then 1 otherwise 0"
    assert answers(engine, listed, ["8", "7"]) == [1, 0]


@pytest.mark.parametrize("count", [600, 5000])
def test_large_rule_sets_stay_within_pythons_limits(count):
    assert python_module(parsed(ranges(count)).emit("python"))["predict"]({"x": count - 0.5}) == count - 1


def test_the_deepest_nesting_runs(engine):
    test = "x is not 5"
    for level in range(19):
        test = (
            f"(n > {level} {'and' if level % 2 else 'or'} {test})"
            if level % 3
            else f"(x >= -{level} {'and' if level % 2 else 'or'} {test})"
        )
    rules = f"if {test} then 1 otherwise 0"
    assert answers(engine, rules, ["3"], dialect=engine.name) == treec.parse(rules).predict([{"n": 0, "x": 3}])


@pytest.fixture(scope="module")
def deep_tree():
    rows = [{f"c{at}": "on" if at == level else "off" for at in range(150)} | {"y": level} for level in range(150)]
    return treec.learn(rows, method="id3", type={"y": "integer"}), rows


def test_a_tree_150_levels_deep_nests_as_far_as_the_engine_allows(engine, deep_tree):
    rules, rows = deep_tree
    engine.temporary_table(
        "t",
        dict.fromkeys(rules.ast.used_columns, Type.TEXT),
        [[row[n] for n in rules.ast.used_columns] for row in rows],
    )
    sql = rules.emit("sql", dialect=engine.name, nest=True, from_table="t")
    assert sorted(row[-2] for row in engine.rows(sql)) == list(range(150))


def test_sqlite_stops_at_cells_that_had_to_be_converted(write):
    write("a.csv", 'price,day,y\n$5,31/01/2024,a\n"$1,200",01/02/2024,b\n$6,02/02/2024,c\n')
    rules = treec.learn("a.csv")
    with engine_named("sqlite") as engine, open("a.csv") as file:
        header, *rows = csv.reader(file)
        engine.temporary_table("raw", dict.fromkeys(header, Type.TEXT), rows)
        engine.temporary_table(
            "clean", {"price": Type.NUMBER, "day": Type.DATE}, [[5.0, date(2024, 1, 31)], [None, None]]
        )
        assert engine.rows(rules.emit("sql", from_table="clean"))[0][-2] == "a"
        with pytest.raises(treec.TreecError, match="treec cannot read"):
            engine.rows(rules.emit("sql", from_table="raw"))
    assert treec.diff(rules, write("a.sql", rules.emit("sql"))).equivalent


def answer_or_stop(engine, rules, value):
    try:
        return answers(engine, rules, [value])[0]
    except treec.TreecError:
        if engine.name == "postgres":
            engine._connection.rollback()
        return "stop"


@pytest.mark.parametrize(
    ("rules", "cells"),
    [
        ("if x > 1000 then a if x < 1 then b otherwise c", ["5 kg", "1,5", "inf", "NA", "", "2000", "0.5"]),
        ("input x: number, decimal comma if x > 1000 then a otherwise b", ["1.500", "1.500,00", "2000"]),
        ("input x: date, day first if x < 2024-01-15 then a otherwise b", ["01/02/2024", "15/01/24", "2024-01-01"]),
        ("if x is true then a if x is false then b otherwise c", ["true", "false", "1", "0", "2", "maybe", ""]),
        ('input x: date, zone "Asia/Tokyo" if x is 2024-01-31 then a otherwise b', ["2024-01-31T20:00:00Z"]),
        ("input x: date, zone UTC if x is 2024-01-31 then a otherwise b", ["2024-01-31 23:00:00-05:00"]),
        ("input x: date, zone UTC if x is 2024-01-31 then a otherwise b", ["2024-01-31T23:59:59.999999Z"]),
    ],
)
def test_text_gets_pythons_answer_or_stops_the_query(engine, rules, cells):
    predict = python_module(treec.parse(rules).emit("python"))["predict"]
    for cell in cells:
        try:
            right = predict({"x": cell})
        except ValueError:
            right = "stop"
        assert answer_or_stop(engine, rules, f"'{cell}'") in (right, "stop"), cell


def test_mysql_does_not_take_an_enum_for_its_position():
    with engine_named("mysql") as engine, pytest.raises(treec.TreecError, match="cannot read x as a number"):
        stored(engine, "ENUM ('10', '20')", ["'20'"], "if x > 5 then 1 otherwise 0")


def test_a_stop_names_the_column(engine):
    with pytest.raises(treec.TreecError, match="treec cannot read x as a date"):
        answers(engine, "input x: date, day first if x < 2024-01-15 then a", ["'01/02/2024'"])


def test_a_whole_number_above_2_to_the_53_is_compared_as_a_double(engine):
    assert answers(engine, "if x > 9007199254740992 then 1 otherwise 0", [str(2**53 + 1)]) == [0]


def test_a_column_of_0_and_1_serves_as_a_boolean(engine):
    rules = "if x is true then a if x is false then b otherwise c"
    assert answers(engine, rules, ["1", "0", "NULL"]) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "setting", "instant"),
    [
        ("duckdb", "SET TimeZone = '{}'", "TIMESTAMPTZ '{}'"),
        ("postgres", "SET TIME ZONE '{}'", "TIMESTAMPTZ '{}'"),
        ("spark", "SET TIME ZONE '{}'", "TIMESTAMP '{}'"),
    ],
)
def test_an_instant_counts_as_its_day_in_the_declared_zone(name, setting, instant):
    rules = 'input x: date, zone "Asia/Tokyo" if x is 2024-01-31 then on if x < 2024-01-31 then before otherwise after'
    moments = ["2024-01-30 14:59:59+00:00", "2024-01-30 15:00:00+00:00", "2024-01-31 15:00:00+00:00"]
    naive = f"TIMESTAMP{'_NTZ' * (name == 'spark')} '2024-01-31 23:00:00'"
    for zone in ("UTC", "America/Los_Angeles"):
        with engine_named(name) as engine:
            execute(engine, setting.format(zone))
            assert answers(engine, rules, map(instant.format, moments)) == ["before", "on", "after"]
            assert answers(engine, rules, [naive]) == answers(engine, rules, ["DATE '2024-01-31'"]) == ["on"]


def test_zones_in_engines_that_know_only_utc():
    rules = "input x: date, zone UTC if x is 2024-01-31 then on otherwise off"
    with engine_named("sqlite") as engine:
        assert answers(engine, rules, ["'2024-02-01 01:00:00+02:00'", "'2024-01-31'", "''"]) == ["on", "on", "off"]
    with engine_named("mysql") as engine:
        execute(engine, "SET time_zone = '+00:00'")
        assert stored(engine, "TIMESTAMP NULL", ["'2024-01-31 23:00:00'", "NULL"], rules) == ["on", "off"]
        execute(engine, "SET time_zone = '+09:00'")
        with pytest.raises(treec.TreecError, match="in the zone UTC"):
            from_table(engine, rules, "t")
    with pytest.raises(treec.TreecError, match="SQL Server cannot read `x`"):
        treec.parse(rules).emit("sql", dialect="sqlserver")


def test_names_that_differ_only_in_case_are_refused():
    rules = treec.parse("if a > 1 and A > 1 then x")
    with pytest.raises(treec.TreecError, match="ignores the case"):
        rules.emit("sql")
    assert '"A"' in rules.emit("sql", dialect="postgres")


@pytest.mark.parametrize(
    ("kind", "word", "test", "cell"),
    [("boolean", "y", "is true", "1"), ("date", "epoch", "> 1960-01-01", "2021-01-01"), ("number", "no", "> 5", "7")],
)
def test_a_word_for_missing_is_never_cast_to_a_value(engine, kind, word, test, cell):
    cells = [f"'{cell}'", f"'{word}'", f"' {word.upper()} '", "'NA'", "NULL"]
    for rule, expected in ((f"x {test}", ["a", *"bbbb"]), ("x is missing", ["b", *"aaaa"])):
        rules = f"input x: {kind}, missing in ({word}) if {rule} then a otherwise b"
        if engine.name == "mysql":
            with pytest.raises(treec.TreecError, match="cannot read x"):
                answers(engine, rules, cells)
        else:
            assert answers(engine, rules, cells) == expected
    typed = {"boolean": "TRUE", "date": f"CAST('{cell}' AS DATE)", "number": cell}[kind]
    assert answers(engine, rules, [cells[0] if engine.name == "sqlite" else typed, "NULL"]) == ["b", "a"]


@pytest.mark.parametrize("kind", ["date", "boolean"])
def test_a_marker_is_never_taken_for_a_present_value(engine, kind):
    with nullcontext() if engine.name == "sqlite" else pytest.raises(treec.TreecError):
        assert answers(engine, f"input x: {kind} if x is missing then a otherwise b", ["'NA'"]) == ["a"]
