"""A cell that could be a test is never taken for text, and a column of comments or of names is no input."""

import pytest

import treec
from tests.support.running import csv_text


@pytest.fixture
def column(write):
    """A table whose one input has these cells."""
    return lambda *cells: write("a.csv", csv_text([{"age": cell, "y": at} for at, cell in enumerate(cells, 1)]))


@pytest.mark.parametrize(
    ("cell", "test"),
    [
        ("age < 18", "age < 18"),
        ("Age>=18 and age<65", "age >= 18 and age < 65"),
        ("? > 3", "age > 3"),
        ("=>5", "age >= 5"),
        ('> date("2024-01-31")', "age > 2024-01-31"),
        ("== 5", "age is 5"),
        ("between 1 and 5", "age between 1 and 5"),
        ("not between 1 and 5", "not age between 1 and 5"),
        ("<1 or >5", "age < 1 or age > 5"),
        ('"a" or "b"', "age in (a, b)"),
        ("not in (a, b)", "age not in (a, b)"),
        ("is not missing", "age is not missing"),
    ],
)
def test_a_cell_is_the_test_that_was_meant(cell, test, column):
    meant = treec.parse(f"if {test} then 1")
    assert treec.load(column(cell)).fingerprint == meant.fingerprint


@pytest.mark.parametrize(
    ("cells", "test"),
    [
        (["[60, 100]"], "[60..100]"),
        (["(60, 100)"], "(60..100)"),
        (["any"], "- for any value"),
        (["18+"], ">=18"),
        (["18-65"], "18..65"),
        (["under 18"], ">=18"),
        (["unter 18", "ab 65"], ">=18"),
        (["income < 18"], ">=18"),
        (["a or b"], "a, b"),
        (["north/south", "north"], "a, b"),
        (["Not started", "started"], "not(started)"),
        (["Mon-Fri"], "a, b, c"),
        (["other", "1", "2"], "- for any value"),
        (["1,5"], "20000.5"),
        (["15/03/2024"], "2024-01-31"),
        (["2024.03.15"], "2024-01-31"),
        (["15-Mar-24"], "2024-01-31"),
    ],
)
def test_a_doubtful_cell_is_refused_with_the_way_to_write_either_meaning(cells, test, column, cli):
    message = cli(f"check {column(*cells)}", status=2).err
    assert "a.csv:2:1" in message and test in message and f'"{cells[0]}"' in message
    assert treec.load(column(*(f'"{cell}"' for cell in cells))).predict([{"age": cells[0]}]) == [1]


def test_two_spellings_of_one_value_get_a_notice(column):
    assert any("are two values" in notice for notice in treec.load(column("Zürich", "Zu\u0308rich")).notices)


@pytest.mark.parametrize("cell", ['["08:00".."17:00"]', ">= 2024-01-31 12:00"])
def test_a_time_of_day_is_neither_text_nor_dropped(cell, column, cli):
    assert "only numbers and days have an order" in cli(f"check {column(cell)}", status=2).err


@pytest.mark.parametrize(
    ("header", "remarks"),
    [
        ("Annotation", ["minors", "rest"]),
        ("Why", ["too young to sign", "all who are left"]),
        ("Bemerkung", ["zu jung für einen Kredit", ""]),
    ],
)
def test_a_last_column_of_comments_is_not_the_outcome(header, remarks, write):
    rules = treec.load(write("a.csv", f"age,y,{header}\n<18,decline,{remarks[0]}\n-,approve,{remarks[1]}\n"))
    assert rules.predict([{"age": 5}, {"age": 30}]) == ["decline", "approve"]
    assert f"# {remarks[0]}" in str(rules)
    assert any(header in notice and "comments" in notice for notice in rules.notices)


@pytest.mark.parametrize(("header", "last"), [("row", ">65"), ("Rule no.", ">65"), ("row", "-")])
def test_a_column_that_counts_the_rows_hides_no_dead_rule(header, last, write, cli):
    table = write("a.csv", f"{header},age,y\n0,<18,a\n1,<10,b\n2,{last},c\n")
    assert "a.csv:3:1: error: 1 never decides" in cli(f"check {table}", status=1).out
    assert any(header in notice and "names" in notice for notice in treec.load(table).notices)


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ("children,income,y\n0,<100,a\n1,<200,a\n2,<300,a\n", "`children` counts the rows"),
        ("size,income,y\n1,<100,a\n2,<200,a\n3,<300,a\n4,-,b\n", "`size` counts the rows"),
        ("Nr,age,y\n0,<18,a\n1,<10,b\n2,-,c\n", "`Nr` counts the rows"),
        ("description,amount,y\nrent,>5,a\nfood,>9,b\n-,-,c\n", "`description` may hold comments or be an input"),
        ("amount,description,y\n>5,rent,a\n>5,food,b\n,,c\n", "`description` may hold comments or be an input"),
        ("age,zone,y\n<18,a,call the branch first\n>65,b,send it by post\n", "may be in `zone` or in `y`"),
        ("y,age\na,<18\nb,-\n", "`age`, holds tests"),
        ("age,,y\n<18,north,a\n-,-,b\n", "a column with no name"),
        ("country,billing,y\n!= billing,-,a\n-,-,b\n", "the column of that name"),
    ],
)
def test_a_doubtful_column_is_refused(table, says, write, cli):
    assert says in cli(f"check {write('a.csv', table)}", status=2).err


def test_labels_that_would_be_one_number_stay_two(write):
    old, new = write("a.csv", "v,y\na,1.1\nb,1.10\n"), write("b.csv", "v,y\na,1.10\nb,1.1\n")
    assert not treec.diff(old, new).equivalent
    rules = treec.load(write("a.csv", "v,y\n1.1,1\n1.10,1.0\n2.1,2\n"))
    assert rules.explain([{"v": "1.1"}, {"v": "1.10"}]) == [(1.0, "R1"), (1.0, "R2")]
    assert treec.load(write("a.csv", "v,y\n<1.1,a\n>=1.10,b\n")).predict([{"v": 2}]) == ["b"]


def test_an_ignored_column_is_no_input(write, cli):
    table = write("a.csv", "owner,age,y\nAnn,<18,a\nBob,<10,b\nAnn,-,c\n")
    assert list(treec.load(table, ignore=["Owner"]).ast.columns) == ["age"]
    assert "R2 never decides" in cli(f"check {table} --ignore owner", status=1).out
