import pytest

import treec
from tests.support.running import SPECS


def test_a_table_is_the_rules_that_it_spells(cli):
    expected = treec.parse("""
        input weight: number input zone: text input express: boolean
        rule freight: if weight > 30 then freight
        rule courier: if weight <= 30 and express is true then courier
        rule letter: if weight <= 0.5 and zone in (home, near) then letter
        rule parcel: if weight between 0 and 30 and zone in (home, near) then parcel
        otherwise quote""")
    assert treec.load(SPECS / "shipping.csv").fingerprint == expected.fingerprint
    assert expected.fingerprint in cli(f"build {SPECS}/shipping.csv --decision-table").out


@pytest.mark.parametrize(
    ("cell", "test"),
    [
        ("[1..5)", "x >= 1 and x < 5"),
        ("<1, >5", "x < 1 or x > 5"),
        ("not(a, b)", "x not in (a, b)"),
        ("Not known", 'x is "Not known"'),
        ("!= 3", "x is not 3"),
        ("not 1..5", "not x between 1 and 5"),
        ("a, missing", "x is a or x is missing"),
        ("≥ 2024-01-31", "x >= 2024-01-31"),
        ('""Smith, J"", 007', 'x in ("Smith, J", "007")'),
    ],
)
def test_cells(cell, test, write):
    assert treec.load(write("a.csv", f'x,y\n"{cell}",1\n')).fingerprint == treec.parse(f"if {test} then 1").fingerprint


def test_findings_name_the_line_of_the_sheet(cli, write):
    out = cli("check " + write("a.csv", "age,y\n<18,a\n-,b\n18..65,c\n"), status=1).out
    assert "a.csv:4:1: error: R3 never decides" in out


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("<18,a\nadult,b", "a.csv:3:1"),
        ('"<20,000",a', "one number or a list"),
        ("<18,", "no outcome"),
        ("not started,a", "a value or a negation"),
        ('">=18, <65",a', "means `or`"),
        ("0-17,a\n18-65,b", "a range or a text"),
    ],
)
def test_refusals(rows, says, cli, write):
    assert says in cli("check " + write("a.csv", f"age,y\n{rows}\n"), status=2).err


def test_a_plain_build_points_to_the_flag(cli):
    assert "--decision-table" in cli(f"build {SPECS}/shipping.csv").err
    assert "--decision-table" not in cli(f"build {SPECS}/restaurant.csv").err


@pytest.mark.parametrize(
    "values",
    [
        ["far west", "A+", "A-", "R&D", "n/a", "a", "Smith (Jr)", "O'Brien", "St. Louis", "C++", ".NET", "+ve"],
        ["Tier 1", "Tier 2", "36 months", "1st class", "B-52", "SW1A 1AA", "007", "08:00", "123-45-6789"],
        ["employed", "self-employed", "in progress", "Trinidad and Tobago", "OR", "IN", "none", "other", "default"],
        ["Zürich", "東京", "हिन्दी", "Europe/Berlin", "a@example.com", "snake_case"],
        ["10", "20", "A1"],
    ],
)
def test_plain_text_needs_no_quotes(values, write):
    rules = treec.load(write("a.csv", "x,y\n" + "".join(f"{value},{at}\n" for at, value in enumerate(values))))
    assert [condition.value for condition in rules.ast.conditions] == values


@pytest.mark.parametrize(
    ("table", "inputs", "outcomes"),
    [
        ("tier,y\n1,a\n2,b\n3,c\n", ["tier"], "y"),
        ("tier,age,y\n1,<18,a\n2,<65,b\n3,-,c\n-,-,d\n", ["tier", "age"], "y"),
        ("children,income,y\nin (0),<100,a\n1,<200,a\n2,<300,a\n", ["children", "income"], "y"),
        ("row,age,y\nA,<18,a\nB,<65,b\nC,-,c\n", ["row", "age"], "y"),
        ("id,y\n<100,a\n-,b\n", ["id"], "y"),
        ("code,message\nE1,the disk is full\nE2,the disk is gone\n", ["code"], "message"),
        ("age,zone,y\n<18,a,call the branch first\n-,-,send it by post\n", ["age", "zone"], "y"),
        ("age,zone,y,why\n<18,a,call the branch,too young to sign\n-,-,send by post,\n", ["age", "zone"], "y"),
        ("age,zone,y\n<18,a,manual review\n-,b,auto approve\n", ["age", "zone"], "y"),
    ],
)
def test_inputs_and_outcomes_that_only_look_like_names_and_comments(table, inputs, outcomes, write):
    rules = treec.load(write("a.csv", table)).ast
    assert (list(rules.columns), rules.output.name) == (inputs, outcomes)
