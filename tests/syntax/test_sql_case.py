"""SQL that people wrote, read as rules, against SQLite and DuckDB running the original."""

import itertools
import json
from pathlib import Path
from random import Random

import pytest

import treec
from tests.support.running import engine_named, execute
from treec.rules.expressions import Column
from treec.rules.types import Type

COLUMNS = {"n": Type.NUMBER, "m": Type.NUMBER, "s": Type.TEXT, "b": Type.BOOLEAN}
VALUES = [[None, 0.0, 1.0, 1.5, 2.0, 3.0], [None, 1.0, 2.0], [None, "a", "b", "it's", "z"], [None, True, False]]
ROWS = [dict(zip(COLUMNS, values, strict=True)) for values in itertools.product(*VALUES)]


def random_condition(random, depth):
    pick = random.choice
    if depth and random.random() < 0.6:
        left, right = (random_condition(random, depth - 1) for _ in range(2))
        return pick(
            [
                f"({left} AND {right})",
                f"({left} OR {right})",
                f"NOT ({left})",
                f"({left}) IS {pick(['', 'NOT '])}{pick(['TRUE', 'FALSE'])}",
            ]
        )
    number, op, no = (
        pick(["n", "m", "t.n", "N", "COALESCE(n, 1)", "COALESCE(m, 0)"]),
        pick(["<", "<=", ">", ">=", "=", "<>", "!="]),
        pick(["", "NOT "]),
    )
    text = pick(["s", "s", "COALESCE(s, 'a')", "COALESCE(s, '')"])
    return pick(
        [
            f"{number} {op} {pick(['1', '2', '1.5', '-1', 'NULL'])}",
            f"{pick(['1', '2'])} {op} {number}",
            f"{number} {no}BETWEEN {pick(['1', '0', 'NULL'])} AND 2",
            f"{number} {no}IN (1, {pick(['2', '3', 'NULL'])})",
            f"{pick([number, text, 'b'])} IS {no}NULL",
            f"{text} {pick(['=', '<>'])} " + pick(["'a'", "'it''s'", "''"]),
            f"{text} {no}IN " + pick(["('a', NULL)", "('a', 'b')"]),
            f"n IS {no}DISTINCT FROM 1",
            pick(["b", "NOT b", "b = TRUE", "b <> FALSE", "COALESCE(b, FALSE)", "1 = 1", "1 = 0"]),
        ]
    )


def random_case(random, depth=2):
    def result():
        return (
            random_case(random, depth - 1)
            if depth and random.random() < 0.25
            else random.choice(["'x'", "'y'", "'z'", "NULL"])
        )

    if random.random() < 0.2:
        subject, values = random.choice([("n", ["1", "2", "NULL"]), ("s", ["'a'", "'b'"])])
        whens = f"{subject} " + " ".join(f"WHEN {value} THEN {result()}" for value in values)
    else:
        whens = " ".join(f"WHEN {random_condition(random, 2)} THEN {result()}" for _ in range(random.randint(1, 3)))
    return f"CASE {whens} {f'ELSE {result()} ' * (random.random() < 0.6)}END"


def test_imported_cases_agree_with_the_engines(write):
    with engine_named("sqlite") as sqlite, engine_named("duckdb") as duckdb:
        for engine in (sqlite, duckdb):
            engine.temporary_table(
                "t", {"place": Type.NUMBER, **COLUMNS}, [[float(at), *row.values()] for at, row in enumerate(ROWS)]
            )
        for seed in range(400):
            select = f"SELECT {random_case(Random(seed))} AS answer FROM t ORDER BY place"
            predicted = treec.load(write("a.sql", select)).predict(ROWS)
            for engine in (sqlite, duckdb):
                assert predicted == [row[0] for row in engine.rows(select)], (engine.name, select)


def test_other_expressions_stand_as_inputs_and_findings_on_them_are_only_possible(cli, write):
    write(
        "a.sql",
        "CASE\n WHEN debt / income > 0.5 THEN 'no'\n"
        " WHEN debt / income > 0.7 THEN 'never'\n WHEN name LIKE 'A%' THEN 'yes' END",
    )
    findings = json.loads(cli("check a.sql --select gap,dead-rule --json", status=1).out)["findings"]
    assert {(f["code"], f["line"], f["possible"]) for f in findings} == {("dead-rule", 3, False), ("gap", 4, True)}
    assert "possibly" in cli("check a.sql --select gap").out
    for command in ("build a.sql", "simplify a.sql"):
        assert "a.sql:2:7: treec cannot" in cli(command, status=2).err


