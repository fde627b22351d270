"""Every verdict on random SQL, replayed in the engine that it was read for."""

import itertools
from random import Random

import pytest

import treec
from tests.support.running import engine_named
from treec.rules.types import Type

COLUMNS = {"x": Type.NUMBER, "s": Type.TEXT, "a": Type.TEXT}
# The doubles next to 2.5 round to it in single precision.
VALUES = [[None, -1.0, 0.0, 2.0, 2.4, 2.5, 2.50000001, 3.0], [None, "", " ", "a", "a ", "z"], [None, "", "a", "z"]]
NUMBERS = ["x", "x", "CAST(x AS DOUBLE)", "CAST(x AS FLOAT)", "CAST(x AS INT)", "CAST(x AS DECIMAL(9, 1))", "x * 1"]
BOUNDS = ["2.5", "2.5", "2", "CAST(2.5 AS INT)", "CAST(2.5 AS DOUBLE)", "CAST(2.5 AS DECIMAL(2, 0))", "NULL"]
TEXTS = ["s", "s", "CAST(s AS TEXT)", "trim(s)", "COALESCE(s, '')", "NULLIF(s, '')"]
WORDS = ["'a'", "''", "NULL", "a"]
# Each test is a list of choices, so that a second CASE can differ from the first in just one.
SHAPES = [
    [["", "NOT"], NUMBERS, ["<=", "<", ">", "<>"], BOUNDS],
    [["", "NOT"], TEXTS, ["=", "<>"], WORDS],
    [["x", *TEXTS], ["IS NULL", "IS NOT NULL"]],
    [TEXTS, ["IN ('a', '')", "NOT IN ('a', '')", "IN ('a')"]],
]


def random_pair(random):
    """Two CASEs, each as its tests and its results, that differ in at most one choice."""
    tests = [random.choice(SHAPES) for _ in range(random.randint(1, 3))]
    tests = [[*test, ["AND", "OR"], *random.choice(SHAPES)] if random.random() < 0.3 else test for test in tests]
    parts = [*tests, *[[WORDS]] * (len(tests) + 1)]
    chosen = [list(map(random.choice, part)) for part in parts]
    for _ in range(2):
        texts = [" ".join(part) for part in chosen]
        yield texts[: len(tests)], texts[len(tests) :]
        part = random.randrange(len(parts))
        at = random.randrange(len(parts[part]))
        chosen[part][at] = random.choice(parts[part][at])


def case(tests, results):
    """Each branch has the line of its position."""
    branches = (f"WHEN {test} THEN {result}\n" for test, result in zip(tests, results, strict=False))
    return f"CASE {''.join(branches)}ELSE {results[-1]} END"


def answers(engine, cases, table="t"):
    return [tuple(row) for row in engine.rows(f"SELECT {', '.join(cases)} FROM {table}")]


@pytest.mark.parametrize("name", ["sqlite", "duckdb"])
def test_verdicts_hold_in_the_engine(name, write):
    seen = set()
    with engine_named(name) as engine:
        engine.temporary_table("t", COLUMNS, list(map(list, itertools.product(*VALUES))))
        for seed in range(200):
            old, new = random_pair(Random(seed))
            cases, dialect = [case(*old), case(*new)], name if seed % 2 else None
            difference = treec.diff(write("old.sql", cases[0]), write("new.sql", cases[1]), dialect=dialect)
            if difference.equivalent:
                assert all(before == after for before, after in answers(engine, cases)), cases
                seen.add("equivalent" if old == new else "equivalent though edited")
            for change in [change for change in difference if not change.possible][:1]:
                x, *texts = map(change.example.get, COLUMNS)
                # A column that is only tested for NULL counts as text.
                engine.temporary_table(f"t{seed}", COLUMNS, [[0.0 if isinstance(x, str) else x, *texts]])
                assert answers(engine, cases, f"t{seed}") == [(change.old, change.new)], cases
                seen.add("difference")
            for dead in treec.check(difference.old, select=["dead-rule"]):
                numbered = case(old[0], [str(line) for line in range(1, len(old[1]) + 1)])
                assert (dead.line,) not in answers(engine, [numbered]), cases[0]
                seen.add("dead")
    assert seen == {"equivalent", "equivalent though edited", "difference", "dead"}
