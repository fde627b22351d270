"""Faults that tree learners, exporters and rule checkers are prone to. Those of the readers are in tests/table, and
those of identifiers, leaks and rare classes in tests/learner."""

import json

import pytest

import treec
from tests.support.random_rules import AWKWARD_NAMES, AWKWARD_TEXTS
from tests.support.running import csv_rows, csv_text, engine_named, python_module
from treec.rules.types import Type

METHODS = pytest.mark.parametrize("method", ["compact", "id3"])


def everywhere(rules, rows):
    """The answers, once every target has been seen to agree on them."""
    expected, module = rules.predict(rows), python_module(rules.emit("python"))
    assert [module["predict"](row) for row in rows] == [module["explain"](row)[0] for row in rows] == expected
    assert treec.parse(rules.emit()).predict(rows) == expected
    columns = {"at": Type.NUMBER} | {name: column.type.compared_as for name, column in rules.ast.used_columns.items()}
    for name in ("sqlite", "duckdb"):
        with engine_named(name) as engine:
            engine.temporary_table(
                "t", columns, [[at, *(row[c] for c in list(columns)[1:])] for at, row in enumerate(rows)]
            )
            case = rules.emit("sql", dialect=name)
            assert [row[0] for row in engine.rows(f'SELECT {case} AS decision FROM t ORDER BY "at"')] == expected
    return expected


@METHODS
def test_a_narrow_threshold_is_not_rounded_away(method):
    rows = [{"x": 0.000001, "y": "a"}, {"x": 0.000003, "y": "b"}]
    assert everywhere(treec.learn(rows, method=method), [*rows, {"x": 0.000002}]) == ["a", "b", "a"]


def test_missing_goes_one_way_everywhere():
    rows = [{"x": None, "s": None}, {"x": float("nan"), "s": ""}]
    assert everywhere(treec.parse("if x <= 5 then 1 if x > 5 then 2 if s is not a then 3 otherwise 0"), rows) == [0, 0]


@METHODS
def test_an_unseen_value_gets_a_known_class(method):
    rules = treec.learn([{"c": "red", "y": "a"}, {"c": "blue", "y": "b"}], method=method)
    assert everywhere(rules, [{"c": "green"}]) in (["a"], ["b"])


@pytest.mark.parametrize(
    ("written", "classes"),
    [("0 1", [0, 1]), ("Yes No", ["Yes", "No"]), ("01 02", ["01", "02"]), ("0.5 1.0", [0.5, 1.0])],
)
def test_labels_are_kept_as_written(written, classes, write):
    rules = treec.learn(write("a.yaml", "".join(f"- {{x: {x}, y: {y}}}\n" for x, y in enumerate(written.split()))))
    answers = everywhere(rules, [{"x": 0}, {"x": 1}])
    assert list(map(repr, answers)) == list(map(repr, classes))


@METHODS
@pytest.mark.parametrize("text", ["x,y\n1,a\n2,a\n", "x,y\n1,a\n", "y\na\nb\na\n"])
def test_nothing_to_split_gives_a_constant(text, method, write):
    rules = treec.learn(write("a.csv", text), method=method)
    assert len(rules) == 0 and everywhere(rules, [{"x": 9}]) == ["a"]
    assert treec.verify(rules).ok and treec.check(rules).ok and rules.emit("html")


@METHODS
@pytest.mark.parametrize("repeats", [1, 100])
def test_xor_is_learned_though_the_root_has_no_gain(method, repeats):
    rows = [{"same": "k", "a": a, "b": b, "y": a ^ b} for a in (0, 1) for b in (0, 1)]
    assert everywhere(treec.learn(rows * repeats, method=method), rows) == [0, 1, 1, 0]


@METHODS
def test_identical_columns_give_the_first(method):
    rows = [{"a": x, "b": x, "y": x > 2} for x in range(6)]
    assert list(treec.learn(rows, method=method).ast.used_columns) == ["a"]


def test_a_split_that_decides_nothing_is_merged():
    rows = [{"c": c, "y": y} for c, y in zip("pppqqqq", "aabaaab", strict=True)]
    assert len(treec.learn(rows, method="id3")) == 0


@METHODS
def test_names_and_texts_are_never_code(method, write):
    rows = [
        {**dict.fromkeys(AWKWARD_NAMES, "plain"), name: text, "y": f"{text} {name}"}
        for name, text in zip(AWKWARD_NAMES * 2, AWKWARD_TEXTS, strict=False)
    ]
    rules = treec.learn(write("a.csv", csv_text(rows)), method=method, exact=True, type={"y": "text"})
    assert everywhere(rules, rows) == [row["y"] for row in rows]


def test_columns_are_bound_by_name(cli, write):
    out = cli(
        f"predict {write('a.rules', 'if a > 1 and b < 1 then yes otherwise no')} " + write("a.csv", "b,a\n0,2\n2,0\n")
    ).out
    assert [row["prediction"] for row in csv_rows(out)] == ["yes", "no"]


def test_the_simplifier_remembers_missing():
    shorter = treec.simplify(treec.parse("if x > 5 or x <= 5 then a otherwise b"))
    assert everywhere(shorter, [{"x": 5}, {"x": None}]) == ["a", "b"] and "x is not missing" in str(shorter)


def test_a_conflict_through_negation():
    (conflict,) = treec.check(treec.parse("match any if x > 5 then a if x is not 5 then b"), select=["conflict"])
    assert conflict.example["x"] > 5


def test_a_rule_hidden_by_two_together():
    (dead,) = treec.check(
        treec.parse("if x < 5 then a\nif y > 0 then b\nif x >= 5 then b\nif x between 1 and 9 then c"),
        select=["dead-rule"],
    )
    assert dead.line == 4 and "R1 (line 1) and R3 (line 3)" in dead.message


def test_reordering_is_a_change(cli, write):
    write("old.rules", "if x > 1 then a if x < 5 then b")
    write("new.rules", "if x < 5 then b if x > 1 then a")
    (change,) = json.loads(cli("diff old.rules new.rules --json", status=1).out)["changes"]
    assert (change["when"], change["old"], change["new"]) == ("x > 1 and x < 5", "a", "b")