def test_an_inner_case_without_else_is_a_gap(write):
    sql = "CASE WHEN a = 1 THEN CASE WHEN b > 0 THEN 'x' END ELSE 'y' END"
    assert {f.code for f in treec.check(write("a.sql", sql), select="gap")} == {"gap"}
    assert treec.load("a.sql").predict([{"a": 1, "b": 0}]) == [None]


def test_equivalent_is_qualified_where_sql_takes_a_blank_for_a_value(cli, write):
    write("a.rules", "if s is not a then other if x > 5 then big otherwise small")
    write("a.sql", "CASE WHEN S <> 'a' THEN 'other' WHEN X > 5 THEN 'big' ELSE 'small' END")
    out = cli("diff a.rules a.sql").out
    assert "equivalent, except" in out and 's = ""' in out and "x = NaN" in out
    write("b.sql", "CASE WHEN s = 'a' AND x < 5 THEN 1 ELSE 0 END")
    assert not treec.check("b.sql").caveats


def test_tampering_with_deployed_sql_shows(cli, write):
    write("a.rules", "if x > 5 then big otherwise small")
    sql = treec.load("a.rules").emit("sql", dialect="duckdb")
    assert cli(f"diff a.rules {write('a.sql', sql)}").out == "equivalent\n"
    assert (
        "when x is 5: small -> big" in cli(f"diff a.rules {write('a.sql', sql.replace(' > ', ' >= '))}", status=1).out
    )
    unguarded = sql.replace(' AND NOT isnan("x")', "")
    assert "x = NaN" in cli(f"diff a.rules {write('a.sql', unguarded)}").out


@pytest.mark.parametrize(
    "sql",
    [
        "case when `a b` >= '2024-01-31' then 1 else 0 end",
        "SELECT CASE WHEN [a b] >= '2024-01-31' THEN 1 ELSE 0 END FROM [dbo].[t]",
        """CREATE VIEW v AS SELECT id, (CASE WHEN t."a b" >= DATE '2024-01-31' THEN 1 ELSE 0 END) flag FROM t;""",
        """select case when "a b" >= '2024-01-31'::date then 1 else 0 end from {{ ref('t') }}""",
    ],
)
def test_the_ways_that_engines_write_it(sql, write):
    assert treec.diff(treec.parse('if "a b" >= 2024-01-31 then 1 otherwise 0'), write("a.sql", sql)).equivalent


@pytest.mark.parametrize(
    ("sql", "says"),
    [
        ("SELECT 1", "no CASE"),
        ("CASE WHEN a > THEN 1 END", "a.sql:1:15"),
        ("SELECT CASE WHEN a THEN 1 END, CASE WHEN b THEN 1 END", "second CASE"),
        ("SELECT 2 * CASE WHEN a THEN 1 END", "larger expression"),
    ],
)
def test_refusals(sql, says, cli, write):
    assert says in cli(f"build {write('a.sql', sql)}", status=2).err


@pytest.mark.parametrize("rest", ["WHEN a = 'x' THEN 2", "WHEN COALESCE(a, 'x') = 2 THEN 2", "ELSE 'x'"])
def test_mixed_types_can_be_checked_but_not_built(rest, cli, write):
    write("a.sql", f"CASE WHEN a IN (1, 3) THEN 1\nWHEN a = 1 THEN 5 {rest} END")
    assert [finding.line for finding in treec.check("a.sql", select=["dead-rule"])] == [2]
    assert "treec cannot" in cli("build a.sql", status=2).err


def test_columns_of_one_name_in_two_tables_are_told_apart(write):
    def case(test):
        return write(f"{abs(hash(test))}.sql", f"CASE WHEN {test} THEN 1 ELSE 0 END")

    assert not treec.diff(case("c.status = 'x'"), case("a.status = 'x'")).equivalent
    assert treec.diff(case("c.status = 'x' AND a.status = 'y'"), case("a.status = 'y' AND c.status = 'x'")).equivalent
    assert treec.diff(case("c.status = 'x'"), case("status = 'x'")).equivalent
    with pytest.raises(treec.TreecError, match=r"cannot simplify `c\.status`"):
        treec.simplify(case("c.status = 'x' AND a.status = 'y'"))


def test_a_when_that_null_keeps_from_ever_holding_is_dead(write):
    sql = "CASE WHEN s NOT IN ('a', NULL) THEN 1\nWHEN x = NULL THEN 2\nWHEN x > 5 THEN 3 ELSE 4 END"
    assert [(finding.code, finding.line) for finding in treec.check(write("a.sql", sql))] == [
        ("dead-rule", 1),
        ("dead-rule", 2),
    ]


