"""Two columns, patterns, case and arithmetic in SQL, with every verdict replayed in the engine."""

import itertools
from random import Random

import pytest

import treec
from tests.support.running import engine_named
from treec.rules.statements import Input
from treec.rules.types import Type
from treec.syntax.sql.case import translate_case
from treec.syntax.sql.parsing import Parsed
from treec.syntax.sql.semantics import Semantics

COLUMNS = {"x": Type.NUMBER, "y": Type.NUMBER, "s": Type.TEXT, "a": Type.TEXT}
TEXTS = [None, "", "a", "A", "ab", "Ab", "ba", "a%", "a_", "b"]
VALUES = [[None, 0.0, 1.0, 2.0, 3.0], [None, 0.0, 1.0, 2.0], TEXTS, [None, "a", "A", "b"]]
ROWS = [dict(zip(COLUMNS, values, strict=True)) for values in itertools.product(*VALUES)]
SIGNS = ["<", "<=", ">", ">=", "=", "<>"]
NUMBERS = ["x", "x", "y", "CAST(x AS DOUBLE)", "x + y", "abs(x - y)", "x / y", "CAST(x AS DOUBLE) / NULLIF(y, 0)"]
SUBJECTS = ["s", "s", "lower(s)", "upper(s)", "COALESCE(s, 'a')"]
PATTERNS = ["'a%'", "'A%'", "'ab%'", "'%a'", "'%b%'", "'%%B%'", "'a'", "'a_'", "'%'", "'a%b'", "'a!%' ESCAPE '!'"]
NOT = ["", "", "NOT"]


def shapes(engine):
    """Each test is a list of choices, so that a second CASE can differ from the first in just one."""
    likes = ["LIKE", "NOT LIKE", *["ILIKE", "NOT ILIKE"] * (engine == "duckdb")]
    return [
        [NOT, NUMBERS, SIGNS, ["y", "y", "1", "2"]],
        [NOT, ["x"], ["BETWEEN", "NOT BETWEEN"], ["y", "1"], ["AND"], ["2", "y"]],
        [NOT, SUBJECTS, likes, PATTERNS],
        [NOT, SUBJECTS, likes, PATTERNS],
        [NOT, [*SUBJECTS, "s COLLATE NOCASE"], SIGNS, ["'a'", "'A'", "a"]],
        [SUBJECTS, ["IN", "NOT IN"], ["('a', 'A')", "('A', 'B')", "(SELECT 'a')"]],
        [["x", "y", "s", "x + y"], ["IS NULL", "IS NOT NULL"]],
    ]


def random_pair(random, engine):
    few = random.sample(shapes(engine), 2)
    tests = [random.choice(few) for _ in range(random.randint(1, 3))]
    tests = [[*test, ["AND", "OR"], *random.choice(few)] if random.random() < 0.3 else test for test in tests]
    chosen = [list(map(random.choice, test)) for test in tests]
    for _ in range(2):
        branches = (f"WHEN {' '.join(test)} THEN {line}\n" for line, test in enumerate(chosen, 1))
        yield f"CASE {''.join(branches)}ELSE 0 END"
        test = random.randrange(len(tests))
        at = random.randrange(len(tests[test]))
        chosen[test][at] = random.choice(tests[test][at])


@pytest.mark.parametrize("name", ["sqlite", "duckdb"])
def test_verdicts_hold_in_the_engine(name, write):
    seen = set()
    with engine_named(name) as engine:
        engine.temporary_table(
            "t", {"place": Type.NUMBER, **COLUMNS}, [[float(at), *row.values()] for at, row in enumerate(ROWS)]
        )
        for seed in range(50):
            cases = list(random_pair(Random(seed), name))
            old, new = zip(*engine.rows(f"SELECT {', '.join(cases)} FROM t ORDER BY place"), strict=True)
            difference = treec.diff(write("old.sql", cases[0]), write("new.sql", cases[1]), dialect=name, limit=3)
            if difference.equivalent:
                assert old == new, cases
                seen.add("equivalent" if cases[0] == cases[1] else "equivalent though edited")
            for change in [change for change in difference if not change.possible][:1]:
                row = [change.example.get(column) for column in COLUMNS]
                # A column that nothing gives a type may stand with values of another.
                if all(isinstance(value, str) == (at > 1) for at, value in enumerate(row) if value is not None):
                    engine.temporary_table(f"t{seed}", COLUMNS, [row])
                    given = engine.rows(f"SELECT {', '.join(cases)} FROM t{seed}")
                    assert tuple(given[0]) == (change.old, change.new), (cases, row)
                    seen.add("difference")
            for dead in treec.check("old.sql", select=["dead-rule"], dialect=name):
                assert dead.line not in old, cases[0]
                seen.add("dead")
            try:
                built = treec.parse(treec.load("old.sql", dialect=name).emit("rules"))
            except treec.TreecError:
                continue
            if all(column.type is COLUMNS[each] for each, column in built.ast.used_columns.items()):
                answers = zip(ROWS, built.predict(ROWS), old, strict=True)
                assert all(ours == theirs for row, ours, theirs in answers if row["s"] != ""), cases[0]
                seen.add("built with a let" if built.ast.definitions else "built")
    assert seen == {"equivalent", "equivalent though edited", "difference", "dead", "built", "built with a let"}


def translation(sql, *inputs):
    parsed = Parsed(sql, Semantics())
    return translate_case(parsed.statements[0], parsed, inputs)


def dead_lines(rules, **options):
    return [finding.line for finding in treec.check(rules, select=["dead-rule"], **options)]


