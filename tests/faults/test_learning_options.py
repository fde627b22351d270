"""Weights, costs, kept rules and what a source declares, as learning takes them."""

from random import Random

import polars as pl
import pytest

import treec

# Deck, age, and how many were saved and lost.
SHIP = [
    ("upper", "child", 60, 5),
    ("upper", "adult", 300, 100),
    ("lower", "child", 30, 50),
    ("lower", "adult", 90, 565),
]


def frequency_table(**counter):
    rows = [{"deck": deck, "age": age, "Freq": saved, "y": "saved"} for deck, age, saved, _ in SHIP]
    rows += [{"deck": deck, "age": age, "Freq": lost, "y": "lost"} for deck, age, _, lost in SHIP]
    return [{name: first + at for name, first in counter.items()} | row for at, row in enumerate(rows)]


@pytest.mark.parametrize("method", ["compact", "id3"])
@pytest.mark.parametrize("counter", [{}, {"rownames": 1}])
def test_the_figures_of_a_frequency_table_count_what_its_rows_stand_for(method, counter):
    rules = treec.learn(frequency_table(**counter), weight="Freq", method=method, cv=5)
    assert (rules.training.fit.labelled, rules.training.fit.wrong) == (1200, 225)
    assert (rules.training.unseen.labelled, rules.training.unseen.wrong) == (1200, 225)
    assert "# 465 rows, 77.4% right" in str(rules) or "# 735 rows, 83.7% right" in str(rules)
    assert "225 of 1,200" in rules.summary()


def test_weights_that_are_not_whole_count_too():
    rows = [{"x": x, "w": 0.5 + x, "y": x > 2} for x in range(4)]
    assert "# 4 rows, 100% right" in str(treec.learn(rows, weight="w"))


def rare_fraud(frauds):
    random = Random(0)
    rows = [{"x": random.random(), "y": random.choice(["ok", "late"])} for _ in range(60)]
    return rows + [{"x": 5, "y": "fraud"}] * frauds


def test_a_cost_may_name_a_class_that_kept_rules_or_a_fold_leave_no_row():
    kept = treec.learn(rare_fraud(5), cost="fraud:ok=50", keep=treec.parse("if x > 2 then fraud"))
    assert kept.predict([{"x": 5}]) == ["fraud"]
    assert treec.learn(rare_fraud(1), cost="fraud:ok=50", cv=3).training.unseen.labelled == 61
    with pytest.raises(treec.TreecError, match="not a class"):
        treec.learn(rare_fraud(1), cost="theft:ok=50")


def test_a_cost_without_two_classes_gets_a_plain_message(cli, write):
    write("a.csv", "x,y\n1,bad\n")
    error = cli("build a.csv --cost bad=5", status=2).err
    assert "ACTUAL:PREDICTED=N" in error and "not `bad=5`" in error


def test_the_table_may_be_given_by_keyword():
    assert treec.learn(table=[{"x": 1, "y": "a"}, {"x": 2, "y": "b"}]).predict([{"x": 2}]) == ["b"]


@pytest.mark.parametrize("method", ["compact", "id3"])
@pytest.mark.parametrize("names", [["R2"], ["R3", "R4"], ["R3", "R3_2"]])
def test_learned_rules_are_never_labelled_as_a_kept_one(names, method, cli, write):
    write("a.csv", "x,y\n" + "".join(f"{x},{y}\n" for x, y in enumerate("aabbccddeeff")))
    write("old.rules", "".join(f"rule {name}: if x < {at + 1} then a\n" for at, name in enumerate(names)))
    cli(f"build a.csv --keep old.rules --method {method} -o new.rules")
    labels = [label for _, label in treec.load("new.rules").explain("a.csv")]
    assert labels[: len(names)] == names and len(set(labels)) >= 6


def test_a_trace_tells_rows_from_weights(cli, write):
    write("a.csv", "x,y\n" + "p,a\n" * 9 + "q,b\n")
    assert cli("build a.csv --balance --trace -o a.rules").out.splitlines()[::2] == [
        "root: 10 rows weighing 10, entropy 1.0000 (9 a, 1 b; by weight 5 a, 5 b)",
        "x is p: 9 rows weighing 5, entropy 0.0000, leaf a",
    ]


@pytest.mark.parametrize(
    ("text", "flags"), [("y\na\nb\na\n", ""), ("x,y\n1,a\n1,b\n", ""), ("x,y\n1,a\n2,b\n", "--ignore x")]
)
def test_a_table_with_no_input_is_not_learned_in_silence(text, flags, cli, write):
    assert "no input" in cli(f"build {write('a.csv', text)} {flags}").err


def test_a_value_given_as_missing_is_declared_so(cli, write):
    write(
        "a.csv",
        "x,z,y\n" + "".join(f"{x},1,{y}\n" for x, y in [(1, "low"), (2, "low"), (8, "high"), (-999, "unknown")]),
    )
    built = cli("build a.csv --missing x=-999")
    assert "input x: number, missing in (-999)" in built.out and "-999 in x" in built.err
    assert treec.parse(built.out).predict([{"x": None}, {"x": -999}]) == ["unknown", "unknown"]


def test_kept_declarations_prevail_and_gain_what_is_given_as_missing(cli, write):
    write("a.csv", "x;y\n1,5;low\n8,5;high\n-1;unknown\n-2;unknown\n")
    write("old.rules", "input x: number from 0, missing in (-1), decimal comma\nif x < 2 then low\n")
    built = cli("build a.csv --keep old.rules --missing x=-2")
    assert "input x: number from 0, decimal comma, missing in (-1, -2)" in built.out
    assert "0 of 4 training rows wrong" in built.err


def test_the_summary_names_how_numbers_are_spelled_and_the_dialect(cli, write):
    write("a.csv", "x;y\n1,5;a\n2,5;b\n")
    summary = cli("build a.csv -o a.sql").err
    assert "decimal mark `,`" in summary and "SQLite" in summary


def test_the_target_and_the_ignored_columns_of_the_source_are_used(write):
    head = "y\tnote\tx\nd\td\tc\nclass\tignore\t\n"
    rules = treec.learn(write("a.tab", head + "a\tp\t1\na\tp\t2\nb\tq\t3\nb\tq\t4\n"))
    assert rules.ast.output.name == "y" and list(rules.ast.used_columns) == ["x"]
    assert "left out: note" in rules.summary()


def test_a_column_that_no_type_fits_is_left_out_with_a_notice():
    rules = treec.learn(pl.DataFrame({"x": [1, 2], "y": ["a", "b"], "tags": [["p"], ["q", "r"]]}))
    assert rules.ast.output.name == "y" and any("`tags` holds" in notice for notice in rules.notices)