def test_a_computed_result_changes_only_where_it_is_given(write):
    old, new = (
        write(f"{at}.sql", f"CASE WHEN k = 'a' THEN 'x' ELSE {last} END") for at, last in enumerate(["seg", "'y'"])
    )
    assert [(change.old, change.new, change.possible) for change in treec.diff(old, new)] == [
        (Column("seg"), "y", True)
    ]


@pytest.mark.parametrize("line", ["check a.sql", "build a.sql", "check a.rules", "build a.rules"])
def test_a_guessed_code_page_is_told(line, cli):
    Path("a.sql").write_text("CASE WHEN city = 'Besançon' THEN 'été' ELSE 'hiver' END", "cp1252")
    Path("a.rules").write_text('if city is "Besançon" then "été"\notherwise hiver', "cp1252")
    assert f"`Besançon`; if that is wrong, save {line.split()[1]} as UTF-8" in cli(line).err


def test_dates_that_may_be_timestamps_get_a_notice(cli, write):
    write("a.sql", "CASE WHEN ts > '2023-01-01' THEN 1 ELSE 0 END")
    write("b.sql", "CASE WHEN ts >= '2023-01-02' THEN 1 ELSE 0 END")
    assert cli("diff a.sql b.sql", 1).err.count("times of day") == 1
    write("c.sql", "CASE WHEN max(ts) > '2023-01-01' THEN 1 ELSE 0 END")
    assert "`MAX(ts)` is taken to hold dates" in cli("diff c.sql c.sql").err


@pytest.mark.parametrize(
    ("branches", "code"),
    [
        ("WHEN {0} <= '2024-01-31' THEN 1 WHEN {0} >= '2024-02-01' THEN 2 WHEN {0} IS NOT NULL THEN 3", "dead-rule"),
        ("WHEN {0} > '2024-01-31' AND {0} < '2024-02-01' THEN 1 ELSE 2", "dead-rule"),
        ("WHEN x = 1 OR {0} > '2024-01-31' AND {0} < '2024-02-01' THEN 1 ELSE 2", "redundant-condition"),
        ("WHEN {0} > '2024-01-31' THEN 1 WHEN {0} >= '2024-02-01' OR x = 1 THEN 1 ELSE 2", "redundant-rule"),
    ],
)
def test_what_holds_only_of_whole_days_is_said_only_of_dates(branches, code, write):
    def codes(operand):
        path = write("a.sql", f"CASE {branches.format(operand)} END")
        (audited,) = treec.audit(path, dialect="postgres")
        return [each.code for result in (audited, treec.check(path, dialect="postgres")) for each in result.findings]

    for operand in ("d", "max(d)", "coalesce(d, e)", "CAST(d AS TIMESTAMP)"):
        assert code not in codes(operand), operand
    for operand in ("CAST(d AS DATE)", "CAST(max(d) AS DATE)"):
        assert code in codes(operand), operand


def test_a_branch_that_is_dead_at_every_time_of_day_is_found(write):
    path = write("a.sql", "CASE WHEN max(d) >= '2024-01-01' THEN 1 WHEN max(d) > '2024-02-01' THEN 2 ELSE 3 END")
    assert [finding.code for finding in treec.check(path).findings] == ["dead-rule"]


@pytest.mark.parametrize("text", ["TEXT", "VARCHAR(9)"])
def test_a_view_as_postgres_gives_it_back(text, write):
    rules = treec.parse("""
        input n: number input i: integer input s: text input t: text, trimmed input b: boolean input d: date
        input z: date, zone "Europe/Berlin" input w: number, decimal comma
        if n > 2.5 and s in (p, q) then x
        if i >= -3 and s not in (u, v) and t is e then y
        if n is missing or i in (1, 2) or t is missing then z
        if b is true and d <= 2024-01-31 then x
        if z > 2024-01-31 or w between -2.5 and 1e300 then x
        otherwise y""")
    with engine_named("postgres") as engine:
        columns = f"n FLOAT8, i INT, s {text}, t {text}, b BOOLEAN, d DATE, z TIMESTAMPTZ, w NUMERIC"
        execute(engine, f"CREATE TEMPORARY TABLE loans ({columns})")
        execute(engine, f"CREATE TEMPORARY VIEW v AS {rules.emit('sql', dialect='postgres', from_table='loans')}")
        stored = engine.rows("SELECT pg_get_viewdef('v')")[0][0]
    difference = treec.diff(rules, write("a.sql", stored))
    assert difference.equivalent and not difference.caveats, stored