@pytest.mark.parametrize(
    ("first", "second", "dialect", "is_dead"),
    [
        ("a >= b", "b < a", None, True),
        ("a >= b", "a > b", "bigquery", True),
        ("a >= f(b)", "a > f(b)", None, False),
        ("a >= current_date", "current_date < a", None, True),
        ("a >= ANY (SELECT b FROM u)", "(SELECT b FROM u) < a", None, False),
        ("a IN (SELECT b FROM u)", "a IN (SELECT b FROM u) AND c", None, True),
        ("a IN (SELECT b FROM u LIMIT 1)", "a IN (SELECT b FROM u LIMIT 1)", None, False),
        ("s LIKE 'B%'", "s LIKE 'BT%'", None, True),
        ("s LIKE 'b%'", "s LIKE 'BT%'", "duckdb", False),
        ("s LIKE 'b%'", "s LIKE 'BT%'", "sqlite", True),
        ("s ILIKE '%b%'", "lower(s) = 'abc'", None, True),
        ("s LIKE 'a\\%'", "s = 'a\\b'", "postgres", False),
        ("c", "lower(s) LIKE '%MMP%'", None, True),
        ("c", "lower(s) LIKE '%MMP%'", "sqlite", False),
        ("c", "upper(s) = 'a'", "postgres", True),
        ("c", "upper(s) = 'a'", "mysql", False),
        ("s <= 'M'", "s < 'M'", None, True),
        ("s <= 'M'", "s < 'A'", None, False),
        ("s = 'x' OR s > 9", "s > 10", "sqlite", False),
    ],
)
def test_what_is_proved_of_a_second_branch(first, second, dialect, is_dead, write):
    sql = write("a.sql", f"CASE WHEN {first} THEN 1\nWHEN {second} THEN 2 END")
    assert dead_lines(treec.load(sql, dialect=dialect)) == [2] * is_dead


def test_a_case_on_its_own_trusts_unknown_functions_of_columns():
    for call, dead in (("f(a)", [2]), ("f()", []), ("nextval('s')", []), ("f(a, random())", [])):
        rules = translation(f"CASE WHEN {call} > 1 THEN 1\nWHEN {call} > 2 THEN 2 END").rules
        assert dead_lines(treec.Rules(rules)) == dead


def test_a_case_on_its_own_knows_whole_numbers():
    sql = "CASE WHEN AGE < 18 OR length(s) > 3 OR x / 2 > 1 OR id = 9007199254740993 THEN 1 END"
    columns = translation(sql, Input("age", Type.INTEGER)).rules.columns.values()
    assert [column.name for column in columns if column.type is Type.INTEGER] == ["age", "LENGTH(s)"]


def test_a_comparison_that_case_rules_out_is_named():
    ((place, why),) = translation("CASE WHEN a OR\nlower(s) IN ('a', 'B') THEN 1 END").impossible
    assert place.line == 2 and "'B'" in why


@pytest.mark.parametrize(
    ("expression", "dialect", "is_held"),
    [
        ("a - 2 * b", None, True),
        ("CAST(a AS DOUBLE PRECISION) / NULLIF(b, 0)", None, True),
        ("CAST(a AS DOUBLE PRECISION) / b", None, False),
        ("a / 2", None, False),
        ("a / 2", "sqlite", False),
        ("a / 2", "duckdb", True),
        ("a * 1.0 / b", "sqlite", True),
        ("a * 0.1", "postgres", False),
        ("greatest(a, b)", None, False),
    ],
)
def test_arithmetic_is_built_only_where_a_let_means_the_same(expression, dialect, is_held, cli, write):
    write("a.sql", f"CASE WHEN {expression} > c THEN 1 ELSE 0 END")
    result = cli(f"build a.sql -o a.rules{f' --dialect {dialect}' * bool(dialect)}", status=0 if is_held else 2)
    assert ("is taken to be on finite doubles" if is_held else "treec cannot") in result.err
    assert not is_held or treec.diff("a.rules", "a.sql", dialect=dialect).equivalent


@pytest.mark.parametrize(
    ("old", "new", "dialect"),
    [
        *(("mod(x, 2) = 1", "x % 2 = 1", dialect) for dialect in ("sqlite", None)),
        *(("x", "x = 1", dialect) for dialect in ("sqlite", "mysql", None)),
        ("x", "x = TRUE", "sqlite"),
        ("x < 5", "CAST(x AS REAL) < 5", "sqlite"),
        ("x < y", "CAST(x AS REAL) < CAST(y AS REAL)", "sqlite"),
    ],
)
def test_what_only_looks_the_same_is_not_equivalent(old, new, dialect, write):
    files = [write(f"{at}.sql", f"CASE WHEN {test} THEN 1 ELSE 0 END") for at, test in enumerate([old, new])]
    assert not treec.diff(*files, dialect=dialect).equivalent
    assert not treec.diff(*files[::-1], dialect=dialect).equivalent


@pytest.mark.parametrize("operand", ["x::int", "x::numeric", "x::float4", "x::varchar(2)::int", "div(x, 2)"])
def test_a_cast_that_changes_values_stands_as_an_input(operand, write):
    sql = write("a.sql", f"CASE WHEN {operand} < 2 THEN 1\nWHEN {operand} < 1 THEN 2 WHEN x < 1 THEN 3 END")
    assert dead_lines(treec.load(sql, dialect="postgres")) == [2]


def test_caveats_are_sought_only_when_they_are_asked_for(write):
    sql = write("a.sql", "CASE WHEN s <> 'a' AND t = 'b' THEN 1 ELSE 0 END")
    rules = treec.check(sql).rules
    assert treec.diff(sql, rules).equivalent
    assert "caveats" not in vars(rules.ast.query)
    assert [(c.column, c.example, c.in_sql, c.in_treec) for c in rules.caveats] == [("s", {"s": "", "t": "b"}, 1, 0)]
