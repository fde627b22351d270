"""`--inputs`, and decision tables with several outputs."""

import json
from pathlib import Path

import pytest

import treec
from tests.support.running import csv_rows

TABLE = """rule,Age,grade,decision,rate,comment
minor,<=17,-,decline,missing,Not of age
weak,>=18,>= C,review,9.5,
sound,>=18,A..B,approve,4,
"""
INPUTS = """input age: integer from 0, missing in (-999), required
input grade: text ordered (A, B, C, D) in (A, B, C, D), required
input unused: date
output decision: approve, review, decline
match any
"""
BOTH = "--inputs inputs.rules --target decision --target rate"
CASE = "CASE WHEN AGE <= 17 THEN 'minor' WHEN age >= 18 THEN 'adult' END"


@pytest.fixture(autouse=True)
def files(in_scratch_folder, write):
    write("table.csv", TABLE)
    write("inputs.rules", INPUTS)
    write("rows.csv", "age,grade,rate\n17,A,\n30,D,9.5\n30,B,5\n-999,A,4\n")


def codes(result):
    return [finding.code for finding in result]


def test_every_command_takes_several_outputs_and_lent_declarations(cli):
    rows = csv_rows(cli(f"predict table.csv rows.csv {BOTH}").out)
    assert [(row["decision"], row["prediction"], row["rule"]) for row in rows] == [
        ("decline", "", "minor"),
        ("review", "9.5", "weak"),
        ("approve", "4.0", "sound"),
        ("", "", ""),
    ]
    cli(f"build table.csv --decision-table {BOTH} -o built.rules")
    assert "output decision: approve, review, decline\nmatch any\n" in Path("built.rules").read_text()
    assert cli(f"diff table.csv built.rules {BOTH}").out == "equivalent\n"
    assert "no findings" in cli(f"check table.csv {BOTH}").out
    assert json.loads(cli(f"check table.csv {BOTH} --data rows.csv --json", 1).out)["fit"]["accuracy"] == 1 / 3
    assert "output rate" in cli(f"simplify table.csv {BOTH}").out
    cli(f"verify table.csv {BOTH}")


def test_a_spec_and_keywords_say_the_same(cli, write):
    Path("specs").mkdir()
    write("specs/t.yaml", "data: ../table.csv\ndecision-table: true\ninputs: ../inputs.rules\ntarget: [rate, decision]")
    rules = treec.load("table.csv", inputs="inputs.rules", target=["rate", "decision"])
    assert rules.evaluate([{"age": 20, "grade": "C"}]) == [{"rate": 9.5, "decision": "review"}]
    assert treec.parse(cli("build specs/t.yaml").out).fingerprint == rules.fingerprint
    assert treec.load("table.csv", inputs=rules, target=["rate", "decision"]).fingerprint == rules.fingerprint


@pytest.mark.parametrize(
    ("cell", "passing"),
    [
        (">= B", "B C+ 18+"),
        ("A..B", "A B"),
        ("(A..C+]", "B C+"),
        ('["A".."B")', "A"),
        ("between B and C+", "B C+"),
        ("not(A..B)", "C+ 18+ unlisted"),
        ("<B, >C+", "A 18+"),
        ("> A and < C+", "B"),
        ("18+", "18+"),
    ],
)
def test_cells_on_ordered_text(write, cell, passing):
    write("inputs.rules", 'input g: text ordered (A, B, "C+", "18+")')
    quoted = cell.replace('"', '""')
    rules = treec.load(write("t.csv", f'g,out\n"{quoted}",true\n-,false\n'), inputs="inputs.rules")
    grades = ["A", "B", "C+", "18+", "unlisted"]
    assert [g for g in grades if rules.predict([{"g": g}]) == [True]] == passing.split()


def test_a_declared_type_reads_the_cells(write):
    rules = treec.load(write("t.csv", "code,n,out\n1,2,a\n-,-,b\n"), inputs=write("i.rules", "input code: text"))
    assert 'if code is "1" and n is 2 then a' in str(rules)
    assert any("does not declare `n`" in notice for notice in rules.notices)


def test_sql_takes_promises_and_match_any(write):
    assert codes(treec.check(write("a.sql", CASE))) == ["gap"]
    assert "gap" not in codes(treec.check("a.sql", inputs="inputs.rules"))
    write("a.sql", "CASE WHEN age < 30 THEN 1 WHEN age > 20 THEN 2 END")
    assert "conflict" in codes(treec.check("a.sql", inputs="inputs.rules"))


def test_sql_keeps_its_own_meaning(write):
    write("p.rules", "input x: number from 0, missing in (-999) if x < 5 then 1 otherwise 2")
    result = treec.diff("p.rules", write("a.sql", "CASE WHEN x < 5 THEN 1 ELSE 2 END"), inputs="p.rules")
    assert [change.example for change in result] == [{"x": -999}]
    assert any("does not take `missing in (-999)`" in notice for notice in result.notices)
    assert treec.check(write("a.sql", "CASE WHEN x = -999 THEN 1 ELSE 2 END"), inputs="p.rules").ok


@pytest.mark.parametrize(
    ("inputs", "line", "message"),
    [
        (INPUTS, "check i.rules", "--inputs does not apply to these rules"),
        (INPUTS, "build rows.csv", "--inputs does not apply to learning"),
        (INPUTS, "check table.csv --target rate --target rate", "given twice"),
        ("# nothing", "check table.csv", "i.rules: this declares nothing"),
        ("input age: number\nlet x = age", "check table.csv", "i.rules:2:1: only `input`"),
        ("input age: text from 1", "check table.csv", "i.rules:1:1: `age` is text, which has no range"),
        ("input grade: text", "check table.csv --target rate --ignore decision", "table.csv:4:3: `A..B` in `grade`"),
        ("input grade: number", "check table.csv", "table.csv:3:3: `C` in `grade` is not a number"),
        ("input grade: text ordered (A, B)", "check table.csv --target rate", "table.csv:3:3: `C` has no place"),
        (INPUTS.replace("review, ", ""), "check table.csv --target decision --ignore rate", "not a declared outcome"),
        ("input age: text", "check a.sql", "declares it text"),
    ],
)
def test_what_is_refused(cli, write, inputs, line, message):
    write("i.rules", inputs)
    write("a.sql", CASE)
    assert message in cli(f"{line} --inputs i.rules", 2).err


def test_learning_has_one_target(cli):
    assert "--target takes one name" in cli("build rows.csv --target rate --target grade", 2).err


def test_numeric_outcomes_never_turn_into_text_unseen(cli, write):
    write("t.csv", "x;rate\n<1;4,5\n-;12\n")
    assert "`4,5` in `rate` may be a number or a text" in cli("check t.csv", 2).err
    write("t.csv", "x;rate\n<1;#DIV/0!\n-;12\n")
    assert "`#DIV/0!` is no number, so all outcomes in `rate` are text" in cli("check t.csv").err


def test_a_declaration_settles_that_a_doubtful_column_is_an_input(write):
    write("t.csv", "size,description,y\n1,rent,a\n2,food,b\n3,-,c\n")
    rules = treec.load("t.csv", inputs=write("i.rules", "input size: integer input description: text"))
    assert rules.predict([{"size": 2, "description": each} for each in ("food", "rent")]) == ["b", None]
